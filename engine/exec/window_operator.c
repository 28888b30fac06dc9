/* Collects a window's input, has its calls computed, and reads both back. An input that does not fit in memory is split
 * on disk by its PARTITION BY keys, and computed a few parts at a time. A part that is too large even alone is sorted
 * on disk first, so that its computation goes through overflow memory from front to back. */
#include "engine/exec/collect.h"
#include "engine/exec/operators.h"
#include "engine/exec/partition_bound.h"
#include "engine/exec/relation_source.h"
#include "engine/exec/spill/merge_sort.h"
#include "engine/exec/spill/rounds.h"
#include "engine/exec/stream.h"
#include "engine/window.h"

/* For each row: its place and steps in the order, an ordered copy of each input, and each call's states and result. */
enum { ORDER_ROW_BYTES = WN_SORT_ROW_BYTES + 16, INPUT_ROW_BYTES = 16, CALL_ROW_BYTES = 32 };

typedef struct {
    wn_executor *executor;
    const wn_plan *node;
    wn_column_list passed; /* The pieces' first columns. The inputs follow them. */
    wn_expr_list inputs;
    uint32_t row_overhead;

    wn_spool *spool;
    wn_piece_order order;
} window_operator;

static winnow_status open_computed(const window_operator *state, wn_arena *arena, wn_relation rows,
                                   wn_pipeline **pipeline) {
    wn_executor *executor = state->executor;
    const wn_window *window = &state->node->as.window;
    const wn_relation inputs = {rows.vectors + state->passed.count, state->inputs.count, rows.row_count};
    wn_vector *results;
    WN_NEW(results, window->calls.count, arena, executor->err);
    WN_TRY(wn_window_compute(arena, executor->execution.workers, executor->query, window, &inputs, results,
                             executor->err));
    WN_TRY(wn_open_relation(executor, state->passed, rows, pipeline));
    for (uint32_t i = 0; i < window->calls.count; i++)
        wn_define_relation_vector(*pipeline, window->calls.items[i].column, &results[i]);
    return WINNOW_OK;
}

/* Their text has to outlast the pipeline. */
static bool has_text_result(const window_operator *state) {
    WN_EACH(call, state->node->as.window.calls) {
        if (wn_type_layout(wn_executor_type(state->executor, call->column)) == WN_LAYOUT_TEXT) return true;
    }
    return false;
}

static winnow_status load_in_order(const window_operator *state, wn_spooled_list blocks, wn_relation *rows) {
    wn_executor *executor = state->executor;
    wn_pieces *pieces;
    wn_spool *sorted;
    WN_TRY(wn_spool_read(state->spool, blocks, &pieces));
    pieces->most_bytes = wn_sort_run_bytes(pieces);
    WN_TRY(wn_sort_pieces(pieces, state->order, &pieces));
    WN_TRY(wn_spool_create(executor, executor->arena, pieces->shapes, 1, &sorted));
    WN_TRY(wn_spool_pieces(sorted, pieces, NULL, 0));
    return wn_spool_load(sorted, executor->arena, sorted->parts[0], rows);
}

static winnow_status open_round(void *context, wn_part_range parts, wn_pipeline **pipeline) {
    const window_operator *state = context;
    wn_arena *arena = state->executor->arena;
    wn_spooled_list blocks;
    wn_relation rows;
    WN_TRY(wn_spool_list_blocks(state->spool, arena, parts, &blocks));
    WN_TRY(parts.is_oversized && state->order.fields.count ? load_in_order(state, blocks, &rows)
                                                           : wn_spool_load(state->spool, arena, blocks, &rows));
    return open_computed(state, arena, rows, pipeline);
}

static winnow_status add_field(window_operator *state, wn_sort_key key) {
    if (key.expr->kind == WN_EXPR_CONSTANT) return WINNOW_OK;
    WN_PUSH(state->order.fields, state->executor->arena, state->executor->err,
            (wn_sort_field){state->passed.count + wn_expr_list_find(state->inputs, key.expr), key.descending,
                            key.nulls_first});
    return WINNOW_OK;
}

static winnow_status open_in_parts(window_operator *state, wn_pieces *input, wn_pipeline **pipeline) {
    wn_executor *executor = state->executor;
    const wn_plan *node = state->node;
    WN_LIST(uint32_t) keys = {0};
    WN_EACH(key, node->as.window.partition) WN_TRY(add_field(state, (wn_sort_key){.expr = *key}));
    WN_EACH(field, state->order.fields) WN_PUSH(keys, executor->arena, executor->err, field->column);
    WN_EACH(key, node->as.window.order) WN_TRY(add_field(state, *key));
    state->order.wanted_rows = WN_ALL_ROWS;

    wn_arena *arena;
    WN_TRY(wn_arena_create_child(executor->arena, &arena, executor->err));
    WN_TRY(wn_spool_create(executor, arena, input->shapes,
                           keys.count ? wn_spool_choose_parts(input, node->estimated_rows) : 1, &state->spool));
    WN_TRY(wn_spool_pieces(state->spool, input, keys.items, keys.count));

    wn_rounds rounds = {node,       state->spool, state->row_overhead,
                        open_round, state,        .most_rows = state->spool->row_count};
    WN_TRY(wn_shape_columns(executor, node->outputs, &rounds.shapes));
    wn_shapes_take(rounds.shapes, node->outputs, input->shapes.items, state->passed, false);
    return wn_open_rounds(rounds, pipeline);
}

winnow_status wn_produce_window(wn_executor *executor, const wn_plan *node, wn_pipeline **pipeline) {
    const wn_plan *input = node->inputs.items[0];
    window_operator *state;
    wn_pipeline *unordered;
    wn_operand_list operands = {0};
    wn_pieces *pieces;
    WN_NEW(state, 1, executor->arena, executor->err);
    *state = (window_operator){executor, node, .passed = input->outputs};
    WN_TRY(wn_window_inputs(executor->arena, &node->as.window, &state->inputs, executor->err));
    state->row_overhead =
        ORDER_ROW_BYTES + state->inputs.count * INPUT_ROW_BYTES + node->as.window.calls.count * CALL_ROW_BYTES;
    const wn_plan *filter = executor->last_filter;
    WN_TRY(wn_produce(executor, input, &unordered));
    if (filter && filter->inputs.items[0] == node) WN_TRY(wn_emit_partition_bounds(unordered, filter));
    WN_TRY(wn_emit_columns(unordered, state->passed, &operands));
    WN_TRY(wn_emit_exprs(unordered, state->inputs, &operands));
    WN_TRY(wn_stream(unordered, operands, (wn_stream_options){"window", .row_overhead = state->row_overhead}, &pieces));
    WN_TRY(wn_pieces_peek(pieces));
    if (!pieces->is_whole) return open_in_parts(state, pieces, pipeline);
    WN_TRY(open_computed(state, has_text_result(state) ? executor->arena : pieces->arena, pieces->piece, pipeline));
    return wn_pipeline_hold(*pipeline, pieces->arena);
}
