/* Binding a query: SELECT, VALUES or a set operation. */
#pragma once

#include "planner/sql/expr/expression.h"

typedef struct {
    const char *name;
    const wn_expr *expr; /* Over the selection's plan. */
    const wn_node *node; /* As written; NULL for a column from a star. */
    wn_column_id star_column;
    int32_t position;
} wn_output;
typedef WN_LIST(wn_output) wn_outputs;

/* The outputs are left to the consumer to compute. It may first give types to those that are untyped, or, as EXISTS
 * does, drop them; and they are then computed only for the rows that ORDER BY and LIMIT keep. */
typedef struct {
    wn_plan *plan;
    wn_outputs outputs;
    wn_level *level;
    bool has_one_row_at_most;
} wn_selection;

winnow_status wn_bind_select(const wn_scope *outer, const PgQuery__SelectStmt *select, wn_selection *selection);

/* Names the outputs without binding them, since GROUP BY refers to them and they to it. */
winnow_status wn_list_outputs(const wn_scope *scope, wn_nodes targets, wn_outputs *outputs);
winnow_status wn_bind_output(const wn_scope *scope, const wn_output *output, const wn_expr **expr);

static inline bool wn_has_order_or_limit(const PgQuery__SelectStmt *select) {
    return select->n_sort_clause > 0 || select->limit_count || select->limit_offset;
}

/* Whether it has no clause that can follow or precede any kind of query. */
static inline bool wn_is_bare_query(const PgQuery__SelectStmt *select) {
    return !wn_has_order_or_limit(select) && !select->with_clause && select->n_locking_clause == 0;
}

/* selection.c */

winnow_status wn_selection_add(wn_binder *binder, wn_selection *selection, const char *name, const wn_expr *expr);
/* Replaces the output by a new column, and appends the assignment that computes it. */
winnow_status wn_output_compute(wn_binder *binder, wn_level *level, wn_output *output, wn_assignment_list *assignments);
/* Makes each output a column of its own, which the selection's plan defines. */
winnow_status wn_selection_project(wn_binder *binder, wn_selection *selection);
/* Projects, and lists the columns. */
winnow_status wn_selection_columns(wn_binder *binder, wn_selection *selection, wn_column_list *columns);
winnow_status wn_selection_named_columns(wn_binder *binder, wn_selection *selection, wn_named_columns *columns);
/* A selection of the columns, under the names that the query has for them. */
winnow_status wn_selection_of(wn_binder *binder, wn_level *level, wn_plan *plan, wn_column_list columns,
                              wn_selection *selection);
/* Drops duplicate rows. */
winnow_status wn_selection_distinct(wn_binder *binder, wn_selection *selection);

/* set_operation.c: ORDER BY, LIMIT and WITH are the caller's. */

winnow_status wn_bind_set_operation(const wn_scope *outer, const PgQuery__SelectStmt *select, wn_selection *selection);
winnow_status wn_check_same_width(wn_binder *binder, const char *operation, const wn_selection *first,
                                  const wn_selection *other);
/* A UNION ALL, or its recursive form, of inputs whose outputs have the same types. */
winnow_status wn_make_union(const wn_scope *scope, wn_plan_kind kind, wn_selection *inputs, uint32_t count,
                            wn_selection *selection);
/* The same, into columns that the caller has made. */
winnow_status wn_plan_union(wn_binder *binder, wn_plan_kind kind, wn_selection *inputs, uint32_t count,
                            wn_column_list columns, wn_plan **plan);

/* values.c */

/* Binds the cells of an INSERT, each to the type of its column. */
typedef struct wn_cell_binder {
    winnow_status (*bind)(const struct wn_cell_binder *self, const wn_scope *scope, const wn_node *node, uint32_t field,
                          const wn_expr **cell);
} wn_cell_binder;

/* Without a cell binder, each column takes the common type of its cells. */
winnow_status wn_bind_values(const wn_scope *outer, const PgQuery__SelectStmt *select, const wn_cell_binder *targets,
                             wn_selection *selection);
/* The cells go row by row, and have the columns' types. */
winnow_status wn_make_values(const wn_scope *scope, const wn_column_info *columns, uint32_t column_count,
                             wn_expr_list cells, wn_selection *selection);
winnow_status wn_assign_to_column(wn_binder *binder, const wn_column_definition *column, const wn_expr **expr);
