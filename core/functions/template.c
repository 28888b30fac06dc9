/* Cutting templates up, and the words that both dates and numbers are printed with. */
#include "core/functions/template.h"

#include "core/values/utf8.h"

static char spell(char c, wn_spelling spelling) {
    if (spelling == WN_CAPITALIZED) return c;
    if (spelling == WN_CAPITALS) return wn_ascii_upper(c);
    return wn_ascii_lower(c);
}

static bool starts_with_spelled(wn_text text, const char *name, wn_spelling spelling) {
    for (size_t i = 0; name[i]; i++) {
        if (i == text.size || text.data[i] != spell(name[i], spelling)) return false;
    }
    return true;
}

static wn_template_item first_item(wn_text rest, const wn_pattern *patterns) {
    for (const wn_pattern *pattern = patterns; pattern->name; pattern++) {
        for (wn_spelling spelling = WN_CAPITALS; spelling <= WN_CAPITALIZED; spelling++) {
            if (!starts_with_spelled(rest, pattern->name, spelling)) continue;
            return (wn_template_item){pattern, spelling, {rest.data, strlen(pattern->name)}};
        }
    }
    return (wn_template_item){.text = wn_utf8_prefix(rest, 1)};
}

bool wn_template_next(wn_template_reader *reader, wn_template_item *item) {
    wn_scanner *scanner = &reader->scanner;
    while (wn_scan_accept(scanner, '"')) reader->is_quoted = !reader->is_quoted;
    if (wn_scan_done(scanner)) return false;
    const char next = wn_scan_peek(scanner, 1);
    if (next == '"' || (reader->is_quoted && next)) wn_scan_accept(scanner, '\\');
    const wn_text rest = wn_scan_rest(scanner);
    *item = reader->is_quoted ? (wn_template_item){.text = wn_utf8_prefix(rest, 1), .is_quoted = true}
                              : first_item(rest, reader->patterns);
    scanner->at += item->text.size;
    return true;
}

winnow_status wn_template_parse(wn_arena *arena, wn_text source, const wn_pattern *patterns, wn_template *items,
                                winnow_error *err) {
    *items = (wn_template){0};
    wn_template_reader reader = {wn_scanner_of(source), patterns};
    for (wn_template_item item; wn_template_next(&reader, &item);) WN_PUSH(*items, arena, err, item);
    return WINNOW_OK;
}

void wn_writer_add_spelled(wn_writer *out, wn_text text, wn_spelling spelling) {
    for (size_t i = 0; i < text.size; i++) wn_writer_add_byte(out, spell(text.data[i], spelling));
}

void wn_writer_add_ordinal(wn_writer *out, wn_uint128 number, wn_spelling spelling) {
    static const char *const suffixes[] = {"th", "st", "nd", "rd"};
    const uint32_t ending = (uint32_t)(number % 100);
    const bool is_regular = ending / 10 == 1 || ending % 10 >= WN_COUNT_OF(suffixes);
    wn_writer_add_spelled(out, wn_text_of(suffixes[is_regular ? 0 : ending % 10]), spelling);
}

wn_text wn_roman_numeral(char *buffer, int32_t number) {
    static const struct {
        int32_t value;
        char letters[3];
    } numerals[] = {{1000, "M"}, {900, "CM"}, {500, "D"}, {400, "CD"}, {100, "C"}, {90, "XC"}, {50, "L"},
                    {40, "XL"},  {10, "X"},   {9, "IX"},  {5, "V"},    {4, "IV"},  {1, "I"}};
    char *out = buffer;
    for (size_t i = 0; i < WN_COUNT_OF(numerals); i++) {
        for (; number >= numerals[i].value; number -= numerals[i].value) out = stpcpy(out, numerals[i].letters);
    }
    return wn_text_between(buffer, out);
}
