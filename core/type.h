/* SQL types, single values, and the layouts that hold them in arrays. */
#pragma once

#include "core/error.h"

#include <string.h>

typedef __int128 wn_int128;
typedef unsigned __int128 wn_uint128;
typedef winnow_type wn_type;
typedef winnow_text wn_text;
typedef winnow_interval wn_interval;

#define WN_INT128_MAX ((wn_int128)(~(wn_uint128)0 >> 1))
#define WN_INT128_MIN (-WN_INT128_MAX - 1)
#define WN_EMPTY_RANGE ((wn_range){WN_INT128_MAX, WN_INT128_MIN})
#define WN_FULL_RANGE ((wn_range){WN_INT128_MIN, WN_INT128_MAX})
#define WN_TYPE(type_id) ((wn_type){.id = (type_id)})
#define WN_DECIMAL_TYPE(digits, places) ((wn_type){WINNOW_DECIMAL, (uint8_t)(digits), (uint8_t)(places), 0})

enum { WN_MAX_PRECISION = 38 };

typedef enum {
    WN_LAYOUT_I32,
    WN_LAYOUT_I64,
    WN_LAYOUT_I128,
    WN_LAYOUT_F64,
    WN_LAYOUT_TEXT,
    WN_LAYOUT_INTERVAL,
    WN_LAYOUT_MASK, /* One bit a row. Only in a program's registers. */
} wn_layout;

/* A value that is not NULL. Its type says which member holds it. */
typedef union {
    wn_int128 integer; /* Every type with an integer layout, encoded as winnow_type_id describes. */
    double real;
    wn_text text;
    wn_interval interval;
} wn_value;

typedef struct {
    wn_value value;
    bool is_null;
} wn_datum;

/* Both ends are included. Empty when min > max. */
typedef struct {
    wn_int128 min, max;
} wn_range;

/* The layout that holds every value of the type. Integers may be kept in a narrower one when they all fit. */
wn_layout wn_type_layout(wn_type type);

/* The valid values of a type with an integer layout. Dates and timestamps have no infinities. */
wn_range wn_type_range(wn_type type);

/* 10^exponent, for exponents to WN_MAX_PRECISION. */
wn_int128 wn_power_of_ten(uint32_t exponent);

/* value * 10^exponent. One that overflows stops at an end of the 128 bits, which is beyond every decimal. */
wn_int128 wn_scale_up_saturating(wn_int128 value, uint32_t exponent);

static inline bool wn_type_equal(wn_type a, wn_type b) {
    return a.id == b.id && a.precision == b.precision && a.scale == b.scale && a.length == b.length;
}

static inline bool wn_type_is_integer(wn_type type) {
    return type.id == WINNOW_SMALLINT || type.id == WINNOW_INTEGER || type.id == WINNOW_BIGINT;
}

static inline bool wn_type_is_exact(wn_type type) { return wn_type_is_integer(type) || type.id == WINNOW_DECIMAL; }

static inline bool wn_type_is_float(wn_type type) { return type.id == WINNOW_REAL || type.id == WINNOW_DOUBLE; }

static inline bool wn_type_is_numeric(wn_type type) { return wn_type_is_exact(type) || wn_type_is_float(type); }

static inline bool wn_type_is_string(wn_type type) {
    return type.id == WINNOW_TEXT || type.id == WINNOW_VARCHAR || type.id == WINNOW_CHAR;
}

static inline bool wn_type_is_timestamp(wn_type type) {
    return type.id == WINNOW_TIMESTAMP || type.id == WINNOW_TIMESTAMPTZ;
}

static inline wn_text wn_text_of(const char *string) { return (wn_text){string, __builtin_strlen(string)}; }

static inline size_t wn_round_up(size_t value, size_t unit) { return (value + unit - 1) / unit * unit; }

static inline bool wn_layout_is_integer(wn_layout layout) { return layout <= WN_LAYOUT_I128; }

static inline size_t wn_layout_bytes(wn_layout layout) {
    if (layout == WN_LAYOUT_I32) return 4;
    return layout == WN_LAYOUT_I64 || layout == WN_LAYOUT_F64 ? 8 : 16;
}

static inline bool wn_range_contains(wn_range outer, wn_range inner) {
    return inner.min > inner.max || (inner.min >= outer.min && inner.max <= outer.max);
}

/* For a type with an integer layout. */
static inline bool wn_type_holds(wn_type type, wn_int128 value) {
    return wn_range_contains(wn_type_range(type), (wn_range){value, value});
}

static inline wn_range wn_range_intersect(wn_range a, wn_range b) {
    return (wn_range){WN_MAX(a.min, b.min), WN_MIN(a.max, b.max)};
}

static inline wn_range wn_range_hull(wn_range a, wn_range b) {
    return (wn_range){WN_MIN(a.min, b.min), WN_MAX(a.max, b.max)};
}

/* One less than the number of values in a range that is not empty. */
static inline wn_uint128 wn_range_span(wn_range range) { return (wn_uint128)range.max - (wn_uint128)range.min; }

/* The narrowest integer layout that holds the range. */
static inline wn_layout wn_range_layout(wn_range range) {
    if (wn_range_contains((wn_range){INT32_MIN, INT32_MAX}, range)) return WN_LAYOUT_I32;
    return wn_range_contains((wn_range){INT64_MIN, INT64_MAX}, range) ? WN_LAYOUT_I64 : WN_LAYOUT_I128;
}
