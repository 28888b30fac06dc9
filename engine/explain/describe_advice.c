/* Says why a selective filter skipped little of its table, and what would let it skip more. A table has one order, so
 * a scan gets advice for its most selective filter alone. */
#include "core/functions/quoting.h"
#include "engine/explain/describe.h"
#include "engine/explain/sql_text.h"
#include "storage/lookup.h"

#include <inttypes.h>

enum { FEWEST_BLOCKS = 4, FEWEST_ROWS_TESTED = 1000 };

static const double most_passing = 0.1;

/* The keys of a join are scattered, unless they are a range, so only a few of them would miss any sorted block. */
static const double most_passing_join_keys = 0.001;

typedef struct {
    wn_report *report;
    cJSON *object;
    const wn_scan_profile *profile;
    const wn_filter_profile *filter;
    const wn_table *table;
    const char *table_name, *column_name; /* Quoted. */
    uint32_t column;
} advice;

static double pass_rate(const wn_filter_profile *filter) {
    return (double)(filter->rows_tested - filter->rows_removed) / (double)filter->rows_tested;
}

static const wn_filter_profile *find_letdown(const wn_scan_profile *scan) {
    const wn_filter_profile *found = NULL;
    if (scan->node->as.scan.table->row_group_count < FEWEST_BLOCKS || scan->rows.read < scan->rows.total / 2)
        return NULL;
    WN_EACH(filter, scan->filters) {
        if (!filter->was_pruning || filter->rows_tested < FEWEST_ROWS_TESTED) continue;
        const bool is_scattered = filter->runtime_filter && strcmp(filter->structure, "range") != 0;
        if (pass_rate(filter) > (is_scattered ? most_passing_join_keys : most_passing)) continue;
        if (!found || pass_rate(filter) < pass_rate(found)) found = filter;
    }
    return found;
}

static const char *quoted(wn_report *report, const char *name) {
    return wn_is_plain_name(wn_text_of(name)) ? name : wn_report_glue(report, wn_quote_name(report->arena, name));
}

static void explain_obstacle(const advice *to, const wn_expr *obstacle) {
    wn_report *report = to->report;
    const bool is_pattern = obstacle->kind == WN_EXPR_CALL && obstacle->as.function->prefix_use == WN_PREFIX_LIKE;
    wn_write_expr(report, obstacle);
    fputs(is_pattern ? " has no constant prefix" : " does not keep the order of its column", report->phrase);
    fputs(", so the blocks' bounds say nothing of it", report->phrase);
    wn_report_add_phrase(report, to->object, "Reason");
    if (is_pattern) {
        fputs("start the pattern with fixed text, as in ", report->phrase);
        wn_write_expr(report, obstacle->arguments[0]);
        fputs(" LIKE 'abc%'", report->phrase);
    } else if (obstacle->kind == WN_EXPR_CAST) {
        fputs("compare ", report->phrase);
        wn_write_expr(report, obstacle->arguments[0]);
        fputs(" in its own type, and cast the constant instead", report->phrase);
    } else {
        fputs("test the column itself, or store ", report->phrase);
        wn_write_expr(report, obstacle);
        fputs(" in a column of its own and test that", report->phrase);
    }
    wn_report_add_phrase(report, to->object, "Rewrite");
}

/* Whether the column is text, and its values differ only beyond what bounds hold. */
static bool has_tied_bounds(const advice *to, const wn_table_column *data) {
    const uint32_t count = to->table->row_group_count;
    uint32_t tied = 0;
    for (const wn_block *block = data->blocks; block < data->blocks + count; block++)
        tied += !block->synopsis.coded && block->synopsis.range.min == block->synopsis.range.max;
    return wn_type_layout(to->table->definition.columns[to->column].type) == WN_LAYOUT_TEXT && tied > count / 2;
}

static bool is_indexed(const advice *to) {
    for (uint32_t i = 0; i < to->table->index_count; i++) {
        if (to->table->indexes[i].keys[0].column == to->column) return true;
    }
    return false;
}

static void advise_for_long_text(const advice *to) {
    wn_report *report = to->report;
    fprintf(report->phrase, "the values of %s begin alike, and bounds hold only their first 15 bytes", to->column_name);
    wn_report_add_phrase(report, to->object, "Reason");
    const uint64_t passed = to->filter->rows_tested - to->filter->rows_removed;
    if (to->table->backend || is_indexed(to) ||
        passed > wn_most_indexed_rows(to->table) * (to->profile->rows.total / WN_MAX(to->table->row_count, 1))) {
        wn_report_add_text(report, to->object, "Rewrite",
                           "store the part that differs in a column of its own, and test that");
        return;
    }
    fprintf(report->phrase, "CREATE INDEX ON %s (%s);", to->table_name, to->column_name);
    wn_report_add_phrase(report, to->object, "Statement");
}

static void advise_for_sorted(const advice *to) {
    wn_report *report = to->report;
    fprintf(report->phrase, "the rows are in order of %s, but those sought lie all over its range", to->column_name);
    wn_report_add_phrase(report, to->object, "Reason");
    wn_report_add_text(report, to->object, "Rewrite",
                       "store what is tested in a column of its own, and sort or partition by that");
}

static void advise_layout(const advice *to) {
    wn_report *report = to->report;
    const wn_table_layout *layout = &to->table->definition.layout;
    const wn_table_column *data;
    if (wn_table_get_column(to->table, to->column, &data, &(winnow_error){0}) != WINNOW_OK) return;
    const bool is_sort_key = layout->sort_key_count && layout->sort_keys[0].column == to->column;
    const uint64_t passed = to->filter->rows_tested - to->filter->rows_removed;
    const bool is_tied = has_tied_bounds(to, data);
    /* A Bloom filter skips only the blocks that hold no match at all. */
    const bool wants_bloom = to->filter->traits.listed_values && !data->blocks[0].synopsis.probe &&
                             (!is_sort_key || is_tied) &&
                             passed <= WN_MAX(to->profile->blocks.total, to->profile->rows.total >> 14);
    if (data->is_sorted || (is_tied && !wants_bloom)) {
        (is_tied ? advise_for_long_text : advise_for_sorted)(to);
        return;
    }
    fprintf(report->phrase, "the rows are not in order of %s, so the bounds of most blocks take in the values sought",
            to->column_name);
    if (wants_bloom) fputs(", and the blocks have no Bloom filters", report->phrase);
    else if (layout->sort_key_count && !is_sort_key) fputs("; a new sort key replaces the present one", report->phrase);
    wn_report_add_phrase(report, to->object, "Reason");

    if (to->table->backend) {
        fprintf(report->phrase, "write the files again with ORDER BY %s", to->column_name);
        wn_report_add_phrase(report, to->object, "Rewrite");
        return;
    }
    if (wants_bloom) {
        fprintf(report->phrase, "CREATE INDEX ON %s USING bloom (%s);", to->table_name, to->column_name);
    } else if (is_sort_key) {
        fprintf(report->phrase, "CLUSTER %s;", to->table_name);
    } else {
        fprintf(report->phrase, "ALTER TABLE %s SET (sort_key = '", to->table_name);
        for (const char *byte = to->column_name; *byte; byte++) {
            if (*byte == '\'') fputc('\'', report->phrase);
            fputc(*byte, report->phrase);
        }
        fprintf(report->phrase, "'); CLUSTER %s;", to->table_name);
    }
    wn_report_add_phrase(report, to->object, "Statement");
}

/* Its index, if the expression reads just one of the table's. Any other column is a constant to the scan. */
static uint32_t tested_column(wn_report *report, const wn_scan *scan, const wn_expr *tested) {
    wn_column_list read = {0};
    report->failed |= wn_expr_collect_columns(report->arena, tested, &read, &(winnow_error){0}) != WINNOW_OK;
    uint32_t found = UINT32_MAX;
    WN_EACH(column, read) {
        if (*column - scan->first_column >= scan->table->definition.column_count) continue;
        if (found != UINT32_MAX) return UINT32_MAX;
        found = *column - scan->first_column;
    }
    return found;
}

void wn_describe_advice(wn_report *report, cJSON *object, const wn_scan_profile *scan) {
    const wn_filter_profile *filter = find_letdown(scan);
    if (!filter) return;
    const wn_table *table = scan->node->as.scan.table;
    advice to = {report, wn_report_add_object(report, object, "Advice"), scan, filter, table};
    const wn_expr *tested = filter->runtime_filter ? filter->runtime_filter->probe : filter->predicate;
    if (filter->runtime_filter) fprintf(report->phrase, "runtime filter %u on ", filter->runtime_filter->number);
    wn_write_expr(report, tested);
    fprintf(report->phrase, " kept %" PRIu64 " of %" PRIu64 " rows, but few were skipped",
            filter->rows_tested - filter->rows_removed, filter->rows_tested);
    wn_report_add_phrase(report, to.object, "Problem");

    to.column = tested_column(report, &scan->node->as.scan, tested);
    if (filter->traits.obstacle) {
        explain_obstacle(&to, filter->traits.obstacle);
    } else if (to.column >= table->definition.column_count) {
        wn_report_add_text(report, to.object, "Reason",
                           "it relates several columns, whose bounds overlap in most blocks");
        wn_report_add_text(report, to.object, "Rewrite", "add a condition on one column that the rows are in order of");
    } else {
        to.table_name = quoted(report, table->definition.name);
        to.column_name = quoted(report, table->definition.columns[to.column].name);
        advise_layout(&to);
    }
}
