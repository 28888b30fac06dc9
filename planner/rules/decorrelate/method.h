/* Chooses how a correlated aggregate or limit is run for its domain. This comes before the cost model can be asked, so
 * it goes by rough guesses, and leaves the join only for a clear gain. */
#pragma once

#include "planner/rules/decorrelate/sweep.h"

typedef enum {
    WN_DOMAIN_JOIN,   /* Pairs each value with its rows. */
    WN_DOMAIN_REPEAT, /* Scans one table for each value. */
    WN_DOMAIN_SWEEP,
} wn_domain_method;

/* `correlated` are the columns of `left` that the subquery reads. `sweep` is set for that method. */
winnow_status wn_choose_domain_method(const wn_planning *planning, wn_plan *top, wn_plan *left,
                                      wn_column_list correlated, wn_domain_method *method, wn_sweep *sweep);
