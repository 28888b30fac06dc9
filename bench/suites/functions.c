/* The functions workload: user functions beside what they stand for, and beside PostgreSQL running the same ones. */
#include "bench/commands.h"

#include "bench/run/measure.h"
#include "bench/suite.h"
#include "bench/support/clock.h"

#include <libpq-fe.h>
#include <math.h>

enum { NAME_WIDTH = 26 };

static const double rows_per_scale = 1e7;

/* Nearly all texts are distinct, so that no dictionary spares any call. */
static const char create_table[] =
    "CREATE TABLE t AS SELECT i::integer AS id, (i %% 4)::integer AS divisor, n::text AS good, "
    "CASE WHEN n %% 2 = 0 THEN n::text ELSE n || 'x' END AS mixed FROM (SELECT i, i * i %% 1000000007 AS n "
    "FROM generate_series(1::bigint, %.0f::bigint) g(i)) numbers";

static const char *const definitions[] = {
    "CREATE TABLE codes AS SELECT i AS code, i * 7 AS weight FROM generate_series(0, 999) g(i)",
    "CREATE UNIQUE INDEX ON codes (code)",
    "CREATE FUNCTION try_cast_int(p_in text, p_default int DEFAULT 0) RETURNS int IMMUTABLE LANGUAGE plpgsql AS "
    "'BEGIN BEGIN RETURN $1::int; EXCEPTION WHEN others THEN RETURN p_default; END; END'",
    "CREATE FUNCTION safe_divide(a int, b int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS "
    "'BEGIN RETURN a / b; EXCEPTION WHEN division_by_zero THEN RETURN 0; END'",
    "CREATE FUNCTION scaled(a int, b int) RETURNS bigint IMMUTABLE LANGUAGE sql AS 'SELECT a::bigint * (b + 3)'",
    "CREATE FUNCTION is_early(id int) RETURNS boolean IMMUTABLE LANGUAGE sql AS 'SELECT id BETWEEN 1000 AND 300000'",
    "CREATE FUNCTION digit_sum(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS "
    "'DECLARE total int := 0; BEGIN WHILE n > 0 LOOP total := total + n % 10; n := n / 10; END LOOP; RETURN total; "
    "END'",
    "CREATE FUNCTION weight_of(n int) RETURNS int STABLE LANGUAGE plpgsql AS "
    "'DECLARE w int; BEGIN SELECT weight INTO w FROM codes WHERE code = n; RETURN w; END'",
};

/* The two queries give the same number. */
typedef struct {
    const char *name, *with_function, *written_out;
} function_case;

static const function_case cases[] = {
    {"try_cast_int", "SELECT sum(try_cast_int(good)) FROM t", "SELECT sum(coalesce(TRY_CAST(good AS int), 0)) FROM t"},
    {"try_cast_int, half bad", "SELECT sum(try_cast_int(mixed)) FROM t",
     "SELECT sum(coalesce(TRY_CAST(mixed AS int), 0)) FROM t"},
    {"division with a handler", "SELECT sum(safe_divide(id, divisor)) FROM t",
     "SELECT sum(CASE WHEN divisor = 0 THEN 0 ELSE id / divisor END) FROM t"},
    {"SQL expression", "SELECT sum(scaled(id, divisor)) FROM t", "SELECT sum(id::bigint * (divisor + 3)) FROM t"},
    {"SQL predicate that prunes", "SELECT sum(divisor) FROM t WHERE is_early(id)",
     "SELECT sum(divisor) FROM t WHERE id BETWEEN 1000 AND 300000"},
    {"loop", "SELECT sum(digit_sum(id)) FROM t",
     "SELECT sum(id % 10 + id / 10 % 10 + id / 100 % 10 + id / 1000 % 10 + id / 10000 % 10 + id / 100000 % 10 + "
     "id / 1000000 % 10 + id / 10000000 % 10 + id / 100000000 % 10 + id / 1000000000) FROM t"},
    {"SELECT INTO", "SELECT sum(weight_of(id % 1000)) FROM t",
     "SELECT sum(weight) FROM t JOIN codes ON code = id % 1000"},
};

static void close_server(PGconn **server) { PQfinish(*server); }

/* The answer is optional, and gets the first value. */
static winnow_status ask_server(PGconn *server, const char *sql, bench_answer *answer, winnow_error *err) {
    PGresult *result = PQexec(server, sql);
    const bool succeeded = PQresultStatus(result) == (answer ? PGRES_TUPLES_OK : PGRES_COMMAND_OK);
    if (succeeded && answer) {
        answer->column_count = 1;
        bench_answer_add(answer, PQgetisnull(result, 0, 0) ? BENCH_CELL_NULL : BENCH_CELL_EXACT,
                         (winnow_text){PQgetvalue(result, 0, 0), (size_t)PQgetlength(result, 0, 0)});
    }
    PQclear(result);
    return succeeded ? WINNOW_OK : BENCH_FAIL(err, "PostgreSQL: %s", PQerrorMessage(server));
}

static winnow_status run_on_both(bench_session *session, PGconn *server, const char *sql, winnow_error *err) {
    BENCH_TRY(bench_session_run(session, sql, err));
    return server ? ask_server(server, sql, NULL, err) : WINNOW_OK;
}

/* PostgreSQL's transaction is never committed, so its database is left as it was. */
static winnow_status load(const bench_options *options, bench_session *session, PGconn *server, winnow_error *err) {
    if (server)
        BENCH_TRY(ask_server(server, "BEGIN; CREATE SCHEMA winnow_bench; SET search_path = winnow_bench", NULL, err));
    BENCH_LOCAL_BUFFER(sql);
    buffer_format(&sql, create_table, ceil(options->scale * rows_per_scale));
    BENCH_TRY(run_on_both(session, server, sql.data, err));
    for (size_t i = 0; i < BENCH_COUNT(definitions); i++) BENCH_TRY(run_on_both(session, server, definitions[i], err));
    return server ? ask_server(server, "ANALYZE t, codes", NULL, err) : WINNOW_OK;
}

static winnow_status time_query(bench_session *session, const char *sql, const bench_answer *expected, double *seconds,
                                winnow_error *err) {
    BENCH_LOCAL_ANSWER(answer);
    BENCH_TRY(bench_session_query(session, sql, &answer, seconds, err));
    return bench_answer_check(expected, &answer, 0, 0, err);
}

static winnow_status measure(bench_suite *suite, const function_case *measured, bench_session *session, PGconn *server,
                             winnow_error *err) {
    const bench_options *options = suite->options;
    BENCH_LOCAL_ANSWER(expected);
    double with_function[BENCH_MAX_RUNS] = {0}, written_out[BENCH_MAX_RUNS] = {0};
    BENCH_TRY(bench_session_query(session, measured->written_out, &expected, NULL, err));
    for (uint32_t run = 0; run < options->runs; run++) {
        BENCH_TRY(time_query(session, measured->with_function, &expected, &with_function[run], err));
        BENCH_TRY(time_query(session, measured->written_out, &expected, &written_out[run], err));
    }
    const double own = bench_median(with_function, options->runs), plain = bench_median(written_out, options->runs);
    double seconds = 0;
    if (server) {
        BENCH_LOCAL_ANSWER(answer);
        const double start = bench_now();
        BENCH_TRY(ask_server(server, measured->with_function, &answer, err));
        seconds = bench_now() - start;
        BENCH_TRY(bench_answer_check(&expected, &answer, 0, 0, err));
    }
    bench_sheet_add(&suite->report, measured->name,
                    (double[]){own * 1e3, plain * 1e3, own / plain, seconds * 1e3, seconds / own});
    return WINNOW_OK;
}

winnow_status bench_run_functions(bench_suite *suite, winnow_error *err) {
    const bench_options *options = suite->options;
    __attribute__((cleanup(close_server))) PGconn *server = options->postgres ? PQconnectdb(options->postgres) : NULL;
    if (options->postgres && PQstatus(server) != CONNECTION_OK)
        return BENCH_FAIL(err, "PostgreSQL: %s", PQerrorMessage(server));
    BENCH_LOCAL_SESSION(session);
    BENCH_TRY(bench_session_open(suite->winnow, NULL, BENCH_FOR_QUERIES, options->threads, NULL, &session, err));
    BENCH_TRY(load(options, session, server, err));
    const bench_heading headings[] = {{"function ms", BENCH_TIME}, {"written out ms", BENCH_TIME},
                                      {"ratio", BENCH_RATIO},      {server ? "PostgreSQL ms" : NULL},
                                      {"speedup", BENCH_SPEEDUP},  {0}};
    BENCH_LOCAL_BUFFER(title);
    buffer_format(&title, "Functions of %.0f rows", ceil(options->scale * rows_per_scale));
    bench_sheet_begin(&suite->report, title.data, NAME_WIDTH, headings);
    for (size_t i = 0; i < BENCH_COUNT(cases); i++) {
        if (measure(suite, &cases[i], session, server, err) != WINNOW_OK)
            return BENCH_FAIL_IN(err, "%s", cases[i].name);
    }
    return WINNOW_OK;
}
