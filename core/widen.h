/* Copying a stretch of a vector, from any row to any row. */
#pragma once

#include "core/vector.h"

/* Writes the values in a layout that is the vector's own or wider. Codes become texts, and a NULL's text is empty.
 * `out` need not be aligned beyond 8 bytes. */
void wn_vector_widen(const wn_vector *source, size_t first_row, size_t row_count, wn_layout layout, void *out);

/* Copies bits, or sets them if `source` is NULL. It reads no byte of the source that holds none of them, and leaves the
 * bits after them in the last word of `out` clear. */
void wn_bits_copy(const void *source, size_t first, size_t count, uint64_t *out, size_t out_first);

/* Of the first `count` bits. */
size_t wn_bits_count_clear(const uint64_t *bits, size_t count);

/* The total size of some rows' texts. */
size_t wn_vector_text_bytes(const wn_vector *vector, size_t first_row, size_t row_count);

/* Points the texts at copies of themselves in the arena, and gives their total size. */
winnow_status wn_texts_copy(wn_arena *arena, wn_text *texts, size_t count, size_t *size_bytes, winnow_error *err);

/* Lays texts end to end. Those that lie so already are copied as one. */
typedef struct {
    char *end; /* Where the next text goes. */
    wn_text pending;
} wn_text_gather;

static inline wn_text_gather wn_text_gather_start(char *out) { return (wn_text_gather){out, {"", 0}}; }

static inline void wn_text_gather_finish(const wn_text_gather *gather) {
    memcpy(gather->end - gather->pending.size, gather->pending.data, gather->pending.size);
}

static inline void wn_text_gather_add(wn_text_gather *gather, wn_text text) {
    if (text.size && text.data != gather->pending.data + gather->pending.size) {
        wn_text_gather_finish(gather);
        gather->pending = (wn_text){text.data, 0};
    }
    gather->pending.size += text.size;
    gather->end += text.size;
}
