/* DISTINCT is a grouping, and DISTINCT ON keeps the rows that a window numbers 1. */
#include "planner/sql/query/order.h"

#include "planner/sql/query/grouping.h"

static winnow_status read_direction(wn_binder *binder, const PgQuery__SortBy *item, wn_sort_key *key) {
    key->descending = item->sortby_dir == PG_QUERY__SORT_BY_DIR__SORTBY_DESC;
    if (item->n_use_op > 0) {
        const char *symbol;
        WN_TRY(wn_builtin_name(binder, WN_NODES(item, use_op), item->location, &symbol));
        key->descending = wn_name_is(symbol, ">");
        if (!key->descending && !wn_name_is(symbol, "<"))
            return wn_fail(binder->err, "42809", item->location, "operator %s is not a valid ordering operator",
                           symbol);
    }
    const bool is_default = item->sortby_nulls == PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_DEFAULT;
    key->nulls_first = is_default ? key->descending : item->sortby_nulls == PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_FIRST;
    return WINNOW_OK;
}

winnow_status wn_bind_sort_keys(const wn_scope *scope, wn_nodes items, wn_sort_key_list *keys) {
    wn_binder *binder = scope->binder;
    WN_EACH(item, items) {
        wn_sort_key key;
        WN_TRY(read_direction(binder, (*item)->sort_by, &key));
        WN_TRY(wn_bind_expr(scope, (*item)->sort_by->node, &key.expr));
        WN_TRY(wn_settle_type(binder, &key.expr));
        WN_PUSH(*keys, binder->arena, binder->err, key);
    }
    return WINNOW_OK;
}

/* GROUP BY asks before the outputs are bound, when only their spelling can tell. */
static bool same_output(const wn_output *a, const wn_output *b) {
    if (a->expr && wn_expr_equal(a->expr, b->expr)) return true;
    if (a->node && b->node) return wn_node_equal(a->node, b->node);
    return !a->expr && !a->node && !b->node && a->star_column == b->star_column;
}

static winnow_status find_numbered(wn_binder *binder, wn_outputs outputs, const PgQuery__AConst *constant,
                                   const char *clause, const wn_output **output) {
    if (constant->val_case != PG_QUERY__A__CONST__VAL_IVAL)
        return wn_fail(binder->err, "42601", constant->location, "non-integer constant in %s", clause);
    const int32_t number = constant->ival->ival;
    if (number < 1 || (uint32_t)number > outputs.count)
        return wn_fail(binder->err, "42P10", constant->location, "%s position %d is not in select list", clause,
                       number);
    *output = &outputs.items[number - 1];
    return WINNOW_OK;
}

winnow_status wn_find_output(wn_binder *binder, wn_outputs outputs, const wn_node *node, const char *clause,
                             const wn_output **output) {
    *output = NULL;
    if (WN_IS(node, A_CONST)) return find_numbered(binder, outputs, node->a_const, clause, output);
    const char *name = wn_bare_name(node);
    WN_EACH(candidate, outputs) {
        if (!name || !wn_name_is(candidate->name, name)) continue;
        if (*output && !same_output(*output, candidate))
            return wn_fail(binder->err, "42702", node->column_ref->location, "%s \"%s\" is ambiguous", clause, name);
        if (!*output) *output = candidate;
    }
    return WINNOW_OK;
}

/* Finds the output that the node stands for, or adds one. */
static winnow_status bind_key(const wn_scope *scope, const wn_node *node, const char *clause, uint32_t visible_count,
                              wn_outputs *outputs, uint32_t *index) {
    wn_binder *binder = scope->binder;
    const wn_output *found;
    WN_TRY(wn_find_output(binder, (wn_outputs){outputs->items, visible_count}, node, clause, &found));
    WN_EACH(output, *outputs) {
        if (!found && output->node && wn_node_equal(output->node, node)) found = output;
    }
    wn_output added = {wn_column_name_of(node), .node = node};
    if (found) added = *found;
    else WN_TRY(wn_bind_output(scope, &added, &added.expr));
    for (*index = 0; *index < outputs->count; (*index)++) {
        if (wn_expr_equal(outputs->items[*index].expr, added.expr)) return WINNOW_OK;
    }
    if (outputs->count == WN_MAX_RESULT_COLUMNS) {
        return wn_fail(binder->err, "54011", wn_node_position(node), "target lists can have at most %d entries",
                       WN_MAX_RESULT_COLUMNS);
    }
    WN_PUSH(*outputs, binder->arena, binder->err, added);
    return WINNOW_OK;
}

static winnow_status bind_order_item(const wn_scope *scope, const PgQuery__SelectStmt *select,
                                     const PgQuery__SortBy *item, wn_outputs *outputs, wn_ordering *ordering) {
    wn_binder *binder = scope->binder;
    wn_sort_key key;
    uint32_t output;
    WN_TRY(read_direction(binder, item, &key));
    WN_TRY(bind_key(scope, item->node, "ORDER BY", ordering->visible_count, outputs, &output));
    if (output >= ordering->visible_count && select->larg) {
        return wn_fail(binder->err, "0A000", wn_node_position(item->node),
                       "invalid UNION/INTERSECT/EXCEPT ORDER BY clause: only result column names can be used");
    }
    if (output >= ordering->visible_count && ordering->is_distinct) {
        return wn_fail(binder->err, "42P10", wn_node_position(item->node),
                       "for SELECT DISTINCT, ORDER BY expressions must appear in select list");
    }
    WN_EACH(earlier, ordering->order) {
        if (earlier->output == output) return WINNOW_OK;
    }
    WN_PUSH(ordering->order, binder->arena, binder->err, (wn_output_order){output, key.descending, key.nulls_first});
    return WINNOW_OK;
}

static bool is_distinct_key(wn_ordering *ordering, uint32_t output) {
    WN_EACH(key, ordering->distinct_on) {
        if (*key == output) return true;
    }
    return false;
}

static winnow_status bind_distinct_on(const wn_scope *scope, wn_nodes items, wn_outputs *outputs,
                                      wn_ordering *ordering) {
    wn_binder *binder = scope->binder;
    WN_EACH(item, items) {
        uint32_t output;
        WN_TRY(bind_key(scope, *item, "DISTINCT ON", ordering->visible_count, outputs, &output));
        if (!is_distinct_key(ordering, output)) WN_PUSH(ordering->distinct_on, binder->arena, binder->err, output);
    }
    for (uint32_t i = 0; i < WN_MIN(ordering->order.count, ordering->distinct_on.count); i++) {
        if (is_distinct_key(ordering, ordering->order.items[i].output)) continue;
        return wn_fail(binder->err, "42P10", wn_node_position(items.items[0]),
                       "SELECT DISTINCT ON expressions must match initial ORDER BY expressions");
    }
    return WINNOW_OK;
}

winnow_status wn_bind_ordering(const wn_scope *scope, const PgQuery__SelectStmt *select, wn_selection *selection,
                               wn_ordering *ordering) {
    wn_nodes distinct = WN_NODES(select, distinct_clause);
    *ordering = (wn_ordering){selection->outputs.count};
    ordering->is_distinct = distinct.count > 0 && distinct.items[0]->node_case == PG_QUERY__NODE__NODE__NOT_SET;
    for (size_t i = 0; i < select->n_sort_clause; i++)
        WN_TRY(bind_order_item(scope, select, select->sort_clause[i]->sort_by, &selection->outputs, ordering));
    return ordering->is_distinct ? WINNOW_OK : bind_distinct_on(scope, distinct, &selection->outputs, ordering);
}

/* Computes the output now, so that the result shows the very value that it was ordered by. */
static winnow_status compute_key(wn_binder *binder, wn_selection *selection, uint32_t index,
                                 wn_assignment_list *assignments) {
    wn_output *output = &selection->outputs.items[index];
    if (output->expr->kind == WN_EXPR_COLUMN) return WINNOW_OK;
    return wn_output_compute(binder, selection->level, output, assignments);
}

static winnow_status keep_first_rows(wn_binder *binder, wn_ordering *ordering, wn_sort_key_list order,
                                     wn_selection *selection) {
    wn_expr_list partition = {0};
    wn_sort_key_list rest = {0};
    WN_EACH(key, ordering->distinct_on)
        WN_PUSH(partition, binder->arena, binder->err, selection->outputs.items[*key].expr);
    for (uint32_t i = partition.count; i < order.count; i++) WN_PUSH(rest, binder->arena, binder->err, order.items[i]);
    const wn_expr *is_first;
    WN_TRY(wn_plan_push_is_first(binder, selection->level, partition, rest, &selection->plan, &is_first));
    return wn_plan_push_condition(binder, is_first, &selection->plan);
}

static winnow_status push_sort(wn_binder *binder, wn_sort_key_list order, wn_plan **plan) {
    if (order.count == 0) return WINNOW_OK;
    WN_TRY(wn_plan_push(binder, WN_PLAN_SORT, plan));
    WN_EACH(key, order) WN_PUSH((*plan)->as.sort, binder->arena, binder->err, *key);
    return WINNOW_OK;
}

static winnow_status bind_row_count(const wn_scope *scope, wn_clause clause, const wn_node *node, wn_steps *steps,
                                    const wn_expr **count) {
    if (!node) return WINNOW_OK;
    wn_binder *binder = scope->binder;
    const wn_scope inner = wn_scope_for_clause(scope, clause, steps);
    const char *name = wn_clause_name(clause);
    WN_TRY(wn_bind_expr(&inner, node, count));
    WN_TRY(wn_coerce_argument(binder, WINNOW_BIGINT, name, count));
    if (wn_level_was_read(scope, inner.first_read, binder->reads.count, 0, UINT32_MAX))
        return wn_fail(binder->err, "42P10", wn_node_position(node), "argument of %s must not contain variables", name);
    if (wn_expr_is_null(*count)) *count = NULL;
    if (!*count || !wn_expr_is_constant(*count) || (*count)->as.constant.value.integer >= 0) return WINNOW_OK;
    return wn_fail(binder->err, clause == WN_CLAUSE_LIMIT ? "2201W" : "2201X", (*count)->position,
                   "%s must not be negative", name);
}

static winnow_status apply_limit(const wn_scope *scope, const PgQuery__SelectStmt *select, wn_sort_key_list order,
                                 wn_selection *selection) {
    wn_binder *binder = scope->binder;
    wn_steps steps = {0};
    wn_limit limit = {.with_ties = select->limit_option == PG_QUERY__LIMIT_OPTION__LIMIT_OPTION_WITH_TIES};
    WN_TRY(bind_row_count(scope, WN_CLAUSE_OFFSET, select->limit_offset, &steps, &limit.offset));
    WN_TRY(bind_row_count(scope, WN_CLAUSE_LIMIT, select->limit_count, &steps, &limit.count));
    if (limit.with_ties && !limit.count) {
        return wn_fail(binder->err, "2201W", wn_node_position(select->limit_count),
                       "row count cannot be null in FETCH FIRST ... WITH TIES clause");
    }
    if (!limit.count && !limit.offset) return WINNOW_OK;
    WN_TRY(wn_plan_push(binder, WN_PLAN_LIMIT, &selection->plan));
    selection->plan->as.limit = limit;
    selection->has_one_row_at_most |= limit.count && wn_expr_is_constant(limit.count) &&
                                      limit.count->as.constant.value.integer <= 1 && !limit.with_ties;
    if (steps.count == 0) return WINNOW_OK;
    WN_TRY(wn_plan_enclose_in_steps(binder, steps, &selection->plan));
    return push_sort(binder, order, &selection->plan); /* An Apply does not keep the order of its right side. */
}

winnow_status wn_apply_ordering(const wn_scope *scope, const PgQuery__SelectStmt *select, wn_ordering *ordering,
                                wn_selection *selection) {
    wn_binder *binder = scope->binder;
    if (ordering->is_distinct) WN_TRY(wn_selection_distinct(binder, selection));
    wn_assignment_list assignments = {0};
    wn_sort_key_list order = {0};
    WN_EACH(key, ordering->distinct_on) WN_TRY(compute_key(binder, selection, *key, &assignments));
    WN_EACH(key, ordering->order) {
        WN_TRY(compute_key(binder, selection, key->output, &assignments));
        const wn_expr *column = selection->outputs.items[key->output].expr;
        WN_PUSH(order, binder->arena, binder->err, (wn_sort_key){column, key->descending, key->nulls_first});
    }
    WN_TRY(wn_plan_push_project(binder, assignments, &selection->plan));
    if (ordering->distinct_on.count > 0) WN_TRY(keep_first_rows(binder, ordering, order, selection));
    WN_TRY(push_sort(binder, order, &selection->plan));
    selection->outputs.count = ordering->visible_count;
    return apply_limit(scope, select, order, selection);
}
