/* Checks a number template, and counts its digits. */
#include "core/functions/number_template.h"

static const wn_pattern patterns[] = {
    {"9", WN_NUMBER_DIGIT},
    {"0", WN_NUMBER_ZERO},
    {".", WN_NUMBER_POINT},
    {"D", WN_NUMBER_POINT},
    {",", WN_NUMBER_GROUP},
    {"G", WN_NUMBER_GROUP},
    {"V", WN_NUMBER_SHIFT},
    {"L", WN_NUMBER_CURRENCY},
    {"TH", WN_NUMBER_ORDINAL},
    {"RN", WN_NUMBER_ROMAN},
    {"EEEE", WN_NUMBER_EXPONENT},
    {"FM", WN_NUMBER_UNPADDED},
    {"B", WN_NUMBER_BLANK},
    {"SG", WN_NUMBER_SIGN},
    {"S", WN_NUMBER_SIGN_BY_DIGITS},
    {"PR", WN_NUMBER_BRACKETS},
    {"MI", WN_NUMBER_MINUS},
    {"PL", WN_NUMBER_PLUS},
    {NULL},
};

static winnow_status add_pattern(wn_number_template *format, wn_number_pattern pattern, winnow_error *err) {
    const int32_t position = format->whole_count + format->fraction_count;
    const uint32_t signs = 1U << WN_NUMBER_SIGN_BY_DIGITS | 1U << WN_NUMBER_BRACKETS | 1U << WN_NUMBER_MINUS |
                           1U << WN_NUMBER_PLUS | 1U << WN_NUMBER_SIGN;
    const uint32_t lone_signs = 1U << WN_NUMBER_SIGN_BY_DIGITS | 1U << WN_NUMBER_BRACKETS;
    const uint32_t points = 1U << WN_NUMBER_POINT | 1U << WN_NUMBER_SHIFT;
    const uint32_t bit = 1U << pattern;
    const bool is_digit = pattern == WN_NUMBER_DIGIT || pattern == WN_NUMBER_ZERO;
    if ((bit & signs && format->used & signs && (bit | format->used) & lone_signs) ||
        (bit & points && format->used & points) || (is_digit && wn_number_uses(format, WN_NUMBER_BRACKETS)) ||
        wn_number_uses(format, WN_NUMBER_EXPONENT) ||
        (pattern == WN_NUMBER_EXPONENT && format->used & (signs | 1U << WN_NUMBER_UNPADDED))) {
        return wn_fail(err, "42601", WN_NO_POSITION, "the number format has patterns that cannot be used together");
    }
    format->used |= bit;
    if (pattern == WN_NUMBER_SIGN_BY_DIGITS) format->sign_trails = position > 0;
    if (!is_digit) return WINNOW_OK;
    if (pattern == WN_NUMBER_ZERO && !wn_number_uses(format, WN_NUMBER_POINT))
        format->first_zero = WN_MIN(format->first_zero, position);
    if (pattern == WN_NUMBER_ZERO) format->last_zero = position;
    format->shift += wn_number_uses(format, WN_NUMBER_SHIFT);
    if (wn_number_uses(format, WN_NUMBER_POINT)) format->fraction_count++;
    else format->whole_count++;
    return WINNOW_OK;
}

winnow_status wn_number_template_measure(wn_text source, wn_number_template *format, winnow_error *err) {
    *format = (wn_number_template){.first_zero = INT32_MAX, .last_zero = -1};
    wn_template_reader reader = {wn_scanner_of(source), patterns};
    for (wn_template_item item; wn_template_next(&reader, &item);) {
        if (item.pattern) WN_TRY(add_pattern(format, item.pattern->meaning, err));
    }
    return WINNOW_OK;
}

winnow_status wn_number_template_prepare(wn_call *call, wn_preparation *preparation) {
    wn_number_template *format;
    WN_NEW(format, 1, preparation->arena, call->err);
    preparation->prepared = format;
    WN_TRY(wn_number_template_measure(preparation->source, format, call->err));
    return wn_template_parse(preparation->arena, preparation->source, patterns, &format->items, call->err);
}
