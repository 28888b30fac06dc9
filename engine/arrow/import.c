/* Holds a stream's batches until their rows are dropped. A read may span several. */
#include "engine/arrow/import.h"

#include "core/bits.h"
#include "core/utf8_check.h"
#include "engine/arrow/array.h"

enum { MOST_ROWS = 16384, ARRAY_OVERHEAD_BYTES = 512 };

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

static winnow_status fail_stream(wn_arrow_reader *reader, int code, winnow_error *err) {
    const char *message = reader->stream.get_last_error ? reader->stream.get_last_error(&reader->stream) : NULL;
    return wn_fail(err, "58030", WN_NO_POSITION, "the Arrow stream failed: %s",
                   message ? message : strerrordesc_np(code));
}

static winnow_status check_batch(const wn_arrow_reader *reader, const struct ArrowArray *batch, winnow_error *err) {
    WN_TRY(wn_arrow_array_check_rows(batch, err));
    if (batch->n_children != reader->column_count || (batch->n_children && !batch->children))
        return wn_fail_malformed_arrow("a batch does not have the schema's columns", err);
    for (uint32_t i = 0; i < reader->column_count; i++) {
        if (wn_arrow_array_check(&reader->fields[i], batch->children[i], batch->offset + batch->length, err) !=
            WINNOW_OK)
            return wn_fail_in_column(reader->columns[i].name, err);
    }
    return WINNOW_OK;
}

/* About what a row takes to hold, or to read. */
static double average_row_bytes(const wn_arrow_reader *reader, const struct ArrowArray *batch) {
    double bytes = (double)ARRAY_OVERHEAD_BYTES * (reader->column_count + 1) / (double)batch->length;
    for (uint32_t i = 0; i < reader->column_count; i++)
        bytes += wn_arrow_array_row_bytes(&reader->fields[i], batch->children[i]);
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
        WN_TRY(wn_arrow_array_read(&reader->fields[column], array, array->offset + held->array.offset + skipped, count,
                                   vector, at, err));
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
            return wn_fail_in_column(reader->columns[i].name, err);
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
        return wn_fail_malformed_arrow("the stream is released", err);
    struct ArrowSchema schema = {0};
    const int code = reader->stream.get_schema(&reader->stream, &schema);
    if (code) return fail_stream(reader, code, err);
    reader->schema = schema;
    if (!schema.release || !schema.format || strcmp(schema.format, "+s") != 0 || schema.n_children < 0 ||
        schema.n_children > UINT16_MAX || (schema.n_children && !schema.children)) {
        return wn_fail_malformed_arrow("the schema is not that of a record batch", err);
    }
    reader->column_count = (uint32_t)schema.n_children;
    WN_NEW(reader->columns, reader->column_count, arena, err);
    WN_NEW(reader->fields, reader->column_count, arena, err);
    for (uint32_t i = 0; i < reader->column_count; i++) {
        const struct ArrowSchema *child = schema.children[i];
        if (!child) return wn_fail_malformed_arrow("a field is missing", err);
        const char *name = child->name ? child->name : "";
        if (wn_utf8_check(wn_text_of(name), err) != WINNOW_OK)
            return wn_fail_malformed_arrow("a name is not UTF-8", err);
        if (wn_arrow_field_parse(child, &reader->fields[i], err) != WINNOW_OK) return wn_fail_in_column(name, err);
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
