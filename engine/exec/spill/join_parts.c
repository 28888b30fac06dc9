/* Both sides are split on disk by the hash of their keys, and the join in memory runs on a few parts at a time. The
 * rows of one key cannot be split, nor can those of a join without keys; where they do not fit they are in overflow
 * memory, which a probe reads from front to back. */
#include "engine/exec/spill/join_parts.h"

#include "engine/exec/collect.h"
#include "engine/exec/join.h"
#include "engine/exec/join_turn.h"
#include "engine/exec/relation_source.h"
#include "engine/exec/spill/join_filters.h"
#include "engine/exec/spill/rounds.h"
#include "engine/exec/stream.h"
#include "planner/rewrite/plans.h"

typedef struct {
    wn_executor *executor;
    const wn_join_build *build;
    uint32_t key_count; /* That choose the part. */
    wn_spool *right, *left;
    const wn_spooled *witness;
} parted_join;

/* The test of an IN stands in for keys when it is all that the join has. */
static bool is_parted_by_test(const wn_join_build *build) {
    const wn_join *join = &build->node->as.join;
    return join->keys.count + join->conditions.count == 0 && build->mark_term_count == 1 &&
           build->key_columns.vector_count == 1;
}

static winnow_status has_null_key(const wn_spool *right, wn_spooled *block, wn_arena *scratch, bool *found) {
    wn_relation rows;
    WN_TRY(wn_spool_load(right, scratch, (wn_spooled_list){block, .count = 1}, &rows));
    *found = rows.vectors[0].validity;
    wn_arena_reset(scratch);
    return WINNOW_OK;
}

/* An IN without a match also depends on whether the whole right side has a NULL, and whether it has any row. So every
 * round gets one block that shows both. More of the right side's rows never make a mark wrong. */
static winnow_status find_witness(parted_join *state) {
    const wn_spool *right = state->right;
    wn_arena *scratch;
    bool found = false;
    WN_TRY(wn_arena_create_child(right->arena, &scratch, state->executor->err));
    for (uint32_t part = 0; part < right->part_count && !found; part++) {
        WN_EACH(block, right->parts[part]) {
            if (block->has_null && !found) WN_TRY(has_null_key(right, block, scratch, &found));
            if (found || !state->witness) state->witness = block;
            if (found) break;
        }
    }
    return WINNOW_OK;
}

static winnow_status spool_side(parted_join *state, wn_arena *arena, wn_pieces *pieces, uint32_t column_count,
                                uint32_t first_key, uint32_t part_count, wn_spool **spool) {
    uint32_t *keys;
    WN_NEW(keys, state->key_count, arena, state->executor->err);
    for (uint32_t i = 0; i < state->key_count; i++) keys[i] = first_key + i;
    WN_TRY(wn_spool_create(state->executor, arena, (wn_shape_list){pieces->shapes.items, .count = column_count},
                           part_count, spool));
    return wn_spool_pieces(*spool, pieces, keys, state->key_count);
}

static winnow_status spool_left(parted_join *state, wn_pipeline *pipeline) {
    wn_executor *executor = state->executor;
    const wn_column_list columns = state->build->node->inputs.items[0]->outputs;
    wn_operand_list operands = {0};
    wn_expr_list keys = {0};
    wn_pieces *pieces;
    for (uint32_t i = 0; i < state->key_count; i++)
        WN_PUSH(keys, executor->arena, executor->err, state->build->keys[i].left);
    WN_TRY(wn_emit_columns(pipeline, columns, &operands));
    WN_TRY(wn_emit_exprs(pipeline, keys, &operands));
    WN_TRY(wn_stream(pipeline, operands, (wn_stream_options){.sink = "join probe, to disk"}, &pieces));
    return spool_side(state, state->right->arena, pieces, columns.count, columns.count, state->right->part_count,
                      &state->left);
}

/* Probing reorders a build's keys, so each has its own. */
static winnow_status load_build(const parted_join *state, wn_spooled_list blocks, wn_join_build **build) {
    wn_executor *executor = state->executor;
    const uint32_t key_count = state->build->key_columns.vector_count;
    wn_relation rows;
    WN_NEW_RAW(*build, 1, executor->arena, executor->err);
    **build = *state->build;
    (*build)->arena = executor->arena;
    WN_NEW_RAW((*build)->keys, key_count, executor->arena, executor->err);
    for (uint32_t i = 0; i < key_count; i++) (*build)->keys[i] = state->build->keys[i];
    WN_TRY(wn_spool_load(state->right, executor->arena, blocks, &rows));
    wn_join_build_set_rows(*build, rows);
    return WINNOW_OK;
}

static winnow_status open_round(void *context, wn_part_range parts, wn_pipeline **pipeline) {
    const parted_join *state = context;
    wn_executor *executor = state->executor;
    const wn_plan *node = state->build->node;
    wn_spooled_list left_blocks;
    wn_spooled_list right_blocks;
    WN_TRY(wn_spool_list_blocks(state->left, executor->arena, parts, &left_blocks));
    if (left_blocks.count == 0 && !wn_join_side_of(node->as.join.kind, 1).keeps_unmatched) return WINNOW_OK;
    WN_TRY(wn_spool_list_blocks(state->right, executor->arena, parts, &right_blocks));
    if (state->witness) WN_PUSH(right_blocks, executor->arena, executor->err, *state->witness);

    wn_join_build *build;
    wn_pieces *pieces;
    WN_TRY(load_build(state, right_blocks, &build));
    WN_TRY(wn_spool_read(state->left, left_blocks, &pieces));
    WN_TRY(wn_open_pieces(pieces, node->inputs.items[0]->outputs, pipeline));
    return wn_join_probe(executor, build, pipeline);
}

static winnow_status open_parts(parted_join *state, wn_pipeline **pipeline) {
    const wn_join_build *build = state->build;
    const wn_plan *node = build->node;
    const wn_uint128 most_rows = ((wn_uint128)state->left->row_count + 1) * (state->right->row_count + 1);
    wn_rounds rounds = {node,       state->right, WN_HASHED_ROW_BYTES,
                        open_round, state,        .most_rows = (uint64_t)WN_MIN(most_rows, (wn_uint128)INT64_MAX)};
    WN_TRY(wn_shape_columns(state->executor, node->outputs, &rounds.shapes));
    wn_shapes_take(rounds.shapes, node->outputs, state->left->shapes.items, node->inputs.items[0]->outputs,
                   wn_join_side_of(node->as.join.kind, 1).keeps_unmatched);
    wn_shapes_take(rounds.shapes, node->outputs, state->right->shapes.items + build->key_columns.vector_count,
                   build->columns, node->as.join.kind != WN_JOIN_INNER);
    return wn_open_rounds(rounds, pipeline);
}

winnow_status wn_join_in_parts(wn_executor *executor, wn_join_build *build, wn_pipeline **pipeline) {
    const wn_plan *node = build->node;
    parted_join *state;
    wn_arena *arena;
    WN_NEW(state, 1, executor->arena, executor->err);
    *state = (parted_join){executor, build, .key_count = is_parted_by_test(build) ? 1 : node->as.join.keys.count};
    WN_TRY(wn_arena_create_child(executor->arena, &arena, executor->err));
    const uint32_t part_count =
        state->key_count ? wn_spool_choose_parts(build->pieces, node->inputs.items[1]->estimated_rows) : 1;
    WN_TRY(spool_side(state, arena, build->pieces, build->pieces->shapes.count, 0, part_count, &state->right));
    WN_TRY(wn_publish_spilled_filters(executor, build, state->right));
    WN_TRY(wn_join_produce_left(executor, build, pipeline));
    if (state->key_count == 0) {
        WN_TRY(load_build(state, state->right->parts[0], &build));
        wn_arena_reset(arena);
        return wn_join_probe(executor, build, pipeline);
    }
    if (is_parted_by_test(build)) WN_TRY(find_witness(state));
    WN_TRY(spool_left(state, *pipeline));
    return open_parts(state, pipeline);
}
