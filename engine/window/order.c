/* Sorts a window's rows, and lists where its partitions and groups start. */
#include "engine/window/order.h"

#include "core/radix_sort.h"

enum { PREFETCH_ROWS = 32 };

static winnow_status count_starts(void *context, uint32_t worker, uint32_t index, winnow_error *err) {
    (void)worker, (void)err;
    const wn_window_order *order = context;
    const wn_slice slice = wn_slice_at(order->row_count, index);
    uint32_t groups = 0;
    uint32_t partitions = 0;
    for (size_t position = slice.first; position < slice.end; position++) {
        groups += order->steps[position] != WN_SORT_TIE;
        partitions += order->steps[position] == WN_SORT_NEW_PARTITION;
    }
    order->groups_before[index] = groups;
    order->partitions_before[index] = partitions;
    return WINNOW_OK;
}

/* Writes each candidate and keeps the true ones, without a branch, and stops before it would touch the next slice's. */
static winnow_status list_starts(void *context, uint32_t worker, uint32_t index, winnow_error *err) {
    (void)worker, (void)err;
    const wn_window_order *order = context;
    const uint32_t group_end = order->groups_before[index + 1];
    const uint32_t partition_end = order->partitions_before[index + 1];
    uint32_t group = order->groups_before[index];
    uint32_t partition = order->partitions_before[index];
    for (uint32_t position = index * WN_SLICE_ROWS; group < group_end; position++) {
        const wn_sort_step step = order->steps[position];
        order->group_starts[group] = position;
        if (partition < partition_end) order->partition_groups[partition] = group;
        group += step != WN_SORT_TIE;
        partition += step == WN_SORT_NEW_PARTITION;
    }
    return WINNOW_OK;
}

winnow_status wn_window_order_create(wn_arena *arena, wn_workers workers, const wn_sort_request *request,
                                     uint32_t partition_columns, wn_window_order *order, winnow_error *err) {
    const uint32_t slice_count = wn_slice_count(request->row_count);
    order->row_count = request->row_count;
    WN_TRY(wn_sort_partitions(arena, workers, request, partition_columns, &order->rows, &order->steps, err));
    WN_NEW(order->groups_before, slice_count + 1, arena, err);
    WN_NEW(order->partitions_before, slice_count + 1, arena, err);
    WN_TRY(wn_parallel_for(workers, slice_count, count_starts, order, err));
    order->group_count = wn_counts_to_offsets(order->groups_before, slice_count + 1);
    order->partition_count = wn_counts_to_offsets(order->partitions_before, slice_count + 1);
    WN_NEW_RAW(order->group_starts, (size_t)order->group_count + 1, arena, err);
    WN_NEW_RAW(order->partition_groups, (size_t)order->partition_count + 1, arena, err);
    order->group_starts[order->group_count] = order->row_count;
    order->partition_groups[order->partition_count] = order->group_count;
    return wn_parallel_for(workers, slice_count, list_starts, order, err);
}

typedef struct {
    const wn_window_order *order;
    const wn_vector *source, *ordered;
} gathering;

WN_INLINE void gather_values(const gathering *work, wn_slice slice, size_t bytes) {
    const uint32_t *rows = work->order->rows;
    const char *from = work->source->values;
    char *restrict to = work->ordered->values;
    for (size_t i = slice.first; i < slice.end; i++) {
        if (i + PREFETCH_ROWS < slice.end) __builtin_prefetch(from + rows[i + PREFETCH_ROWS] * bytes);
        memcpy(to + i * bytes, from + rows[i] * bytes, bytes);
    }
}

static winnow_status gather_slice(void *context, uint32_t worker, uint32_t index, winnow_error *err) {
    (void)worker, (void)err;
    const gathering *work = context;
    const wn_slice slice = wn_slice_at(work->order->row_count, index);
    const size_t bytes = wn_layout_bytes(work->source->layout);
    if (bytes == sizeof(int32_t)) gather_values(work, slice, sizeof(int32_t));
    else if (bytes == sizeof(int64_t)) gather_values(work, slice, sizeof(int64_t));
    else gather_values(work, slice, sizeof(wn_value));
    if (!work->source->validity) return WINNOW_OK;
    for (size_t i = slice.first; i < slice.end; i++) {
        work->ordered->validity[i / 64] |= (uint64_t)wn_bit_get(work->source->validity, work->order->rows[i])
                                           << (i % 64);
    }
    return WINNOW_OK;
}

winnow_status wn_window_order_gather(wn_arena *arena, wn_workers workers, const wn_window_order *order,
                                     const wn_vector *source, wn_vector *ordered, winnow_error *err) {
    const size_t capacity = wn_padded_rows(order->row_count);
    *ordered = *source;
    WN_TRY_ALLOC(ordered->values, wn_arena_alloc_raw(arena, capacity, wn_layout_bytes(source->layout)), err);
    if (source->validity) WN_NEW(ordered->validity, capacity / 64, arena, err);
    gathering work = {order, source, ordered};
    return wn_parallel_for(workers, wn_slice_count(order->row_count), gather_slice, &work, err);
}
