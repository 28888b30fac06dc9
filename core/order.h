/* The one order and the one hash of each type. Floats and intervals are compared, hashed and bounded as their
 * order keys: integers that are equal exactly when SQL says that the values are. Text compares bytewise. */
#pragma once

#include "core/type.h"

/* -0 equals 0, and every NaN equals every other and is above infinity. */
static inline int64_t wn_float_key(double value) {
    const int64_t bits = value != value ? INT64_C(0x7FF8000000000000) : __builtin_bit_cast(int64_t, value + 0.0);
    return bits ^ (int64_t)((uint64_t)(bits >> 63) >> 1);
}

static inline double wn_float_of_key(int64_t key) {
    return __builtin_bit_cast(double, key ^ (int64_t)((uint64_t)(key >> 63) >> 1));
}

/* A month counts as 30 days. */
static inline wn_int128 wn_interval_key(wn_interval value) {
    return (wn_int128)((int64_t)value.months * 30 + value.days) * 86400000000 + value.microseconds;
}

/* For every layout but text. */
static inline wn_int128 wn_order_key(wn_layout layout, wn_value value) {
    if (layout == WN_LAYOUT_F64) return wn_float_key(value.real);
    return layout == WN_LAYOUT_INTERVAL ? wn_interval_key(value.interval) : value.integer;
}

static inline bool wn_text_equal(wn_text a, wn_text b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline int wn_text_compare(wn_text a, wn_text b) {
    const size_t shared = WN_MIN(a.size, b.size);
    const int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static inline int wn_value_compare(wn_layout layout, wn_value a, wn_value b) {
    if (layout == WN_LAYOUT_TEXT) return wn_text_compare(a.text, b.text);
    const wn_int128 left = wn_order_key(layout, a);
    const wn_int128 right = wn_order_key(layout, b);
    return (left > right) - (left < right);
}

/* Inline and without branches, because kernels run it on vectors. Sketches in database files depend on it. */
static inline uint64_t wn_hash_integer(int64_t key) {
    uint64_t hash = (uint64_t)key * UINT64_C(0x9E3779B97F4A7C15);
    hash = (hash ^ (hash >> 32)) * UINT64_C(0xD6E8FEB86659FD93);
    return hash ^ (hash >> 32);
}

/* Folds a wide integer into one that can be hashed. A value that fits 64 bits stays itself. */
static inline int64_t wn_fold_wide(wn_int128 key) {
    return (int64_t)((uint64_t)key ^ wn_hash_integer((int64_t)(key >> 64) ^ ((int64_t)key >> 63)));
}

uint64_t wn_hash_text(wn_text text);

/* As grouping compares: NULLs are equal. */
static inline bool wn_datums_equal(wn_layout layout, wn_datum a, wn_datum b) {
    return a.is_null == b.is_null && (a.is_null || wn_value_compare(layout, a.value, b.value) == 0);
}

static inline uint64_t wn_value_hash(wn_layout layout, wn_value value) {
    if (layout == WN_LAYOUT_TEXT) return wn_hash_text(value.text);
    return wn_hash_integer(wn_fold_wide(wn_order_key(layout, value)));
}
