/* Runs the reducers that make a scan's optional filters. The scan waits for them at most runtime_filter_wait_ms. What
 * is left of them then is done by the scan's own workers, between its morsels, so no thread is ever idle or added. */
#pragma once

#include "engine/exec/scan_filters.h"

/* Publishes a filter for each reducer that the scan is to use. One that is not complete has `late` set. */
winnow_status wn_reducers_start(wn_executor *executor, const wn_plan *scan);

/* Counts the node's rows, if a reducer of the pipeline's scan stands by until they are far more than estimated. */
void wn_reducers_watch(wn_pipeline *pipeline, const wn_plan *node);

/* Before each morsel of a worker that lacks the filter: does a share of the reducer's work, and builds the filter's
 * pruner and program once that is finished. */
winnow_status wn_late_filter_poll(wn_table_scan *scan, wn_scan_filter *filter, uint32_t worker, bool *has_arrived,
                                  winnow_error *err);

/* After the scan's last morsel. Abandons the reducers that no other scan is to use. */
winnow_status wn_reducers_end(const wn_table_scan *scan);

/* How many the execution has started. */
uint32_t wn_reducer_count(const wn_executor *executor);
