/* Finds which columns something above each node reads, and removes the work of computing the others.
 *
 *   Project b = x + 1, c = y * 2    =>    Project b = x + 1        when nothing reads c
 *
 * Nodes are visited from the top down and from right to left, so every reader of a column comes before its source:
 * an Apply's right input before its left, and the scans of a CTE before its plan. */
#include "planner/rules/rules.h"

typedef struct {
    const wn_planning *planning;
    wn_plan_list nodes;
    bool *is_read; /* By column. */
} pruner;

static void mark_expr(bool *is_read, const wn_expr *expr) {
    if (expr->kind == WN_EXPR_COLUMN) is_read[expr->as.column] = true;
    for (uint32_t i = 0; i < expr->argument_count; i++) mark_expr(is_read, expr->arguments[i]);
}

static void mark_list(bool *is_read, wn_column_list columns) {
    WN_EACH(column, columns) is_read[*column] = true;
}

/* Keeps the items at the positions where `deciding` has a column that is read. */
static winnow_status keep_positions(const pruner *p, wn_column_list deciding, wn_column_list *columns) {
    wn_column_list kept = {0};
    for (uint32_t i = 0; i < deciding.count; i++) {
        if (p->is_read[deciding.items[i]]) WN_APPEND(p->planning, kept, columns->items[i]);
    }
    *columns = kept;
    return WINNOW_OK;
}

static winnow_status prune_cte(const pruner *p, wn_cte *cte) {
    WN_EACH(node, p->nodes) {
        for (uint32_t i = 0; wn_plan_scans_cte(*node, cte) && i < cte->columns.count; i++) {
            p->is_read[cte->columns.items[i]] |= p->is_read[(*node)->as.cte_scan.columns.items[i]];
        }
    }
    WN_EACH(node, p->nodes) {
        if (wn_plan_scans_cte(*node, cte)) WN_TRY(keep_positions(p, cte->columns, &(*node)->as.cte_scan.columns));
    }
    return keep_positions(p, cte->columns, &cte->columns);
}

static winnow_status prune_union(const pruner *p, wn_plan *plan) {
    wn_union *branches = &plan->as.union_all;
    for (uint32_t i = 0; i < plan->inputs.count; i++) {
        WN_TRY(keep_positions(p, branches->columns, &branches->input_columns[i]));
    }
    return keep_positions(p, branches->columns, &branches->columns);
}

#define KEEP_READ(list, is_read)                                          \
    do {                                                                  \
        uint32_t kept_ = 0;                                               \
        WN_EACH(item_, list) {                                            \
            if ((is_read)[item_->column]) (list).items[kept_++] = *item_; \
        }                                                                 \
        (list).count = kept_;                                             \
    } while (0)

static winnow_status prune_node(const pruner *p, wn_plan *plan) {
    if (plan->kind == WN_PLAN_PROJECT)
        WN_EACH(assignment, plan->as.project) p->is_read[assignment->column] |= wn_expr_has_effect(assignment->expr);
    if (plan->kind == WN_PLAN_PROJECT) KEEP_READ(plan->as.project, p->is_read);
    if (plan->kind == WN_PLAN_AGGREGATE) KEEP_READ(plan->as.aggregate.aggregates, p->is_read);
    if (plan->kind == WN_PLAN_WINDOW) KEEP_READ(plan->as.window.calls, p->is_read);
    return plan->kind == WN_PLAN_UNION_ALL ? prune_union(p, plan) : WINNOW_OK;
}

static void remove_if_idle(wn_plan *plan) {
    if (wn_plan_defined_count(plan) > 0) return;
    if (plan->kind == WN_PLAN_AGGREGATE) *plan = (wn_plan){WN_PLAN_VALUES, .as.values.row_count = 1};
    if (plan->kind == WN_PLAN_PROJECT || plan->kind == WN_PLAN_WINDOW) *plan = *wn_left(plan);
}

static winnow_status list_outputs(const pruner *p, const wn_plan *plan, wn_column_list *outputs) {
    for (uint32_t i = 0; i < plan->inputs.count; i++) {
        if (wn_plan_passes_columns(plan, i)) WN_TRY(list_outputs(p, plan->inputs.items[i], outputs));
    }
    const uint32_t count = wn_plan_defined_count(plan);
    for (uint32_t i = 0; i < count; i++) {
        const wn_column_id column = wn_plan_defined_column(plan, i);
        if (p->is_read[column]) WN_APPEND(p->planning, *outputs, column);
    }
    return WINNOW_OK;
}

static winnow_status find_reads(const wn_planning *planning, wn_plan *root, bool prunes) {
    pruner p = {planning};
    wn_expr_slots slots = {0};
    WN_TRY(wn_plan_nodes(planning, root, &p.nodes));
    WN_NEW(p.is_read, planning->query->columns.count, planning->arena, planning->err);
    mark_list(p.is_read, planning->query->result);
    for (uint32_t n = p.nodes.count; n-- > 0;) {
        wn_plan *plan = p.nodes.items[n];
        wn_cte *cte = wn_cte_ending_at(p.nodes, n);
        if (prunes) WN_TRY(cte ? prune_cte(&p, cte) : prune_node(&p, plan));
        plan->outputs = (wn_column_list){0};
        WN_TRY(list_outputs(&p, plan, &plan->outputs));
        WN_TRY(wn_plan_exprs(planning, plan, &slots));
        WN_EACH(slot, slots) mark_expr(p.is_read, **slot);
        if (cte) mark_list(p.is_read, cte->columns);
        if (plan->kind != WN_PLAN_UNION_ALL && plan->kind != WN_PLAN_RECURSIVE) continue;
        for (uint32_t i = 0; i < plan->inputs.count; i++) mark_list(p.is_read, plan->as.union_all.input_columns[i]);
    }
    if (prunes)
        WN_EACH(node, p.nodes) remove_if_idle(*node);
    return WINNOW_OK;
}

winnow_status wn_rule_prune_columns(const wn_planning *planning, wn_plan *root) {
    return find_reads(planning, root, true);
}

winnow_status wn_rule_set_outputs(const wn_planning *planning, wn_plan *root) {
    return find_reads(planning, root, false);
}
