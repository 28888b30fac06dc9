/* The plan of a grouping. Several grouping sets are a UNION ALL of one grouping each, over a shared input:
 *
 *   UnionAll
 *     Aggregate a, b  <-  CteScan  \
 *     Aggregate a     <-  CteScan   >  the keys and the aggregates' arguments, computed once
 *     Aggregate       <-  CteScan  /
 */
#include "planner/sql/query/grouping.h"

static winnow_status fail_ungrouped(wn_binder *binder, wn_ungrouped_use use) {
    const wn_from_item *item = binder->origins.items[use.column->as.column].item;
    uint32_t index = 0;
    while (item->columns.items[index].id != use.column->as.column) index++;
    const char *table = item->name ? item->name : "unnamed_join";
    const char *column = item->columns.items[index].name;
    if (use.in_subquery) {
        return wn_fail(binder->err, "42803", use.column->position,
                       "subquery uses ungrouped column \"%s.%s\" from outer query", table, column);
    }
    return wn_fail(binder->err, "42803", use.column->position,
                   "column \"%s.%s\" must appear in the GROUP BY clause or be used in an aggregate function", table,
                   column);
}

/* Serves two passes over a level's expressions: one collects them, and one for each set reads them from its scan. */
typedef struct {
    wn_binder *binder;
    wn_expr_list exprs;
    const wn_column_id *scanned; /* A column for each expression. NULL in the first pass. */
} shared_input;

/* `guard` is the FILTER that the expression must not be evaluated without. */
static winnow_status route(shared_input *input, const wn_expr *guard, const wn_expr **expr) {
    wn_binder *binder = input->binder;
    if (wn_expr_is_constant(*expr)) return WINNOW_OK;
    const wn_expr *computed = *expr;
    if (guard && wn_expr_can_fail(computed)) WN_TRY(wn_make_if(binder, guard, computed, NULL, &computed));
    const uint32_t index = wn_expr_list_find(input->exprs, computed);
    if (index == input->exprs.count) WN_PUSH(input->exprs, binder->arena, binder->err, computed);
    return input->scanned ? wn_read_column(binder, input->scanned[index], expr) : WINNOW_OK;
}

static winnow_status route_aggregate(shared_input *input, wn_aggregate model, wn_aggregate *routed) {
    wn_binder *binder = input->binder;
    *routed = (wn_aggregate){.function = model.function, .filter = model.filter, .distinct = model.distinct};
    WN_EACH(argument, model.arguments) WN_PUSH(routed->arguments, binder->arena, binder->err, *argument);
    WN_EACH(key, model.order) WN_PUSH(routed->order, binder->arena, binder->err, *key);
    WN_EACH(argument, routed->arguments) WN_TRY(route(input, model.filter, argument));
    WN_EACH(key, routed->order) WN_TRY(route(input, model.filter, &key->expr));
    return model.filter ? route(input, NULL, &routed->filter) : WINNOW_OK;
}

static winnow_status share_input(const wn_scope *scope, wn_plan *plan, shared_input *input, wn_cte **cte) {
    wn_binder *binder = scope->binder;
    WN_EACH(key, scope->level->keys) WN_TRY(route(input, NULL, &key->assignment.expr));
    WN_EACH(aggregate, scope->level->aggregates) WN_TRY(route_aggregate(input, *aggregate, &(wn_aggregate){0}));
    wn_selection selection = {plan, .level = scope->level};
    WN_EACH(expr, input->exprs) WN_PUSH(selection.outputs, binder->arena, binder->err, (wn_output){"input", *expr});
    wn_column_list columns;
    WN_TRY(wn_selection_columns(binder, &selection, &columns));
    return wn_cte_create(binder, (wn_cte){"grouping sets", selection.plan, columns, .is_grouping_input = true}, cte);
}

/* Adds an output that stands in, within one set, for a column of the whole grouping. */
static winnow_status add_output(wn_binder *binder, wn_column_id whole, const wn_expr *expr, wn_selection *selection) {
    return wn_selection_add(binder, selection, binder->query->columns.items[whole].name, expr);
}

static winnow_status add_keys(wn_level *level, wn_group_set set, shared_input *input, wn_selection *selection) {
    wn_binder *binder = input->binder;
    for (uint32_t i = 0; i < level->keys.count; i++) {
        const wn_assignment whole = level->keys.items[i].assignment;
        const wn_expr *value;
        if (wn_group_set_contains(set, i)) {
            wn_assignment key = whole;
            WN_TRY(route(input, NULL, &key.expr));
            WN_TRY(wn_add_column_like(binder, level, whole.column, &key.column));
            WN_PUSH(selection->plan->as.aggregate.keys, binder->arena, binder->err, key);
            WN_TRY(wn_read_column(binder, key.column, &value));
        } else {
            WN_TRY(wn_make_null(binder, whole.expr->type, &value));
        }
        WN_TRY(add_output(binder, whole.column, value, selection));
    }
    return WINNOW_OK;
}

static winnow_status group_one_set(wn_level *level, wn_group_set set, shared_input *input, wn_cte *cte,
                                   wn_selection *selection) {
    wn_binder *binder = input->binder;
    const wn_expr *value;
    selection->level = level;
    WN_TRY(wn_plan_scan_cte(binder, level, cte, &selection->plan));
    input->scanned = selection->plan->as.cte_scan.columns.items;
    WN_TRY(wn_plan_push(binder, WN_PLAN_AGGREGATE, &selection->plan));
    WN_TRY(add_keys(level, set, input, selection));
    WN_EACH(whole, level->aggregates) {
        wn_aggregate aggregate;
        WN_TRY(route_aggregate(input, *whole, &aggregate));
        WN_TRY(wn_add_column_like(binder, level, whole->column, &aggregate.column));
        WN_PUSH(selection->plan->as.aggregate.aggregates, binder->arena, binder->err, aggregate);
        WN_TRY(wn_read_column(binder, aggregate.column, &value));
        WN_TRY(add_output(binder, whole->column, value, selection));
    }
    WN_EACH(call, level->grouping_calls) {
        int64_t absent = 0;
        WN_EACH(key, call->keys) absent = absent * 2 + !wn_group_set_contains(set, *key);
        WN_TRY(wn_make_integer(binder, WINNOW_INTEGER, absent, &value));
        WN_TRY(add_output(binder, call->column, value, selection));
    }
    return WINNOW_OK;
}

static winnow_status push_grouping_sets(const wn_scope *scope, wn_plan **plan) {
    wn_binder *binder = scope->binder;
    wn_level *level = scope->level;
    shared_input input = {binder};
    wn_cte *cte;
    WN_TRY(share_input(scope, *plan, &input, &cte));
    wn_selection *sets;
    WN_NEW(sets, level->grouping_sets.count, binder->arena, binder->err);
    for (uint32_t i = 0; i < level->grouping_sets.count; i++)
        WN_TRY(group_one_set(level, level->grouping_sets.items[i], &input, cte, &sets[i]));
    wn_column_list columns = {0};
    WN_EACH(key, level->keys) WN_PUSH(columns, binder->arena, binder->err, key->assignment.column);
    WN_EACH(aggregate, level->aggregates) WN_PUSH(columns, binder->arena, binder->err, aggregate->column);
    WN_EACH(call, level->grouping_calls) WN_PUSH(columns, binder->arena, binder->err, call->column);
    return wn_plan_union(binder, WN_PLAN_UNION_ALL, sets, level->grouping_sets.count, columns, plan);
}

winnow_status wn_plan_push_grouping(const wn_scope *scope, wn_plan **plan) {
    wn_binder *binder = scope->binder;
    wn_level *level = scope->level;
    if (level->ungrouped.column) return fail_ungrouped(binder, level->ungrouped);
    WN_TRY(wn_plan_push_steps(binder, level->input_steps, plan));
    if (level->grouping_sets.count > 1) return push_grouping_sets(scope, plan);
    WN_TRY(wn_plan_push(binder, WN_PLAN_AGGREGATE, plan));
    wn_grouping *grouping = &(*plan)->as.aggregate;
    WN_EACH(key, level->keys) WN_PUSH(grouping->keys, binder->arena, binder->err, key->assignment);
    WN_EACH(aggregate, level->aggregates) WN_PUSH(grouping->aggregates, binder->arena, binder->err, *aggregate);
    return WINNOW_OK;
}
