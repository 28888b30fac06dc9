/* DuckDB's ways: results materialized and streamed, as chunks and as Arrow; and loads by chunks and by an Arrow scan.
 */
#include "bench/engines/duckdb_types.h"
#include "bench/library/transfer.h"

#include <sys/param.h>

enum { CHUNK_ROWS = 2048 };

/* The first member of a string, whichever way it holds its text. */
typedef struct {
    uint32_t size;
    char rest[12];
} duckdb_string;

/* Handles are all pointers to opaque structs. */
typedef struct {
    duckdb_state (*query)(void *connection, const char *sql, duckdb_result *result);
    duckdb_state (*prepare)(void *connection, const char *sql, void **statement);
    duckdb_state (*execute_prepared_streaming)(void *statement, duckdb_result *result);
    void (*destroy_prepare)(void **statement);
    void (*destroy_result)(duckdb_result *result);
    void *(*fetch_chunk)(duckdb_result result);
    uint64_t (*data_chunk_get_size)(void *chunk);
    void (*data_chunk_set_size)(void *chunk, uint64_t size);
    void *(*data_chunk_get_vector)(void *chunk, uint64_t column);
    void *(*vector_get_data)(void *vector);
    void (*unsafe_vector_assign_string_element_len)(void *vector, uint64_t row, const char *text, uint64_t size);
    void *(*create_data_chunk)(void **types, uint64_t count);
    void (*data_chunk_reset)(void *chunk);
    void (*destroy_data_chunk)(void **chunk);
    void (*connection_get_arrow_options)(void *connection, void **options);
    void (*destroy_arrow_options)(void **options);
    void *(*data_chunk_to_arrow)(void *options, void *chunk, struct ArrowArray *array); /* Gives an error, or NULL. */
    void (*destroy_error_data)(void **error);
    duckdb_state (*appender_create)(void *connection, const char *schema, const char *table, void **appender);
    void *(*appender_column_type)(void *appender, uint64_t column);
    void (*destroy_logical_type)(void **type);
    duckdb_state (*append_data_chunk)(void *appender, void *chunk);
    duckdb_state (*appender_destroy)(void **appender);
    duckdb_state (*arrow_scan)(void *connection, const char *view, struct ArrowArrayStream *stream);
} duckdb_api;

#define FUNCTION(name) {"duckdb_" #name, offsetof(duckdb_api, name)}

static const duckdb_function functions[] = {FUNCTION(query),
                                            FUNCTION(prepare),
                                            FUNCTION(execute_prepared_streaming),
                                            FUNCTION(destroy_prepare),
                                            FUNCTION(destroy_result),
                                            FUNCTION(fetch_chunk),
                                            FUNCTION(data_chunk_get_size),
                                            FUNCTION(data_chunk_set_size),
                                            FUNCTION(data_chunk_get_vector),
                                            FUNCTION(vector_get_data),
                                            FUNCTION(unsafe_vector_assign_string_element_len),
                                            FUNCTION(create_data_chunk),
                                            FUNCTION(data_chunk_reset),
                                            FUNCTION(destroy_data_chunk),
                                            FUNCTION(connection_get_arrow_options),
                                            FUNCTION(destroy_arrow_options),
                                            FUNCTION(data_chunk_to_arrow),
                                            FUNCTION(destroy_error_data),
                                            FUNCTION(appender_create),
                                            FUNCTION(appender_column_type),
                                            FUNCTION(destroy_logical_type),
                                            FUNCTION(append_data_chunk),
                                            FUNCTION(appender_destroy),
                                            FUNCTION(arrow_scan)};

static winnow_status find_api(const bench_session *session, duckdb_api *api, winnow_error *err) {
    return bench_duckdb_find(session->engine->library, functions, BENCH_COUNT(functions), api, err);
}

static void add_chunk(const duckdb_api *api, void *chunk, bench_totals *totals) {
    const uint64_t count = api->data_chunk_get_size(chunk);
    const void *columns[BENCH_SALES_COLUMNS];
    for (size_t i = 0; i < BENCH_SALES_COLUMNS; i++)
        columns[i] = api->vector_get_data(api->data_chunk_get_vector(chunk, i));
    bench_totals_add_numbers(totals, columns, count);
    const duckdb_string *kinds = columns[BENCH_KIND];
    size_t kind_bytes = 0;
    for (uint64_t row = 0; row < count; row++) kind_bytes += kinds[row].size;
    totals->kind_bytes += (int64_t)kind_bytes;
}

/* A chunk that cannot be fetched or converted is missed in the totals, which the caller checks. */
static winnow_status fetch(bench_session *session, bool streams, bool as_arrow, bench_totals *totals,
                           winnow_error *err) {
    duckdb_api api;
    BENCH_TRY(find_api(session, &api, err));
    void *statement = NULL, *options, *chunk;
    duckdb_result result = {0};
    const bool failed = streams ? api.prepare(session->connection, BENCH_SALES_QUERY, &statement) ||
                                      api.execute_prepared_streaming(statement, &result)
                                : api.query(session->connection, BENCH_SALES_QUERY, &result);
    api.connection_get_arrow_options(session->connection, &options);
    while (!failed && (chunk = api.fetch_chunk(result))) {
        struct ArrowArray batch = {0};
        void *error = as_arrow ? api.data_chunk_to_arrow(options, chunk, &batch) : NULL;
        if (error) api.destroy_error_data(&error);
        else if (as_arrow) bench_totals_add_arrow(totals, &batch);
        else add_chunk(&api, chunk, totals);
        api.destroy_data_chunk(&chunk);
    }
    api.destroy_arrow_options(&options);
    api.destroy_result(&result);
    api.destroy_prepare(&statement);
    return failed ? BENCH_FAIL(err, "the query failed") : WINNOW_OK;
}

#define DEFINE_FETCH(name, streams, as_arrow)                                                         \
    static winnow_status name(bench_session *session, const bench_sales *sales, bench_totals *totals, \
                              winnow_error *err) {                                                    \
        (void)sales;                                                                                  \
        return fetch(session, streams, as_arrow, totals, err);                                        \
    }

DEFINE_FETCH(fetch_materialized, false, false)
DEFINE_FETCH(fetch_streamed, true, false)
DEFINE_FETCH(convert_materialized, false, true)
DEFINE_FETCH(convert_streamed, true, true)

static void fill_chunk(const duckdb_api *api, void *chunk, const bench_sales *sales, uint32_t first, uint32_t count) {
    const void *const columns[] = {sales->ids + first, sales->quantities + first, sales->prices + first,
                                   sales->days + first};
    static const size_t widths[] = {sizeof *sales->ids, sizeof *sales->quantities, sizeof *sales->prices,
                                    sizeof *sales->days};
    api->data_chunk_reset(chunk);
    for (size_t i = 0; i < BENCH_COUNT(columns); i++)
        memcpy(api->vector_get_data(api->data_chunk_get_vector(chunk, i)), columns[i], count * widths[i]);
    void *kinds = api->data_chunk_get_vector(chunk, BENCH_KIND);
    const int32_t *offsets = sales->kind_offsets + first;
    for (uint32_t row = 0; row < count; row++)
        api->unsafe_vector_assign_string_element_len(kinds, row, sales->kinds + offsets[row],
                                                     (uint64_t)(offsets[row + 1] - offsets[row]));
    api->data_chunk_set_size(chunk, count);
}

static bool append_chunks(const duckdb_api *api, void *appender, const bench_sales *sales) {
    void *types[BENCH_SALES_COLUMNS];
    for (size_t i = 0; i < BENCH_SALES_COLUMNS; i++) types[i] = api->appender_column_type(appender, i);
    void *chunk = api->create_data_chunk(types, BENCH_SALES_COLUMNS);
    bool appended = true;
    for (uint32_t first = 0; appended && first < sales->row_count; first += CHUNK_ROWS) {
        fill_chunk(api, chunk, sales, first, MIN(sales->row_count - first, CHUNK_ROWS));
        appended = api->append_data_chunk(appender, chunk) == DUCKDB_SUCCESS;
    }
    api->destroy_data_chunk(&chunk);
    for (size_t i = 0; i < BENCH_SALES_COLUMNS; i++) api->destroy_logical_type(&types[i]);
    return appended;
}

/* In one transaction, or it would commit each time that it flushes. */
static winnow_status append(bench_session *session, const bench_sales *sales, bench_totals *totals, winnow_error *err) {
    (void)totals;
    duckdb_api api;
    BENCH_TRY(find_api(session, &api, err));
    BENCH_TRY(bench_session_run(session, "BEGIN", err));
    void *appender;
    const bool appended = api.appender_create(session->connection, NULL, "sales", &appender) == DUCKDB_SUCCESS &&
                          append_chunks(&api, appender, sales);
    if (api.appender_destroy(&appender) != DUCKDB_SUCCESS || !appended) return BENCH_FAIL(err, "the appender failed");
    return bench_session_run(session, "COMMIT", err);
}

static winnow_status scan_arrow(bench_session *session, const bench_sales *sales, bench_totals *totals,
                                winnow_error *err) {
    (void)totals;
    duckdb_api api;
    BENCH_TRY(find_api(session, &api, err));
    /* The scan is a view, which only a database in memory can hold. */
    BENCH_LOCAL_ANSWER(database);
    BENCH_LOCAL_BUFFER(sql);
    BENCH_TRY(bench_session_query(session, "SELECT current_database()", &database, NULL, err));
    buffer_format(&sql, "USE %s; INSERT INTO sales SELECT * FROM host.given", bench_answer_text(&database, 0, 0));
    BENCH_TRY(bench_session_run(session, "ATTACH ':memory:' AS host; USE host", err));
    struct ArrowArrayStream stream;
    bench_sales_stream(sales, &stream);
    if (api.arrow_scan(session->connection, "given", &stream) != DUCKDB_SUCCESS)
        return BENCH_FAIL(err, "the Arrow scan failed");
    return bench_session_run(session, sql.data, err);
}

const bench_transfer bench_duckdb_transfers[] = {{BENCH_FETCH, "materialized chunks", fetch_materialized},
                                                 {BENCH_FETCH, "streamed chunks", fetch_streamed},
                                                 {BENCH_FETCH_ARROW, "materialized chunks", convert_materialized},
                                                 {BENCH_FETCH_ARROW, "streamed chunks", convert_streamed},
                                                 {BENCH_APPEND, "chunk appender", append},
                                                 {BENCH_APPEND, "Arrow scan", scan_arrow},
                                                 {0}};
