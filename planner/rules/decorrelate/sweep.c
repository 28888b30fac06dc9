/*   Aggregate: sum(r.x)                      Filter is_outer
 *     Filter r.k = l.k, r.t <= l.t     =>      Window by k, ordered by t, is_outer: sum(x) FILTER (NOT is_outer) so far
 *       r                                        UnionAll (r.k, r.t, false, r.x), (l.k, l.t, true, NULL)
 *
 * The rows that match an outer value are those before it in its partition. A limit takes the last of them instead.
 * Rows with a NULL that cannot match are left out, and an outer NULL comes first, so it sees none. */
#include "planner/rules/decorrelate/sweep.h"

#include "planner/rules/decorrelate/correlation.h"

static bool is_sweepable(const wn_plan *left, const wn_aggregate *aggregate) {
    WN_EACH(argument, aggregate->arguments) {
        if (wn_expr_reads(*argument, left) || wn_expr_needs_guard(*argument)) return false;
    }
    const wn_expr *filter = aggregate->filter;
    return !aggregate->distinct && aggregate->order.count == 0 && !aggregate->function->depends_on_order &&
           !aggregate->function->state_grows &&
           !(filter && (wn_expr_reads(filter, left) || wn_expr_needs_guard(filter)));
}

static bool has_sweepable_top(const wn_plan *top, const wn_plan *left) {
    int64_t skipped;
    int64_t last;
    if (wn_left(top)->kind == WN_PLAN_AGGREGATE) return false;
    if (top->kind == WN_PLAN_LIMIT)
        return wn_limit_bounds(&top->as.limit, &skipped, &last) && skipped <= 0 && last == 1 &&
               !top->as.limit.with_ties;
    WN_EACH(aggregate, top->as.aggregate.aggregates) {
        if (!is_sweepable(left, aggregate)) return false;
    }
    return top->as.aggregate.keys.count == 0;
}

/* Gives NULL for a condition that does not fit. */
static winnow_status put_in_form(const wn_planning *planning, const wn_plan *rows, const wn_plan *left,
                                 const wn_expr **condition) {
    const wn_expr *given = *condition;
    *condition = NULL;
    if (!(wn_expr_is_equality(given) || wn_expr_is_inequality(given)) || wn_expr_needs_guard(given)) return WINNOW_OK;
    const bool is_mirrored = wn_expr_reads(given->arguments[0], left);
    const wn_expr *sides[] = {given->arguments[is_mirrored], given->arguments[!is_mirrored]};
    if (wn_expr_reads(sides[0], left) || wn_expr_reads(sides[1], rows)) return WINNOW_OK;
    if (!wn_type_equal(sides[0]->type, sides[1]->type)) {
        if (!wn_type_is_integer(sides[0]->type) || !wn_type_is_integer(sides[1]->type)) return WINNOW_OK;
        for (uint32_t i = 0; i < 2; i++)
            WN_TRY(wn_expr_cast(planning->arena, sides[i], WN_TYPE(WINNOW_BIGINT), &sides[i], planning->err));
    }
    const wn_comparison comparison = is_mirrored ? wn_comparison_mirror(given->as.comparison) : given->as.comparison;
    return wn_expr_compare(planning->arena, comparison, sides[0], sides[1], condition, planning->err);
}

/* Takes the sort out of a limit's rows, if it puts the nearest first. */
static bool take_order(wn_sweep *sweep, const wn_expr *written) {
    wn_plan *sort = sweep->rows;
    while (sort->kind == WN_PLAN_PROJECT || sort->kind == WN_PLAN_FILTER) sort = wn_left(sort);
    if (sort->kind != WN_PLAN_SORT || sort->as.sort.count == 0) return false;
    const wn_sort_key first = sort->as.sort.items[0];
    sweep->tie_breakers = (wn_sort_key_list){sort->as.sort.items + 1, sort->as.sort.count - 1};
    *sort = *wn_left(sort);
    return wn_expr_list_contains(wn_expr_arguments(written), first.expr) && wn_expr_reads(first.expr, sweep->rows) &&
           first.descending == wn_comparison_is_less(sweep->inequality->as.comparison);
}

winnow_status wn_sweep_find(const wn_planning *planning, wn_plan *top, const wn_plan *left, wn_sweep *sweep) {
    *sweep = (wn_sweep){0};
    if (!has_sweepable_top(top, left)) return WINNOW_OK;
    wn_expr_list conditions = {0};
    bool is_pulled;
    WN_NEW_RAW(sweep->rows, 1, planning->arena, planning->err);
    *sweep->rows = *wn_left(top);
    WN_TRY(wn_pull_correlation(planning, sweep->rows, left, &conditions, &is_pulled));
    const wn_expr *written = NULL;
    WN_EACH(condition, conditions) {
        const wn_expr *formed = *condition;
        WN_TRY(put_in_form(planning, sweep->rows, left, &formed));
        if (!formed || (written && wn_expr_is_inequality(formed))) return WINNOW_OK;
        if (wn_expr_is_equality(formed)) {
            WN_APPEND(planning, sweep->equalities, formed);
        } else {
            written = *condition;
            sweep->inequality = formed;
        }
    }
    if (written && (top->kind != WN_PLAN_LIMIT || take_order(sweep, written))) sweep->top = top;
    return WINNOW_OK;
}

enum { ROWS, DOMAIN };

typedef struct {
    const wn_planning *planning;
    wn_assignment_list values;
    wn_assignment_list branches[2];
    wn_union merged;
    wn_expr_list present; /* What the rows must satisfy. */
    wn_window window;
    const wn_expr *is_outer, *is_inner;
} sweeper;

/* A column of the union. It is NULL on a side whose expression is. */
static winnow_status merge(sweeper *s, const wn_expr *of_rows, const wn_expr *of_domain, const wn_expr **merged) {
    const wn_planning *planning = s->planning;
    WN_ASSERT(of_rows || of_domain);
    const wn_type type = (of_rows ? of_rows : of_domain)->type;
    const wn_expr *sides[] = {of_rows, of_domain};
    if (of_domain) WN_TRY(wn_expr_substitute(planning, s->values, &sides[DOMAIN]));
    for (uint32_t i = 0; i < 2; i++) {
        if (!sides[i])
            WN_TRY(wn_expr_constant(planning->arena, type, (wn_datum){.is_null = true}, &sides[i], planning->err));
        WN_TRY(wn_assign_new_column(planning, sides[i], &s->branches[i], &sides[i]));
        WN_APPEND(planning, s->merged.input_columns[i], sides[i]->as.column);
    }
    WN_TRY(wn_copy_column(planning, sides[of_rows ? ROWS : DOMAIN]->as.column, merged));
    WN_APPEND(planning, s->merged.columns, (*merged)->as.column);
    return WINNOW_OK;
}

static winnow_status merge_compared(sweeper *s, const wn_expr *condition, const wn_expr **merged) {
    const wn_planning *planning = s->planning;
    if (condition->as.comparison != WN_NOT_DISTINCT) {
        const wn_expr *test;
        WN_TRY(wn_expr_is_not_null(planning, condition->arguments[0], &test));
        WN_APPEND(planning, s->present, test);
    }
    return merge(s, condition->arguments[0], condition->arguments[1], merged);
}

static winnow_status add_order(sweeper *s, const wn_sweep *sweep) {
    const wn_planning *planning = s->planning;
    const wn_expr *column;
    WN_EACH(equality, sweep->equalities) {
        WN_TRY(merge_compared(s, *equality, &column));
        WN_APPEND(planning, s->window.partition, column);
    }
    const wn_comparison comparison = sweep->inequality->as.comparison;
    WN_TRY(merge_compared(s, sweep->inequality, &column));
    WN_APPEND(planning, s->window.order,
              (wn_sort_key){column, !wn_comparison_is_less(comparison), .nulls_first = true});
    const wn_expr *tags[2];
    for (uint32_t i = 0; i < 2; i++) WN_TRY(wn_expr_integer(planning, WINNOW_BOOLEAN, i == DOMAIN, &tags[i]));
    WN_TRY(merge(s, tags[ROWS], tags[DOMAIN], &s->is_outer));
    planning->query->columns.items[s->is_outer->as.column].name = "is_outer";
    WN_APPEND(planning, s->window.order, (wn_sort_key){s->is_outer, comparison == WN_LESS || comparison == WN_GREATER});
    WN_EACH(key, sweep->tie_breakers) {
        WN_TRY(merge(s, key->expr, NULL, &column));
        WN_APPEND(planning, s->window.order, (wn_sort_key){column, !key->descending, !key->nulls_first});
    }
    return wn_expr_logic(planning->arena, WN_EXPR_NOT, &s->is_outer, 1, &s->is_inner, planning->err);
}

static winnow_status add_call(sweeper *s, wn_window_call call, wn_expr_list arguments) {
    call.end.kind = WN_BOUND_CURRENT_ROW;
    WN_EACH(argument, arguments) {
        const wn_expr *column;
        WN_TRY(merge(s, *argument, NULL, &column));
        WN_APPEND(s->planning, call.arguments, column);
    }
    if (call.filter) WN_TRY(merge(s, call.filter, NULL, &call.filter));
    else call.filter = s->is_inner;
    WN_APPEND(s->planning, s->window.calls, call);
    return WINNOW_OK;
}

static winnow_status add_aggregates(sweeper *s, const wn_grouping *grouping) {
    WN_EACH(aggregate, grouping->aggregates) {
        wn_window_call call = {aggregate->column, WN_WINDOW_AGGREGATE, aggregate->function,
                               .filter = aggregate->filter};
        wn_expr_list arguments = {0};
        WN_APPEND_ALL(s->planning, arguments, aggregate->arguments);
        for (uint32_t i = 0; call.filter && i < arguments.count; i++)
            WN_TRY(wn_expr_only_where(s->planning, call.filter, &arguments.items[i]));
        WN_TRY(add_call(s, call, arguments));
    }
    return WINNOW_OK;
}

static winnow_status add_last_value(sweeper *s, const wn_expr *value, const wn_expr *column) {
    return add_call(s, (wn_window_call){column->as.column, WN_WINDOW_LAST_VALUE}, (wn_expr_list){&value, 1});
}

/* The rest of the query reads the window's columns from now on, while the rows keep their own. */
static winnow_status add_last_row(sweeper *s, const wn_sweep *sweep, const wn_expr **is_found) {
    const wn_planning *planning = s->planning;
    wn_column_list columns = {0};
    wn_assignment_list renames = {0};
    WN_TRY(wn_plan_columns(planning, sweep->top, &columns));
    WN_EACH(column, columns) {
        wn_assignment rename = {*column};
        const wn_expr *original;
        WN_TRY(wn_query_column_expr(planning->query, *column, &original, planning->err));
        WN_TRY(wn_copy_column(planning, *column, &rename.expr));
        WN_APPEND(planning, renames, rename);
        WN_TRY(add_last_value(s, original, rename.expr));
    }
    const wn_expr *truth;
    WN_TRY(wn_expr_integer(planning, WINNOW_BOOLEAN, true, &truth));
    WN_TRY(wn_copy_column(planning, s->is_outer->as.column, is_found));
    planning->query->columns.items[(*is_found)->as.column].name = "is_found";
    WN_TRY(add_last_value(s, truth, *is_found));
    *sweep->top = (wn_plan){WN_PLAN_VALUES};
    return wn_query_rename(planning, renames);
}

winnow_status wn_sweep_build(const wn_planning *planning, const wn_sweep *sweep, wn_plan *domain,
                             wn_assignment_list values) {
    sweeper s = {planning};
    wn_expr_list wanted = {0};
    WN_APPEND_ALL(planning, s.values, values);
    WN_NEW(s.merged.input_columns, 2, planning->arena, planning->err);
    WN_TRY(add_order(&s, sweep));
    WN_APPEND(planning, wanted, s.is_outer);
    if (sweep->top->kind == WN_PLAN_LIMIT) {
        const wn_expr *is_found;
        WN_TRY(add_last_row(&s, sweep, &is_found));
        WN_APPEND(planning, wanted, is_found);
    } else {
        WN_TRY(add_aggregates(&s, &sweep->top->as.aggregate));
    }
    WN_EACH(value, values) WN_TRY(merge(&s, NULL, value->expr, &value->expr));

    wn_plan *merged;
    WN_TRY(wn_plan_add_filter(planning, sweep->rows, s.present));
    WN_TRY(wn_plan_add_project(planning, sweep->rows, s.branches[ROWS]));
    WN_TRY(wn_plan_add_project(planning, domain, s.branches[DOMAIN]));
    WN_TRY(wn_plan_create(planning->arena, WN_PLAN_UNION_ALL, sweep->rows, domain, &merged, planning->err));
    merged->as.union_all = s.merged;
    *sweep->top = *merged;
    WN_TRY(wn_plan_wrap(planning, sweep->top, WN_PLAN_WINDOW));
    sweep->top->as.window = s.window;
    return wn_plan_add_filter(planning, sweep->top, wanted);
}
