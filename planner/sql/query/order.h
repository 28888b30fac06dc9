/* DISTINCT, ORDER BY and LIMIT. */
#pragma once

#include "planner/sql/query/select.h"

typedef struct {
    uint32_t output;
    bool descending, nulls_first;
} wn_output_order;

/* Keys that are not in the select list follow it among the selection's outputs, until the ordering is applied. */
typedef struct {
    uint32_t visible_count;
    WN_LIST(wn_output_order) order;
    WN_LIST(uint32_t) distinct_on;
    bool is_distinct;
} wn_ordering;

winnow_status wn_bind_ordering(const wn_scope *scope, const PgQuery__SelectStmt *select, wn_selection *selection,
                               wn_ordering *ordering);
/* Also binds and applies LIMIT and OFFSET. */
winnow_status wn_apply_ordering(const wn_scope *scope, const PgQuery__SelectStmt *select, wn_ordering *ordering,
                                wn_selection *selection);

/* The output that an item of ORDER BY, GROUP BY or DISTINCT ON names or numbers; NULL when it is an expression. */
winnow_status wn_find_output(wn_binder *binder, wn_outputs outputs, const wn_node *node, const char *clause,
                             const wn_output **output);

/* For an ORDER BY of plain expressions, as in an aggregate or a window. */
winnow_status wn_bind_sort_keys(const wn_scope *scope, wn_nodes items, wn_sort_key_list *keys);
