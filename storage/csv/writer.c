/* A value that cannot need quotes is printed straight into the line. All others are printed first and then treated as
 * text. A segment is compressed as a frame of its own. */
#include "storage/csv/writer.h"

#include "core/order.h"
#include "core/simd.h"
#include "core/value_text.h"
#include "core/values/datetime.h"
#include "core/values/digits.h"
#include "core/values/number.h"
#include "core/values/utf8.h"
#include "storage/csv/dialect.h"
#include "storage/csv/formula.h"
#include "storage/files/encoding.h"
#include "storage/medium/buffer.h"

#include <errno.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum { SEGMENT_ROWS = 8192, USUAL_FIELD_BYTES = 12, REMEMBERED_VALUES = 4096, REMEMBERED_TEXT_BYTES = 31 };

typedef enum { PRINT_DECIMAL, PRINT_FLOAT, PRINT_DATETIME, PRINT_STRING, PRINT_AS_TEXT } method;

typedef struct {
    wn_export_column column;
    method method;
    bool is_always_quoted, may_be_formula;
} column_writer;

typedef struct {
    wn_file_encoder encoder;
    wn_arena *arena;
    const wn_export_options *options;
    wn_csv_dialect dialect;
    wn_stream_compression compression;
    bool is_for_excel, converts;
    WN_LIST(column_writer) columns;
    size_t most_fixed_bytes; /* Of a line, apart from its strings. */
    char escapes[256]; /* Not NUL for a byte that needs quotes, or in the text format what follows its backslash. */
} csv_writer;

typedef struct {
    wn_new_file *file;
    iconv_t converter;
} file_state;

static bool holds_special_byte(const csv_writer *writer, wn_text text) {
    typedef WN_VECTOR_OF(uint8_t, 16) window;
    const wn_csv_dialect *dialect = &writer->dialect;
    if (text.size < sizeof(window)) {
        char found = 0;
        for (size_t i = 0; i < text.size; i++) found |= writer->escapes[(uint8_t)text.data[i]];
        return found;
    }
    window found = {0};
    for (size_t at = 0; at < text.size; at += sizeof(window)) {
        const window bytes = *(const window *)(text.data + WN_MIN(at, text.size - sizeof(window)));
        const window breaks = dialect->is_csv ? (window)((bytes == '\n') | (bytes == '\r')) : (window)(bytes <= '\r');
        found |= breaks | (window)((bytes == (uint8_t)dialect->delimiter) | (bytes == (uint8_t)dialect->quote));
    }
    return __builtin_bit_cast(wn_uint128, found) != 0;
}

static char *write_spaces(char *out, size_t count) { return count ? (char *)memset(out, ' ', count) + count : out; }

static char *write_escaped(const csv_writer *writer, char *out, wn_text text, size_t padding) {
    for (size_t i = 0; i < text.size + padding; i++) {
        const char byte = (char)(i < text.size ? text.data[i] : ' ');
        const char escape = writer->escapes[(uint8_t)byte];
        if (escape) *out++ = '\\';
        *out++ = (char)(escape ? escape : byte);
    }
    return out;
}

static char *write_quoted(const wn_csv_dialect *dialect, char *out, wn_text text, size_t padding, bool is_special,
                          bool is_formula) {
    *out++ = dialect->quote;
    if (is_formula && (dialect->quote == '\'' || dialect->escape == '\'')) *out++ = dialect->escape;
    if (is_formula) *out++ = '\'';
    if ((!is_special || !memchr(text.data, dialect->quote, text.size)) &&
        (dialect->escape == dialect->quote || !memchr(text.data, dialect->escape, text.size))) {
        out = mempcpy(out, text.data, text.size);
        text.size = 0;
    }
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == dialect->quote || text.data[i] == dialect->escape) *out++ = dialect->escape;
        *out++ = text.data[i];
    }
    out = write_spaces(out, padding);
    *out++ = dialect->quote;
    return out;
}

/* As NULL, as the end of the data, or as a byte-order mark. */
static bool would_be_misread(const csv_writer *writer, wn_text text) {
    if (wn_text_equal(text, writer->dialect.null_text)) return true;
    if (text.size < 2 || (text.data[0] != '\\' && text.data[0] != BYTE_ORDER_MARK[0])) return false;
    return (writer->columns.count == 1 && wn_text_equal(text, WN_TEXT("\\."))) ||
           (text.size >= 3 && memcmp(text.data, BYTE_ORDER_MARK, 3) == 0);
}

/* Needs room for twice the text and its padding, and four bytes. */
static char *write_text(const csv_writer *writer, const column_writer *column, char *out, wn_text text,
                        size_t padding) {
    const wn_csv_dialect *dialect = &writer->dialect;
    if (!text.size) text.data = "";
    const bool is_special = holds_special_byte(writer, text) || (padding && writer->escapes[' ']);
    if (!dialect->is_csv && is_special) return write_escaped(writer, out, text, padding);
    if (dialect->is_csv && (is_special || column->is_always_quoted || (!padding && would_be_misread(writer, text))))
        return write_quoted(dialect, out, text, padding, is_special, column->may_be_formula && wn_csv_is_formula(text));
    return write_spaces(mempcpy(out, text.data, text.size), padding);
}

static winnow_status print_as_text(const csv_writer *writer, wn_arena *arena, wn_type type, wn_value value,
                                   wn_text *text, winnow_error *err) {
    if (writer->is_for_excel && type.id == WINNOW_BOOLEAN) {
        *text = wn_text_of(value.integer ? "TRUE" : "FALSE");
        return WINNOW_OK;
    }
    WN_TRY(wn_value_format(arena, type, value, text, err));
    const bool has_commas = writer->options->csv.decimal_separator == ',' && wn_type_is_numeric(type);
    char *point = has_commas ? memchr(text->data, '.', text->size) : NULL;
    if (point) *point = ',';
    return WINNOW_OK;
}

static char *end_line(const csv_writer *writer, char *out) {
    if (writer->is_for_excel) *out++ = '\r';
    *out++ = '\n';
    return out;
}

/* Makes room for the rest of a line whose next text is of that size, and gives where `out` has moved to. */
static inline char *make_room(const csv_writer *writer, wn_buffer *buffer, const char *out, size_t text_bytes) {
    const size_t wanted_bytes = writer->most_fixed_bytes + 2 * text_bytes;
    buffer->size_bytes = (size_t)(out - (const char *)buffer->data);
    if (buffer->size_bytes + wanted_bytes > buffer->capacity_bytes && !wn_buffer_reserve(buffer, wanted_bytes))
        return NULL;
    return (char *)buffer->data + buffer->size_bytes;
}

/* Short numbers are stored as whole words, which reach beyond their ends. */
static inline char *write_decimal(char *out, wn_int128 value, uint32_t scale) {
    if ((wn_uint128)value >= 100000000 || scale >= sizeof(uint64_t)) return wn_decimal_write(out, value, scale);
    const uint64_t digits = wn_eight_digits((uint32_t)value);
    const uint32_t count = WN_MAX(wn_digit_count((uint32_t)value), scale + 1);
    memcpy(out, &(uint64_t){digits >> (64 - 8 * count)}, sizeof digits);
    if (!scale) return out + count;
    memcpy(out + count - scale, &(uint64_t){digits >> (64 - 8 * scale) << 8 | '.'}, sizeof digits);
    return out + count + 1;
}

/* Dates repeat, and take long to print. */
typedef struct {
    int32_t days;
    uint16_t size;
    char text[10];
} remembered_date;

static inline char *write_date(remembered_date *dates, char *out, int32_t days) {
    remembered_date *date = &dates[(uint32_t)days % REMEMBERED_VALUES];
    if (date->size && date->days == days) return mempcpy(out, date->text, sizeof date->text);
    char *end = wn_datetime_write(out, days, WINNOW_DATE);
    *date = (remembered_date){days, end - out == sizeof date->text};
    memcpy(date->text, out, sizeof date->text);
    return end;
}

static inline char *write_plain(const column_writer *column, const wn_vector *vector, uint32_t row,
                                remembered_date *dates, char *out) {
    const wn_type type = column->column.type;
    if (column->method == PRINT_FLOAT) return wn_float_write(out, ((const double *)vector->values)[row], type.id);
    const wn_int128 value = vector->layout == WN_LAYOUT_I32   ? ((const int32_t *)vector->values)[row]
                            : vector->layout == WN_LAYOUT_I64 ? ((const int64_t *)vector->values)[row]
                                                              : ((const wn_int128 *)vector->values)[row];
    if (column->method == PRINT_DECIMAL) return write_decimal(out, value, type.scale);
    return type.id == WINNOW_DATE ? write_date(dates, out, (int32_t)value)
                                  : wn_datetime_write(out, (int64_t)value, type.id);
}

static winnow_status write_as_text(const csv_writer *writer, const column_writer *column, wn_value value,
                                   wn_buffer *buffer, char **out, winnow_error *err) {
    const wn_type type = column->column.type;
    wn_text text = value.text;
    if (column->method == PRINT_AS_TEXT) WN_TRY(print_as_text(writer, buffer->arena, type, value, &text, err));
    const size_t padding = type.id == WINNOW_CHAR ? type.length - WN_MIN(wn_utf8_length(text), type.length) : 0;
    WN_TRY_ALLOC(*out, make_room(writer, buffer, *out, text.size + padding), err);
    *out = write_text(writer, column, *out, text, padding);
    return WINNOW_OK;
}

/* An entry of a small dictionary, as it was first written. */
typedef struct {
    char text[REMEMBERED_TEXT_BYTES];
    uint8_t size;
} remembered_entry;

typedef struct {
    const column_writer *writer;
    wn_vector vector;
    remembered_entry *entries; /* Or NULL. */
} column_cursor;

static winnow_status open_cursors(const csv_writer *writer, const wn_export_segment *segment, wn_arena *arena,
                                  column_cursor **cursors, winnow_error *err) {
    WN_NEW(*cursors, writer->columns.count, arena, err);
    for (uint32_t i = 0; i < writer->columns.count; i++) {
        column_cursor *cursor = &(*cursors)[i];
        *cursor = (column_cursor){&writer->columns.items[i], segment->vectors[writer->columns.items[i].column.vector]};
        const wn_dictionary *dictionary = cursor->vector.dictionary;
        if (dictionary && dictionary->count <= segment->count / 2)
            WN_NEW(cursor->entries, dictionary->count, arena, err);
    }
    return WINNOW_OK;
}

static inline winnow_status write_string(const csv_writer *writer, const column_cursor *cursor, uint32_t row,
                                         wn_buffer *buffer, char **out, winnow_error *err) {
    remembered_entry *entry = cursor->entries ? &cursor->entries[((const uint32_t *)cursor->vector.values)[row]] : NULL;
    if (entry && entry->size) {
        *out = (char *)memcpy(*out, entry, sizeof *entry) + entry->size;
        return WINNOW_OK;
    }
    const size_t start = (size_t)(*out - (char *)buffer->data);
    char *end = *out;
    WN_TRY(write_as_text(writer, cursor->writer, wn_vector_get(&cursor->vector, row).value, buffer, &end, err));
    *out = end;
    const size_t size = (size_t)(end - (char *)buffer->data) - start;
    if (!entry || size > sizeof entry->text) return WINNOW_OK;
    memcpy(entry->text, buffer->data + start, size);
    entry->size = (uint8_t)size;
    return WINNOW_OK;
}

static winnow_status write_rows(const csv_writer *writer, const wn_export_segment *segment, remembered_date *dates,
                                wn_buffer *buffer, winnow_error *err) {
    const wn_csv_dialect dialect = writer->dialect;
    column_cursor *cursors;
    WN_TRY(open_cursors(writer, segment, buffer->arena, &cursors, err));
    const column_cursor *end = cursors + writer->columns.count;
    char *out = (char *)buffer->data;
    for (uint32_t index = 0; index < segment->count; index++) {
        const uint32_t row = wn_export_segment_row(segment, index);
        WN_TRY_ALLOC(out, make_room(writer, buffer, out, 0), err);
        for (const column_cursor *cursor = cursors; cursor < end; cursor++, *out++ = dialect.delimiter) {
            const column_writer *column = cursor->writer;
            if (wn_vector_is_null(&cursor->vector, row)) {
                out = mempcpy(out, dialect.null_text.data, dialect.null_text.size);
            } else if (column->method == PRINT_STRING || column->method == PRINT_AS_TEXT) {
                WN_TRY(write_string(writer, cursor, row, buffer, &out, err));
            } else {
                const bool is_quoted = column->is_always_quoted;
                *out = dialect.quote;
                out = write_plain(column, &cursor->vector, row, dates, out + is_quoted);
                *out = dialect.quote;
                out += is_quoted;
            }
        }
        out = end_line(writer, out - 1);
    }
    buffer->size_bytes = (size_t)(out - (const char *)buffer->data);
    return WINNOW_OK;
}

static winnow_status encode(const wn_file_encoder *encoder, wn_arena *arena, const wn_export_segment *segment,
                            uint32_t part, void **encoded, winnow_error *err) {
    (void)part;
    const csv_writer *writer = (const csv_writer *)encoder;
    wn_buffer buffer = {arena};
    wn_text *text;
    remembered_date *dates;
    WN_NEW(text, 1, arena, err);
    WN_NEW(dates, REMEMBERED_VALUES, arena, err);
    *encoded = text;
    if (!wn_buffer_reserve(&buffer, (size_t)segment->count * writer->columns.count * USUAL_FIELD_BYTES))
        return wn_fail_memory(err);
    WN_TRY(write_rows(writer, segment, dates, &buffer, err));
    *text = (wn_text){(const char *)buffer.data, buffer.size_bytes};
    return writer->converts ? WINNOW_OK : wn_compress_frame(arena, writer->compression, *text, text, err);
}

static winnow_status convert(const csv_writer *writer, iconv_t converter, wn_arena *arena, wn_text *text,
                             winnow_error *err) {
    size_t room = 4 * text->size + 8;
    char *converted;
    WN_TRY_ALLOC(converted, wn_arena_alloc_bytes(arena, room), err);
    char *input = (char *)text->data;
    char *output = converted;
    if (iconv(converter, &input, &text->size, &output, &room) != 0) {
        return wn_fail(err, "22P05", WN_NO_POSITION, "character \"%.*s\" has no equivalent in encoding \"%s\"",
                       WN_QUOTED(wn_utf8_prefix((wn_text){input, text->size}, 1)), writer->options->csv.encoding);
    }
    *text = wn_text_between(converted, output);
    return WINNOW_OK;
}

/* A converter has a state, so it must see the file in order. */
static winnow_status store(wn_file_encoder *encoder, void *state, wn_arena *arena, uint32_t part, void *encoded,
                           winnow_error *err) {
    (void)part;
    const csv_writer *writer = (const csv_writer *)encoder;
    const file_state *file = state;
    wn_text *text = encoded;
    if (writer->converts) {
        WN_TRY(convert(writer, file->converter, arena, text, err));
        WN_TRY(wn_compress_frame(arena, writer->compression, *text, text, err));
    }
    return wn_new_file_append(file->file, *text, err);
}

/* Excel takes a file for UTF-8 only by its byte-order mark. */
static winnow_status write_head(const csv_writer *writer, wn_arena *arena, wn_text *head, winnow_error *err) {
    size_t room = sizeof BYTE_ORDER_MARK + 2;
    WN_EACH(column, writer->columns) room += 2 * strlen(column->column.name) + 5;
    char *start;
    WN_TRY_ALLOC(start, wn_arena_alloc_bytes(arena, room), err);
    char *out = stpcpy(start, writer->is_for_excel && !writer->converts ? BYTE_ORDER_MARK : "");
    if (writer->options->csv.header == WN_ON) {
        const column_writer style = {.is_always_quoted = writer->is_for_excel, .may_be_formula = writer->is_for_excel};
        WN_EACH(column, writer->columns) {
            out = write_text(writer, &style, out, wn_text_of(column->column.name), 0);
            *out++ = writer->dialect.delimiter;
        }
        out = end_line(writer, out - 1);
    }
    *head = wn_text_between(start, out);
    return writer->converts ? WINNOW_OK : wn_compress_frame(arena, writer->compression, *head, head, err);
}

static winnow_status start(wn_file_encoder *encoder, wn_new_file *file, void **state, winnow_error *err) {
    csv_writer *writer = (csv_writer *)encoder;
    file_state *started;
    wn_text head;
    WN_NEW(started, 1, writer->arena, err);
    started->file = file;
    *state = started;
    WN_TRY(wn_converter_open(writer->arena, writer->options->csv.encoding, WN_OUT_OF_UTF8, &started->converter, err));
    writer->converts = started->converter;
    WN_TRY(write_head(writer, writer->arena, &head, err));
    return store(encoder, started, writer->arena, 0, &head, err);
}

/* Whether no number, date or time can hold a special byte, or be taken for NULL. */
static bool are_values_plain(const csv_writer *writer) {
    const char *null_text = writer->dialect.null_text.data;
    const wn_text alphabet = WN_TEXT("0123456789+-.: eNaInfityBC");
    return !holds_special_byte(writer, alphabet) && !memchr(alphabet.data, writer->dialect.escape, alphabet.size) &&
           writer->options->csv.decimal_separator != ',' && !strpbrk(null_text, "0123456789") &&
           (!*null_text || !strstr("-Infinity NaN", null_text));
}

static column_writer plan_column(const csv_writer *writer, wn_export_column column) {
    const wn_type type = column.type;
    const bool is_datetime = type.id >= WINNOW_DATE && type.id <= WINNOW_TIMESTAMPTZ;
    const bool is_text_to_excel =
        writer->is_for_excel && !wn_type_is_numeric(type) && !is_datetime && type.id != WINNOW_BOOLEAN;
    const bool is_listed = writer->options->is_always_quoted && writer->options->is_always_quoted[column.vector];
    /* Quotes keep a spreadsheet that expects another delimiter from starting a cell inside the text. */
    column_writer planned = {column, PRINT_AS_TEXT, is_listed || is_text_to_excel, is_text_to_excel};
    if (wn_type_is_string(type)) planned.method = PRINT_STRING;
    else if (!are_values_plain(writer)) planned.method = PRINT_AS_TEXT;
    else if (wn_type_is_float(type)) planned.method = PRINT_FLOAT;
    else if (wn_type_is_numeric(type)) planned.method = PRINT_DECIMAL;
    else if (is_datetime) planned.method = PRINT_DATETIME;
    return planned;
}

static void mark_special_bytes(csv_writer *writer) {
    const wn_csv_dialect *dialect = &writer->dialect;
    writer->escapes[(uint8_t)dialect->delimiter] = dialect->delimiter;
    writer->escapes[(uint8_t)dialect->quote] = dialect->quote;
    const char *controls = dialect->is_csv ? "\n\r" : "\n\r\b\f\t\v";
    for (size_t i = 0; controls[i]; i++) writer->escapes[(uint8_t)controls[i]] = "nrbftv"[i];
}

winnow_status wn_csv_writer_create(wn_arena *arena, const wn_export_options *options, wn_export_columns columns,
                                   wn_file_encoder **encoder, winnow_error *err) {
    static const char *const suffixes[] = {
        [WN_COMPRESSION_NONE] = "", [WN_COMPRESSION_GZIP] = ".gz", [WN_COMPRESSION_ZSTD] = ".zst"};
    csv_writer *writer;
    WN_NEW(writer, 1, arena, err);
    *encoder = &writer->encoder;
    *writer = (csv_writer){{NULL, SEGMENT_ROWS, 1, false, start, encode, store},
                           arena,
                           options,
                           wn_csv_dialect_of(&options->csv),
                           wn_stream_compression_of(options->csv.compression, options->path),
                           .is_for_excel = options->csv.guards_formulas};
    WN_TRY_ALLOC(
        writer->encoder.extension,
        wn_arena_printf(arena, "%s%s", writer->dialect.is_csv ? ".csv" : ".txt", suffixes[writer->compression]), err);
    writer->most_fixed_bytes = columns.count * (WN_VALUE_TEXT_BYTES + writer->dialect.null_text.size + 1) + 1;
    mark_special_bytes(writer);
    WN_EACH(column, columns) WN_PUSH(writer->columns, arena, err, plan_column(writer, *column));
    return WINNOW_OK;
}
