/* Writes the segment that a load adds to a table, taking in the segments before it that are not much larger.
 * That keeps a table's segments few, while each row is rewritten only a logarithmic number of times. */
#pragma once

#include "storage/blocks/dictionary.h"
#include "storage/blocks/sketch.h"
#include "storage/tables/entry.h"
#include "storage/transaction.h"

/* A segment with fewer than this many times the new one's rows is taken in, unless it has deleted rows. */
enum { WN_SEGMENT_RATIO = 2 };

/* About the most that a new group's texts, or all that is gathered into one group, may take when decoded. Each worker
 * of a scan holds as much. */
static inline size_t wn_most_group_bytes(const wn_entry *table) {
    enum { MOST_BYTES = 64 << 20, FEWEST_BYTES = 4 << 20, SHARE_OF_LIMIT = 8 };
    return WN_MAX(WN_MIN(wn_memory_limit(table->home->memory) / SHARE_OF_LIMIT, (size_t)MOST_BYTES),
                  (size_t)FEWEST_BYTES);
}

typedef struct {
    wn_entry *table;
    wn_arena *arena;
    wn_dictionary_builder **dictionaries; /* For each column; NULL for those that are not text. */
    wn_sketch *sketches;                  /* For each column, of the new rows. The caller fills them. */
} wn_segment_writer;

typedef struct {
    wn_group_record record;
    wn_block_record *blocks; /* For each column, as are the filters. */
    wn_bloom_record *blooms;
    const wn_part *replaced; /* For each column, all zeros or its block's own extent. May be NULL. */
} wn_group;

typedef struct {
    wn_group group;
    uint64_t sequence;
    uint32_t first_row;     /* Among the rows that came with that sequence number. */
    const wn_datum *sample; /* For each column, sample_count values, in the order of wn_sample_choose. */
    uint32_t sample_count;
    const wn_index_run *runs; /* For each index. */
} wn_new_group;

winnow_status wn_segment_writer_start(wn_segment_writer *writer, wn_arena *arena, wn_entry *table, winnow_error *err);

/* Encodes and writes a row group, and leaves the records of its blocks in the arena. Adds the values to the sketches,
 * of which there is one for each column. Thread-safe. */
winnow_status wn_segment_write_group(const wn_segment_writer *writer, wn_arena *arena, const wn_relation *rows,
                                     wn_sketch *sketches, wn_group *group, winnow_error *err);

/* Makes a segment of at least one new group, in order, and gives the table's contents with it. Neighbouring small
 * groups of a partition become one, of up to the options' `row_group_rows`. What is replaced is discarded. */
winnow_status wn_segment_writer_finish(const wn_segment_writer *writer, const wn_new_group *groups, uint32_t count,
                                       const wn_transaction_options *options, wn_table_contents *contents,
                                       winnow_error *err);
