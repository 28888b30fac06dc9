/* Makes a key of the equality in a correlated IN that may meet NULLs, by asking about the NULLs apart.
 *
 *   MarkJoin m: l.k = r.k, test l.x = r.x          Project m = found OR (doubt AND NULL)
 *     l                                      =>      MarkJoin doubt: l.k = k, l.x IS NULL OR is_null
 *     r                                                MarkJoin found: l.k = r.k, l.x = r.x
 *                                                        l
 *                                                        CteScan r
 *                                                      Aggregate by k = r.k, is_null = r.x IS NULL
 *                                                        CteScan r
 *
 * It pays where a key has many rows, since a row without a match would be compared with all of them. */
#include "planner/rules/rules.h"

#include "planner/rewrite/facts.h"
#include "planner/rewrite/key_groups.h"

static winnow_status is_worth_splitting(const wn_planning *planning, const wn_plan *plan, bool *result) {
    const wn_join *join = &plan->as.join;
    const wn_expr *test = join->mark_test;
    *result = false;
    if (!test || !wn_expr_is_comparison(test, WN_EQUAL) || wn_expr_needs_guard(test) || wn_expr_is_volatile(test) ||
        wn_expr_reads(test->arguments[0], wn_right(plan)) || !wn_is_right_value(plan, test->arguments[1]) ||
        join->conditions.count == 0 || !wn_join_has_only_keys(plan, NULL) ||
        wn_expr_list_any(join->conditions, wn_expr_is_volatile))
        return WINNOW_OK;
    bool is_two_valued;
    WN_TRY(wn_prove_mark_not_null(planning, plan, &is_two_valued));
    return is_two_valued ? WINNOW_OK : wn_join_has_many_partners(planning, plan, result);
}

/* Joins the plan to a new scan, as the original did but without its test, which is given restated. */
static winnow_status add_mark_join(const wn_planning *planning, wn_plan *plan, const wn_join *original, wn_cte *right,
                                   const wn_expr **test, const wn_expr **mark) {
    wn_plan *scan;
    wn_assignment_list copies = {0};
    wn_expr_list conditions = {0};
    WN_TRY(wn_plan_scan_shared(planning, right, &scan, &copies));
    WN_APPEND_ALL(planning, conditions, original->conditions);
    WN_TRY(wn_plan_add_join(planning, plan, WN_JOIN_MARK, scan, conditions));
    WN_TRY(wn_plan_substitute(planning, plan, copies));
    WN_TRY(wn_copy_column(planning, original->mark, mark));
    plan->as.join.mark = (*mark)->as.column;
    *test = original->mark_test;
    return wn_expr_substitute(planning, copies, test);
}

winnow_status wn_rule_split_marks(const wn_planning *planning, wn_plan *plan) {
    bool splits = false;
    if (plan->kind == WN_PLAN_JOIN) WN_TRY(is_worth_splitting(planning, plan, &splits));
    if (!splits) return WINNOW_OK;
    const wn_join original = plan->as.join;
    wn_cte *right;
    const wn_expr *test;
    const wn_expr *outcomes[2];
    WN_TRY(wn_plan_share(planning, "subquery", wn_right(plan), &right));
    *plan = *wn_left(plan);
    WN_TRY(add_mark_join(planning, plan, &original, right, &test, &outcomes[0]));
    WN_APPEND(planning, plan->as.join.conditions, test);

    const wn_expr *doubt[2];
    const wn_expr *nulls[2];
    WN_TRY(add_mark_join(planning, plan, &original, right, &test, &doubt[0]));
    WN_TRY(wn_expr_logic(planning->arena, WN_EXPR_IS_NULL, test->arguments, 1, &nulls[0], planning->err));
    WN_TRY(wn_group_right_by_keys(planning, plan, test->arguments[1], &nulls[1]));
    WN_TRY(wn_expr_logic(planning->arena, WN_EXPR_OR, nulls, 2, &test, planning->err));
    WN_APPEND(planning, plan->as.join.conditions, test);

    wn_assignment mark = {original.mark};
    wn_assignment_list assignments = {0};
    WN_TRY(wn_expr_constant(planning->arena, test->type, (wn_datum){.is_null = true}, &doubt[1], planning->err));
    WN_TRY(wn_expr_logic(planning->arena, WN_EXPR_AND, doubt, 2, &outcomes[1], planning->err));
    WN_TRY(wn_expr_logic(planning->arena, WN_EXPR_OR, outcomes, 2, &mark.expr, planning->err));
    WN_APPEND(planning, assignments, mark);
    return wn_plan_add_project(planning, plan, assignments);
}
