/* Building, searching and merging sorted runs. */
#include "storage/index/run.h"

#include "core/order.h"
#include "storage/index/key.h"

#include <stdlib.h>

enum { PAGE_ENTRIES = 4096, PAGE_KEY_BYTES = 256 << 10, MAX_KEY_BYTES = 1 << 20 };

static bool is_unique(const wn_index *index) { return index->definition->kind != WN_INDEX_PLAIN; }

static winnow_status fail_duplicate(const wn_index *index, wn_arena *arena, wn_text key, winnow_error *err) {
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

/* Cuts entries, given in order, into pages. */
typedef struct {
    const wn_index *index;
    wn_arena *arena, *page_arena;
    WN_LIST(wn_page_record) pages;
    WN_LIST(wn_index_entry) entries;
    size_t key_bytes;
} run_writer;

static winnow_status end_page(run_writer *writer, winnow_error *err) {
    if (writer->entries.count == 0) return WINNOW_OK;
    wn_page_record record;
    WN_TRY(wn_page_write(writer->index->medium, writer->page_arena, writer->entries.items, writer->entries.count,
                         &record, err));
    WN_PUSH(writer->pages, writer->arena, err, record);
    wn_arena_reset(writer->page_arena);
    writer->entries.count = 0;
    writer->key_bytes = 0;
    return WINNOW_OK;
}

/* The key stays valid until the page ends. */
static winnow_status add_entry(run_writer *writer, wn_index_entry entry, winnow_error *err) {
    WN_PUSH(writer->entries, writer->arena, err, entry);
    writer->key_bytes += entry.key.size;
    const bool is_full = writer->entries.count == PAGE_ENTRIES || writer->key_bytes >= PAGE_KEY_BYTES;
    return is_full ? end_page(writer, err) : WINNOW_OK;
}

static int compare_entries(const void *a, const void *b) {
    return wn_text_compare(((const wn_index_entry *)a)->key, ((const wn_index_entry *)b)->key);
}

static winnow_status make_sorted_entries(const wn_index *index, wn_arena *arena, const wn_relation *rows,
                                         wn_index_entry *entries, winnow_error *err) {
    const wn_index_definition *definition = index->definition;
    wn_datum *values;
    WN_NEW(values, definition->key_count, arena, err);
    bool is_sorted = true;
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
        is_sorted = is_sorted && (row == 0 || compare_entries(entry - 1, entry) <= 0);
    }
    if (!is_sorted) qsort(entries, rows->row_count, sizeof *entries, compare_entries);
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
                return fail_duplicate(index, arena, entries[next].key, err);
        }
    }
    return WINNOW_OK;
}

winnow_status wn_index_run_build(const wn_index *index, wn_arena *arena, const wn_relation *rows,
                                 const wn_index_run *others, uint32_t other_count, wn_index_run *run,
                                 winnow_error *err) {
    wn_index_entry *entries;
    WN_NEW_RAW(entries, rows->row_count, arena, err);
    WN_TRY(make_sorted_entries(index, arena, rows, entries, err));
    for (uint32_t i = 0; is_unique(index) && i < other_count; i++) {
        WN_TRY(check_absent(index, arena, &others[i], entries, rows->row_count, err));
    }
    run_writer writer = {index, arena};
    WN_TRY(wn_arena_create_child(arena, &writer.page_arena, err));
    for (uint32_t i = 0; i < rows->row_count; i++) {
        if (is_unique(index) && i > 0 && !entries[i].has_null && wn_text_equal(entries[i - 1].key, entries[i].key)) {
            return fail_duplicate(index, arena, entries[i].key, err);
        }
        WN_TRY(add_entry(&writer, entries[i], err));
    }
    WN_TRY(end_page(&writer, err));
    *run = (wn_index_run){writer.pages.items, writer.pages.count};
    return WINNOW_OK;
}

winnow_status wn_index_run_keep(wn_arena *arena, wn_index_run *run, winnow_error *err) {
    WN_TRY_ALLOC(run->pages, WN_COPY(arena, run->pages, run->page_count, 0), err);
    return WINNOW_OK;
}

typedef struct {
    const wn_index_run *run;
    size_t page_number;
    wn_page page;
    uint32_t position;
    wn_index_entry entry; /* Its whole key is in the buffer. */
    char *buffer;
    size_t buffer_bytes;
} cursor;

/* A binary heap of the runs that have entries left, least key first. */
typedef struct {
    run_writer writer;
    cursor **heap;
    uint32_t count;
    bool has_one_run;
} merger;

static winnow_status load_entry(const run_writer *writer, cursor *at, winnow_error *err) {
    if (at->position == 0) WN_TRY(wn_index_run_read_page(writer->index, at->run, at->page_number, &at->page, err));
    at->entry = wn_page_entry(&at->page, at->position);
    const size_t prefix_bytes = at->page.header.prefix_bytes;
    const size_t size_bytes = prefix_bytes + at->entry.key.size;
    const bool grows = size_bytes > at->buffer_bytes;
    if (grows) {
        at->buffer_bytes = 2 * size_bytes;
        WN_TRY_ALLOC(at->buffer, wn_arena_alloc_bytes(writer->arena, at->buffer_bytes), err);
    }
    if (grows || at->position == 0) memcpy(at->buffer, at->page.prefix, prefix_bytes);
    memcpy(at->buffer + prefix_bytes, at->entry.key.data, at->entry.key.size);
    at->entry.key = (wn_text){at->buffer, size_bytes};
    return WINNOW_OK;
}

/* 0 if the node has no child. */
static uint32_t least_child(const merger *merge, uint32_t node) {
    const uint32_t left = 2 * node + 1;
    if (left + 1 >= merge->count) return left < merge->count ? left : 0;
    return left + (compare_entries(&merge->heap[left + 1]->entry, &merge->heap[left]->entry) < 0);
}

static void sift_down(const merger *merge, uint32_t node) {
    cursor *sifted = merge->heap[node];
    for (uint32_t child = least_child(merge, node); child; child = least_child(merge, node)) {
        if (compare_entries(&sifted->entry, &merge->heap[child]->entry) <= 0) break;
        merge->heap[node] = merge->heap[child];
        node = child;
    }
    merge->heap[node] = sifted;
}

/* A page that is well filled, and wholly before all that remains, need not be rewritten. */
static bool can_keep_page(const merger *merge, const cursor *least, const cursor *second) {
    const wn_page_header *header = &least->page.header;
    const size_t key_bytes = (size_t)header->count * header->prefix_bytes + header->suffix_bytes;
    const bool is_filled = header->count >= PAGE_ENTRIES / 2 || key_bytes >= PAGE_KEY_BYTES / 2;
    if (least->position > 0 || !(is_filled || merge->has_one_run)) return false;
    return !second || wn_page_compare(&least->page, header->count - 1, second->entry.key) < 0;
}

/* Moves the least entry, or its whole page, to the output. */
static winnow_status take_least(merger *merge, winnow_error *err) {
    run_writer *writer = &merge->writer;
    cursor *least = merge->heap[0];
    const cursor *second = merge->count > 1 ? merge->heap[least_child(merge, 0)] : NULL;
    const wn_part part = least->run->pages[least->page_number].part;
    if (can_keep_page(merge, least, second)) {
        WN_TRY(end_page(writer, err));
        WN_PUSH(writer->pages, writer->arena, err, (wn_page_record){part, least->page.first_row});
        least->position = least->page.header.count;
        return WINNOW_OK;
    }
    wn_index_entry entry = least->entry;
    if (is_unique(writer->index) && second && !entry.has_null && wn_text_equal(entry.key, second->entry.key)) {
        return fail_duplicate(writer->index, writer->arena, entry.key, err);
    }
    if (least->position++ == 0) WN_TRY(wn_medium_discard(writer->index->medium, part.extent, err));
    WN_TRY(wn_text_copy(writer->page_arena, entry.key, &entry.key, err));
    return add_entry(writer, entry, err);
}

static winnow_status replace_least(merger *merge, winnow_error *err) {
    cursor *least = merge->heap[0];
    if (least->position == least->page.header.count) {
        least->page_number++;
        least->position = 0;
    }
    if (least->page_number == least->run->page_count) merge->heap[0] = merge->heap[--merge->count];
    else WN_TRY(load_entry(&merge->writer, least, err));
    sift_down(merge, 0);
    return WINNOW_OK;
}

winnow_status wn_index_run_merge(const wn_index *index, wn_arena *scratch, const wn_index_run *runs, uint32_t count,
                                 wn_part *stored, winnow_error *err) {
    merger merge = {{index, scratch}, .count = count, .has_one_run = count == 1};
    WN_TRY(wn_arena_create_child(scratch, &merge.writer.page_arena, err));
    WN_NEW(merge.heap, count, scratch, err);
    for (uint32_t i = count; i > 0; i--) {
        WN_NEW(merge.heap[i - 1], 1, scratch, err);
        merge.heap[i - 1]->run = &runs[i - 1];
        WN_TRY(load_entry(&merge.writer, merge.heap[i - 1], err));
        sift_down(&merge, i - 1);
    }
    while (merge.count > 0) {
        WN_TRY(take_least(&merge, err));
        WN_TRY(replace_least(&merge, err));
    }
    WN_TRY(end_page(&merge.writer, err));
    wn_buffer out = {scratch};
    WN_TRY(WN_BUFFER_APPEND(&out, merge.writer.pages.items, merge.writer.pages.count, err));
    return wn_medium_write_part(index->medium, &out, stored, err);
}
