/* Binding expressions. A result may still be untyped, and still reads rows where its scope sees groups. */
#pragma once

#include "planner/sql/expr/literal.h"
#include "planner/sql/expr/types.h"
#include "planner/sql/scope.h"

winnow_status wn_bind_expr(const wn_scope *scope, const wn_node *node, const wn_expr **expr);
/* Appends to the list. */
winnow_status wn_bind_exprs(const wn_scope *scope, wn_nodes nodes, wn_expr_list *exprs);
/* The construct is named if the expression is not boolean. */
winnow_status wn_bind_condition(const wn_scope *scope, const wn_node *node, const char *construct,
                                const wn_expr **expr);
/* The name that PostgreSQL gives a result column without an alias. */
const char *wn_column_name_of(const wn_node *node);

/* Building: logic.c */

winnow_status wn_make_logic(wn_binder *binder, wn_expr_kind kind, wn_expr_list operands, const wn_expr **expr);
winnow_status wn_make_pair(wn_binder *binder, wn_expr_kind kind, const wn_expr *left, const wn_expr *right,
                           const wn_expr **expr);
/* Wraps the expression in NOT or IS NULL. */
winnow_status wn_wrap(wn_binder *binder, wn_expr_kind kind, const wn_expr **expr);
winnow_status wn_wrap_not_null(wn_binder *binder, const wn_expr **expr);
/* Replaces a boolean by whether it is that value, which is never NULL. */
winnow_status wn_wrap_is(wn_binder *binder, bool value, const wn_expr **expr);
/* The results have one type. Without `otherwise` it is NULL. */
winnow_status wn_make_if(wn_binder *binder, const wn_expr *condition, const wn_expr *then, const wn_expr *otherwise,
                         const wn_expr **expr);
/* Whether a row reaches the scope's expression, regrouped; NULL when all may, or when that cannot be asked twice. */
winnow_status wn_guard_condition(const wn_scope *scope, bool only_promised, const wn_expr **condition);
/* Replaces the expression by a column that holds it for the rows that reach it. */
winnow_status wn_compute_in_step(const wn_scope *scope, const wn_expr **expr);
/* Readies an operand that is about to be used several times. Walks over expressions visit each use, so a large operand
 * becomes a column, or nesting would multiply their work. */
winnow_status wn_share(const wn_scope *scope, const wn_expr **expr);

/* Conditionals: conditional.c */

winnow_status wn_bind_case(const wn_scope *scope, const PgQuery__CaseExpr *node, const wn_expr **expr);
winnow_status wn_bind_coalesce(const wn_scope *scope, const PgQuery__CoalesceExpr *node, const wn_expr **expr);
winnow_status wn_bind_extreme(const wn_scope *scope, const PgQuery__MinMaxExpr *node, const wn_expr **expr);
winnow_status wn_bind_nullif(const wn_scope *scope, const PgQuery__AExpr *node, const wn_expr **expr);

/* Operators: operator.c */

/* `left` is NULL for a prefix operator. */
winnow_status wn_make_operator(wn_binder *binder, const char *symbol, const wn_expr *left, const wn_expr *right,
                               int32_t position, const wn_expr **expr);
winnow_status wn_make_comparison(wn_binder *binder, wn_comparison comparison, const wn_expr *left, const wn_expr *right,
                                 int32_t position, const wn_expr **expr);
bool wn_comparison_find(const char *symbol, wn_comparison *comparison);
/* Replaces a boolean by its opposite, as a comparison where it was one. */
winnow_status wn_negate(wn_binder *binder, const wn_expr **expr);

/* Predicates over rows and lists: predicate.c */

winnow_status wn_bind_operator(const wn_scope *scope, const PgQuery__AExpr *node, const wn_expr **expr);
/* The fields of a row constructor, or else the one value. */
winnow_status wn_bind_row(const wn_scope *scope, const wn_node *node, wn_expr_list *fields);
/* For rows of the same length. One field may use any operator that gives a boolean. */
winnow_status wn_compare_rows(const wn_scope *scope, const char *symbol, wn_expr_list left, wn_expr_list right,
                              int32_t position, const wn_expr **expr);

/* Subqueries: subquery.c */

winnow_status wn_bind_subquery(const wn_scope *scope, const PgQuery__SubLink *link, const wn_expr **expr);
/* For a subquery in parentheses that gives one row: appends its columns. */
winnow_status wn_bind_row_subquery(const wn_scope *scope, const PgQuery__SubLink *link, wn_expr_list *fields);
