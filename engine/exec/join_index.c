/* Entries are put in bucket order by two counting sorts: across workers into partitions that fit the cache, and
 * then within each. No step needs an atomic operation. */
#include "engine/exec/join_index.h"

#include "core/bits.h"
#include "core/order.h"

#include <stdatomic.h>

enum { TASK_ROWS = 1 << 16, PARTITION_ROWS = 1 << 14, MOST_PARTITION_BITS = 9, MOST_TASKS = 256 };

typedef struct {
    const wn_key_column *keys;
    wn_join_index *index;
    uint32_t *rows;
    wn_bucket *buckets;
    wn_join_entry *entries, *partitioned; /* In the latter, bucket_end holds the bucket. */
    uint32_t task_count, partition_count, partition_shift;
    uint32_t *cursors; /* By task, then partition. */
    uint32_t *partition_starts;
    atomic_bool has_duplicate;
} index_build;

static uint32_t task_start(const index_build *build, uint32_t task) {
    return (uint32_t)((uint64_t)build->keys->row_count * task / build->task_count);
}

static inline uint32_t rank_of(const wn_key_filter *filter, int64_t key) {
    const uint32_t bit = (uint32_t)((uint64_t)key - (uint64_t)filter->range.min);
    return filter->kind == WN_FILTER_RANGE ? bit : wn_bitmap_rank(&filter->bitmap, bit);
}

static winnow_status place_by_rank(void *context, uint32_t worker, uint32_t task, winnow_error *err) {
    (void)worker;
    (void)err;
    const index_build *build = context;
    const wn_key_column keys = *build->keys;
    const wn_key_filter filter = build->index->filter;
    for (uint32_t row = task_start(build, task), end = task_start(build, task + 1); row < end; row++) {
        if (!wn_vector_is_null(&keys.vector, row)) build->rows[rank_of(&filter, wn_key_at(&keys, row))] = row;
    }
    return WINNOW_OK;
}

static winnow_status index_unique_ranks(wn_arena *arena, wn_workers workers, index_build *build, winnow_error *err) {
    bool is_ordered;
    WN_TRY(wn_keys_check_order(workers, build->keys, &is_ordered, err));
    if (is_ordered) return WINNOW_OK;
    WN_NEW_RAW(build->rows, build->index->distinct_count + 1, arena, err);
    build->index->rows = build->rows;
    return wn_parallel_for(workers, build->task_count, place_by_rank, build, err);
}

static inline wn_join_entry make_entry(const wn_join_index *index, const wn_key_column *keys, uint32_t row) {
    const int64_t key = wn_key_at(keys, row);
    if (index->is_dense) return (wn_join_entry){0, row, rank_of(&index->filter, key)};
    const uint64_t hash = wn_hash_integer(key);
    return (wn_join_entry){hash, row, (uint32_t)(hash >> index->bucket_shift)};
}

/* Counts on the first pass, and moves on the second. */
static winnow_status partition_rows(void *context, uint32_t worker, uint32_t task, winnow_error *err) {
    (void)worker;
    (void)err;
    const index_build *build = context;
    const wn_key_column keys = *build->keys;
    const wn_join_index index = *build->index;
    const uint32_t shift = build->partition_shift;
    wn_join_entry *partitioned = build->partitioned;
    uint32_t *shared_cursors = build->cursors + (size_t)task * build->partition_count;
    uint32_t cursors[1U << MOST_PARTITION_BITS];
    memcpy(cursors, shared_cursors, build->partition_count * sizeof *cursors);
    for (uint32_t row = task_start(build, task), end = task_start(build, task + 1); row < end; row++) {
        if (wn_vector_is_null(&keys.vector, row)) continue;
        const wn_join_entry entry = make_entry(&index, &keys, row);
        const uint32_t place = cursors[entry.bucket_end >> shift]++;
        if (partitioned) partitioned[place] = entry;
    }
    memcpy(shared_cursors, cursors, build->partition_count * sizeof *cursors);
    return WINNOW_OK;
}

static bool repeats_later(const wn_join_entry *entries, uint32_t index) {
    for (uint32_t other = index + 1; other < entries[index].bucket_end; other++) {
        if (entries[other].hash == entries[index].hash) return true;
    }
    return false;
}

static winnow_status sort_partition(void *context, uint32_t worker, uint32_t partition, winnow_error *err) {
    (void)worker;
    (void)err;
    index_build *build = context;
    const uint32_t first = build->partition_starts[partition];
    const uint32_t end = build->partition_starts[partition + 1];
    const uint32_t first_bucket = partition << build->partition_shift;
    const uint32_t end_bucket = WN_MIN(build->index->bucket_count, first_bucket + (1U << build->partition_shift));
    const wn_join_entry *source = build->partitioned;
    wn_join_entry *entries = build->entries;
    wn_bucket *buckets = build->buckets;
    memset(buckets + first_bucket, 0, (end_bucket - first_bucket) * sizeof *buckets);
    uint32_t tags_seen_twice = 0;
    for (uint32_t i = first; i < end; i++) {
        wn_bucket *bucket = &buckets[source[i].bucket_end];
        tags_seen_twice |= !(wn_hash_tags(source[i].hash) & ~bucket->tags);
        *bucket = (wn_bucket){bucket->first_entry + 1, bucket->tags | wn_hash_tags(source[i].hash)};
    }
    for (uint32_t bucket = first_bucket, total = first; bucket < end_bucket; bucket++)
        buckets[bucket].first_entry = total += buckets[bucket].first_entry;
    for (uint32_t i = end; i-- > first;) entries[--buckets[source[i].bucket_end].first_entry] = source[i];
    for (uint32_t i = first; i < end; i++) {
        const uint32_t next = entries[i].bucket_end + 1;
        entries[i].bucket_end = next < end_bucket ? buckets[next].first_entry : end;
    }
    for (uint32_t i = first; build->index->entry_rows && i < end; i++) build->index->entry_rows[i] = entries[i].row;
    bool repeats = false;
    for (uint32_t i = build->has_duplicate || !tags_seen_twice ? end : first; i < end && !repeats; i++)
        repeats = repeats_later(entries, i);
    if (repeats) build->has_duplicate = true;
    return WINNOW_OK;
}

static void choose_buckets(index_build *build) {
    wn_join_index *index = build->index;
    const uint32_t row_count = build->keys->row_count;
    const uint32_t wanted = index->is_dense ? index->distinct_count : row_count;
    const uint32_t bits = 32 - (uint32_t)__builtin_clz(WN_MAX(wanted, 2) - 1);
    index->bucket_count = index->is_dense ? wanted : 1U << bits;
    index->bucket_shift = 64 - bits;
    const uint32_t partition_bits = 32 - (uint32_t)__builtin_clzg(row_count / PARTITION_ROWS, 32);
    build->partition_shift = bits - WN_MIN(WN_MIN(partition_bits, MOST_PARTITION_BITS), bits);
    build->partition_count = ((index->bucket_count - 1) >> build->partition_shift) + 1;
}

static winnow_status sort_into_buckets(wn_arena *arena, wn_workers workers, index_build *build, winnow_error *err) {
    wn_join_index *index = build->index;
    wn_arena *scratch;
    choose_buckets(build);
    WN_TRY(wn_arena_create_child(arena, &scratch, err));
    WN_NEW(build->cursors, (size_t)build->task_count * build->partition_count, scratch, err);
    WN_NEW(build->partition_starts, build->partition_count + 1, scratch, err);
    WN_TRY(wn_parallel_for(workers, build->task_count, partition_rows, build, err));
    uint32_t total = 0;
    for (uint32_t partition = 0; partition < build->partition_count; partition++) {
        for (uint32_t task = 0; task < build->task_count; task++) {
            uint32_t *cursor = &build->cursors[(size_t)task * build->partition_count + partition];
            total += *cursor;
            *cursor = total - *cursor;
        }
        build->partition_starts[partition + 1] = total;
    }
    WN_NEW_RAW(build->partitioned, total, scratch, err);
    WN_NEW_RAW(build->entries, total, arena, err);
    if (index->is_dense) WN_NEW_RAW(index->entry_rows, (size_t)total + WN_LANES, arena, err);
    WN_NEW_RAW(build->buckets, (size_t)index->bucket_count + 1, arena, err);
    build->buckets[index->bucket_count] = (wn_bucket){.first_entry = total};
    WN_TRY(wn_parallel_for(workers, build->task_count, partition_rows, build, err));
    WN_TRY(wn_parallel_for(workers, build->partition_count, sort_partition, build, err));
    index->buckets = build->buckets;
    index->entries = build->entries;
    index->is_unique = !build->has_duplicate;
    wn_arena_reset(scratch);
    return WINNOW_OK;
}

winnow_status wn_join_index_begin(wn_arena *arena, wn_workers workers, const wn_key_column *keys, uint64_t probe_rows,
                                  wn_join_index *index, winnow_error *err) {
    *index = (wn_join_index){.is_dense = wn_keys_are_dense(keys, probe_rows)};
    if (!index->is_dense) return WINNOW_OK;
    WN_TRY(wn_build_exact_filter(arena, workers, keys, &index->filter, &index->distinct_count, err));
    const size_t null_count = keys->vector.validity ? wn_bits_count_clear(keys->vector.validity, keys->row_count) : 0;
    index->is_unique = index->distinct_count + null_count == keys->row_count;
    return WINNOW_OK;
}

winnow_status wn_join_index_complete(wn_arena *arena, wn_workers workers, const wn_key_column *keys,
                                     wn_join_index *index, winnow_error *err) {
    index_build build = {keys, index, .task_count = WN_MIN(keys->row_count / TASK_ROWS + 1, MOST_TASKS)};
    if (index->is_dense && index->is_unique) return index_unique_ranks(arena, workers, &build, err);
    return sort_into_buckets(arena, workers, &build, err);
}

uint32_t wn_join_index_partners(const wn_join_index *index) {
    enum { SAMPLED_ENTRIES = 64 };
    const uint32_t entry_count = index->buckets[index->bucket_count].first_entry;
    uint64_t following = 0;
    for (uint64_t sample = 0; entry_count > 0 && sample < SAMPLED_ENTRIES; sample++) {
        const uint32_t place = (uint32_t)((wn_hash_integer((int64_t)sample) >> 32) * entry_count >> 32);
        following += 2 * (uint64_t)(index->entries[place].bucket_end - place) - 1;
    }
    return (uint32_t)(following / SAMPLED_ENTRIES);
}
