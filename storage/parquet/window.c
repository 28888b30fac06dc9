/* Pages stay pinned until the window moves, since texts point into them and each filter passes over them anew. */
#include "storage/parquet/window.h"

enum { PAGES_AHEAD_PER_WORKER = 2 };

void wn_parquet_window_clear(wn_parquet_window *window) {
    if (window->directory) {
        const wn_part_home home = window->chunk->file->home;
        WN_EACH(page, window->pages) wn_part_release(home, page);
        wn_part_release(home, &window->dictionary);
        wn_part_release(home, &window->page_bounds);
        wn_part_release(home, &window->directory);
    }
    window->pages.count = 0;
}

void wn_parquet_window_move(wn_parquet_window *window, const wn_parquet_chunk *chunk, uint32_t piece) {
    wn_parquet_window_clear(window);
    window->chunk = chunk;
    window->piece = piece;
    window->first_row = window->table->pieces[piece].first_row;
    window->row_count = window->table->table.row_group_rows[piece];
}

static winnow_status find_pages(wn_parquet_window *window, winnow_error *err) {
    if (window->directory) return WINNOW_OK;
    WN_TRY(wn_parquet_get_directory(window->chunk, &window->directory, err));
    window->first_page = window->last_used_page =
        wn_parquet_page_of_row(wn_part_value(window->directory), window->first_row);
    return WINNOW_OK;
}

static uint32_t page_of_row(wn_parquet_window *window, uint32_t row) {
    const wn_parquet_directory *directory = wn_part_value(window->directory);
    const wn_parquet_page_place *last = &directory->pages[window->last_used_page];
    if (row - last->first_row >= last->row_count) window->last_used_page = wn_parquet_page_of_row(directory, row);
    return window->last_used_page;
}

/* Of the page that has the row. False when it is there already, or soon will be. */
static bool decode_if_missing(const wn_parquet_chunk *chunk, uint32_t row) {
    winnow_error ignored;
    wn_cached *directory;
    wn_cached *page = NULL;
    if (chunk->bounds.nulls == WN_NULLS_ALL || wn_parquet_get_directory(chunk, &directory, &ignored) != WINNOW_OK)
        return false;
    const uint32_t number = wn_parquet_page_of_row(wn_part_value(directory), row);
    const bool is_missing = wn_parquet_peek_page(chunk, number) == WN_PART_MISSING;
    if (is_missing) (void)wn_parquet_get_page(chunk, wn_part_value(directory), number, &page, &ignored);
    wn_part_release(chunk->file->home, &page);
    wn_part_release(chunk->file->home, &directory);
    return is_missing;
}

static bool decode_later_page(const wn_parquet_window *window, uint32_t number) {
    const wn_parquet_chunk *chunk = window->chunk;
    const wn_parquet_directory *directory = wn_part_value(window->directory);
    const size_t group = (size_t)(chunk - chunk->file->chunks) % chunk->file->group_count;
    for (uint32_t next = number + 1; next <= number + PAGES_AHEAD_PER_WORKER * window->table->access->worker_count;
         next++) {
        const uint32_t groups_ahead = next < directory->page_count ? 0 : next - directory->page_count + 1;
        if (group + groups_ahead >= chunk->file->group_count) break;
        if (decode_if_missing(chunk + groups_ahead, groups_ahead ? 0 : directory->pages[next].first_row)) return true;
    }
    return false;
}

/* A column's facts are loaded only if the statement uses it. */
static void decode_other_column(const wn_parquet_window *window, uint32_t row) {
    const wn_parquet_table *table = window->table;
    for (uint32_t index = table->table.definition.column_count; index > 0; index--) {
        const wn_parquet_column *column = &table->columns[index - 1];
        const wn_parquet_chunk *chunk = column->facts ? wn_parquet_chunk_of(table, column, window->piece) : NULL;
        if (chunk && decode_if_missing(chunk, row)) return;
    }
}

winnow_status wn_parquet_window_page(wn_parquet_window *window, uint32_t row, const wn_parquet_page **page,
                                     uint32_t *page_row, winnow_error *err) {
    WN_TRY(find_pages(window, err));
    const wn_parquet_directory *directory = wn_part_value(window->directory);
    const uint32_t number = page_of_row(window, window->first_row + row);
    const wn_parquet_page_place *place = &directory->pages[number];
    while (window->pages.count <= number - window->first_page) WN_PUSH(window->pages, window->arena, err, NULL);
    wn_cached **part = &window->pages.items[number - window->first_page];
    if (!*part) {
        /* Workers on neighbouring pieces want the same large page. Rather than wait, all but one decode another. */
        if (place->row_count > window->row_count && wn_parquet_peek_page(window->chunk, number) == WN_PART_BEING_MADE &&
            !decode_later_page(window, number))
            decode_other_column(window, window->first_row + row);
        WN_TRY(wn_parquet_get_page(window->chunk, directory, number, part, err));
    }
    *page = wn_part_value(*part);
    *page_row = window->first_row + row - place->first_row;
    return (*page)->row_count == place->row_count ? WINNOW_OK : wn_parquet_fail_changed(window->chunk->file, err);
}

winnow_status wn_parquet_window_dictionary(wn_parquet_window *window, const wn_parquet_page *page,
                                           const wn_parquet_page **dictionary, winnow_error *err) {
    if (!window->dictionary)
        WN_TRY(wn_parquet_get_dictionary(window->chunk, wn_part_value(window->directory), &window->dictionary, err));
    *dictionary = wn_part_value(window->dictionary);
    return (*dictionary)->row_count == page->dictionary_count ? WINNOW_OK
                                                              : wn_parquet_fail_changed(window->chunk->file, err);
}

static const wn_parquet_bounds *bounds_of_pages(wn_parquet_window *window) {
    winnow_error ignored;
    if (find_pages(window, &ignored) != WINNOW_OK) return NULL;
    const wn_parquet_directory *directory = wn_part_value(window->directory);
    if (!window->chunk->column_index.size_bytes) return directory->header_bounds;
    if (!window->page_bounds &&
        wn_parquet_get_page_bounds(window->chunk, directory, &window->page_bounds, &ignored) != WINNOW_OK)
        return NULL;
    return *(const wn_parquet_bounds *const *)wn_part_value(window->page_bounds);
}

wn_parquet_bounds wn_parquet_window_bounds(wn_parquet_window *window, uint32_t first_row, uint32_t row_count) {
    const wn_parquet_bounds whole = window->chunk->bounds;
    const wn_parquet_bounds *pages = bounds_of_pages(window);
    if (!pages || whole.nulls == WN_NULLS_ALL) return whole;
    uint32_t page = page_of_row(window, window->first_row + first_row);
    const uint32_t last_page = page_of_row(window, window->first_row + first_row + row_count - 1);
    wn_parquet_bounds bounds = pages[page];
    while (page < last_page) bounds = wn_parquet_bounds_union(bounds, pages[++page]);
    bounds.range = wn_range_intersect(bounds.range, whole.range);
    if (whole.nulls == WN_NULLS_NONE) bounds.nulls = WN_NULLS_NONE;
    return bounds.nulls == WN_NULLS_ALL || bounds.range.min <= bounds.range.max ? bounds : whole;
}
