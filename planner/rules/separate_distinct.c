/* Gives the DISTINCT aggregates of each value a grouping of their own, which split_distinct can then take.
 *
 *   Aggregate by k: count(DISTINCT x), count(DISTINCT y)    =>    Join k IS NOT DISTINCT FROM k'
 *     t                                                             Aggregate by k: count(DISTINCT x) (t)
 *                                                                   Aggregate by k': count(DISTINCT y) (t)
 *
 * Every grouping has the same groups, provided that the keys are not volatile. A table is scanned again for each; any
 * other input runs once, as a CTE. */
#include "planner/rules/rules.h"

#include "planner/rewrite/aggregates.h"

static bool is_table(const wn_plan *plan) {
    if (plan->kind == WN_PLAN_FILTER && !wn_expr_list_any(plan->as.filter, wn_expr_is_volatile)) plan = wn_left(plan);
    return plan->kind == WN_PLAN_SCAN && !plan->as.scan.has_row_id;
}

/* Gives the assignment to each of the table's columns of the new scan's. */
static winnow_status scan_again(const wn_planning *planning, const wn_plan *table, wn_plan **plan,
                                wn_assignment_list *copies) {
    const wn_plan *scan = table->kind == WN_PLAN_FILTER ? wn_left(table) : table;
    WN_TRY(wn_plan_create(planning->arena, WN_PLAN_SCAN, NULL, NULL, plan, planning->err));
    (*plan)->as.scan = (wn_scan){scan->as.scan.table, scan->as.scan.alias, planning->query->columns.count,
                                 .partition_keys = scan->as.scan.partition_keys};
    for (uint32_t i = 0; i < wn_plan_defined_count(scan); i++) {
        wn_assignment copy = {wn_plan_defined_column(scan, i)};
        WN_TRY(wn_copy_column(planning, copy.column, &copy.expr));
        WN_APPEND(planning, *copies, copy);
    }
    wn_expr_list predicates = {0};
    if (table != scan) WN_APPEND_ALL(planning, predicates, table->as.filter);
    WN_TRY(wn_plan_add_filter(planning, *plan, predicates));
    return wn_plan_substitute(planning, *plan, *copies);
}

/* Makes the aggregate read a copy of the input. */
static winnow_status read_input(const wn_planning *planning, wn_cte *input, wn_plan *aggregate) {
    wn_assignment_list copies = {0};
    wn_plan **copy = &aggregate->inputs.items[0];
    WN_TRY(is_table(input->plan) ? scan_again(planning, input->plan, copy, &copies)
                                 : wn_plan_scan_shared(planning, input, copy, &copies));
    return wn_plan_substitute(planning, aggregate, copies);
}

/* The DISTINCT argument that keeps split_distinct from applying, or NULL. */
static const wn_expr *last_obstacle(const wn_grouping *grouping) {
    const wn_expr *last = NULL;
    bool has_others = false;
    WN_EACH(aggregate, grouping->aggregates) {
        const wn_expr *argument = wn_distinct_argument(aggregate);
        has_others |= argument ? last && !wn_expr_equal(last, argument) : !wn_aggregate_combines(aggregate);
        if (argument) last = argument;
    }
    return has_others ? last : NULL;
}

/* Moves the aggregates of one argument to a new grouping, and gives the conditions that match its groups. */
static winnow_status separate(const wn_planning *planning, wn_grouping *from, const wn_expr *argument, wn_grouping *to,
                              wn_expr_list *conditions) {
    uint32_t kept = 0;
    WN_EACH(aggregate, from->aggregates) {
        const wn_expr *own = wn_distinct_argument(aggregate);
        if (own && wn_expr_equal(own, argument)) WN_APPEND(planning, to->aggregates, *aggregate);
        else from->aggregates.items[kept++] = *aggregate;
    }
    from->aggregates.count = kept;
    WN_EACH(key, from->keys) {
        const wn_expr *sides[2];
        const wn_expr *same;
        WN_TRY(wn_query_column_expr(planning->query, key->column, &sides[0], planning->err));
        WN_TRY(wn_assign_new_column(planning, key->expr, &to->keys, &sides[1]));
        WN_TRY(wn_expr_compare(planning->arena, WN_NOT_DISTINCT, sides[0], sides[1], &same, planning->err));
        WN_APPEND(planning, *conditions, same);
    }
    return WINNOW_OK;
}

/* These aggregates ignore NULLs, so a FILTER can become part of the argument; and duplicates change no extreme. */
static winnow_status simplify(const wn_planning *planning, wn_aggregate *aggregate) {
    const wn_aggregate_kind kind = aggregate->function->kind;
    if (kind == WN_AGGREGATE_MIN || kind == WN_AGGREGATE_MAX) aggregate->distinct = false;
    if (!aggregate->distinct || !aggregate->filter || kind == WN_AGGREGATE_OTHER) return WINNOW_OK;
    const wn_expr *argument = aggregate->arguments.items[0];
    WN_TRY(wn_expr_only_where(planning, aggregate->filter, &argument));
    aggregate->filter = NULL;
    aggregate->arguments = (wn_expr_list){0};
    WN_APPEND(planning, aggregate->arguments, argument);
    return WINNOW_OK;
}

winnow_status wn_rule_separate_distinct(const wn_planning *planning, wn_plan *plan) {
    if (plan->kind != WN_PLAN_AGGREGATE) return WINNOW_OK;
    WN_EACH(aggregate, plan->as.aggregate.aggregates) WN_TRY(simplify(planning, aggregate));
    if (!last_obstacle(&plan->as.aggregate)) return WINNOW_OK;
    WN_EACH(key, plan->as.aggregate.keys) {
        if (wn_expr_is_volatile(key->expr)) return WINNOW_OK;
    }
    wn_cte *input;
    WN_TRY(wn_plan_share(planning, "grouped", wn_left(plan), &input));
    for (const wn_expr *argument; (argument = last_obstacle(&plan->as.aggregate));) {
        wn_plan *other;
        wn_expr_list conditions = {0};
        WN_TRY(wn_plan_create(planning->arena, WN_PLAN_AGGREGATE, input->plan, NULL, &other, planning->err));
        WN_TRY(separate(planning, &plan->as.aggregate, argument, &other->as.aggregate, &conditions));
        WN_TRY(read_input(planning, input, other));
        WN_TRY(wn_plan_add_join(planning, plan, WN_JOIN_INNER, other, conditions));
        plan = wn_left(plan);
    }
    return read_input(planning, input, plan);
}
