/* Walking and editing plans. Nodes are edited in place, so that whatever points to one sees its replacement. */
#pragma once

#include "planner/rewrite/exprs.h"

static inline wn_plan *wn_left(const wn_plan *plan) { return plan->inputs.items[0]; }
static inline wn_plan *wn_right(const wn_plan *plan) { return plan->inputs.items[1]; }

static inline bool wn_plan_is_join(const wn_plan *plan) {
    return plan->kind == WN_PLAN_JOIN || plan->kind == WN_PLAN_APPLY;
}

/* join_kinds.c */

/* How a kind of join treats one of its inputs. All reasoning about what may cross a join starts here. */
typedef struct {
    bool is_visible;      /* Its columns are in the result. */
    bool is_padded;       /* ... and are NULL beside rows of the other input that have no match. */
    bool keeps_unmatched; /* Its rows without a match are in the result. Otherwise they affect nothing. */
} wn_join_side;

wn_join_side wn_join_side_of(wn_join_kind kind, uint32_t input);

/* Whether dropping a row of the input drops the result rows that hold it, and changes no others. */
bool wn_join_passes_filters(wn_join_kind kind, uint32_t input);

/* The kind that gives the same result from swapped inputs. SINGLE and MARK have none, and give themselves. */
wn_join_kind wn_join_mirror(wn_join_kind kind);

/* Makes a right join the left join of its swapped inputs. */
void wn_join_face_left(wn_plan *join);

/* plans.c */

bool wn_plan_list_contains(wn_plan_list nodes, const wn_plan *plan);

/* Appends every node, after its inputs. A CTE's plan comes once, just before its first scan. */
winnow_status wn_plan_nodes(const wn_planning *planning, wn_plan *root, wn_plan_list *nodes);

/* The CTE whose plan ends just before this position in such a list, or NULL. */
wn_cte *wn_cte_ending_at(wn_plan_list nodes, uint32_t position);

/* Appends the plan of each CTE, after those that it reads, and then the root. */
winnow_status wn_plan_roots(const wn_planning *planning, wn_plan *root, wn_plan_list *roots);

typedef WN_LIST(const wn_expr **) wn_expr_slots;

/* Gives the places of the node's own expressions, reusing the list's memory. */
winnow_status wn_plan_exprs(const wn_planning *planning, wn_plan *plan, wn_expr_slots *slots);

/* Sets *found if the test holds for one of the node's own expressions, and otherwise leaves it. */
winnow_status wn_node_any_expr(const wn_planning *planning, wn_plan *node, bool (*test)(const wn_expr *), bool *found);
/* The same for every node of the plan, its CTEs included. */
winnow_status wn_plan_any_expr(const wn_planning *planning, wn_plan *plan, bool (*test)(const wn_expr *), bool *found);
/* The conjuncts of a filter, join or scan; NULL for other nodes. */
wn_expr_list *wn_plan_predicates(wn_plan *plan);

/* How many rows a limit skips, and the place of the last that it keeps, ties aside; -1 for a bound that it lacks.
 * False unless they are valid constants. */
bool wn_limit_bounds(const wn_limit *limit, int64_t *skipped, int64_t *last);

/* plan_columns.c */

/* The columns that the node itself defines. */
uint32_t wn_plan_defined_count(const wn_plan *plan);
wn_column_id wn_plan_defined_column(const wn_plan *plan, uint32_t index);
bool wn_plan_defines(const wn_plan *plan, wn_column_id column);

/* Whether the node passes that input's columns up. */
bool wn_plan_passes_columns(const wn_plan *plan, uint32_t input);
bool wn_plan_gives(const wn_plan *plan, wn_column_id column);

/* Appends every column that the plan gives. */
winnow_status wn_plan_columns(const wn_planning *planning, const wn_plan *plan, wn_column_list *columns);

/* Whether the plan gives any, or all, of the columns that the expression reads. */
bool wn_expr_reads(const wn_expr *expr, const wn_plan *plan);
bool wn_expr_reads_only(const wn_expr *expr, const wn_plan *plan);

/* For an equality with one argument from each input of the join: the arguments, by input. */
bool wn_join_equates(const wn_plan *join, const wn_expr *condition, const wn_expr *sides[2]);

/* scans.c */

static inline bool wn_scan_is_row_id(const wn_scan *scan, wn_column_id column) {
    return scan->has_row_id && column == scan->row_id;
}

/* Whether a predicate that is just above the scan could be one of its own. */
bool wn_scan_may_hold(const wn_plan *scan, const wn_expr *expr);

/* Whether the expression reads only columns that the scan's table stores. */
bool wn_scan_can_test(const wn_plan *scan, const wn_expr *expr);

/* Such an expression cannot fail in the scan, since it gave each of the table's rows its partition. */
winnow_status wn_scan_is_partitioned_by(const wn_planning *planning, const wn_scan *scan, const wn_expr *expr,
                                        bool *result);

/* What is known of a scan's column. */
winnow_status wn_scan_column(const wn_planning *planning, const wn_scan *scan, wn_column_id column,
                             const wn_table_column **facts);

/* plan_edits.c */

/* Makes the node a cleared one of the kind, whose input is what the node was. */
winnow_status wn_plan_wrap(const wn_planning *planning, wn_plan *plan, wn_plan_kind kind);

/* Makes the node give the same columns, and no rows. */
winnow_status wn_plan_make_empty(const wn_planning *planning, wn_plan *plan);

/* These do nothing for an empty list. */
winnow_status wn_plan_add_filter(const wn_planning *planning, wn_plan *plan, wn_expr_list predicates);
winnow_status wn_plan_add_project(const wn_planning *planning, wn_plan *plan, wn_assignment_list assignments);

/* Makes the node the left input of a join. */
winnow_status wn_plan_add_join(const wn_planning *planning, wn_plan *plan, wn_join_kind kind, wn_plan *right,
                               wn_expr_list conditions);

/* A CTE of all the plan's columns. */
winnow_status wn_plan_share(const wn_planning *planning, const char *name, wn_plan *plan, wn_cte **cte);

/* A new scan. Appends the assignment to each of the CTE's columns of the scan's. */
winnow_status wn_plan_scan_shared(const wn_planning *planning, wn_cte *cte, wn_plan **scan, wn_assignment_list *copies);

/* In the node's own expressions. */
winnow_status wn_plan_substitute(const wn_planning *planning, wn_plan *plan, wn_assignment_list assignments);

/* Makes everything in the query that reads an assigned column read the column that is assigned to it. */
winnow_status wn_query_rename(const wn_planning *planning, wn_assignment_list renames);
