/* The inner loops of reading and writing pages, built once for each instruction set. Inputs need not be aligned, and
 * have WN_PARQUET_SLACK_BYTES after them; outputs have room for 64 more values. Malformed input breaks the cursor. */
#pragma once

#include "core/isa.h"
#include "storage/parquet/bloom.h"
#include "storage/parquet/cursor.h"

enum { WN_SMALL_CODE_TABLE = 8 };

typedef struct {
    /* The hybrid of runs and bit packing, to exactly `count` numbers of at most 32 bits. */
    void (*decode_hybrid)(wn_byte_cursor *in, uint32_t width, uint32_t count, uint32_t *out);
    /* The same at width 1, into a cleared bitmap. Gives how many bits are set. */
    uint32_t (*decode_bits)(wn_byte_cursor *in, uint32_t count, uint64_t *bits);
    /* DELTA_BINARY_PACKED, to numbers of 4 or 8 bytes. */
    void (*decode_deltas)(wn_byte_cursor *in, uint32_t size_bytes, uint32_t count, void *out);
    void (*unpack)(const uint8_t *bits, uint32_t width, uint32_t count, uint32_t *out);
    void (*join_streams)(const uint8_t *streams, uint32_t size_bytes, uint32_t count, uint8_t *out);

    /* Of at least one integer. */
    wn_range (*measure)(wn_layout layout, const void *values, uint32_t count);
    /* Subtracts the base and keeps the low `size_bytes`: 1 to 4 or 8, and at most the layout's. */
    void (*narrow)(wn_layout layout, const void *values, uint32_t count, uint64_t base, uint32_t size_bytes, void *out);
    /* Values are of 4, 8 or 16 bytes in these two. */
    void (*gather)(const void *table, uint32_t size_bytes, const uint32_t *indexes, uint32_t count, void *out);
    /* As gather and then narrow, from a table of 4-byte numbers. False if an index is not below `table_count`. */
    bool (*gather_narrow)(const uint32_t *table, uint32_t table_count, const uint32_t *indexes, uint32_t count,
                          uint32_t base, uint32_t size_bytes, void *out);
    /* As gather, of 4 bytes. The table has room for at least WN_SMALL_CODE_TABLE entries. */
    void (*map_codes)(const uint32_t *table, uint32_t table_count, const uint32_t *indexes, uint32_t count,
                      uint32_t *out);
    /* Gives the values to the rows whose bit is set, and the filler to the others. */
    void (*spread)(const void *values, uint32_t size_bytes, const uint64_t *bits, uint32_t row_count,
                   const void *filler, void *out);

    void (*insert_hashes)(wn_parquet_bloom bloom, const uint64_t *hashes, uint32_t count);
    /* Hashes the low `size_bytes`, 4 or 8, of each word, as wn_parquet_bloom_hash does. */
    void (*hash_words)(const int64_t *words, uint32_t size_bytes, uint32_t count, uint64_t *hashes);
} wn_parquet_kernels;

WN_DECLARE_PER_ISA(wn_parquet_kernels, wn_parquet_loops);
