/* Each worker converts whole columns. */
#include "engine/arrow/export.h"

#include "core/bits.h"
#include "core/texts.h"
#include "core/values/bytes.h"
#include "core/values/calendar.h"
#include "core/widen.h"

#include <stdio.h>

enum { FEWEST_ROWS_FOR_WORKERS = 8192, SHORT_TEXT_BYTES = 32, MOST_SHORT_ENTRIES = 512 };

/* A format of NULL depends on the type's modifiers. Bytes of 0 mean bits or offsets. */
static const struct {
    const char *format;
    size_t bytes;
} arrow_types[] = {
    [WINNOW_BOOLEAN] = {"b", 0},
    [WINNOW_SMALLINT] = {"s", 2},
    [WINNOW_INTEGER] = {"i", 4},
    [WINNOW_BIGINT] = {"l", 8},
    [WINNOW_DECIMAL] = {NULL, 16},
    [WINNOW_REAL] = {"f", 4},
    [WINNOW_DOUBLE] = {"g", 8},
    [WINNOW_TEXT] = {"u", 0},
    [WINNOW_VARCHAR] = {"u", 0},
    [WINNOW_CHAR] = {"u", 0},
    [WINNOW_BYTEA] = {"z", 0},
    [WINNOW_UUID] = {"w:16", 16},
    [WINNOW_DATE] = {"tdD", 4},
    [WINNOW_TIME] = {"ttu", 8},
    [WINNOW_TIMESTAMP] = {"tsu:", 8},
    [WINNOW_INTERVAL] = {"tin", 16},
    [WINNOW_TIMESTAMPTZ] = {"tsu:UTC", 8},
};

/* A count of pairs, and then each key and value after its size. */
static const char uuid_metadata[] = "\2\0\0\0\24\0\0\0ARROW:extension:name\12\0\0\0arrow.uuid"
                                    "\30\0\0\0ARROW:extension:metadata\0\0\0";

static winnow_status describe_columns(const wn_column_info *columns, uint32_t column_count, struct ArrowSchema *schema,
                                      winnow_error *err) {
    WN_TRY(wn_arrow_schema_start(schema, "+s", "", false, column_count, err));
    for (uint32_t i = 0; i < column_count; i++) {
        const wn_type type = columns[i].type;
        const char *format = arrow_types[type.id].format;
        char decimal[sizeof "d:255,255"];
        snprintf(decimal, sizeof decimal, "d:%u,%u", type.precision, type.scale);
        WN_TRY(wn_arrow_schema_start(schema->children[i], format ? format : decimal, columns[i].name, true, 0, err));
        if (type.id == WINNOW_UUID) schema->children[i]->metadata = uuid_metadata;
    }
    return WINNOW_OK;
}

winnow_status wn_arrow_export_schema(const wn_column_info *columns, uint32_t column_count, struct ArrowSchema *schema,
                                     winnow_error *err) {
    if (describe_columns(columns, column_count, schema, err) == WINNOW_OK) return WINNOW_OK;
    WN_ARROW_RELEASE(schema);
    return WINNOW_ERROR;
}

typedef struct {
    const wn_column_info *columns;
    const wn_relation *rows;
    uint32_t first_row, row_count;
    struct ArrowArray *array;
    atomic_bool has_too_much_text;
} conversion;

/* A small dictionary of short entries, each padded so that one copy of a fixed size moves it. */
typedef struct {
    char entries[MOST_SHORT_ENTRIES][SHORT_TEXT_BYTES];
    int32_t sizes[MOST_SHORT_ENTRIES];
    size_t longest;
} short_dictionary;

static bool shorten(const wn_vector *vector, uint32_t row_count, short_dictionary *shortened) {
    const wn_dictionary *dictionary = vector->dictionary;
    if (!dictionary || vector->validity || dictionary->count > WN_MIN(MOST_SHORT_ENTRIES, row_count)) return false;
    shortened->longest = 0;
    for (uint32_t i = 0; i < dictionary->count; i++) {
        const wn_text entry = dictionary->entries[i];
        if (entry.size > SHORT_TEXT_BYTES) return false;
        memset(shortened->entries[i], 0, SHORT_TEXT_BYTES);
        if (entry.size) memcpy(shortened->entries[i], entry.data, entry.size);
        shortened->sizes[i] = (int32_t)entry.size;
        shortened->longest = WN_MAX(shortened->longest, entry.size);
    }
    return true;
}

static winnow_status export_short_texts(const short_dictionary *dictionary, const int32_t *codes, uint32_t row_count,
                                        int32_t *offsets, struct ArrowArray *array, winnow_error *err) {
    char *data;
    WN_TRY_ALLOC(data, wn_arrow_array_buffer(array, 2, row_count * dictionary->longest + SHORT_TEXT_BYTES), err);
    int32_t offset = 0;
    for (uint32_t row = 0; row < row_count; row++) {
        memcpy(data + offset, dictionary->entries[codes[row]], SHORT_TEXT_BYTES);
        offsets[row + 1] = offset += dictionary->sizes[codes[row]];
    }
    return WINNOW_OK;
}

static wn_text text_at(const wn_vector *vector, size_t row) {
    return wn_vector_is_null(vector, row) ? (wn_text){0} : wn_vector_text(vector, row);
}

static winnow_status export_texts(conversion *convert, const wn_vector *source, struct ArrowArray *array,
                                  winnow_error *err) {
    const wn_vector vector = *source;
    const uint32_t first = convert->first_row;
    const uint32_t count = convert->row_count;
    int32_t *offsets;
    WN_TRY_ALLOC(offsets, wn_arrow_array_buffer(array, 1, (count + 1) * sizeof *offsets), err);
    offsets[0] = 0;
    short_dictionary dictionary;
    if (shorten(&vector, count, &dictionary))
        return export_short_texts(&dictionary, (const int32_t *)vector.values + first, count, offsets, array, err);
    size_t total = 0;
    for (uint32_t row = 0; row < count; row++)
        offsets[row + 1] = (int32_t)(total += text_at(&vector, first + row).size);
    if (total > INT32_MAX) {
        convert->has_too_much_text = true;
        return wn_fail(err, "54000", WN_NO_POSITION, "values are too long for an Arrow string array");
    }
    char *data;
    WN_TRY_ALLOC(data, wn_arrow_array_buffer(array, 2, total), err);
    wn_text_gather gather = wn_text_gather_start(data);
    for (uint32_t row = 0; row < count; row++) wn_text_gather_add(&gather, text_at(&vector, first + row));
    wn_text_gather_finish(&gather);
    return WINNOW_OK;
}

static winnow_status fail_range(const wn_column_info *column, const char *what, winnow_error *err) {
    return wn_fail(err, "22008", WN_NO_POSITION, "column \"%s\": Arrow cannot hold %s", column->name, what);
}

static winnow_status export_value(const wn_column_info *column, wn_value value, void *out, size_t row,
                                  winnow_error *err) {
    const winnow_type_id type = column->type.id;
    if (type == WINNOW_BOOLEAN) {
        uint8_t *byte = (uint8_t *)out + row / 8;
        *byte = (uint8_t)((row % 8 ? *byte : 0) | value.integer << row % 8);
    } else if (type == WINNOW_SMALLINT) {
        ((int16_t *)out)[row] = (int16_t)value.integer;
    } else if (type == WINNOW_REAL) {
        ((float *)out)[row] = (float)value.real;
    } else if (type == WINNOW_TIME) {
        if (value.integer == WN_DAY) return fail_range(column, "the time 24:00:00", err);
        ((int64_t *)out)[row] = (int64_t)value.integer;
    } else if (type == WINNOW_UUID) {
        wn_uuid_to_bytes(value.integer, (char *)out + row * WN_UUID_BYTES);
    } else {
        wn_arrow_interval *interval = (wn_arrow_interval *)out + row;
        *interval = (wn_arrow_interval){value.interval.months, value.interval.days};
        if (__builtin_mul_overflow(value.interval.microseconds, 1000, &interval->nanoseconds))
            return fail_range(column, "an interval with over 292 years of hours", err);
    }
    return WINNOW_OK;
}

static winnow_status export_column(void *context, uint32_t worker, uint32_t index, winnow_error *err) {
    (void)worker;
    conversion *convert = context;
    const wn_column_info *column = &convert->columns[index];
    const wn_vector *vector = &convert->rows->vectors[index];
    const wn_layout layout = wn_type_layout(column->type);
    const uint32_t count = convert->row_count;
    struct ArrowArray *array = convert->array->children[index];
    WN_TRY(wn_arrow_array_start(array, count, layout == WN_LAYOUT_TEXT ? 3 : 2, 0, err));
    if (vector->validity) {
        uint64_t *validity;
        WN_TRY_ALLOC(validity, wn_arrow_array_buffer(array, 0, wn_padded_rows(count) / 8), err);
        wn_bits_copy(vector->validity, convert->first_row, count, validity, 0);
        array->null_count = (int64_t)wn_bits_count_clear(validity, count);
    }
    if (layout == WN_LAYOUT_TEXT) return export_texts(convert, vector, array, err);
    const winnow_type_id type = column->type.id;
    void *values;
    WN_TRY_ALLOC(values, wn_arrow_array_buffer(array, 1, WN_MAX(count * arrow_types[type].bytes, count / 8 + 1)), err);
    if (arrow_types[type].bytes == wn_layout_bytes(layout) && type != WINNOW_TIME && type != WINNOW_UUID &&
        type != WINNOW_INTERVAL) {
        wn_vector_widen(vector, convert->first_row, count, layout, values);
        return WINNOW_OK;
    }
    for (uint32_t row = 0; row < count; row++)
        WN_TRY(export_value(column, wn_vector_get(vector, convert->first_row + row).value, values, row, err));
    return WINNOW_OK;
}

winnow_status wn_arrow_export_rows(wn_workers workers, const wn_column_info *columns, const wn_relation *rows,
                                   uint32_t first_row, uint32_t row_count, struct ArrowArray *array,
                                   winnow_error *err) {
    if (row_count < FEWEST_ROWS_FOR_WORKERS) workers.count = 1;
    for (;; row_count = WN_MAX(row_count / 128, 1) * 64) {
        conversion convert = {columns, rows, first_row, row_count, array};
        WN_TRY(wn_arrow_array_start(array, row_count, 1, rows->vector_count, err));
        if (wn_parallel_for(workers, rows->vector_count, export_column, &convert, err) == WINNOW_OK) return WINNOW_OK;
        array->release(array);
        if (!convert.has_too_much_text || row_count <= 64) return WINNOW_ERROR;
    }
}
