/* Translates patterns into PCRE2's syntax, and runs them. A match cannot be interrupted unless its pattern has
 * callouts, which slow it. So only a search that may take long uses a second copy of the pattern that has them. */
#include "core/functions/regex_engine.h"

#include "core/fork_gate.h"
#include "core/functions/search.h"
#include "core/functions/text.h"
#include "core/interrupt.h"
#include "core/values/scanner.h"
#include "core/values/utf8.h"
#include "core/vector.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { MATCH_LIMIT = 50000000, HEAP_LIMIT_KIB = 256 << 10, MESSAGE_BYTES = 128 };

enum { UNWATCHED_MATCH_LIMIT = 20000, LONGEST_UNWATCHED_BYTES = 8192, CALLOUTS_PER_CHECK = 64 };

struct wn_regex {
    pcre2_code *code, *watched_code;
    wn_text pattern; /* These two are as PCRE2 takes them. */
    uint32_t options;
    uint32_t callout_count;
    winnow_error interruption; /* Not in the frame of a function that runs for every step of a match. */
    pcre2_match_data *match;
    pcre2_match_context *context;
    uint32_t group_count;
    bool is_global, is_machine_code, is_watched_machine_code;
};

static const struct {
    char letter;
    uint32_t set, cleared;
} flags[] = {
    {'g', 0, 0},
    {'i', PCRE2_CASELESS, 0},
    {'c', 0, PCRE2_CASELESS},
    {'n', PCRE2_MULTILINE, PCRE2_DOTALL},
    {'m', PCRE2_MULTILINE, PCRE2_DOTALL},
    {'p', 0, PCRE2_MULTILINE | PCRE2_DOTALL},
    {'w', PCRE2_MULTILINE | PCRE2_DOTALL, 0},
    {'s', PCRE2_DOTALL, PCRE2_MULTILINE},
    {'x', PCRE2_EXTENDED, 0},
    {'t', 0, PCRE2_EXTENDED},
    {'q', PCRE2_LITERAL, 0},
};

/* What a backslash and each letter mean in PostgreSQL. The letters that are missing are errors. */
static const char *const escapes[INT8_MAX] = {
    ['a'] = "\\a", ['A'] = "\\A", ['b'] = "\\x08", ['B'] = "\\\\",       ['c'] = "\\c",         ['d'] = "\\d",
    ['D'] = "\\D", ['e'] = "\\e", ['f'] = "\\f",   ['m'] = "\\b(?=\\w)", ['M'] = "\\b(?<=\\w)", ['n'] = "\\n",
    ['r'] = "\\r", ['s'] = "\\s", ['S'] = "\\S",   ['t'] = "\\t",        ['u'] = "\\u",         ['v'] = "\\x0b",
    ['w'] = "\\w", ['W'] = "\\W", ['x'] = "\\x",   ['y'] = "\\b",        ['Y'] = "\\B",         ['Z'] = "\\z",
};

static winnow_status fail_invalid(wn_call *call, const char *reason) {
    return wn_call_fail(call, "2201B", "invalid regular expression: %s", reason);
}

static winnow_status apply_flags(wn_call *call, wn_text letters, uint32_t *options) {
    for (size_t i = 0; i < letters.size; i++) {
        size_t row = 0;
        while (row < WN_COUNT_OF(flags) && flags[row].letter != letters.data[i]) row++;
        if (row == WN_COUNT_OF(flags)) {
            const wn_text letter = wn_utf8_prefix(wn_text_after(letters, i), 1);
            return wn_call_fail(call, "22023", "invalid regular expression option: \"%.*s\"", WN_QUOTED(letter));
        }
        *options = (*options | flags[row].set) & ~flags[row].cleared;
    }
    return WINNOW_OK;
}

/* A pattern may open with flags, as in "(?i)". */
static winnow_status apply_leading_flags(wn_call *call, wn_text *pattern, uint32_t *options) {
    wn_scanner scanner = wn_scanner_of(*pattern);
    if (*options & PCRE2_LITERAL || !wn_scan_accept(&scanner, '(') || !wn_scan_accept(&scanner, '?')) return WINNOW_OK;
    const wn_text letters = wn_scan_while(&scanner, wn_is_letter);
    if (letters.size == 0) return WINNOW_OK;
    if (!wn_scan_accept(&scanner, ')') || apply_flags(call, letters, options) != WINNOW_OK) {
        return fail_invalid(call, "invalid embedded option");
    }
    *pattern = wn_scan_rest(&scanner);
    return WINNOW_OK;
}

/* The size of the bracket expression that the text starts with; all of the text if it is not closed. */
static size_t bracket_size(wn_text text) {
    wn_scanner scanner = wn_scanner_of(wn_text_after(text, 1));
    wn_scan_accept(&scanner, '^');
    wn_scan_accept(&scanner, ']');
    while (!wn_scan_done(&scanner) && !wn_scan_accept(&scanner, ']')) {
        const wn_text rest = wn_scan_rest(&scanner);
        const size_t class_end =
            wn_text_starts_with(rest, WN_TEXT("[:")) ? wn_text_find(rest, WN_TEXT(":]")) : WN_NOT_FOUND;
        if (class_end != WN_NOT_FOUND) scanner.at += class_end + 2;
        else scanner.at += rest.data[0] == '\\' && rest.size > 1 ? 2 : 1;
    }
    return text.size - wn_scan_rest(&scanner).size;
}

static winnow_status translate_escapes(wn_writer *out, wn_text text) {
    for (wn_scanner scanner = wn_scanner_of(text); !wn_scan_done(&scanner); scanner.at++) {
        const char next = wn_scan_peek(&scanner, 1);
        if (*scanner.at != '\\' || !next) {
            wn_writer_add_byte(out, *scanner.at);
            continue;
        }
        if (!wn_is_letter(next)) wn_writer_add(out, (wn_text){scanner.at, 2});
        else if (escapes[(uint8_t)next]) wn_writer_add_string(out, escapes[(uint8_t)next]);
        else return fail_invalid(out->call, "invalid escape \\ sequence");
        scanner.at++;
    }
    return WINNOW_OK;
}

static winnow_status translate(wn_call *call, wn_text pattern, uint32_t options, wn_text *translated) {
    wn_writer out = {call};
    while (pattern.size > 0) {
        if (wn_text_starts_with(pattern, WN_TEXT("(*"))) return fail_invalid(call, "quantifier operand invalid");
        const size_t size =
            pattern.data[0] == '[' ? bracket_size(pattern) : 1 + (pattern.data[0] == '\\' && pattern.size > 1);
        /* Where a dot does not match a newline, neither does a negated bracket. */
        const bool avoids_newline = !(options & PCRE2_DOTALL) && wn_text_starts_with(pattern, WN_TEXT("[^"));
        if (avoids_newline) wn_writer_add_string(&out, "(?:(?!\\n)");
        WN_TRY(translate_escapes(&out, (wn_text){pattern.data, size}));
        if (avoids_newline) wn_writer_add_byte(&out, ')');
        pattern = wn_text_after(pattern, size);
    }
    return wn_writer_finish(&out, translated);
}

static void release_regex(void *resource) {
    wn_regex *regex = resource;
    pcre2_match_context_free(regex->context);
    pcre2_match_data_free(regex->match);
    wn_fork_gate_enter();
    pcre2_code_free(regex->code);
    pcre2_code_free(regex->watched_code);
    wn_fork_gate_leave();
}

static winnow_status fail_with_code(wn_call *call, const char *what, int code) {
    PCRE2_UCHAR message[MESSAGE_BYTES];
    pcre2_get_error_message(code, message, sizeof message);
    return wn_call_fail(call, "2201B", "%s: %s", what, (const char *)message);
}

static winnow_status compile(wn_call *call, wn_arena *arena, wn_regex *regex, wn_text pattern, uint32_t options) {
    WN_TRY(apply_leading_flags(call, &pattern, &options));
    if (options & PCRE2_LITERAL) {
        options &= PCRE2_LITERAL | PCRE2_CASELESS;
    } else {
        WN_TRY(translate(call, pattern, options, &pattern));
        options |= PCRE2_UCP | PCRE2_DOLLAR_ENDONLY | PCRE2_ALT_BSUX | PCRE2_ALT_CIRCUMFLEX;
    }
    WN_TRY(wn_text_copy(arena, pattern, &regex->pattern, call->err));
    regex->options = options | PCRE2_UTF;
    int code;
    size_t offset;
    regex->code =
        pcre2_compile((PCRE2_SPTR)wn_scanner_of(pattern).at, pattern.size, regex->options, &code, &offset, NULL);
    return regex->code ? WINNOW_OK : fail_with_code(call, "invalid regular expression", code);
}

/* PCRE2 allocates machine code under a global lock. */
static bool make_machine_code(pcre2_code *code) {
    wn_fork_gate_enter();
    const bool made = pcre2_jit_compile(code, PCRE2_JIT_COMPLETE) == 0;
    wn_fork_gate_leave();
    return made;
}

static int on_callout(pcre2_callout_block *block, void *context) {
    (void)block;
    wn_regex *regex = context;
    if (++regex->callout_count % CALLOUTS_PER_CHECK) return 0;
    return wn_check_interrupt(&regex->interruption) == WINNOW_OK ? 0 : PCRE2_ERROR_CALLOUT;
}

static winnow_status prepare(wn_call *call, wn_preparation *preparation, uint32_t options) {
    wn_regex *regex;
    WN_NEW(regex, 1, preparation->arena, call->err);
    WN_TRY(wn_arena_adopt(preparation->arena, regex, release_regex, call->err));
    WN_TRY(apply_flags(call, preparation->options, &options));
    WN_TRY(compile(call, preparation->arena, regex, preparation->source, options));
    WN_TRY_ALLOC(regex->match, pcre2_match_data_create_from_pattern(regex->code, NULL), call->err);
    WN_TRY_ALLOC(regex->context, pcre2_match_context_create(NULL), call->err);
    pcre2_set_callout(regex->context, on_callout, regex);
    pcre2_set_heap_limit(regex->context, HEAP_LIMIT_KIB);
    regex->group_count = pcre2_get_ovector_count(regex->match) - 1;
    regex->is_global = wn_text_find(preparation->options, WN_TEXT("g")) != WN_NOT_FOUND;
    regex->is_machine_code = preparation->is_constant && make_machine_code(regex->code);
    preparation->prepared = regex;
    return WINNOW_OK;
}

winnow_status wn_regex_prepare(wn_call *call, wn_preparation *preparation) {
    return prepare(call, preparation, PCRE2_DOTALL);
}

winnow_status wn_regex_prepare_caseless(wn_call *call, wn_preparation *preparation) {
    return prepare(call, preparation, PCRE2_DOTALL | PCRE2_CASELESS);
}

bool wn_regex_is_global(const wn_regex *regex) { return regex->is_global; }
uint32_t wn_regex_group_count(const wn_regex *regex) { return regex->group_count; }

static int match(const wn_regex *regex, const pcre2_code *compiled, bool is_machine_code, uint32_t limit,
                 wn_text subject, size_t offset) {
    const PCRE2_SPTR bytes = (PCRE2_SPTR)wn_scanner_of(subject).at;
    pcre2_set_match_limit(regex->context, limit);
    const int code = is_machine_code
                         ? pcre2_jit_match(compiled, bytes, subject.size, offset, 0, regex->match, regex->context)
                         : PCRE2_ERROR_JIT_STACKLIMIT;
    if (code != PCRE2_ERROR_JIT_STACKLIMIT) return code;
    /* The interpreter backtracks on the heap. */
    return pcre2_match(compiled, bytes, subject.size, offset, PCRE2_NO_JIT | PCRE2_NO_UTF_CHECK, regex->match,
                       regex->context);
}

/* A pattern that callouts make too large runs without them. */
static int match_watched(wn_regex *regex, wn_text subject, size_t offset) {
    if (!regex->watched_code) {
        regex->watched_code = pcre2_compile((PCRE2_SPTR)regex->pattern.data, regex->pattern.size,
                                            regex->options | PCRE2_AUTO_CALLOUT, &(int){0}, &(size_t){0}, NULL);
        regex->is_watched_machine_code = regex->watched_code && make_machine_code(regex->watched_code);
    }
    if (!regex->watched_code) return match(regex, regex->code, regex->is_machine_code, MATCH_LIMIT, subject, offset);
    return match(regex, regex->watched_code, regex->is_watched_machine_code, MATCH_LIMIT, subject, offset);
}

winnow_status wn_regex_search(wn_call *call, wn_regex *regex, wn_text subject, size_t offset, bool *found) {
    int code = PCRE2_ERROR_MATCHLIMIT;
    if (subject.size - offset <= LONGEST_UNWATCHED_BYTES)
        code = match(regex, regex->code, regex->is_machine_code, UNWATCHED_MATCH_LIMIT, subject, offset);
    if (code == PCRE2_ERROR_MATCHLIMIT) code = match_watched(regex, subject, offset);
    WN_TRY(wn_check_interrupt(call->err));
    *found = code > 0;
    return *found || code == PCRE2_ERROR_NOMATCH ? WINNOW_OK : fail_with_code(call, "regular expression failed", code);
}

bool wn_regex_group(const wn_regex *regex, wn_text subject, size_t group, wn_text *text) {
    const size_t *offsets = pcre2_get_ovector_pointer(regex->match);
    if (group > regex->group_count || offsets[2 * group] == PCRE2_UNSET) return false;
    *text = wn_text_after((wn_text){subject.data, offsets[2 * group + 1]}, offsets[2 * group]);
    return true;
}

/* How a character of a SIMILAR TO pattern is spelled; NULL for as it is. Before the group, % takes the least it can. */
static const char *respell_similar(char c, uint32_t separator_count) {
    static const char *const spellings[INT8_MAX + 1] = {
        ['%'] = ".*", ['_'] = ".", ['('] = "(?:", ['\\'] = "\\\\", ['.'] = "\\.", ['^'] = "\\^", ['$'] = "\\$"};
    if (c == '%' && separator_count == 0) return "(?:.*?)";
    return (uint8_t)c <= INT8_MAX ? spellings[(uint8_t)c] : NULL;
}

winnow_status wn_regex_of_similar(wn_call *call, wn_text pattern, wn_text escape, wn_text *expression) {
    static const char *const separators[] = {")(", ")(?:"};
    WN_TRY(wn_check_escape(call, escape));
    wn_writer out = {call};
    wn_writer_add_string(&out, "^(?:");
    uint32_t separator_count = 0;
    size_t after_bracket = pattern.size; /* While more than this is left, a bracket expression is open. */
    while (pattern.size > 0) {
        const bool is_escaped = escape.size > 0 && wn_text_starts_with(pattern, escape);
        if (is_escaped) pattern = wn_text_after(pattern, escape.size);
        if (pattern.size == 0) break;
        const bool is_in_bracket = pattern.size > after_bracket;
        const wn_text character = wn_utf8_prefix(pattern, 1);
        const char c = character.data[0];
        const char *spelling = is_escaped || (is_in_bracket && c != '\\') ? NULL : respell_similar(c, separator_count);
        if (c == '"' && is_escaped && !is_in_bracket) {
            if (separator_count == WN_COUNT_OF(separators)) {
                return wn_call_fail(
                    call, "2200C",
                    "SQL regular expression may not contain more than two escape-double-quote separators");
            }
            spelling = separators[separator_count++];
        }
        if (c == '[' && !is_escaped && !is_in_bracket) after_bracket = pattern.size - bracket_size(pattern);
        if (is_escaped && !spelling) wn_writer_add_byte(&out, '\\');
        wn_writer_add(&out, spelling ? wn_text_of(spelling) : character);
        pattern = wn_text_after(pattern, character.size);
    }
    wn_writer_add_string(&out, ")$");
    return wn_writer_finish(&out, expression);
}
