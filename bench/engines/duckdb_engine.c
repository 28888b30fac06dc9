/* DuckDB, through the few functions of its C API that are declared here and found at run time. */
#include "bench/engines/duckdb_types.h"
#include "bench/engines/engine.h"
#include "bench/support/clock.h"

#include <dlfcn.h>
#include <stdlib.h>

typedef struct duckdb_config duckdb_config;
typedef struct duckdb_database duckdb_database;
typedef struct duckdb_connection duckdb_connection;
typedef struct duckdb_statement duckdb_statement;

/* The integer types of up to 64 bits lie from TINYINT to UBIGINT. */
typedef enum {
    DUCKDB_BOOLEAN = 1,
    DUCKDB_TINYINT = 2,
    DUCKDB_UBIGINT = 9,
    DUCKDB_FLOAT = 10,
    DUCKDB_DOUBLE = 11,
    DUCKDB_HUGEINT = 16,
    DUCKDB_DECIMAL = 19,
} duckdb_type;

typedef struct {
    bench_engine base;
    const char *(*library_version)(void);
    duckdb_state (*create_config)(duckdb_config **config);
    duckdb_state (*set_config)(duckdb_config *config, const char *name, const char *value);
    void (*destroy_config)(duckdb_config **config);
    duckdb_state (*open_ext)(const char *path, duckdb_database **database, duckdb_config *config, char **message);
    void (*close)(duckdb_database **database);
    duckdb_state (*connect)(duckdb_database *database, duckdb_connection **connection);
    void (*disconnect)(duckdb_connection **connection);
    duckdb_state (*query)(duckdb_connection *connection, const char *sql, duckdb_result *result);
    duckdb_state (*prepare)(duckdb_connection *connection, const char *sql, duckdb_statement **statement);
    const char *(*prepare_error)(duckdb_statement *statement);
    duckdb_state (*bind_int64)(duckdb_statement *statement, uint64_t number, int64_t value);
    duckdb_state (*execute_prepared)(duckdb_statement *statement, duckdb_result *result);
    void (*destroy_prepare)(duckdb_statement **statement);
    void (*destroy_result)(duckdb_result *result);
    const char *(*result_error)(duckdb_result *result);
    uint64_t (*column_count)(duckdb_result *result);
    uint64_t (*row_count)(duckdb_result *result);
    duckdb_type (*column_type)(duckdb_result *result, uint64_t column);
    char *(*value_varchar)(duckdb_result *result, uint64_t column, uint64_t row); /* NULL for NULL. */
    void (*free)(void *memory);
} duckdb_library;

typedef struct {
    bench_session base;
    duckdb_database *database;
    duckdb_connection *connection;
} duckdb_session;

static winnow_status open_session(const bench_engine *engine, const char *path, bench_purpose purpose,
                                  bench_session **opened, winnow_error *err) {
    const duckdb_library *duckdb = (const duckdb_library *)engine;
    duckdb_session *session = reallocate(NULL, 1, sizeof *session);
    *session = (duckdb_session){{engine}};
    *opened = &session->base;

    duckdb_config *config;
    if (duckdb->create_config(&config) != DUCKDB_SUCCESS) return BENCH_FAIL(err, "out of memory");
    /* Only a read-only database can be open in several runners at once. */
    duckdb_state state =
        duckdb->set_config(config, "access_mode", path && purpose == BENCH_FOR_QUERIES ? "READ_ONLY" : "READ_WRITE");
    char *message = NULL;
    if (state == DUCKDB_SUCCESS) state = duckdb->open_ext(path, &session->database, config, &message);
    duckdb->destroy_config(&config);
    if (state == DUCKDB_SUCCESS) state = duckdb->connect(session->database, &session->connection);
    const winnow_status status =
        state == DUCKDB_SUCCESS ? WINNOW_OK : BENCH_FAIL(err, "%s", message ? message : "cannot connect");
    session->base.connection = session->connection;
    duckdb->free(message);
    return status;
}

static void close_session(bench_session *base) {
    const duckdb_library *duckdb = (const duckdb_library *)base->engine;
    duckdb_session *session = (duckdb_session *)base;
    duckdb->disconnect(&session->connection);
    duckdb->close(&session->database);
    free(session);
}

static bench_cell_kind cell_kind(duckdb_type type) {
    if (type == DUCKDB_FLOAT || type == DUCKDB_DOUBLE) return BENCH_CELL_FLOATING;
    const bool exact =
        (type >= DUCKDB_TINYINT && type <= DUCKDB_UBIGINT) || type == DUCKDB_HUGEINT || type == DUCKDB_DECIMAL;
    return exact ? BENCH_CELL_EXACT : BENCH_CELL_TEXT;
}

static void add_rows(const duckdb_library *duckdb, duckdb_result *result, bench_answer *answer) {
    answer->column_count = (uint32_t)duckdb->column_count(result);
    const uint64_t row_count = duckdb->row_count(result);
    for (uint64_t row = 0; row < row_count; row++) {
        for (uint32_t column = 0; column < answer->column_count; column++) {
            char *text = duckdb->value_varchar(result, column, row);
            const duckdb_type type = duckdb->column_type(result, column);
            /* Winnow prints only the first letter of a boolean. */
            if (text)
                bench_answer_add(answer, cell_kind(type),
                                 (winnow_text){text, type == DUCKDB_BOOLEAN ? 1 : strlen(text)});
            else bench_answer_add(answer, BENCH_CELL_NULL, (winnow_text){0});
            duckdb->free(text);
        }
    }
}

static winnow_status take_result(const duckdb_library *duckdb, duckdb_state state, duckdb_result *result,
                                 bench_answer *answer, winnow_error *err) {
    const winnow_status status =
        state == DUCKDB_SUCCESS ? WINNOW_OK : BENCH_FAIL(err, "%s", duckdb->result_error(result));
    if (status == WINNOW_OK) add_rows(duckdb, result, answer);
    duckdb->destroy_result(result);
    return status;
}

static winnow_status run_query(bench_session *base, const char *sql, bench_answer *answer, double *seconds,
                               winnow_error *err) {
    const duckdb_library *duckdb = (const duckdb_library *)base->engine;
    duckdb_result result;
    const double start = bench_now();
    /* This returns with the last row in memory. */
    const duckdb_state state = duckdb->query(((duckdb_session *)base)->connection, sql, &result);
    *seconds = bench_now() - start;
    return take_result(duckdb, state, &result, answer, err);
}

static winnow_status run_prepared(bench_session *base, const char *sql, const int64_t *values, uint32_t count,
                                  bench_answer *answer, double *seconds, winnow_error *err) {
    const duckdb_library *duckdb = (const duckdb_library *)base->engine;
    duckdb_statement *statement;
    winnow_status status = WINNOW_OK;
    if (duckdb->prepare(((duckdb_session *)base)->connection, sql, &statement) != DUCKDB_SUCCESS)
        status = BENCH_FAIL(err, "%s", duckdb->prepare_error(statement));
    *seconds = 0;
    for (uint32_t each = 0; each < count && status == WINNOW_OK; each++) {
        duckdb_result result;
        const double start = bench_now();
        duckdb->bind_int64(statement, 1, values[each]); /* If this fails, so does the execution. */
        const duckdb_state state = duckdb->execute_prepared(statement, &result);
        *seconds += bench_now() - start;
        status = take_result(duckdb, state, &result, answer, err);
    }
    duckdb->destroy_prepare(&statement);
    return status;
}

#define FUNCTION(name) {"duckdb_" #name, offsetof(duckdb_library, name)}

static const duckdb_function functions[] = {
    FUNCTION(library_version), FUNCTION(create_config),  FUNCTION(set_config),    FUNCTION(destroy_config),
    FUNCTION(open_ext),        FUNCTION(close),          FUNCTION(connect),       FUNCTION(disconnect),
    FUNCTION(query),           FUNCTION(destroy_result), FUNCTION(result_error),  FUNCTION(column_count),
    FUNCTION(row_count),       FUNCTION(column_type),    FUNCTION(value_varchar), FUNCTION(free),
    FUNCTION(prepare),         FUNCTION(prepare_error),  FUNCTION(bind_int64),    FUNCTION(execute_prepared),
    FUNCTION(destroy_prepare),
};

winnow_status bench_duckdb_find(void *library, const duckdb_function *wanted, size_t count, void *table,
                                winnow_error *err) {
    for (size_t each = 0; each < count; each++) {
        void *address = dlsym(library, wanted[each].symbol);
        if (!address) return BENCH_FAIL(err, "it has no %s", wanted[each].symbol);
        memcpy((char *)table + wanted[each].offset, &address, sizeof address);
    }
    return WINNOW_OK;
}

winnow_status bench_duckdb_engine(const char *library_path, bench_engine **engine, winnow_error *err) {
    BENCH_LOCAL_BUFFER(path); /* Given a bare name, dlopen would search the system's folders instead. */
    buffer_format(&path, "%s%s", strchr(library_path, '/') ? "" : "./", library_path);
    void *handle = dlopen(path.data, RTLD_NOW | RTLD_LOCAL);
    if (!handle) return BENCH_FAIL(err, "cannot load the peer: %s", dlerror());
    duckdb_library found = {.base = {.name = "duckdb",
                                     .path = library_path,
                                     .library = handle,
                                     .megabyte = "MiB",
                                     .file_suffix = ".duckdb",
                                     .log_suffix = ".duckdb.wal",
                                     .checkpoint_sql = "CHECKPOINT",
                                     .open = open_session,
                                     .query = run_query,
                                     .query_prepared = run_prepared,
                                     .close = close_session}};
    if (bench_duckdb_find(handle, functions, BENCH_COUNT(functions), &found, err) != WINNOW_OK)
        return BENCH_FAIL_IN(err, "%s is not DuckDB", library_path);
    found.base.version = found.library_version();
    duckdb_library *library = reallocate(NULL, 1, sizeof *library);
    *library = found;
    *engine = &library->base;
    return WINNOW_OK;
}
