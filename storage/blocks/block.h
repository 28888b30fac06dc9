/* A block is one column's values in one row group. Its sections are: the range of each batch, if it is clustered;
 * its validity, if only some rows are NULL; and then what its form lists. In streams, a NULL row repeats a neighbour.
 */
#pragma once

#include "storage/medium/medium.h"
#include "storage/table.h"

#include <stdatomic.h>

typedef enum {
    WN_BLOCK_NULLS,         /* Nothing. */
    WN_BLOCK_WORDS,         /* A stream of integers, or of the bits of floats. */
    WN_BLOCK_WORD_PAIRS,    /* Streams of the first and the second half of each 16-byte value. */
    WN_BLOCK_SCALED_FLOATS, /* A stream of the values times 10^exponent. */
    WN_BLOCK_CODES,         /* A stream of codes in the column's dictionary. */
    WN_BLOCK_TEXT,          /* A stream of sizes, a wn_text_frame for each batch, and the frames' bytes. */
} wn_block_form;

/* A frame holds the texts of a batch, joined, and compressed by zstd unless that leaves it as long. */
typedef struct {
    uint32_t stored_end, text_end;
} wn_text_frame;

/* What the manifest says about a block. */
typedef struct {
    wn_range range;    /* Of order keys, or of prefix keys for text, coded or not. */
    uint64_t codes[4]; /* As in wn_synopsis. */
    wn_part part;      /* Within the row group's extent, or its own if it replaces a block. */
    uint32_t row_count, null_count;
    uint32_t min_code, max_code;
    uint32_t text_bytes;                     /* Of all its texts. */
    uint32_t wrapped_bytes, unwrapped_bytes; /* Unless 0, the part is one zstd frame: its size and its content's. */
    uint8_t form, exponent;
    bool is_clustered, is_sorted, is_strictly_sorted;
    uint8_t stream_kind; /* Of its last stream, for reports. */
    uint8_t reserved[6];
} wn_block_record;

static_assert(sizeof(wn_block_record) == 128, "the record has no padding");

typedef struct wn_block_storage {
    const wn_block_record *record;
    uint64_t extent_offset;
    _Atomic(const uint8_t *) bytes; /* Once verified. */
} wn_block_storage;

#define WN_NO_KEYS ((wn_range){WN_INT128_MAX, WN_INT128_MIN})

static inline uint32_t wn_batch_count(uint32_t row_count) { return (row_count + WN_BATCH_ROWS - 1) / WN_BATCH_ROWS; }

static inline uint32_t wn_batch_size(uint32_t row_count, uint32_t batch) {
    return WN_MIN(row_count - batch * WN_BATCH_ROWS, (uint32_t)WN_BATCH_ROWS);
}

static inline wn_block_record wn_null_block(uint64_t row_count) {
    return (wn_block_record){.range = WN_NO_KEYS,
                             .row_count = (uint32_t)row_count,
                             .null_count = (uint32_t)row_count,
                             .form = WN_BLOCK_NULLS};
}

/* Whether a column's dictionary can stand for the block. */
static inline bool wn_block_is_coded(const wn_block_record *record) {
    return record->form == WN_BLOCK_CODES || record->form == WN_BLOCK_NULLS;
}

/* Accepts a NULL validity. */
static inline uint32_t wn_batch_null_count(const uint64_t *validity, uint32_t row_count, uint32_t batch) {
    if (!validity) return 0;
    const uint64_t *words = validity + (size_t)batch * WN_BATCH_ROWS / 64;
    const uint32_t size = wn_batch_size(row_count, batch);
    int count = 0;
    for (uint32_t word = 0; word < size / 64; word++) count += __builtin_popcountll(~words[word]);
    if (size % 64) count += __builtin_popcountll(~words[size / 64] << (64 - size % 64));
    return (uint32_t)count;
}
