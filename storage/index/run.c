/* Writing and searching sorted runs. */
#include "storage/index/run.h"

#include "core/order.h"
#include "storage/index/key.h"
#include "storage/index/sort.h"

enum { MAX_KEY_BYTES = 1 << 20 };

winnow_status wn_index_fail_duplicate(const wn_index *index, wn_arena *arena, wn_text key, winnow_error *err) {
    const char *description;
    WN_TRY(wn_index_key_describe(arena, index->table, index->definition, key, &description, err));
    return wn_fail(err, "23505", WN_NO_POSITION, "%s \"%s\": key %s %s",
                   index->is_new ? "could not create unique index" : "duplicate key value violates unique constraint",
                   index->definition->name, description, index->is_new ? "is duplicated" : "already exists");
}

static winnow_status read_part(const wn_index *index, wn_part part, const uint8_t **bytes, winnow_error *err) {
    return wn_medium_read(index->medium, 0, part, bytes, err, "index \"%s\"", index->definition->name);
}

winnow_status wn_index_run_read_page(const wn_index *index, const wn_index_run *run, size_t number, wn_page *page,
                                     winnow_error *err) {
    const uint8_t *bytes;
    WN_TRY(read_part(index, run->pages[number].part, &bytes, err));
    return wn_page_open(wn_part_sections(run->pages[number].part, bytes), run->first_row + run->pages[number].first_row,
                        page, err);
}

winnow_status wn_index_run_open(const wn_index *index, wn_part stored, uint64_t first_row, wn_index_run *run,
                                winnow_error *err) {
    const uint8_t *bytes;
    WN_TRY(read_part(index, stored, &bytes, err));
    *run = (wn_index_run){(const wn_page_record *)bytes, stored.extent.size_bytes / sizeof(wn_page_record), first_row};
    return WINNOW_OK;
}

winnow_status wn_index_run_discard(const wn_index *index, wn_part stored, winnow_error *err) {
    wn_index_run run;
    /* A damaged index can still be dropped, though the space of its pages is then lost. */
    if (wn_index_run_open(index, stored, 0, &run, err) != WINNOW_OK) run.page_count = 0;
    for (size_t i = 0; i < run.page_count; i++) WN_TRY(wn_medium_discard(index->medium, run.pages[i].part.extent, err));
    return wn_medium_discard(index->medium, stored.extent, err);
}

winnow_status wn_index_run_move_down(const wn_index *index, wn_arena *scratch, wn_part *stored, bool *moved,
                                     winnow_error *err) {
    wn_index_run run;
    WN_TRY(wn_index_run_open(index, *stored, 0, &run, err));
    wn_buffer out = {scratch};
    WN_TRY(WN_BUFFER_APPEND(&out, run.pages, run.page_count, err));
    wn_page_record *pages = (wn_page_record *)out.data;
    bool changed = false;
    for (size_t i = 0; i < run.page_count; i++)
        WN_TRY(wn_medium_move_down(index->medium, &pages[i].part.extent, &changed, err));
    if (!changed) return wn_medium_move_down(index->medium, &stored->extent, moved, err);
    *moved = true;
    WN_TRY(wn_medium_discard(index->medium, stored->extent, err));
    return wn_medium_write_part(index->medium, &out, stored, err);
}

/* The first page whose last key is not before the prefix; the page count if there is none. */
static winnow_status find_page(const wn_index *index, const wn_index_run *run, wn_text prefix, size_t *number,
                               winnow_error *err) {
    *number = 0;
    for (size_t end = run->page_count; *number < end;) {
        const size_t middle = *number + (end - *number) / 2;
        wn_page page;
        WN_TRY(wn_index_run_read_page(index, run, middle, &page, err));
        if (wn_page_compare(&page, page.header.count - 1, prefix) < 0) *number = middle + 1;
        else end = middle;
    }
    return WINNOW_OK;
}

static uint32_t find_position(const wn_page *page, wn_text prefix) {
    uint32_t position = 0;
    for (uint32_t end = page->header.count; position < end;) {
        const uint32_t middle = (position + end) / 2;
        if (wn_page_compare(page, middle, prefix) < 0) position = middle + 1;
        else end = middle;
    }
    return position;
}

winnow_status wn_index_run_find(const wn_index *index, const wn_index_run *run, const wn_index_run_search *search,
                                wn_arena *arena, wn_row_ids *rows, winnow_error *err) {
    size_t number;
    WN_TRY(find_page(index, run, search->low, &number, err));
    for (; number < run->page_count; number++) {
        wn_page page;
        WN_TRY(wn_index_run_read_page(index, run, number, &page, err));
        for (uint32_t position = find_position(&page, search->low); position < page.header.count; position++) {
            if (rows->count >= search->most_rows || wn_page_compare(&page, position, search->high) > 0)
                return WINNOW_OK;
            uint64_t id;
            if (wn_row_map_find(index->rows, wn_page_entry(&page, position).row, &id)) WN_PUSH(*rows, arena, err, id);
        }
    }
    return WINNOW_OK;
}

static winnow_status make_entries(const wn_index *index, wn_arena *arena, const wn_relation *rows,
                                  wn_index_entry *entries, winnow_error *err) {
    const wn_index_definition *definition = index->definition;
    wn_datum *values;
    WN_NEW(values, definition->key_count, arena, err);
    for (uint32_t row = 0; row < rows->row_count; row++) {
        wn_index_entry *entry = &entries[row];
        *entry = (wn_index_entry){.row = row};
        for (uint32_t i = 0; i < definition->key_count; i++) {
            values[i] = wn_vector_get(&rows->vectors[definition->keys[i].column], row);
            entry->has_null |= values[i].is_null;
        }
        WN_TRY(wn_index_key_write(arena, index->table, definition, values, definition->key_count, &(wn_key_buffer){0},
                                  &entry->key, err));
        if (entry->key.size > MAX_KEY_BYTES) {
            return wn_fail(err, "54000", WN_NO_POSITION, "index row size %zu exceeds maximum %d for index \"%s\"",
                           entry->key.size, MAX_KEY_BYTES, definition->name);
        }
    }
    return WINNOW_OK;
}

/* The entries are sorted, so one page of the run serves until they pass its last key. */
static winnow_status check_absent(const wn_index *index, wn_arena *arena, const wn_index_run *run,
                                  const wn_index_entry *entries, uint32_t count, winnow_error *err) {
    for (uint32_t next = 0; next < count;) {
        size_t number;
        WN_TRY(find_page(index, run, entries[next].key, &number, err));
        if (number == run->page_count) break;
        wn_page page;
        WN_TRY(wn_index_run_read_page(index, run, number, &page, err));
        for (; next < count; next++) {
            const uint32_t position = find_position(&page, entries[next].key);
            if (position == page.header.count) break;
            if (entries[next].has_null || wn_page_compare(&page, position, entries[next].key) != 0) continue;
            uint64_t id;
            if (wn_row_map_find(index->rows, wn_page_entry(&page, position).row, &id))
                return wn_index_fail_duplicate(index, arena, entries[next].key, err);
        }
    }
    return WINNOW_OK;
}

/* The last two pages share their entries, where the very last would not be well filled. */
static uint32_t page_length(const wn_index_entry *entries, uint32_t left) {
    const uint32_t most =
        left > WN_PAGE_ENTRIES && left < WN_PAGE_ENTRIES * 3 / 2 ? left / 2 : WN_MIN(left, WN_PAGE_ENTRIES);
    uint32_t count = 0;
    for (size_t key_bytes = 0; count < most && key_bytes < WN_PAGE_KEY_BYTES;) key_bytes += entries[count++].key.size;
    return count;
}

winnow_status wn_index_run_write(const wn_index *index, wn_arena *arena, const wn_index_entry *entries, uint32_t count,
                                 const wn_index_run *others, uint32_t other_count, wn_index_run *run,
                                 winnow_error *err) {
    WN_TRY(wn_index_entries_sort(arena, entries, count, &entries, err));
    for (uint32_t i = 0; wn_index_is_unique(index) && i < other_count; i++)
        WN_TRY(check_absent(index, arena, &others[i], entries, count, err));
    for (uint32_t i = 1; wn_index_is_unique(index) && i < count; i++) {
        if (!entries[i].has_null && wn_text_equal(entries[i - 1].key, entries[i].key))
            return wn_index_fail_duplicate(index, arena, entries[i].key, err);
    }
    wn_arena *page_arena;
    WN_LIST(wn_page_record) pages = {0};
    WN_TRY(wn_arena_create_child(arena, &page_arena, err));
    for (uint32_t first = 0, length; first < count; first += length) {
        wn_page_record record;
        length = page_length(entries + first, count - first);
        WN_TRY(wn_page_write(index->medium, page_arena, entries + first, length, &record, err));
        WN_PUSH(pages, arena, err, record);
        wn_arena_reset(page_arena);
    }
    *run = (wn_index_run){pages.items, pages.count};
    return WINNOW_OK;
}

winnow_status wn_index_run_build(const wn_index *index, wn_arena *arena, const wn_relation *rows,
                                 const wn_index_run *others, uint32_t other_count, wn_index_run *run,
                                 winnow_error *err) {
    wn_index_entry *entries;
    WN_NEW_RAW(entries, rows->row_count, arena, err);
    WN_TRY(make_entries(index, arena, rows, entries, err));
    return wn_index_run_write(index, arena, entries, rows->row_count, others, other_count, run, err);
}

winnow_status wn_index_run_keep(wn_arena *arena, wn_index_run *run, winnow_error *err) {
    WN_TRY_ALLOC(run->pages, WN_COPY(arena, run->pages, run->page_count, 0), err);
    return WINNOW_OK;
}
