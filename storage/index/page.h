/* A page of an index: some sorted keys, without the prefix that they share, and their rows. It is an extent of its
 * own, so that runs can be merged without copying the pages that do not interleave. */
#pragma once

#include "core/type.h"
#include "storage/medium/medium.h"

/* A page ends at so many entries, or once its whole keys have so many bytes. */
enum { WN_PAGE_ENTRIES = 4096, WN_PAGE_KEY_BYTES = 256 << 10 };

typedef struct {
    wn_text key;
    uint64_t row;
    bool has_null; /* Such a key is never a duplicate. */
} wn_index_entry;

typedef struct {
    wn_part part;
    uint64_t first_row; /* Added to the page's rows. */
} wn_page_record;

/* Sections follow: the prefix; where each suffix ends, unless all are as long; the suffixes; the rows. */
typedef struct {
    uint32_t count, prefix_bytes;
    uint32_t suffix_bytes; /* Of all together. */
    bool has_suffix_ends;
    uint8_t row_bytes; /* Of each row, which is stored doubled, plus has_null. */
    uint8_t reserved[2];
} wn_page_header;

typedef struct {
    wn_page_header header;
    const char *prefix, *suffixes;
    const uint32_t *suffix_ends;
    const uint8_t *rows;
    uint64_t first_row;
} wn_page;

/* There is at least one entry. */
winnow_status wn_page_write(wn_medium *medium, wn_arena *scratch, const wn_index_entry *entries, uint32_t count,
                            wn_page_record *record, winnow_error *err);

winnow_status wn_page_open(wn_sections sections, uint64_t first_row, wn_page *page, winnow_error *err);

static inline size_t wn_page_key_bytes(const wn_page *page) {
    return (size_t)page->header.count * page->header.prefix_bytes + page->header.suffix_bytes;
}

static inline bool wn_page_is_well_filled(const wn_page *page) {
    return page->header.count >= WN_PAGE_ENTRIES / 2 || wn_page_key_bytes(page) >= WN_PAGE_KEY_BYTES / 2;
}

/* The entry's key is only the part after the page's prefix. */
wn_index_entry wn_page_entry(const wn_page *page, uint32_t position);

/* Orders an entry's key against another key, or a prefix of one: 0 when it starts with that. */
int wn_page_compare(const wn_page *page, uint32_t position, wn_text key);
