/* Each task fills a run of the output's rows, so no two share a word of validity. */
#include "engine/exec/chunks.h"

#include <stdlib.h>

enum { TASK_ROWS = 1 << 14 };

size_t wn_shapes_row_bytes(wn_shape_list shapes) {
    size_t bytes = 0;
    WN_EACH(shape, shapes) bytes += shape->is_repeat ? 0 : wn_layout_bytes(shape->layout);
    return WN_MAX(bytes, sizeof(int32_t));
}

static int compare_chunks(const void *left, const void *right) {
    const wn_chunk *a = *(const wn_chunk *const *)left;
    const wn_chunk *b = *(const wn_chunk *const *)right;
    if (a->morsel != b->morsel) return a->morsel < b->morsel ? -1 : 1;
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

void wn_chunks_sort(wn_chunk_list chunks, uint32_t first) {
    if (chunks.count > first)
        qsort((void *)(chunks.items + first), chunks.count - first, sizeof(wn_chunk *), compare_chunks);
}

typedef struct {
    const wn_row_kernels *kernels;
    wn_chunk_list chunks;
    wn_shape_list shapes;
    const wn_relation *relation;
    uint32_t *first_chunks; /* By task. */
    wn_range *ranges;       /* By task, then by vector. */
} concatenation;

static void copy_column(const concatenation *work, uint32_t task, uint32_t column, uint32_t first, uint32_t end) {
    const wn_vector *vector = &work->relation->vectors[column];
    const size_t bytes = wn_layout_bytes(vector->layout);
    if (vector->validity)
        memset(vector->validity + first / 64, 0xFF, wn_words_for_bits((size_t)end - first) * sizeof(uint64_t));
    for (uint32_t index = work->first_chunks[task], row = first; row < end; index++) {
        const wn_chunk *chunk = work->chunks.items[index];
        const wn_chunk_column *source = &chunk->columns[column];
        const uint32_t skipped = row - chunk->first_row;
        const uint32_t count = WN_MIN(chunk->count - skipped, end - row);
        memcpy((char *)vector->values + row * bytes, (const char *)source->values + skipped * bytes, count * bytes);
        for (uint32_t i = 0; source->validity && vector->validity && i < count; i++) {
            vector->validity[(row + i) / 64] ^= (uint64_t)!wn_mask_get(source->validity, skipped + i) << (row + i) % 64;
        }
        row += count;
    }
    wn_range *range = &work->ranges[(size_t)task * work->relation->vector_count + column];
    *range = WN_EMPTY_RANGE;
    if (wn_layout_is_integer(vector->layout))
        work->kernels->measure(vector->layout, (char *)vector->values + first * bytes, end - first, range);
}

static winnow_status copy_rows(void *context, uint32_t worker, uint32_t task, winnow_error *err) {
    (void)worker;
    (void)err;
    const concatenation *work = context;
    const uint32_t first = task * TASK_ROWS;
    const uint32_t end = WN_MIN(work->relation->row_count, first + TASK_ROWS);
    for (uint32_t column = 0; column < work->relation->vector_count; column++) {
        if (!work->shapes.items[column].is_repeat) copy_column(work, task, column, first, end);
    }
    return WINNOW_OK;
}

winnow_status wn_relation_of_shapes(wn_arena *arena, wn_shape_list shapes, uint64_t row_count, wn_relation *relation,
                                    winnow_error *err) {
    if (row_count > INT32_MAX)
        return wn_fail(err, "54000", WN_NO_POSITION, "an intermediate result has more than %d rows", INT32_MAX);
    *relation = (wn_relation){.vector_count = shapes.count, .row_count = (uint32_t)row_count};
    WN_NEW_RAW(relation->vectors, shapes.count, arena, err);
    for (uint32_t i = 0; i < shapes.count; i++) {
        const wn_shape *shape = &shapes.items[i];
        wn_vector *vector = &relation->vectors[i];
        *vector = (wn_vector){shape->layout, .dictionary = shape->dictionary, .range = WN_EMPTY_RANGE};
        if (shape->is_repeat) continue;
        WN_TRY_ALLOC(vector->values,
                     wn_arena_alloc_raw(arena, wn_padded_rows(row_count), wn_layout_bytes(shape->layout)), err);
    }
    return WINNOW_OK;
}

void wn_relation_fill_repeats(wn_shape_list shapes, const wn_relation *relation) {
    for (uint32_t i = 0; i < shapes.count; i++) {
        if (shapes.items[i].is_repeat) relation->vectors[i] = relation->vectors[shapes.items[i].original];
    }
}

winnow_status wn_chunks_concatenate(wn_arena *arena, wn_workers workers, const wn_row_kernels *kernels,
                                    wn_chunk_list chunks, wn_shape_list shapes, wn_relation *relation,
                                    winnow_error *err) {
    uint64_t row_count = 0;
    WN_EACH(chunk, chunks) {
        (*chunk)->first_row = (uint32_t)row_count;
        row_count += (*chunk)->count;
    }
    WN_TRY(wn_relation_of_shapes(arena, shapes, row_count, relation, err));
    for (uint32_t column = 0; column < shapes.count; column++) {
        if (shapes.items[column].is_repeat) continue;
        bool has_null = false;
        WN_EACH(chunk, chunks) has_null |= (*chunk)->columns[column].validity != NULL;
        if (has_null) WN_NEW_RAW(relation->vectors[column].validity, wn_padded_rows(row_count) / 64, arena, err);
    }

    const uint32_t task_count = (relation->row_count + TASK_ROWS - 1) / TASK_ROWS;
    concatenation work = {kernels, chunks, shapes, .relation = relation};
    WN_NEW_RAW(work.first_chunks, task_count, arena, err);
    WN_NEW_RAW(work.ranges, (size_t)task_count * relation->vector_count, arena, err);
    for (uint32_t index = 0, task = 0; index < chunks.count; index++) {
        const wn_chunk *chunk = chunks.items[index];
        while (task < task_count && task * TASK_ROWS < chunk->first_row + chunk->count)
            work.first_chunks[task++] = index;
    }
    WN_TRY(wn_parallel_for(workers, task_count, copy_rows, &work, err));
    for (size_t i = 0; i < (size_t)task_count * relation->vector_count; i++) {
        wn_vector *vector = &relation->vectors[i % relation->vector_count];
        if (vector->values) vector->range = wn_range_hull(vector->range, work.ranges[i]);
    }
    wn_relation_fill_repeats(shapes, relation);
    return WINNOW_OK;
}
