/* The values are close enough for no difference to overflow, in either width. */
#include "storage/parquet/write_deltas.h"

#include "core/texts.h"
#include "storage/parquet/varint.h"

enum { BLOCK_VALUES = 128, MINIBLOCKS = 4, MINIBLOCK_VALUES = BLOCK_VALUES / MINIBLOCKS, BITS_PER_PLAIN_BYTE = 6 };
enum { MOST_VALUES_PER_RISE = 16 };

int32_t wn_parquet_direct_encoding(const wn_parquet_values *values) {
    if (values->value_count < BLOCK_VALUES) return WN_PARQUET_PLAIN;
    if (values->physical == WN_PARQUET_BYTE_ARRAY) return WN_PARQUET_DELTA_LENGTH_BYTE_ARRAY;
    const bool is_integer = values->physical == WN_PARQUET_INT32 || values->physical == WN_PARQUET_INT64;
    return is_integer && wn_range_span(values->range) >> (values->width * BITS_PER_PLAIN_BYTE) == 0
               ? WN_PARQUET_DELTA_BINARY_PACKED
               : WN_PARQUET_PLAIN;
}

bool wn_parquet_values_rise(const wn_parquet_values *values) {
    if (wn_parquet_direct_encoding(values) != WN_PARQUET_DELTA_BINARY_PACKED) return false;
    uint32_t rise_count = 0;
    for (uint32_t i = 1; i < values->value_count; i++) {
        if (values->words[i] < values->words[i - 1]) return false;
        rise_count += values->words[i] > values->words[i - 1];
    }
    return rise_count >= values->value_count / MOST_VALUES_PER_RISE;
}

/* Packs numbers of at most 56 bits, each made of `joined` deltas. */
WN_INLINE uint8_t *pack_joined(const uint64_t *deltas, uint32_t bits, uint32_t joined, uint8_t *out) {
    uint64_t pending = 0;
    for (uint32_t i = 0, filled = 0; i < MINIBLOCK_VALUES; i += joined, filled %= 8) {
        uint64_t number = 0;
        for (uint32_t j = 0; j < joined; j++) number |= deltas[i + j] << j * bits;
        pending |= number << filled;
        filled += joined * bits;
        memcpy(out, &pending, sizeof pending);
        out += filled / 8;
        pending >>= filled / 8 * 8;
    }
    return out;
}

static uint8_t *write_miniblock(const uint64_t *deltas, uint8_t *width, uint8_t *out) {
    uint64_t all = 0;
    for (uint32_t i = 0; i < MINIBLOCK_VALUES; i++) all |= deltas[i];
    const uint32_t bits = all ? 64 - (uint32_t)__builtin_clzll(all) : 0;
    *width = (uint8_t)bits;
    if (bits <= 7) return pack_joined(deltas, bits, 8, out);
    return bits <= 28 ? pack_joined(deltas, bits, 2, out) : pack_joined(deltas, bits, 1, out);
}

uint8_t *wn_parquet_write_deltas(const int64_t *words, uint32_t count, uint8_t *out) {
    out = wn_varint_write(MINIBLOCKS, wn_varint_write(BLOCK_VALUES, out));
    out = wn_varint_write(wn_zigzag(count ? words[0] : 0), wn_varint_write(count, out));
    for (uint32_t first = 1; first < count; first += BLOCK_VALUES) {
        const uint32_t size = WN_MIN(count - first, BLOCK_VALUES);
        const int64_t *previous = words + first - 1;
        uint64_t deltas[BLOCK_VALUES] = {0};
        int64_t least = INT64_MAX;
        for (uint32_t i = 0; i < size; i++) least = WN_MIN(least, previous[i + 1] - previous[i]);
        for (uint32_t i = 0; i < size; i++) deltas[i] = (uint64_t)(previous[i + 1] - previous[i] - least);
        uint8_t *widths = memset(wn_varint_write(wn_zigzag(least), out), 0, MINIBLOCKS);
        out = widths + MINIBLOCKS;
        for (uint32_t at = 0; at < size; at += MINIBLOCK_VALUES) out = write_miniblock(deltas + at, widths++, out);
    }
    return out;
}

uint8_t *wn_parquet_write_delta_lengths(const wn_text *strings, uint32_t count, int64_t *lengths, uint8_t *out) {
    for (uint32_t i = 0; i < count; i++) lengths[i] = (int64_t)strings[i].size;
    wn_text_gather gather = wn_text_gather_start((char *)wn_parquet_write_deltas(lengths, count, out));
    for (uint32_t i = 0; i < count; i++) wn_text_gather_add(&gather, strings[i]);
    wn_text_gather_finish(&gather);
    return (uint8_t *)gather.end;
}
