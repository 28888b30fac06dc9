/* Drops predicates that others imply, here or further down, and finds those that contradict each other.
 *
 *   Filter x > 5, y = 1 OR x < 0, y IS NOT NULL          Filter y = 1
 *     Limit                                       =>       Limit
 *       Filter x > 10                                        Filter x > 10
 *
 * What a node's input has passed is true of its rows, unless a join pads them. A filter, a scan and a join all keep
 * only what their predicates are true for, so false may stand for NULL. */
#include "planner/rules/rules.h"

#include "planner/rewrite/implication.h"

/* Bounds the search below each node, so that a deep plan does not take quadratic time. */
enum { MOST_KNOWN = 256, MOST_NODES_SEARCHED = 64 };

typedef struct {
    const wn_planning *planning;
    wn_expr_list known;
    uint32_t nodes_left;
} search;

static winnow_status gather(search *state, wn_plan *plan);

/* What is said of columns that the node does not pass up stays among the known, where nothing can refer to it. */
static winnow_status gather_renamed(search *state, wn_plan *input, wn_assignment_list renames) {
    const uint32_t first = state->known.count;
    WN_TRY(gather(state, input));
    for (uint32_t i = first; i < state->known.count; i++)
        WN_TRY(wn_expr_substitute(state->planning, renames, &state->known.items[i]));
    return WINNOW_OK;
}

static winnow_status gather(search *state, wn_plan *plan) {
    if (state->nodes_left == 0) return WINNOW_OK;
    state->nodes_left--;
    const bool is_join = wn_plan_is_join(plan);
    const wn_expr_list *predicates = wn_plan_predicates(plan);
    if (predicates && (!is_join || plan->as.join.kind == WN_JOIN_INNER)) {
        for (uint32_t i = 0; i < predicates->count && state->known.count < MOST_KNOWN; i++)
            WN_APPEND(state->planning, state->known, predicates->items[i]);
    }
    wn_assignment_list renames = {0};
    if (plan->kind == WN_PLAN_CTE_SCAN && plan->as.cte_scan.cte->plan) {
        const wn_cte *cte = plan->as.cte_scan.cte;
        WN_TRY(wn_assign_columns(state->planning, cte->columns, plan->as.cte_scan.columns, &renames));
        return gather_renamed(state, cte->plan, renames);
    }
    if (plan->kind == WN_PLAN_AGGREGATE && plan->as.aggregate.keys.count) {
        WN_EACH(key, plan->as.aggregate.keys) {
            if (key->expr->kind != WN_EXPR_COLUMN) continue;
            wn_assignment rename = {key->expr->as.column};
            WN_TRY(wn_query_column_expr(state->planning->query, key->column, &rename.expr, state->planning->err));
            WN_APPEND(state->planning, renames, rename);
        }
        return gather_renamed(state, wn_left(plan), renames);
    }
    for (uint32_t i = 0; i < plan->inputs.count; i++) {
        if (wn_plan_passes_columns(plan, i) && !(is_join && wn_join_side_of(plan->as.join.kind, i).is_padded))
            WN_TRY(gather(state, plan->inputs.items[i]));
    }
    return WINNOW_OK;
}

winnow_status wn_rule_simplify_predicates(const wn_planning *planning, wn_plan *plan) {
    wn_expr_list *predicates = wn_plan_predicates(plan);
    if (!predicates || predicates->count == 0) return WINNOW_OK;
    search state = {planning, .nodes_left = MOST_NODES_SEARCHED};
    WN_EACH(input, plan->inputs) WN_TRY(gather(&state, *input));
    WN_TRY(wn_simplify_conjunction(planning, state.known, predicates));
    if (plan->kind == WN_PLAN_FILTER && predicates->count == 0) *plan = *wn_left(plan);
    return WINNOW_OK;
}
