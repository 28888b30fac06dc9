/* Constraints as plans that raise their own errors. */
#pragma once

#include "planner/sql/statements/statements.h"

typedef struct {
    const char *sqlstate;
    const char *message; /* NULL when there was no memory for it. */
    /* Optionally some columns to show after it, as "(a, b)=(1, 2)". */
    const wn_table_definition *table;
    const uint32_t *columns;
    wn_expr_list values;
} wn_violation;

/* A boolean that raises the error when it is evaluated. */
winnow_status wn_make_failure(wn_binder *binder, wn_violation failure, const wn_expr **expr);
/* Passes each row on, or fails at one for which the condition is true; at any row when that is NULL. */
winnow_status wn_plan_push_failure(wn_binder *binder, const wn_expr *condition, wn_violation failure, wn_plan **plan);
/* Joins on equal keys. */
winnow_status wn_plan_push_key_join(wn_binder *binder, wn_join_kind kind, wn_expr_list left_keys, wn_plan *right,
                                    wn_expr_list right_keys, wn_plan **plan);
/* A scan of rows that the caller holds, which have columns of these types. */
winnow_status wn_scan_given_rows(const wn_scope *scope, const wn_relation *rows, const wn_table_definition *table,
                                 const uint32_t *columns, wn_selection *selection);

/* The plan gives a value for each column of the table. */
winnow_status wn_enforce_check(const wn_scope *scope, const wn_table_definition *table, const wn_constraint *check,
                               const wn_expr *const *values, bool rows_are_new, wn_plan **plan);

/* These append a query of its own, which checks the rows that a table has against a constraint it does not have yet. */
winnow_status wn_verify_constraint(const wn_binder *model, const wn_table *table, const wn_constraint *constraint,
                                   wn_query_list *checks);
winnow_status wn_verify_not_null(const wn_binder *model, const wn_table *table, uint32_t column, wn_query_list *checks);

/* A foreign key of `table`. */
typedef struct {
    const wn_table *table;
    const wn_constraint *constraint;
} wn_reference;
typedef WN_LIST(wn_reference) wn_references;

/* Appends the foreign keys that refer to the table, its own among them. */
winnow_status wn_find_references(wn_binder *binder, const wn_table *table, wn_references *references);
/* Whether the change can give an existing row other values in these columns, or remove it. */
bool wn_change_touches(const wn_change *change, const uint32_t *columns, uint32_t count);
