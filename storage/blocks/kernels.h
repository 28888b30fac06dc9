/* The inner loops of encoding and decoding, built once for each instruction set. */
#pragma once

#include "core/sketch.h"
#include "storage/blocks/stream.h"

/* Unless noted, arrays are padded to a multiple of WN_STREAM_FRAME_ROWS, and the padding is processed too. */
typedef struct {
    /* Converts exactly `count` values in an integer layout. False if some do not fit. */
    bool (*to_64_bits)(wn_layout layout, const void *values, uint32_t count, int64_t *out);

    /* Multiplies exactly `count` floats by the scale. False unless `unscale` would give each back, bit for bit. */
    bool (*scale)(const double *values, uint32_t count, double scale, bool is_real, int64_t *out);

    /* Fills in the counts and the frames' bounds. */
    void (*survey)(wn_survey *survey);

    /* Faster for a sketch that has already seen many. */
    void (*sketch)(const int64_t *values, uint32_t count, wn_sketch *sketch);

    /* Splits each (value - min) / step into halves; `high` may be NULL. False if a division is not exact. */
    bool (*divide)(const wn_survey *survey, uint64_t step, uint32_t *low, uint32_t *high);

    void (*find_run_ends)(const wn_survey *survey, uint64_t *run_ends);

    /* Moves the last number of each run to the front. */
    void (*keep_run_ends)(uint32_t *numbers, uint32_t count, const uint64_t *run_ends);

    /* The count is a multiple of 8. Writes up to 8 bytes too many. */
    void (*pack)(const uint32_t *numbers, uint32_t count, uint32_t width, uint8_t *out);
} wn_encode_kernels;

/* These may write the row count rounded up to a multiple of 16. There is at least one row. */
typedef struct {
    void (*decode_32)(const wn_stream *stream, wn_block_rows rows, uint32_t *out); /* The low halves. */
    void (*decode_64)(const wn_stream *stream, wn_block_rows rows, int64_t *out);

    /* A NULL `high` extends the sign. */
    void (*join_halves)(const int64_t *low, const int64_t *high, uint32_t count, int64_t *out);
    void (*unscale)(const int64_t *scaled, uint32_t count, double scale, bool is_real, double *out);
} wn_decode_kernels;

WN_DECLARE_PER_ISA(wn_encode_kernels, wn_encode);
WN_DECLARE_PER_ISA(wn_decode_kernels, wn_decode);

/* Every instruction set writes the same bytes. */
static inline const wn_encode_kernels *wn_encode_best(void) { return WN_FOR_ISA(wn_encode, wn_isa_best()); }

/* Adding this to a float of magnitude below 2^51 leaves the nearest integer in the low bits of the sum. Unlike a
 * conversion, that vectorizes on every instruction set. */
#define WN_ROUNDING_BIAS 0x1.8p52

static inline double wn_unscale(int64_t scaled, double scale, bool is_real) {
    const uint64_t biased = (uint64_t)scaled + __builtin_bit_cast(uint64_t, WN_ROUNDING_BIAS);
    const double value = (__builtin_bit_cast(double, biased) - WN_ROUNDING_BIAS) / scale;
    return is_real ? (double)(float)value : value;
}
