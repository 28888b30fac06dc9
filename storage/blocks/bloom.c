/* Filters are sized by their blocks' distinct values, which are counted from the same hashes that fill them. */
#include "storage/blocks/bloom.h"

#include "core/order.h"

#include <math.h>

enum {
    LINE_WORDS = 7,
    REQUESTED_VALUES_PER_LINE = 28, /* 18 bits for each, and one false positive in 750. */
    AUTOMATIC_VALUES_PER_LINE = 44, /* 12 bits, and one in 90. */
    AUTOMATIC_SHARE = 5, /* A block is at least this many times the size of a filter that nobody asked for. */
    FEWEST_AUTOMATIC_ROWS = 4 * WN_BATCH_ROWS,
    /* The values of a narrower range are likely to be in every block. */
    NARROWEST_AUTOMATIC_RANGE = 1 << 16,
    GLANCE_ROWS = 1024,
    PROSE_GLANCE_ROWS = 32,
    PROSE_SPACES_PER_ROW = 2,
    COUNTING_BITS_PER_VALUE = 4,
};

typedef struct wn_bloom_line {
    uint64_t words[LINE_WORDS];
    uint64_t checksum;
} line;

static uint32_t line_number(uint64_t hash, uint32_t line_count) { return (uint32_t)((hash >> 32) * line_count >> 32); }

/* The bits come from a second mix, because the line's number has used up the hash's own top. */
static uint64_t bit_in_word(uint64_t hash, uint32_t word) {
    return UINT64_C(1) << (hash * UINT64_C(0x9E3779B97F4A7C15) >> (58 - 6 * word) & 63);
}

static uint64_t checksum_of(const line *checked, uint64_t seed, uint32_t number) {
    return wn_hash_text((wn_text){(const char *)checked->words, sizeof checked->words}) ^
           wn_hash_integer((int64_t)(seed + number));
}

static bool may_hold(const wn_value_probe *probe, wn_value value) {
    const wn_block_bloom *bloom = (const wn_block_bloom *)probe;
    const uint64_t hash = wn_value_hash(bloom->is_text ? WN_LAYOUT_TEXT : WN_LAYOUT_I128, value);
    __builtin_prefetch(&bloom->ahead->lines[line_number(hash, bloom->ahead->line_count)]);
    const uint32_t number = line_number(hash, bloom->line_count);
    const line *found = &bloom->lines[number];
    uint64_t missing = 0;
    for (uint32_t word = 0; word < LINE_WORDS; word++) missing |= bit_in_word(hash, word) & ~found->words[word];
    return !missing || found->checksum != checksum_of(found, bloom->seed, number);
}

bool wn_block_bloom_open(wn_medium *medium, wn_bloom_record record, wn_layout layout, wn_block_bloom *bloom) {
    *bloom = (wn_block_bloom){{may_hold},
                              (const line *)wn_medium_peek(medium, record.part.extent),
                              (uint32_t)(record.part.extent.size_bytes / sizeof(line)),
                              layout == WN_LAYOUT_TEXT,
                              record.seed,
                              bloom};
    return bloom->lines != NULL;
}

typedef struct {
    uint64_t *items;
    uint32_t count;
} hash_list;

WN_INLINE void hash_rows_as(wn_layout layout, const wn_vector *vector, uint32_t row_count, uint32_t stride,
                            hash_list *hashes) {
    uint32_t count = 0;
    uint64_t previous = 0;
    for (uint32_t row = 0; row < row_count; row += stride) {
        if (wn_vector_is_null(vector, row)) continue;
        const uint64_t hash = wn_value_hash(layout, wn_array_get(layout, vector->values, row));
        hashes->items[count] = hash;
        count += count == 0 || hash != previous;
        previous = hash;
    }
    hashes->count = count;
}

/* Of each `stride`th row, without NULLs and immediate repeats. */
static winnow_status hash_rows(wn_arena *scratch, const wn_vector *vector, uint32_t row_count, uint32_t stride,
                               hash_list *hashes, winnow_error *err) {
    WN_NEW_RAW(hashes->items, row_count / stride + 1, scratch, err);
    if (vector->layout == WN_LAYOUT_I32) hash_rows_as(WN_LAYOUT_I32, vector, row_count, stride, hashes);
    else if (vector->layout == WN_LAYOUT_I64) hash_rows_as(WN_LAYOUT_I64, vector, row_count, stride, hashes);
    else hash_rows_as(vector->layout, vector, row_count, stride, hashes);
    return WINNOW_OK;
}

/* Estimates from the share of a bitmap that the hashes leave clear. */
static winnow_status count_distinct(wn_arena *scratch, hash_list hashes, uint32_t *distinct, winnow_error *err) {
    const uint32_t word_count = hashes.count * COUNTING_BITS_PER_VALUE / 64 + 1;
    const uint32_t bit_count = word_count * 64;
    uint64_t *bits;
    WN_NEW(bits, word_count, scratch, err);
    for (uint32_t i = 0; i < hashes.count; i++) wn_bit_set(bits, line_number(hashes.items[i], bit_count));
    uint32_t set = 0;
    for (uint32_t word = 0; word < word_count; word++) set += (uint32_t)__builtin_popcountll(bits[word]);
    *distinct = (uint32_t)fmin(ceil(-log1p(-(double)set / bit_count) * bit_count), hashes.count);
    return WINNOW_OK;
}

/* Nobody looks for a whole sentence. */
static bool is_prose(const wn_vector *vector, uint32_t row_count) {
    uint32_t spaces = 0;
    for (uint32_t i = 0; i < PROSE_GLANCE_ROWS; i++) {
        const wn_text text = wn_vector_get(vector, (size_t)i * row_count / PROSE_GLANCE_ROWS).value.text;
        for (size_t byte = 0; byte < text.size; byte++) spaces += text.data[byte] == ' ';
    }
    return spaces >= PROSE_GLANCE_ROWS * PROSE_SPACES_PER_ROW;
}

static bool could_help(const wn_vector *vector, const wn_block_record *block) {
    if (block->row_count < FEWEST_AUTOMATIC_ROWS || block->is_sorted || block->is_clustered) return false;
    if (block->form == WN_BLOCK_TEXT) return !is_prose(vector, block->row_count);
    return wn_layout_is_integer(vector->layout) && wn_range_span(block->range) >= NARROWEST_AUTOMATIC_RANGE;
}

/* Spares most blocks the hashing of all their rows. Unless many of a few rows repeat, their values are taken to be too
 * many. */
static winnow_status may_have_few(wn_arena *scratch, const wn_vector *vector, uint32_t row_count, bool *may,
                                  winnow_error *err) {
    hash_list hashes;
    uint32_t distinct;
    WN_TRY(hash_rows(scratch, vector, row_count, row_count / GLANCE_ROWS, &hashes, err));
    WN_TRY(count_distinct(scratch, hashes, &distinct, err));
    *may = distinct < GLANCE_ROWS / 2;
    return WINNOW_OK;
}

static winnow_status write_lines(wn_medium *medium, wn_arena *scratch, hash_list hashes, uint32_t line_count,
                                 wn_bloom_record *record, winnow_error *err) {
    wn_buffer out = {scratch};
    line *lines;
    WN_TRY_ALLOC(lines, wn_buffer_extend(&out, line_count * sizeof *lines), err);
    uint64_t seed = 0;
    for (uint32_t i = 0; i < hashes.count; i++) {
        const uint64_t hash = hashes.items[i];
        line *target = &lines[line_number(hash, line_count)];
        for (uint32_t word = 0; word < LINE_WORDS; word++) target->words[word] |= bit_in_word(hash, word);
        seed += hash;
    }
    for (uint32_t i = 0; i < line_count; i++) lines[i].checksum = checksum_of(&lines[i], seed, i);
    record->seed = seed;
    return wn_medium_write_part(medium, &out, &record->part, err);
}

static winnow_status write_if_small(wn_medium *medium, wn_arena *scratch, const wn_vector *vector,
                                    const wn_block_record *block, bool is_requested, wn_bloom_record *record,
                                    winnow_error *err) {
    const uint32_t values_per_line = is_requested ? REQUESTED_VALUES_PER_LINE : AUTOMATIC_VALUES_PER_LINE;
    const uint64_t most_lines =
        is_requested ? UINT32_MAX : block->part.extent.size_bytes / AUTOMATIC_SHARE / sizeof(line);
    bool may_fit = most_lines * values_per_line >= block->row_count - block->null_count;
    if (!may_fit) WN_TRY(may_have_few(scratch, vector, block->row_count, &may_fit, err));
    if (!may_fit) return WINNOW_OK;
    hash_list hashes;
    uint32_t distinct;
    WN_TRY(hash_rows(scratch, vector, block->row_count, 1, &hashes, err));
    WN_TRY(count_distinct(scratch, hashes, &distinct, err));
    const uint32_t line_count = distinct / values_per_line + 1;
    return line_count > most_lines ? WINNOW_OK : write_lines(medium, scratch, hashes, line_count, record, err);
}

winnow_status wn_block_bloom_write(wn_medium *medium, wn_arena *scratch, const wn_vector *vector,
                                   const wn_block_record *block, bool is_requested, wn_bloom_record *record,
                                   winnow_error *err) {
    *record = (wn_bloom_record){0};
    if (block->form == WN_BLOCK_NULLS || !(is_requested || could_help(vector, block))) return WINNOW_OK;
    WN_TRY(write_if_small(medium, scratch, vector, block, is_requested, record, err));
    wn_arena_reset(scratch);
    return WINNOW_OK;
}
