/* Formats without parameters are rows of a table. */
#include "engine/arrow/field.h"

#include "core/order.h"
#include "core/values/bytes.h"

#include <stdlib.h>

enum { MILLISECONDS_PER_DAY = 86400000 };

/* One that ends in a colon is followed by a time zone. */
static const struct {
    const char *text;
    wn_arrow_format format;
} formats[] = {
    {"n", {WN_ARROW_NULL, 0, {WINNOW_TEXT}}},
    {"b", {WN_ARROW_BITS, 0, {WINNOW_BOOLEAN}}},
    {"c", {WN_ARROW_SIGNED, 1, {WINNOW_SMALLINT}}},
    {"C", {WN_ARROW_UNSIGNED, 1, {WINNOW_SMALLINT}}},
    {"s", {WN_ARROW_SIGNED, 2, {WINNOW_SMALLINT}}},
    {"S", {WN_ARROW_UNSIGNED, 2, {WINNOW_INTEGER}}},
    {"i", {WN_ARROW_SIGNED, 4, {WINNOW_INTEGER}}},
    {"I", {WN_ARROW_UNSIGNED, 4, {WINNOW_BIGINT}}},
    {"l", {WN_ARROW_SIGNED, 8, {WINNOW_BIGINT}}},
    {"L", {WN_ARROW_UNSIGNED, 8, {WINNOW_DECIMAL, 20}}},
    {"e", {WN_ARROW_FLOAT, 2, {WINNOW_REAL}}},
    {"f", {WN_ARROW_FLOAT, 4, {WINNOW_REAL}}},
    {"g", {WN_ARROW_FLOAT, 8, {WINNOW_DOUBLE}}},
    {"u", {WN_ARROW_OFFSETS, 4, {WINNOW_TEXT}}},
    {"U", {WN_ARROW_OFFSETS, 8, {WINNOW_TEXT}}},
    {"vu", {WN_ARROW_VIEWS, 16, {WINNOW_TEXT}}},
    {"z", {WN_ARROW_OFFSETS, 4, {WINNOW_BYTEA}}},
    {"Z", {WN_ARROW_OFFSETS, 8, {WINNOW_BYTEA}}},
    {"vz", {WN_ARROW_VIEWS, 16, {WINNOW_BYTEA}}},
    {"tdD", {WN_ARROW_SIGNED, 4, {WINNOW_DATE}}},
    {"tdm", {WN_ARROW_SIGNED, 8, {WINNOW_DATE}, .divisor = MILLISECONDS_PER_DAY}},
    {"tts", {WN_ARROW_SIGNED, 4, {WINNOW_TIME}, 1000000}},
    {"ttm", {WN_ARROW_SIGNED, 4, {WINNOW_TIME}, 1000}},
    {"ttu", {WN_ARROW_SIGNED, 8, {WINNOW_TIME}}},
    {"ttn", {WN_ARROW_SIGNED, 8, {WINNOW_TIME}, .divisor = 1000}},
    {"tss:", {WN_ARROW_SIGNED, 8, {WINNOW_TIMESTAMP}, 1000000}},
    {"tsm:", {WN_ARROW_SIGNED, 8, {WINNOW_TIMESTAMP}, 1000}},
    {"tsu:", {WN_ARROW_SIGNED, 8, {WINNOW_TIMESTAMP}}},
    {"tsn:", {WN_ARROW_SIGNED, 8, {WINNOW_TIMESTAMP}, .divisor = 1000}},
    {"tDs", {WN_ARROW_SIGNED, 8, {WINNOW_INTERVAL}, 1000000}},
    {"tDm", {WN_ARROW_SIGNED, 8, {WINNOW_INTERVAL}, 1000}},
    {"tDu", {WN_ARROW_SIGNED, 8, {WINNOW_INTERVAL}}},
    {"tDn", {WN_ARROW_SIGNED, 8, {WINNOW_INTERVAL}, .divisor = 1000}},
    {"tiM", {WN_ARROW_MONTHS, 4, {WINNOW_INTERVAL}}},
    {"tiD", {WN_ARROW_DAYS_AND_MILLISECONDS, 8, {WINNOW_INTERVAL}}},
    {"tin", {WN_ARROW_MONTHS_DAYS_AND_NANOSECONDS, 16, {WINNOW_INTERVAL}}},
};

/* Reads the separator and a number after it. */
static bool read_number(const char **text, char separator, long smallest, long largest, long *number) {
    if (**text != separator) return false;
    const char *start = *text + 1;
    char *end;
    *number = strtol(start, &end, 10);
    *text = end;
    return end != start && *number >= smallest && *number <= largest;
}

/* A precision beyond the largest is cut, which refuses only the values that need it. */
static bool parse_decimal(const char *text, wn_arrow_format *format) {
    long precision, scale, bits = 128;
    if (!read_number(&text, ':', 1, 76, &precision) ||
        !read_number(&text, ',', 1 - WN_MAX_PRECISION, WN_MAX_PRECISION, &scale))
        return false;
    if (*text && (!read_number(&text, ',', 32, 256, &bits) || *text || bits & (bits - 1))) return false;
    const long digits = scale < 0 ? precision - scale : WN_MAX(precision, scale);
    *format = (wn_arrow_format){WN_ARROW_SIGNED, (uint32_t)bits / 8,
                                WN_DECIMAL_TYPE(WN_MIN(digits, WN_MAX_PRECISION), WN_MAX(scale, 0)),
                                scale < 0 ? wn_power_of_ten((uint32_t)-scale) : 0};
    return true;
}

static wn_text read_sized_text(const char **cursor) {
    int32_t size;
    memcpy(&size, *cursor, sizeof size);
    const wn_text text = {*cursor + sizeof size, (size_t)WN_MAX(size, 0)};
    *cursor = text.data + text.size;
    return text;
}

static bool is_uuid(const char *metadata) {
    if (!metadata) return false;
    int32_t pair_count;
    memcpy(&pair_count, metadata, sizeof pair_count);
    for (metadata += sizeof pair_count; pair_count > 0; pair_count--) {
        const wn_text key = read_sized_text(&metadata);
        const wn_text value = read_sized_text(&metadata);
        if (wn_text_equal(key, wn_text_of("ARROW:extension:name")))
            return wn_text_equal(value, wn_text_of("arrow.uuid"));
    }
    return false;
}

static bool parse_fixed_bytes(const char *text, const char *metadata, wn_arrow_format *format) {
    long bytes;
    if (!read_number(&text, ':', 0, INT32_MAX, &bytes) || *text) return false;
    *format = (wn_arrow_format){WN_ARROW_FIXED_BYTES, (uint32_t)bytes,
                                WN_TYPE(bytes == WN_UUID_BYTES && is_uuid(metadata) ? WINNOW_UUID : WINNOW_BYTEA)};
    return true;
}

static bool parse_format(const struct ArrowSchema *schema, wn_arrow_format *format) {
    const char *text = schema->format;
    if (!text) return false;
    if (*text == 'd') return parse_decimal(text + 1, format);
    if (*text == 'w') return parse_fixed_bytes(text + 1, schema->metadata, format);
    for (size_t i = 0; i < WN_COUNT_OF(formats); i++) {
        const size_t size = strlen(formats[i].text);
        if (strncmp(text, formats[i].text, size) != 0 || (text[size] && text[size - 1] != ':')) continue;
        *format = formats[i].format;
        if (text[size]) format->type.id = WINNOW_TIMESTAMPTZ;
        return true;
    }
    return false;
}

winnow_status wn_arrow_field_parse(const struct ArrowSchema *schema, wn_arrow_field *field, winnow_error *err) {
    const struct ArrowSchema *values = schema->dictionary ? schema->dictionary : schema;
    *field = (wn_arrow_field){.has_dictionary = schema->dictionary != NULL};
    if (field->has_dictionary && !(parse_format(schema, &field->indices) && strchr("cCsSiIlL", *schema->format)))
        return wn_fail(err, "22023", WN_NO_POSITION, "an Arrow dictionary's indices must be integers");
    if (!values->dictionary && parse_format(values, &field->values)) return WINNOW_OK;
    return wn_fail(err, "0A000", WN_NO_POSITION, "Arrow format \"%s\" is not supported",
                   values->format ? values->format : "");
}
