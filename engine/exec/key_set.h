/* Building a wn_key_filter from the keys that a join has seen, on all workers. */
#pragma once

#include "core/key_filter.h"
#include "core/vector.h"
#include "engine/scheduler.h"

/* Integers of at most 64 bits. NULL rows are left out. */
typedef struct {
    wn_vector vector;
    uint32_t row_count;
} wn_key_column;

static inline int64_t wn_key_at(const wn_key_column *keys, uint32_t row) {
    return keys->vector.layout == WN_LAYOUT_I32 ? ((const int32_t *)keys->vector.values)[row]
                                                : ((const int64_t *)keys->vector.values)[row];
}

/* Whether a bitmap over the keys' range is worth its size, when about `probe_rows` rows are to be tested. */
bool wn_keys_are_dense(const wn_key_column *keys, uint64_t probe_rows);

/* Whether none is NULL or less than the one before. */
winnow_status wn_keys_check_order(wn_workers workers, const wn_key_column *keys, bool *is_ordered, winnow_error *err);

/* For dense keys: a bitmap with ranks, or just the range when no key in it is missing. */
winnow_status wn_build_exact_filter(wn_arena *arena, wn_workers workers, const wn_key_column *keys,
                                    wn_key_filter *filter, uint32_t *distinct_count, winnow_error *err);

winnow_status wn_build_bloom_filter(wn_arena *arena, wn_workers workers, const wn_key_column *keys,
                                    wn_key_filter *filter, winnow_error *err);

/* Whichever of the two suits the keys. */
winnow_status wn_build_key_filter(wn_arena *arena, wn_workers workers, const wn_key_column *keys, uint64_t probe_rows,
                                  wn_key_filter *filter, winnow_error *err);

/* A Bloom filter of at most that size, for keys that come a piece at a time. */
winnow_status wn_bloom_filter_begin(wn_arena *arena, uint64_t key_count, size_t most_bytes, wn_key_filter *filter,
                                    winnow_error *err);
void wn_bloom_filter_add(wn_key_filter *filter, const wn_key_column *keys);
