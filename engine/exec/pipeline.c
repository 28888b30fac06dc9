/* Workers take morsels in order from one counter. The first morsels show how much work is left, which decides
 * whether the program's loops are worth compiling; compiled code is used from the batch at which it appears. */
#include "engine/exec/pipeline.h"

#include "engine/exec/profiling.h"

#include "core/clock.h"
#include "core/interrupt.h"

enum { FEWEST_ROWS_TO_COMPILE = 1 << 15, FEWEST_MORSELS_TO_FORECAST = 4 };

static const double most_passing_worth_compaction = 0.7;

winnow_status wn_pipeline_new_builder(const wn_pipeline *pipeline, wn_builder **builder) {
    wn_executor *executor = pipeline->executor;
    const wn_evaluation evaluation = wn_executor_evaluation(executor);
    return wn_builder_create(&evaluation, pipeline->most_rows, builder, executor->err);
}

winnow_status wn_pipeline_finish_builder(wn_pipeline *pipeline, wn_builder *builder, wn_register_list results) {
    WN_TRY(wn_builder_schedule(builder, results));
    pipeline->is_serial |= builder->program->is_serial;
    WN_EACH(loop, builder->program->loops) WN_PUSH(pipeline->loops, pipeline->executor->arena, builder->err, *loop);
    return WINNOW_OK;
}

winnow_status wn_pipeline_create(wn_executor *executor, const wn_source *source, void *source_state,
                                 uint64_t source_rows, wn_pipeline **pipeline) {
    const uint32_t workers = executor->execution.workers.count;
    wn_pipeline *created;
    WN_NEW(created, 1, executor->arena, executor->err);
    *created = (wn_pipeline){executor, .source = source, .source_state = source_state, .most_rows = source_rows,
                             .keeps_order = true};
    WN_TRY(wn_arena_create_child(executor->arena, &created->arena, executor->err));
    WN_TRY(wn_worker_arenas_create(created->arena, workers, &created->worker_arenas, executor->err));
    WN_NEW(created->machines, workers, created->arena, executor->err);
    *pipeline = created;
    return wn_pipeline_new_builder(created, &created->builder);
}

wn_register wn_pipeline_bind_state(wn_pipeline *pipeline, wn_batch_function *bind, const void *context,
                                   wn_register after) {
    const wn_register state = wn_new_state_register(pipeline->builder);
    wn_emit_step(pipeline->builder, (wn_step){WN_STEP_BATCH, .run = bind, .context = context, .inputs = &after,
                                              .input_count = after != WN_NO_REGISTER, .outputs = {state}});
    return state;
}

static winnow_status bind_counter(wn_frame *frame, const wn_step *step, winnow_error *err) {
    (void)err;
    wn_worker_counter *counters = (wn_worker_counter *)step->context;
    *(wn_kernel_state *)wn_step_output(frame, step, 0) =
        (wn_kernel_state){.words = &counters[frame->machine->worker].value};
    return WINNOW_OK;
}

winnow_status wn_pipeline_note_node(wn_pipeline *pipeline, const wn_plan *node) {
    const wn_executor *executor = pipeline->executor;
    wn_builder *builder = pipeline->builder;
    builder->expected_rows = (uint64_t)WN_MIN(node->estimated_rows, (double)pipeline->most_rows);
    const wn_profile *profile = executor->execution.profile;
    if (!profile) return builder->status;
    WN_PUSH(pipeline->nodes, executor->execution.arena, executor->err, node);
    if (profile->wants_code) return builder->status;

    wn_row_count count = {.node = node};
    WN_NEW(count.rows, executor->execution.workers.count, executor->arena, executor->err);
    WN_PUSH(pipeline->row_counts, executor->arena, executor->err, count);
    const wn_register state = wn_pipeline_bind_state(pipeline, bind_counter, count.rows, WN_NO_REGISTER);
    wn_emit_effect(builder, WN_KERNEL_total_count, (wn_kernel_inputs){.state = state, .guard = builder->active});
    return builder->status;
}

void wn_pipeline_filter(wn_pipeline *pipeline, wn_register mask, double rows_in, double rows_out) {
    wn_builder_filter(pipeline->builder, mask);
    if (mask != WN_TRUE_MASK && rows_out <= rows_in * most_passing_worth_compaction)
        wn_builder_compact(pipeline->builder);
}

winnow_status wn_pipeline_start(wn_pipeline *pipeline) {
    const wn_execution *execution = &pipeline->executor->execution;
    pipeline->started_at = wn_clock_nanoseconds();
    if (pipeline->source->start) WN_TRY(pipeline->source->start(pipeline, pipeline->executor->err));
    WN_TRY(wn_pipeline_finish_builder(pipeline, pipeline->builder, (wn_register_list){0}));
    if (pipeline->most_rows == 0) pipeline->morsel_count = 0;
    if (pipeline->morsel_count) wn_progress_announce(pipeline->source_rows);
    const wn_choice jit = execution->settings->jit;
    pipeline->uses_jit = pipeline->loops.count && pipeline->morsel_count &&
                         (jit == WN_ON || (jit == WN_AUTO && pipeline->most_rows >= FEWEST_ROWS_TO_COMPILE));
    if (!pipeline->uses_jit) return WINNOW_OK;
    pipeline->was_cached = wn_jit_attach(execution->jit, pipeline->arena, execution->settings->isa, pipeline->loops);
    if (pipeline->was_cached) return WINNOW_OK;
    if (jit == WN_ON) wn_jit_compile(execution->jit, pipeline->loops);
    else wn_jit_compile_recurring(execution->jit, pipeline->loops, pipeline->executor->started_at);
    return WINNOW_OK;
}

winnow_status wn_pipeline_machine(wn_pipeline *pipeline, uint32_t worker, wn_machine **machine, winnow_error *err) {
    if (!pipeline->machines[worker]) {
        wn_arena *arena;
        WN_TRY(wn_worker_arena(pipeline->worker_arenas, worker, &arena, err));
        WN_TRY(wn_machine_create(arena, pipeline->builder->program, worker, &pipeline->machines[worker], err));
    }
    *machine = pipeline->machines[worker];
    return WINNOW_OK;
}

/* The first worker's morsels are the sample. It forecasts each time that they double. */
static void sample_morsel(wn_pipeline *pipeline) {
    const uint32_t sampled = ++pipeline->morsels_sampled;
    if (sampled < FEWEST_MORSELS_TO_FORECAST || sampled & (sampled - 1)) return;
    const double left = (double)pipeline->morsel_count - (double)pipeline->next_morsel;
    wn_jit_forecast(pipeline->executor->execution.jit, pipeline->loops, left / sampled);
}

winnow_status wn_pipeline_run_morsel(wn_pipeline *pipeline, uint32_t worker, uint64_t morsel, winnow_error *err) {
    wn_machine *machine;
    WN_TRY(wn_pipeline_machine(pipeline, worker, &machine, err));
    machine->morsel = morsel;
    machine->stopping = machine->ran_compiled = false;
    WN_TRY(wn_check_interrupt(err));
    WN_TRY(pipeline->source->run_morsel(pipeline, machine, err));
    if (pipeline->source_rows) wn_progress_advance(pipeline->source_rows / pipeline->morsel_count);
    pipeline->morsels_run++;
    if (worker == 0 && pipeline->uses_jit && !pipeline->was_cached) sample_morsel(pipeline);
    if (machine->ran_compiled) pipeline->morsels_compiled++;
    return WINNOW_OK;
}

static winnow_status run_morsels(void *context, uint32_t worker, uint32_t index, winnow_error *err) {
    (void)index;
    wn_pipeline *pipeline = context;
    while (!pipeline->stopping && !pipeline->pausing) {
        const uint64_t morsel = pipeline->next_morsel++;
        if (morsel >= pipeline->morsel_count) break;
        if (wn_pipeline_run_morsel(pipeline, worker, morsel, err) == WINNOW_OK) continue;
        pipeline->stopping = true;
        return WINNOW_ERROR;
    }
    return WINNOW_OK;
}

winnow_status wn_pipeline_end(wn_pipeline *pipeline, const char *sink) {
    const wn_executor *executor = pipeline->executor;
    if (pipeline->source->end) WN_TRY(pipeline->source->end(pipeline, executor->err));
    if (pipeline->morsels_sampled)
        wn_jit_charge(executor->execution.jit, pipeline->loops,
                      (double)pipeline->morsels_run / pipeline->morsels_sampled);
    if (executor->execution.profile) WN_TRY(wn_profile_pipeline(pipeline, sink));
    wn_arena_reset(pipeline->arena);
    WN_EACH(held, pipeline->held) wn_arena_reset(*held);
    return WINNOW_OK;
}

winnow_status wn_pipeline_hold(wn_pipeline *pipeline, wn_arena *arena) {
    WN_PUSH(pipeline->held, pipeline->builder->evaluation.arena, pipeline->executor->err, arena);
    return WINNOW_OK;
}

winnow_status wn_pipeline_advance(wn_pipeline *pipeline, bool *is_done) {
    const wn_workers workers = pipeline->executor->execution.workers;
    pipeline->pausing = false;
    for (;;) {
        const uint64_t left = pipeline->morsel_count - pipeline->next_morsel;
        const uint32_t task_count = (uint32_t)WN_MIN(left, pipeline->is_serial ? 1 : workers.count);
        WN_TRY(wn_parallel_for(workers, task_count, run_morsels, pipeline, pipeline->executor->err));
        /* Each worker has counted one past the end. */
        pipeline->next_morsel = WN_MIN(pipeline->next_morsel, pipeline->morsel_count);
        if (pipeline->next_morsel == pipeline->morsel_count && pipeline->source->refill && pipeline->most_rows &&
            !pipeline->stopping) {
            WN_TRY(pipeline->source->refill(pipeline));
        }
        *is_done = pipeline->stopping || pipeline->next_morsel == pipeline->morsel_count;
        if (*is_done || pipeline->pausing) return WINNOW_OK;
    }
}

winnow_status wn_pipeline_run(wn_pipeline *pipeline, const char *sink) {
    bool is_done;
    WN_TRY(wn_pipeline_start(pipeline));
    WN_TRY(wn_pipeline_advance(pipeline, &is_done));
    WN_ASSERT(is_done);
    return wn_pipeline_end(pipeline, sink);
}

winnow_status wn_run_consecutive(wn_machine *machine, uint32_t first, uint32_t end, winnow_error *err) {
    for (; first < end && !machine->stopping; first += WN_BATCH_ROWS) {
        WN_TRY(wn_machine_run(machine, (wn_batch){WN_MIN(end - first, WN_BATCH_ROWS), .first = first}, err));
    }
    return WINNOW_OK;
}
