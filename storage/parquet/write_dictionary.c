/* Codes are given in the order of first appearance. The attempt is dropped as soon as the values prove too varied. */
#include "storage/parquet/write_dictionary.h"

#include "core/order.h"
#include "storage/parquet/varint.h"

enum {
    MOST_ENTRIES = 1 << 16,
    MOST_ENTRY_BYTES = 1 << 20,
    TRIAL_VALUES = 8192,
    MOST_TRIAL_ENTRIES = TRIAL_VALUES * 9 / 10,
    FIRST_SLOTS = 4096,
    DENSE_SLOTS_PER_VALUE = 2,
    RECENT_STRINGS = 1024,
    SHORT_STRING_BYTES = 16,
    SHORTEST_RUN = 24,
    MOST_PACKED_GROUPS = 63, /* Some readers expect a head of one byte. */
};

static const uint32_t NO_CODE = UINT32_MAX;

typedef struct {
    wn_arena *arena;
    const wn_parquet_values *values;
    uint32_t *slots; /* Each is a code plus one. Under a quarter are in use. */
    uint32_t slot_count;
    uint64_t *keys;   /* For each code, its word or its string's hash. */
    uint32_t *firsts; /* For each code, the index of its first value. */
    uint32_t entry_count, most_entries;
    size_t entry_bytes;
} builder;

static inline uint32_t home_of(uint64_t key, uint32_t slot_count) {
    return (uint32_t)(key * UINT64_C(0x9E3779B97F4A7C15) >> __builtin_clz(slot_count - 1) >> 32);
}

/* These two words and its size tell a short string from all others. */
static inline wn_uint128 ends_of(wn_text text) {
    uint64_t head = 0;
    uint64_t tail = 0;
    if (text.size >= sizeof(uint64_t)) {
        memcpy(&head, text.data, sizeof(uint64_t));
        memcpy(&tail, text.data + text.size - sizeof(uint64_t), sizeof(uint64_t));
    } else if (text.size >= sizeof(uint32_t)) {
        memcpy(&head, text.data, sizeof(uint32_t));
        memcpy(&tail, text.data + text.size - sizeof(uint32_t), sizeof(uint32_t));
    } else if (text.size) {
        head = (uint64_t)(uint8_t)text.data[0] << 8 | (uint8_t)text.data[text.size / 2];
        tail = (uint8_t)text.data[text.size - 1];
    }
    return (wn_uint128)head << 64 | tail;
}

static inline uint64_t hash_string(wn_text text) {
    return text.size > SHORT_STRING_BYTES ? wn_hash_text(text)
                                          : (uint64_t)wn_fold_wide((wn_int128)ends_of(text)) + text.size;
}

static inline bool are_equal(wn_text a, wn_text b) {
    return a.size > SHORT_STRING_BYTES ? wn_text_equal(a, b) : a.size == b.size && ends_of(a) == ends_of(b);
}

static winnow_status make_slots(builder *self, uint32_t slot_count, winnow_error *err) {
    WN_NEW(self->slots, slot_count, self->arena, err);
    self->slot_count = slot_count;
    for (uint32_t code = 0; code < self->entry_count; code++) {
        uint32_t place = home_of(self->keys[code], slot_count);
        while (self->slots[place]) place = (place + 1) & (slot_count - 1);
        self->slots[place] = code + 1;
    }
    return WINNOW_OK;
}

/* False when the values prove too varied. */
static inline bool add_entry(builder *self, uint32_t index) {
    const wn_parquet_values *values = self->values;
    self->entry_bytes += values->width ? values->width : wn_parquet_plain_bytes(values, index, index + 1);
    if (self->entry_count == self->most_entries || self->entry_bytes > MOST_ENTRY_BYTES ||
        (index <= TRIAL_VALUES && self->entry_count > MOST_TRIAL_ENTRIES))
        return false;
    self->firsts[self->entry_count++] = index;
    return true;
}

/* Sets *coded_count to how many values got their codes before it was given up. */
WN_INLINE winnow_status assign_codes(builder *self, bool has_words, uint32_t *restrict codes, uint32_t *coded_count,
                                     winnow_error *err) {
    const wn_parquet_values values = *self->values;
    /* Strings that came from a dictionary share their bytes, so most are known by their address. */
    struct {
        wn_text string;
        uint32_t code_plus_one;
    } recents[RECENT_STRINGS], *recent = recents;
    if (!has_words) memset(recents, 0, sizeof recents);
    WN_NEW_RAW(self->keys, self->most_entries, self->arena, err);
    WN_TRY(make_slots(self, FIRST_SLOTS, err));
    uint32_t index = 0;
    for (; index < values.value_count; index++) {
        if (!has_words) {
            const wn_text string = values.strings[index];
            recent = &recents[(uintptr_t)string.data % RECENT_STRINGS];
            codes[index] = recent->code_plus_one - 1;
            if ((recent->string.data == string.data) & (recent->string.size == string.size) &
                (recent->code_plus_one != 0))
                continue;
        }
        const uint64_t key = has_words ? (uint64_t)values.words[index] : hash_string(values.strings[index]);
        uint32_t place = home_of(key, self->slot_count);
        uint32_t code = self->slots[place] - 1;
        while (code != NO_CODE &&
               (self->keys[code] != key ||
                !(has_words || are_equal(values.strings[index], values.strings[self->firsts[code]])))) {
            place = (place + 1) & (self->slot_count - 1);
            code = self->slots[place] - 1;
        }
        if (__builtin_expect(code != NO_CODE, 1)) {
            codes[index] = code;
            if (!has_words) *recent = (__typeof__(*recent)){values.strings[index], code + 1};
            continue;
        }
        codes[index] = self->entry_count;
        if (!add_entry(self, index)) break;
        self->keys[codes[index]] = key;
        self->slots[place] = self->entry_count;
        if (self->entry_count * 4 > self->slot_count) WN_TRY(make_slots(self, self->slot_count * 4, err));
    }
    *coded_count = index;
    return WINNOW_OK;
}

/* Words that lie close together index an array. */
static winnow_status assign_dense_codes(builder *self, uint32_t *restrict codes, uint32_t *coded_count,
                                        winnow_error *err) {
    const int64_t *words = self->values->words;
    const uint32_t count = self->values->value_count;
    const uint64_t base = (uint64_t)self->values->range.min;
    uint32_t *codes_plus_one;
    WN_NEW(codes_plus_one, (size_t)wn_range_span(self->values->range) + 1, self->arena, err);
    uint32_t index = 0;
    for (; index < count; index++) {
        const uint64_t place = (uint64_t)words[index] - base;
        if (__builtin_expect(!codes_plus_one[place], 0)) {
            if (!add_entry(self, index)) break;
            codes_plus_one[place] = self->entry_count;
        }
        codes[index] = codes_plus_one[place] - 1;
    }
    *coded_count = index;
    return WINNOW_OK;
}

static winnow_status list_entries(const builder *self, wn_parquet_values *entries, winnow_error *err) {
    const wn_parquet_values *values = self->values;
    *entries = (wn_parquet_values){values->kernels, values->type,      values->physical,
                                   values->width,   self->entry_count, self->entry_count};
    int64_t *words = NULL;
    wn_text *strings = NULL;
    if (values->words) WN_NEW_RAW(words, self->entry_count, self->arena, err);
    else WN_NEW_RAW(strings, self->entry_count, self->arena, err);
    for (uint32_t code = 0; code < self->entry_count; code++) {
        if (words) words[code] = values->words[self->firsts[code]];
        else strings[code] = values->strings[self->firsts[code]];
    }
    entries->words = words;
    entries->strings = strings;
    return WINNOW_OK;
}

winnow_status wn_parquet_try_dictionary(wn_arena *arena, const wn_parquet_values *values, wn_parquet_coded *coded,
                                        winnow_error *err) {
    *coded = (wn_parquet_coded){0};
    builder self = {arena, values, .most_entries = WN_MIN(values->value_count / 3, MOST_ENTRIES)};
    if (values->physical == WN_PARQUET_BOOLEAN || !self.most_entries) return WINNOW_OK;
    uint32_t *codes;
    uint32_t coded_count = 0;
    WN_NEW_RAW(self.firsts, self.most_entries, arena, err);
    WN_NEW_RAW(codes, values->value_count, arena, err);
    if (!values->words) WN_TRY(assign_codes(&self, false, codes, &coded_count, err));
    else if (wn_range_span(values->range) > (size_t)DENSE_SLOTS_PER_VALUE * values->value_count)
        WN_TRY(assign_codes(&self, true, codes, &coded_count, err));
    else WN_TRY(assign_dense_codes(&self, codes, &coded_count, err));
    if (coded_count < values->value_count) return WINNOW_OK;
    coded->codes = codes;
    coded->code_bits = 32 - (uint32_t)__builtin_clz((self.entry_count - 1) | 1);
    return list_entries(&self, &coded->entries, err);
}

uint8_t *wn_parquet_write_run_head(uint32_t count, bool is_packed, uint8_t *out) {
    return wn_varint_write((uint64_t)count << 1 | is_packed, out);
}

/* Eight codes fill as many bytes as each has bits. */
static inline uint8_t *pack_group(const uint32_t *codes, uint32_t code_bits, uint8_t *out) {
    uint64_t halves[2] = {0};
#pragma unroll
    for (uint32_t i = 0; i < 8; i++) halves[i / 4] |= (uint64_t)codes[i] << (i % 4 * code_bits);
    const uint32_t half_bits = 4 * code_bits; /* From 4 to 64. */
    memcpy(out, &(uint64_t){halves[0] | halves[1] << (half_bits - 1) << 1}, sizeof(uint64_t));
    memcpy(out + sizeof(uint64_t), &(uint64_t){halves[1] >> (64 - half_bits)}, sizeof(uint64_t));
    return out + code_bits;
}

static uint32_t run_length(const uint32_t *codes, uint32_t count) {
    if (count < SHORTEST_RUN || ((codes[0] ^ codes[7]) | (codes[0] ^ codes[3]) | (codes[0] ^ codes[SHORTEST_RUN - 1])))
        return 0;
    uint32_t length = 1;
    while (length < count && codes[length] == codes[0]) length++;
    return length >= SHORTEST_RUN ? length : 0;
}

uint8_t *wn_parquet_write_codes(const uint32_t *codes, uint32_t count, uint32_t code_bits, uint8_t *out) {
    for (uint32_t at = 0; at < count;) {
        const uint32_t length = run_length(codes + at, count - at);
        if (length) {
            out = mempcpy(wn_parquet_write_run_head(length, false, out), &codes[at], (code_bits + 7) / 8);
            at += length;
            continue;
        }
        uint8_t *head = out++;
        uint32_t groups = 0;
        do {
            uint32_t last[8] = {0};
            if (count - at < 8) memcpy(last, codes + at, (count - at) * sizeof *codes);
            out = pack_group(count - at < 8 ? last : codes + at, code_bits, out);
            at += WN_MIN(count - at, 8);
        } while (++groups < MOST_PACKED_GROUPS && at < count && !run_length(codes + at, count - at));
        wn_parquet_write_run_head(groups, true, head);
    }
    return out;
}
