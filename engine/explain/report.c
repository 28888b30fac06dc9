/* The tree is cJSON's, whichever way it is rendered. */
#include "engine/explain/report.h"

#include "engine/explain/column_names.h"

#include <math.h>
#include <stdlib.h>

static void release_report(void *resource) {
    wn_report *report = resource;
    cJSON_Delete(report->tree);
    if (report->phrase) fclose(report->phrase);
    free(report->phrase_text);
}

winnow_status wn_report_create(wn_arena *arena, const wn_explain *options, const wn_query *query,
                               const wn_profile *profile, wn_report **report, winnow_error *err) {
    wn_report *created;
    WN_NEW(created, 1, arena, err);
    *created = (wn_report){arena, options, query, profile};
    WN_TRY(wn_arena_adopt(arena, created, release_report, err));
    WN_TRY_ALLOC(created->tree, cJSON_CreateObject(), err);
    WN_TRY_ALLOC(created->phrase, open_memstream(&created->phrase_text, &created->phrase_size), err);
    *report = created;
    return wn_name_columns(arena, query, &created->column_names, err);
}

static cJSON *checked(wn_report *report, cJSON *item) {
    report->failed |= !item;
    return item;
}

const char *wn_report_glue(wn_report *report, char *string) {
    report->failed |= !string;
    if (!string) return "";
    for (char *space = string; wn_report_is_text(report) && (space = strchr(space, ' '));) *space = *WN_GLUE;
    return string;
}

void wn_report_add_text(wn_report *report, cJSON *object, const char *label, const char *text) {
    if (text) checked(report, cJSON_AddStringToObject(object, label, text));
}

/* Three places, or three digits of a smaller number. */
void wn_report_add_number(wn_report *report, cJSON *object, const char *label, double number) {
    double scale = 1000;
    while (number != 0 && fabs(number) * scale < 100 && scale < 1e9) scale *= 10;
    checked(report,
            cJSON_AddNumberToObject(object, label, fabs(number) < 1e9 ? round(number * scale) / scale : number));
}

void wn_report_add_count(wn_report *report, cJSON *object, const char *label, uint64_t count) {
    wn_report_add_number(report, object, label, (double)count);
}

void wn_report_add_estimate(wn_report *report, cJSON *object, const char *label, double number) {
    if (report->options->costs) wn_report_add_number(report, object, label, number);
}

void wn_report_add_time(wn_report *report, cJSON *object, const char *label, double milliseconds) {
    if (report->options->timing) wn_report_add_number(report, object, label, milliseconds);
}

void wn_report_add_flag(wn_report *report, cJSON *object, const char *label, bool flag) {
    checked(report, cJSON_AddBoolToObject(object, label, flag));
}

/* Valid until more is written. */
static const char *take_phrase(wn_report *report) {
    const bool written = fputc('\0', report->phrase) != EOF && fflush(report->phrase) == 0;
    report->failed |= !written || ferror(report->phrase) || fseek(report->phrase, 0, SEEK_SET) != 0;
    return report->failed ? "" : report->phrase_text;
}

void wn_report_add_phrase(wn_report *report, cJSON *object, const char *label) {
    wn_report_add_text(report, object, label, take_phrase(report));
}

cJSON *wn_report_add_object(wn_report *report, cJSON *object, const char *label) {
    return checked(report, cJSON_AddObjectToObject(object, label));
}

static cJSON *append(wn_report *report, cJSON *object, const char *label, cJSON *item) {
    cJSON *list = cJSON_GetObjectItemCaseSensitive(object, label);
    if (cJSON_AddItemToArray(list ? list : cJSON_AddArrayToObject(object, label), item)) return item;
    cJSON_Delete(item);
    return checked(report, NULL);
}

void wn_report_append_phrase(wn_report *report, cJSON *object, const char *label) {
    append(report, object, label, cJSON_CreateString(take_phrase(report)));
}

cJSON *wn_report_append_object(wn_report *report, cJSON *object, const char *label) {
    return append(report, object, label, cJSON_CreateObject());
}
