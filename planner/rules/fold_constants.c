/* Computes what does not depend on a row, and puts comparisons in the form that scans prune by.
 *
 *   DATE '2020-01-01' + INTERVAL '1 day' > CAST(d AS timestamp)    =>    d < DATE '2020-01-02'
 *   NOT (x <> 1) OR x = 2                                          =>    x IN (1, 2)
 *
 * An expression that fails is left as it is, to fail only if a row reaches it. Constants change type only exactly. */
#include "planner/rules/rules.h"

#include "core/values/calendar.h"

#include <stdlib.h>

static bool is_variable(const wn_expr *expr) { return !wn_expr_is_constant(expr); }

static winnow_status make_constant(const wn_planning *planning, wn_type type, wn_datum value, const wn_expr **expr) {
    return wn_expr_constant(planning->arena, type, value, expr, planning->err);
}

static winnow_status replace_arguments(const wn_planning *planning, wn_expr_list arguments, const wn_expr **expr) {
    wn_expr changed = **expr;
    changed.arguments = arguments.items;
    changed.argument_count = arguments.count;
    return wn_expr_create(planning->arena, changed, expr, planning->err);
}

/* Looks through a cast between exact numbers that loses nothing: comparisons mix those types freely. */
static const wn_expr *without_widening(const wn_expr *expr) {
    while (expr->kind == WN_EXPR_CAST && expr->as.cast != WN_CAST_TRY && wn_type_is_exact(expr->type) &&
           wn_type_is_exact(expr->arguments[0]->type) && !wn_expr_can_fail(expr)) {
        expr = expr->arguments[0];
    }
    return expr;
}

/* Rewrites `x * unit OP value` as `x OP value`. False when no such comparison is exact. */
static bool divide_bound(wn_int128 unit, wn_comparison *comparison, wn_int128 *value) {
    const wn_int128 remainder = *value % unit;
    *value = *value / unit - (remainder < 0);
    if (remainder == 0) return true;
    if (*comparison == WN_LESS) *comparison = WN_LESS_EQUAL;
    if (*comparison == WN_GREATER_EQUAL) *comparison = WN_GREATER;
    return *comparison == WN_LESS_EQUAL || *comparison == WN_GREATER;
}

/* Restates the comparison of an operand with a constant in the type that the operand has before any cast. */
static bool restate_bound(const wn_expr **operand, wn_comparison *comparison, wn_type type, wn_value *value) {
    if (wn_type_is_exact(type)) {
        const wn_type target = (*operand)->type;
        if (wn_type_equal(type, target)) return false;
        const wn_int128 unit = wn_power_of_ten((uint32_t)abs(type.scale - target.scale));
        const bool is_exact = type.scale > target.scale
                                  ? divide_bound(unit, comparison, &value->integer)
                                  : !__builtin_mul_overflow(value->integer, unit, &value->integer);
        return is_exact && wn_type_holds(target, value->integer);
    }
    const wn_expr *cast = *operand;
    if (cast->kind != WN_EXPR_CAST || cast->as.cast == WN_CAST_TRY) return false;
    *operand = cast->arguments[0];
    const wn_type source = (*operand)->type;
    if (wn_type_is_timestamp(type) && source.id == WINNOW_DATE)
        return divide_bound(WN_DAY, comparison, &value->integer);
    return type.id == WINNOW_TEXT && source.id == WINNOW_VARCHAR;
}

static winnow_status fold_comparison(const wn_planning *planning, const wn_expr **expr) {
    const bool is_swapped = wn_expr_is_constant((*expr)->arguments[0]);
    const wn_expr *left = without_widening((*expr)->arguments[is_swapped]);
    const wn_expr *right = without_widening((*expr)->arguments[!is_swapped]);
    wn_comparison comparison = is_swapped ? wn_comparison_mirror((*expr)->as.comparison) : (*expr)->as.comparison;
    if (wn_expr_is_null(right)) return wn_expr_logic(planning->arena, WN_EXPR_IS_NULL, &left, 1, expr, planning->err);
    if (wn_expr_is_constant(right)) {
        const wn_expr *operand = left;
        wn_comparison restated = comparison;
        wn_datum bound = right->as.constant;
        if (restate_bound(&operand, &restated, right->type, &bound.value)) {
            left = operand;
            comparison = restated;
            WN_TRY(make_constant(planning, operand->type, bound, &right));
        }
    }
    if (left == (*expr)->arguments[0] && right == (*expr)->arguments[1]) return WINNOW_OK;
    return wn_expr_compare(planning->arena, comparison, left, right, expr, planning->err);
}

static winnow_status fold_not(const wn_planning *planning, const wn_expr **expr) {

    const wn_expr *operand = (*expr)->arguments[0];
    if (operand->kind == WN_EXPR_NOT) *expr = operand->arguments[0];
    if (operand->kind != WN_EXPR_COMPARE || operand->as.comparison == WN_NOT_DISTINCT) return WINNOW_OK;
    return wn_expr_compare(planning->arena, wn_comparison_opposite(operand->as.comparison), operand->arguments[0],
                           operand->arguments[1], expr, planning->err);
}

static bool tests_membership(const wn_expr *expr) {
    if (expr->kind == WN_EXPR_IN_LIST) return true;
    return wn_expr_is_comparison(expr, WN_EQUAL) && wn_expr_is_constant(expr->arguments[1]) &&
           wn_type_equal(expr->arguments[0]->type, expr->arguments[1]->type);
}

/* Makes one IN list of each run of alternatives that test the same value. */
static winnow_status merge_memberships(const wn_planning *planning, wn_expr_list *alternatives) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < alternatives->count;) {
        const wn_expr *first = alternatives->items[i++];
        wn_expr_list members = {0};
        for (; i < alternatives->count && tests_membership(first); i++) {
            const wn_expr *next = alternatives->items[i];
            if (!tests_membership(next) || !wn_expr_equal(first->arguments[0], next->arguments[0])) break;
            if (members.count == 0) WN_APPEND_ALL(planning, members, wn_expr_arguments(first));
            for (uint32_t n = 1; n < next->argument_count; n++) WN_APPEND(planning, members, next->arguments[n]);
        }
        if (members.count > 0) {
            const wn_expr list = {WN_EXPR_IN_LIST, first->type, first->position, members.count, members.items};
            WN_TRY(wn_expr_create(planning->arena, list, &first, planning->err));
        }
        alternatives->items[kept++] = first;
    }
    alternatives->count = kept;
    return WINNOW_OK;
}

static winnow_status fold_connective(const wn_planning *planning, const wn_expr **expr) {
    const wn_expr_kind kind = (*expr)->kind;
    wn_expr_list operands = {0};
    WN_TRY(wn_expr_split(planning, kind, *expr, &operands));
    WN_EACH(operand, operands) {
        if (!wn_expr_is_boolean(*operand, kind == WN_EXPR_OR)) continue;
        *expr = *operand;
        return WINNOW_OK;
    }
    if (kind == WN_EXPR_OR) WN_TRY(merge_memberships(planning, &operands));
    return wn_expr_combine(planning, kind, operands, expr);
}

static winnow_status keep_branches(const wn_planning *planning, wn_expr_list kept, const wn_expr **expr) {
    if (kept.count == (*expr)->argument_count) return WINNOW_OK;
    if (kept.count > 1) return replace_arguments(planning, kept, expr);
    if (wn_type_equal(kept.items[0]->type, (*expr)->type)) *expr = kept.items[0];
    return WINNOW_OK;
}

static winnow_status fold_case(const wn_planning *planning, const wn_expr **expr) {
    const wn_expr *const *arguments = (*expr)->arguments;
    const wn_expr *otherwise = arguments[(*expr)->argument_count - 1];
    wn_expr_list kept = {0};
    for (uint32_t i = 0; i + 1 < (*expr)->argument_count; i += 2) {
        if (wn_expr_is_boolean(arguments[i], true)) {
            otherwise = arguments[i + 1];
            break;
        }
        if (wn_expr_is_constant(arguments[i])) continue;
        WN_APPEND(planning, kept, arguments[i]);
        WN_APPEND(planning, kept, arguments[i + 1]);
    }
    WN_APPEND(planning, kept, otherwise);
    return keep_branches(planning, kept, expr);
}

static winnow_status fold_coalesce(const wn_planning *planning, const wn_expr **expr) {
    wn_expr_list kept = {0};
    for (uint32_t i = 0; i < (*expr)->argument_count; i++) {
        const wn_expr *argument = (*expr)->arguments[i];
        if (wn_expr_is_null(argument) && i + 1 < (*expr)->argument_count) continue;
        WN_APPEND(planning, kept, argument);
        if (wn_expr_is_constant(argument)) break;
    }
    return keep_branches(planning, kept, expr);
}

static winnow_status fold_node(const wn_planning *planning, const void *context, const wn_expr **expr) {
    (void)context;
    const wn_expr *node = *expr;
    if (node->kind == WN_EXPR_CONSTANT || node->kind == WN_EXPR_COLUMN) return WINNOW_OK;
    if (wn_expr_is_strict(node) && wn_expr_list_any(wn_expr_arguments(node), wn_expr_is_null))
        return make_constant(planning, node->type, (wn_datum){.is_null = true}, expr);
    if (!wn_expr_list_any(wn_expr_arguments(node), is_variable) && !wn_expr_is_volatile(node)) {
        wn_datum value;
        winnow_error ignored;
        if (wn_evaluate_constant(&planning->evaluation, node, &value, &ignored) != WINNOW_OK) return WINNOW_OK;
        return make_constant(planning, node->type, value, expr);
    }
    switch (node->kind) {
    case WN_EXPR_COMPARE: return fold_comparison(planning, expr);
    case WN_EXPR_NOT: return fold_not(planning, expr);
    case WN_EXPR_AND:
    case WN_EXPR_OR: return fold_connective(planning, expr);
    case WN_EXPR_CASE: return fold_case(planning, expr);
    case WN_EXPR_COALESCE: return fold_coalesce(planning, expr);
    case WN_EXPR_CONSTANT:
    case WN_EXPR_COLUMN:
    case WN_EXPR_ARITHMETIC:
    case WN_EXPR_IS_NULL:
    case WN_EXPR_IN_LIST:
    case WN_EXPR_CAST:
    case WN_EXPR_CALL: return WINNOW_OK;
    }
    WN_UNREACHABLE();
}

/* Whether a constant among the arguments before this one keeps every row from it. */
static bool is_unreachable(wn_expr_kind kind, const wn_expr *const *arguments, uint32_t index) {
    if (kind == WN_EXPR_CASE && index % 2 == 1)
        return wn_expr_is_constant(arguments[index - 1]) && !wn_expr_is_boolean(arguments[index - 1], true);
    if (index == 0) return false;
    if (kind == WN_EXPR_CASE) return wn_expr_is_boolean(arguments[index - 2], true);
    if (kind == WN_EXPR_COALESCE)
        return wn_expr_is_constant(arguments[index - 1]) && !wn_expr_is_null(arguments[index - 1]);
    return (kind == WN_EXPR_AND || kind == WN_EXPR_OR) && wn_expr_is_boolean(arguments[index - 1], kind == WN_EXPR_OR);
}

static winnow_status fold_arguments(const wn_planning *planning, const wn_expr **expr);

/* A user function need not end for the values that its guard keeps from it, so a dead branch's calls are not made. */
static winnow_status fold(const wn_planning *planning, const wn_expr **expr) {
    if (!wn_expr_calls_user_function(*expr)) return wn_expr_map(planning, fold_node, NULL, expr);
    WN_TRY(fold_arguments(planning, expr));
    return fold_node(planning, NULL, expr);
}

/* A mark test keeps its arguments on their sides. */
static winnow_status fold_arguments(const wn_planning *planning, const wn_expr **expr) {
    wn_expr_list arguments = {0};
    WN_APPEND_ALL(planning, arguments, wn_expr_arguments(*expr));
    bool has_changed = false;
    for (uint32_t i = 0; i < arguments.count; i++) {
        if (is_unreachable((*expr)->kind, arguments.items, i)) {
            if ((*expr)->kind == WN_EXPR_CASE && i % 2 == 1) continue;
            break;
        }
        WN_TRY(fold(planning, &arguments.items[i]));
        has_changed |= arguments.items[i] != (*expr)->arguments[i];
    }
    return has_changed ? replace_arguments(planning, arguments, expr) : WINNOW_OK;
}

static bool gives_nothing(const wn_plan *plan) {
    int64_t skipped;
    int64_t last;
    if (plan->kind == WN_PLAN_FILTER) return wn_expr_list_any(plan->as.filter, wn_expr_is_never_true);
    return plan->kind == WN_PLAN_LIMIT && wn_limit_bounds(&plan->as.limit, &skipped, &last) &&
           last == WN_MAX(skipped, 0);
}

winnow_status wn_rule_fold_constants(const wn_planning *planning, wn_plan *plan) {
    wn_expr_slots slots = {0};
    WN_TRY(wn_plan_exprs(planning, plan, &slots));
    WN_EACH(slot, slots) {
        const bool is_mark_test = wn_plan_is_join(plan) && *slot == &plan->as.join.mark_test;
        WN_TRY(is_mark_test ? fold_arguments(planning, *slot) : fold(planning, *slot));
    }
    return gives_nothing(plan) ? wn_plan_make_empty(planning, plan) : WINNOW_OK;
}
