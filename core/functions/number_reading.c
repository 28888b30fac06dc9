/* to_number. As in PostgreSQL, each digit pattern takes one character, and ignores it if it has no use for it. */
#include "core/functions/catalog.h"
#include "core/functions/number_template.h"
#include "core/values/number.h"
#include "core/values/utf8.h"

enum { UNKNOWN_TEMPLATE_PLACES = 9 };

typedef struct {
    const wn_number_template *format;
    wn_scanner input;
    wn_scientific number;
    bool has_digit, has_point, has_sign, is_negative, overflows;
} reader;

/* Stops at anything that could belong to the number. */
static void skip_decoration(reader *state, uint32_t count) {
    for (; count > 0 && !strchr("0123456789.,+-", wn_scan_peek(&state->input, 0)); count--)
        wn_scan_skip_character(&state->input);
}

static bool accept_sign(reader *state, const char *signs) {
    const char next = wn_scan_peek(&state->input, 0);
    if (!next || !strchr(signs, next)) return false;
    state->has_sign = true;
    state->is_negative = next != '+';
    state->input.at++;
    return true;
}

/* False if the next character is neither a digit that has a place nor the point. */
static bool accept_figure(reader *state) {
    const char next = wn_scan_peek(&state->input, 0);
    if (next == '.' && wn_number_uses(state->format, WN_NUMBER_POINT) && !state->has_point) {
        state->has_point = true;
    } else if (wn_is_digit(next) && !(state->has_point && -state->number.exponent == state->format->fraction_count)) {
        state->overflows |= state->number.digits >= wn_power_of_ten(WN_MAX_PRECISION - 1);
        if (!state->overflows) state->number.digits = state->number.digits * 10 + (next - '0');
        state->number.exponent -= state->has_point;
        state->has_digit = true;
    } else {
        return false;
    }
    state->input.at++;
    return true;
}

static void read_position(reader *state, bool is_point) {
    const wn_number_template *format = state->format;
    wn_scan_accept(&state->input, ' ');
    if (!is_point && !state->has_sign && !state->has_digit)
        accept_sign(state, wn_number_uses(format, WN_NUMBER_BRACKETS) ? "+-<" : "+-");
    const bool is_figure = accept_figure(state);
    const bool may_trail = is_figure
                               ? wn_number_uses(format, WN_NUMBER_SIGN_BY_DIGITS)
                               : wn_number_uses(format, WN_NUMBER_MINUS) || wn_number_uses(format, WN_NUMBER_PLUS) ||
                                     wn_number_uses(format, WN_NUMBER_SIGN);
    const bool has_trailed = may_trail && state->has_digit && !state->has_sign && accept_sign(state, "+-");
    if (!is_figure && !has_trailed) wn_scan_skip_character(&state->input);
}

static void read_sign(reader *state, const char *signs) {
    if (!accept_sign(state, signs)) skip_decoration(state, 1);
}

static void read_pattern(reader *state, wn_number_pattern pattern) {
    switch (pattern) {
    case WN_NUMBER_DIGIT:
    case WN_NUMBER_ZERO:
    case WN_NUMBER_POINT: read_position(state, pattern == WN_NUMBER_POINT); break;
    case WN_NUMBER_GROUP:
        if (!wn_number_uses(state->format, WN_NUMBER_UNPADDED)) wn_scan_accept(&state->input, ',');
        break;
    case WN_NUMBER_CURRENCY: skip_decoration(state, 1); break;
    case WN_NUMBER_ORDINAL:
        if (!wn_number_uses(state->format, WN_NUMBER_POINT)) skip_decoration(state, 2);
        break;
    case WN_NUMBER_MINUS: read_sign(state, "-"); break;
    case WN_NUMBER_PLUS: read_sign(state, "+"); break;
    case WN_NUMBER_SIGN: read_sign(state, "+-"); break;
    case WN_NUMBER_SHIFT:
    case WN_NUMBER_ROMAN:
    case WN_NUMBER_EXPONENT:
    case WN_NUMBER_UNPADDED:
    case WN_NUMBER_BLANK:
    case WN_NUMBER_SIGN_BY_DIGITS:
    case WN_NUMBER_BRACKETS: break;
    }
}

WN_ROW_FUNCTION(to_number) {
    const wn_number_template *format = wn_call_prepare(call, arguments, 1, WN_NO_OPTIONS, wn_number_template_prepare);
    if (!format) return WINNOW_ERROR;
    if (arguments[1].value.text.size == 0) return wn_return_null(result);
    if (wn_number_uses(format, WN_NUMBER_ROMAN) || wn_number_uses(format, WN_NUMBER_EXPONENT))
        return wn_call_fail(call, "0A000", "\"RN\" and \"EEEE\" are not supported for input");
    reader state = {format, wn_scanner_of(arguments[0].value.text)};
    WN_EACH(item, format->items) {
        if (item->pattern) read_pattern(&state, item->pattern->meaning);
        else wn_scan_skip_character(&state.input);
    }
    if (!state.has_digit) return wn_fail_syntax(call->err, "22P02", "numeric", arguments[0].value.text);
    const int32_t most_digits = WN_MIN(format->whole_count - state.number.exponent, WN_MAX_PRECISION);
    if (state.overflows || state.number.digits >= wn_power_of_ten((uint32_t)most_digits))
        return wn_call_fail(call, "22003", "numeric field overflow");
    if (state.is_negative) state.number.digits = -state.number.digits;
    state.number.exponent -= format->shift;
    return wn_decimal_make(call->result_type, state.number, &result->value, call->err);
}

static winnow_status template_type(const wn_type *types, const wn_datum *const *constants, wn_type *result,
                                   winnow_error *err) {
    (void)types;
    wn_number_template format = {.fraction_count = UNKNOWN_TEMPLATE_PLACES};
    /* A bad template is an error only for a row that reaches the call. */
    if (constants[1] && !constants[1]->is_null)
        (void)wn_number_template_measure(constants[1]->value.text, &format, err);
    *result = WN_DECIMAL_TYPE(WN_MAX_PRECISION, WN_MIN(format.fraction_count + format.shift, WN_MAX_PRECISION));
    return WINNOW_OK;
}

static const wn_function functions[] = {
    {"to_number", WN_TYPES(DECIMAL, TEXT, TEXT), to_number, .may_return_null = true, .decimal_result = template_type},
};

const wn_function_table wn_number_reading_functions = {functions, WN_COUNT_OF(functions)};
