/* percentile_cont, percentile_disc and median. They keep every value, and select the one wanted without sorting. */
#include "core/aggregates/buffer.h"
#include "core/aggregates/families.h"
#include "core/interrupt.h"
#include "core/order.h"
#include "core/values/calendar.h"
#include "core/vector.h"

#include <math.h>

typedef enum { CONTINUOUS, DISCRETE } percentile_kind;

typedef struct {
    wn_state_buffer values; /* In the layout that stored_layout gives. */
    double fraction;
    bool descending;
} percentile_state;

static bool resolve_interpolated(wn_type *types, uint32_t count, wn_type *result) {
    if (count != 1) return false;
    if (wn_type_is_numeric(types[0])) types[0] = WN_TYPE(WINNOW_DOUBLE);
    *result = types[0];
    return result->id == WINNOW_DOUBLE || result->id == WINNOW_INTERVAL;
}

static bool resolve_discrete(wn_type *types, uint32_t count, wn_type *result) {
    if (count != 3 || !wn_type_is_numeric(types[1]) || types[2].id != WINNOW_BOOLEAN) return false;
    types[1] = WN_TYPE(WINNOW_DOUBLE);
    *result = types[0];
    return true;
}

static bool resolve_continuous(wn_type *types, uint32_t count, wn_type *result) {
    return resolve_discrete(types, count, result) && resolve_interpolated(types, 1, result);
}

static wn_layout stored_layout(wn_type type) { return wn_type_is_narrow(type) ? WN_LAYOUT_I64 : wn_type_layout(type); }

static winnow_status keep_value(const wn_aggregate_call *call, percentile_state *kept, wn_value value) {
    const wn_layout layout = stored_layout(call->result_type);
    if (layout == WN_LAYOUT_TEXT) WN_TRY(wn_text_copy(call->arena, value.text, &value.text, call->err));
    if (wn_layout_bytes(layout) == sizeof value)
        return wn_state_buffer_append(call, &kept->values, &value, sizeof value);
    return wn_state_buffer_append(call, &kept->values, &value, sizeof(int64_t)); /* A double, or the low half. */
}

static winnow_status percentile_add_row(const wn_aggregate_call *call, void *state, const wn_datum *arguments) {
    percentile_state *kept = state;
    const bool is_median = call->argument_count == 1;
    if (!is_median && arguments[1].is_null) return WINNOW_OK;
    kept->fraction = is_median ? 0.5 : arguments[1].value.real;
    kept->descending = !is_median && arguments[2].value.integer;
    if (!(kept->fraction >= 0 && kept->fraction <= 1)) {
        return wn_fail(call->err, "22003", WN_NO_POSITION, "percentile value %g is not between 0 and 1",
                       kept->fraction);
    }
    return arguments[0].is_null ? WINNOW_OK : keep_value(call, kept, arguments[0].value);
}

WN_UPDATE_BY_ROW(percentile)

static winnow_status percentile_merge(const wn_aggregate_call *call, void *state, const void *other) {
    percentile_state *kept = state;
    const percentile_state *added = other;
    if (!added->values.size_bytes) return WINNOW_OK;
    kept->fraction = added->fraction;
    kept->descending = added->descending;
    if (stored_layout(call->result_type) != WN_LAYOUT_TEXT) {
        return wn_state_buffer_append(call, &kept->values, added->values.data, added->values.size_bytes);
    }
    const wn_value *texts = added->values.data;
    for (size_t i = 0; i < added->values.size_bytes / sizeof *texts; i++) WN_TRY(keep_value(call, kept, texts[i]));
    return WINNOW_OK;
}

WN_INLINE bool is_less(wn_layout layout, wn_value a, wn_value b) {
    if (layout == WN_LAYOUT_TEXT) return wn_text_compare(a.text, b.text) < 0;
    return wn_order_key(layout, a) < wn_order_key(layout, b);
}

enum { VALUES_PER_CHECK = 1 << 18 };

/* Selecting then gives up, and its caller's own check fails. */
static bool must_stop(size_t values_left) {
    winnow_error unwanted;
    return values_left > VALUES_PER_CHECK && wn_check_interrupt(&unwanted) != WINNOW_OK;
}

/* Moves the values below the pivot, or else those not above it, to the front, without a branch. Gives their end. */
WN_INLINE size_t partition(wn_layout layout, void *values, size_t first, size_t end, wn_value pivot, bool or_equal) {
    for (size_t i = first; i < end && !must_stop(end - i);) {
        for (const size_t pause = WN_MIN(end, i + VALUES_PER_CHECK); i < pause; i++) {
            const wn_value value = wn_array_get(layout, values, i);
            wn_array_set(layout, values, i, wn_array_get(layout, values, first));
            wn_array_set(layout, values, first, value);
            first += or_equal ? !is_less(layout, pivot, value) : is_less(layout, value, pivot);
        }
    }
    return first;
}

/* The median of three values from scattered places, so that no ordinary order of input is a bad one. */
WN_INLINE wn_value choose_pivot(wn_layout layout, const void *values, size_t first, size_t count) {
    wn_value samples[3];
    for (size_t i = 0; i < 3; i++) {
        const size_t place = (size_t)((wn_uint128)wn_hash_integer((int64_t)(count * 3 + i)) * count >> 64);
        samples[i] = wn_array_get(layout, values, first + place);
    }
    const bool rising = is_less(layout, samples[0], samples[1]);
    if (rising == is_less(layout, samples[1], samples[2])) return samples[1];
    return samples[rising == is_less(layout, samples[0], samples[2]) ? 2 : 0];
}

/* Gives the values of ranks `rank` and `rank + 1`, counted from 0. The last has itself as its successor. */
WN_INLINE void select_in(wn_layout layout, void *values, size_t count, size_t rank, wn_value selected[2]) {
    size_t first = 0;
    size_t end = count;
    size_t previous_end = count; /* [end, previous_end) holds the least of the values past `end`. */
    while (first <= rank && end - first > 1 && !must_stop(end - first)) {
        const wn_value pivot = choose_pivot(layout, values, first, end - first);
        const size_t split = partition(layout, values, first, end, pivot, false);
        if (split == first) {
            first = partition(layout, values, first, end, pivot, true);
        } else if (split <= rank) {
            first = split;
        } else {
            previous_end = end;
            end = split;
        }
    }
    selected[0] = wn_array_get(layout, values, rank);
    selected[1] = wn_array_get(layout, values, WN_MIN(rank + 1, count - 1));
    for (size_t i = rank + 2; i < previous_end; i++) {
        const wn_value value = wn_array_get(layout, values, i);
        if (is_less(layout, value, selected[1])) selected[1] = value;
    }
}

static void select_neighbors(wn_layout layout, void *values, size_t count, size_t rank, wn_value selected[2]) {
    if (layout == WN_LAYOUT_I64) select_in(WN_LAYOUT_I64, values, count, rank, selected);
    else if (layout == WN_LAYOUT_F64) select_in(WN_LAYOUT_F64, values, count, rank, selected);
    else select_in(layout, values, count, rank, selected);
}

static winnow_status interpolate(const wn_aggregate_call *call, wn_value from, wn_value to, double share,
                                 wn_value *value) {
    if (call->result_type.id == WINNOW_DOUBLE) {
        value->real = from.real + share * (to.real - from.real);
        return WINNOW_OK;
    }
    const wn_interval start = from.interval;
    wn_interval step;
    WN_TRY(wn_interval_make((wn_int128)to.interval.months - start.months, (wn_int128)to.interval.days - start.days,
                            (wn_int128)to.interval.microseconds - start.microseconds, &step, call->err));
    WN_TRY(wn_interval_scale(step, share, 1, &step, call->err));
    return wn_interval_make((wn_int128)start.months + step.months, (wn_int128)start.days + step.days,
                            (wn_int128)start.microseconds + step.microseconds, &value->interval, call->err);
}

static winnow_status percentile_finish(const wn_aggregate_call *call, void *state, wn_datum *result) {
    const percentile_state *kept = state;
    const wn_layout layout = stored_layout(call->result_type);
    const size_t count = kept->values.size_bytes / wn_layout_bytes(layout);
    *result = (wn_datum){.is_null = count == 0};
    if (count == 0) return WINNOW_OK;

    const double place = call->function->variant == DISCRETE ? fmax(ceil(kept->fraction * (double)count) - 1, 0)
                                                             : kept->fraction * (double)(count - 1);
    const double share = place - floor(place);
    const size_t rank = kept->descending ? count - 1 - (size_t)ceil(place) : (size_t)place;
    wn_value selected[2];
    select_neighbors(layout, kept->values.data, count, rank, selected);
    WN_TRY(wn_check_interrupt(call->err));
    result->value = selected[0];
    if (share == 0) return WINNOW_OK;
    return interpolate(call, selected[kept->descending], selected[!kept->descending], share, &result->value);
}

#define PERCENTILE(kind) WN_AGGREGATE_STEPS(percentile), .state_grows = true, .variant = (kind)

static const wn_aggregate_function functions[] = {
    {"percentile_cont", .resolve = resolve_continuous, PERCENTILE(CONTINUOUS)},
    {"percentile_disc", .resolve = resolve_discrete, PERCENTILE(DISCRETE)},
    {"median", .resolve = resolve_interpolated, PERCENTILE(CONTINUOUS), .is_median = true},
    {"median", .resolve = wn_aggregate_resolve_same, PERCENTILE(DISCRETE), .is_median = true},
};

const wn_aggregate_family wn_percentile_aggregates = {functions, WN_COUNT_OF(functions)};
