/* Arrays that already have the engine's layout are copied whole, and others are read a value at a time. A dictionary
 * is read only where an index points, since each batch may bring a large one. */
#include "engine/arrow/import.h"

#include "core/utf8_check.h"
#include "core/values/calendar.h"
#include "core/widen.h"
#include "engine/arrow/field.h"

#include <math.h>

enum { MOST_ROWS = 16384, ARRAY_OVERHEAD_BYTES = 512, LONGEST_INLINE_VIEW = 12, FIRST_VIEW_BUFFER = 2 };

/* Keeps offsets in bytes within 64 bits. */
static const int64_t most_array_rows = INT64_C(1) << 48;

typedef struct {
    struct ArrowArray array;
    double row_bytes;
} held_batch;

struct wn_arrow_reader {
    wn_arena *arena;
    struct ArrowArrayStream stream;
    struct ArrowSchema schema;
    WN_LIST(held_batch) batches;
    int64_t dropped_rows; /* Of the first batch. */
    uint32_t given_rows;  /* By the last wn_arrow_reader_next. */
    wn_arrow_holding holding;
    uint32_t column_count;
    wn_column_info *columns;
    wn_arrow_field *fields;
    wn_arena *rows_arena;
};

static winnow_status fail_malformed(const char *what, winnow_error *err) {
    return wn_fail(err, "22023", WN_NO_POSITION, "malformed Arrow data: %s", what);
}

static winnow_status fail_range(winnow_error *err) {
    return wn_fail(err, "22003", WN_NO_POSITION, "an Arrow value is out of range");
}

static winnow_status fail_in_column(const char *name, winnow_error *err) {
    const winnow_error cause = *err;
    return wn_fail(err, cause.sqlstate, WN_NO_POSITION, "column \"%s\": %s", name, cause.message);
}

static winnow_status fail_stream(wn_arrow_reader *reader, int code, winnow_error *err) {
    const char *message = reader->stream.get_last_error ? reader->stream.get_last_error(&reader->stream) : NULL;
    return wn_fail(err, "58030", WN_NO_POSITION, "the Arrow stream failed: %s",
                   message ? message : strerrordesc_np(code));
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
    if (bytes == 4) return LOAD(float, address);
    const uint16_t half = LOAD(uint16_t, address);
    const int exponent = half >> 10 & 31;
    const int fraction = half & 1023;
    const double finite = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    const double magnitude = exponent < 31 ? finite : fraction ? NAN : INFINITY;
    return half >> 15 ? -magnitude : magnitude;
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
        return fail_malformed("offsets are out of order", err);
    if (end > start && !array->buffers[2]) return fail_malformed("a buffer is missing", err);
    *text = (wn_text){end > start ? (const char *)array->buffers[2] + start : "", (size_t)(end - start)};
    return WINNOW_OK;
}

/* A size, and then the text itself or its prefix, buffer and offset. The last buffer holds the sizes of the others. */
static winnow_status read_view(const struct ArrowArray *array, const char *view, wn_text *text, winnow_error *err) {
    const int64_t size = LOAD(int32_t, view);
    if (size < 0) return fail_malformed("a view has a negative size", err);
    *text = (wn_text){view + 4, (size_t)size};
    if (size <= LONGEST_INLINE_VIEW) return WINNOW_OK;
    const int64_t buffer = LOAD(int32_t, view + 8);
    const int64_t offset = LOAD(int32_t, view + 12);
    const char *sizes = array->buffers[array->n_buffers - 1];
    if (buffer < 0 || FIRST_VIEW_BUFFER + buffer >= array->n_buffers - 1 || !sizes || offset < 0 ||
        !array->buffers[FIRST_VIEW_BUFFER + buffer] || offset + size > LOAD(int64_t, sizes + buffer * 8)) {
        return fail_malformed("a view is outside its buffers", err);
    }
    text->data = (const char *)array->buffers[FIRST_VIEW_BUFFER + buffer] + offset;
    return WINNOW_OK;
}

static wn_value read_fixed_bytes(const wn_arrow_format *format, const char *address) {
    if (format->type.id != WINNOW_UUID) return (wn_value){.text = {address, format->bytes}};
    const wn_uint128 high = __builtin_bswap64(LOAD(uint64_t, address));
    return (wn_value){.integer =
                          (wn_int128)(high << 64 | __builtin_bswap64(LOAD(uint64_t, address + 8))) ^ WN_INT128_MIN};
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
    case WN_ARROW_FIXED_BYTES: *value = read_fixed_bytes(format, address); break;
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
    if (index < 0 || index >= entries->length) return fail_malformed("an index is outside its dictionary", err);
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
        if (end < start || (size_t)(end - base) > all.size) return fail_malformed("offsets are out of order", err);
        texts[row] = (wn_text){all.data + (start - base), (size_t)(end - start)};
        start = end;
    }
    return WINNOW_OK;
}

/* Fills the vector from row `at` on. */
static winnow_status read_column(const wn_arrow_field *field, const struct ArrowArray *array, int64_t first,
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
    if (!array) return fail_malformed("an array is missing", err);
    if (array->length < fewest_rows || array->length > most_array_rows || array->offset < 0 ||
        array->offset > most_array_rows)
        return fail_malformed("an array has a wrong length or offset", err);
    return WINNOW_OK;
}

static winnow_status check_array(const wn_arrow_format *format, const struct ArrowArray *array, int64_t fewest_rows,
                                 winnow_error *err) {
    WN_TRY(check_extent(array, fewest_rows, err));
    if (format->encoding == WN_ARROW_NULL || !array->length) return WINNOW_OK;
    const int64_t buffer_count =
        format->encoding == WN_ARROW_VIEWS ? WN_MAX(array->n_buffers, 3) : 2 + (format->encoding == WN_ARROW_OFFSETS);
    if (array->n_buffers != buffer_count || !array->buffers)
        return fail_malformed("an array has the wrong number of buffers", err);
    const bool needs_values = format->bytes || format->encoding == WN_ARROW_BITS;
    if ((needs_values && !array->buffers[1]) || (array->null_count > 0 && !array->buffers[0]))
        return fail_malformed("a buffer is missing", err);
    return WINNOW_OK;
}

static winnow_status check_field(const wn_arrow_field *field, const struct ArrowArray *array, int64_t fewest_rows,
                                 winnow_error *err) {
    if (!field->has_dictionary) return check_array(&field->values, array, fewest_rows, err);
    WN_TRY(check_array(&field->indices, array, fewest_rows, err));
    return check_array(&field->values, array->dictionary, 0, err);
}

static winnow_status check_batch(const wn_arrow_reader *reader, const struct ArrowArray *batch, winnow_error *err) {
    WN_TRY(check_extent(batch, 0, err));
    if (batch->n_children != reader->column_count || (batch->n_children && !batch->children))
        return fail_malformed("a batch does not have the schema's columns", err);
    const void *validity = batch->n_buffers > 0 && batch->buffers ? validity_of(batch) : NULL;
    for (int64_t row = 0; validity && row < batch->length; row++) {
        if (!is_set(validity, batch->offset + row)) return fail_malformed("a whole row is null", err);
    }
    for (uint32_t i = 0; i < reader->column_count; i++) {
        if (check_field(&reader->fields[i], batch->children[i], batch->offset + batch->length, err) != WINNOW_OK)
            return fail_in_column(reader->columns[i].name, err);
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

/* About what a row takes to hold, or to read. */
static double average_row_bytes(const wn_arrow_reader *reader, const struct ArrowArray *batch) {
    double bytes = (double)ARRAY_OVERHEAD_BYTES * (reader->column_count + 1) / (double)batch->length;
    for (uint32_t i = 0; i < reader->column_count; i++) {
        const wn_arrow_field *field = &reader->fields[i];
        const struct ArrowArray *values = field->has_dictionary ? batch->children[i]->dictionary : batch->children[i];
        bytes += average_value_bytes(&field->values, values) *
                 fmax(1, (double)values->length / (double)batch->children[i]->length);
    }
    return bytes;
}

wn_arrow_holding wn_arrow_reader_holding(const wn_arrow_reader *reader) { return reader->holding; }

winnow_status wn_arrow_reader_take(wn_arrow_reader *reader, winnow_error *err) {
    WN_PUSH(reader->batches, reader->arena, err, (held_batch){0});
    held_batch *held = &reader->batches.items[reader->batches.count - 1];
    struct ArrowArray batch = {0};
    const int code = reader->stream.get_next(&reader->stream, &batch);
    if (code) return fail_stream(reader, code, err);
    held->array = batch;
    reader->holding.has_ended = !batch.release;
    if (batch.release) WN_TRY(check_batch(reader, &batch, err));
    if (!batch.release || !batch.length) {
        WN_ARROW_RELEASE(&held->array);
        reader->batches.count--;
        return WINNOW_OK;
    }
    held->row_bytes = average_row_bytes(reader, &batch);
    reader->holding.row_count += batch.length;
    reader->holding.size_bytes += held->row_bytes * (double)batch.length;
    return WINNOW_OK;
}

void wn_arrow_reader_drop(wn_arrow_reader *reader, uint32_t row_count) {
    held_batch *batches = reader->batches.items;
    uint32_t kept = 0;
    reader->dropped_rows += row_count;
    reader->holding.row_count -= row_count;
    reader->holding.size_bytes = 0;
    WN_EACH(held, reader->batches) {
        const int64_t rows_left = held->array.length - (kept ? 0 : reader->dropped_rows);
        if (rows_left > 0) {
            reader->holding.size_bytes += held->row_bytes * (double)rows_left;
            batches[kept++] = *held;
        } else {
            reader->dropped_rows = -rows_left;
            WN_ARROW_RELEASE(&held->array);
        }
    }
    reader->batches.count = kept;
}

static winnow_status read_across_batches(const wn_arrow_reader *reader, uint32_t column, uint32_t first_row,
                                         uint32_t row_count, wn_vector *vector, winnow_error *err) {
    int64_t skipped = reader->dropped_rows + first_row;
    const held_batch *held = reader->batches.items;
    for (; skipped >= held->array.length; held++) skipped -= held->array.length;
    for (uint32_t at = 0, count; at < row_count; at += count, skipped = 0, held++) {
        const struct ArrowArray *array = held->array.children[column];
        count = (uint32_t)WN_MIN(held->array.length - skipped, row_count - at);
        WN_TRY(read_column(&reader->fields[column], array, array->offset + held->array.offset + skipped, count, vector,
                           at, err));
    }
    if (!wn_bits_count_clear(vector->validity, row_count)) vector->validity = NULL;
    return WINNOW_OK;
}

winnow_status wn_arrow_reader_read(const wn_arrow_reader *reader, wn_arena *arena, uint32_t first_row,
                                   uint32_t row_count, wn_relation *rows, winnow_error *err) {
    *rows = (wn_relation){NULL, reader->column_count, row_count};
    WN_NEW(rows->vectors, rows->vector_count, arena, err);
    for (uint32_t i = 0; row_count && i < rows->vector_count; i++) {
        const wn_type type = reader->columns[i].type;
        wn_vector *vector = &rows->vectors[i];
        *vector = (wn_vector){wn_type_layout(type), .range = wn_type_range(type)};
        WN_TRY_ALLOC(vector->values,
                     wn_arena_alloc_raw(arena, wn_padded_rows(row_count), wn_layout_bytes(vector->layout)), err);
        const size_t value_bytes = wn_layout_bytes(vector->layout);
        memset((char *)vector->values + row_count * value_bytes, 0,
               (wn_padded_rows(row_count) - row_count) * value_bytes);
        WN_NEW(vector->validity, wn_padded_rows(row_count) / 64, arena, err);
        if (read_across_batches(reader, i, first_row, row_count, vector, err) != WINNOW_OK)
            return fail_in_column(reader->columns[i].name, err);
    }
    return WINNOW_OK;
}

winnow_status wn_arrow_reader_next(wn_arrow_reader *reader, wn_relation *rows, winnow_error *err) {
    wn_arena_reset(reader->rows_arena);
    wn_arrow_reader_drop(reader, reader->given_rows);
    reader->given_rows = 0;
    *rows = (wn_relation){0};
    while (!reader->holding.has_ended && !reader->holding.row_count) WN_TRY(wn_arrow_reader_take(reader, err));
    reader->given_rows = (uint32_t)WN_MIN(reader->holding.row_count, MOST_ROWS);
    return wn_arrow_reader_read(reader, reader->rows_arena, 0, reader->given_rows, rows, err);
}

static winnow_status read_schema(wn_arena *arena, wn_arrow_reader *reader, winnow_error *err) {
    if (!reader->stream.release || !reader->stream.get_schema || !reader->stream.get_next)
        return fail_malformed("the stream is released", err);
    struct ArrowSchema schema = {0};
    const int code = reader->stream.get_schema(&reader->stream, &schema);
    if (code) return fail_stream(reader, code, err);
    reader->schema = schema;
    if (!schema.release || !schema.format || strcmp(schema.format, "+s") != 0 || schema.n_children < 0 ||
        schema.n_children > UINT16_MAX || (schema.n_children && !schema.children)) {
        return fail_malformed("the schema is not that of a record batch", err);
    }
    reader->column_count = (uint32_t)schema.n_children;
    WN_NEW(reader->columns, reader->column_count, arena, err);
    WN_NEW(reader->fields, reader->column_count, arena, err);
    for (uint32_t i = 0; i < reader->column_count; i++) {
        const struct ArrowSchema *child = schema.children[i];
        if (!child) return fail_malformed("a field is missing", err);
        const char *name = child->name ? child->name : "";
        if (wn_utf8_check(wn_text_of(name), err) != WINNOW_OK) return fail_malformed("a name is not UTF-8", err);
        if (wn_arrow_field_parse(child, &reader->fields[i], err) != WINNOW_OK) return fail_in_column(name, err);
        reader->columns[i] = (wn_column_info){name, reader->fields[i].values.type};
    }
    return WINNOW_OK;
}

static void release_reader(void *resource) {
    wn_arrow_reader *reader = resource;
    WN_EACH(held, reader->batches) WN_ARROW_RELEASE(&held->array);
    WN_ARROW_RELEASE(&reader->schema);
    WN_ARROW_RELEASE(&reader->stream);
}

winnow_status wn_arrow_reader_open(wn_arena *arena, struct ArrowArrayStream *stream, wn_arrow_reader **reader,
                                   winnow_error *err) {
    *reader = wn_arena_alloc(arena, 1, sizeof **reader);
    if (!*reader) {
        WN_ARROW_RELEASE(stream);
        return wn_fail_memory(err);
    }
    (*reader)->arena = arena;
    (*reader)->stream = *stream;
    stream->release = NULL;
    WN_TRY(wn_arena_adopt(arena, *reader, release_reader, err));
    WN_TRY(wn_arena_create_child(arena, &(*reader)->rows_arena, err));
    return read_schema(arena, *reader, err);
}

const wn_column_info *wn_arrow_reader_columns(const wn_arrow_reader *reader, uint32_t *count) {
    *count = reader->column_count;
    return reader->columns;
}
