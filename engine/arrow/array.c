/* Arrays that already have the engine's layout are copied whole, and others are read a value at a time.
 * A dictionary is read only where an index points, since each batch may bring a large one. */
#include "engine/arrow/array.h"

#include "core/bits.h"
#include "core/values/bytes.h"
#include "core/values/calendar.h"
#include "core/values/number.h"
#include "engine/arrow/nodes.h"

enum { LONGEST_INLINE_VIEW = 12, FIRST_VIEW_BUFFER = 2 };

/* Keeps offsets in bytes within 64 bits. */
static const int64_t most_array_rows = INT64_C(1) << 48;

static winnow_status fail_range(winnow_error *err) {
    return wn_fail(err, "22003", WN_NO_POSITION, "an Arrow value is out of range");
}

/* Positions below count from the start of the buffers, and so include the array's offset. */
static bool is_set(const void *bits, int64_t position) {
    return ((const uint8_t *)bits)[position / 8] >> position % 8 & 1;
}

static const void *validity_of(const struct ArrowArray *array) { return array->null_count ? array->buffers[0] : NULL; }

static const char *address_of(const wn_arrow_format *format, const struct ArrowArray *array, int64_t position) {
    return (const char *)array->buffers[1] + position * format->bytes;
}

/* Arrow only recommends that buffers be aligned. */
#define LOAD(type, address) (*(type *)memcpy(&(type){0}, address, sizeof(type)))

static wn_int128 load_integer(const char *address, uint32_t bytes, bool is_signed) {
    if (bytes == 1) return is_signed ? (wn_int128)LOAD(int8_t, address) : LOAD(uint8_t, address);
    if (bytes == 2) return is_signed ? (wn_int128)LOAD(int16_t, address) : LOAD(uint16_t, address);
    if (bytes == 4) return is_signed ? (wn_int128)LOAD(int32_t, address) : LOAD(uint32_t, address);
    if (bytes == 8) return is_signed ? (wn_int128)LOAD(int64_t, address) : LOAD(uint64_t, address);
    return LOAD(wn_int128, address);
}

/* To the nearest, as a time is when it is read from text. */
static int64_t divide_rounding(int64_t value, int64_t divisor) {
    const int64_t remainder = value % divisor;
    return value / divisor + (2 * remainder >= divisor) - (2 * remainder < -divisor);
}

static winnow_status read_integer(const wn_arrow_format *format, const char *address, wn_value *value,
                                  winnow_error *err) {
    wn_int128 number = load_integer(address, format->bytes, format->encoding == WN_ARROW_SIGNED);
    if (format->bytes > sizeof number && LOAD(wn_int128, address + sizeof number) != -(number < 0))
        return fail_range(err);
    if (format->multiplier && __builtin_mul_overflow(number, format->multiplier, &number)) return fail_range(err);
    if (format->type.id == WINNOW_DATE && format->divisor) number = wn_floor_divide((int64_t)number, format->divisor);
    else if (format->divisor) number = divide_rounding((int64_t)number, format->divisor);
    const bool fits = format->type.id == WINNOW_DECIMAL ||
                      (format->type.id == WINNOW_DATE ? number == (int32_t)number : number == (int64_t)number);
    if (!fits) return fail_range(err);
    if (format->type.id == WINNOW_INTERVAL) value->interval = (wn_interval){(int64_t)number};
    else value->integer = number;
    return WINNOW_OK;
}

static double load_float(const char *address, uint32_t bytes) {
    if (bytes == 8) return LOAD(double, address);
    return bytes == 4 ? LOAD(float, address) : wn_double_of_half(LOAD(uint16_t, address));
}

static int64_t offset_at(const wn_arrow_format *format, const struct ArrowArray *array, int64_t position) {
    const char *address = address_of(format, array, position);
    return format->bytes == 4 ? LOAD(int32_t, address) : LOAD(int64_t, address);
}

static winnow_status read_between_offsets(const wn_arrow_format *format, const struct ArrowArray *array,
                                          int64_t position, uint32_t count, wn_text *text, winnow_error *err) {
    const int64_t start = offset_at(format, array, position);
    const int64_t end = offset_at(format, array, position + count);
    if (start < 0 || end < start || end > offset_at(format, array, array->offset + array->length))
        return wn_fail_malformed_arrow("offsets are out of order", err);
    if (end > start && !array->buffers[2]) return wn_fail_malformed_arrow("a buffer is missing", err);
    *text = (wn_text){end > start ? (const char *)array->buffers[2] + start : "", (size_t)(end - start)};
    return WINNOW_OK;
}

/* A size, and then the text itself or its prefix, buffer and offset. The last buffer holds the sizes of the others. */
static winnow_status read_view(const struct ArrowArray *array, const char *view, wn_text *text, winnow_error *err) {
    const int64_t size = LOAD(int32_t, view);
    if (size < 0) return wn_fail_malformed_arrow("a view has a negative size", err);
    *text = (wn_text){view + 4, (size_t)size};
    if (size <= LONGEST_INLINE_VIEW) return WINNOW_OK;
    const int64_t buffer = LOAD(int32_t, view + 8);
    const int64_t offset = LOAD(int32_t, view + 12);
    const char *sizes = array->buffers[array->n_buffers - 1];
    if (buffer < 0 || FIRST_VIEW_BUFFER + buffer >= array->n_buffers - 1 || !sizes || offset < 0 ||
        !array->buffers[FIRST_VIEW_BUFFER + buffer] || offset + size > LOAD(int64_t, sizes + buffer * 8)) {
        return wn_fail_malformed_arrow("a view is outside its buffers", err);
    }
    text->data = (const char *)array->buffers[FIRST_VIEW_BUFFER + buffer] + offset;
    return WINNOW_OK;
}

static winnow_status read_datum(const wn_arrow_format *format, const struct ArrowArray *array, int64_t position,
                                wn_datum *datum, winnow_error *err) {
    *datum = (wn_datum){.is_null = format->encoding == WN_ARROW_NULL ||
                                   (validity_of(array) && !is_set(array->buffers[0], position))};
    if (datum->is_null) return WINNOW_OK;
    const char *address = format->bytes ? address_of(format, array, position) : "";
    wn_value *value = &datum->value;
    switch (format->encoding) {
    case WN_ARROW_NULL: break;
    case WN_ARROW_BITS: value->integer = is_set(array->buffers[1], position); break;
    case WN_ARROW_SIGNED:
    case WN_ARROW_UNSIGNED: return read_integer(format, address, value, err);
    case WN_ARROW_FLOAT: value->real = load_float(address, format->bytes); break;
    case WN_ARROW_OFFSETS: return read_between_offsets(format, array, position, 1, &value->text, err);
    case WN_ARROW_VIEWS: return read_view(array, address, &value->text, err);
    case WN_ARROW_FIXED_BYTES:
        if (format->type.id == WINNOW_UUID) value->integer = wn_uuid_of_bytes(address);
        else value->text = (wn_text){address, format->bytes};
        break;
    case WN_ARROW_MONTHS: value->interval.months = LOAD(int32_t, address); break;
    case WN_ARROW_DAYS_AND_MILLISECONDS:
        value->interval = (wn_interval){LOAD(int32_t, address + 4) * INT64_C(1000), LOAD(int32_t, address)};
        break;
    case WN_ARROW_MONTHS_DAYS_AND_NANOSECONDS: {
        const wn_arrow_interval interval = LOAD(wn_arrow_interval, address);
        value->interval = (wn_interval){divide_rounding(interval.nanoseconds, 1000), interval.days, interval.months};
    }
    }
    return WINNOW_OK;
}

static winnow_status read_field(const wn_arrow_field *field, const struct ArrowArray *array, int64_t position,
                                wn_datum *datum, winnow_error *err) {
    if (!field->has_dictionary) return read_datum(&field->values, array, position, datum, err);
    WN_TRY(read_datum(&field->indices, array, position, datum, err));
    if (datum->is_null) return WINNOW_OK;
    const struct ArrowArray *entries = array->dictionary;
    const wn_int128 index = datum->value.integer;
    if (index < 0 || index >= entries->length)
        return wn_fail_malformed_arrow("an index is outside its dictionary", err);
    return read_datum(&field->values, entries, entries->offset + (int64_t)index, datum, err);
}

static bool has_own_layout(const wn_arrow_field *field) {
    const wn_arrow_format *format = &field->values;
    return !field->has_dictionary && (format->encoding == WN_ARROW_SIGNED || format->encoding == WN_ARROW_FLOAT) &&
           !format->multiplier && !format->divisor && format->bytes == wn_layout_bytes(wn_type_layout(format->type));
}

/* Of an array without NULLs. */
static winnow_status read_texts(const wn_arrow_format *format, const struct ArrowArray *array, int64_t first,
                                uint32_t count, wn_text *restrict texts, winnow_error *err) {
    const wn_arrow_format layout = *format;
    const struct ArrowArray source = *array;
    wn_text all;
    WN_TRY(read_between_offsets(format, array, first, count, &all, err));
    const int64_t base = offset_at(format, array, first);
    int64_t start = base;
    for (uint32_t row = 0; row < count; row++) {
        const int64_t end = offset_at(&layout, &source, first + row + 1);
        if (end < start || (size_t)(end - base) > all.size)
            return wn_fail_malformed_arrow("offsets are out of order", err);
        texts[row] = (wn_text){all.data + (start - base), (size_t)(end - start)};
        start = end;
    }
    return WINNOW_OK;
}

winnow_status wn_arrow_array_read(const wn_arrow_field *field, const struct ArrowArray *array, int64_t first,
                                  uint32_t count, const wn_vector *vector, uint32_t at, winnow_error *err) {
    const wn_arrow_format *format = &field->values;
    const bool is_plain_text = !field->has_dictionary && format->encoding == WN_ARROW_OFFSETS && !validity_of(array);
    if (has_own_layout(field)) {
        memcpy((char *)vector->values + (size_t)at * format->bytes, address_of(format, array, first),
               (size_t)count * format->bytes);
    } else if (is_plain_text) {
        WN_TRY(read_texts(format, array, first, count, (wn_text *)vector->values + at, err));
    } else {
        for (uint32_t row = 0; row < count; row++) {
            wn_datum datum;
            WN_TRY(read_field(field, array, first + row, &datum, err));
            wn_vector_set(vector, at + row, datum);
        }
        return WINNOW_OK;
    }
    wn_bits_copy(validity_of(array), (size_t)first, count, vector->validity, at);
    return WINNOW_OK;
}

static winnow_status check_extent(const struct ArrowArray *array, int64_t fewest_rows, winnow_error *err) {
    if (!array) return wn_fail_malformed_arrow("an array is missing", err);
    if (array->length < fewest_rows || array->length > most_array_rows || array->offset < 0 ||
        array->offset > most_array_rows)
        return wn_fail_malformed_arrow("an array has a wrong length or offset", err);
    return WINNOW_OK;
}

static winnow_status check_array(const wn_arrow_format *format, const struct ArrowArray *array, int64_t fewest_rows,
                                 winnow_error *err) {
    WN_TRY(check_extent(array, fewest_rows, err));
    if (format->encoding == WN_ARROW_NULL || !array->length) return WINNOW_OK;
    const int64_t buffer_count =
        format->encoding == WN_ARROW_VIEWS ? WN_MAX(array->n_buffers, 3) : 2 + (format->encoding == WN_ARROW_OFFSETS);
    if (array->n_buffers != buffer_count || !array->buffers)
        return wn_fail_malformed_arrow("an array has the wrong number of buffers", err);
    const bool needs_values = format->bytes || format->encoding == WN_ARROW_BITS;
    if ((needs_values && !array->buffers[1]) || (array->null_count > 0 && !array->buffers[0]))
        return wn_fail_malformed_arrow("a buffer is missing", err);
    return WINNOW_OK;
}

winnow_status wn_arrow_array_check(const wn_arrow_field *field, const struct ArrowArray *array, int64_t fewest_rows,
                                   winnow_error *err) {
    if (!field->has_dictionary) return check_array(&field->values, array, fewest_rows, err);
    WN_TRY(check_array(&field->indices, array, fewest_rows, err));
    return check_array(&field->values, array->dictionary, 0, err);
}

winnow_status wn_arrow_array_check_rows(const struct ArrowArray *batch, winnow_error *err) {
    WN_TRY(check_extent(batch, 0, err));
    const void *validity = batch->n_buffers > 0 && batch->buffers ? validity_of(batch) : NULL;
    for (int64_t row = 0; validity && row < batch->length; row++) {
        if (!is_set(validity, batch->offset + row)) return wn_fail_malformed_arrow("a whole row is null", err);
    }
    return WINNOW_OK;
}

static double average_value_bytes(const wn_arrow_format *format, const struct ArrowArray *array) {
    if (!array->length) return 0;
    double total = 0;
    if (format->encoding == WN_ARROW_OFFSETS) {
        total = (double)offset_at(format, array, array->offset + array->length) -
                (double)offset_at(format, array, array->offset);
    } else if (format->encoding == WN_ARROW_VIEWS) {
        const char *sizes = array->buffers[array->n_buffers - 1];
        for (int64_t i = 0; sizes && FIRST_VIEW_BUFFER + i < array->n_buffers - 1; i++)
            total += (double)LOAD(int64_t, sizes + i * 8);
    }
    return format->bytes + fmax(total, 0) / (double)array->length;
}

double wn_arrow_array_row_bytes(const wn_arrow_field *field, const struct ArrowArray *array) {
    const struct ArrowArray *values = field->has_dictionary ? array->dictionary : array;
    return average_value_bytes(&field->values, values) * fmax(1, (double)values->length / (double)array->length);
}
