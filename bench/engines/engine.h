/* What the runner needs of an SQL engine, so that it treats Winnow and its peer alike. */
#pragma once

#include "bench/engines/answer.h"
#include "bench/support/progress.h"

#include <sys/types.h>

typedef struct bench_engine bench_engine;

/* An open database with one connection. Each engine's own state begins with this. */
typedef struct {
    const bench_engine *engine;
    void *connection;    /* The handle of its C API. */
    pid_t process;       /* Where it runs, or 0 for here. */
    uint64_t peak_bytes; /* Of private memory so far, if the engine watches that. */
} bench_session;

/* A file that is opened for queries cannot be changed. */
typedef enum { BENCH_FOR_QUERIES, BENCH_FOR_LOADING } bench_purpose;

struct bench_engine {
    const char *name, *version;
    const char *build;    /* What tells builds of one version apart, or NULL. */
    const char *path;     /* Of the library or program, or NULL if it is linked in. */
    void *library;        /* From dlopen, or NULL. */
    const char *megabyte; /* Its name for 2^20 bytes. */
    const char *file_suffix;
    const char *log_suffix;     /* Of a second file that goes with the database, or NULL. */
    const char *checkpoint_sql; /* What puts loaded rows in their final form on disk, or NULL if COPY does. */

    /* A NULL path makes a database in memory. Even on failure, the session is the caller's to close. */
    winnow_status (*open)(const bench_engine *engine, const char *path, bench_purpose purpose, bench_session **session,
                          winnow_error *err);
    /* Runs one statement and fills the empty answer. The time is from the SQL text to the last row, without the
     * conversion of values to text. */
    winnow_status (*query)(bench_session *session, const char *sql, bench_answer *answer, double *seconds,
                           winnow_error *err);
    /* Prepares the statement, and runs it for each value of its one parameter. The time leaves out the preparing. */
    winnow_status (*query_prepared)(bench_session *session, const char *sql, const int64_t *values, uint32_t count,
                                    bench_answer *answer, double *seconds, winnow_error *err);
    void (*close)(bench_session *session);
    bench_share_done *share_done; /* Optional: of the statement that a session is running. */
};

/* The same engine, reached another way, which cannot prepare statements. */
static inline bench_engine bench_engine_through(const bench_engine *inner, __typeof__(inner->open) open,
                                                __typeof__(inner->query) query, __typeof__(inner->close) close) {
    bench_engine engine = *inner;
    engine.open = open;
    engine.query = query;
    engine.query_prepared = NULL;
    engine.close = close;
    engine.share_done = NULL;
    return engine;
}

bench_engine bench_winnow_engine(void);

/* Loads libduckdb.so, which stays loaded. The caller frees the engine with free(). */
winnow_status bench_duckdb_engine(const char *library_path, bench_engine **engine, winnow_error *err);

/* Sessions of these are on files. */
bench_engine bench_shell_engine(const bench_engine *winnow, const char *program_path);
bench_engine bench_adbc_engine(const bench_engine *inner);

/* Opens a database and applies the number of threads, then the mode: "name=value,name=value", or NULL. */
winnow_status bench_session_open(const bench_engine *engine, const char *path, bench_purpose purpose, uint32_t threads,
                                 const char *mode, bench_session **session, winnow_error *err);

/* Accepts a NULL session, and leaves one. */
winnow_status bench_session_apply_mode(bench_session *session, const char *mode, winnow_error *err);
void bench_session_close(bench_session **session);

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration, not a product. */
#define BENCH_LOCAL_SESSION(name) __attribute__((cleanup(bench_session_close))) bench_session *name = NULL

/* The time may be NULL. */
winnow_status bench_session_query(bench_session *session, const char *sql, bench_answer *answer, double *seconds,
                                  winnow_error *err);
winnow_status bench_session_run(bench_session *session, const char *sql, winnow_error *err);

/* Puts what was loaded in its final form on disk. */
winnow_status bench_session_checkpoint(bench_session *session, winnow_error *err);

/* Appends the text as an SQL string literal. */
void bench_sql_add_literal(buffer *sql, const char *text, size_t size);
