/* The rules are PostgreSQL's, unless the dialect says otherwise: in CSV a quote may open anywhere in a field, and only
 * an unquoted field can be NULL. */
#include "storage/csv/field.h"

#include "core/order.h"
#include "core/utf8_check.h"
#include "core/values/bytes.h"
#include "core/values/scanner.h"
#include "storage/csv/formula.h"
#include "storage/csv/hints.h"
#include "storage/csv/spelling.h"

static size_t remove_quotes(const wn_csv_dialect *dialect, wn_text raw, char *out) {
    size_t size = 0;
    bool in_quotes = false;
    for (const char *byte = raw.data, *end = raw.data + raw.size; byte < end; byte++) {
        const bool escapes = in_quotes && *byte == dialect->escape && byte + 1 < end &&
                             (byte[1] == dialect->quote || byte[1] == dialect->escape);
        if (escapes) out[size++] = *++byte;
        else if (*byte == dialect->quote) in_quotes = !in_quotes;
        else out[size++] = *byte;
    }
    return size;
}

static bool is_digit_of(char byte, unsigned base) { return (unsigned)wn_hex_digit_value(byte) < base; }

static char read_character_code(const char **cursor, const char *end, unsigned base, uint32_t most_digits) {
    unsigned code = 0;
    for (; most_digits && *cursor < end && is_digit_of(**cursor, base); most_digits--) {
        code = code * base + (unsigned)wn_hex_digit_value(*(*cursor)++);
    }
    return (char)code;
}

/* The cursor is just past a backslash. */
static char read_escape(const char **cursor, const char *end) {
    static const char letters[] = "bfnrtv";
    static const char controls[] = "\b\f\n\r\t\v";
    if (is_digit_of(**cursor, 8)) return read_character_code(cursor, end, 8, 3);
    const char letter = *(*cursor)++;
    if (letter == 'x' && *cursor < end && is_digit_of(**cursor, 16)) return read_character_code(cursor, end, 16, 2);
    const char *known = memchr(letters, letter, sizeof letters - 1);
    return known ? controls[known - letters] : letter;
}

static size_t remove_backslashes(wn_text raw, char *out) {
    size_t size = 0;
    for (const char *cursor = raw.data, *end = raw.data + raw.size; cursor < end;) {
        const char byte = *cursor++;
        out[size++] = byte == '\\' && cursor < end ? read_escape(&cursor, end) : byte;
    }
    return size;
}

static wn_text without_spaces(wn_text text) {
    for (; text.size && text.data[0] == ' '; text.size--) text.data++;
    while (text.size && text.data[text.size - 1] == ' ') text.size--;
    return text;
}

static bool is_enclosed(const wn_csv_dialect *dialect, wn_text raw) {
    if (raw.data[0] != dialect->quote) return false;
    for (size_t i = 1; i + 1 < raw.size; i++) {
        if (raw.data[i] == dialect->escape && (raw.data[i + 1] == dialect->quote || raw.data[i + 1] == dialect->escape))
            i++;
        else if (raw.data[i] == dialect->quote) return false;
    }
    return raw.data[raw.size - 1] == dialect->quote;
}

/* Stray quotes that come in pairs within the field have misled nobody. */
static winnow_status check_stray_quotes(const wn_csv_dialect *dialect, wn_text raw, winnow_error *err) {
    if (!memchr(raw.data, dialect->delimiter, raw.size) && !memchr(raw.data, '\n', raw.size) &&
        !memchr(raw.data, '\r', raw.size))
        return WINNOW_OK;
    return wn_fail(err, "22P04", WN_NO_POSITION,
                   "a quote stands in the middle of the field \"%s\"; if quotes are ordinary characters in this file, "
                   "set the option QUOTE to ''",
                   wn_csv_excerpt(raw).text);
}

winnow_status wn_csv_field_decode(wn_arena *arena, const wn_csv_dialect *dialect, wn_text raw, wn_datum *text,
                                  winnow_error *err) {
    if (dialect->trims_spaces) raw = without_spaces(raw);
    *text = (wn_datum){.value.text = raw, .is_null = wn_text_equal(raw, dialect->null_text)};
    if (text->is_null || !dialect->quote || !memchr(raw.data, dialect->quote, raw.size)) return WINNOW_OK;
    if (!dialect->is_csv && wn_text_equal(raw, WN_TEXT("\\."))) {
        return wn_fail(err, "22P04", WN_NO_POSITION, "the end-of-data marker \"\\.\" must be alone on the last line");
    }
    if (dialect->keeps_stray_quotes) {
        if (!is_enclosed(dialect, without_spaces(raw))) return check_stray_quotes(dialect, raw, err);
        raw = without_spaces(raw);
    }
    char *decoded;
    WN_TRY_ALLOC(decoded, wn_arena_alloc_bytes(arena, raw.size), err);
    text->value.text =
        (wn_text){decoded, dialect->is_csv ? remove_quotes(dialect, raw, decoded) : remove_backslashes(raw, decoded)};
    return WINNOW_OK;
}

bool wn_csv_is_blank(wn_text text) {
    const wn_scanner trimmed = wn_scan_trimmed(text);
    return wn_scan_done(&trimmed);
}

winnow_status wn_csv_field_read(wn_arena *arena, const wn_csv_dialect *dialect, const wn_csv_field *field, wn_text raw,
                                wn_datum *datum, winnow_error *err) {
    WN_TRY(wn_csv_field_decode(arena, dialect, raw, datum, err));
    wn_text text = datum->value.text;
    if (dialect->guards_formulas && text.size && text.data[0] == '\'' && wn_csv_is_formula(text))
        text = (wn_text){text.data + 1, text.size - 1};
    const bool can_be_blank = wn_type_layout(field->type) == WN_LAYOUT_TEXT;
    datum->is_null |= dialect->blank_is_null && !can_be_blank && wn_csv_is_blank(text);
    if (datum->is_null) return WINNOW_OK;
    WN_TRY(wn_utf8_check(text, err));
    return wn_spelled_value_parse(arena, field->type, field->style, text, &datum->value, err);
}
