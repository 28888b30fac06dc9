/* Times one query on several contenders in turn, and checks every answer that they give. */
#pragma once

#include "bench/run/database.h"

/* An engine under some settings: a column of the report. */
typedef struct {
    const char *label;
    const bench_database *database;
    const char *mode;              /* Or NULL. */
    const char *sql;               /* Optional: its own spelling of the query. */
    const bench_engine *engine;    /* Optional: another way to reach the database's. */
    const bench_database *changed; /* Optional: another database, for statements that write. */
    uint32_t baseline_index;       /* Of the contender that its speedups are over. */
    uint32_t default_index;        /* Of the one that differs only in having no mode. */
} bench_contender;

enum { BENCH_MAX_CONTENDERS = BENCH_MAX_MODES + 5 };

/* The first is the one whose answers the others are held against. */
typedef struct {
    bench_contender items[BENCH_MAX_CONTENDERS];
    uint32_t count;
} bench_contenders;

/* Seconds, or the ratios of two times. */
typedef struct {
    double first; /* Just after opening the database. */
    double warm;  /* The median of the later runs. */
} bench_timing;

typedef struct {
    size_t row_count;
    bench_timing timings[BENCH_MAX_CONTENDERS];
    uint64_t peak_bytes[BENCH_MAX_CONTENDERS];
} bench_measurement;

/* Fails, naming the contender, when one reports an error or gives another answer than the very first. */
winnow_status bench_measure(const bench_options *options, const bench_contenders *contenders, const bench_query *query,
                            bench_measurement *measurement, winnow_error *err);

/* Appends the statement that bench_measure runs. */
void bench_measured_sql(const bench_options *options, const bench_query *query, buffer *sql);

/* Appends the lines that EXPLAIN prints for it with these options. */
winnow_status bench_explain(const bench_options *options, const bench_contender *contender, const bench_query *query,
                            const char *explain_options, buffer *plan, winnow_error *err);

/* Sorts the times, of which there must be one. */
double bench_median(double *seconds, uint32_t count);
