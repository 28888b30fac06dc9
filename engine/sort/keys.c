/* Splits sort columns into key parts, and reads them. */
#include "engine/sort/keys.h"

#include "core/order.h"
#include "core/text_word.h"

#define SIGN_BIT (UINT64_C(1) << 63)

static winnow_status rank_dictionary(wn_arena *arena, wn_workers workers, const wn_dictionary *dictionary,
                                     const uint32_t **ranks, winnow_error *err) {
    const wn_vector entries = {.layout = WN_LAYOUT_TEXT, .values = (void *)dictionary->entries};
    const wn_sort_column column = {.values = &entries};
    const wn_sort_request request = {&column, 1, dictionary->count, dictionary->count, false};
    uint32_t *codes;
    uint32_t count;
    WN_TRY(wn_sort(arena, workers, &request, &codes, &count, err));
    uint32_t *filled;
    WN_NEW_RAW(filled, count, arena, err);
    for (uint32_t rank = 0; rank < count; rank++) filled[codes[rank]] = rank;
    *ranks = filled;
    return WINNOW_OK;
}

/* Chooses the base, and tells whether the high half can vary. Under a loose range, values that fit 64 bits still
 * share their high half. */
static bool place_wide(const wn_vector *vector, wn_int128 *base) {
    *base = WN_INT128_MIN - INT64_MIN;
    if (vector->layout == WN_LAYOUT_INTERVAL) return true;
    const bool narrow = (wn_uint128)vector->range.max - (wn_uint128)vector->range.min <= UINT64_MAX;
    if (narrow || vector->range.min < *base) *base = vector->range.min;
    return !narrow;
}

static winnow_status add_part(wn_arena *arena, wn_sort_keys *keys, wn_key_part part, wn_key_part_kind kind,
                              winnow_error *err) {
    part.kind = kind;
    WN_PUSH(*keys, arena, err, part);
    return WINNOW_OK;
}

static winnow_status add_value_parts(wn_arena *arena, wn_sort_keys *keys, wn_key_part part, winnow_error *err) {
    if (part.ranks) return add_part(arena, keys, part, WN_PART_RANK, err);
    switch (part.vector->dictionary ? WN_LAYOUT_TEXT : part.vector->layout) {
    case WN_LAYOUT_I32: return add_part(arena, keys, part, WN_PART_I32, err);
    case WN_LAYOUT_I64: return add_part(arena, keys, part, WN_PART_I64, err);
    case WN_LAYOUT_F64: return add_part(arena, keys, part, WN_PART_FLOAT, err);
    case WN_LAYOUT_I128:
    case WN_LAYOUT_INTERVAL:
        if (place_wide(part.vector, &part.base)) WN_TRY(add_part(arena, keys, part, WN_PART_WIDE_HIGH, err));
        return add_part(arena, keys, part, WN_PART_WIDE_LOW, err);
    case WN_LAYOUT_TEXT:
        WN_TRY(add_part(arena, keys, part, WN_PART_TEXT_BYTES, err));
        return add_part(arena, keys, part, WN_PART_TEXT_SIZE, err);
    case WN_LAYOUT_MASK: break;
    }
    WN_UNREACHABLE();
}

/* At or past the row count when every row is NULL. */
static uint32_t first_value_row(const wn_vector *vector, uint32_t row_count) {
    if (!vector->validity) return 0;
    for (size_t row = 0; row < row_count; row += 64) {
        if (vector->validity[row / 64]) return (uint32_t)row + (uint32_t)__builtin_ctzll(vector->validity[row / 64]);
    }
    return row_count;
}

winnow_status wn_sort_keys_create(wn_arena *arena, wn_workers workers, const wn_sort_request *request,
                                  wn_sort_keys *keys, winnow_error *err) {
    *keys = (wn_sort_keys){0};
    for (uint32_t i = 0; i < request->column_count; i++) {
        const wn_sort_column column = request->columns[i];
        wn_key_part part = {.column = i, .vector = column.values, .flip = column.nulls_first ? 0 : UINT64_MAX};
        part.stand_in_row = first_value_row(column.values, request->row_count);
        if (part.stand_in_row >= request->row_count) continue;
        if (column.values->validity) WN_TRY(add_part(arena, keys, part, WN_PART_NULL, err));
        part.flip = column.descending ? UINT64_MAX : 0;
        const wn_dictionary *dictionary = column.values->dictionary;
        if (dictionary && dictionary->count <= request->row_count / 2) {
            WN_TRY(rank_dictionary(arena, workers, dictionary, &part.ranks, err));
        }
        WN_TRY(add_value_parts(arena, keys, part, err));
    }
    return WINNOW_OK;
}

static inline wn_uint128 wide_at(const wn_vector *vector, wn_int128 base, size_t row) {
    const wn_value value = ((const wn_value *)vector->values)[row];
    const wn_int128 key = vector->layout == WN_LAYOUT_INTERVAL ? wn_interval_key(value.interval) : value.integer;
    return (wn_uint128)key - (wn_uint128)base;
}

WN_INLINE uint64_t part_at(wn_key_part_kind kind, const wn_key_part *part, const wn_vector *vector, size_t row) {
    switch (kind) {
    case WN_PART_NULL: return !wn_vector_is_null(vector, row);
    case WN_PART_I32: return ((const uint32_t *)vector->values)[row] ^ (UINT32_C(1) << 31);
    case WN_PART_I64: return ((const uint64_t *)vector->values)[row] ^ SIGN_BIT;
    case WN_PART_FLOAT: return (uint64_t)wn_float_key(((const double *)vector->values)[row]) ^ SIGN_BIT;
    case WN_PART_RANK: return part->ranks[((const uint32_t *)vector->values)[row]];
    case WN_PART_WIDE_HIGH: return (uint64_t)(wide_at(vector, part->base, row) >> 64);
    case WN_PART_WIDE_LOW: return (uint64_t)wide_at(vector, part->base, row);
    case WN_PART_TEXT_SIZE: return wn_vector_text(vector, row).size;
    case WN_PART_TEXT_BYTES: break;
    }
    WN_UNREACHABLE();
}

WN_INLINE void load_as(wn_key_part_kind kind, const wn_key_part *part, wn_row_span rows, uint64_t *restrict out) {
    const wn_vector vector = *part->vector;
    const uint64_t flip = part->flip;
    if (rows.list) {
        const uint32_t *list = rows.list + rows.first;
        for (size_t i = 0; i < rows.count; i++) out[i] = part_at(kind, part, &vector, list[i]) ^ flip;
    } else {
        for (size_t i = 0; i < rows.count; i++) out[i] = part_at(kind, part, &vector, rows.first + i) ^ flip;
    }
}

static size_t load_text_bytes(const wn_key_part *part, size_t offset, wn_row_span rows, uint64_t *restrict out) {
    wn_text texts[WN_KEY_BLOCK_ROWS];
    size_t longest = 0;
    for (uint32_t i = 0; i < rows.count; i++) {
        texts[i] = wn_vector_text(part->vector, wn_row_span_get(rows, i));
        longest = WN_MAX(longest, texts[i].size);
        __builtin_prefetch(texts[i].data);
    }
    for (uint32_t i = 0; i < rows.count; i++) out[i] = wn_text_word(texts[i], offset) ^ part->flip;
    return longest;
}

size_t wn_sort_keys_load(const wn_sort_keys *keys, wn_key_cursor cursor, wn_row_span rows, uint64_t *out) {
    const wn_key_part *part = &keys->items[cursor.part];
    uint32_t sources[WN_KEY_BLOCK_ROWS];
    if (part->vector->validity && part->kind != WN_PART_NULL) {
        for (uint32_t i = 0; i < rows.count; i++) {
            const uint32_t row = wn_row_span_get(rows, i);
            sources[i] = wn_bit_get(part->vector->validity, row) ? row : part->stand_in_row;
        }
        rows = (wn_row_span){sources, 0, rows.count};
    }
    switch (part->kind) {
    case WN_PART_NULL: load_as(WN_PART_NULL, part, rows, out); break;
    case WN_PART_I32: load_as(WN_PART_I32, part, rows, out); break;
    case WN_PART_I64: load_as(WN_PART_I64, part, rows, out); break;
    case WN_PART_FLOAT: load_as(WN_PART_FLOAT, part, rows, out); break;
    case WN_PART_RANK: load_as(WN_PART_RANK, part, rows, out); break;
    case WN_PART_WIDE_HIGH: load_as(WN_PART_WIDE_HIGH, part, rows, out); break;
    case WN_PART_WIDE_LOW: load_as(WN_PART_WIDE_LOW, part, rows, out); break;
    case WN_PART_TEXT_SIZE: load_as(WN_PART_TEXT_SIZE, part, rows, out); break;
    case WN_PART_TEXT_BYTES: return load_text_bytes(part, cursor.text_offset, rows, out);
    }
    return 0;
}
