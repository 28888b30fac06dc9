/* A search and a scattered read are a few cache misses each, so both cost more as the table outgrows the cache. */
#include "planner/cost/lookup_cost.h"

#include "storage/lookup.h"

#include <math.h>

typedef struct {
    double small, large; /* In a table of SMALL_ROWS, and in one of LARGE_ROWS. */
} by_table_size;

static const struct {
    by_table_size index_search, sorted_search, first_read;
    double far_search, stretch, batch_search, text_batch_search, next_read, found_row;
} ns = {
    .index_search = {250, 1200},
    .sorted_search = {120, 400},
    .first_read = {30, 160},
    .far_search = 2800,
    .stretch = 20,
    .batch_search = 600,
    .text_batch_search = 8000,
    .next_read = 3,
    .found_row = 5,
};

#define SMALL_ROWS 1e5
#define CACHED_ROWS 6e6
#define LARGE_ROWS 6e7
#define LEAST_SHARE 0.2

enum { TRIED_KEYS = 3 };

static double at_size(by_table_size cost, double rows) {
    const double way = log(fmax(rows, SMALL_ROWS) / SMALL_ROWS) / log(LARGE_ROWS / SMALL_ROWS);
    return cost.small + (cost.large - cost.small) * way;
}

double wn_far_search_ns(const wn_table *table) {
    const double rows = fmax((double)table->row_count, CACHED_ROWS);
    return ns.far_search * log(rows / CACHED_ROWS) / log(LARGE_ROWS / CACHED_ROWS);
}

/* How many batches a key leads to: those of each block whose bounds hold it, or one where the batches have their own.
 * The keys that are tried lie in the middle of a few blocks. */
static double batches_per_key(const wn_table *table, const wn_table_column *column) {
    uint64_t batches = 0;
    for (uint64_t trial = 1; table->row_group_count > 0 && trial <= TRIED_KEYS; trial++) {
        const wn_range tried = column->blocks[trial * table->row_group_count / (TRIED_KEYS + 1)].synopsis.range;
        const wn_int128 key = (tried.min >> 1) + (tried.max >> 1) + (tried.min & 1);
        for (const wn_block *block = column->blocks; block < column->blocks + table->row_group_count; block++) {
            if (block->synopsis.range.min > key || block->synopsis.range.max < key) continue;
            batches += block->is_clustered ? 1 : wn_batch_count(block->synopsis.row_count);
        }
    }
    return fmax(1, (double)batches / (double)TRIED_KEYS);
}

static double column_search_ns(const wn_table *table, uint32_t index, const wn_table_column *column,
                               double rows_per_key) {
    const double rows = (double)table->row_count;
    const double batch_rows = WN_BATCH_ROWS;
    if (!wn_column_can_seek(table, index, column)) return INFINITY;
    if (column->is_sorted) return at_size(ns.sorted_search, rows);
    const double batches = batches_per_key(table, column);
    if (batches * batch_rows * 2 > rows) return INFINITY;
    const bool is_text = wn_type_layout(table->definition.columns[index].type) == WN_LAYOUT_TEXT;
    const double batch_ns = (is_text ? ns.text_batch_search : ns.batch_search) + at_size(ns.first_read, rows);
    return wn_column_stretch_count(table, column) * ns.stretch + (batches + rows_per_key / batch_rows) * batch_ns;
}

/* The share of the input's keys that lie within the column's bounds, where a table's bounds tell. Searches for the
 * others all end at the same page, which stays in the cache, and find nothing. */
static winnow_status share_within_bounds(const wn_planning *planning, wn_plan *input, const wn_join_key *key,
                                         const wn_table_column *column, double *share) {
    *share = 1;
    const wn_expr *sought = wn_expr_only_column(key->left);
    const wn_type type = wn_expr_only_column(key->right)->type;
    if (!sought || !wn_layout_is_integer(wn_type_layout(type)) || sought->type.id != type.id ||
        sought->type.scale != type.scale || sought != key->left)
        return WINNOW_OK;
    wn_plan_list nodes = {0};
    WN_TRY(wn_plan_nodes(planning, input, &nodes));
    WN_EACH(node, nodes) {
        if ((*node)->kind != WN_PLAN_SCAN || !(*node)->as.scan.table->storage || !wn_scan_can_test(*node, sought))
            continue;
        const wn_table_column *keys;
        WN_TRY(wn_scan_column(planning, &(*node)->as.scan, sought->as.column, &keys));
        const wn_range both = wn_range_intersect(keys->range, column->range);
        *share = both.min > both.max ? 0 : ((double)wn_range_span(both) + 1) / ((double)wn_range_span(keys->range) + 1);
    }
    return WINNOW_OK;
}

winnow_status wn_lookup_row_ns(const wn_planning *planning, wn_plan *input, const wn_lookup_join *lookup,
                               uint32_t column_count, double *row_ns) {
    const wn_scan *scan = &lookup->scan->as.scan;
    const double rows = (double)scan->table->row_count;
    const wn_table_column *first = NULL;
    double distinct = 1;
    WN_EACH(key, lookup->join.keys) {
        const wn_table_column *column;
        WN_TRY(wn_scan_column(planning, scan, wn_expr_only_column(key->right)->as.column, &column));
        distinct *= column->is_strictly_sorted ? rows : column->estimated_distinct;
        if (!first) first = column;
    }
    WN_ASSERT(first);
    const uint32_t first_index = wn_expr_only_column(lookup->join.keys.items[0].right)->as.column - scan->first_column;
    const wn_index_definition *index = lookup->index;
    const bool is_unique = index && index->kind != WN_INDEX_PLAIN && index->key_count == lookup->join.keys.count;
    const double found = is_unique ? 1 : fmax(1, rows / fmax(distinct, 1));
    const double search = index ? at_size(ns.index_search, rows) + wn_far_search_ns(scan->table)
                                : column_search_ns(scan->table, first_index, first, found);
    const double first_read = at_size(ns.first_read, rows);
    const double next_read = index && !first->is_sorted ? first_read : ns.next_read;
    *row_ns = search + found * ns.found_row + column_count * (first_read + (found - 1) * next_read);
    if (!index) return WINNOW_OK;
    double share;
    WN_TRY(share_within_bounds(planning, input, &lookup->join.keys.items[0], first, &share));
    /* The input's predicates may keep just the keys within the bounds, so the others are never taken to be free. */
    share = fmax(share, LEAST_SHARE);
    *row_ns = share * *row_ns + (1 - share) * ns.index_search.small;
    return WINNOW_OK;
}
