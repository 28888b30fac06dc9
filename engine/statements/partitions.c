/* A partition is some row groups of its table, so ATTACH and DETACH copy its rows. */
#include "engine/statements/partitions.h"

#include "core/evaluate.h"
#include "engine/statements/change.h"
#include "engine/statements/cluster.h"
#include "engine/statements/create.h"
#include "engine/statements/drop.h"
#include "engine/statements/query_insert.h"
#include "storage/layout.h"
#include "storage/partitions.h"

static winnow_status evaluate_bounds(const wn_run *run, const wn_layout_change *change, wn_partition *partition,
                                     winnow_error *err) {
    const wn_table_layout *layout = &change->table->definition.layout;
    const wn_evaluation evaluation = wn_run_evaluation(run, run->plan_arena);
    const bool is_range = layout->partition_method == WN_PARTITION_BY_RANGE;
    wn_partition_bound *bounds;
    WN_NEW(bounds, change->bounds.count, run->plan_arena, err);
    *partition = (wn_partition){change->name, .bound_count = change->bounds.count, bounds};
    for (uint32_t i = 0; i < change->bounds.count; i++) {
        const wn_written_bound *written = &change->bounds.items[i];
        bounds[i].infinity = written->infinity;
        if (written->value) WN_TRY(wn_evaluate_constant(&evaluation, written->value, &bounds[i].datum, err));
        if (is_range && bounds[i].datum.is_null)
            return wn_fail(err, "42P17", written->position, "cannot specify NULL in range bound");
    }
    if (!is_range) partition->bound_count = wn_partition_sort_values(layout, bounds, partition->bound_count);
    if (!is_range || wn_partition_is_default(partition) ||
        wn_partition_compare(layout, bounds, bounds + layout->partition_key_count) < 0)
        return WINNOW_OK;
    return wn_fail(err, "42P17", change->bounds.items->position, "empty range bound specified for partition \"%s\"",
                   change->name);
}

static winnow_status add_partition(const wn_run *run, const wn_layout_change *change, winnow_error *err) {
    const wn_table *table = wn_newest_table(run->transaction, change->table);
    const wn_table_layout *layout = &table->definition.layout;
    wn_partition added;
    const wn_partition_map *map;
    WN_TRY(evaluate_bounds(run, change, &added, err));
    WN_TRY(wn_partition_map_create(run->plan_arena, layout, &map, err));
    const wn_partition *other = wn_partition_map_find_overlap(map, &added);
    if (other) {
        return wn_fail(err, "42P17", change->bounds.count ? change->bounds.items->position : WN_NO_POSITION,
                       "partition \"%s\" %s partition \"%s\"", added.name,
                       wn_partition_is_default(other) ? "conflicts with existing default" : "would overlap",
                       other->name);
    }
    const wn_partition *last = layout->partition_count ? &layout->partitions[layout->partition_count - 1] : NULL;
    if (last && wn_partition_is_default(last)) {
        const wn_table *strays;
        wn_query *check;
        WN_TRY(wn_restrict_to_partition(run, table, last->id, &strays, err));
        WN_TRY(wn_bind_default_check(run->plan_arena, wn_transaction_catalog(run->transaction), strays, &added, &check,
                                     err));
        WN_TRY(wn_run_checks(run, (wn_query_list){&check, 1}, err));
    }
    return wn_transaction_add_partition(run->transaction, table, added, err);
}

static winnow_status create_partition(wn_run *run, const wn_layout_change *change, winnow_error *err) {
    wn_object existing;
    wn_run_set_tag(run, "CREATE TABLE");
    if (!wn_object_find_in(wn_transaction_catalog(run->transaction), change->table->definition.is_temporary,
                           change->name, &existing))
        return add_partition(run, change, err);
    if (!change->if_not_exists)
        return wn_fail(err, "42P07", WN_NO_POSITION, "relation \"%s\" already exists", change->name);
    wn_run_notice(run, "relation \"%s\" already exists, skipping", change->name);
    return WINNOW_OK;
}

/* The table that is dropped stays readable until the statement ends.  */
static winnow_status attach_partition(wn_run *run, const wn_layout_change *change, winnow_error *err) {
    const wn_object source = wn_object_of_entry((wn_catalog_entry){change->attached});
    if (change->attached->index_count || change->attached->definition.constraint_count) {
        wn_run_notice(run, "partition \"%s\" takes the constraints and indexes of \"%s\" in place of its own",
                      change->name, change->table->definition.name);
    }
    WN_TRY(wn_drop_object(run, &source, err));
    WN_TRY(add_partition(run, change, err));
    const wn_catalog *catalog = wn_transaction_catalog(run->transaction);
    const wn_table *table;
    const wn_partition *partition = wn_catalog_find_partition(catalog, source.is_temporary, change->name, &table);
    wn_query *query;
    WN_TRY(wn_bind_attached_rows(run->plan_arena, catalog, change->attached, table, partition, &query, err));
    WN_TRY(wn_insert_query(run, table, query, &(wn_query_insert){0}, err));
    return wn_check_foreign_keys(run, &(wn_change){.table = table, .adds_rows = true}, NULL, err);
}

/* As t_pkey becomes p_pkey. */
static winnow_status copy_index(const wn_run *run, const wn_table *from, const wn_table *to, wn_index_definition index,
                                bool is_bloom, winnow_error *err) {
    const size_t stem_bytes = strlen(from->definition.name);
    const bool has_stem = strncmp(index.name, from->definition.name, stem_bytes) == 0 && index.name[stem_bytes] == '_';
    WN_TRY_ALLOC(
        index.name,
        wn_arena_printf(run->plan_arena, "%s_%s", to->definition.name, index.name + (has_stem ? stem_bytes + 1 : 0)),
        err);
    return wn_create_key(run, to, &(wn_key){index, .is_bloom = is_bloom}, err);
}

static winnow_status detach_partition(wn_run *run, const wn_layout_change *change, winnow_error *err) {
    const wn_table *table = change->table;
    const wn_table_layout *layout = &table->definition.layout;
    const wn_table *rows;
    const wn_table *detached;
    wn_table_definition definition = table->definition;
    WN_TRY(wn_check_partition_unreferenced(run, table, change->partition, "detach", "23503", err));
    WN_TRY(wn_restrict_to_partition(run, table, change->partition->id, &rows, err));
    WN_TRY(wn_transaction_drop_partition(run->transaction, table, change->partition->id, err));
    definition.name = change->partition->name;
    definition.layout = (wn_table_layout){.sort_keys = layout->sort_keys, layout->sort_key_count};
    WN_TRY(wn_transaction_create_table(run->transaction, &definition, &detached, err));
    for (uint32_t i = 0; i < table->index_count; i++)
        WN_TRY(copy_index(run, table, detached, table->indexes[i], false, err));
    for (uint32_t i = 0; i < layout->bloom_index_count; i++)
        WN_TRY(copy_index(run, table, detached, layout->bloom_indexes[i], true, err));
    wn_query *query;
    WN_TRY(wn_bind_table_rows(run->plan_arena, wn_transaction_catalog(run->transaction), rows, false, &query, err));
    return wn_insert_query(run, detached, query, &(wn_query_insert){0}, err);
}

winnow_status wn_check_partition_unreferenced(const wn_run *run, const wn_table *table, const wn_partition *partition,
                                              const char *action, const char *sqlstate, winnow_error *err) {
    const wn_catalog *catalog = wn_transaction_catalog(run->transaction);
    const wn_table *rows;
    WN_TRY(wn_restrict_to_partition(run, table, partition->id, &rows, err));
    for (uint32_t i = 0; rows->row_count && i < wn_catalog_count(catalog); i++) {
        const wn_table *other = wn_catalog_at(catalog, i).table;
        if (!other || !other->row_count || other->definition.is_temporary != table->definition.is_temporary) continue;
        for (uint32_t k = 0; k < other->definition.constraint_count; k++) {
            const wn_constraint *key = &other->definition.constraints[k];
            if (!key->referenced_table || strcmp(key->referenced_table, table->definition.name) != 0) continue;
            return wn_fail(
                err, sqlstate, WN_NO_POSITION,
                "cannot %s partition \"%s\", because constraint \"%s\" on table \"%s\" may refer to its rows; "
                "delete them first",
                action, partition->name, key->name, other->definition.name);
        }
    }
    return WINNOW_OK;
}

winnow_status wn_run_layout_change(wn_run *run, const wn_layout_change *change, winnow_error *err) {
    wn_run_set_tag(run, "ALTER TABLE");
    switch (change->command) {
    case WN_CREATE_PARTITION: return create_partition(run, change, err);
    case WN_ATTACH_PARTITION: return attach_partition(run, change, err);
    case WN_DETACH_PARTITION: return detach_partition(run, change, err);
    case WN_RENAME_PARTITION:
        return wn_transaction_rename_partition(run->transaction, change->table, change->partition->id, change->name,
                                               err);
    case WN_CLUSTER: return wn_run_cluster(run, change, err);
    }
    WN_UNREACHABLE();
}
