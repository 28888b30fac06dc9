/* The kinds of item in FROM. */
#include "planner/sql/query/from.h"

#include "planner/sql/expr/call.h"
#include "planner/sql/query/files.h"
#include "planner/sql/query/relation.h"

/* A lateral item sees those before it. */
static wn_scope item_scope(const wn_scope *scope, bool is_lateral) {
    wn_scope inner = wn_scope_for_clause(scope, WN_CLAUSE_FROM, NULL);
    inner.end_item = is_lateral ? scope->level->items.count : 0;
    return inner;
}

static winnow_status add_selection(const wn_scope *scope, wn_selection *selection, const char *name,
                                   const PgQuery__Alias *alias, wn_plan **plan) {
    wn_from_item item = {name};
    WN_TRY(wn_selection_named_columns(scope->binder, selection, &item.columns));
    *plan = selection->plan;
    return wn_scope_add_item(scope, item, alias);
}

static winnow_status bind_subquery(const wn_scope *scope, const PgQuery__RangeSubselect *node, wn_plan **plan) {
    const wn_scope inner = item_scope(scope, node->lateral);
    wn_selection selection;
    WN_TRY(wn_bind_select(&inner, node->subquery->select_stmt, &selection));
    return add_selection(scope, &selection, NULL, node->alias, plan);
}

static winnow_status bind_call(const wn_scope *scope, const wn_node *call, const char *name, wn_selection *selection) {
    wn_binder *binder = scope->binder;
    if (WN_IS(call, FUNC_CALL) && wn_name_is(name, "generate_series")) {
        wn_plan *series;
        WN_TRY(wn_builtin_name(binder, WN_NODES(call->func_call, funcname), call->func_call->location, &name));
        WN_TRY(wn_bind_series(scope, call->func_call, &series));
        return wn_selection_of(binder, scope->level, series, (wn_column_list){&series->as.series.column, 1}, selection);
    }
    wn_expr_list cells = {0};
    WN_TRY(wn_bind_exprs(scope, (wn_nodes){(wn_node *const *)&call, 1}, &cells));
    WN_TRY(wn_settle_type(binder, &cells.items[0]));
    return wn_make_values(scope, &(wn_column_info){name, cells.items[0]->type}, 1, cells, selection);
}

static winnow_status bind_function(const wn_scope *scope, const PgQuery__RangeFunction *node, wn_plan **plan) {
    wn_binder *binder = scope->binder;
    WN_REFUSE_ANY(binder, node, {node->ordinality, "WITH ORDINALITY"}, {node->is_rowsfrom, "ROWS FROM"},
                  {node->n_coldeflist > 0, "a column definition list"});
    const wn_node *call = node->functions[0]->list->items[0];
    if (wn_is_file_function(call)) return wn_bind_file_function(scope, call->func_call, node->alias, plan);
    const char *name = wn_column_name_of(call);
    wn_steps steps = {0};
    wn_scope inner = item_scope(scope, true);
    inner = wn_scope_for_clause(&inner, WN_CLAUSE_FUNCTION, &steps);
    wn_selection selection;
    WN_TRY(bind_call(&inner, call, name, &selection));
    WN_TRY(wn_plan_enclose_in_steps(binder, steps, &selection.plan));
    if (node->alias) selection.outputs.items[0].name = node->alias->aliasname;
    return add_selection(scope, &selection, name, node->alias, plan);
}

static winnow_status bind_item(const wn_scope *scope, const wn_node *node, wn_plan **plan) {
    switch (node->node_case) {
    case WN_NODE(RANGE_VAR): return wn_bind_relation(scope, node->range_var, plan);
    case WN_NODE(RANGE_SUBSELECT): return bind_subquery(scope, node->range_subselect, plan);
    case WN_NODE(RANGE_FUNCTION): return bind_function(scope, node->range_function, plan);
    case WN_NODE(JOIN_EXPR): return wn_bind_join(scope, node->join_expr, plan);
    case WN_NODE(RANGE_TABLE_SAMPLE):
        return wn_refuse(scope->binder, node->range_table_sample->location, "TABLESAMPLE");
    default: return wn_refuse(scope->binder, wn_node_position(node), "this kind of FROM item");
    }
}

winnow_status wn_bind_from_side(const wn_scope *scope, const wn_node *node, wn_from_side *side) {
    wn_binder *binder = scope->binder;
    *side = (wn_from_side){.first_item = scope->level->items.count,
                           .first_column = binder->origins.count,
                           .first_read = binder->reads.count,
                           .working_table_scans = binder->working_table_scans};
    if (side->first_item >= WN_MAX_PLAN_HEIGHT) {
        return wn_fail(binder->err, "54001", wn_node_position(node),
                       "statement is too complex: it joins more than %d tables", WN_MAX_PLAN_HEIGHT);
    }
    WN_TRY(wn_binder_descend(binder, &node->base));
    WN_TRY(bind_item(scope, node, &side->plan));
    binder->depth--;
    side->end_item = scope->level->items.count;
    return WINNOW_OK;
}

winnow_status wn_join_from_list(const wn_scope *scope, wn_nodes list, wn_from_side *left) {
    WN_EACH(node, list) {
        wn_from_side right;
        WN_TRY(wn_bind_from_side(scope, *node, &right));
        WN_TRY(wn_cross_join(scope, left, &right));
    }
    return WINNOW_OK;
}

winnow_status wn_bind_from(const wn_scope *scope, wn_nodes list, wn_plan **plan) {
    if (list.count == 0) return wn_plan_one_row(scope->binder, plan);
    wn_from_side left;
    WN_TRY(wn_bind_from_side(scope, list.items[0], &left));
    WN_TRY(wn_join_from_list(scope, (wn_nodes){list.items + 1, list.count - 1}, &left));
    *plan = left.plan;
    return WINNOW_OK;
}
