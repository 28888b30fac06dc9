/* Each value is a tag byte and then its bytes. A tag below the named ones is the size of a short text. */
#include "core/aggregates/state_rows.h"

typedef enum { LONG_TEXT = 252, NARROW, WIDE, NULL_VALUE } tag;

enum { LONGEST_HEAD = 1 + sizeof(wn_value) };

static char *put(char *out, uint8_t kind, const void *bytes, size_t size_bytes) {
    *out = (char)kind;
    return mempcpy(out + 1, bytes, size_bytes);
}

static winnow_status pack(const wn_aggregate_call *call, wn_state_buffer *buffer, wn_layout layout,
                          const wn_datum *datum) {
    const wn_value *value = &datum->value;
    const size_t text_bytes = layout == WN_LAYOUT_TEXT && !datum->is_null ? value->text.size : 0;
    WN_TRY(wn_state_buffer_reserve(call, buffer, LONGEST_HEAD + text_bytes));
    char *out = (char *)buffer->data + buffer->size_bytes;
    if (datum->is_null) *out++ = (char)NULL_VALUE;
    else if (layout == WN_LAYOUT_TEXT && text_bytes < LONG_TEXT) *out++ = (char)text_bytes;
    else if (layout == WN_LAYOUT_TEXT) out = put(out, LONG_TEXT, &text_bytes, sizeof text_bytes);
    else if (layout == WN_LAYOUT_F64 || value->integer == (int64_t)value->integer)
        out = put(out, NARROW, value, sizeof(int64_t));
    else out = put(out, WIDE, value, sizeof *value);
    if (text_bytes) memcpy(out, value->text.data, text_bytes);
    buffer->size_bytes = (size_t)(out - (char *)buffer->data) + text_bytes;
    return WINNOW_OK;
}

/* Gives the start of the next value. */
static const char *unpack(const char *in, wn_datum *datum) {
    const uint8_t kind = (uint8_t)*in++;
    *datum = (wn_datum){.is_null = kind == NULL_VALUE};
    if (kind == NULL_VALUE) return in;
    if (kind == WIDE) {
        memcpy(&datum->value, in, sizeof datum->value);
        return in + sizeof datum->value;
    }
    int64_t word = kind;
    if (kind >= LONG_TEXT) {
        memcpy(&word, in, sizeof word);
        in += sizeof word;
    }
    if (kind == NARROW) datum->value.integer = word;
    else datum->value.text = (wn_text){in, (size_t)word};
    return kind == NARROW ? in : in + word;
}

winnow_status wn_state_rows_add(const wn_aggregate_call *call, wn_state_rows *rows, const wn_datum *row) {
    for (uint32_t i = 0; i < call->argument_count; i++)
        WN_TRY(pack(call, &rows->bytes, wn_type_layout(call->argument_types[i]), &row[i]));
    rows->count++;
    return WINNOW_OK;
}

winnow_status wn_state_rows_merge(const wn_aggregate_call *call, wn_state_rows *rows, const wn_state_rows *other) {
    rows->count += other->count;
    return wn_state_buffer_append(call, &rows->bytes, other->bytes.data, other->bytes.size_bytes);
}

winnow_status wn_state_rows_unpack(const wn_aggregate_call *call, const wn_state_rows *rows, wn_tuples *tuples) {
    WN_TRY(wn_tuples_check_count(call, rows->count));
    const size_t datum_count = rows->count * call->argument_count;
    wn_datum *datums;
    WN_NEW_RAW(datums, datum_count, call->arena, call->err);
    const char *in = rows->bytes.data;
    for (size_t i = 0; i < datum_count; i++) in = unpack(in, &datums[i]);
    *tuples = (wn_tuples){{datums, datum_count * sizeof *datums, datum_count * sizeof *datums},
                          .count = (uint32_t)rows->count};
    return WINNOW_OK;
}
