/* The demo command: what runtime filters save on the Star Schema Benchmark. */
#include "bench/commands.h"

#include "bench/run/measure.h"
#include "bench/suite.h"

#include <stdio.h>

#define SHOWN_QUERY "2.1"

enum { FILTERS_OFF, FILTERS_ON };

typedef struct {
    double blocks, blocks_skipped, rows, rows_skipped, rows_filtered;
} scan_totals;

static bool read_total(const cJSON *plan, const char *name, double *total) {
    const cJSON *number = cJSON_GetObjectItem(cJSON_GetObjectItem(plan, "Totals"), name);
    *total = cJSON_GetNumberValue(number);
    return cJSON_IsNumber(number);
}

static winnow_status count_scans(const bench_options *options, const bench_contender *contender,
                                 const bench_query *query, scan_totals *totals, winnow_error *err) {
    BENCH_LOCAL_BUFFER(text);
    BENCH_TRY(bench_explain(options, contender, query, "ANALYZE, FORMAT json", &text, err));
    cJSON *plan = cJSON_Parse(buffer_string(&text));
    const bool complete =
        read_total(plan, "Blocks", &totals->blocks) && read_total(plan, "Blocks Skipped", &totals->blocks_skipped) &&
        read_total(plan, "Rows", &totals->rows) && read_total(plan, "Rows Skipped", &totals->rows_skipped) &&
        read_total(plan, "Rows Removed By Runtime Filters", &totals->rows_filtered);
    cJSON_Delete(plan);
    return complete ? WINNOW_OK : BENCH_FAIL(err, "the plan of query %s has no totals", query->name);
}

static const bench_heading headings[] = {{"off ms", BENCH_TIME, "filters"},     {"on ms", BENCH_TIME, "filters"},
                                         {"speedup", BENCH_SPEEDUP, "filters"}, {"all", BENCH_WHOLE, "blocks"},
                                         {"skipped", BENCH_WHOLE, "blocks"},    {"all", BENCH_WHOLE, "rows"},
                                         {"skipped", BENCH_WHOLE, "rows"},      {"filtered", BENCH_WHOLE, "rows"},
                                         {"dropped %", BENCH_FIGURE, "rows"},   {0}};

static winnow_status show_query(bench_suite *suite, const bench_contenders *contenders, const bench_query *query,
                                winnow_error *err) {
    bench_measurement measured;
    if (bench_measure(suite->options, contenders, query, &measured, err) != WINNOW_OK)
        return BENCH_FAIL_IN(err, "query %s", query->name);
    scan_totals totals;
    BENCH_TRY(count_scans(suite->options, &contenders->items[FILTERS_ON], query, &totals, err));
    const double off = measured.timings[FILTERS_OFF].warm * 1e3, on = measured.timings[FILTERS_ON].warm * 1e3;
    bench_sheet_add(&suite->report, query->name,
                    (double[]){off, on, off / on, totals.blocks, totals.blocks_skipped, totals.rows,
                               totals.rows_skipped, totals.rows_filtered,
                               100 * (totals.rows_skipped + totals.rows_filtered) / totals.rows});
    return WINNOW_OK;
}

winnow_status bench_demo(bench_suite *suite, winnow_error *err) {
    const bench_options *options = suite->options;
    bench_database database;
    const bench_contenders contenders = {{[FILTERS_OFF] = {"filters off", &database, "runtime_filters=off"},
                                          [FILTERS_ON] = {"filters on", &database, "runtime_filters=auto"}},
                                         .count = 2};
    BENCH_TRY(bench_suite_prepare(suite, options, &database, err));
    bench_suite_report_loads(suite, "Loading", &database);

    bench_sheet_begin(&suite->report, "Warm queries", 0, headings);
    const bench_query_list *queries = options->workload->queries;
    BENCH_LOCAL_BUFFER(plan);
    for (const bench_query *query = queries->items; query < queries->items + queries->count; query++) {
        BENCH_TRY(show_query(suite, &contenders, query, err));
        if (bench_query_is_chosen(query, SHOWN_QUERY))
            BENCH_TRY(bench_explain(options, &contenders.items[FILTERS_ON], query, "ANALYZE", &plan, err));
    }
    bench_sheet_summarize(&suite->report);
    bench_sheet_note(
        &suite->report,
        "With filters on, the planner chooses them by cost, and blocks and rows are counted: skipped rows\n"
        "were never read, and filtered rows were removed by a runtime filter in the scan.");
    printf("\nEXPLAIN ANALYZE of query " SHOWN_QUERY ":\n\n%s", buffer_string(&plan));
    return WINNOW_OK;
}
