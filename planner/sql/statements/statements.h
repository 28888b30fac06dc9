/* The binder of each kind of statement. The scope is the statement's outermost, in which no column is visible. */
#pragma once

#include "planner/sql/query/relation.h"

enum { WN_MAX_TABLE_COLUMNS = 1600 };

/* The outermost scope of a new binder, for a query of its own. Of the model it takes the arena, the error, the catalog,
 * the statement, its parameters, and what it may use of files and functions. */
winnow_status wn_binder_open(wn_binder model, wn_scope *scope);
/* Makes the selection the binder's query, and gives that. */
winnow_status wn_finish_query(wn_binder *binder, wn_selection *selection, wn_query **query);
winnow_status wn_bind_statement(const wn_scope *scope, const wn_node *node, wn_statement *statement);

/* write.c */

/* `action` completes "cannot ... view". */
winnow_status wn_find_table(const wn_scope *scope, const PgQuery__RangeVar *name, const char *action,
                            const wn_table **table);
winnow_status wn_find_table_column(wn_binder *binder, const wn_table_definition *table, const char *name,
                                   int32_t position, uint32_t *index);
winnow_status wn_bind_insert(const wn_scope *scope, const PgQuery__InsertStmt *node, wn_statement *statement);
/* Sets what COPY FROM writes to: the table, its columns, and whether they need a query. */
winnow_status wn_bind_copy_target(const wn_scope *scope, const PgQuery__CopyStmt *node, wn_copy_from *copy);

/* copy.c */

winnow_status wn_bind_copy(const wn_scope *scope, const PgQuery__CopyStmt *node, wn_statement *statement);

/* update.c */

winnow_status wn_bind_update(const wn_scope *scope, const PgQuery__UpdateStmt *node, wn_statement *statement);
winnow_status wn_bind_delete(const wn_scope *scope, const PgQuery__DeleteStmt *node, wn_statement *statement);
winnow_status wn_bind_truncate(const wn_scope *scope, const PgQuery__TruncateStmt *node, wn_statement *statement);

/* alter.c */

winnow_status wn_bind_alter_table(const wn_scope *scope, const PgQuery__AlterTableStmt *node, wn_statement *statement);
winnow_status wn_bind_rename(const wn_scope *scope, const PgQuery__RenameStmt *node, wn_statement *statement);

/* functions/definition.c */

winnow_status wn_bind_create_function(const wn_scope *scope, const PgQuery__CreateFunctionStmt *node,
                                      wn_statement *statement);
winnow_status wn_bind_alter_function(wn_binder *binder, const PgQuery__AlterFunctionStmt *node,
                                     wn_statement *statement);
winnow_status wn_bind_rename_function(wn_binder *binder, const PgQuery__RenameStmt *node, wn_statement *statement);
winnow_status wn_bind_drop_function(wn_binder *binder, const PgQuery__DropStmt *node, wn_statement *statement);

/* functions/dependents.c: in its defaults or CHECK constraints. */

winnow_status wn_table_calls_unshippable(const wn_binder *model, const wn_table_definition *table, bool *result);

/* control.c */

winnow_status wn_bind_transaction(wn_binder *binder, const PgQuery__TransactionStmt *node, wn_statement *statement);
winnow_status wn_bind_vacuum(const wn_scope *scope, const PgQuery__VacuumStmt *node, wn_statement *statement);

/* constraints.c. A draft is the definition and the keys of a table that is being created or altered. */

winnow_status wn_draft_of(wn_binder *binder, const wn_table *table, wn_create_table *draft);
/* With NOT NULL, DEFAULT and identity, but without its other constraints. */
winnow_status wn_bind_column_definition(const wn_scope *scope, const PgQuery__ColumnDef *node,
                                        wn_column_definition *column);
/* The expression ends before `limit` in the statement. */
winnow_status wn_set_default(const wn_scope *scope, const wn_node *node, int32_t limit, wn_column_definition *column);
/* Adds it to the draft. It is on `column` unless that is NULL. */
winnow_status wn_bind_constraint(const wn_scope *scope, const PgQuery__Constraint *node, const char *column,
                                 wn_create_table *draft);

/* define.c */

winnow_status wn_bind_create_table(const wn_scope *scope, const PgQuery__CreateStmt *node, wn_statement *statement);
winnow_status wn_bind_create_table_as(const wn_scope *scope, const PgQuery__CreateTableAsStmt *node,
                                      wn_statement *statement);
winnow_status wn_bind_create_view(const wn_scope *scope, const PgQuery__ViewStmt *node, wn_statement *statement);
winnow_status wn_bind_drop(const wn_scope *scope, const PgQuery__DropStmt *node, wn_statement *statement);

/* keys.c */

/* The index of the CHECK or FOREIGN KEY of that name, or their count. */
uint32_t wn_find_constraint(const wn_table_definition *table, const char *name);
winnow_status wn_fail_constraint_exists(wn_binder *binder, const PgQuery__Constraint *constraint,
                                        const wn_table_definition *table);
/* Appends the key of a PRIMARY KEY or UNIQUE constraint, which is on `column` unless that is NULL. */
winnow_status wn_bind_key_constraint(wn_binder *binder, const PgQuery__Constraint *constraint, const char *column,
                                     wn_create_table *create);
winnow_status wn_bind_create_index(const wn_scope *scope, const PgQuery__IndexStmt *node, wn_statement *statement);
/* PostgreSQL's name for an index or a constraint, such as t_a_b_key. */
winnow_status wn_choose_name(wn_binder *binder, const wn_table_definition *table, const uint32_t *columns,
                             uint32_t count, const char *suffix, const char **name);
/* On just these columns, in any order. */
bool wn_index_is_unique_on(const wn_index_definition *index, const uint32_t *columns, uint32_t count);
/* The PRIMARY KEY or UNIQUE constraint of that name, or NULL. */
const wn_index_definition *wn_find_key_constraint(const wn_table *table, const char *name);

/* options.c */

/* Sorts the options into `given`, which has a place for each name. The names end with NULL. */
winnow_status wn_collect_options(wn_binder *binder, const char *statement, wn_nodes options, const char *const *names,
                                 const PgQuery__DefElem **given);
winnow_status wn_option_text(wn_binder *binder, const PgQuery__DefElem *option, const char **text);
/* An option without a value is true. */
winnow_status wn_option_boolean(wn_binder *binder, const PgQuery__DefElem *option, bool *value);
/* Refuses the option, and suggests the nearest of the names, which end with NULL. */
winnow_status wn_refuse_option(wn_binder *binder, const char *statement, const PgQuery__DefElem *option,
                               const char *const *names);

/* explain.c and set.c */

winnow_status wn_bind_explain(const wn_scope *scope, const PgQuery__ExplainStmt *node, wn_statement *statement);
winnow_status wn_bind_set(wn_binder *binder, const PgQuery__VariableSetStmt *node, wn_statement *statement);
