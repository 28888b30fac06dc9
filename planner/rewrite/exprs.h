/* Taking expressions apart and putting them together, as rules do. */
#pragma once

#include "planner/rewrite/planning.h"

static inline bool wn_expr_is_comparison(const wn_expr *expr, wn_comparison comparison) {
    return expr->kind == WN_EXPR_COMPARE && expr->as.comparison == comparison;
}

/* Null-safe or not. */
static inline bool wn_expr_is_equality(const wn_expr *expr) {
    return wn_expr_is_comparison(expr, WN_EQUAL) || wn_expr_is_comparison(expr, WN_NOT_DISTINCT);
}

static inline bool wn_comparison_is_less(wn_comparison comparison) {
    return comparison == WN_LESS || comparison == WN_LESS_EQUAL;
}

/* One of <, <=, > and >=. */
static inline bool wn_expr_is_inequality(const wn_expr *expr) {
    return expr->kind == WN_EXPR_COMPARE && (wn_comparison_is_less(expr->as.comparison) ||
                                             wn_comparison_is_less(wn_comparison_mirror(expr->as.comparison)));
}

static inline bool wn_expr_is_boolean(const wn_expr *expr, bool value) {
    return expr->kind == WN_EXPR_CONSTANT && !expr->as.constant.is_null && expr->as.constant.value.integer == value;
}

static inline bool wn_expr_is_never_true(const wn_expr *predicate) {
    return predicate->kind == WN_EXPR_CONSTANT && !wn_expr_is_boolean(predicate, true);
}

/* Whether no expression can tell equal values apart, as some can -0 from 0, or a month from 30 days. */
static inline bool wn_type_equals_identically(wn_type type) {
    return !wn_type_is_float(type) && type.id != WINNOW_INTERVAL;
}

bool wn_expr_list_any(wn_expr_list list, bool (*test)(const wn_expr *));

/* Whether ordinary values make it fail: a division, a cast that parses or narrows, a function with a domain.
 * Such an expression sees no row that a join written before it drops. One that only overflows may. */
bool wn_expr_needs_guard(const wn_expr *expr);

/* Whether a predicate may move down, ahead of the earlier ones that stay behind. */
static inline bool wn_predicate_may_overtake(const wn_expr *predicate, wn_expr_list staying) {
    return !wn_expr_is_volatile(predicate) && (staying.count == 0 || !wn_expr_can_fail(predicate));
}

bool wn_expr_reads_column(const wn_expr *expr, wn_column_id column);

/* Whether it reads this column and no other. */
bool wn_expr_depends_only_on(const wn_expr *expr, wn_column_id column);

typedef winnow_status wn_expr_mapper(const wn_planning *planning, const void *context, const wn_expr **expr);

/* Replaces each node, arguments first. What does not change keeps its address. */
winnow_status wn_expr_map(const wn_planning *planning, wn_expr_mapper *mapper, const void *context,
                          const wn_expr **expr);

/* NULL when the column is not assigned. */
const wn_expr *wn_assigned_expr(wn_assignment_list assignments, wn_column_id column);

/* Writes each assigned column's expression in its place. */
winnow_status wn_expr_substitute(const wn_planning *planning, wn_assignment_list assignments, const wn_expr **expr);

/* False when substituting would copy a volatile call, or give a very large expression. */
bool wn_expr_can_substitute(wn_assignment_list assignments, const wn_expr *expr);

/* Appends the operands of nested ANDs, or of nested ORs, in order. */
winnow_status wn_expr_split(const wn_planning *planning, wn_expr_kind kind, const wn_expr *expr,
                            wn_expr_list *operands);

/* Appends the conjuncts of each predicate. */
winnow_status wn_expr_split_all(const wn_planning *planning, wn_expr_list predicates, wn_expr_list *conjuncts);
/* The AND, or the OR. */
winnow_status wn_expr_combine(const wn_planning *planning, wn_expr_kind kind, wn_expr_list operands,
                              const wn_expr **expr);

winnow_status wn_expr_integer(const wn_planning *planning, winnow_type_id type, int64_t value, const wn_expr **expr);
winnow_status wn_expr_is_not_null(const wn_planning *planning, const wn_expr *value, const wn_expr **test);
winnow_status wn_expr_coalesce(const wn_planning *planning, const wn_expr *value, const wn_expr *fallback,
                               const wn_expr **expr);

/* Makes the expression NULL, without evaluating it, where the condition is not true. */
winnow_status wn_expr_only_where(const wn_planning *planning, const wn_expr *condition, const wn_expr **expr);

/* Appends the assignment of the value to a new column, and gives an expression that reads that column. */
winnow_status wn_assign_new_column(const wn_planning *planning, const wn_expr *value, wn_assignment_list *assignments,
                                   const wn_expr **column);

/* Appends the assignment to each target of the source at its place. */
winnow_status wn_assign_columns(const wn_planning *planning, wn_column_list targets, wn_column_list sources,
                                wn_assignment_list *assignments);
/* A new column with the name and type of another. */
winnow_status wn_copy_column(const wn_planning *planning, wn_column_id original, const wn_expr **column);
