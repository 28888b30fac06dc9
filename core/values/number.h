/* Integers, decimals and floats to and from decimal digits.
 * Each *_write function returns the end of what it wrote, at most WN_VALUE_TEXT_BYTES on. */
#pragma once

#include "core/type.h"

#include <math.h>

enum { WN_VALUE_TEXT_BYTES = 96 };

/* The number digits * 10^exponent. */
typedef struct {
    wn_int128 digits;
    int32_t exponent;
} wn_scientific;

static inline wn_uint128 wn_magnitude(wn_int128 value) { return value < 0 ? -(wn_uint128)value : (wn_uint128)value; }

/* From the 16 bits of an IEEE half-precision float. */
static inline double wn_double_of_half(uint32_t bits) {
    const uint32_t exponent = bits >> 10 & 31;
    const uint32_t fraction = bits & 1023;
    const double finite = exponent ? (fraction + 1024) * (double)(1U << (exponent - 1)) : fraction;
    const double magnitude = exponent < 31 ? finite * 0x1p-24 : fraction ? NAN : INFINITY;
    return bits >> 15 ? -magnitude : magnitude;
}

/* With leading zeros up to the width. */
char *wn_digits_write(char *out, wn_uint128 value, uint32_t width);
/* Also prints integers, whose scale is 0. */
char *wn_decimal_write(char *out, wn_int128 value, uint32_t scale);
/* The fewest digits that read back as the same value. */
char *wn_float_write(char *out, double value, winnow_type_id type);

winnow_status wn_integer_parse(wn_type type, wn_text text, wn_value *value, winnow_error *err);
winnow_status wn_decimal_parse(wn_type type, wn_text text, wn_value *value, winnow_error *err);
winnow_status wn_float_parse(wn_type type, wn_text text, wn_value *value, winnow_error *err);

/* Rounds half away from zero to a multiple of 10^exponent. A number that is no finer stays as it is. */
wn_scientific wn_scientific_round(wn_scientific number, int32_t exponent);
wn_scientific wn_scientific_truncate(wn_scientific number, int32_t exponent); /* Likewise, toward zero. */
/* Rounds to the type's scale, and checks its precision. */
winnow_status wn_decimal_make(wn_type type, wn_scientific number, wn_value *value, winnow_error *err);

/* A finite value to so many significant digits, at most 17. */
wn_scientific wn_float_digits(double value, uint32_t digit_count);
/* A finite value as a cast to decimal sees it: 15 significant digits of a double, 6 of a real. */
wn_scientific wn_float_as_decimal(double value, winnow_type_id type);
/* A value of any numeric type. Fails for NaN and the infinities. */
winnow_status wn_scientific_of(wn_type type, wn_value value, wn_scientific *number, winnow_error *err);
/* The nearest double. */
double wn_scientific_to_double(wn_scientific number);
