/* Makes an Apply a join, so that its subquery runs once instead of once for each left row.
 *
 *   Apply single                         Project coalesce(n, 0) + 1
 *     l                                    LeftJoin l.k = r.k
 *     Project count(*) + 1        =>         l
 *       Aggregate                            Aggregate by r.k: n = count(*)
 *         Filter r.k = l.k                     r
 *
 * The filters and projections on top of the subquery move to the join. Then its correlated predicates are pulled up, or
 * else it is run for a domain. A correlated subquery that is volatile stays, because it must run for each row.
 * So does a series by itself, which costs no more that way and keeps each row's values together. */
#include "planner/rules/rules.h"

#include "planner/rewrite/aggregates.h"
#include "planner/rewrite/facts.h"
#include "planner/rules/decorrelate/correlation.h"

typedef struct {
    const wn_planning *planning;
    wn_plan *apply;
    wn_assignment_list presence; /* When needed, a column that is true unless the right input is padded. */
} unnester;

static winnow_status prepend_conditions(const unnester *u, wn_expr_list first) {
    wn_expr_list all = {0};
    WN_TRY(wn_expr_split_all(u->planning, first, &all));
    WN_APPEND_ALL(u->planning, all, u->apply->as.join.conditions);
    u->apply->as.join.conditions = all;
    return WINNOW_OK;
}

/* Makes an expression NULL, without evaluating it, where the right input is padded. */
static winnow_status follow_padding(unnester *u, const wn_expr **expr) {
    const wn_planning *planning = u->planning;
    if (wn_is_null_when_padded(*expr, wn_right(u->apply)) && !wn_expr_reads(*expr, wn_left(u->apply))) return WINNOW_OK;
    const wn_expr *present;
    if (wn_right(u->apply)->kind == WN_PLAN_SERIES) {
        WN_TRY(wn_query_column_expr(planning->query, wn_right(u->apply)->as.series.column, &present, planning->err));
        WN_TRY(wn_expr_is_not_null(planning, present, &present));
        return wn_expr_only_where(planning, present, expr);
    }
    if (u->presence.count == 0) {
        WN_TRY(wn_expr_integer(planning, WINNOW_BOOLEAN, true, &present));
        WN_TRY(wn_assign_new_column(planning, present, &u->presence, &present));
    }
    WN_TRY(wn_query_column_expr(planning->query, u->presence.items[0].column, &present, planning->err));
    return wn_expr_only_where(planning, present, expr);
}

static bool can_lift(const wn_plan *apply, wn_assignment_list assignments) {
    const wn_join *join = &apply->as.join;
    WN_EACH(condition, join->conditions) {
        if (!wn_expr_can_substitute(assignments, *condition)) return false;
    }
    if (!join->mark_test) return true;
    /* The arguments of a mark test keep to their sides. */
    WN_EACH(assignment, assignments) {
        if (wn_expr_reads(assignment->expr, wn_left(apply)) || wn_expr_needs_guard(assignment->expr)) return false;
    }
    return wn_expr_can_substitute(assignments, join->mark_test);
}

static winnow_status lift_project(unnester *u) {
    wn_plan *project = wn_right(u->apply);
    const wn_assignment_list assignments = project->as.project;
    const wn_join_side side = wn_join_side_of(u->apply->as.join.kind, 1);
    *project = *wn_left(project);
    WN_TRY(wn_plan_substitute(u->planning, u->apply, assignments));
    if (!side.is_visible || assignments.count == 0) return WINNOW_OK;
    if (side.is_padded)
        WN_EACH(assignment, assignments) WN_TRY(follow_padding(u, &assignment->expr));
    WN_TRY(wn_plan_add_project(u->planning, u->apply, assignments));
    u->apply = wn_left(u->apply);
    return WINNOW_OK;
}

/* Whether the node cannot change what the join finds out about its input. */
static bool is_irrelevant(const wn_join *join, const wn_plan *top) {
    if (top->kind == WN_PLAN_SORT) return true;
    int64_t skipped;
    int64_t last;
    if (top->kind != WN_PLAN_LIMIT || !wn_limit_bounds(&top->as.limit, &skipped, &last)) return false;
    const bool only_asks_for_a_row =
        !wn_join_side_of(join->kind, 1).is_visible && join->conditions.count == 0 && !join->mark_test;
    return only_asks_for_a_row && skipped <= 0 && last != 0;
}

static winnow_status lift_top(unnester *u) {
    for (;;) {
        wn_join *join = &u->apply->as.join;
        wn_plan *top = wn_right(u->apply);
        if (wn_join_side_of(join->kind, 1).is_padded && join->conditions.count == 0 && wn_plan_gives_one_row(top))
            join->kind = WN_JOIN_INNER;
        if (top->kind == WN_PLAN_VALUES && top->as.values.row_count <= WN_MOST_NUMBERED_ROWS) {
            bool is_correlated;
            WN_TRY(wn_is_correlated(u->planning, top, wn_left(u->apply), &is_correlated));
            if (is_correlated) WN_TRY(wn_number_values(u->planning, top));
        }
        if (top->kind == WN_PLAN_PROJECT && can_lift(u->apply, top->as.project)) {
            WN_TRY(lift_project(u));
            continue;
        }
        if (top->kind == WN_PLAN_FILTER) WN_TRY(prepend_conditions(u, top->as.filter));
        else if (!is_irrelevant(join, top)) return WINNOW_OK;
        *top = *wn_left(top);
    }
}

/* An aggregate without keys gives a row even for a left row that matches nothing. So its groups join the left input by
 * an outer join, and the subquery becomes one row that is computed from them. */
static winnow_status join_groups(unnester *u) {
    const wn_planning *planning = u->planning;
    wn_plan *groups = wn_right(u->apply);
    wn_expr_list conditions = {0};
    bool is_pulled;
    WN_TRY(wn_pull_correlation(planning, groups, wn_left(u->apply), &conditions, &is_pulled));
    if (!is_pulled) return WINNOW_OK;
    wn_assignment_list restored = {0};
    wn_plan *row;
    WN_TRY(wn_restore_empty_groups(planning, &groups->as.aggregate, &restored));
    WN_TRY(wn_plan_add_join(planning, wn_left(u->apply), WN_JOIN_LEFT, groups, conditions));
    WN_TRY(wn_plan_create(planning->arena, WN_PLAN_VALUES, NULL, NULL, &row, planning->err));
    row->as.values.row_count = 1;
    u->apply->inputs.items[1] = row;
    WN_TRY(wn_plan_add_project(planning, row, restored));
    return lift_top(u);
}

static bool is_ungrouped(const wn_plan *plan) {
    return plan->kind == WN_PLAN_AGGREGATE && plan->as.aggregate.keys.count == 0;
}

static void remove_if_trivial(wn_plan *join) {
    const wn_join_kind kind = join->as.join.kind;
    if (!wn_plan_is_empty_row(wn_right(join)) || (kind != WN_JOIN_INNER && kind != WN_JOIN_SEMI)) return;
    *join = (wn_plan){WN_PLAN_FILTER, join->inputs, .as.filter = join->as.join.conditions};
    join->inputs.count = 1;
    if (join->as.filter.count == 0) *join = *wn_left(join);
}

static winnow_status unnest(unnester *u) {
    const wn_planning *planning = u->planning;
    bool is_correlated;
    WN_TRY(lift_top(u));
    WN_TRY(wn_is_correlated(planning, wn_right(u->apply), wn_left(u->apply), &is_correlated));
    const bool is_plain_series = wn_right(u->apply)->kind == WN_PLAN_SERIES && !u->apply->as.join.mark_test;
    if (is_plain_series && u->presence.count == 0) return WINNOW_OK;
    if (is_correlated && is_ungrouped(wn_right(u->apply))) WN_TRY(join_groups(u));
    WN_TRY(wn_plan_add_project(planning, wn_right(u->apply), u->presence));
    wn_expr_list conditions = {0};
    bool is_pulled = !is_correlated;
    if (is_correlated && !is_ungrouped(wn_right(u->apply)))
        WN_TRY(wn_pull_correlation(planning, wn_right(u->apply), wn_left(u->apply), &conditions, &is_pulled));
    if (!is_pulled) return wn_join_on_domain(planning, u->apply);
    WN_TRY(prepend_conditions(u, conditions));
    u->apply->kind = WN_PLAN_JOIN;
    remove_if_trivial(u->apply);
    return WINNOW_OK;
}

winnow_status wn_rule_decorrelate(const wn_planning *planning, wn_plan *plan) {
    if (plan->kind != WN_PLAN_APPLY) return WINNOW_OK;
    bool is_correlated;
    bool must_repeat = false;
    WN_TRY(wn_is_correlated(planning, wn_right(plan), wn_left(plan), &is_correlated));
    if (!is_correlated) {
        plan->kind = WN_PLAN_JOIN;
        return WINNOW_OK;
    }
    WN_TRY(wn_plan_any_expr(planning, wn_right(plan), wn_expr_is_volatile, &must_repeat));
    return must_repeat ? WINNOW_OK : unnest(&(unnester){planning, plan});
}
