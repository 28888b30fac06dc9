/* A left row can satisfy l.x > r.y only if it is above the least r.y, so the scan that probes is given that predicate.
 * Left rows without a match must affect nothing. A scalar subquery that could give several rows is a join without
 * conditions instead; once it has given one, the filters above it are restated with that row's values. */
#include "engine/exec/join_bounds.h"

#include "engine/exec/scan_filters.h"

#include "core/order.h"
#include "planner/rewrite/plans.h"

/* The extreme is found on one thread, and that of many rows seldom rules much out. */
enum { MOST_RIGHT_ROWS = 1 << 14 };

/* Whether dropping a row of the scan only drops the rows of the node that hold it. */
static bool passes_filters_to(const wn_plan *node, const wn_plan *scan) {
    while (node->kind == WN_PLAN_FILTER || node->kind == WN_PLAN_PROJECT || node->kind == WN_PLAN_LOOKUP ||
           (node->kind == WN_PLAN_JOIN && wn_join_passes_filters(node->as.join.kind, 0)))
        node = wn_left(node);
    return node == scan;
}

/* NULL when all are. */
static wn_datum extreme_of(const wn_vector *values, uint32_t count, wn_layout layout, int sign) {
    wn_datum extreme = {.is_null = true};
    for (uint32_t row = 0; row < count; row++) {
        const wn_datum next = wn_vector_get(values, row);
        if (!next.is_null && (extreme.is_null || wn_value_compare(layout, next.value, extreme.value) * sign > 0))
            extreme = next;
    }
    return extreme;
}

/* It outlasts the join's rows. */
static winnow_status make_constant(const wn_table_scan *scan, wn_type type, wn_datum value, const wn_expr **constant) {
    wn_arena *arena = wn_scan_evaluation(scan).arena;
    winnow_error *err = scan->pipeline->executor->err;
    wn_text *text = &value.value.text;
    if (!value.is_null && wn_type_layout(type) == WN_LAYOUT_TEXT)
        WN_TRY_ALLOC(text->data, wn_arena_copy_string(arena, text->data, text->size), err);
    return wn_expr_constant(arena, type, value, constant, err);
}

static winnow_status bound_by(const wn_join_build *build, const wn_table_scan *scan, const wn_expr *condition) {
    winnow_error *err = scan->pipeline->executor->err;
    if (!wn_expr_is_inequality(condition) || wn_expr_is_volatile(condition) || wn_expr_calls_user_function(condition))
        return WINNOW_OK;
    const bool is_mirrored = !wn_expr_reads(condition->arguments[0], scan->node);
    const wn_expr *probe = condition->arguments[is_mirrored];
    const wn_expr *bound = condition->arguments[!is_mirrored];
    if (!wn_scan_can_test(scan->node, probe) || wn_expr_can_fail(probe) ||
        !wn_expr_reads_only(bound, wn_right(build->node)))
        return WINNOW_OK;

    /* A bound that fails is left to the join, where no pair may reach it. */
    const wn_evaluation evaluation = wn_scan_evaluation(scan);
    wn_vector values;
    if (wn_evaluate(&evaluation, bound, build->columns, &build->relation, &values, &(winnow_error){0}) != WINNOW_OK)
        return WINNOW_OK;
    const wn_comparison comparison =
        is_mirrored ? wn_comparison_mirror(condition->as.comparison) : condition->as.comparison;
    const wn_layout layout = wn_type_layout(bound->type);
    const int sign = wn_comparison_is_less(comparison) ? 1 : -1;
    const wn_expr *predicate;
    WN_TRY(make_constant(scan, bound->type, extreme_of(&values, build->relation.row_count, layout, sign), &bound));
    WN_TRY(wn_expr_compare(evaluation.arena, comparison, probe, bound, &predicate, err));
    return wn_scan_add_implied_filter(scan, predicate, condition);
}

static bool reaches_scan(const wn_plan *node, const wn_pipeline *pipeline) {
    const wn_settings *settings = pipeline->executor->execution.settings;
    return pipeline->scan && settings->pruning && settings->runtime_filters != WN_OFF &&
           !pipeline->executor->query->has_effects && passes_filters_to(wn_left(node), pipeline->scan->node);
}

static winnow_status record_constants(const wn_join_build *build, wn_table_scan *scan) {
    const wn_executor *executor = scan->pipeline->executor;
    for (uint32_t i = 0; i < build->columns.count; i++) {
        wn_assignment constant = {build->columns.items[i]};
        const wn_datum value =
            build->relation.row_count ? wn_vector_get(&build->relation.vectors[i], 0) : (wn_datum){.is_null = true};
        WN_TRY(make_constant(scan, wn_executor_type(executor, constant.column), value, &constant.expr));
        WN_PUSH(scan->joined_constants, executor->arena, executor->err, constant);
    }
    return WINNOW_OK;
}

winnow_status wn_join_bound_scan(const wn_join_build *build, const wn_pipeline *pipeline) {
    const wn_join *join = &build->node->as.join;
    const uint32_t rows = build->relation.row_count;
    if (!reaches_scan(build->node, pipeline)) return WINNOW_OK;
    const bool pads = join->kind == WN_JOIN_SINGLE || join->kind == WN_JOIN_LEFT;
    if (pads && rows <= 1 && join->keys.count + join->conditions.count == 0)
        return record_constants(build, pipeline->scan);
    if (rows == 0 || rows > MOST_RIGHT_ROWS || wn_join_side_of(join->kind, 0).keeps_unmatched) return WINNOW_OK;
    WN_EACH(condition, join->conditions) WN_TRY(bound_by(build, pipeline->scan, *condition));
    return WINNOW_OK;
}

static bool joined_constant(void *scan, wn_column_id column, wn_datum *value) {
    const wn_expr *constant = wn_assigned_expr(((const wn_table_scan *)scan)->joined_constants, column);
    if (constant) *value = constant->as.constant;
    return constant != NULL;
}

static winnow_status take_joined_constants(wn_table_scan *scan, const wn_expr **expr) {
    if (wn_expr_is_volatile(*expr) || wn_expr_calls_user_function(*expr)) return WINNOW_OK;
    wn_evaluation evaluation = wn_scan_evaluation(scan);
    evaluation.outer_column = joined_constant;
    evaluation.outer_context = scan;
    return wn_scan_take_values(scan, &evaluation, expr);
}

winnow_status wn_project_joined_constants(const wn_plan *project, const wn_pipeline *pipeline) {
    wn_table_scan *scan = pipeline->scan;
    if (!scan || scan->joined_constants.count == 0) return WINNOW_OK;
    WN_EACH(assigned, project->as.project) {
        wn_assignment known = *assigned;
        WN_TRY(take_joined_constants(scan, &known.expr));
        if (known.expr->kind == WN_EXPR_CONSTANT)
            WN_PUSH(scan->joined_constants, pipeline->executor->arena, pipeline->executor->err, known);
    }
    return WINNOW_OK;
}

winnow_status wn_filter_bound_scan(const wn_plan *filter, const wn_pipeline *pipeline) {
    wn_table_scan *scan = pipeline->scan;
    if (!reaches_scan(filter, pipeline) || scan->joined_constants.count == 0) return WINNOW_OK;
    WN_EACH(condition, filter->as.filter) {
        const wn_expr *predicate = *condition;
        WN_TRY(take_joined_constants(scan, &predicate));
        if (predicate != *condition && wn_scan_can_test(scan->node, predicate) && !wn_expr_can_fail(predicate))
            WN_TRY(wn_scan_add_implied_filter(scan, predicate, *condition));
    }
    return WINNOW_OK;
}
