/* A block is one column's values in one row group. Its sections are: the range of each batch, if it is clustered;
 * its validity, if only some rows are NULL; and then what its form lists. In streams, a NULL row repeats a neighbour.
 */
#pragma once

#include "core/bits.h"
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

enum { WN_MAX_FLOAT_EXPONENT = 18 };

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

static inline wn_block_record wn_null_block(uint64_t row_count) {
    return (wn_block_record){.range = WN_EMPTY_RANGE,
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
    return (uint32_t)wn_bits_count_clear(validity + (size_t)batch * WN_BATCH_ROWS / 64,
                                         wn_batch_size(row_count, batch));
}
