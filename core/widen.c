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
