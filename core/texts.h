/* Measuring and copying the bytes of many texts at once. */
#pragma once

#include "core/vector.h"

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
