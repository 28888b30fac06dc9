/* Reducing the right input of a mark, semi or anti join to a row or two for each key. */
#pragma once

#include "planner/rewrite/plans.h"

/* Whether the expression can be computed for every right row, whatever it matches. */
bool wn_is_right_value(const wn_plan *join, const wn_expr *value);

/* Whether each condition equates such a value with one of the left input. */
bool wn_join_has_only_keys(const wn_plan *join);

/* Groups the right input by the join's keys and by whether `value` is NULL, which becomes the column `is_null`. */
winnow_status wn_group_right_by_keys(const wn_planning *planning, wn_plan *join, const wn_expr *value,
                                     const wn_expr **is_null);
