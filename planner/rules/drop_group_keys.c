/* Stops grouping by a key that the other keys determine.
 *
 *   Aggregate by c.key, c.name    =>    Aggregate by c.key: any_value(c.name)
 *
 * One key always stays, because without keys an empty input would give a row. */
#include "planner/rules/rules.h"

#include "planner/rewrite/aggregates.h"
#include "planner/rewrite/facts.h"

static winnow_status drop_if_determined(const wn_planning *planning, wn_plan *plan, uint32_t index,
                                        wn_expr_list *others, wn_assignment_list *restored) {
    wn_assignment_list *keys = &plan->as.aggregate.keys;
    wn_assignment key = keys->items[index];
    others->count = 0;
    for (uint32_t i = 0; i < keys->count; i++) {
        if (i != index) WN_APPEND(planning, *others, keys->items[i].expr);
    }
    bool is_determined;
    WN_TRY(wn_prove_determined(planning, wn_left(plan), *others, key.expr, &is_determined));
    if (!is_determined) return WINNOW_OK;
    const wn_type type = key.expr->type;
    WN_TRY(wn_add_aggregate(planning, &plan->as.aggregate, WN_AGGREGATE_ANY_VALUE, key.expr, &key.expr));
    WN_TRY(wn_expr_cast(planning->arena, key.expr, type, &key.expr, planning->err));
    WN_APPEND(planning, *restored, key);
    memmove(&keys->items[index], &keys->items[index + 1], (--keys->count - index) * sizeof key);
    return WINNOW_OK;
}

winnow_status wn_rule_drop_group_keys(const wn_planning *planning, wn_plan *plan) {
    if (plan->kind != WN_PLAN_AGGREGATE) return WINNOW_OK;
    const wn_assignment_list *keys = &plan->as.aggregate.keys;
    wn_assignment_list restored = {0};
    wn_expr_list others = {0};
    /* Integers are the cheapest keys, so they are the last to go. */
    for (uint32_t round = 0; round < 2; round++) {
        for (uint32_t i = keys->count; i-- > 0 && keys->count > 1;) {
            if (wn_type_is_integer(keys->items[i].expr->type) == (round == 1))
                WN_TRY(drop_if_determined(planning, plan, i, &others, &restored));
        }
    }
    return wn_plan_add_project(planning, plan, restored);
}
