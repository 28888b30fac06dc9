/* Merges sorted runs into one. */
#pragma once

#include "storage/index/run.h"
#include "storage/transaction.h"

/* Reuses or discards the runs' pages, and stores the result's list of pages. A unique index refuses a key that is in
 * two of them. */
winnow_status wn_index_runs_merge(const wn_index *index, wn_task_runner runner, wn_arena *scratch,
                                  const wn_index_run *runs, uint32_t count, wn_part *stored, winnow_error *err);
