/* FROM. Each part adds its items to the scope's level, and gives a plan that defines their columns. */
#pragma once

#include "planner/sql/query/select.h"

winnow_status wn_bind_from(const wn_scope *scope, wn_nodes list, wn_plan **plan);

/* One side of a join. */
typedef struct {
    wn_plan *plan;
    uint32_t first_item, end_item;
    wn_column_id first_column; /* It defines no column before this one. */
    uint32_t first_read, working_table_scans;
} wn_from_side;

winnow_status wn_bind_from_side(const wn_scope *scope, const wn_node *node, wn_from_side *side);
/* Replaces the side by its product with the items. */
winnow_status wn_join_from_list(const wn_scope *scope, wn_nodes list, wn_from_side *left);

/* join.c */

winnow_status wn_bind_join(const wn_scope *scope, const PgQuery__JoinExpr *node, wn_plan **plan);
/* Replaces the left side by its product with the right, which was bound just after it. */
winnow_status wn_cross_join(const wn_scope *scope, wn_from_side *left, const wn_from_side *right);
