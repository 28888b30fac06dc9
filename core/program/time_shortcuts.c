/* The calendar as integer arithmetic around two kernels: the month of a day, and the first day of a month. Months count
 * from January of year 0. An interval is three integers, which are put together only if something reads it whole. */
#include "core/program/time_shortcuts.h"

#include "core/functions/time_field.h"
#include "core/functions/time_zone.h"
#include "core/program/expression.h"
#include "core/program/numeric.h"
#include "core/values/calendar.h"

#include <float.h>

static wn_range around_zero(uint32_t bits) { return (wn_range){-((wn_int128)1 << bits), ((wn_int128)1 << bits) - 1}; }

static wn_operand plus(wn_shortcut *shortcut, wn_operand a, wn_operand b) {
    return wn_shortcut_compute(shortcut, a, WN_ADD, b);
}

static wn_operand minus(wn_shortcut *shortcut, wn_operand a, wn_operand b) {
    return wn_shortcut_compute(shortcut, a, WN_SUBTRACT, b);
}

static wn_operand offset(wn_shortcut *shortcut, wn_operand a, wn_int128 constant) {
    return wn_shortcut_compute_with(shortcut, a, WN_ADD, constant);
}

static wn_operand times(wn_shortcut *shortcut, wn_operand a, wn_int128 constant) {
    return wn_shortcut_compute_with(shortcut, a, WN_MULTIPLY, constant);
}

static wn_register is_negative(wn_shortcut *shortcut, wn_operand a) {
    return wn_emit_within(shortcut->builder, a, (wn_range){WN_INT128_MIN, -1});
}

/* This and the next take 64-bit values and a positive divisor. */
static wn_operand floor_divide(wn_shortcut *shortcut, wn_operand a, int64_t divisor) {
    wn_operand quotient = wn_shortcut_compute_with(shortcut, a, WN_DIVIDE, divisor);
    if (a.range.min >= 0) return quotient;
    const wn_register was_raised = is_negative(shortcut, wn_shortcut_compute_with(shortcut, a, WN_MODULO, divisor));
    quotient = wn_emit_choice(shortcut->builder, was_raised, offset(shortcut, quotient, -1), quotient);
    quotient.range =
        (wn_range){wn_floor_divide((int64_t)a.range.min, divisor), wn_floor_divide((int64_t)a.range.max, divisor)};
    return quotient;
}

static wn_operand floor_modulo(wn_shortcut *shortcut, wn_operand a, int64_t divisor) {
    wn_operand rest = wn_shortcut_compute_with(shortcut, a, WN_MODULO, divisor);
    if (a.range.min >= 0) return rest;
    rest = wn_emit_choice(shortcut->builder, is_negative(shortcut, rest), offset(shortcut, rest, divisor), rest);
    rest.range = (wn_range){0, divisor - 1};
    return rest;
}

static wn_operand floor_to_multiple(wn_shortcut *shortcut, wn_operand a, int64_t step) {
    return times(shortcut, floor_divide(shortcut, a, step), step);
}

static wn_operand emit_calendar_kernel(wn_builder *builder, wn_kernel kernel, wn_operand a, wn_range range) {
    const wn_kernel_inputs inputs = {.a = wn_emit_as(builder, a, WN_LAYOUT_I32)};
    return (wn_operand){WN_LAYOUT_I32, wn_emit_kernel(builder, kernel, WN_LAYOUT_I32, inputs), WN_TRUE_MASK,
                        .range = range};
}

static wn_operand month_of(wn_shortcut *shortcut, wn_operand day) {
    const wn_range near = {wn_first_day_of_month(WN_FIRST_NEAR_MONTH), wn_first_day_of_month(WN_LAST_NEAR_MONTH)};
    day = wn_shortcut_assume(shortcut, day, near);
    const wn_range months = {wn_month_of_day((int32_t)day.range.min), wn_month_of_day((int32_t)day.range.max)};
    return emit_calendar_kernel(shortcut->builder, WN_KERNEL_month_of_day, day, months);
}

static wn_operand first_day_of(wn_shortcut *shortcut, wn_operand month) {
    month = wn_shortcut_assume(shortcut, month, (wn_range){WN_FIRST_NEAR_MONTH, WN_LAST_NEAR_MONTH});
    const wn_range days = {wn_first_day_of_month((int32_t)month.range.min),
                           wn_first_day_of_month((int32_t)month.range.max)};
    return emit_calendar_kernel(shortcut->builder, WN_KERNEL_first_day_of_month, month, days);
}

/* Periods of so many months are counted from year 0, but centuries and millennia from year 1. */
static wn_operand start_of_period(wn_shortcut *shortcut, wn_operand day, int32_t months) {
    const wn_operand month = month_of(shortcut, day);
    if (months == 1) return first_day_of(shortcut, month);
    const int32_t first = months > wn_time_unit_length(WN_UNIT_DECADE).months ? 12 : 0;
    return first_day_of(shortcut,
                        offset(shortcut, floor_to_multiple(shortcut, offset(shortcut, month, -first), months), first));
}

static wn_operand days_into_period(wn_shortcut *shortcut, wn_operand day, int32_t months) {
    wn_operand days = minus(shortcut, day, start_of_period(shortcut, day, months));
    days.range = (wn_range){0, WN_MIN(31 * months, 366) - 1};
    return days;
}

static wn_operand days_since_monday(wn_shortcut *shortcut, wn_operand day) {
    return floor_modulo(shortcut, offset(shortcut, day, 3), 7);
}

static wn_operand monday_of(wn_shortcut *shortcut, wn_operand day) {
    return minus(shortcut, day, days_since_monday(shortcut, day));
}

/* Years, centuries and millennia have no number 0. */
static wn_operand era_ordinal(wn_shortcut *shortcut, wn_operand day, int32_t months) {
    const wn_operand past = floor_divide(shortcut, offset(shortcut, month_of(shortcut, day), -12), months);
    return wn_emit_choice(shortcut->builder, is_negative(shortcut, past), past, offset(shortcut, past, 1));
}

static wn_operand day_of_argument(wn_shortcut *shortcut, uint32_t argument) {
    const wn_operand value = shortcut->arguments[argument];
    return wn_shortcut_type(shortcut, argument).id == WINNOW_DATE ? value : floor_divide(shortcut, value, WN_DAY);
}

/* In microseconds, for a date too. */
static wn_operand moment_of_argument(wn_shortcut *shortcut, uint32_t argument) {
    const wn_operand value = shortcut->arguments[argument];
    if (wn_shortcut_type(shortcut, argument).id != WINNOW_DATE) return value;
    const wn_range moments = wn_type_range(WN_TYPE(WINNOW_TIMESTAMP));
    return times(shortcut, wn_shortcut_assume(shortcut, value, (wn_range){moments.min / WN_DAY, moments.max / WN_DAY}),
                 WN_DAY);
}

typedef struct {
    wn_operand months, days, microseconds;
    wn_register validity;
} interval_parts;

static interval_parts constant_parts(wn_builder *builder, wn_interval interval) {
    return (interval_parts){wn_integer_operand(builder, interval.months), wn_integer_operand(builder, interval.days),
                            wn_integer_operand(builder, interval.microseconds), WN_TRUE_MASK};
}

/* Whether they fit an interval, and doubles hold them exactly. */
static bool are_small(const interval_parts *parts) {
    return wn_range_layout(wn_range_hull(parts->months.range, parts->days.range)) == WN_LAYOUT_I32 &&
           wn_range_contains(around_zero(DBL_MANT_DIG), parts->microseconds.range);
}

static bool find_difference_parts(wn_shortcut *shortcut, const wn_expr *call, interval_parts *parts) {
    const wn_operand end = wn_emit_expr(shortcut->builder, call->arguments[0]);
    const wn_operand start = wn_emit_expr(shortcut->builder, call->arguments[1]);
    if (wn_range_layout(wn_arithmetic_range(WN_SUBTRACT, end.range, start.range)) == WN_LAYOUT_I128) return false;
    const wn_operand difference = minus(shortcut, end, start);
    *parts = (interval_parts){wn_integer_operand(shortcut->builder, 0),
                              wn_shortcut_compute_with(shortcut, difference, WN_DIVIDE, WN_DAY),
                              wn_shortcut_compute_with(shortcut, difference, WN_MODULO, WN_DAY),
                              wn_emit_and(shortcut->builder, end.validity, start.validity)};
    return true;
}

/* A whole number of a constant interval. The row function multiplies doubles, which are exact only so far. */
static bool find_multiple_parts(wn_shortcut *shortcut, const wn_expr *call, interval_parts *parts) {
    const bool is_factor_second = call->arguments[0]->type.id == WINNOW_INTERVAL;
    const wn_expr *unit = call->arguments[!is_factor_second];
    const wn_expr *factor = call->arguments[is_factor_second];
    if (unit->kind != WN_EXPR_CONSTANT || unit->as.constant.is_null || factor->kind != WN_EXPR_CAST ||
        !wn_type_is_integer(factor->arguments[0]->type))
        return false;
    const wn_operand count = wn_emit_expr(shortcut->builder, factor->arguments[0]);
    const wn_interval interval = unit->as.constant.value.interval;
    *parts = (interval_parts){times(shortcut, count, interval.months), times(shortcut, count, interval.days),
                              times(shortcut, count, interval.microseconds), count.validity};
    return are_small(parts);
}

static bool find_parts(wn_shortcut *shortcut, const wn_expr *interval, interval_parts *parts);

static bool find_sum_parts(wn_shortcut *shortcut, const wn_expr *call, wn_arithmetic operation, interval_parts *parts) {
    interval_parts a;
    interval_parts b;
    if (!find_parts(shortcut, call->arguments[0], &a) || !find_parts(shortcut, call->arguments[1], &b)) return false;
    *parts = (interval_parts){wn_shortcut_compute(shortcut, a.months, operation, b.months),
                              wn_shortcut_compute(shortcut, a.days, operation, b.days),
                              wn_shortcut_compute(shortcut, a.microseconds, operation, b.microseconds),
                              wn_emit_and(shortcut->builder, a.validity, b.validity)};
    return are_small(parts);
}

/* From the way that the interval is computed, if that cannot fail. Assumes nothing. */
static bool find_parts(wn_shortcut *shortcut, const wn_expr *interval, interval_parts *parts) {
    if (interval->kind == WN_EXPR_CONSTANT && !interval->as.constant.is_null) {
        *parts = constant_parts(shortcut->builder, interval->as.constant.value.interval);
        return true;
    }
    if (interval->kind != WN_EXPR_CALL || interval->as.function->routine || interval->argument_count != 2) return false;
    const char *name = interval->as.function->name;
    if (strcmp(name, "*") == 0) return find_multiple_parts(shortcut, interval, parts);
    const bool subtracts = strcmp(name, "-") == 0;
    if (!subtracts && strcmp(name, "+") != 0) return false;
    if (interval->arguments[0]->type.id == WINNOW_INTERVAL)
        return find_sum_parts(shortcut, interval, subtracts ? WN_SUBTRACT : WN_ADD, parts);
    return wn_type_is_timestamp(interval->arguments[0]->type) && find_difference_parts(shortcut, interval, parts);
}

/* Small enough that sums of them stay within 64 bits. */
static interval_parts parts_of_argument(wn_shortcut *shortcut, uint32_t argument) {
    wn_builder *builder = shortcut->builder;
    interval_parts parts;
    wn_value constant;
    if (wn_shortcut_constant(shortcut, argument, &constant)) {
        parts = constant_parts(builder, constant.interval);
    } else if (!find_parts(shortcut, shortcut->call->arguments[argument], &parts)) {
        const wn_kernel_inputs whole = {.a = shortcut->arguments[argument].values};
        const wn_operand word = {WN_LAYOUT_I64, .validity = WN_TRUE_MASK, .range = around_zero(63)};
        parts = (interval_parts){word, word, word};
        parts.microseconds.values = wn_emit_kernel(builder, WN_KERNEL_narrow_i128, WN_LAYOUT_I64, whole);
        parts.days.values = wn_emit_kernel(builder, WN_KERNEL_high_i128, WN_LAYOUT_I64, whole);
        const wn_kernel_inputs upper = {parts.days.values, .b = wn_integer_register(builder, WN_LAYOUT_I64, 32)};
        parts.months.values = wn_emit_kernel(builder, WN_KERNEL_shift_right_i64, WN_LAYOUT_I64, upper);
        parts.days = (wn_operand){WN_LAYOUT_I32, wn_emit_as(builder, parts.days, WN_LAYOUT_I32), WN_TRUE_MASK,
                                  .range = around_zero(31)};
    }
    parts.months = wn_shortcut_assume(shortcut, parts.months, around_zero(16));
    parts.days = wn_shortcut_assume(shortcut, parts.days, around_zero(22));
    parts.microseconds = wn_shortcut_assume(shortcut, parts.microseconds, around_zero(59));
    return parts;
}

static wn_operand length_without_months(wn_shortcut *shortcut, interval_parts parts) {
    return plus(shortcut, times(shortcut, parts.days, WN_DAY), parts.microseconds);
}

bool wn_emit_narrow_interval_key(wn_builder *builder, const wn_expr *interval, wn_operand *key) {
    wn_shortcut shortcut = {builder, .call = interval};
    interval_parts parts;
    if (!find_parts(&shortcut, interval, &parts)) return false;
    parts.days = plus(&shortcut, parts.days, times(&shortcut, parts.months, WN_DAYS_PER_MONTH));
    *key = length_without_months(&shortcut, parts);
    key->validity = parts.validity;
    return wn_range_layout(key->range) != WN_LAYOUT_I128;
}

/* This and the next two give a field in its smallest steps, as the row function does. */
static bool field_of_day(wn_shortcut *shortcut, wn_time_unit unit, wn_operand day, wn_operand *field) {
    if (unit == WN_UNIT_WEEK || unit == WN_UNIT_ISO_YEAR) day = offset(shortcut, monday_of(shortcut, day), 3);
    if (unit == WN_UNIT_ISO_YEAR) unit = WN_UNIT_YEAR;
    if (unit >= WN_UNIT_YEAR && unit <= WN_UNIT_MILLENNIUM) {
        const int32_t months = wn_time_unit_length(unit).months;
        *field = unit == WN_UNIT_DECADE ? floor_divide(shortcut, month_of(shortcut, day), months)
                                        : era_ordinal(shortcut, day, months);
        return true;
    }
    if (unit == WN_UNIT_WEEKDAY) {
        *field = days_since_monday(shortcut, offset(shortcut, day, 1));
        return true;
    }
    if (unit == WN_UNIT_DAY) *field = days_into_period(shortcut, day, 1);
    else if (unit == WN_UNIT_DAY_OF_YEAR) *field = days_into_period(shortcut, day, 12);
    else if (unit == WN_UNIT_WEEK) *field = floor_divide(shortcut, days_into_period(shortcut, day, 12), 7);
    else if (unit == WN_UNIT_ISO_WEEKDAY) *field = days_since_monday(shortcut, day);
    else if (unit == WN_UNIT_MONTH) *field = floor_modulo(shortcut, month_of(shortcut, day), 12);
    else if (unit == WN_UNIT_QUARTER)
        *field = floor_divide(shortcut, floor_modulo(shortcut, month_of(shortcut, day), 12), 3);
    else return false;
    *field = offset(shortcut, *field, 1);
    return true;
}

static bool field_of_moment(wn_shortcut *shortcut, wn_time_unit unit, wn_operand *field) {
    if (unit > WN_UNIT_HOUR && unit != WN_UNIT_EPOCH)
        return field_of_day(shortcut, unit, day_of_argument(shortcut, 1), field);
    *field = moment_of_argument(shortcut, 1);
    if (unit <= WN_UNIT_SECOND) *field = floor_modulo(shortcut, *field, WN_MINUTE);
    if (unit == WN_UNIT_MINUTE) *field = floor_modulo(shortcut, floor_divide(shortcut, *field, WN_MINUTE), 60);
    if (unit == WN_UNIT_HOUR) {
        const int64_t hours = wn_shortcut_type(shortcut, 1).id == WINNOW_TIME ? 25 : 24; /* A time can be 24:00. */
        *field = floor_modulo(shortcut, floor_divide(shortcut, *field, WN_HOUR), hours);
    }
    return true;
}

static bool field_of_interval(wn_shortcut *shortcut, wn_time_unit unit, wn_operand *field) {
    if (unit > WN_UNIT_DAY && unit != WN_UNIT_EPOCH) return false;
    const interval_parts parts = parts_of_argument(shortcut, 1);
    if (unit == WN_UNIT_EPOCH) {
        wn_shortcut_assume(shortcut, parts.months, (wn_range){0, 0});
        *field = length_without_months(shortcut, parts);
    } else if (unit == WN_UNIT_DAY) {
        *field = parts.days;
    } else {
        const wn_operand time =
            wn_shortcut_compute_with(shortcut, parts.microseconds, unit == WN_UNIT_HOUR ? WN_DIVIDE : WN_MODULO,
                                     unit <= WN_UNIT_SECOND ? WN_MINUTE : WN_HOUR);
        *field = wn_shortcut_compute_with(shortcut, time, WN_DIVIDE, unit == WN_UNIT_MINUTE ? WN_MINUTE : 1);
    }
    return true;
}

static bool find_constant_unit(const wn_shortcut *shortcut, wn_time_unit *unit) {
    wn_value name;
    return wn_shortcut_constant(shortcut, 0, &name) && wn_time_unit_find(name.text, unit);
}

bool wn_shortcut_field(wn_shortcut *shortcut, wn_operand *result) {
    wn_builder *builder = shortcut->builder;
    const wn_type source = wn_shortcut_type(shortcut, 1);
    const wn_type type = shortcut->call->type;
    wn_time_unit unit;
    if (!find_constant_unit(shortcut, &unit) || !wn_time_has_field(source.id, unit)) return false;
    if (!(source.id == WINNOW_INTERVAL ? field_of_interval : field_of_moment)(shortcut, unit, result)) return false;
    const uint32_t scale = wn_time_field_scale(unit);
    if (type.id == WINNOW_DECIMAL) {
        *result = wn_emit_rescale(builder, *result, scale, type.scale, wn_out_of_range(type, shortcut->call->position));
    } else {
        *result =
            wn_emit_exact_to_float(builder, wn_shortcut_assume(shortcut, *result, around_zero(DBL_MANT_DIG)), scale);
    }
    return true;
}

bool wn_shortcut_date_trunc(wn_shortcut *shortcut, wn_operand *result) {
    wn_time_unit unit;
    if (shortcut->call->argument_count != 2 || !wn_type_is_timestamp(shortcut->call->type) ||
        !find_constant_unit(shortcut, &unit) || unit > WN_UNIT_MILLENNIUM)
        return false;
    const wn_interval length = wn_time_unit_length(unit);
    if (length.microseconds) {
        *result = floor_to_multiple(shortcut, shortcut->arguments[1], length.microseconds);
        return true;
    }
    wn_operand day = day_of_argument(shortcut, 1);
    if (unit == WN_UNIT_WEEK) day = monday_of(shortcut, day);
    if (length.months) day = start_of_period(shortcut, day, length.months);
    *result = times(shortcut, day, WN_DAY);
    return true;
}

bool wn_shortcut_date_bin(wn_shortcut *shortcut, wn_operand *result) {
    wn_value length;
    if (!wn_shortcut_constant(shortcut, 0, &length) || length.interval.months) return false;
    const wn_int128 stride = (wn_int128)length.interval.days * WN_DAY + length.interval.microseconds;
    if (stride <= 0 || stride > INT64_MAX) return false;
    const wn_operand origin = shortcut->arguments[2];
    const wn_operand distance =
        wn_shortcut_assume(shortcut, minus(shortcut, shortcut->arguments[1], origin), around_zero(63));
    *result = plus(shortcut, floor_to_multiple(shortcut, distance, (int64_t)stride), origin);
    return true;
}

bool wn_shortcut_time_zone(wn_shortcut *shortcut, wn_operand *result) {
    wn_value zone;
    winnow_error ignored;
    int64_t east;
    if (!wn_shortcut_constant(shortcut, 0, &zone) ||
        wn_zone_argument(&(wn_call){.err = &ignored}, wn_shortcut_type(shortcut, 0), zone, &east) != WINNOW_OK)
        return false;
    *result = offset(shortcut, shortcut->arguments[1], shortcut->call->type.id == WINNOW_TIMESTAMP ? east : -east);
    return true;
}

bool wn_shortcut_make_date(wn_shortcut *shortcut, wn_operand *result) {
    const wn_operand *parts = shortcut->arguments;
    const wn_operand year = wn_shortcut_assume(shortcut, parts[0], (wn_range){1, WN_LAST_NEAR_MONTH / 12 - 1});
    const wn_operand month_of_year = wn_shortcut_assume(shortcut, parts[1], (wn_range){1, 12});
    const wn_operand day = wn_shortcut_assume(shortcut, parts[2], (wn_range){1, 31});
    const wn_operand next_month = plus(shortcut, times(shortcut, year, 12), month_of_year);
    *result = plus(shortcut, first_day_of(shortcut, offset(shortcut, next_month, -1)), offset(shortcut, day, -1));
    if (day.range.max > 28)
        wn_shortcut_require(shortcut, wn_emit_less(shortcut->builder, *result, first_day_of(shortcut, next_month)));
    return true;
}

/* A day past the end of the new month becomes its last. */
static wn_operand add_months(wn_shortcut *shortcut, wn_operand moment, wn_operand months) {
    const wn_operand day = floor_divide(shortcut, moment, WN_DAY);
    const wn_operand month = plus(shortcut, month_of(shortcut, day), months);
    const wn_operand same = plus(shortcut, first_day_of(shortcut, month), days_into_period(shortcut, day, 1));
    const wn_operand last = offset(shortcut, first_day_of(shortcut, offset(shortcut, month, 1)), -1);
    const wn_operand moved = wn_emit_choice(shortcut->builder, wn_emit_less(shortcut->builder, last, same), last, same);
    return plus(shortcut, times(shortcut, moved, WN_DAY), floor_modulo(shortcut, moment, WN_DAY));
}

static wn_operand shift(wn_shortcut *shortcut, uint32_t moved, int sign) {
    const interval_parts parts = parts_of_argument(shortcut, 1 - moved);
    wn_operand moment = wn_shortcut_assume(shortcut, moment_of_argument(shortcut, moved), around_zero(61));
    if (parts.months.range.min != 0 || parts.months.range.max != 0)
        moment = add_months(shortcut, moment, times(shortcut, parts.months, sign));
    return wn_shortcut_compute(shortcut, moment, sign > 0 ? WN_ADD : WN_SUBTRACT,
                               length_without_months(shortcut, parts));
}

bool wn_shortcut_time_arithmetic(wn_shortcut *shortcut, wn_operand *result) {
    wn_builder *builder = shortcut->builder;
    if (wn_type_is_timestamp(shortcut->call->type)) {
        const bool is_interval_first = wn_shortcut_type(shortcut, 0).id == WINNOW_INTERVAL;
        if (is_interval_first || wn_shortcut_type(shortcut, 1).id == WINNOW_INTERVAL) {
            *result = shift(shortcut, is_interval_first, wn_shortcut_is(shortcut, "+") ? 1 : -1);
        } else {
            const wn_operand first = moment_of_argument(shortcut, 0);
            *result = plus(shortcut, first, moment_of_argument(shortcut, 1));
        }
        return true;
    }
    interval_parts parts;
    if (shortcut->call->type.id != WINNOW_INTERVAL || !find_parts(shortcut, shortcut->call, &parts)) return false;
    wn_kernel_inputs inputs = {.a = wn_emit_as(builder, parts.microseconds, WN_LAYOUT_I64)};
    inputs.b = wn_emit_as(builder, parts.days, WN_LAYOUT_I32);
    inputs.c = wn_emit_as(builder, parts.months, WN_LAYOUT_I32);
    *result = (wn_operand){WN_LAYOUT_INTERVAL,
                           .values = wn_emit_kernel(builder, WN_KERNEL_make_interval, WN_LAYOUT_INTERVAL, inputs)};
    return true;
}

bool wn_shortcut_time_cast(wn_shortcut *shortcut, wn_operand *result) {
    const wn_type from = wn_shortcut_type(shortcut, 0);
    const wn_type to = shortcut->call->type;
    if (from.id != WINNOW_DATE && !wn_type_is_timestamp(from)) return false;
    if (wn_type_is_timestamp(to)) *result = moment_of_argument(shortcut, 0);
    else if (to.id == WINNOW_DATE) *result = day_of_argument(shortcut, 0);
    else if (to.id == WINNOW_TIME && wn_type_is_timestamp(from))
        *result = floor_modulo(shortcut, shortcut->arguments[0], WN_DAY);
    else return false;
    return true;
}
