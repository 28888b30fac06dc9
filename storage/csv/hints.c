/* Hints only ever suggest. They spell options as COPY does; read_csv has the same ones. */
#include "storage/csv/hints.h"

#include "core/values/scanner.h"

#include <stdio.h>
#include <utf8proc.h>

wn_csv_shown_text wn_csv_excerpt(wn_text text) {
    wn_csv_shown_text shown = {0};
    size_t size = 0;
    while (size < text.size && text.data[size] != '\n' && text.data[size] != '\r') {
        utf8proc_int32_t character;
        const utf8proc_ssize_t width =
            utf8proc_iterate((const uint8_t *)text.data + size, (utf8proc_ssize_t)(text.size - size), &character);
        const size_t bytes = (size_t)WN_MAX(width, 1);
        if (size + bytes > WN_CSV_EXCERPT_BYTES) break;
        memcpy(shown.text + size, character > 0 ? text.data + size : "?", bytes);
        size += bytes;
    }
    if (size < text.size) memcpy(shown.text + size, "...", sizeof "...");
    return shown;
}

static void add_hint(winnow_error *err, const char *hint) {
    const winnow_error cause = *err;
    wn_error_set(err, cause.sqlstate, cause.position, "%s; %s", cause.message, hint);
}

static uint32_t count_bytes(wn_text text, char byte) {
    uint32_t count = 0;
    for (size_t i = 0; i < text.size; i++) count += text.data[i] == byte;
    return count;
}

void wn_csv_hint_at_field_count(const wn_csv_dialect *dialect, wn_text line, uint32_t found, uint32_t expected,
                                winnow_error *err) {
    static const struct {
        char delimiter;
        const char *hint;
    } others[] = {{'\t', "try DELIMITER E'\\t'"},
                  {'|', "try DELIMITER '|'"},
                  {';', "try DELIMITER ';'"},
                  {',', "try FORMAT csv, DELIMITER ','"}};
    for (size_t i = 0; i < WN_COUNT_OF(others); i++) {
        if (others[i].delimiter != dialect->delimiter &&
            count_bytes(line, others[i].delimiter) >= WN_MAX(expected - 1, found)) {
            add_hint(err, others[i].hint);
            return;
        }
    }
    if (found < expected) return;
    if (dialect->is_csv) add_hint(err, "a value that holds the delimiter must be quoted");
    else if (count_bytes(line, '"')) add_hint(err, "quotes need FORMAT csv");
}

void wn_csv_hint_at_quote(winnow_error *err) {
    add_hint(err, "if quotes are ordinary characters in this file, set the option QUOTE to ''");
}

bool wn_csv_may_mean_null(wn_text text, wn_text null_text) {
    static const char *const null_spellings[] = {"", "\\N", "null", "NA", "N/A", "#N/A", "none", "nil", "-"};
    for (size_t i = 0; i < WN_COUNT_OF(null_spellings); i++) {
        if (wn_text_is_word(text, null_spellings[i])) return true;
    }
    return wn_text_is_word(text, null_text.data);
}

void wn_csv_hint_at_value(const wn_csv_dialect *dialect, const char *column, wn_text raw, bool is_first_row,
                          winnow_error *err) {
    if (strncmp(err->sqlstate, "22", 2) != 0 || strstr(err->message, "set the option")) return;
    const bool is_misencoded = strcmp(err->sqlstate, "22021") == 0;
    /* Most errors quote the value themselves. */
    if (is_misencoded || !strchr(err->message, '"')) {
        char value[sizeof(wn_csv_shown_text) + sizeof "the value is \"\""];
        snprintf(value, sizeof value, "the value is \"%s\"", wn_csv_excerpt(raw).text);
        add_hint(err, value);
    }
    if (is_misencoded) {
        add_hint(err, "name the file's encoding, as in ENCODING 'WIN1252'");
        return;
    }
    if (wn_csv_may_mean_null(raw, dialect->null_text)) {
        char option[64];
        snprintf(option, sizeof option, "if it means NULL, add NULL '%.*s'", (int)raw.size, raw.data);
        add_hint(err, option);
        return;
    }
    if (is_first_row && (raw.size == 0 || !strchr("0123456789+-.", raw.data[0]))) {
        add_hint(err, "if this line is a header, add HEADER true");
    } else if (wn_text_is_word(raw, column)) {
        add_hint(err, "this line looks like a header, and HEADER true skips only the file's first row");
    } else if (!dialect->is_csv && raw.size && raw.data[0] == '"') {
        add_hint(err, "quotes need FORMAT csv");
    }
}
