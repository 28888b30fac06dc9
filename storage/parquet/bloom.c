/* Sizing, hashing and probing. Filters are filled by the kernels. */
#include "storage/parquet/bloom.h"

#include <xxhash.h>

enum { VALUES_PER_BLOCK = 24, MAX_BLOCKS = 1 << 22 };

uint32_t wn_parquet_bloom_blocks_for(uint64_t distinct_count) {
    uint32_t count = 1;
    while (count < MAX_BLOCKS && (uint64_t)count * VALUES_PER_BLOCK < distinct_count) count *= 2;
    return count;
}

uint64_t wn_parquet_bloom_hash(const void *data, size_t size_bytes) { return XXH64(data, size_bytes, 0); }

bool wn_parquet_bloom_may_contain(wn_parquet_bloom bloom, uint64_t hash) {
    wn_u32x8 wanted = 0;
    wn_parquet_bloom_set_bits(&wanted, hash);
    return __builtin_reduce_or(wanted & ~*wn_parquet_bloom_block(bloom, hash)) == 0;
}
