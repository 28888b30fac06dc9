/* Computes window functions over materialized rows, on all workers. */
#pragma once

#include "engine/scheduler.h"
#include "planner/plan.h"

/* Lists the expressions that the window reads, in the order in which wn_window_compute wants their values.
 * Constants are left out, so there may be none. */
winnow_status wn_window_inputs(wn_arena *arena, const wn_window *window, wn_expr_list *inputs, winnow_error *err);

/* Gives a vector for each call, in the order of the input's rows. Text may borrow from the inputs. */
winnow_status wn_window_compute(wn_arena *arena, wn_workers workers, const wn_query *query, const wn_window *window,
                                const wn_relation *inputs, wn_vector *results, winnow_error *err);
