/* The runtime filters suite, and its parts on SSB and TPC-H. */
#include "bench/filters/parts.h"

#include "bench/commands.h"

#include <math.h>

winnow_status bench_filters_load(bench_suite *suite, const char *name, const char *const *statements,
                                 bench_database *databases, uint32_t count, winnow_error *err) {
    bench_options options = *suite->options;
    options.layout = BENCH_GENERATED;
    options.workload = &(bench_workload){name, name, .setup = bench_suite_expand_all(suite, options.scale, statements)};
    return bench_databases_prepare(&options, suite->scratch, databases, count, err);
}

winnow_status bench_filters_measure(const bench_suite *suite, const bench_database *own, const bench_database *peer,
                                    const bench_query *query, bench_filter_times *times, winnow_error *err) {
    const bench_contenders contenders = {{{"off", own, "runtime_filters=off"},
                                          {"auto", own, "runtime_filters=auto"},
                                          {"on", own, "runtime_filters=on"},
                                          {"the peer", peer}},
                                         peer ? 4 : 3};
    bench_measurement measured;
    if (bench_measure(suite->options, &contenders, query, &measured, err) != WINNOW_OK)
        return BENCH_FAIL_IN(err, "query %s", query->name);
    const bench_timing *timings = measured.timings;
    *times = (bench_filter_times){timings[1].warm * 1e3, timings[2].warm * 1e3, timings[0].warm * 1e3,
                                  peer ? timings[3].warm * 1e3 : (double)NAN};
    return WINNOW_OK;
}

void bench_times_begin(bench_suite *suite, const char *title) {
    static const bench_heading headings[] = {{"auto ms", BENCH_TIME},      {"on ms", BENCH_TIME},
                                             {"off ms", BENCH_TIME},       {"auto/allowed", BENCH_RATIO},
                                             {"off/auto", BENCH_SPEEDUP},  {"duckdb ms", BENCH_TIME},
                                             {"duckdb/auto", BENCH_RATIO}, {0}};
    bench_sheet_begin(&suite->report, title, BENCH_FILTERS_NAME_WIDTH, headings);
}

/* Auto is allowed a tenth and a millisecond more than the better of on and off. */
void bench_times_add(bench_suite *suite, const char *name, bench_filter_times times) {
    const double allowed = fmin(times.on, times.off) * 1.1 + 1;
    bench_sheet_add(&suite->report, name,
                    (double[]){times.automatic, times.on, times.off, times.automatic / allowed,
                               times.off / times.automatic, times.peer, times.peer / times.automatic});
}

static winnow_status run_layout(bench_suite *suite, const bench_options *options, winnow_error *err) {
    const bench_query_list *queries = options->workload->queries;
    bench_database database = {suite->winnow};
    BENCH_LOCAL_BUFFER(title);
    BENCH_TRY(bench_databases_prepare(options, suite->scratch, &database, 1, err));
    buffer_format(&title, "Derived from %s, %s", options->workload->title, bench_layout_names[options->layout]);
    bench_times_begin(suite, title.data);
    for (uint32_t i = 0; i < queries->count; i++) {
        bench_filter_times times;
        BENCH_TRY(bench_filters_measure(suite, &database, NULL, &queries->items[i], &times, err));
        bench_times_add(suite, queries->items[i].name, times);
    }
    bench_sheet_summarize(&suite->report);
    return WINNOW_OK;
}

static winnow_status run_layouts(bench_suite *suite, const bench_workload *workload, winnow_error *err) {
    bench_options options = *suite->options;
    options.workload = workload;
    if (options.has_layout) return run_layout(suite, &options, err);
    for (uint32_t layout = 0; layout < BENCH_COUNT(bench_layout_names); layout++) {
        options.layout = (bench_layout)layout;
        BENCH_TRY(run_layout(suite, &options, err));
    }
    return WINNOW_OK;
}

static winnow_status run_ssb(bench_suite *suite, winnow_error *err) { return run_layouts(suite, &bench_ssb, err); }

static winnow_status run_tpch(bench_suite *suite, winnow_error *err) { return run_layouts(suite, &bench_tpch, err); }

static const bench_part parts[] = {
    {"ssb", run_ssb},
    {"tpch", run_tpch},
    {"sweeps", bench_filters_sweeps},
    {"examples", bench_filters_examples},
    {"films", bench_filters_films},
    {"calibration", bench_filters_calibration},
};

winnow_status bench_run_filters(bench_suite *suite, winnow_error *err) {
    return bench_suite_run_parts(suite, parts, BENCH_COUNT(parts), err);
}
