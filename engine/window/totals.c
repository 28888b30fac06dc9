/* Counts and integer sums over any frame in constant time, as differences of running totals.
 * The totals restart in each slice, so that one parallel pass makes them, and most fit 64 bits. */
#include "engine/window/call.h"

typedef struct {
    wn_int128 sum;
    uint32_t count;
} total;

typedef struct {
    const wn_window_job *job;
    wn_layout layout;
    void *sums;       /* By position, and including it. NULL for count. */
    uint16_t *counts; /* Likewise. NULL when every row counts. */
    total *bases;     /* By slice: first its own total, then that of the slices before it. */
} running_totals;
static_assert(WN_SLICE_ROWS <= UINT16_MAX, "a slice's count fits");

static wn_range argument_range(const wn_window_job *job) {
    const wn_window_operand *argument = &job->arguments[0];
    const wn_int128 constant = argument->constant.is_null ? 0 : argument->constant.value.integer;
    const wn_range range = argument->vector ? argument->vector->range : (wn_range){constant, constant};
    return range.min > range.max ? (wn_range){0, 0} : (wn_range){WN_MIN(range.min, 0), WN_MAX(range.max, 0)};
}

static wn_range sum_range(const wn_window_job *job, uint32_t row_count) {
    const wn_range range = argument_range(job);
    return (wn_range){range.min * row_count, range.max * row_count};
}

bool wn_window_is_total(const wn_window_job *job) {
    if (job->call->aggregate->kind == WN_AGGREGATE_COUNT) return true;
    if (job->call->aggregate->kind != WN_AGGREGATE_SUM || !wn_layout_is_integer(wn_type_layout(job->type)))
        return false;
    const wn_int128 limit = wn_type_range(job->type).max / job->order->row_count;
    return wn_range_contains((wn_range){-limit, limit}, argument_range(job));
}

static winnow_status accumulate_slice(void *context, uint32_t worker, uint32_t index, winnow_error *err) {
    (void)worker, (void)err;
    const running_totals *totals = context;
    const wn_window_job *job = totals->job;
    const wn_slice slice = wn_slice_at(job->order->row_count, index);
    total running = {0};
    for (uint32_t position = slice.first; position < slice.end; position++) {
        const wn_datum value =
            job->call->arguments.count ? wn_window_operand_get(job->arguments, position) : (wn_datum){0};
        const bool counts = !value.is_null && wn_window_operand_is_true(&job->filter, position);
        running.count += counts;
        if (totals->counts) totals->counts[position] = (uint16_t)running.count;
        if (!totals->sums) continue;
        running.sum += counts ? value.value.integer : 0;
        wn_array_set(totals->layout, totals->sums, position, (wn_value){running.sum});
    }
    totals->bases[index] = running;
    return WINNOW_OK;
}

static inline total total_before(const running_totals *totals, uint32_t end) {
    if (end == 0) return (total){0};
    const total base = totals->bases[(end - 1) / WN_SLICE_ROWS];
    return (total){totals->sums ? base.sum + wn_array_get(totals->layout, totals->sums, end - 1).integer : 0,
                   totals->counts ? base.count + totals->counts[end - 1] : end};
}

static winnow_status total_slice(void *context, uint32_t worker, uint32_t index, winnow_error *err) {
    (void)worker, (void)err;
    const running_totals *totals = context;
    const wn_window_job *job = totals->job;
    const wn_window_order *order = job->order;
    wn_framer framer = job->framer;
    for (wn_window_place at = wn_window_slice_start(order, index); at.position < at.end;
         wn_window_advance(order, &at)) {
        wn_window_frame frame;
        wn_framer_find(&framer, at, &frame);
        total framed = {0};
        for (uint32_t i = 0; i < wn_framer_piece_count(&framer); i++) {
            const total low = total_before(totals, frame.pieces[i].first);
            const total high = total_before(totals, frame.pieces[i].end);
            framed.sum += high.sum - low.sum;
            framed.count += high.count - low.count;
        }
        wn_window_store(job, at.position,
                        (wn_datum){{totals->sums ? framed.sum : framed.count}, totals->sums && !framed.count});
    }
    return WINNOW_OK;
}

static bool every_row_counts(const wn_window_job *job) {
    if (job->call->filter) return false;
    if (job->call->arguments.count == 0) return true;
    const wn_window_operand *argument = &job->arguments[0];
    return argument->vector ? !argument->vector->validity : !argument->constant.is_null;
}

winnow_status wn_window_total(wn_window_job *job, winnow_error *err) {
    const uint32_t row_count = job->order->row_count;
    const uint32_t slice_count = wn_slice_count(row_count);
    const bool is_sum = job->call->aggregate->kind == WN_AGGREGATE_SUM;
    running_totals totals = {job};
    WN_NEW(totals.bases, slice_count, job->scratch, err);
    if (!every_row_counts(job)) WN_NEW_RAW(totals.counts, row_count, job->scratch, err);
    if (is_sum) {
        totals.layout = wn_range_layout(sum_range(job, WN_MIN(row_count, (uint32_t)WN_SLICE_ROWS)));
        WN_TRY_ALLOC(totals.sums, wn_arena_alloc_raw(job->scratch, row_count, wn_layout_bytes(totals.layout)), err);
    }
    if (totals.sums || totals.counts)
        WN_TRY(wn_parallel_for(job->workers, slice_count, accumulate_slice, &totals, err));
    total before = {0};
    for (uint32_t i = 0; i < slice_count; i++) {
        const total own = totals.bases[i];
        totals.bases[i] = before;
        before = (total){before.sum + own.sum, before.count + own.count};
    }
    const wn_range range = is_sum ? sum_range(job, row_count) : (wn_range){0, row_count};
    WN_TRY(wn_window_result_create(job, wn_window_shape_of_range(range), is_sum, err));
    return wn_parallel_for(job->workers, slice_count, total_slice, &totals, err);
}
