/* A filter is published only after the whole right side has been seen, and before any scan that tests it starts. */
#include "engine/exec/join_build.h"

#include "core/program/expression.h"
#include "engine/exec/collect.h"
#include "engine/exec/join_filters.h"
#include "engine/exec/stream.h"
#include "planner/rewrite/plans.h"

enum { MOST_ROWS_TO_RECODE = 1 << 18, FEWEST_ENTRIES_TO_RECODE = 8 };

bool wn_join_reads_only(const wn_join_build *build, const wn_expr *expr, bool right_side) {
    if (expr->kind == WN_EXPR_COLUMN) return wn_column_list_contains(build->columns, expr->as.column) == right_side;
    for (uint32_t i = 0; i < expr->argument_count; i++) {
        if (!wn_join_reads_only(build, expr->arguments[i], right_side)) return false;
    }
    return true;
}

static bool could_be_key(const wn_join_build *build, const wn_expr *test) {
    if (test->kind != WN_EXPR_COMPARE || test->as.comparison != WN_EQUAL) return false;
    const wn_expr *left = test->arguments[0];
    const wn_expr *right = test->arguments[1];
    const bool is_guarded = build->node->as.join.keys.count + build->node->as.join.conditions.count > 0;
    return left->type.scale == right->type.scale && wn_join_reads_only(build, left, false) &&
           wn_join_reads_only(build, right, true) && !(is_guarded && wn_expr_can_fail(test));
}

static winnow_status list_keys(wn_executor *executor, wn_join_build *build) {
    const wn_join *join = &build->node->as.join;
    WN_LIST(wn_join_key) keys = {0};
    WN_EACH(key, join->keys) WN_PUSH(keys, executor->arena, executor->err, *key);
    const bool is_row_test = join->mark_test && join->mark_test->kind == WN_EXPR_AND;
    build->mark_term_count = is_row_test ? join->mark_test->argument_count : join->mark_test != NULL;
    for (uint32_t i = 0; i < build->mark_term_count; i++) {
        const wn_expr *term = is_row_test ? join->mark_test->arguments[i] : join->mark_test;
        if (could_be_key(build, term))
            WN_PUSH(keys, executor->arena, executor->err,
                    (wn_join_key){term->arguments[0], .right = term->arguments[1]});
    }
    build->keys = keys.items;
    build->key_columns.vector_count = keys.count;
    return WINNOW_OK;
}

/* A dictionary of only the entries that are present lets groups on the column fit a small array. */
static winnow_status recode(wn_arena *arena, wn_arena *lasting, wn_vector *vector, uint32_t row_count,
                            winnow_error *err) {
    const wn_dictionary *old = vector->dictionary;
    const uint32_t *old_codes = vector->values;
    uint32_t *numbers; /* From 1. */
    uint32_t *codes;
    wn_text *entries;
    wn_dictionary *dictionary;
    WN_NEW(numbers, old->count, arena, err);
    WN_NEW_RAW(codes, wn_padded_rows(row_count), arena, err);
    WN_NEW_RAW(entries, WN_MIN(old->count, row_count), lasting, err);
    WN_NEW(dictionary, 1, lasting, err);
    uint32_t count = 0;
    for (uint32_t row = 0; row < row_count; row++) {
        uint32_t *number = &numbers[old_codes[row]];
        if (!*number) {
            entries[count] = old->entries[old_codes[row]];
            *number = ++count;
        }
        codes[row] = *number - 1;
    }
    *dictionary = (wn_dictionary){entries, count};
    *vector = (wn_vector){WN_LAYOUT_I32, codes, vector->validity, dictionary, {0, count - 1}};
    return WINNOW_OK;
}

void wn_join_build_set_rows(wn_join_build *build, wn_relation rows) {
    const uint32_t key_count = build->key_columns.vector_count;
    build->key_columns = (wn_relation){rows.vectors, key_count, rows.row_count};
    build->relation = (wn_relation){rows.vectors + key_count, build->columns.count, rows.row_count};
}

/* Keys that may be unique, and that fill enough of their range, are likely to get a bitmap. */
static uint32_t index_row_bytes(const wn_join_build *build, const wn_operand *keys) {
    enum { DENSE_SPAN_PER_ROW = 64 };
    if (build->key_columns.vector_count != 1 || keys->dictionary || !wn_layout_is_integer(keys->layout))
        return WN_HASHED_ROW_BYTES;
    const double span = (double)wn_range_span(keys->range) + 1;
    const double rows = build->node->inputs.items[1]->estimated_rows;
    return rows <= span && span < rows * (double)DENSE_SPAN_PER_ROW ? WN_DENSE_ROW_BYTES : WN_HASHED_ROW_BYTES;
}

static winnow_status collect_right(wn_executor *executor, wn_join_build *build, uint64_t turning_rows) {
    const wn_join_kind kind = build->node->as.join.kind;
    const bool keeps_unmatched = wn_join_side_of(kind, 1).keeps_unmatched;
    wn_pipeline *pipeline;
    wn_operand_list keys = {0};
    WN_TRY(wn_produce(executor, build->node->inputs.items[1], &pipeline));
    for (uint32_t i = 0; i < build->key_columns.vector_count; i++) {
        wn_operand key = wn_emit_order_key(pipeline->builder, wn_emit_expr(pipeline->builder, build->keys[i].right));
        if (!keeps_unmatched && !build->keys[i].null_safe && i < build->node->as.join.keys.count) {
            wn_builder_filter(pipeline->builder, key.validity);
            key.validity = WN_TRUE_MASK;
        }
        WN_PUSH(keys, executor->arena, executor->err, key);
    }
    WN_TRY(wn_emit_columns(pipeline, build->columns, &keys));
    const bool one_row_settles =
        build->key_columns.vector_count + build->mark_term_count + build->node->as.join.conditions.count == 0 &&
        (kind == WN_JOIN_SEMI || kind == WN_JOIN_ANTI || kind == WN_JOIN_MARK);
    const wn_stream_options options = {"join build", index_row_bytes(build, keys.items), one_row_settles,
                                       .wanted_rows = 1, .first_piece_rows = turning_rows};
    WN_TRY(wn_stream(pipeline, keys, options, &build->pieces));
    build->arena = build->pieces->arena;
    WN_TRY(wn_pieces_peek(build->pieces));
    build->is_outgrown = wn_stream_reached_first_piece_rows(build->pieces);
    return WINNOW_OK;
}

static winnow_status recode_columns(wn_executor *executor, const wn_join_build *build) {
    const uint32_t row_count = build->relation.row_count;
    for (uint32_t i = 0; row_count > 0 && row_count <= MOST_ROWS_TO_RECODE && i < build->columns.count; i++) {
        wn_vector *vector = &build->relation.vectors[i];
        if (vector->dictionary && wn_range_span(vector->range) >= FEWEST_ENTRIES_TO_RECODE)
            WN_TRY(recode(build->arena, executor->arena, vector, row_count, executor->err));
    }
    return WINNOW_OK;
}

winnow_status wn_join_build_index(wn_executor *executor, wn_join_build *build, uint32_t key_count,
                                  uint64_t probe_rows) {
    if (build->is_indexed) return WINNOW_OK;
    build->is_indexed = true;
    const wn_relation columns = {build->key_columns.vectors, key_count, build->relation.row_count};
    build->integers.row_count = columns.row_count;
    wn_arena *const outer_arena = executor->arena;
    executor->arena = build->arena;
    const winnow_status status =
        wn_encode_join_keys(executor, build->keys, columns, &build->codec, &build->integers.vector);
    executor->arena = outer_arena;
    WN_TRY(status);
    return wn_join_index_begin(build->arena, executor->execution.workers, &build->integers, probe_rows, &build->index,
                               executor->err);
}

winnow_status wn_join_build_run(wn_executor *executor, const wn_plan *node, uint64_t turning_rows,
                                wn_join_build **build) {
    WN_NEW(*build, 1, executor->arena, executor->err);
    **build = (wn_join_build){node, .columns = node->inputs.items[1]->outputs};
    WN_TRY(list_keys(executor, *build));
    WN_TRY(collect_right(executor, *build, turning_rows));
    if (!(*build)->pieces->is_whole) return WINNOW_OK;
    wn_join_build_set_rows(*build, (*build)->pieces->piece);
    WN_TRY(recode_columns(executor, *build));
    return wn_join_publish_filters(executor, *build);
}
