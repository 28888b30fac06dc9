/* A legacy converted type is first respelled as the logical type that it stands for. */
#include "storage/parquet/types.h"

#include "core/order.h"
#include "core/values/calendar.h"
#include "core/values/number.h"

#include <math.h>

enum { JULIAN_DAY_OF_1970 = 2440588, INTERVAL_BYTES = 12, UUID_BYTES = 16 };

static wn_parquet_logical_type logical_type_of(const wn_parquet_schema_element *element) {
    if (WN_HAS(*element, WN_ELEMENT_LOGICAL_TYPE) &&
        (element->logical_type.present || !WN_HAS(*element, WN_ELEMENT_CONVERTED_TYPE)))
        return element->logical_type;
    const int32_t converted = WN_HAS(*element, WN_ELEMENT_CONVERTED_TYPE) ? element->converted_type : -1;
    wn_parquet_logical_type logical = {.decimal = {0, element->scale, element->precision}};
    if (converted == WN_CONVERTED_UTF8 || converted == WN_CONVERTED_ENUM || converted == WN_CONVERTED_JSON) {
        logical.present = WN_THRIFT_FIELD(WN_LOGICAL_STRING);
    } else if (converted == WN_CONVERTED_DECIMAL || converted == WN_CONVERTED_DATE) {
        logical.present = WN_THRIFT_FIELD(converted == WN_CONVERTED_DATE ? WN_LOGICAL_DATE : WN_LOGICAL_DECIMAL);
    } else if (converted >= WN_CONVERTED_TIME_MILLIS && converted <= WN_CONVERTED_TIMESTAMP_MICROS) {
        logical.present =
            WN_THRIFT_FIELD(converted <= WN_CONVERTED_TIME_MICROS ? WN_LOGICAL_TIME : WN_LOGICAL_TIMESTAMP);
        logical.time.unit = WN_PARQUET_MILLIS + (converted - WN_CONVERTED_TIME_MILLIS) % 2;
    } else if (converted >= WN_CONVERTED_UINT_8 && converted <= WN_CONVERTED_INT_64) {
        logical.present = WN_THRIFT_FIELD(WN_LOGICAL_INTEGER);
        logical.integer = (wn_parquet_int_type){0, (int8_t)(8 << (converted - WN_CONVERTED_UINT_8) % 4),
                                                converted >= WN_CONVERTED_INT_8};
    }
    return logical;
}

static void become(wn_parquet_type *type, wn_type sql, wn_parquet_conversion conversion, wn_layout layout) {
    *type = (wn_parquet_type){sql, type->physical, type->size_bytes, conversion, layout};
}

static bool is_integer(const wn_parquet_type *type) {
    return type->physical == WN_PARQUET_INT32 || type->physical == WN_PARQUET_INT64;
}

static bool is_fixed_of(const wn_parquet_type *type, uint32_t size_bytes) {
    return type->physical == WN_PARQUET_FIXED_LEN_BYTE_ARRAY && type->size_bytes == size_bytes;
}

static void annotate_integer(wn_parquet_type *type, wn_parquet_int_type integer) {
    const int bits = integer.bit_width + !integer.is_signed;
    if (type->physical == WN_PARQUET_INT64) {
        if (integer.is_signed) become(type, type->sql, WN_CONVERT_NOTHING, WN_LAYOUT_I64);
        else become(type, WN_DECIMAL_TYPE(20, 0), WN_CONVERT_UNSIGNED, WN_LAYOUT_I128);
    } else if (bits > 32 && !integer.is_signed) {
        become(type, WN_TYPE(WINNOW_BIGINT), WN_CONVERT_UNSIGNED, WN_LAYOUT_I64);
    } else {
        become(type, WN_TYPE(bits <= 16 ? WINNOW_SMALLINT : WINNOW_INTEGER), WN_CONVERT_NOTHING, WN_LAYOUT_I32);
    }
}

/* A column of more than 38 digits can be read as long as its values have no more. */
static bool annotate_decimal(wn_parquet_type *type, wn_parquet_decimal_type decimal) {
    if (decimal.precision < 1 || decimal.scale < 0 || decimal.scale > WN_MAX_PRECISION) return false;
    const wn_type sql =
        WN_DECIMAL_TYPE(WN_MIN(WN_MAX(decimal.precision, decimal.scale), WN_MAX_PRECISION), decimal.scale);
    const bool is_short = type->size_bytes > 0 && type->size_bytes <= 8;
    if (is_integer(type)) become(type, sql, WN_CONVERT_NOTHING, type->layout);
    else if (type->layout == WN_LAYOUT_TEXT)
        become(type, sql, WN_CONVERT_BIG_ENDIAN, is_short ? WN_LAYOUT_I64 : WN_LAYOUT_I128);
    return true;
}

static void annotate_time(wn_parquet_type *type, wn_parquet_time_type time, winnow_type_id id) {
    if (time.unit == WN_PARQUET_MILLIS && is_integer(type))
        become(type, WN_TYPE(id), WN_CONVERT_MILLISECONDS, WN_LAYOUT_I64);
    else if (type->physical == WN_PARQUET_INT64 && (time.unit == WN_PARQUET_MICROS || time.unit == WN_PARQUET_NANOS))
        become(type, WN_TYPE(id), time.unit == WN_PARQUET_NANOS ? WN_CONVERT_NANOSECONDS : WN_CONVERT_NOTHING,
               WN_LAYOUT_I64);
}

static bool annotate(wn_parquet_type *type, wn_parquet_logical_type logical) {
    if (WN_HAS(logical, WN_LOGICAL_DECIMAL)) return annotate_decimal(type, logical.decimal);
    if (WN_HAS(logical, WN_LOGICAL_STRING) || WN_HAS(logical, WN_LOGICAL_ENUM) || WN_HAS(logical, WN_LOGICAL_JSON)) {
        if (type->layout == WN_LAYOUT_TEXT) become(type, WN_TYPE(WINNOW_TEXT), WN_CONVERT_BYTES, WN_LAYOUT_TEXT);
    } else if (WN_HAS(logical, WN_LOGICAL_INTEGER) && is_integer(type)) {
        annotate_integer(type, logical.integer);
    } else if (WN_HAS(logical, WN_LOGICAL_DATE) && type->physical == WN_PARQUET_INT32) {
        become(type, WN_TYPE(WINNOW_DATE), WN_CONVERT_NOTHING, WN_LAYOUT_I32);
    } else if (WN_HAS(logical, WN_LOGICAL_TIME)) {
        annotate_time(type, logical.time, WINNOW_TIME);
    } else if (WN_HAS(logical, WN_LOGICAL_TIMESTAMP)) {
        annotate_time(type, logical.time, logical.time.is_adjusted_to_utc ? WINNOW_TIMESTAMPTZ : WINNOW_TIMESTAMP);
    } else if (WN_HAS(logical, WN_LOGICAL_UUID) && is_fixed_of(type, UUID_BYTES)) {
        become(type, WN_TYPE(WINNOW_UUID), WN_CONVERT_UUID, WN_LAYOUT_I128);
    } else if (WN_HAS(logical, WN_LOGICAL_FLOAT16) && is_fixed_of(type, 2)) {
        become(type, WN_TYPE(WINNOW_REAL), WN_CONVERT_FLOAT16, WN_LAYOUT_F64);
    }
    type->is_always_null = WN_HAS(logical, WN_LOGICAL_ALWAYS_NULL);
    return true;
}

bool wn_parquet_type_of(const wn_parquet_schema_element *element, bool binary_as_string, wn_parquet_type *type) {
    static const wn_parquet_type plain[] = {
        {{WINNOW_BOOLEAN}, WN_PARQUET_BOOLEAN, 4, WN_CONVERT_NOTHING, WN_LAYOUT_I32},
        {{WINNOW_INTEGER}, WN_PARQUET_INT32, 4, WN_CONVERT_NOTHING, WN_LAYOUT_I32},
        {{WINNOW_BIGINT}, WN_PARQUET_INT64, 8, WN_CONVERT_NOTHING, WN_LAYOUT_I64},
        {{WINNOW_TIMESTAMP}, WN_PARQUET_INT96, 12, WN_CONVERT_INT96, WN_LAYOUT_I64},
        {{WINNOW_REAL}, WN_PARQUET_FLOAT, 4, WN_CONVERT_FLOAT, WN_LAYOUT_F64},
        {{WINNOW_DOUBLE}, WN_PARQUET_DOUBLE, 8, WN_CONVERT_NOTHING, WN_LAYOUT_F64},
        {{WINNOW_BYTEA}, WN_PARQUET_BYTE_ARRAY, 0, WN_CONVERT_BYTES, WN_LAYOUT_TEXT},
        {{WINNOW_BYTEA}, WN_PARQUET_FIXED_LEN_BYTE_ARRAY, 0, WN_CONVERT_BYTES, WN_LAYOUT_TEXT},
    };
    if (!WN_HAS(*element, WN_ELEMENT_TYPE) || (uint32_t)element->type >= WN_COUNT_OF(plain)) return false;
    *type = plain[element->type];
    if (type->physical == WN_PARQUET_FIXED_LEN_BYTE_ARRAY) {
        if (element->type_length < 1) return false;
        type->size_bytes = (uint32_t)element->type_length;
    }
    const bool is_converted = WN_HAS(*element, WN_ELEMENT_CONVERTED_TYPE);
    type->has_unknown_order = is_converted || WN_HAS(*element, WN_ELEMENT_LOGICAL_TYPE);
    if (binary_as_string && type->physical == WN_PARQUET_BYTE_ARRAY && !type->has_unknown_order)
        type->sql = WN_TYPE(WINNOW_TEXT);
    if (is_converted && element->converted_type == WN_CONVERTED_INTERVAL && is_fixed_of(type, INTERVAL_BYTES)) {
        become(type, WN_TYPE(WINNOW_INTERVAL), WN_CONVERT_INTERVAL, WN_LAYOUT_INTERVAL);
        type->has_unknown_order = true;
        return true;
    }
    return annotate(type, logical_type_of(element));
}

#define LOAD(type, bytes) (*(const type##_unaligned *)(bytes))
typedef __attribute__((aligned(1), may_alias)) uint16_t u16_unaligned;
typedef __attribute__((aligned(1), may_alias)) uint32_t u32_unaligned;
typedef __attribute__((aligned(1), may_alias)) int32_t i32_unaligned;
typedef __attribute__((aligned(1), may_alias)) uint64_t u64_unaligned;
typedef __attribute__((aligned(1), may_alias)) int64_t i64_unaligned;
typedef __attribute__((aligned(1), may_alias)) float f32_unaligned;

static int64_t from_milliseconds(int64_t milliseconds) {
    const wn_int128 microseconds = (wn_int128)milliseconds * 1000;
    return (int64_t)WN_MIN(WN_MAX(microseconds, INT64_MIN), INT64_MAX);
}

static int64_t from_nanoseconds(int64_t nanoseconds) { return nanoseconds / 1000 - (nanoseconds % 1000 < 0); }

/* Wraps, which undoes the overflow of writers that add the Julian offset in 64 bits. */
static int64_t from_int96(const uint8_t *stored) {
    const int64_t days = (int64_t)LOAD(i32, stored + 8) - JULIAN_DAY_OF_1970;
    return (int64_t)((uint64_t)days * (uint64_t)WN_DAY + (uint64_t)from_nanoseconds(LOAD(i64, stored)));
}

wn_int128 wn_parquet_big_endian(wn_text bytes) {
    wn_int128 number = bytes.size && (int8_t)bytes.data[0] < 0 ? -1 : 0;
    for (size_t i = 0; i < bytes.size; i++) {
        if (number > WN_INT128_MAX / 256 || number < WN_INT128_MIN / 256)
            return number > 0 ? WN_INT128_MAX : WN_INT128_MIN;
        number = number * 256 + (uint8_t)bytes.data[i];
    }
    return number;
}

/* Of 9 to 16 bytes. */
static wn_int128 from_long_big_endian(const uint8_t *stored, size_t size_bytes) {
    const int64_t high = (int64_t)__builtin_bswap64(LOAD(u64, stored)) >> (128 - 8 * size_bytes);
    return (wn_int128)((wn_uint128)high << 64 | __builtin_bswap64(LOAD(u64, stored + size_bytes - 8)));
}

static bool convert_intervals(const uint8_t *stored, uint32_t count, wn_interval *values) {
    uint32_t seen = 0;
    for (size_t i = 0; i < count; i++, stored += INTERVAL_BYTES) {
        values[i] = (wn_interval){(int64_t)LOAD(u32, stored + 8) * 1000, LOAD(i32, stored + 4), LOAD(i32, stored)};
        seen |= LOAD(u32, stored) | LOAD(u32, stored + 4);
    }
    return seen <= INT32_MAX;
}

/* `at` is the stored value. A constant size lets the loop vectorize. */
#define CONVERT(type, size_bytes, expression)           \
    for (size_t i = 0; i < count; i++) {                \
        const uint8_t *at = stored + i * (size_bytes);  \
        ((__typeof__(type) *)values)[i] = (expression); \
    }                                                   \
    return true

bool wn_parquet_convert(const wn_parquet_type *type, const uint8_t *stored, uint32_t count, void *values) {
    const size_t size = type->size_bytes;
    switch (type->conversion) {
    case WN_CONVERT_NOTHING: memcpy(values, stored, count * size); return true;
    case WN_CONVERT_UNSIGNED:
        if (size == 4) {
            CONVERT(int64_t, 4, LOAD(u32, at));
        }
        CONVERT(wn_int128, 8, LOAD(u64, at));
    case WN_CONVERT_MILLISECONDS:
        if (size == 4) {
            CONVERT(int64_t, 4, (int64_t)LOAD(i32, at) * 1000);
        }
        CONVERT(int64_t, 8, from_milliseconds(LOAD(i64, at)));
    case WN_CONVERT_NANOSECONDS: CONVERT(int64_t, 8, from_nanoseconds(LOAD(i64, at)));
    case WN_CONVERT_INT96: CONVERT(int64_t, 12, from_int96(at));
    case WN_CONVERT_FLOAT16: CONVERT(double, 2, wn_double_of_half(LOAD(u16, at)));
    case WN_CONVERT_FLOAT: CONVERT(double, 4, LOAD(f32, at));
    case WN_CONVERT_BIG_ENDIAN:
        if (size <= 8) {
            CONVERT(int64_t, size, (int64_t)__builtin_bswap64(LOAD(u64, at)) >> (64 - 8 * size));
        }
        if (size <= 16) {
            CONVERT(wn_int128, size, from_long_big_endian(at, size));
        }
        CONVERT(wn_int128, size, wn_parquet_big_endian((wn_text){(const char *)at, size}));
    case WN_CONVERT_UUID: CONVERT(wn_int128, UUID_BYTES, from_long_big_endian(at, UUID_BYTES) ^ WN_INT128_MIN);
    case WN_CONVERT_INTERVAL: return convert_intervals(stored, count, values);
    case WN_CONVERT_BYTES: break;
    }
    WN_UNREACHABLE();
}

static bool store_big_endian(wn_int128 number, size_t size_bytes, uint8_t *stored) {
    if (size_bytes == 0 || size_bytes > WN_PARQUET_MAX_FIXED_BYTES) return false;
    for (size_t i = size_bytes; i > 0; i--, number >>= 8) stored[i - 1] = (uint8_t)number;
    return true;
}

bool wn_parquet_store_key(const wn_parquet_type *type, wn_int128 key, uint8_t stored[WN_PARQUET_MAX_FIXED_BYTES]) {
    if (type->layout == WN_LAYOUT_F64) {
        const double number = wn_float_of_key((int64_t)key);
        if (type->conversion == WN_CONVERT_FLOAT) memcpy(stored, &(float){(float)number}, sizeof(float));
        else memcpy(stored, &number, sizeof number);
        return !isnan(number) && type->conversion != WN_CONVERT_FLOAT16;
    }
    if (type->conversion == WN_CONVERT_BIG_ENDIAN) return store_big_endian(key, type->size_bytes, stored);
    if (type->conversion == WN_CONVERT_UUID) return store_big_endian(key ^ WN_INT128_MIN, UUID_BYTES, stored);
    if (type->conversion == WN_CONVERT_MILLISECONDS) key /= 1000;
    memcpy(stored, &key, sizeof key);
    return is_integer(type) && type->conversion != WN_CONVERT_NANOSECONDS;
}
