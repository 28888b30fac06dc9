/* Tables and views by name. The schemas are public, pg_temp for what is temporary, and information_schema. */
#pragma once

#include "planner/sql/query/select.h"

bool wn_is_schema_name(const char *name);
const char *wn_schema_to_search(const wn_binder *binder, const PgQuery__RangeVar *name);

/* Fails unless exactly one member of the entry is set. */
winnow_status wn_find_relation(const wn_scope *scope, const PgQuery__RangeVar *name, wn_catalog_entry *entry);
/* An empty schema means the temporary one, and then the public one. Neither member is set when there is none. */
wn_catalog_entry wn_lookup_relation(const wn_catalog *catalog, const char *schema, const char *name);

/* As an item of FROM, where it may also be a WITH query or a view of the catalog. */
winnow_status wn_bind_relation(const wn_scope *scope, const PgQuery__RangeVar *name, wn_plan **plan);

/* Scans the item's table, and gives the item its columns. */
winnow_status wn_scan_table(const wn_scope *scope, const char *alias, wn_from_item *item, wn_plan **plan);
winnow_status wn_bind_view(const wn_scope *scope, const wn_view *view, int32_t position, wn_selection *selection);
winnow_status wn_parse_view(wn_binder *binder, const wn_view *view, int32_t position, const PgQuery__ViewStmt **node);

static inline const char *wn_schema_name(bool is_temporary) { return is_temporary ? "pg_temp" : "public"; }

static inline const char *wn_entry_name(wn_catalog_entry entry) {
    WN_ASSERT(entry.table || entry.view);
    return entry.table ? entry.table->definition.name : entry.view->name;
}

static inline bool wn_entry_is_temporary(wn_catalog_entry entry) {
    WN_ASSERT(entry.table || entry.view);
    return entry.table ? entry.table->definition.is_temporary : entry.view->is_temporary;
}

static inline uint32_t wn_entry_column_count(wn_catalog_entry entry) {
    return entry.table ? entry.table->definition.column_count : entry.view->column_count;
}

static inline wn_column_definition wn_entry_column(wn_catalog_entry entry, uint32_t column) {
    if (entry.table) return entry.table->definition.columns[column];
    return (wn_column_definition){entry.view->column_names[column], entry.view->column_types[column]};
}

/* system_views.c */

/* Leaves the selection without a plan when information_schema has no view of that name. */
winnow_status wn_bind_system_view(const wn_scope *scope, const char *name, wn_selection *selection);
/* Replaces the selection by a row for each of its outputs. */
winnow_status wn_describe(const wn_scope *scope, wn_selection *selection);

/* Records that the statement itself, and not a view that it reads, names this table, view or function. */
winnow_status wn_note_dependency(wn_binder *binder, const char *key);
