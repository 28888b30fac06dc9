/* General decorrelation, after Neumann and Kemper's "Unnesting Arbitrary Queries".
 *
 *   Apply                    Join l.k IS NOT DISTINCT FROM d.k
 *     l               =>       CteScan l
 *     right(l.k)               right(d.k), over d = Aggregate by k (CteScan l)
 *
 * The domain d holds each value that the subquery is run for. It is joined in where correlation ends, and every node
 * above keeps the rows of each value apart. */
#include "planner/rules/decorrelate/correlation.h"

#include "planner/rewrite/aggregates.h"
#include "planner/rules/decorrelate/method.h"

typedef struct {
    const wn_planning *planning;
    wn_cte *left;
    wn_column_list correlated;
    wn_expr_list guards; /* What a value must satisfy for the part being rewritten to run at all. */
} domain;

/* Throughout, `values` assigns to each correlated column the plan's own column that now stands for it. */
static winnow_status push(const domain *d, wn_plan *plan, wn_assignment_list *values);

/* Whether the domain has gone into the scan's CTE by way of another scan. */
static bool is_behind(const wn_cte_scan *scan) { return scan->columns.count < scan->cte->columns.count; }

static winnow_status is_correlated(const domain *d, wn_plan *plan, bool *result) {
    wn_plan_list nodes = {0};
    WN_TRY(wn_is_correlated(d->planning, plan, d->left->plan, result));
    if (!*result) WN_TRY(wn_plan_nodes(d->planning, plan, &nodes));
    WN_EACH(node, nodes) *result |= (*node)->kind == WN_PLAN_CTE_SCAN && is_behind(&(*node)->as.cte_scan);
    return WINNOW_OK;
}

static winnow_status group_by_values(const domain *d, wn_grouping *grouping, wn_assignment_list values) {
    WN_EACH(value, values) WN_TRY(wn_assign_new_column(d->planning, value->expr, &grouping->keys, &value->expr));
    return WINNOW_OK;
}

static winnow_status apply_guards(const domain *d, wn_plan *plan, wn_assignment_list values) {
    if (d->guards.count == 0) return WINNOW_OK;
    wn_expr_list guards = {0};
    WN_APPEND_ALL(d->planning, guards, d->guards);
    WN_TRY(wn_plan_add_filter(d->planning, plan, guards));
    return wn_plan_substitute(d->planning, plan, values);
}

static winnow_status make_domain(const domain *d, wn_plan **plan, wn_assignment_list *values) {
    wn_assignment_list copies = {0};
    WN_TRY(wn_plan_scan_shared(d->planning, d->left, plan, &copies));
    WN_TRY(apply_guards(d, *plan, copies));
    WN_TRY(wn_plan_wrap(d->planning, *plan, WN_PLAN_AGGREGATE));
    *values = (wn_assignment_list){0};
    WN_EACH(column, d->correlated) {
        WN_APPEND(d->planning, *values, (wn_assignment){*column, wn_assigned_expr(copies, *column)});
    }
    return group_by_values(d, &(*plan)->as.aggregate, *values);
}

/* Puts first the conditions that match the rows of each value, because they guard the others. */
static winnow_status match_values(const domain *d, wn_assignment_list left, wn_assignment_list right,
                                  wn_expr_list *conditions) {
    wn_expr_list all = {0};
    WN_EACH(value, right) {
        const wn_expr *same;
        WN_TRY(wn_expr_compare(d->planning->arena, WN_NOT_DISTINCT, wn_assigned_expr(left, value->column), value->expr,
                               &same, d->planning->err));
        WN_APPEND(d->planning, all, same);
    }
    WN_APPEND_ALL(d->planning, all, *conditions);
    *conditions = all;
    return WINNOW_OK;
}

static winnow_status push_into_input(const domain *d, wn_plan *plan, wn_assignment_list *values) {
    WN_TRY(push(d, wn_left(plan), values));
    return wn_plan_substitute(d->planning, plan, *values);
}

static winnow_status push_into_aggregate(const domain *d, wn_plan *plan, wn_assignment_list *values) {
    const bool gives_one_row = plan->as.aggregate.keys.count == 0;
    WN_TRY(push_into_input(d, plan, values));
    WN_TRY(group_by_values(d, &plan->as.aggregate, *values));
    if (!gives_one_row) return WINNOW_OK;
    const wn_assignment_list grouped = *values;
    wn_assignment_list restored = {0};
    wn_expr_list conditions = {0};
    wn_plan *every_value;
    WN_TRY(wn_restore_empty_groups(d->planning, &plan->as.aggregate, &restored));
    WN_TRY(make_domain(d, &every_value, values));
    WN_TRY(match_values(d, grouped, *values, &conditions));
    WN_TRY(wn_plan_add_join(d->planning, plan, WN_JOIN_RIGHT, every_value, conditions));
    wn_join_face_left(plan);
    return wn_plan_add_project(d->planning, plan, restored);
}

static winnow_status push_into_window(const domain *d, wn_plan *plan, wn_assignment_list *values) {
    WN_TRY(push_into_input(d, plan, values));
    WN_EACH(value, *values) WN_APPEND(d->planning, plan->as.window.partition, value->expr);
    return WINNOW_OK;
}

static winnow_status bound_place(const domain *d, const wn_expr *place, wn_comparison comparison, int64_t bound,
                                 wn_expr_list *predicates) {
    if (bound < 0) return WINNOW_OK;
    const wn_expr *expr;
    WN_TRY(wn_expr_integer(d->planning, WINNOW_BIGINT, bound, &expr));
    WN_TRY(wn_expr_compare(d->planning->arena, comparison, place, expr, &expr, d->planning->err));
    WN_APPEND(d->planning, *predicates, expr);
    return WINNOW_OK;
}

/* The node that gives a limit's input its order, if any does. */
static wn_plan *order_of(wn_plan *plan) {
    while (plan->kind == WN_PLAN_PROJECT || plan->kind == WN_PLAN_FILTER || plan->kind == WN_PLAN_LIMIT)
        plan = wn_left(plan);
    return plan->kind == WN_PLAN_SORT ? plan : NULL;
}

/* Numbers the rows of each value, and keeps those within the limit. */
static winnow_status push_into_limit(const domain *d, wn_plan *plan, wn_assignment_list *values) {
    const wn_planning *planning = d->planning;
    int64_t skipped;
    int64_t last;
    wn_limit_bounds(&plan->as.limit, &skipped, &last);
    wn_window_call call = {.kind = plan->as.limit.with_ties ? WN_WINDOW_RANK : WN_WINDOW_ROW_NUMBER};
    WN_TRY(wn_query_add_column(planning->query, "place", WN_TYPE(WINNOW_BIGINT), &call.column, planning->err));
    const wn_plan *sort = order_of(wn_left(plan));
    *plan = (wn_plan){WN_PLAN_WINDOW, plan->inputs};
    WN_APPEND(planning, plan->as.window.calls, call);
    if (sort) WN_APPEND_ALL(planning, plan->as.window.order, sort->as.sort);
    WN_TRY(push_into_window(d, plan, values));
    const wn_expr *place;
    wn_expr_list predicates = {0};
    WN_TRY(wn_query_column_expr(planning->query, call.column, &place, planning->err));
    WN_TRY(bound_place(d, place, WN_GREATER, skipped, &predicates));
    WN_TRY(bound_place(d, place, WN_LESS_EQUAL, last, &predicates));
    return wn_plan_add_filter(planning, plan, predicates);
}

/* Makes a chain of nodes the right side of an Apply on the domain. */
static winnow_status repeat_for_each(const domain *d, wn_plan *plan, wn_plan *every_value, wn_assignment_list values) {
    for (wn_plan *node = plan; node; node = node->inputs.count ? wn_left(node) : NULL)
        WN_TRY(wn_plan_substitute(d->planning, node, values));
    WN_TRY(wn_plan_add_join(d->planning, plan, WN_JOIN_INNER, every_value, (wn_expr_list){0}));
    plan->kind = WN_PLAN_APPLY;
    plan->inputs.items[1] = wn_left(plan);
    plan->inputs.items[0] = every_value;
    return WINNOW_OK;
}

static winnow_status push_into_series(const domain *d, wn_plan *plan, wn_assignment_list *values) {
    if (plan->kind == WN_PLAN_APPLY) {
        WN_TRY(push_into_input(d, plan, values));
        return wn_plan_substitute(d->planning, wn_right(plan), *values);
    }
    wn_plan *every_value;
    WN_TRY(make_domain(d, &every_value, values));
    return repeat_for_each(d, plan, every_value, *values);
}

/* For a limit or an aggregate. */
static winnow_status push_by_method(const domain *d, wn_plan *plan, wn_assignment_list *values) {
    wn_domain_method method;
    wn_sweep sweep;
    WN_TRY(wn_choose_domain_method(d->planning, plan, d->left->plan, d->correlated, &method, &sweep));
    bool needs_domain = false;
    if (method == WN_DOMAIN_SWEEP) WN_TRY(is_correlated(d, sweep.rows, &needs_domain));
    if (method == WN_DOMAIN_JOIN || needs_domain)
        return (plan->kind == WN_PLAN_LIMIT ? push_into_limit : push_into_aggregate)(d, plan, values);
    wn_plan *every_value;
    WN_TRY(make_domain(d, &every_value, values));
    if (method == WN_DOMAIN_SWEEP) return wn_sweep_build(d->planning, &sweep, every_value, *values);
    return repeat_for_each(d, plan, every_value, *values);
}

/* Appends a new column for each correlated one. */
static winnow_status define_values(const domain *d, wn_column_list *columns, wn_assignment_list *values) {
    *values = (wn_assignment_list){0};
    WN_EACH(column, d->correlated) {
        wn_assignment value = {*column};
        WN_TRY(wn_copy_column(d->planning, *column, &value.expr));
        WN_APPEND(d->planning, *columns, value.expr->as.column);
        WN_APPEND(d->planning, *values, value);
    }
    return WINNOW_OK;
}

/* Pushes into a plan whose columns are listed, and adds its values to the list. */
static winnow_status push_and_list(const domain *d, wn_plan *plan, wn_column_list *columns) {
    wn_assignment_list values;
    WN_TRY(push(d, plan, &values));
    columns->capacity = columns->count; /* Whatever shares the items must not see the new ones. */
    WN_EACH(value, values) WN_APPEND(d->planning, *columns, value->expr->as.column);
    return WINNOW_OK;
}

static winnow_status push_into_union(const domain *d, wn_plan *plan, wn_assignment_list *values) {
    for (uint32_t i = 0; i < plan->inputs.count; i++) {
        WN_TRY(push_and_list(d, plan->inputs.items[i], &plan->as.union_all.input_columns[i]));
    }
    return define_values(d, &plan->as.union_all.columns, values);
}

/* The scan of the working table is then behind, and so takes the values from it. */
static winnow_status push_into_recursion(const domain *d, wn_plan *plan, wn_assignment_list *values) {
    wn_column_list *columns = &plan->as.union_all.working_table->columns;
    columns->capacity = columns->count;
    plan->as.union_all.columns.capacity = plan->as.union_all.columns.count;
    WN_TRY(define_values(d, columns, values));
    return push_into_union(d, plan, values);
}

static winnow_status push_into_cte(const domain *d, wn_plan *plan, wn_assignment_list *values) {
    wn_cte_scan *scan = &plan->as.cte_scan;
    domain unguarded = {d->planning, d->left, d->correlated}; /* Another scan may have other guards. */
    if (!is_behind(scan)) WN_TRY(push_and_list(&unguarded, scan->cte->plan, &scan->cte->columns));
    WN_TRY(define_values(d, &scan->columns, values));
    return apply_guards(d, plan, *values);
}

/* The binder puts a subquery that only some rows reach behind one filtered row, as under a CASE. */
static bool is_guard(const wn_plan *join) {
    const wn_plan *left = wn_left(join);
    return join->as.join.kind == WN_JOIN_INNER && join->as.join.conditions.count == 0 && left->kind == WN_PLAN_FILTER &&
           wn_plan_is_empty_row(wn_left(left));
}

static winnow_status push_behind_guard(const domain *d, wn_plan *plan, wn_assignment_list *values) {
    domain guarded = {d->planning, d->left, d->correlated};
    WN_APPEND_ALL(d->planning, guarded.guards, d->guards);
    WN_APPEND_ALL(d->planning, guarded.guards, wn_left(plan)->as.filter);
    *plan = *wn_right(plan);
    return push(&guarded, plan, values);
}

static winnow_status push_into_join(const domain *d, wn_plan *plan, wn_assignment_list *values) {
    wn_join_face_left(plan);
    bool correlated[2];
    for (uint32_t i = 0; i < 2; i++) WN_TRY(is_correlated(d, plan->inputs.items[i], &correlated[i]));
    const bool only_right = plan->as.join.kind == WN_JOIN_INNER && correlated[1] && !correlated[0];
    WN_TRY(push(d, plan->inputs.items[only_right], values));
    WN_TRY(wn_plan_substitute(d->planning, plan, *values));
    if (only_right || !correlated[1]) return WINNOW_OK;
    wn_assignment_list right;
    WN_TRY(push(d, wn_right(plan), &right));
    return match_values(d, *values, right, &plan->as.join.conditions);
}

static winnow_status push(const domain *d, wn_plan *plan, wn_assignment_list *values) {
    bool correlated;
    WN_TRY(is_correlated(d, plan, &correlated));
    if (!correlated) {
        wn_plan *every_value;
        WN_TRY(make_domain(d, &every_value, values));
        return wn_plan_add_join(d->planning, plan, WN_JOIN_INNER, every_value, (wn_expr_list){0});
    }
    switch (plan->kind) {
    case WN_PLAN_FILTER:
    case WN_PLAN_PROJECT: return push_into_input(d, plan, values);
    case WN_PLAN_SORT: *plan = *wn_left(plan); return push(d, plan, values);
    case WN_PLAN_JOIN: return is_guard(plan) ? push_behind_guard(d, plan, values) : push_into_join(d, plan, values);
    case WN_PLAN_WINDOW: return push_into_window(d, plan, values);
    case WN_PLAN_AGGREGATE:
    case WN_PLAN_LIMIT: return push_by_method(d, plan, values);
    case WN_PLAN_UNION_ALL: return push_into_union(d, plan, values);
    case WN_PLAN_CTE_SCAN: return push_into_cte(d, plan, values);
    case WN_PLAN_RECURSIVE: return push_into_recursion(d, plan, values);
    case WN_PLAN_VALUES: WN_TRY(wn_number_values(d->planning, plan)); return push(d, plan, values);
    case WN_PLAN_SERIES:
    case WN_PLAN_APPLY: return push_into_series(d, plan, values);
    case WN_PLAN_SCAN:
    case WN_PLAN_LOOKUP: break;
    }
    WN_UNREACHABLE();
}

/* Rows that are generated come in an order, which such a node relies on and a join would lose. */
static bool relies_on_order(const wn_plan *plan) {
    if (plan->kind == WN_PLAN_AGGREGATE) {
        WN_EACH(aggregate, plan->as.aggregate.aggregates) {
            if (aggregate->function->depends_on_order && aggregate->order.count == 0) return true;
        }
    }
    return plan->kind == WN_PLAN_WINDOW || (plan->kind == WN_PLAN_LIMIT && !order_of(wn_left(plan)));
}

static bool takes_domain(const wn_plan *plan, bool needs_order, bool has_limit) {
    int64_t skipped;
    int64_t last;
    switch (plan->kind) {
    case WN_PLAN_LIMIT: return wn_limit_bounds(&plan->as.limit, &skipped, &last);
    case WN_PLAN_JOIN: return plan->as.join.kind != WN_JOIN_FULL;
    case WN_PLAN_AGGREGATE: return !relies_on_order(plan) || !order_of(wn_left(plan));
    case WN_PLAN_VALUES: return !needs_order && plan->as.values.row_count <= WN_MOST_NUMBERED_ROWS;
    case WN_PLAN_SERIES:
    case WN_PLAN_RECURSIVE: return !needs_order && !has_limit; /* It may be all that keeps them short. */
    case WN_PLAN_APPLY: return wn_right(plan)->kind == WN_PLAN_SERIES;
    case WN_PLAN_SCAN:
    case WN_PLAN_LOOKUP: return false;
    case WN_PLAN_CTE_SCAN:
    case WN_PLAN_FILTER:
    case WN_PLAN_PROJECT:
    case WN_PLAN_WINDOW:
    case WN_PLAN_SORT:
    case WN_PLAN_UNION_ALL: return true;
    }
    WN_UNREACHABLE();
}

/* A working table changes between the steps of a recursion. */
static winnow_status scans_working_table(const wn_planning *planning, wn_plan *plan, bool *result) {
    wn_plan_list nodes = {0};
    WN_TRY(wn_plan_nodes(planning, plan, &nodes));
    *result = false;
    WN_EACH(node, nodes) {
        const wn_cte *cte = (*node)->kind == WN_PLAN_CTE_SCAN ? (*node)->as.cte_scan.cte : NULL;
        *result |= cte && !cte->plan && !cte->given_rows;
    }
    return WINNOW_OK;
}

static winnow_status is_possible(const domain *d, const wn_plan *apply, bool *result) {
    bool is_obstacle;
    bool needs_order = false;
    bool has_limit = false;
    wn_plan_list nodes = {0};
    WN_TRY(scans_working_table(d->planning, wn_left(apply), &is_obstacle)); /* Its CTE would run only once. */
    WN_TRY(wn_plan_nodes(d->planning, wn_right(apply), &nodes));
    WN_EACH(node, nodes) {
        needs_order |= relies_on_order(*node);
        has_limit |= (*node)->kind == WN_PLAN_LIMIT;
    }
    WN_EACH(node, nodes) {
        if (is_obstacle || takes_domain(*node, needs_order, has_limit)) continue;
        WN_TRY(is_correlated(d, *node, &is_obstacle));
        if (!is_obstacle && (*node)->kind != WN_PLAN_RECURSIVE)
            WN_TRY(scans_working_table(d->planning, *node, &is_obstacle));
    }
    *result = !is_obstacle;
    return WINNOW_OK;
}

/* What tells apart the values that are equal to this one, as -0 and 0, or a month and 30 days. */
static winnow_status make_spelling(const wn_planning *planning, const wn_expr *value, const wn_expr **spelling) {
    WN_TRY(wn_expr_cast(planning->arena, value, WN_TYPE(WINNOW_TEXT), spelling, planning->err));
    if (!wn_type_is_float(value->type)) return WINNOW_OK;
    const wn_expr *tests[2];
    WN_TRY(wn_expr_constant(planning->arena, value->type, (wn_datum){0}, &tests[0], planning->err));
    WN_TRY(wn_expr_constant(planning->arena, WN_TYPE(WINNOW_TEXT), (wn_datum){.value.text = wn_text_of("-0")},
                            &tests[1], planning->err));
    WN_TRY(wn_expr_compare(planning->arena, WN_EQUAL, value, tests[0], &tests[0], planning->err));
    WN_TRY(wn_expr_compare(planning->arena, WN_EQUAL, *spelling, tests[1], &tests[1], planning->err));
    return wn_expr_logic(planning->arena, WN_EXPR_AND, tests, 2, spelling, planning->err);
}

static winnow_status add_spellings(domain *d) {
    const wn_planning *planning = d->planning;
    wn_assignment_list spellings = {0};
    WN_EACH(column, d->correlated) {
        const wn_expr *expr;
        WN_TRY(wn_query_column_expr(planning->query, *column, &expr, planning->err));
        if (wn_type_equals_identically(expr->type)) continue;
        WN_TRY(make_spelling(planning, expr, &expr));
        WN_TRY(wn_assign_new_column(planning, expr, &spellings, &expr));
    }
    WN_EACH(spelling, spellings) {
        WN_APPEND(planning, d->correlated, spelling->column);
        WN_APPEND(planning, d->left->columns, spelling->column);
    }
    return wn_plan_add_project(planning, d->left->plan, spellings);
}

winnow_status wn_join_on_domain(const wn_planning *planning, wn_plan *apply) {
    domain d = {planning};
    wn_plan *left = wn_left(apply);
    WN_TRY(wn_plan_share(planning, "outer", left, &d.left));
    WN_TRY(wn_correlated_columns(planning, wn_right(apply), left, &d.correlated));
    bool possible;
    WN_TRY(is_possible(&d, apply, &possible));
    if (!possible) return WINNOW_OK;
    WN_TRY(add_spellings(&d));
    wn_assignment_list values;
    wn_assignment_list copies = {0};
    WN_TRY(push(&d, wn_right(apply), &values));
    WN_TRY(wn_plan_scan_shared(planning, d.left, &apply->inputs.items[0], &copies));
    apply->kind = WN_PLAN_JOIN;
    /* The rest of the query reads the scan's columns from now on, while the CTE's plan keeps its own. */
    d.left->plan = NULL;
    WN_TRY(wn_query_rename(planning, copies));
    d.left->plan = left;
    return match_values(&d, copies, values, &apply->as.join.conditions);
}
