/* Bits, rounding and roots are kernels. Other functions of floats stay the C library's, whose last bits are
 * PostgreSQL's too, but are called straight on the registers. */
#include "core/program/number_shortcuts.h"

#include "core/functions/float_math.h"
#include "core/order.h"
#include "core/values/calendar.h"

#include <float.h>
#include <math.h>

static wn_operand emit_on_words(wn_builder *builder, wn_kernel kernel, wn_operand a, wn_operand b, wn_range range) {
    wn_kernel_inputs inputs = {.a = wn_emit_as(builder, a, WN_LAYOUT_I64)};
    inputs.b = wn_emit_as(builder, b, WN_LAYOUT_I64);
    return (wn_operand){WN_LAYOUT_I64, wn_emit_kernel(builder, kernel, WN_LAYOUT_I64, inputs), WN_TRUE_MASK,
                        .range = range};
}

/* All integers with no more significant bits than those of the range. */
static wn_range same_bits(wn_range range) {
    wn_int128 limit = 1;
    while (range.max >= limit || range.min < -limit) limit *= 2;
    return (wn_range){range.min < 0 ? -limit : 0, limit - 1};
}

bool wn_shortcut_bits(wn_shortcut *shortcut, wn_operand *result) {
    if (!wn_type_is_integer(shortcut->call->type)) return false;
    const wn_operand a = shortcut->arguments[0];
    const wn_operand b =
        shortcut->call->argument_count == 2 ? shortcut->arguments[1] : wn_integer_operand(shortcut->builder, -1);
    wn_range range = same_bits(wn_range_hull(a.range, b.range));
    wn_kernel kernel = wn_shortcut_is(shortcut, "|") ? WN_KERNEL_or_i64 : WN_KERNEL_xor_i64;
    if (wn_shortcut_is(shortcut, "&")) {
        kernel = WN_KERNEL_and_i64;
        if (a.range.min >= 0) range = wn_range_intersect(range, (wn_range){0, a.range.max});
        if (b.range.min >= 0) range = wn_range_intersect(range, (wn_range){0, b.range.max});
    }
    *result = emit_on_words(shortcut->builder, kernel, a, b, range);
    return true;
}

/* A shift to the left that loses bits leaves the type's range, and so goes to the row function. */
bool wn_shortcut_bit_shift(wn_shortcut *shortcut, wn_operand *result) {
    const wn_range distances = {0, shortcut->call->type.id == WINNOW_BIGINT ? 62 : 31};
    const wn_operand distance = wn_shortcut_assume(shortcut, shortcut->arguments[1], distances);
    const wn_operand value = shortcut->arguments[0];
    if (wn_shortcut_is(shortcut, ">>")) {
        const wn_range range = {WN_MIN(value.range.min, 0) >> distance.range.min,
                                WN_MAX(value.range.max, 0) >> distance.range.min};
        *result = emit_on_words(shortcut->builder, WN_KERNEL_shift_right_i64, value, distance, range);
        return true;
    }
    if (distance.range.min != distance.range.max) return false;
    *result = wn_shortcut_compute_with(shortcut, value, WN_MULTIPLY, (wn_int128)1 << distance.range.min);
    return true;
}

bool wn_shortcut_modulo(wn_shortcut *shortcut, wn_operand *result) {
    if (wn_shortcut_type(shortcut, 0).scale != wn_shortcut_type(shortcut, 1).scale) return false;
    *result = wn_shortcut_compute(shortcut, shortcut->arguments[0], WN_MODULO, shortcut->arguments[1]);
    return true;
}

bool wn_shortcut_sign(wn_shortcut *shortcut, wn_operand *result) {
    wn_builder *builder = shortcut->builder;
    wn_operand key = wn_emit_order_key(builder, shortcut->arguments[0]);
    const bool is_float = wn_type_is_float(shortcut->call->type);
    if (is_float) key = wn_shortcut_assume(shortcut, key, (wn_range){INT64_MIN, wn_float_key(INFINITY)});
    const wn_register is_positive = wn_emit_within(builder, key, (wn_range){1, WN_INT128_MAX});
    const wn_register is_negative = wn_emit_within(builder, key, (wn_range){WN_INT128_MIN, -1});
    *result = wn_emit_choice(builder, is_negative, wn_integer_operand(builder, -1),
                             wn_emit_narrowest(builder, wn_mask_operand(is_positive, WN_TRUE_MASK)));
    if (is_float) {
        const wn_kernel_inputs inputs = {.a = wn_emit_as(builder, *result, WN_LAYOUT_I32)};
        *result = (wn_operand){WN_LAYOUT_F64, wn_emit_kernel(builder, WN_KERNEL_i32_to_f64, WN_LAYOUT_F64, inputs)};
    }
    return true;
}

static wn_register real_constant(wn_builder *builder, double value) {
    return wn_constant_register(builder, WN_LAYOUT_F64, (wn_value){.real = value});
}

static wn_register emit_real(wn_builder *builder, wn_kernel kernel, wn_register a, wn_register b) {
    return wn_emit_kernel(builder, kernel, WN_LAYOUT_F64, (wn_kernel_inputs){a, .b = b});
}

static wn_operand emit_integer(wn_builder *builder, wn_register reals, wn_range range) {
    const wn_register values =
        wn_emit_kernel(builder, WN_KERNEL_f64_to_i64, WN_LAYOUT_I64, (wn_kernel_inputs){.a = reals});
    return (wn_operand){WN_LAYOUT_I64, values, WN_TRUE_MASK, .range = range};
}

/* The whole seconds are kept apart, to keep their precision. */
bool wn_shortcut_timestamp_of_epoch(wn_shortcut *shortcut, wn_operand *result) {
    if (shortcut->call->argument_count != 1) return false;
    wn_builder *builder = shortcut->builder;
    const wn_operand seconds = shortcut->arguments[0];
    const int64_t most = INT64_C(1) << 37;
    wn_shortcut_assume(shortcut, wn_emit_order_key(builder, seconds),
                       (wn_range){wn_float_key((double)-most), wn_float_key((double)most)});
    const wn_register whole = emit_real(builder, WN_KERNEL_trunc_f64, seconds.values, WN_NO_REGISTER);
    wn_register rest = emit_real(builder, WN_KERNEL_subtract_f64, seconds.values, whole);
    rest = emit_real(builder, WN_KERNEL_multiply_f64, rest, real_constant(builder, WN_SECOND));
    rest = emit_real(builder, WN_KERNEL_round_to_whole, rest, WN_NO_REGISTER);
    *result = wn_shortcut_compute_with(shortcut, emit_integer(builder, whole, (wn_range){-most, most}), WN_MULTIPLY,
                                       WN_SECOND);
    *result =
        wn_shortcut_compute(shortcut, *result, WN_ADD, emit_integer(builder, rest, (wn_range){-WN_SECOND, WN_SECOND}));
    return true;
}

bool wn_shortcut_boolean_cast(wn_shortcut *shortcut, wn_operand *result) {
    wn_builder *builder = shortcut->builder;
    const winnow_type_id from = wn_shortcut_type(shortcut, 0).id;
    const winnow_type_id to = shortcut->call->type.id;
    if (from == WINNOW_BOOLEAN && to == WINNOW_INTEGER) {
        *result = wn_emit_narrowest(builder, shortcut->arguments[0]);
        return true;
    }
    if (from != WINNOW_INTEGER || to != WINNOW_BOOLEAN) return false;
    const wn_register is_zero = wn_emit_within(builder, shortcut->arguments[0], (wn_range){0, 0});
    *result = wn_mask_operand(wn_emit_not(builder, is_zero), WN_TRUE_MASK);
    return true;
}

/* The cast rounds twice: to the digits that the float is good for, and then to the scale. The first can matter only
 * within half of its last digit from a tie. */
bool wn_shortcut_float_to_decimal(wn_shortcut *shortcut, wn_operand *result) {
    enum { LARGEST_EXACT_POWER = 22 };
    wn_builder *builder = shortcut->builder;
    const wn_type type = shortcut->call->type;
    if (type.id != WINNOW_DECIMAL || type.scale > LARGEST_EXACT_POWER) return false;
    wn_kernel_inputs inputs = {shortcut->arguments[0].values,
                               .b = real_constant(builder, (double)wn_power_of_ten(type.scale))};
    inputs.c = real_constant(builder, wn_shortcut_type(shortcut, 0).id == WINNOW_REAL ? 5.2e-6 : 5.2e-15);
    const wn_operand scaled = emit_integer(builder, wn_emit_kernel(builder, WN_KERNEL_scale_f64, WN_LAYOUT_F64, inputs),
                                           (wn_range){INT64_MIN, INT64_MAX});
    *result = wn_shortcut_assume(shortcut, scaled, (wn_range){INT64_MIN + 1, INT64_MAX});
    return true;
}

/* Which results of a function are right without a look at its arguments. */
typedef enum { ALL_RESULTS, FINITE_RESULTS, FINITE_RESULTS_BUT_ZERO } plain_results;

typedef struct {
    const char *name;
    wn_kernel kernel;
    plain_results plain;
    wn_kernel_state state;
    double second; /* The kernel's other operand, if the call has none. */
} float_function;

#define UNARY(name, function, plain)                                   \
    {                                                                  \
        name, WN_KERNEL_call_unary_f64, plain, { .unary = (function) } \
    }
#define BINARY(name, function, plain)                                    \
    {                                                                    \
        name, WN_KERNEL_call_binary_f64, plain, { .binary = (function) } \
    }

static const float_function float_functions[] = {
    {"abs", WN_KERNEL_absolute_f64},
    {"@", WN_KERNEL_absolute_f64},
    {"round", WN_KERNEL_round_to_whole},
    {"floor", WN_KERNEL_floor_f64},
    {"ceil", WN_KERNEL_ceil_f64},
    {"ceiling", WN_KERNEL_ceil_f64},
    {"trunc", WN_KERNEL_trunc_f64},
    {"sqrt", WN_KERNEL_root_f64, FINITE_RESULTS},
    {"|/", WN_KERNEL_root_f64, FINITE_RESULTS},
    {"radians", WN_KERNEL_multiply_f64, FINITE_RESULTS_BUT_ZERO, .second = M_PI / 180},
    {"degrees", WN_KERNEL_divide_f64, FINITE_RESULTS_BUT_ZERO, .second = M_PI / 180},
    UNARY("exp", exp, FINITE_RESULTS_BUT_ZERO),
    UNARY("ln", log, FINITE_RESULTS),
    UNARY("log", log10, FINITE_RESULTS),
    UNARY("log10", log10, FINITE_RESULTS),
    UNARY("sin", sin, FINITE_RESULTS),
    UNARY("cos", cos, FINITE_RESULTS),
    UNARY("tan", tan, FINITE_RESULTS),
    UNARY("asin", asin, FINITE_RESULTS),
    UNARY("acos", acos, FINITE_RESULTS),
    UNARY("atan", atan, ALL_RESULTS),
    UNARY("sinh", sinh, ALL_RESULTS),
    UNARY("cosh", cosh, ALL_RESULTS),
    UNARY("asinh", asinh, ALL_RESULTS),
    UNARY("acosh", acosh, FINITE_RESULTS),
    UNARY("atanh", atanh, FINITE_RESULTS),
    UNARY("tanh", tanh, ALL_RESULTS),
    UNARY("cbrt", cbrt, ALL_RESULTS),
    BINARY("atan2", atan2, ALL_RESULTS),
    BINARY("log", wn_logarithm, FINITE_RESULTS),
    BINARY("power", wn_power, FINITE_RESULTS_BUT_ZERO),
    BINARY("pow", wn_power, FINITE_RESULTS_BUT_ZERO),
    BINARY("^", wn_power, FINITE_RESULTS_BUT_ZERO),
};

static wn_operand emit_float_function(wn_shortcut *shortcut, const float_function *function) {
    wn_builder *builder = shortcut->builder;
    const wn_operand *last = &shortcut->arguments[shortcut->call->argument_count - 1];
    wn_kernel_inputs inputs = {shortcut->arguments[0].values, last->values, .guard = WN_FALSE_MASK};
    if (function->second != 0) inputs.b = real_constant(builder, function->second);
    if (!wn_kernel_is_fused(function->kernel)) {
        inputs.state = wn_fixed_state_register(builder, function->state);
        inputs.guard = wn_emit_and(builder, builder->guard, shortcut->arguments[0].validity);
        inputs.guard = wn_emit_and(builder, inputs.guard, last->validity);
    }
    const wn_register values = wn_emit_kernel(builder, function->kernel, WN_LAYOUT_F64, inputs);
    if (function->plain != ALL_RESULTS) {
        const double least = function->plain == FINITE_RESULTS ? 0 : DBL_TRUE_MIN;
        const wn_kernel_inputs test = {values, .b = real_constant(builder, least)};
        wn_shortcut_require(shortcut, wn_emit_kernel(builder, WN_KERNEL_is_finite_from, WN_LAYOUT_MASK, test));
    }
    return (wn_operand){WN_LAYOUT_F64, .values = values};
}

bool wn_shortcut_float_function(wn_shortcut *shortcut, wn_operand *result) {
    const wn_expr *call = shortcut->call;
    if (!wn_type_is_float(call->type)) {
        wn_value places;
        return wn_shortcut_is(shortcut, "round") && wn_shortcut_constant(shortcut, 1, &places) &&
               places.integer == call->type.scale && wn_shortcut_float_to_decimal(shortcut, result);
    }
    for (size_t i = 0; i < WN_COUNT_OF(float_functions); i++) {
        const float_function *function = &float_functions[i];
        const uint32_t argument_count = function->kernel == WN_KERNEL_call_binary_f64 ? 2 : 1;
        if (call->argument_count != argument_count || !wn_shortcut_is(shortcut, function->name)) continue;
        *result = emit_float_function(shortcut, function);
        return true;
    }
    return false;
}
