/* GROUP BY. Expressions are bound over the rows of FROM, and then regrouped: made to read the grouping's columns. */
#pragma once

#include "planner/sql/query/select.h"

/* group_by.c */

winnow_status wn_bind_group_by(const wn_scope *scope, const PgQuery__SelectStmt *select, wn_outputs outputs);
winnow_status wn_bind_grouping_call(const wn_scope *scope, const PgQuery__GroupingFunc *call, const wn_expr **expr);
/* Gives the index of the key that the expression is, after adding one if there is none. */
winnow_status wn_add_group_key(const wn_scope *scope, wn_group_key key, const char *name, uint32_t *index);
bool wn_group_set_contains(wn_group_set set, uint32_t key);

/* regroup.c */

/* Does nothing where the scope sees rows. A column that is not grouped stays, and is noted in the level. */
winnow_status wn_regroup(const wn_scope *scope, const wn_expr **expr);
/* For a column of the owner's level that one of its subqueries reads. */
winnow_status wn_regroup_outer_column(const wn_scope *owner, const wn_expr **expr);
/* The key that is this very node, or that is opaque and spelled like it; otherwise NULL. */
const wn_group_key *wn_find_written_key(wn_level *level, const wn_node *node);
/* For each expression that is bound from a node of its own. */
winnow_status wn_note_written(const wn_scope *scope, const wn_expr *expr);
bool wn_has_key_of_kind(wn_level *level, wn_expr_kind kind);
/* The scope of the innermost level that has been read since `first_read`, or else this one. The reads were part of an
 * aggregate of that level, so what they noted there as not grouped is forgotten. */
winnow_status wn_find_grouping_owner(const wn_scope *scope, uint32_t first_read, int32_t position, wn_scope *owner);

/* grouping_plan.c */

/* Fails if a column that is not grouped was used. */
winnow_status wn_plan_push_grouping(const wn_scope *scope, wn_plan **plan);
