/* Writes the variable-length integers of pages and of Thrift. */
#pragma once

#include <stdint.h>

enum { WN_VARINT_BYTES = 10 };

/* Gives the end. */
static inline uint8_t *wn_varint_write(uint64_t value, uint8_t *out) {
    for (; value >= 0x80; value >>= 7) *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

static inline uint64_t wn_zigzag(int64_t value) { return (uint64_t)value << 1 ^ (uint64_t)(value >> 63); }
