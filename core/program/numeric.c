/* Types' scales and ranges on top of exact integers, and floats with PostgreSQL's checks. */
#include "core/program/numeric.h"

#include "core/order.h"

#include <float.h>

wn_failure wn_out_of_range(wn_type type, int32_t position) {
    static const wn_failure failures[] = {
        [WINNOW_SMALLINT] = {"22003", "smallint out of range"},
        [WINNOW_INTEGER] = {"22003", "integer out of range"},
        [WINNOW_BIGINT] = {"22003", "bigint out of range"},
        [WINNOW_DECIMAL] = {"22003", "numeric field overflow"},
        [WINNOW_REAL] = {"22003", "value out of range: overflow"},
        [WINNOW_DOUBLE] = {"22003", "value out of range: overflow"},
        [WINNOW_DATE] = {"22008", "date out of range"},
        [WINNOW_TIMESTAMP] = {"22008", "timestamp out of range"},
        [WINNOW_TIMESTAMPTZ] = {"22008", "timestamp out of range"},
    };
    WN_ASSERT(type.id < WN_COUNT_OF(failures) && failures[type.id].message);
    return (wn_failure){failures[type.id].sqlstate, failures[type.id].message, position};
}

/* Where the value is outside the range, TRY_CAST gives NULL and everything else fails. */
static wn_operand confine(wn_builder *builder, wn_operand operand, wn_range range, bool is_try, wn_failure failure) {
    const wn_register fits = wn_emit_within(builder, operand, range);
    if (is_try) operand.validity = wn_emit_and(builder, operand.validity, fits);
    else wn_emit_require(builder, fits, operand.validity, failure);
    operand.range = fits == WN_FALSE_MASK ? (wn_range){0} : wn_range_intersect(operand.range, range);
    return operand;
}

wn_operand wn_emit_range_check(wn_builder *builder, wn_operand operand, wn_type type, int32_t position) {
    return confine(builder, operand, wn_type_range(type), false, wn_out_of_range(type, position));
}

static wn_operand emit_float(wn_builder *builder, wn_kernel kernel, wn_kernel_inputs inputs, wn_register validity) {
    return (wn_operand){WN_LAYOUT_F64, wn_emit_kernel(builder, kernel, WN_LAYOUT_F64, inputs), .validity = validity};
}

static wn_operand round_for(wn_builder *builder, wn_type type, wn_operand value) {
    if (type.id != WINNOW_REAL) return value;
    return emit_float(builder, WN_KERNEL_round_to_real, (wn_kernel_inputs){.a = value.values}, value.validity);
}

static void check_float(wn_builder *builder, const wn_expr *expr, wn_operand result, wn_operand a, wn_operand b,
                        bool can_underflow) {
    wn_kernel_inputs inputs = {result.values, a.values, b.values,
                               .guard = wn_emit_and(builder, builder->guard, result.validity),
                               .failure = wn_out_of_range(expr->type, expr->position)};
    wn_emit_effect(builder, WN_KERNEL_check_overflow, inputs);
    inputs.failure.message = "value out of range: underflow";
    if (can_underflow) wn_emit_effect(builder, WN_KERNEL_check_underflow, inputs);
}

static wn_operand emit_float_arithmetic(wn_builder *builder, const wn_expr *expr, wn_operand a, wn_operand b) {
    static const wn_kernel kernels[] = {[WN_ADD] = WN_KERNEL_add_f64,
                                        [WN_SUBTRACT] = WN_KERNEL_subtract_f64,
                                        [WN_MULTIPLY] = WN_KERNEL_multiply_f64,
                                        [WN_DIVIDE] = WN_KERNEL_divide_f64};
    const wn_arithmetic operation = expr->as.arithmetic;
    WN_ASSERT(operation < WN_COUNT_OF(kernels));
    const wn_register validity = wn_emit_and(builder, a.validity, b.validity);
    wn_kernel_inputs inputs = {a.values, .b = b.values};
    if (operation == WN_DIVIDE) {
        inputs.guard = wn_emit_and(builder, builder->guard, validity);
        inputs.failure = (wn_failure){"22012", "division by zero", expr->position};
    }
    const wn_operand result = round_for(builder, expr->type, emit_float(builder, kernels[operation], inputs, validity));
    check_float(builder, expr, result, a, b, operation == WN_MULTIPLY || operation == WN_DIVIDE);
    return result;
}

static wn_operand emit_wide_to_float(wn_builder *builder, wn_kernel kernel, wn_operand operand, uint32_t scale) {
    wn_kernel_inputs inputs = {wn_emit_as(builder, operand, WN_LAYOUT_I128), .guard = builder->guard};
    inputs.b = wn_integer_register(builder, WN_LAYOUT_I128, wn_power_of_ten(scale));
    inputs.c = wn_integer_register(builder, WN_LAYOUT_I128, scale);
    return emit_float(builder, kernel, inputs, operand.validity);
}

/* Rounding to a double first is harmless when that is exact, or is the quotient of two reals. */
static bool reaches_real_through_double(wn_range range, uint32_t scale) {
    enum { LARGEST_REAL_POWER = 10 };
    const wn_int128 most = (wn_int128)1 << (scale == 0 ? DBL_MANT_DIG : FLT_MANT_DIG);
    return scale <= LARGEST_REAL_POWER && wn_range_contains((wn_range){-most, most}, range);
}

wn_operand wn_emit_exact_to_float(wn_builder *builder, wn_operand operand, uint32_t scale) {
    enum { LARGEST_EXACT_POWER = 22 };
    const wn_range exact = {-((wn_int128)1 << DBL_MANT_DIG), (wn_int128)1 << DBL_MANT_DIG};
    const wn_layout layout = wn_range_layout(operand.range);
    if (layout == WN_LAYOUT_I128 ||
        (scale > 0 && (scale > LARGEST_EXACT_POWER || !wn_range_contains(exact, operand.range))))
        return emit_wide_to_float(builder, WN_KERNEL_decimal_to_f64, operand, scale);
    const wn_kernel kernel = layout == WN_LAYOUT_I32 ? WN_KERNEL_i32_to_f64 : WN_KERNEL_i64_to_f64;
    const wn_operand whole =
        emit_float(builder, kernel, (wn_kernel_inputs){.a = wn_emit_as(builder, operand, layout)}, operand.validity);
    if (scale == 0) return whole;
    const wn_register unit =
        wn_constant_register(builder, WN_LAYOUT_F64, (wn_value){.real = (double)wn_power_of_ten(scale)});
    return emit_float(builder, WN_KERNEL_divide_f64, (wn_kernel_inputs){whole.values, unit, .guard = WN_FALSE_MASK},
                      operand.validity);
}

/* The stored integers at one scale are exact as doubles, up to 15 digits. Their quotient is then rounded only once, so
 * 0.3 / 0.1 is 3, and an average equals a value that it should. */
static wn_operand emit_quotient_term(wn_builder *builder, wn_operand operand, uint32_t scale, uint32_t other_scale) {
    const wn_operand whole = wn_emit_exact_to_float(builder, operand, 0);
    if (scale >= other_scale) return whole;
    const wn_value unit = {.real = (double)wn_power_of_ten(other_scale - scale)};
    return emit_float(builder, WN_KERNEL_multiply_f64,
                      (wn_kernel_inputs){whole.values, .b = wn_constant_register(builder, WN_LAYOUT_F64, unit)},
                      whole.validity);
}

wn_operand wn_emit_sql_arithmetic(wn_builder *builder, const wn_expr *expr, wn_operand a, wn_operand b) {
    if (wn_expr_is_exact_quotient(expr)) {
        const uint32_t a_scale = expr->arguments[0]->type.scale;
        const uint32_t b_scale = expr->arguments[1]->type.scale;
        a = emit_quotient_term(builder, a, a_scale, b_scale);
        b = emit_quotient_term(builder, b, b_scale, a_scale);
    }
    if (wn_type_is_float(expr->type)) return emit_float_arithmetic(builder, expr, a, b);
    const wn_failure overflow = wn_out_of_range(expr->type, expr->position);
    if (expr->as.arithmetic != WN_MULTIPLY) {
        /* A row that is NULL anyway must not overflow. */
        a.validity = b.validity = wn_emit_and(builder, a.validity, b.validity);
        a = wn_emit_rescale(builder, a, expr->arguments[0]->type.scale, expr->type.scale, overflow);
        b = wn_emit_rescale(builder, b, expr->arguments[1]->type.scale, expr->type.scale, overflow);
    }
    return wn_emit_range_check(builder, wn_emit_arithmetic(builder, expr->as.arithmetic, a, b, overflow), expr->type,
                               expr->position);
}

bool wn_cast_is_numeric(const wn_expr *cast) {
    const wn_type from = cast->arguments[0]->type;
    return wn_type_is_numeric(from) && wn_type_is_numeric(cast->type) &&
           !(wn_type_is_float(from) && cast->type.id == WINNOW_DECIMAL);
}

static wn_operand float_to_integer(wn_builder *builder, const wn_expr *cast, wn_operand operand) {
    const wn_range range = wn_type_range(cast->type);
    const wn_operand whole =
        emit_float(builder, WN_KERNEL_round_to_whole, (wn_kernel_inputs){.a = operand.values}, operand.validity);
    /* The most negative value is exact as a double, and the largest is below its negation. */
    const wn_range keys = {wn_float_key((double)range.min), wn_float_key(-(double)range.min) - 1};
    const wn_operand checked = confine(builder, wn_emit_order_key(builder, whole), keys, cast->as.cast == WN_CAST_TRY,
                                       wn_out_of_range(cast->type, cast->position));
    const wn_register values =
        wn_emit_kernel(builder, WN_KERNEL_f64_to_i64, WN_LAYOUT_I64, (wn_kernel_inputs){.a = whole.values});
    return (wn_operand){WN_LAYOUT_I64, values, checked.validity, .range = range};
}

static wn_register emit_is_zero_or_infinite(wn_builder *builder, wn_operand value) {
    const wn_operand key = wn_emit_order_key(builder, value);
    const double extremes[] = {-__builtin_inf(), 0, __builtin_inf()};
    wn_register found = WN_FALSE_MASK;
    for (size_t i = 0; i < WN_COUNT_OF(extremes); i++) {
        found =
            wn_emit_or(builder, found,
                       wn_emit_within(builder, key, (wn_range){wn_float_key(extremes[i]), wn_float_key(extremes[i])}));
    }
    return found;
}

static wn_operand double_to_real(wn_builder *builder, const wn_expr *cast, wn_operand operand) {
    wn_operand result = round_for(builder, cast->type, operand);
    if (cast->as.cast != WN_CAST_TRY) {
        check_float(builder, cast, result, operand, operand, true);
        return result;
    }
    const wn_register was_extreme = emit_is_zero_or_infinite(builder, operand);
    const wn_register is_lost = wn_emit_and_not(builder, emit_is_zero_or_infinite(builder, result), was_extreme);
    result.validity = wn_emit_and_not(builder, result.validity, is_lost);
    return result;
}

wn_operand wn_emit_double_to_real(wn_builder *builder, wn_operand operand, int32_t position) {
    return double_to_real(builder, &(wn_expr){WN_EXPR_CAST, WN_TYPE(WINNOW_REAL), .position = position}, operand);
}

wn_operand wn_emit_numeric_cast(wn_builder *builder, const wn_expr *cast, wn_operand operand) {
    const wn_type from = cast->arguments[0]->type;
    const wn_type to = cast->type;
    if (wn_type_is_float(from)) {
        if (!wn_type_is_float(to)) return float_to_integer(builder, cast, operand);
        return to.id == WINNOW_REAL && from.id == WINNOW_DOUBLE ? double_to_real(builder, cast, operand) : operand;
    }
    if (to.id == WINNOW_REAL && !reaches_real_through_double(operand.range, from.scale))
        return emit_wide_to_float(builder, WN_KERNEL_decimal_to_real, operand, from.scale);
    if (wn_type_is_float(to)) return round_for(builder, to, wn_emit_exact_to_float(builder, operand, from.scale));

    /* Checked on the coarser side of the change of scale, which then cannot overflow. */
    const bool is_try = cast->as.cast == WN_CAST_TRY;
    const wn_failure overflow = wn_out_of_range(to, cast->position);
    const wn_range range = wn_type_range(to);
    if (to.scale <= from.scale)
        return confine(builder, wn_emit_rescale(builder, operand, from.scale, to.scale, overflow), range, is_try,
                       overflow);
    const wn_int128 unit = wn_power_of_ten((uint32_t)(to.scale - from.scale));
    return wn_emit_multiple(
        builder, confine(builder, operand, (wn_range){range.min / unit, range.max / unit}, is_try, overflow), unit);
}
