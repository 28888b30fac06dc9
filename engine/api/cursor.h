/* Reads a statement's outcome piece by piece, whatever else its connection does meanwhile. Needs the connection's lock.
 *
 * Most outcomes hold a snapshot of their own. One that borrows the open transaction gives out only copies, and is read
 * to its end before the connection goes on, so a connection has at most one of those. */
#pragma once

#include "engine/statements/session.h"

/* All zeros before the first execution. */
typedef struct {
    wn_outcome outcome;
    bool is_open;
    wn_relation rows; /* The piece that is being read, from next_row on. */
    uint32_t next_row;

    winnow_conn *conn;
    int64_t block_start_time; /* Of the block that it ran in, or 0. */
    bool has_failed;          /* After the held rows. */
    winnow_error error;
} wn_cursor;

/* The cursor must not move. */
winnow_status wn_cursor_open(wn_cursor *cursor, winnow_conn *conn, const wn_outcome *outcome, winnow_error *err);

/* Before its outcome's arena is reset. */
void wn_cursor_close(wn_cursor *cursor);

/* Moves to the next piece if this one is used up, and gives the number of rows left in it: 0 at the end. */
winnow_status wn_cursor_fill(wn_cursor *cursor, uint32_t *rows_left, winnow_error *err);

/* To be called before anything changes or ends the connection's transaction. A failure is kept for the cursor. */
void wn_conn_settle_cursor(winnow_conn *conn);

/* Aborts the open block, for a failure outside wn_run_statement. */
void wn_conn_fail_block(winnow_conn *conn);
