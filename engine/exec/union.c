/* UNION ALL and recursion, which gather the rows of several runs into one relation. */
#include "engine/exec/collect.h"
#include "engine/exec/operators.h"
#include "engine/exec/relation_source.h"
#include "engine/exec/scope.h"
#include "engine/exec/stream.h"

#include "core/memory_pressure.h"
#include "core/row_set.h"

typedef struct {
    wn_executor *executor;
    const wn_plan *node;
    uint32_t next_input;
} branches;

static winnow_status next_branch(void *context, wn_pipeline **pipeline, wn_operand_list *operands) {
    branches *state = context;
    const uint32_t input = state->next_input++;
    if (input == state->node->inputs.count) return WINNOW_OK;
    WN_TRY(wn_produce(state->executor, state->node->inputs.items[input], pipeline));
    return wn_emit_columns(*pipeline, state->node->as.union_all.input_columns[input], operands);
}

winnow_status wn_produce_union_all(wn_executor *executor, const wn_plan *node, wn_pipeline **pipeline) {
    const wn_stream_options options = {"union", .is_limited = true, .wanted_rows = wn_rows_wanted_of(executor, node)};
    wn_shape_list shapes;
    wn_pieces *pieces;
    branches *state;
    WN_NEW(state, 1, executor->arena, executor->err);
    *state = (branches){executor, .node = node};
    WN_TRY(wn_shape_columns(executor, node->as.union_all.columns, &shapes));
    WN_TRY(wn_stream_chain(executor, executor->arena, shapes, next_branch, state, options, &pieces));
    return wn_open_pieces(pieces, node->as.union_all.columns, pipeline);
}

typedef struct {
    wn_executor *executor;
    const wn_plan *node;
    wn_collector *result;
    wn_row_set seen;
    wn_arena *round_arenas[2]; /* The newest rows, and those before. */
    wn_scope_runs runs;
} recursion;

static winnow_status open_unseen(recursion *state, wn_relation rows, wn_pipeline **pipeline) {
    wn_executor *executor = state->executor;
    const wn_union *all = &state->node->as.union_all;
    if (!all->distinct) return wn_open_relation(executor, all->columns, rows, pipeline);
    uint32_t *unseen;
    wn_datum *values;
    uint32_t count = 0;
    WN_NEW_RAW(unseen, rows.row_count, executor->arena, executor->err);
    WN_NEW_RAW(values, rows.vector_count, executor->arena, executor->err);
    for (uint32_t row = 0; row < rows.row_count; row++) {
        for (uint32_t i = 0; i < rows.vector_count; i++) values[i] = wn_vector_get(&rows.vectors[i], row);
        const uint32_t known = state->seen.rows.count;
        uint32_t number;
        WN_TRY(wn_row_set_add(&state->seen, values, &number, executor->err));
        if (number == known) unseen[count++] = row;
    }
    return wn_open_relation_rows(executor, all->columns, rows, unseen, count, pipeline);
}

/* Makes the input's new rows the working table, and adds them to the result. */
static winnow_status run_round(recursion *state, uint32_t input, wn_arena *round_arena) {
    wn_executor *executor = state->executor;
    const wn_union *all = &state->node->as.union_all;
    wn_arena *const outer_arena = executor->arena;
    wn_collector *newest;
    wn_arena_reset(round_arena);
    executor->arena = round_arena;
    WN_TRY(wn_collector_create(executor, all->columns, false, &newest));
    executor->arena = outer_arena;

    wn_relation rows;
    wn_pipeline *pipeline;
    WN_TRY(wn_scope_enter(executor, &state->runs));
    WN_TRY(wn_materialize(executor, state->node->inputs.items[input], all->input_columns[input], "recursion", &rows));
    WN_TRY(open_unseen(state, rows, &pipeline));
    WN_TRY(wn_collector_append(newest, pipeline, all->columns, 0, "recursion"));
    WN_TRY(wn_collector_finish(newest, &state->runs.scope.relation));
    WN_TRY(wn_open_relation(executor, all->columns, state->runs.scope.relation, &pipeline));
    WN_TRY(wn_collector_append(state->result, pipeline, all->columns, 0, "recursion"));
    wn_scope_leave(executor, &state->runs);
    return WINNOW_OK;
}

static winnow_status recurse(wn_executor *executor, const wn_plan *node, wn_relation *relation) {
    const wn_union *all = &node->as.union_all;
    wn_layout *layouts;
    WN_NEW(layouts, all->columns.count, executor->arena, executor->err);
    for (uint32_t i = 0; i < all->columns.count; i++)
        layouts[i] = wn_type_layout(wn_executor_type(executor, all->columns.items[i]));
    recursion state = {executor, node, .seen = {executor->arena, layouts, all->columns.count},
                       .runs.scope.working_table = all->working_table};
    WN_TRY(wn_collector_create(executor, all->columns, false, &state.result));
    for (uint32_t i = 0; i < 2; i++)
        WN_TRY(wn_arena_create_child(executor->arena, &state.round_arenas[i], executor->err));

    const uint64_t wanted_rows = wn_rows_wanted_of(executor, node);
    WN_TRY(run_round(&state, 0, state.round_arenas[0]));
    uint64_t rows = state.runs.scope.relation.row_count;
    for (uint32_t round = 1; state.runs.scope.relation.row_count > 0 && rows < wanted_rows; round++) {
        WN_TRY(run_round(&state, 1, state.round_arenas[round % 2]));
        rows += state.runs.scope.relation.row_count;
    }
    return wn_collector_finish(state.result, relation);
}

/* Its rows never overflow to disk, because a recursion that outgrows memory is most often one that never ends. */
winnow_status wn_produce_recursive(wn_executor *executor, const wn_plan *node, wn_pipeline **pipeline) {
    wn_arena *const outer_arena = executor->arena;
    wn_arena *arena;
    wn_relation relation;
    WN_TRY(wn_arena_create_child_in(outer_arena, wn_memory_without_overflow(wn_arena_memory(outer_arena)), &arena,
                                    executor->err));
    executor->arena = arena;
    const winnow_status status = recurse(executor, node, &relation);
    executor->arena = outer_arena;
    WN_TRY(status);
    return wn_open_relation(executor, node->as.union_all.columns, relation, pipeline);
}
