/* A join's right side, complete: its rows, and the runtime filters made from them. */
#pragma once

#include "engine/exec/join_index.h"
#include "engine/exec/join_keys.h"
#include "engine/exec/pieces.h"

/* What an index takes for each row, while it is being built. */
enum { WN_DENSE_ROW_BYTES = 8, WN_HASHED_ROW_BYTES = 56 };

typedef struct wn_join_build {
    const wn_plan *node;
    wn_pieces *pieces; /* Its keys and then its columns. Unless they are a whole, it has no rows and no filters yet. */
    wn_arena *arena;   /* Holds the rows and the index. */
    wn_column_list columns; /* Those of `relation`. */
    wn_relation relation;
    /* A vector of order keys for each of `keys`: the join's own, and then the equalities among its mark test's terms.
     */
    wn_join_key *keys;
    uint32_t mark_term_count;
    wn_relation key_columns;
    bool is_outgrown;                        /* It stopped at its turning rows. */
    const struct wn_join_build *turned_from; /* Optional: such a one, whose pieces are this one's left side. */

    /* Set by wn_join_build_index, for the first codec.key_count keys. */
    bool is_indexed;
    wn_key_codec codec;
    wn_key_column integers;
    wn_join_index index;
    const wn_published_filter *whole_filter; /* A runtime filter that says exactly which left keys have a match. */
} wn_join_build;

/* Runs the right input, and publishes the chosen runtime filters for the scans of the left. It stops at
 * `turning_rows`, unless that is 0. */
winnow_status wn_join_build_run(wn_executor *executor, const wn_plan *node, uint64_t turning_rows,
                                wn_join_build **build);

/* Whether the expression reads only columns of the right side, or none of them. */
bool wn_join_reads_only(const wn_join_build *build, const wn_expr *expr, bool right_side);

/* Takes a vector for each key, and then for each column. */
void wn_join_build_set_rows(wn_join_build *build, wn_relation rows);

/* Begins the index, unless that is done. */
winnow_status wn_join_build_index(wn_executor *executor, wn_join_build *build, uint32_t key_count, uint64_t probe_rows);
