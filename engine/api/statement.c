/* Preparing and executing statements, alone and in scripts. */
#include "engine/api/handles.h"
#include "engine/statements/run.h"

#include <stdlib.h>

size_t winnow_statement_size(const char *sql, size_t size) { return sql ? wn_statement_size(sql, size) : 0; }

static void drop_outcome(winnow_stmt *stmt) {
    wn_cursor_close(&stmt->cursor);
    stmt->batch_vectors = NULL;
    wn_arena_reset(stmt->batch_arena);
    wn_arena_reset(stmt->outcome_arena);
}

static void free_parameter_texts(void *statement) {
    const winnow_stmt *stmt = statement;
    for (uint32_t i = 0; i < stmt->parsed->parameter_count; i++) free(stmt->parameter_texts[i]);
}

typedef struct {
    wn_arena *arena;
    winnow_conn *conn;
    wn_text sql;
    winnow_stmt **result;
} preparation;

static winnow_status create_statement(void *context, winnow_error *err) {
    const preparation *asked = context;
    wn_arena *arena = asked->arena;
    winnow_stmt *stmt;
    WN_NEW(stmt, 1, arena, err);
    stmt->arena = arena;
    stmt->conn = asked->conn;
    stmt->references = 1;
    WN_TRY(wn_parse(arena, asked->sql.data, asked->sql.size, &stmt->parsed, err));
    WN_NEW(stmt->parameters, stmt->parsed->parameter_count, arena, err);
    WN_NEW(stmt->parameter_texts, stmt->parsed->parameter_count, arena, err);
    WN_NEW(stmt->is_bound, stmt->parsed->parameter_count, arena, err);
    WN_TRY(wn_arena_adopt(arena, stmt, free_parameter_texts, err));
    WN_TRY(wn_arena_adopt(arena, &stmt->plan_cache, wn_plan_cache_clear, err));
    WN_TRY(wn_arena_create_child(arena, &stmt->outcome_arena, err));
    WN_TRY(wn_arena_create_child(arena, &stmt->batch_arena, err));
    *asked->result = stmt;
    return WINNOW_OK;
}

/* A statement that cannot be parsed aborts its block too, or a COMMIT after it would keep the rest without it. */
winnow_status wn_stmt_prepare(winnow_conn *conn, const char *sql, size_t size, winnow_stmt **stmt, winnow_error *err) {
    wn_arena *arena = NULL;
    wn_watch watch = wn_watch_from_now(conn);
    WN_TRY(wn_conn_resume(conn, &watch, err));
    const bool prepared =
        wn_arena_create(conn->session.planning_memory, &arena, err) == WINNOW_OK &&
        wn_with_stack(create_statement, &(preparation){arena, conn, {sql, size}, stmt}, err) == WINNOW_OK;
    if (prepared) {
        wn_conn_retain(conn);
    } else {
        wn_arena_destroy(arena);
        wn_conn_fail_block(conn);
    }
    wn_conn_leave(conn, &watch);
    return prepared ? WINNOW_OK : WINNOW_ERROR;
}

winnow_status winnow_prepare(winnow_conn *conn, const char *sql, winnow_stmt **stmt, winnow_error *err) {
    WN_REQUIRE(stmt, err);
    *stmt = NULL;
    WN_REQUIRE(conn, err);
    WN_REQUIRE(sql, err);
    return wn_stmt_prepare(conn, sql, strlen(sql), stmt, err);
}

void winnow_finalize(winnow_stmt *stmt) {
    if (!stmt || wn_db_is_inherited(stmt->conn->db) || --stmt->references) return;
    winnow_conn *conn = stmt->conn;
    pthread_mutex_lock(&conn->lock);
    wn_cursor_close(&stmt->cursor);
    wn_arena_destroy(stmt->arena);
    pthread_mutex_unlock(&conn->lock);
    wn_conn_release(conn);
}

/* The query may still be reading a text when its parameter is bound anew. */
static winnow_status copy_parameters(const winnow_stmt *stmt, wn_parameter **parameters, winnow_error *err) {
    WN_NEW(*parameters, stmt->parsed->parameter_count, stmt->outcome_arena, err);
    for (uint32_t i = 0; i < stmt->parsed->parameter_count; i++) {
        if (!stmt->is_bound[i])
            return wn_fail(err, "42P02", WN_NO_POSITION, "there is no value for parameter $%u", i + 1);
        wn_text *text = &(*parameters)[i].datum.value.text;
        (*parameters)[i] = stmt->parameters[i];
        if (stmt->parameter_texts[i])
            WN_TRY_ALLOC(text->data, wn_arena_copy_string(stmt->outcome_arena, text->data, text->size), err);
    }
    return WINNOW_OK;
}

static winnow_status run_statement(void *statement, winnow_error *err) {
    winnow_stmt *stmt = statement;
    wn_parameter *parameters;
    wn_outcome outcome;
    WN_TRY(copy_parameters(stmt, &parameters, err));
    WN_TRY(wn_run_statement(&stmt->conn->session, stmt->outcome_arena,
                            (wn_request){stmt->parsed, parameters, &stmt->plan_cache}, &outcome, err));
    return wn_cursor_open(&stmt->cursor, stmt->conn, &outcome, err);
}

winnow_status wn_stmt_drop_result(winnow_stmt *stmt, winnow_error *err) {
    WN_TRY(wn_db_check_process(stmt->conn->db, err));
    pthread_mutex_lock(&stmt->conn->lock);
    drop_outcome(stmt);
    stmt->execution_count++;
    pthread_mutex_unlock(&stmt->conn->lock);
    return WINNOW_OK;
}

winnow_status wn_stmt_execute(winnow_stmt *stmt, unsigned cancels_before, winnow_error *err) {
    winnow_conn *conn = stmt->conn;
    WN_TRY(wn_stmt_drop_result(stmt, err));
    WN_TRY(wn_conn_start(conn, cancels_before, &stmt->watch, err));
    const winnow_status status = wn_with_stack(run_statement, stmt, err);
    if (status != WINNOW_OK) {
        drop_outcome(stmt);
        wn_conn_fail_block(conn);
    }
    wn_conn_leave(conn, &stmt->watch);
    return status;
}

winnow_status winnow_execute(winnow_stmt *stmt, winnow_error *err) {
    WN_REQUIRE(stmt, err);
    return wn_stmt_execute(stmt, stmt->conn->activity.cancel_count, err);
}

static winnow_status run_one(winnow_conn *conn, const char *sql, size_t size, unsigned cancels_before,
                             winnow_error *err) {
    winnow_stmt *stmt;
    WN_TRY(wn_stmt_prepare(conn, sql, size, &stmt, err));
    winnow_status status = wn_stmt_execute(stmt, cancels_before, err);
    if (status == WINNOW_OK) status = wn_stmt_skip_rows(stmt, err);
    winnow_finalize(stmt);
    return status;
}

winnow_status winnow_run(winnow_conn *conn, const char *sql, winnow_error *err) {
    WN_REQUIRE(conn, err);
    WN_REQUIRE(sql, err);
    const size_t total = strlen(sql);
    const unsigned cancels_before = conn->activity.cancel_count;
    for (size_t start = 0, size; start < total; start += size) {
        size = wn_statement_size(sql + start, total - start);
        if (!size) size = total - start;
        if (run_one(conn, sql + start, size, cancels_before, err) == WINNOW_OK) continue;
        if (err->position != WN_NO_POSITION && __builtin_add_overflow(err->position, start, &err->position)) {
            err->position = WN_NO_POSITION;
        }
        return WINNOW_ERROR;
    }
    return WINNOW_OK;
}

winnow_status wn_conn_end_block(winnow_conn *conn, winnow_status status, winnow_error *err) {
    if (status == WINNOW_OK) status = winnow_run(conn, "COMMIT", err);
    if (status == WINNOW_OK) return WINNOW_OK;
    pthread_mutex_lock(&conn->lock);
    if (!conn->bulk_arena) {
        conn->session.block.is_open = false;
        wn_conn_fail_block(conn);
    }
    pthread_mutex_unlock(&conn->lock);
    return WINNOW_ERROR;
}
