/* Kernels that read memory: packed columns, arrays, bitmaps and Bloom filters. Indexes are clamped, so lanes that
 * do not matter need no guard. */
#pragma once

#include "core/kernels/bloom_hash.h"
#include "core/kernels/define.h"

#define WN_CLAMP(vector, most) __builtin_elementwise_min(vector, (wn_u32x16)(most))

/* The processor's own prefetcher stops at the end of each page. */
WN_KERNEL(unpack, wn_u32x16, void, void, void) {
    enum { PREFETCH_BYTES = 1024 };
    __builtin_prefetch(state->packed.bits + (size_t)(row / 8) * state->packed.width + PREFETCH_BYTES);
    *out = wn_simd_unpack(&state->packed, row);
    return 0;
}

WN_VECTOR_KERNEL(gather_32, wn_u32x16, wn_u32x16, wn_simd_gather(state->array.values, WN_CLAMP(*a, state->array.last)))

WN_KERNEL(gather_64, wn_u64x16, wn_u32x16, void, void) {
    const wn_u32x16 indexes = WN_CLAMP(*a, state->array.last);
    const uint64_t *values = state->array.values;
    if (WN_MASK_OF(indexes - WN_LANE_NUMBERS != indexes[0]) == 0) { /* As in a join without keys. */
        *out = *(const wn_u64x16 *)(values + indexes[0]);
        return 0;
    }
    wn_u64x16 gathered;
#pragma clang loop unroll(full)
    for (uint32_t lane = 0; lane < 16; lane++) gathered[lane] = values[indexes[lane]];
    *out = gathered;
    return 0;
}

WN_VECTOR_KERNEL(test_bound, wn_mask, wn_i64x16, WN_MASK_OF(*a <= state->bound))

#define WN_BIT_IS_SET(words, bits) WN_MASK_OF((wn_i32x16)((words) << (~(bits) & 31)) < 0)

/* For a bitmap of one word, which is b. */
WN_VECTOR_KERNEL(test_word, wn_mask, wn_u32x16, WN_BIT_IS_SET(*b, *a))

WN_KERNEL(test_bitmap, wn_mask, wn_u32x16, void, void) {
    const wn_u32x16 bits = WN_CLAMP(*a - state->bitmap.first, state->bitmap.bit_count);
    *out = WN_BIT_IS_SET(wn_simd_gather(state->bitmap.words, bits >> 5), bits);
    return 0;
}

/* How many smaller keys the bitmap holds. */
WN_KERNEL(bitmap_rank, uint32_t, wn_u32x16, void, void) {
    const wn_u32x16 bits = WN_CLAMP(*a - state->bitmap.first, state->bitmap.bit_count);
    const wn_u32x16 below = wn_simd_gather(state->bitmap.words, bits >> 5) & (((wn_u32x16)1 << (bits & 31)) - 1);
    *(wn_u32x16 *)out = wn_simd_gather(state->bitmap.ranks, bits >> 5) + wn_simd_count_bits(below);
    return 0;
}

WN_VECTOR_KERNEL(fold_i64, wn_u32x16, wn_u64x16,
                 WN_BLOOM_FOLD(WN_CONVERT(*a, wn_u32x16), WN_CONVERT(*a >> 32, wn_u32x16)))

WN_KERNEL(test_bloom, wn_mask, wn_u32x16, void, void) {
    const wn_u32x16 hash = WN_BLOOM_MIX(*a);
    const wn_u32x16 remixed = WN_BLOOM_REMIX(hash);
    const wn_u32x16 bits = WN_BLOOM_BITS((wn_u32x16)1, remixed);
    *out = WN_MASK_OF((bits & ~wn_simd_gather(state->bloom.words, hash >> state->bloom.shift)) == 0);
    return 0;
}
