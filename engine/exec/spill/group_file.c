/* An extent is its rows as they are in memory, and then their texts in the same order. */
#include "engine/exec/spill/group_file.h"

static uint32_t owned_texts(const wn_group_layout *layout) { return layout->copies_text ? layout->key_texts : 0; }

static size_t text_word(const wn_group_layout *layout, uint32_t text) {
    return WN_FIRST_KEY_WORD + layout->key_words + text * WN_TEXT_WORDS;
}

size_t wn_group_text_bytes(const wn_group_layout *layout, const uint64_t *row) {
    size_t bytes = 0;
    for (uint32_t text = 0; text < owned_texts(layout); text++)
        bytes += wn_group_text_at(row + text_word(layout, text)).size;
    return bytes;
}

winnow_status wn_group_file_create(wn_arena *arena, const wn_group_layout *layout, uint32_t partition_count,
                                   wn_group_file **file, winnow_error *err) {
    wn_group_file *created;
    WN_NEW(created, 1, arena, err);
    *created = (wn_group_file){layout, .arena = arena};
    WN_NEW(created->partitions, partition_count, arena, err);
    WN_TRY(wn_temp_file_open_in(arena, &created->file, err));
    *file = created;
    return WINNOW_OK;
}

winnow_status wn_group_file_write(wn_group_file *file, uint32_t partition, const wn_group_chunk *chunks,
                                  wn_arena *scratch, winnow_error *err) {
    const wn_group_layout *layout = file->layout;
    const size_t row_words = layout->row_words;
    wn_group_extent extent = {0};
    for (const wn_group_chunk *chunk = chunks; chunk; chunk = chunk->next) {
        extent.row_count += chunk->count;
        for (size_t row = 0; owned_texts(layout) && row < chunk->count; row++)
            extent.text_bytes += wn_group_text_bytes(layout, chunk->rows + row * row_words);
    }
    if (extent.row_count == 0) return WINNOW_OK;
    const size_t rows_bytes = extent.row_count * row_words * sizeof(uint64_t);
    uint64_t *rows;
    WN_TRY_ALLOC(rows, wn_arena_alloc_raw(scratch, rows_bytes + extent.text_bytes, 1), err);
    uint64_t *end = rows;
    for (const wn_group_chunk *chunk = chunks; chunk; end += chunk->count * row_words, chunk = chunk->next)
        memcpy(end, chunk->rows, chunk->count * row_words * sizeof *end);
    char *out = (char *)end;
    for (const uint64_t *row = rows; owned_texts(layout) && row < end; row += row_words) {
        for (uint32_t i = 0; i < layout->key_texts; i++) {
            const wn_text text = wn_group_text_at(row + text_word(layout, i));
            if (text.size) memcpy(out, text.data, text.size);
            out += text.size;
        }
    }
    WN_TRY(wn_temp_file_append(&file->file, rows, rows_bytes + extent.text_bytes, &extent.offset, err));
    WN_PUSH(file->partitions[partition], file->arena, err, extent);
    return WINNOW_OK;
}

winnow_status wn_group_file_read(const wn_group_file *file, wn_group_extent extent, wn_arena *arena, uint64_t **rows,
                                 winnow_error *err) {
    const wn_group_layout *layout = file->layout;
    const size_t size_bytes = extent.row_count * layout->row_words * sizeof(uint64_t) + extent.text_bytes;
    WN_TRY_ALLOC(*rows, wn_arena_alloc_raw(arena, size_bytes, 1), err);
    WN_TRY(wn_temp_file_read(&file->file, extent.offset, *rows, size_bytes, err));
    const uint64_t *end = *rows + extent.row_count * layout->row_words;
    const char *data = (const char *)end;
    for (uint64_t *row = *rows; owned_texts(layout) && row < end; row += layout->row_words) {
        for (uint32_t i = 0; i < layout->key_texts; i++) {
            const wn_text text = {data, wn_group_text_at(row + text_word(layout, i)).size};
            memcpy(row + text_word(layout, i), &text, sizeof text);
            data += text.size;
        }
    }
    return WINNOW_OK;
}
