/* Integers and decimals to and from text. */
#include "core/values/number.h"

#include "core/value_text.h"
#include "core/values/digits.h"
#include "core/values/scanner.h"

enum { SAFE_INT64_DIGITS = 18, LARGEST_EXPONENT = 1 << 20 };

/* The last one to eight characters of wn_eight_digits. */
static inline char *write_last_digits(char *out, uint64_t digits, uint32_t count) {
    WN_ASSERT(count >= 1 && count <= sizeof digits);
    const uint64_t first = digits >> (64 - 8 * count);
    if (count >= sizeof(uint32_t)) { /* The halves may overlap. */
        memcpy(out, &(uint32_t){(uint32_t)first}, sizeof(uint32_t));
        memcpy(out + count - sizeof(uint32_t), &(uint32_t){(uint32_t)(digits >> 32)}, sizeof(uint32_t));
    } else {
        out[0] = (char)first;
        out[count / 2] = (char)(first >> count / 2 * 8);
        out[count - 1] = (char)(digits >> 56);
    }
    return out + count;
}

enum { GROUP_DIGITS = 8, GROUP = 100000000 };

static inline char *write_first_group(char *out, uint32_t value, uint32_t width) {
    return write_last_digits(out, wn_eight_digits(value), WN_MAX(wn_digit_count(value), width));
}

static inline char *write_group(char *out, uint32_t value) {
    memcpy(out, &(uint64_t){wn_eight_digits(value)}, GROUP_DIGITS);
    return out + GROUP_DIGITS;
}

/* Out of line, so that short numbers do not pay for its registers. */
__attribute__((noinline)) static char *write_many_digits(char *out, wn_uint128 value, uint32_t width) {
    const wn_uint128 higher = value > UINT64_MAX ? value / GROUP : (uint64_t)value / GROUP;
    out = wn_digits_write(out, higher, WN_MAX(width, GROUP_DIGITS) - GROUP_DIGITS);
    return write_group(out, (uint32_t)(value - higher * GROUP));
}

char *wn_digits_write(char *out, wn_uint128 value, uint32_t width) {
    if (value < GROUP && width <= GROUP_DIGITS) return write_first_group(out, (uint32_t)value, width);
    if (value >= (uint64_t)GROUP * GROUP || width > 2 * GROUP_DIGITS) return write_many_digits(out, value, width);
    out = write_first_group(out, (uint32_t)((uint64_t)value / GROUP), WN_MAX(width, GROUP_DIGITS) - GROUP_DIGITS);
    return write_group(out, (uint32_t)((uint64_t)value % GROUP));
}

char *wn_decimal_write(char *out, wn_int128 value, uint32_t scale) {
    *out = '-';
    out += value < 0;
    const wn_uint128 magnitude = wn_magnitude(value);
    if (scale == 0) return wn_digits_write(out, magnitude, 1);
    if (magnitude < GROUP && scale < GROUP_DIGITS) {
        const uint64_t digits = wn_eight_digits((uint32_t)magnitude);
        out =
            write_last_digits(out, digits << 8 * scale, WN_MAX(wn_digit_count((uint32_t)magnitude), scale + 1) - scale);
        *out = '.';
        return write_last_digits(out + 1, digits, scale);
    }
    const wn_uint128 unit = (wn_uint128)wn_power_of_ten(scale);
    const wn_uint128 whole = (magnitude | unit) >> 64 ? magnitude / unit : (uint64_t)magnitude / (uint64_t)unit;
    out = wn_digits_write(out, whole, 1);
    *out = '.';
    return wn_digits_write(out + 1, magnitude - whole * unit, scale);
}

/* The load path's common form: an optional minus, and a few digits with at most one point. */
static inline bool read_short_number(wn_text text, int64_t *digits, int32_t *places) {
    if (text.size - 1 >= SAFE_INT64_DIGITS) return false;
    const bool is_negative = text.data[0] == '-';
    int64_t value = 0;
    *places = -1;
    for (size_t i = is_negative; i < text.size; i++) {
        const uint8_t digit = (uint8_t)(text.data[i] - '0');
        if (digit <= 9) value = value * 10 + digit;
        else if (text.data[i] == '.' && *places < 0) *places = (int32_t)(text.size - 1 - i);
        else return false;
    }
    *digits = is_negative ? -value : value;
    return wn_is_digit(text.data[text.size - 1]);
}

winnow_status wn_integer_parse(wn_type type, wn_text text, wn_value *value, winnow_error *err) {
    int64_t short_value;
    int32_t places;
    if (read_short_number(text, &short_value, &places) && places < 0) {
        value->integer = short_value;
        if (type.id == WINNOW_BIGINT || (type.id == WINNOW_INTEGER && short_value == (int32_t)short_value)) {
            return WINNOW_OK;
        }
    }
    wn_scanner scanner = wn_scan_trimmed(text);
    const bool is_negative = wn_scan_sign(&scanner);
    const wn_text digits = wn_scan_while(&scanner, wn_is_digit);
    const wn_int128 magnitude = wn_digits_value(digits);
    value->integer = is_negative ? -magnitude : magnitude;
    if (!wn_type_holds(type, value->integer)) {
        return wn_fail(err, "22003", WN_NO_POSITION, "value \"%.*s\" is out of range for type %s", WN_QUOTED(text),
                       wn_type_name(type.id));
    }
    if (digits.size && wn_scan_done(&scanner)) return WINNOW_OK;
    return wn_fail_syntax(err, "22P02", wn_type_name(type.id), text);
}

static winnow_status fail_overflow(wn_type type, winnow_error *err) {
    return wn_fail(err, "22003", WN_NO_POSITION,
                   "numeric field overflow: a decimal(%d,%d) must round to an absolute value less than 10^%d",
                   type.precision, type.scale, type.precision - type.scale);
}

static inline wn_scientific drop_digits(wn_scientific number, int32_t exponent, bool rounds) {
    const int64_t dropped = (int64_t)exponent - number.exponent;
    if (dropped <= 0) return number;
    if (dropped > WN_MAX_PRECISION) return (wn_scientific){0, exponent};
    const wn_uint128 divisor = (wn_uint128)wn_power_of_ten((uint32_t)dropped);
    const wn_uint128 dividend = wn_magnitude(number.digits) + (rounds ? divisor / 2 : 0);
    const bool is_narrow = (dividend | divisor) >> 64 == 0;
    const wn_int128 kept = (wn_int128)(is_narrow ? (uint64_t)dividend / (uint64_t)divisor : dividend / divisor);
    return (wn_scientific){number.digits < 0 ? -kept : kept, exponent};
}

wn_scientific wn_scientific_round(wn_scientific number, int32_t exponent) {
    return drop_digits(number, exponent, true);
}

wn_scientific wn_scientific_truncate(wn_scientific number, int32_t exponent) {
    return drop_digits(number, exponent, false);
}

winnow_status wn_decimal_make(wn_type type, wn_scientific number, wn_value *value, winnow_error *err) {
    number = wn_scientific_round(number, -type.scale);
    value->integer = 0;
    if (number.digits == 0) return WINNOW_OK;
    const int32_t zeros = number.exponent + type.scale;
    if (zeros >= type.precision ||
        wn_magnitude(number.digits) >= (wn_uint128)wn_power_of_ten((uint32_t)(type.precision - zeros))) {
        return fail_overflow(type, err);
    }
    value->integer = zeros ? number.digits * wn_power_of_ten((uint32_t)zeros) : number.digits;
    return WINNOW_OK;
}

/* Reads the digits down to the type's scale; the next one alone decides the rounding. */
static winnow_status decimal_of_digits(wn_type type, wn_text whole, wn_text fraction, int32_t exponent,
                                       wn_scientific *number, winnow_error *err) {
    const int64_t given = (int64_t)(whole.size + fraction.size);
    const int64_t wanted = (int64_t)whole.size + exponent + type.scale;
    const wn_int128 full = wn_power_of_ten(WN_MAX_PRECISION - 1);
    *number = (wn_scientific){0, (int32_t)WN_MAX(wanted - given, 0) - type.scale};
    for (int64_t i = 0; i < given && i <= wanted; i++) {
        const int digit = ((size_t)i < whole.size ? whole.data[i] : fraction.data[(size_t)i - whole.size]) - '0';
        if (i == wanted) number->digits += digit >= 5;
        else if (number->digits < full) number->digits = number->digits * 10 + digit;
        else return fail_overflow(type, err);
    }
    return WINNOW_OK;
}

static winnow_status parse_any_decimal(wn_type type, wn_text text, wn_value *value, winnow_error *err) {
    wn_scanner scanner = wn_scan_trimmed(text);
    const bool is_negative = wn_scan_sign(&scanner);
    const wn_text rest = wn_scan_rest(&scanner);
    if (wn_text_is_word(rest, "nan") || wn_text_is_word(rest, "inf") || wn_text_is_word(rest, "infinity")) {
        return wn_fail(err, "0A000", WN_NO_POSITION, "decimals cannot be NaN or infinite: \"%.*s\"", WN_QUOTED(text));
    }
    const wn_text whole = wn_scan_while(&scanner, wn_is_digit);
    wn_scan_accept(&scanner, '.');
    const wn_text fraction = wn_scan_while(&scanner, wn_is_digit);
    bool is_valid = whole.size + fraction.size > 0;
    int32_t exponent = 0;
    if (wn_scan_accept(&scanner, 'e') || wn_scan_accept(&scanner, 'E')) {
        const int32_t sign = wn_scan_sign(&scanner) ? -1 : 1;
        const wn_text digits = wn_scan_while(&scanner, wn_is_digit);
        is_valid &= digits.size > 0;
        exponent = sign * WN_MIN(wn_digits_int32(digits), LARGEST_EXPONENT);
    }
    if (!is_valid || !wn_scan_done(&scanner)) return wn_fail_syntax(err, "22P02", "numeric", text);
    wn_scientific number;
    WN_TRY(decimal_of_digits(type, whole, fraction, exponent, &number, err));
    if (is_negative) number.digits = -number.digits;
    return wn_decimal_make(type, number, value, err);
}

winnow_status wn_decimal_parse(wn_type type, wn_text text, wn_value *value, winnow_error *err) {
    int64_t digits;
    int32_t places;
    if (!read_short_number(text, &digits, &places)) return parse_any_decimal(type, text, value, err);
    places = WN_MAX(places, 0);
    const int32_t zeros = type.scale - places;
    if (zeros < 0 || (int32_t)text.size + zeros > type.precision)
        return wn_decimal_make(type, (wn_scientific){digits, -places}, value, err);
    value->integer = zeros ? digits * wn_power_of_ten((uint32_t)zeros) : digits;
    return WINNOW_OK;
}
