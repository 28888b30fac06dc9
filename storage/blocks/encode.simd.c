/* The loops that encode streams. */
#include "storage/blocks/kernels.h"

#include "core/order.h"
#include "core/simd.h"

static bool to_64_bits(wn_layout layout, const void *values, uint32_t count, int64_t *restrict out) {
    const int32_t *narrow = values;
    const int64_t *words = values;
    int64_t lost = 0;
    if (layout == WN_LAYOUT_I32) {
        for (size_t row = 0; row < count; row++) out[row] = narrow[row];
    } else if (layout == WN_LAYOUT_I64) {
        memcpy(out, values, count * sizeof *out);
    } else {
        for (size_t row = 0; row < count; row++) {
            out[row] = words[2 * row];
            lost |= words[2 * row + 1] ^ (words[2 * row] >> 63);
        }
    }
    return lost == 0;
}

static bool scale_floats(const double *values, uint32_t count, double scale, bool is_real, int64_t *restrict out) {
    for (size_t first = 0; first < count; first += WN_STREAM_FRAME_ROWS) {
        const size_t end = WN_MIN(first + WN_STREAM_FRAME_ROWS, count);
        uint64_t wrong = 0;
        for (size_t row = first; row < end; row++) {
            const double scaled = values[row] * scale;
            const uint64_t biased = __builtin_bit_cast(uint64_t, scaled + WN_ROUNDING_BIAS);
            out[row] = (int64_t)(biased - __builtin_bit_cast(uint64_t, WN_ROUNDING_BIAS));
            const double restored = wn_unscale(out[row], scale, is_real);
            wrong |= __builtin_bit_cast(uint64_t, restored) ^ __builtin_bit_cast(uint64_t, values[row]);
            wrong |= !(__builtin_fabs(scaled) < 0x1p51);
        }
        if (wrong) return false;
    }
    return true;
}

static void survey_values(wn_survey *survey) {
    int64_t changes = 0;
    int64_t descents = 0;
    for (size_t frame = 0; frame * WN_STREAM_FRAME_ROWS < survey->count; frame++) {
        const int64_t *values = survey->values + frame * WN_STREAM_FRAME_ROWS;
        int64_t min = INT64_MAX;
        int64_t max = INT64_MIN;
#pragma clang loop interleave_count(2)
        for (size_t row = 0; row < WN_STREAM_FRAME_ROWS; row++) {
            min = WN_MIN(min, values[row]);
            max = WN_MAX(max, values[row]);
        }
        for (size_t row = 0; row < WN_STREAM_FRAME_ROWS; row++) {
            changes += values[row] != values[row + 1];
            descents += values[row] > values[row + 1];
        }
        survey->frame_min[frame] = min;
        survey->frame_max[frame] = max;
    }
    survey->change_count = (uint32_t)changes;
    survey->descent_count = (uint32_t)descents;
}

/* A hash changes the sketch only if it ends in at least as many zeros as the lowest rank, so most are screened out. */
static void sketch_values(const int64_t *values, uint32_t count, wn_sketch *sketch) {
    uint8_t lowest = count < WN_SKETCH_REGISTERS ? 0 : UINT8_MAX;
    for (size_t i = 0; count >= WN_SKETCH_REGISTERS && i < WN_SKETCH_REGISTERS; i++)
        lowest = WN_MIN(lowest, sketch->ranks[i]);
    const uint32_t zeros = wn_packed_mask(WN_MIN(lowest, 32U));
    for (uint32_t first = 0; first < count; first += WN_BATCH_ROWS) {
        const uint32_t size = WN_MIN(count - first, (uint32_t)WN_BATCH_ROWS);
        uint64_t hashes[WN_BATCH_ROWS];
        uint32_t ends[WN_BATCH_ROWS];
        uint32_t passing[WN_BATCH_ROWS + WN_LANES];
        for (size_t i = 0; i < wn_round_up(size, WN_LANES); i++) {
            hashes[i] = wn_hash_integer(values[first + i]);
            ends[i] = (uint32_t)hashes[i] & zeros;
        }
        uint32_t passed = 0;
        for (uint32_t i = 0; i < size; i += WN_LANES) {
            passed +=
                wn_simd_compress(passing + passed, WN_LANE_NUMBERS + i, WN_MASK_OF(*(wn_u32x16 *)(ends + i) == 0));
        }
        for (uint32_t i = 0; i < passed; i++) wn_sketch_add(sketch, hashes[passing[i]]);
    }
}

/* Modulo 2^64, by Newton's method, which doubles the correct bits each time. */
static uint64_t inverse_of_odd(uint64_t odd) {
    uint64_t inverse = odd;
    for (int round = 0; round < 5; round++) inverse *= 2 - odd * inverse;
    return inverse;
}

static bool divide(const wn_survey *survey, uint64_t step, uint32_t *restrict low, uint32_t *restrict high) {
    const size_t count = wn_round_up(survey->count, WN_STREAM_FRAME_ROWS);
    const uint64_t *values = (const uint64_t *)survey->values;
    const uint64_t base = (uint64_t)survey->min;
    if (step == 1 && !high) {
        for (size_t row = 0; row < count; row++) low[row] = (uint32_t)(values[row] - base);
        return true;
    }
    /* Multiplying by the inverse divides exact multiples, and makes all else larger than any quotient. */
    const uint64_t twos = (uint64_t)__builtin_ctzll(step);
    const uint64_t inverse = inverse_of_odd(step >> twos);
    const uint64_t largest = UINT64_MAX / step;
    uint64_t inexact = 0;
    for (size_t row = 0; row < count; row++) {
        const uint64_t quotient = __builtin_rotateright64((values[row] - base) * inverse, twos);
        inexact |= quotient > largest;
        low[row] = (uint32_t)quotient;
        if (high) high[row] = (uint32_t)(quotient >> 32);
    }
    return !inexact;
}

static void find_run_ends(const wn_survey *survey, uint64_t *run_ends) {
    const size_t count = wn_round_up(survey->count, WN_STREAM_FRAME_ROWS);
    for (size_t row = 0; row < count; row += WN_LANES) {
        const int64_t *values = survey->values + row;
        const wn_mask ends = WN_MASK_OF(*(const wn_i64x16 *)values != *(const wn_i64x16 *)(values + 1));
        memcpy((uint8_t *)run_ends + row / 8, &ends, sizeof ends);
    }
}

static void keep_run_ends(uint32_t *numbers, uint32_t count, const uint64_t *run_ends) {
    const uint32_t last = numbers[count - 1];
    uint32_t kept = 0;
    for (uint32_t row = 0; row < count; row += WN_LANES) {
        const wn_mask ends = (wn_mask)(run_ends[row / 64] >> (row % 64));
        kept += wn_simd_compress(numbers + kept, *(const wn_u32x16 *)(numbers + row), ends);
    }
    numbers[kept] = last;
}

/* Eight numbers fill whole bytes, and two fit a word beside the bits that are left over from those before. */
static void pack(const uint32_t *numbers, uint32_t count, uint32_t width, uint8_t *out) {
    if (width == 32) {
        memcpy(out, numbers, count * sizeof *numbers);
        return;
    }
    for (size_t first = 0; first < count; first += 8, out += width) {
        uint64_t word = 0;
#pragma clang loop unroll(full)
        for (uint32_t index = 0; index < 8; index += 2) {
            const uint32_t bit = index * width;
            word |= (numbers[first + index] | (uint64_t)numbers[first + index + 1] << width) << (bit % 8);
            memcpy(out + bit / 8, &word, sizeof word);
            word >>= (bit % 8 + 2 * width) / 8 * 8;
        }
    }
}

const wn_encode_kernels WN_PER_ISA(wn_encode) = {to_64_bits, scale_floats,  survey_values, sketch_values,
                                                 divide,     find_run_ends, keep_run_ends, pack};
