/* The loops that decode streams: first the rows' numbers, then, in a second pass over the same cache lines, what the
 * kind of stream makes of them. */
#include "storage/blocks/kernels.h"

#include "core/simd.h"

enum {
    BUFFER_ROWS = WN_BATCH_ROWS + 64,
    SPARSE_BITS = 128,       /* Positions that are this far apart on average get a prefetch each. */
    PREFETCH_POSITIONS = 48, /* How far ahead of its loads a sparse read runs. */
    PREFETCH_BYTES = 1024,   /* The same for a dense read. */
};

/* For each byte, and each of its bits, how many lower bits are set; one count to a byte. */
#define COUNT_BELOW(byte, bit) ((uint64_t)__builtin_popcount((byte) & ((1 << (bit)) - 1)) << (8 * (bit)))
#define COUNTS_1(byte)                                                                           \
    (COUNT_BELOW(byte, 1) | COUNT_BELOW(byte, 2) | COUNT_BELOW(byte, 3) | COUNT_BELOW(byte, 4) | \
     COUNT_BELOW(byte, 5) | COUNT_BELOW(byte, 6) | COUNT_BELOW(byte, 7))
#define COUNTS_4(byte) COUNTS_1(byte), COUNTS_1((byte) + 1), COUNTS_1((byte) + 2), COUNTS_1((byte) + 3)
#define COUNTS_16(byte) COUNTS_4(byte), COUNTS_4((byte) + 4), COUNTS_4((byte) + 8), COUNTS_4((byte) + 12)
#define COUNTS_64(byte) COUNTS_16(byte), COUNTS_16((byte) + 16), COUNTS_16((byte) + 32), COUNTS_16((byte) + 48)
static const uint64_t set_bits_below[256] = {COUNTS_64(0), COUNTS_64(64), COUNTS_64(128), COUNTS_64(192)};

/* The lanes past the last position repeat it. */
WN_INLINE wn_u32x16 positions_at(wn_block_rows rows, uint32_t index) {
    const wn_u32x16 last = rows.positions[rows.count - 1];
    return __builtin_elementwise_min(*(const wn_u32x16 *)(rows.positions + index), last);
}

static void unpack_dense(wn_packed packed, uint32_t first, uint32_t count, uint32_t *out) {
    for (uint32_t index = 0; index < count; index += WN_LANES) {
        __builtin_prefetch(packed.bits + (size_t)((first + index) / 8) * packed.width + PREFETCH_BYTES);
        *(wn_u32x16 *)(out + index) = wn_simd_unpack(&packed, first + index);
    }
}

/* Positions that are close together share cache lines, so only some need a prefetch, but it must reach further. */
static void unpack_sparse(wn_packed packed, wn_block_rows rows, uint32_t *out) {
    const uint32_t *positions = rows.positions;
    const uint32_t span_bits = (positions[rows.count - 1] - positions[0]) * packed.width;
    const bool is_close = span_bits < rows.count * SPARSE_BITS;
    uint32_t prefetched = is_close ? rows.count : 0;
    for (uint32_t index = 0; index < rows.count; index += WN_LANES) {
        for (const uint32_t end = WN_MIN(index + PREFETCH_POSITIONS, rows.count); prefetched < end; prefetched++) {
            __builtin_prefetch(packed.bits + positions[prefetched] * packed.width / 8);
        }
        for (size_t line = 0; is_close && line < WN_LANES * SPARSE_BITS / 8; line += 64) {
            __builtin_prefetch(packed.bits + positions[index] * packed.width / 8 + PREFETCH_BYTES + line);
        }
        *(wn_u32x16 *)(out + index) = wn_simd_unpack_at(&packed, positions_at(rows, index));
    }
}

WN_INLINE uint32_t run_of(const wn_stream *stream, uint32_t row) {
    const uint64_t earlier_ends = stream->run_ends[row / 64] & ((UINT64_C(1) << (row % 64)) - 1);
    return stream->run_counts[row / 64] + (uint32_t)__builtin_popcountll(earlier_ends);
}

/* Eight rows span at most eight runs, so one permute spreads the runs' numbers over them. */
static void expand_runs_dense(const wn_stream *stream, wn_packed packed, wn_block_rows rows, uint32_t *out) {
    const uint32_t count = (uint32_t)wn_round_up(rows.count, WN_LANES);
    const uint32_t first_run = run_of(stream, rows.first);
    const uint32_t skipped = first_run % WN_LANES;
    _Alignas(64) uint32_t numbers[BUFFER_ROWS];
    unpack_dense(packed, first_run - skipped, run_of(stream, rows.first + count - 1) - first_run + skipped + 1,
                 numbers);

    const uint8_t *ends = (const uint8_t *)stream->run_ends + rows.first / 8;
    const uint32_t *next = numbers + skipped;
#pragma clang loop unroll_count(2)
    for (size_t index = 0; index < count / 8; index++) {
        const uint32_t byte = ends[index];
        *(wn_u32x8 *)(out + 8 * index) = wn_simd_pick_of_eight(next, set_bits_below[byte]);
        next += __builtin_popcount(byte);
    }
}

static void expand_runs_sparse(const wn_stream *stream, wn_packed packed, wn_block_rows rows, uint32_t *out) {
    _Alignas(64) uint32_t runs[BUFFER_ROWS];
    /* Vectorized, it would count bits without the instruction for that. */
#pragma clang loop vectorize(disable) unroll_count(2)
    for (uint32_t index = 0; index < rows.count; index++) runs[index] = run_of(stream, rows.positions[index]);
    memset(runs + rows.count, 0, WN_LANES * sizeof *runs);
    unpack_sparse(packed, (wn_block_rows){.count = rows.count, .positions = runs}, out);
}

static void read_numbers(const wn_stream *stream, wn_packed packed, wn_block_rows rows, uint32_t *out) {
    if (stream->kind == WN_STREAM_RUNS) {
        if (rows.positions) expand_runs_sparse(stream, packed, rows, out);
        else expand_runs_dense(stream, packed, rows, out);
    } else if (rows.positions && packed.width) {
        unpack_sparse(packed, rows, out);
    } else {
        unpack_dense(packed, rows.positions ? 0 : rows.first, rows.count, out);
    }
}

static void decode_32(const wn_stream *stream, wn_block_rows rows, uint32_t *out) {
    read_numbers(stream, stream->low, rows, out);
    const uint32_t *table = (const uint32_t *)stream->table; /* Even entries are the low halves. */
    switch (stream->kind) {
    case WN_STREAM_PACKED:
    case WN_STREAM_RUNS: return;
    case WN_STREAM_DELTA:
        for (uint32_t index = 0; index < rows.count; index += WN_LANES) {
            wn_u32x16 *values = (wn_u32x16 *)(out + index);
            if (rows.positions) *values += wn_simd_gather(table, positions_at(rows, index) / WN_STREAM_FRAME_ROWS * 2);
            else *values += (uint32_t)stream->table[(rows.first + index) / WN_STREAM_FRAME_ROWS];
        }
        return;
    case WN_STREAM_DICTIONARY:
        for (uint32_t index = 0; index < rows.count; index += WN_LANES) {
            wn_u32x16 *values = (wn_u32x16 *)(out + index);
            *values = wn_simd_gather(table, *values * 2);
        }
        return;
    }
}

/* A NULL `high` is all zeros. */
WN_INLINE void widen(const uint32_t *low, const uint32_t *high, uint32_t count, uint64_t base, uint64_t step,
                     int64_t *out) {
    for (uint32_t index = 0; index < count; index += WN_LANES) {
        wn_u64x16 numbers = WN_CONVERT(*(const wn_u32x16 *)(low + index), wn_u64x16);
        if (high) numbers |= WN_CONVERT(*(const wn_u32x16 *)(high + index), wn_u64x16) << 32;
        *(wn_u64x16 *)(out + index) = (step == 1 ? numbers : numbers * step) + base;
    }
}

static void add_frames(const wn_stream *stream, wn_block_rows rows, const uint32_t *numbers, int64_t *out) {
    const uint64_t *table = (const uint64_t *)stream->table;
    if (rows.positions) {
        for (uint32_t index = 0; index < rows.count; index++) {
            // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): vector stores filled the numbers.
            out[index] = (int64_t)(table[rows.positions[index] / WN_STREAM_FRAME_ROWS] + stream->step * numbers[index]);
        }
        return;
    }
    for (uint32_t index = 0; index < rows.count; index += WN_STREAM_FRAME_ROWS) {
        widen(numbers + index, NULL, WN_MIN(rows.count - index, (uint32_t)WN_STREAM_FRAME_ROWS),
              table[(rows.first + index) / WN_STREAM_FRAME_ROWS], stream->step, out + index);
    }
}

static void decode_64(const wn_stream *stream, wn_block_rows rows, int64_t *out) {
    _Alignas(64) uint32_t low[BUFFER_ROWS];
    _Alignas(64) uint32_t high[BUFFER_ROWS];
    read_numbers(stream, (wn_packed){stream->low.bits, stream->low.width, 0, 1}, rows, low);
    switch (stream->kind) {
    case WN_STREAM_PACKED:
    case WN_STREAM_RUNS:
        if (stream->high.width) {
            read_numbers(stream, stream->high, rows, high);
            widen(low, high, rows.count, stream->base, stream->step, out);
        } else {
            widen(low, NULL, rows.count, stream->base, stream->step, out);
        }
        return;
    case WN_STREAM_DELTA: add_frames(stream, rows, low, out); return;
    case WN_STREAM_DICTIONARY: {
        const int64_t *table = stream->table;
        for (size_t index = 0; index < rows.count; index++) out[index] = table[low[index]];
        return;
    }
    }
}

/* One loop for both cases would load from the null pointer under a mask, which is very slow. */
static void join_halves(const int64_t *low, const int64_t *high, uint32_t count, int64_t *restrict out) {
    if (high) {
        for (size_t index = 0; index < count; index++) out[2 * index] = low[index], out[2 * index + 1] = high[index];
    } else {
        for (size_t index = 0; index < count; index++)
            out[2 * index] = low[index], out[2 * index + 1] = low[index] >> 63;
    }
}

static void unscale(const int64_t *scaled, uint32_t count, double scale, bool is_real, double *restrict out) {
    for (size_t index = 0; index < count; index++) out[index] = wn_unscale(scaled[index], scale, is_real);
}

const wn_decode_kernels WN_PER_ISA(wn_decode) = {decode_32, decode_64, join_halves, unscale};
