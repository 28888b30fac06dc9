/* Changing the case of letters, one character for one, by Unicode's simple mappings. */
#include "core/functions/catalog.h"
#include "core/functions/text.h"
#include "core/values/scanner.h"
#include "core/values/utf8.h"

#include <utf8proc.h>

typedef enum { LOWER, UPPER, INITIAL_CAPITALS } letter_case;

enum { SHARP_S = 0xDF }; /* utf8proc gives it a capital; Unicode's simple mappings do not. */

static bool is_word_character(utf8proc_int32_t code) {
    const utf8proc_category_t category = utf8proc_category(code);
    return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) || category == UTF8PROC_CATEGORY_ND;
}

/* Flips the case of each of eight ASCII bytes that is one of the 26 letters from `first`. */
static inline uint64_t flip_letters(uint64_t word, char first) {
    const uint64_t each_byte = WN_HIGH_BITS >> 7;
    const uint64_t from_first = word + each_byte * (uint64_t)(0x80 - first);
    const uint64_t past_last = from_first - each_byte * 26;
    return word ^ (from_first & ~past_last & WN_HIGH_BITS) >> 2;
}

/* A character grows by half at most, and runs of ASCII are stored a word at a time. */
static winnow_status change_characters(wn_call *call, wn_text text, letter_case wanted, wn_text *changed) {
    char *out;
    WN_TRY(wn_call_allocate(call, text.size + text.size / 2 + sizeof(uint64_t), &out));
    changed->data = out;
    bool is_in_word = false;
    for (size_t start = 0; start < text.size;) {
        if (wanted != INITIAL_CAPITALS && (uint8_t)text.data[start] < 0x80) {
            const bool has_word = text.size - start >= sizeof(uint64_t);
            const uint64_t word = has_word ? wn_load_word(text.data + start) : (uint8_t)text.data[start] | 0x8000U;
            const size_t run = (size_t)__builtin_ctzg(word & WN_HIGH_BITS, 64) / 8;
            memcpy(out, &(uint64_t){flip_letters(word, wanted == LOWER ? 'A' : 'a')}, sizeof word);
            out += run;
            start += run;
            continue;
        }
        const size_t end = wn_utf8_next(text, start);
        utf8proc_int32_t code;
        utf8proc_iterate((const uint8_t *)text.data + start, (utf8proc_ssize_t)(end - start), &code);
        if (wanted == LOWER || is_in_word) code = utf8proc_tolower(code);
        else if (code != SHARP_S) code = utf8proc_toupper(code);
        is_in_word = wanted == INITIAL_CAPITALS && is_word_character(code);
        out += utf8proc_encode_char(code, (uint8_t *)out);
        start = end;
    }
    changed->size = (size_t)(out - changed->data);
    return WINNOW_OK;
}

static winnow_status change_case(wn_call *call, wn_text text, letter_case wanted, wn_text *changed) {
    if (!wn_text_is_ascii(text)) return change_characters(call, text, wanted, changed);
    char *out;
    WN_TRY(wn_call_allocate(call, text.size, &out));
    *changed = (wn_text){out, text.size};
    const char first = wanted == LOWER ? 'A' : 'a';
    if (text.size < sizeof(uint64_t)) {
        for (size_t i = 0; i < text.size; i++) out[i] = (char)flip_letters((uint8_t)text.data[i], first);
        return WINNOW_OK;
    }
    for (size_t i = 0; i < text.size; i += sizeof(uint64_t)) {
        const size_t offset = WN_MIN(i, text.size - sizeof(uint64_t));
        const uint64_t word = flip_letters(wn_load_word(text.data + offset), first);
        memcpy(out + offset, &word, sizeof word);
    }
    return WINNOW_OK;
}

winnow_status wn_text_lower(wn_call *call, wn_text text, wn_text *lower) {
    return change_case(call, text, LOWER, lower);
}

WN_ROW_FUNCTION(lower) { return change_case(call, arguments[0].value.text, LOWER, &result->value.text); }
WN_ROW_FUNCTION(upper) { return change_case(call, arguments[0].value.text, UPPER, &result->value.text); }

WN_ROW_FUNCTION(initcap) {
    const wn_text text = arguments[0].value.text;
    if (!wn_text_is_ascii(text)) return change_characters(call, text, INITIAL_CAPITALS, &result->value.text);
    char *out;
    WN_TRY(wn_call_allocate(call, text.size, &out));
    for (size_t i = 0; i < text.size; i++) {
        const bool is_in_word = i > 0 && (wn_is_letter(text.data[i - 1]) || wn_is_digit(text.data[i - 1]));
        out[i] = (char)(is_in_word ? wn_ascii_lower(text.data[i]) : wn_ascii_upper(text.data[i]));
    }
    return wn_return_text(result, (wn_text){out, text.size});
}

static const wn_function functions[] = {
    {"lower", WN_TYPES(TEXT, TEXT), lower, .never_fails = true},
    {"upper", WN_TYPES(TEXT, TEXT), upper, .never_fails = true},
    {"initcap", WN_TYPES(TEXT, TEXT), initcap, .never_fails = true},
};

const wn_function_table wn_case_functions = {functions, WN_COUNT_OF(functions)};
