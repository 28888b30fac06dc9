/* PARTITION OF, ATTACH, DETACH and CLUSTER. Bounds are left as expressions, for the caller to evaluate and compare. */
#include "planner/sql/statements/layout.h"

#include "planner/sql/statements/change.h"
#include "planner/sql/statements/dependents.h"
#include "storage/layout.h"

static wn_layout_change *start_change(wn_layout_command command, int32_t position, wn_statement *statement) {
    *statement = (wn_statement){WN_STATEMENT_CHANGE_LAYOUT, position, .as.layout_change = {command}};
    return &statement->as.layout_change;
}

static wn_infinity infinity_of(const wn_node *node) {
    if (!WN_IS(node, COLUMN_REF) || node->column_ref->n_fields != 1 || !WN_IS(node->column_ref->fields[0], STRING))
        return WN_FINITE;
    const char *name = node->column_ref->fields[0]->string->sval;
    return wn_name_is(name, "minvalue") ? WN_MINVALUE : wn_name_is(name, "maxvalue") ? WN_MAXVALUE : WN_FINITE;
}

static winnow_status add_bound(const wn_scope *scope, const wn_node *node, uint32_t key, wn_infinity infinity,
                               wn_layout_change *change) {
    wn_binder *binder = scope->binder;
    const wn_partition_key *defined = &change->table->definition.layout.partition_keys[key];
    wn_written_bound bound = {NULL, infinity, wn_node_position(node)};
    if (!infinity) {
        wn_steps steps = {0};
        const wn_scope constant = wn_scope_for_clause(scope, WN_CLAUSE_PARTITION_BOUND, &steps);
        WN_TRY(wn_bind_expr(&constant, node, &bound.value));
        WN_TRY(wn_assign_to_column(binder, &(wn_column_definition){defined->sql, defined->type}, &bound.value));
        if (steps.count > 0) return wn_refuse(binder, bound.position, "this kind of expression as a partition bound");
    }
    WN_PUSH(change->bounds, binder->arena, binder->err, bound);
    return WINNOW_OK;
}

static winnow_status add_range_bound(const wn_scope *scope, wn_nodes values, const char *clause, int32_t position,
                                     wn_layout_change *change) {
    winnow_error *err = scope->binder->err;
    if (values.count != change->table->definition.layout.partition_key_count)
        return wn_fail(err, "42P16", position, "%s must specify exactly one value per partitioning column", clause);
    for (uint32_t key = 0; key < values.count; key++) {
        const wn_infinity earlier = key ? infinity_of(values.items[key - 1]) : WN_FINITE;
        const wn_infinity infinity = infinity_of(values.items[key]);
        if (earlier && infinity != earlier) {
            const char *word = earlier == WN_MINVALUE ? "MINVALUE" : "MAXVALUE";
            return wn_fail(err, "42804", wn_node_position(values.items[key]),
                           "every bound following %s must also be %s", word, word);
        }
        WN_TRY(add_bound(scope, values.items[key], key, infinity, change));
    }
    return WINNOW_OK;
}

static winnow_status bind_bounds(const wn_scope *scope, const PgQuery__PartitionBoundSpec *node,
                                 wn_layout_change *change) {
    const bool is_range = change->table->definition.layout.partition_method == WN_PARTITION_BY_RANGE;
    scope->binder->parameters = NULL;
    if (node->is_default) return WINNOW_OK;
    if (*node->strategy != (is_range ? 'r' : 'l')) {
        return wn_fail(scope->binder->err, "42P16", node->location, "invalid bound specification for a %s partition",
                       is_range ? "range" : "list");
    }
    for (size_t i = 0; i < node->n_listdatums; i++) WN_TRY(add_bound(scope, node->listdatums[i], 0, WN_FINITE, change));
    if (!is_range) return WINNOW_OK;
    WN_TRY(add_range_bound(scope, WN_NODES(node, lowerdatums), "FROM", node->location, change));
    return add_range_bound(scope, WN_NODES(node, upperdatums), "TO", node->location, change);
}

static winnow_status find_parent(const wn_scope *scope, const PgQuery__RangeVar *name, const wn_table **table) {
    const wn_partition *partition;
    WN_TRY(wn_find_table_or_partition(scope, name, "partition", table, &partition));
    const wn_partition_method method = partition ? WN_PARTITION_NONE : (*table)->definition.layout.partition_method;
    if (method == WN_PARTITION_NONE)
        return wn_fail(scope->binder->err, "42P17", name->location, "\"%s\" is not partitioned", name->relname);
    if (method != WN_PARTITION_BY_VALUE) return WINNOW_OK;
    return wn_fail(scope->binder->err, "42809", name->location,
                   "table \"%s\" has the option partition_by, so its partitions come and go with its rows",
                   name->relname);
}

static winnow_status check_persistence(wn_binder *binder, const wn_table *table, bool is_temporary, int32_t position) {
    if (is_temporary == table->definition.is_temporary) return WINNOW_OK;
    return wn_fail(binder->err, "42809", position, "a %s relation cannot be a partition of %s relation \"%s\"",
                   is_temporary ? "temporary" : "permanent", is_temporary ? "permanent" : "temporary",
                   table->definition.name);
}

winnow_status wn_bind_create_partition(const wn_scope *scope, const PgQuery__CreateStmt *node, bool is_temporary,
                                       wn_statement *statement) {
    wn_binder *binder = scope->binder;
    WN_REFUSE_ANY(binder, node, {node->partspec, "partitioning a partition"},
                  {node->n_table_elts > 0, "a default or constraint on one partition"},
                  {node->n_options > 0, "WITH on one partition"},
                  {binder->parsed->replaces_table, "OR REPLACE for a partition"});
    wn_layout_change *change = start_change(WN_CREATE_PARTITION, node->relation->location, statement);
    change->name = node->relation->relname;
    change->if_not_exists = node->if_not_exists;
    WN_TRY(find_parent(scope, node->inh_relations[0]->range_var, &change->table));
    WN_TRY(check_persistence(binder, change->table, is_temporary, statement->position));
    return bind_bounds(scope, node->partbound, change);
}

static winnow_status check_attachable(wn_binder *binder, const wn_table_definition *table,
                                      const wn_table_definition *attached, int32_t position) {
    if (attached->layout.partition_method != WN_PARTITION_NONE)
        return wn_refuse(binder, position, "partitioning a partition");
    bool matches = attached->column_count == table->column_count;
    for (uint32_t i = 0; matches && i < table->column_count; i++) {
        uint32_t found = 0;
        while (found < attached->column_count && !wn_name_is(attached->columns[found].name, table->columns[i].name))
            found++;
        matches =
            found < attached->column_count && wn_type_equal(attached->columns[found].type, table->columns[i].type);
    }
    if (matches) return WINNOW_OK;
    return wn_fail(binder->err, "42804", position, "table \"%s\" must have the columns and types of table \"%s\"",
                   attached->name, table->name);
}

winnow_status wn_bind_partition_command(const wn_scope *scope, const PgQuery__AlterTableStmt *node,
                                        wn_statement *statement) {
    wn_binder *binder = scope->binder;
    const PgQuery__PartitionCmd *command = node->cmds[0]->alter_table_cmd->def->partition_cmd;
    const PgQuery__RangeVar *name = command->name;
    WN_REFUSE_ANY(binder, node, {command->concurrent, "CONCURRENTLY"});
    wn_layout_change *change =
        start_change(command->bound ? WN_ATTACH_PARTITION : WN_DETACH_PARTITION, name->location, statement);
    const wn_table *named;
    change->name = name->relname;
    WN_TRY(find_parent(scope, node->relation, &change->table));
    WN_TRY(wn_find_table_or_partition(scope, name, "attach or detach", &named, &change->partition));
    if (!command->bound) {
        if (change->partition && named == change->table) return WINNOW_OK;
        return wn_fail(binder->err, "42P01", name->location, "relation \"%s\" is not a partition of relation \"%s\"",
                       name->relname, change->table->definition.name);
    }
    if (change->partition)
        return wn_fail(binder->err, "42809", name->location, "\"%s\" is already a partition", name->relname);
    change->attached = named;
    WN_TRY(check_persistence(binder, change->table, named->definition.is_temporary, name->location));
    WN_TRY(check_attachable(binder, &change->table->definition, &named->definition, name->location));
    return bind_bounds(scope, command->bound, change);
}

winnow_status wn_bind_partition_rename(const wn_scope *scope, const PgQuery__RenameStmt *node,
                                       wn_statement *statement) {
    wn_binder *binder = scope->binder;
    wn_layout_change *change = start_change(WN_RENAME_PARTITION, node->relation->location, statement);
    change->name = node->newname;
    change->partition = wn_find_partition(binder, node->relation, &change->table);
    const wn_table alone = {{change->partition->name, .is_temporary = change->table->definition.is_temporary}};
    return wn_check_dependent_views(binder, &alone, WN_RENAMES_TABLE, change->partition->name, statement->position);
}

winnow_status wn_bind_cluster(const wn_scope *scope, const PgQuery__ClusterStmt *node, wn_statement *statement) {
    wn_binder *binder = scope->binder;
    const PgQuery__RangeVar *name = node->relation;
    WN_REFUSE_ANY(binder, node, {node->n_params > 0, "an option of CLUSTER"});
    wn_layout_change *change = start_change(WN_CLUSTER, name ? name->location : WN_NO_POSITION, statement);
    if (!name) return WINNOW_OK;
    WN_TRY(wn_find_table_or_partition(scope, name, "cluster", &change->table, &change->partition));
    const char *table_name = change->table->definition.name;
    if (!*node->indexname) {
        if (change->table->definition.layout.sort_key_count) return WINNOW_OK;
        return wn_fail(binder->err, "42704", name->location,
                       "table \"%s\" has no sort key; give it one with ALTER TABLE ... SET (sort_key = '...')",
                       table_name);
    }
    const wn_index_definition *index = wn_table_find_index(change->table, node->indexname);
    if (!index) {
        return wn_fail(binder->err, "42704", name->location, "index \"%s\" for table \"%s\" does not exist",
                       node->indexname, table_name);
    }
    change->sort_keys = index->keys;
    change->sort_key_count = index->key_count;
    return WINNOW_OK;
}
