/* One plain loop for each pair of layouts, which the compiler vectorizes. */
#include "core/widen.h"

static void widen_texts(const wn_vector *source, size_t first_row, size_t row_count, wn_text *restrict out) {
    if (source->dictionary) {
        const wn_text *entries = source->dictionary->entries;
        const int32_t *codes = (const int32_t *)source->values + first_row;
        for (size_t row = 0; row < row_count; row++) out[row] = entries[codes[row]];
    } else {
        memcpy(out, (const wn_text *)source->values + first_row, row_count * sizeof *out);
    }
    const uint8_t *validity = (const uint8_t *)source->validity;
    for (size_t row = 0; validity && row < row_count; row++) {
        if (!(validity[(first_row + row) / 8] >> (first_row + row) % 8 & 1)) out[row] = (wn_text){"", 0};
    }
}

void wn_vector_widen(const wn_vector *source, size_t first_row, size_t row_count, wn_layout layout, void *out) {
    const size_t source_bytes = wn_layout_bytes(source->layout);
    const void *values = (const char *)source->values + first_row * source_bytes;
    const int32_t *restrict narrow = values;
    const int64_t *restrict wide = values;
    int64_t *restrict words = out;
    if (layout == WN_LAYOUT_TEXT) {
        widen_texts(source, first_row, row_count, out);
    } else if (layout == source->layout) {
        memcpy(out, values, row_count * source_bytes);
    } else if (layout == WN_LAYOUT_I64 && source->layout == WN_LAYOUT_I32) {
        for (size_t row = 0; row < row_count; row++) words[row] = narrow[row];
    } else if (layout == WN_LAYOUT_I128 && source->layout == WN_LAYOUT_I32) {
        for (size_t row = 0; row < row_count; row++)
            words[2 * row] = narrow[row], words[2 * row + 1] = -(narrow[row] < 0);
    } else if (layout == WN_LAYOUT_I128) {
        for (size_t row = 0; row < row_count; row++) words[2 * row] = wide[row], words[2 * row + 1] = -(wide[row] < 0);
    } else {
        for (size_t row = 0; row < row_count; row++)
            wn_array_set(layout, out, row, wn_array_get(source->layout, values, row));
    }
}

void wn_bits_copy(const void *source, size_t first, size_t count, uint64_t *out, size_t out_first) {
    enum { MOST_BITS_IN_A_LOAD = 56 };
    for (size_t taken; count; count -= taken, first += taken, out_first += taken) {
        const size_t shift = out_first % 64;
        taken = WN_MIN(WN_MIN(count, MOST_BITS_IN_A_LOAD), 64 - shift);
        uint64_t bits = UINT64_MAX;
        if (source) memcpy(&bits, (const char *)source + first / 8, (first % 8 + taken + 7) / 8);
        bits = bits >> first % 8 & ((UINT64_C(1) << taken) - 1);
        uint64_t *word = &out[out_first / 64];
        *word = shift ? (*word & ((UINT64_C(1) << shift) - 1)) | bits << shift : bits;
    }
}

size_t wn_bits_count_clear(const uint64_t *bits, size_t count) {
    size_t clear = 0;
    for (size_t word = 0; word < count / 64; word++) clear += (size_t)__builtin_popcountll(~bits[word]);
    if (count % 64) clear += (size_t)__builtin_popcountll(~bits[count / 64] << (64 - count % 64));
    return clear;
}

size_t wn_vector_text_bytes(const wn_vector *vector, size_t first_row, size_t row_count) {
    const wn_text *texts = vector->values;
    const bool is_plain = !vector->validity && !vector->dictionary;
    size_t total = 0;
    for (size_t row = first_row; is_plain && row < first_row + row_count; row++) total += texts[row].size;
    for (size_t row = first_row; !is_plain && row < first_row + row_count; row++)
        total += wn_vector_is_null(vector, row) ? 0 : wn_vector_get(vector, row).value.text.size;
    return total;
}

winnow_status wn_texts_copy(wn_arena *arena, wn_text *texts, size_t count, size_t *size_bytes, winnow_error *err) {
    size_t total = 0;
    for (size_t row = 0; row < count; row++) {
        if (texts[row].size && !texts[row].data)
            return wn_fail(err, "22004", WN_NO_POSITION, "a text has a size but no data");
        if (__builtin_add_overflow(total, texts[row].size, &total)) return wn_fail_memory(err);
    }
    char *data;
    WN_TRY_ALLOC(data, wn_arena_alloc_bytes(arena, total), err);
    wn_text_gather gather = wn_text_gather_start(data);
    for (size_t row = 0; row < count; row++) {
        const wn_text text = texts[row];
        texts[row].data = gather.end;
        wn_text_gather_add(&gather, text);
    }
    wn_text_gather_finish(&gather);
    *size_bytes = total;
    return WINNOW_OK;
}
