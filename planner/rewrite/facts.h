/* What can be proved of a plan's rows, from its structure and from exact facts of the snapshot. False means unknown. */
#pragma once

#include "planner/rewrite/plans.h"

bool wn_plan_gives_one_row(const wn_plan *plan);

/* Whether the expression is NULL wherever all of the plan's columns are. */
bool wn_is_null_when_padded(const wn_expr *expr, const wn_plan *plan);

/* A predicate on the relation alone that cannot fail, and is true wherever the expression is; NULL if none is found. */
winnow_status wn_expr_weaken(const wn_planning *planning, const wn_expr *expr, const wn_plan *relation,
                             const wn_expr **implied);

winnow_status wn_prove_not_null(const wn_planning *planning, const wn_plan *plan, const wn_expr *expr, bool *is_proved);
winnow_status wn_prove_mark_not_null(const wn_planning *planning, const wn_plan *join, bool *is_proved);

/* Whether rows that agree on the `known` expressions agree on `wanted`, or, if that is NULL, are the same row. */
winnow_status wn_prove_determined(const wn_planning *planning, const wn_plan *plan, wn_expr_list known,
                                  const wn_expr *wanted, bool *is_proved);

/* Nodes of the plan such that rows which agree on the `known` expressions hold the same row of that node. */
winnow_status wn_find_identified(const wn_planning *planning, const wn_plan *plan, wn_expr_list known,
                                 wn_plan_list *identified);

/* Whether no left row of the join matches two right rows. */
winnow_status wn_prove_one_match(const wn_planning *planning, const wn_plan *join, bool *is_proved);
