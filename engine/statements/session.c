/* Steps that statements of several kinds share. */
#include "engine/statements/session.h"

#include "core/clock.h"
#include "planner/optimize.h"

#include <stdarg.h>
#include <stdio.h>

void wn_run_notice(const wn_run *run, const char *format, ...) {
    if (!run->session->notice_handler) return;
    char message[sizeof((winnow_error *)NULL)->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    run->session->notice_handler(run->session->notice_context, message);
}

void wn_run_set_tag(wn_run *run, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(run->outcome.tag, sizeof run->outcome.tag, format, arguments);
    va_end(arguments);
}

winnow_status wn_run_return_text(wn_run *run, const char *const *column_names, uint32_t column_count,
                                 const char *const *cells, uint32_t row_count, winnow_error *err) {
    wn_column_info *columns;
    wn_vector *vectors;
    WN_NEW(columns, column_count, run->plan_arena, err);
    WN_NEW(vectors, column_count, run->plan_arena, err);
    for (uint32_t column = 0; column < column_count; column++) {
        columns[column] = (wn_column_info){column_names[column], WN_TYPE(WINNOW_TEXT)};
        WN_TRY(wn_vector_create(run->plan_arena, WN_TYPE(WINNOW_TEXT), row_count, &vectors[column], err));
        for (size_t row = 0; row < row_count; row++) {
            const char *cell = cells[row * column_count + column];
            wn_vector_set(&vectors[column], row, (wn_datum){.value.text = wn_text_of(cell)});
        }
    }
    run->outcome.returns_rows = true;
    run->outcome.columns = columns;
    run->outcome.rows = (wn_relation){vectors, column_count, row_count};
    return WINNOW_OK;
}

winnow_status wn_run_return_columns(wn_run *run, const wn_query *query, uint32_t column_count, winnow_error *err) {
    const uint32_t first = query->result.count - column_count;
    wn_column_info *columns;
    WN_NEW(columns, column_count, run->plan_arena, err);
    for (uint32_t i = first; i < query->result.count; i++) {
        columns[i - first] =
            (wn_column_info){query->result_names[i], query->columns.items[query->result.items[i]].type};
    }
    run->outcome.returns_rows = true;
    run->outcome.columns = columns;
    run->outcome.rows.vector_count = column_count;
    return WINNOW_OK;
}

winnow_status wn_run_create_data_arena(const wn_run *run, wn_arena **arena, winnow_error *err) {
    return wn_arena_create_child_in(run->plan_arena, run->session->memory, arena, err);
}

wn_evaluation wn_run_evaluation(const wn_run *run, wn_arena *arena) {
    return (wn_evaluation){arena, run->session->settings.isa, run->statement_time};
}

winnow_status wn_run_optimize(wn_run *run, wn_query *query, winnow_error *err) {
    if (query->is_optimized) return WINNOW_OK;
    /* The values that the planner computes are data, and may be large. */
    wn_arena *values;
    WN_TRY(wn_arena_create_child_in(query->arena, run->session->memory, &values, err));
    wn_optimizer optimizer = {query, &run->session->settings, wn_run_evaluation(run, values)};
    optimizer.evaluation.defers_stable = query->is_kept;
    WN_TRY(wn_optimize(&optimizer, err));
    query->is_optimized = true;
    run->session->plan_count++;
    run->planned_nanoseconds = wn_clock_nanoseconds();
    return WINNOW_OK;
}

static uint64_t scanned_rows(const wn_plan *node) {
    uint64_t rows = node->kind == WN_PLAN_SCAN ? node->as.scan.table->row_count : 0;
    WN_EACH(input, node->inputs) rows += scanned_rows(*input);
    return rows;
}

static winnow_status prepare_execution(wn_run *run, wn_query *query, wn_execution *execution, winnow_error *err) {
    WN_TRY(wn_run_optimize(run, query, err));
    wn_progress_forecast(scanned_rows(query->root));
    wn_arena *arena;
    WN_TRY(wn_run_create_data_arena(run, &arena, err));
    *execution = (wn_execution){.arena = arena,
                                .settings = &run->session->settings,
                                .workers = wn_run_workers(run),
                                .jit = run->session->jit,
                                .statement_time = run->statement_time,
                                .profile = run->profile};
    return WINNOW_OK;
}

winnow_status wn_run_query(wn_run *run, wn_query *query, wn_relation *rows, winnow_error *err) {
    wn_execution execution;
    WN_TRY(prepare_execution(run, query, &execution, err));
    return wn_execute(&execution, query, rows, err);
}

winnow_status wn_run_query_streamed(wn_run *run, wn_query *query, wn_result_stream **stream, winnow_error *err) {
    wn_execution execution;
    WN_TRY(prepare_execution(run, query, &execution, err));
    return wn_execute_streamed(&execution, query, stream, err);
}
