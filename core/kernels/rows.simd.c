/* The row kernels for one instruction set. */
#include "core/kernels/rows.h"
#include "core/simd.h"

WN_INLINE uint64_t load_word(const uint16_t *mask) {
    uint64_t word;
    memcpy(&word, mask, sizeof word);
    return word;
}

static uint32_t count_rows(const uint16_t *mask, uint32_t count) {
    int total = 0;
    uint32_t row = 0;
    for (; row + 64 <= count; row += 64) total += __builtin_popcountll(load_word(mask + row / 16));
    for (; row < count; row += 16) total += __builtin_popcount(mask[row / 16]);
    return (uint32_t)total;
}

/* Writes a fixed number of rows whatever the word holds, since a branch on each bit would be mispredicted. */
WN_INLINE void list_sparse_word(uint32_t *rows, uint64_t word, uint32_t first, uint32_t most) {
    for (uint32_t i = 0; i < most; i++, word &= word - 1) rows[i] = first + (uint32_t)__builtin_ctzg(word, 64);
}

WN_INLINE uint32_t list_sparse_words(uint32_t *rows, const uint16_t *mask, uint32_t count, uint32_t first,
                                     uint32_t usual) {
    uint32_t listed = 0;
    for (uint32_t row = 0; row < count; row += 64) {
        const uint64_t word = load_word(mask + row / 16);
        const uint32_t bits = (uint32_t)__builtin_popcountll(word);
        list_sparse_word(rows + listed, word, first + row, usual);
        if (bits > usual) list_sparse_word(rows + listed, word, first + row, bits);
        listed += bits;
    }
    return listed;
}

static uint32_t list_rows(uint32_t *rows, const uint16_t *mask, uint32_t count, uint32_t first) {
    const uint32_t total = count >= 256 ? count_rows(mask, count) : count;
    uint32_t row = total < count / 20 ? count / 64 * 64 : 0;
    uint32_t listed = total < count / 128 ? list_sparse_words(rows, mask, row, first, 2)
                                          : list_sparse_words(rows, mask, row, first, 6);
    for (; row < count; row += 16) listed += wn_simd_list(rows + listed, first + row, mask[row / 16]);
    wn_rows_pad(rows, listed);
    return listed;
}

static uint32_t keep_rows(uint32_t *kept, const uint32_t *values, const uint16_t *mask, uint32_t count) {
    uint32_t listed = 0;
    for (uint32_t row = 0; row < count; row += 16) {
        listed += wn_simd_compress(kept + listed, *(const wn_u32x16 *)(values + row), mask[row / 16]);
    }
    return listed;
}

static void gather_bits(uint16_t *out, const uint32_t *words, const uint32_t *rows, uint32_t count) {
    for (uint32_t i = 0; i < count; i += 16) {
        const wn_u32x16 bits = *(const wn_u32x16 *)(rows + i);
        out[i / 16] = WN_MASK_OF((wn_simd_gather(words, bits >> 5) >> (bits & 31) & 1) != 0);
    }
}

WN_INLINE void gather_words(uint64_t *out, const uint64_t *values, const uint32_t *rows) {
    wn_u64x16 gathered = values[rows[0]];
    if (WN_MASK_OF(*(const wn_u32x16 *)rows != rows[0])) {
#pragma clang loop unroll(full)
        for (uint32_t lane = 1; lane < 16; lane++) gathered[lane] = values[rows[lane]];
    }
    *(wn_u64x16 *)out = gathered;
}

/* A row with many partners repeats, and a broadcast costs a fraction of a gather. */
static void gather_rows(wn_layout layout, void *out, const void *values, const uint32_t *rows, uint32_t count) {
    switch (layout) {
    case WN_LAYOUT_MASK: gather_bits(out, values, rows, count); return;
    case WN_LAYOUT_I32:
        for (uint32_t i = 0; i < count; i += 16) {
            const wn_u32x16 places = *(const wn_u32x16 *)(rows + i);
            ((wn_u32x16 *)out)[i / 16] = WN_MASK_OF(places != rows[i])
                                             ? wn_simd_gather(values, places)
                                             : (wn_u32x16){0} + ((const uint32_t *)values)[rows[i]];
        }
        return;
    case WN_LAYOUT_I64:
    case WN_LAYOUT_F64:
        for (uint32_t i = 0; i + 16 <= count; i += 16) gather_words((uint64_t *)out + i, values, rows + i);
        for (uint32_t i = count / 16 * 16; i < count; i++) ((uint64_t *)out)[i] = ((const uint64_t *)values)[rows[i]];
        return;
    case WN_LAYOUT_I128:
    case WN_LAYOUT_TEXT:
    case WN_LAYOUT_INTERVAL:
        for (uint32_t i = 0; i < count; i++) ((wn_uint128 *)out)[i] = ((const wn_uint128 *)values)[rows[i]];
        return;
    }
}

#define MEASURE(Integer)                                                          \
    do {                                                                          \
        const Integer *integers = values;                                         \
        Integer least = integers[0];                                              \
        Integer most = integers[0];                                               \
        for (uint32_t i = 1; i < count; i++) {                                    \
            least = WN_MIN(least, integers[i]);                                   \
            most = WN_MAX(most, integers[i]);                                     \
        }                                                                         \
        *range = (wn_range){WN_MIN(range->min, least), WN_MAX(range->max, most)}; \
    } while (0)

static void measure_rows(wn_layout layout, const void *values, uint32_t count, wn_range *range) {
    if (count == 0) return;
    if (layout == WN_LAYOUT_I32) MEASURE(int32_t);
    else if (layout == WN_LAYOUT_I64) MEASURE(int64_t);
    else MEASURE(wn_int128);
}

static void spread_runs(uint16_t *out, const uint16_t *mask, uint32_t count, const uint16_t *run_bits,
                        uint32_t first_run, const uint64_t *ends) {
    uint32_t run = first_run;
    for (size_t word = 0; word * 64 < count; word++) {
        wn_uint128 window;
        memcpy(&window, run_bits + run / 16, sizeof window);
        const uint64_t spread =
            wn_simd_repeat_bits((uint64_t)(window >> run % 16), ends[word]) & load_word(mask + word * 4);
        memcpy(out + word * 4, &spread, sizeof spread);
        run += (uint32_t)__builtin_popcountll(ends[word]);
    }
}

const wn_row_kernels WN_PER_ISA(wn_row_kernel_table) = {count_rows,  list_rows,    keep_rows,
                                                        gather_rows, measure_rows, spread_runs};
