/* Where a test on a node's rows can be made instead, further down. Static and runtime filters both go by this. */
#pragma once

#include "planner/rewrite/plans.h"

/* Restates an expression over the node's columns in those of one input, if dropping that input's rows by its value
 * does what dropping the node's rows would. Otherwise gives NULL. A join is crossed only toward the columns read. */
winnow_status wn_cross_node(const wn_planning *planning, const wn_plan *plan, uint32_t input, const wn_expr *expr,
                            const wn_expr **crossed);

typedef struct {
    wn_plan *scan;
    const wn_expr *expr; /* Over the scan's columns. It equals the traced value, and cannot fail. */
    bool is_partial;     /* The scan is in one branch of a union, so the value also comes from elsewhere. */
} wn_origin;
typedef WN_LIST(wn_origin) wn_origin_list;

/* Appends the scans whose rows may be dropped by a value of the plan's rows: the one that gives the value, and those
 * that joins make equal to it. Each scan comes once. They are of one kind: of tables, or of CTEs. */
winnow_status wn_trace_value(const wn_planning *planning, wn_plan *plan, const wn_expr *value, wn_plan_kind kind,
                             wn_origin_list *origins);

/* Whether the node is the plan or lies below it; and for one below, under which input. */
bool wn_plan_holds(const wn_plan *plan, const wn_plan *node);
uint32_t wn_input_holding(const wn_plan *plan, const wn_plan *node);
