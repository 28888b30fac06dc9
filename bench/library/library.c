/* The library workload: what it costs a host to fetch rows, to append them, and to ask a small question. Each engine
 * tries all of its ways, and every result is checked against the host's own totals. */
#include "bench/commands.h"

#include "bench/library/start.h"
#include "bench/library/transfer.h"
#include "bench/run/measure.h"
#include "bench/suite.h"
#include "bench/support/clock.h"

#include <math.h>
#include <unistd.h>

enum { ROWS_PER_SCALE = 10000000, MOST_ROWS = 100000000, SMALL_QUERIES = 1000, SMALL_ROWS = 1000, NAME_WIDTH = 40 };

typedef struct {
    const bench_engine *engine;
    const bench_transfer *transfers;
    bench_session *session; /* On a table that holds the sales. */
} subject;

typedef struct {
    bench_suite *suite;
    const bench_options *options;
    bench_sales sales;
    bench_totals expected;
    subject subjects[BENCH_MAX_ENGINES];
    uint32_t count;
} experiment;

static winnow_status run_transfer(const experiment *test, const subject *self, const bench_transfer *transfer,
                                  double *seconds, winnow_error *err) {
    bench_totals totals = {0};
    const double start = bench_now();
    if (transfer->run(self->session, &test->sales, &totals, err) != WINNOW_OK)
        return BENCH_FAIL_IN(err, "%s, %s", self->engine->name, transfer->name);
    *seconds = bench_now() - start;
    if (transfer->direction == BENCH_APPEND)
        BENCH_TRY(self->transfers[0].run(self->session, &test->sales, &totals, err));
    const bench_totals *expected = &test->expected;
    if (totals.row_count == expected->row_count && totals.integers == expected->integers &&
        totals.kind_bytes == expected->kind_bytes && totals.prices == expected->prices)
        return WINNOW_OK;
    return BENCH_FAIL(err, "%s, %s: the rows differ from the host's", self->engine->name, transfer->name);
}

static winnow_status open_empty(const experiment *test, subject *self, bool in_file, winnow_error *err) {
    bench_session_close(&self->session);
    bench_path path;
    BENCH_TRY(bench_path_make(test->suite->scratch, "sales", self->engine->file_suffix, &path, err));
    unlink(path.text);
    BENCH_TRY(bench_session_open(self->engine, in_file ? path.text : NULL, BENCH_FOR_LOADING, test->options->threads,
                                 NULL, &self->session, err));
    return bench_session_run(self->session, BENCH_SALES_DEFINITION, err);
}

typedef struct {
    const char *name;
    bench_direction direction;
    bool in_file;
} task;

/* A fetch reads what the append before it left. */
static const task tasks[] = {
    {"Append, file", BENCH_APPEND, true},
    {"Fetch, file", BENCH_FETCH, true},
    {"Fetch as Arrow, file", BENCH_FETCH_ARROW, true},
    {"Append, in memory", BENCH_APPEND},
    {"Fetch, in memory", BENCH_FETCH},
    {"Fetch as Arrow, in memory", BENCH_FETCH_ARROW},
};

static winnow_status measure_transfers(experiment *test, const task *measured, double *fastest_ms, winnow_error *err) {
    const bench_direction direction = measured->direction;
    bench_sheet_begin(&test->suite->report, measured->name, NAME_WIDTH, (bench_heading[]){{"ms"}, {0}});
    for (uint32_t each = 0; each < test->count; each++) {
        subject *self = &test->subjects[each];
        fastest_ms[each] = INFINITY;
        for (const bench_transfer *transfer = self->transfers; transfer->name; transfer++) {
            if (transfer->direction != direction) continue;
            double seconds[BENCH_MAX_RUNS];
            for (uint32_t run = 0; run < test->options->runs; run++) {
                if (direction == BENCH_APPEND) BENCH_TRY(open_empty(test, self, measured->in_file, err));
                BENCH_TRY(run_transfer(test, self, transfer, &seconds[run], err));
            }
            const double median_ms = bench_median(seconds, test->options->runs) * 1e3;
            BENCH_LOCAL_BUFFER(name);
            buffer_format(&name, "%s: %s", self->engine->name, transfer->name);
            bench_sheet_add(&test->suite->report, name.data, &median_ms);
            fastest_ms[each] = fmin(fastest_ms[each], median_ms);
        }
    }
    return WINNOW_OK;
}

/* No two texts are alike, so nothing is gained by remembering one. */
static winnow_status time_small_queries(const subject *self, uint32_t run, bench_answer *answers, double *mean_seconds,
                                        winnow_error *err) {
    *mean_seconds = 0;
    for (uint32_t query = 0; query < SMALL_QUERIES; query++) {
        BENCH_LOCAL_BUFFER(sql);
        buffer_format(&sql,
                      "SELECT kind, count(*), sum(quantity) FROM small WHERE id <= %u AND quantity <> %u GROUP BY kind "
                      "ORDER BY kind",
                      query + 1, run);
        double seconds;
        BENCH_TRY(bench_session_query(self->session, sql.data, answers, &seconds, err));
        *mean_seconds += seconds / (double)SMALL_QUERIES;
    }
    return WINNOW_OK;
}

static winnow_status measure_small_queries(const experiment *test, winnow_error *err) {
    double seconds[BENCH_MAX_ENGINES][BENCH_MAX_RUNS];
    double medians[BENCH_MAX_ENGINES] = {0};
    BENCH_LOCAL_BUFFER(sql);
    buffer_format(&sql, "CREATE TABLE small AS SELECT * FROM sales WHERE id <= %d", SMALL_ROWS);
    for (uint32_t each = 0; each < test->count; each++)
        BENCH_TRY(bench_session_run(test->subjects[each].session, sql.data, err));
    for (uint32_t run = 0; run < test->options->runs; run++) {
        BENCH_LOCAL_ANSWER(expected);
        BENCH_LOCAL_ANSWER(answer);
        BENCH_TRY(time_small_queries(&test->subjects[0], run, &expected, &seconds[0][run], err));
        if (test->count == 1) continue;
        BENCH_TRY(time_small_queries(&test->subjects[1], run, &answer, &seconds[1][run], err));
        BENCH_TRY(bench_answer_check(&expected, &answer, 0, 0, err));
    }
    for (uint32_t each = 0; each < test->count; each++)
        medians[each] = bench_median(seconds[each], test->options->runs) * 1e3;
    bench_versus_add(test->suite, "An unprepared grouping of a few rows", medians);
    return WINNOW_OK;
}

static winnow_status measure(experiment *test, winnow_error *err) {
    double fastest_ms[BENCH_COUNT(tasks)][BENCH_MAX_ENGINES];
    for (size_t i = 0; i < BENCH_COUNT(tasks); i++) BENCH_TRY(measure_transfers(test, &tasks[i], fastest_ms[i], err));
    BENCH_LOCAL_BUFFER(title);
    buffer_format(&title, "The fastest ways, with %u rows of 5 columns", test->sales.row_count);
    bench_versus_begin(test->suite, title.data, NAME_WIDTH, "ms");
    for (size_t i = 0; i < BENCH_COUNT(tasks); i++) bench_versus_add(test->suite, tasks[i].name, fastest_ms[i]);
    BENCH_TRY(measure_small_queries(test, err));
    return bench_measure_start(test->suite, NAME_WIDTH, err);
}

winnow_status bench_run_library(bench_suite *suite, winnow_error *err) {
    const bench_options *options = suite->options;
    const double row_count = ceil(options->scale * (double)ROWS_PER_SCALE);
    if (row_count > (double)MOST_ROWS)
        return BENCH_FAIL(err, "run library takes a scale factor of at most %d", MOST_ROWS / ROWS_PER_SCALE);
    experiment test = {suite, options, bench_sales_generate((uint32_t)row_count)};
    test.expected = bench_sales_totals(&test.sales);
    if (suite->peer) test.subjects[test.count++] = (subject){suite->peer, bench_duckdb_transfers};
    test.subjects[test.count++] = (subject){suite->winnow, bench_winnow_transfers};
    const winnow_status status = measure(&test, err);
    for (uint32_t each = 0; each < test.count; each++) bench_session_close(&test.subjects[each].session);
    bench_sales_free(&test.sales);
    return status;
}
