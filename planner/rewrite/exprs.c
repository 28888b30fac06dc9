/* Taking expressions apart and putting them together, as rules do. */
#include "planner/rewrite/exprs.h"

/* Projections that each read the one below twice would otherwise double an expression at every step. */
enum { MAX_SUBSTITUTED_NODES = 256 };

bool wn_expr_list_any(wn_expr_list list, bool (*test)(const wn_expr *)) {
    WN_EACH(listed, list) {
        if (test(*listed)) return true;
    }
    return false;
}

static bool node_needs_guard(const wn_expr *expr) {
    if (expr->kind == WN_EXPR_CALL)
        return !expr->as.function->routine && !expr->as.function->never_fails && wn_type_is_float(expr->type);
    if (expr->kind == WN_EXPR_CAST) {
        const bool parses = wn_type_is_string(expr->arguments[0]->type);
        return (parses || wn_type_is_exact(expr->type)) && wn_expr_can_fail(expr);
    }
    if (expr->kind != WN_EXPR_ARITHMETIC) return false;
    if (expr->as.arithmetic != WN_DIVIDE && expr->as.arithmetic != WN_MODULO) return false;
    const wn_expr *divisor = expr->arguments[1];
    if (divisor->kind != WN_EXPR_CONSTANT) return true;
    const wn_value value = divisor->as.constant.value;
    return wn_type_is_float(divisor->type) ? value.real == 0 : value.integer == 0;
}

bool wn_expr_needs_guard(const wn_expr *expr) {
    return node_needs_guard(expr) || wn_expr_list_any(wn_expr_arguments(expr), wn_expr_needs_guard);
}

bool wn_expr_reads_column(const wn_expr *expr, wn_column_id column) {
    for (uint32_t i = 0; i < expr->argument_count; i++) {
        if (wn_expr_reads_column(expr->arguments[i], column)) return true;
    }
    return wn_expr_is_column(expr, column);
}

bool wn_expr_depends_only_on(const wn_expr *expr, wn_column_id column) {
    const wn_expr *only = wn_expr_only_column(expr);
    return only && only->as.column == column;
}

winnow_status wn_expr_map(const wn_planning *planning, wn_expr_mapper *mapper, const void *context,
                          const wn_expr **expr) {
    const wn_expr *original = *expr;
    for (uint32_t i = 0; i < original->argument_count; i++) {
        const wn_expr *argument = original->arguments[i];
        WN_TRY(wn_expr_map(planning, mapper, context, &argument));
        if (argument == original->arguments[i]) continue;
        if (*expr == original) WN_TRY(wn_expr_create(planning->arena, *original, expr, planning->err));
        wn_expr_arguments(*expr).items[i] = argument; /* Nothing shares the copy yet. */
    }
    return mapper(planning, context, expr);
}

const wn_expr *wn_assigned_expr(wn_assignment_list assignments, wn_column_id column) {
    WN_EACH(assignment, assignments) {
        if (assignment->column == column) return assignment->expr;
    }
    return NULL;
}

static winnow_status substitute_node(const wn_planning *planning, const void *context, const wn_expr **expr) {
    (void)planning;
    if ((*expr)->kind != WN_EXPR_COLUMN) return WINNOW_OK;
    const wn_expr *assigned = wn_assigned_expr(*(const wn_assignment_list *)context, (*expr)->as.column);
    if (assigned) *expr = assigned;
    return WINNOW_OK;
}

winnow_status wn_expr_substitute(const wn_planning *planning, wn_assignment_list assignments, const wn_expr **expr) {
    return wn_expr_map(planning, substitute_node, &assignments, expr);
}

static bool substitutes_within(wn_assignment_list assignments, const wn_expr *expr, uint32_t *budget) {
    if (expr->kind == WN_EXPR_COLUMN) {
        const wn_expr *assigned = wn_assigned_expr(assignments, expr->as.column);
        return !assigned || (wn_expr_fits(assigned, budget) && !wn_expr_is_volatile(assigned));
    }
    for (uint32_t i = 0; i < expr->argument_count; i++) {
        if (!substitutes_within(assignments, expr->arguments[i], budget)) return false;
    }
    return true;
}

bool wn_expr_can_substitute(wn_assignment_list assignments, const wn_expr *expr) {
    uint32_t budget = MAX_SUBSTITUTED_NODES;
    return substitutes_within(assignments, expr, &budget);
}

winnow_status wn_expr_split(const wn_planning *planning, wn_expr_kind kind, const wn_expr *expr,
                            wn_expr_list *operands) {
    if (expr->kind != kind) {
        if (!wn_expr_is_boolean(expr, kind == WN_EXPR_AND)) WN_APPEND(planning, *operands, expr);
        return WINNOW_OK;
    }
    for (uint32_t i = 0; i < expr->argument_count; i++) {
        WN_TRY(wn_expr_split(planning, kind, expr->arguments[i], operands));
    }
    return WINNOW_OK;
}

winnow_status wn_expr_split_all(const wn_planning *planning, wn_expr_list predicates, wn_expr_list *conjuncts) {
    WN_EACH(predicate, predicates) WN_TRY(wn_expr_split(planning, WN_EXPR_AND, *predicate, conjuncts));
    return WINNOW_OK;
}

winnow_status wn_expr_combine(const wn_planning *planning, wn_expr_kind kind, wn_expr_list operands,
                              const wn_expr **expr) {
    return wn_expr_logic(planning->arena, kind, operands.items, operands.count, expr, planning->err);
}

winnow_status wn_expr_integer(const wn_planning *planning, winnow_type_id type, int64_t value, const wn_expr **expr) {
    return wn_expr_constant(planning->arena, WN_TYPE(type), (wn_datum){.value.integer = value}, expr, planning->err);
}

winnow_status wn_expr_is_not_null(const wn_planning *planning, const wn_expr *value, const wn_expr **test) {
    WN_TRY(wn_expr_logic(planning->arena, WN_EXPR_IS_NULL, &value, 1, &value, planning->err));
    return wn_expr_logic(planning->arena, WN_EXPR_NOT, &value, 1, test, planning->err);
}

winnow_status wn_expr_coalesce(const wn_planning *planning, const wn_expr *value, const wn_expr *fallback,
                               const wn_expr **expr) {
    const wn_expr *const arguments[] = {value, fallback};
    const wn_expr coalesce = {WN_EXPR_COALESCE, value->type, WN_NO_POSITION, 2, arguments};
    return wn_expr_create(planning->arena, coalesce, expr, planning->err);
}

winnow_status wn_expr_only_where(const wn_planning *planning, const wn_expr *condition, const wn_expr **expr) {
    const wn_expr *arguments[] = {condition, *expr, NULL};
    WN_TRY(wn_expr_constant(planning->arena, (*expr)->type, (wn_datum){.is_null = true}, &arguments[2], planning->err));
    const wn_expr guarded = {WN_EXPR_CASE, (*expr)->type, (*expr)->position, 3, arguments};
    return wn_expr_create(planning->arena, guarded, expr, planning->err);
}

winnow_status wn_assign_new_column(const wn_planning *planning, const wn_expr *value, wn_assignment_list *assignments,
                                   const wn_expr **column) {
    wn_query *query = planning->query;
    const char *name = value->kind == WN_EXPR_COLUMN ? query->columns.items[value->as.column].name : "expr";
    wn_column_id id;
    WN_TRY(wn_query_add_column(query, name, value->type, &id, planning->err));
    WN_APPEND(planning, *assignments, (wn_assignment){id, value});
    return wn_query_column_expr(query, id, column, planning->err);
}

winnow_status wn_assign_columns(const wn_planning *planning, wn_column_list targets, wn_column_list sources,
                                wn_assignment_list *assignments) {
    for (uint32_t i = 0; i < targets.count; i++) {
        wn_assignment assignment = {targets.items[i]};
        WN_TRY(wn_query_column_expr(planning->query, sources.items[i], &assignment.expr, planning->err));
        WN_APPEND(planning, *assignments, assignment);
    }
    return WINNOW_OK;
}

winnow_status wn_copy_column(const wn_planning *planning, wn_column_id original, const wn_expr **column) {
    const wn_column_info info = planning->query->columns.items[original];
    wn_column_id id;
    WN_TRY(wn_query_add_column(planning->query, info.name, info.type, &id, planning->err));
    return wn_query_column_expr(planning->query, id, column, planning->err);
}
