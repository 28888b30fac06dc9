/* Every setting is a row of one table: how it is read, how it is shown, and its default as a user would write it. */
#include "engine/statements/settings.h"

#include "core/host.h"
#include "core/memory_pressure.h"
#include "core/values/scanner.h"
#include "engine/statements/setting_values.h"
#include "planner/optimize.h"
#include "planner/sql/suggest.h"

#include <sys/stat.h>

enum { SMALLEST_MEMORY_LIMIT = 1 << 20, SMALLEST_PLANNING_LIMIT = 256 << 20 };

/* What follows the name and the value in the error is `expected`, unless the reader says otherwise. */
typedef struct {
    const char *value;
    const char *expected;
    const char *refusal; /* Why the setting may not change, whatever the value. */
} request;

typedef struct {
    const char *name;
    const char *default_value;
    const char *expected;
    bool (*read)(wn_session *session, request *asked);               /* Changes nothing when it returns false. */
    const char *(*show)(const wn_session *session, wn_arena *arena); /* NULL when out of memory. */
    bool is_database_wide;
    bool (*means_default)(const char *value); /* Instead of the above, for one of PostgreSQL's that cannot change. */
} setting;

static bool read_jit(wn_session *session, request *asked) {
    return wn_setting_read_choice(asked->value, &session->settings.jit);
}

static const char *show_jit(const wn_session *session, wn_arena *arena) {
    return wn_arena_printf(arena, "%s", wn_setting_choice_name(session->settings.jit));
}

static bool read_lookup_joins(wn_session *session, request *asked) {
    return wn_setting_read_choice(asked->value, &session->settings.lookup_joins);
}

static const char *show_lookup_joins(const wn_session *session, wn_arena *arena) {
    return wn_arena_printf(arena, "%s", wn_setting_choice_name(session->settings.lookup_joins));
}

static const char *const plan_cache_modes[] = {
    [WN_AUTO] = "auto", [WN_ON] = "force_generic_plan", [WN_OFF] = "force_custom_plan"};

static bool read_plan_cache_mode(wn_session *session, request *asked) {
    for (wn_choice mode = WN_AUTO; mode <= WN_OFF; mode++) {
        if (!wn_setting_is(asked->value, plan_cache_modes[mode])) continue;
        session->settings.plan_cache = mode;
        return true;
    }
    return false;
}

static const char *show_plan_cache_mode(const wn_session *session, wn_arena *arena) {
    return wn_arena_printf(arena, "%s", plan_cache_modes[session->settings.plan_cache]);
}

static bool read_plan_count(wn_session *session, request *asked) {
    if (strcmp(asked->value, "0") != 0) return false;
    session->plan_count = 0;
    return true;
}

static const char *show_plan_count(const wn_session *session, wn_arena *arena) {
    return wn_arena_printf(arena, "%llu", (unsigned long long)session->plan_count);
}

static bool read_runtime_filters(wn_session *session, request *asked) {
    const bool is_forced = wn_setting_is(asked->value, "forced");
    if (!wn_setting_read_choice(is_forced ? "on" : asked->value, &session->settings.runtime_filters)) return false;
    session->settings.forces_reducers = is_forced;
    return true;
}

static const char *show_runtime_filters(const wn_session *session, wn_arena *arena) {
    return wn_arena_printf(
        arena, "%s",
        session->settings.forces_reducers ? "forced" : wn_setting_choice_name(session->settings.runtime_filters));
}

static bool read_filter_wait(wn_session *session, request *asked) {
    return wn_setting_read_count(asked->value, 0, INT32_MAX, &session->settings.runtime_filter_wait_ms);
}

static const char *show_filter_wait(const wn_session *session, wn_arena *arena) {
    return wn_arena_printf(arena, "%u", session->settings.runtime_filter_wait_ms);
}

static bool read_simd(wn_session *session, request *asked) {
    wn_isa isa = wn_setting_is(asked->value, "auto") ? wn_isa_best() : WN_ISA_COUNT;
    for (wn_isa named = 0; named < WN_ISA_COUNT; named++) {
        if (wn_setting_is(asked->value, wn_isa_name(named))) isa = named;
    }
    if (isa == WN_ISA_COUNT) return false;
    asked->expected = "an instruction set that this processor supports";
    if (!wn_isa_supported(isa)) return false;
    session->settings.isa = isa;
    return true;
}

static const char *show_simd(const wn_session *session, wn_arena *arena) {
    return wn_arena_printf(arena, "%s", wn_isa_name(session->settings.isa));
}

static bool read_threads(wn_session *session, request *asked) {
    if (!wn_setting_is(asked->value, "auto"))
        return wn_setting_read_count(asked->value, 1, WN_MAX_THREADS, &session->settings.threads);
    session->settings.threads = WN_MIN(wn_host_processors(), WN_MAX_THREADS);
    return true;
}

static const char *show_threads(const wn_session *session, wn_arena *arena) {
    return wn_arena_printf(arena, "%u", session->settings.threads);
}

static bool read_statement_timeout(wn_session *session, request *asked) {
    return wn_setting_read_timeout(asked->value, &session->statement_timeout_ms);
}

static const char *show_statement_timeout(const wn_session *session, wn_arena *arena) {
    return wn_setting_show_timeout(arena, session->statement_timeout_ms);
}

static bool read_lock_timeout(wn_session *session, request *asked) {
    return wn_setting_read_timeout(asked->value, &session->lock_timeout_ms);
}

static const char *show_lock_timeout(const wn_session *session, wn_arena *arena) {
    return wn_setting_show_timeout(arena, session->lock_timeout_ms);
}

static bool read_memory_limit(wn_session *session, request *asked) {
    size_t limit = session->default_memory_limit;
    if (!wn_setting_is(asked->value, "auto") &&
        (!wn_setting_read_size(asked->value, &limit) || limit < SMALLEST_MEMORY_LIMIT)) {
        return false;
    }
    wn_memory_set_limit(session->memory, limit);
    wn_memory_set_limit(session->planning_memory, WN_MAX(limit, SMALLEST_PLANNING_LIMIT));
    return true;
}

static const char *show_memory_limit(const wn_session *session, wn_arena *arena) {
    return wn_setting_show_size(arena, wn_memory_limit(session->memory) >> 20 << 20);
}

static bool read_operator_memory(wn_session *session, request *asked) {
    return wn_setting_read_size_or_none(asked->value, &session->settings.operator_memory_bytes);
}

static const char *show_operator_memory(const wn_session *session, wn_arena *arena) {
    return wn_setting_show_size_or_none(arena, session->settings.operator_memory_bytes);
}

static bool read_temp_file_limit(wn_session *session, request *asked) {
    uint64_t limit;
    if (!wn_setting_read_size_or_none(asked->value, &limit)) return false;
    wn_memory_temp_space(session->memory)->limit_bytes = limit;
    return true;
}

static const char *show_temp_file_limit(const wn_session *session, wn_arena *arena) {
    return wn_setting_show_size_or_none(arena, wn_memory_temp_space(session->memory)->limit_bytes);
}

static bool read_temp_directory(wn_session *session, request *asked) {
    struct stat status;
    if (session->settings.denies_file_access) asked->refusal = "cannot change while file_access is off";
    if (asked->refusal || (*asked->value && (stat(asked->value, &status) != 0 || !S_ISDIR(status.st_mode))))
        return false;
    return wn_temp_space_set_directory(wn_memory_temp_space(session->memory), asked->value);
}

static const char *show_temp_directory(const wn_session *session, wn_arena *arena) {
    char directory[PATH_MAX];
    wn_temp_space_get_directory(wn_memory_temp_space(session->memory), directory);
    return wn_arena_printf(arena, "%s", directory);
}

static bool read_row_group_rows(wn_session *session, request *asked) {
    uint32_t rows;
    if (!wn_setting_read_count(asked->value, 64, WN_MAX_ROW_GROUP_ROWS, &rows) || rows % 64) return false;
    session->settings.row_group_rows = rows;
    return true;
}

static const char *show_row_group_rows(const wn_session *session, wn_arena *arena) {
    return wn_arena_printf(arena, "%u", session->settings.row_group_rows);
}

static bool read_pruning(wn_session *session, request *asked) {
    wn_choice choice;
    if (!wn_setting_read_choice(asked->value, &choice) || choice == WN_AUTO) return false;
    session->settings.pruning = choice == WN_ON;
    return true;
}

static const char *show_pruning(const wn_session *session, wn_arena *arena) {
    return wn_arena_printf(arena, "%s", wn_setting_choice_name(session->settings.pruning ? WN_ON : WN_OFF));
}

static bool read_file_access(wn_session *session, request *asked) {
    wn_choice choice;
    if (!wn_setting_read_choice(asked->value, &choice) || choice == WN_AUTO) return false;
    if (session->settings.denies_file_access && choice == WN_ON) asked->refusal = "cannot be turned back on";
    session->settings.denies_file_access |= choice == WN_OFF;
    return !asked->refusal;
}

static const char *show_file_access(const wn_session *session, wn_arena *arena) {
    return wn_arena_printf(arena, "%s", wn_setting_choice_name(session->settings.denies_file_access ? WN_OFF : WN_ON));
}

static bool read_disabled_rules(wn_session *session, request *asked) {
    static const char separators[] = ", ";
    uint64_t disabled = 0;
    for (const char *name = asked->value; *(name += strspn(name, separators));) {
        const wn_text word = {name, strcspn(name, separators)};
        uint64_t named = 0;
        for (uint32_t rule = 0; wn_rule_name(rule); rule++) {
            const bool matches = wn_text_is_word(word, wn_rule_name(rule)) || wn_text_is_word(word, "all");
            named |= (uint64_t)matches << rule;
        }
        if (!named) return false;
        disabled |= named;
        name += word.size;
    }
    session->settings.disabled_rules = disabled;
    return true;
}

static const char *show_disabled_rules(const wn_session *session, wn_arena *arena) {
    const char *names = "";
    for (uint32_t rule = 0; names && wn_rule_name(rule); rule++) {
        if (!(session->settings.disabled_rules >> rule & 1)) continue;
        names = wn_arena_printf(arena, "%s%s%s", names, *names ? "," : "", wn_rule_name(rule));
    }
    return names;
}

static bool means_utf8(const char *value) {
    return wn_setting_is(value, "utf8") || wn_setting_is(value, "utf-8") || wn_setting_is(value, "unicode");
}

static bool means_public(const char *value) { return strcmp(value, "public") == 0; }

static bool means_on(const char *value) {
    wn_choice choice;
    return wn_setting_read_choice(value, &choice) && choice == WN_ON;
}

static bool means_utc(const char *value) { return wn_setting_is(value, "utc") || wn_setting_is(value, "etc/utc"); }

static const setting settings[] = {
    {"client_encoding", "UTF8", .means_default = means_utf8},
    {"disabled_rules", "", "all, or names of rules with commas between", read_disabled_rules, show_disabled_rules},
    {"file_access", "on", "on or off", read_file_access, show_file_access},
    {"jit", "auto", "auto, on or off", read_jit, show_jit},
    {"lock_timeout", "30s", "milliseconds or a time such as '5s'; 0 is no limit", read_lock_timeout, show_lock_timeout},
    {"lookup_joins", "auto", "auto, on or off", read_lookup_joins, show_lookup_joins},
    {"memory_limit", "auto", "auto, or a size of at least 1MB, such as '2GB'", read_memory_limit, show_memory_limit,
     .is_database_wide = true},
    {"operator_memory_limit", "none", "none, or a size such as '100MB'", read_operator_memory, show_operator_memory},
    {"plan_cache_mode", "auto", "auto, force_generic_plan or force_custom_plan", read_plan_cache_mode,
     show_plan_cache_mode},
    {"plan_count", "0", "0, which restarts the count", read_plan_count, show_plan_count},
    {"pruning", "on", "on or off", read_pruning, show_pruning},
    {"row_group_rows", "65536", "a multiple of 64, up to 65536", read_row_group_rows, show_row_group_rows},
    {"runtime_filter_wait_ms", "1000", "an integer that is not negative", read_filter_wait, show_filter_wait},
    {"runtime_filters", "auto", "auto, on, forced or off", read_runtime_filters, show_runtime_filters},
    {"search_path", "public", .means_default = means_public},
    {"simd", "auto", "auto, avx512, avx2 or portable", read_simd, show_simd},
    {"standard_conforming_strings", "on", .means_default = means_on},
    {"statement_timeout", "0", "milliseconds or a time such as '5s'; 0 is no limit", read_statement_timeout,
     show_statement_timeout},
    {"temp_directory", "", "a directory that exists", read_temp_directory, show_temp_directory,
     .is_database_wide = true},
    {"temp_file_limit", "none", "none, or a size such as '20GB'", read_temp_file_limit, show_temp_file_limit,
     .is_database_wide = true},
    {"threads", "auto", "auto, or an integer from 1 to 256", read_threads, show_threads},
    {"timezone", "UTC", .means_default = means_utc},
};

static void reset_all(wn_session *session, bool with_database_wide) {
    for (const setting *each = settings; each < settings + WN_COUNT_OF(settings); each++) {
        if (each->means_default) continue;
        if (with_database_wide || !each->is_database_wide) each->read(session, &(request){each->default_value});
    }
}

void wn_session_init_settings(wn_session *session) { reset_all(session, false); }

static winnow_status find_setting(const char *name, const setting **found, winnow_error *err) {
    wn_suggestion suggestion = {.written = name};
    for (*found = settings; *found < settings + WN_COUNT_OF(settings); (*found)++) {
        if (wn_setting_is(name, (*found)->name)) return WINNOW_OK;
        wn_suggestion_consider(&suggestion, (*found)->name);
    }
    return wn_fail_suggesting(&suggestion, err, "42704", WN_NO_POSITION,
                              "unrecognized configuration parameter \"%s\"; SHOW ALL lists them", name);
}

winnow_status wn_run_set(wn_run *run, const wn_set *set, winnow_error *err) {
    wn_run_set_tag(run, set->is_reset ? "RESET" : "SET");
    if (!set->name) {
        reset_all(run->session, true);
        return WINNOW_OK;
    }
    const setting *found;
    WN_TRY(find_setting(set->name, &found, err));
    request asked = {set->value ? set->value : found->default_value, found->expected};
    if (found->means_default) {
        if (found->means_default(asked.value)) return WINNOW_OK;
        return wn_fail(err, "0A000", set->position, "%s \"%s\" is not supported; it is always %s", found->name,
                       asked.value, found->default_value);
    }
    if (found->read(run->session, &asked)) return WINNOW_OK;
    if (asked.refusal) return wn_fail(err, "42501", WN_NO_POSITION, "%s %s", found->name, asked.refusal);
    return wn_fail(err, "22023", WN_NO_POSITION, "invalid value for parameter \"%s\": \"%s\"; expected %s", found->name,
                   asked.value, asked.expected);
}

static const char *show_setting(const setting *shown, const wn_run *run) {
    return shown->means_default ? shown->default_value : shown->show(run->session, run->plan_arena);
}

static winnow_status show_all(wn_run *run, winnow_error *err) {
    static const char *const headings[] = {"name", "setting"};
    const char *cells[WN_COUNT_OF(settings) * WN_COUNT_OF(headings)];
    for (size_t i = 0; i < WN_COUNT_OF(settings); i++) {
        cells[2 * i] = settings[i].name;
        WN_TRY_ALLOC(cells[2 * i + 1], show_setting(&settings[i], run), err);
    }
    return wn_run_return_text(run, headings, WN_COUNT_OF(headings), cells, WN_COUNT_OF(settings), err);
}

winnow_status wn_run_show(wn_run *run, const char *name, winnow_error *err) {
    wn_run_set_tag(run, "SHOW");
    if (!name) return show_all(run, err);
    const setting *found;
    const char *value;
    WN_TRY(find_setting(name, &found, err));
    WN_TRY_ALLOC(value, show_setting(found, run), err);
    return wn_run_return_text(run, &found->name, 1, &value, 1, err);
}
