/* What a statement gives back. */
#pragma once

#include "engine/execute.h"
#include "engine/statements/held_rows.h"

typedef struct {
    char tag[40];
    bool returns_rows;
    const wn_column_info *columns; /* One for each vector of `rows`. */
    wn_relation rows;
    wn_held_rows *held;       /* Copies of the rows after these, or NULL. They last as long as `arena`. */
    wn_result_stream *stream; /* Gives the rows after those. NULL when there are none. */
    uint64_t streamed_rows;   /* So far. */
    wn_arena *arena;
    wn_arena *plan_arena; /* Holds the rows, the stream and their snapshot. */
    /* They read the open block's transaction, so they last only until the session's next statement or failure. */
    bool borrows_transaction;
} wn_outcome;

/* Replaces the rows with the stream's next piece, which is empty only at the end, and counts it in the tag. */
winnow_status wn_outcome_advance(wn_outcome *outcome, winnow_error *err);

/* Adds rows of its columns to those that it holds. */
winnow_status wn_outcome_hold(wn_outcome *outcome, wn_memory *memory, const wn_settings *settings,
                              const wn_vector *vectors, uint32_t row_count, winnow_error *err);

winnow_status wn_columns_copy(wn_arena *arena, const wn_column_info *columns, uint32_t count,
                              const wn_column_info **copy, winnow_error *err);
