/* The views of information_schema that list indexes, constraints and the text of views. */
#include "planner/sql/query/system_view.h"

static winnow_status append_name(wn_view_builder *view, const char **list, const char *name, const char *suffix) {
    WN_TRY_ALLOC(*list, wn_arena_printf(view->binder->arena, "%s%s%s%s", *list, **list ? ", " : "", name, suffix),
                 view->binder->err);
    return WINNOW_OK;
}

static winnow_status name_keys(wn_view_builder *view, const wn_table *table, const wn_index_definition *index,
                               const char **list) {
    *list = "";
    for (const wn_index_key *key = index->keys; key < index->keys + index->key_count; key++)
        WN_TRY(append_name(view, list, table->definition.columns[key->column].name, key->descending ? " DESC" : ""));
    return WINNOW_OK;
}

static winnow_status name_columns(wn_view_builder *view, const wn_table *table, const uint32_t *columns, uint32_t count,
                                  const char **list) {
    *list = "";
    for (uint32_t i = 0; i < count; i++)
        WN_TRY(append_name(view, list, table->definition.columns[columns[i]].name, ""));
    return WINNOW_OK;
}

/* Indexes and constraints both have a table, a name, a type and a description. */
static winnow_status add_part(wn_view_builder *view, const wn_table *table, const char *name, const char *type,
                              const char *description) {
    const wn_view_cell row[] = {
        {wn_schema_name(table->definition.is_temporary)}, {table->definition.name}, {name}, {type}, {description}};
    return wn_view_add_row(view, row, WN_COUNT_OF(row));
}

static winnow_status add_index(wn_view_builder *view, const wn_table *table, const wn_index_definition *index,
                               const char *type) {
    const char *keys;
    WN_TRY(name_keys(view, table, index, &keys));
    return add_part(view, table, index->name, type, keys);
}

static winnow_status add_indexes(wn_view_builder *view, wn_catalog_entry entry) {
    static const char *const types[] = {[WN_INDEX_PLAIN] = "lookup",
                                        [WN_INDEX_UNIQUE] = "unique",
                                        [WN_INDEX_UNIQUE_CONSTRAINT] = "unique",
                                        [WN_INDEX_PRIMARY_KEY] = "primary key"};
    const wn_table *table = entry.table;
    for (uint32_t i = 0; table && i < table->index_count; i++)
        WN_TRY(add_index(view, table, &table->indexes[i], types[table->indexes[i].kind]));
    for (uint32_t i = 0; table && i < table->definition.layout.bloom_index_count; i++)
        WN_TRY(add_index(view, table, &table->definition.layout.bloom_indexes[i], "bloom"));
    return WINNOW_OK;
}

static winnow_status add_constraint(wn_view_builder *view, const wn_table *table, const char *name, const char *type,
                                    const char *inside, const char *after) {
    const char *definition;
    WN_TRY_ALLOC(definition, wn_arena_printf(view->binder->arena, "%s (%s)%s", type, inside, after), view->binder->err);
    return add_part(view, table, name, type, definition);
}

/* A temporary table may hide the one that a lasting table refers to. */
static const wn_table *referenced_table(const wn_catalog *catalog, const wn_table *table, const char *name) {
    for (uint32_t i = 0; i < wn_catalog_count(catalog); i++) {
        const wn_table *other = wn_catalog_at(catalog, i).table;
        if (other && other->definition.is_temporary == table->definition.is_temporary &&
            wn_name_is(other->definition.name, name))
            return other;
    }
    WN_UNREACHABLE();
}

static winnow_status add_foreign_key(wn_view_builder *view, const wn_table *table, const wn_constraint *key) {
    const char *own, *referenced, *target;
    WN_TRY(name_columns(view, table, key->columns, key->column_count, &own));
    WN_TRY(name_columns(view, referenced_table(view->binder->catalog, table, key->referenced_table),
                        key->referenced_columns, key->column_count, &referenced));
    WN_TRY_ALLOC(target, wn_arena_printf(view->binder->arena, " REFERENCES %s(%s)", key->referenced_table, referenced),
                 view->binder->err);
    return add_constraint(view, table, key->name, "FOREIGN KEY", own, target);
}

static winnow_status add_constraints(wn_view_builder *view, wn_catalog_entry entry) {
    const wn_table *table = entry.table;
    for (uint32_t i = 0; table && i < table->index_count; i++) {
        const wn_index_definition *index = &table->indexes[i];
        if (index->kind != WN_INDEX_PRIMARY_KEY && index->kind != WN_INDEX_UNIQUE_CONSTRAINT) continue;
        const char *keys;
        WN_TRY(name_keys(view, table, index, &keys));
        WN_TRY(add_constraint(view, table, index->name, index->kind == WN_INDEX_PRIMARY_KEY ? "PRIMARY KEY" : "UNIQUE",
                              keys, ""));
    }
    for (uint32_t i = 0; table && i < table->definition.constraint_count; i++) {
        const wn_constraint *constraint = &table->definition.constraints[i];
        if (constraint->kind == WN_CONSTRAINT_FOREIGN_KEY) WN_TRY(add_foreign_key(view, table, constraint));
        else WN_TRY(add_constraint(view, table, constraint->name, "CHECK", constraint->check_sql, ""));
    }
    return WINNOW_OK;
}

static winnow_status add_view(wn_view_builder *view, wn_catalog_entry entry) {
    if (!entry.view) return WINNOW_OK;
    const wn_view_cell row[] = {{wn_schema_name(entry.view->is_temporary)}, {entry.view->name}, {entry.view->sql}};
    return wn_view_add_row(view, row, WN_COUNT_OF(row));
}

static const wn_column_info index_columns[] = {{"table_schema", {WINNOW_TEXT}},
                                               {"table_name", {WINNOW_TEXT}},
                                               {"index_name", {WINNOW_TEXT}},
                                               {"index_type", {WINNOW_TEXT}},
                                               {"index_columns", {WINNOW_TEXT}}};
static const wn_column_info constraint_columns[] = {{"table_schema", {WINNOW_TEXT}},
                                                    {"table_name", {WINNOW_TEXT}},
                                                    {"constraint_name", {WINNOW_TEXT}},
                                                    {"constraint_type", {WINNOW_TEXT}},
                                                    {"definition", {WINNOW_TEXT}}};
static const wn_column_info view_columns[] = {
    {"table_schema", {WINNOW_TEXT}}, {"table_name", {WINNOW_TEXT}}, {"view_definition", {WINNOW_TEXT}}};

const wn_system_view wn_indexes_view = {"indexes", index_columns, WN_COUNT_OF(index_columns), add_indexes};
const wn_system_view wn_constraints_view = {"table_constraints", constraint_columns, WN_COUNT_OF(constraint_columns),
                                            add_constraints};
const wn_system_view wn_views_view = {"views", view_columns, WN_COUNT_OF(view_columns), add_view};
