/* What a run finds out, as sheets of figures. Rows are printed as they come, unless JSON was asked for.
 * The report is kept as that JSON, from which the chart and the page are drawn. All text in it is valid UTF-8. */
#pragma once

#include "bench/support/status.h"

#include <cjson/cJSON.h>

enum { BENCH_MAX_COLUMNS = 72 };

typedef enum {
    BENCH_FIGURE,  /* Left out of summaries, as is the next. */
    BENCH_WHOLE,   /* A count. */
    BENCH_TIME,    /* Has a mean and a total, and is charted when there are no speedups. */
    BENCH_PEAK,    /* Has a highest value. */
    BENCH_RATIO,   /* Has a mean and a highest value. */
    BENCH_SPEEDUP, /* Has a mean and worst cases, and is charted. */
} bench_figure_kind;

/* Its key in a row is the group, if it has one, and then the name. */
typedef struct {
    const char *name;
    bench_figure_kind kind;
    const char *group;
} bench_heading;

/* Starts as all zeros, apart from `is_silent`. */
typedef struct {
    bool is_silent;
    cJSON *root, *sheet;
    int name_width, widths[BENCH_MAX_COLUMNS];
    uint32_t failure_count;
    buffer chart; /* An SVG that the suite drew itself, in place of the chart of speedups. */
} bench_report;

void bench_report_free(bench_report *report);

/* Adds text to a JSON object, or with a NULL key to an array, replacing what is not printable UTF-8. */
const char *bench_json_add_text(cJSON *parent, const char *key, const char *text);

static inline const char *bench_json_text(const cJSON *object, const char *key) {
    return cJSON_GetStringValue(cJSON_GetObjectItem(object, key));
}

/* The headings end with one that has no name. */
void bench_sheet_begin(bench_report *report, const char *title, int name_width, const bench_heading *headings);

/* A row has a value for each heading, or NAN. Both give the row, for the caller to add to. */
cJSON *bench_sheet_add(bench_report *report, const char *name, const double *values);
cJSON *bench_sheet_add_failure(bench_report *report, const char *name, const char *message);

/* Adds the means, totals and highest values of the rows that passed, and names the worst speedups. */
void bench_sheet_summarize(bench_report *report);
__attribute__((format(printf, 2, 3))) void bench_sheet_note(bench_report *report, const char *format, ...);

/* These take a member of a sheet's "columns". The value is NAN when the row has none. */
bench_figure_kind bench_column_kind_of(const cJSON *column);
double bench_figure_of(const cJSON *row, const cJSON *column);
void bench_figure_format(const cJSON *row, const cJSON *column, buffer *text);
