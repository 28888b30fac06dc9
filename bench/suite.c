/* A wrong answer fails a run; a missed target is only a figure. A failed run still reports what it measured. */
#include "bench/suite.h"

#include "bench/report/publish.h"

#include <math.h>
#include <stdlib.h>

const void *bench_suite_keep(bench_suite *suite, buffer *bytes) {
    buffer_extend(bytes, 0);
    const char *data = bytes->data;
    buffer_add(&suite->kept, (const void *)&data, sizeof data);
    *bytes = (buffer){0};
    return data;
}

const char *bench_suite_expand(bench_suite *suite, double scale, const char *text) {
    if (!text) return NULL;
    BENCH_LOCAL_BUFFER(expanded);
    BENCH_LOCAL_BUFFER(folder);
    bench_sql_add_literal(&folder, suite->scratch, strlen(suite->scratch));
    for (char *end; *text; text++) {
        if (*text == '{') {
            buffer_format(&expanded, "%ju", (uintmax_t)bench_scaled(scale, (uint32_t)strtoul(text + 1, &end, 10), 1));
            text = end;
        } else if (*text == '@') buffer_add(&expanded, folder.data + 1, folder.size - 2);
        else buffer_add(&expanded, text, 1);
    }
    return bench_suite_keep(suite, &expanded);
}

const char *const *bench_suite_expand_all(bench_suite *suite, double scale, const char *const *statements) {
    BENCH_LOCAL_BUFFER(list);
    do {
        const char *sql = bench_suite_expand(suite, scale, *statements);
        buffer_add(&list, (const void *)&sql, sizeof sql);
    } while (*statements++);
    return (const char *const *)bench_suite_keep(suite, &list);
}

bench_query_list bench_suite_expand_queries(bench_suite *suite, double scale, const bench_query_list *queries) {
    BENCH_LOCAL_BUFFER(list);
    for (uint32_t i = 0; i < queries->count; i++) {
        bench_query query = queries->items[i];
        const char **const texts[] = {&query.text, &query.change.check, &query.change.before, &query.change.reference};
        for (size_t text = 0; text < BENCH_COUNT(texts); text++)
            *texts[text] = bench_suite_expand(suite, scale, *texts[text]);
        if (query.change.file) {
            BENCH_LOCAL_BUFFER(path);
            buffer_format(&path, "%s/%s", suite->scratch, query.change.file);
            query.change.file = bench_suite_keep(suite, &path);
        }
        buffer_add(&list, &query, sizeof query);
    }
    return (bench_query_list){bench_suite_keep(suite, &list), queries->count};
}

winnow_status bench_suite_write_files(bench_suite *suite, const bench_database *database, const char *const *statements,
                                      winnow_error *err) {
    BENCH_LOCAL_SESSION(session);
    BENCH_TRY(bench_session_open(database->engine, database->path.text, BENCH_FOR_QUERIES, suite->options->threads,
                                 NULL, &session, err));
    for (; *statements; statements++)
        BENCH_TRY(bench_session_run(session, bench_suite_expand(suite, suite->options->scale, *statements), err));
    return WINNOW_OK;
}

winnow_status bench_suite_prepare(const bench_suite *suite, const bench_options *options, bench_database *databases,
                                  winnow_error *err) {
    for (uint32_t i = 0; i < suite->engine_count; i++) databases[i] = (bench_database){suite->engines[i]};
    return bench_databases_prepare(options, suite->scratch, databases, suite->engine_count, err);
}

void bench_suite_report_loads(bench_suite *suite, const char *title, const bench_database *databases) {
    bench_heading headings[] = {{"file MB"}, {"load s"}, {"size", BENCH_RATIO}, {"speed", BENCH_RATIO}, {0}};
    if (!suite->peer) headings[2].name = NULL;
    bench_sheet_begin(&suite->report, title, 0, headings);
    double seconds[BENCH_MAX_ENGINES];
    for (uint32_t i = 0; i < suite->engine_count; i++) {
        const double bytes = (double)databases[i].size_bytes;
        seconds[i] = databases[i].reused ? (double)NAN : databases[i].load_seconds;
        bench_sheet_add(&suite->report, databases[i].engine->name,
                        (double[]){bytes / 1e6, seconds[i], i ? bytes / (double)databases[0].size_bytes : (double)NAN,
                                   i ? seconds[0] / seconds[i] : (double)NAN});
    }
    for (const bench_database *database = databases; database < databases + suite->engine_count; database++) {
        const char *name = database->engine->name;
        if (database->reused)
            bench_sheet_note(&suite->report, "The database of %s was reused%s.", name,
                             database->had_other_build ? ", though another build wrote it" : "");
        else if (database->had_other_build)
            bench_sheet_note(&suite->report, "The database of %s was loaded again: another build wrote it.", name);
    }
}

void bench_versus_begin(bench_suite *suite, const char *title, int name_width, const char *unit) {
    bench_heading headings[BENCH_MAX_ENGINES + 2] = {0};
    for (uint32_t i = 0; i < suite->engine_count; i++)
        headings[i] = (bench_heading){unit, BENCH_TIME, suite->engines[i]->name};
    if (suite->peer) headings[BENCH_MAX_ENGINES] = (bench_heading){"speedup", BENCH_SPEEDUP, suite->winnow->name};
    bench_sheet_begin(&suite->report, title, name_width, headings);
}

void bench_versus_add(bench_suite *suite, const char *name, const double *times) {
    const double own = times[suite->engine_count - 1];
    bench_sheet_add(&suite->report, name, (double[]){times[0], own, times[0] / own});
}

winnow_status bench_suite_run_parts(bench_suite *suite, const bench_part *parts, size_t count, winnow_error *err) {
    uint32_t chosen;
    BENCH_TRY(bench_choose_names(suite->options->parts, "part", &parts->name, count, sizeof *parts, &chosen, err));
    for (size_t i = 0; i < count; i++)
        if (chosen >> i & 1) BENCH_TRY(parts[i].run(suite, err));
    return WINNOW_OK;
}

/* Finds a mistyped setting before the minutes of loading. */
static winnow_status check_modes(const bench_engine *winnow, const bench_options *options, winnow_error *err) {
    for (uint32_t mode = 0; mode < options->mode_count; mode++) {
        BENCH_LOCAL_SESSION(session);
        BENCH_TRY(
            bench_session_open(winnow, NULL, BENCH_FOR_QUERIES, options->threads, options->modes[mode], &session, err));
    }
    return WINNOW_OK;
}

winnow_status bench_suite_run(const bench_options *options, const char *scratch, winnow_error *err) {
    const bench_engine winnow = bench_winnow_engine();
    bench_engine *peer = NULL;
    BENCH_TRY(check_modes(&winnow, options, err));
    BENCH_TRY(bench_report_check_paths(options, err));
    if (options->peer) BENCH_TRY(bench_duckdb_engine(options->peer, &peer, err));
    bench_suite suite = {options, scratch, &winnow, peer, {peer ? peer : &winnow, &winnow}, peer ? 2 : 1};
    bench_report_begin(options, suite.engines, suite.engine_count, &suite.report);
    winnow_status status = options->command->run(&suite, err);
    if (status == WINNOW_OK && suite.report.failure_count)
        status = BENCH_FAIL(err, "%u of the queries failed", suite.report.failure_count);
    winnow_error unpublished;
    if (bench_report_publish(options, &suite.report, status == WINNOW_OK ? NULL : err->message, &unpublished) !=
        WINNOW_OK)
        status = status == WINNOW_OK ? BENCH_FAIL(err, "%s", unpublished.message)
                                     : BENCH_FAIL_IN(err, "%s; and before that", unpublished.message);
    bench_report_free(&suite.report);
    for (size_t i = 0; i < suite.kept.size / sizeof(void *); i++) free(((void **)suite.kept.data)[i]);
    buffer_free(&suite.kept);
    free(peer);
    return status;
}
