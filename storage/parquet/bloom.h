/* Parquet's split-block Bloom filter. An inserted hash always tests true. */
#pragma once

#include "core/simd.h"
#include "core/type.h"

enum { WN_PARQUET_BLOOM_BLOCK_BYTES = sizeof(wn_u32x8) };

typedef struct {
    uint32_t *words; /* Eight to a block, as in the file. */
    uint32_t block_count;
} wn_parquet_bloom;

/* A power of two, for 1% of false hits or fewer. */
uint32_t wn_parquet_bloom_blocks_for(uint64_t distinct_count);

/* Of a value in the PLAIN encoding of its physical type, without a length. */
uint64_t wn_parquet_bloom_hash(const void *data, size_t size_bytes);

/* The hash's high half picks a block, and its low half one bit in each of the block's words. */
static inline wn_u32x8 *wn_parquet_bloom_block(wn_parquet_bloom bloom, uint64_t hash) {
    return (wn_u32x8 *)bloom.words + ((hash >> 32) * bloom.block_count >> 32);
}

static inline void wn_parquet_bloom_set_bits(wn_u32x8 *block, uint64_t hash) {
    const wn_u32x8 salts = {0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d,
                            0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31};
    *block |= (wn_u32x8)1 << (salts * (uint32_t)hash >> 27);
}

static inline void wn_parquet_bloom_insert(wn_parquet_bloom bloom, uint64_t hash) {
    wn_parquet_bloom_set_bits(wn_parquet_bloom_block(bloom, hash), hash);
}

bool wn_parquet_bloom_may_contain(wn_parquet_bloom bloom, uint64_t hash);
