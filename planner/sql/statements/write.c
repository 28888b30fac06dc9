/* INSERT and COPY FROM. */
#include "planner/sql/statements/change.h"

#include "planner/sql/query/with.h"
#include "planner/sql/statements/copy_parquet.h"
#include "planner/sql/statements/enforce.h"
#include "planner/sql/statements/layout.h"

winnow_status wn_find_table(const wn_scope *scope, const PgQuery__RangeVar *name, const char *action,
                            const wn_table **table) {
    if (wn_find_partition(scope->binder, name, table)) {
        return wn_fail(scope->binder->err, "0A000", name->location,
                       "cannot %s partition \"%s\" alone; name its table \"%s\"", action, name->relname,
                       (*table)->definition.name);
    }
    wn_catalog_entry entry;
    WN_TRY(wn_find_relation(scope, name, &entry));
    *table = entry.table;
    if (entry.table) return WINNOW_OK;
    return wn_fail(scope->binder->err, "42809", name->location, "cannot %s view \"%s\"", action, name->relname);
}

winnow_status wn_find_table_column(wn_binder *binder, const wn_table_definition *table, const char *name,
                                   int32_t position, uint32_t *index) {
    for (*index = 0; *index < table->column_count; (*index)++) {
        if (wn_name_is(table->columns[*index].name, name)) return WINNOW_OK;
    }
    wn_suggestion suggestion = {name};
    for (uint32_t i = 0; i < table->column_count; i++) wn_suggestion_consider(&suggestion, table->columns[i].name);
    return wn_fail_suggesting(&suggestion, binder->err, "42703", position,
                              "column \"%s\" of relation \"%s\" does not exist", name, table->name);
}

static winnow_status add_target(wn_binder *binder, const wn_table *table, const char *name, int32_t position,
                                wn_column_list *targets) {
    uint32_t index;
    WN_TRY(wn_find_table_column(binder, &table->definition, name, position, &index));
    if (wn_column_list_contains(*targets, index))
        return wn_fail(binder->err, "42701", position, "column \"%s\" specified more than once", name);
    WN_PUSH(*targets, binder->arena, binder->err, index);
    return WINNOW_OK;
}

/* The columns that a list of names stands for; an empty list stands for all. */
static winnow_status list_targets(wn_binder *binder, const wn_table *table, wn_nodes names, int32_t position,
                                  wn_column_list *targets) {
    for (uint32_t i = 0; names.count == 0 && i < table->definition.column_count; i++)
        WN_PUSH(*targets, binder->arena, binder->err, i);
    WN_EACH(node, names) {
        const PgQuery__ResTarget *target = WN_IS(*node, RES_TARGET) ? (*node)->res_target : NULL;
        const char *name = target ? target->name : (*node)->string->sval;
        if (target) position = target->location;
        if (target && target->n_indirection > 0)
            return wn_refuse(binder, position, "a subscript or a field of a value");
        WN_TRY(add_target(binder, table, name, position, targets));
    }
    return WINNOW_OK;
}

/* Without a list of columns, the last ones may be left out. */
static winnow_status check_width(wn_binder *binder, const PgQuery__InsertStmt *node, size_t width,
                                 size_t target_count) {
    if (width > target_count) {
        return wn_fail(binder->err, "42601", wn_node_position(node->select_stmt),
                       "INSERT has more expressions than target columns");
    }
    if (width >= node->n_cols) return WINNOW_OK;
    return wn_fail(binder->err, "42601", wn_node_position(node->cols[width]),
                   "INSERT has more target columns than expressions");
}

typedef struct {
    wn_cell_binder cells;
    wn_change_builder *builder;
    wn_column_list targets;
    bool overrides_identity;
} insertion;

static winnow_status assign_field(const insertion *insert, uint32_t field, const wn_expr **value) {
    wn_binder *binder = insert->builder->scope.binder;
    const wn_column_definition *column =
        &insert->builder->change->table->definition.columns[insert->targets.items[field]];
    if (column->identity.kind != WN_IDENTITY_ALWAYS || insert->overrides_identity)
        return wn_assign_to_column(binder, column, value);
    return wn_fail(binder->err, "428C9", (*value)->position,
                   "cannot insert a non-DEFAULT value into column \"%s\" without OVERRIDING SYSTEM VALUE",
                   column->name);
}

static winnow_status bind_cell(const wn_cell_binder *self, const wn_scope *scope, const wn_node *node, uint32_t field,
                               const wn_expr **cell) {
    const insertion *insert = (const insertion *)self;
    if (WN_IS(node, SET_TO_DEFAULT))
        return wn_change_default(insert->builder, scope, insert->targets.items[field], true, cell);
    WN_TRY(wn_bind_expr(scope, node, cell));
    return assign_field(insert, field, cell);
}

static winnow_status bind_source(const wn_scope *scope, const PgQuery__InsertStmt *node, const insertion *insert,
                                 wn_selection *source) {
    wn_binder *binder = scope->binder;
    *source = (wn_selection){0};
    insert->builder->has_one_row = !node->select_stmt;
    if (!node->select_stmt) return wn_plan_one_row(binder, &source->plan);
    const PgQuery__SelectStmt *select = node->select_stmt->select_stmt;
    if (select->n_values_lists > 0 && wn_is_bare_query(select)) {
        insert->builder->has_one_row = select->n_values_lists == 1;
        WN_TRY(check_width(binder, node, select->values_lists[0]->list->n_items, insert->targets.count));
        return wn_bind_values(scope, select, &insert->cells, source);
    }
    WN_TRY(wn_bind_select(scope, select, source));
    WN_TRY(check_width(binder, node, source->outputs.count, insert->targets.count));
    for (uint32_t i = 0; i < source->outputs.count; i++)
        WN_TRY(assign_field(insert, i, &source->outputs.items[i].expr));
    return WINNOW_OK;
}

/* The source's outputs fill the first targets, and defaults the other columns. */
static winnow_status complete_rows(wn_change_builder *builder, const uint32_t *targets, const wn_selection *source) {
    wn_binder *binder = builder->scope.binder;
    const uint32_t column_count = builder->change->table->definition.column_count;
    builder->plan = source->plan;
    WN_NEW(builder->new_values, column_count, binder->arena, binder->err);
    for (uint32_t i = 0; i < source->outputs.count; i++)
        builder->new_values[targets[i]] = source->outputs.items[i].expr;
    wn_steps steps = {0};
    const wn_scope scope = wn_scope_for_clause(&builder->scope, WN_CLAUSE_DEFAULT, &steps);
    for (uint32_t i = 0; i < column_count; i++) {
        if (!builder->new_values[i])
            WN_TRY(wn_change_default(builder, &scope, i, builder->has_one_row, &builder->new_values[i]));
    }
    return wn_change_settle(builder, steps);
}

winnow_status wn_bind_insert(const wn_scope *scope, const PgQuery__InsertStmt *node, wn_statement *statement) {
    wn_binder *binder = scope->binder;
    WN_REFUSE_ANY(binder, node,
                  {node->override == PG_QUERY__OVERRIDING_KIND__OVERRIDING_USER_VALUE, "OVERRIDING USER VALUE"});
    *statement = (wn_statement){WN_STATEMENT_CHANGE, node->relation->location};
    const wn_table *table;
    wn_change_builder builder;
    insertion insert = {{bind_cell}, &builder};
    insert.overrides_identity = node->override == PG_QUERY__OVERRIDING_KIND__OVERRIDING_SYSTEM_VALUE;
    const wn_partition *partition;
    WN_TRY(wn_find_table_or_partition(scope, node->relation, "insert into", &table, &partition));
    WN_TRY(list_targets(binder, table, WN_NODES(node, cols), statement->position, &insert.targets));
    wn_scope with = *scope;
    wn_selection source;
    WN_TRY(wn_with_begin(&with, node->with_clause));
    WN_TRY(wn_change_start(&with, WN_COMMAND_INSERT, table, node->relation, &statement->as.change, &builder));
    builder.change->partition = partition;
    WN_TRY(bind_source(&with, node, &insert, &source));
    WN_TRY(complete_rows(&builder, insert.targets.items, &source));
    if (node->on_conflict_clause) WN_TRY(wn_bind_on_conflict(&builder, node->on_conflict_clause));
    WN_TRY(wn_change_finish(&builder, WN_NODES(node, returning_list), 1));
    return wn_with_end(&with, scope);
}

winnow_status wn_bind_copy_parquet(const wn_scope *scope, const PgQuery__CopyStmt *node, wn_statement *statement) {
    *statement = (wn_statement){WN_STATEMENT_CHANGE, node->relation->location};
    const wn_table *table;
    const wn_partition *partition;
    wn_change_builder builder;
    wn_selection source;
    insertion insert = {.builder = &builder, .overrides_identity = true};
    WN_TRY(wn_find_table_or_partition(scope, node->relation, "copy to", &table, &partition));
    WN_TRY(list_targets(scope->binder, table, WN_NODES(node, attlist), node->relation->location, &insert.targets));
    WN_TRY(wn_change_start(scope, WN_COMMAND_INSERT, table, node->relation, &statement->as.change, &builder));
    builder.change->partition = partition;
    builder.change->is_copy = true;
    WN_TRY(
        wn_select_copied_columns(scope, node, &table->definition, insert.targets.items, insert.targets.count, &source));
    for (uint32_t i = 0; i < source.outputs.count; i++) WN_TRY(assign_field(&insert, i, &source.outputs.items[i].expr));
    WN_TRY(complete_rows(&builder, insert.targets.items, &source));
    return wn_change_finish(&builder, (wn_nodes){0}, 1);
}

winnow_status wn_bind_copied_rows(wn_arena *arena, const wn_catalog *catalog, const wn_copy_from *copy,
                                  const wn_relation *rows, uint64_t earlier_rows, struct wn_function_host *functions,
                                  const wn_change **change, winnow_error *err) {
    const wn_table_definition *definition = &copy->table->definition;
    const wn_table *table =
        wn_lookup_relation(catalog, wn_schema_name(definition->is_temporary), definition->name).table;
    wn_change *bound;
    wn_scope scope;
    wn_change_builder builder;
    wn_selection source;
    WN_NEW(bound, 1, arena, err);
    *change = bound;
    WN_TRY(wn_binder_open((wn_binder){arena, err, catalog, .functions = functions}, &scope));
    WN_TRY(wn_change_start(&scope, WN_COMMAND_INSERT, table, NULL, bound, &builder));
    bound->partition = copy->partition;
    builder.earlier_rows = earlier_rows;
    WN_TRY(wn_scan_given_rows(&builder.scope, rows, definition, copy->columns.items, &source));
    WN_TRY(complete_rows(&builder, copy->columns.items, &source));
    return wn_change_finish(&builder, (wn_nodes){0}, 0);
}

static bool needs_query(const wn_table_definition *table, wn_column_list targets) {
    uint32_t defaults = 0;
    for (uint32_t i = 0; i < table->column_count; i++)
        defaults += table->columns[i].default_sql || table->columns[i].identity.kind;
    WN_EACH(target, targets) defaults -= table->columns[*target].default_sql || table->columns[*target].identity.kind;
    for (uint32_t i = 0; i < table->constraint_count; i++) {
        if (table->constraints[i].kind == WN_CONSTRAINT_CHECK) return true;
    }
    return defaults > 0;
}

winnow_status wn_bind_load(wn_arena *arena, const wn_catalog *catalog, const wn_load_target *target, wn_copy_from *copy,
                           winnow_error *err) {
    const PgQuery__RangeVar name = {.catalogname = "",
                                    .schemaname = (char *)target->schema,
                                    .relname = (char *)target->table,
                                    .location = WN_NO_POSITION};
    wn_scope scope;
    wn_column_list targets = {0};
    *copy = (wn_copy_from){0};
    WN_TRY(wn_binder_open((wn_binder){arena, err, catalog}, &scope));
    WN_TRY(wn_find_table_or_partition(&scope, &name, "append to", &copy->table, &copy->partition));
    if (!target->columns) WN_TRY(list_targets(scope.binder, copy->table, (wn_nodes){0}, WN_NO_POSITION, &targets));
    for (uint32_t i = 0; target->columns && i < target->column_count; i++)
        WN_TRY(add_target(scope.binder, copy->table, target->columns[i], WN_NO_POSITION, &targets));
    copy->columns = targets;
    copy->needs_query = copy->partition || needs_query(&copy->table->definition, targets);
    return WINNOW_OK;
}

winnow_status wn_bind_copy_target(const wn_scope *scope, const PgQuery__CopyStmt *node, wn_copy_from *copy) {
    wn_binder *binder = scope->binder;
    wn_column_list targets = {0};
    WN_TRY(wn_find_table_or_partition(scope, node->relation, "copy to", &copy->table, &copy->partition));
    WN_TRY(list_targets(binder, copy->table, WN_NODES(node, attlist), node->relation->location, &targets));
    copy->columns = targets;
    copy->needs_query = copy->partition || needs_query(&copy->table->definition, targets);
    if (copy->needs_query)
        WN_TRY(wn_table_calls_unshippable(scope->binder, &copy->table->definition, &copy->is_serial));
    return WINNOW_OK;
}
