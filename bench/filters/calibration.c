/* Holds the cost model against the clock. Each line is a pair of queries that differ in one kind of work, on one
 * thread with the joins as written. The difference of their times, and of their estimated costs, is divided by the
 * rows. */
#include "bench/filters/parts.h"

#define KEYS(name, count)                                                       \
    "CREATE TABLE " name " AS SELECT (2 * i)::integer AS dense, " BENCH_SPARSE( \
        "2 * i") " AS sparse, (i % 97)::integer "                               \
                 "AS weight, 'a text that is stored as it is ' || i::text AS label FROM " BENCH_NUMBERS(count)
#define PROBES(name, count) \
    BENCH_BELOW(1, count) "::integer AS " name "_dense, " BENCH_SPARSE(BENCH_BELOW(1, count)) " AS " name "_sparse, "

/* Sizes are fixed, since they are meant to lie within and beyond the caches. */
enum { PROBE_ROWS = 4000000, LARGE_ROWS = 1000000 };

// clang-format off
static const char *const tables[] = {
    KEYS("small", "5000"),
    KEYS("large", "1000000"),
    /* The "hit" columns always match, and the "rare" ones one time in 50. */
    "CREATE TABLE probes AS SELECT " PROBES("rare_small", "250000") PROBES("rare_large", "50000000")
    "(2 * " BENCH_BELOW(2, "5000") ")::integer AS hit_small_dense, " BENCH_SPARSE("2 * " BENCH_BELOW(2, "5000")) " AS hit_small_sparse, "
    "(2 * " BENCH_BELOW(2, "1000000") ")::integer AS hit_large_dense, " BENCH_SPARSE("2 * " BENCH_BELOW(2, "1000000")) " AS hit_large_sparse, "
    BENCH_BELOW(3, "1000") "::integer AS amount FROM " BENCH_NUMBERS("4000000"),
    "CREATE TABLE one AS SELECT 2 AS dense, 2 AS sparse UNION ALL SELECT 1999998, 2000000000",
    NULL,
};

#define NOTHING "SELECT max(dense) FROM one"
#define SUM "SELECT sum(amount) FROM probes"
#define JOIN(table, probe, key) "SELECT sum(amount + weight) FROM probes JOIN " table " ON " probe " = " key
#define BUILD(column, key) "SELECT max(" column ") FROM one LEFT JOIN large USING (" key ")"
#define GROUP(key) "SELECT max(s) FROM (SELECT sum(amount) AS s FROM probes GROUP BY " key ") g"

static const struct {
    const char *name;
    uint32_t rows;
    const char *filters, *sql, *without;
} lines[] = {
    {"read and compare a column", PROBE_ROWS, "off", SUM " WHERE hit_small_dense > 9", SUM},
    {"match a prefix of a text", LARGE_ROWS, "off", "SELECT sum(weight) FROM large WHERE label NOT LIKE 'a text that is stored as it is 77%'", "SELECT sum(weight) FROM large"},
    {"search a text", LARGE_ROWS, "off", "SELECT sum(weight) FROM large WHERE label NOT LIKE '%is 77%'", "SELECT sum(weight) FROM large"},
    {"build a dense index", LARGE_ROWS, "off", BUILD("weight", "dense"), NOTHING},
    {"build a hash table", LARGE_ROWS, "off", BUILD("weight", "sparse"), NOTHING},
    {"store a text", LARGE_ROWS, "off", BUILD("label", "dense"), BUILD("weight", "dense")},
    {"probe a small dense index", PROBE_ROWS, "off", JOIN("small", "hit_small_dense", "dense"), SUM},
    {"probe a large dense index", PROBE_ROWS, "off", JOIN("large", "hit_large_dense", "dense"), BUILD("weight", "dense")},
    {"probe a small hash table", PROBE_ROWS, "off", JOIN("small", "hit_small_sparse", "sparse"), SUM},
    {"probe a large hash table", PROBE_ROWS, "off", JOIN("large", "hit_large_sparse", "sparse"), BUILD("weight", "sparse")},
    {"miss a small hash table", PROBE_ROWS, "off", JOIN("small", "rare_small_sparse", "sparse"), SUM},
    {"miss a large hash table", PROBE_ROWS, "off", JOIN("large", "rare_large_sparse", "sparse"), BUILD("weight", "sparse")},
    {"test a small bitmap", PROBE_ROWS, "on", JOIN("small", "rare_small_dense", "dense"), NOTHING},
    {"test a small Bloom filter", PROBE_ROWS, "on", JOIN("small", "rare_small_sparse", "sparse"), NOTHING},
    {"test a large Bloom filter", PROBE_ROWS, "on", JOIN("large", "rare_large_sparse", "sparse"), BUILD("weight", "sparse")},
    {"collect dense keys for a reducer", PROBE_ROWS, "forced", "SELECT sum(amount + weight) FROM probes LEFT JOIN small ON hit_small_dense = dense", NULL},
    {"collect sparse keys for a reducer", PROBE_ROWS, "forced", "SELECT sum(amount + weight) FROM probes LEFT JOIN small ON hit_small_sparse = sparse", NULL},
    {"group in an array", PROBE_ROWS, "off", GROUP("hit_small_dense"), SUM},
    {"group in a small hash table", PROBE_ROWS, "off", GROUP("hit_small_sparse"), SUM},
    {"group in a large hash table", PROBE_ROWS, "off", GROUP("hit_large_sparse"), SUM},
};
// clang-format on

static winnow_status estimated_ns(const bench_options *options, const bench_contender *contender, double *cost,
                                  winnow_error *err) {
    BENCH_LOCAL_BUFFER(text);
    BENCH_TRY(
        bench_explain(options, contender, &(bench_query){.text = contender->sql}, "VERBOSE, FORMAT json", &text, err));
    cJSON *report = cJSON_Parse(text.data);
    *cost = cJSON_GetNumberValue(cJSON_GetObjectItem(cJSON_GetObjectItem(report, "Plan"), "Estimated Cost"));
    cJSON_Delete(report);
    return WINNOW_OK;
}

/* Adds to the measured and the estimated nanoseconds. */
static winnow_status add_query(const bench_suite *suite, const bench_database *database, const char *filters,
                               const char *sql, double sign, double totals[2], winnow_error *err) {
    bench_options options = *suite->options;
    options.threads = 1;
    BENCH_LOCAL_BUFFER(mode);
    buffer_format(&mode, "disabled_rules=order_joins,lookup_joins=off,runtime_filters=%s", filters);
    const bench_contenders alone = {{{"Winnow", database, mode.data, sql}}, 1};
    bench_measurement measured;
    double cost;
    BENCH_TRY(bench_measure(&options, &alone, &(bench_query){sql, sql}, &measured, err));
    BENCH_TRY(estimated_ns(&options, alone.items, &cost, err));
    totals[0] += sign * measured.timings[0].warm * 1e9;
    totals[1] += sign * cost;
    return WINNOW_OK;
}

winnow_status bench_filters_calibration(bench_suite *suite, winnow_error *err) {
    static const bench_heading headings[] = {{"measured ns"}, {"model ns"}, {"ratio", BENCH_RATIO}, {0}};
    bench_database database = {suite->winnow};
    BENCH_TRY(bench_filters_load(suite, "calibration", tables, &database, 1, err));
    bench_sheet_begin(&suite->report, "The cost model, for one row", BENCH_FILTERS_NAME_WIDTH, headings);
    for (size_t i = 0; i < BENCH_COUNT(lines); i++) {
        double totals[2] = {0};
        BENCH_TRY(add_query(suite, &database, lines[i].filters, lines[i].sql, 1, totals, err));
        BENCH_TRY(
            add_query(suite, &database, "off", lines[i].without ? lines[i].without : lines[i].sql, -1, totals, err));
        bench_sheet_add(&suite->report, lines[i].name,
                        (double[]){totals[0] / lines[i].rows, totals[1] / lines[i].rows, totals[0] / totals[1]});
    }
    return WINNOW_OK;
}
