/* Makes a mark join a semi or an anti join when a filter keeps only one value of its mark.
 *
 *   Filter NOT m                         Project m = false
 *     MarkJoin m: l.x = r.x      =>        AntiJoin l.x = r.x
 *
 * The mark is false only where the test is false for every row, not merely never true. So the anti join needs a test
 * that cannot be NULL. */
#include "planner/rules/rules.h"

#include "planner/rewrite/facts.h"

winnow_status wn_rule_mark_to_semi(const wn_planning *planning, wn_plan *plan) {
    if (plan->kind != WN_PLAN_FILTER || !wn_plan_is_join(wn_left(plan))) return WINNOW_OK;
    wn_join *join = &wn_left(plan)->as.join;
    wn_expr_list *predicates = &plan->as.filter;
    for (uint32_t i = 0; i < predicates->count && join->kind == WN_JOIN_MARK; i++) {
        const wn_expr *predicate = predicates->items[i];
        const bool is_negated = predicate->kind == WN_EXPR_NOT;
        bool is_sound = wn_expr_is_column(is_negated ? predicate->arguments[0] : predicate, join->mark);
        if (is_sound && is_negated) WN_TRY(wn_prove_mark_not_null(planning, wn_left(plan), &is_sound));
        if (!is_sound) continue;
        join->kind = is_negated ? WN_JOIN_ANTI : WN_JOIN_SEMI;
        if (join->mark_test) WN_TRY(wn_expr_split(planning, WN_EXPR_AND, join->mark_test, &join->conditions));
        join->mark_test = NULL;
        WN_TRY(wn_expr_integer(planning, WINNOW_BOOLEAN, true, &predicates->items[i]));
        wn_assignment mark = {join->mark};
        wn_assignment_list assignments = {0};
        WN_TRY(wn_expr_integer(planning, WINNOW_BOOLEAN, !is_negated, &mark.expr));
        WN_APPEND(planning, assignments, mark);
        return wn_plan_add_project(planning, wn_left(plan), assignments);
    }
    return WINNOW_OK;
}
