/* Parquet packs bits just as blocks do, so the same unpacking serves. */
#include "storage/parquet/kernels.h"

#include "core/simd.h"
#include "core/vector.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef __attribute__((aligned(1), may_alias)) uint32_t any_32;
typedef __attribute__((aligned(1), may_alias)) uint64_t any_64;
typedef __attribute__((aligned(1), may_alias)) wn_uint128 any_128;

enum { DELTA_PIECE = 256, BITS_AT_ONCE = 56, STRIP_VALUES = 1024 };

WN_INLINE uint64_t bits_at(const uint8_t *bits, uint64_t index, uint32_t width) {
    const uint64_t bit = index * width;
    return (uint64_t)(*(const any_128 *)(bits + bit / 8) >> bit % 8 & (((wn_uint128)1 << width) - 1));
}

WN_INLINE void unpack_inline(const uint8_t *bits, uint32_t width, uint32_t count, uint32_t *out) {
    if (wn_packed_width_for(width) != width) {
        for (uint32_t i = 0; i < count; i++) out[i] = (uint32_t)bits_at(bits, i, width);
        return;
    }
    const wn_packed packed = {bits, width, 0, 1};
    for (uint32_t i = 0; i < count; i += WN_LANES) *(wn_u32x16 *)(out + i) = wn_simd_unpack(&packed, i);
}

static void unpack(const uint8_t *bits, uint32_t width, uint32_t count, uint32_t *out) {
    unpack_inline(bits, width, count, out);
}

typedef struct {
    uint32_t count;
    const uint8_t *bits; /* NULL when the number repeats. */
    uint32_t number;
} run;

/* Cut to the numbers that are left, since writers may drop the padding of the last run. Empty at a fault. */
WN_INLINE run take_run(wn_byte_cursor *in, uint32_t width, uint32_t left) {
    const uint64_t header = wn_cursor_varint(in);
    const uint64_t length = WN_MIN(header >> 1, left);
    run taken = {(uint32_t)length};
    if (header & 1) {
        taken.count = (uint32_t)WN_MIN(8 * length, left);
        taken.bits = wn_cursor_take(in, ((uint64_t)taken.count * width + 7) / 8);
    } else {
        const uint8_t *bytes = wn_cursor_take(in, (width + 7) / 8);
        if (bytes) taken.number = *(const any_32 *)bytes & wn_packed_mask((width + 7) / 8 * 8);
    }
    return in->is_broken ? (run){0} : taken;
}

static void decode_hybrid(wn_byte_cursor *in, uint32_t width, uint32_t count, uint32_t *out) {
    wn_byte_cursor local = *in;
    for (uint32_t done = 0; done < count && !local.is_broken;) {
        const run taken = take_run(&local, width, count - done);
        if (taken.bits) unpack_inline(taken.bits, width, taken.count, out + done);
        for (uint32_t i = 0; !taken.bits && i < taken.count; i += WN_LANES)
            *(wn_u32x16 *)(out + done + i) = taken.number;
        done += taken.count;
    }
    *in = local;
}

static uint32_t decode_bits(wn_byte_cursor *in, uint32_t count, uint64_t *bits) {
    uint32_t set_count = 0;
    for (uint32_t done = 0; done < count && !in->is_broken;) {
        const run taken = take_run(in, 1, count - done);
        if (taken.number > 1) wn_cursor_break(in);
        for (uint32_t i = 0; (taken.bits || taken.number) && i < taken.count; i += BITS_AT_ONCE) {
            const uint64_t all = (UINT64_C(1) << WN_MIN(taken.count - i, BITS_AT_ONCE)) - 1;
            const uint64_t word = taken.bits ? *(const any_64 *)(taken.bits + i / 8) & all : all;
            const wn_uint128 placed = (wn_uint128)word << (done + i) % 64;
            bits[(done + i) / 64] |= (uint64_t)placed;
            bits[(done + i) / 64 + 1] |= (uint64_t)(placed >> 64);
            set_count += (uint32_t)__builtin_popcountll(word);
        }
        done += taken.count;
    }
    return set_count;
}

WN_INLINE void put(void *out, uint32_t size_bytes, size_t index, uint64_t number) {
    if (size_bytes == 1) ((uint8_t *)out)[index] = (uint8_t)number;
    else if (size_bytes == 2) ((uint16_t *)out)[index] = (uint16_t)number;
    else if (size_bytes == 4) ((uint32_t *)out)[index] = (uint32_t)number;
    else ((uint64_t *)out)[index] = number;
}

/* Gives the last value. */
WN_INLINE uint64_t add_miniblock(const uint8_t *bits, uint32_t width, uint32_t count, uint64_t value, uint64_t least,
                                 uint32_t size_bytes, void *out) {
    uint32_t deltas[DELTA_PIECE + WN_LANES];
    for (uint32_t i = 0; width > 32 && i < count; i++)
        put(out, size_bytes, i, value += least + bits_at(bits, i, width));
    for (uint32_t first = 0; width <= 32 && first < count; first += DELTA_PIECE) {
        const uint32_t piece = WN_MIN(count - first, DELTA_PIECE);
        unpack_inline(bits + (size_t)first / 8 * width, width, piece, deltas);
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): vector stores filled the deltas.
        for (uint32_t i = 0; i < piece; i++) put(out, size_bytes, first + i, value += least + deltas[i]);
    }
    return value;
}

WN_INLINE void decode_deltas_of(wn_byte_cursor *in, uint32_t size_bytes, uint32_t count, char *out) {
    const uint64_t block_size = wn_cursor_varint(in);
    const uint64_t miniblock_count = wn_cursor_varint(in);
    const uint64_t stored_count = wn_cursor_varint(in);
    uint64_t value = (uint64_t)wn_cursor_zigzag(in);
    const uint64_t miniblock_size = miniblock_count ? block_size / miniblock_count : 0;
    if (miniblock_size == 0 || miniblock_size % 8 || block_size > INT32_MAX || stored_count < count)
        wn_cursor_break(in);
    put(out, size_bytes, 0, value);
    for (uint32_t done = 1; done < count && !in->is_broken;) {
        const uint64_t least = (uint64_t)wn_cursor_zigzag(in);
        const uint8_t *widths = wn_cursor_take(in, miniblock_count);
        for (uint64_t i = 0; widths && i < miniblock_count && done < count; i++) {
            const uint32_t taken = (uint32_t)WN_MIN(miniblock_size, count - done);
            if (widths[i] > 64 || ((uint64_t)taken * widths[i] + 7) / 8 > wn_cursor_left(in)) {
                wn_cursor_break(in);
                return;
            }
            value =
                add_miniblock(in->next, widths[i], taken, value, least, size_bytes, out + (size_t)done * size_bytes);
            wn_cursor_take(in, WN_MIN(miniblock_size / 8 * widths[i], wn_cursor_left(in)));
            done += taken;
        }
    }
}

static void decode_deltas(wn_byte_cursor *in, uint32_t size_bytes, uint32_t count, void *out) {
    if (size_bytes == 4) decode_deltas_of(in, 4, count, out);
    else decode_deltas_of(in, 8, count, out);
}

WN_INLINE void join_words(const uint8_t *streams, uint32_t size_bytes, size_t count, uint8_t *restrict out) {
    for (size_t i = 0; i < count; i++) {
        uint64_t word = 0;
        for (size_t byte = 0; byte < size_bytes; byte++) word |= (uint64_t)streams[byte * count + i] << 8 * byte;
        put(out, size_bytes, i, word);
    }
}

static void join_streams(const uint8_t *streams, uint32_t size_bytes, uint32_t count, uint8_t *out) {
    if (size_bytes == 4) {
        join_words(streams, 4, count, out);
    } else if (size_bytes == 8) {
        join_words(streams, 8, count, out);
    } else {
        for (size_t i = 0; i < count; i++) {
            for (size_t byte = 0; byte < size_bytes; byte++) out[i * size_bytes + byte] = streams[byte * count + i];
        }
    }
}

#define MEASURE(type, stored)                                     \
    do {                                                          \
        type min = (type) * (const stored *)values;               \
        type max = min;                                           \
        for (size_t i = 0; i < count; i++) {                      \
            const type value = (type)((const stored *)values)[i]; \
            min = WN_MIN(min, value);                             \
            max = WN_MAX(max, value);                             \
        }                                                         \
        return (wn_range){min, max};                              \
    } while (0)

static wn_range measure(wn_layout layout, const void *values, uint32_t count) {
    if (layout == WN_LAYOUT_I32) MEASURE(int32_t, any_32);
    if (layout == WN_LAYOUT_I64) MEASURE(int64_t, any_64);
    MEASURE(wn_int128, any_128);
}

WN_INLINE void narrow_to(wn_layout layout, const void *values, size_t count, uint64_t base, uint32_t size_bytes,
                         void *restrict out) {
    if (layout == WN_LAYOUT_I32) {
        for (size_t i = 0; i < count; i++) put(out, size_bytes, i, ((const any_32 *)values)[i] - (uint32_t)base);
    } else if (layout == WN_LAYOUT_I64) {
        for (size_t i = 0; i < count; i++) put(out, size_bytes, i, ((const any_64 *)values)[i] - base);
    } else {
        for (size_t i = 0; i < count; i++) put(out, size_bytes, i, ((const any_64 *)values)[2 * i] - base);
    }
}

/* Writes a few bytes beyond them. */
WN_INLINE void store_three_bytes_each(wn_u32x16 numbers, char *out) {
    typedef WN_VECTOR_OF(uint8_t, 16) bytes;
    for (size_t quarter = 0; quarter < 4; quarter++) {
        const bytes four = ((const bytes *)&numbers)[quarter];
        *(bytes *)(out + 12 * quarter) =
            __builtin_shufflevector(four, four, 0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0);
    }
}

static void narrow_to_three(wn_layout layout, const char *values, size_t count, uint64_t base, char *out) {
    uint32_t numbers[STRIP_VALUES] = {0};
    for (size_t first = 0; first < count; first += STRIP_VALUES) {
        const size_t taken = WN_MIN(count - first, STRIP_VALUES);
        narrow_to(layout, values + first * wn_layout_bytes(layout), taken, base, 4, numbers);
        for (size_t i = 0; i < taken; i += WN_LANES)
            store_three_bytes_each(*(const wn_u32x16 *)(numbers + i), out + 3 * (first + i));
    }
}

static void narrow(wn_layout layout, const void *values, uint32_t count, uint64_t base, uint32_t size_bytes,
                   void *out) {
    if (size_bytes == 1) narrow_to(layout, values, count, base, 1, out);
    else if (size_bytes == 2) narrow_to(layout, values, count, base, 2, out);
    else if (size_bytes == 3) narrow_to_three(layout, values, count, base, out);
    else if (size_bytes == 4) narrow_to(layout, values, count, base, 4, out);
    else narrow_to(layout, values, count, base, 8, out);
}

/* The output may be the indexes themselves when values are of 4 bytes. */
static void gather(const void *table, uint32_t size_bytes, const uint32_t *indexes, uint32_t count, void *out) {
    if (size_bytes == 4) {
        size_t i = 0;
        for (; i + WN_LANES <= count; i += WN_LANES)
            *(wn_u32x16 *)((any_32 *)out + i) = wn_simd_load_each(table, 4, *(const wn_u32x16 *)(indexes + i));
        for (; i < count; i++) ((any_32 *)out)[i] = ((const any_32 *)table)[indexes[i]];
    } else if (size_bytes == 8) {
        for (size_t i = 0; i < count; i++) ((any_64 *)out)[i] = ((const any_64 *)table)[indexes[i]];
    } else {
        for (size_t i = 0; i < count; i++) ((any_128 *)out)[i] = ((const any_128 *)table)[indexes[i]];
    }
}

WN_INLINE void gather_narrow_to(const uint32_t *table, const uint32_t *indexes, size_t count, uint32_t base,
                                uint32_t size_bytes, char *out) {
    typedef WN_VECTOR_OF(uint8_t, WN_LANES) bytes;
    typedef WN_VECTOR_OF(uint16_t, WN_LANES) halves;
    size_t i = 0;
    for (; i + WN_LANES <= count; i += WN_LANES) {
        const wn_u32x16 values = wn_simd_load_each((const uint8_t *)table, 4, *(const wn_u32x16 *)(indexes + i)) - base;
        if (size_bytes == 1) *(bytes *)(out + i) = WN_CONVERT(values, bytes);
        else if (size_bytes == 2) *(halves *)(out + 2 * i) = WN_CONVERT(values, halves);
        else if (size_bytes == 3) store_three_bytes_each(values, out + 3 * i);
        else *(wn_u32x16 *)(out + 4 * i) = values;
    }
    for (; i < count; i++) memcpy(out + i * size_bytes, &(uint32_t){table[indexes[i]] - base}, size_bytes);
}

/* A strip's indexes are checked and looked up while they are in the first-level cache. */
static bool gather_narrow(const uint32_t *table, uint32_t table_count, const uint32_t *indexes, uint32_t count,
                          uint32_t base, uint32_t size_bytes, void *out) {
    for (size_t first = 0; first < count; first += STRIP_VALUES) {
        const uint32_t taken = (uint32_t)WN_MIN(count - first, STRIP_VALUES);
        uint32_t largest = 0;
        for (size_t i = 0; i < taken; i++) largest = WN_MAX(largest, indexes[first + i]);
        if (largest >= table_count) return false;
        char *strip = (char *)out + first * size_bytes;
        if (size_bytes == 1) gather_narrow_to(table, indexes + first, taken, base, 1, strip);
        else if (size_bytes == 2) gather_narrow_to(table, indexes + first, taken, base, 2, strip);
        else if (size_bytes == 3) gather_narrow_to(table, indexes + first, taken, base, 3, strip);
        else if (size_bytes == 4) gather_narrow_to(table, indexes + first, taken, base, 4, strip);
    }
    return true;
}

static void map_codes(const uint32_t *table, uint32_t table_count, const uint32_t *indexes, uint32_t count,
                      uint32_t *out) {
    if (table_count > WN_SMALL_CODE_TABLE) {
        gather(table, 4, indexes, count, out);
        return;
    }
    typedef WN_VECTOR_OF(uint8_t, 8) bytes;
    for (uint32_t i = 0; i < count; i += 8) {
        const bytes choices = WN_CONVERT(*(const wn_u32x8 *)(indexes + i) % WN_SMALL_CODE_TABLE, bytes);
        *(wn_u32x8 *)(out + i) = wn_simd_pick_of_eight(table, __builtin_bit_cast(uint64_t, choices));
    }
}

static void spread_32(const any_32 *values, const uint64_t *bits, uint32_t row_count, uint32_t filler, uint32_t *out) {
    const wn_u32x16 lane_bits = (wn_u32x16)1 << WN_LANE_NUMBERS;
    for (uint32_t row = 0; row < row_count; row += WN_LANES) {
        const uint32_t mask = (uint32_t)(bits[row / 64] >> row % 64) & WN_ALL_LANES;
        const wn_packed next = {(const uint8_t *)values, 32, 0, 1};
        const wn_u32x16 taken = wn_simd_unpack_at(&next, wn_simd_count_bits((lane_bits - 1) & mask));
        const wn_u32x16 is_set = (wn_u32x16)((lane_bits & mask) != 0);
        *(wn_u32x16 *)(out + row) = (taken & is_set) | (filler & ~is_set);
        values += __builtin_popcount(mask);
    }
}

WN_INLINE void spread_wide(const char *values, size_t size_bytes, const uint64_t *bits, uint32_t row_count,
                           const void *filler, char *out) {
    for (size_t row = 0; row < row_count; row++) {
        const bool is_set = wn_bit_get(bits, row);
        memcpy(out + row * size_bytes, __builtin_unpredictable(is_set) ? values : filler, size_bytes);
        values += is_set * size_bytes;
    }
}

static void spread(const void *values, uint32_t size_bytes, const uint64_t *bits, uint32_t row_count,
                   const void *filler, void *out) {
    if (size_bytes == 4) spread_32(values, bits, row_count, *(const any_32 *)filler, out);
    else if (size_bytes == 8) spread_wide(values, 8, bits, row_count, filler, out);
    else spread_wide(values, 16, bits, row_count, filler, out);
}

static void insert_hashes(wn_parquet_bloom bloom, const uint64_t *hashes, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) wn_parquet_bloom_insert(bloom, hashes[i]);
}

__attribute__((flatten)) static void hash_words(const int64_t *words, uint32_t size_bytes, uint32_t count,
                                                uint64_t *hashes) {
#pragma clang loop vectorize(disable)
    for (uint32_t i = 0; i < count; i++) {
        const int64_t word = words[i];
        hashes[i] = size_bytes == 4 ? XXH64(&word, 4, 0) : XXH64(&word, 8, 0);
    }
}

const wn_parquet_kernels WN_PER_ISA(wn_parquet_loops) = {
    decode_hybrid, decode_bits,   decode_deltas, unpack, join_streams,  measure,   narrow,
    gather,        gather_narrow, map_codes,     spread, insert_hashes, hash_words};
