/* Mathematics whose results are integers or decimals. An integer is a decimal of scale 0. */
#include "core/functions/catalog.h"
#include "core/value_text.h"
#include "core/values/number.h"

#include <math.h>

enum { BIGINT_DIGITS = 19, FARTHEST_PLACE = 1000, QUOTIENT_PLACES = 16, LARGEST_FACTORIAL = 33 };

static int whole_digits(wn_type type) {
    return type.id == WINNOW_DECIMAL ? type.precision - type.scale : BIGINT_DIGITS;
}

static winnow_status give_decimal_type(int whole, int scale, wn_type *result) {
    *result = WN_DECIMAL_TYPE(WN_MAX(WN_MIN(whole + scale, WN_MAX_PRECISION), 1), scale);
    return WINNOW_OK;
}

/* Defines a decimal_result. */
#define DECIMAL_RESULT(name)                                                                             \
    static winnow_status name(__attribute__((unused)) const wn_type *types,                              \
                              __attribute__((unused)) const wn_datum *const *constants, wn_type *result, \
                              __attribute__((unused)) winnow_error *err)

DECIMAL_RESULT(same_type) { return give_decimal_type(whole_digits(types[0]), types[0].scale, result); }
DECIMAL_RESULT(sign_type) { return give_decimal_type(1, 0, result); }
DECIMAL_RESULT(widest_type) { return give_decimal_type(WN_MAX_PRECISION, 0, result); }
DECIMAL_RESULT(whole_type) { return give_decimal_type(whole_digits(types[0]) + 1, 0, result); }
DECIMAL_RESULT(quotient_type) { return give_decimal_type(whole_digits(types[0]) + types[1].scale, 0, result); }

DECIMAL_RESULT(remainder_type) {
    return give_decimal_type(WN_MIN(whole_digits(types[0]), whole_digits(types[1])),
                             WN_MAX(types[0].scale, types[1].scale), result);
}

/* The scale is the number of places if that is constant, short of crowding out the whole part. */
DECIMAL_RESULT(rounded_type) {
    const int whole = whole_digits(types[0]);
    const int most = WN_MAX(types[0].scale, WN_MAX_PRECISION - WN_MIN(whole, BIGINT_DIGITS));
    const int places = constants[1] && !constants[1]->is_null ? (int)constants[1]->value.integer : types[0].scale;
    return give_decimal_type(whole + 1, WN_MAX(WN_MIN(places, most), 0), result);
}

/* Averages and quotients of decimals are doubles here and decimals in PostgreSQL. So that they round and print alike, a
 * double is rounded to places as the decimal that it casts to: 2.675 gives 2.68, and 2.5 gives 2.50. */
DECIMAL_RESULT(rounded_double_type) {
    WN_TRY(rounded_type(&WN_DECIMAL_TYPE(WN_MAX_PRECISION, QUOTIENT_PLACES), constants, result, err));
    result->precision = WN_MAX_PRECISION;
    return WINNOW_OK;
}

static winnow_status return_checked(wn_call *call, wn_int128 value, wn_datum *result) {
    if (wn_type_holds(call->result_type, value)) return wn_return_integer(result, value);
    return wn_call_fail(call, "22003", "%s out of range", wn_type_name(call->result_type.id));
}

WN_ROW_FUNCTION(sign) {
    return wn_return_integer(result, (arguments[0].value.integer > 0) - (arguments[0].value.integer < 0));
}

static winnow_status round_to_places(wn_call *call, const wn_datum *arguments,
                                     wn_scientific (*to_place)(wn_scientific, int32_t), wn_datum *result) {
    const int64_t places = (int64_t)arguments[1].value.integer;
    wn_scientific number;
    WN_TRY(wn_scientific_of(call->argument_types[0], arguments[0].value, &number, call->err));
    return wn_decimal_make(call->result_type, to_place(number, (int32_t)-WN_MAX(places, -FARTHEST_PLACE)),
                           &result->value, call->err);
}

WN_ROW_FUNCTION(decimal_round) { return round_to_places(call, arguments, wn_scientific_round, result); }
WN_ROW_FUNCTION(decimal_trunc) { return round_to_places(call, arguments, wn_scientific_truncate, result); }

WN_ROW_FUNCTION(factorial) {
    const int64_t last = wn_int64_of(arguments[0]);
    if (last < 0) return wn_call_fail(call, "22003", "factorial of a negative number is undefined");
    if (last > LARGEST_FACTORIAL) return wn_call_fail(call, "22003", "the factorial has more than 38 digits");
    wn_int128 product = 1;
    for (int64_t factor = 2; factor <= last; factor++) product *= factor;
    return wn_return_integer(result, product);
}

/* The first `count` arguments at the largest of their scales. */
static winnow_status align(wn_call *call, const wn_datum *arguments, uint32_t count, wn_value *values) {
    uint8_t scale = 0;
    for (uint32_t i = 0; i < count; i++) scale = WN_MAX(scale, call->argument_types[i].scale);
    for (uint32_t i = 0; i < count; i++) {
        const wn_scientific number = {arguments[i].value.integer, -call->argument_types[i].scale};
        if (number.exponent == -scale) values[i].integer = number.digits;
        else WN_TRY(wn_decimal_make(WN_DECIMAL_TYPE(WN_MAX_PRECISION, scale), number, &values[i], call->err));
    }
    return WINNOW_OK;
}

static winnow_status divide(wn_call *call, const wn_datum *arguments, bool wants_remainder, wn_datum *result) {
    wn_value values[2];
    WN_TRY(align(call, arguments, 2, values));
    if (values[1].integer == 0) return wn_call_fail(call, "22012", "division by zero");
    return wn_return_integer(result, wants_remainder ? values[0].integer % values[1].integer
                                                     : values[0].integer / values[1].integer);
}

WN_ROW_FUNCTION(modulo) { return divide(call, arguments, true, result); }
WN_ROW_FUNCTION(quotient) { return divide(call, arguments, false, result); }

/* Stein's algorithm, after one division that brings both to a size. */
static uint64_t common_divisor(const wn_datum *arguments) {
    uint64_t a = (uint64_t)wn_magnitude(arguments[0].value.integer);
    uint64_t b = (uint64_t)wn_magnitude(arguments[1].value.integer);
    if (a > b && b != 0) a %= b;
    else if (a != 0) b %= a;
    if (a == 0 || b == 0) return a | b;
    const int twos = __builtin_ctzll(a | b);
    a >>= __builtin_ctzll(a);
    b >>= __builtin_ctzll(b);
    while (a != b) {
        const uint64_t smaller = WN_MIN(a, b);
        a = (WN_MAX(a, b) - smaller) >> __builtin_ctzll(a - b);
        b = smaller;
    }
    return a << twos;
}

WN_ROW_FUNCTION(gcd) { return return_checked(call, common_divisor(arguments), result); }

WN_ROW_FUNCTION(lcm) {
    const wn_uint128 product = wn_magnitude(arguments[0].value.integer * arguments[1].value.integer);
    const uint64_t divisor = common_divisor(arguments);
    return return_checked(call, divisor ? (wn_int128)(product / divisor) : 0, result);
}

static winnow_status check_buckets(wn_call *call, int64_t count, bool bounds_are_equal) {
    if (count <= 0) return wn_call_fail(call, "2201G", "count must be greater than zero");
    return bounds_are_equal ? wn_call_fail(call, "2201G", "lower bound cannot equal upper bound") : WINNOW_OK;
}

WN_ROW_FUNCTION(decimal_width_bucket) {
    const int64_t count = wn_int64_of(arguments[3]);
    wn_value values[3];
    WN_TRY(align(call, arguments, 3, values));
    WN_TRY(check_buckets(call, count, values[1].integer == values[2].integer));
    const int direction = values[1].integer < values[2].integer ? 1 : -1;
    const wn_int128 value = direction * values[0].integer;
    const wn_int128 low = direction * values[1].integer;
    const wn_int128 high = direction * values[2].integer;
    if (value < low || value >= high) return return_checked(call, value < low ? 0 : count + 1, result);
    wn_uint128 scaled;
    if (__builtin_mul_overflow((wn_uint128)value - (wn_uint128)low, (uint64_t)count, &scaled)) {
        return wn_call_fail(call, "22003", "numeric out of range");
    }
    return wn_return_integer(result, (wn_int128)(scaled / ((wn_uint128)high - (wn_uint128)low)) + 1);
}

WN_ROW_FUNCTION(float_width_bucket) {
    const int64_t count = wn_int64_of(arguments[3]);
    const double direction = arguments[1].value.real < arguments[2].value.real ? 1 : -1;
    const double value = direction * arguments[0].value.real;
    const double low = direction * arguments[1].value.real;
    const double high = direction * arguments[2].value.real;
    WN_TRY(check_buckets(call, count, low == high));
    if (isnan(value) || !isfinite(high - low)) {
        return wn_call_fail(call, "2201G", "the operand cannot be NaN, and the bounds must be finite");
    }
    if (value < low || value >= high) return return_checked(call, value < low ? 0 : count + 1, result);
    return wn_return_integer(result, (int64_t)fmin((double)count * (value - low) / (high - low) + 1, (double)count));
}

WN_ROW_FUNCTION(bit_and) { return wn_return_integer(result, arguments[0].value.integer & arguments[1].value.integer); }
WN_ROW_FUNCTION(bit_or) { return wn_return_integer(result, arguments[0].value.integer | arguments[1].value.integer); }
WN_ROW_FUNCTION(bit_xor) { return wn_return_integer(result, arguments[0].value.integer ^ arguments[1].value.integer); }
WN_ROW_FUNCTION(bit_not) { return wn_return_integer(result, ~arguments[0].value.integer); }

/* As on the processor, the distance wraps at the width of a register, and bits that leave the type are lost. */
static int64_t shift_distance(const wn_call *call, const wn_datum *arguments) {
    return wn_int64_of(arguments[1]) & (call->result_type.id == WINNOW_BIGINT ? 63 : 31);
}

WN_ROW_FUNCTION(shift_left) {
    const uint64_t bits = (uint64_t)arguments[0].value.integer << shift_distance(call, arguments);
    if (call->result_type.id == WINNOW_SMALLINT) return wn_return_integer(result, (int16_t)bits);
    return wn_return_integer(result, call->result_type.id == WINNOW_INTEGER ? (int32_t)bits : (int64_t)bits);
}

WN_ROW_FUNCTION(shift_right) {
    return wn_return_integer(result, wn_int64_of(arguments[0]) >> shift_distance(call, arguments));
}

/* PostgreSQL rounds an integer to places as a decimal. Without these rows it would be taken as a double. */
#define INTEGER_FUNCTIONS(T)                                                                                           \
    {"abs", WN_TYPES(T, T), .intrinsic = WN_INTRINSIC_ABS}, {"@", WN_TYPES(T, T), .intrinsic = WN_INTRINSIC_ABS},      \
        {"mod", WN_TYPES(T, T, T), modulo},                                                                            \
        {"round",                                                                                                      \
         WN_TYPES(DECIMAL, T, INTEGER),                                                                                \
         decimal_round,                                                                                                \
         .intrinsic = WN_INTRINSIC_ROUND,                                                                              \
         .is_monotonic = wn_grows_with_first,                                                                          \
         .decimal_result = rounded_type},                                                                              \
        {"trunc",                                                                                                      \
         WN_TYPES(DECIMAL, T, INTEGER),                                                                                \
         decimal_trunc,                                                                                                \
         .intrinsic = WN_INTRINSIC_TRUNC,                                                                              \
         .is_monotonic = wn_grows_with_first,                                                                          \
         .decimal_result = rounded_type},                                                                              \
        {"&", WN_TYPES(T, T, T), bit_and, .never_fails = true}, {"|", WN_TYPES(T, T, T), bit_or, .never_fails = true}, \
        {"#", WN_TYPES(T, T, T), bit_xor, .never_fails = true}, {"~", WN_TYPES(T, T), bit_not, .never_fails = true},   \
        {"<<", WN_TYPES(T, T, INTEGER), shift_left, .never_fails = true}, {                                            \
        ">>", WN_TYPES(T, T, INTEGER), shift_right, .never_fails = true, .is_monotonic = wn_grows_with_first           \
    }

static const wn_function functions[] = {
    INTEGER_FUNCTIONS(SMALLINT),
    INTEGER_FUNCTIONS(INTEGER),
    INTEGER_FUNCTIONS(BIGINT),
    {"gcd", WN_TYPES(INTEGER, INTEGER, INTEGER), gcd},
    {"gcd", WN_TYPES(BIGINT, BIGINT, BIGINT), gcd},
    {"lcm", WN_TYPES(INTEGER, INTEGER, INTEGER), lcm},
    {"lcm", WN_TYPES(BIGINT, BIGINT, BIGINT), lcm},
    {"abs", WN_TYPES(DECIMAL, DECIMAL), .intrinsic = WN_INTRINSIC_ABS, .never_fails = true,
     .decimal_result = same_type},
    {"@", WN_TYPES(DECIMAL, DECIMAL), .intrinsic = WN_INTRINSIC_ABS, .never_fails = true, .decimal_result = same_type},
    {"sign", WN_TYPES(DECIMAL, DECIMAL), sign, .never_fails = true, .decimal_result = sign_type,
     .is_monotonic = wn_grows_with_first},
    {"round", WN_TYPES(DECIMAL, DECIMAL), .intrinsic = WN_INTRINSIC_ROUND, .never_fails = true,
     .decimal_result = whole_type},
    {"round", WN_TYPES(DECIMAL, DECIMAL, INTEGER), decimal_round, .intrinsic = WN_INTRINSIC_ROUND,
     .is_monotonic = wn_grows_with_first, .decimal_result = rounded_type},
    {"trunc", WN_TYPES(DECIMAL, DECIMAL), .intrinsic = WN_INTRINSIC_TRUNC, .never_fails = true,
     .decimal_result = whole_type},
    {"trunc", WN_TYPES(DECIMAL, DECIMAL, INTEGER), decimal_trunc, .intrinsic = WN_INTRINSIC_TRUNC,
     .is_monotonic = wn_grows_with_first, .decimal_result = rounded_type},
    {"round", WN_TYPES(DECIMAL, DOUBLE, INTEGER), decimal_round, .decimal_result = rounded_double_type,
     .is_monotonic = wn_grows_with_first},
    {"trunc", WN_TYPES(DECIMAL, DOUBLE, INTEGER), decimal_trunc, .decimal_result = rounded_double_type},
    {"factorial", WN_TYPES(DECIMAL, BIGINT), factorial, .decimal_result = widest_type},
    {"floor", WN_TYPES(DECIMAL, DECIMAL), .intrinsic = WN_INTRINSIC_FLOOR, .never_fails = true,
     .decimal_result = whole_type},
    {"ceil", WN_TYPES(DECIMAL, DECIMAL), .intrinsic = WN_INTRINSIC_CEIL, .never_fails = true,
     .decimal_result = whole_type},
    {"ceiling", WN_TYPES(DECIMAL, DECIMAL), .intrinsic = WN_INTRINSIC_CEIL, .never_fails = true,
     .decimal_result = whole_type},
    {"mod", WN_TYPES(DECIMAL, DECIMAL, DECIMAL), modulo, .decimal_result = remainder_type},
    {"div", WN_TYPES(DECIMAL, DECIMAL, DECIMAL), quotient, .decimal_result = quotient_type},
    {"width_bucket", WN_TYPES(INTEGER, DECIMAL, DECIMAL, DECIMAL, INTEGER), decimal_width_bucket},
    {"width_bucket", WN_TYPES(INTEGER, DOUBLE, DOUBLE, DOUBLE, INTEGER), float_width_bucket},
};

const wn_function_table wn_exact_math_functions = {functions, WN_COUNT_OF(functions)};
