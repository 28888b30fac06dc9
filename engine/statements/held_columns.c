/* Gathering prefetches, since the rows that it takes lie all over the pieces. */
#include "engine/statements/held_columns.h"

#include "storage/medium/buffer.h"

#include <string.h>

static winnow_status hold_text(wn_arena *arena, const wn_vector *vector, uint32_t row_count, wn_held_column *held,
                               size_t *size_bytes, winnow_error *err) {
    const wn_text *texts = vector->values;
    uint32_t *starts;
    size_t end = 0;
    WN_NEW_RAW(starts, row_count + 1, arena, err);
    starts[0] = 0;
    for (uint32_t row = 0; row < row_count; row++) {
        end += wn_vector_is_null(vector, row) ? 0 : texts[row].size;
        starts[row + 1] = (uint32_t)end;
    }
    if (end > INT32_MAX)
        return wn_fail(err, "54000", WN_NO_POSITION,
                       "a column has over 2 GB of text in one row group; lower row_group_rows");
    char *bytes;
    WN_TRY_ALLOC(bytes, wn_arena_alloc_bytes(arena, end), err);
    for (uint32_t row = 0; row < row_count; row++) {
        if (starts[row + 1] > starts[row]) memcpy(bytes + starts[row], texts[row].data, texts[row].size);
    }
    held->values = starts;
    held->bytes = bytes;
    *size_bytes += end + row_count * sizeof *starts;
    return WINNOW_OK;
}

winnow_status wn_hold_column(wn_arena *arena, const wn_vector *vector, uint32_t row_count, wn_held_column *held,
                             size_t *size_bytes, winnow_error *err) {
    if (vector->validity)
        WN_TRY_ALLOC(held->validity, WN_COPY(arena, vector->validity, wn_words_for_bits(row_count), 0), err);
    if (vector->layout == WN_LAYOUT_TEXT) return hold_text(arena, vector, row_count, held, size_bytes, err);
    const size_t value_bytes = wn_layout_bytes(vector->layout);
    void *values;
    WN_TRY_ALLOC(values, wn_arena_alloc_raw(arena, row_count, value_bytes), err);
    held->values = memcpy(values, vector->values, row_count * value_bytes);
    *size_bytes += row_count * value_bytes;
    return WINNOW_OK;
}

WN_INLINE void gather_values(const wn_held_column *sources, const wn_held_place *places, uint32_t count,
                             size_t value_bytes, char *values) {
    for (size_t i = 0; i < count; i++) {
        const wn_held_place ahead = places[i + WN_HELD_PREFETCH_ROWS];
        __builtin_prefetch((const char *)sources[ahead.piece].values + ahead.row * value_bytes);
        memcpy(values + i * value_bytes, (const char *)sources[places[i].piece].values + places[i].row * value_bytes,
               value_bytes);
    }
}

static void gather_texts(const wn_held_column *sources, const wn_held_place *places, uint32_t count, wn_text *texts) {
    for (size_t i = 0; i < count; i++) {
        const wn_held_place ahead = places[i + WN_HELD_PREFETCH_ROWS];
        __builtin_prefetch((const uint32_t *)sources[ahead.piece].values + ahead.row);
        texts[i] = wn_held_text(&sources[places[i].piece], places[i].row);
    }
}

/* The encoder reads each text several times, so they are brought together first. */
static winnow_status compact_texts(wn_arena *arena, wn_text *texts, uint32_t count, winnow_error *err) {
    size_t size_bytes = 0;
    char *next;
    for (uint32_t i = 0; i < count; i++) size_bytes += texts[i].size;
    WN_TRY_ALLOC(next, wn_arena_alloc_bytes(arena, size_bytes), err);
    for (uint32_t i = 0; i < count; next += texts[i++].size) {
        __builtin_prefetch(texts[WN_MIN(i + WN_HELD_PREFETCH_ROWS, count - 1)].data);
        texts[i].data = memcpy(next, texts[i].data, texts[i].size);
    }
    return WINNOW_OK;
}

winnow_status wn_held_columns_gather(wn_arena *arena, const wn_held_column *sources, bool has_nulls,
                                     const wn_held_place *places, uint32_t count, wn_vector *vector,
                                     winnow_error *err) {
    const size_t value_bytes = wn_layout_bytes(vector->layout);
    WN_TRY_ALLOC(vector->values, wn_arena_alloc_raw(arena, wn_padded_rows(count), value_bytes), err);
    if (has_nulls) WN_NEW(vector->validity, wn_padded_rows(count) / 64, arena, err);
    for (uint32_t i = 0; has_nulls && i < count; i++) {
        const uint64_t *validity = sources[places[i].piece].validity;
        vector->validity[i / 64] |= (uint64_t)(!validity || wn_bit_get(validity, places[i].row)) << i % 64;
    }
    if (vector->layout == WN_LAYOUT_TEXT) {
        gather_texts(sources, places, count, vector->values);
        return compact_texts(arena, vector->values, count, err);
    }
    if (value_bytes == 4) gather_values(sources, places, count, 4, vector->values);
    else if (value_bytes == 8) gather_values(sources, places, count, 8, vector->values);
    else gather_values(sources, places, count, 16, vector->values);
    return WINNOW_OK;
}
