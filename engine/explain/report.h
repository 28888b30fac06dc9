/* The tree of labelled properties that EXPLAIN builds. Only memory can run out while it is built, so the functions
 * here and those that call them note that in `failed`, and accept the NULLs that follow from it. */
#pragma once

#include "core/evaluate.h"
#include "engine/profile.h"
#include "planner/sql/statement.h"

#include <cjson/cJSON.h>
#include <stdio.h>

/* In text, a space at which no line is wrapped. Expressions write control characters as escapes. */
#define WN_GLUE "\x1f"

typedef struct {
    wn_arena *arena;
    const wn_explain *options;
    const wn_query *query;
    const wn_profile *profile;
    const char **column_names; /* By column id, and telling columns apart. */
    wn_evaluation evaluation;
    bool prunes;
    struct wn_placed_calls *calls; /* Of user functions, once they have been needed. */
    cJSON *tree;
    bool failed;

    FILE *phrase; /* Text written here becomes the value of the next property that takes a phrase. */
    char *phrase_text;
    size_t phrase_size;
} wn_report;

winnow_status wn_report_create(wn_arena *arena, const wn_explain *options, const wn_query *query,
                               const wn_profile *profile, wn_report **report, winnow_error *err);

/* Text is for reading, and leaves out some of what the other formats have. */
static inline bool wn_report_is_text(const wn_report *report) { return report->options->format == WN_EXPLAIN_TEXT; }

/* In text, keeps the string from being wrapped. Accepts NULL, as a failure to allocate it. */
const char *wn_report_glue(wn_report *report, char *string);

void wn_report_add_text(wn_report *report, cJSON *object, const char *label, const char *text); /* NULL adds nothing. */
void wn_report_add_number(wn_report *report, cJSON *object, const char *label, double number);
void wn_report_add_count(wn_report *report, cJSON *object, const char *label, uint64_t count);
/* These add nothing with COSTS off, and with TIMING off. */
void wn_report_add_estimate(wn_report *report, cJSON *object, const char *label, double number);
void wn_report_add_time(wn_report *report, cJSON *object, const char *label, double milliseconds);
void wn_report_add_flag(wn_report *report, cJSON *object, const char *label, bool flag);
void wn_report_add_phrase(wn_report *report, cJSON *object, const char *label);
cJSON *wn_report_add_object(wn_report *report, cJSON *object, const char *label);

/* These add to the list with the label, which the first of them creates. */
void wn_report_append_phrase(wn_report *report, cJSON *object, const char *label);
cJSON *wn_report_append_object(wn_report *report, cJSON *object, const char *label);
