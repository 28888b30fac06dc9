/* The sink that keeps a pipeline's rows: each batch's active rows become a chunk in the worker's own memory. */
#pragma once

#include "engine/exec/chunks.h"
#include "engine/exec/pipeline.h"

typedef WN_LIST(wn_operand) wn_operand_list;

wn_shape wn_shape_of_type(wn_type type);

/* Narrows the operands in place, and gives their shapes. */
winnow_status wn_shape_operands(wn_pipeline *pipeline, wn_operand_list operands, wn_shape_list *shapes);

#define WN_ALL_ROWS UINT64_MAX

typedef struct {
    wn_executor *executor;
    wn_shape_list shapes;
    bool copies_all_text;  /* Also text that is lasting, for pipelines whose arena ends before the sink's. */
    uint64_t wanted_rows;  /* Once it has these first rows, it stops the pipeline. */
    size_t most_bytes;     /* Once it holds this much, or its share of memory, it pauses the pipeline. 0 for never. */
    uint64_t most_rows;    /* Likewise for `stored_rows`. */
    uint32_t row_overhead; /* Bytes that its user will need for each row, beside a copy of the values. */

    wn_chunk_list chunks; /* Those gathered so far, in order. */
    atomic_uint_fast64_t rows, stored_rows;
    atomic_size_t held_bytes, needed_bytes;
    atomic_size_t bytes_when_full; /* 0 until it is. */

    wn_pipeline *pipeline;
    wn_arena *chunk_arena, *text_arena;
    wn_worker_arenas *values, *texts;
    struct wn_sink_worker *workers;
} wn_chunk_sink;

/* In the executor's arena. It wants all rows and never pauses, until its user says otherwise. */
winnow_status wn_chunk_sink_create(wn_executor *executor, wn_shape_list shapes, wn_chunk_sink **sink);

/* Ends the pipeline's program. The operands are converted to the shapes. */
winnow_status wn_chunk_sink_attach(wn_chunk_sink *sink, wn_pipeline *pipeline, const wn_operand *operands);

/* Adds the workers' chunks to the list, while the pipeline is not running. */
winnow_status wn_chunk_sink_gather(wn_chunk_sink *sink);

/* Puts some of the chunks together. The relation borrows their text. */
winnow_status wn_chunk_sink_concatenate(const wn_chunk_sink *sink, wn_arena *arena, wn_chunk_list chunks,
                                        wn_relation *relation);

/* Frees the chunks but not their text. */
void wn_chunk_sink_release_values(wn_chunk_sink *sink);

/* Frees both, and makes the sink ready for more rows. */
winnow_status wn_chunk_sink_clear(wn_chunk_sink *sink);
