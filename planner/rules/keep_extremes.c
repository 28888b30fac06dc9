/* Compares with only the extreme of a subquery's values, where ANY or ALL would compare with each.
 *
 *   MarkJoin l.k = r.k, test l.x < r.y          MarkJoin l.k = k, test l.x < y
 *     l                                   =>      l
 *     r                                           Aggregate by k = r.k, r.y IS NULL: y = max(r.y)
 *
 * NULLs keep a row of their own, so the mark is unknown exactly where it was. */
#include "planner/rules/rules.h"

#include "planner/rewrite/aggregates.h"

static bool is_right_value(const wn_plan *join, const wn_expr *value) {
    return !wn_expr_reads(value, wn_left(join)) && !wn_expr_needs_guard(value) && !wn_expr_is_volatile(value);
}

static bool applies_to(const wn_plan *join) {
    const wn_expr *test = join->as.join.mark_test;
    if (!test || !wn_expr_is_inequality(test) || wn_expr_reads(test->arguments[0], wn_right(join)) ||
        wn_expr_is_volatile(test) || !is_right_value(join, test->arguments[1]) ||
        !wn_aggregate_function_of(WN_AGGREGATE_MAX, test->arguments[1]->type))
        return false;
    WN_EACH(condition, join->as.join.conditions) {
        const wn_expr *sides[2];
        if (!wn_join_equates(join, *condition, sides) || !is_right_value(join, sides[1])) return false;
    }
    return true;
}

winnow_status wn_rule_keep_extremes(const wn_planning *planning, wn_plan *plan) {
    if (plan->kind != WN_PLAN_JOIN || !applies_to(plan)) return WINNOW_OK;
    wn_grouping grouping = {0};
    WN_EACH(condition, plan->as.join.conditions) {
        const wn_expr *sides[2];
        wn_join_equates(plan, *condition, sides);
        WN_TRY(wn_assign_new_column(planning, sides[1], &grouping.keys, &sides[1]));
        WN_TRY(wn_expr_compare(planning->arena, (*condition)->as.comparison, sides[0], sides[1], condition,
                               planning->err));
    }
    const wn_expr *test = plan->as.join.mark_test;
    const wn_expr *is_null;
    const wn_expr *extreme;
    WN_TRY(wn_expr_logic(planning->arena, WN_EXPR_IS_NULL, &test->arguments[1], 1, &is_null, planning->err));
    WN_TRY(wn_assign_new_column(planning, is_null, &grouping.keys, &is_null));
    WN_TRY(wn_add_aggregate(planning, &grouping,
                            wn_comparison_is_less(test->as.comparison) ? WN_AGGREGATE_MAX : WN_AGGREGATE_MIN,
                            test->arguments[1], &extreme));
    WN_TRY(wn_plan_wrap(planning, wn_right(plan), WN_PLAN_AGGREGATE));
    wn_right(plan)->as.aggregate = grouping;
    return wn_expr_compare(planning->arena, test->as.comparison, test->arguments[0], extreme, &plan->as.join.mark_test,
                           planning->err);
}
