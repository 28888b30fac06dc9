/* A tree of joins read as a conjunctive query: scans that each give a row to every result row, and predicates that are
 * true of those rows. A semi join's right side gives a row too, which only is not shown. */
#pragma once

#include "planner/rewrite/plans.h"

typedef struct {
    uint32_t first, end;
} wn_list_part;

/* An input of an inner or semi join that is nothing but scans and predicates. Those include the join's conditions. */
typedef struct {
    wn_plan *join;
    uint32_t input;
    wn_list_part scans, predicates, conditions;
} wn_conjunctive_part;

typedef struct {
    wn_plan_list scans;      /* Of tables, and of CTEs that have a plan. */
    wn_expr_list predicates; /* In the columns of scans, or of what is not understood. None is volatile. */
    /* Only those with nothing above them that could fail, or be volatile, on further rows. The outer ones come last. */
    WN_LIST(wn_conjunctive_part) parts;
    wn_plan_list others;      /* The nodes below which nothing was read. */
    wn_plan_list outer_joins; /* Those whose right input is among the others, and counts only where it matches. */
} wn_conjunctive_query;

winnow_status wn_read_conjunctive(const wn_planning *planning, wn_plan *top, wn_conjunctive_query *query);

/* Reads the matching pairs of one of the `outer_joins`. The parts are those within its right input. */
winnow_status wn_read_matches(const wn_planning *planning, wn_plan *join, wn_conjunctive_query *query);
