/* Pieces from pipelines, which run only as far as each piece needs. */
#pragma once

#include "engine/exec/pieces.h"

typedef struct {
    const char *sink;      /* What the rows are for, for the profile. */
    uint32_t row_overhead; /* Bytes for each row that the reader will need beside the piece. */
    bool is_limited;       /* Rows after the first `wanted_rows` may be left out. */
    uint64_t wanted_rows;
    uint64_t first_piece_rows; /* Unless 0, the first piece ends soon after so many rows, and is then no whole. */
} wn_stream_options;

/* Vectors keep narrow layouts and dictionaries. */
winnow_status wn_stream(wn_pipeline *pipeline, wn_operand_list operands, wn_stream_options options, wn_pieces **pieces);

/* For such pieces, while they are on the first. */
bool wn_stream_reached_first_piece_rows(const wn_pieces *pieces);

/* Streams some columns of a node. */
winnow_status wn_stream_node(wn_executor *executor, const wn_plan *node, wn_column_list columns,
                             wn_stream_options options, wn_pieces **pieces);

/* Gives a pipeline and an operand for each shape, or no pipeline after the last. The one before it has ended. */
typedef winnow_status wn_next_link(void *context, wn_pipeline **pipeline, wn_operand_list *operands);

/* The rows of several pipelines in turn. All text is copied. Unless the arena is NULL, each pipeline is made and run
 * in a child of it, which is freed, with the runtime filters published meanwhile, when the pipeline has ended. */
winnow_status wn_stream_chain(wn_executor *executor, wn_arena *arena, wn_shape_list shapes, wn_next_link *next_link,
                              void *context, wn_stream_options options, wn_pieces **pieces);
