/* The expressions of DEFAULT and CHECK, which a table keeps as the text that was written. */
#pragma once

#include "planner/sql/statements/statements.h"

/* The text of the expression that follows CHECK or DEFAULT in the statement. It ends before `limit` at the latest. */
winnow_status wn_expression_text(wn_binder *binder, const wn_node *node, int32_t limit, const char **text);
/* The same from a position on, to the end of its item in a list. */
winnow_status wn_text_of_item(wn_binder *binder, int32_t position, int32_t limit, const char **text);
/* Every place in the tree is `position`. */
winnow_status wn_parse_expression(wn_binder *binder, const char *text, int32_t position, const wn_node **node);
/* Takes the qualifier from each column name in the text, and gives one column a new name. */
winnow_status wn_rename_in_expression(wn_binder *binder, const char *old_name, const char *new_name, const char **text);

/* These leave their steps with the scope. Without a default it is NULL. */
winnow_status wn_bind_default(const wn_scope *scope, const wn_column_definition *column, int32_t position,
                              const wn_expr **value);
winnow_status wn_bind_written_default(const wn_scope *scope, const wn_column_definition *column, const wn_node *node,
                                      const wn_expr **value);
/* New columns, in a row, that stand for the table's where no plan gives them. */
winnow_status wn_add_table_columns(const wn_scope *scope, const wn_table_definition *table, const wn_expr ***values);
/* The values are columns, one for each of the table's. */
winnow_status wn_bind_check(const wn_scope *scope, const wn_table_definition *table, const wn_node *node,
                            const wn_expr *const *values, wn_steps *steps, const wn_expr **condition);
