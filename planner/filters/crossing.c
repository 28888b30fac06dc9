/* Where a test on a node's rows can be made instead, further down.
 * Nothing crosses a limit, a recursion, or into a shared CTE: each must see all of its input. */
#include "planner/filters/crossing.h"

/* Whether all rows of one group or partition give the expression the same value. */
static bool is_same_within(const wn_plan *plan, const wn_expr *expr) {
    if (plan->kind == WN_PLAN_WINDOW && wn_expr_list_contains(plan->as.window.partition, expr))
        return wn_type_equals_identically(expr->type);
    if (expr->kind == WN_EXPR_COLUMN) {
        if (!wn_plan_gives(plan, expr->as.column)) return true;
        return plan->kind == WN_PLAN_AGGREGATE && wn_assigned_expr(plan->as.aggregate.keys, expr->as.column) &&
               wn_type_equals_identically(expr->type);
    }
    for (uint32_t i = 0; i < expr->argument_count; i++) {
        if (!is_same_within(plan, expr->arguments[i])) return false;
    }
    return true;
}

static winnow_status cross_assignments(const wn_planning *planning, wn_assignment_list assignments, const wn_expr *expr,
                                       const wn_expr **crossed) {
    if (!wn_expr_can_substitute(assignments, expr)) return WINNOW_OK;
    *crossed = expr;
    return wn_expr_substitute(planning, assignments, crossed);
}

static winnow_status cross_union(const wn_planning *planning, const wn_union *branches, uint32_t input,
                                 const wn_expr *expr, const wn_expr **crossed) {
    wn_assignment_list renames = {0};
    for (uint32_t i = 0; i < branches->columns.count; i++) {
        wn_assignment rename = {branches->columns.items[i]};
        if (!wn_expr_reads_column(expr, rename.column)) continue;
        const wn_column_id source = branches->input_columns[input].items[i];
        WN_TRY(wn_query_column_expr(planning->query, source, &rename.expr, planning->err));
        WN_APPEND(planning, renames, rename);
    }
    return cross_assignments(planning, renames, expr, crossed);
}

winnow_status wn_cross_node(const wn_planning *planning, const wn_plan *plan, uint32_t input, const wn_expr *expr,
                            const wn_expr **crossed) {
    *crossed = NULL;
    switch (plan->kind) {
    case WN_PLAN_FILTER:
    case WN_PLAN_SORT: *crossed = expr; break;
    case WN_PLAN_PROJECT: return cross_assignments(planning, plan->as.project, expr, crossed);
    case WN_PLAN_JOIN:
    case WN_PLAN_APPLY:
        if (plan->kind == WN_PLAN_APPLY && input == 1) break;
        if (wn_join_passes_filters(plan->as.join.kind, input) && wn_expr_reads_only(expr, plan->inputs.items[input]))
            *crossed = expr;
        break;
    case WN_PLAN_AGGREGATE:
        if (plan->as.aggregate.keys.count == 0 || !is_same_within(plan, expr)) break;
        return cross_assignments(planning, plan->as.aggregate.keys, expr, crossed);
    case WN_PLAN_WINDOW:
        if (is_same_within(plan, expr)) *crossed = expr;
        break;
    case WN_PLAN_UNION_ALL: return cross_union(planning, &plan->as.union_all, input, expr, crossed);
    case WN_PLAN_SCAN:
    case WN_PLAN_VALUES:
    case WN_PLAN_SERIES:
    case WN_PLAN_CTE_SCAN:
    case WN_PLAN_LOOKUP:
    case WN_PLAN_LIMIT:
    case WN_PLAN_RECURSIVE: break;
    }
    return WINNOW_OK;
}

/* What each row of the other input has in common with the value, in a join that keeps only matches. */
static const wn_expr *equal_in_other_input(const wn_plan *plan, uint32_t input, const wn_expr *value) {
    if (plan->kind != WN_PLAN_JOIN || wn_join_side_of(plan->as.join.kind, input).keeps_unmatched) return NULL;
    WN_EACH(key, plan->as.join.keys) {
        const wn_expr *const sides[] = {key->left, key->right};
        if (wn_expr_equal(sides[input], value)) return sides[1 - input];
    }
    WN_EACH(condition, plan->as.join.conditions) {
        if (!wn_expr_is_equality(*condition) || !wn_expr_list_contains(wn_expr_arguments(*condition), value)) continue;
        const wn_expr *sides[2];
        if (wn_join_equates(plan, *condition, sides) && wn_expr_equal(sides[input], value) &&
            sides[0]->type.scale == sides[1]->type.scale)
            return sides[1 - input];
    }
    return NULL;
}

/* Whether the node makes calls that the user can count, for rows that a filter below it would drop. */
static winnow_status has_effect(const wn_planning *planning, wn_plan *plan, bool *result) {
    if (plan->kind == WN_PLAN_APPLY) WN_TRY(wn_plan_any_expr(planning, wn_right(plan), wn_expr_has_effect, result));
    return wn_node_any_expr(planning, plan, wn_expr_has_effect, result);
}

static winnow_status trace(const wn_planning *planning, wn_plan *plan, const wn_expr *value, wn_plan_kind kind,
                           bool is_partial, wn_origin_list *origins) {
    bool is_safe = !wn_expr_can_fail(value);
    if (!is_safe && plan->kind == WN_PLAN_SCAN)
        WN_TRY(wn_scan_is_partitioned_by(planning, &plan->as.scan, value, &is_safe));
    if (plan->kind == kind && wn_expr_reads(value, plan) && (kind != WN_PLAN_SCAN || wn_scan_can_test(plan, value)) &&
        is_safe && !wn_expr_is_volatile(value)) {
        WN_APPEND(planning, *origins, (wn_origin){plan, value, is_partial});
    }
    bool is_barrier = false;
    if (planning->query->has_effects) WN_TRY(has_effect(planning, plan, &is_barrier));
    if (is_barrier) return WINNOW_OK;
    is_partial |= plan->kind == WN_PLAN_UNION_ALL;
    for (uint32_t i = 0; i < plan->inputs.count; i++) {
        const wn_expr *crossed;
        WN_TRY(wn_cross_node(planning, plan, i, value, &crossed));
        if (!crossed) continue;
        WN_TRY(trace(planning, plan->inputs.items[i], crossed, kind, is_partial, origins));
        const wn_expr *equal = equal_in_other_input(plan, i, value);
        if (equal) return trace(planning, plan->inputs.items[1 - i], equal, kind, is_partial, origins);
    }
    return WINNOW_OK;
}

winnow_status wn_trace_value(const wn_planning *planning, wn_plan *plan, const wn_expr *value, wn_plan_kind kind,
                             wn_origin_list *origins) {
    return trace(planning, plan, value, kind, false, origins);
}

bool wn_plan_holds(const wn_plan *plan, const wn_plan *node) {
    if (plan->kind == WN_PLAN_LOOKUP && plan->as.lookup.scan == node) return true;
    WN_EACH(input, plan->inputs) {
        if (wn_plan_holds(*input, node)) return true;
    }
    return plan == node;
}

uint32_t wn_input_holding(const wn_plan *plan, const wn_plan *node) {
    uint32_t input = plan->inputs.count - 1;
    while (input > 0 && !wn_plan_holds(plan->inputs.items[input], node)) input--;
    return input;
}
