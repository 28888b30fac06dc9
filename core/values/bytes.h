/* Byte strings and UUIDs to and from text. */
#pragma once

#include "core/arena.h"
#include "core/type.h"

/* -1 for any other character. A table, because digits and letters alternate unpredictably. */
static inline int wn_hex_digit_value(char c) {
    // clang-format off
    static const uint8_t successors[UINT8_MAX + 1] = {['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
                                                      ['A'] = 11, 12, 13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16};
    // clang-format on
    return successors[(uint8_t)c] - 1;
}

/* Writes two digits for each byte, and returns their end. */
char *wn_hex_write(char *out, wn_text bytes);
winnow_status wn_hex_parse(wn_arena *arena, wn_text text, wn_text *bytes, winnow_error *err);
/* The form in which a backslash precedes another, or three octal digits. */
winnow_status wn_escaped_bytes_parse(wn_arena *arena, wn_text text, wn_text *bytes, winnow_error *err);

enum { WN_UUID_BYTES = 16 };

/* Between a UUID's big-endian number and its stored value, either way. */
static inline wn_uint128 wn_uuid_flip(wn_uint128 bits) { return bits ^ (wn_uint128)1 << 127; }

/* Its bytes are in the order in which it is written. */
static inline void wn_uuid_to_bytes(wn_int128 uuid, char *bytes) {
    const wn_uint128 bits = wn_uuid_flip((wn_uint128)uuid);
    const uint64_t halves[] = {__builtin_bswap64((uint64_t)(bits >> 64)), __builtin_bswap64((uint64_t)bits)};
    memcpy(bytes, halves, sizeof halves);
}

static inline wn_int128 wn_uuid_of_bytes(const char *bytes) {
    uint64_t halves[2];
    memcpy(halves, bytes, sizeof halves);
    return (wn_int128)wn_uuid_flip((wn_uint128)__builtin_bswap64(halves[0]) << 64 | __builtin_bswap64(halves[1]));
}

winnow_status wn_uuid_parse(wn_text text, wn_value *value, winnow_error *err);
char *wn_uuid_write(char *out, wn_int128 uuid);
