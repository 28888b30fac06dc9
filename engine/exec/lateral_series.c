/* Each row is paired with the numbers from 0 to its count of steps, and the value is computed from those. */
#include "engine/exec/lateral_series.h"

#include "engine/exec/join_probe.h"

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
    if (right->kind != WN_PLAN_SERIES || apply->as.join.kind != WN_JOIN_INNER) return false;
    const wn_int128 step = even_step(right->as.series.step);
    return step != 0 && step == (int64_t)step && wn_type_layout(right->as.series.start->type) != WN_LAYOUT_I128;
}

/* Bounds and steps of 64 bits leave room in 128. */
static wn_operand compute(wn_builder *builder, wn_operand a, wn_arithmetic operation, wn_operand b) {
    return wn_emit_arithmetic(builder, operation, a, b, (wn_failure){"XX000", "a series has overflowed"});
}

winnow_status wn_produce_lateral_series(wn_executor *executor, const wn_plan *node, wn_pipeline **pipeline) {
    static const wn_expansion numbering = {WN_EXPAND_PAIRS, .is_numbering = true};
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

    const wn_register active = builder->active;
    const wn_guard_scope before = wn_builder_enter(builder);
    /* No execution lasts long enough to notice the cap. */
    const wn_range numbers = {0, WN_MIN(WN_MAX(last.range.max, 0), INT64_MAX)};
    const wn_operand number = {WN_LAYOUT_I64, wn_begin_expansion(builder, &numbering, lookup), WN_TRUE_MASK,
                               .range = numbers};
    wn_end_expansion(builder, &numbering, before, active, number.values, (wn_matches){WN_TRUE_MASK, WN_FALSE_MASK});
    wn_operand value = compute(builder, start, WN_ADD, wn_emit_multiple(builder, number, step));
    value.range = wn_range_intersect(value.range, wn_range_hull(start.range, stop.range));
    value.validity = WN_TRUE_MASK;
    wn_builder_define_operand(builder, series->column, wn_emit_narrowest(builder, value));
    (*pipeline)->most_rows = (uint64_t)WN_MIN((*pipeline)->most_rows * (numbers.max + 1), INT64_MAX);
    WN_TRY(wn_pipeline_note_node(*pipeline, node->inputs.items[1]));
    wn_builder_filter(builder, wn_emit_conjunction(builder, node->as.join.conditions));
    return builder->status;
}
