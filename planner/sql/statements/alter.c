/* ALTER TABLE. Its commands are cut into tasks at once, and each task is bound to one step, or none, in its turn. */
#include "planner/sql/alteration.h"

#include "core/functions/quoting.h"
#include "planner/sql/statements/dependents.h"
#include "planner/sql/statements/enforce.h"
#include "planner/sql/statements/layout.h"
#include "planner/sql/statements/stored.h"

#define COMMAND(name) PG_QUERY__ALTER_TABLE_TYPE__AT_##name

typedef struct alterer alterer;

typedef struct {
    winnow_status (*bind)(alterer *alter);
    const PgQuery__AlterTableCmd *command;
    const PgQuery__Constraint *constraint;
    const char *column; /* That the command or the constraint is about. */
} task;

struct wn_alteration_state {
    const wn_file_access *files;
    struct wn_function_host *functions;
    const wn_parsed *parsed;
    int32_t position;
    WN_LIST(task) tasks;
    uint32_t next_task;
    bool needs_filling, needs_not_null; /* Of the column just added. */
};

struct alterer {
    wn_scope scope;
    wn_binder *binder;
    struct wn_alteration_state *state;
    task task;
    const wn_table *table;
    wn_alteration *step; /* Stays WN_ALTER_DONE when the task has nothing to do. */
};

#define fail(alter, sqlstate, ...) wn_fail((alter)->binder->err, sqlstate, (alter)->state->position, __VA_ARGS__)

static winnow_status find_column(alterer *alter, const char *name, uint32_t *index) {
    return wn_find_table_column(alter->binder, &alter->table->definition, name, alter->state->position, index);
}

static bool has_column(const wn_table *table, const char *name) {
    for (uint32_t i = 0; i < table->definition.column_count; i++) {
        if (wn_name_is(table->definition.columns[i].name, name)) return true;
    }
    return false;
}

/* Skips the rest of the command too. With IF [NOT] EXISTS the complaint is a notice, and otherwise an error. */
static winnow_status complain(alterer *alter, const char *sqlstate, const char *kind, const char *name,
                              const char *what) {
    struct wn_alteration_state *state = alter->state;
    const char *table = alter->table->definition.name;
    if (!alter->task.command || !alter->task.command->missing_ok)
        return fail(alter, sqlstate, "%s \"%s\" of relation \"%s\" %s", kind, name, table, what);
    while (state->next_task < state->tasks.count && state->tasks.items[state->next_task].command == alter->task.command)
        state->next_task++;
    alter->step->kind = WN_ALTER_SKIP;
    WN_TRY_ALLOC(
        alter->step->as.notice,
        wn_arena_printf(alter->binder->arena, "%s \"%s\" of relation \"%s\" %s, skipping", kind, name, table, what),
        alter->binder->err);
    return WINNOW_OK;
}

/* Makes the step a redefinition, with arrays that the caller may edit. */
static winnow_status redefine(alterer *alter, wn_column_definition **columns, wn_constraint **constraints) {
    wn_binder *binder = alter->binder;
    wn_table_definition definition = alter->table->definition;
    WN_NEW(*columns, definition.column_count, binder->arena, binder->err);
    WN_NEW(*constraints, definition.constraint_count, binder->arena, binder->err);
    for (uint32_t i = 0; i < definition.column_count; i++) (*columns)[i] = definition.columns[i];
    for (uint32_t i = 0; i < definition.constraint_count; i++) (*constraints)[i] = definition.constraints[i];
    definition.columns = *columns;
    definition.constraints = *constraints;
    alter->step->kind = WN_ALTER_REDEFINE;
    alter->step->as.definition = definition;
    return WINNOW_OK;
}

static winnow_status edit_column(alterer *alter, uint32_t *index, wn_column_definition **column) {
    wn_constraint *constraints;
    WN_TRY(find_column(alter, alter->task.column, index));
    WN_TRY(redefine(alter, column, &constraints));
    *column += *index;
    return WINNOW_OK;
}

static winnow_status add_column(alterer *alter) {
    struct wn_alteration_state *state = alter->state;
    const char *name = alter->task.column;
    if (has_column(alter->table, name)) return complain(alter, "42701", "column", name, "already exists");
    if (alter->table->definition.column_count == WN_MAX_TABLE_COLUMNS)
        return fail(alter, "54011", "tables can have at most %d columns", WN_MAX_TABLE_COLUMNS);
    WN_TRY(wn_check_dependent_views(alter->binder, alter->table, WN_ADDS_COLUMN, name, state->position));
    wn_new_column *added = &alter->step->as.new_column;
    WN_TRY(wn_bind_column_definition(&alter->scope, alter->task.command->def->column_def, &added->definition));
    wn_steps steps = {0};
    const wn_scope scope = wn_scope_for_clause(&alter->scope, WN_CLAUSE_DEFAULT, &steps);
    WN_TRY(wn_bind_default(&scope, &added->definition, state->position, &added->value));
    alter->step->kind = WN_ALTER_ADD_COLUMN;
    state->needs_filling = steps.count > 0 || wn_expr_is_volatile(added->value);
    state->needs_not_null = state->needs_filling && added->definition.not_null;
    if (!state->needs_filling) return WINNOW_OK;
    added->definition.not_null = false;
    return wn_make_null(alter->binder, added->definition.type, &added->value);
}

static winnow_status fill_column(alterer *alter) {
    if (!alter->state->needs_filling) return WINNOW_OK;
    wn_binder *binder = alter->binder;
    const wn_table_definition *table = &alter->table->definition;
    const char *name, *column, *sql;
    WN_TRY_ALLOC(name, wn_quote_name(binder->arena, table->name), binder->err);
    WN_TRY_ALLOC(column, wn_quote_name(binder->arena, alter->task.column), binder->err);
    WN_TRY_ALLOC(sql,
                 wn_arena_printf(binder->arena, "UPDATE %s.%s SET %s = DEFAULT", wn_schema_name(table->is_temporary),
                                 name, column),
                 binder->err);
    const wn_parsed *parsed;
    wn_statement update;
    WN_TRY(wn_parse_stored(binder->arena, sql, alter->state->position, &parsed, binder->err));
    WN_TRY(wn_bind_statement(&alter->scope, parsed->tree, &update));
    alter->step->kind = WN_ALTER_CHANGE_ROWS;
    alter->step->as.change = update.as.change;
    return WINNOW_OK;
}

static winnow_status set_not_null(alterer *alter) {
    uint32_t index;
    wn_column_definition *column;
    WN_TRY(edit_column(alter, &index, &column));
    if (!column->not_null) WN_TRY(wn_verify_not_null(alter->binder, alter->table, index, &alter->step->checks));
    column->not_null = true;
    return WINNOW_OK;
}

static winnow_status restore_not_null(alterer *alter) {
    return alter->state->needs_not_null ? set_not_null(alter) : WINNOW_OK;
}

static winnow_status fail_identity(alterer *alter) {
    return fail(alter, "42601", "column \"%s\" of relation \"%s\" is an identity column", alter->task.column,
                alter->table->definition.name);
}

static winnow_status drop_not_null(alterer *alter) {
    uint32_t index;
    wn_column_definition *column;
    WN_TRY(edit_column(alter, &index, &column));
    if (column->identity.kind) return fail_identity(alter);
    for (uint32_t i = 0; i < alter->table->index_count; i++) {
        const wn_index_definition *key = &alter->table->indexes[i];
        if (key->kind == WN_INDEX_PRIMARY_KEY && wn_index_has_column(key, index))
            return fail(alter, "42P16", "column \"%s\" is in a primary key", column->name);
    }
    column->not_null = false;
    return WINNOW_OK;
}

static winnow_status change_default(alterer *alter) {
    uint32_t index;
    wn_column_definition *column;
    WN_TRY(edit_column(alter, &index, &column));
    if (column->identity.kind) return fail_identity(alter);
    column->default_sql = NULL;
    const wn_node *value = alter->task.command->def;
    return value ? wn_set_default(&alter->scope, value, INT32_MAX, column) : WINNOW_OK;
}

static winnow_status fail_referenced(alterer *alter, const char *kind, const char *name, wn_reference reference) {
    return fail(alter, "2BP01",
                "cannot drop %s \"%s\" of table \"%s\", because constraint \"%s\" on table \"%s\" depends on it", kind,
                name, alter->table->definition.name, reference.constraint->name, reference.table->definition.name);
}

static bool cascades(const alterer *alter) {
    return alter->task.command->behavior == PG_QUERY__DROP_BEHAVIOR__DROP_CASCADE;
}

static winnow_status drop_column(alterer *alter) {
    const char *name = alter->task.column;
    if (!has_column(alter->table, name) && alter->task.command->missing_ok)
        return complain(alter, "42703", "column", name, "does not exist");
    uint32_t *index = &alter->step->as.dropped_column;
    WN_TRY(find_column(alter, name, index));
    if (alter->table->definition.column_count == 1)
        return wn_refuse(alter->binder, alter->state->position, "a table without columns");
    WN_TRY(wn_check_dependent_views(alter->binder, alter->table, WN_DROPS_COLUMN, name, alter->state->position));
    WN_TRY(wn_check_not_in_partition_key(alter->binder, &alter->table->definition, *index, alter->state->position));
    wn_references references = {0};
    if (!cascades(alter)) WN_TRY(wn_find_references(alter->binder, alter->table, &references));
    WN_EACH(reference, references) {
        const wn_constraint *key = reference->constraint;
        if (wn_column_list_contains((wn_column_list){(uint32_t *)key->referenced_columns, key->column_count}, *index))
            return fail_referenced(alter, "column", name, *reference);
    }
    alter->step->kind = WN_ALTER_DROP_COLUMN;
    return WINNOW_OK;
}

static winnow_status add_constraint(alterer *alter) {
    const wn_table *table = alter->table;
    wn_alteration *step = alter->step;
    wn_create_table draft;
    WN_TRY(wn_draft_of(alter->binder, table, &draft));
    WN_TRY(wn_bind_constraint(&alter->scope, alter->task.constraint, alter->task.column, &draft));
    if (draft.keys.count > table->index_count) {
        step->kind = WN_ALTER_CREATE_INDEX;
        step->as.key = draft.keys.items[table->index_count];
    }
    const uint32_t count = table->definition.constraint_count;
    if (draft.definition.constraint_count == count) return WINNOW_OK;
    step->kind = WN_ALTER_REDEFINE;
    step->as.definition = draft.definition;
    return wn_verify_constraint(alter->binder, table, &draft.definition.constraints[count], &step->checks);
}

static winnow_status drop_key(alterer *alter, const wn_index_definition *key) {
    wn_references references = {0};
    WN_TRY(wn_find_references(alter->binder, alter->table, &references));
    WN_EACH(reference, references) {
        const wn_constraint *foreign = reference->constraint;
        if (!wn_index_is_unique_on(key, foreign->referenced_columns, foreign->column_count)) continue;
        if (!cascades(alter)) return fail_referenced(alter, "constraint", key->name, *reference);
        return wn_refuse(alter->binder, alter->state->position, "DROP CONSTRAINT that cascades to a foreign key");
    }
    WN_TRY(wn_check_views_without_key(alter->binder, alter->table, key, alter->state->position));
    alter->step->kind = WN_ALTER_DROP_INDEX;
    alter->step->as.dropped_index = key->name;
    return WINNOW_OK;
}

static winnow_status drop_constraint(alterer *alter) {
    const char *name = alter->task.command->name;
    const wn_index_definition *key = wn_find_key_constraint(alter->table, name);
    if (key) return drop_key(alter, key);
    const uint32_t index = wn_find_constraint(&alter->table->definition, name);
    if (index == alter->table->definition.constraint_count)
        return complain(alter, "42704", "constraint", name, "does not exist");
    wn_column_definition *columns;
    wn_constraint *constraints;
    WN_TRY(redefine(alter, &columns, &constraints));
    const uint32_t count = --alter->step->as.definition.constraint_count;
    for (uint32_t i = index; i < count; i++) constraints[i] = constraints[i + 1];
    return WINNOW_OK;
}

static winnow_status rename_constraint(alterer *alter, const PgQuery__RenameStmt *node, wn_constraint *constraints) {
    if (wn_find_key_constraint(alter->table, node->subname))
        return wn_refuse(alter->binder, alter->state->position, "renaming a PRIMARY KEY or UNIQUE constraint");
    const uint32_t index = wn_find_constraint(&alter->table->definition, node->subname);
    const uint32_t count = alter->table->definition.constraint_count;
    if (index == count) return complain(alter, "42704", "constraint", node->subname, "does not exist");
    if (wn_find_constraint(&alter->table->definition, node->newname) < count ||
        wn_find_key_constraint(alter->table, node->newname))
        return complain(alter, "42710", "constraint", node->newname, "already exists");
    constraints[index].name = node->newname;
    return WINNOW_OK;
}

static winnow_status rename_part(alterer *alter) {
    wn_binder *binder = alter->binder;
    const PgQuery__RenameStmt *node = alter->state->parsed->tree->rename_stmt;
    const int32_t position = alter->state->position;
    wn_column_definition *columns;
    wn_constraint *constraints;
    WN_TRY(redefine(alter, &columns, &constraints));
    if (node->rename_type == PG_QUERY__OBJECT_TYPE__OBJECT_TABCONSTRAINT)
        return rename_constraint(alter, node, constraints);
    if (node->rename_type == PG_QUERY__OBJECT_TYPE__OBJECT_TABLE) {
        WN_TRY(wn_check_dependent_views(binder, alter->table, WN_RENAMES_TABLE, node->relation->relname, position));
        alter->step->as.definition.name = node->newname;
    } else {
        uint32_t index;
        WN_TRY(find_column(alter, node->subname, &index));
        if (has_column(alter->table, node->newname))
            return complain(alter, "42701", "column", node->newname, "already exists");
        WN_TRY(wn_check_dependent_views(binder, alter->table, WN_RENAMES_COLUMN, node->subname, position));
        WN_TRY(wn_check_dependent_views(binder, alter->table, WN_RENAMES_COLUMN, node->newname, position));
        columns[index].name = node->newname;
    }
    for (uint32_t i = 0; i < alter->table->definition.constraint_count; i++) {
        if (constraints[i].check_sql)
            WN_TRY(wn_rename_in_expression(binder, node->subname, node->newname, &constraints[i].check_sql));
    }
    return wn_rename_in_partition_keys(binder, node->subname, node->newname, &alter->step->as.definition);
}

static winnow_status change_options(alterer *alter) {
    const PgQuery__AlterTableCmd *command = alter->task.command;
    alter->step->kind = WN_ALTER_REDEFINE;
    alter->step->as.definition = alter->table->definition;
    return wn_bind_altered_options(&alter->scope, WN_NODES(command->def->list, items),
                                   command->subtype == COMMAND(ResetRelOptions), &alter->step->as.definition);
}

static winnow_status add_task(wn_binder *binder, struct wn_alteration_state *state, task added) {
    WN_PUSH(state->tasks, binder->arena, binder->err, added);
    return WINNOW_OK;
}

/* The columns of a primary key become NOT NULL first. */
static winnow_status plan_constraint(wn_binder *binder, struct wn_alteration_state *state, task model) {
    const wn_nodes keys = WN_NODES(model.constraint, keys);
    const bool is_primary = model.constraint->contype == PG_QUERY__CONSTR_TYPE__CONSTR_PRIMARY;
    for (uint32_t i = 0; is_primary && i < (model.column ? 1 : keys.count); i++) {
        const char *column = model.column ? model.column : wn_name_at(keys, i);
        WN_TRY(add_task(binder, state, (task){set_not_null, model.command, .column = column}));
    }
    return add_task(binder, state, model);
}

static winnow_status plan_new_column(wn_binder *binder, struct wn_alteration_state *state,
                                     const PgQuery__AlterTableCmd *command) {
    const PgQuery__ColumnDef *column = command->def->column_def;
    WN_TRY(add_task(binder, state, (task){add_column, command, .column = column->colname}));
    WN_TRY(add_task(binder, state, (task){fill_column, command, .column = column->colname}));
    WN_TRY(add_task(binder, state, (task){restore_not_null, command, .column = column->colname}));
    for (size_t i = 0; i < column->n_constraints; i++)
        WN_TRY(plan_constraint(binder, state,
                               (task){add_constraint, command, column->constraints[i]->constraint, column->colname}));
    return WINNOW_OK;
}

static winnow_status plan_command(wn_binder *binder, struct wn_alteration_state *state,
                                  const PgQuery__AlterTableCmd *command) {
    task simple = {NULL, command, .column = command->name};
    switch ((int)command->subtype) {
    case COMMAND(AddColumn): return plan_new_column(binder, state, command);
    case COMMAND(AddConstraint):
        return plan_constraint(binder, state, (task){add_constraint, command, command->def->constraint});
    case COMMAND(DropColumn): simple.bind = drop_column; break;
    case COMMAND(DropConstraint): simple.bind = drop_constraint; break;
    case COMMAND(ColumnDefault): simple.bind = change_default; break;
    case COMMAND(SetNotNull): simple.bind = set_not_null; break;
    case COMMAND(DropNotNull): simple.bind = drop_not_null; break;
    case COMMAND(SetRelOptions):
    case COMMAND(ResetRelOptions): simple.bind = change_options; break;
    case COMMAND(AlterColumnType): return wn_refuse(binder, state->position, "changing the type of a column");
    default: return wn_refuse(binder, state->position, "this form of ALTER TABLE");
    }
    return add_task(binder, state, simple);
}

static bool exists(const wn_binder *binder, const PgQuery__RangeVar *name) {
    wn_catalog_entry entry = wn_lookup_relation(binder->catalog, name->schemaname, name->relname);
    return entry.table || entry.view || wn_find_partition(binder, name, &entry.table);
}

static winnow_status start_alteration(const wn_scope *scope, const PgQuery__RangeVar *name, bool if_exists,
                                      wn_statement *statement) {
    wn_binder *binder = scope->binder;
    *statement = (wn_statement){WN_STATEMENT_ALTER_TABLE, name->location, .as.alter_table = {name->relname}};
    wn_alter_table *alter = &statement->as.alter_table;
    WN_NEW(alter->state, 1, binder->arena, binder->err);
    *alter->state = (struct wn_alteration_state){binder->files, binder->functions, binder->parsed, name->location};
    return if_exists && !exists(binder, name) ? WINNOW_OK : wn_find_table(scope, name, "alter", &alter->table);
}

winnow_status wn_bind_alter_table(const wn_scope *scope, const PgQuery__AlterTableStmt *node, wn_statement *statement) {
    WN_REFUSE_ANY(scope->binder, node,
                  {node->objtype != PG_QUERY__OBJECT_TYPE__OBJECT_TABLE, "altering anything but a table"});
    const PgQuery__AlterTableType first = node->cmds[0]->alter_table_cmd->subtype;
    if (first == COMMAND(AttachPartition) || first == COMMAND(DetachPartition)) {
        if (!node->missing_ok || exists(scope->binder, node->relation))
            return wn_bind_partition_command(scope, node, statement);
        return start_alteration(scope, node->relation, true, statement);
    }
    WN_TRY(start_alteration(scope, node->relation, node->missing_ok, statement));
    for (size_t i = 0; i < node->n_cmds; i++)
        WN_TRY(plan_command(scope->binder, statement->as.alter_table.state, node->cmds[i]->alter_table_cmd));
    return WINNOW_OK;
}

winnow_status wn_bind_rename(const wn_scope *scope, const PgQuery__RenameStmt *node, wn_statement *statement) {
    const bool is_of_table = node->rename_type == PG_QUERY__OBJECT_TYPE__OBJECT_TABLE ||
                             node->rename_type == PG_QUERY__OBJECT_TYPE__OBJECT_TABCONSTRAINT ||
                             (node->rename_type == PG_QUERY__OBJECT_TYPE__OBJECT_COLUMN &&
                              node->relation_type == PG_QUERY__OBJECT_TYPE__OBJECT_TABLE);
    WN_REFUSE_ANY(scope->binder, node, {!is_of_table, "renaming anything but a table, its columns or its constraints"});
    const wn_table *parent;
    if (node->rename_type == PG_QUERY__OBJECT_TYPE__OBJECT_TABLE &&
        wn_find_partition(scope->binder, node->relation, &parent))
        return wn_bind_partition_rename(scope, node, statement);
    WN_TRY(start_alteration(scope, node->relation, node->missing_ok, statement));
    return add_task(scope->binder, statement->as.alter_table.state, (task){rename_part});
}

winnow_status wn_bind_alteration(wn_arena *arena, const wn_catalog *catalog, const wn_alter_table *alter,
                                 wn_alteration *step, winnow_error *err) {
    struct wn_alteration_state *state = alter->state;
    *step = (wn_alteration){WN_ALTER_DONE};
    while (alter->table && step->kind == WN_ALTER_DONE && state->next_task < state->tasks.count) {
        alterer current = {.state = state, state->tasks.items[state->next_task++], .step = step};
        current.table =
            wn_lookup_relation(catalog, wn_schema_name(alter->table->definition.is_temporary), alter->name).table;
        step->table = current.table;
        WN_TRY(wn_binder_open(
            (wn_binder){arena, err, catalog, state->parsed, .files = state->files, .functions = state->functions},
            &current.scope));
        current.binder = current.scope.binder;
        WN_TRY(current.task.bind(&current));
    }
    return WINNOW_OK;
}
