/* Ranges and lists are both searched as a sorted array of starts: each range's lower bound, or each listed value. */
#include "storage/partitions.h"

#include "core/order.h"
#include "storage/synopsis_key.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const wn_partition_bound *bound;
    uint32_t partition;
} start;

struct wn_partition_map {
    const wn_table_layout *layout;
    WN_LIST(start) starts;
    uint32_t default_partition;
};

int wn_partition_compare(const wn_table_layout *layout, const wn_partition_bound *a, const wn_partition_bound *b) {
    for (uint32_t key = 0; key < layout->partition_key_count; key++, a++, b++) {
        if (a->infinity || b->infinity) return (a->infinity > b->infinity) - (a->infinity < b->infinity);
        const int order =
            a->datum.is_null || b->datum.is_null
                ? a->datum.is_null - b->datum.is_null
                : wn_value_compare(wn_type_layout(layout->partition_keys[key].type), a->datum.value, b->datum.value);
        if (order) return order;
    }
    return 0;
}

static int compare_values(const void *a, const void *b, void *layout) { return wn_partition_compare(layout, a, b); }

static int compare_starts(const void *a, const void *b, void *layout) {
    return wn_partition_compare(layout, ((const start *)a)->bound, ((const start *)b)->bound);
}

static int compare_partitions(const void *left, const void *right, void *layout) {
    const wn_partition *a = left;
    const wn_partition *b = right;
    if (wn_partition_is_default(a) || wn_partition_is_default(b))
        return wn_partition_is_default(a) - wn_partition_is_default(b);
    return wn_partition_compare(layout, a->bounds, b->bounds);
}

uint32_t wn_partition_sort_values(const wn_table_layout *layout, wn_partition_bound *values, uint32_t count) {
    qsort_r(values, count, sizeof *values, compare_values, (void *)layout);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (kept == 0 || wn_partition_compare(layout, &values[kept - 1], &values[i])) values[kept++] = values[i];
    }
    return kept;
}

void wn_partitions_sort(const wn_table_layout *layout, wn_partition *partitions, uint32_t count) {
    qsort_r(partitions, count, sizeof *partitions, compare_partitions, (void *)layout);
}

uint32_t wn_partitions_next_id(const wn_table_layout *layout) {
    uint32_t next = 0;
    for (uint32_t i = 0; i < layout->partition_count; i++) next = WN_MAX(next, layout->partitions[i].id + 1);
    return next;
}

winnow_status wn_partitions_check_count(const wn_table_definition *table, uint32_t count, winnow_error *err) {
    if (count <= WN_MAX_PARTITIONS) return WINNOW_OK;
    return wn_fail(err, "54000", WN_NO_POSITION,
                   "table \"%s\" would have more than %d partitions; partition it more coarsely, or use a sort_key",
                   table->name, WN_MAX_PARTITIONS);
}

winnow_status wn_partitions_index_by_id(wn_arena *arena, const wn_table_layout *layout, uint32_t **indexes,
                                        winnow_error *err) {
    WN_NEW(*indexes, wn_partitions_next_id(layout) + 1, arena, err);
    for (uint32_t i = 0; i < layout->partition_count; i++) (*indexes)[layout->partitions[i].id] = i;
    return WINNOW_OK;
}

static bool has_ranges(const wn_table_layout *layout) { return layout->partition_method == WN_PARTITION_BY_RANGE; }

static const wn_partition_bound *upper_bound(const wn_table_layout *layout, const wn_partition *range) {
    return range->bounds + layout->partition_key_count;
}

winnow_status wn_partition_map_create(wn_arena *arena, const wn_table_layout *layout, const wn_partition_map **map,
                                      winnow_error *err) {
    wn_partition_map *created;
    WN_NEW(created, 1, arena, err);
    *created = (wn_partition_map){layout, .default_partition = WN_NO_PARTITION};
    for (uint32_t i = 0; i < layout->partition_count; i++) {
        const wn_partition *partition = &layout->partitions[i];
        if (wn_partition_is_default(partition)) created->default_partition = i;
        const uint32_t count = has_ranges(layout) ? WN_MIN(partition->bound_count, 1U) : partition->bound_count;
        for (uint32_t j = 0; j < count; j++) WN_PUSH(created->starts, arena, err, (start){&partition->bounds[j], i});
    }
    if (layout->partition_method == WN_PARTITION_BY_LIST && created->starts.count)
        qsort_r(created->starts.items, created->starts.count, sizeof(start), compare_starts, (void *)layout);
    *map = created;
    return WINNOW_OK;
}

static uint32_t count_starts_up_to(const wn_partition_map *map, const wn_partition_bound *key) {
    uint32_t low = 0;
    for (uint32_t high = map->starts.count; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (wn_partition_compare(map->layout, map->starts.items[middle].bound, key) <= 0) low = middle + 1;
        else high = middle;
    }
    return low;
}

uint32_t wn_partition_map_find(const wn_partition_map *map, const wn_partition_bound *key) {
    const wn_table_layout *layout = map->layout;
    for (uint32_t i = 0; has_ranges(layout) && i < layout->partition_key_count; i++) {
        if (key[i].datum.is_null) return map->default_partition;
    }
    const uint32_t count = count_starts_up_to(map, key);
    if (count == 0) return map->default_partition;
    const start found = map->starts.items[count - 1];
    const bool is_within =
        has_ranges(layout)
            ? wn_partition_compare(layout, key, upper_bound(layout, &layout->partitions[found.partition])) < 0
            : wn_partition_compare(layout, key, found.bound) == 0;
    return is_within ? found.partition : map->default_partition;
}

const wn_partition *wn_partition_map_find_overlap(const wn_partition_map *map, const wn_partition *added) {
    const wn_table_layout *layout = map->layout;
    if (wn_partition_is_default(added))
        return map->default_partition == WN_NO_PARTITION ? NULL : &layout->partitions[map->default_partition];
    for (uint32_t i = 0; i < (has_ranges(layout) ? 1 : added->bound_count); i++) {
        const uint32_t found = wn_partition_map_find(map, &added->bounds[i]);
        if (found != map->default_partition) return &layout->partitions[found];
    }
    const uint32_t next = has_ranges(layout) ? count_starts_up_to(map, added->bounds) : map->starts.count;
    if (next == map->starts.count) return NULL;
    const wn_partition *following = &layout->partitions[map->starts.items[next].partition];
    return wn_partition_compare(layout, following->bounds, upper_bound(layout, added)) < 0 ? following : NULL;
}

/* Of a table with one key. */
typedef struct {
    wn_value_probe probe;
    const wn_partition_map *map;
    uint32_t partition;
} partition_probe;

static bool may_hold(const wn_value_probe *probe, wn_value value) {
    const partition_probe *self = (const partition_probe *)probe;
    if (wn_type_layout(self->map->layout->partition_keys[0].type) == WN_LAYOUT_F64)
        value.real = wn_float_of_key((int64_t)value.integer);
    return wn_partition_map_find(self->map, &(wn_partition_bound){{value}}) == self->partition;
}

static wn_range all_keys(wn_type type) {
    const wn_layout layout = wn_type_layout(type);
    if (wn_layout_is_integer(layout)) return wn_type_range(type);
    if (layout == WN_LAYOUT_F64) return (wn_range){wn_float_key(-INFINITY), wn_float_key(NAN)};
    return WN_FULL_RANGE;
}

static wn_int128 key_of(wn_type type, wn_partition_bound bound) {
    if (bound.infinity) return bound.infinity == WN_MINVALUE ? all_keys(type).min : all_keys(type).max;
    return wn_synopsis_key(wn_type_layout(type), bound.datum.value);
}

/* A key is bounded only while those before it have one value. */
static void describe_range(const wn_table_layout *layout, const wn_partition *partition, wn_synopsis *synopses) {
    const wn_partition_bound *upper = upper_bound(layout, partition);
    bool is_bounded = true;
    for (uint32_t key = 0; key < layout->partition_key_count; key++) {
        const wn_type type = layout->partition_keys[key].type;
        synopses[key] = (wn_synopsis){.row_count = 1, .range = all_keys(type)};
        if (!is_bounded) continue;
        const wn_partition_bound lower = partition->bounds[key];
        const bool is_last = key + 1 == layout->partition_key_count || upper[key + 1].infinity == WN_MINVALUE;
        const bool excludes_end = is_last && !upper[key].infinity && wn_type_layout(type) != WN_LAYOUT_TEXT;
        synopses[key].range = (wn_range){key_of(type, lower), key_of(type, upper[key]) - excludes_end};
        is_bounded = !lower.infinity && !upper[key].infinity &&
                     wn_value_compare(wn_type_layout(type), lower.datum.value, upper[key].datum.value) == 0;
    }
}

static wn_synopsis describe_list(wn_type type, const wn_partition *partition) {
    const uint32_t null_count = partition->bounds[partition->bound_count - 1].datum.is_null;
    const uint32_t value_count = partition->bound_count - null_count;
    if (value_count == 0) return (wn_synopsis){1, 1, WN_EMPTY_RANGE};
    const wn_range range = {key_of(type, partition->bounds[0]), key_of(type, partition->bounds[value_count - 1])};
    return (wn_synopsis){partition->bound_count, null_count, range};
}

static void describe_default(const wn_partition_map *map, wn_synopsis *synopses) {
    const wn_table_layout *layout = map->layout;
    const bool takes_null =
        has_ranges(layout) ||
        wn_partition_map_find(map, &(wn_partition_bound){{.is_null = true}}) == map->default_partition;
    for (uint32_t key = 0; key < layout->partition_key_count; key++)
        synopses[key] = (wn_synopsis){2, takes_null, all_keys(layout->partition_keys[key].type)};
}

winnow_status wn_partition_map_describe(wn_arena *arena, const wn_partition_map *map, const wn_synopsis **synopses,
                                        winnow_error *err) {
    const wn_table_layout *layout = map->layout;
    const wn_type type = layout->partition_keys[0].type;
    /* An interval cannot be made from its order key. */
    const bool has_probes = layout->partition_key_count == 1 && wn_type_layout(type) != WN_LAYOUT_INTERVAL;
    wn_synopsis *next;
    partition_probe *probes;
    WN_NEW(next, (size_t)layout->partition_count * layout->partition_key_count, arena, err);
    WN_NEW(probes, layout->partition_count, arena, err);
    *synopses = next;
    for (uint32_t i = 0; i < layout->partition_count; i++, next += layout->partition_key_count) {
        const wn_partition *partition = &layout->partitions[i];
        if (wn_partition_is_default(partition)) describe_default(map, next);
        else if (has_ranges(layout)) describe_range(layout, partition, next);
        else *next = describe_list(type, partition);
        probes[i] = (partition_probe){{may_hold}, map, i};
        if (has_probes) next->probe = &probes[i].probe;
    }
    return WINNOW_OK;
}
