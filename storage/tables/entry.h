/* One version of a table, view or function: its record in storage, and the object in memory that snapshots share.
 * The object is only used while some commit that has this version is pinned. */
#pragma once

#include "storage/blocks/bloom.h"
#include "storage/blocks/reader.h"
#include "storage/catalog.h"
#include "storage/index/run.h"

/* What a store's tables are kept in. */
typedef struct {
    wn_memory *memory;
    wn_medium *medium;
    wn_cache *cache;
    bool is_temporary;
} wn_entry_home;

/* A table's rows are a series of segments. A segment has everything about its own rows: manifest, statistics,
 * dictionary entries and index runs. Its directory can be replaced, and so can what that lists. */
typedef struct {
    wn_extent extent;
    wn_part directory;   /* Each wn_group_record, each wn_column_record, and each wn_attachment. */
    wn_part sample_rows; /* Within the extent: the number in the segment of each row of its sample, in 64 bits. */
    uint64_t row_count;  /* With deleted rows. */
    uint32_t group_count, written_group_count; /* The first is without the groups that were deleted whole. */
    uint32_t attachment_count;
    uint32_t has_dead_blocks; /* Of dropped columns, or replaced ones. They still take space in its groups. */
} wn_segment_record;

typedef struct {
    wn_extent extent;
    wn_part deleted; /* A bit for each row. Empty if none is set. */
    uint32_t row_count, deleted_count;
    uint64_t flat_bytes; /* Roughly, the memory that its rows take when decoded. */
    uint64_t first_row;  /* In the segment. */
    uint32_t place;      /* In the segment's manifests. */
    uint32_t partition;  /* Its id. */
    uint64_t reserved;
} wn_group_record;

typedef enum {
    WN_ATTACHED_BLOOM,
    WN_ATTACHED_BLOCK, /* It replaces the one in the group's extent. */
} wn_attachment_kind;

/* An extent that belongs to one column of one row group. There is at most one of each kind. */
typedef struct {
    wn_part part;
    uint64_t seed; /* Of a Bloom filter. */
    uint32_t group, column;
    uint32_t kind, reserved;
} wn_attachment;

/* Parts are within wn_segment_column_extent. A segment's blocks use no dictionary entry that a later segment adds. */
typedef struct {
    wn_block_record sample; /* Coded if all the blocks are. */
    wn_extent extent;       /* All zeros until a block of the column is replaced. */
    wn_part manifest;       /* A wn_block_record for each place, and the sketch. Empty for a column added as NULL. */
    wn_part dictionary;     /* The entries that this segment adds: where each ends, and then their bytes. */
    uint32_t dictionary_count;
    bool is_coded;
    uint8_t reserved[11];
} wn_column_record;

typedef struct {
    wn_segment_record record;
    const wn_group_record *groups;
    const wn_column_record *columns;
    const wn_attachment *attachments;
    uint64_t first_row, deleted_count; /* Both count the rows of groups that were deleted whole. */
    uint32_t first_group;
    const wn_row_map *rows; /* The whole table's. */
} wn_segment;

/* What is written for a version of a table. */
typedef struct {
    wn_table_definition definition;
    const wn_index_definition *indexes;
    uint32_t index_count;
    const wn_segment *segments; /* Only their records are needed. */
    uint32_t segment_count;
    const wn_part *runs; /* For each index, one for each segment. */
} wn_table_contents;

/* Loaded on first use. */
typedef struct {
    _Atomic(const wn_block_source *) source;
    _Atomic(const wn_table_column *) column;
    _Atomic(const wn_vector *) sample;
} wn_column_state;

typedef struct wn_table_storage {
    atomic_uint references;
    const wn_entry_home *home;
    wn_part part;
    const char *name;
    wn_catalog_entry visible; /* Points to one of the next two, unless it is a function. */
    wn_view view;
    wn_table table;
    wn_stored_function function;
    wn_table_contents contents;
    wn_row_map rows;

    pthread_mutex_t lock; /* Guards the arena, and loading. */
    wn_arena *arena;
    wn_column_state *columns;

    uint64_t serial; /* No other object of the process has had it. */
} wn_entry;

winnow_status wn_entry_write_table(const wn_entry_home *home, wn_arena *scratch, const wn_table_contents *contents,
                                   wn_part *part, winnow_error *err);
winnow_status wn_entry_write_view(const wn_entry_home *home, wn_arena *scratch, const wn_view *view, wn_part *part,
                                  winnow_error *err);

winnow_status wn_entry_write_function(const wn_entry_home *home, wn_arena *scratch, const wn_stored_function *function,
                                      wn_part *part, winnow_error *err);

/* Discards the segment's directory, if it has one, and gives it another. */
winnow_status wn_segment_write_directory(wn_medium *medium, wn_arena *scratch, wn_segment *segment,
                                         uint32_t column_count, winnow_error *err);

static inline wn_extent wn_segment_column_extent(const wn_segment *segment, uint32_t column) {
    return segment->columns[column].extent.offset ? segment->columns[column].extent : segment->record.extent;
}

/* For each of the segment's groups, the offset of the extent that has the column's block. */
void wn_segment_locate_blocks(const wn_segment *segment, uint32_t column, uint64_t *offsets);

/* Discards the segment's own extent, its directory, and its columns' extents. */
winnow_status wn_segment_discard_metadata(wn_medium *medium, const wn_segment *segment, uint32_t column_count,
                                          winnow_error *err);

/* Leaves in the segment, in copies of its lists, only the groups whose flag is set. Discards nothing. */
winnow_status wn_segment_keep_groups(wn_arena *arena, wn_segment *segment, const bool *is_kept, winnow_error *err);

/* The caller gets the only reference. */
winnow_status wn_entry_load(const wn_entry_home *home, wn_part part, wn_entry **entry, winnow_error *err);
void wn_entry_release(wn_entry *entry);

static inline wn_index wn_entry_index(const wn_entry *entry, uint32_t index) {
    return (wn_index){entry->home->medium, &entry->table.definition, &entry->table.indexes[index], &entry->rows};
}

static inline const wn_segment *wn_entry_segment_of(const wn_entry *entry, uint32_t group) {
    const wn_segment *segment = entry->contents.segments;
    while (group >= segment->first_group + segment->record.group_count) segment++;
    return segment;
}

static inline wn_part wn_entry_run(const wn_entry *entry, uint32_t index, uint32_t segment) {
    return entry->contents.runs[(size_t)index * entry->contents.segment_count + segment];
}

/* The index's run in each segment, with rows counted from the table's first. */
winnow_status wn_entry_open_runs(const wn_entry *entry, uint32_t index, wn_arena *arena, wn_index_run **runs,
                                 winnow_error *err);

/* The table's contents, with a copy of its segments that may be changed. */
winnow_status wn_entry_copy_segments(const wn_entry *entry, wn_arena *arena, wn_table_contents *contents,
                                     wn_segment **segments, winnow_error *err);

/* What the cache knows the table's blocks by. */
uint64_t wn_entry_cache_owner(const wn_entry *entry);

/* Lists the positions in one of the segment's groups that are not deleted, and returns their count. */
static inline uint32_t wn_segment_live_rows(const wn_segment *segment, uint32_t group, uint32_t *positions) {
    const uint64_t *deleted = segment->rows->deleted[segment->first_group + group];
    uint32_t count = 0;
    for (uint32_t row = 0; row < segment->groups[group].row_count; row++) {
        positions[count] = row;
        count += !deleted || !wn_bit_get(deleted, row);
    }
    return count;
}
