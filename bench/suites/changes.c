/* The changes suite: what small commits, deletes and opening a file cost. Each engine runs the same statements on
 * tables of events, and all their answers must agree. */
#include "bench/commands.h"
#include "bench/run/measure.h"
#include "bench/suite.h"
#include "bench/support/clock.h"

#include <sys/param.h>

enum { COMMITS_PER_TURN = 500, VACUUMED_ROWS_PER_COMMIT = 40, SCANS_PER_RUN = 10, NAME_WIDTH = 40 };

typedef enum {
    COMMIT_TIME,
    TRICKLED_SCAN_TIME,
    BULK_SCAN_TIME,
    SCAN_RATIO,
    VACUUMED_SIZE,
    FRESH_SIZE,
    SIZE_RATIO,
    OPEN_TIME,
} figure;

static const char *const figures[] = {
    [COMMIT_TIME] = "single-row commit, mean ms",
    [TRICKLED_SCAN_TIME] = "scan of those rows, ms",
    [BULK_SCAN_TIME] = "scan of a bulk-loaded copy, ms",
    [SCAN_RATIO] = "ratio of the scans",
    [VACUUMED_SIZE] = "file after deleting half and VACUUM, MB",
    [FRESH_SIZE] = "fresh load of the other half, MB",
    [SIZE_RATIO] = "ratio of the files",
    [OPEN_TIME] = "open SSB and count lineorder, ms",
};

typedef struct {
    const bench_database *loaded; /* The engine's SSB database. */
    bench_session *session;
    double values[BENCH_COUNT(figures)];
} subject;

typedef struct {
    const bench_options *options;
    const char *folder; /* For the databases that are changed. */
    subject subjects[BENCH_MAX_ENGINES];
    uint32_t count;
} experiment;

#define CREATE_EVENTS(name) \
    "CREATE TABLE " name " (id bigint NOT NULL, day date NOT NULL, kind text NOT NULL, amount integer NOT NULL)"

/* The columns of event number i. The division is exact, since DuckDB does not truncate it. */
#define EVENT_COLUMNS                                                                                                  \
    "i, date '2020-01-01' + ((i - i % 1000) / 1000)::integer, 'kind ' || (i * i % 1009 % 20)::text, (i * i % 1000003 " \
    "% "                                                                                                               \
    "10000)::integer"

#define SCAN_EVENTS(name) \
    "SELECT kind, count(*), sum(amount), max(day) FROM " name " WHERE amount >= 1000 GROUP BY kind"

static winnow_status open_database(const experiment *test, subject *self, const char *name, bench_path *path,
                                   winnow_error *err) {
    const bench_engine *engine = self->loaded->engine;
    BENCH_TRY(bench_path_make(test->folder, name, engine->file_suffix, path, err));
    return bench_session_open(engine, path->text, BENCH_FOR_LOADING, test->options->threads, NULL, &self->session, err);
}

static void select_events(uint64_t first, uint64_t last, const char *condition, buffer *sql) {
    buffer_format(sql, "SELECT %s FROM generate_series(%ju::bigint, %ju::bigint) g(i) WHERE %s", EVENT_COLUMNS,
                  (uintmax_t)first, (uintmax_t)last, condition);
}

static winnow_status load_events(const subject *self, uint64_t count, const char *condition, winnow_error *err) {
    BENCH_TRY(bench_session_run(self->session, CREATE_EVENTS("events"), err));
    BENCH_LOCAL_BUFFER(sql);
    buffer_add_string(&sql, "INSERT INTO events ");
    select_events(1, count, condition, &sql);
    BENCH_TRY(bench_session_run(self->session, sql.data, err));
    return bench_session_checkpoint(self->session, err);
}

static winnow_status commit_events(const experiment *test, subject *self, uint32_t first, uint32_t last,
                                   winnow_error *err) {
    BENCH_LOCAL_BUFFER(sql);
    BENCH_LOCAL_ANSWER(rows);
    select_events(first, last, "true", &sql);
    BENCH_TRY(bench_session_query(self->session, sql.data, &rows, NULL, err));
    for (size_t row = 0; row < bench_answer_row_count(&rows); row++) {
        buffer_truncate(&sql, 0);
        buffer_format(&sql, "INSERT INTO trickled VALUES (%s, '%s', '%s', %s)", bench_answer_text(&rows, row, 0),
                      bench_answer_text(&rows, row, 1), bench_answer_text(&rows, row, 2),
                      bench_answer_text(&rows, row, 3));
        BENCH_LOCAL_ANSWER(unwanted);
        double seconds;
        BENCH_TRY(bench_session_query(self->session, sql.data, &unwanted, &seconds, err));
        self->values[COMMIT_TIME] += seconds * 1e3 / test->options->commits;
    }
    return WINNOW_OK;
}

/* Runs the query and holds its answer against `expected`, which the first answer fills. */
static winnow_status query_and_check(const subject *self, const char *sql, bench_answer *expected, double *seconds,
                                     winnow_error *err) {
    BENCH_LOCAL_ANSWER(answer);
    BENCH_TRY(bench_session_query(self->session, sql, &answer, seconds, err));
    if (bench_answer_agree(expected, &answer, err) == WINNOW_OK) return WINNOW_OK;
    return BENCH_FAIL_IN(err, "%s gave another answer to %s", self->loaded->engine->name, sql);
}

/* These scans take well under a millisecond, so each run repeats them. */
static winnow_status time_scans(const experiment *test, subject *self, bench_answer *expected, winnow_error *err) {
    double trickled[BENCH_MAX_RUNS] = {0}, bulk[BENCH_MAX_RUNS] = {0};
    for (uint32_t scan = 0; scan < test->options->runs * SCANS_PER_RUN; scan++) {
        double seconds;
        BENCH_TRY(query_and_check(self, SCAN_EVENTS("trickled"), expected, &seconds, err));
        trickled[scan / SCANS_PER_RUN] += seconds * 1e3 / (double)SCANS_PER_RUN;
        BENCH_TRY(query_and_check(self, SCAN_EVENTS("events"), expected, &seconds, err));
        bulk[scan / SCANS_PER_RUN] += seconds * 1e3 / (double)SCANS_PER_RUN;
    }
    self->values[TRICKLED_SCAN_TIME] = bench_median(trickled, test->options->runs);
    self->values[BULK_SCAN_TIME] = bench_median(bulk, test->options->runs);
    self->values[SCAN_RATIO] = self->values[TRICKLED_SCAN_TIME] / self->values[BULK_SCAN_TIME];
    return WINNOW_OK;
}

static winnow_status measure_commits(experiment *test, winnow_error *err) {
    subject *const end = test->subjects + test->count;
    const uint32_t commits = test->options->commits;
    for (subject *self = test->subjects; self < end; self++) {
        bench_path path;
        BENCH_TRY(open_database(test, self, "commits", &path, err));
        BENCH_TRY(load_events(self, commits, "true", err));
        BENCH_TRY(bench_session_run(self->session, CREATE_EVENTS("trickled"), err));
    }
    for (uint32_t done = 0; done < commits; done += COMMITS_PER_TURN)
        for (subject *self = test->subjects; self < end; self++)
            BENCH_TRY(commit_events(test, self, done + 1, MIN(done + COMMITS_PER_TURN, commits), err));
    BENCH_LOCAL_ANSWER(expected);
    for (subject *self = test->subjects; self < end; self++) {
        BENCH_TRY(time_scans(test, self, &expected, err));
        bench_session_close(&self->session);
    }
    return WINNOW_OK;
}

/* Half of the rows, spread through every block. */
#define KEPT(number) number " * " number " % 1000003 % 2 = 0"

static winnow_status measure_size(const experiment *test, subject *self, figure which, bench_answer *expected,
                                  winnow_error *err) {
    bench_path path;
    BENCH_TRY(open_database(test, self, which == FRESH_SIZE ? "fresh" : "vacuumed", &path, err));
    BENCH_TRY(load_events(self, (uint64_t)test->options->commits * VACUUMED_ROWS_PER_COMMIT,
                          which == FRESH_SIZE ? KEPT("i") : "true", err));
    if (which == VACUUMED_SIZE) {
        BENCH_TRY(bench_session_run(self->session, "DELETE FROM events WHERE NOT (" KEPT("id") ")", err));
        BENCH_TRY(bench_session_run(self->session, "VACUUM", err));
        BENCH_TRY(bench_session_checkpoint(self->session, err));
    }
    BENCH_TRY(query_and_check(self, SCAN_EVENTS("events"), expected, NULL, err));
    bench_session_close(&self->session);
    BENCH_LOCAL_FILE(file);
    BENCH_TRY(bench_file_open(path.text, &file, err));
    self->values[which] = (double)file.size / 1e6;
    return WINNOW_OK;
}

static winnow_status measure_sizes(experiment *test, winnow_error *err) {
    BENCH_LOCAL_ANSWER(expected);
    for (subject *self = test->subjects; self < test->subjects + test->count; self++) {
        BENCH_TRY(measure_size(test, self, FRESH_SIZE, &expected, err));
        BENCH_TRY(measure_size(test, self, VACUUMED_SIZE, &expected, err));
        self->values[SIZE_RATIO] = self->values[VACUUMED_SIZE] / self->values[FRESH_SIZE];
    }
    return WINNOW_OK;
}

static winnow_status measure_opening(experiment *test, winnow_error *err) {
    double milliseconds[BENCH_MAX_ENGINES][BENCH_MAX_RUNS];
    BENCH_LOCAL_ANSWER(expected);
    for (uint32_t run = 0; run < test->options->runs; run++) {
        for (uint32_t each = 0; each < test->count; each++) {
            subject *self = &test->subjects[each];
            const double start = bench_now();
            BENCH_TRY(bench_session_open(self->loaded->engine, self->loaded->path.text, BENCH_FOR_QUERIES,
                                         test->options->threads, NULL, &self->session, err));
            BENCH_TRY(query_and_check(self, "SELECT count(*) FROM lineorder", &expected, NULL, err));
            milliseconds[each][run] = (bench_now() - start) * 1e3;
            bench_session_close(&self->session);
        }
    }
    for (uint32_t each = 0; each < test->count; each++)
        test->subjects[each].values[OPEN_TIME] = bench_median(milliseconds[each], test->options->runs);
    return WINNOW_OK;
}

static void report(bench_suite *suite, const experiment *test) {
    bench_heading headings[BENCH_MAX_ENGINES + 1] = {0};
    for (uint32_t each = 0; each < test->count; each++) headings[each].name = suite->engines[each]->name;
    BENCH_LOCAL_BUFFER(title);
    buffer_format(&title, "Changes, with %u commits", test->options->commits);
    bench_sheet_begin(&suite->report, title.data, NAME_WIDTH, headings);
    for (size_t row = 0; row < BENCH_COUNT(figures); row++)
        bench_sheet_add(&suite->report, figures[row],
                        (double[]){test->subjects[0].values[row], test->subjects[1].values[row]});
}

winnow_status bench_run_changes(bench_suite *suite, winnow_error *err) {
    bench_database databases[BENCH_MAX_ENGINES];
    BENCH_TRY(bench_suite_prepare(suite, suite->options, databases, err));
    bench_suite_report_loads(suite, "Loading SSB", databases);
    experiment test = {suite->options, suite->scratch, .count = suite->engine_count};
    for (uint32_t each = 0; each < test.count; each++) test.subjects[each].loaded = &databases[each];
    winnow_status status = measure_opening(&test, err);
    if (status == WINNOW_OK) status = measure_commits(&test, err);
    if (status == WINNOW_OK) status = measure_sizes(&test, err);
    for (uint32_t each = 0; each < test.count; each++) bench_session_close(&test.subjects[each].session);
    if (status == WINNOW_OK) report(suite, &test);
    return status;
}
