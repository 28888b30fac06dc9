/* Quoting text for use in SQL, directly and through format(). */
#include "core/functions/quoting.h"

#include "core/functions/catalog.h"
#include "core/functions/search.h"
#include "core/value_text.h"
#include "core/values/scanner.h"
#include "core/values/utf8.h"

/* The keywords that are not plain names everywhere in PostgreSQL's grammar, each between spaces. */
static const char keywords[] =
    " all analyse analyze and any array as asc asymmetric authorization between bigint binary bit boolean both case "
    "cast char character check coalesce collate collation column concurrently constraint create cross "
    "current_catalog current_date current_role current_schema current_time current_timestamp current_user dec "
    "decimal default deferrable desc distinct do else end except exists extract false fetch float for foreign "
    "freeze from full grant greatest group grouping having ilike in initially inner inout int integer intersect "
    "interval into is isnull join lateral leading least left like limit localtime localtimestamp national natural "
    "nchar none normalize not notnull null nullif numeric offset on only or order out outer overlaps overlay "
    "placing position precision primary real references returning right row select session_user setof similar "
    "smallint some substring symmetric table tablesample then time timestamp to trailing treat trim true union "
    "unique user using values varchar variadic verbose when where window with xmlattributes xmlconcat xmlelement "
    "xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable ";

static bool is_name_character(char c) { return (c >= 'a' && c <= 'z') || wn_is_digit(c) || c == '_'; }

bool wn_is_plain_name(wn_text name) {
    wn_scanner scanner = wn_scanner_of(name);
    if (name.size == 0 || wn_is_digit(name.data[0]) || wn_scan_while(&scanner, is_name_character).size < name.size) {
        return false;
    }
    wn_text rest = {keywords, sizeof keywords - 1};
    for (size_t at; (at = wn_text_find(rest, name)) != WN_NOT_FOUND; rest = wn_text_after(rest, at + 1)) {
        if (*(rest.data + at - 1) == ' ' && rest.data[at + name.size] == ' ') return false;
    }
    return true;
}

char *wn_quote_name(wn_arena *arena, const char *name) {
    char *quoted = wn_arena_alloc(arena, strlen(name) * 2 + 3, 1);
    if (!quoted) return NULL;
    char *end = stpcpy(quoted, "\"");
    for (; *name; name++) {
        if (*name == '"') *end++ = '"';
        *end++ = *name;
    }
    *end = '"';
    return quoted;
}

/* Doubles the quote, and one other character. */
static winnow_status enclose(wn_writer *out, wn_text text, char quote, char also_doubled, wn_text *quoted) {
    wn_writer_add_byte(out, quote);
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == quote || text.data[i] == also_doubled) wn_writer_add_byte(out, text.data[i]);
        wn_writer_add_byte(out, text.data[i]);
    }
    wn_writer_add_byte(out, quote);
    return wn_writer_finish(out, quoted);
}

WN_ROW_FUNCTION(quote_ident) {
    const wn_text name = arguments[0].value.text;
    if (wn_is_plain_name(name)) return wn_return_text(result, name);
    return enclose(&(wn_writer){call}, name, '"', '"', &result->value.text);
}

WN_ROW_FUNCTION(quote_literal) {
    if (arguments[0].is_null) return wn_return_text(result, WN_TEXT("NULL"));
    const wn_text text = arguments[0].value.text;
    wn_writer out = {call};
    if (wn_text_find(text, WN_TEXT("\\")) != WN_NOT_FOUND) wn_writer_add_byte(&out, 'E');
    return enclose(&out, text, '\'', '\\', &result->value.text);
}

WN_ROW_FUNCTION(quote_value) {
    wn_datum text = arguments[0];
    if (!text.is_null)
        WN_TRY(wn_cast_function(call->argument_types[0], call->result_type, false)(call, arguments, &text));
    return quote_literal(call, &text, result);
}

typedef struct {
    wn_call *call;
    const wn_datum *arguments;
    wn_scanner scanner;
    uint32_t next_argument;
} formatter;

/* Reads "N$" if it is there; otherwise the position is 0. */
static winnow_status read_position(formatter *state, uint32_t *position) {
    wn_scanner ahead = state->scanner;
    const wn_text digits = wn_scan_while(&ahead, wn_is_digit);
    *position = 0;
    if (digits.size == 0 || !wn_scan_accept(&ahead, '$')) return WINNOW_OK;
    state->scanner = ahead;
    *position = (uint32_t)wn_digits_int32(digits);
    if (*position > 0) return WINNOW_OK;
    return wn_call_fail(state->call, "22023", "format specifies argument 0, but arguments are numbered from 1");
}

/* Prints the argument at the position, or at 0 the next one. */
static winnow_status take_argument(formatter *state, uint32_t position, wn_datum *printed) {
    wn_call *call = state->call;
    if (position == 0) position = state->next_argument;
    if (position >= call->argument_count) return wn_call_fail(call, "22023", "too few arguments for format()");
    state->next_argument = position + 1;
    *printed = state->arguments[position];
    if (printed->is_null) return WINNOW_OK;
    return wn_value_format(call->batch_arena, call->argument_types[position], printed->value, &printed->value.text,
                           call->err);
}

/* A negative width aligns left. */
static winnow_status read_width(formatter *state, int64_t *width) {
    bool is_left = false;
    while (wn_scan_accept(&state->scanner, '-')) is_left = true;
    if (wn_scan_accept(&state->scanner, '*')) {
        uint32_t position;
        wn_datum given;
        wn_value number = {0};
        WN_TRY(read_position(state, &position));
        WN_TRY(take_argument(state, position, &given));
        if (!given.is_null) {
            WN_TRY(wn_value_parse(state->call->batch_arena, WN_TYPE(WINNOW_INTEGER), given.value.text, &number,
                                  state->call->err));
        }
        *width = (int64_t)number.integer;
    } else {
        *width = wn_digits_int32(wn_scan_while(&state->scanner, wn_is_digit));
    }
    if (is_left && *width > 0) *width = -*width;
    return WINNOW_OK;
}

static winnow_status convert_argument(formatter *state, uint32_t position, wn_datum *converted) {
    wn_call *call = state->call;
    const wn_text type = wn_utf8_prefix(wn_scan_rest(&state->scanner), 1);
    if (type.size == 0) return wn_call_fail(call, "22023", "unterminated format() type specifier");
    const char letter = *state->scanner.at++;
    if (letter != 's' && letter != 'I' && letter != 'L') {
        return wn_call_fail(call, "22023", "unrecognized format() type specifier \"%.*s\"", WN_QUOTED(type));
    }
    wn_datum value;
    WN_TRY(take_argument(state, position, &value));
    if (letter == 's') return wn_return_text(converted, value.is_null ? WN_TEXT("") : value.value.text);
    if (letter == 'L') return quote_literal(call, &value, converted);
    if (value.is_null) return wn_call_fail(call, "22004", "null values cannot be formatted as an SQL identifier");
    return quote_ident(call, &value, converted);
}

static winnow_status add_specifier(formatter *state, wn_writer *out) {
    uint32_t position;
    int64_t width;
    wn_datum converted;
    WN_TRY(read_position(state, &position));
    WN_TRY(read_width(state, &width));
    WN_TRY(convert_argument(state, position, &converted));
    const int64_t length = (int64_t)wn_utf8_length(converted.value.text);
    wn_writer_repeat(out, ' ', (size_t)WN_MAX(width - length, 0));
    wn_writer_add(out, converted.value.text);
    wn_writer_repeat(out, ' ', (size_t)WN_MAX(-width - length, 0));
    return WINNOW_OK;
}

WN_ROW_FUNCTION(format) {
    if (arguments[0].is_null) return wn_return_null(result);
    formatter state = {call, arguments, wn_scanner_of(arguments[0].value.text), 1};
    wn_writer out = {call};
    while (!wn_scan_done(&state.scanner)) {
        const char c = *state.scanner.at++;
        if (c != '%' || wn_scan_accept(&state.scanner, '%')) wn_writer_add_byte(&out, c);
        else WN_TRY(add_specifier(&state, &out));
    }
    return wn_writer_finish(&out, &result->value.text);
}

static const wn_function functions[] = {
    {"quote_ident", WN_TYPES(TEXT, TEXT), quote_ident, .never_fails = true},
    {"quote_literal", WN_TYPES(TEXT, TEXT), quote_value, .any_type_from = 1, .never_fails = true},
    {"quote_nullable", WN_TYPES(TEXT, TEXT), quote_value, .any_type_from = 1, .accepts_null = true,
     .never_fails = true},
    {"format", WN_TYPES(TEXT, TEXT), format, .any_type_from = 2, .variadic = true, .accepts_null = true},
};

const wn_function_table wn_quoting_functions = {functions, WN_COUNT_OF(functions)};
