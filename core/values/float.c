/* Floats to and from decimal digits. Printing is exact integer arithmetic; nothing depends on the host's locale. */
#include "core/value_text.h"
#include "core/values/number.h"
#include "core/values/scanner.h"

#include <errno.h>
#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_LIMBS = 16, FIVES_PER_LIMB = 27, TWOS_PER_LIMB = 63, LONGEST_INPUT = 2047 };

typedef struct {
    uint64_t limbs[MOST_LIMBS]; /* Lowest first. */
    uint32_t count;
    bool is_exact; /* No division has left a remainder. */
} big_number;

typedef struct {
    uint64_t floor;
    bool is_exact;
} scaled;

static void multiply(big_number *number, uint64_t factor) {
    wn_uint128 carry = 0;
    for (uint32_t i = 0; i < number->count; i++, carry >>= 64) {
        carry += (wn_uint128)number->limbs[i] * factor;
        number->limbs[i] = (uint64_t)carry;
    }
    if (carry) number->limbs[number->count++] = (uint64_t)carry;
}

static void divide(big_number *number, uint64_t divisor) {
    uint64_t remainder = 0;
    for (uint32_t i = number->count; i-- > 0;) {
        const wn_uint128 dividend = (wn_uint128)remainder << 64 | number->limbs[i];
        number->limbs[i] = (uint64_t)(dividend / divisor);
        remainder = (uint64_t)dividend - number->limbs[i] * divisor;
    }
    if (number->count > 1 && number->limbs[number->count - 1] == 0) number->count--;
    number->is_exact &= remainder == 0;
}

static uint64_t limb_of_fives(int32_t count) {
    const uint32_t exponent = (uint32_t)WN_MIN(count, FIVES_PER_LIMB);
    return (uint64_t)(wn_power_of_ten(exponent) >> exponent);
}

static uint64_t limb_of_twos(int32_t count) { return UINT64_C(1) << WN_MIN(count, TWOS_PER_LIMB); }

__attribute__((noinline)) static scaled scale_far(uint64_t mantissa, int32_t twos, int32_t tens) {
    big_number number = {{mantissa}, 1, true};
    for (int32_t left = tens; left > 0; left -= FIVES_PER_LIMB) multiply(&number, limb_of_fives(left));
    for (int32_t left = twos; left > 0; left -= TWOS_PER_LIMB) multiply(&number, limb_of_twos(left));
    for (int32_t left = -tens; left > 0; left -= FIVES_PER_LIMB) divide(&number, limb_of_fives(left));
    for (int32_t left = -twos; left > 0; left -= TWOS_PER_LIMB) divide(&number, limb_of_twos(left));
    return (scaled){number.limbs[0], number.is_exact};
}

/* mantissa * 2^twos * 10^tens, which must be below 2^64. Everyday magnitudes take one product. */
static inline scaled scale(uint64_t mantissa, int32_t twos, int32_t tens) {
    twos += tens;
    if (tens < 0 || tens > FIVES_PER_LIMB || twos > 0 || twos < -TWOS_PER_LIMB) return scale_far(mantissa, twos, tens);
    const wn_uint128 product = (wn_uint128)mantissa * limb_of_fives(tens);
    return (scaled){(uint64_t)(product >> (-twos & 63)), ((uint64_t)product & (limb_of_twos(-twos) - 1)) == 0};
}

/* A positive finite value is mantissa * 2^twos, where the mantissa has DBL_MANT_DIG bits. */
typedef struct {
    uint64_t mantissa;
    int32_t twos;
} binary;

static inline binary binary_of(double magnitude) {
    const uint64_t leading_one = UINT64_C(1) << (DBL_MANT_DIG - 1);
    const bool is_subnormal = magnitude < DBL_MIN;
    const uint64_t bits = __builtin_bit_cast(uint64_t, is_subnormal ? magnitude * 0x1p64 : magnitude);
    return (binary){bits % leading_one | leading_one,
                    (int32_t)(bits / leading_one) - (DBL_MAX_EXP - 2) - DBL_MANT_DIG - (is_subnormal ? 64 : 0)};
}

/* floor(log10(2^twos)), for every exponent of a double. */
static int32_t tens_within(int32_t twos) { return twos * 78913 >> 18; }

/* The divisor is even. Ties go to the even quotient. */
static uint64_t nearest_quotient(scaled value, uint64_t divisor) {
    const uint64_t quotient = value.floor / divisor;
    const uint64_t remainder = value.floor % divisor;
    if (remainder == divisor / 2 && value.is_exact) return quotient + quotient % 2;
    return quotient + (remainder >= divisor / 2);
}

/* Of the shortest decimals strictly between the midpoints to the value's two neighbours, the nearest. */
static wn_scientific shortest_digits(double magnitude, winnow_type_id type) {
    const int32_t mantissa_bits = type == WINNOW_REAL ? FLT_MANT_DIG : DBL_MANT_DIG;
    const int32_t least_exponent = type == WINNOW_REAL ? FLT_MIN_EXP : DBL_MIN_EXP;
    const binary value = binary_of(magnitude);
    const int32_t exponent = value.twos + DBL_MANT_DIG;
    const bool has_near_lower_neighbour = (value.mantissa & (value.mantissa - 1)) == 0 && exponent > least_exponent;
    const int32_t twos = WN_MAX(exponent, least_exponent) - mantissa_bits - 2;
    const uint64_t quarters = value.mantissa << 2 >> (twos + 2 - value.twos);
    const int32_t tens = 1 - tens_within(twos); /* Makes a quarter 10 to 100 units, so a digit is always dropped. */

    const scaled upper = scale(quarters + 2, twos, tens);
    uint64_t highest = upper.floor - upper.is_exact;
    uint64_t too_low = scale(quarters - (has_near_lower_neighbour ? 1 : 2), twos, tens).floor;
    uint64_t divisor = 1;
    int32_t dropped = 0;
    for (; too_low / 10000 < highest / 10000; too_low /= 10000, highest /= 10000, divisor *= 10000) dropped += 4;
    for (; too_low / 10 < highest / 10; too_low /= 10, highest /= 10, divisor *= 10) dropped++;
    const uint64_t nearest = nearest_quotient(scale(quarters, twos, tens), divisor);
    return (wn_scientific){WN_MIN(WN_MAX(nearest, too_low + 1), highest), dropped - tens};
}

wn_scientific wn_float_digits(double value, uint32_t digit_count) {
    if (value == 0) return (wn_scientific){0};
    const binary magnitude = binary_of(fabs(value));
    /* One or two digits too many. */
    const int32_t tens = (int32_t)digit_count - tens_within(magnitude.twos + DBL_MANT_DIG - 1);
    const scaled exact = scale(magnitude.mantissa, magnitude.twos, tens);
    const bool has_two_more = exact.floor >= wn_power_of_ten(digit_count + 1);
    const wn_int128 digits = has_two_more ? nearest_quotient(exact, 100) : nearest_quotient(exact, 10);
    return (wn_scientific){value < 0 ? -digits : digits, 1 + has_two_more - tens};
}

wn_scientific wn_float_as_decimal(double value, winnow_type_id type) {
    return wn_float_digits(value, type == WINNOW_REAL ? FLT_DIG : DBL_DIG);
}

winnow_status wn_scientific_of(wn_type type, wn_value value, wn_scientific *number, winnow_error *err) {
    if (!wn_type_is_float(type)) *number = (wn_scientific){value.integer, -type.scale};
    else if (isfinite(value.real)) *number = wn_float_as_decimal(value.real, type.id);
    else return wn_fail(err, "0A000", WN_NO_POSITION, "decimals cannot be NaN or infinite");
    return WINNOW_OK;
}

char *wn_float_write(char *out, double value, winnow_type_id type) {
    if (isnan(value)) return stpcpy(out, "NaN");
    if (signbit(value)) *out++ = '-';
    if (isinf(value)) return stpcpy(out, "Infinity");
    if (value == 0) return stpcpy(out, "0");
    const wn_scientific number = shortest_digits(fabs(value), type);
    /* The logarithm's estimate is at most one short. */
    const uint32_t estimate = (uint32_t)(64 - __builtin_clzll((uint64_t)number.digits)) * 1233 >> 12;
    const int32_t digit_count = (int32_t)estimate + (number.digits >= wn_power_of_ten(estimate));
    const int32_t exponent = number.exponent + digit_count - 1;
    if (exponent < -4 || exponent >= (type == WINNOW_REAL ? FLT_DIG : DBL_DIG)) {
        out = stpcpy(wn_decimal_write(out, number.digits, (uint32_t)digit_count - 1), exponent < 0 ? "e-" : "e+");
        return wn_digits_write(out, wn_magnitude(exponent), 2);
    }
    if (number.exponent < 0) return wn_decimal_write(out, number.digits, (uint32_t)-number.exponent);
    return wn_decimal_write(out, number.digits * wn_power_of_ten((uint32_t)number.exponent), 0);
}

/* Sets errno as strtod does. The C library's "C" locale is static, so getting it cannot fail. */
static double read_float(const char *string, winnow_type_id type, char **end) {
    locale_t locale = newlocale(LC_ALL_MASK, "C", NULL);
    errno = 0;
    const double value = type == WINNOW_REAL ? strtof_l(string, end, locale) : strtod_l(string, end, locale);
    freelocale(locale);
    return value;
}

/* digits * 10^tens, for at most FIVES_PER_LIMB either way. The lowest of 63 bits stands for all that is cut off, so
 * converting them rounds as the exact value would. */
static double nearest_double(uint64_t digits, int32_t tens) {
    const uint64_t fives = limb_of_fives(abs(tens));
    int32_t twos = tens;
    double rounded;
    if (tens >= 0) {
        rounded = (double)((wn_uint128)digits * fives);
    } else {
        const int32_t shift = 62 + __builtin_clzll(digits) - __builtin_clzll(fives);
        const wn_uint128 dividend = (wn_uint128)digits << shift;
        const uint64_t quotient = (uint64_t)(dividend / fives);
        rounded = (double)(int64_t)(quotient | (quotient * fives != (uint64_t)dividend));
        twos -= shift;
    }
    return rounded * __builtin_bit_cast(double, (uint64_t)(twos + DBL_MAX_EXP - 1) << (DBL_MANT_DIG - 1));
}

double wn_scientific_to_double(wn_scientific number) {
    static const double powers[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    const wn_uint128 magnitude = wn_magnitude(number.digits);
    const uint32_t tens = (uint32_t)abs(number.exponent);
    if (magnitude >> DBL_MANT_DIG == 0 && tens < WN_COUNT_OF(powers)) {
        /* Both operands are exact, so there is only one rounding. */
        const double digits = (double)(int64_t)number.digits;
        return number.exponent < 0 ? digits / powers[tens] : digits * powers[tens];
    }
    if (magnitude - 1 < INT64_MAX && tens <= FIVES_PER_LIMB) {
        const double nearest = nearest_double((uint64_t)magnitude, number.exponent);
        return number.digits < 0 ? -nearest : nearest;
    }
    char string[WN_VALUE_TEXT_BYTES];
    *wn_decimal_write(stpcpy(wn_decimal_write(string, number.digits, 0), "e"), number.exponent, 0) = '\0';
    return read_float(string, WINNOW_DOUBLE, NULL);
}

/* Adds to the digits of a number, and counts them. Stops short of overflow. */
static inline int32_t scan_digits(wn_scanner *scanner, uint64_t *digits) {
    const char *start = scanner->at;
    for (; !wn_scan_done(scanner) && wn_is_digit(*scanner->at) && *digits < INT64_MAX / 10; scanner->at++)
        *digits = *digits * 10 + (uint64_t)(*scanner->at - '0');
    return (int32_t)(scanner->at - start);
}

/* The common forms: digits that fit a word, with perhaps a sign, a point and an exponent, well within a real's range.
 */
static inline bool read_plain_float(wn_text text, winnow_type_id type, double *value) {
    wn_scanner scanner = wn_scanner_of(text);
    const bool is_negative = wn_scan_sign(&scanner);
    uint64_t digits = 0;
    const int32_t whole_count = scan_digits(&scanner, &digits);
    int32_t tens = wn_scan_accept(&scanner, '.') ? -scan_digits(&scanner, &digits) : 0;
    if (whole_count == 0 && tens == 0) return false;
    if (wn_scan_accept(&scanner, 'e') || wn_scan_accept(&scanner, 'E')) {
        const bool is_small = wn_scan_sign(&scanner);
        uint64_t exponent = 0;
        if (scan_digits(&scanner, &exponent) == 0 || exponent > LONGEST_INPUT) return false;
        tens += is_small ? -(int32_t)exponent : (int32_t)exponent;
    }
    if (!wn_scan_done(&scanner) || tens < -FIVES_PER_LIMB || tens > FLT_MAX_10_EXP / 2) return false;
    const double magnitude = wn_scientific_to_double((wn_scientific){digits, tens});
    *value = is_negative ? -magnitude : magnitude;
    if (type == WINNOW_DOUBLE) return true;
    /* Rounding twice is harmless, unless the first lands halfway between two reals. */
    const uint64_t half = UINT64_C(1) << (DBL_MANT_DIG - FLT_MANT_DIG - 1);
    *value = (float)*value;
    return __builtin_bit_cast(uint64_t, magnitude) % (2 * half) != half;
}

winnow_status wn_float_parse(wn_type type, wn_text text, wn_value *value, winnow_error *err) {
    if (text.size <= LONGEST_INPUT && read_plain_float(text, type.id, &value->real)) return WINNOW_OK;
    const wn_scanner scanner = wn_scan_trimmed(text);
    const wn_text trimmed = wn_scan_rest(&scanner);
    if (trimmed.size == 0 || trimmed.size > LONGEST_INPUT) {
        return wn_fail_syntax(err, "22P02", wn_type_name(type.id), text);
    }
    char string[LONGEST_INPUT + 1];
    char *end;
    memcpy(string, trimmed.data, trimmed.size);
    string[trimmed.size] = '\0';
    value->real = read_float(string, type.id, &end);
    if (errno == ERANGE && (value->real == 0 || isinf(value->real))) {
        return wn_fail(err, "22003", WN_NO_POSITION, "\"%s\" is out of range for type %s", string,
                       wn_type_name(type.id));
    }
    return end == string + trimmed.size ? WINNOW_OK : wn_fail_syntax(err, "22P02", wn_type_name(type.id), text);
}
