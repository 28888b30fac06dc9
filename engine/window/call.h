/* One window function, computed position by position and stored row by row. */
#pragma once

#include "engine/window/frame.h"

typedef struct {
    const wn_window_call *call;
    wn_type type;
    const wn_window_order *order;
    const wn_window_operand *arguments;
    wn_window_operand filter; /* Constant true when there is none. */
    wn_framer framer;
    wn_workers workers;
    wn_arena *arena;   /* For the result. */
    wn_arena *scratch; /* Freed after the call. */
    wn_vector *result;
} wn_window_job;

/* Each of these has at least one row. */
winnow_status wn_window_rank(wn_window_job *job, winnow_error *err);
winnow_status wn_window_navigate(wn_window_job *job, winnow_error *err);
winnow_status wn_window_aggregate(wn_window_job *job, winnow_error *err);

/* Counts, and integer sums that cannot overflow, have a faster way than wn_window_aggregate. */
bool wn_window_is_total(const wn_window_job *job);
winnow_status wn_window_total(wn_window_job *job, winnow_error *err);

/* So has a median whose frame is not its whole partition. */
bool wn_window_is_moving_median(const wn_window_job *job);
winnow_status wn_window_moving_median(wn_window_job *job, winnow_error *err);

/* Allocates a result with the layout, range and dictionary of `shape`. Every row must then be stored once. */
winnow_status wn_window_result_create(const wn_window_job *job, wn_vector shape, bool nullable, winnow_error *err);

static inline wn_vector wn_window_shape_of_type(wn_type type) {
    return (wn_vector){.layout = wn_type_layout(type), .range = wn_type_range(type)};
}

static inline wn_vector wn_window_shape_of_range(wn_range range) {
    return (wn_vector){.layout = wn_range_layout(range), .range = range};
}

WN_INLINE void wn_window_store(const wn_window_job *job, uint32_t position, wn_datum datum) {
    enum { PREFETCH_ROWS = 24 };
    const wn_vector *result = job->result;
    const uint32_t *rows = job->order->rows + position;
    if (job->order->row_count - position > PREFETCH_ROWS) {
        __builtin_prefetch((char *)result->values + rows[PREFETCH_ROWS] * wn_layout_bytes(result->layout), 1);
    }
    wn_array_set(result->layout, result->values, *rows, datum.is_null ? (wn_value){0} : datum.value);
    if (!datum.is_null) return;
    /* Other workers store the rows that share this word. */
    __atomic_fetch_and(&result->validity[*rows / 64], ~(UINT64_C(1) << (*rows % 64)), __ATOMIC_RELAXED);
}

/* A call of the job's aggregate, without its arena and error. */
winnow_status wn_window_aggregate_call(const wn_window_job *job, wn_aggregate_call *call, winnow_error *err);

/* From one aligned state to the next. */
static inline size_t wn_window_state_bytes(const wn_window_job *job) {
    return wn_round_up(job->call->aggregate->state_bytes, 16);
}

/* Adds one position to a state, if the filter lets it. `arguments` is room for the call's. */
static inline winnow_status wn_window_update(const wn_window_job *job, const wn_aggregate_call *call,
                                             wn_datum *arguments, void *state, uint32_t position) {
    if (job->call->filter && !wn_window_operand_is_true(&job->filter, position)) return WINNOW_OK;
    for (uint32_t i = 0; i < call->argument_count; i++)
        arguments[i] = wn_window_operand_get(&job->arguments[i], position);
    return wn_aggregate_add_row(call, state, arguments);
}

/* Whether every frame is its whole partition. */
static inline bool wn_window_covers_partition(const wn_window_call *call, bool all_are_peers) {
    const bool ends_with_peers = call->end.kind == WN_BOUND_CURRENT_ROW && call->unit != WN_FRAME_ROWS;
    return call->start.kind == WN_BOUND_UNBOUNDED && call->exclusion == WN_EXCLUDE_NOTHING &&
           (call->end.kind == WN_BOUND_UNBOUNDED || (ends_with_peers && all_are_peers));
}
