/* Each plan is optimized when it is first reached. Many callers run theirs together, as one join. */
#include "engine/functions/nested_query.h"

#include "engine/exec/executor.h"
#include "planner/optimize.h"

/* With fewer, the simpler plan for one caller costs less, unless the table is large: only the join skips blocks. */
enum { FEWEST_ROWS_TO_BATCH = 4 };

typedef enum { UNPLANNED, PLANNING, PLANNED } plan_state;

typedef struct wn_query_state {
    plan_state single, batched;
    const wn_relation *shared_result;
} query_state;

/* Folding a call can lead back to the query that is being planned. That call then stays as it is. */
static winnow_status optimize(wn_function_runtime *runtime, wn_query *query, plan_state *state, winnow_error *err) {
    if (*state == PLANNED) return WINNOW_OK;
    if (*state == PLANNING) return wn_fail(err, "57014", WN_NO_POSITION, "a query in a function could not be planned");
    *state = PLANNING;
    query->arena = runtime->arena;
    const wn_evaluation evaluation = {query->arena, runtime->settings.isa, runtime->statement_time,
                                      .is_speculative = true};
    WN_TRY(wn_optimize(&(wn_optimizer){query, &runtime->settings, evaluation}, err));
    *state = PLANNED;
    return WINNOW_OK;
}

static winnow_status prepare_locked(wn_activation *self, const wn_instruction *instruction, wn_query *query,
                                    const wn_relation **shared) {
    wn_function_runtime *runtime = wn_runtime_of(self->routine);
    query_state **state = &self->routine->state->queries[instruction->number];
    if (!*state) WN_NEW(*state, 1, runtime->arena, self->err);
    *shared = (*state)->shared_result;
    return optimize(runtime, query, query == instruction->as.query.single ? &(*state)->single : &(*state)->batched,
                    self->err);
}

static winnow_status prepare(wn_activation *self, const wn_instruction *instruction, wn_query *query,
                             const wn_relation **shared) {
    pthread_mutex_lock(&wn_runtime_of(self->routine)->lock);
    const winnow_status status = prepare_locked(self, instruction, query, shared);
    pthread_mutex_unlock(&wn_runtime_of(self->routine)->lock);
    return status;
}

static winnow_status execute(const wn_activation *self, const wn_query *query, wn_outer_scope scope, wn_arena *arena,
                             wn_relation *result) {
    const wn_function_runtime *runtime = wn_runtime_of(self->routine);
    wn_execution execution = {
        arena, &runtime->settings, {runtime->session->scheduler, 1}, runtime->session->jit, runtime->statement_time};
    WN_NEW(execution.outer_scope, 1, arena, self->err);
    *execution.outer_scope = scope;
    execution.outer_scope->depth = 1;
    return wn_execute(&execution, query, result, self->err);
}

/* Two threads may both get here. Their results are the same. */
static winnow_status run_shared(wn_activation *self, const wn_instruction *instruction, wn_relation *result) {
    wn_function_runtime *runtime = wn_runtime_of(self->routine);
    wn_arena *arena;
    WN_TRY(wn_arena_create(runtime->session->memory, &arena, self->err));
    wn_relation *kept = wn_arena_alloc(arena, 1, sizeof *kept);
    if (!kept || execute(self, instruction->as.query.single, (wn_outer_scope){0}, arena, kept) != WINNOW_OK) {
        wn_arena_destroy(arena);
        return kept ? WINNOW_ERROR : wn_fail_memory(self->err);
    }
    *result = *kept;
    pthread_mutex_lock(&runtime->lock);
    const winnow_status status = wn_arena_adopt_child(runtime->arena, arena, self->err);
    if (status == WINNOW_OK) self->routine->state->queries[instruction->number]->shared_result = kept;
    pthread_mutex_unlock(&runtime->lock);
    return status;
}

winnow_status wn_run_nested_query(wn_activation *self, const wn_instruction *instruction, uint32_t row, wn_arena *arena,
                                  wn_relation *result) {
    const wn_nested_query *query = &instruction->as.query;
    const wn_relation *shared;
    WN_TRY(wn_check_function_may_go_on(self->err));
    WN_TRY(prepare(self, instruction, query->single, &shared));
    if (shared) *result = *shared;
    if (wn_query_is_shared(query)) return shared ? WINNOW_OK : run_shared(self, instruction, result);
    wn_outer_scope scope = {.columns = query->reads, .relation = {NULL, query->reads.count, 1}};
    WN_NEW(scope.relation.vectors, query->reads.count, arena, self->err);
    for (uint32_t i = 0; i < query->reads.count; i++) {
        /* The result may borrow a text, and outlive the variable's. */
        wn_vector *copy = &scope.relation.vectors[i];
        wn_datum value = wn_vector_get(&self->variables[query->reads.items[i]], row);
        WN_TRY(wn_vector_create(arena, self->routine->variables.items[query->reads.items[i]], 1, copy, self->err));
        if (copy->layout == WN_LAYOUT_TEXT && !value.is_null)
            WN_TRY(wn_text_copy(arena, value.value.text, &value.value.text, self->err));
        wn_vector_set(copy, 0, value);
    }
    return execute(self, query->single, scope, arena, result);
}

winnow_status wn_take_result_row(wn_activation *self, const wn_nested_query *query, uint32_t row,
                                 const wn_relation *result, uint32_t result_row) {
    for (uint32_t i = 0; i < query->single->result.count; i++) {
        const wn_datum value = result_row < result->row_count ? wn_vector_get(&result->vectors[i], result_row)
                                                              : (wn_datum){.is_null = true};
        WN_TRY(wn_activation_set(self, query->first_target + i, row, value));
    }
    return wn_activation_set(self, query->row_count, row, (wn_datum){.value.integer = result->row_count});
}

static winnow_status fetch_singly(wn_activation *self, const wn_instruction *fetch, wn_row_mask *rows,
                                  wn_arena *arena) {
    wn_relation result;
    bool has_result = false;
    WN_EACH_ROW(row, self, rows) {
        if (!has_result || !wn_query_is_shared(&fetch->as.query)) {
            wn_arena_reset(arena);
            has_result = wn_run_nested_query(self, fetch, row, arena, &result) == WINNOW_OK;
        }
        WN_TRY(has_result ? wn_take_result_row(self, &fetch->as.query, row, &result, 0)
                          : wn_activation_fail_row(self, row, rows));
    }
    return WINNOW_OK;
}

static winnow_status list_callers(wn_activation *self, const wn_nested_query *query, const wn_row_mask *rows,
                                  wn_arena *arena, wn_relation *callers) {
    const uint32_t width = query->reads.count;
    callers->vector_count = width + 1;
    WN_NEW(callers->vectors, width + 1, arena, self->err);
    for (uint32_t i = 0; i <= width; i++) {
        wn_vector *vector = &callers->vectors[i];
        const wn_type type =
            i < width ? self->routine->variables.items[query->reads.items[i]] : WN_TYPE(WINNOW_INTEGER);
        WN_TRY(wn_vector_create(arena, type, callers->row_count, vector, self->err));
        vector->range = WN_EMPTY_RANGE;
        uint32_t count = 0;
        WN_EACH_ROW(row, self, rows) {
            const wn_datum value = i < width ? wn_vector_get(&self->variables[query->reads.items[i]], row)
                                             : (wn_datum){.value.integer = row};
            wn_vector_set(vector, count++, value);
            if (!value.is_null && wn_layout_is_integer(vector->layout))
                vector->range = wn_range_hull(vector->range, (wn_range){value.value.integer, value.value.integer});
        }
    }
    return WINNOW_OK;
}

/* A caller has a second row only where that is an error, so any of its rows will do. */
static winnow_status take_results(wn_activation *self, const wn_nested_query *query, const wn_row_mask *rows,
                                  const wn_relation *result) {
    const wn_vector *callers = &result->vectors[result->vector_count - 1];
    const wn_vector *row_counts = &self->variables[query->row_count];
    WN_EACH_ROW(row, self, rows) wn_vector_set(row_counts, row, (wn_datum){0});
    for (uint32_t n = 0; n < result->row_count; n++)
        ((int64_t *)row_counts->values)[(uint32_t)wn_vector_get(callers, n).value.integer]++;
    for (uint32_t i = 0; i + 1 < result->vector_count; i++) {
        const wn_vector *target = &self->variables[query->first_target + i];
        for (uint32_t word = 0; word < self->word_count; word++) target->validity[word] &= ~rows->words[word];
        for (uint32_t n = 0; n < result->row_count; n++) {
            WN_TRY(wn_activation_set(self, query->first_target + i, (uint32_t)wn_vector_get(callers, n).value.integer,
                                     wn_vector_get(&result->vectors[i], n)));
        }
    }
    return WINNOW_OK;
}

static winnow_status fetch_together(wn_activation *self, const wn_instruction *fetch, const wn_row_mask *rows,
                                    uint32_t count, wn_arena *arena) {
    const wn_nested_query *query = &fetch->as.query;
    const wn_relation *shared;
    wn_outer_scope scope = {.working_table = query->callers, .relation.row_count = count};
    wn_relation result;
    WN_TRY(prepare(self, fetch, query->batched, &shared));
    WN_TRY(list_callers(self, query, rows, arena, &scope.relation));
    WN_TRY(execute(self, query->batched, scope, arena, &result));
    return take_results(self, query, rows, &result);
}

/* An error does not tell whose it is, so for a handler the rows run again, each alone. */
static winnow_status fetch_in(wn_activation *self, const wn_instruction *fetch, wn_row_mask *rows, wn_arena *arena) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < self->word_count; i++) count += (uint32_t)__builtin_popcountll(rows->words[i]);
    if (fetch->as.query.batched && (count >= FEWEST_ROWS_TO_BATCH || fetch->as.query.may_read_much)) {
        if (fetch_together(self, fetch, rows, count, arena) == WINNOW_OK) return WINNOW_OK;
        if (count == 1) return wn_activation_fail_row(self, wn_mask_next(self, rows, 0), rows);
        if (!wn_catcher_catches(wn_activation_catcher(self), self->err->sqlstate)) return WINNOW_ERROR;
    }
    return fetch_singly(self, fetch, rows, arena);
}

winnow_status wn_run_fetch(wn_activation *self, const wn_instruction *fetch, wn_row_mask *rows) {
    wn_arena *arena;
    WN_TRY(wn_arena_create(wn_arena_memory(self->arena), &arena, self->err));
    const winnow_status status = fetch_in(self, fetch, rows, arena);
    wn_arena_destroy(arena);
    return status;
}
