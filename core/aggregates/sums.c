/* count and sum. A partial sum cannot overflow, so whether the total does is the same in every order of the rows. */
#include "core/aggregates/families.h"
#include "core/values/calendar.h"

#include <math.h>

typedef int64_t count_state;

static bool count_resolve(wn_type *types, uint32_t count, wn_type *result) {
    (void)types;
    *result = WN_TYPE(WINNOW_BIGINT);
    return count <= 1;
}

static winnow_status count_add_row(const wn_aggregate_call *call, void *state, const wn_datum *arguments) {
    *(count_state *)state += call->argument_count == 0 || !arguments[0].is_null;
    return WINNOW_OK;
}

WN_UPDATE_BY_ROW(count)

static winnow_status count_merge(const wn_aggregate_call *call, void *state, const void *other) {
    (void)call;
    *(count_state *)state += *(const count_state *)other;
    return WINNOW_OK;
}

static winnow_status count_finish(const wn_aggregate_call *call, void *state, wn_datum *result) {
    (void)call;
    *result = (wn_datum){.value.integer = *(count_state *)state};
    return WINNOW_OK;
}

/* The sum is wrapped + carries * 2^128. */
typedef struct {
    wn_int128 wrapped;
    int64_t carries;
    bool has_value;
} exact_state;

static bool exact_resolve(wn_type *types, uint32_t count, wn_type *result) {
    if (count != 1) return false;
    const winnow_type_id id = types[0].id;
    if (id == WINNOW_SMALLINT || id == WINNOW_INTEGER) *result = WN_TYPE(WINNOW_BIGINT);
    else if (id == WINNOW_BIGINT || id == WINNOW_DECIMAL) *result = WN_DECIMAL_TYPE(WN_MAX_PRECISION, types[0].scale);
    else return false;
    return true;
}

static void exact_add(exact_state *sum, wn_int128 value) {
    if (__builtin_add_overflow(sum->wrapped, value, &sum->wrapped)) sum->carries += value < 0 ? -1 : 1;
    sum->has_value = true;
}

static winnow_status exact_add_row(const wn_aggregate_call *call, void *state, const wn_datum *arguments) {
    (void)call;
    if (!arguments[0].is_null) exact_add(state, arguments[0].value.integer);
    return WINNOW_OK;
}

WN_UPDATE_BY_ROW(exact)

static winnow_status exact_merge(const wn_aggregate_call *call, void *state, const void *other) {
    (void)call;
    exact_state *sum = state;
    const exact_state *added = other;
    sum->carries += added->carries;
    if (added->has_value) exact_add(sum, added->wrapped);
    return WINNOW_OK;
}

static winnow_status exact_finish(const wn_aggregate_call *call, void *state, wn_datum *result) {
    const exact_state *sum = state;
    if (sum->carries || !wn_type_holds(call->result_type, sum->wrapped)) {
        const bool is_decimal = call->result_type.id == WINNOW_DECIMAL;
        return wn_fail(call->err, "22003", WN_NO_POSITION,
                       is_decimal ? "numeric field overflow" : "bigint out of range");
    }
    *result = (wn_datum){.value.integer = sum->wrapped, .is_null = !sum->has_value};
    return WINNOW_OK;
}

/* The sum is partial + excess * EXCESS_UNIT. What would overflow the partial sum moves to the excess. */
typedef struct {
    double partial, excess;
    bool has_value;
} float_state;

static const double EXCESS_UNIT = 0x1p64;

static bool float_resolve(wn_type *types, uint32_t count, wn_type *result) {
    return wn_aggregate_resolve_same(types, count, result) && wn_type_is_float(types[0]);
}

static void float_add(float_state *sum, double value) {
    double partial = sum->has_value ? sum->partial + value : value; /* Keeps the sign of -0. */
    if (isinf(partial) && isfinite(sum->partial) && isfinite(value)) {
        sum->excess += sum->partial / EXCESS_UNIT;
        partial = value;
    }
    sum->partial = partial;
    sum->has_value = true;
}

static winnow_status float_add_row(const wn_aggregate_call *call, void *state, const wn_datum *arguments) {
    (void)call;
    if (!arguments[0].is_null) float_add(state, arguments[0].value.real);
    return WINNOW_OK;
}

WN_UPDATE_BY_ROW(float)

static winnow_status float_merge(const wn_aggregate_call *call, void *state, const void *other) {
    (void)call;
    float_state *sum = state;
    const float_state *added = other;
    sum->excess += added->excess;
    if (added->has_value) float_add(sum, added->partial);
    return WINNOW_OK;
}

static winnow_status float_finish(const wn_aggregate_call *call, void *state, wn_datum *result) {
    const float_state *sum = state;
    double total = sum->excess == 0 ? sum->partial : (sum->excess + sum->partial / EXCESS_UNIT) * EXCESS_UNIT;
    if (call->result_type.id == WINNOW_REAL) total = (float)total;
    if (isinf(total) && isfinite(sum->partial)) {
        return wn_fail(call->err, "22003", WN_NO_POSITION, "value out of range: overflow");
    }
    *result = (wn_datum){.value.real = total, .is_null = !sum->has_value};
    return WINNOW_OK;
}

typedef struct {
    wn_int128 microseconds, days, months;
    bool has_value;
} interval_state;

static bool interval_resolve(wn_type *types, uint32_t count, wn_type *result) {
    return wn_aggregate_resolve_same(types, count, result) && types[0].id == WINNOW_INTERVAL;
}

static winnow_status interval_merge(const wn_aggregate_call *call, void *state, const void *other) {
    (void)call;
    interval_state *sum = state;
    const interval_state *added = other;
    sum->microseconds += added->microseconds;
    sum->days += added->days;
    sum->months += added->months;
    sum->has_value |= added->has_value;
    return WINNOW_OK;
}

static winnow_status interval_add_row(const wn_aggregate_call *call, void *state, const wn_datum *arguments) {
    if (arguments[0].is_null) return WINNOW_OK;
    const wn_interval value = arguments[0].value.interval;
    return interval_merge(call, state, &(interval_state){value.microseconds, value.days, value.months, true});
}

WN_UPDATE_BY_ROW(interval)

static winnow_status interval_finish(const wn_aggregate_call *call, void *state, wn_datum *result) {
    const interval_state *sum = state;
    result->is_null = !sum->has_value;
    return wn_interval_make(sum->months, sum->days, sum->microseconds, &result->value.interval, call->err);
}

static const wn_aggregate_function functions[] = {
    {"count", WN_AGGREGATE_COUNT, .resolve = count_resolve, WN_AGGREGATE_STEPS(count)},
    {"sum", WN_AGGREGATE_SUM, .resolve = exact_resolve, WN_AGGREGATE_STEPS(exact)},
    {"sum", WN_AGGREGATE_SUM, .resolve = float_resolve, WN_AGGREGATE_STEPS(float)},
    {"sum", WN_AGGREGATE_SUM, .resolve = interval_resolve, WN_AGGREGATE_STEPS(interval)},
};

const wn_aggregate_family wn_sum_aggregates = {functions, WN_COUNT_OF(functions)};
