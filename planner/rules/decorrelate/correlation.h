/* The ways in which an Apply becomes a join, cheapest first. */
#pragma once

#include "planner/rewrite/plans.h"

/* Appends the columns of `left` that the plan reads, its CTEs included. */
winnow_status wn_correlated_columns(const wn_planning *planning, wn_plan *plan, const wn_plan *left,
                                    wn_column_list *columns);
winnow_status wn_is_correlated(const wn_planning *planning, wn_plan *plan, const wn_plan *left, bool *is_correlated);

/* Takes every predicate that reads `left` out of the plan, and appends it, restated in the plan's columns. Changes
 * nothing unless that leaves the plan uncorrelated. An aggregate without keys gains keys only as the plan's top node.
 */
winnow_status wn_pull_correlation(const wn_planning *planning, wn_plan *plan, const wn_plan *left,
                                  wn_expr_list *conditions, bool *is_pulled);

enum { WN_MOST_NUMBERED_ROWS = 200 };

/* Makes a VALUES list a series of row numbers, under a projection that picks the cells by them. So the correlation is
 * in a node that can move. Each row costs time in the length of the list. */
winnow_status wn_number_values(const wn_planning *planning, wn_plan *plan);

/* Makes the Apply a join by running its right input once for all distinct values that it reads, if it can. */
winnow_status wn_join_on_domain(const wn_planning *planning, wn_plan *apply);
