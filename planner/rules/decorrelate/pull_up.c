/* Pulls correlated predicates up out of a subquery.
 *
 *   Aggregate: sum(r.x)                Aggregate by r.k: sum(r.x)        and the condition r.k = l.k
 *     Filter r.k = l.k          =>       r
 *       r
 *
 * Only an equality crosses an aggregate. Nodes that a predicate crosses see more rows than before, so none of them may
 * need a guard. */
#include "planner/rules/decorrelate/correlation.h"

winnow_status wn_correlated_columns(const wn_planning *planning, wn_plan *plan, const wn_plan *left,
                                    wn_column_list *columns) {
    wn_plan_list nodes = {0};
    wn_expr_slots slots = {0};
    wn_column_list read = {0};
    WN_TRY(wn_plan_nodes(planning, plan, &nodes));
    WN_EACH(node, nodes) {
        WN_TRY(wn_plan_exprs(planning, *node, &slots));
        WN_EACH(slot, slots) WN_TRY(wn_expr_collect_columns(planning->arena, **slot, &read, planning->err));
    }
    WN_EACH(column, read) {
        if (wn_plan_gives(left, *column)) WN_APPEND(planning, *columns, *column);
    }
    return WINNOW_OK;
}

winnow_status wn_is_correlated(const wn_planning *planning, wn_plan *plan, const wn_plan *left, bool *is_correlated) {
    wn_column_list columns = {0};
    WN_TRY(wn_correlated_columns(planning, plan, left, &columns));
    *is_correlated = columns.count > 0;
    return WINNOW_OK;
}

typedef struct {
    const wn_planning *planning;
    const wn_plan *left, *top;
    bool is_possible;
    wn_expr_list pulled;
} puller;

static winnow_status pull_predicates(puller *p, wn_expr_list *predicates, uint32_t first) {
    wn_expr_list conjuncts = {0};
    wn_expr_list kept = {0};
    WN_TRY(wn_expr_split_all(p->planning, *predicates, &conjuncts));
    WN_EACH(conjunct, conjuncts) {
        const bool loses_guard = p->pulled.count > first && wn_expr_needs_guard(*conjunct);
        wn_expr_list *list = loses_guard || wn_expr_reads(*conjunct, p->left) ? &p->pulled : &kept;
        WN_APPEND(p->planning, *list, *conjunct);
    }
    *predicates = kept;
    return WINNOW_OK;
}

static winnow_status require_indifferent(puller *p, wn_plan *plan) {
    wn_expr_slots slots = {0};
    WN_TRY(wn_plan_exprs(p->planning, plan, &slots));
    WN_EACH(slot, slots) p->is_possible &= !wn_expr_reads(**slot, p->left) && !wn_expr_needs_guard(**slot);
    return WINNOW_OK;
}

static winnow_status cross_aggregate(puller *p, wn_plan *plan, const wn_expr **condition) {
    const wn_expr *equality = *condition;
    if (!wn_expr_reads(equality, wn_left(plan))) return WINNOW_OK;
    p->is_possible &= wn_expr_is_equality(equality);
    if (!p->is_possible) return WINNOW_OK;
    const bool is_swapped = wn_expr_reads(equality->arguments[0], wn_left(plan));
    const wn_expr *outer = equality->arguments[is_swapped];
    const wn_expr *inner = equality->arguments[!is_swapped];
    p->is_possible =
        !wn_expr_reads(outer, wn_left(plan)) && !wn_expr_reads(inner, p->left) && !wn_expr_needs_guard(equality);
    if (!p->is_possible) return WINNOW_OK;
    wn_assignment_list *keys = &plan->as.aggregate.keys;
    WN_TRY(wn_assign_new_column(p->planning, inner, keys, &inner));
    return wn_expr_compare(p->planning->arena, equality->as.comparison, outer, inner, condition, p->planning->err);
}

static winnow_status pull(puller *p, wn_plan *plan);

static winnow_status pull_from_aggregate(puller *p, wn_plan *plan) {
    const uint32_t first = p->pulled.count;
    p->is_possible &= plan->as.aggregate.keys.count > 0 || plan == p->top;
    WN_TRY(require_indifferent(p, plan));
    WN_TRY(pull(p, wn_left(plan)));
    for (uint32_t i = first; i < p->pulled.count; i++) WN_TRY(cross_aggregate(p, plan, &p->pulled.items[i]));
    return WINNOW_OK;
}

static winnow_status pull_from_join(puller *p, wn_plan *plan) {
    const uint32_t first = p->pulled.count;
    const wn_join_kind kind = plan->as.join.kind;
    WN_TRY(pull(p, wn_left(plan)));
    if (kind == WN_JOIN_INNER) {
        WN_TRY(pull(p, wn_right(plan)));
        return pull_predicates(p, &plan->as.join.conditions, first);
    }
    bool is_right_correlated;
    WN_TRY(wn_is_correlated(p->planning, wn_right(plan), p->left, &is_right_correlated));
    p->is_possible &= wn_join_passes_filters(kind, 0) && kind != WN_JOIN_SINGLE && !is_right_correlated;
    return require_indifferent(p, plan);
}

static winnow_status pull(puller *p, wn_plan *plan) {
    bool is_correlated;
    WN_TRY(wn_is_correlated(p->planning, plan, p->left, &is_correlated));
    if (!is_correlated || !p->is_possible) return WINNOW_OK;
    const uint32_t first = p->pulled.count;
    switch (plan->kind) {
    case WN_PLAN_FILTER: WN_TRY(pull(p, wn_left(plan))); return pull_predicates(p, &plan->as.filter, first);
    case WN_PLAN_PROJECT:
    case WN_PLAN_SORT: WN_TRY(require_indifferent(p, plan)); return pull(p, wn_left(plan));
    case WN_PLAN_JOIN: return pull_from_join(p, plan);
    case WN_PLAN_AGGREGATE: return pull_from_aggregate(p, plan);
    case WN_PLAN_SCAN:
    case WN_PLAN_VALUES:
    case WN_PLAN_SERIES:
    case WN_PLAN_CTE_SCAN:
    case WN_PLAN_APPLY:
    case WN_PLAN_LOOKUP:
    case WN_PLAN_WINDOW:
    case WN_PLAN_LIMIT:
    case WN_PLAN_UNION_ALL:
    case WN_PLAN_RECURSIVE: p->is_possible = false; return WINNOW_OK;
    }
    WN_UNREACHABLE();
}

/* Pulling edits a copy, which is dropped if it fails. It replaces lists or appends to them, so they can be shared. */
static winnow_status copy_plan(const wn_planning *planning, const wn_plan *plan, wn_plan **copy) {
    WN_NEW_RAW(*copy, 1, planning->arena, planning->err);
    **copy = *plan;
    WN_NEW_RAW((*copy)->inputs.items, plan->inputs.capacity, planning->arena, planning->err);
    for (uint32_t i = 0; i < plan->inputs.count; i++) {
        WN_TRY(copy_plan(planning, plan->inputs.items[i], &(*copy)->inputs.items[i]));
    }
    return WINNOW_OK;
}

winnow_status wn_pull_correlation(const wn_planning *planning, wn_plan *plan, const wn_plan *left,
                                  wn_expr_list *conditions, bool *is_pulled) {
    wn_plan *copy;
    WN_TRY(copy_plan(planning, plan, &copy));
    puller p = {planning, left, copy, .is_possible = true};
    WN_TRY(pull(&p, copy));
    *is_pulled = p.is_possible;
    if (!*is_pulled) return WINNOW_OK;
    *plan = *copy;
    WN_APPEND_ALL(planning, *conditions, p.pulled);
    return WINNOW_OK;
}
