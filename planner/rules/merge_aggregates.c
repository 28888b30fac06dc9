/* Computes identical aggregates once, as when sum(x) stands beside the sum inside avg(x).
 *
 *   Aggregate a = sum(x), b = sum(x)    =>    Project b = a
 *                                               Aggregate a = sum(x)
 *
 * Volatile arguments are never identical. */
#include "planner/rules/rules.h"

winnow_status wn_rule_merge_aggregates(const wn_planning *planning, wn_plan *plan) {
    if (plan->kind != WN_PLAN_AGGREGATE) return WINNOW_OK;
    wn_aggregate *aggregates = plan->as.aggregate.aggregates.items;
    wn_assignment_list copies = {0};
    uint32_t kept = 0;
    WN_EACH(aggregate, plan->as.aggregate.aggregates) {
        uint32_t twin = 0;
        while (twin < kept && !wn_aggregates_equal(&aggregates[twin], aggregate)) twin++;
        if (twin == kept) {
            aggregates[kept++] = *aggregate;
            continue;
        }
        wn_assignment copy = {aggregate->column};
        WN_TRY(wn_query_column_expr(planning->query, aggregates[twin].column, &copy.expr, planning->err));
        WN_APPEND(planning, copies, copy);
    }
    plan->as.aggregate.aggregates.count = kept;
    return wn_plan_add_project(planning, plan, copies);
}
