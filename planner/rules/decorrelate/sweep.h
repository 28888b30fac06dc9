/* Answers "the total so far" and "the last row before" for all outer values in one sorted pass. */
#pragma once

#include "planner/rewrite/plans.h"

/* A subquery whose only correlation is equalities and one inequality. */
typedef struct {
    wn_plan *top;  /* An aggregate without keys, or a limit of one row that takes the nearest by the inequality. */
    wn_plan *rows; /* Its input, without the correlation. */
    /* Each compares a value of those rows with an outer one of the same type, in that order. */
    wn_expr_list equalities;
    const wn_expr *inequality;
    wn_sort_key_list tie_breakers;
} wn_sweep;

/* Leaves `sweep->top` NULL unless the subquery has that form. Changes nothing. */
winnow_status wn_sweep_find(const wn_planning *planning, wn_plan *top, const wn_plan *left, wn_sweep *sweep);

/* Replaces the subquery. `values` assigns the domain's columns to the outer ones, and afterwards the result's. */
winnow_status wn_sweep_build(const wn_planning *planning, const wn_sweep *sweep, wn_plan *domain,
                             wn_assignment_list values);
