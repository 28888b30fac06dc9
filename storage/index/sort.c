/* An item holds five bytes of a key above its entry's number. A radix sort orders the items, and those that tie are
 * sorted again, from the first byte in which they differ. No key is a prefix of another. */
#include "storage/index/sort.h"

#include "core/interrupt.h"
#include "core/order.h"
#include "core/radix_sort.h"

enum { NUMBER_BITS = 24, ITEM_KEY_BYTES = 5 };
static_assert(WN_MOST_SORTED_ENTRIES == 1 << NUMBER_BITS, "an item can name any entry");

/* Items whose keys agree in their first `depth` bytes. */
typedef struct {
    uint32_t first, count;
    size_t depth;
} tie;

typedef struct {
    wn_arena *arena;
    const wn_index_entry *entries;
    uint64_t *items, *scratch;
    WN_LIST(tie) ties;
} sorter;

static uint32_t number_of(uint64_t item) { return item % WN_MOST_SORTED_ENTRIES; }

/* Eight bytes as a number that orders as they do, with zeros past the key's end. */
static uint64_t bytes_at(wn_text key, size_t depth) {
    uint64_t word = 0;
    if (depth + sizeof word <= key.size) {
        memcpy(&word, key.data + depth, sizeof word);
        return __builtin_bswap64(word);
    }
    for (size_t i = depth; i < key.size; i++) word |= (uint64_t)(uint8_t)key.data[i] << (56 - 8 * (i - depth));
    return word;
}

/* Deepens the tie to the first eight bytes that are not the same in all, and leaves those in `scratch`. False when the
 * keys are all equal. */
static bool load_first_difference(const sorter *self, tie *tied, uint64_t *varying) {
    const uint64_t *items = self->items + tied->first;
    for (; tied->depth < self->entries[number_of(items[0])].key.size; tied->depth += sizeof(uint64_t)) {
        *varying = 0;
        for (uint32_t i = 0; i < tied->count; i++) {
            self->scratch[i] = bytes_at(self->entries[number_of(items[i])].key, tied->depth);
            *varying |= self->scratch[i] ^ self->scratch[0];
        }
        if (*varying) return true;
    }
    return false;
}

static winnow_status sort_tie(sorter *self, tie tied, winnow_error *err) {
    uint64_t varying;
    if (!load_first_difference(self, &tied, &varying)) return WINNOW_OK;
    const uint32_t shared_bytes = (uint32_t)__builtin_clzll(varying) / 8;
    const size_t depth = tied.depth + WN_MIN(shared_bytes + ITEM_KEY_BYTES, sizeof(uint64_t));
    uint64_t *items = self->items + tied.first;
    for (uint32_t i = 0; i < tied.count; i++)
        items[i] = self->scratch[i] << 8 * shared_bytes >> NUMBER_BITS << NUMBER_BITS | number_of(items[i]);
    wn_radix_sort(items, self->scratch, tied.count, NUMBER_BITS);
    for (uint32_t first = 0, end; first < tied.count; first = end) {
        for (end = first + 1; end < tied.count && (items[end] ^ items[first]) >> NUMBER_BITS == 0;) end++;
        if (end - first > 1) WN_PUSH(self->ties, self->arena, err, (tie){tied.first + first, end - first, depth});
    }
    return WINNOW_OK;
}

winnow_status wn_index_entries_sort(wn_arena *arena, const wn_index_entry *entries, uint32_t count,
                                    const wn_index_entry **sorted, winnow_error *err) {
    WN_ASSERT(count <= WN_MOST_SORTED_ENTRIES);
    *sorted = entries;
    uint32_t ordered = 1;
    while (ordered < count && wn_text_compare(entries[ordered - 1].key, entries[ordered].key) <= 0) ordered++;
    if (ordered >= count) return WINNOW_OK;

    sorter self = {arena, entries};
    WN_NEW_RAW(self.items, count, arena, err);
    WN_NEW_RAW(self.scratch, count, arena, err);
    for (uint32_t i = 0; i < count; i++) self.items[i] = i;
    WN_PUSH(self.ties, arena, err, (tie){0, count});
    while (self.ties.count) {
        WN_TRY(wn_check_interrupt(err));
        WN_TRY(sort_tie(&self, self.ties.items[--self.ties.count], err));
    }
    wn_index_entry *copy;
    WN_NEW_RAW(copy, count, arena, err);
    for (uint32_t i = 0; i < count; i++) copy[i] = entries[number_of(self.items[i])];
    *sorted = copy;
    return WINNOW_OK;
}
