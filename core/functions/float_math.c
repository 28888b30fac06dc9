/* Mathematics on floats. NaN passes through; an argument outside a function's domain is an error, as is a finite one
 * whose result does not fit. */
#include "core/functions/float_math.h"

#include "core/functions/catalog.h"

#include <math.h>

#define RADIANS_PER_DEGREE (M_PI / 180)

/* Defines a function of x that has a result for every x. */
#define TOTAL_FUNCTION(name, expression)           \
    WN_ROW_FUNCTION(name) {                        \
        const double x = arguments[0].value.real;  \
        return wn_return_real(result, expression); \
    }

/* Defines a function of x that the C library answers with NaN outside its domain. */
#define PARTIAL_FUNCTION(name, expression)                                                                   \
    WN_ROW_FUNCTION(name) {                                                                                  \
        const double x = arguments[0].value.real;                                                            \
        result->value.real = (expression);                                                                   \
        return isnan(result->value.real) && !isnan(x) ? wn_call_fail(call, "22003", "input is out of range") \
                                                      : WINNOW_OK;                                           \
    }

TOTAL_FUNCTION(float_abs, fabs(x))
TOTAL_FUNCTION(float_sign, (x > 0) - (x < 0))
TOTAL_FUNCTION(float_round, rint(x))
TOTAL_FUNCTION(float_trunc, trunc(x))
TOTAL_FUNCTION(float_floor, floor(x))
TOTAL_FUNCTION(float_ceil, ceil(x))
TOTAL_FUNCTION(float_cbrt, cbrt(x))
TOTAL_FUNCTION(float_atan, atan(x))
TOTAL_FUNCTION(float_sinh, sinh(x))
TOTAL_FUNCTION(float_cosh, cosh(x))
TOTAL_FUNCTION(float_tanh, tanh(x))
TOTAL_FUNCTION(float_asinh, asinh(x))
PARTIAL_FUNCTION(float_sin, sin(x))
PARTIAL_FUNCTION(float_cos, cos(x))
PARTIAL_FUNCTION(float_tan, tan(x))
PARTIAL_FUNCTION(float_cot, 1 / tan(x))
PARTIAL_FUNCTION(float_asin, asin(x))
PARTIAL_FUNCTION(float_acos, acos(x))
PARTIAL_FUNCTION(float_acosh, acosh(x))
PARTIAL_FUNCTION(float_atanh, atanh(x))

WN_ROW_FUNCTION(float_atan2) { return wn_return_real(result, atan2(arguments[0].value.real, arguments[1].value.real)); }
WN_ROW_FUNCTION(pi) { return wn_return_real(result, M_PI); }

/* An infinite or zero result needs an argument that is infinite or zero. */
static winnow_status return_in_range(wn_call *call, double value, double argument, wn_datum *result) {
    if ((isinf(value) || value == 0) && !isinf(argument) && argument != 0) {
        return wn_call_fail(call, "22003", "value out of range: %s", value == 0 ? "underflow" : "overflow");
    }
    return wn_return_real(result, value);
}

WN_ROW_FUNCTION(degrees) {
    return return_in_range(call, arguments[0].value.real / RADIANS_PER_DEGREE, arguments[0].value.real, result);
}
WN_ROW_FUNCTION(radians) {
    return return_in_range(call, arguments[0].value.real * RADIANS_PER_DEGREE, arguments[0].value.real, result);
}
WN_ROW_FUNCTION(float_exp) {
    return return_in_range(call, exp(arguments[0].value.real), arguments[0].value.real, result);
}

WN_ROW_FUNCTION(float_sqrt) {
    if (arguments[0].value.real < 0) return wn_call_fail(call, "2201F", "cannot take square root of a negative number");
    return wn_return_real(result, sqrt(arguments[0].value.real));
}

/* pow errs by under a twentieth of a unit before it rounds, so it agrees with a product that is not near a tie. */
double wn_power(double base, double exponent) {
    const double square = base * base;
    if (exponent == 2 && square > 0x1p-900 && square + fma(base, base, -square) * 1.125 == square) return square;
    return pow(base, exponent);
}

WN_ROW_FUNCTION(float_power) {
    const double base = arguments[0].value.real;
    const double exponent = arguments[1].value.real;
    if (base == 0 && exponent < 0) return wn_call_fail(call, "2201F", "zero raised to a negative power is undefined");
    if (base < 0 && islessgreater(floor(exponent), exponent)) {
        return wn_call_fail(call, "2201F", "a negative number raised to a non-integer power yields a complex result");
    }
    return return_in_range(call, pow(base, exponent), isinf(exponent) ? exponent : base, result);
}

static winnow_status check_logarithm(wn_call *call, double x) {
    return x <= 0 ? wn_call_fail(call, "2201E", "cannot take logarithm of %s", x == 0 ? "zero" : "a negative number")
                  : WINNOW_OK;
}

WN_ROW_FUNCTION(float_ln) {
    WN_TRY(check_logarithm(call, arguments[0].value.real));
    return wn_return_real(result, log(arguments[0].value.real));
}

WN_ROW_FUNCTION(float_log10) {
    WN_TRY(check_logarithm(call, arguments[0].value.real));
    return wn_return_real(result, log10(arguments[0].value.real));
}

/* The extra bits of a long double make log(10, 1000) exactly 3. */
double wn_logarithm(double base, double x) {
    if (base <= 0) return NAN;
    const double quotient = log2(x) / log2(base);
    const double parts = quotient * 120;
    if (fabs(parts - rint(parts)) > fabs(parts) * 1e-14) return quotient;
    return (double)(logl(x) / logl(base)) + 0.0;
}

WN_ROW_FUNCTION(float_log_to_base) {
    WN_TRY(check_logarithm(call, arguments[0].value.real));
    WN_TRY(check_logarithm(call, arguments[1].value.real));
    if (arguments[0].value.real == 1) return wn_call_fail(call, "22012", "division by zero");
    return wn_return_real(result, wn_logarithm(arguments[0].value.real, arguments[1].value.real));
}

/* Each of these is scaled by its own value at 30, 45 or 60 degrees, which makes it exact there. */
static double low_sine(double angle) { return sin(angle * RADIANS_PER_DEGREE) / sin(30 * RADIANS_PER_DEGREE) / 2; }
static double low_cosine(double angle) {
    return 1 - (1 - cos(angle * RADIANS_PER_DEGREE)) / (1 - cos(60 * RADIANS_PER_DEGREE)) / 2;
}
static double low_arcsine(double x) { return asin(x) / asin(0.5) * 30; }
static double low_arccosine(double x) { return acos(x) / acos(0.5) * 60; }
static double exact_degrees(double angle) { return angle / atan(1) * 45; }

/* The same direction, from -180 to 180 degrees. */
static double within_half_turn(double angle) {
    angle = fmod(angle, 360);
    return fabs(angle) > 180 ? angle - copysign(360, angle) : angle;
}

static double sine_of_degrees(double angle) {
    angle = within_half_turn(angle);
    const double acute = fmin(fabs(angle), 180 - fabs(angle));
    return copysign(acute <= 30 ? low_sine(acute) : low_cosine(90 - acute), angle);
}

static double cosine_of_degrees(double angle) {
    angle = fabs(within_half_turn(angle));
    const double acute = fmin(angle, 180 - angle);
    return copysign(acute <= 60 ? low_cosine(acute) : low_sine(90 - acute), 90 - angle);
}

static double ratio_of_degrees(double (*above)(double), double (*below)(double), double angle) {
    return above(angle) / below(angle) / (above(45) / below(45)) + 0.0;
}

static double arcsine_in_degrees(double x) {
    return fabs(x) <= 0.5 ? low_arcsine(x) : copysign(90 - low_arccosine(fabs(x)), x);
}

PARTIAL_FUNCTION(sind, sine_of_degrees(x))
PARTIAL_FUNCTION(cosd, cosine_of_degrees(x))
PARTIAL_FUNCTION(tand, ratio_of_degrees(sine_of_degrees, cosine_of_degrees, x))
PARTIAL_FUNCTION(cotd, ratio_of_degrees(cosine_of_degrees, sine_of_degrees, x))
PARTIAL_FUNCTION(asind, arcsine_in_degrees(x))
PARTIAL_FUNCTION(acosd, x > 0.5 ? low_arccosine(x) : 90 - arcsine_in_degrees(x))
TOTAL_FUNCTION(atand, exact_degrees(atan(x)))

WN_ROW_FUNCTION(atan2d) {
    return wn_return_real(result, exact_degrees(atan2(arguments[0].value.real, arguments[1].value.real)));
}

static const wn_function functions[] = {
    {"abs", WN_TYPES(REAL, REAL), float_abs, .never_fails = true},
    {"@", WN_TYPES(REAL, REAL), float_abs, .never_fails = true},
    {"abs", WN_TYPES(DOUBLE, DOUBLE), float_abs, .never_fails = true},
    {"@", WN_TYPES(DOUBLE, DOUBLE), float_abs, .never_fails = true},
    {"sign", WN_TYPES(DOUBLE, DOUBLE), float_sign, .never_fails = true, .is_monotonic = wn_grows_with_first},
    {"round", WN_TYPES(DOUBLE, DOUBLE), float_round, .never_fails = true, .is_monotonic = wn_grows_with_first},
    {"trunc", WN_TYPES(DOUBLE, DOUBLE), float_trunc, .never_fails = true, .is_monotonic = wn_grows_with_first},
    {"floor", WN_TYPES(DOUBLE, DOUBLE), float_floor, .never_fails = true, .is_monotonic = wn_grows_with_first},
    {"ceil", WN_TYPES(DOUBLE, DOUBLE), float_ceil, .never_fails = true, .is_monotonic = wn_grows_with_first},
    {"ceiling", WN_TYPES(DOUBLE, DOUBLE), float_ceil, .never_fails = true, .is_monotonic = wn_grows_with_first},
    {"cbrt", WN_TYPES(DOUBLE, DOUBLE), float_cbrt, .never_fails = true},
    {"||/", WN_TYPES(DOUBLE, DOUBLE), float_cbrt, .never_fails = true},
    {"atan", WN_TYPES(DOUBLE, DOUBLE), float_atan, .never_fails = true},
    {"sinh", WN_TYPES(DOUBLE, DOUBLE), float_sinh, .never_fails = true},
    {"cosh", WN_TYPES(DOUBLE, DOUBLE), float_cosh, .never_fails = true},
    {"tanh", WN_TYPES(DOUBLE, DOUBLE), float_tanh, .never_fails = true},
    {"asinh", WN_TYPES(DOUBLE, DOUBLE), float_asinh, .never_fails = true},
    {"sqrt", WN_TYPES(DOUBLE, DOUBLE), float_sqrt, .is_monotonic = wn_grows_with_first},
    {"|/", WN_TYPES(DOUBLE, DOUBLE), float_sqrt, .is_monotonic = wn_grows_with_first},
    {"exp", WN_TYPES(DOUBLE, DOUBLE), float_exp},
    {"ln", WN_TYPES(DOUBLE, DOUBLE), float_ln},
    {"log", WN_TYPES(DOUBLE, DOUBLE), float_log10},
    {"log10", WN_TYPES(DOUBLE, DOUBLE), float_log10},
    {"sin", WN_TYPES(DOUBLE, DOUBLE), float_sin},
    {"cos", WN_TYPES(DOUBLE, DOUBLE), float_cos},
    {"tan", WN_TYPES(DOUBLE, DOUBLE), float_tan},
    {"cot", WN_TYPES(DOUBLE, DOUBLE), float_cot},
    {"asin", WN_TYPES(DOUBLE, DOUBLE), float_asin},
    {"acos", WN_TYPES(DOUBLE, DOUBLE), float_acos},
    {"acosh", WN_TYPES(DOUBLE, DOUBLE), float_acosh},
    {"atanh", WN_TYPES(DOUBLE, DOUBLE), float_atanh},
    {"degrees", WN_TYPES(DOUBLE, DOUBLE), degrees},
    {"radians", WN_TYPES(DOUBLE, DOUBLE), radians},
    {"sind", WN_TYPES(DOUBLE, DOUBLE), sind},
    {"cosd", WN_TYPES(DOUBLE, DOUBLE), cosd},
    {"tand", WN_TYPES(DOUBLE, DOUBLE), tand},
    {"cotd", WN_TYPES(DOUBLE, DOUBLE), cotd},
    {"asind", WN_TYPES(DOUBLE, DOUBLE), asind},
    {"acosd", WN_TYPES(DOUBLE, DOUBLE), acosd},
    {"atand", WN_TYPES(DOUBLE, DOUBLE), atand, .never_fails = true},
    {"atan2d", WN_TYPES(DOUBLE, DOUBLE, DOUBLE), atan2d, .never_fails = true},
    {"power", WN_TYPES(DOUBLE, DOUBLE, DOUBLE), float_power},
    {"pow", WN_TYPES(DOUBLE, DOUBLE, DOUBLE), float_power},
    {"^", WN_TYPES(DOUBLE, DOUBLE, DOUBLE), float_power},
    {"log", WN_TYPES(DOUBLE, DOUBLE, DOUBLE), float_log_to_base},
    {"atan2", WN_TYPES(DOUBLE, DOUBLE, DOUBLE), float_atan2, .never_fails = true},
    {"pi", WINNOW_DOUBLE, .run = pi, .never_fails = true},
};

const wn_function_table wn_float_math_functions = {functions, WN_COUNT_OF(functions)};
