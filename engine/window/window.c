/* Orders a window's rows once, and hands each call its operands in that order. */
#include "engine/window.h"

#include "engine/window/broadcast.h"

static winnow_status add_input(wn_arena *arena, wn_expr_list *inputs, const wn_expr *expr, winnow_error *err) {
    if (expr && expr->kind != WN_EXPR_CONSTANT && !wn_expr_list_contains(*inputs, expr)) {
        WN_PUSH(*inputs, arena, err, expr);
    }
    return WINNOW_OK;
}

/* An argument must not fail for a row that the call's FILTER rejects. */
static winnow_status guard_argument(wn_arena *arena, const wn_window_call *call, uint32_t index,
                                    const wn_expr **guarded, winnow_error *err) {
    const wn_expr *argument = *guarded = call->arguments.items[index];
    if (!call->filter || !wn_expr_can_fail(argument) || wn_expr_is_volatile(call->filter)) return WINNOW_OK;
    const wn_expr *branches[] = {call->filter, argument, NULL};
    WN_TRY(wn_expr_constant(arena, argument->type, (wn_datum){.is_null = true}, &branches[2], err));
    const wn_expr choice = {WN_EXPR_CASE, argument->type, argument->position, WN_COUNT_OF(branches), branches};
    return wn_expr_create(arena, choice, guarded, err);
}

winnow_status wn_window_inputs(wn_arena *arena, const wn_window *window, wn_expr_list *inputs, winnow_error *err) {
    *inputs = (wn_expr_list){0};
    WN_EACH(key, window->partition) WN_TRY(add_input(arena, inputs, *key, err));
    WN_EACH(key, window->order) WN_TRY(add_input(arena, inputs, key->expr, err));
    WN_EACH(call, window->calls) {
        for (uint32_t i = 0; i < call->arguments.count; i++) {
            const wn_expr *argument;
            WN_TRY(guard_argument(arena, call, i, &argument, err));
            WN_TRY(add_input(arena, inputs, argument, err));
        }
        WN_TRY(add_input(arena, inputs, call->filter, err));
        WN_TRY(add_input(arena, inputs, call->start.expr, err));
        WN_TRY(add_input(arena, inputs, call->end.expr, err));
    }
    return WINNOW_OK;
}

typedef struct {
    wn_arena *arena;
    wn_workers workers;
    const wn_window *window;
    wn_expr_list expressions;
    const wn_relation *inputs;
    wn_vector *ordered; /* By input; each is gathered on first use. */
    wn_window_order order;
    wn_window_numbering numbering; /* When it has partitions, the rows stay in their own order. */
} window_run;

typedef WN_LIST(wn_sort_column) sort_column_list;

static winnow_status add_sort_column(const window_run *run, sort_column_list *columns, wn_sort_key key,
                                     winnow_error *err) {
    if (key.expr->kind == WN_EXPR_CONSTANT) return WINNOW_OK;
    const wn_vector *values = &run->inputs->vectors[wn_expr_list_find(run->expressions, key.expr)];
    WN_PUSH(*columns, run->arena, err, (wn_sort_column){values, key.descending, key.nulls_first});
    return WINNOW_OK;
}

static bool needs_no_order(const wn_window *window) {
    WN_EACH(call, window->calls) {
        if (call->kind != WN_WINDOW_AGGREGATE || !wn_window_covers_partition(call, true)) return false;
    }
    return window->order.count == 0;
}

static winnow_status order_rows(window_run *run, winnow_error *err) {
    sort_column_list columns = {0};
    WN_EACH(key, run->window->partition) WN_TRY(add_sort_column(run, &columns, (wn_sort_key){.expr = *key}, err));
    const uint32_t partition_columns = columns.count;
    WN_EACH(key, run->window->order) WN_TRY(add_sort_column(run, &columns, *key, err));
    const wn_sort_request request = {columns.items, columns.count, run->inputs->row_count, run->inputs->row_count,
                                     false};
    run->order.row_count = request.row_count;
    if (needs_no_order(run->window))
        WN_TRY(wn_window_number_partitions(run->arena, run->workers, &request, &run->numbering, err));
    if (run->numbering.partitions) return WINNOW_OK;
    return wn_window_order_create(run->arena, run->workers, &request, partition_columns, &run->order, err);
}

/* A missing expression is constant true. */
static winnow_status load_operand(const window_run *run, const wn_expr *expr, wn_window_operand *operand,
                                  winnow_error *err) {
    *operand = (wn_window_operand){.constant.value.integer = true};
    if (!expr) return WINNOW_OK;
    operand->type = expr->type;
    if (expr->kind == WN_EXPR_CONSTANT) {
        operand->constant = expr->as.constant;
        return WINNOW_OK;
    }
    const uint32_t index = wn_expr_list_find(run->expressions, expr);
    WN_ASSERT(index < run->expressions.count);
    operand->vector = run->order.rows ? &run->ordered[index] : &run->inputs->vectors[index];
    if (!run->order.rows || operand->vector->values) return WINNOW_OK;
    return wn_window_order_gather(run->arena, run->workers, &run->order, &run->inputs->vectors[index],
                                  &run->ordered[index], err);
}

static winnow_status load_framer(const window_run *run, const wn_window_call *call, wn_framer *framer,
                                 winnow_error *err) {
    *framer = (wn_framer){&run->order, call->unit, call->exclusion, {call->start.kind, false}, {call->end.kind, true}};
    WN_TRY(load_operand(run, call->start.expr, &framer->start.operand, err));
    WN_TRY(load_operand(run, call->end.expr, &framer->end.operand, err));
    if (call->unit == WN_FRAME_RANGE && (call->start.expr || call->end.expr)) {
        const wn_sort_key key = run->window->order.items[0];
        framer->descending = key.descending;
        framer->nulls_first = key.nulls_first;
        WN_TRY(load_operand(run, key.expr, &framer->key, err));
    }
    return wn_framer_prepare(framer, err);
}

static winnow_status load_operands(const window_run *run, wn_window_job *job, winnow_error *err) {
    wn_window_operand *arguments;
    WN_NEW(arguments, job->call->arguments.count, job->scratch, err);
    job->arguments = arguments;
    for (uint32_t i = 0; i < job->call->arguments.count; i++) {
        const wn_expr *argument;
        WN_TRY(guard_argument(job->scratch, job->call, i, &argument, err));
        WN_TRY(load_operand(run, argument, &arguments[i], err));
    }
    WN_TRY(load_operand(run, job->call->filter, &job->filter, err));
    return load_framer(run, job->call, &job->framer, err);
}

static winnow_status run_job(wn_window_job *job, winnow_error *err) {
    if (job->order->row_count == 0) return wn_vector_create(job->arena, job->type, 0, job->result, err);
    switch (job->call->kind) {
    case WN_WINDOW_AGGREGATE:
        if (wn_window_is_total(job)) return wn_window_total(job, err);
        return wn_window_is_moving_median(job) ? wn_window_moving_median(job, err) : wn_window_aggregate(job, err);
    case WN_WINDOW_ROW_NUMBER:
    case WN_WINDOW_RANK:
    case WN_WINDOW_DENSE_RANK:
    case WN_WINDOW_PERCENT_RANK:
    case WN_WINDOW_CUME_DIST:
    case WN_WINDOW_NTILE: return wn_window_rank(job, err);
    case WN_WINDOW_LAG:
    case WN_WINDOW_LEAD:
    case WN_WINDOW_FIRST_VALUE:
    case WN_WINDOW_LAST_VALUE:
    case WN_WINDOW_NTH_VALUE: return wn_window_navigate(job, err);
    }
    WN_UNREACHABLE();
}

static winnow_status run_calls(wn_arena *arena, window_run *run, const wn_query *query, wn_vector *results,
                               winnow_error *err) {
    WN_TRY(wn_window_inputs(run->arena, run->window, &run->expressions, err));
    WN_NEW(run->ordered, run->expressions.count, run->arena, err);
    if (run->inputs->row_count) WN_TRY(order_rows(run, err));
    wn_window_job job = {.order = &run->order, .workers = run->workers, .arena = arena};
    WN_TRY(wn_arena_create_child(run->arena, &job.scratch, err));
    for (uint32_t i = 0; i < run->window->calls.count; i++) {
        job.call = &run->window->calls.items[i];
        job.type = query->columns.items[job.call->column].type;
        job.result = &results[i];
        WN_TRY(load_operands(run, &job, err));
        WN_TRY(run->numbering.partitions ? wn_window_broadcast(&job, &run->numbering, err) : run_job(&job, err));
        wn_arena_reset(job.scratch);
    }
    return WINNOW_OK;
}

winnow_status wn_window_compute(wn_arena *arena, wn_workers workers, const wn_query *query, const wn_window *window,
                                const wn_relation *inputs, wn_vector *results, winnow_error *err) {
    workers.count = WN_MIN(workers.count, wn_slice_count(inputs->row_count));
    window_run run = {.workers = workers, .window = window, .inputs = inputs};
    WN_TRY(wn_arena_create(wn_arena_memory(arena), &run.arena, err));
    const winnow_status status = run_calls(arena, &run, query, results, err);
    wn_arena_destroy(run.arena);
    return status;
}
