/* The lookups suite: rows by key, prepared and not, and joins of a growing number of keys into a large table.
 * The table's primary key is scattered, so that only an index finds it; `place` is its sort order, and `owner` has a
 * plain index with four rows to a key. Every answer is compared with the first that was given to the same question. */
#include "bench/commands.h"
#include "bench/run/measure.h"
#include "bench/suite.h"
#include "bench/support/random.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

enum { ROWS_PER_SCALE = 6000000, MOST_OUTER_ROWS = 10000000, KEY_COUNT = 2000, NAME_WIDTH = 20 };

/* A prime above any row count, so that multiplying by it permutes the row numbers. */
#define SCATTER "2654435761"
#define LOOKUP_SQL "SELECT place, owner, amount, kind FROM account WHERE id = "

static const double enough_seconds = 0.5; /* One run this long needs no repeating. */

typedef struct {
    bench_suite *suite;
    const bench_options *options;
    uint64_t row_count;
    bench_session *sessions[BENCH_MAX_ENGINES]; /* Winnow's is last. */
    uint32_t session_count;
    int64_t keys[KEY_COUNT];
} lookup_bench;

static winnow_status load(const lookup_bench *bench, bench_session *session, bool is_own, winnow_error *err) {
    BENCH_LOCAL_BUFFER(sql);
    BENCH_TRY(bench_session_run(session,
                                "CREATE TABLE account (id bigint PRIMARY KEY, place bigint NOT NULL, owner bigint NOT "
                                "NULL, amount integer NOT NULL, kind text NOT NULL)",
                                err));
    buffer_format(&sql,
                  "INSERT INTO account SELECT n * " SCATTER " %% %" PRIu64 ", n, n * " SCATTER " %% %" PRIu64
                  ", n * 7919 %% 100000, 'kind ' || n %% 7 FROM generate_series(0::bigint, %" PRIu64 ") g(n)",
                  bench->row_count, bench->row_count / 4, bench->row_count - 1);
    BENCH_TRY(bench_session_run(session, sql.data, err));
    if (is_own) return bench_session_run(session, "CREATE INDEX account_owner ON account (owner)", err);
    return bench_session_checkpoint(session, err);
}

static winnow_status look_up_unprepared(bench_session *session, const int64_t *keys, uint32_t count,
                                        bench_answer *answer, double *seconds, winnow_error *err) {
    *seconds = 0;
    for (uint32_t each = 0; each < count; each++) {
        BENCH_LOCAL_BUFFER(sql);
        double one;
        buffer_format(&sql, LOOKUP_SQL "%" PRId64, keys[each]);
        BENCH_TRY(bench_session_query(session, sql.data, answer, &one, err));
        *seconds += one;
    }
    return WINNOW_OK;
}

/* Each round has new keys, so that none finds its rows in the processor's cache. The first only warms up. */
static winnow_status measure_lookups(lookup_bench *bench, bool is_prepared, winnow_error *err) {
    double seconds[BENCH_MAX_ENGINES][1 + BENCH_MAX_RUNS];
    for (uint32_t round = 0; round <= bench->options->runs; round++) {
        bench_random random = bench_random_stream(is_prepared, round);
        for (uint32_t each = 0; each < KEY_COUNT; each++)
            bench->keys[each] = (int64_t)(bench_random_next(&random) % bench->row_count);
        BENCH_LOCAL_ANSWER(expected);
        for (uint32_t turn = 0; turn < bench->session_count; turn++) {
            bench_session *session = bench->sessions[turn];
            double *taken = &seconds[turn][round];
            BENCH_LOCAL_ANSWER(answer);
            BENCH_TRY(is_prepared ? session->engine->query_prepared(session, LOOKUP_SQL "$1", bench->keys, KEY_COUNT,
                                                                    &answer, taken, err)
                                  : look_up_unprepared(session, bench->keys, KEY_COUNT, &answer, taken, err));
            if (bench_answer_row_count(&answer) != KEY_COUNT) return BENCH_FAIL(err, "a key did not find its one row");
            BENCH_TRY(bench_answer_agree(&expected, &answer, err));
        }
    }
    double milliseconds[BENCH_MAX_ENGINES] = {0};
    for (uint32_t turn = 0; turn < bench->session_count; turn++)
        milliseconds[turn] = bench_median(seconds[turn] + 1, bench->options->runs) * 1e3 * 1000 / (double)KEY_COUNT;
    bench_versus_add(bench->suite, is_prepared ? "prepared" : "unprepared", milliseconds);
    return WINNOW_OK;
}

static winnow_status time_join(const lookup_bench *bench, bench_session *session, const char *sql,
                               bench_answer *expected, double *milliseconds, winnow_error *err) {
    double seconds[1 + BENCH_MAX_RUNS];
    uint32_t runs = 0;
    do {
        BENCH_LOCAL_ANSWER(answer);
        BENCH_TRY(bench_session_query(session, sql, &answer, &seconds[runs], err));
        BENCH_TRY(bench_answer_agree(expected, &answer, err));
        runs++;
    } while (seconds[runs - 1] < enough_seconds && runs <= bench->options->runs);
    *milliseconds = 1e3 * (runs == 1 ? seconds[0] : bench_median(seconds + 1, runs - 1));
    return WINNOW_OK;
}

static winnow_status measure_join(const lookup_bench *bench, const char *column, uint64_t outer_rows,
                                  winnow_error *err) {
    enum { LOOKUP, HASH, CHOSEN, METHODS };
    static const char *const settings[METHODS] = {"SET lookup_joins = on", "SET lookup_joins = off",
                                                  "SET lookup_joins = auto"};
    bench_session *own = bench->sessions[bench->session_count - 1];
    BENCH_LOCAL_BUFFER(sql);
    BENCH_LOCAL_ANSWER(expected);
    buffer_format(&sql, "SELECT count(*), sum(amount) FROM wanted JOIN account ON %s = wanted.key", column);
    double peer = 0, milliseconds[METHODS];
    if (bench->suite->peer) BENCH_TRY(time_join(bench, bench->sessions[0], sql.data, &expected, &peer, err));
    for (int method = 0; method < METHODS; method++) {
        BENCH_TRY(bench_session_run(own, settings[method], err));
        BENCH_TRY(time_join(bench, own, sql.data, &expected, &milliseconds[method], err));
    }
    BENCH_LOCAL_BUFFER(name);
    buffer_format(&name, "%s, %" PRIu64 " keys", column, outer_rows);
    bench_sheet_add(&bench->suite->report, name.data,
                    (double[]){milliseconds[LOOKUP], milliseconds[HASH], milliseconds[CHOSEN],
                               milliseconds[CHOSEN] / fmin(milliseconds[LOOKUP], milliseconds[HASH]), peer,
                               peer / milliseconds[CHOSEN]});
    return WINNOW_OK;
}

static winnow_status measure_joins(const lookup_bench *bench, winnow_error *err) {
    static const char *const columns[] = {"id", "place", "owner"};
    const bench_heading headings[] = {{"lookup ms", BENCH_TIME},
                                      {"hash ms", BENCH_TIME},
                                      {"chosen ms", BENCH_TIME},
                                      {"/better", BENCH_RATIO},
                                      {bench->suite->peer ? "duckdb ms" : NULL},
                                      {"speedup", BENCH_SPEEDUP},
                                      {0}};
    bench_sheet_begin(&bench->suite->report, "Joins into its primary key (id), sort order (place) and index (owner)",
                      NAME_WIDTH, headings);
    /* 10, 30, 100, 300 and so on. */
    for (uint64_t rows = 10; rows <= MIN(MOST_OUTER_ROWS, bench->row_count);
         rows = rows % 3 ? rows * 3 : rows / 3 * 10) {
        BENCH_LOCAL_BUFFER(sql);
        buffer_format(&sql,
                      "CREATE OR REPLACE TABLE wanted AS SELECT n * 1103515249 %% %" PRIu64
                      " AS key FROM generate_series(1::bigint, %" PRIu64 ") g(n)",
                      bench->row_count, rows);
        for (uint32_t turn = 0; turn < bench->session_count; turn++)
            BENCH_TRY(bench_session_run(bench->sessions[turn], sql.data, err));
        for (size_t column = 0; column < BENCH_COUNT(columns); column++) {
            if (measure_join(bench, columns[column], rows, err) != WINNOW_OK)
                return BENCH_FAIL_IN(err, "joining %" PRIu64 " rows on %s", rows, columns[column]);
        }
    }
    return WINNOW_OK;
}

static winnow_status measure(lookup_bench *bench, winnow_error *err) {
    for (uint32_t turn = 0; turn < bench->session_count; turn++) {
        const bench_engine *engine = bench->suite->engines[turn];
        bench_path path;
        BENCH_TRY(bench_path_make(bench->suite->scratch, "lookups", engine->file_suffix, &path, err));
        BENCH_TRY(bench_session_open(engine, path.text, BENCH_FOR_LOADING, bench->options->threads, NULL,
                                     &bench->sessions[turn], err));
        BENCH_LOCAL_PROGRESS(progress);
        bench_progress_begin(&progress, NULL, NULL, "Loading accounts into %s", engine->name);
        BENCH_TRY(load(bench, bench->sessions[turn], turn + 1 == bench->session_count, err));
    }
    BENCH_LOCAL_BUFFER(title);
    buffer_format(&title, "A thousand lookups by primary key, among %" PRIu64 " rows", bench->row_count);
    bench_versus_begin(bench->suite, title.data, NAME_WIDTH, "ms");
    BENCH_TRY(measure_lookups(bench, true, err));
    BENCH_TRY(measure_lookups(bench, false, err));
    return measure_joins(bench, err);
}

winnow_status bench_run_lookups(bench_suite *suite, winnow_error *err) {
    lookup_bench bench = {suite, suite->options, (uint64_t)fmax(suite->options->scale * (double)ROWS_PER_SCALE, 100),
                          .session_count = suite->engine_count};
    const winnow_status status = measure(&bench, err);
    for (uint32_t turn = 0; turn < bench.session_count; turn++) bench_session_close(&bench.sessions[turn]);
    return status;
}
