/* Binds the SQL in a body. What needs no rows stays an expression; anything else is a nested query, bound for one
 * caller's row and also as a lateral subquery of many, which the optimizer makes a join. */
#include "planner/sql/functions/body.h"

#include "planner/sql/statements/statements.h"

enum { MOST_NAME_PARTS = 3, MOST_ROWS_OF_SMALL_TABLE = 1 << 16 };

winnow_status wn_body_parse(wn_body *body, const char *sql, const PgQuery__SelectStmt **select) {
    wn_binder *binder = body->binder;
    const wn_parsed *parsed;
    WN_TRY(wn_parse_stored(binder->arena, sql, WN_NO_POSITION, &parsed, binder->err));
    *select = NULL;
    if (!parsed->tree) return WINNOW_OK;
    if (!WN_IS(parsed->tree, SELECT_STMT) || parsed->is_describe) {
        return wn_fail(binder->err, "0A000", WN_NO_POSITION,
                       "functions are read-only, so only queries are supported in them: %s",
                       sql + strspn(sql, " \t\r\n"));
    }
    *select = parsed->tree->select_stmt;
    return WINNOW_OK;
}

static winnow_status read_variable(wn_binder *binder, wn_variable variable, const wn_expr **expr) {
    WN_TRY(wn_body_read(binder->body, variable, expr));
    return wn_expr_collect_columns(binder->arena, *expr, &binder->body->query_reads, binder->err);
}

/* It is not among the binder's reads: to the query a variable is a constant, and has no level for an aggregate. */
winnow_status wn_bind_variable(const wn_scope *scope, const PgQuery__ColumnRef *reference, bool is_column,
                               const wn_expr **expr) {
    wn_binder *binder = scope->binder;
    const wn_nodes fields = WN_NODES(reference, fields);
    const char *names[MOST_NAME_PARTS];
    wn_body_name found;
    *expr = NULL;
    if (fields.count > MOST_NAME_PARTS || binder->open_view) return WINNOW_OK;
    for (uint32_t i = 0; i < fields.count; i++) names[i] = wn_name_at(fields, i);
    if (!wn_body_find(binder->body, names, fields.count, &found)) return WINNOW_OK;
    if (is_column && binder->body->conflict == WN_USE_COLUMN) return WINNOW_OK;
    if (is_column && binder->body->conflict == WN_USE_NEITHER) {
        return wn_fail(binder->err, "42702", reference->location,
                       "column reference \"%s\" is ambiguous: it could be a PL/pgSQL variable or a table column",
                       found.name);
    }
    if (found.record) return wn_refuse(binder, reference->location, "a whole record as a value");
    return read_variable(binder, found.variable, expr);
}

winnow_status wn_bind_function_parameter(wn_binder *binder, const PgQuery__ParamRef *reference, const wn_expr **expr) {
    const uint32_t index = (uint32_t)reference->number - 1;
    if (index < binder->body->declaration->parameters.count) return read_variable(binder, index, expr);
    return wn_fail(binder->err, "42P02", reference->location, "there is no parameter $%d", reference->number);
}

static winnow_status note_tables(wn_body *body, const wn_binder *binder) {
    wn_routine *routine = body->routine;
    const char *cause = binder->reads_files ? "reads a file" : NULL;
    body->binder->reads_files |= binder->reads_files;
    WN_EACH(name, binder->dependencies) {
        if (cause || **name == *WN_FUNCTION_KEY_PREFIX) continue;
        const bool is_view = wn_catalog_find(binder->catalog, *name).view;
        WN_TRY_ALLOC(cause, wn_arena_printf(binder->arena, "reads %s %s", is_view ? "view" : "table", *name),
                     binder->err);
    }
    if (!cause) return WINNOW_OK;
    if (routine->allowed.volatility == WN_IMMUTABLE) routine->volatility_cause = cause;
    if (routine->allowed.is_shippable) routine->shipping_cause = cause;
    routine->allowed.volatility = WN_MAX(routine->allowed.volatility, WN_STABLE);
    routine->allowed.is_shippable = false;
    return WINNOW_OK;
}

static winnow_status bind_selection(wn_body *body, const PgQuery__SelectStmt *select, wn_scope *scope,
                                    wn_selection *selection) {
    WN_TRY(wn_binder_open(*body->binder, scope));
    wn_binder *binder = scope->binder;
    binder->body = body;
    binder->routines = body->binder->routines;
    binder->depth = body->binder->depth;
    body->query_reads = (wn_column_list){0};
    WN_EACH(type, body->routine->variables)
        WN_TRY(wn_add_column(binder, scope->level, "variable", *type, &(wn_column_id){0}));
    WN_TRY(wn_bind_select(scope, select, selection));
    return note_tables(body, binder);
}

static winnow_status limit_rows(wn_binder *binder, const PgQuery__SelectStmt *select, wn_fetch fetch,
                                wn_selection *selection) {
    const bool is_plain =
        !select->n_from_clause && !select->larg && !select->n_values_lists && !selection->level->series;
    const bool needs_all = fetch >= WN_FETCH_COUNT || (fetch == WN_FETCH_EXISTENCE && binder->volatile_calls);
    if (needs_all || is_plain || selection->has_one_row_at_most) return WINNOW_OK;
    WN_TRY(wn_plan_push(binder, WN_PLAN_LIMIT, &selection->plan));
    return wn_make_integer(binder, WINNOW_BIGINT, fetch == WN_FETCH_ONLY ? 2 : 1, &selection->plan->as.limit.count);
}

static winnow_status bind_batched(wn_body *body, const PgQuery__SelectStmt *select, wn_fetch fetch,
                                  wn_nested_query *query) {
    static const wn_relation typical_batch = {.row_count = WN_BATCH_ROWS};
    wn_scope scope;
    wn_selection selection;
    WN_TRY(bind_selection(body, select, &scope, &selection));
    wn_binder *binder = scope.binder;
    WN_TRY(limit_rows(binder, select, fetch, &selection));
    WN_TRY(wn_finish_query(binder, &selection, &query->batched));

    wn_cte_scan scan = {0};
    wn_column_id row_number;
    WN_TRY(wn_add_column(binder, scope.level, "row", WN_TYPE(WINNOW_INTEGER), &row_number));
    WN_EACH(variable, query->reads) WN_PUSH(scan.columns, binder->arena, binder->err, *variable);
    WN_PUSH(scan.columns, binder->arena, binder->err, row_number);
    WN_TRY(wn_cte_create(binder, (wn_cte){"callers", .given_rows = &typical_batch}, &scan.cte));
    WN_EACH(model, scan.columns) {
        wn_column_id column;
        WN_TRY(wn_add_column_like(binder, scope.level, *model, &column));
        WN_PUSH(scan.cte->columns, binder->arena, binder->err, column);
    }
    query->callers = scan.cte;
    wn_plan *plan = NULL;
    WN_TRY(wn_plan_push(binder, WN_PLAN_CTE_SCAN, &plan));
    plan->as.cte_scan = scan;
    WN_TRY(wn_plan_push_join(binder, WN_PLAN_APPLY, WN_JOIN_INNER, selection.plan, &plan));
    query->batched->root = plan;
    WN_PUSH(query->batched->result, binder->arena, binder->err, row_number);
    return WINNOW_OK;
}

static bool may_read_much(const wn_binder *binder) {
    WN_EACH(name, binder->dependencies) {
        const wn_catalog_entry entry = wn_catalog_find(binder->catalog, *name);
        if (entry.view || (entry.table && entry.table->row_count > MOST_ROWS_OF_SMALL_TABLE)) return true;
    }
    return binder->reads_files;
}

static winnow_status add_targets(wn_body *body, wn_nested_query *query, wn_fetched *fetched) {
    query->first_target = body->routine->variables.count;
    for (uint32_t i = 0; i < fetched->values.count; i++) {
        wn_variable target;
        WN_TRY(wn_body_add_variable(body, query->single->columns.items[query->single->result.items[i]].type, &target));
        WN_TRY(wn_body_read(body, target, &fetched->values.items[i]));
    }
    WN_TRY(wn_body_add_variable(body, WN_TYPE(WINNOW_BIGINT), &query->row_count));
    return wn_body_read(body, query->row_count, &fetched->row_count);
}

winnow_status wn_body_fetch(wn_body *body, const PgQuery__SelectStmt *select, wn_fetch fetch, wn_fetched *fetched) {
    wn_scope scope;
    wn_selection selection;
    WN_TRY(bind_selection(body, select, &scope, &selection));
    wn_binder *binder = scope.binder;
    *fetched = (wn_fetched){0};
    WN_NEW(fetched->names, selection.outputs.count, binder->arena, binder->err);
    WN_EACH(output, selection.outputs) {
        fetched->names[fetched->values.count] = output->name;
        WN_PUSH(fetched->values, binder->arena, binder->err, output->expr);
    }
    if (fetch != WN_FETCH_EACH && wn_plan_is_empty_row(selection.plan))
        return wn_make_integer(binder, WINNOW_BIGINT, 1, &fetched->row_count);

    wn_nested_query query = {body->query_reads, .is_volatile = binder->volatile_calls > 0,
                             .may_read_much = may_read_much(binder)};
    WN_TRY(limit_rows(binder, select, fetch, &selection));
    WN_TRY(wn_finish_query(binder, &selection, &query.single));
    query.single->outer_column_count = body->routine->variables.count;
    if (fetch < WN_FETCH_COUNT && query.reads.count > 0 && !query.is_volatile)
        WN_TRY(bind_batched(body, select, fetch, &query));
    WN_TRY(add_targets(body, &query, fetched));
    if (fetch == WN_FETCH_EACH) return wn_body_open(body, (wn_instruction){WN_DO_FOR_EACH, .as.query = query}, NULL);
    return wn_body_add(body, (wn_instruction){WN_DO_FETCH, .as.query = query}, NULL);
}

winnow_status wn_body_keep_all(wn_body *body, wn_fetched *fetched) {
    if (!wn_expr_is_constant(fetched->row_count)) return WINNOW_OK;
    WN_EACH(value, fetched->values) WN_TRY(wn_body_keep(body, value));
    return WINNOW_OK;
}
