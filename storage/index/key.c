/* Each value is a byte that says whether it is NULL, then its order key or its text; descending inverts the bytes. */
#include "storage/index/key.h"

#include "core/order.h"
#include "core/value_text.h"
#include "core/values/utf8.h"

enum { SHOWN_VALUE_BYTES = 100 };

static uint8_t *put_order_key(uint8_t *out, wn_int128 key, size_t size_bytes) {
    const wn_uint128 biased = (wn_uint128)key + ((wn_uint128)1 << (8 * size_bytes - 1));
    for (size_t byte = size_bytes; byte > 0; byte--) *out++ = (uint8_t)(biased >> (8 * (byte - 1)));
    return out;
}

/* Two zeros end a text, so a zero within one is followed by 0xFF. */
static uint8_t *put_text(uint8_t *out, wn_text text) {
    for (size_t i = 0; i < text.size; i++) {
        *out++ = (uint8_t)text.data[i];
        if (text.data[i] == 0) *out++ = 0xFF;
    }
    *out++ = 0;
    *out++ = 0;
    return out;
}

static uint8_t *put_value(uint8_t *out, wn_layout layout, wn_datum datum) {
    *out++ = datum.is_null;
    if (datum.is_null) return out;
    if (layout == WN_LAYOUT_TEXT) return put_text(out, datum.value.text);
    return put_order_key(out, wn_order_key(layout, datum.value), wn_layout_bytes(layout));
}

winnow_status wn_index_key_write(wn_arena *arena, const wn_table_definition *table, const wn_index_definition *index,
                                 const wn_datum *values, uint32_t value_count, wn_key_buffer *buffer, wn_text *key,
                                 winnow_error *err) {
    size_t capacity = 0;
    for (uint32_t i = 0; i < value_count; i++) {
        const wn_layout layout = wn_type_layout(table->columns[index->keys[i].column].type);
        const bool is_text = layout == WN_LAYOUT_TEXT && !values[i].is_null;
        capacity += 1 + (is_text ? 2 * values[i].value.text.size + 2 : wn_layout_bytes(layout));
    }
    if (capacity >= buffer->capacity) {
        const size_t grown = WN_MAX(capacity + 1, 2 * buffer->capacity);
        WN_TRY_ALLOC(buffer->bytes, wn_arena_alloc_bytes(arena, grown), err);
        buffer->capacity = grown;
    }
    char *bytes = buffer->bytes;
    uint8_t *end = (uint8_t *)bytes;
    for (uint32_t i = 0; i < value_count; i++) {
        uint8_t *start = end;
        end = put_value(start, wn_type_layout(table->columns[index->keys[i].column].type), values[i]);
        for (; index->keys[i].descending && start < end; start++) *start = (uint8_t)~*start;
    }
    *key = (wn_text){bytes, (size_t)(end - (uint8_t *)bytes)};
    return WINNOW_OK;
}

typedef struct {
    const uint8_t *next;
    uint8_t inversion;
} key_reader;

static uint8_t take_byte(key_reader *reader) { return *reader->next++ ^ reader->inversion; }

static wn_int128 take_order_key(key_reader *reader, size_t size_bytes) {
    wn_uint128 biased = 0;
    for (size_t byte = 0; byte < size_bytes; byte++) biased = biased << 8 | take_byte(reader);
    return (wn_int128)(biased - ((wn_uint128)1 << (8 * size_bytes - 1)));
}

static wn_text take_text(key_reader *reader, char *buffer) {
    for (size_t size = 0;; size++) {
        buffer[size] = (char)take_byte(reader);
        if (buffer[size] == 0 && take_byte(reader) == 0) return (wn_text){buffer, size};
    }
}

/* Takes as many whole units out of the key as an interval's field holds. */
static int32_t take_units(wn_int128 *key, wn_interval unit) {
    const wn_int128 wanted = *key / wn_interval_key(unit);
    const wn_int128 count = wanted < INT32_MIN ? INT32_MIN : WN_MIN(wanted, (wn_int128)INT32_MAX);
    *key -= count * wn_interval_key(unit);
    return (int32_t)count;
}

static wn_value take_value(key_reader *reader, wn_layout layout, char *buffer) {
    reader->next++; /* It is not NULL. */
    if (layout == WN_LAYOUT_TEXT) return (wn_value){.text = take_text(reader, buffer)};
    wn_int128 key = take_order_key(reader, wn_layout_bytes(layout));
    if (layout == WN_LAYOUT_F64) return (wn_value){.real = wn_float_of_key((int64_t)key)};
    if (layout != WN_LAYOUT_INTERVAL) return (wn_value){.integer = key};
    const int32_t months = take_units(&key, (wn_interval){.months = 1});
    const int32_t days = take_units(&key, (wn_interval){.days = 1});
    return (wn_value){.interval = {.months = months, .days = days, .microseconds = (int64_t)key}};
}

winnow_status wn_index_key_describe(wn_arena *arena, const wn_table_definition *table, const wn_index_definition *index,
                                    wn_text key, const char **description, winnow_error *err) {
    char *buffer;
    WN_TRY_ALLOC(buffer, wn_arena_alloc_bytes(arena, key.size), err);
    key_reader reader = {(const uint8_t *)key.data};
    const char *names = "";
    const char *values = "";
    for (uint32_t i = 0; i < index->key_count; i++) {
        const wn_column_definition *column = &table->columns[index->keys[i].column];
        reader.inversion = index->keys[i].descending ? 0xFF : 0;
        wn_text text;
        WN_TRY(wn_value_format(arena, column->type, take_value(&reader, wn_type_layout(column->type), buffer), &text,
                               err));
        const char *separator = i > 0 ? ", " : "";
        const size_t shown = wn_utf8_cut(text, SHOWN_VALUE_BYTES).size;
        WN_TRY_ALLOC(names, wn_arena_printf(arena, "%s%s%s", names, separator, column->name), err);
        WN_TRY_ALLOC(values,
                     wn_arena_printf(arena, "%s%s%.*s%s", values, separator, (int)shown, text.data,
                                     shown < text.size ? "..." : ""),
                     err);
    }
    WN_TRY_ALLOC(*description, wn_arena_printf(arena, "(%s)=(%s)", names, values), err);
    return WINNOW_OK;
}
