/* Tasks set bits in copies of their own, which are then ORed: atomic updates of a shared copy cost ten times as much.
 * Keys that are in order need no copies, since each stretch of the bitmap can find its own. */
#include "engine/exec/key_set.h"

#include "core/radix_sort.h"

#include <stdatomic.h>

enum {
    ALWAYS_DENSE_BITS = 1 << 17,
    DENSE_BITS_PER_KEY = 64,
    /* A sparser bitmap still beats hashing, while it fits the cache and enough rows test it to pay for clearing it. */
    MOST_SPARSE_BITS = 1 << 26,
    SPARSE_BITS_PER_PROBE = 2,
    /* With three bits a key, 1% to 2% of other keys pass. */
    BLOOM_BITS_PER_KEY = 16,
    MOST_SORTED_KEYS = 512,
    LEAST_TASK_ROWS = 1 << 15,
    MERGE_WORDS = 1 << 15,
};

bool wn_keys_are_dense(const wn_key_column *keys, uint64_t probe_rows) {
    if (keys->row_count == 0) return true;
    const wn_uint128 span = wn_range_span(keys->vector.range);
    if (span >= INT32_MAX) return false;
    return span < ALWAYS_DENSE_BITS || span / DENSE_BITS_PER_KEY < keys->row_count ||
           (span < MOST_SPARSE_BITS && span / SPARSE_BITS_PER_PROBE < probe_rows);
}

typedef struct {
    const wn_key_column *keys;
    atomic_bool descends;
} order_check;

static winnow_status check_stretch(void *context, uint32_t worker, uint32_t task, winnow_error *err) {
    (void)worker;
    (void)err;
    order_check *check = context;
    if (check->descends) return WINNOW_OK;
    const wn_key_column keys = *check->keys;
    const size_t end = WN_MIN(((size_t)task + 1) * LEAST_TASK_ROWS, keys.row_count - 1);
    const int32_t *narrow = keys.vector.values;
    const int64_t *wide = keys.vector.values;
    uint32_t descents = 0;
    for (size_t row = (size_t)task * LEAST_TASK_ROWS; row < end; row++)
        descents |= keys.vector.layout == WN_LAYOUT_I32 ? narrow[row + 1] < narrow[row] : wide[row + 1] < wide[row];
    if (descents) check->descends = true;
    return WINNOW_OK;
}

winnow_status wn_keys_check_order(wn_workers workers, const wn_key_column *keys, bool *is_ordered, winnow_error *err) {
    order_check check = {keys, keys->vector.validity != NULL};
    if (keys->row_count > 1)
        WN_TRY(wn_parallel_for(workers, keys->row_count / LEAST_TASK_ROWS + 1, check_stretch, &check, err));
    *is_ordered = !check.descends;
    return WINNOW_OK;
}

typedef struct {
    const wn_key_column *keys;
    const wn_key_filter *filter;
    uint32_t word_count, copy_count;
    uint32_t **copies;
    uint32_t *ranks, *merged_counts; /* For a bitmap. */
} filter_build;

/* Neighbours often share a word, which is kept in a register so that they do not wait for each other's stores. */
static void set_bitmap_bits(const wn_key_column *keys, uint32_t first, uint32_t end, uint32_t *words) {
    const wn_key_column column = *keys;
    const uint64_t least = (uint64_t)column.vector.range.min;
    uint32_t current = 0;
    uint32_t pending = 0;
    for (uint32_t row = first; row < end; row++) {
        if (wn_vector_is_null(&column.vector, row)) continue;
        const uint32_t bit = (uint32_t)((uint64_t)wn_key_at(&column, row) - least);
        const uint32_t stored = words[bit / 32];
        pending = (bit / 32 == current ? pending : 0) | 1U << bit % 32;
        current = bit / 32;
        words[current] = stored | pending;
    }
}

static void set_bloom_bits(const wn_key_column *keys, uint32_t first, uint32_t end, uint32_t shift, uint32_t *words) {
    const wn_key_column column = *keys;
    for (uint32_t row = first; row < end; row++) {
        if (!wn_vector_is_null(&column.vector, row)) wn_bloom_add(words, shift, wn_key_at(&column, row));
    }
}

static winnow_status fill_copy(void *context, uint32_t worker, uint32_t task, winnow_error *err) {
    (void)worker;
    (void)err;
    const filter_build *build = context;
    const uint64_t row_count = build->keys->row_count;
    const uint32_t first = (uint32_t)(row_count * task / build->copy_count);
    const uint32_t end = (uint32_t)(row_count * (task + 1) / build->copy_count);
    uint32_t *words = memset(build->copies[task], 0, build->word_count * sizeof *words);
    if (build->filter->kind == WN_FILTER_BITMAP) set_bitmap_bits(build->keys, first, end, words);
    else set_bloom_bits(build->keys, first, end, build->filter->bloom.shift, words);
    return WINNOW_OK;
}

#if !__has_feature(thread_sanitizer) /* The loader would pick a clone before the sanitizer has started. */
__attribute__((target_clones("popcnt", "default")))
#endif
static uint32_t
rank_words(const uint32_t *words, uint32_t *ranks, uint32_t count) {
    uint32_t rank = 0;
    for (uint32_t word = 0; word < count; word++) {
        ranks[word] = rank;
        rank += (uint32_t)__builtin_popcount(words[word]);
    }
    return rank;
}

/* Ranks count from the task's first word for now. */
static winnow_status merge_copies(void *context, uint32_t worker, uint32_t task, winnow_error *err) {
    (void)worker;
    (void)err;
    const filter_build *build = context;
    const size_t first = (size_t)task * MERGE_WORDS;
    const uint32_t count = WN_MIN(build->word_count - (uint32_t)first, MERGE_WORDS);
    uint32_t *restrict merged = build->copies[0] + first;
    for (uint32_t copy = 1; copy < build->copy_count; copy++) {
        const uint32_t *restrict words = build->copies[copy] + first;
        for (uint32_t word = 0; word < count; word++) merged[word] |= words[word];
    }
    if (build->ranks) build->merged_counts[task] = rank_words(merged, build->ranks + first, count);
    return WINNOW_OK;
}

/* Among keys in order, the first whose bit is in that word or a later one. */
static uint32_t first_row_of_word(const wn_key_column *keys, uint64_t word) {
    uint32_t first = 0;
    for (uint32_t end = keys->row_count; first < end;) {
        const uint32_t middle = first + (end - first) / 2;
        if (((uint64_t)wn_key_at(keys, middle) - (uint64_t)keys->vector.range.min) / 32 < word) first = middle + 1;
        else end = middle;
    }
    return first;
}

static winnow_status fill_stretch(void *context, uint32_t worker, uint32_t task, winnow_error *err) {
    const filter_build *build = context;
    const uint32_t first = task * MERGE_WORDS;
    const uint32_t end = WN_MIN(build->word_count, first + MERGE_WORDS);
    memset(build->copies[0] + first, 0, (end - first) * sizeof **build->copies);
    set_bitmap_bits(build->keys, first_row_of_word(build->keys, first), first_row_of_word(build->keys, end),
                    build->copies[0]);
    return merge_copies(context, worker, task, err);
}

static winnow_status offset_ranks(void *context, uint32_t worker, uint32_t task, winnow_error *err) {
    (void)worker;
    (void)err;
    const filter_build *build = context;
    const uint32_t before = build->merged_counts[task];
    const uint32_t end = WN_MIN(build->word_count, (task + 1) * MERGE_WORDS);
    uint32_t *ranks = build->ranks;
    for (uint32_t word = task * MERGE_WORDS; before && word < end; word++) ranks[word] += before;
    return WINNOW_OK;
}

static uint32_t merge_task_count(const filter_build *build) {
    return (build->word_count + MERGE_WORDS - 1) / MERGE_WORDS;
}

static winnow_status set_bits(wn_arena *arena, wn_workers workers, filter_build *build, winnow_error *err) {
    const uint32_t worthwhile = build->keys->row_count / WN_MAX(build->word_count / 4, LEAST_TASK_ROWS);
    wn_arena *scratch;
    bool is_ordered = false;
    if (build->ranks && merge_task_count(build) > 1)
        WN_TRY(wn_keys_check_order(workers, build->keys, &is_ordered, err));
    build->copy_count = is_ordered ? 1 : WN_MAX(WN_MIN(workers.count, worthwhile), 1);
    WN_TRY(wn_arena_create_child(arena, &scratch, err));
    WN_NEW(build->copies, build->copy_count, arena, err);
    for (uint32_t copy = 0; copy < build->copy_count; copy++)
        WN_NEW_RAW(build->copies[copy], build->word_count, copy ? scratch : arena, err);
    if (!is_ordered) WN_TRY(wn_parallel_for(workers, build->copy_count, fill_copy, build, err));
    WN_TRY(wn_parallel_for(workers, merge_task_count(build), is_ordered ? fill_stretch : merge_copies, build, err));
    wn_arena_reset(scratch);
    return WINNOW_OK;
}

winnow_status wn_build_exact_filter(wn_arena *arena, wn_workers workers, const wn_key_column *keys,
                                    wn_key_filter *filter, uint32_t *distinct_count, winnow_error *err) {
    *filter = (wn_key_filter){WN_FILTER_RANGE, .range = WN_EMPTY_RANGE};
    *distinct_count = 0;
    if (keys->row_count == 0) return WINNOW_OK;
    const uint32_t bit_count = (uint32_t)wn_range_span(keys->vector.range) + 1;
    *filter = (wn_key_filter){WN_FILTER_BITMAP, .range = keys->vector.range};
    filter_build build = {keys, filter, .word_count = wn_bitmap_word_count(bit_count)};
    WN_NEW_RAW(build.ranks, build.word_count, arena, err);
    WN_NEW(build.merged_counts, merge_task_count(&build), arena, err);
    WN_TRY(set_bits(arena, workers, &build, err));
    *distinct_count = wn_counts_to_offsets(build.merged_counts, merge_task_count(&build));
    filter->bitmap = (wn_bitmap){build.copies[0], build.ranks, (uint32_t)filter->range.min, bit_count};
    if (*distinct_count < bit_count)
        return wn_parallel_for(workers, merge_task_count(&build), offset_ranks, &build, err);
    filter->kind = WN_FILTER_RANGE;
    return WINNOW_OK;
}

static uint32_t bloom_index_bits(uint64_t key_count) {
    uint32_t bits = 10;
    while ((UINT64_C(32) << bits) < key_count * BLOOM_BITS_PER_KEY) bits++;
    return bits;
}

/* Where keys repeat, the filter was sized for too many. Joining neighbouring words halves it, and loses no key. */
static void shrink_bloom(wn_key_filter *filter, uint32_t *words) {
    const uint32_t wanted_bits = bloom_index_bits(wn_key_filter_count(filter));
    for (; 32 - filter->bloom.shift > wanted_bits; filter->bloom.shift++) {
        const size_t half = (size_t)1 << (31 - filter->bloom.shift);
        for (size_t word = 0; word < half; word++) words[word] = words[2 * word] | words[2 * word + 1];
    }
}

winnow_status wn_build_bloom_filter(wn_arena *arena, wn_workers workers, const wn_key_column *keys,
                                    wn_key_filter *filter, winnow_error *err) {
    const uint32_t index_bits = bloom_index_bits(keys->row_count);
    *filter = (wn_key_filter){WN_FILTER_BLOOM, keys->vector.range, .bloom.shift = 32 - index_bits};
    filter_build build = {keys, filter, .word_count = 1U << index_bits};
    WN_TRY(set_bits(arena, workers, &build, err));
    filter->bloom.words = build.copies[0];
    if (index_bits > bloom_index_bits(0)) shrink_bloom(filter, build.copies[0]);
    if (keys->row_count > MOST_SORTED_KEYS) return WINNOW_OK;

    wn_int128 *sorted;
    uint32_t count = 0;
    WN_NEW_RAW(sorted, keys->row_count, arena, err);
    for (uint32_t row = 0; row < keys->row_count; row++) {
        if (!wn_vector_is_null(&keys->vector, row)) sorted[count++] = wn_key_at(keys, row);
    }
    wn_key_filter_set_sorted(filter, sorted, count);
    return WINNOW_OK;
}

winnow_status wn_bloom_filter_begin(wn_arena *arena, uint64_t key_count, size_t most_bytes, wn_key_filter *filter,
                                    winnow_error *err) {
    /* Sizes are rounded up to a power of two. */
    const uint32_t index_bits =
        bloom_index_bits((uint32_t)WN_MIN(WN_MIN(key_count, INT32_MAX), most_bytes / 2 * 8 / BLOOM_BITS_PER_KEY));
    *filter = (wn_key_filter){WN_FILTER_BLOOM, WN_EMPTY_RANGE, .bloom.shift = 32 - index_bits};
    WN_TRY_ALLOC(filter->bloom.words, wn_arena_alloc(arena, (size_t)1 << index_bits, sizeof(uint32_t)), err);
    return WINNOW_OK;
}

void wn_bloom_filter_add(wn_key_filter *filter, const wn_key_column *keys) {
    filter->range = wn_range_hull(filter->range, keys->vector.range);
    set_bloom_bits(keys, 0, keys->row_count, filter->bloom.shift, (uint32_t *)filter->bloom.words);
}

winnow_status wn_build_key_filter(wn_arena *arena, wn_workers workers, const wn_key_column *keys, uint64_t probe_rows,
                                  wn_key_filter *filter, winnow_error *err) {
    uint32_t distinct_count;
    if (!wn_keys_are_dense(keys, probe_rows)) return wn_build_bloom_filter(arena, workers, keys, filter, err);
    return wn_build_exact_filter(arena, workers, keys, filter, &distinct_count, err);
}
