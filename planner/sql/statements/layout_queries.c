/* The queries that it takes to lay rows out: to route, sort, attach and check them. */
#include "planner/sql/layout_change.h"

#include "planner/sql/statements/change.h"
#include "planner/sql/statements/enforce.h"
#include "planner/sql/statements/layout.h"

winnow_status wn_bind_routing(wn_arena *arena, const wn_catalog *catalog, const wn_table *table,
                              const wn_expr *const **keys, winnow_error *err) {
    return wn_bind_partition_keys(&(wn_binder){arena, err, catalog}, &table->definition, keys);
}

static winnow_status give_columns(const wn_scope *scope, const wn_table *table, wn_plan *plan,
                                  const wn_expr *const *values, wn_query **query) {
    wn_binder *binder = scope->binder;
    wn_selection rows = {plan, .level = scope->level};
    for (uint32_t i = 0; i < table->definition.column_count; i++)
        WN_PUSH(rows.outputs, binder->arena, binder->err, (wn_output){table->definition.columns[i].name, values[i]});
    return wn_finish_query(binder, &rows, query);
}

winnow_status wn_bind_table_rows(wn_arena *arena, const wn_catalog *catalog, const wn_table *table, bool sorts,
                                 wn_query **query, winnow_error *err) {
    const wn_table_layout *layout = &table->definition.layout;
    wn_scope scope;
    wn_plan *plan;
    const wn_expr **values;
    WN_TRY(wn_binder_open((wn_binder){arena, err, catalog}, &scope));
    WN_TRY(wn_scan_values(&scope, table, &plan, &values, NULL));
    if (sorts) WN_TRY(wn_plan_push(scope.binder, WN_PLAN_SORT, &plan));
    for (uint32_t i = 0; sorts && i < layout->sort_key_count; i++) {
        const wn_index_key key = layout->sort_keys[i];
        WN_PUSH(plan->as.sort, arena, err, (wn_sort_key){values[key.column], key.descending, key.descending});
    }
    return give_columns(&scope, table, plan, values, query);
}

winnow_status wn_bind_attached_rows(wn_arena *arena, const wn_catalog *catalog, const wn_table *source,
                                    const wn_table *table, const wn_partition *partition, wn_query **query,
                                    winnow_error *err) {
    const wn_table_definition *definition = &table->definition;
    wn_scope scope;
    wn_change change;
    wn_change_builder builder;
    WN_TRY(wn_binder_open((wn_binder){arena, err, catalog}, &scope));
    WN_TRY(wn_change_start(&scope, WN_COMMAND_INSERT, table, NULL, &change, &builder));
    change.partition = partition;
    const wn_expr **given;
    WN_TRY(wn_scan_values(&builder.scope, source, &builder.plan, &given, NULL));
    WN_NEW(builder.new_values, definition->column_count, arena, err);
    for (uint32_t i = 0; i < definition->column_count; i++) {
        uint32_t found;
        WN_TRY(wn_find_table_column(scope.binder, &source->definition, definition->columns[i].name, WN_NO_POSITION,
                                    &found));
        builder.new_values[i] = given[found];
    }
    WN_TRY(wn_change_settle(&builder, (wn_steps){0}));
    return give_columns(&builder.scope, table, builder.plan, builder.new_values, query);
}

winnow_status wn_bind_default_check(wn_arena *arena, const wn_catalog *catalog, const wn_table *table,
                                    const wn_partition *added, wn_query **query, winnow_error *err) {
    const wn_table_layout *layout = &table->definition.layout;
    const char *message = wn_arena_printf(
        arena, "updated partition constraint for default partition \"%s\" would be violated by some row",
        layout->partitions[layout->partition_count - 1].name);
    wn_scope scope;
    wn_plan *plan;
    const wn_expr **values;
    WN_TRY(wn_binder_open((wn_binder){arena, err, catalog}, &scope));
    WN_TRY(wn_scan_values(&scope, table, &plan, &values, NULL));
    WN_TRY(wn_plan_push_partition(scope.binder, added, &plan));
    WN_TRY(wn_plan_push_failure(scope.binder, NULL, (wn_violation){"23514", message}, &plan));
    return give_columns(&scope, table, plan, values, query);
}
