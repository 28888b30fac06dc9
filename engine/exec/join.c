/* Adds a join to the pipeline of its left input. What the build has proved decides the steps: with unique keys a row
 * has at most one partner and the join is a filter and a register; otherwise rows are expanded into pairs. The right
 * side's columns are gathered only where they are first read. */
#include "engine/exec/join.h"

#include "engine/exec/collect.h"
#include "engine/exec/join_bounds.h"
#include "engine/exec/join_probe.h"
#include "engine/exec/join_terms.h"
#include "engine/exec/join_turn.h"
#include "engine/exec/operators.h"
#include "engine/exec/profiling.h"
#include "engine/exec/relation_source.h"
#include "engine/exec/scan_filters.h"
#include "engine/exec/scope.h"
#include "engine/exec/spill/join_parts.h"
#include "engine/exec/stream.h"

#include "core/program/expression.h"

static const struct {
    wn_expansion_kind expansion;
    bool drops_unmatched_left;
    bool flags_right;
} kinds[] = {
    [WN_JOIN_INNER] = {WN_EXPAND_PAIRS, true, false},         [WN_JOIN_LEFT] = {WN_EXPAND_PADDED_PAIRS, false, false},
    [WN_JOIN_SINGLE] = {WN_EXPAND_SINGLE_PAIR, false, false}, [WN_JOIN_SEMI] = {WN_EXPAND_EXISTENCE, true, false},
    [WN_JOIN_ANTI] = {WN_EXPAND_EXISTENCE, false, false},     [WN_JOIN_MARK] = {WN_EXPAND_EXISTENCE, false, false},
    [WN_JOIN_RIGHT] = {WN_EXPAND_PAIRS, true, true},          [WN_JOIN_RIGHT_SEMI] = {WN_EXPAND_FLAGS, true, true},
    [WN_JOIN_RIGHT_ANTI] = {WN_EXPAND_FLAGS, true, true},     [WN_JOIN_FULL] = {WN_EXPAND_PADDED_PAIRS, false, true},
};

wn_expansion_kind wn_join_expansion(wn_join_kind kind) { return kinds[kind].expansion; }

void wn_join_keep_rows(wn_pipeline *pipeline, const wn_plan *node, const wn_join *join, wn_register matched) {
    wn_builder *builder = pipeline->builder;
    const double rows_in = node->inputs.items[0]->estimated_rows;
    if (join->kind == WN_JOIN_MARK) {
        wn_builder_define_operand(builder, join->mark, wn_mask_operand(matched, WN_TRUE_MASK));
    } else if (join->kind != WN_JOIN_LEFT && join->kind != WN_JOIN_SINGLE) {
        wn_pipeline_filter(pipeline, join->kind == WN_JOIN_ANTI ? wn_emit_not(builder, matched) : matched, rows_in,
                           WN_MIN(node->estimated_rows, rows_in));
    }
}

typedef struct {
    wn_executor *executor;
    const wn_plan *node;
    const wn_join *join;
    wn_pipeline *pipeline;
    wn_builder *builder;
    wn_join_build *build;
    wn_operand_list left_keys;
    const wn_expr *mark_test; /* NULL when it is a key instead. */
    wn_expansion *expansion;
} prober;

static wn_operand read_right(wn_builder *builder, const wn_relation *relation, uint32_t index, wn_register rows) {
    const wn_vector *vector = &relation->vectors[index];
    if (relation->row_count != 1) return wn_emit_vector_read(builder, vector, relation->row_count, rows);
    wn_operand only = wn_vector_operand(vector);
    only.values = wn_constant_register(builder, vector->layout, wn_array_get(vector->layout, vector->values, 0));
    only.validity = wn_vector_is_null(vector, 0) ? WN_FALSE_MASK : WN_TRUE_MASK;
    return only;
}

static wn_operand load_right_column(wn_builder *builder, const wn_column_source *source) {
    wn_operand operand = read_right(builder, source->context, source->index, source->rows);
    operand.validity = wn_emit_and(builder, operand.validity, source->validity);
    return operand;
}

static void define_right_columns(const prober *probe, wn_register rows, wn_register present) {
    for (uint32_t i = 0; i < probe->build->columns.count; i++) {
        wn_builder_define(probe->builder, (wn_column_source){probe->build->columns.items[i], .load = load_right_column,
                                                             .context = &probe->build->relation, .index = i,
                                                             .rows = rows, .validity = present});
    }
}

static bool has_conditions(const prober *probe) {
    return probe->build->codec.form == WN_KEY_HASHED || probe->join->conditions.count || probe->mark_test;
}

/* For the candidate pairs, which are the builder's guard. */
static wn_matches emit_conditions(const prober *probe, wn_register rows) {
    wn_builder *builder = probe->builder;
    const wn_join_build *build = probe->build;
    const wn_guard_scope scope = wn_builder_enter(builder);
    wn_register holds = WN_TRUE_MASK;
    for (uint32_t i = 0; build->codec.form == WN_KEY_HASHED && i < build->codec.key_count; i++) {
        holds = wn_emit_and(builder, holds,
                            wn_emit_not_distinct(builder, probe->left_keys.items[i],
                                                 read_right(builder, &build->key_columns, i, rows)));
    }
    builder->guard = wn_emit_and(builder, scope.guard, holds);
    holds = wn_emit_and(builder, holds, wn_emit_conjunction(builder, probe->join->conditions));
    wn_matches matches = {holds, WN_FALSE_MASK};
    if (probe->mark_test) {
        builder->guard = wn_emit_and(builder, scope.guard, holds);
        const wn_operand test = wn_emit_expr(builder, probe->mark_test);
        matches = (wn_matches){wn_emit_and(builder, holds, wn_emit_truth(builder, test)),
                               wn_emit_and_not(builder, holds, test.validity)};
    }
    wn_builder_leave(builder, scope);
    return matches;
}

static wn_matches emit_unique_match(const prober *probe, wn_lookup lookup) {
    wn_builder *builder = probe->builder;
    define_right_columns(probe, lookup.place, lookup.found);
    const wn_guard_scope scope = wn_builder_enter(builder);
    builder->guard = wn_emit_and(builder, builder->active, lookup.found);
    wn_matches matches = emit_conditions(probe, lookup.place);
    wn_builder_leave(builder, scope);
    matches = (wn_matches){wn_emit_and(builder, lookup.found, matches.matched),
                           wn_emit_and(builder, lookup.found, matches.unknown)};
    if (probe->expansion->flags) wn_emit_flag_rows(builder, probe->expansion->flags, matches.matched, lookup.place);
    if (!kinds[probe->join->kind].drops_unmatched_left) define_right_columns(probe, lookup.place, matches.matched);
    return matches;
}

static wn_matches emit_expanded_match(const prober *probe, wn_lookup lookup) {
    wn_builder *builder = probe->builder;
    wn_join_terms terms;
    wn_builder_check(builder, wn_join_terms_prepare(probe->executor, probe->build, builder, &terms));
    const wn_expansion_kind kind = probe->expansion->kind;
    const wn_register active = builder->active;
    const wn_guard_scope before = wn_builder_enter(builder);
    const wn_register rows = wn_begin_expansion(builder, probe->expansion, lookup);
    define_right_columns(probe, rows, WN_TRUE_MASK);
    wn_join_terms_define(&terms, builder, rows);
    wn_matches matches =
        wn_end_expansion(builder, probe->expansion, before, active, rows, emit_conditions(probe, rows));
    if (kind == WN_EXPAND_EXISTENCE || kind == WN_EXPAND_FLAGS) return matches;

    wn_pipeline *pipeline = probe->pipeline;
    const wn_uint128 most_pairs = (wn_uint128)pipeline->most_rows * probe->build->relation.row_count;
    pipeline->most_rows = (uint64_t)WN_MIN(most_pairs, (wn_uint128)INT64_MAX);
    if (kind == WN_EXPAND_PAIRS) {
        if (has_conditions(probe)) wn_builder_compact(builder);
        return (wn_matches){WN_TRUE_MASK, WN_FALSE_MASK};
    }
    pipeline->keeps_order = false;
    define_right_columns(probe, rows, matches.matched);
    return matches;
}

static double rows_reaching(const prober *probe) { return probe->node->inputs.items[0]->estimated_rows; }

/* Rows that a runtime filter has let through mostly have a match. */
static void drop_unmatched(const prober *probe, wn_register matched) {
    wn_pipeline_filter(probe->pipeline, matched, rows_reaching(probe),
                       WN_MIN(probe->node->estimated_rows, rows_reaching(probe)));
}

static winnow_status emit_match(const prober *probe, wn_matches *matches) {
    wn_executor *executor = probe->executor;
    wn_builder *builder = probe->builder;
    wn_join_build *build = probe->build;
    const bool drops = kinds[probe->join->kind].drops_unmatched_left;
    const bool needs_rows = probe->expansion->kind != WN_EXPAND_EXISTENCE || has_conditions(probe);
    if (needs_rows || !build->index.is_dense) {
        WN_TRY(wn_join_index_complete(build->arena, executor->execution.workers, &build->integers, &build->index,
                                      executor->err));
    }
    if (needs_rows && !build->index.is_unique)
        WN_TRY(wn_join_ranges_create(executor, build, builder->expected_rows, &probe->expansion->ranges));
    const wn_operand key = wn_emit_join_key(builder, &build->codec, probe->left_keys.items);
    const wn_table_scan *scan = probe->pipeline->scan;
    const bool is_tested = drops && build->whole_filter && scan && wn_scan_require_filter(scan, build->whole_filter);
    wn_lookup lookup = is_tested ? (wn_lookup){.found = WN_TRUE_MASK} : wn_emit_lookup(builder, &build->index, key);
    *matches = (wn_matches){lookup.found, WN_FALSE_MASK};
    const char *method = build->index.is_dense ? "dense index" : "hash table";
    if (is_tested) method = "dense index, tested by the scan";
    if (probe->expansion->ranges) method = "sorted ranges";
    WN_TRY(wn_profile_method(executor, probe->node, method));
    if (!needs_rows) return WINNOW_OK;
    if (drops && build->index.is_unique) {
        drop_unmatched(probe, lookup.found);
        lookup.found = WN_TRUE_MASK;
    }
    lookup.place = wn_emit_lookup_place(builder, &build->index, key, lookup);
    *matches = build->index.is_unique ? emit_unique_match(probe, lookup) : emit_expanded_match(probe, lookup);
    return WINNOW_OK;
}

#define SWAP(a, b)                         \
    do {                                   \
        const __typeof__(a) swapped = (a); \
        (a) = (b);                         \
        (b) = swapped;                     \
    } while (0)

/* An equality in a mark test becomes a key when NULLs cannot occur in it, or when it is all that the join tests: then a
 * NULL on either side makes every row without a match unknown. Returns how many keys there then are. */
static uint32_t promote_mark_terms(prober *probe, wn_register *unknown_without_match) {
    wn_join_build *build = probe->build;
    const uint32_t own_keys = probe->join->keys.count;
    const bool is_whole_join = own_keys + probe->join->conditions.count == 0 && build->mark_term_count == 1;
    uint32_t key_count = own_keys;
    for (uint32_t i = own_keys; i < build->key_columns.vector_count; i++) {
        const wn_register any_null = build->key_columns.vectors[i].validity
                                         ? WN_TRUE_MASK
                                         : wn_emit_not(probe->builder, probe->left_keys.items[i].validity);
        if (any_null != WN_FALSE_MASK && !is_whole_join) continue;
        if (build->relation.row_count > 0) *unknown_without_match = any_null;
        SWAP(build->keys[key_count], build->keys[i]);
        SWAP(build->key_columns.vectors[key_count], build->key_columns.vectors[i]);
        SWAP(probe->left_keys.items[key_count], probe->left_keys.items[i]);
        key_count++;
    }
    if (key_count - own_keys == build->mark_term_count) probe->mark_test = NULL;
    return key_count;
}

static winnow_status choose_keys(prober *probe, wn_register *unknown_without_match) {
    wn_join_build *build = probe->build;
    *unknown_without_match = WN_FALSE_MASK;
    if (probe->node->kind == WN_PLAN_APPLY) {
        const wn_operand row_numbers = wn_emit_positions(probe->builder, (uint32_t)probe->pipeline->most_rows);
        WN_PUSH(probe->left_keys, probe->executor->arena, probe->executor->err, row_numbers);
        return WINNOW_OK;
    }
    wn_expr_list exprs = {0};
    for (uint32_t i = 0; i < build->key_columns.vector_count; i++)
        WN_PUSH(exprs, probe->executor->arena, probe->executor->err, build->keys[i].left);
    WN_TRY(wn_emit_exprs(probe->pipeline, exprs, &probe->left_keys));
    const uint32_t key_count = promote_mark_terms(probe, unknown_without_match);
    return wn_join_build_index(probe->executor, build, key_count, probe->builder->expected_rows);
}

static winnow_status emit_probe(wn_executor *executor, wn_join_build *build, wn_pipeline *pipeline, int32_t *flags) {
    const wn_join *join = &build->node->as.join;
    wn_builder *builder = pipeline->builder;
    prober probe = {executor, build->node, join, pipeline, builder, build, .mark_test = join->mark_test};
    wn_register unknown_without_match;
    wn_matches matches;
    WN_TRY(choose_keys(&probe, &unknown_without_match));
    WN_NEW(probe.expansion, 1, executor->arena, executor->err);
    *probe.expansion =
        (wn_expansion){kinds[join->kind].expansion, &build->index, .has_conditions = has_conditions(&probe)};
    probe.expansion->flags = flags;
    WN_TRY(emit_match(&probe, &matches));

    if (kinds[join->kind].drops_unmatched_left) {
        if (build->relation.row_count == 0) pipeline->most_rows = 0;
        if (probe.expansion->kind != WN_EXPAND_FLAGS) drop_unmatched(&probe, matches.matched);
    } else if (join->kind == WN_JOIN_ANTI) {
        drop_unmatched(&probe, wn_emit_not(builder, matches.matched));
    } else if (join->kind == WN_JOIN_MARK) {
        const wn_register unknown =
            wn_emit_and_not(builder, wn_emit_or(builder, matches.unknown, unknown_without_match), matches.matched);
        wn_builder_define_operand(builder, join->mark, wn_mask_operand(matches.matched, wn_emit_not(builder, unknown)));
    }
    return builder->status;
}

static winnow_status open_flagged(wn_executor *executor, const wn_join_build *build, const wn_vector *flags,
                                  bool matched, wn_pipeline **pipeline) {
    WN_TRY(wn_open_relation(executor, build->columns, build->relation, pipeline));
    wn_builder *builder = (*pipeline)->builder;
    wn_builder_filter(builder,
                      wn_emit_within(builder, wn_emit_relation_vector(*pipeline, flags), (wn_range){matched, matched}));
    wn_builder_compact(builder);
    return WINNOW_OK;
}

typedef struct {
    wn_executor *executor;
    const wn_join_build *build;
    const wn_vector *flags;
    wn_pipeline *matched; /* Until it has been handed on. */
    wn_operand_list matched_operands;
    bool has_given_unmatched;
} outer_rows;

static winnow_status next_outer_rows(void *context, wn_pipeline **pipeline, wn_operand_list *operands) {
    outer_rows *state = context;
    wn_executor *executor = state->executor;
    const wn_column_list outputs = state->build->node->outputs;
    if (state->matched) {
        *pipeline = state->matched;
        *operands = state->matched_operands;
        state->matched = NULL;
        return WINNOW_OK;
    }
    if (state->has_given_unmatched) return WINNOW_OK;
    state->has_given_unmatched = true;
    WN_TRY(open_flagged(executor, state->build, state->flags, false, pipeline));
    WN_EACH(column, outputs) {
        if (wn_column_list_contains(state->build->columns, *column)) continue;
        const wn_operand null =
            wn_constant_operand((*pipeline)->builder, wn_executor_type(executor, *column), (wn_datum){.is_null = true});
        wn_builder_define_operand((*pipeline)->builder, *column, null);
    }
    return wn_emit_columns(*pipeline, outputs, operands);
}

/* The matched rows, and then the right rows that had no match. */
static winnow_status open_outer_rows(wn_executor *executor, const wn_join_build *build, const wn_vector *flags,
                                     wn_pipeline **pipeline) {
    const wn_plan *node = build->node;
    const wn_stream_options options = {"outer join", .is_limited = true,
                                       .wanted_rows = wn_rows_wanted_of(executor, node)};
    outer_rows *state;
    wn_shape_list shapes;
    wn_pieces *pieces;
    WN_NEW(state, 1, executor->arena, executor->err);
    *state = (outer_rows){executor, build, flags, .matched = *pipeline};
    WN_TRY(wn_emit_columns(*pipeline, node->outputs, &state->matched_operands));
    WN_TRY(wn_shape_operands(*pipeline, state->matched_operands, &shapes));
    WN_EACH(shape, shapes) *shape = (wn_shape){shape->layout, shape->dictionary, shape->range, .has_null = true};
    WN_TRY(wn_stream_chain(executor, NULL, shapes, next_outer_rows, state, options, &pieces));
    pieces->most_rows = WN_MIN((*pipeline)->most_rows + build->relation.row_count, INT64_MAX);
    return wn_open_pieces(pieces, node->outputs, pipeline);
}

/* Which right rows have no match is known only when the whole left side has passed. */
static winnow_status finish_with_right_rows(wn_executor *executor, wn_join_build *build, wn_pipeline **pipeline) {
    const wn_join_kind kind = build->node->as.join.kind;
    wn_vector *flags;
    WN_NEW(flags, 1, executor->arena, executor->err);
    *flags = (wn_vector){WN_LAYOUT_I32, .range = {0, 1}};
    WN_TRY_ALLOC(flags->values,
                 wn_arena_alloc(build->arena, wn_padded_rows(build->relation.row_count), sizeof(int32_t)),
                 executor->err);
    WN_TRY(emit_probe(executor, build, *pipeline, flags->values));
    if (kinds[kind].expansion != WN_EXPAND_FLAGS) return open_outer_rows(executor, build, flags, pipeline);
    WN_TRY(wn_pipeline_run(*pipeline, "join probe"));
    return open_flagged(executor, build, flags, kind == WN_JOIN_RIGHT_SEMI, pipeline);
}

/* A few row groups that each make very many pairs would keep only a few workers busy. As a relation, their rows come
 * in small morsels. */
static winnow_status spread_left_rows(wn_executor *executor, const wn_join_build *build, wn_pipeline **pipeline) {
    enum { MORSELS_PER_WORKER = 4, PAIRS_PER_ROW = 16, FEWEST_PAIRS = 1 << 18 };
    const wn_plan *left = build->node->inputs.items[0];
    const uint32_t workers = executor->execution.workers.count;
    const uint64_t rows = (*pipeline)->builder->expected_rows;
    const double pairs =
        build->key_columns.vector_count ? build->node->estimated_rows : (double)rows * build->relation.row_count;
    if (workers == 1 || !(*pipeline)->scan || (*pipeline)->morsel_count >= (uint64_t)workers * MORSELS_PER_WORKER ||
        pairs < (double)WN_MAX(rows * PAIRS_PER_ROW, FEWEST_PAIRS)) {
        return WINNOW_OK;
    }
    wn_operand_list operands = {0};
    wn_relation relation;
    WN_TRY(wn_emit_columns(*pipeline, left->outputs, &operands));
    WN_TRY(wn_collect(*pipeline, operands, "join probe", &relation));
    return wn_open_relation(executor, left->outputs, relation, pipeline);
}

winnow_status wn_join_probe(wn_executor *executor, wn_join_build *build, wn_pipeline **pipeline) {
    if (kinds[build->node->as.join.kind].flags_right) return finish_with_right_rows(executor, build, pipeline);
    return emit_probe(executor, build, *pipeline, NULL);
}

winnow_status wn_produce_join(wn_executor *executor, const wn_plan *node, wn_pipeline **pipeline) {
    wn_join_build *build;
    WN_TRY(wn_join_build_run(executor, node, wn_join_turning_rows(executor, node), &build));
    if (build->is_outgrown) WN_TRY(wn_join_turn(executor, &build));
    if (!build->pieces->is_whole) return wn_join_in_parts(executor, build, pipeline);
    WN_TRY(wn_join_produce_left(executor, build, pipeline));
    WN_TRY(wn_join_bound_scan(build, *pipeline));
    WN_TRY(spread_left_rows(executor, build, pipeline));
    WN_TRY(wn_join_probe(executor, build, pipeline));
    return wn_pipeline_hold(*pipeline, build->arena);
}

static winnow_status run_for_each_row(wn_executor *executor, const wn_plan *right, wn_scope_runs *runs,
                                      wn_relation *results) {
    wn_collector *collector;
    WN_TRY(wn_collector_create(executor, right->outputs, true, &collector));
    for (runs->scope.row = 0; runs->scope.row < runs->scope.relation.row_count; runs->scope.row++) {
        wn_pipeline *pipeline;
        WN_TRY(wn_scope_enter(executor, runs));
        WN_TRY(wn_produce(executor, right, &pipeline));
        WN_TRY(wn_collector_append(collector, pipeline, right->outputs, runs->scope.row, "apply"));
        wn_scope_leave(executor, runs);
    }
    return wn_collector_finish(collector, results);
}

/* The right side's rows for all the left rows are joined back on the left row's number. */
winnow_status wn_produce_apply(wn_executor *executor, const wn_plan *node, wn_pipeline **pipeline) {
    const wn_plan *left = node->inputs.items[0];
    wn_scope_runs runs = {.scope.columns = left->outputs};
    wn_join_build *build;
    WN_NEW(build, 1, executor->arena, executor->err);
    *build = (wn_join_build){node, .arena = executor->arena, .columns = node->inputs.items[1]->outputs};
    WN_NEW(build->keys, 1, executor->arena, executor->err);
    WN_TRY(wn_materialize(executor, left, left->outputs, "apply", &runs.scope.relation));
    WN_TRY(run_for_each_row(executor, node->inputs.items[1], &runs, &build->relation));
    build->key_columns = (wn_relation){&build->relation.vectors[build->columns.count], 1, build->relation.row_count};
    WN_TRY(wn_join_build_index(executor, build, 1, runs.scope.relation.row_count));
    WN_TRY(wn_open_relation(executor, left->outputs, runs.scope.relation, pipeline));
    return emit_probe(executor, build, *pipeline, NULL);
}
