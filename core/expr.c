/* Building expressions, and asking what they are. */
#include "core/expr.h"

#include "core/order.h"

winnow_status wn_expr_create(wn_arena *arena, wn_expr prototype, const wn_expr **expr, winnow_error *err) {
    wn_expr *created;
    const wn_expr **arguments;
    WN_NEW_RAW(created, 1, arena, err);
    WN_NEW_RAW(arguments, prototype.argument_count, arena, err);
    for (uint32_t i = 0; i < prototype.argument_count; i++) arguments[i] = prototype.arguments[i];
    *created = prototype;
    created->arguments = arguments;
    *expr = created;
    return WINNOW_OK;
}

winnow_status wn_expr_constant(wn_arena *arena, wn_type type, wn_datum value, const wn_expr **expr, winnow_error *err) {
    const wn_expr constant = {WN_EXPR_CONSTANT, type, WN_NO_POSITION, .as.constant = value};
    return wn_expr_create(arena, constant, expr, err);
}

winnow_status wn_expr_column(wn_arena *arena, wn_type type, wn_column_id column, const wn_expr **expr,
                             winnow_error *err) {
    return wn_expr_create(arena, (wn_expr){WN_EXPR_COLUMN, type, WN_NO_POSITION, .as.column = column}, expr, err);
}

winnow_status wn_expr_compare(wn_arena *arena, wn_comparison comparison, const wn_expr *left, const wn_expr *right,
                              const wn_expr **expr, winnow_error *err) {
    const wn_expr *const arguments[] = {left, right};
    const wn_expr compare = {WN_EXPR_COMPARE, WN_TYPE(WINNOW_BOOLEAN),    left->position, 2,
                             arguments,       .as.comparison = comparison};
    return wn_expr_create(arena, compare, expr, err);
}

winnow_status wn_expr_cast(wn_arena *arena, const wn_expr *operand, wn_type type, const wn_expr **expr,
                           winnow_error *err) {
    *expr = operand;
    if (wn_type_equal(operand->type, type)) return WINNOW_OK;
    const wn_expr cast = {WN_EXPR_CAST, type, operand->position, 1, &operand, .as.cast = WN_CAST_EXPLICIT};
    return wn_expr_create(arena, cast, expr, err);
}

winnow_status wn_expr_logic(wn_arena *arena, wn_expr_kind kind, const wn_expr *const *operands, uint32_t count,
                            const wn_expr **expr, winnow_error *err) {
    const wn_type boolean = WN_TYPE(WINNOW_BOOLEAN);
    if (count == 0)
        return wn_expr_constant(arena, boolean, (wn_datum){.value.integer = kind == WN_EXPR_AND}, expr, err);
    if (count == 1 && (kind == WN_EXPR_AND || kind == WN_EXPR_OR)) {
        *expr = operands[0];
        return WINNOW_OK;
    }
    return wn_expr_create(arena, (wn_expr){kind, boolean, operands[0]->position, count, .arguments = operands}, expr,
                          err);
}

wn_comparison wn_comparison_mirror(wn_comparison comparison) {
    static const wn_comparison mirrors[] = {
        [WN_EQUAL] = WN_EQUAL,
        [WN_NOT_EQUAL] = WN_NOT_EQUAL,
        [WN_NOT_DISTINCT] = WN_NOT_DISTINCT,
        [WN_LESS] = WN_GREATER,
        [WN_LESS_EQUAL] = WN_GREATER_EQUAL,
        [WN_GREATER] = WN_LESS,
        [WN_GREATER_EQUAL] = WN_LESS_EQUAL,
    };
    return mirrors[comparison];
}

wn_comparison wn_comparison_opposite(wn_comparison comparison) {
    static const wn_comparison opposites[] = {
        [WN_EQUAL] = WN_NOT_EQUAL,    [WN_NOT_EQUAL] = WN_EQUAL,    [WN_LESS] = WN_GREATER_EQUAL,
        [WN_LESS_EQUAL] = WN_GREATER, [WN_GREATER] = WN_LESS_EQUAL, [WN_GREATER_EQUAL] = WN_LESS,
    };
    WN_ASSERT(comparison != WN_NOT_DISTINCT);
    return opposites[comparison];
}

/* Stricter than SQL's equality: -0 and 0, or 30 days and a month, print differently. */
static bool same_constant(wn_layout layout, wn_datum a, wn_datum b) {
    if (a.is_null || b.is_null) return a.is_null == b.is_null;
    if (layout == WN_LAYOUT_TEXT) return wn_text_equal(a.value.text, b.value.text);
    if (layout == WN_LAYOUT_F64) return (uint64_t)a.value.integer == (uint64_t)b.value.integer;
    return a.value.integer == b.value.integer;
}

static bool same_node(const wn_expr *a, const wn_expr *b) {
    switch (a->kind) {
    case WN_EXPR_CONSTANT: return same_constant(wn_type_layout(a->type), a->as.constant, b->as.constant);
    case WN_EXPR_COLUMN: return a->as.column == b->as.column;
    case WN_EXPR_COMPARE: return a->as.comparison == b->as.comparison;
    case WN_EXPR_ARITHMETIC: return a->as.arithmetic == b->as.arithmetic;
    case WN_EXPR_CAST: return a->as.cast == b->as.cast;
    case WN_EXPR_CALL: return a->as.function == b->as.function && a->as.function->volatility != WN_VOLATILE;
    case WN_EXPR_AND:
    case WN_EXPR_OR:
    case WN_EXPR_NOT:
    case WN_EXPR_IS_NULL:
    case WN_EXPR_IN_LIST:
    case WN_EXPR_CASE:
    case WN_EXPR_COALESCE: return true;
    }
    WN_UNREACHABLE();
}

bool wn_expr_equal(const wn_expr *a, const wn_expr *b) {
    if (a == b) return true;
    if (a->kind != b->kind || a->argument_count != b->argument_count) return false;
    if (!wn_type_equal(a->type, b->type) || !same_node(a, b)) return false;
    for (uint32_t i = 0; i < a->argument_count; i++) {
        if (!wn_expr_equal(a->arguments[i], b->arguments[i])) return false;
    }
    return true;
}

bool wn_optional_exprs_equal(const wn_expr *a, const wn_expr *b) { return a && b ? wn_expr_equal(a, b) : a == b; }

bool wn_expr_lists_equal(wn_expr_list a, wn_expr_list b) {
    for (uint32_t i = 0; i < a.count && a.count == b.count; i++) {
        if (!wn_expr_equal(a.items[i], b.items[i])) return false;
    }
    return a.count == b.count;
}

uint32_t wn_expr_list_find(wn_expr_list list, const wn_expr *expr) {
    uint32_t index = 0;
    while (index < list.count && !wn_expr_equal(list.items[index], expr)) index++;
    return index;
}

bool wn_expr_fits(const wn_expr *expr, uint32_t *room) {
    for (uint32_t i = 0; i < expr->argument_count; i++) {
        if (*room == 0) return false;
        --*room;
        if (!wn_expr_fits(expr->arguments[i], room)) return false;
    }
    return true;
}

bool wn_expr_is_strict(const wn_expr *expr) {
    switch (expr->kind) {
    case WN_EXPR_COMPARE: return expr->as.comparison != WN_NOT_DISTINCT;
    case WN_EXPR_CALL: return !expr->as.function->accepts_null;
    case WN_EXPR_ARITHMETIC:
    case WN_EXPR_NOT:
    case WN_EXPR_IN_LIST:
    case WN_EXPR_CAST: return true;
    case WN_EXPR_CONSTANT:
    case WN_EXPR_COLUMN:
    case WN_EXPR_AND:
    case WN_EXPR_OR:
    case WN_EXPR_IS_NULL:
    case WN_EXPR_CASE:
    case WN_EXPR_COALESCE: return false;
    }
    WN_UNREACHABLE();
}

static bool any_node(const wn_expr *expr, bool (*test)(const wn_expr *)) {
    for (uint32_t i = 0; i < expr->argument_count; i++) {
        if (any_node(expr->arguments[i], test)) return true;
    }
    return test(expr);
}

static bool node_is_column(const wn_expr *expr) { return expr->kind == WN_EXPR_COLUMN; }

bool wn_expr_reads_any_column(const wn_expr *expr) { return any_node(expr, node_is_column); }

static bool node_is_volatile(const wn_expr *expr) {
    return expr->kind == WN_EXPR_CALL && expr->as.function->volatility == WN_VOLATILE;
}

bool wn_expr_is_volatile(const wn_expr *expr) { return any_node(expr, node_is_volatile); }

static bool node_is_unshippable(const wn_expr *expr) {
    return expr->kind == WN_EXPR_CALL && expr->as.function->is_unshippable;
}

static bool node_is_user_call(const wn_expr *expr) { return expr->kind == WN_EXPR_CALL && expr->as.function->routine; }

static bool node_is_observable(const wn_expr *expr) {
    return expr->kind == WN_EXPR_CALL && expr->as.function->is_observable;
}

static bool node_has_effect(const wn_expr *expr) { return node_is_user_call(expr) && node_is_volatile(expr); }

bool wn_expr_is_unshippable(const wn_expr *expr) { return any_node(expr, node_is_unshippable); }
bool wn_expr_calls_user_function(const wn_expr *expr) { return any_node(expr, node_is_user_call); }
bool wn_expr_is_observable(const wn_expr *expr) { return any_node(expr, node_is_observable); }
bool wn_expr_has_effect(const wn_expr *expr) { return any_node(expr, node_has_effect); }

static bool node_is_stable(const wn_expr *expr) {
    return expr->kind == WN_EXPR_CALL && expr->as.function->volatility == WN_STABLE;
}

bool wn_expr_has_stable_call(const wn_expr *expr) { return any_node(expr, node_is_stable); }

static bool cast_can_fail(wn_type from, wn_type to) {
    if (wn_type_is_string(to)) return to.length != 0;
    if (!wn_type_is_numeric(from) || !wn_type_is_numeric(to)) return true;
    if (wn_type_is_float(to)) return from.id == WINNOW_DOUBLE;
    if (wn_type_is_float(from) || to.scale < from.scale) return true;
    return wn_type_range(from).max > wn_type_range(to).max / wn_power_of_ten((uint32_t)(to.scale - from.scale));
}

static bool call_can_fail(const wn_expr *call) {
    const wn_function *function = call->as.function;
    if (!function->never_fails_with) return !function->never_fails;
    wn_type types[WN_MAX_SIGNATURE];
    const wn_datum *constants[WN_MAX_SIGNATURE];
    for (uint32_t i = 0; i < function->argument_count; i++) {
        types[i] = call->arguments[i]->type;
        constants[i] = call->arguments[i]->kind == WN_EXPR_CONSTANT ? &call->arguments[i]->as.constant : NULL;
    }
    return !function->never_fails_with(types, constants);
}

static bool node_can_fail(const wn_expr *expr) {
    if (expr->kind == WN_EXPR_CALL) return call_can_fail(expr);
    if (expr->kind == WN_EXPR_CAST)
        return expr->as.cast != WN_CAST_TRY && cast_can_fail(expr->arguments[0]->type, expr->type);
    return expr->kind == WN_EXPR_ARITHMETIC;
}

bool wn_expr_can_fail(const wn_expr *expr) { return any_node(expr, node_can_fail); }

static bool reads_one_column(const wn_expr *expr, const wn_expr **column) {
    if (expr->kind == WN_EXPR_COLUMN) {
        if (!*column) *column = expr;
        return (*column)->as.column == expr->as.column;
    }
    for (uint32_t i = 0; i < expr->argument_count; i++) {
        if (!reads_one_column(expr->arguments[i], column)) return false;
    }
    return true;
}

const wn_expr *wn_expr_only_column(const wn_expr *expr) {
    const wn_expr *column = NULL;
    return reads_one_column(expr, &column) ? column : NULL;
}

bool wn_column_list_contains(wn_column_list columns, wn_column_id column) {
    WN_EACH(listed, columns) {
        if (*listed == column) return true;
    }
    return false;
}

winnow_status wn_expr_collect_columns(wn_arena *arena, const wn_expr *expr, wn_column_list *columns,
                                      winnow_error *err) {
    if (expr->kind == WN_EXPR_COLUMN && !wn_column_list_contains(*columns, expr->as.column)) {
        WN_PUSH(*columns, arena, err, expr->as.column);
    }
    for (uint32_t i = 0; i < expr->argument_count; i++) {
        WN_TRY(wn_expr_collect_columns(arena, expr->arguments[i], columns, err));
    }
    return WINNOW_OK;
}
