/* Carries what a scan tests of a value to the columns that are made equal to it, by a join or in the scan itself.
 *
 *   Join a.k = b.k                    Join a.k = b.k
 *     Scan a where k < 5       =>       Scan a where k < 5
 *     Scan b                            Scan b where k < 5
 *
 * A copy cannot fail, nor tell equal values apart. It goes only where a runtime filter could, and only into an
 * input whose rows without a match affect nothing. */
#include "planner/rules/rules.h"

#include "planner/filters/crossing.h"

/* More would cost more to test than they could save, and quadratic time to plan. */
enum { MOST_SCAN_PREDICATES = 64 };

/* Whether the expression reads nothing but the value, and only so that any equal value of the type does the same. */
static bool can_restate(const wn_expr *expr, const wn_expr *value, wn_type type) {
    if (wn_expr_equal(expr, value)) return wn_type_equal(value->type, type) && wn_type_equals_identically(type);
    if (expr->argument_count > 0 && wn_expr_equal(expr->arguments[0], value)) {
        if (expr->kind == WN_EXPR_COMPARE && expr->arguments[1]->kind == WN_EXPR_CONSTANT) return true;
        if (expr->kind == WN_EXPR_IN_LIST) return wn_type_equal(value->type, type);
    }
    for (uint32_t i = 0; i < expr->argument_count; i++) {
        if (!can_restate(expr->arguments[i], value, type)) return false;
    }
    return expr->kind != WN_EXPR_COLUMN;
}

static winnow_status restate(const wn_planning *planning, const wn_expr *from, const wn_expr *to,
                             const wn_expr **expr) {
    if (wn_expr_equal(*expr, from)) {
        *expr = to;
    } else if ((*expr)->argument_count > 0) {
        WN_TRY(wn_expr_create(planning->arena, **expr, expr, planning->err));
        WN_EACH(argument, wn_expr_arguments(*expr)) WN_TRY(restate(planning, from, to, argument));
    }
    return WINNOW_OK;
}

static winnow_status copy_between(const wn_planning *planning, const wn_origin *from, const wn_origin *to) {
    wn_expr_list *predicates = &to->scan->as.scan.predicates;
    const wn_expr_list sources = from->scan->as.scan.predicates;
    WN_EACH(predicate, sources) {
        if (predicates->count >= MOST_SCAN_PREDICATES) break;
        const wn_expr *copy = *predicate;
        if (!can_restate(copy, from->expr, to->expr->type) || wn_expr_can_fail(copy)) continue;
        WN_TRY(restate(planning, from->expr, to->expr, &copy));
        if (!wn_expr_list_contains(*predicates, copy)) WN_APPEND(planning, *predicates, copy);
    }
    return WINNOW_OK;
}

static winnow_status copy_across(const wn_planning *planning, const wn_plan *join, const wn_expr *const sides[2]) {
    wn_origin_list origins[2] = {0};
    for (uint32_t i = 0; i < 2; i++)
        WN_TRY(wn_trace_value(planning, join->inputs.items[i], sides[i], WN_PLAN_SCAN, &origins[i]));
    for (uint32_t i = 0; i < 2; i++) {
        if (wn_join_side_of(join->as.join.kind, i).keeps_unmatched) continue;
        WN_EACH(from, origins[1 - i]) {
            if (from->is_partial) continue;
            WN_EACH(to, origins[i]) WN_TRY(copy_between(planning, from, to));
        }
    }
    return WINNOW_OK;
}

static bool equates_columns(const wn_expr *predicate) {
    return wn_expr_is_equality(predicate) && predicate->arguments[0]->kind == WN_EXPR_COLUMN &&
           predicate->arguments[1]->kind == WN_EXPR_COLUMN;
}

/* Repeats until nothing is added, so that a predicate follows a chain of equalities. */
static winnow_status copy_within(const wn_planning *planning, wn_plan *scan) {
    const wn_expr_list *predicates = &scan->as.scan.predicates;
    for (uint32_t count = 0; count < predicates->count && predicates->count < MOST_SCAN_PREDICATES;) {
        count = predicates->count;
        for (uint32_t i = 0; i < count; i++) {
            const wn_expr *equality = predicates->items[i];
            for (uint32_t side = 0; side < 2 && equates_columns(equality); side++) {
                WN_TRY(copy_between(planning, &(wn_origin){scan, equality->arguments[side]},
                                    &(wn_origin){scan, equality->arguments[1 - side]}));
            }
        }
    }
    return WINNOW_OK;
}

winnow_status wn_rule_copy_predicates(const wn_planning *planning, wn_plan *plan) {
    if (plan->kind == WN_PLAN_SCAN) return copy_within(planning, plan);
    if (plan->kind != WN_PLAN_JOIN) return WINNOW_OK;
    WN_EACH(condition, plan->as.join.conditions) {
        const wn_expr *sides[2];
        if (wn_join_equates(plan, *condition, sides)) WN_TRY(copy_across(planning, plan, sides));
    }
    return WINNOW_OK;
}
