/* Filters, inner and semi joins give predicates. Projections and DISTINCT only name values. Of any other join, the side
 * that passes through unpadded is read. */
#include "planner/rewrite/conjunctive.h"

typedef struct {
    const wn_planning *planning;
    wn_conjunctive_query *query;
    wn_assignment_list names;
    uint32_t gap_count; /* Of the things that were not understood. */
} reader;

static winnow_status resolve(reader *r, const wn_expr **expr) {
    if (!wn_expr_is_volatile(*expr) && wn_expr_can_substitute(r->names, *expr))
        return wn_expr_substitute(r->planning, r->names, expr);
    r->gap_count++;
    *expr = NULL;
    return WINNOW_OK;
}

static winnow_status add_predicates(reader *r, wn_expr_list predicates) {
    WN_EACH(predicate, predicates) {
        const wn_expr *resolved = *predicate;
        WN_TRY(resolve(r, &resolved));
        if (resolved) WN_TRY(wn_expr_split(r->planning, WN_EXPR_AND, resolved, &r->query->predicates));
    }
    return WINNOW_OK;
}

static winnow_status add_names(reader *r, wn_assignment_list assignments) {
    WN_EACH(assignment, assignments) {
        wn_assignment name = *assignment;
        WN_TRY(resolve(r, &name.expr));
        if (name.expr) WN_APPEND(r->planning, r->names, name);
    }
    return WINNOW_OK;
}

static bool is_distinct(const wn_plan *plan) {
    if (plan->kind != WN_PLAN_AGGREGATE || plan->as.aggregate.aggregates.count > 0) return false;
    WN_EACH(key, plan->as.aggregate.keys) {
        if (!wn_type_equals_identically(key->expr->type)) return false;
    }
    return plan->as.aggregate.keys.count > 0;
}

static winnow_status read_node(reader *r, wn_plan *plan, bool is_guard);

static winnow_status read_join(reader *r, wn_plan *plan, bool is_guard) {
    wn_conjunctive_query *query = r->query;
    const wn_join_kind kind = plan->as.join.kind;
    const bool matches = kind == WN_JOIN_INNER || kind == WN_JOIN_SEMI;
    wn_conjunctive_part parts[2];
    bool is_whole[2];
    for (uint32_t i = 0; i < 2; i++) {
        const uint32_t gaps = r->gap_count;
        parts[i] = (wn_conjunctive_part){plan, i, {query->scans.count}, {query->predicates.count}};
        /* A single join fails by itself, on rows that it did not see before. */
        if (matches || wn_join_passes_filters(kind, i))
            WN_TRY(read_node(r, plan->inputs.items[i], is_guard || kind == WN_JOIN_SINGLE));
        else WN_APPEND(r->planning, query->others, plan->inputs.items[i]);
        parts[i].scans.end = query->scans.count;
        parts[i].predicates.end = query->predicates.count;
        is_whole[i] = r->gap_count == gaps && (kind == WN_JOIN_INNER || i == 1);
    }
    r->gap_count += !matches;
    if (!matches && !wn_join_side_of(kind, 1).keeps_unmatched) WN_APPEND(r->planning, query->outer_joins, plan);
    if (!matches) return WINNOW_OK;
    const uint32_t gaps = r->gap_count;
    const uint32_t first = query->predicates.count;
    WN_TRY(add_predicates(r, plan->as.join.conditions));
    for (uint32_t i = 0; i < 2 && r->gap_count == gaps && !is_guard; i++) {
        parts[i].conditions = (wn_list_part){first, query->predicates.count};
        if (is_whole[i]) WN_APPEND(r->planning, query->parts, parts[i]);
    }
    return WINNOW_OK;
}

static bool fears_more_rows(const wn_expr *expr) { return wn_expr_needs_guard(expr) || wn_expr_is_volatile(expr); }

/* `is_guard` says that the node's rows go to an expression which must not see more of them. */
static winnow_status read_node(reader *r, wn_plan *plan, bool is_guard) {
    WN_TRY(wn_node_any_expr(r->planning, plan, fears_more_rows, &is_guard));
    if (plan->kind == WN_PLAN_JOIN) return read_join(r, plan, is_guard);
    if (plan->kind == WN_PLAN_SCAN || (plan->kind == WN_PLAN_CTE_SCAN && plan->as.cte_scan.cte->plan)) {
        WN_APPEND(r->planning, r->query->scans, plan);
        return plan->kind == WN_PLAN_SCAN ? add_predicates(r, plan->as.scan.predicates) : WINNOW_OK;
    }
    if (plan->kind != WN_PLAN_FILTER && plan->kind != WN_PLAN_PROJECT && !is_distinct(plan)) {
        r->gap_count++;
        WN_APPEND(r->planning, r->query->others, plan);
        return WINNOW_OK;
    }
    WN_TRY(read_node(r, wn_left(plan), is_guard));
    if (plan->kind == WN_PLAN_FILTER) return add_predicates(r, plan->as.filter);
    return add_names(r, plan->kind == WN_PLAN_PROJECT ? plan->as.project : plan->as.aggregate.keys);
}

winnow_status wn_read_conjunctive(const wn_planning *planning, wn_plan *top, wn_conjunctive_query *query) {
    *query = (wn_conjunctive_query){0};
    return read_node(&(reader){planning, query}, top, false);
}

winnow_status wn_read_matches(const wn_planning *planning, wn_plan *join, wn_conjunctive_query *query) {
    *query = (wn_conjunctive_query){0};
    reader r = {planning, query};
    bool is_guard = false;
    WN_TRY(wn_node_any_expr(planning, join, fears_more_rows, &is_guard));
    WN_TRY(read_node(&r, wn_right(join), is_guard));
    if (query->parts.count == 0) return WINNOW_OK;
    WN_TRY(read_node(&r, wn_left(join), true));
    return add_predicates(&r, join->as.join.conditions);
}
