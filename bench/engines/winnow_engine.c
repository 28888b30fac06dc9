/* Winnow, through its public API. */
#include "bench/engines/engine.h"
#include "bench/support/clock.h"
#include "bench/support/system.h"

#include <stdlib.h>

typedef struct {
    bench_session base;
    winnow_db *db;
    winnow_conn *conn;
} winnow_session;

static winnow_status open_session(const bench_engine *engine, const char *path, bench_purpose purpose,
                                  bench_session **opened, winnow_error *err) {
    winnow_session *session = reallocate(NULL, 1, sizeof *session);
    *session = (winnow_session){{engine}};
    *opened = &session->base;
    BENCH_TRY((path && purpose == BENCH_FOR_QUERIES ? winnow_open_read_only : winnow_open)(path, &session->db, err));
    BENCH_TRY(winnow_connect(session->db, &session->conn, err));
    session->base.connection = session->conn;
    return WINNOW_OK;
}

static void close_session(bench_session *base) {
    winnow_session *session = (winnow_session *)base;
    if (session->conn) winnow_disconnect(session->conn);
    if (session->db) winnow_close(session->db);
    free(session);
}

static bench_cell_kind cell_kind(winnow_type_id type) {
    if (type == WINNOW_REAL || type == WINNOW_DOUBLE) return BENCH_CELL_FLOATING;
    const bool exact =
        type == WINNOW_SMALLINT || type == WINNOW_INTEGER || type == WINNOW_BIGINT || type == WINNOW_DECIMAL;
    return exact ? BENCH_CELL_EXACT : BENCH_CELL_TEXT;
}

static winnow_status add_batch(winnow_stmt *stmt, const winnow_batch *batch, bench_answer *answer, winnow_error *err) {
    for (uint32_t row = 0; row < batch->row_count; row++) {
        for (uint32_t column = 0; column < batch->column_count; column++) {
            winnow_text text;
            BENCH_TRY(winnow_format(stmt, column, row, &text, err));
            bench_answer_add(answer, text.data ? cell_kind(winnow_column_type(stmt, column).id) : BENCH_CELL_NULL,
                             text);
        }
    }
    return WINNOW_OK;
}

static winnow_status fetch_all(winnow_stmt *stmt, bench_answer *answer, double *formatting_seconds, winnow_error *err) {
    BENCH_TRY(winnow_execute(stmt, err));
    if (!winnow_returns_rows(stmt)) return WINNOW_OK;
    answer->column_count = winnow_column_count(stmt);
    for (;;) {
        const winnow_batch *batch;
        BENCH_TRY(winnow_fetch(stmt, &batch, err));
        if (!batch) return WINNOW_OK;
        const double fetched = bench_now();
        BENCH_TRY(add_batch(stmt, batch, answer, err));
        *formatting_seconds += bench_now() - fetched;
    }
}

static winnow_status run_query(bench_session *base, const char *sql, bench_answer *answer, double *seconds,
                               winnow_error *err) {
    const double start = bench_now();
    double formatting_seconds = 0;
    winnow_stmt *stmt;
    BENCH_TRY(winnow_prepare(((winnow_session *)base)->conn, sql, &stmt, err));
    const winnow_status status = fetch_all(stmt, answer, &formatting_seconds, err);
    *seconds = bench_now() - start - formatting_seconds;
    winnow_finalize(stmt);
    return status;
}

static winnow_status run_prepared(bench_session *base, const char *sql, const int64_t *values, uint32_t count,
                                  bench_answer *answer, double *seconds, winnow_error *err) {
    winnow_stmt *stmt;
    BENCH_TRY(winnow_prepare(((winnow_session *)base)->conn, sql, &stmt, err));
    const double start = bench_now();
    double formatting_seconds = 0;
    winnow_status status = WINNOW_OK;
    for (uint32_t each = 0; each < count && status == WINNOW_OK; each++) {
        status = winnow_bind_int64(stmt, 1, values[each], err);
        if (status == WINNOW_OK) status = fetch_all(stmt, answer, &formatting_seconds, err);
    }
    *seconds = bench_now() - start - formatting_seconds;
    winnow_finalize(stmt);
    return status;
}

static double share_done(void *session) {
    const winnow_progress progress = winnow_get_progress(((const winnow_session *)session)->conn);
    return progress.total ? (double)progress.done / (double)progress.total : -1;
}

bench_engine bench_winnow_engine(void) {
    return (bench_engine){.name = "winnow",
                          .version = winnow_version(),
                          .build = bench_build_id(),
                          .megabyte = "MB",
                          .file_suffix = ".winnow",
                          .open = open_session,
                          .query = run_query,
                          .query_prepared = run_prepared,
                          .close = close_session,
                          .share_done = share_done};
}
