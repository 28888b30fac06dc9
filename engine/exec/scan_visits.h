/* Chooses the row groups that a scan visits, before any worker starts: those that its index, its partitions' bounds
 * and its blocks' synopses leave, and that synopses do not answer for. */
#pragma once

#include "engine/exec/scan_filters.h"

/* Sets the scan's visits, and their order if it has goals. The filters and goals have their pruners. */
winnow_status wn_scan_choose_visits(wn_table_scan *scan);

/* Whether no row of the extent matters to any of the scan's goals, of which there is one at least. */
bool wn_scan_is_past_goals(const wn_table_scan *scan, const wn_prune_extent *extent);

static inline void wn_count_skipped_row_group(wn_filter_profile *counts, uint32_t row_count) {
    counts->blocks_skipped++;
    counts->batches_skipped += wn_batch_count(row_count);
    counts->rows_skipped += row_count;
}
