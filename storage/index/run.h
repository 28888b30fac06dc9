/* A lookup index is one immutable sorted run for each segment of its table. A run is a list of pages. */
#pragma once

#include "storage/index/page.h"
#include "storage/index/row_map.h"
#include "storage/table.h"

typedef struct {
    wn_medium *medium;
    const wn_table_definition *table;
    const wn_index_definition *definition;
    const wn_row_map *rows; /* The entries of deleted rows stay in the runs. */
    bool is_new;            /* Whether a duplicate is a reason not to create it, rather than not to add a row. */
} wn_index;

typedef struct {
    const wn_page_record *pages;
    size_t page_count;
    uint64_t first_row; /* Added to the pages' rows. */
} wn_index_run;

static inline bool wn_index_is_unique(const wn_index *index) { return index->definition->kind != WN_INDEX_PLAIN; }

winnow_status wn_index_fail_duplicate(const wn_index *index, wn_arena *arena, wn_text key, winnow_error *err);

/* Sorts the entries and writes them as pages, whose list is left in the arena.
 * A unique index refuses keys that repeat, or that are in one of the `others`. */
winnow_status wn_index_run_write(const wn_index *index, wn_arena *arena, const wn_index_entry *entries, uint32_t count,
                                 const wn_index_run *others, uint32_t other_count, wn_index_run *run,
                                 winnow_error *err);

/* The same for a row group, of which only the key columns are read. */
winnow_status wn_index_run_build(const wn_index *index, wn_arena *arena, const wn_relation *rows,
                                 const wn_index_run *others, uint32_t other_count, wn_index_run *run,
                                 winnow_error *err);

/* Copies the list of pages to the arena. */
winnow_status wn_index_run_keep(wn_arena *arena, wn_index_run *run, winnow_error *err);

winnow_status wn_index_run_open(const wn_index *index, wn_part stored, uint64_t first_row, wn_index_run *run,
                                winnow_error *err);
winnow_status wn_index_run_read_page(const wn_index *index, const wn_index_run *run, size_t number, wn_page *page,
                                     winnow_error *err);
winnow_status wn_index_run_discard(const wn_index *index, wn_part stored, winnow_error *err);

/* Moves the run towards the start of the file, where that helps. */
winnow_status wn_index_run_move_down(const wn_index *index, wn_arena *scratch, wn_part *stored, bool *moved,
                                     winnow_error *err);

/* The keys from the first that could start with `low` to the last that could start with `high`. */
typedef struct {
    wn_text low, high;
    uint32_t most_rows;
} wn_index_run_search;

/* Adds the ids of the live rows with those keys, until the list has `most_rows`. */
winnow_status wn_index_run_find(const wn_index *index, const wn_index_run *run, const wn_index_run_search *search,
                                wn_arena *arena, wn_row_ids *rows, winnow_error *err);
