/* Conditions that are not keys are left for the caller to restate. */
#include "planner/rewrite/key_groups.h"

#include "planner/rewrite/aggregates.h"

static const double many_partners = 16;

bool wn_is_right_value(const wn_plan *join, const wn_expr *value) {
    return !wn_expr_reads(value, wn_left(join)) && !wn_expr_needs_guard(value) && !wn_expr_is_volatile(value);
}

bool wn_join_has_only_keys(const wn_plan *join, const wn_expr *const *exception) {
    WN_EACH(condition, join->as.join.conditions) {
        const wn_expr *sides[2];
        if (condition == exception) continue;
        if (!wn_join_equates(join, *condition, sides) || !wn_is_right_value(join, sides[1])) return false;
    }
    return true;
}

winnow_status wn_join_has_many_partners(const wn_planning *planning, const wn_plan *join, bool *result) {
    wn_expr_list keys = {0};
    WN_EACH(condition, join->as.join.conditions) {
        const wn_expr *sides[2];
        if (wn_join_equates(join, *condition, sides)) WN_APPEND(planning, keys, sides[1]);
    }
    wn_grouping_size size = {0};
    WN_TRY(wn_guess_grouping(planning, wn_right(join), keys, &size));
    *result = keys.count == 0 || size.rows > size.groups * many_partners;
    return WINNOW_OK;
}

winnow_status wn_group_right_by_keys(const wn_planning *planning, wn_plan *join, const wn_expr *value,
                                     const wn_expr **is_null) {
    wn_grouping grouping = {0};
    WN_EACH(condition, join->as.join.conditions) {
        const wn_expr *sides[2];
        if (!wn_join_equates(join, *condition, sides)) continue;
        WN_TRY(wn_assign_new_column(planning, sides[1], &grouping.keys, &sides[1]));
        WN_TRY(wn_expr_compare(planning->arena, (*condition)->as.comparison, sides[0], sides[1], condition,
                               planning->err));
    }
    WN_TRY(wn_expr_logic(planning->arena, WN_EXPR_IS_NULL, &value, 1, is_null, planning->err));
    WN_TRY(wn_assign_new_column(planning, *is_null, &grouping.keys, is_null));
    WN_TRY(wn_plan_wrap(planning, wn_right(join), WN_PLAN_AGGREGATE));
    wn_right(join)->as.aggregate = grouping;
    return WINNOW_OK;
}
