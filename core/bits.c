/* A word at a time. */
#include "core/bits.h"

#include "core/error.h"

#include <string.h>

void wn_bits_copy(const void *source, size_t first, size_t count, uint64_t *out, size_t out_first) {
    enum { MOST_BITS_IN_A_LOAD = 56 };
    for (size_t taken; count; count -= taken, first += taken, out_first += taken) {
        const size_t shift = out_first % 64;
        taken = WN_MIN(WN_MIN(count, MOST_BITS_IN_A_LOAD), 64 - shift);
        uint64_t bits = UINT64_MAX;
        if (source) memcpy(&bits, (const char *)source + first / 8, (first % 8 + taken + 7) / 8);
        bits = bits >> first % 8 & ((UINT64_C(1) << taken) - 1);
        uint64_t *word = &out[out_first / 64];
        *word = shift ? (*word & ((UINT64_C(1) << shift) - 1)) | bits << shift : bits;
    }
}

size_t wn_bits_count_clear(const uint64_t *bits, size_t count) {
    size_t clear = 0;
    for (size_t word = 0; word < count / 64; word++) clear += (size_t)__builtin_popcountll(~bits[word]);
    if (count % 64) clear += (size_t)__builtin_popcountll(~bits[count / 64] << (64 - count % 64));
    return clear;
}
