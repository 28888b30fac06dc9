/* Groups the input of several grouping sets once, by the set that has all the keys. Every set then merges its groups.
 *
 *   UnionAll                              UnionAll
 *     Aggregate by a, b: count(*)           Aggregate by a, b: sum(n)
 *     Aggregate by a: count(*)        =>    Aggregate by a: sum(n)
 *   both over the shared rows             both over the shared Aggregate by a, b: n = count(*)
 *
 * The aggregates' parts must combine. It runs first, while the sets are as the binder wrote them: with the same
 * aggregates in the same order, and with keys that are constants or columns of the shared rows. */
#include "planner/rules/rules.h"

#include "planner/rewrite/aggregates.h"

/* NULL when the branch is not a grouping set. */
static wn_plan *grouping_of(wn_plan *branch) {
    while (branch->kind == WN_PLAN_PROJECT) branch = wn_left(branch);
    if (branch->kind != WN_PLAN_AGGREGATE || wn_left(branch)->kind != WN_PLAN_CTE_SCAN) return NULL;
    return wn_left(branch)->as.cte_scan.cte->is_grouping_input ? branch : NULL;
}

static bool groups_by(const wn_plan *set, uint32_t shared_column) {
    WN_EACH(key, set->as.aggregate.keys) {
        if (wn_expr_is_column(key->expr, wn_left(set)->as.cte_scan.columns.items[shared_column])) return true;
    }
    return false;
}

static bool has_finer_keys(const wn_plan *finest, const wn_plan *set) {
    const wn_cte *cte = wn_left(finest)->as.cte_scan.cte;
    if (wn_left(set)->as.cte_scan.cte != cte) return false;
    for (uint32_t i = 0; i < cte->columns.count; i++) {
        if (groups_by(set, i) && !groups_by(finest, i)) return false;
    }
    return true;
}

static const wn_plan *find_finest(const wn_plan *sets) {
    const wn_plan *finest = NULL;
    WN_EACH(branch, sets->inputs) {
        const wn_plan *set = grouping_of(*branch);
        if (!set) return NULL;
        if (!finest || set->as.aggregate.keys.count > finest->as.aggregate.keys.count) finest = set;
    }
    if (!finest) return NULL;
    WN_EACH(branch, sets->inputs) {
        const wn_plan *set = grouping_of(*branch);
        if (!set || !has_finer_keys(finest, set)) return NULL;
    }
    WN_EACH(aggregate, finest->as.aggregate.aggregates) {
        if (!wn_aggregate_combines(aggregate)) return NULL;
    }
    return finest;
}

/* Has the set read the keys that are given and then a part of each aggregate, which `parts` receives. */
static winnow_status merge_parts(const wn_planning *planning, wn_plan *set, wn_column_list keys, wn_grouping *parts) {
    wn_cte_scan *scan = &wn_left(set)->as.cte_scan;
    wn_grouping_stages stages = {.upper.keys = set->as.aggregate.keys};
    wn_column_list columns = {0};
    WN_EACH(aggregate, set->as.aggregate.aggregates) WN_TRY(wn_stage_aggregate(planning, *aggregate, &stages));
    WN_EACH(key, keys) WN_APPEND(planning, columns, scan->columns.items[*key]);
    WN_EACH(part, stages.lower.aggregates) WN_APPEND(planning, columns, part->column);
    scan->columns = columns;
    set->as.aggregate = stages.upper;
    *parts = stages.lower;
    return wn_plan_add_project(planning, set, stages.results);
}

/* The parts read the columns of one set's scan, which stand for the CTE's own. */
static winnow_status group_shared_rows(const wn_planning *planning, wn_cte *cte, wn_column_list scanned,
                                       wn_column_list keys, wn_grouping parts) {
    wn_assignment_list own_columns = {0};
    const wn_expr *column;
    WN_TRY(wn_assign_columns(planning, scanned, cte->columns, &own_columns));
    WN_EACH(key, keys) WN_TRY(wn_assign_new_column(planning, own_columns.items[*key].expr, &parts.keys, &column));
    WN_EACH(part, parts.aggregates) {
        WN_TRY(wn_copy_column(planning, part->column, &column));
        part->column = column->as.column;
    }
    WN_TRY(wn_plan_wrap(planning, cte->plan, WN_PLAN_AGGREGATE));
    cte->plan->as.aggregate = parts;
    WN_TRY(wn_plan_substitute(planning, cte->plan, own_columns));
    cte->columns = (wn_column_list){0};
    cte->is_grouping_input = false;
    return wn_plan_columns(planning, cte->plan, &cte->columns);
}

winnow_status wn_rule_aggregate_sets(const wn_planning *planning, wn_plan *plan) {
    const wn_plan *finest = plan->kind == WN_PLAN_UNION_ALL ? find_finest(plan) : NULL;
    if (!finest) return WINNOW_OK;
    wn_cte *cte = wn_left(finest)->as.cte_scan.cte;
    wn_column_list keys = {0}; /* Places among the CTE's columns. */
    for (uint32_t i = 0; i < cte->columns.count; i++) {
        if (groups_by(finest, i)) WN_APPEND(planning, keys, i);
    }
    /* Without keys, no rows would become one group. */
    if (keys.count == 0) return WINNOW_OK;
    wn_column_list scanned = {0};
    wn_grouping parts = {0};
    WN_EACH(branch, plan->inputs) {
        wn_plan *set = grouping_of(*branch);
        WN_ASSERT(set);
        scanned = wn_left(set)->as.cte_scan.columns;
        WN_TRY(merge_parts(planning, set, keys, &parts));
    }
    return group_shared_rows(planning, cte, scanned, keys, parts);
}
