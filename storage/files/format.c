/* The table of formats. */
#include "storage/files/format.h"

#include "core/value_text.h"
#include "storage/csv/table.h"
#include "storage/parquet/format.h"

#include <strings.h>

static const wn_file_format *const formats[] = {
    &wn_parquet_format,
    &wn_csv_format,
    NULL,
};

const wn_file_format *wn_file_format_of_function(const char *name) {
    for (const wn_file_format *const *format = formats; *format; format++) {
        if (strcmp((*format)->function_name, name) == 0) return *format;
    }
    return NULL;
}

/* The length of the first `size` bytes of the path without the extension, or `size` if they do not end in it. */
static size_t without_extension(const char *path, size_t size, const char *extension) {
    const size_t length = strlen(extension);
    const bool has_it =
        size > length && path[size - length - 1] == '.' && strncasecmp(path + size - length, extension, length) == 0;
    return has_it ? size - length - 1 : size;
}

const wn_file_format *wn_file_format_of_path(const char *path) {
    const size_t size = without_extension(path, without_extension(path, strlen(path), "gz"), "zst");
    for (const wn_file_format *const *format = formats; *format; format++) {
        for (const char *const *extension = (*format)->extensions; *extension; extension++) {
            if (without_extension(path, size, *extension) < size) return *format;
        }
    }
    return NULL;
}

winnow_status wn_file_option_text(const wn_file_option *option, const char **value, winnow_error *err) {
    if (!option) return WINNOW_OK;
    if (option->value_count != 1) return wn_fail(err, "22023", option->position, "%s takes one value", option->name);
    *value = option->values[0];
    return WINNOW_OK;
}

winnow_status wn_file_option_boolean(wn_arena *arena, const wn_file_option *option, bool *value, winnow_error *err) {
    const char *text = NULL;
    WN_TRY(wn_file_option_text(option, &text, err));
    if (!text) return WINNOW_OK;
    wn_value parsed;
    if (wn_value_parse(arena, WN_TYPE(WINNOW_BOOLEAN), wn_text_of(text), &parsed, err) != WINNOW_OK)
        return wn_fail(err, "22023", option->position, "%s requires a Boolean value", option->name);
    *value = parsed.integer != 0;
    return WINNOW_OK;
}
