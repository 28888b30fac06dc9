/* Bytes on their way to storage: a series of sections, each padded with zeros to a multiple of 16 bytes. */
#pragma once

#include "core/arena.h"
#include "core/type.h"

#include <string.h>

/* This many bytes after a buffer's end may be written. */
enum { WN_BUFFER_SLACK_BYTES = 128 };

typedef struct {
    wn_arena *arena;
    uint8_t *data;
    size_t size_bytes, capacity_bytes;
} wn_buffer;

static inline size_t wn_section_bytes(size_t size_bytes) { return wn_round_up(size_bytes, 16); }

/* Makes room for this many more bytes. */
bool wn_buffer_reserve(wn_buffer *buffer, size_t size_bytes);

/* A new, cleared section, which moves when the next is added. NULL on failure. */
void *wn_buffer_extend(wn_buffer *buffer, size_t size_bytes);

winnow_status wn_buffer_append(wn_buffer *buffer, const void *data, size_t size_bytes, winnow_error *err);

/* For bytes that are not in sections: adds no padding. */
winnow_status wn_buffer_add_bytes(wn_buffer *buffer, const void *data, size_t size_bytes, winnow_error *err);

/* With its NUL. */
static inline winnow_status wn_buffer_append_string(wn_buffer *buffer, const char *string, winnow_error *err) {
    return wn_buffer_append(buffer, string, strlen(string) + 1, err);
}

#define WN_BUFFER_APPEND(buffer, items, count, err) wn_buffer_append(buffer, items, (count) * sizeof *(items), err)

/* A copy of an array, with room for some more items. NULL on failure. */
void *wn_array_copy(wn_arena *arena, const void *items, size_t count, size_t spare_count, size_t item_bytes);
#define WN_COPY(arena, items, count, spare_count) wn_array_copy(arena, items, count, spare_count, sizeof *(items))
