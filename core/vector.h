/* Columns of values in memory, and relations made of them. */
#pragma once

#include "core/arena.h"
#include "core/type.h"

enum {
    WN_BATCH_ROWS = 2048, /* Rows that kernels take at once, and that a block's finest bounds cover. */
    WN_LANES = 16,
};

/* Distinct texts, in no order. Codes compare only when they index the same wn_dictionary. */
typedef struct {
    const wn_text *entries;
    uint32_t count;
} wn_dictionary;

/* Values and validity have room for the row count rounded up to a multiple of 64, and for at least 64 rows.
 * A NULL row's value is unspecified, but its code is within the dictionary. */
typedef struct {
    wn_layout layout;
    void *values;
    uint64_t *validity;              /* A set bit means not NULL. NULL when no row is NULL. */
    const wn_dictionary *dictionary; /* When set, the values are 32-bit codes of text. */
    wn_range range;                  /* Integer layouts: holds every value that is not NULL. */
} wn_vector;

typedef struct {
    wn_vector *vectors;
    uint32_t vector_count;
    uint32_t row_count;
} wn_relation;

static inline uint32_t wn_batch_count(uint32_t row_count) { return (row_count + WN_BATCH_ROWS - 1) / WN_BATCH_ROWS; }

static inline uint32_t wn_batch_size(uint32_t row_count, uint32_t batch) {
    return WN_MIN(row_count - batch * WN_BATCH_ROWS, (uint32_t)WN_BATCH_ROWS);
}

static inline size_t wn_padded_rows(size_t row_count) { return (row_count | 63) + 1; }
static inline size_t wn_words_for_bits(size_t bit_count) { return (bit_count + 63) / 64; }
static inline bool wn_bit_get(const uint64_t *bits, size_t index) { return bits[index / 64] >> (index % 64) & 1; }
static inline void wn_bit_set(uint64_t *bits, size_t index) { bits[index / 64] |= UINT64_C(1) << (index % 64); }
static inline void wn_bit_clear(uint64_t *bits, size_t index) { bits[index / 64] &= ~(UINT64_C(1) << (index % 64)); }

static inline wn_value wn_array_get(wn_layout layout, const void *values, size_t index) {
    if (layout == WN_LAYOUT_I32) return (wn_value){.integer = ((const int32_t *)values)[index]};
    if (layout == WN_LAYOUT_I64) return (wn_value){.integer = ((const int64_t *)values)[index]};
    if (layout == WN_LAYOUT_F64) return (wn_value){.real = ((const double *)values)[index]};
    return ((const wn_value *)values)[index];
}

static inline void wn_array_set(wn_layout layout, void *values, size_t index, wn_value value) {
    if (layout == WN_LAYOUT_I32) ((int32_t *)values)[index] = (int32_t)value.integer;
    else if (layout == WN_LAYOUT_I64) ((int64_t *)values)[index] = (int64_t)value.integer;
    else if (layout == WN_LAYOUT_F64) ((double *)values)[index] = value.real;
    else ((wn_value *)values)[index] = value;
}

static inline bool wn_vector_is_null(const wn_vector *vector, size_t row) {
    return vector->validity && !wn_bit_get(vector->validity, row);
}

/* These two look through the dictionary. This one is for a row that is not NULL. */
static inline wn_text wn_vector_text(const wn_vector *vector, size_t row) {
    if (vector->dictionary) return vector->dictionary->entries[((const uint32_t *)vector->values)[row]];
    return ((const wn_text *)vector->values)[row];
}

static inline wn_datum wn_vector_get(const wn_vector *vector, size_t row) {
    if (wn_vector_is_null(vector, row)) return (wn_datum){.is_null = true};
    const wn_value value = wn_array_get(vector->layout, vector->values, row);
    if (!vector->dictionary) return (wn_datum){.value = value};
    return (wn_datum){.value.text = vector->dictionary->entries[(size_t)value.integer]};
}

/* For vectors from wn_vector_create. Text is borrowed, not copied. */
static inline void wn_vector_set(const wn_vector *vector, size_t row, wn_datum datum) {
    wn_array_set(vector->layout, vector->values, row, datum.is_null ? (wn_value){0} : datum.value);
    if (datum.is_null) wn_bit_clear(vector->validity, row);
    else wn_bit_set(vector->validity, row);
}

/* A vector in the type's own layout and range, with every row NULL and zero. */
winnow_status wn_vector_create(wn_arena *arena, wn_type type, size_t row_count, wn_vector *vector, winnow_error *err);

/* Rows [first_row, first_row + row_count) in the type's own layout, without a dictionary, and with the text of NULL
 * rows empty. first_row is a multiple of 64. Shares the source's memory where it can. */
winnow_status wn_vector_flatten(wn_arena *arena, wn_type type, const wn_vector *source, size_t first_row,
                                size_t row_count, wn_vector *flat, winnow_error *err);

winnow_status wn_text_copy(wn_arena *arena, wn_text source, wn_text *copy, winnow_error *err);
