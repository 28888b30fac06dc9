/* Compares with only the extreme of a subquery's values, where ANY or ALL would compare with each.
 *
 *   MarkJoin l.k = r.k, test l.x < r.y          MarkJoin l.k = k, test l.x < y
 *     l                                   =>      l
 *     r                                           Aggregate by k = r.k, r.y IS NULL: y = max(r.y)
 *
 * NULLs keep a row of their own, so the mark is unknown exactly where it was. The inequality may also be a condition of
 * a join that only asks for a match. */
#include "planner/rules/rules.h"

#include "planner/rewrite/aggregates.h"
#include "planner/rewrite/key_groups.h"

static const wn_expr **find_test(wn_plan *plan) {
    wn_join *join = &plan->as.join;
    const bool is_existence = join->kind == WN_JOIN_SEMI || join->kind == WN_JOIN_ANTI || join->kind == WN_JOIN_MARK;
    if (join->mark_test) return wn_join_has_only_keys(plan, NULL) ? &join->mark_test : NULL;
    WN_EACH(condition, join->conditions) {
        if (is_existence && wn_expr_is_inequality(*condition))
            return wn_join_has_only_keys(plan, condition) ? condition : NULL;
    }
    return NULL;
}

winnow_status wn_rule_keep_extremes(const wn_planning *planning, wn_plan *plan) {
    const wn_expr **test = plan->kind == WN_PLAN_JOIN ? find_test(plan) : NULL;
    if (!test || !wn_expr_is_inequality(*test) || wn_expr_is_volatile(*test)) return WINNOW_OK;
    const bool is_mirrored = wn_expr_reads((*test)->arguments[0], wn_right(plan));
    const wn_expr *probe = (*test)->arguments[is_mirrored];
    const wn_expr *value = (*test)->arguments[!is_mirrored];
    const wn_comparison comparison =
        is_mirrored ? wn_comparison_mirror((*test)->as.comparison) : (*test)->as.comparison;
    const wn_aggregate_kind kind = wn_comparison_is_less(comparison) ? WN_AGGREGATE_MAX : WN_AGGREGATE_MIN;
    if (wn_expr_reads(probe, wn_right(plan)) || !wn_expr_reads(probe, wn_left(plan)) ||
        !wn_is_right_value(plan, value) || !wn_aggregate_function_of(kind, value->type))
        return WINNOW_OK;
    bool pays;
    WN_TRY(wn_join_has_many_partners(planning, plan, &pays));
    if (!pays) return WINNOW_OK;
    const wn_expr *is_null;
    WN_TRY(wn_group_right_by_keys(planning, plan, value, &is_null));
    WN_TRY(wn_add_aggregate(planning, &wn_right(plan)->as.aggregate, kind, value, &value));
    return wn_expr_compare(planning->arena, comparison, probe, value, test, planning->err);
}
