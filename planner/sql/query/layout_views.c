/* The views that show how tables are stored: one row for each column, and one for each partition. */
#include "planner/sql/query/system_view.h"

#include "storage/layout.h"
#include "storage/partitions.h"

#include <math.h>

static const wn_column_info storage_columns[] = {
    {"table_schema", {WINNOW_TEXT}},
    {"table_name", {WINNOW_TEXT}},
    {"column_name", {WINNOW_TEXT}},
    {"ordinal_position", {WINNOW_INTEGER}},
    {"encodings", {WINNOW_TEXT}},
    {"blocks", {WINNOW_BIGINT}},
    {"size_bytes", {WINNOW_BIGINT}},
    {"bloom_bytes", {WINNOW_BIGINT}},
    {"sort_key_position", {WINNOW_INTEGER}},
    {"clustering", {WINNOW_DOUBLE}},
    {"blocks_per_value", {WINNOW_DOUBLE}},
};

static int64_t sort_key_position(const wn_table_layout *layout, uint32_t column) {
    for (uint32_t i = 0; i < layout->sort_key_count; i++) {
        if (layout->sort_keys[i].column == column) return i + 1;
    }
    return WN_NO_NUMBER;
}

static winnow_status add_storage_rows(wn_view_builder *view, wn_catalog_entry entry) {
    const wn_table *table = entry.table;
    for (uint32_t i = 0; table && i < table->definition.column_count; i++) {
        wn_column_report report;
        WN_TRY(wn_table_report_column(view->binder->arena, table, i, &report, view->binder->err));
        const wn_view_cell row[] = {
            {wn_schema_name(table->definition.is_temporary)},
            {table->definition.name},
            {table->definition.columns[i].name},
            {.number = i + 1},
            {report.encodings},
            {.number = table->row_group_count},
            {.number = (int64_t)report.size_bytes},
            {.number = (int64_t)report.bloom_bytes},
            {.number = sort_key_position(&table->definition.layout, i)},
            {.real = round(report.clustering * 1000) / 1000},
            {.real = round(report.blocks_per_value * 10) / 10},
        };
        WN_TRY(wn_view_add_row(view, row, WN_COUNT_OF(row)));
    }
    return WINNOW_OK;
}

const wn_system_view wn_column_storage_view = {"column_storage", storage_columns, WN_COUNT_OF(storage_columns),
                                               add_storage_rows};

static const wn_column_info partition_columns[] = {
    {"table_schema", {WINNOW_TEXT}},        {"table_name", {WINNOW_TEXT}},    {"partition_name", {WINNOW_TEXT}},
    {"ordinal_position", {WINNOW_INTEGER}}, {"partition_key", {WINNOW_TEXT}}, {"partition_bound", {WINNOW_TEXT}},
    {"row_count", {WINNOW_BIGINT}},         {"row_groups", {WINNOW_BIGINT}},  {"size_bytes", {WINNOW_BIGINT}},
};

static winnow_status spell_bound(wn_binder *binder, const wn_table_layout *layout, const wn_partition *partition,
                                 const char **text) {
    *text = "DEFAULT";
    if (wn_partition_is_default(partition)) return WINNOW_OK;
    const bool is_range = layout->partition_method == WN_PARTITION_BY_RANGE;
    const uint32_t count = is_range ? layout->partition_key_count : partition->bound_count;
    const char *first;
    const char *second = "";
    WN_TRY(wn_partition_bounds_spell(binder->arena, layout, partition->bounds, count, &first, binder->err));
    if (is_range)
        WN_TRY(
            wn_partition_bounds_spell(binder->arena, layout, partition->bounds + count, count, &second, binder->err));
    WN_TRY_ALLOC(*text,
                 wn_arena_printf(binder->arena, "FOR VALUES %s %s%s%s", is_range ? "FROM" : "IN", first,
                                 is_range ? " TO " : "", second),
                 binder->err);
    return WINNOW_OK;
}

static winnow_status add_partition_rows(wn_view_builder *view, wn_catalog_entry entry) {
    static const char *const methods[] = {
        [WN_PARTITION_BY_RANGE] = "RANGE", [WN_PARTITION_BY_LIST] = "LIST", [WN_PARTITION_BY_VALUE] = "VALUE"};
    wn_binder *binder = view->binder;
    const wn_table *table = entry.table;
    if (!table || !table->row_group_partitions) return WINNOW_OK;
    const wn_table_layout *layout = &table->definition.layout;
    const char *key;
    WN_TRY(wn_partition_keys_spell(binder->arena, layout, &key, binder->err));
    WN_TRY_ALLOC(key, wn_arena_printf(binder->arena, "%s %s", methods[layout->partition_method], key), binder->err);
    struct {
        int64_t rows, groups, bytes;
    } *totals;
    WN_NEW(totals, layout->partition_count, binder->arena, binder->err);
    uint64_t *sizes_bytes;
    WN_NEW_RAW(sizes_bytes, table->row_group_count, binder->arena, binder->err);
    wn_row_groups_measure(table, sizes_bytes);
    for (uint32_t group = 0; group < table->row_group_count; group++) {
        const uint32_t partition = table->row_group_partitions[group];
        totals[partition].rows += (int64_t)wn_row_group_live_rows(table, group);
        totals[partition].bytes += (int64_t)sizes_bytes[group];
        totals[partition].groups++;
    }
    for (uint32_t i = 0; i < layout->partition_count; i++) {
        const char *bound;
        WN_TRY(spell_bound(binder, layout, &layout->partitions[i], &bound));
        const wn_view_cell row[] = {
            {wn_schema_name(table->definition.is_temporary)},
            {table->definition.name},
            {layout->partitions[i].name},
            {.number = i + 1},
            {key},
            {bound},
            {.number = totals[i].rows},
            {.number = totals[i].groups},
            {.number = totals[i].bytes},
        };
        WN_TRY(wn_view_add_row(view, row, WN_COUNT_OF(row)));
    }
    return WINNOW_OK;
}

const wn_system_view wn_partitions_view = {"partitions", partition_columns, WN_COUNT_OF(partition_columns),
                                           add_partition_rows};
