/* Writing and reading index pages. */
#include "storage/index/page.h"

#include "core/order.h"

static uint32_t shared_bytes(wn_text a, wn_text b) {
    uint32_t size = 0;
    while (size < WN_MIN(a.size, b.size) && a.data[size] == b.data[size]) size++;
    return size;
}

static winnow_status append_suffixes(wn_buffer *out, const wn_page_header *header, const wn_index_entry *entries,
                                     winnow_error *err) {
    if (header->has_suffix_ends) {
        uint32_t *ends;
        WN_TRY_ALLOC(ends, wn_buffer_extend(out, header->count * sizeof *ends), err);
        for (uint32_t i = 0, end = 0; i < header->count; i++) {
            end += (uint32_t)entries[i].key.size - header->prefix_bytes;
            ends[i] = end;
        }
    }
    char *next;
    WN_TRY_ALLOC(next, wn_buffer_extend(out, header->suffix_bytes), err);
    for (uint32_t i = 0; i < header->count; i++) {
        next = mempcpy(next, entries[i].key.data + header->prefix_bytes, entries[i].key.size - header->prefix_bytes);
    }
    return WINNOW_OK;
}

winnow_status wn_page_write(wn_medium *medium, wn_arena *scratch, const wn_index_entry *entries, uint32_t count,
                            wn_page_record *record, winnow_error *err) {
    wn_page_header header = {count, shared_bytes(entries[0].key, entries[count - 1].key), .row_bytes = 1};
    uint64_t last_row = record->first_row = entries[0].row;
    for (uint32_t i = 0; i < count; i++) {
        header.suffix_bytes += (uint32_t)entries[i].key.size - header.prefix_bytes;
        header.has_suffix_ends |= entries[i].key.size != entries[0].key.size;
        record->first_row = WN_MIN(record->first_row, entries[i].row);
        last_row = WN_MAX(last_row, entries[i].row);
    }
    while ((last_row - record->first_row) >> (8 * header.row_bytes - 1)) header.row_bytes++;

    wn_buffer out = {scratch};
    WN_TRY(WN_BUFFER_APPEND(&out, &header, 1, err));
    WN_TRY(WN_BUFFER_APPEND(&out, entries[0].key.data, header.prefix_bytes, err));
    WN_TRY(append_suffixes(&out, &header, entries, err));
    uint8_t *rows;
    WN_TRY_ALLOC(rows, wn_buffer_extend(&out, (size_t)count * header.row_bytes), err);
    for (size_t i = 0; i < count; i++) {
        const uint64_t stored = (entries[i].row - record->first_row) * 2 + entries[i].has_null;
        memcpy(rows + i * header.row_bytes, &stored, sizeof stored);
    }
    return wn_medium_write_part(medium, &out, &record->part, err);
}

winnow_status wn_page_open(wn_sections sections, uint64_t first_row, wn_page *page, winnow_error *err) {
    const wn_page_header *header;
    WN_TAKE(header, 1, &sections, err);
    WN_EXPECT(header->count && header->row_bytes >= 1 && header->row_bytes <= 8 &&
                  wn_are_flags(&header->has_suffix_ends, 1),
              "an index", err);
    *page = (wn_page){*header, .first_row = first_row};
    WN_TAKE(page->prefix, header->prefix_bytes, &sections, err);
    if (header->has_suffix_ends) WN_TAKE(page->suffix_ends, header->count, &sections, err);
    WN_TAKE(page->suffixes, header->suffix_bytes, &sections, err);
    WN_TAKE(page->rows, (size_t)header->count * header->row_bytes, &sections, err);
    return WINNOW_OK;
}

static wn_text suffix_at(const wn_page *page, size_t position) {
    if (page->suffix_ends) {
        const uint32_t start = position ? page->suffix_ends[position - 1] : 0;
        return (wn_text){page->suffixes + start, page->suffix_ends[position] - start};
    }
    const size_t size = page->header.suffix_bytes / page->header.count;
    return (wn_text){page->suffixes + position * size, size};
}

wn_index_entry wn_page_entry(const wn_page *page, uint32_t position) {
    uint64_t stored;
    memcpy(&stored, page->rows + (size_t)position * page->header.row_bytes, sizeof stored);
    stored &= UINT64_MAX >> (64 - 8 * page->header.row_bytes);
    return (wn_index_entry){suffix_at(page, position), page->first_row + stored / 2, stored % 2};
}

int wn_page_compare(const wn_page *page, uint32_t position, wn_text key) {
    const size_t shared = WN_MIN(key.size, page->header.prefix_bytes);
    const int order = memcmp(page->prefix, key.data, shared);
    if (order || shared == key.size) return order;
    const wn_text rest = {key.data + shared, key.size - shared};
    const wn_text suffix = suffix_at(page, position);
    return wn_text_compare((wn_text){suffix.data, WN_MIN(suffix.size, rest.size)}, rest);
}
