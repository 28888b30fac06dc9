/* Walking the nodes of a plan, and their expressions. */
#include "planner/rewrite/plans.h"

bool wn_plan_list_contains(wn_plan_list nodes, const wn_plan *plan) {
    WN_EACH(node, nodes) {
        if (*node == plan) return true;
    }
    return false;
}

winnow_status wn_plan_nodes(const wn_planning *planning, wn_plan *root, wn_plan_list *nodes) {
    WN_EACH(input, root->inputs) WN_TRY(wn_plan_nodes(planning, *input, nodes));
    wn_plan *shared = root->kind == WN_PLAN_CTE_SCAN ? root->as.cte_scan.cte->plan : NULL;
    if (shared && !wn_plan_list_contains(*nodes, shared)) WN_TRY(wn_plan_nodes(planning, shared, nodes));
    WN_APPEND(planning, *nodes, root);
    return WINNOW_OK;
}

wn_cte *wn_cte_ending_at(wn_plan_list nodes, uint32_t position) {
    const wn_plan *plan = nodes.items[position];
    if (position == 0 || plan->kind != WN_PLAN_CTE_SCAN) return NULL;
    return plan->as.cte_scan.cte->plan == nodes.items[position - 1] ? plan->as.cte_scan.cte : NULL;
}

winnow_status wn_plan_roots(const wn_planning *planning, wn_plan *root, wn_plan_list *roots) {
    wn_plan_list nodes = {0};
    WN_TRY(wn_plan_nodes(planning, root, &nodes));
    for (uint32_t i = 0; i < nodes.count; i++) {
        const wn_cte *cte = wn_cte_ending_at(nodes, i);
        if (cte) WN_APPEND(planning, *roots, cte->plan);
    }
    WN_APPEND(planning, *roots, root);
    return WINNOW_OK;
}

static winnow_status add_slot(const wn_planning *planning, const wn_expr **slot, wn_expr_slots *slots) {
    if (*slot) WN_APPEND(planning, *slots, slot);
    return WINNOW_OK;
}

static winnow_status add_list(const wn_planning *planning, wn_expr_list list, wn_expr_slots *slots) {
    WN_EACH(slot, list) WN_APPEND(planning, *slots, slot);
    return WINNOW_OK;
}

static winnow_status add_assignments(const wn_planning *planning, wn_assignment_list list, wn_expr_slots *slots) {
    WN_EACH(assignment, list) WN_APPEND(planning, *slots, &assignment->expr);
    return WINNOW_OK;
}

static winnow_status add_order(const wn_planning *planning, wn_sort_key_list order, wn_expr_slots *slots) {
    WN_EACH(key, order) WN_APPEND(planning, *slots, &key->expr);
    return WINNOW_OK;
}

static winnow_status add_join(const wn_planning *planning, wn_join *join, wn_expr_slots *slots) {
    WN_EACH(key, join->keys) {
        WN_TRY(add_slot(planning, &key->left, slots));
        WN_TRY(add_slot(planning, &key->right, slots));
    }
    WN_TRY(add_list(planning, join->conditions, slots));
    return add_slot(planning, &join->mark_test, slots);
}

static winnow_status add_grouping(const wn_planning *planning, const wn_grouping *grouping, wn_expr_slots *slots) {
    WN_EACH(aggregate, grouping->aggregates) {
        WN_TRY(add_list(planning, aggregate->arguments, slots));
        WN_TRY(add_slot(planning, &aggregate->filter, slots));
        WN_TRY(add_order(planning, aggregate->order, slots));
    }
    return add_assignments(planning, grouping->keys, slots);
}

static winnow_status add_window(const wn_planning *planning, const wn_window *window, wn_expr_slots *slots) {
    WN_EACH(call, window->calls) {
        WN_TRY(add_list(planning, call->arguments, slots));
        WN_TRY(add_slot(planning, &call->filter, slots));
        WN_TRY(add_slot(planning, &call->start.expr, slots));
        WN_TRY(add_slot(planning, &call->end.expr, slots));
    }
    WN_TRY(add_list(planning, window->partition, slots));
    return add_order(planning, window->order, slots);
}

winnow_status wn_plan_exprs(const wn_planning *planning, wn_plan *plan, wn_expr_slots *slots) {
    slots->count = 0;
    switch (plan->kind) {
    case WN_PLAN_SCAN:
    case WN_PLAN_FILTER: return add_list(planning, *wn_plan_predicates(plan), slots);
    case WN_PLAN_VALUES: {
        const wn_values *values = &plan->as.values;
        return add_list(planning, (wn_expr_list){values->cells, values->row_count * values->columns.count}, slots);
    }
    case WN_PLAN_SERIES:
        WN_TRY(add_slot(planning, &plan->as.series.start, slots));
        WN_TRY(add_slot(planning, &plan->as.series.stop, slots));
        return add_slot(planning, &plan->as.series.step, slots);
    case WN_PLAN_PROJECT: return add_assignments(planning, plan->as.project, slots);
    case WN_PLAN_JOIN:
    case WN_PLAN_APPLY: return add_join(planning, &plan->as.join, slots);
    case WN_PLAN_LOOKUP:
        WN_TRY(add_list(planning, plan->as.lookup.scan->as.scan.predicates, slots));
        return add_join(planning, &plan->as.lookup.join, slots);
    case WN_PLAN_AGGREGATE: return add_grouping(planning, &plan->as.aggregate, slots);
    case WN_PLAN_WINDOW: return add_window(planning, &plan->as.window, slots);
    case WN_PLAN_SORT: return add_order(planning, plan->as.sort, slots);
    case WN_PLAN_LIMIT:
        WN_TRY(add_slot(planning, &plan->as.limit.count, slots));
        return add_slot(planning, &plan->as.limit.offset, slots);
    case WN_PLAN_CTE_SCAN:
    case WN_PLAN_UNION_ALL:
    case WN_PLAN_RECURSIVE: return WINNOW_OK;
    }
    WN_UNREACHABLE();
}

winnow_status wn_node_any_expr(const wn_planning *planning, wn_plan *node, bool (*test)(const wn_expr *), bool *found) {
    wn_expr_slots slots = {0};
    WN_TRY(wn_plan_exprs(planning, node, &slots));
    WN_EACH(slot, slots) *found |= test(**slot);
    return WINNOW_OK;
}

winnow_status wn_plan_any_expr(const wn_planning *planning, wn_plan *plan, bool (*test)(const wn_expr *), bool *found) {
    wn_plan_list nodes = {0};
    WN_TRY(wn_plan_nodes(planning, plan, &nodes));
    WN_EACH(node, nodes) WN_TRY(wn_node_any_expr(planning, *node, test, found));
    return WINNOW_OK;
}

wn_expr_list *wn_plan_predicates(wn_plan *plan) {
    if (plan->kind == WN_PLAN_SCAN) return &plan->as.scan.predicates;
    if (plan->kind == WN_PLAN_FILTER) return &plan->as.filter;
    return wn_plan_is_join(plan) ? &plan->as.join.conditions : NULL;
}

static bool read_bound(const wn_expr *expr, int64_t *bound) {
    *bound = -1;
    if (!expr || wn_expr_is_null(expr)) return true;
    if (expr->kind != WN_EXPR_CONSTANT) return false;
    *bound = (int64_t)expr->as.constant.value.integer;
    return *bound >= 0;
}

bool wn_limit_bounds(const wn_limit *limit, int64_t *skipped, int64_t *last) {
    if (!read_bound(limit->offset, skipped) || !read_bound(limit->count, last)) return false;
    if (*skipped <= 0) return true;
    return !limit->with_ties && (*last < 0 || !__builtin_add_overflow(*last, *skipped, last));
}
