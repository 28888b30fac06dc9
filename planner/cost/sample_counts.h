/* How often each value occurs in a sample. Values are told apart by their hashes. */
#pragma once

#include "planner/rewrite/planning.h"

enum { WN_SAMPLE_COUNT_PLACES = 2 * WN_SAMPLE_ROWS };

typedef struct {
    uint32_t row_count;                      /* Those counted, which are not NULL. */
    uint32_t hashes[WN_SAMPLE_COUNT_PLACES]; /* Open addressing. */
    uint16_t counts[WN_SAMPLE_COUNT_PLACES]; /* 0 for a free place. */
} wn_sample_counts;

/* Of the first rows of a sample; if `wanted` is given, only of those whose bits it has. */
winnow_status wn_sample_counts_create(const wn_planning *planning, wn_type type, const wn_vector *sample,
                                      uint32_t row_count, const uint64_t *wanted, wn_sample_counts **tally);

/* The pairs of equal values, one from each. */
double wn_sample_counts_matches(const wn_sample_counts *a, const wn_sample_counts *b);
