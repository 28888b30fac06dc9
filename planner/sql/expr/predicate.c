/* The operator syntax of the parse tree. Rows, lists, BETWEEN and IS DISTINCT FROM reduce to comparisons and logic. */
#include "planner/sql/expr/expression.h"

#define KIND(name) PG_QUERY__A__EXPR__KIND__AEXPR_##name

enum { LONG_LIST_ROWS = 16 };

winnow_status wn_bind_row(const wn_scope *scope, const wn_node *node, wn_expr_list *fields) {
    if (!WN_IS(node, ROW_EXPR)) return wn_bind_exprs(scope, (wn_nodes){(wn_node *const *)&node, 1}, fields);
    for (size_t i = 0; i < node->row_expr->n_args; i++) {
        const wn_node *field = node->row_expr->args[i];
        if (WN_IS(field, ROW_EXPR)) return wn_refuse(scope->binder, wn_node_position(field), "a row inside a row");
    }
    return wn_bind_exprs(scope, WN_NODES(node->row_expr, args), fields);
}

/* The first pair of fields that differ decides: a < x OR (a = x AND b < y). */
static winnow_status order_rows(const wn_scope *scope, wn_comparison comparison, wn_expr_list left, wn_expr_list right,
                                int32_t position, const wn_expr **expr) {
    wn_binder *binder = scope->binder;
    if (left.count > WN_MAX_BIND_DEPTH / 4) return wn_refuse(binder, position, "ordering rows of over 250 fields");
    const wn_comparison strict = comparison == WN_LESS || comparison == WN_LESS_EQUAL ? WN_LESS : WN_GREATER;
    uint32_t index = left.count - 1;
    WN_TRY(wn_make_comparison(binder, comparison, left.items[index], right.items[index], position, expr));
    while (index-- > 0) {
        const wn_expr *a = left.items[index], *b = right.items[index], *decides, *ties;
        WN_TRY(wn_share(scope, &a));
        WN_TRY(wn_share(scope, &b));
        WN_TRY(wn_make_comparison(binder, strict, a, b, position, &decides));
        WN_TRY(wn_make_comparison(binder, WN_EQUAL, a, b, position, &ties));
        WN_TRY(wn_make_pair(binder, WN_EXPR_AND, ties, *expr, expr));
        WN_TRY(wn_make_pair(binder, WN_EXPR_OR, decides, *expr, expr));
    }
    return WINNOW_OK;
}

static winnow_status compare_fields(const wn_scope *scope, wn_comparison comparison, wn_expr_list left,
                                    wn_expr_list right, int32_t position, const wn_expr **expr) {
    wn_binder *binder = scope->binder;
    if (left.count != right.count)
        return wn_fail(binder->err, "42601", position, "unequal number of entries in row expressions");
    if (left.count == 0) return wn_fail(binder->err, "0A000", position, "cannot compare rows of zero length");
    if (left.count == 1) return wn_make_comparison(binder, comparison, left.items[0], right.items[0], position, expr);
    if (comparison != WN_EQUAL && comparison != WN_NOT_EQUAL && comparison != WN_NOT_DISTINCT)
        return order_rows(scope, comparison, left, right, position, expr);
    wn_expr_list tests = {0};
    for (uint32_t i = 0; i < left.count; i++) {
        WN_TRY(wn_make_comparison(binder, comparison, left.items[i], right.items[i], position, expr));
        WN_PUSH(tests, binder->arena, binder->err, *expr);
    }
    return wn_make_logic(binder, comparison == WN_NOT_EQUAL ? WN_EXPR_OR : WN_EXPR_AND, tests, expr);
}

winnow_status wn_compare_rows(const wn_scope *scope, const char *symbol, wn_expr_list left, wn_expr_list right,
                              int32_t position, const wn_expr **expr) {
    wn_binder *binder = scope->binder;
    wn_comparison comparison;
    if (wn_comparison_find(symbol, &comparison)) return compare_fields(scope, comparison, left, right, position, expr);
    if (left.count != 1 || right.count != 1) return wn_refuse(binder, position, "this operator on rows");
    WN_TRY(wn_make_operator(binder, symbol, left.items[0], right.items[0], position, expr));
    if ((*expr)->type.id == WINNOW_BOOLEAN) return WINNOW_OK;
    return wn_fail(binder->err, "42804", position, "operator %s must yield type boolean, not type %s", symbol,
                   wn_type_label((*expr)->type));
}

/* Binds what a row of `count` fields is compared with. */
static winnow_status bind_counterpart(const wn_scope *scope, const wn_node *node, uint32_t count,
                                      wn_expr_list *fields) {
    if (count > 1 && WN_IS(node, SUB_LINK) && node->sub_link->sub_link_type == PG_QUERY__SUB_LINK_TYPE__EXPR_SUBLINK)
        return wn_bind_row_subquery(scope, node->sub_link, fields);
    WN_TRY(wn_bind_row(scope, node, fields));
    if (count > 1 && fields->count == 1 && wn_is_untyped(fields->items[0]) && wn_expr_is_null(fields->items[0]))
        return wn_refuse(scope->binder, wn_node_position(node), "NULL as a whole row");
    return WINNOW_OK;
}

static winnow_status bind_shared_row(const wn_scope *scope, const wn_node *node, wn_expr_list *fields) {
    WN_TRY(wn_bind_row(scope, node, fields));
    WN_EACH(field, *fields) WN_TRY(wn_share(scope, field));
    return WINNOW_OK;
}

static winnow_status bind_plain(const wn_scope *scope, const PgQuery__AExpr *node, const char *symbol,
                                const wn_expr **expr) {
    if (node->lexpr && WN_IS(node->lexpr, ROW_EXPR)) {
        wn_expr_list left = {0}, right = {0};
        WN_TRY(wn_bind_row(scope, node->lexpr, &left));
        WN_TRY(bind_counterpart(scope, node->rexpr, left.count, &right));
        return wn_compare_rows(scope, symbol, left, right, node->location, expr);
    }
    const wn_expr *left = NULL, *right;
    if (node->lexpr) WN_TRY(wn_bind_expr(scope, node->lexpr, &left));
    WN_TRY(wn_bind_expr(scope, node->rexpr, &right));
    return wn_make_operator(scope->binder, symbol, left, right, node->location, expr);
}

static winnow_status bind_distinct(const wn_scope *scope, const PgQuery__AExpr *node, const wn_expr **expr) {
    wn_expr_list left = {0}, right = {0};
    WN_TRY(wn_bind_row(scope, node->lexpr, &left));
    WN_TRY(bind_counterpart(scope, node->rexpr, left.count, &right));
    WN_TRY(compare_fields(scope, WN_NOT_DISTINCT, left, right, node->location, expr));
    return node->kind == KIND(DISTINCT) ? wn_wrap(scope->binder, WN_EXPR_NOT, expr) : WINNOW_OK;
}

static winnow_status make_between(const wn_scope *scope, bool is_negated, wn_expr_list value, wn_expr_list low,
                                  wn_expr_list high, int32_t position, const wn_expr **expr) {
    const wn_expr *above, *below;
    WN_TRY(compare_fields(scope, is_negated ? WN_LESS : WN_GREATER_EQUAL, value, low, position, &above));
    WN_TRY(compare_fields(scope, is_negated ? WN_GREATER : WN_LESS_EQUAL, value, high, position, &below));
    return wn_make_pair(scope->binder, is_negated ? WN_EXPR_OR : WN_EXPR_AND, above, below, expr);
}

static winnow_status bind_between(const wn_scope *scope, const PgQuery__AExpr *node, const wn_expr **expr) {
    const bool is_negated = node->kind == KIND(NOT_BETWEEN) || node->kind == KIND(NOT_BETWEEN_SYM);
    wn_expr_list value = {0}, first = {0}, second = {0};
    WN_TRY(bind_shared_row(scope, node->lexpr, &value));
    WN_TRY(bind_shared_row(scope, node->rexpr->list->items[0], &first));
    WN_TRY(bind_shared_row(scope, node->rexpr->list->items[1], &second));
    WN_TRY(make_between(scope, is_negated, value, first, second, node->location, expr));
    if (node->kind == KIND(BETWEEN) || node->kind == KIND(NOT_BETWEEN)) return WINNOW_OK;
    const wn_expr *reversed;
    WN_TRY(make_between(scope, is_negated, value, second, first, node->location, &reversed));
    return wn_make_pair(scope->binder, is_negated ? WN_EXPR_AND : WN_EXPR_OR, *expr, reversed, expr);
}

/* As in PostgreSQL, two or more items that read no column come to one type with the value, if there is one. That is
 * why a real equals 0.1 in a list but not alone. Exact numbers compare the same either way, and stay as they are. */
static winnow_status unify_list(wn_binder *binder, const wn_expr *value, wn_expr_list items) {
    wn_expr_list members = {0};
    WN_PUSH(members, binder->arena, binder->err, value);
    WN_EACH(item, items) {
        if (!wn_expr_reads_any_column(*item)) WN_PUSH(members, binder->arena, binder->err, *item);
    }
    wn_type type = WN_UNTYPED;
    if (members.count > 2) WN_TRY(wn_common_type(binder, members.items, members.count, 1, NULL, &type));
    if (wn_type_equal(type, WN_UNTYPED)) return WINNOW_OK;
    WN_EACH(item, items) {
        if (wn_expr_reads_any_column(*item) || (wn_type_is_exact(type) && !wn_is_untyped(*item))) continue;
        WN_TRY(wn_coerce_to_id(binder, type.id, item));
    }
    return WINNOW_OK;
}

/* Moves the constant of an equality into the arguments of an IN list, if the two test the same value. */
static winnow_status absorb_equality(wn_binder *binder, const wn_expr *equality, wn_expr_list *list, bool *absorbed) {
    const wn_expr *value = equality->arguments[0];
    const wn_expr *constant = equality->arguments[1];
    wn_datum datum = constant->as.constant;
    *absorbed = wn_expr_is_constant(constant) && !datum.is_null &&
                (!list->count || wn_expr_equal(list->items[0], value)) &&
                (!wn_type_is_exact(value->type) || wn_convert_exactly(constant, value->type, &datum.value.integer));
    if (!*absorbed) return WINNOW_OK;
    if (list->count == 0) WN_PUSH(*list, binder->arena, binder->err, value);
    if (!wn_type_equal(constant->type, value->type))
        WN_TRY(wn_make_constant(binder, value->type, datum, constant->position, &constant));
    WN_PUSH(*list, binder->arena, binder->err, constant);
    return WINNOW_OK;
}

static winnow_status add_in_list(wn_binder *binder, wn_expr_list list, int32_t position, wn_expr_list *tests) {
    const wn_expr in_list = {WN_EXPR_IN_LIST, WN_TYPE(WINNOW_BOOLEAN), position, list.count, .arguments = list.items};
    const wn_expr *test;
    WN_TRY(wn_expr_create(binder->arena, in_list, &test, binder->err));
    WN_PUSH(*tests, binder->arena, binder->err, test);
    return WINNOW_OK;
}

static winnow_status make_in_list(wn_binder *binder, const wn_expr *value, wn_expr_list items, int32_t position,
                                  const wn_expr **expr) {
    WN_TRY(unify_list(binder, value, items));
    wn_expr_list list = {0}, tests = {0};
    WN_EACH(item, items) {
        bool absorbed = false;
        WN_TRY(wn_make_comparison(binder, WN_EQUAL, value, *item, position, expr));
        if (items.count > 1) WN_TRY(absorb_equality(binder, *expr, &list, &absorbed));
        if (!absorbed) WN_PUSH(tests, binder->arena, binder->err, *expr);
    }
    if (list.count > 0) WN_TRY(add_in_list(binder, list, position, &tests));
    return wn_make_logic(binder, WN_EXPR_OR, tests, expr);
}

/* A long list of rows is tested one by one, so each field that has only constants is first tested as a list of its own.
 * That is false only where the whole is. */
static winnow_status test_fields_first(wn_binder *binder, wn_expr_list value, wn_expr_list items, int32_t position,
                                       const wn_expr **expr) {
    wn_expr_list tests = {0};
    for (uint32_t field = 0; field < value.count; field++) {
        wn_expr_list list = {0};
        bool absorbed = !wn_expr_can_fail(value.items[field]);
        for (uint32_t i = field; absorbed && i < items.count; i += value.count) {
            const wn_expr *equality;
            WN_TRY(wn_make_comparison(binder, WN_EQUAL, value.items[field], items.items[i], position, &equality));
            WN_TRY(absorb_equality(binder, equality, &list, &absorbed));
        }
        if (absorbed) WN_TRY(add_in_list(binder, list, position, &tests));
    }
    WN_PUSH(tests, binder->arena, binder->err, *expr);
    return wn_make_logic(binder, WN_EXPR_AND, tests, expr);
}

static winnow_status compare_with_each(const wn_scope *scope, const char *symbol, bool is_all, wn_expr_list value,
                                       wn_expr_list items, int32_t position, const wn_expr **expr) {
    wn_binder *binder = scope->binder;
    if (value.count == 1 && wn_name_is(symbol, is_all ? "<>" : "=")) {
        WN_TRY(make_in_list(binder, value.items[0], items, position, expr));
        return is_all ? wn_negate(binder, expr) : WINNOW_OK;
    }
    wn_expr_list tests = {0};
    for (uint32_t i = 0; i < items.count; i += value.count) {
        WN_TRY(wn_compare_rows(scope, symbol, value, (wn_expr_list){items.items + i, value.count}, position, expr));
        WN_PUSH(tests, binder->arena, binder->err, *expr);
    }
    WN_TRY(wn_make_logic(binder, is_all ? WN_EXPR_AND : WN_EXPR_OR, tests, expr));
    const bool is_long_list = !is_all && wn_name_is(symbol, "=") && tests.count >= LONG_LIST_ROWS;
    return is_long_list ? test_fields_first(binder, value, items, position, expr) : WINNOW_OK;
}

static winnow_status bind_in(const wn_scope *scope, const PgQuery__AExpr *node, const char *symbol,
                             const wn_expr **expr) {
    wn_expr_list value = {0}, items = {0};
    WN_TRY(bind_shared_row(scope, node->lexpr, &value));
    wn_nodes list = WN_NODES(node->rexpr->list, items);
    WN_EACH(item, list) {
        const uint32_t before = items.count;
        WN_TRY(bind_counterpart(scope, *item, value.count, &items));
        if (items.count - before != value.count || value.count == 0) {
            return wn_fail(scope->binder->err, "42601", wn_node_position(*item),
                           "unequal number of entries in row expressions");
        }
    }
    return compare_with_each(scope, symbol, wn_name_is(symbol, "<>"), value, items, node->location, expr);
}

/* ARRAY[...], perhaps with a cast, as the list of its elements. */
static winnow_status bind_array(const wn_scope *scope, const wn_node *node, wn_expr_list *elements) {
    wn_binder *binder = scope->binder;
    const bool has_cast = WN_IS(node, TYPE_CAST) && node->type_cast->type_name->n_array_bounds > 0 &&
                          node->type_cast->type_name->type_oid != WN_ADDITION_MARK;
    const wn_node *array = has_cast ? node->type_cast->arg : node;
    if (!WN_IS(array, A_ARRAY_EXPR))
        return wn_refuse(binder, wn_node_position(node), "ANY or ALL of anything but a subquery or ARRAY[...]");
    WN_TRY(wn_bind_exprs(scope, WN_NODES(array->a_array_expr, elements), elements));
    if (!has_cast && elements->count == 0)
        return wn_fail(binder->err, "42P18", array->a_array_expr->location, "cannot determine type of empty array");
    if (!has_cast) return wn_unify(binder, elements->items, elements->count, 1, "ARRAY");
    PgQuery__TypeName name = *node->type_cast->type_name;
    name.n_array_bounds = 0;
    wn_type type;
    WN_TRY(wn_bind_type(binder, &name, &type));
    WN_EACH(element, *elements) WN_TRY(wn_cast(binder, type, WN_COERCE_EXPLICIT, node->type_cast->location, element));
    return WINNOW_OK;
}

static winnow_status bind_quantified(const wn_scope *scope, const PgQuery__AExpr *node, const char *symbol,
                                     const wn_expr **expr) {
    const wn_expr *value;
    wn_expr_list elements = {0};
    WN_TRY(wn_bind_expr(scope, node->lexpr, &value));
    WN_TRY(wn_share(scope, &value));
    WN_TRY(bind_array(scope, node->rexpr, &elements));
    return compare_with_each(scope, symbol, node->kind == KIND(OP_ALL), (wn_expr_list){&value, 1}, elements,
                             node->location, expr);
}

winnow_status wn_bind_operator(const wn_scope *scope, const PgQuery__AExpr *node, const wn_expr **expr) {
    const char *symbol;
    WN_TRY(wn_builtin_name(scope->binder, WN_NODES(node, name), node->location, &symbol));
    switch (node->kind) {
    case KIND(OP):
    case KIND(LIKE):
    case KIND(ILIKE):
    case KIND(SIMILAR): return bind_plain(scope, node, symbol, expr);
    case KIND(OP_ANY):
    case KIND(OP_ALL): return bind_quantified(scope, node, symbol, expr);
    case KIND(DISTINCT):
    case KIND(NOT_DISTINCT): return bind_distinct(scope, node, expr);
    case KIND(NULLIF): return wn_bind_nullif(scope, node, expr);
    case KIND(IN): return bind_in(scope, node, symbol, expr);
    case KIND(BETWEEN):
    case KIND(NOT_BETWEEN):
    case KIND(BETWEEN_SYM):
    case KIND(NOT_BETWEEN_SYM): return bind_between(scope, node, expr);
    default: return wn_refuse(scope->binder, node->location, "this operator");
    }
}
