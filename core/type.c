/* The table of layouts and ranges by type. */
#include "core/type.h"

#include "core/values/calendar.h"

#define DAY_MICROSECONDS ((wn_int128)WN_DAY)

/* PostgreSQL's first day is 4714-11-24 BC and its last date 5874897-12-31. Timestamps stop after 294246-12-31,
 * thirty years short of its, because they count from 1970. */
enum { FIRST_DAY = -2440588, LAST_DATE = 2145042905, DAY_AFTER_TIMESTAMPS = 106751982 };

static const struct {
    wn_layout layout;
    wn_range range;
} types[] = {
    [WINNOW_BOOLEAN] = {WN_LAYOUT_I32, {0, 1}},
    [WINNOW_SMALLINT] = {WN_LAYOUT_I32, {INT16_MIN, INT16_MAX}},
    [WINNOW_INTEGER] = {WN_LAYOUT_I32, {INT32_MIN, INT32_MAX}},
    [WINNOW_BIGINT] = {WN_LAYOUT_I64, {INT64_MIN, INT64_MAX}},
    [WINNOW_DECIMAL] = {.layout = WN_LAYOUT_I128},
    [WINNOW_REAL] = {.layout = WN_LAYOUT_F64},
    [WINNOW_DOUBLE] = {.layout = WN_LAYOUT_F64},
    [WINNOW_TEXT] = {.layout = WN_LAYOUT_TEXT},
    [WINNOW_VARCHAR] = {.layout = WN_LAYOUT_TEXT},
    [WINNOW_CHAR] = {.layout = WN_LAYOUT_TEXT},
    [WINNOW_BYTEA] = {.layout = WN_LAYOUT_TEXT},
    [WINNOW_UUID] = {WN_LAYOUT_I128, {WN_INT128_MIN, WN_INT128_MAX}},
    [WINNOW_DATE] = {WN_LAYOUT_I32, {FIRST_DAY, LAST_DATE}},
    [WINNOW_TIME] = {WN_LAYOUT_I64, {0, DAY_MICROSECONDS}},
    [WINNOW_TIMESTAMP] = {WN_LAYOUT_I64, {DAY_MICROSECONDS * FIRST_DAY, DAY_MICROSECONDS *DAY_AFTER_TIMESTAMPS - 1}},
    [WINNOW_TIMESTAMPTZ] = {WN_LAYOUT_I64, {DAY_MICROSECONDS * FIRST_DAY, DAY_MICROSECONDS *DAY_AFTER_TIMESTAMPS - 1}},
    [WINNOW_INTERVAL] = {.layout = WN_LAYOUT_INTERVAL},
};

wn_layout wn_type_layout(wn_type type) { return types[type.id].layout; }

wn_range wn_type_range(wn_type type) {
    if (type.id != WINNOW_DECIMAL) return types[type.id].range;
    const wn_int128 largest = wn_power_of_ten(type.precision) - 1;
    return (wn_range){-largest, largest};
}

#define THREE_POWERS(first) (first), (first) * 10, (first) * 100
#define NINE_POWERS(first) THREE_POWERS(first), THREE_POWERS((first) * 1000), THREE_POWERS((first) * 1000000)
#define BILLION ((wn_int128)1000000000)

wn_int128 wn_power_of_ten(uint32_t exponent) {
    static const wn_int128 powers[] = {NINE_POWERS(1), NINE_POWERS(BILLION), NINE_POWERS(BILLION * BILLION),
                                       NINE_POWERS(BILLION * BILLION * BILLION),
                                       THREE_POWERS(BILLION * BILLION * BILLION * BILLION)};
    WN_ASSERT(exponent < WN_COUNT_OF(powers));
    return powers[exponent];
}

wn_int128 wn_scale_up_saturating(wn_int128 value, uint32_t exponent) {
    wn_int128 scaled;
    if (!__builtin_mul_overflow(value, wn_power_of_ten(exponent), &scaled)) return scaled;
    return value < 0 ? WN_INT128_MIN : WN_INT128_MAX;
}
