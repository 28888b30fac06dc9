/* A reducer has an executor of its own, so that a worker can finish it while the scan that waits for it runs.
 * Its morsels are taken from one counter, by the threads that wait for it or by the workers of a scan that did not. */
#include "engine/exec/reducer.h"

#include "engine/exec/key_collector.h"
#include "engine/exec/profiling.h"

#include "core/clock.h"

#include <pthread.h>

enum {
    /* A late reducer is paced to be complete when this part of its scan is, but never holds a morsel up for long. */
    SCAN_PARTS = 4,
    MOST_MORSELS_PER_TURN = 16,
};

typedef enum { STANDING_BY, RUNNING, FINISHING, COMPLETE, USELESS, UNFINISHED } reducer_state;

typedef struct running_reducer {
    struct running_reducer *next;
    const wn_reducer *plan;
    wn_executor executor;
    winnow_error error; /* That executor's. */
    _Atomic reducer_state state;
    uint32_t consumers_left;
    uint64_t probe_rows;
    int64_t deadline, arrived_at; /* Until the deadline, it goes before its scan. */

    wn_pipeline **pipelines; /* By branch, while they are open. */
    wn_key_collector *collector;
    uint64_t morsel_count;
    atomic_uint_fast64_t next_morsel, morsels_done;
    wn_published_filter result;
} running_reducer;

/* The reducers of one execution. */
typedef struct wn_reducers {
    running_reducer *all;
    uint32_t count;
    pthread_mutex_t lock; /* For what workers build. */
} wn_reducers;

typedef struct wn_late_filter {
    running_reducer *reducer;
    wn_published_filter *published;
    int64_t waited;
    atomic_bool is_built;
    atomic_uint_fast64_t morsels_missed, watched_rows;
} wn_late_filter;

static winnow_status pass_error(const running_reducer *reducer, winnow_status status, winnow_error *err) {
    if (status != WINNOW_OK) *err = reducer->error;
    return status;
}

static int64_t deadline_from_now(const wn_executor *executor) {
    return wn_clock_nanoseconds() + (int64_t)executor->execution.settings->runtime_filter_wait_ms * 1000000;
}

static winnow_status publish(wn_executor *executor, wn_published_filter filter, const wn_runtime_filter *plan) {
    filter.plan = plan;
    filter.next = executor->filters;
    WN_NEW_RAW(executor->filters, 1, executor->arena, executor->err);
    *executor->filters = filter;
    return WINNOW_OK;
}

/* Gives the reducer's scan those of the joins' filters that exist by now. */
static winnow_status repeat_filters(wn_executor *executor, const wn_published_filter *known, const wn_plan *scan) {
    for (; known; known = known->next) {
        WN_EACH(filter, scan->as.scan.runtime_filters) {
            if ((*filter)->original == known->plan) WN_TRY(publish(executor, *known, *filter));
        }
    }
    return WINNOW_OK;
}

static winnow_status open_pipelines(running_reducer *reducer) {
    wn_executor *executor = &reducer->executor;
    const uint32_t count = reducer->plan->branches.count;
    wn_pipeline **pipelines;
    wn_operand_list *keys;
    WN_NEW(pipelines, count, executor->arena, executor->err);
    WN_NEW(keys, count, executor->arena, executor->err);
    for (uint32_t i = 0; i < count; i++) {
        const wn_reducer_branch *branch = &reducer->plan->branches.items[i];
        WN_TRY(repeat_filters(executor, executor->filters, branch->scan));
        WN_TRY(wn_produce(executor, branch->scan, &pipelines[i]));
        WN_TRY(wn_emit_exprs(pipelines[i], branch->keys, &keys[i]));
    }
    WN_TRY(wn_key_collector_create(executor, pipelines, keys, count, reducer->plan->most_keys, &reducer->collector));
    for (uint32_t i = 0; i < count; i++) {
        WN_TRY(wn_pipeline_start(pipelines[i]));
        reducer->morsel_count += pipelines[i]->morsel_count;
    }
    reducer->pipelines = pipelines;
    reducer->state = RUNNING;
    return WINNOW_OK;
}

static winnow_status close_pipelines(running_reducer *reducer, winnow_error *err) {
    if (!reducer->pipelines) return WINNOW_OK;
    for (uint32_t i = 0; i < reducer->plan->branches.count; i++)
        WN_TRY(pass_error(reducer, wn_pipeline_end(reducer->pipelines[i], "runtime filter"), err));
    reducer->pipelines = NULL;
    wn_key_collector_release(reducer->collector);
    return WINNOW_OK;
}

static bool change_state(running_reducer *reducer, reducer_state from, reducer_state to) {
    return atomic_compare_exchange_strong(&reducer->state, &from, to);
}

/* Runs morsels until the deadline, and at least so many. */
static winnow_status run_morsels(running_reducer *reducer, uint32_t worker, uint64_t fewest, winnow_error *err) {
    for (uint64_t run = 0; reducer->state == RUNNING && (run < fewest || wn_clock_nanoseconds() < reducer->deadline);
         run++) {
        uint64_t morsel = reducer->next_morsel++;
        if (morsel >= reducer->morsel_count) break;
        wn_pipeline *const *pipeline = reducer->pipelines;
        for (; morsel >= (*pipeline)->morsel_count; pipeline++) morsel -= (*pipeline)->morsel_count;
        WN_TRY(wn_pipeline_run_morsel(*pipeline, worker, morsel, err));
        if (wn_key_collector_gave_up(reducer->collector)) change_state(reducer, RUNNING, USELESS);
        reducer->morsels_done++;
    }
    return WINNOW_OK;
}

static winnow_status finish_if_done(running_reducer *reducer, wn_workers workers, winnow_error *err) {
    if (reducer->state != RUNNING || reducer->morsels_done < reducer->morsel_count ||
        !change_state(reducer, RUNNING, FINISHING))
        return WINNOW_OK;
    WN_TRY(wn_key_collector_finish(reducer->collector, workers, reducer->probe_rows, &reducer->result, err));
    reducer->arrived_at = wn_clock_nanoseconds();
    reducer->state = wn_key_collector_gave_up(reducer->collector) ? USELESS : COMPLETE;
    return WINNOW_OK;
}

static winnow_status run_until_deadline(void *reducer, uint32_t worker, uint32_t task, winnow_error *err) {
    (void)task;
    return run_morsels(reducer, worker, 0, err);
}

static winnow_status wait_for(running_reducer *reducer, int64_t deadline, winnow_error *err) {
    const wn_workers workers = reducer->executor.execution.workers;
    reducer->deadline = deadline;
    if (reducer->state == STANDING_BY) WN_TRY(pass_error(reducer, open_pipelines(reducer), err));
    if (reducer->state == RUNNING) {
        const uint32_t task_count = (uint32_t)WN_MIN(reducer->morsel_count, workers.count);
        WN_TRY(wn_parallel_for(workers, task_count, run_until_deadline, reducer, err));
        WN_TRY(finish_if_done(reducer, workers, err));
    }
    return reducer->state == RUNNING ? WINNOW_OK : close_pipelines(reducer, err);
}

static void destroy_lock(void *lock) { pthread_mutex_destroy(lock); }

static winnow_status find_reducer(wn_executor *executor, const wn_runtime_filter *filter, running_reducer **found) {
    wn_arena *lasting = executor->execution.arena;
    if (!executor->reducers) {
        WN_NEW(executor->reducers, 1, lasting, executor->err);
        pthread_mutex_init(&executor->reducers->lock, NULL);
        WN_TRY(wn_arena_adopt(lasting, &executor->reducers->lock, destroy_lock, executor->err));
    }
    for (*found = executor->reducers->all; *found; *found = (*found)->next) {
        if ((*found)->plan == filter->reducer) return WINNOW_OK;
    }
    running_reducer *reducer;
    WN_NEW(reducer, 1, lasting, executor->err);
    *reducer = (running_reducer){executor->reducers->all, filter->reducer, *executor,
                                 .consumers_left = filter->reducer->consumer_count,
                                 .probe_rows = filter->consumer->as.scan.table->row_count};
    reducer->executor.err = &reducer->error;
    reducer->executor.reducer = reducer;
    *found = executor->reducers->all = reducer;
    executor->reducers->count++;
    return wn_arena_create_child_in(lasting, wn_arena_memory(executor->arena), &reducer->executor.arena, executor->err);
}

uint32_t wn_reducer_count(const wn_executor *executor) { return executor->reducers ? executor->reducers->count : 0; }

static winnow_status profile_arrival(const wn_executor *executor, const wn_runtime_filter *filter,
                                     const wn_late_filter *late, bool has_arrived) {
    const running_reducer *reducer = late->reducer;
    if (!executor->execution.profile || reducer->state == STANDING_BY) return WINNOW_OK;
    wn_arrival_profile arrival = {filter, reducer->state == USELESS ? WN_FILTER_USELESS : WN_FILTER_UNFINISHED,
                                  .wait_milliseconds = (double)late->waited / 1e6,
                                  .morsels_missed = late->morsels_missed};
    if (has_arrived) {
        arrival.fate = WN_FILTER_ARRIVED;
        arrival.key_count = wn_key_filter_count(&reducer->result.keys);
    }
    return wn_profile_arrival(executor, arrival, reducer->arrived_at);
}

static winnow_status start_filter(wn_executor *executor, const wn_runtime_filter *filter, int64_t deadline) {
    wn_late_filter *late;
    WN_NEW(late, 1, executor->arena, executor->err);
    WN_TRY(find_reducer(executor, filter, &late->reducer));
    running_reducer *reducer = late->reducer;
    const int64_t start = wn_clock_nanoseconds();
    if (filter->chosen) WN_TRY(wait_for(reducer, deadline, executor->err));
    late->waited = wn_clock_nanoseconds() - start;
    if (reducer->state == STANDING_BY || reducer->state == RUNNING) {
        WN_TRY(publish(executor, (wn_published_filter){.late = late}, filter));
        late->published = executor->filters;
        return WINNOW_OK;
    }
    if (reducer->state == COMPLETE) WN_TRY(publish(executor, reducer->result, filter));
    return profile_arrival(executor, filter, late, reducer->state == COMPLETE);
}

winnow_status wn_reducers_start(wn_executor *executor, const wn_plan *scan) {
    int64_t deadline = executor->reducer ? executor->reducer->deadline : 0;
    WN_EACH(filter, scan->as.scan.runtime_filters) {
        if (!(*filter)->reducer || (!(*filter)->chosen && !(*filter)->watched)) continue;
        if (!deadline) deadline = deadline_from_now(executor);
        WN_TRY(start_filter(executor, *filter, deadline));
    }
    return WINNOW_OK;
}

static winnow_status count_watched_rows(wn_frame *frame, const wn_step *step, winnow_error *err) {
    (void)err;
    wn_late_filter *late = (wn_late_filter *)step->context;
    late->watched_rows += frame->machine->rows->count(wn_step_input(frame, step, 0), frame->count);
    return WINNOW_OK;
}

void wn_reducers_watch(wn_pipeline *pipeline, const wn_plan *node) {
    if (!pipeline->scan || !pipeline->executor->reducers) return;
    wn_builder *builder = pipeline->builder;
    WN_EACH(filter, pipeline->scan->filters->list) {
        if (!filter->published || !filter->published->late || filter->published->plan->watched != node) continue;
        wn_emit_step(builder, (wn_step){WN_STEP_BATCH, .run = count_watched_rows, .context = filter->published->late,
                                        .inputs = &builder->active, .input_count = 1, .has_effect = true});
    }
}

/* Starts a reducer that stands by, when the morsels that are left would give too many rows. A part of that many
 * must have been seen, since a few morsels say little of skewed data. */
static winnow_status wake_if_needed(const wn_pipeline *consumer, const wn_late_filter *late, winnow_error *err) {
    running_reducer *reducer = late->reducer;
    const double done = consumer->morsels_run;
    const double forecast = (double)late->watched_rows / done * ((double)consumer->morsel_count - done);
    const double limit = late->published->plan->watched_rows_limit;
    if (forecast <= limit || (double)late->watched_rows * (double)SCAN_PARTS <= limit) return WINNOW_OK;
    winnow_status status = WINNOW_OK;
    pthread_mutex_lock(&reducer->executor.reducers->lock);
    if (reducer->state == STANDING_BY) {
        reducer->deadline = deadline_from_now(&reducer->executor);
        status = pass_error(reducer, open_pipelines(reducer), err);
        if (status != WINNOW_OK) reducer->state = UNFINISHED;
    }
    pthread_mutex_unlock(&reducer->executor.reducers->lock);
    return status;
}

static winnow_status take_turn(const wn_pipeline *consumer, const wn_late_filter *late, uint32_t worker,
                               winnow_error *err) {
    running_reducer *reducer = late->reducer;
    if (reducer->state == STANDING_BY) WN_TRY(wake_if_needed(consumer, late, err));
    if (reducer->state != RUNNING) return WINNOW_OK;
    const uint64_t share = reducer->morsel_count * SCAN_PARTS / consumer->morsel_count + 1;
    WN_TRY(run_morsels(reducer, worker, WN_MIN(share, MOST_MORSELS_PER_TURN), err));
    return finish_if_done(reducer, (wn_workers){reducer->executor.execution.workers.scheduler, 1}, err);
}

static winnow_status build_once(wn_table_scan *scan, wn_scan_filter *filter, winnow_error *err) {
    wn_late_filter *late = filter->published->late;
    running_reducer *reducer = late->reducer;
    winnow_status status = WINNOW_OK;
    pthread_mutex_lock(&reducer->executor.reducers->lock);
    if (!late->is_built) {
        late->published->codec = reducer->result.codec;
        late->published->keys = reducer->result.keys;
        wn_pipeline host = {.executor = &reducer->executor, .most_rows = scan->table->row_count};
        status = pass_error(reducer, wn_scan_filter_build(scan, filter, &host), err);
        late->is_built = status == WINNOW_OK;
    }
    pthread_mutex_unlock(&reducer->executor.reducers->lock);
    return status;
}

winnow_status wn_late_filter_poll(wn_table_scan *scan, wn_scan_filter *filter, uint32_t worker, bool *has_arrived,
                                  winnow_error *err) {
    wn_late_filter *late = filter->published->late;
    /* The wait is over, so the scan's first morsel goes first. */
    if (scan->pipeline->morsels_run > 0) WN_TRY(take_turn(scan->pipeline, late, worker, err));
    *has_arrived = late->reducer->state == COMPLETE;
    late->morsels_missed += !*has_arrived;
    return *has_arrived ? build_once(scan, filter, err) : WINNOW_OK;
}

winnow_status wn_reducers_end(const wn_table_scan *scan) {
    const wn_executor *executor = scan->pipeline->executor;
    WN_EACH(filter, scan->filters->list) {
        const wn_late_filter *late = filter->published ? filter->published->late : NULL;
        if (!late) continue;
        running_reducer *reducer = late->reducer;
        if (reducer->consumers_left-- <= 1) change_state(reducer, RUNNING, UNFINISHED);
        if (reducer->state != RUNNING) WN_TRY(close_pipelines(reducer, executor->err));
        WN_TRY(profile_arrival(executor, filter->published->plan, late, late->is_built));
    }
    return WINNOW_OK;
}
