/* The constant is never rounded: x > 1.5 on integers is x >= 2, and x = 1.5 is empty. */
#include "core/comparison_range.h"

#include "core/order.h"

/* The nearest keys at or below, and at or above, the constant. Beyond every decimal, they stop short of wrapping. */
static wn_range bracket(wn_int128 constant, uint32_t constant_scale, uint32_t scale) {
    if (scale >= constant_scale) {
        const wn_int128 scaled = wn_scale_up_saturating(constant, scale - constant_scale);
        return (wn_range){scaled, scaled};
    }
    const wn_int128 unit = wn_power_of_ten(constant_scale - scale);
    const wn_int128 remainder = constant % unit;
    return (wn_range){constant / unit - (remainder < 0), constant / unit + (remainder > 0)};
}

bool wn_comparison_range_of(const wn_expr *expr, wn_comparison_range *found) {
    if (expr->kind != WN_EXPR_COMPARE || expr->as.comparison == WN_NOT_DISTINCT) return false;
    const bool constant_first = expr->arguments[1]->kind != WN_EXPR_CONSTANT;
    const wn_expr *constant = expr->arguments[constant_first ? 0 : 1];
    if (constant->kind != WN_EXPR_CONSTANT || constant->as.constant.is_null) return false;
    *found = (wn_comparison_range){
        .operand = expr->arguments[constant_first ? 1 : 0],
        .comparison = constant_first ? wn_comparison_mirror(expr->as.comparison) : expr->as.comparison,
        .constant = constant->as.constant.value,
    };
    found->negated = found->comparison == WN_NOT_EQUAL;
    const wn_layout layout = wn_type_layout(constant->type);
    if (layout == WN_LAYOUT_TEXT) return true;

    const wn_range near =
        bracket(wn_order_key(layout, found->constant), constant->type.scale, found->operand->type.scale);
    switch (found->comparison) {
    case WN_EQUAL:
    case WN_NOT_EQUAL:
    case WN_NOT_DISTINCT: found->range = (wn_range){near.max, near.min}; break;
    case WN_LESS:
        found->range = near.max == WN_INT128_MIN ? WN_EMPTY_RANGE : (wn_range){WN_INT128_MIN, near.max - 1};
        break;
    case WN_LESS_EQUAL: found->range = (wn_range){WN_INT128_MIN, near.min}; break;
    case WN_GREATER:
        found->range = near.min == WN_INT128_MAX ? WN_EMPTY_RANGE : (wn_range){near.min + 1, WN_INT128_MAX};
        break;
    case WN_GREATER_EQUAL: found->range = (wn_range){near.max, WN_INT128_MAX}; break;
    }
    return true;
}
