/* Adds a lookup join to the pipeline of its input. Where one row of the table settles an input row, the join is a step
 * that finds a row id; otherwise rows are expanded into pairs, as in a hash join. */
#include "engine/exec/collect.h"
#include "engine/exec/join.h"
#include "engine/exec/join_probe.h"
#include "engine/exec/lookup_columns.h"
#include "engine/exec/operators.h"
#include "engine/exec/profiling.h"
#include "engine/exec/relation_source.h"

#include "core/interrupt.h"
#include "core/program/expression.h"
#include "storage/lookup.h"

typedef struct {
    wn_seeker *seeker;
    wn_datum *keys; /* Row by row, of the batch. */
    wn_row_ids found;
} searcher;

typedef struct {
    const wn_lookup_join *plan;
    wn_expr_list conditions;
    uint32_t most_partners; /* That an input row needs to see. */
    searcher **searchers;   /* By worker. */
    wn_expansion expansion;
} lookup_join;

static uint32_t sought_column(const wn_lookup_join *plan) {
    return wn_expr_only_column(plan->join.keys.items[0].right)->as.column - plan->scan->as.scan.first_column;
}

static winnow_status create_searcher(const wn_lookup_join *plan, const wn_machine *machine, searcher **created,
                                     winnow_error *err) {
    const wn_table *table = plan->scan->as.scan.table;
    searcher *mine;
    WN_NEW(mine, 1, machine->arena, err);
    WN_NEW_RAW(mine->keys, (size_t)WN_BATCH_ROWS * plan->join.keys.count, machine->arena, err);
    WN_TRY(plan->index ? wn_seeker_create_for_index(machine->arena, table, plan->index, &mine->seeker, err)
                       : wn_seeker_create_for_column(machine->arena, table, sought_column(plan), machine->program->isa,
                                                     &mine->seeker, err));
    *created = mine;
    return WINNOW_OK;
}

static winnow_status find_partners(const void *context, uint32_t worker, uint32_t row, wn_row_ids *partners,
                                   winnow_error *err) {
    const lookup_join *join = context;
    searcher *mine = join->searchers[worker];
    const uint32_t key_count = join->plan->join.keys.count;
    const wn_seek_key key = {mine->keys + (size_t)row * key_count, key_count, .most_rows = join->most_partners};
    mine->found.count = 0;
    WN_TRY(wn_check_interrupt(err));
    WN_TRY(wn_seek(mine->seeker, &key, &mine->found, err));
    *partners = mine->found;
    return WINNOW_OK;
}

/* Takes a mask of the rows that have keys, and the keys. Gives the rows that may have partners, and where one is
 * enough, its id. */
static winnow_status take_keys(wn_frame *frame, const wn_step *step, winnow_error *err) {
    const lookup_join *join = step->context;
    const wn_machine *machine = frame->machine;
    searcher **mine = &join->searchers[machine->worker];
    if (!*mine) WN_TRY(create_searcher(join->plan, machine, mine, err));
    const uint32_t key_count = join->plan->join.keys.count;
    const uint32_t count = wn_frame_select(frame, wn_step_input(frame, step, 0));
    uint16_t *found = memset(wn_step_output(frame, step, 0), 0, wn_mask_bytes(frame->count));
    uint64_t *ids = memset(wn_step_output(frame, step, 1), 0, frame->count * sizeof *ids);
    for (uint32_t n = 0; n < count; n++) {
        const uint32_t row = machine->selection[n];
        for (uint32_t i = 0; i < key_count; i++) {
            const wn_value value =
                wn_array_get(wn_register_layout(frame, step->inputs[1 + i]), wn_step_input(frame, step, 1 + i), row);
            (*mine)->keys[row * key_count + i] = (wn_datum){.value = value};
        }
        if (join->most_partners == 1) {
            wn_row_ids partners;
            WN_TRY(find_partners(join, machine->worker, row, &partners, err));
            if (partners.count == 0) continue;
            ids[row] = partners.items[0];
        }
        wn_mask_put(found, row, true);
    }
    return WINNOW_OK;
}

static winnow_status emit_search(wn_pipeline *pipeline, const lookup_join *join, wn_lookup *lookup) {
    wn_builder *builder = pipeline->builder;
    const uint32_t key_count = join->plan->join.keys.count;
    wn_register *inputs;
    WN_NEW(inputs, 1 + key_count, pipeline->executor->arena, builder->err);
    wn_register has_keys = builder->active;
    for (uint32_t i = 0; i < key_count; i++) {
        const wn_expr *expr = join->plan->join.keys.items[i].left;
        const wn_operand key = wn_emit_natural(builder, wn_emit_expr(builder, expr), expr->type);
        inputs[1 + i] = wn_emit_vector(builder, key.layout, key.values);
        has_keys = wn_emit_and(builder, has_keys, key.validity);
    }
    inputs[0] = wn_emit_vector(builder, WN_LAYOUT_MASK, has_keys);
    lookup->found = wn_new_register(builder, WN_LAYOUT_MASK);
    lookup->place = wn_new_register(builder, WN_LAYOUT_I64);
    wn_emit_step(builder, (wn_step){WN_STEP_BATCH, .run = take_keys, .context = join, .inputs = inputs,
                                    .input_count = 1 + key_count, .outputs = {lookup->found, lookup->place}});
    return builder->status;
}

static wn_register emit_only_match(wn_builder *builder, const lookup_join *join, wn_lookup lookup) {
    const wn_scan *scan = &join->plan->scan->as.scan;
    wn_define_fetched_columns(builder, scan, lookup.place, lookup.found);
    const wn_guard_scope scope = wn_builder_enter(builder);
    builder->guard = wn_emit_and(builder, builder->active, lookup.found);
    const wn_register holds = wn_emit_conjunction(builder, join->conditions);
    wn_builder_leave(builder, scope);
    const wn_register matched = wn_emit_and(builder, lookup.found, holds);
    wn_define_fetched_columns(builder, scan, lookup.place, matched);
    return matched;
}

static wn_register emit_pairs(wn_pipeline *pipeline, const lookup_join *join, wn_lookup lookup) {
    wn_builder *builder = pipeline->builder;
    const wn_scan *scan = &join->plan->scan->as.scan;
    const wn_register active = builder->active;
    const wn_guard_scope before = wn_builder_enter(builder);
    const wn_register ids = wn_begin_expansion(builder, &join->expansion, lookup);
    wn_define_fetched_columns(builder, scan, ids, WN_TRUE_MASK);
    const wn_matches pairs = {wn_emit_conjunction(builder, join->conditions), WN_FALSE_MASK};
    const wn_register matched = wn_end_expansion(builder, &join->expansion, before, active, ids, pairs).matched;
    if (join->expansion.kind == WN_EXPAND_EXISTENCE) return matched;

    const wn_uint128 most_pairs = (wn_uint128)pipeline->most_rows * WN_MAX(scan->table->row_count, 1);
    pipeline->most_rows = (uint64_t)WN_MIN(most_pairs, (wn_uint128)INT64_MAX);
    pipeline->keeps_order &= join->expansion.kind == WN_EXPAND_PAIRS;
    wn_define_fetched_columns(builder, scan, ids, matched);
    return matched;
}

static winnow_status find_uniqueness(const wn_lookup_join *plan, bool *is_unique, winnow_error *err) {
    if (plan->index) {
        *is_unique = plan->index->kind != WN_INDEX_PLAIN && plan->join.keys.count == plan->index->key_count;
        return WINNOW_OK;
    }
    const wn_table_column *column;
    WN_TRY(wn_table_get_column(plan->scan->as.scan.table, sought_column(plan), &column, err));
    *is_unique = column->is_strictly_sorted;
    return WINNOW_OK;
}

static winnow_status create_join(wn_executor *executor, const wn_lookup_join *plan, lookup_join **created) {
    lookup_join *join;
    WN_NEW(join, 1, executor->arena, executor->err);
    WN_NEW(join->searchers, executor->execution.workers.count, executor->arena, executor->err);
    join->plan = plan;
    for (int can_fail = 0; can_fail <= 1; can_fail++) {
        WN_EACH(predicate, plan->scan->as.scan.predicates) {
            if (wn_expr_can_fail(*predicate) == can_fail)
                WN_PUSH(join->conditions, executor->arena, executor->err, *predicate);
        }
    }
    WN_EACH(condition, plan->join.conditions) WN_PUSH(join->conditions, executor->arena, executor->err, *condition);
    join->expansion = (wn_expansion){wn_join_expansion(plan->join.kind), .has_conditions = join->conditions.count > 0,
                                     .find_partners = find_partners, .context = join};
    bool is_unique;
    WN_TRY(find_uniqueness(plan, &is_unique, executor->err));
    const bool any_will_do = join->expansion.kind == WN_EXPAND_EXISTENCE && join->conditions.count == 0;
    join->most_partners = is_unique || any_will_do ? 1 : UINT32_MAX;
    *created = join;
    return WINNOW_OK;
}

static winnow_status emit_join(wn_pipeline *pipeline, const wn_plan *node) {
    wn_builder *builder = pipeline->builder;
    const wn_join *plan = &node->as.lookup.join;
    lookup_join *join;
    wn_lookup lookup;
    WN_TRY(create_join(pipeline->executor, &node->as.lookup, &join));
    WN_TRY(emit_search(pipeline, join, &lookup));
    const wn_register matched =
        join->most_partners == 1 ? emit_only_match(builder, join, lookup) : emit_pairs(pipeline, join, lookup);
    wn_join_keep_rows(pipeline, node, plan, matched);
    return builder->status;
}

/* The hash join, with the rows that have been collected in place of the input that they came from. */
static winnow_status join_by_hash(wn_executor *executor, const wn_plan *node, wn_relation rows,
                                  wn_pipeline **pipeline) {
    const wn_plan *input = node->inputs.items[0];
    struct {
        wn_relation rows;
        wn_cte cte;
        wn_plan collected, join, *inputs[2];
    } *parts;
    WN_NEW(parts, 1, executor->execution.arena, executor->err);
    parts->rows = rows;
    parts->cte = (wn_cte){"lookup keys", .columns = input->outputs, .given_rows = &parts->rows};
    parts->collected = (wn_plan){WN_PLAN_CTE_SCAN, .as.cte_scan = {&parts->cte, input->outputs},
                                 .outputs = input->outputs, .estimated_rows = rows.row_count};
    parts->join = *node->as.lookup.hash_join;
    for (uint32_t i = 0; i < 2; i++)
        parts->inputs[i] = parts->join.inputs.items[i] == input ? &parts->collected : parts->join.inputs.items[i];
    parts->join.inputs.items = parts->inputs;
    WN_TRY(wn_profile_method(executor, node, "hash join, since the input was too large to look up"));
    return wn_produce_join(executor, &parts->join, pipeline);
}

/* The input is collected first if it may prove too large, or would otherwise keep only a few workers busy. */
winnow_status wn_produce_lookup_join(wn_executor *executor, const wn_plan *node, wn_pipeline **pipeline) {
    enum { MORSELS_PER_WORKER = 4, FEWEST_ROWS_TO_SHARE = 256 };
    const wn_lookup_join *plan = &node->as.lookup;
    const wn_plan *input = node->inputs.items[0];
    WN_TRY(wn_produce(executor, input, pipeline));
    const uint32_t workers = executor->execution.workers.count;
    const bool may_be_too_large = plan->hash_join && (double)(*pipeline)->most_rows > plan->most_input_rows;
    const bool is_lumpy = workers > 1 && input->estimated_rows >= (double)FEWEST_ROWS_TO_SHARE &&
                          (*pipeline)->most_rows < (uint64_t)workers * MORSELS_PER_WORKER * WN_MAX_ROW_GROUP_ROWS;
    if (!may_be_too_large && !is_lumpy) return emit_join(*pipeline, node);

    wn_operand_list operands = {0};
    wn_relation rows;
    WN_TRY(wn_emit_columns(*pipeline, input->outputs, &operands));
    WN_TRY(wn_collect(*pipeline, operands, "lookup keys", &rows));
    if (plan->hash_join && rows.row_count > plan->most_input_rows) return join_by_hash(executor, node, rows, pipeline);
    WN_TRY(wn_open_relation(executor, input->outputs, rows, pipeline));
    (*pipeline)->has_costly_rows = rows.row_count >= FEWEST_ROWS_TO_SHARE;
    return emit_join(*pipeline, node);
}
