/* Linear probing in 32-bit slots, over rows that stay in the order of their arrival. A batch first goes through passes
 * without branches, which settle the rows whose groups exist near their first slots and let cache misses overlap. */
#include "engine/exec/group_table.h"

#include "core/kernels/rows.h"
#include "core/order.h"

enum { FEWEST_ROWS = 64, CACHED_ROWS = 1 << 13, PREFETCH_DISTANCE = 16 };

/* The passes look at this many slots from a key's first. Those past the table's end are empty. */
enum { NEAR_SLOTS = 4 };

/* So many rows at the start of a batch tell whether its keys come in runs. */
enum { TRIAL_ROWS = 32 };

static winnow_status add_floats(uint64_t *into, uint64_t from, winnow_error *err) {
    const double a = __builtin_bit_cast(double, *into);
    const double b = __builtin_bit_cast(double, from);
    *into = __builtin_bit_cast(uint64_t, a + b);
    if (!__builtin_isinf(a + b) || __builtin_isinf(a) || __builtin_isinf(b)) return WINNOW_OK;
    return wn_fail(err, "22003", WN_NO_POSITION, "value out of range: overflow");
}

static inline winnow_status merge_state(const wn_group_state *state, uint64_t *into, const uint64_t *from,
                                        wn_arena *arena, winnow_error *err) {
    switch (state->kind) {
    case WN_STATE_ADD: *into += *from; break;
    case WN_STATE_ADD_WIDE: into[1] += from[1] + __builtin_add_overflow(into[0], from[0], &into[0]); break;
    case WN_STATE_ADD_FLOAT: return add_floats(into, *from, err);
    case WN_STATE_MAX: *into = WN_MAX(*into, *from); break;
    case WN_STATE_FUNCTION: {
        wn_aggregate_call call = state->call;
        call.arena = arena;
        call.err = err;
        return call.function->merge(&call, into, from);
    }
    }
    return WINNOW_OK;
}

winnow_status wn_group_merge(const wn_group_layout *layout, uint64_t *into, const uint64_t *from, uint32_t row_count,
                             wn_arena *arena, winnow_error *err) {
    const size_t stride = layout->row_words;
    WN_EACH(shared, layout->states) {
        const wn_group_state state = *shared;
        for (size_t word = state.word; word < row_count * stride; word += stride)
            WN_TRY(merge_state(&state, into + word, from + word, arena, err));
    }
    return WINNOW_OK;
}

static void release_table(void *resource) {
    const wn_group_table *table = resource;
    if (table->rows) wn_memory_release(table->memory, table->rows, table->size_bytes);
}

winnow_status wn_group_table_create(wn_arena *arena, const wn_group_layout *layout, wn_group_table **table,
                                    winnow_error *err) {
    wn_group_table *created;
    WN_NEW(created, 1, arena, err);
    *created = (wn_group_table){layout, .memory = wn_arena_memory(arena)};
    WN_TRY(wn_arena_adopt(arena, created, release_table, err));
    WN_TRY(wn_group_table_reserve(created, FEWEST_ROWS, err));
    *table = created;
    return WINNOW_OK;
}

static uint32_t slot_mask(const wn_group_table *table) { return table->capacity * 2 - 1; }

/* Partitions take the hash's top bits, so slots take its bottom ones. */
static uint32_t salt_of(uint64_t hash, uint32_t mask) { return (uint32_t)hash & ~mask; }

void wn_group_table_clear(wn_group_table *table) {
    if (table->is_hashed) memset(table->slots, 0, (size_t)table->capacity * 2 * sizeof *table->slots);
    table->count = 0;
    table->is_hashed = false;
}

winnow_status wn_group_table_reserve(wn_group_table *table, uint32_t more, winnow_error *err) {
    const uint64_t needed = (uint64_t)table->count + more;
    if (needed <= table->capacity) return WINNOW_OK;
    const size_t row_words = table->layout->row_words;
    const uint64_t capacity = UINT64_C(1) << (64 - __builtin_clzll(needed - 1));
    if (capacity * row_words > INT32_MAX) return wn_fail(err, "54000", WN_NO_POSITION, "too many groups");
    wn_group_table grown = *table;
    grown.capacity = (uint32_t)capacity;
    grown.size_bytes =
        capacity * (row_words * sizeof *grown.rows + 2 * sizeof *grown.slots) + NEAR_SLOTS * sizeof *grown.slots;
    WN_TRY_ALLOC(grown.rows, wn_memory_acquire(table->memory, &grown.size_bytes), err);
    grown.slots = memset(grown.rows + capacity * row_words, 0, (capacity * 2 + NEAR_SLOTS) * sizeof *grown.slots);
    /* Lanes that do not matter add zero to the first row, even when there is none. */
    memset(grown.rows, 0, row_words * sizeof *grown.rows);
    if (table->count) memcpy(grown.rows, table->rows, table->count * row_words * sizeof *grown.rows);
    const uint32_t mask = slot_mask(&grown);
    for (uint32_t row = 0; table->is_hashed && row < table->count; row++) {
        const uint64_t hash = grown.rows[row * row_words + WN_HASH_WORD];
        uint32_t slot = (uint32_t)hash & mask;
        while (grown.slots[slot]) slot = (slot + 1) & mask;
        grown.slots[slot] = salt_of(hash, mask) | (row + 1);
    }
    release_table(table);
    *table = grown;
    return WINNOW_OK;
}

/* The key is either a whole row, or row `index` of a batch. */
typedef struct {
    const uint64_t *row;
    void *const *columns;
    uint32_t index;
} key_source;

static inline uint64_t key_word(key_source key, uint32_t word) {
    return key.row ? key.row[WN_FIRST_KEY_WORD + word] : ((const uint64_t *)key.columns[word])[key.index];
}

static inline wn_text row_text(const uint64_t *row, uint32_t key_words, uint32_t text) {
    return wn_group_text_at(&row[WN_FIRST_KEY_WORD + key_words + text * WN_TEXT_WORDS]);
}

static inline wn_text key_text(key_source key, uint32_t key_words, uint32_t text) {
    return key.row ? row_text(key.row, key_words, text) : ((const wn_text *)key.columns[key_words + text])[key.index];
}

static inline bool has_key(const wn_group_layout *layout, const uint64_t *row, key_source key) {
    for (uint32_t word = 0; word < layout->key_words; word++) {
        if (row[WN_FIRST_KEY_WORD + word] != key_word(key, word)) return false;
    }
    for (uint32_t text = 0; text < layout->key_texts; text++) {
        if (!wn_text_equal(row_text(row, layout->key_words, text), key_text(key, layout->key_words, text)))
            return false;
    }
    return true;
}

/* Gives the group's row, which is not yet filled in if it is new. The hash of a single word settles equality. */
WN_INLINE uint64_t *find_row(wn_group_table *table, const wn_group_layout *layout, uint64_t hash, key_source key,
                             bool *is_new) {
    const uint32_t mask = slot_mask(table);
    const uint32_t salt = salt_of(hash, mask);
    const bool hash_is_key = layout->key_words == 1 && layout->key_texts == 0;
    uint32_t slot = (uint32_t)hash & mask;
    for (; table->slots[slot]; slot = (slot + 1) & mask) {
        const uint32_t number = table->slots[slot] ^ salt;
        if (number > mask) continue;
        uint64_t *row = table->rows + (size_t)(number - 1) * layout->row_words;
        *is_new = false;
        if (row[WN_HASH_WORD] == hash && (hash_is_key || has_key(layout, row, key))) return row;
    }
    *is_new = true;
    table->slots[slot] = salt | (table->count + 1);
    return table->rows + (size_t)table->count++ * layout->row_words;
}

/* Asks early for a later key's slot, and for the row that a nearer key's slot names. */
static inline void prefetch_group(const wn_group_table *table, uint32_t row_words, uint64_t far_hash,
                                  uint64_t near_hash) {
    const uint32_t mask = slot_mask(table);
    __builtin_prefetch(&table->slots[far_hash & mask]);
    const uint32_t number = table->slots[near_hash & mask] & mask;
    __builtin_prefetch(table->rows + (size_t)(WN_MAX(number, 1) - 1) * row_words);
}

static inline winnow_status start_group(const wn_group_layout *layout, uint64_t *row, uint64_t hash, key_source key,
                                        wn_arena *arena, winnow_error *err) {
    row[WN_HASH_WORD] = hash;
    uint32_t word = WN_FIRST_KEY_WORD;
    for (uint32_t i = 0; i < layout->key_words; i++) row[word++] = key_word(key, i);
    for (uint32_t i = 0; i < layout->key_texts; i++, word += WN_TEXT_WORDS) {
        wn_text text = key_text(key, layout->key_words, i);
        if (layout->copies_text) WN_TRY(wn_text_copy(arena, text, &text, err));
        memcpy(&row[word], &text, sizeof text);
    }
    /* Volatile keeps these few stores from becoming a call. */
    for (; word < layout->row_words; word++) ((volatile uint64_t *)row)[word] = 0;
    return WINNOW_OK;
}

/* Sets each row's offset to the group that it probably has, or else to the first group. */
static void guess_groups(const wn_group_table *table, const wn_group_batch *batch) {
    const uint32_t *restrict slots = table->slots;
    const uint64_t *restrict hashes = batch->hashes;
    const uint32_t *restrict rows = batch->rows;
    uint32_t *restrict offsets = batch->offsets;
    const uint32_t mask = slot_mask(table);
    const uint32_t row_words = table->layout->row_words;
    const bool prefetches = table->count > CACHED_ROWS;
    for (uint32_t n = 0, count = batch->count; n < count; n++) {
        if (prefetches) __builtin_prefetch(&slots[hashes[rows[WN_MIN(n + PREFETCH_DISTANCE, count - 1)]] & mask]);
        const uint64_t hash = hashes[rows[n]];
        const uint32_t *near = &slots[hash & mask];
        uint32_t group = UINT32_MAX;
        for (uint32_t i = 0; i < NEAR_SLOTS; i++) group = WN_MIN(group, (near[i] ^ salt_of(hash, mask)) - 1);
        offsets[rows[n]] = (group & -(uint32_t)(group < mask)) * row_words;
    }
}

/* Sorts some rows into those whose guess holds so far, and the others, which gain their marks. */
typedef struct {
    uint32_t likely[WN_BATCH_ROWS], likely_count;
    uint16_t missed[WN_BATCH_ROWS / WN_LANES];
} guesses;

static inline void judge(guesses *state, uint32_t *kept, uint32_t row, bool holds) {
    state->likely[*kept] = row;
    *kept += holds;
    wn_mask_put(state->missed, row, !holds);
}

static void check_words(const wn_group_table *table, const wn_group_batch *batch, guesses *state) {
    const wn_group_batch keys = *batch;
    const uint64_t *groups = table->rows;
    const wn_group_layout *layout = table->layout;
    const uint32_t words = layout->key_words == 1 && layout->key_texts == 0 ? 0 : layout->key_words;
    const bool prefetches = table->count > CACHED_ROWS;
    uint32_t kept = 0;
    for (uint32_t n = 0; n < keys.count; n++) {
        if (prefetches)
            __builtin_prefetch(groups + keys.offsets[keys.rows[WN_MIN(n + PREFETCH_DISTANCE, keys.count - 1)]]);
        const uint32_t row = keys.rows[n];
        const uint64_t *group = groups + keys.offsets[row];
        uint64_t difference = group[WN_HASH_WORD] ^ keys.hashes[row];
        for (uint32_t word = 0; word < words; word++)
            difference |= group[WN_FIRST_KEY_WORD + word] ^ ((const uint64_t *)keys.columns[word])[row];
        judge(state, &kept, row, difference == 0);
    }
    state->likely_count = kept;
}

static void check_text(const wn_group_table *table, const wn_group_batch *batch, uint32_t text, guesses *state) {
    const uint64_t *stored = table->rows + WN_FIRST_KEY_WORD + table->layout->key_words + (size_t)text * WN_TEXT_WORDS;
    const wn_text *texts = batch->columns[table->layout->key_words + text];
    const uint32_t *offsets = batch->offsets;
    const uint32_t count = state->likely_count;
    uint32_t kept = 0;
    for (uint32_t n = 0; n < count; n++) {
        __builtin_prefetch(
            wn_group_text_at(stored + offsets[state->likely[WN_MIN(n + PREFETCH_DISTANCE, count - 1)]]).data);
        const uint32_t row = state->likely[n];
        judge(state, &kept, row, wn_text_equal(wn_group_text_at(stored + offsets[row]), texts[row]));
    }
    state->likely_count = kept;
}

/* Lists the rows that the passes leave open, in their order. */
static uint32_t settle_known_groups(const wn_group_table *table, const wn_group_batch *batch, guesses *state) {
    memset(state->missed, 0, sizeof state->missed);
    guess_groups(table, batch);
    check_words(table, batch, state);
    for (uint32_t text = 0; text < table->layout->key_texts; text++) check_text(table, batch, text, state);
    uint32_t count = 0;
    for (uint32_t group = 0; group <= batch->rows[batch->count - 1] / WN_LANES; group++) {
        for (uint32_t bits = state->missed[group]; bits; bits &= bits - 1)
            state->likely[count++] = group * WN_LANES + (uint32_t)__builtin_ctz(bits);
    }
    return count;
}

static winnow_status find_each(wn_group_table *table, const wn_group_batch *batch, wn_arena *arena, winnow_error *err) {
    /* Copies stay in registers. */
    wn_group_table copy = *table;
    const wn_group_layout layout = *copy.layout;
    wn_group_batch keys = *batch;
    guesses state;
    const bool guesses_first = copy.count > 0 && keys.count > 0 && copy.finds_known_groups;
    if (guesses_first) {
        keys.count = settle_known_groups(table, batch, &state);
        keys.rows = state.likely;
    }
    const bool prefetches = copy.count > CACHED_ROWS && !guesses_first;
    for (uint32_t n = 0; n < keys.count; n++) {
        if (prefetches && n + 2 * PREFETCH_DISTANCE < keys.count) {
            prefetch_group(&copy, layout.row_words, keys.hashes[keys.rows[n + 2 * PREFETCH_DISTANCE]],
                           keys.hashes[keys.rows[n + PREFETCH_DISTANCE]]);
        }
        const key_source key = {NULL, keys.columns, keys.rows[n]};
        bool is_new;
        uint64_t *row = find_row(&copy, &layout, keys.hashes[key.index], key, &is_new);
        if (is_new) WN_TRY(start_group(&layout, row, keys.hashes[key.index], key, arena, err));
        keys.offsets[key.index] = (uint32_t)(row - copy.rows);
    }
    table->finds_known_groups = (copy.count - table->count) * 4 <= batch->count * 3;
    table->count = copy.count;
    table->is_hashed = true;
    return WINNOW_OK;
}

/* Only for a key of one word, whose hash settles equality. */
static bool comes_in_runs(const wn_group_layout *layout, const wn_group_batch *batch) {
    if (layout->key_words != 1 || layout->key_texts || batch->count <= TRIAL_ROWS) return false;
    uint32_t repeats = 0;
    for (uint32_t n = 0; n < TRIAL_ROWS; n++)
        repeats += batch->hashes[batch->rows[n]] == batch->hashes[batch->rows[n + 1]];
    return repeats >= TRIAL_ROWS / 2;
}

winnow_status wn_group_table_find(wn_group_table *table, const wn_group_batch *batch, wn_arena *arena,
                                  winnow_error *err) {
    if (!comes_in_runs(table->layout, batch)) return find_each(table, batch, arena, err);
    const wn_group_batch all = *batch;
    uint32_t first_rows[WN_BATCH_ROWS];
    uint32_t run_count = 0;
    uint64_t previous = ~all.hashes[all.rows[0]];
    for (uint32_t n = 0; n < all.count; n++) {
        const uint64_t hash = all.hashes[all.rows[n]];
        first_rows[run_count] = all.rows[n];
        run_count += hash != previous;
        previous = hash;
    }
    WN_TRY(
        find_each(table, &(wn_group_batch){all.hashes, all.columns, first_rows, run_count, all.offsets}, arena, err));
    uint32_t offset = all.offsets[all.rows[0]];
    for (uint32_t n = 1; n < all.count; n++) {
        const uint32_t row = all.rows[n];
        const uint32_t found = all.offsets[row];
        offset = __builtin_unpredictable(all.hashes[row] == all.hashes[all.rows[n - 1]]) ? offset : found;
        all.offsets[row] = offset;
    }
    return WINNOW_OK;
}

void wn_group_table_find_runs(wn_group_table *table, const wn_group_batch *batch) {
    if (batch->count == 0) return;
    const uint64_t *restrict words = batch->columns[0];
    const uint32_t *restrict rows = batch->rows;
    uint32_t *restrict offsets = batch->offsets;
    const uint32_t row_words = table->layout->row_words;
    uint64_t *added = table->rows + (size_t)table->count * row_words;
    uint64_t keys[WN_BATCH_ROWS + 1];
    uint64_t previous = table->count ? (added - row_words)[WN_FIRST_KEY_WORD] : ~words[rows[0]];
    const uint32_t before_first = (table->count - 1) * row_words;
    uint32_t count = 0;
    for (uint32_t n = 0, end = batch->count; n < end; n++) {
        const uint64_t key = words[rows[n]];
        keys[count] = key;
        count += key != previous;
        previous = key;
        offsets[rows[n]] = before_first + count * row_words;
    }
    memset(added, 0, (size_t)count * row_words * sizeof *added);
    for (size_t group = 0; group < count; group++) added[group * row_words + WN_FIRST_KEY_WORD] = keys[group];
    table->count += count;
}

winnow_status wn_group_table_absorb(wn_group_table *table, const uint64_t *rows, uint32_t count, wn_arena *arena,
                                    winnow_error *err) {
    const wn_group_layout layout = *table->layout;
    const size_t words = layout.row_words;
    WN_TRY(wn_group_table_reserve(table, count, err));
    table->is_hashed = true;
    for (size_t n = 0; n < count; n++) {
        const uint64_t *from = rows + n * words;
        if (table->count > CACHED_ROWS && n + (size_t)2 * PREFETCH_DISTANCE < count) {
            prefetch_group(table, layout.row_words, from[words * 2 * PREFETCH_DISTANCE],
                           from[words * PREFETCH_DISTANCE]);
        }
        for (uint32_t text = 0; n + PREFETCH_DISTANCE < count && text < layout.key_texts; text++)
            __builtin_prefetch(row_text(from + words * PREFETCH_DISTANCE, layout.key_words, text).data);
        bool is_new;
        uint64_t *row = find_row(table, &layout, from[WN_HASH_WORD], (key_source){.row = from}, &is_new);
        if (is_new) {
            wn_group_copy(row, from, words);
            continue;
        }
        WN_EACH(state, layout.states) WN_TRY(merge_state(state, row + state->word, from + state->word, arena, err));
    }
    return WINNOW_OK;
}
