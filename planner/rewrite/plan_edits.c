/* Editing plans in place. */
#include "planner/rewrite/plans.h"

winnow_status wn_plan_wrap(const wn_planning *planning, wn_plan *plan, wn_plan_kind kind) {
    wn_plan *moved;
    WN_NEW_RAW(moved, 1, planning->arena, planning->err);
    *moved = *plan;
    memset(plan, 0, sizeof *plan);
    plan->kind = kind;
    WN_APPEND(planning, plan->inputs, moved);
    return WINNOW_OK;
}

winnow_status wn_plan_make_empty(const wn_planning *planning, wn_plan *plan) {
    wn_values nothing = {0};
    WN_TRY(wn_plan_columns(planning, plan, &nothing.columns));
    *plan = (wn_plan){WN_PLAN_VALUES, .as.values = nothing};
    return WINNOW_OK;
}

winnow_status wn_plan_add_filter(const wn_planning *planning, wn_plan *plan, wn_expr_list predicates) {
    if (predicates.count == 0) return WINNOW_OK;
    WN_TRY(wn_plan_wrap(planning, plan, WN_PLAN_FILTER));
    plan->as.filter = predicates;
    return WINNOW_OK;
}

winnow_status wn_plan_add_project(const wn_planning *planning, wn_plan *plan, wn_assignment_list assignments) {
    if (assignments.count == 0) return WINNOW_OK;
    WN_TRY(wn_plan_wrap(planning, plan, WN_PLAN_PROJECT));
    plan->as.project = assignments;
    return WINNOW_OK;
}

winnow_status wn_plan_add_join(const wn_planning *planning, wn_plan *plan, wn_join_kind kind, wn_plan *right,
                               wn_expr_list conditions) {
    WN_TRY(wn_plan_wrap(planning, plan, WN_PLAN_JOIN));
    WN_APPEND(planning, plan->inputs, right);
    plan->as.join = (wn_join){.kind = kind, .conditions = conditions};
    return WINNOW_OK;
}

winnow_status wn_plan_share(const wn_planning *planning, const char *name, wn_plan *plan, wn_cte **cte) {
    WN_NEW_RAW(*cte, 1, planning->arena, planning->err);
    **cte = (wn_cte){name, plan};
    return wn_plan_columns(planning, plan, &(*cte)->columns);
}

winnow_status wn_plan_scan_shared(const wn_planning *planning, wn_cte *cte, wn_plan **scan,
                                  wn_assignment_list *copies) {
    WN_TRY(wn_plan_create(planning->arena, WN_PLAN_CTE_SCAN, NULL, NULL, scan, planning->err));
    (*scan)->as.cte_scan.cte = cte;
    WN_EACH(column, cte->columns) {
        wn_assignment copy = {*column};
        WN_TRY(wn_copy_column(planning, *column, &copy.expr));
        WN_APPEND(planning, (*scan)->as.cte_scan.columns, copy.expr->as.column);
        WN_APPEND(planning, *copies, copy);
    }
    return WINNOW_OK;
}

winnow_status wn_plan_substitute(const wn_planning *planning, wn_plan *plan, wn_assignment_list assignments) {
    wn_expr_slots slots = {0};
    WN_TRY(wn_plan_exprs(planning, plan, &slots));
    WN_EACH(slot, slots) WN_TRY(wn_expr_substitute(planning, assignments, *slot));
    return WINNOW_OK;
}

/* Into a new list, because a list of columns that are read may share its items with one that defines them. */
static winnow_status rename_list(const wn_planning *planning, wn_assignment_list renames, wn_column_list *columns) {
    wn_column_list renamed = {0};
    WN_EACH(column, *columns) {
        const wn_expr *assigned = wn_assigned_expr(renames, *column);
        WN_APPEND(planning, renamed, assigned ? assigned->as.column : *column);
    }
    *columns = renamed;
    return WINNOW_OK;
}

winnow_status wn_query_rename(const wn_planning *planning, wn_assignment_list renames) {
    wn_plan_list nodes = {0};
    WN_TRY(wn_plan_nodes(planning, planning->query->root, &nodes));
    for (uint32_t i = 0; i < nodes.count; i++) {
        wn_plan *plan = nodes.items[i];
        wn_cte *cte = wn_cte_ending_at(nodes, i);
        if (cte) WN_TRY(rename_list(planning, renames, &cte->columns));
        WN_TRY(wn_plan_substitute(planning, plan, renames));
        if (plan->kind != WN_PLAN_UNION_ALL && plan->kind != WN_PLAN_RECURSIVE) continue;
        for (uint32_t input = 0; input < plan->inputs.count; input++) {
            WN_TRY(rename_list(planning, renames, &plan->as.union_all.input_columns[input]));
        }
    }
    return rename_list(planning, renames, &planning->query->result);
}
