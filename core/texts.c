/* The texts are measured first, so that one allocation holds them all. */
#include "core/texts.h"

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
