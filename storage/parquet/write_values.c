/* Each type has a physical type and an annotation. Values of up to eight bytes become words, and the others strings. */
#include "storage/parquet/write_values.h"

#include "core/order.h"
#include "core/values/calendar.h"
#include "core/values/utf8.h"
#include "core/widen.h"

#include <math.h>

enum {
    INT32_DIGITS = 9,
    INT64_DIGITS = 18,
    WIDE_BYTES = 16,
    INTERVAL_BYTES = 12,
    LONGEST_BOUND = 64,
    MEASURED_WORDS = 256,
    NO_ANNOTATION = -1
};

typedef struct {
    wn_parquet_physical physical;
    uint32_t width;
    int32_t converted, logical;
} storage;

static storage storage_of(wn_type type) {
    switch (type.id) {
    case WINNOW_BOOLEAN: return (storage){WN_PARQUET_BOOLEAN, 1, NO_ANNOTATION};
    case WINNOW_SMALLINT: return (storage){WN_PARQUET_INT32, 4, WN_CONVERTED_INT_8 + 1, WN_LOGICAL_INTEGER};
    case WINNOW_INTEGER: return (storage){WN_PARQUET_INT32, 4, NO_ANNOTATION};
    case WINNOW_BIGINT: return (storage){WN_PARQUET_INT64, 8, NO_ANNOTATION};
    case WINNOW_DECIMAL:
        if (type.precision <= INT32_DIGITS)
            return (storage){WN_PARQUET_INT32, 4, WN_CONVERTED_DECIMAL, WN_LOGICAL_DECIMAL};
        if (type.precision <= INT64_DIGITS)
            return (storage){WN_PARQUET_INT64, 8, WN_CONVERTED_DECIMAL, WN_LOGICAL_DECIMAL};
        return (storage){WN_PARQUET_FIXED_LEN_BYTE_ARRAY, WIDE_BYTES, WN_CONVERTED_DECIMAL, WN_LOGICAL_DECIMAL};
    case WINNOW_REAL: return (storage){WN_PARQUET_FLOAT, 4, NO_ANNOTATION};
    case WINNOW_DOUBLE: return (storage){WN_PARQUET_DOUBLE, 8, NO_ANNOTATION};
    case WINNOW_TEXT:
    case WINNOW_VARCHAR:
    case WINNOW_CHAR: return (storage){WN_PARQUET_BYTE_ARRAY, 0, WN_CONVERTED_UTF8, WN_LOGICAL_STRING};
    case WINNOW_BYTEA: return (storage){WN_PARQUET_BYTE_ARRAY, 0, NO_ANNOTATION};
    case WINNOW_UUID: return (storage){WN_PARQUET_FIXED_LEN_BYTE_ARRAY, WIDE_BYTES, NO_ANNOTATION, WN_LOGICAL_UUID};
    case WINNOW_DATE: return (storage){WN_PARQUET_INT32, 4, WN_CONVERTED_DATE, WN_LOGICAL_DATE};
    case WINNOW_TIME: return (storage){WN_PARQUET_INT64, 8, WN_CONVERTED_TIME_MICROS, WN_LOGICAL_TIME};
    case WINNOW_TIMESTAMP:
    case WINNOW_TIMESTAMPTZ: return (storage){WN_PARQUET_INT64, 8, WN_CONVERTED_TIMESTAMP_MICROS, WN_LOGICAL_TIMESTAMP};
    case WINNOW_INTERVAL: return (storage){WN_PARQUET_FIXED_LEN_BYTE_ARRAY, INTERVAL_BYTES, WN_CONVERTED_INTERVAL};
    }
    WN_UNREACHABLE();
}

wn_parquet_schema_element wn_parquet_element_for(const wn_export_column *column) {
    const wn_type type = column->type;
    const storage stored = storage_of(type);
    wn_parquet_schema_element element = {.present =
                                             WN_THRIFT_FIELD(WN_ELEMENT_TYPE) | WN_THRIFT_FIELD(WN_ELEMENT_REPETITION),
                                         .type = (int32_t)stored.physical,
                                         .type_length = (int32_t)stored.width,
                                         .repetition_type = WN_PARQUET_OPTIONAL,
                                         .name = wn_text_of(column->name),
                                         .converted_type = stored.converted,
                                         .scale = type.scale,
                                         .precision = type.precision,
                                         .logical_type = {WN_THRIFT_FIELD(stored.logical),
                                                          {0, type.scale, type.precision},
                                                          {0, type.id == WINNOW_TIMESTAMPTZ, WN_PARQUET_MICROS},
                                                          {0, 16, true}}};
    if (stored.physical == WN_PARQUET_FIXED_LEN_BYTE_ARRAY) element.present |= WN_THRIFT_FIELD(WN_ELEMENT_TYPE_LENGTH);
    if (stored.converted != NO_ANNOTATION) element.present |= WN_THRIFT_FIELD(WN_ELEMENT_CONVERTED_TYPE);
    if (stored.logical) element.present |= WN_THRIFT_FIELD(WN_ELEMENT_LOGICAL_TYPE);
    if (type.id == WINNOW_DECIMAL)
        element.present |= WN_THRIFT_FIELD(WN_ELEMENT_SCALE) | WN_THRIFT_FIELD(WN_ELEMENT_PRECISION);
    return element;
}

/* Leaves in `kept` the segment's rows that are not NULL. */
static winnow_status drop_nulls(wn_arena *arena, const wn_vector *vector, const wn_export_segment *segment,
                                wn_parquet_values *values, wn_export_segment *kept, winnow_error *err) {
    *kept = *segment;
    if (!vector->validity) return WINNOW_OK;
    uint64_t *validity;
    uint32_t *positions;
    WN_NEW(validity, wn_padded_rows(segment->count) / 64, arena, err);
    WN_NEW_RAW(positions, (size_t)segment->count + 1, arena, err);
    *kept = (wn_export_segment){segment->vectors, .positions = positions};
    for (uint32_t i = 0; i < segment->count; i++) {
        const uint32_t row = wn_export_segment_row(segment, i);
        const bool is_valid = wn_bit_get(vector->validity, row);
        validity[i / 64] |= (uint64_t)is_valid << i % 64;
        positions[kept->count] = row;
        kept->count += is_valid;
    }
    if (kept->count < segment->count) values->validity = validity;
    return WINNOW_OK;
}

static void gather_words(wn_type type, const wn_vector *vector, wn_export_segment rows, int64_t *words) {
    if (vector->layout == WN_LAYOUT_I32 && !rows.positions) {
        wn_vector_widen(vector, rows.first, rows.count, WN_LAYOUT_I64, words);
    } else if (vector->layout == WN_LAYOUT_I32) {
        for (uint32_t i = 0; i < rows.count; i++)
            words[i] = ((const int32_t *)vector->values)[wn_export_segment_row(&rows, i)];
    } else if (type.id == WINNOW_REAL) {
        for (uint32_t i = 0; i < rows.count; i++)
            words[i] =
                __builtin_bit_cast(int32_t, (float)((const double *)vector->values)[wn_export_segment_row(&rows, i)]);
    } else {
        const size_t stride = wn_layout_bytes(vector->layout);
        for (uint32_t i = 0; i < rows.count; i++)
            memcpy(&words[i], (const char *)vector->values + wn_export_segment_row(&rows, i) * stride, sizeof *words);
    }
}

static winnow_status store_interval(const wn_export_column *column, wn_interval interval, char *out,
                                    winnow_error *err) {
    const int64_t milliseconds = interval.microseconds / 1000;
    if (interval.months < 0 || interval.days < 0 || interval.microseconds % 1000 ||
        (uint64_t)milliseconds > UINT32_MAX) {
        return wn_fail(err, "22008", WN_NO_POSITION,
                       "column \"%s\" has an interval that Parquet cannot hold, as it is negative, finer than "
                       "milliseconds or over 1193 hours; cast the column to text",
                       column->name);
    }
    memcpy(out, (uint32_t[]){(uint32_t)interval.months, (uint32_t)interval.days, (uint32_t)milliseconds},
           INTERVAL_BYTES);
    return WINNOW_OK;
}

static winnow_status gather_strings(wn_arena *arena, const wn_export_column *column, const wn_vector *vector,
                                    wn_export_segment rows, wn_parquet_values *values, winnow_error *err) {
    wn_text *strings;
    char *bytes;
    WN_NEW_RAW(strings, rows.count, arena, err);
    WN_NEW_RAW(bytes, (size_t)rows.count * values->width, arena, err);
    values->strings = strings;
    const uint64_t flipped_sign = column->type.id == WINNOW_UUID ? UINT64_C(1) << 63 : 0;
    for (uint32_t i = 0; i < rows.count; i++, bytes += values->width) {
        const wn_value value = ((const wn_value *)vector->values)[wn_export_segment_row(&rows, i)];
        strings[i] = values->width ? (wn_text){bytes, values->width} : value.text;
        if (values->width == INTERVAL_BYTES) WN_TRY(store_interval(column, value.interval, bytes, err));
        if (values->width != WIDE_BYTES) continue;
        const uint64_t high = __builtin_bswap64((uint64_t)(value.integer >> 64) ^ flipped_sign);
        memcpy(bytes, (uint64_t[]){high, __builtin_bswap64((uint64_t)value.integer)}, WIDE_BYTES);
    }
    return WINNOW_OK;
}

winnow_status wn_parquet_values_gather(wn_arena *arena, const wn_parquet_kernels *kernels,
                                       const wn_export_column *column, const wn_export_segment *segment,
                                       wn_parquet_values *values, winnow_error *err) {
    const wn_vector *vector = &segment->vectors[column->vector];
    const storage stored = storage_of(column->type);
    wn_export_segment rows;
    *values = (wn_parquet_values){kernels, column->type, stored.physical, stored.width, segment->count};
    WN_TRY(drop_nulls(arena, vector, segment, values, &rows, err));
    values->value_count = rows.count;
    if (!stored.width && !rows.positions) {
        values->strings = (const wn_text *)vector->values + rows.first;
    } else if (!stored.width || stored.width > sizeof(int64_t)) {
        return gather_strings(arena, column, vector, rows, values, err);
    } else if (vector->layout == WN_LAYOUT_I64 && !rows.positions) {
        values->words = (const int64_t *)vector->values + rows.first;
    } else {
        int64_t *words;
        WN_NEW_RAW(words, rows.count, arena, err);
        gather_words(column->type, vector, rows, words);
        values->words = words;
    }
    if (values->words && rows.count) values->range = kernels->measure(WN_LAYOUT_I64, values->words, rows.count);
    return WINNOW_OK;
}

size_t wn_parquet_plain_bytes(const wn_parquet_values *values, uint32_t first, uint32_t end) {
    if (values->width) return (size_t)(end - first) * values->width;
    size_t size = (end - first) * sizeof(uint32_t);
    for (uint32_t i = first; i < end; i++) size += values->strings[i].size;
    return size;
}

uint8_t *wn_parquet_write_plain(const wn_parquet_values *values, uint32_t first, uint32_t end, uint8_t *out) {
    const size_t count = end - first;
    if (values->physical == WN_PARQUET_BOOLEAN) {
        memset(out, 0, (count + 7) / 8);
        for (size_t i = 0; i < count; i++) out[i / 8] |= (uint8_t)(values->words[first + i] << i % 8);
        return out + (count + 7) / 8;
    }
    if (values->width == sizeof(int64_t)) return mempcpy(out, values->words + first, count * sizeof(int64_t));
    if (values->words) {
        const int64_t *words = values->words + first;
        for (size_t i = 0; i < count; i++) memcpy(out + i * sizeof(int32_t), &words[i], sizeof(int32_t));
        return out + count * sizeof(int32_t);
    }
    const bool has_lengths = !values->width;
    for (const wn_text *string = values->strings + first, *last = string + count; string < last; string++) {
        if (has_lengths) out = mempcpy(out, &(uint32_t){(uint32_t)string->size}, sizeof(uint32_t));
        if (string->size) out = mempcpy(out, string->data, string->size);
    }
    return out;
}

static double float_of(const wn_parquet_values *values, uint32_t index) {
    const int64_t word = values->words[index];
    return values->width == sizeof(float) ? __builtin_bit_cast(float, (int32_t)word) : __builtin_bit_cast(double, word);
}

/* The first bytes settle most comparisons. Those of decimals have a sign. */
static inline bool is_string_less(wn_text a, wn_text b, uint8_t sign) {
    if (a.size >= sizeof(uint64_t) && b.size >= sizeof(uint64_t)) {
        const uint64_t a_head = __builtin_bswap64(wn_load_word(a.data) ^ sign);
        const uint64_t b_head = __builtin_bswap64(wn_load_word(b.data) ^ sign);
        if (a_head != b_head) return a_head < b_head;
    }
    if (a.size && b.size && a.data[0] != b.data[0]) return ((uint8_t)a.data[0] ^ sign) < ((uint8_t)b.data[0] ^ sign);
    return wn_text_compare(a, b) < 0;
}

static wn_parquet_extremes find_float_extremes(const wn_parquet_values *values, const uint32_t *indexes, uint32_t first,
                                               uint32_t end) {
    wn_parquet_extremes found = {0};
    for (uint32_t place = first; place < end; place++) {
        const uint32_t index = indexes ? indexes[place] : place;
        const double value = float_of(values, index);
        found.nan_count += isnan(value) != 0;
        if (isnan(value)) continue;
        if (!found.is_known || value < float_of(values, found.least)) found.least = index;
        if (!found.is_known || value > float_of(values, found.greatest)) found.greatest = index;
        found.is_known = true;
    }
    return found;
}

/* Only the stretches that hold the extremes are searched for them. */
static wn_parquet_extremes find_word_extremes(const wn_parquet_values *values, uint32_t first, uint32_t end) {
    const int64_t *words = values->words;
    wn_parquet_extremes found = {true, first, first};
    wn_range range = {words[first], words[first]};
    for (uint32_t start = first; start < end; start += MEASURED_WORDS) {
        const wn_range stretch =
            values->kernels->measure(WN_LAYOUT_I64, words + start, WN_MIN(end - start, MEASURED_WORDS));
        if (stretch.min < range.min) found.least = start;
        if (stretch.max > range.max) found.greatest = start;
        range = wn_range_hull(range, stretch);
    }
    while (words[found.least] != range.min) found.least++;
    while (words[found.greatest] != range.max) found.greatest++;
    return found;
}

wn_parquet_extremes wn_parquet_find_extremes(const wn_parquet_values *values, const uint32_t *indexes, uint32_t first,
                                             uint32_t end) {
    if (first == end || values->type.id == WINNOW_INTERVAL) return (wn_parquet_extremes){0};
    if (wn_type_is_float(values->type)) return find_float_extremes(values, indexes, first, end);
    if (values->words && !indexes) return find_word_extremes(values, first, end);
    uint32_t least = indexes ? indexes[first] : first;
    uint32_t greatest = least;
    if (values->words) {
        for (uint32_t place = first; place < end; place++) {
            if (values->words[indexes[place]] < values->words[least]) least = indexes[place];
            if (values->words[indexes[place]] > values->words[greatest]) greatest = indexes[place];
        }
        return (wn_parquet_extremes){true, least, greatest};
    }
    const wn_text *strings = values->strings;
    const uint8_t sign = values->type.id == WINNOW_DECIMAL ? 0x80 : 0;
    for (uint32_t place = first; place < end; place++) {
        const uint32_t index = indexes ? indexes[place] : place;
        if (is_string_less(strings[index], strings[least], sign)) least = index;
        else if (is_string_less(strings[greatest], strings[index], sign)) greatest = index;
    }
    return (wn_parquet_extremes){true, least, greatest};
}

/* A cut lower bound is a prefix. An upper one is a prefix whose last byte is raised, and it stays UTF-8 if that byte is
 * not about to leave its class. Where there is no such byte, it is not cut. */
static winnow_status cut_bound(wn_arena *arena, bool is_text, bool is_upper, wn_text *bound, bool *is_exact,
                               winnow_error *err) {
    size_t size = WN_MIN(bound->size, (size_t)LONGEST_BOUND);
    for (; size && size < bound->size; size--) {
        const uint8_t last = (uint8_t)bound->data[size - 1];
        const bool splits_character = is_text && wn_utf8_is_continuation(bound->data[size]);
        const bool can_rise = is_text ? last != 0x7F && last != 0xBF : last != 0xFF;
        if (!splits_character && (can_rise || !is_upper)) break;
    }
    if (!size) size = bound->size;
    char *copy;
    WN_TRY_ALLOC(copy, wn_arena_copy_string(arena, size ? bound->data : "", size), err);
    *is_exact = size == bound->size;
    if (is_upper && !*is_exact) copy[size - 1] = (char)((uint8_t)copy[size - 1] + 1);
    *bound = (wn_text){copy, size};
    return WINNOW_OK;
}

winnow_status wn_parquet_set_bounds(wn_arena *arena, const wn_parquet_values *values, wn_parquet_extremes extremes,
                                    wn_parquet_statistics *statistics, winnow_error *err) {
    const int64_t zeros[] = {values->width == sizeof(float) ? INT32_MIN : INT64_MIN, 0};
    statistics->min_value = wn_parquet_value_bytes(values, extremes.least);
    statistics->max_value = wn_parquet_value_bytes(values, extremes.greatest);
    if (wn_type_is_float(values->type)) { /* Either zero stands for both. */
        const size_t size = values->width == sizeof(float) ? sizeof(float) : sizeof(double);
        if (float_of(values, extremes.least) == 0) statistics->min_value = (wn_text){(const char *)&zeros[0], size};
        if (float_of(values, extremes.greatest) == 0) statistics->max_value = (wn_text){(const char *)&zeros[1], size};
    }
    statistics->present |= WN_THRIFT_FIELD(WN_STATISTIC_MIN) | WN_THRIFT_FIELD(WN_STATISTIC_MAX) |
                           WN_THRIFT_FIELD(WN_STATISTIC_IS_MIN_EXACT) | WN_THRIFT_FIELD(WN_STATISTIC_IS_MAX_EXACT);
    const bool is_text = wn_type_is_string(values->type);
    WN_TRY(cut_bound(arena, is_text, false, &statistics->min_value, &statistics->is_min_value_exact, err));
    return cut_bound(arena, is_text, true, &statistics->max_value, &statistics->is_max_value_exact, err);
}
