/* Aggregates each branch of a union by itself, so that the union stores groups instead of rows.
 *
 *   Aggregate by k: count(*)          Aggregate by k: sum(n)
 *     UnionAll                  =>      UnionAll
 *       a, b                              Aggregate by a.k: n = count(*)
 *                                         Aggregate by b.k: n = count(*)
 *
 * The aggregates' parts must combine. It is done where the keys seem to have far fewer values than there are rows. */
#include "planner/rules/rules.h"

#include "planner/filters/crossing.h"
#include "planner/rewrite/aggregates.h"

static const double most_cached_groups = 100000, uncached_group_weight = 4;

static winnow_status shrinks_branches(const wn_planning *planning, const wn_plan *plan, bool *shrinks) {
    const wn_plan *branches = wn_left(plan);
    wn_grouping_size size = {0};
    for (uint32_t i = 0; i < branches->inputs.count; i++) {
        wn_expr_list keys = {0};
        WN_EACH(key, plan->as.aggregate.keys) WN_APPEND(planning, keys, key->expr);
        WN_EACH(key, keys) WN_TRY(wn_cross_node(planning, branches, i, *key, key));
        WN_TRY(wn_guess_grouping(planning, branches->inputs.items[i], keys, &size));
    }
    /* Storing a row costs little beside hashing a group twice, once the groups outgrow the cache. */
    if (size.groups > most_cached_groups) size.groups *= uncached_group_weight;
    *shrinks = plan->as.aggregate.keys.count == 0 || wn_grouping_shrinks(size);
    return WINNOW_OK;
}

/* Puts a copy of the grouping, with columns of its own, on top of one branch. */
static winnow_status group_branch(const wn_planning *planning, wn_plan *branches, uint32_t index,
                                  const wn_grouping *partial) {
    wn_grouping copy = {0};
    wn_column_list columns = {0};
    const wn_expr *column;
    WN_EACH(key, partial->keys) WN_TRY(wn_assign_new_column(planning, key->expr, &copy.keys, &column));
    WN_EACH(aggregate, partial->aggregates) {
        WN_TRY(wn_copy_column(planning, aggregate->column, &column));
        wn_aggregate own = {column->as.column, aggregate->function, .filter = aggregate->filter};
        WN_APPEND_ALL(planning, own.arguments, aggregate->arguments);
        WN_APPEND(planning, copy.aggregates, own);
    }
    wn_plan *branch = branches->inputs.items[index];
    wn_expr_slots slots = {0};
    WN_TRY(wn_plan_wrap(planning, branch, WN_PLAN_AGGREGATE));
    branch->as.aggregate = copy;
    WN_TRY(wn_plan_exprs(planning, branch, &slots));
    WN_EACH(slot, slots) WN_TRY(wn_cross_node(planning, branches, index, **slot, *slot));
    WN_TRY(wn_plan_columns(planning, branch, &columns));
    branches->as.union_all.input_columns[index] = columns;
    return WINNOW_OK;
}

winnow_status wn_rule_aggregate_branches(const wn_planning *planning, wn_plan *plan) {
    if (plan->kind != WN_PLAN_AGGREGATE || wn_left(plan)->kind != WN_PLAN_UNION_ALL) return WINNOW_OK;
    WN_EACH(aggregate, plan->as.aggregate.aggregates) {
        if (!wn_aggregate_combines(aggregate)) return WINNOW_OK;
    }
    bool shrinks;
    WN_TRY(shrinks_branches(planning, plan, &shrinks));
    if (!shrinks) return WINNOW_OK;
    wn_grouping_stages stages;
    WN_TRY(wn_stage_keys(planning, &plan->as.aggregate, &stages));
    WN_EACH(aggregate, plan->as.aggregate.aggregates) WN_TRY(wn_stage_aggregate(planning, *aggregate, &stages));
    wn_plan *branches = wn_left(plan);
    for (uint32_t i = 0; i < branches->inputs.count; i++) WN_TRY(group_branch(planning, branches, i, &stages.lower));
    branches->as.union_all.columns = (wn_column_list){0};
    const wn_plan lower = {WN_PLAN_AGGREGATE, .as.aggregate = stages.lower};
    WN_TRY(wn_plan_columns(planning, &lower, &branches->as.union_all.columns));
    plan->as.aggregate = stages.upper;
    return wn_plan_add_project(planning, plan, stages.results);
}
