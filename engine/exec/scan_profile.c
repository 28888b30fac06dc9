/* Adds a finished scan's funnel to the profile. */
#include "engine/exec/join_keys.h"
#include "engine/exec/profiling.h"
#include "engine/exec/reducer.h"
#include "engine/exec/scan_visits.h"

void wn_filter_counts_add(wn_filter_profile *total, const wn_filter_profile *counts) {
    total->partitions_skipped += counts->partitions_skipped;
    total->blocks_skipped += counts->blocks_skipped;
    total->blocks_probed_out += counts->blocks_probed_out;
    total->batches_skipped += counts->batches_skipped;
    total->rows_skipped += counts->rows_skipped;
    total->rows_tested += counts->rows_tested;
    total->rows_removed += counts->rows_removed;
    total->dropped |= counts->dropped;
}

static bool is_profile_of(const wn_filter_profile *entry, const wn_scan_filter *filter) {
    if (filter->published) return entry->runtime_filter == filter->published->plan;
    return entry->predicate && wn_expr_equal(entry->predicate, filter->written);
}

/* A scan that runs many times may have other runtime filters each time. */
static winnow_status add_filter(const wn_table_scan *scan, const wn_scan_filter *filter, wn_scan_profile *profile,
                                winnow_error *err) {
    static const char *const structures[] = {
        [WN_FILTER_RANGE] = "range", [WN_FILTER_BITMAP] = "bitmap", [WN_FILTER_BLOOM] = "bloom"};
    uint32_t index = 0;
    while (index < profile->filters.count && !is_profile_of(&profile->filters.items[index], filter)) index++;
    if (index == profile->filters.count)
        WN_PUSH(profile->filters, scan->pipeline->executor->execution.arena, err, (wn_filter_profile){filter->written});
    wn_filter_profile *total = &profile->filters.items[index];
    if (filter->published) total->runtime_filter = filter->published->plan;
    if (filter->published && (!filter->published->late || filter->program))
        total->structure = structures[filter->published->keys.kind];
    total->traits = filter->counts.traits;
    total->was_pruning = filter->counts.was_pruning;
    wn_filter_counts_add(total, &filter->counts);
    return WINNOW_OK;
}

static winnow_status add_partitions(const wn_table_scan *scan, wn_scan_profile *profile, winnow_error *err) {
    const wn_table *table = scan->table;
    bool *is_read;
    WN_NEW(is_read, table->definition.layout.partition_count, scan->pipeline->arena, err);
    profile->partitions.total += table->definition.layout.partition_count;
    WN_EACH(visit, scan->visits) {
        if (!table->row_group_partitions || visit->stage != WN_VISIT_READ) continue;
        const uint32_t partition = table->row_group_partitions[visit->row_group];
        profile->partitions.read += !is_read[partition];
        is_read[partition] = true;
    }
    return WINNOW_OK;
}

/* An index rules out whatever is not visited. */
static void count_unindexed(const wn_table_scan *scan, wn_filter_profile *counts) {
    const wn_scan_visit *next = scan->visits.items;
    for (uint32_t row_group = 0, found = 0; row_group < scan->table->row_group_count; row_group++) {
        if (found < scan->visits.count && next[found].row_group == row_group) found++;
        else wn_count_skipped_row_group(counts, scan->table->row_group_rows[row_group]);
    }
}

winnow_status wn_scan_filters_end(wn_pipeline *pipeline, winnow_error *err) {
    const wn_table_scan *scan = pipeline->scan;
    wn_scan_filters *filters = scan->filters;
    WN_TRY(wn_reducers_end(scan));
    if (!pipeline->executor->execution.profile) return WINNOW_OK;
    wn_scan_profile *profile;
    WN_TRY(wn_profile_scan(pipeline->executor, scan->node, &profile));
    wn_scan_gather_counts(scan, profile);
    wn_scan_count_bytes(scan, &profile->bytes);
    if (filters->indexed_by)
        count_unindexed(scan, &filters->list.items[filters->indexed_by - filters->list.items].counts);
    profile->blocks.total += scan->table->row_group_count;
    profile->rows.total += scan->table->row_count;
    for (uint32_t row_group = 0; row_group < scan->table->row_group_count; row_group++)
        profile->batches.total += wn_batch_count(scan->table->row_group_rows[row_group]);
    WN_EACH(visit, scan->visits) {
        profile->blocks.read += visit->stage == WN_VISIT_READ;
        if (visit->stage != WN_VISIT_WAITING) continue;
        wn_count_skipped_row_group(scan->goals.count ? &filters->past_goals : &profile->unreached,
                                   scan->table->row_group_rows[visit->row_group]);
    }
    wn_filter_counts_add(&profile->past_goals, &filters->past_goals);
    wn_filter_counts_add(&profile->answered, &filters->answered);
    WN_EACH(filter, filters->list) WN_TRY(add_filter(scan, filter, profile, err));
    return add_partitions(scan, profile, err);
}
