/* Which columns a node defines and gives, and so which part of a plan an expression reads. */
#include "planner/rewrite/plans.h"

uint32_t wn_plan_defined_count(const wn_plan *plan) {
    switch (plan->kind) {
    case WN_PLAN_SCAN: return plan->as.scan.table->definition.column_count + plan->as.scan.has_row_id;
    case WN_PLAN_VALUES: return plan->as.values.columns.count;
    case WN_PLAN_SERIES: return 1;
    case WN_PLAN_CTE_SCAN: return plan->as.cte_scan.columns.count;
    case WN_PLAN_PROJECT: return plan->as.project.count;
    case WN_PLAN_JOIN:
    case WN_PLAN_APPLY: return plan->as.join.kind == WN_JOIN_MARK;
    case WN_PLAN_LOOKUP:
        return wn_plan_defined_count(plan->as.lookup.scan) + (plan->as.lookup.join.kind == WN_JOIN_MARK);
    case WN_PLAN_AGGREGATE: return plan->as.aggregate.keys.count + plan->as.aggregate.aggregates.count;
    case WN_PLAN_WINDOW: return plan->as.window.calls.count;
    case WN_PLAN_UNION_ALL:
    case WN_PLAN_RECURSIVE: return plan->as.union_all.columns.count;
    case WN_PLAN_FILTER:
    case WN_PLAN_SORT:
    case WN_PLAN_LIMIT: return 0;
    }
    WN_UNREACHABLE();
}

wn_column_id wn_plan_defined_column(const wn_plan *plan, uint32_t index) {
    switch (plan->kind) {
    case WN_PLAN_SCAN:
        return index < plan->as.scan.table->definition.column_count ? plan->as.scan.first_column + index
                                                                    : plan->as.scan.row_id;
    case WN_PLAN_VALUES: return plan->as.values.columns.items[index];
    case WN_PLAN_SERIES: return plan->as.series.column;
    case WN_PLAN_CTE_SCAN: return plan->as.cte_scan.columns.items[index];
    case WN_PLAN_PROJECT: return plan->as.project.items[index].column;
    case WN_PLAN_JOIN:
    case WN_PLAN_APPLY: return plan->as.join.mark;
    case WN_PLAN_LOOKUP: {
        const wn_lookup_join *lookup = &plan->as.lookup;
        return index < wn_plan_defined_count(lookup->scan) ? wn_plan_defined_column(lookup->scan, index)
                                                           : lookup->join.mark;
    }
    case WN_PLAN_AGGREGATE: {
        const wn_grouping *grouping = &plan->as.aggregate;
        if (index < grouping->keys.count) return grouping->keys.items[index].column;
        return grouping->aggregates.items[index - grouping->keys.count].column;
    }
    case WN_PLAN_WINDOW: return plan->as.window.calls.items[index].column;
    case WN_PLAN_UNION_ALL:
    case WN_PLAN_RECURSIVE: return plan->as.union_all.columns.items[index];
    case WN_PLAN_FILTER:
    case WN_PLAN_SORT:
    case WN_PLAN_LIMIT: break;
    }
    WN_UNREACHABLE();
}

bool wn_plan_defines(const wn_plan *plan, wn_column_id column) {
    if (plan->kind == WN_PLAN_SCAN) {
        const wn_scan *scan = &plan->as.scan;
        return wn_scan_is_row_id(scan, column) ||
               (column >= scan->first_column && column < scan->first_column + scan->table->definition.column_count);
    }
    const uint32_t count = wn_plan_defined_count(plan);
    for (uint32_t i = 0; i < count; i++) {
        if (wn_plan_defined_column(plan, i) == column) return true;
    }
    return false;
}

bool wn_plan_passes_columns(const wn_plan *plan, uint32_t input) {
    if (wn_plan_is_join(plan)) return wn_join_side_of(plan->as.join.kind, input).is_visible;
    return plan->kind != WN_PLAN_AGGREGATE && plan->kind != WN_PLAN_UNION_ALL && plan->kind != WN_PLAN_RECURSIVE;
}

bool wn_plan_gives(const wn_plan *plan, wn_column_id column) {
    if (wn_plan_defines(plan, column)) return true;
    for (uint32_t i = plan->inputs.count; i-- > 0;) {
        if (wn_plan_passes_columns(plan, i) && wn_plan_gives(plan->inputs.items[i], column)) return true;
    }
    return false;
}

winnow_status wn_plan_columns(const wn_planning *planning, const wn_plan *plan, wn_column_list *columns) {
    for (uint32_t i = 0; i < plan->inputs.count; i++) {
        if (wn_plan_passes_columns(plan, i)) WN_TRY(wn_plan_columns(planning, plan->inputs.items[i], columns));
    }
    const uint32_t count = wn_plan_defined_count(plan);
    for (uint32_t i = 0; i < count; i++) WN_APPEND(planning, *columns, wn_plan_defined_column(plan, i));
    return WINNOW_OK;
}

static bool reads_where(const wn_expr *expr, const wn_plan *plan, bool given) {
    if (expr->kind == WN_EXPR_COLUMN) return wn_plan_gives(plan, expr->as.column) == given;
    for (uint32_t i = 0; i < expr->argument_count; i++) {
        if (reads_where(expr->arguments[i], plan, given)) return true;
    }
    return false;
}

bool wn_expr_reads(const wn_expr *expr, const wn_plan *plan) { return reads_where(expr, plan, true); }
bool wn_expr_reads_only(const wn_expr *expr, const wn_plan *plan) { return !reads_where(expr, plan, false); }

bool wn_join_equates(const wn_plan *join, const wn_expr *condition, const wn_expr *sides[2]) {
    if (!wn_expr_is_equality(condition) || wn_expr_is_volatile(condition)) return false;
    const bool is_swapped = wn_expr_reads(condition->arguments[0], wn_right(join));
    sides[0] = condition->arguments[is_swapped];
    sides[1] = condition->arguments[!is_swapped];
    return wn_expr_reads(sides[1], wn_right(join)) && !wn_expr_reads(sides[0], wn_right(join)) &&
           wn_expr_reads(sides[0], wn_left(join)) && !wn_expr_reads(sides[1], wn_left(join));
}
