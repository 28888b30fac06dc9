/* Either engine through its ADBC driver. */
#include "bench/engines/arrow_rows.h"
#include "bench/engines/engine.h"
#include "bench/support/clock.h"
#include "winnow_adbc.h"

#include <dlfcn.h>
#include <stdlib.h>

typedef struct {
    bench_session base;
    AdbcDriver driver;
    AdbcHandle database, connection;
    AdbcError error;
} adbc_session;

static winnow_status check(adbc_session *session, AdbcStatusCode code, winnow_error *err) {
    const winnow_status status =
        code == ADBC_STATUS_OK ? WINNOW_OK
                               : BENCH_FAIL(err, "%s", session->error.message ? session->error.message : "ADBC failed");
    if (session->error.release) session->error.release(&session->error);
    session->error = (AdbcError){0};
    return status;
}

#define CALL(session, function, ...) check(session, (session)->driver.function(__VA_ARGS__, &(session)->error), err)

static winnow_status open_session(const bench_engine *engine, const char *path, bench_purpose purpose,
                                  bench_session **opened, winnow_error *err) {
    adbc_session *session = reallocate(NULL, 1, sizeof *session);
    *session = (adbc_session){{engine}};
    *opened = &session->base;
    const bool is_peer = engine->library != NULL;
    __typeof__(AdbcWinnowInit) *init = AdbcWinnowInit;
    if (is_peer) init = (__typeof__(init))dlsym(engine->library, "duckdb_adbc_init");
    if (!init) return BENCH_FAIL(err, "it has no ADBC driver");
    BENCH_TRY(check(session, init(ADBC_VERSION_1_1_0, &session->driver, &session->error), err));
    BENCH_TRY(CALL(session, DatabaseNew, &session->database));
    BENCH_TRY(CALL(session, DatabaseSetOption, &session->database, "path", path));
    if (purpose == BENCH_FOR_QUERIES)
        BENCH_TRY(CALL(session, DatabaseSetOption, &session->database, is_peer ? "access_mode" : "winnow.read_only",
                       is_peer ? "READ_ONLY" : "true"));
    BENCH_TRY(CALL(session, DatabaseInit, &session->database));
    BENCH_TRY(CALL(session, ConnectionNew, &session->connection));
    return CALL(session, ConnectionInit, &session->connection, &session->database);
}

static void close_session(bench_session *base) {
    adbc_session *session = (adbc_session *)base;
    winnow_error ignored, *err = &ignored;
    if (session->connection.private_data) CALL(session, ConnectionRelease, &session->connection);
    if (session->database.private_data) CALL(session, DatabaseRelease, &session->database);
    free(session);
}

static winnow_status read_stream(struct ArrowArrayStream *stream, bench_answer *answer, double *formatting_seconds,
                                 winnow_error *err) {
    struct ArrowSchema schema;
    struct ArrowArray batch;
    if (stream->get_schema(stream, &schema)) return BENCH_FAIL(err, "%s", stream->get_last_error(stream));
    answer->column_count = (uint32_t)schema.n_children;
    winnow_status status = WINNOW_OK;
    while (status == WINNOW_OK) {
        if (stream->get_next(stream, &batch)) status = BENCH_FAIL(err, "%s", stream->get_last_error(stream));
        if (status != WINNOW_OK || !batch.release) break;
        const double fetched = bench_now();
        status = bench_answer_add_arrow(answer, &schema, &batch, err);
        *formatting_seconds += bench_now() - fetched;
        batch.release(&batch);
    }
    schema.release(&schema);
    return status;
}

static winnow_status run_query(bench_session *base, const char *sql, bench_answer *answer, double *seconds,
                               winnow_error *err) {
    adbc_session *session = (adbc_session *)base;
    AdbcHandle statement = {0};
    struct ArrowArrayStream stream = {0};
    const double start = bench_now();
    double formatting_seconds = 0;
    BENCH_TRY(CALL(session, StatementNew, &session->connection, &statement));
    winnow_status status = CALL(session, StatementSetSqlQuery, &statement, sql);
    if (status == WINNOW_OK) status = CALL(session, StatementExecuteQuery, &statement, &stream, NULL);
    if (status == WINNOW_OK) status = read_stream(&stream, answer, &formatting_seconds, err);
    *seconds = bench_now() - start - formatting_seconds;
    if (stream.release) stream.release(&stream);
    session->driver.StatementRelease(&statement, NULL);
    return status;
}

bench_engine bench_adbc_engine(const bench_engine *inner) {
    return bench_engine_through(inner, open_session, run_query, close_session);
}
