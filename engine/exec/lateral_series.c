/* Each row is paired with the numbers from 0 to its count of steps, and the value is computed from those. */
#include "engine/exec/lateral_series.h"

#include "engine/exec/join.h"

#include "core/order.h"
#include "core/program/expression.h"
#include "core/program/integer.h"

/* 0 unless the step is a constant of even length. */
static wn_int128 even_step(const wn_expr *step) {
    if (!wn_expr_is_constant(step) || step->as.constant.is_null) return 0;
    const wn_layout layout = wn_type_layout(step->type);
    if (layout == WN_LAYOUT_INTERVAL && step->as.constant.value.interval.months != 0) return 0;
    return wn_order_key(layout, step->as.constant.value);
}

bool wn_is_lateral_series(const wn_plan *apply) {
    const wn_plan *right = apply->inputs.items[1];
    if (right->kind != WN_PLAN_SERIES || apply->as.join.mark_test) return false;
    const wn_int128 step = even_step(right->as.series.step);
    return step != 0 && step == (int64_t)step && wn_type_layout(right->as.series.start->type) != WN_LAYOUT_I128;
}

/* Bounds and steps of 64 bits leave room in 128. */
static wn_operand compute(wn_builder *builder, wn_operand a, wn_arithmetic operation, wn_operand b) {
    return wn_emit_arithmetic(builder, operation, a, b, (wn_failure){"XX000", "a series has overflowed"});
}

static void define_values(wn_builder *builder, wn_column_id column, wn_operand start, wn_range bounds, wn_int128 step,
                          wn_operand number) {
    wn_operand value = compute(builder, start, WN_ADD, wn_emit_multiple(builder, number, step));
    value.range = wn_range_intersect(value.range, bounds);
    value.validity = number.validity;
    wn_builder_define_operand(builder, column, wn_emit_narrowest(builder, value));
}

winnow_status wn_produce_lateral_series(wn_executor *executor, const wn_plan *node, wn_pipeline **pipeline) {
    const wn_series *series = &node->inputs.items[1]->as.series;
    WN_TRY(wn_produce(executor, node->inputs.items[0], pipeline));
    wn_builder *builder = (*pipeline)->builder;
    const wn_int128 step = even_step(series->step);
    const wn_operand start = wn_emit_expr(builder, series->start);
    const wn_operand stop = wn_emit_expr(builder, series->stop);
    const wn_operand span = compute(builder, step > 0 ? stop : start, WN_SUBTRACT, step > 0 ? start : stop);
    const wn_operand last = compute(builder, span, WN_DIVIDE, wn_integer_operand(builder, step > 0 ? step : -step));
    wn_lookup lookup = {wn_emit_and(builder, start.validity, stop.validity)};
    lookup.found = wn_emit_and(builder, lookup.found, wn_emit_within(builder, span, (wn_range){0, WN_INT128_MAX}));
    lookup.place = wn_emit_vector(builder, WN_LAYOUT_I64, wn_emit_as(builder, last, WN_LAYOUT_I64));

    wn_expansion *expansion;
    WN_NEW(expansion, 1, executor->arena, executor->err);
    *expansion = (wn_expansion){wn_join_expansion(node->as.join.kind), .has_conditions = true, .is_numbering = true};
    const wn_register active = builder->active;
    const wn_guard_scope before = wn_builder_enter(builder);
    const wn_range bounds = wn_range_hull(start.range, stop.range);
    /* No execution lasts long enough to notice the cap. */
    wn_operand number = {WN_LAYOUT_I64, wn_begin_expansion(builder, expansion, lookup), WN_TRUE_MASK,
                         .range = {0, WN_MIN(WN_MAX(last.range.max, 0), INT64_MAX)}};
    define_values(builder, series->column, start, bounds, step, number);
    WN_TRY(wn_pipeline_note_node(*pipeline, node->inputs.items[1]));
    const wn_matches pairs = {wn_emit_conjunction(builder, node->as.join.conditions), WN_FALSE_MASK};
    number.validity = wn_end_expansion(builder, expansion, before, active, number.values, pairs).matched;
    const wn_register matched = number.validity;
    if (expansion->kind != WN_EXPAND_EXISTENCE) {
        if (expansion->kind == WN_EXPAND_PAIRS) number.validity = WN_TRUE_MASK;
        else (*pipeline)->keeps_order = false;
        define_values(builder, series->column, start, bounds, step, number);
        (*pipeline)->most_rows = (uint64_t)WN_MIN((*pipeline)->most_rows * (number.range.max + 1), INT64_MAX);
    }
    wn_join_keep_rows(*pipeline, node, &node->as.join, matched);
    return builder->status;
}
