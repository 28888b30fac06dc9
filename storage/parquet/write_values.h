/* The values of a column chunk that is being written, as Parquet stores them. */
#pragma once

#include "storage/files/encoder.h"
#include "storage/parquet/kernels.h"
#include "storage/parquet/metadata.h"

/* The column's element of the schema. It is always optional. */
wn_parquet_schema_element wn_parquet_element_for(const wn_export_column *column);

typedef struct {
    const wn_parquet_kernels *kernels;
    wn_type type;
    wn_parquet_physical physical;
    uint32_t width; /* In bytes; 0 for BYTE_ARRAY. */
    uint32_t row_count, value_count;
    const uint64_t *validity; /* NULL when no row is NULL. */
    /* One of these holds those that are not NULL. */
    const int64_t *words; /* Up to eight bytes, in the low ones. */
    const wn_text *strings;
    wn_range range; /* Of a chunk's words. */
} wn_parquet_values;

winnow_status wn_parquet_values_gather(wn_arena *arena, const wn_parquet_kernels *kernels,
                                       const wn_export_column *column, const wn_export_segment *segment,
                                       wn_parquet_values *values, winnow_error *err);

/* Without a length. */
static inline wn_text wn_parquet_value_bytes(const wn_parquet_values *values, uint32_t index) {
    return values->words ? (wn_text){(const char *)&values->words[index], values->width} : values->strings[index];
}

/* Of the values in [first, end) in the PLAIN encoding, which may write a word beyond them. */
size_t wn_parquet_plain_bytes(const wn_parquet_values *values, uint32_t first, uint32_t end);
uint8_t *wn_parquet_write_plain(const wn_parquet_values *values, uint32_t first, uint32_t end, uint8_t *out);

/* By the indexes of values. */
typedef struct {
    bool is_known; /* Not without a value other than NaN, nor for a type without an order. */
    uint32_t least, greatest, nan_count;
} wn_parquet_extremes;

/* Of [first, end), or of those places in `indexes` if that is not NULL. */
wn_parquet_extremes wn_parquet_find_extremes(const wn_parquet_values *values, const uint32_t *indexes, uint32_t first,
                                             uint32_t end);

/* Sets the bounds and their exactness, and marks them present. Long strings are cut. They are copies, in the arena. */
winnow_status wn_parquet_set_bounds(wn_arena *arena, const wn_parquet_values *values, wn_parquet_extremes extremes,
                                    wn_parquet_statistics *statistics, winnow_error *err);
