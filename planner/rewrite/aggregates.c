/* Moving aggregates to another place in the plan without changing their values. */
#include "planner/rewrite/aggregates.h"

#include "planner/filters/crossing.h"

#include <math.h>

static winnow_status value_of_no_rows(const wn_planning *planning, const wn_aggregate *aggregate, wn_type type,
                                      wn_datum *value) {
    wn_type *types;
    char *state;
    WN_NEW_RAW(types, aggregate->arguments.count, planning->arena, planning->err);
    WN_NEW(state, aggregate->function->state_bytes, planning->arena, planning->err);
    for (uint32_t i = 0; i < aggregate->arguments.count; i++) types[i] = aggregate->arguments.items[i]->type;
    const wn_aggregate_call call = {aggregate->function, types,        aggregate->arguments.count, type,
                                    planning->arena,     planning->err};
    *value = (wn_datum){0};
    return aggregate->function->finish(&call, state, value);
}

/* An aggregate that has a value for no rows has one for any rows, so NULL can only be padding. */
winnow_status wn_restore_empty_groups(const wn_planning *planning, wn_grouping *grouping,
                                      wn_assignment_list *restored) {
    WN_EACH(aggregate, grouping->aggregates) {
        wn_assignment assignment = {aggregate->column};
        WN_TRY(wn_copy_column(planning, aggregate->column, &assignment.expr));
        aggregate->column = assignment.expr->as.column;
        wn_datum empty;
        WN_TRY(value_of_no_rows(planning, aggregate, assignment.expr->type, &empty));
        if (!empty.is_null) {
            const wn_expr *constant;
            WN_TRY(wn_expr_constant(planning->arena, assignment.expr->type, empty, &constant, planning->err));
            WN_TRY(wn_expr_coalesce(planning, assignment.expr, constant, &assignment.expr));
        }
        WN_APPEND(planning, *restored, assignment);
    }
    return WINNOW_OK;
}

winnow_status wn_add_aggregate(const wn_planning *planning, wn_grouping *grouping, wn_aggregate_kind kind,
                               const wn_expr *argument, const wn_expr **column) {
    wn_aggregate aggregate = {.function = wn_aggregate_function_of(kind, argument->type)};
    wn_type argument_type = argument->type;
    wn_type result_type;
    const bool fits = aggregate.function->resolve(&argument_type, 1, &result_type);
    WN_ASSERT(fits);
    const char *name = argument->kind == WN_EXPR_COLUMN ? planning->query->columns.items[argument->as.column].name
                                                        : aggregate.function->name;
    WN_TRY(wn_expr_cast(planning->arena, argument, argument_type, &argument, planning->err));
    WN_APPEND(planning, aggregate.arguments, argument);
    WN_TRY(wn_query_add_column(planning->query, name, result_type, &aggregate.column, planning->err));
    WN_APPEND(planning, grouping->aggregates, aggregate);
    return wn_query_column_expr(planning->query, aggregate.column, column, planning->err);
}

winnow_status wn_stage_keys(const wn_planning *planning, const wn_grouping *grouping, wn_grouping_stages *stages) {
    *stages = (wn_grouping_stages){.upper.keys = grouping->keys};
    WN_EACH(key, stages->upper.keys) WN_TRY(wn_assign_new_column(planning, key->expr, &stages->lower.keys, &key->expr));
    return WINNOW_OK;
}

winnow_status wn_stage_aggregate(const wn_planning *planning, wn_aggregate part, wn_grouping_stages *stages) {
    const bool is_count = part.function->kind == WN_AGGREGATE_COUNT;
    wn_assignment result = {part.column};
    const wn_expr *partial;
    WN_TRY(wn_copy_column(planning, part.column, &partial));
    part.column = partial->as.column;
    WN_APPEND(planning, stages->lower.aggregates, part);
    WN_TRY(wn_add_aggregate(planning, &stages->upper, is_count ? WN_AGGREGATE_SUM : part.function->kind, partial,
                            &result.expr));
    WN_TRY(wn_expr_cast(planning->arena, result.expr, partial->type, &result.expr, planning->err));
    if (is_count) {
        const wn_expr *zero;
        WN_TRY(wn_expr_integer(planning, WINNOW_BIGINT, 0, &zero));
        WN_TRY(wn_expr_coalesce(planning, result.expr, zero, &result.expr));
    }
    WN_APPEND(planning, stages->results, result);
    return WINNOW_OK;
}

/* A key that comes from no table, such as a constant, is taken to have one value. */
static winnow_status count_values(const wn_planning *planning, wn_plan *plan, const wn_expr *key,
                                  wn_grouping_size *size) {
    wn_origin_list origins = {0};
    wn_column_list columns = {0};
    WN_TRY(wn_trace_value(planning, plan, key, WN_PLAN_SCAN, &origins));
    if (origins.count == 0) return WINNOW_OK;
    const wn_scan *scan = &origins.items[0].scan->as.scan;
    WN_TRY(wn_expr_collect_columns(planning->arena, origins.items[0].expr, &columns, planning->err));
    WN_EACH(column, columns) {
        const wn_table_column *facts;
        WN_TRY(wn_scan_column(planning, scan, *column, &facts));
        size->groups *= facts->estimated_distinct;
    }
    return WINNOW_OK;
}

static double largest_table_rows(const wn_plan *plan) {
    double rows = plan->kind == WN_PLAN_SCAN ? (double)plan->as.scan.table->row_count : 0;
    if (plan->kind == WN_PLAN_AGGREGATE || plan->kind == WN_PLAN_LIMIT) return 0;
    WN_EACH(input, plan->inputs) rows = fmax(rows, largest_table_rows(*input));
    return rows;
}

winnow_status wn_guess_grouping(const wn_planning *planning, wn_plan *plan, wn_expr_list keys, wn_grouping_size *size) {
    wn_grouping_size own = {1, largest_table_rows(plan)};
    WN_EACH(key, keys) WN_TRY(count_values(planning, plan, *key, &own));
    *size = (wn_grouping_size){size->groups + fmin(own.groups, own.rows), size->rows + own.rows};
    return WINNOW_OK;
}
