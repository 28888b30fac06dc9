/* Takes bytes and variable-length integers from untrusted input. Reading past the end gives zeros and marks the cursor,
 * so that callers can check once, after many reads. */
#pragma once

#include "core/type.h"

typedef struct {
    const uint8_t *next, *end;
    bool is_broken;
} wn_byte_cursor;

static inline wn_byte_cursor wn_cursor_over(const void *data, size_t size_bytes) {
    return (wn_byte_cursor){data, (const uint8_t *)data + size_bytes};
}

static inline size_t wn_cursor_left(const wn_byte_cursor *cursor) { return (size_t)(cursor->end - cursor->next); }

static inline void wn_cursor_break(wn_byte_cursor *cursor) {
    *cursor = (wn_byte_cursor){cursor->end, cursor->end, true};
}

/* NULL when there are fewer. */
static inline const uint8_t *wn_cursor_take(wn_byte_cursor *cursor, uint64_t size_bytes) {
    if (size_bytes > wn_cursor_left(cursor)) {
        wn_cursor_break(cursor);
        return NULL;
    }
    cursor->next += size_bytes;
    return cursor->next - size_bytes;
}

/* Little-endian, of at most eight bytes. */
static inline uint64_t wn_cursor_number(wn_byte_cursor *cursor, size_t size_bytes) {
    const uint8_t *bytes = wn_cursor_take(cursor, size_bytes);
    uint64_t number = 0;
    if (bytes) memcpy(&number, bytes, size_bytes);
    return number;
}

static inline uint64_t wn_cursor_varint(wn_byte_cursor *cursor) {
    if (cursor->next < cursor->end && *cursor->next < 0x80) return *cursor->next++;
    uint64_t number = 0;
    for (uint32_t shift = 0; shift < 64; shift += 7) {
        const uint64_t byte = wn_cursor_number(cursor, 1);
        number |= (byte & 0x7F) << shift;
        if (byte < 0x80) return number;
    }
    wn_cursor_break(cursor);
    return 0;
}

static inline int64_t wn_cursor_zigzag(wn_byte_cursor *cursor) {
    const uint64_t number = wn_cursor_varint(cursor);
    return (int64_t)(number >> 1 ^ -(number & 1));
}

/* The next bytes, as a cursor of their own. */
static inline wn_byte_cursor wn_cursor_split(wn_byte_cursor *cursor, uint64_t size_bytes) {
    const uint8_t *bytes = wn_cursor_take(cursor, size_bytes);
    return bytes ? wn_cursor_over(bytes, size_bytes) : *cursor;
}
