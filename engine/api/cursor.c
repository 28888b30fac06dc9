/* The rows that the outcome holds come before those that its stream has yet to make. */
#include "engine/api/cursor.h"

#include "engine/api/handles.h"
#include "engine/statements/block.h"

static winnow_status save_piece(wn_cursor *cursor, winnow_error *err) {
    const wn_session *session = &cursor->conn->session;
    const wn_relation rows = cursor->outcome.rows;
    return wn_outcome_hold(&cursor->outcome, session->memory, &session->settings, rows.vectors, rows.row_count, err);
}

static void release_plan(wn_cursor *cursor) {
    if (cursor->conn->borrower == cursor) cursor->conn->borrower = NULL;
    cursor->outcome.stream = NULL;
    wn_arena_reset(cursor->outcome.plan_arena);
}

static winnow_status advance_outcome(void *outcome, winnow_error *err) { return wn_outcome_advance(outcome, err); }

static void advance(wn_cursor *cursor) {
    wn_outcome *outcome = &cursor->outcome;
    cursor->has_failed = wn_with_stack(advance_outcome, outcome, &cursor->error) != WINNOW_OK ||
                         (outcome->borrows_transaction && save_piece(cursor, &cursor->error) != WINNOW_OK);
    if (cursor->has_failed || (outcome->borrows_transaction && !outcome->stream)) release_plan(cursor);
}

winnow_status wn_cursor_open(wn_cursor *cursor, winnow_conn *conn, const wn_outcome *outcome, winnow_error *err) {
    const wn_block_state *block = &conn->session.block;
    cursor->outcome = *outcome;
    cursor->conn = conn;
    cursor->block_start_time = block->start_time;
    cursor->rows = outcome->rows;
    WN_TRY(
        wn_columns_copy(outcome->arena, outcome->columns, outcome->rows.vector_count, &cursor->outcome.columns, err));
    if (outcome->borrows_transaction) {
        WN_TRY(save_piece(cursor, err));
        cursor->rows.row_count = 0;
        if (outcome->stream) {
            conn->borrower = cursor;
        } else {
            release_plan(cursor);
            WN_TRY(wn_transaction_forget_history(block->transaction, err));
        }
    }
    cursor->is_open = true;
    return WINNOW_OK;
}

void wn_cursor_close(wn_cursor *cursor) {
    if (cursor->conn) release_plan(cursor);
    *cursor = (wn_cursor){0};
}

static winnow_status report_failure(wn_cursor *cursor, winnow_error *err) {
    const wn_block_state *block = &cursor->conn->session.block;
    if (block->is_open && block->start_time == cursor->block_start_time) wn_conn_fail_block(cursor->conn);
    *err = cursor->error;
    return WINNOW_ERROR;
}

static void abandon_rows(wn_cursor *cursor) {
    cursor->has_failed = true;
    cursor->next_row = cursor->rows.row_count;
    cursor->outcome.held = NULL;
    release_plan(cursor);
}

static bool take_held_piece(wn_cursor *cursor) {
    wn_held_rows *held = cursor->outcome.held;
    if (held && wn_held_rows_take(held, &cursor->rows, &cursor->error) != WINNOW_OK) abandon_rows(cursor);
    return cursor->rows.row_count > 0;
}

static void take_next_piece(wn_cursor *cursor) {
    const wn_outcome *outcome = &cursor->outcome;
    cursor->rows.row_count = cursor->next_row = 0;
    if (!outcome->stream) release_plan(cursor);
    if (take_held_piece(cursor) || !outcome->stream) return;
    advance(cursor);
    if (outcome->borrows_transaction) take_held_piece(cursor);
    else if (!cursor->has_failed) cursor->rows = outcome->rows;
}

winnow_status wn_cursor_fill(wn_cursor *cursor, uint32_t *rows_left, winnow_error *err) {
    *rows_left = 0;
    if (!cursor->is_open) return wn_fail(err, "24000", WN_NO_POSITION, "the statement has not been executed");
    /* A result that is complete is not cancelled: its statement may have committed. */
    if (cursor->outcome.stream && wn_check_interrupt(&cursor->error) != WINNOW_OK) abandon_rows(cursor);
    if (cursor->next_row == cursor->rows.row_count) take_next_piece(cursor);
    *rows_left = cursor->rows.row_count - cursor->next_row;
    return cursor->has_failed && !*rows_left ? report_failure(cursor, err) : WINNOW_OK;
}

void wn_conn_settle_cursor(winnow_conn *conn) {
    wn_cursor *cursor = conn->borrower;
    if (cursor && conn->is_closed) release_plan(cursor);
    while (conn->borrower) advance(cursor);
}

/* An appender is using the transaction, and will find that it has failed. */
void wn_conn_fail_block(winnow_conn *conn) {
    wn_block_state *block = &conn->session.block;
    wn_conn_settle_cursor(conn);
    if (conn->bulk_arena) block->has_failed = block->is_open;
    else wn_block_abort(block);
}
