/* Walks the plan, and has each operator extend or end the pipelines of its inputs. */
#include "engine/execute.h"

#include "engine/exec/collect.h"
#include "engine/exec/join_bounds.h"
#include "engine/exec/lateral_series.h"
#include "engine/exec/operators.h"
#include "engine/exec/reducer.h"
#include "engine/exec/relation_source.h"
#include "engine/exec/scope.h"
#include "engine/exec/stream.h"

#include "core/clock.h"
#include "core/memory_pressure.h"
#include "core/program/expression.h"

static winnow_status produce_filter(wn_executor *executor, const wn_plan *node, wn_pipeline **pipeline) {
    const wn_plan *input = node->inputs.items[0];
    executor->last_filter = node;
    WN_TRY(wn_produce(executor, input, pipeline));
    WN_TRY(wn_filter_bound_scan(node, *pipeline));
    wn_builder *builder = (*pipeline)->builder;
    wn_register passed = WN_TRUE_MASK;
    WN_EACH(predicate, node->as.filter) {
        wn_builder_filter(builder, passed);
        passed = wn_emit_truth(builder, wn_emit_expr(builder, *predicate));
    }
    wn_pipeline_filter(*pipeline, passed, input->estimated_rows, node->estimated_rows);
    return WINNOW_OK;
}

static winnow_status produce_project(wn_executor *executor, const wn_plan *node, wn_pipeline **pipeline) {
    WN_TRY(wn_produce(executor, node->inputs.items[0], pipeline));
    WN_TRY(wn_project_joined_constants(node, *pipeline));
    WN_EACH(assigned, node->as.project)
        wn_define_computed_column((*pipeline)->builder, assigned->column, assigned->expr);
    return WINNOW_OK;
}

static wn_operator *operator_for(const wn_plan *node) {
    switch (node->kind) {
    case WN_PLAN_SCAN: return wn_produce_scan;
    case WN_PLAN_VALUES: return wn_produce_values;
    case WN_PLAN_SERIES: return wn_produce_series;
    case WN_PLAN_CTE_SCAN: return wn_produce_cte_scan;
    case WN_PLAN_FILTER: return produce_filter;
    case WN_PLAN_PROJECT: return produce_project;
    case WN_PLAN_JOIN: return wn_produce_join;
    case WN_PLAN_APPLY: return wn_is_lateral_series(node) ? wn_produce_lateral_series : wn_produce_apply;
    case WN_PLAN_LOOKUP: return wn_produce_lookup_join;
    case WN_PLAN_AGGREGATE: return wn_produce_aggregate;
    case WN_PLAN_WINDOW: return wn_produce_window;
    case WN_PLAN_SORT: return wn_produce_sort;
    case WN_PLAN_LIMIT: return wn_produce_limit;
    case WN_PLAN_UNION_ALL: return wn_produce_union_all;
    case WN_PLAN_RECURSIVE: return wn_produce_recursive;
    }
    WN_UNREACHABLE();
}

static const char *operator_name(wn_plan_kind kind) {
    static const char *const names[] = {[WN_PLAN_CTE_SCAN] = "a shared WITH query",
                                        [WN_PLAN_JOIN] = "a join",
                                        [WN_PLAN_APPLY] = "a correlated subquery",
                                        [WN_PLAN_AGGREGATE] = "an aggregation",
                                        [WN_PLAN_WINDOW] = "a window",
                                        [WN_PLAN_SORT] = "a sort",
                                        [WN_PLAN_LIMIT] = "a sort or limit",
                                        [WN_PLAN_UNION_ALL] = "a union",
                                        [WN_PLAN_RECURSIVE] = "a recursive query"};
    return kind < WN_COUNT_OF(names) && names[kind] ? names[kind] : "a scan";
}

/* The innermost operator that fails for memory says that it was the one. */
static winnow_status name_memory_failure(const wn_executor *executor, winnow_status status, const char *name) {
    if (status == WINNOW_OK || !wn_is_plain_memory_failure(executor->err)) return status;
    return wn_fail_memory_of(wn_arena_memory(executor->arena), name, executor->err);
}

winnow_status wn_produce(wn_executor *executor, const wn_plan *node, wn_pipeline **pipeline) {
    if (node->kind == WN_PLAN_SCAN) WN_TRY(wn_reducers_start(executor, node));
    WN_TRY(name_memory_failure(executor, operator_for(node)(executor, node, pipeline), operator_name(node->kind)));
    wn_reducers_watch(*pipeline, node);
    return wn_pipeline_note_node(*pipeline, node);
}

static void release_cte_results(void *executor) { wn_drop_cte_results(executor, 0); }

static winnow_status init_executor(wn_executor *executor, const wn_execution *execution, const wn_query *query,
                                   winnow_error *err) {
    *executor = (wn_executor){*execution, query, .err = err, .started_at = wn_clock_nanoseconds(),
                              .scope = execution->outer_scope};
    WN_TRY(wn_arena_create_child(execution->arena, &executor->arena, err));
    if (execution->profile) execution->profile->started_at = wn_clock_nanoseconds();
    /* The result may borrow their text. */
    return wn_arena_adopt(executor->arena, executor, release_cte_results, err);
}

winnow_status wn_execute(const wn_execution *execution, const wn_query *query, wn_relation *result, winnow_error *err) {
    wn_executor *executor;
    WN_NEW(executor, 1, execution->arena, err);
    WN_TRY(init_executor(executor, execution, query, err));
    return name_memory_failure(executor, wn_materialize(executor, query->root, query->result, "result", result),
                               "the result");
}

/* It outlives the call that made it, so it has settings and an error of its own. */
struct wn_result_stream {
    wn_executor executor;
    wn_settings settings;
    winnow_error err;
    wn_pieces *pieces;
};

static winnow_status pass_error(const wn_result_stream *stream, winnow_status status, winnow_error *err) {
    if (status != WINNOW_OK) *err = stream->err;
    return status;
}

static winnow_status open_result(wn_result_stream *stream, const wn_execution *execution, const wn_query *query) {
    WN_TRY(init_executor(&stream->executor, execution, query, &stream->err));
    stream->settings = *execution->settings;
    stream->executor.execution.settings = &stream->settings;
    WN_TRY(wn_stream_node(&stream->executor, query->root, query->result, (wn_stream_options){.sink = "result"},
                          &stream->pieces));
    stream->pieces->most_bytes = wn_passing_piece_bytes(&stream->executor);
    return WINNOW_OK;
}

winnow_status wn_execute_streamed(const wn_execution *execution, const wn_query *query, wn_result_stream **stream,
                                  winnow_error *err) {
    WN_NEW_RAW(*stream, 1, execution->arena, err);
    return pass_error(*stream, open_result(*stream, execution, query), err);
}

winnow_status wn_result_stream_next(wn_result_stream *stream, wn_relation *piece, winnow_error *err) {
    WN_TRY(
        pass_error(stream, name_memory_failure(&stream->executor, wn_pieces_next(stream->pieces), "the result"), err));
    *piece = stream->pieces->piece;
    return WINNOW_OK;
}

bool wn_result_stream_has_ended(const wn_result_stream *stream) { return stream->pieces->is_last; }
