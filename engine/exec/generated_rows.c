/* VALUES and generate_series. */
#include "core/interrupt.h"
#include "core/order.h"
#include "engine/exec/operators.h"
#include "engine/exec/relation_source.h"
#include "engine/exec/scope.h"

enum { SERIES_MORSEL_ROWS = 1 << 16 };

winnow_status wn_produce_values(wn_executor *executor, const wn_plan *node, wn_pipeline **pipeline) {
    const wn_values *values = &node->as.values;
    wn_relation relation = {.vector_count = values->columns.count, .row_count = values->row_count};
    WN_NEW(relation.vectors, relation.vector_count, executor->arena, executor->err);
    for (uint32_t column = 0; column < relation.vector_count; column++) {
        wn_vector *vector = &relation.vectors[column];
        WN_TRY(wn_vector_create(executor->arena, wn_executor_type(executor, values->columns.items[column]),
                                relation.row_count, vector, executor->err));
        vector->range = WN_EMPTY_RANGE;
        bool has_null = false;
        for (uint32_t row = 0; row < relation.row_count; row++) {
            wn_datum cell;
            WN_TRY(wn_evaluate_outer(executor, values->cells[(size_t)row * relation.vector_count + column], &cell));
            wn_vector_set(vector, row, cell);
            has_null |= cell.is_null;
            if (!cell.is_null && wn_layout_is_integer(vector->layout))
                vector->range = wn_range_hull(vector->range, (wn_range){cell.value.integer, cell.value.integer});
        }
        if (!has_null) vector->validity = NULL;
    }
    return wn_open_relation(executor, values->columns, relation, pipeline);
}

typedef struct {
    wn_int128 start, step;
    uint64_t count;
    wn_range range;
} even_series;

#define FILL_SERIES(Unsigned)                                                                             \
    for (uint32_t i = 0; i < count; i++) {                                                                \
        ((Unsigned *)out)[i] = (Unsigned)start + (Unsigned)step * (positions ? positions[i] : first + i); \
    }

static winnow_status read_series(wn_frame *frame, const wn_step *read, winnow_error *err) {
    (void)err;
    const even_series *series = read->context;
    const wn_uint128 step = (wn_uint128)series->step;
    const wn_uint128 start = (wn_uint128)series->start + step * frame->machine->morsel * SERIES_MORSEL_ROWS;
    const wn_layout layout = wn_register_layout(frame, read->outputs[0]);
    const uint32_t *positions = frame->positions;
    const uint32_t first = frame->first;
    const uint32_t count = frame->count;
    void *out = wn_step_output(frame, read, 0);
    if (layout == WN_LAYOUT_I32) FILL_SERIES(uint32_t)
    else if (layout == WN_LAYOUT_I64) FILL_SERIES(uint64_t)
    else FILL_SERIES(wn_uint128)
    return WINNOW_OK;
}

static wn_operand load_series(wn_builder *builder, const wn_column_source *source) {
    const even_series *series = source->context;
    const wn_layout layout = wn_range_layout(series->range);
    const wn_register values = wn_new_register(builder, layout);
    wn_emit_step(builder, (wn_step){WN_STEP_BATCH, .run = read_series, .context = series, .outputs = {values}});
    return (wn_operand){layout, values, WN_TRUE_MASK, .range = series->range};
}

static winnow_status run_series_morsel(wn_pipeline *pipeline, wn_machine *machine, winnow_error *err) {
    const even_series *series = pipeline->source_state;
    return wn_run_consecutive(
        machine, 0, (uint32_t)WN_MIN(series->count - machine->morsel * SERIES_MORSEL_ROWS, SERIES_MORSEL_ROWS), err);
}

static winnow_status open_even_series(wn_executor *executor, wn_column_id column, wn_int128 start, wn_int128 stop,
                                      wn_int128 step, wn_pipeline **pipeline) {
    static const wn_source kind = {.run_morsel = run_series_morsel};
    even_series *series;
    WN_NEW(series, 1, executor->arena, executor->err);
    *series = (even_series){start, step, .range = {WN_MIN(start, stop), WN_MAX(start, stop)}};
    if (step > 0 ? start <= stop : start >= stop) {
        /* No execution lasts long enough to notice the cap. */
        const wn_uint128 steps = wn_range_span(series->range) / (wn_uint128)(step > 0 ? step : -step);
        series->count = (uint64_t)WN_MIN(steps, (wn_uint128)INT64_MAX) + 1;
    }
    WN_TRY(wn_pipeline_create(executor, &kind, series, series->count, pipeline));
    (*pipeline)->source_rows = series->count;
    (*pipeline)->morsel_count = (series->count + SERIES_MORSEL_ROWS - 1) / SERIES_MORSEL_ROWS;
    wn_builder_define((*pipeline)->builder, (wn_column_source){column, .load = load_series, .context = series});
    return WINNOW_OK;
}

/* Months differ in length, so each value comes from the one before. */
static winnow_status open_monthly_series(wn_executor *executor, wn_column_id column, wn_datum start, wn_int128 stop,
                                         wn_datum step, wn_pipeline **pipeline) {
    const wn_type types[] = {wn_executor_type(executor, column), WN_TYPE(WINNOW_INTERVAL)};
    const wn_function *add = wn_binary_function("+", types[0].id, WINNOW_INTERVAL);
    wn_call call = {types,
                    2,
                    .result_type = types[0],
                    .batch_arena = executor->arena,
                    .site_arena = executor->arena,
                    .err = executor->err};
    const bool ascends = wn_interval_key(step.value.interval) > 0;
    WN_LIST(int64_t) values = {0};
    for (wn_datum arguments[] = {start, step};
         ascends ? arguments[0].value.integer <= stop : arguments[0].value.integer >= stop;) {
        WN_PUSH(values, executor->arena, executor->err, (int64_t)arguments[0].value.integer);
        if (values.count % WN_BATCH_ROWS == 0) WN_TRY(wn_check_interrupt(executor->err));
        wn_datum next = {0};
        WN_TRY(add->run(&call, arguments, &next));
        arguments[0] = next;
    }
    wn_vector *vector;
    WN_NEW(vector, 1, executor->arena, executor->err);
    WN_TRY(wn_vector_create(executor->arena, types[0], values.count, vector, executor->err));
    for (uint32_t row = 0; row < values.count; row++)
        wn_vector_set(vector, row, (wn_datum){.value.integer = values.items[row]});
    return wn_open_relation(executor, (wn_column_list){&column, .count = 1}, (wn_relation){vector, 1, values.count},
                            pipeline);
}

winnow_status wn_produce_series(wn_executor *executor, const wn_plan *node, wn_pipeline **pipeline) {
    const wn_series *series = &node->as.series;
    wn_datum start;
    wn_datum stop;
    wn_datum step;
    WN_TRY(wn_evaluate_outer(executor, series->start, &start));
    WN_TRY(wn_evaluate_outer(executor, series->stop, &stop));
    WN_TRY(wn_evaluate_outer(executor, series->step, &step));
    if (start.is_null || stop.is_null || step.is_null)
        return open_even_series(executor, series->column, 1, 0, 1, pipeline);
    const wn_layout step_layout = wn_type_layout(series->step->type);
    const wn_int128 distance = wn_order_key(step_layout, step.value);
    if (distance == 0) return wn_fail(executor->err, "22023", series->step->position, "step size cannot equal zero");
    if (step_layout == WN_LAYOUT_INTERVAL && step.value.interval.months != 0) {
        return open_monthly_series(executor, series->column, start, stop.value.integer, step, pipeline);
    }
    return open_even_series(executor, series->column, start.value.integer, stop.value.integer, distance, pipeline);
}
