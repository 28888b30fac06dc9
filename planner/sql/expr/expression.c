/* Sends each kind of expression to its binder, and binds those that need a few lines. */
#include "planner/sql/expr/expression.h"

#include "planner/sql/expr/call.h"
#include "planner/sql/query/grouping.h"

static winnow_status bind_cast(const wn_scope *scope, const PgQuery__TypeCast *cast, const wn_expr **expr) {
    wn_binder *binder = scope->binder;
    const bool is_try = cast->type_name->type_oid == WN_ADDITION_MARK;
    WN_TRY(wn_bind_expr(scope, cast->arg, expr));
    if (!is_try && wn_is_untyped(*expr) && wn_is_qualified_interval(cast->type_name))
        return wn_bind_qualified_interval(binder, cast->type_name, expr);
    wn_type type;
    int32_t time_precision;
    WN_TRY(wn_bind_cast_type(binder, cast->type_name, &type, &time_precision));
    WN_TRY(wn_cast(binder, type, is_try ? WN_COERCE_TRY : WN_COERCE_EXPLICIT, cast->location, expr));
    return wn_apply_time_precision(binder, time_precision, cast->location, expr);
}

static winnow_status bind_logic(const wn_scope *scope, const PgQuery__BoolExpr *node, const wn_expr **expr) {
    wn_binder *binder = scope->binder;
    if (node->boolop == PG_QUERY__BOOL_EXPR_TYPE__NOT_EXPR) {
        WN_TRY(wn_bind_condition(scope, node->args[0], "NOT", expr));
        return wn_wrap(binder, WN_EXPR_NOT, expr);
    }
    const bool is_and = node->boolop == PG_QUERY__BOOL_EXPR_TYPE__AND_EXPR;
    wn_expr_list operands = {0};
    const wn_guard guard = {scope->guard, &operands, is_and ? WN_PASS_NOT_FALSE : WN_PASS_NOT_TRUE, false};
    wn_scope guarded = *scope;
    guarded.guard = &guard;
    for (size_t i = 0; i < node->n_args; i++) {
        const wn_expr *operand;
        WN_TRY(wn_bind_condition(&guarded, node->args[i], is_and ? "AND" : "OR", &operand));
        WN_PUSH(operands, binder->arena, binder->err, operand);
    }
    return wn_make_logic(binder, is_and ? WN_EXPR_AND : WN_EXPR_OR, operands, expr);
}

/* A row is NULL when all its fields are, and NOT NULL when none is. */
static winnow_status bind_null_test(const wn_scope *scope, const PgQuery__NullTest *test, const wn_expr **expr) {
    wn_binder *binder = scope->binder;
    wn_expr_list fields = {0};
    WN_TRY(wn_bind_row(scope, test->arg, &fields));
    WN_EACH(field, fields) {
        WN_TRY(wn_settle_type(binder, field));
        WN_TRY(wn_wrap(binder, WN_EXPR_IS_NULL, field));
        if (test->nulltesttype == PG_QUERY__NULL_TEST_TYPE__IS_NOT_NULL) WN_TRY(wn_wrap(binder, WN_EXPR_NOT, field));
    }
    return wn_make_logic(binder, WN_EXPR_AND, fields, expr);
}

static winnow_status bind_boolean_test(const wn_scope *scope, const PgQuery__BooleanTest *node, const wn_expr **expr) {
    static const struct {
        const char *name;
        bool value, is_unknown, is_negated;
    } tests[] = {
        [PG_QUERY__BOOL_TEST_TYPE__IS_TRUE] = {"IS TRUE", .value = true},
        [PG_QUERY__BOOL_TEST_TYPE__IS_NOT_TRUE] = {"IS NOT TRUE", .value = true, .is_negated = true},
        [PG_QUERY__BOOL_TEST_TYPE__IS_FALSE] = {"IS FALSE"},
        [PG_QUERY__BOOL_TEST_TYPE__IS_NOT_FALSE] = {"IS NOT FALSE", .is_negated = true},
        [PG_QUERY__BOOL_TEST_TYPE__IS_UNKNOWN] = {"IS UNKNOWN", .is_unknown = true},
        [PG_QUERY__BOOL_TEST_TYPE__IS_NOT_UNKNOWN] = {"IS NOT UNKNOWN", .is_unknown = true, .is_negated = true},
    };
    const __typeof__(tests[0]) *test = &tests[node->booltesttype];
    WN_TRY(wn_bind_condition(scope, node->arg, test->name, expr));
    if (test->is_unknown) WN_TRY(wn_wrap(scope->binder, WN_EXPR_IS_NULL, expr));
    else WN_TRY(wn_wrap_is(scope->binder, test->value, expr));
    return test->is_negated ? wn_wrap(scope->binder, WN_EXPR_NOT, expr) : WINNOW_OK;
}

/* Each is a cast of now(). Those without a name are not supported. */
static const struct {
    const char *name;
    winnow_type_id type;
} clock_values[PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_SCHEMA + 1] = {
    [PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_DATE] = {"current_date", WINNOW_DATE},
    [PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_TIMESTAMP] = {"current_timestamp", WINNOW_TIMESTAMPTZ},
    [PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_LOCALTIME] = {"localtime", WINNOW_TIME},
    [PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_LOCALTIMESTAMP] = {"localtimestamp", WINNOW_TIMESTAMP},
    [PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_TIMESTAMP_N] = {"current_timestamp", WINNOW_TIMESTAMPTZ},
    [PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_LOCALTIME_N] = {"localtime", WINNOW_TIME},
    [PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_LOCALTIMESTAMP_N] = {"localtimestamp", WINNOW_TIMESTAMP},
    [PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_SCHEMA] = {"current_schema", WINNOW_TEXT},
};

static winnow_status bind_value_function(wn_binder *binder, const PgQuery__SQLValueFunction *node,
                                         const wn_expr **expr) {
    if (node->op == PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_SCHEMA) return wn_make_text(binder, "public", expr);
    if (!clock_values[node->op].name) {
        const bool is_time = node->op < PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_ROLE;
        return wn_refuse(binder, node->location,
                         is_time ? "the current time with a zone" : "the current user or database");
    }
    WN_TRY(wn_make_call(binder, (wn_call_site){"now", .position = node->location}, expr));
    WN_TRY(wn_coerce_to_id(binder, clock_values[node->op].type, expr));
    return node->typmod < 0 ? WINNOW_OK : wn_apply_time_precision(binder, node->typmod, node->location, expr);
}

static winnow_status bind_collate(const wn_scope *scope, const PgQuery__CollateClause *node, const wn_expr **expr) {
    WN_TRY(wn_bind_expr(scope, node->arg, expr));
    return wn_check_collation(scope->binder, node, (*expr)->type);
}

static winnow_status bind_by_kind(const wn_scope *scope, const wn_node *node, const wn_expr **expr) {
    wn_binder *binder = scope->binder;
    switch (node->node_case) {
    case WN_NODE(A_CONST): return wn_bind_literal(binder, node->a_const, expr);
    case WN_NODE(PARAM_REF): return wn_bind_parameter(binder, node->param_ref, expr);
    case WN_NODE(COLUMN_REF): return wn_bind_column(scope, node->column_ref, expr);
    case WN_NODE(A_EXPR): return wn_bind_operator(scope, node->a_expr, expr);
    case WN_NODE(FUNC_CALL): return wn_bind_call(scope, node->func_call, expr);
    case WN_NODE(TYPE_CAST): return bind_cast(scope, node->type_cast, expr);
    case WN_NODE(BOOL_EXPR): return bind_logic(scope, node->bool_expr, expr);
    case WN_NODE(NULL_TEST): return bind_null_test(scope, node->null_test, expr);
    case WN_NODE(BOOLEAN_TEST): return bind_boolean_test(scope, node->boolean_test, expr);
    case WN_NODE(CASE_EXPR): return wn_bind_case(scope, node->case_expr, expr);
    case WN_NODE(COALESCE_EXPR): return wn_bind_coalesce(scope, node->coalesce_expr, expr);
    case WN_NODE(MIN_MAX_EXPR): return wn_bind_extreme(scope, node->min_max_expr, expr);
    case WN_NODE(SUB_LINK): return wn_bind_subquery(scope, node->sub_link, expr);
    case WN_NODE(GROUPING_FUNC): return wn_bind_grouping_call(scope, node->grouping_func, expr);
    case WN_NODE(SQLVALUE_FUNCTION): return bind_value_function(binder, node->sqlvalue_function, expr);
    case WN_NODE(COLLATE_CLAUSE): return bind_collate(scope, node->collate_clause, expr);
    case WN_NODE(SET_TO_DEFAULT):
        return wn_fail(binder->err, "42601", wn_node_position(node), "DEFAULT is not allowed in this context");
    case WN_NODE(A_ARRAY_EXPR): return wn_refuse(binder, wn_node_position(node), "an array, except after ANY or ALL,");
    case WN_NODE(A_INDIRECTION): return wn_refuse(binder, wn_node_position(node), "a subscript or a field of a value");
    case WN_NODE(ROW_EXPR): return wn_refuse(binder, wn_node_position(node), "a row, except in a comparison,");
    case WN_NODE(NAMED_ARG_EXPR): return wn_refuse(binder, wn_node_position(node), "a named argument");
    default: return wn_refuse(binder, wn_node_position(node), "this kind of expression");
    }
}

winnow_status wn_bind_expr(const wn_scope *scope, const wn_node *node, const wn_expr **expr) {
    const wn_group_key *key = wn_scope_sees_groups(scope) ? wn_find_written_key(scope->level, node) : NULL;
    if (key) return wn_read_column(scope->binder, key->assignment.column, expr);
    WN_TRY(wn_binder_descend(scope->binder, &node->base));
    WN_TRY(bind_by_kind(scope, node, expr));
    scope->binder->depth--;
    return wn_note_written(scope, *expr);
}

winnow_status wn_bind_exprs(const wn_scope *scope, wn_nodes nodes, wn_expr_list *exprs) {
    WN_EACH(node, nodes) {
        const wn_expr *expr;
        WN_TRY(wn_bind_expr(scope, *node, &expr));
        WN_PUSH(*exprs, scope->binder->arena, scope->binder->err, expr);
    }
    return WINNOW_OK;
}

winnow_status wn_bind_condition(const wn_scope *scope, const wn_node *node, const char *construct,
                                const wn_expr **expr) {
    WN_TRY(wn_bind_expr(scope, node, expr));
    return wn_coerce_argument(scope->binder, WINNOW_BOOLEAN, construct, expr);
}

static const char *subquery_name(const PgQuery__SubLink *link) {
    if (link->sub_link_type == PG_QUERY__SUB_LINK_TYPE__EXISTS_SUBLINK) return "exists";
    if (link->sub_link_type != PG_QUERY__SUB_LINK_TYPE__EXPR_SUBLINK) return NULL;
    const PgQuery__SelectStmt *select = link->subselect->select_stmt;
    while (select->larg) select = select->larg;
    if (select->n_target_list == 0) return "column1";
    const PgQuery__ResTarget *target = select->target_list[0]->res_target;
    return *target->name ? target->name : wn_column_name_of(target->val);
}

/* The name of a column or function, which shows through casts and ELSE; otherwise NULL. */
static const char *strong_name(const wn_node *node) {
    switch (node->node_case) {
    case WN_NODE(COLUMN_REF): return wn_node_is_star(node) ? NULL : wn_last_name(WN_NODES(node->column_ref, fields));
    case WN_NODE(FUNC_CALL): return wn_last_name(WN_NODES(node->func_call, funcname));
    case WN_NODE(TYPE_CAST): return strong_name(node->type_cast->arg);
    case WN_NODE(COLLATE_CLAUSE): return strong_name(node->collate_clause->arg);
    case WN_NODE(CASE_EXPR): return node->case_expr->defresult ? strong_name(node->case_expr->defresult) : NULL;
    case WN_NODE(A_EXPR): return node->a_expr->kind == PG_QUERY__A__EXPR__KIND__AEXPR_NULLIF ? "nullif" : NULL;
    case WN_NODE(MIN_MAX_EXPR):
        return node->min_max_expr->op == PG_QUERY__MIN_MAX_OP__IS_GREATEST ? "greatest" : "least";
    case WN_NODE(COALESCE_EXPR): return "coalesce";
    case WN_NODE(GROUPING_FUNC): return "grouping";
    case WN_NODE(SQLVALUE_FUNCTION): return clock_values[node->sqlvalue_function->op].name;
    case WN_NODE(SUB_LINK): return subquery_name(node->sub_link);
    default: return NULL;
    }
}

const char *wn_column_name_of(const wn_node *node) {
    const char *name = strong_name(node);
    if (name) return name;
    if (WN_IS(node, TYPE_CAST)) return wn_last_name(WN_NODES(node->type_cast->type_name, names));
    if (WN_IS(node, COLLATE_CLAUSE)) return wn_column_name_of(node->collate_clause->arg);
    return WN_IS(node, CASE_EXPR) ? "case" : "?column?";
}
