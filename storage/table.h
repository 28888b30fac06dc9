/* One version of a table, as a snapshot sees it: immutable row groups of column blocks. Safe to share between threads.
 */
#pragma once

#include "core/vector.h"

typedef enum { WN_IDENTITY_NONE, WN_IDENTITY_ALWAYS, WN_IDENTITY_BY_DEFAULT } wn_identity_kind;

typedef struct {
    wn_identity_kind kind;
    int64_t start, increment;
    uint64_t used_count; /* The next value is start + increment * used_count. */
} wn_identity;

/* Storage keeps defaults, identities, checks and foreign keys, and leaves it to its caller to apply them. */
typedef struct {
    const char *name;
    wn_type type;
    bool not_null;
    const char *default_sql; /* An expression, or NULL. */
    wn_identity identity;
} wn_column_definition;

typedef enum { WN_CONSTRAINT_CHECK, WN_CONSTRAINT_FOREIGN_KEY } wn_constraint_kind;

typedef struct {
    const char *name;
    wn_constraint_kind kind;
    const uint32_t *columns; /* That a check reads, or of a foreign key. */
    uint32_t column_count;
    const char *check_sql;              /* An expression. NULL for a foreign key. */
    const char *referenced_table;       /* In the same store. NULL for a check. */
    const uint32_t *referenced_columns; /* One for each of `columns`. */
} wn_constraint;

typedef struct {
    uint32_t column;
    bool descending;
} wn_index_key;

typedef enum {
    WN_INDEX_PLAIN,
    WN_INDEX_UNIQUE,            /* CREATE UNIQUE INDEX. Keys with a NULL differ from all others. */
    WN_INDEX_UNIQUE_CONSTRAINT, /* UNIQUE in CREATE TABLE. */
    WN_INDEX_PRIMARY_KEY,
} wn_index_kind;

typedef struct {
    const char *name;
    wn_index_kind kind;
    const wn_index_key *keys;
    uint32_t key_count;
} wn_index_definition;

static inline bool wn_index_has_column(const wn_index_definition *index, uint32_t column) {
    for (uint32_t i = 0; i < index->key_count; i++) {
        if (index->keys[i].column == column) return true;
    }
    return false;
}

typedef enum {
    WN_PARTITION_NONE,
    WN_PARTITION_BY_RANGE,
    WN_PARTITION_BY_LIST,
    WN_PARTITION_BY_VALUE, /* WITH (partition_by = ...): a list of one value each, made as rows arrive. */
} wn_partition_method;

typedef struct {
    const char *sql; /* An expression, which may be just a column. Storage leaves evaluating it to its caller. */
    wn_type type;
} wn_partition_key;

typedef enum { WN_MINVALUE = -1, WN_FINITE, WN_MAXVALUE } wn_infinity;

typedef struct {
    wn_datum datum; /* Of the key's type. NULL only in a list. */
    wn_infinity infinity;
} wn_partition_bound;

typedef struct {
    const char *name; /* NULL for one that was made by value. */
    uint32_t id;      /* Unique in the table, and the same in all its versions. */
    /* For a range, each key's lower bound and then each key's upper bound, which it excludes. For a list, its values in
     * ascending order, NULL last. The default partition has none. */
    uint32_t bound_count;
    const wn_partition_bound *bounds;
} wn_partition;

/* How the rows are arranged for skipping. All zeros for a table in order of arrival. */
typedef struct {
    wn_partition_method partition_method;
    const wn_partition_key *partition_keys;
    uint32_t partition_key_count;
    const wn_partition *partitions; /* In the order of their first bounds, and the default one last. */
    uint32_t partition_count;
    /* NULLs count as largest. An aim and not a fact: a table is a few sorted runs in each partition, and rows from
     * before the key was set are in no order. Only synopses and wn_table_column prove anything. */
    const wn_index_key *sort_keys;
    uint32_t sort_key_count;
    /* Each asks for a Bloom filter in every block of each of its columns. They are not among wn_table.indexes. */
    const wn_index_definition *bloom_indexes;
    uint32_t bloom_index_count;
} wn_table_layout;

typedef struct {
    const char *name;
    const wn_column_definition *columns;
    uint32_t column_count;
    bool is_temporary;
    bool zstd_blocks; /* WITH (compression = 'zstd') */
    const wn_constraint *constraints;
    uint32_t constraint_count;
    wn_table_layout layout;
} wn_table_definition;

typedef struct {
    wn_table_definition definition;
    const wn_index_definition *indexes;
    uint32_t index_count;
    uint64_t row_count; /* Without deleted rows. */
    uint32_t row_group_count;
    const uint32_t *row_group_rows; /* With them. */
    /* NULL when no row is deleted. Otherwise, for each row group, NULL or a set bit for each deleted row, in whole
     * words. */
    const uint64_t *const *deleted;
    struct wn_table_storage *storage;
    /* These two are NULL unless it is partitioned. For each row group, the index of its partition in the layout. */
    const uint32_t *row_group_partitions;
    /* [partition * partition_key_count + key]: what the bounds say of the key's value. Never coded. The counts only
     * tell whether none, some or all may be NULL. An open end is the type's own, or that of wn_int128. */
    const struct wn_synopsis *partition_synopses;
    /* Set in place of `storage` for files (storage/table_backend.h). Their counts only tell whether none, some or all
     * may be NULL, and their ranges may be too wide: they prune and size, but never answer. */
    const struct wn_table_backend *backend;
} wn_table;

/* A Bloom filter, a dictionary or a list of values, which is the first member of its owner. Thread-safe. */
typedef struct wn_value_probe {
    /* False only if no row has the value, which is text (also in a coded block), or else an order key in `integer`. */
    bool (*may_hold)(const struct wn_value_probe *probe, wn_value value);
} wn_value_probe;

/* What is known of some rows of a column without reading them. */
typedef struct wn_synopsis {
    uint32_t row_count, null_count;
    /* Holds the order key (core/order.h) of each value that is not NULL, or its code when `coded`. For text that is
     * not coded it holds wn_text_prefix_key of each value, so equal keys prove nothing. */
    wn_range range;
    bool coded;
    /* When coded, and not NULL: bit (code % 256) is set for each code present. Four words. */
    const uint64_t *codes;
    const wn_value_probe *probe; /* Optional. Each call may miss the cache, so ask only what the rest leaves open. */
} wn_synopsis;

/* The first 15 bytes, padded with zeros, as a big-endian number: a < b implies key(a) <= key(b). */
wn_int128 wn_text_prefix_key(wn_text text);

typedef struct {
    wn_synopsis synopsis;
    bool is_clustered; /* Whether the synopses of its batches are tighter than its own, and so worth consulting. */
    uint32_t size_bytes;
    struct wn_block_storage *storage;
} wn_block;

/* Facts are true of the snapshot, and plans may rely on them; but null counts and ranges, here and in synopses, take in
 * deleted rows. Estimates prove nothing. */
typedef struct {
    const wn_block *blocks; /* One for each row group. */

    uint64_t null_count;
    wn_range range;                  /* Of order keys, or of codes when `dictionary` is set. Not for other text. */
    const wn_dictionary *dictionary; /* Set when every block is coded in it or all NULL; has at least one entry. */
    bool is_sorted;                  /* No NULLs, and order keys never decrease from row to row. Never text. */
    bool is_strictly_sorted;         /* ... and never repeat, so the column is unique. */

    double estimated_distinct;
} wn_table_column;

/* The narrowest in which a column of the type can be read. */
static inline wn_layout wn_column_layout(wn_type type, const wn_table_column *column) {
    if (column->dictionary) return WN_LAYOUT_I32;
    return wn_layout_is_integer(wn_type_layout(type)) ? wn_range_layout(column->range) : wn_type_layout(type);
}

/* Loads the column's part of the manifest on first use. */
winnow_status wn_table_get_column(const wn_table *table, uint32_t index, const wn_table_column **column,
                                  winnow_error *err);

enum { WN_SAMPLE_ROWS = 2048 };

/* The column's values in a uniform sample of min(row_count, WN_SAMPLE_ROWS) rows, the same rows for every column. */
winnow_status wn_table_get_sample(const wn_table *table, uint32_t index, const wn_vector **sample, winnow_error *err);

/* A row's id is its row group's number times WN_MAX_ROW_GROUP_ROWS, plus its position there. It holds for one version
 * of a table. */
typedef WN_LIST(uint64_t) wn_row_ids;

/* A lookup costs about as much as testing this many packed values, so scans use one only for fewer keys. */
enum { WN_ROWS_PER_LOOKUP = 1 << 14 };
