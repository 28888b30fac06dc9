/* Reads and shows the kinds of value that settings have. */
#include "engine/statements/setting_values.h"

#include "core/values/scanner.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

bool wn_setting_is(const char *value, const char *word) { return wn_text_is_word(wn_text_of(value), word); }

static const char *const choice_names[] = {[WN_AUTO] = "auto", [WN_ON] = "on", [WN_OFF] = "off"};

const char *wn_setting_choice_name(wn_choice choice) { return choice_names[choice]; }

bool wn_setting_read_choice(const char *value, wn_choice *choice) {
    static const struct {
        const char *word;
        wn_choice choice;
    } words[] = {{"auto", WN_AUTO}, {"on", WN_ON},     {"true", WN_ON}, {"yes", WN_ON}, {"1", WN_ON},
                 {"off", WN_OFF},   {"false", WN_OFF}, {"no", WN_OFF},  {"0", WN_OFF}};
    for (size_t i = 0; i < WN_COUNT_OF(words); i++) {
        if (!wn_setting_is(value, words[i].word)) continue;
        *choice = words[i].choice;
        return true;
    }
    return false;
}

bool wn_setting_read_count(const char *value, uint32_t smallest, uint32_t largest, uint32_t *count) {
    char *end;
    const long long number = strtoll(value, &end, 10);
    if (end == value || *end || number < smallest || number > largest) return false;
    *count = (uint32_t)number;
    return true;
}

/* From the smallest up, and ended by one without a name. */
typedef struct {
    const char *name;
    uint64_t size;
} unit;

static const unit byte_units[] = {{"B", 1}, {"kB", 1 << 10}, {"MB", 1 << 20}, {"GB", 1 << 30}, {"TB", 1ULL << 40}, {0}};
static const unit time_units[] = {{"", 1}, {"ms", 1}, {"s", 1000}, {"min", 60000}, {"h", 3600000}, {0}};

/* Rounds up. By hand, because strtod follows the host's locale. */
static bool read_quantity(const char *value, const unit *units, uint64_t *quantity) {
    if (!wn_is_digit(*value)) return false;
    double digits = 0;
    double divisor = 1;
    for (; wn_is_digit(*value); value++) digits = digits * 10 + (*value - '0');
    for (value += *value == '.'; wn_is_digit(*value); value++) {
        digits = digits * 10 + (*value - '0');
        divisor *= 10;
    }
    value += strspn(value, " ");
    while (units->name && !wn_setting_is(value, units->name)) units++;
    const double exact = digits * (double)units->size / divisor;
    if (!units->name || !(exact < 0x1p62)) return false;
    *quantity = (uint64_t)ceil(exact);
    return true;
}

/* In the largest unit that is exact. */
static const char *show_quantity(wn_arena *arena, uint64_t quantity, const unit *units) {
    while (quantity && units[1].name && quantity % units[1].size == 0) units++;
    return wn_arena_printf(arena, "%" PRIu64 "%s", quantity / units->size, units->name);
}

bool wn_setting_read_timeout(const char *value, uint32_t *timeout_ms) {
    uint64_t milliseconds;
    if (!read_quantity(value, time_units, &milliseconds) || milliseconds > INT32_MAX) return false;
    *timeout_ms = (uint32_t)milliseconds;
    return true;
}

const char *wn_setting_show_timeout(wn_arena *arena, uint32_t timeout_ms) {
    return show_quantity(arena, timeout_ms, time_units);
}

bool wn_setting_read_size(const char *value, uint64_t *size_bytes) {
    return read_quantity(strcmp(value, "0") == 0 ? "0B" : value, byte_units, size_bytes);
}

const char *wn_setting_show_size(wn_arena *arena, uint64_t size_bytes) {
    return show_quantity(arena, size_bytes, byte_units);
}

bool wn_setting_read_size_or_none(const char *value, uint64_t *size_bytes) {
    if (!wn_setting_is(value, "none") && strcmp(value, "-1") != 0) return wn_setting_read_size(value, size_bytes);
    *size_bytes = UINT64_MAX;
    return true;
}

const char *wn_setting_show_size_or_none(wn_arena *arena, uint64_t size_bytes) {
    return size_bytes == UINT64_MAX ? "none" : wn_setting_show_size(arena, size_bytes);
}
