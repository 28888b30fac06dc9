/* Both go by characters, so that Größe is größe. */
#include "storage/csv/names.h"

#include <utf8proc.h>

/* In lower case; 0 at the end. A byte that is not UTF-8 stands for a question mark. */
static int32_t take_character(wn_text *text) {
    if (!text->size) return 0;
    utf8proc_int32_t character;
    const utf8proc_ssize_t width =
        utf8proc_iterate((const uint8_t *)text->data, (utf8proc_ssize_t)text->size, &character);
    const size_t bytes = (size_t)WN_MAX(width, 1);
    *text = (wn_text){text->data + bytes, text->size - bytes};
    return character > 0 ? utf8proc_tolower(character) : '?';
}

static bool is_space(int32_t character) {
    return (character >= '\t' && character <= '\r') || utf8proc_category(character) == UTF8PROC_CATEGORY_ZS;
}

winnow_status wn_csv_name_normalize(wn_arena *arena, wn_text written, const char **name, winnow_error *err) {
    uint8_t *bytes;
    WN_NEW(bytes, 2 * written.size + 1, arena, err); /* A lower-case letter may take a byte more. */
    size_t size = 0;
    bool follows_space = false;
    for (int32_t character; (character = take_character(&written));) {
        if (!is_space(character)) {
            if (follows_space && size) bytes[size++] = '_';
            size += (size_t)utf8proc_encode_char(character, bytes + size);
        }
        follows_space = is_space(character);
    }
    *name = (const char *)bytes;
    return WINNOW_OK;
}

static int32_t take_significant(wn_text *text) {
    for (;;) {
        const int32_t character = take_character(text);
        if (character != '_' && character != '-' && !is_space(character)) return character;
    }
}

bool wn_csv_names_match(wn_text written, const char *name) {
    for (wn_text other = wn_text_of(name);;) {
        const int32_t character = take_significant(&written);
        if (character != take_significant(&other)) return false;
        if (!character) return true;
    }
}
