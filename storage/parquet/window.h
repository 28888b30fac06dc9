/* The parts that one thread holds of the piece of a chunk that it is reading. */
#pragma once

#include "storage/parquet/page.h"
#include "storage/parquet/table.h"

typedef struct {
    wn_arena *arena;
    const wn_parquet_table *table;
    uint32_t piece;
    const wn_parquet_chunk *chunk; /* NULL when it is over nothing. */
    uint32_t first_row, row_count; /* Of the piece. */

    wn_cached *directory, *dictionary, *page_bounds;
    uint32_t first_page, last_used_page;
    WN_LIST(wn_cached *) pages; /* From the first page on. */
} wn_parquet_window;

/* Both let go of all that it holds. */
void wn_parquet_window_clear(wn_parquet_window *window);
void wn_parquet_window_move(wn_parquet_window *window, const wn_parquet_chunk *chunk, uint32_t piece);

/* Rows count from the start of the piece. */

/* The page that has the row, and the row's number there. */
winnow_status wn_parquet_window_page(wn_parquet_window *window, uint32_t row, const wn_parquet_page **page,
                                     uint32_t *page_row, winnow_error *err);

/* For a page of WN_PAGE_INDEXES. */
winnow_status wn_parquet_window_dictionary(wn_parquet_window *window, const wn_parquet_page *page,
                                           const wn_parquet_page **dictionary, winnow_error *err);

/* Those of the pages that have the rows; the chunk's when nothing better can be had. */
wn_parquet_bounds wn_parquet_window_bounds(wn_parquet_window *window, uint32_t first_row, uint32_t row_count);
