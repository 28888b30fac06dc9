/* Sixteen-lane vectors for *.simd.c files. Arithmetic uses the compiler's vector operators; only what they cannot
 * express has a form for each instruction set, and those forms are all here. */
#pragma once

#include "core/error.h"
#include "core/isa.h"
#include "core/packed.h"

#if defined(WN_SIMD_AVX512) && defined(WN_EMULATE_AVX512)
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#elif defined(WN_SIMD_AVX512) || defined(WN_SIMD_AVX2)
#include <immintrin.h>
#endif

#define WN_VECTOR_OF(type, lanes) __attribute__((ext_vector_type(lanes), aligned(1), may_alias)) type

typedef uint16_t wn_mask; /* Bit n is lane n. */
typedef bool wn_boolx16 __attribute__((ext_vector_type(16)));
typedef WN_VECTOR_OF(int32_t, 16) wn_i32x16;
typedef WN_VECTOR_OF(uint32_t, 16) wn_u32x16;
typedef WN_VECTOR_OF(uint32_t, 8) wn_u32x8;
typedef WN_VECTOR_OF(int64_t, 16) wn_i64x16;
typedef WN_VECTOR_OF(uint64_t, 16) wn_u64x16;
typedef WN_VECTOR_OF(uint64_t, 8) wn_u64x8;
typedef WN_VECTOR_OF(double, 16) wn_f64x16;

enum { WN_ALL_LANES = 0xFFFF };

#define WN_LANE_NUMBERS ((wn_u32x16){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})
#define WN_CONVERT(vector, type) __builtin_convertvector(vector, type)
#define WN_JOIN_HALVES(low, high) \
    __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)

/* The lanes in which a vector comparison holds. */
#define WN_MASK_OF(comparison) __builtin_bit_cast(wn_mask, WN_CONVERT(comparison, wn_boolx16))
/* All ones in the lanes of the mask, as an integer vector of the given type. */
#define WN_LANES_OF(mask, type) (-WN_CONVERT(__builtin_bit_cast(wn_boolx16, (wn_mask)(mask)), type))

/* Values [first, first + 16), where first is a multiple of 16. The width is data: all that depends on it alone is
 * hoisted out of the caller's loop. */
WN_INLINE wn_u32x16 wn_simd_unpack(const wn_packed *packed, uint32_t first) {
    const uint32_t width = packed->width;
    const uint8_t *bytes = packed->bits + (size_t)(first / 8) * width;
    wn_u32x16 words;
#if defined(WN_SIMD_AVX512)
    const wn_u32x16 bit = WN_LANE_NUMBERS * width;
    const wn_u32x16 byte_order = (bit >> 3) * 0x01010101 + 0x03020100;
    words = (wn_u32x16)_mm512_permutexvar_epi8((__m512i)byte_order, _mm512_loadu_si512(bytes));
    words = (wn_u32x16)_mm512_srlv_epi32((__m512i)words, (__m512i)(bit & 7));
#elif defined(WN_SIMD_AVX2)
    /* A byte shuffle stays within 16 bytes, so each four values get a load of their own. */
    const uint32_t upper = width / 2;
    const wn_u32x8 bit = WN_LANE_NUMBERS.lo * width;
    const wn_u32x8 byte_order = ((bit >> 3) - (wn_u32x8){0, 0, 0, 0, 1, 1, 1, 1} * upper) * 0x01010101 + 0x03020100;
    wn_u32x8 halves[2];
    for (uint32_t half = 0; half < 2; half++, bytes += width) {
        const __m256i loaded = _mm256_loadu2_m128i((const __m128i_u *)(bytes + upper), (const __m128i_u *)bytes);
        halves[half] =
            (wn_u32x8)_mm256_srlv_epi32(_mm256_shuffle_epi8(loaded, (__m256i)byte_order), (__m256i)(bit & 7));
    }
    words = WN_JOIN_HALVES(halves[0], halves[1]);
#else
    const wn_packed raw = {bytes, width, 0, 1};
    for (uint32_t lane = 0; lane < 16; lane++) words[lane] = (uint32_t)wn_packed_get(&raw, lane);
#endif
    return (words & wn_packed_mask(width)) * packed->step + packed->base;
}

/* The words at `bytes + scale * index`, by plain loads: AVX2's gather instruction takes up to twice as long. Indexes
 * leave the vector two at a time. */
WN_INLINE wn_u32x16 wn_simd_load_each(const uint8_t *bytes, size_t scale, wn_u32x16 indexes) {
    typedef __attribute__((aligned(1), may_alias)) uint32_t word;
    const wn_u64x8 pairs = (wn_u64x8)indexes;
    wn_u32x16 words;
#pragma clang loop unroll(full)
    for (uint32_t pair = 0; pair < 8; pair++) {
        words[2 * pair] = *(const word *)(bytes + scale * (uint32_t)pairs[pair]);
        words[2 * pair + 1] = *(const word *)(bytes + scale * (pairs[pair] >> 32));
    }
    return words;
}

/* Every index is below 2^31 and within the array. */
WN_INLINE wn_u32x16 wn_simd_gather(const uint32_t *array, wn_u32x16 indexes) {
#if defined(WN_SIMD_AVX512) && !defined(WN_EMULATE_AVX512)
    return (wn_u32x16)_mm512_i32gather_epi32((__m512i)indexes, array, 4);
#else
    return wn_simd_load_each((const uint8_t *)array, sizeof *array, indexes);
#endif
}

WN_INLINE wn_u32x16 wn_simd_count_bits(wn_u32x16 words) {
    wn_u32x16 counts;
#pragma clang loop unroll(full)
    for (uint32_t lane = 0; lane < 16; lane++) counts[lane] = (uint32_t)__builtin_popcount(words[lane]);
    return counts;
}

/* AVX2 does not convert 64-bit integers. Each half is made the fraction of a large double, and only their sum rounds.
 */
WN_INLINE wn_f64x16 wn_simd_to_doubles(wn_i64x16 integers) {
#if defined(WN_SIMD_AVX2)
    const wn_f64x16 high = __builtin_bit_cast(wn_f64x16, (wn_u64x16)integers >> 32 ^ UINT64_C(0x4530000080000000));
    const wn_f64x16 low = __builtin_bit_cast(wn_f64x16, (integers & UINT32_MAX) | INT64_C(0x4330000000000000));
    return high - (0x1p84 + 0x1p63 + 0x1p52) + low;
#else
    return WN_CONVERT(integers, wn_f64x16);
#endif
}

/* Cuts toward zero. Any value is harmless. */
WN_INLINE wn_i64x16 wn_simd_to_integers(wn_f64x16 reals) {
    const wn_u64x16 bits = __builtin_bit_cast(wn_u64x16, reals);
#if defined(WN_SIMD_AVX2)
    const wn_u64x16 shift = 1023 + 63 - (bits << 1 >> 53);
    const wn_u64x16 magnitude = (bits << 11 | UINT64_C(1) << 63) >> (shift & 63) & (wn_u64x16)(shift >> 6 == 0);
    const wn_u64x16 negative = -(bits >> 63);
    return (wn_i64x16)((magnitude ^ negative) - negative);
#else
    const wn_u64x16 fits = (wn_u64x16)((reals >= -0x1p63) & (reals < 0x1p63));
    return WN_CONVERT(__builtin_bit_cast(wn_f64x16, bits & fits), wn_i64x16);
#endif
}

#if defined(WN_SIMD_AVX2)
/* Byte n is bit n. */
WN_INLINE __m256i wn_simd_bits_to_bytes(uint32_t bits) {
    const __m256i own_byte = _mm256_setr_epi64x(0, 0x0101010101010101, 0x0202020202020202, 0x0303030303030303);
    const __m256i own_bit = _mm256_set1_epi64x((int64_t)UINT64_C(0x8040201008040201));
    const __m256i bytes = _mm256_shuffle_epi8(_mm256_set1_epi32((int32_t)bits), own_byte);
    return _mm256_cmpeq_epi8(bytes & own_bit, own_bit);
}
#endif

/* Repeats each of `bits` in turn, up to and including the next set bit of `ends`. */
WN_INLINE uint64_t wn_simd_repeat_bits(uint64_t bits, uint64_t ends) {
    uint64_t repeated = 0;
#if defined(WN_SIMD_AVX2)
    /* Not by pdep, which takes hundreds of cycles on some of these processors. Each 16 places count the ends before
     * them, and pick that bit of their own 16. */
    for (uint32_t half = 0; half < 2; half++, ends >>= 32) {
        const uint32_t choices = (uint16_t)bits | (uint32_t)(bits >> __builtin_popcount((uint16_t)ends)) << 16;
        __m256i counts = _mm256_abs_epi8(wn_simd_bits_to_bytes((uint32_t)ends << 1 & 0xFFFEFFFE));
        counts += _mm256_slli_si256(counts, 1);
        counts += _mm256_slli_si256(counts, 2);
        counts += _mm256_slli_si256(counts, 4);
        counts += _mm256_slli_si256(counts, 8);
        const uint32_t picked =
            (uint32_t)_mm256_movemask_epi8(_mm256_shuffle_epi8(wn_simd_bits_to_bytes(choices), counts));
        repeated |= (uint64_t)picked << 32 * half;
        bits >>= __builtin_popcount((uint32_t)ends);
    }
#else
    /* Where the bits change goes to where their repeats start, and a running XOR fills in from there. */
    uint64_t changes = bits ^ bits << 1;
    uint64_t starts = ends << 1 | 1;
#if defined(WN_SIMD_AVX512)
    repeated = __builtin_ia32_pdep_di(changes, starts);
#else
    for (; starts; starts &= starts - 1, changes >>= 1) repeated |= starts & -starts & -(changes & 1);
#endif
    for (uint32_t shift = 1; shift < 64; shift *= 2) repeated ^= repeated << shift;
#endif
    return repeated;
}

/* For each byte, the numbers of its set bits, lowest first, one to a byte. */
extern const uint64_t wn_set_bit_numbers[256];

/* Stores the masked lanes one after another and returns their count. May write all 16 slots. */
WN_INLINE uint32_t wn_simd_compress(uint32_t *out, wn_u32x16 values, wn_mask mask) {
#if defined(WN_SIMD_AVX512)
    *(wn_u32x16 *)out = (wn_u32x16)_mm512_maskz_compress_epi32(mask, (__m512i)values);
#elif defined(WN_SIMD_AVX2)
    const wn_u32x8 halves[2] = {values.lo, values.hi};
    for (uint32_t half = 0; half < 2; half++) {
        const uint8_t bits = (uint8_t)(mask >> (8 * half));
        const __m256i order = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)wn_set_bit_numbers[bits]));
        *(wn_u32x8 *)out = (wn_u32x8)_mm256_permutevar8x32_epi32((__m256i)halves[half], order);
        out += __builtin_popcount(bits);
    }
#else
    for (uint32_t lane = 0; lane < 16; lane++) {
        *out = values[lane];
        out += mask >> lane & 1;
    }
#endif
    return (uint32_t)__builtin_popcount(mask);
}

/* The same for the values first + n. */
WN_INLINE uint32_t wn_simd_list(uint32_t *out, uint32_t first, wn_mask mask) {
#if defined(WN_SIMD_AVX2)
    for (uint32_t half = 0; half < 2; half++) {
        const uint8_t bits = (uint8_t)(mask >> (8 * half));
        const __m256i numbers = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)wn_set_bit_numbers[bits]));
        *(wn_u32x8 *)out = (wn_u32x8)numbers + (first + 8 * half);
        out += __builtin_popcount(bits);
    }
    return (uint32_t)__builtin_popcount(mask);
#else
    return wn_simd_compress(out, WN_LANE_NUMBERS + first, mask);
#endif
}

/* The packed values at the indexes, which are all within the array. */
WN_INLINE wn_u32x16 wn_simd_unpack_at(const wn_packed *packed, wn_u32x16 indexes) {
    const wn_u32x16 bit = indexes * packed->width;
    const wn_u32x16 byte = bit >> 3;
    wn_u32x16 words;
#if defined(WN_SIMD_AVX512) && !defined(WN_EMULATE_AVX512)
    words = (wn_u32x16)_mm512_i32gather_epi32((__m512i)byte, packed->bits, 1);
#else
    words = wn_simd_load_each(packed->bits, 1, byte);
#endif
    return (words >> (bit & 7) & wn_packed_mask(packed->width)) * packed->step + packed->base;
}

/* Lane n is eight[byte n of the choices]. */
WN_INLINE wn_u32x8 wn_simd_pick_of_eight(const uint32_t *eight, uint64_t choices) {
#if defined(WN_SIMD_AVX512) || defined(WN_SIMD_AVX2)
    const __m256i order = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)choices));
    return (wn_u32x8)_mm256_permutevar8x32_epi32((__m256i) * (const wn_u32x8 *)eight, order);
#else
    wn_u32x8 picked;
    for (uint32_t lane = 0; lane < 8; lane++) picked[lane] = eight[(uint8_t)(choices >> (8 * lane))];
    return picked;
#endif
}
