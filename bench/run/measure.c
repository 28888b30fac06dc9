/* Each contender opens the database anew for each query, so none gains from another's caches or compiled code.
 * Rounds go through all contenders, so a change in the machine's speed falls on them all alike. */
#include "bench/run/measure.h"

#include "bench/support/clock.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct {
    const bench_options *options;
    const bench_contenders *contenders;
    const bench_query *query;
    buffer sql;
    bench_session *sessions[BENCH_MAX_CONTENDERS];
    bench_answer expected;
    bool expected_is_whole;                                   /* No LIMIT has cut it short. */
    double seconds[BENCH_MAX_CONTENDERS][1 + BENCH_MAX_RUNS]; /* By round. */
} trial;

static void expand_unlimited(const bench_options *options, const bench_query *query, buffer *sql) {
    bench_query_expand(query, options->seeded ? &options->seed : NULL, sql);
}

void bench_measured_sql(const bench_options *options, const bench_query *query, buffer *sql) {
    expand_unlimited(options, query, sql);
    bench_query_add_limit(query, sql);
}

winnow_status bench_explain(const bench_options *options, const bench_contender *contender, const bench_query *query,
                            const char *explain_options, buffer *plan, winnow_error *err) {
    BENCH_LOCAL_SESSION(session);
    BENCH_TRY(bench_session_open(contender->database->engine, contender->database->path.text, BENCH_FOR_QUERIES,
                                 options->threads, contender->mode, &session, err));
    BENCH_LOCAL_BUFFER(sql);
    buffer_format(&sql, "EXPLAIN (%s) ", explain_options);
    bench_measured_sql(options, query, &sql);
    BENCH_LOCAL_ANSWER(lines);
    BENCH_TRY(bench_session_query(session, sql.data, &lines, NULL, err));
    for (size_t line = 0; line < bench_answer_row_count(&lines); line++)
        buffer_format(plan, "%s\n", bench_answer_text(&lines, line, 0));
    return WINNOW_OK;
}

/* Waits a little for work that outlives a query, such as compiling, which would slow the next contender. */
static void await_quiet(pid_t process) {
    clockid_t clock = CLOCK_PROCESS_CPUTIME_ID;
    if (process && clock_getcpuclockid(process, &clock) != 0) return;
    enum { STEP_MICROSECONDS = 5000, MAX_STEPS = 200 };
    const double quiet_seconds = 0.0005; /* A tenth of one processor. */
    for (int step = 0; step < MAX_STEPS; step++) {
        const double before = bench_clock_read(clock);
        usleep(STEP_MICROSECONDS);
        if (bench_clock_read(clock) - before < quiet_seconds) return;
    }
}

static winnow_status check_answer(trial *run, const bench_answer *answer, winnow_error *err) {
    const bench_query *query = run->query;
    if (bench_answer_check(&run->expected, answer, query->order_columns, query->limit, err) == WINNOW_OK)
        return WINNOW_OK;
    if (query->change.reference) return BENCH_FAIL_IN(err, "what it left differs from its source");
    if (run->expected_is_whole)
        return BENCH_FAIL_IN(err, "its answer differs from that of %s", run->contenders->items[0].label);

    /* The LIMIT may have cut through tied rows, of which each engine may keep others. */
    BENCH_LOCAL_BUFFER(sql);
    expand_unlimited(run->options, query, &sql);
    bench_answer_free(&run->expected);
    BENCH_TRY(bench_session_query(run->sessions[0], sql.data, &run->expected, NULL, err));
    run->expected_is_whole = true;
    return check_answer(run, answer, err);
}

static winnow_status open_session(trial *run, uint32_t turn, winnow_error *err) {
    const bench_contender *contender = &run->contenders->items[turn];
    const bool writes = run->query->change.check != NULL;
    const bench_database *database = writes && contender->changed ? contender->changed : contender->database;
    const bench_engine *engine = contender->engine ? contender->engine : database->engine;
    BENCH_TRY(bench_session_open(engine, database->path.text, writes ? BENCH_FOR_LOADING : BENCH_FOR_QUERIES,
                                 run->options->threads, NULL, &run->sessions[turn], err));
    if (run->options->memory_limit_mb) {
        BENCH_LOCAL_BUFFER(sql);
        buffer_format(&sql, "SET memory_limit = '%u%s'", run->options->memory_limit_mb, engine->megabyte);
        BENCH_TRY(bench_session_run(run->sessions[turn], sql.data, err));
    }
    /* Last, so that it overrides the options. */
    return contender->mode ? bench_session_apply_mode(run->sessions[turn], contender->mode, err) : WINNOW_OK;
}

static winnow_status run_change(trial *run, bench_session *session, bench_answer *answer, double *seconds,
                                winnow_error *err) {
    const bench_change *change = &run->query->change;
    if (change->reference && run->expected.column_count == 0)
        BENCH_TRY(bench_session_query(session, change->reference, &run->expected, NULL, err));
    if (change->file) unlink(change->file);
    if (change->before) BENCH_TRY(bench_session_run(session, change->before, err));
    BENCH_TRY(bench_session_checkpoint(session, err));
    BENCH_LOCAL_ANSWER(unwanted);
    BENCH_TRY(bench_session_query(session, run->sql.data, &unwanted, seconds, err));
    return bench_session_query(session, change->check, answer, NULL, err);
}

/* Contenders share files, so one that writes keeps its database open only for its turn. */
static winnow_status take_turn(trial *run, uint32_t round, uint32_t turn, bench_measurement *measurement,
                               winnow_error *err) {
    if (!run->sessions[turn]) BENCH_TRY(open_session(run, turn, err));
    bench_session *session = run->sessions[turn];
    BENCH_LOCAL_ANSWER(answer);
    double *seconds = &run->seconds[turn][round];
    if (run->query->change.check) {
        BENCH_TRY(run_change(run, session, &answer, seconds, err));
        bench_session_close(&run->sessions[turn]);
    } else {
        const char *spelling = run->contenders->items[turn].sql;
        BENCH_TRY(bench_session_query(session, spelling ? spelling : buffer_string(&run->sql), &answer, seconds, err));
        measurement->peak_bytes[turn] = session->peak_bytes;
        await_quiet(session->process);
    }
    measurement->row_count = bench_answer_row_count(&answer);
    if (round > 0 || turn > 0 || run->query->change.reference) return check_answer(run, &answer, err);

    run->expected_is_whole = !run->query->limit || measurement->row_count < run->query->limit;
    run->expected = answer;
    answer = (bench_answer){0};
    return WINNOW_OK;
}

static int compare_seconds(const void *a, const void *b) {
    const double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

double bench_median(double *seconds, uint32_t count) {
    qsort(seconds, count, sizeof *seconds, compare_seconds);
    return (seconds[(count - 1) / 2] + seconds[count / 2]) / 2;
}

static winnow_status run_rounds(trial *run, bench_measurement *measurement, winnow_error *err) {
    for (uint32_t round = 0; round <= run->options->runs; round++)
        for (uint32_t turn = 0; turn < run->contenders->count; turn++)
            if (take_turn(run, round, turn, measurement, err) != WINNOW_OK)
                return BENCH_FAIL_IN(err, "%s", run->contenders->items[turn].label);
    for (uint32_t turn = 0; turn < run->contenders->count; turn++)
        measurement->timings[turn] =
            (bench_timing){run->seconds[turn][0], bench_median(run->seconds[turn] + 1, run->options->runs)};
    return WINNOW_OK;
}

winnow_status bench_measure(const bench_options *options, const bench_contenders *contenders, const bench_query *query,
                            bench_measurement *measurement, winnow_error *err) {
    trial run = {options, contenders, query};
    *measurement = (bench_measurement){0};
    bench_measured_sql(options, query, &run.sql);
    const winnow_status status = run_rounds(&run, measurement, err);
    for (uint32_t turn = 0; turn < contenders->count; turn++) bench_session_close(&run.sessions[turn]);
    bench_answer_free(&run.expected);
    buffer_free(&run.sql);
    return status;
}
