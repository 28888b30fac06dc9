/* A statement is first bound against a snapshot, which tells whether it writes and to which store. Only then does it
 * wait to become the writer, and it is bound again if another commit came first. */
#include "engine/statements/run.h"

#include "core/clock.h"
#include "core/memory_pressure.h"
#include "engine/exec/point_query.h"
#include "engine/explain/explain.h"
#include "engine/functions/runtime.h"
#include "engine/statements/alter.h"
#include "engine/statements/block.h"
#include "engine/statements/change.h"
#include "engine/statements/copy.h"
#include "engine/statements/copy_to.h"
#include "engine/statements/create.h"
#include "engine/statements/drop.h"
#include "engine/statements/file_access.h"
#include "engine/statements/function.h"
#include "engine/statements/outcome.h"
#include "engine/statements/partitions.h"
#include "engine/statements/settings.h"
#include "planner/sql/tree.h"
#include "storage/maintenance.h"

/* In increasing order. */
typedef enum { NEEDS_NOTHING, READS, WRITES_TEMPORARY, WRITES_MAIN } access;

static access writing(bool is_temporary) { return is_temporary ? WRITES_TEMPORARY : WRITES_MAIN; }
static access writing_to(const wn_table *table) { return table ? writing(table->definition.is_temporary) : READS; }

static access truncating(const wn_truncate *truncate) {
    access most = READS;
    WN_EACH(table, truncate->tables) most = WN_MAX(most, writing_to(*table));
    WN_EACH(named, truncate->partitions) most = WN_MAX(most, writing_to(named->table));
    return most;
}

static access access_of(const wn_statement *statement, const wn_catalog *catalog) {
    switch (statement->kind) {
    case WN_STATEMENT_EMPTY:
    case WN_STATEMENT_TRANSACTION:
    case WN_STATEMENT_VACUUM: /* Makes transactions of its own. */
    case WN_STATEMENT_SET:
    case WN_STATEMENT_SHOW: return NEEDS_NOTHING;
    case WN_STATEMENT_QUERY: return READS;
    case WN_STATEMENT_CHANGE: return writing_to(statement->as.change.table);
    case WN_STATEMENT_TRUNCATE: return truncating(&statement->as.truncate);
    case WN_STATEMENT_ALTER_TABLE: return writing_to(statement->as.alter_table.table);
    case WN_STATEMENT_CHANGE_LAYOUT:
        return statement->as.layout_change.table ? writing_to(statement->as.layout_change.table) : WRITES_MAIN;
    case WN_STATEMENT_CREATE_TABLE: return writing(statement->as.create_table.definition.is_temporary);
    case WN_STATEMENT_CREATE_VIEW: return writing(statement->as.create_view.view.is_temporary);
    case WN_STATEMENT_CREATE_INDEX: return writing_to(statement->as.create_index.table);
    case WN_STATEMENT_DROP: return writing(wn_drop_is_temporary(catalog, &statement->as.drop));
    case WN_STATEMENT_FUNCTION: return WRITES_MAIN;
    case WN_STATEMENT_COPY_TO: return READS;
    case WN_STATEMENT_COPY_FROM: return writing_to(statement->as.copy_from.table);
    case WN_STATEMENT_EXPLAIN:
        return wn_explain_runs_statement(&statement->as.explain) ? access_of(statement->as.explain.statement, catalog)
                                                                 : READS;
    }
    WN_UNREACHABLE();
}

static winnow_status run_storage_tasks(const void *owner, uint32_t most_workers, uint32_t task_count, wn_task *task,
                                       void *context, winnow_error *err) {
    const wn_session *session = owner;
    const wn_workers workers = {session->scheduler, WN_MIN(session->settings.threads, most_workers)};
    return wn_parallel_for(workers, task_count, task, context, err);
}

static wn_transaction_options options_for(const wn_session *session, access needed) {
    return (wn_transaction_options){.temporary_only = needed != WRITES_MAIN,
                                    .wait_ms = session->lock_timeout_ms ? session->lock_timeout_ms : UINT32_MAX,
                                    .row_group_rows = session->settings.row_group_rows,
                                    .runner = {run_storage_tasks, session}};
}

static winnow_status select_rows(wn_run *run, wn_query *query, winnow_error *err) {
    wn_outcome *outcome = &run->outcome;
    WN_TRY(wn_run_optimize(run, query, err));
    if (!run->profile && wn_may_be_point_query(query)) {
        wn_arena *arena;
        WN_TRY(wn_run_create_data_arena(run, &arena, err));
        WN_TRY(wn_try_point_query(arena, &run->session->settings, query, &outcome->rows, err));
        wn_run_set_tag(run, "SELECT %u", outcome->rows.row_count);
        if (outcome->rows.vectors) return wn_run_return_columns(run, query, query->result.count, err);
    }
    WN_TRY(wn_run_query_streamed(run, query, &outcome->stream, err));
    do WN_TRY(wn_outcome_advance(outcome, err));
    while (run->profile && outcome->stream);
    return wn_run_return_columns(run, query, query->result.count, err);
}

static winnow_status vacuum(wn_run *run, winnow_error *err) {
    const wn_session *session = run->session;
    if (session->block.is_open)
        return wn_fail(err, "25001", WN_NO_POSITION, "VACUUM cannot run inside a transaction block");
    /* The statement's own snapshot would pin the space that it is to give back. */
    wn_arena_reset(run->plan_arena);
    wn_run_set_tag(run, "VACUUM");
    return wn_store_vacuum(session->stores.main, options_for(session, WRITES_MAIN), err);
}

static winnow_status dispatch(wn_run *run, const wn_statement *statement, winnow_error *err) {
    switch (statement->kind) {
    case WN_STATEMENT_EMPTY: return WINNOW_OK;
    case WN_STATEMENT_QUERY: return select_rows(run, statement->as.query, err);
    case WN_STATEMENT_CHANGE: return wn_run_change(run, &statement->as.change, err);
    case WN_STATEMENT_TRUNCATE: return wn_run_truncate(run, &statement->as.truncate, err);
    case WN_STATEMENT_ALTER_TABLE: return wn_run_alter_table(run, &statement->as.alter_table, err);
    case WN_STATEMENT_CHANGE_LAYOUT: return wn_run_layout_change(run, &statement->as.layout_change, err);
    case WN_STATEMENT_TRANSACTION: return wn_run_transaction_control(run, &statement->as.transaction, err);
    case WN_STATEMENT_VACUUM: return vacuum(run, err);
    case WN_STATEMENT_CREATE_TABLE: return wn_run_create_table(run, &statement->as.create_table, err);
    case WN_STATEMENT_CREATE_VIEW: return wn_run_create_view(run, &statement->as.create_view, err);
    case WN_STATEMENT_CREATE_INDEX: return wn_run_create_index(run, &statement->as.create_index, err);
    case WN_STATEMENT_DROP: return wn_run_drop(run, &statement->as.drop, err);
    case WN_STATEMENT_FUNCTION: return wn_run_function_change(run, statement->as.function, err);
    case WN_STATEMENT_COPY_TO: return wn_run_copy_to(run, &statement->as.copy_to, err);
    case WN_STATEMENT_COPY_FROM: return wn_run_copy_from(run, &statement->as.copy_from, err);
    case WN_STATEMENT_SET: return wn_run_set(run, &statement->as.set, err);
    case WN_STATEMENT_SHOW: return wn_run_show(run, statement->as.set.name, err);
    case WN_STATEMENT_EXPLAIN: return wn_run_explain(run, &statement->as.explain, dispatch, err);
    }
    WN_UNREACHABLE();
}

/* Versions are immutable and both catalogs are pinned, so equal pointers mean equal contents. */
static bool is_same_catalog(const wn_catalog *a, const wn_catalog *b) {
    if (a == b) return true;
    const uint32_t count = wn_catalog_count(a);
    const uint32_t function_count = wn_catalog_function_count(a);
    bool same = count == wn_catalog_count(b) && function_count == wn_catalog_function_count(b);
    for (uint32_t i = 0; same && i < function_count; i++)
        same = wn_catalog_function_at(a, i) == wn_catalog_function_at(b, i);
    for (uint32_t i = 0; same && i < count; i++) {
        const wn_catalog_entry left = wn_catalog_at(a, i);
        const wn_catalog_entry right = wn_catalog_at(b, i);
        same = left.table == right.table && left.view == right.view;
    }
    return same;
}

/* A later statement of a block may want the temporary store, and a transaction cannot take one on. */
static winnow_status begin_transaction(wn_run *run, access needed, winnow_error *err) {
    wn_session *session = run->session;
    wn_block_state *block = &session->block;
    if ((needed == WRITES_TEMPORARY || block->is_open) && !session->stores.temporary) {
        WN_TRY(wn_store_open(session->memory, NULL, WN_STORE_TEMPORARY, &session->stores.temporary, err));
    }
    wn_arena *arena;
    if (block->is_open) {
        WN_TRY(wn_arena_create(session->memory, &arena, err));
        block->arena = arena;
    } else {
        WN_TRY(wn_run_create_data_arena(run, &arena, err));
    }
    WN_TRY(wn_transaction_begin(arena, session->stores, options_for(session, needed), &run->transaction, err));
    if (block->is_open) block->transaction = run->transaction;
    return WINNOW_OK;
}

static winnow_status join_transaction(wn_run *run, access needed, winnow_error *err) {
    const wn_block_state *block = &run->session->block;
    if (needed == WRITES_MAIN && block->is_read_only) {
        return wn_fail(err, "25006", WN_NO_POSITION, "cannot change the database in a read-only transaction");
    }
    run->transaction = block->transaction;
    if (!run->transaction) return begin_transaction(run, needed, err);
    if (needed != WRITES_MAIN) return WINNOW_OK;
    return wn_transaction_become_writer(run->transaction, options_for(run->session, needed).wait_ms, err);
}

winnow_status wn_run_start_writing(wn_run *run, const wn_table *table, winnow_error *err) {
    return join_transaction(run, writing_to(table), err);
}

static bool may_follow_failure(const wn_statement *statement) {
    if (statement->kind != WN_STATEMENT_TRANSACTION) return statement->kind == WN_STATEMENT_EMPTY;
    return statement->as.transaction.command == WN_COMMIT || statement->as.transaction.command == WN_ROLLBACK;
}

/* A query in a block gets a snapshot of its own if that shows the same, so that its rows may outlast the block. */
static winnow_status choose_catalog(const wn_run *run, const wn_parsed *parsed, const wn_catalog **catalog,
                                    winnow_error *err) {
    const wn_transaction *transaction = run->session->block.transaction;
    const bool opens = !transaction || !parsed->writes;
    if (opens) WN_TRY(wn_catalog_open(run->plan_arena, run->session->stores, catalog, err));
    if (transaction && !(opens && is_same_catalog(*catalog, wn_transaction_catalog(transaction))))
        *catalog = wn_transaction_catalog(transaction);
    return WINNOW_OK;
}

winnow_status wn_run_bind_context(const wn_run *run, const wn_parsed *parsed, wn_bind_context *context,
                                  winnow_error *err) {
    wn_file_access *files;
    WN_NEW_RAW(files, 1, run->plan_arena, err);
    *files = wn_session_file_access(run->session);
    *context = (wn_bind_context){run->plan_arena, .files = files};
    WN_TRY(wn_function_host_create(run, &context->functions, err));
    return choose_catalog(run, parsed, &context->catalog, err);
}

static winnow_status bind_and_run(wn_run *run, const wn_bind_context *context, wn_request request, winnow_error *err) {
    const wn_block_state *block = &run->session->block;
    const wn_parsed *parsed = request.parsed;
    const wn_parameter *parameters = request.parameters;
    const wn_catalog *catalog = context->catalog;
    const wn_file_access *files = context->files;
    const wn_statement *statement = NULL;
    if (request.cache && !block->has_failed)
        WN_TRY(wn_plan_cache_get(request.cache, run, parsed, parameters, catalog, &statement, err));
    const bool is_bound = statement || wn_bind(run->plan_arena, parsed, catalog, parameters, files, context->functions,
                                               &statement, err) == WINNOW_OK;
    if (block->has_failed && !(is_bound && may_follow_failure(statement))) {
        return wn_fail_aborted(err);
    }
    if (!is_bound) return WINNOW_ERROR;
    const access needed = access_of(statement, catalog);
    if (needed == NEEDS_NOTHING || (needed == READS && !block->is_open)) return dispatch(run, statement, err);

    WN_TRY(join_transaction(run, needed, err));
    const wn_catalog *newest = wn_transaction_catalog(run->transaction);
    if (!is_same_catalog(catalog, newest))
        WN_TRY(wn_bind(run->plan_arena, parsed, newest, parameters, files, context->functions, &statement, err));
    else if (needed == READS && catalog != newest) run->transaction = NULL;
    if (dispatch(run, statement, err) == WINNOW_OK) {
        return block->is_open ? WINNOW_OK : wn_transaction_commit(run->transaction, err);
    }
    /* Storage finds that a name is taken, but does not know where the statement has it. */
    if (strcmp(err->sqlstate, "42P07") == 0) err->position = statement->position;
    return WINNOW_ERROR;
}

static winnow_status run_request(wn_run *run, wn_request request, winnow_error *err) {
    wn_bind_context context;
    WN_TRY(wn_run_bind_context(run, request.parsed, &context, err));
    const wn_prepared_command command = wn_prepared_command_of(request.parsed);
    if (command.verb == WN_NOT_PREPARED) return bind_and_run(run, &context, request, err);
    if (run->session->block.has_failed) return wn_fail_aborted(err);
    WN_TRY(wn_run_prepared_command(run, command, &context, &request, err));
    if (!request.parsed || bind_and_run(run, &context, request, err) == WINNOW_OK) return WINNOW_OK;
    err->position = WN_NO_POSITION; /* It is in the text of the PREPARE. */
    return WINNOW_ERROR;
}

/* Rows keep their snapshot through the plan arena. */
static winnow_status release_plan(wn_run *run, winnow_error *err) {
    const bool is_in_block = run->transaction && run->session->block.is_open;
    run->outcome.plan_arena = run->plan_arena;
    run->outcome.borrows_transaction = is_in_block && run->outcome.returns_rows;
    if (run->outcome.returns_rows) return WINNOW_OK;
    wn_arena_reset(run->plan_arena);
    return is_in_block ? wn_transaction_forget_history(run->transaction, err) : WINNOW_OK;
}

static int64_t microseconds_since_1970(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

winnow_status wn_run_create(wn_session *session, wn_arena *arena, wn_run **created, winnow_error *err) {
    wn_run *run;
    WN_NEW(run, 1, arena, err);
    *run = (wn_run){.session = session,
                    .statement_time = session->block.is_open ? session->block.start_time : microseconds_since_1970(),
                    .started_nanoseconds = wn_clock_nanoseconds(),
                    .outcome.arena = arena};
    WN_TRY(wn_check_interrupt(err));
    WN_TRY(wn_arena_create_child(arena, &run->plan_arena, err));
    *created = run;
    return WINNOW_OK;
}

static winnow_status run_in(wn_session *session, wn_arena *arena, wn_request request, wn_outcome *outcome,
                            winnow_error *err) {
    wn_run *run;
    WN_TRY(wn_run_create(session, arena, &run, err));
    WN_TRY(run_request(run, request, err));
    WN_TRY(release_plan(run, err));
    *outcome = run->outcome;
    return WINNOW_OK;
}

static const char *work_of(const wn_node *tree) {
    static const struct {
        PgQuery__Node__NodeCase kind;
        const char *name;
    } works[] = {
        {WN_NODE(SELECT_STMT), "the query"},
        {WN_NODE(INSERT_STMT), "INSERT"},
        {WN_NODE(UPDATE_STMT), "UPDATE"},
        {WN_NODE(DELETE_STMT), "DELETE"},
        {WN_NODE(COPY_STMT), "COPY"},
        {WN_NODE(CREATE_TABLE_AS_STMT), "filling the table"},
        {WN_NODE(INDEX_STMT), "building the index"},
        {WN_NODE(ALTER_TABLE_STMT), "ALTER TABLE"},
        {WN_NODE(CLUSTER_STMT), "CLUSTER"},
        {WN_NODE(VACUUM_STMT), "VACUUM"},
    };
    for (size_t i = 0; tree && i < WN_COUNT_OF(works); i++) {
        if (tree->node_case == works[i].kind) return works[i].name;
    }
    return "the statement";
}

winnow_status wn_run_statement(wn_session *session, wn_arena *arena, wn_request request, wn_outcome *outcome,
                               winnow_error *err) {
    if (run_in(session, arena, request, outcome, err) == WINNOW_OK) return WINNOW_OK;
    if (wn_is_plain_memory_failure(err)) {
        (void)wn_fail_memory_of(session->memory, work_of(request.parsed->tree), err);
    }
    *outcome = (wn_outcome){0};
    wn_arena_reset(arena);
    wn_block_abort(&session->block);
    return WINNOW_ERROR;
}
