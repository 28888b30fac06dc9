/* One join, while the share of the right side that passes grows, and while its size does. */
#include "bench/filters/plot.h"

#include <stdio.h>

#define ITEMS(name, count)                                                                                        \
    "CREATE TABLE " name " AS SELECT i::integer AS dense_key, " BENCH_SPARSE("i") " AS sparse_key, " BENCH_BELOW( \
        1, "1000000") "::integer AS rank, (i % 97)::integer AS weight FROM " BENCH_NUMBERS(count)
/* A quarter of the events have an item among so many. */
#define KEY_FOR(count, name) BENCH_SPARSE(BENCH_BELOW(3, "(4 * " count ")")) " AS " name

static const char *const tables[] = {
    ITEMS("items", "{1000000}"),
    ITEMS("items_0", "{1000}"),
    ITEMS("items_1", "{10000}"),
    ITEMS("items_2", "{100000}"),
    ITEMS("items_3", "{1000000}"),
    ITEMS("items_4", "{4000000}"),
    "CREATE TABLE events AS SELECT item::integer AS dense_key, " BENCH_SPARSE("item") " AS sparse_key, " //
    KEY_FOR("{1000}", "key_0") ", " KEY_FOR("{10000}", "key_1") ", " KEY_FOR("{100000}", "key_2") ", "   //
    KEY_FOR("{1000000}", "key_3") ", " KEY_FOR(
        "{4000000}",
        "key_4") ", (i % 1009)::integer AS amount " //
                 "FROM (SELECT i, " BENCH_BELOW(2, "{1000000}") " AS item FROM " BENCH_NUMBERS("{8000000}") ") s",
    NULL,
};

static const double percents[] = {0.01, 0.1, 1, 3, 10, 30, 50, 70, 85, 100};
static const uint32_t build_rows[] = {1000, 10000, 100000, 1000000, 4000000};

static winnow_status add_point(bench_suite *suite, const bench_database *database, const char *sql, double place,
                               bench_sweep *sweep, winnow_error *err) {
    const uint32_t point = sweep->count++;
    const bench_query query = {sweep->labels[point], sql};
    sweep->places[point] = place;
    BENCH_TRY(bench_filters_measure(suite, database, NULL, &query, &sweep->times[point], err));
    bench_times_add(suite, query.name, sweep->times[point]);
    return WINNOW_OK;
}

static winnow_status sweep_selectivity(bench_suite *suite, const bench_database *database, const char *key,
                                       bench_sweep *sweep, winnow_error *err) {
    bench_times_begin(suite, sweep->title);
    for (size_t i = 0; i < BENCH_COUNT(percents); i++) {
        BENCH_LOCAL_BUFFER(sql);
        buffer_format(&sql, "SELECT count(*), sum(amount * weight) FROM events JOIN items USING (%s) WHERE rank < %.0f",
                      key, percents[i] * 10000);
        snprintf(sweep->labels[i], BENCH_MAX_LABEL_BYTES, "%g%%", percents[i]);
        BENCH_TRY(add_point(suite, database, sql.data, percents[i], sweep, err));
    }
    return WINNOW_OK;
}

static winnow_status sweep_size(bench_suite *suite, const bench_database *database, bench_sweep *sweep,
                                winnow_error *err) {
    bench_times_begin(suite, sweep->title);
    for (size_t i = 0; i < BENCH_COUNT(build_rows); i++) {
        BENCH_LOCAL_BUFFER(sql);
        buffer_format(
            &sql, "SELECT count(*), sum(amount * weight) FROM events JOIN items_%zu i ON key_%zu = i.sparse_key", i, i);
        const double rows = build_rows[i] * suite->options->scale;
        snprintf(sweep->labels[i], BENCH_MAX_LABEL_BYTES, rows < 1e6 ? "%gK" : "%gM", rows / (rows < 1e6 ? 1e3 : 1e6));
        BENCH_TRY(add_point(suite, database, sql.data, rows, sweep, err));
    }
    return WINNOW_OK;
}

winnow_status bench_filters_sweeps(bench_suite *suite, winnow_error *err) {
    bench_sweep sweeps[] = {
        {"Selectivity, dense keys"}, {"Selectivity, sparse keys"}, {"Build rows, sparse keys, 25% pass"}};
    bench_database database = {suite->winnow};
    BENCH_TRY(bench_filters_load(suite, "sweeps", tables, &database, 1, err));
    BENCH_TRY(sweep_selectivity(suite, &database, "dense_key", &sweeps[0], err));
    BENCH_TRY(sweep_selectivity(suite, &database, "sparse_key", &sweeps[1], err));
    BENCH_TRY(sweep_size(suite, &database, &sweeps[2], err));
    bench_plot_sweeps(sweeps, BENCH_COUNT(sweeps), &suite->report.chart);
    return WINNOW_OK;
}
