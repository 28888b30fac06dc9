/* A type is taken only if it loses nothing, so 007 stays text. */
#include "storage/files/hive.h"

#include "core/order.h"
#include "core/utf8_check.h"
#include "core/value_text.h"
#include "core/values/bytes.h"

#include <strings.h>

static winnow_status unescape(wn_arena *arena, const char *path, const char *next, const char *end, wn_text *text,
                              winnow_error *err) {
    char *bytes;
    WN_TRY_ALLOC(bytes, wn_arena_alloc_bytes(arena, (size_t)(end - next) + 1), err);
    size_t size = 0;
    while (next < end) {
        const bool is_escape =
            *next == '%' && end - next > 2 && wn_hex_digit_value(next[1]) >= 0 && wn_hex_digit_value(next[2]) >= 0;
        bytes[size++] = (char)(is_escape ? wn_hex_digit_value(next[1]) * 16 + wn_hex_digit_value(next[2]) : *next);
        next += is_escape ? 3 : 1;
    }
    bytes[size] = '\0';
    *text = (wn_text){bytes, size};
    if (wn_utf8_check(*text, err) == WINNOW_OK) return WINNOW_OK;
    return wn_fail(err, "22021", WN_NO_POSITION, "a folder of file \"%s\" has a name that is not valid UTF-8", path);
}

static winnow_status find_column(wn_arena *arena, const char *name, uint32_t path_count, wn_hive_columns *columns,
                                 wn_hive_column **found, winnow_error *err) {
    WN_EACH(column, *columns) {
        *found = column;
        if (strcmp(column->name, name) == 0) return WINNOW_OK;
    }
    wn_hive_column added = {name};
    WN_NEW_RAW(added.texts, path_count, arena, err);
    WN_NEW_RAW(added.values, path_count, arena, err);
    for (uint32_t i = 0; i < path_count; i++) added.texts[i] = (wn_datum){.is_null = true};
    WN_PUSH(*columns, arena, err, added);
    *found = &columns->items[columns->count - 1];
    return WINNOW_OK;
}

static bool is_word(wn_text text, const char *word) { return wn_text_equal(text, wn_text_of(word)); }

static bool reads_back(wn_arena *arena, wn_type type, wn_text text, wn_value *value) {
    winnow_error ignored;
    wn_text printed;
    if (wn_value_parse(arena, type, text, value, &ignored) != WINNOW_OK) return false;
    if (type.id == WINNOW_BOOLEAN) return is_word(text, "true") || is_word(text, "false");
    /* Arrow and Polars give every timestamp all its places. */
    if (type.id == WINNOW_TIMESTAMP && memchr(text.data, '.', text.size)) {
        while (text.data[text.size - 1] == '0') text.size--;
        text.size -= text.data[text.size - 1] == '.';
    }
    return wn_value_format(arena, type, *value, &printed, &ignored) == WINNOW_OK && wn_text_equal(printed, text);
}

/* Among values that are not text, NULL can only be what some writers make of a null. */
static bool try_type(wn_arena *arena, wn_hive_column *column, uint32_t path_count) {
    bool has_value = false;
    for (uint32_t i = 0; i < path_count; i++) {
        const wn_datum text = column->texts[i];
        column->values[i] = (wn_datum){.is_null = text.is_null || is_word(text.value.text, "NULL")};
        if (column->values[i].is_null) continue;
        if (!reads_back(arena, column->type, text.value.text, &column->values[i].value)) return false;
        has_value = true;
    }
    return has_value;
}

static void choose_type(wn_arena *arena, wn_hive_column *column, uint32_t path_count) {
    static const winnow_type_id candidates[] = {WINNOW_BIGINT, WINNOW_DATE, WINNOW_TIMESTAMP, WINNOW_BOOLEAN};
    for (size_t i = 0; i < WN_COUNT_OF(candidates); i++) {
        column->type = WN_TYPE(candidates[i]);
        if (try_type(arena, column, path_count)) return;
    }
    column->type = WN_TYPE(WINNOW_TEXT);
    column->values = column->texts;
}

static winnow_status impose_type(wn_arena *arena, wn_path_list paths, wn_type type, wn_hive_column *column,
                                 winnow_error *err) {
    column->type = type;
    WN_NEW(column->values, paths.count, arena, err);
    for (uint32_t i = 0; i < paths.count; i++) {
        const wn_datum text = column->texts[i];
        wn_datum *datum = &column->values[i];
        datum->is_null = text.is_null || (wn_type_layout(type) != WN_LAYOUT_TEXT && is_word(text.value.text, "NULL"));
        if (datum->is_null || wn_value_parse(arena, type, text.value.text, &datum->value, err) == WINNOW_OK) continue;
        return wn_fail(err, "22P02", WN_NO_POSITION, "the folder of file \"%s\" has no valid %s for column \"%s\"",
                       paths.items[i], wn_type_name(type.id), column->name);
    }
    return WINNOW_OK;
}

static winnow_status impose_types(wn_arena *arena, wn_path_list paths, const wn_file_option *types,
                                  wn_hive_columns columns, winnow_error *err) {
    for (const wn_column_definition *given = types->columns; given < types->columns + types->column_count; given++) {
        bool is_found = false;
        WN_EACH(column, columns) {
            if (strcasecmp(column->name, given->name) != 0) continue;
            is_found = true;
            WN_TRY(impose_type(arena, paths, given->type, column, err));
        }
        if (!is_found) return wn_fail(err, "42703", types->position, "no folder is named \"%s=...\"", given->name);
    }
    return WINNOW_OK;
}

winnow_status wn_hive_columns_of(wn_arena *arena, wn_path_list paths, const wn_file_option *types,
                                 wn_hive_columns *columns, winnow_error *err) {
    *columns = (wn_hive_columns){0};
    for (uint32_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        for (const char *folder = path, *end; (end = strchr(folder, '/')); folder = end + 1) {
            const char *equals = memchr(folder, '=', (size_t)(end - folder));
            if (!equals || equals == folder) continue;
            wn_text key;
            wn_text value;
            wn_hive_column *column;
            WN_TRY(unescape(arena, path, folder, equals, &key, err));
            WN_TRY(unescape(arena, path, equals + 1, end, &value, err));
            WN_TRY(find_column(arena, key.data, paths.count, columns, &column, err));
            column->texts[i] =
                (wn_datum){{.text = value}, is_word((wn_text){equals + 1, (size_t)(end - equals - 1)}, WN_HIVE_NULL)};
        }
    }
    WN_EACH(column, *columns) choose_type(arena, column, paths.count);
    return types ? impose_types(arena, paths, types, *columns, err) : WINNOW_OK;
}
