/* Reducing the right input of a mark, semi or anti join to a row or two for each key. */
#pragma once

#include "planner/rewrite/plans.h"

/* Whether the expression can be computed for every right row, whatever it matches. */
bool wn_is_right_value(const wn_plan *join, const wn_expr *value);

/* Whether each condition, but for an optional exception, equates such a value with one of the left input. */
bool wn_join_has_only_keys(const wn_plan *join, const wn_expr *const *exception);

/* A guess at whether each key has so many right rows that a left row should not be compared with them all. */
winnow_status wn_join_has_many_partners(const wn_planning *planning, const wn_plan *join, bool *result);

/* Groups the right input by the join's keys and by whether `value` is NULL, which becomes the column `is_null`. */
winnow_status wn_group_right_by_keys(const wn_planning *planning, wn_plan *join, const wn_expr *value,
                                     const wn_expr **is_null);
