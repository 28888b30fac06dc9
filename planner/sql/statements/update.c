/* UPDATE, DELETE and TRUNCATE. */
#include "planner/sql/statements/change.h"

#include "planner/sql/query/condition.h"
#include "planner/sql/query/from.h"
#include "planner/sql/query/with.h"
#include "planner/sql/statements/enforce.h"
#include "planner/sql/statements/layout.h"

/* What the two statements have in common. */
typedef struct {
    wn_command command;
    const PgQuery__RangeVar *relation;
    const PgQuery__WithClause *with;
    wn_nodes assignments, from;
    const wn_node *where;
    wn_nodes returning;
} clauses;

/* A row of the table that joins several others is affected once, by any one of them. */
static winnow_status find_rows(wn_change_builder *builder, const clauses *written) {
    wn_scope *scope = &builder->scope;
    wn_binder *binder = scope->binder;
    const wn_table *table = builder->change->table;
    wn_from_side target = {.end_item = 1, .first_column = binder->origins.count};
    WN_TRY(wn_scan_values(scope, table, &target.plan, &builder->old_values, &builder->row_id));
    if (builder->change->partition) WN_TRY(wn_plan_push_partition(binder, builder->change->partition, &target.plan));
    WN_TRY(wn_add_row_item(scope, &table->definition, builder->name, builder->old_values));
    WN_TRY(wn_join_from_list(scope, written->from, &target));
    builder->plan = target.plan;
    scope->end_item = scope->level->items.count;
    wn_conjuncts where = {0};
    WN_TRY(wn_bind_conjuncts(scope, WN_CLAUSE_WHERE, written->where, &where));
    WN_TRY(wn_plan_push_conjuncts(binder, where, &builder->plan));
    if (written->from.count == 0) return WINNOW_OK;
    const wn_expr *is_first;
    WN_TRY(wn_plan_push_is_first(binder, scope->level, (wn_expr_list){&builder->row_id, 1}, (wn_sort_key_list){0},
                                 &builder->plan, &is_first));
    return wn_plan_push_condition(binder, is_first, &builder->plan);
}

static bool assigns_key(const wn_change *change, const wn_index_key *keys, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (change->may_differ[keys[i].column]) return true;
    }
    return false;
}

static winnow_status decide_in_place(wn_binder *binder, wn_change *change) {
    const wn_table *table = change->table;
    const wn_table_layout *layout = &table->definition.layout;
    wn_column_list partitioning = {0};
    WN_TRY(wn_find_partitioning_columns(binder, &table->definition, &partitioning));
    bool moves_rows = assigns_key(change, layout->sort_keys, layout->sort_key_count);
    for (uint32_t i = 0; i < table->index_count; i++)
        moves_rows |= assigns_key(change, table->indexes[i].keys, table->indexes[i].key_count);
    WN_EACH(column, partitioning) moves_rows |= change->may_differ[*column];
    change->is_in_place = !moves_rows;
    return WINNOW_OK;
}

static winnow_status assign(wn_change_builder *builder, wn_nodes assignments) {
    const uint32_t column_count = builder->change->table->definition.column_count;
    wn_steps steps = {0};
    const wn_scope scope = wn_scope_for_clause(&builder->scope, WN_CLAUSE_UPDATE, &steps);
    WN_TRY(wn_change_assign(builder, &scope, assignments, &builder->new_values));
    for (uint32_t i = 0; i < column_count; i++) {
        if (!builder->new_values[i]) builder->new_values[i] = builder->old_values[i];
    }
    WN_TRY(decide_in_place(scope.binder, builder->change));
    return wn_change_settle(builder, steps);
}

static winnow_status bind_clauses(const wn_scope *scope, clauses written, wn_statement *statement) {
    const bool is_update = written.command == WN_COMMAND_UPDATE;
    *statement = (wn_statement){WN_STATEMENT_CHANGE, written.relation->location};
    const wn_table *table;
    const wn_partition *partition;
    WN_TRY(
        wn_find_table_or_partition(scope, written.relation, is_update ? "update" : "delete from", &table, &partition));
    if (!partition) WN_TRY(wn_refuse_only(scope->binder, written.relation, table));
    wn_scope with = *scope;
    wn_change_builder builder;
    WN_TRY(wn_with_begin(&with, written.with));
    WN_TRY(wn_change_start(&with, written.command, table, written.relation, &statement->as.change, &builder));
    builder.change->partition = partition;
    WN_TRY(find_rows(&builder, &written));
    if (is_update) WN_TRY(assign(&builder, written.assignments));
    WN_TRY(wn_change_finish(&builder, written.returning, builder.scope.end_item));
    return wn_with_end(&with, scope);
}

winnow_status wn_bind_update(const wn_scope *scope, const PgQuery__UpdateStmt *node, wn_statement *statement) {
    const clauses written = {WN_COMMAND_UPDATE,
                             node->relation,
                             node->with_clause,
                             WN_NODES(node, target_list),
                             WN_NODES(node, from_clause),
                             node->where_clause,
                             WN_NODES(node, returning_list)};
    return bind_clauses(scope, written, statement);
}

winnow_status wn_bind_delete(const wn_scope *scope, const PgQuery__DeleteStmt *node, wn_statement *statement) {
    const clauses written = {WN_COMMAND_DELETE,  node->relation,
                             node->with_clause,  .from = WN_NODES(node, using_clause),
                             node->where_clause, WN_NODES(node, returning_list)};
    return bind_clauses(scope, written, statement);
}

static bool is_listed(wn_truncate *truncate, const wn_table *table) {
    WN_EACH(listed, truncate->tables) {
        if (*listed == table) return true;
    }
    return false;
}

winnow_status wn_bind_truncate(const wn_scope *scope, const PgQuery__TruncateStmt *node, wn_statement *statement) {
    wn_binder *binder = scope->binder;
    *statement = (wn_statement){WN_STATEMENT_TRUNCATE, node->relations[0]->range_var->location};
    wn_truncate *truncate = &statement->as.truncate;
    *truncate = (wn_truncate){.restarts_identity = node->restart_seqs};
    for (size_t i = 0; i < node->n_relations; i++) {
        const wn_table *table;
        const wn_partition *partition;
        WN_TRY(wn_find_table_or_partition(scope, node->relations[i]->range_var, "truncate", &table, &partition));
        if (!partition) WN_TRY(wn_refuse_only(binder, node->relations[i]->range_var, table));
        if (partition)
            WN_PUSH(truncate->partitions, binder->arena, binder->err, (wn_named_partition){table, partition});
        else if (!is_listed(truncate, table)) WN_PUSH(truncate->tables, binder->arena, binder->err, table);
    }
    for (uint32_t i = 0; i < truncate->tables.count; i++) {
        wn_references references = {0};
        WN_TRY(wn_find_references(binder, truncate->tables.items[i], &references));
        WN_EACH(reference, references) {
            if (is_listed(truncate, reference->table)) continue;
            if (node->behavior != PG_QUERY__DROP_BEHAVIOR__DROP_CASCADE) {
                return wn_fail(binder->err, "0A000", statement->position,
                               "cannot truncate a table referenced in a foreign key constraint: truncate table \"%s\" "
                               "too, or use CASCADE",
                               reference->table->definition.name);
            }
            WN_PUSH(truncate->tables, binder->arena, binder->err, reference->table);
        }
    }
    return WINNOW_OK;
}
