/* Temporary tables are in the schema pg_temp, as in information_schema. */
#include "engine/adbc/objects.h"

#include "core/evaluate.h"
#include "core/utf8_check.h"
#include "engine/arrow/export.h"
#include "engine/arrow/tree.h"
#include "planner/sql/expr/types.h"
#include "planner/sql/query/relation.h"
#include "winnow_adbc.h"

#define LIST_OF(fields) \
    "+l", .children = &(const wn_tree_field){"item", "+s", WN_TREE_CHILDREN(fields)}, .child_count = 1

static const wn_tree_field column_fields[] = {
    {"column_name", "u", true},      {"ordinal_position", "i"},    {"remarks", "u"},
    {"xdbc_data_type", "s"},         {"xdbc_type_name", "u"},      {"xdbc_column_size", "i"},
    {"xdbc_decimal_digits", "s"},    {"xdbc_num_prec_radix", "s"}, {"xdbc_nullable", "s"},
    {"xdbc_column_def", "u"},        {"xdbc_sql_data_type", "s"},  {"xdbc_datetime_sub", "s"},
    {"xdbc_char_octet_length", "i"}, {"xdbc_is_nullable", "u"},    {"xdbc_scope_catalog", "u"},
    {"xdbc_scope_schema", "u"},      {"xdbc_scope_table", "u"},    {"xdbc_is_autoincrement", "b"},
    {"xdbc_is_generatedcolumn", "b"}};
static const wn_tree_field usage_fields[] = {
    {"fk_catalog", "u"}, {"fk_db_schema", "u"}, {"fk_table", "u", true}, {"fk_column_name", "u", true}};
static const wn_tree_field name_item[] = {{"item", "u"}};
static const wn_tree_field constraint_fields[] = {{"constraint_name", "u"},
                                                  {"constraint_type", "u", true},
                                                  {"constraint_column_names", "+l", true, WN_TREE_CHILDREN(name_item)},
                                                  {"constraint_column_usage", LIST_OF(usage_fields)}};
static const wn_tree_field table_fields[] = {{"table_name", "u", true},
                                             {"table_type", "u", true},
                                             {"table_columns", LIST_OF(column_fields)},
                                             {"table_constraints", LIST_OF(constraint_fields)}};
static const wn_tree_field schema_fields[] = {{"db_schema_name", "u"}, {"db_schema_tables", LIST_OF(table_fields)}};
static const wn_tree_field catalog_fields[] = {{"catalog_name", "u"}, {"catalog_db_schemas", LIST_OF(schema_fields)}};

const char *const wn_table_types[WN_TABLE_TYPE_COUNT] = {"table", "view"};

typedef struct {
    wn_arena *arena, *match_arena;
    const wn_catalog *catalog;
    const wn_object_filter *filter;
    winnow_error *err;
    const wn_function *like;
} listing;

#define ADD_STRUCT(self, list, ...)                                         \
    wn_cell_add_struct((self)->arena, list, (const wn_cell[]){__VA_ARGS__}, \
                       WN_COUNT_OF(((const wn_cell[]){__VA_ARGS__})), (self)->err)

static winnow_status match(const listing *self, const char *name, const char *pattern, bool *matches) {
    *matches = true;
    if (!pattern) return WINNOW_OK;
    WN_TRY(wn_utf8_check(wn_text_of(pattern), self->err));
    const wn_expr subject = {WN_EXPR_CONSTANT, WN_TYPE(WINNOW_TEXT), .as.constant.value.text = wn_text_of(name)};
    const wn_expr wanted = {WN_EXPR_CONSTANT, WN_TYPE(WINNOW_TEXT), .as.constant.value.text = wn_text_of(pattern)};
    const wn_expr call = {WN_EXPR_CALL,
                          WN_TYPE(WINNOW_BOOLEAN),
                          WN_NO_POSITION,
                          2,
                          (const wn_expr *[]){&subject, &wanted},
                          .as.function = self->like};
    wn_datum result;
    WN_TRY(wn_evaluate_constant(&(wn_evaluation){self->match_arena, wn_isa_best()}, &call, &result, self->err));
    wn_arena_reset(self->match_arena);
    *matches = result.value.integer;
    return WINNOW_OK;
}

static winnow_status add_column(const listing *self, wn_cell *list, wn_column_definition column, uint32_t index) {
    bool matches;
    WN_TRY(match(self, column.name, self->filter->column, &matches));
    if (!matches) return WINNOW_OK;
    const wn_type type = column.type;
    const bool is_decimal = type.id == WINNOW_DECIMAL;
    const wn_cell null = {0};
    const wn_cell size = is_decimal || type.length ? wn_number_cell(is_decimal ? type.precision : type.length) : null;
    const char *type_name;
    WN_TRY_ALLOC(type_name, wn_type_spelling(self->arena, type), self->err);
    return ADD_STRUCT(self, list, wn_text_cell(column.name), wn_number_cell(index + 1), null, null,
                      wn_text_cell(type_name), size, is_decimal ? wn_number_cell(type.scale) : null,
                      is_decimal ? wn_number_cell(10) : null, wn_number_cell(!column.not_null),
                      wn_text_cell(column.default_sql), null, null, null, wn_text_cell(column.not_null ? "NO" : "YES"),
                      null, null, null, wn_number_cell(column.identity.kind != WN_IDENTITY_NONE),
                      wn_number_cell(false));
}

static winnow_status add_key(const listing *self, wn_cell *list, const wn_table *table,
                             const wn_index_definition *index) {
    if (index->kind != WN_INDEX_PRIMARY_KEY && index->kind != WN_INDEX_UNIQUE_CONSTRAINT) return WINNOW_OK;
    wn_cell names = {true};
    for (uint32_t i = 0; i < index->key_count; i++)
        WN_PUSH(names.items, self->arena, self->err,
                wn_text_cell(table->definition.columns[index->keys[i].column].name));
    return ADD_STRUCT(self, list, wn_text_cell(index->name),
                      wn_text_cell(index->kind == WN_INDEX_PRIMARY_KEY ? "PRIMARY KEY" : "UNIQUE"), names);
}

static winnow_status add_constraint(const listing *self, wn_cell *list, const wn_table_definition *table,
                                    const wn_constraint *constraint) {
    const bool is_check = constraint->kind == WN_CONSTRAINT_CHECK;
    const char *schema = wn_schema_name(table->is_temporary);
    wn_cell names = {true};
    wn_cell usage = {!is_check};
    for (uint32_t i = 0; i < constraint->column_count; i++) {
        WN_PUSH(names.items, self->arena, self->err, wn_text_cell(table->columns[constraint->columns[i]].name));
        if (is_check) continue;
        const wn_catalog_entry referenced = wn_lookup_relation(self->catalog, schema, constraint->referenced_table);
        WN_TRY(ADD_STRUCT(self, &usage, wn_text_cell(WN_ADBC_CATALOG), wn_text_cell(schema),
                          wn_text_cell(constraint->referenced_table),
                          wn_text_cell(wn_entry_column(referenced, constraint->referenced_columns[i]).name)));
    }
    return ADD_STRUCT(self, list, wn_text_cell(constraint->name), wn_text_cell(is_check ? "CHECK" : "FOREIGN KEY"),
                      names, usage);
}

static bool is_wanted_type(const char *const *types, const char *type) {
    while (types && *types && strcmp(*types, type) != 0) types++;
    return !types || *types;
}

static winnow_status add_table(const listing *self, wn_cell *list, wn_catalog_entry entry) {
    const char *type = wn_table_types[entry.view != NULL];
    bool matches;
    WN_TRY(match(self, wn_entry_name(entry), self->filter->table, &matches));
    if (!matches || !is_wanted_type(self->filter->table_types, type)) return WINNOW_OK;
    const bool goes_deeper = self->filter->depth == ADBC_OBJECT_DEPTH_ALL;
    wn_cell columns = {goes_deeper};
    wn_cell constraints = {goes_deeper};
    for (uint32_t i = 0; goes_deeper && i < wn_entry_column_count(entry); i++)
        WN_TRY(add_column(self, &columns, wn_entry_column(entry, i), i));
    const wn_table *table = goes_deeper ? entry.table : NULL;
    for (uint32_t i = 0; table && i < table->index_count; i++)
        WN_TRY(add_key(self, &constraints, table, &table->indexes[i]));
    for (uint32_t i = 0; table && i < table->definition.constraint_count; i++)
        WN_TRY(add_constraint(self, &constraints, &table->definition, &table->definition.constraints[i]));
    return ADD_STRUCT(self, list, wn_text_cell(wn_entry_name(entry)), wn_text_cell(type), columns, constraints);
}

static winnow_status add_schema(const listing *self, wn_cell *list, bool is_temporary) {
    bool matches;
    WN_TRY(match(self, wn_schema_name(is_temporary), self->filter->schema, &matches));
    if (!matches) return WINNOW_OK;
    wn_cell tables = {self->filter->depth != ADBC_OBJECT_DEPTH_DB_SCHEMAS};
    for (uint32_t i = 0; tables.is_set && i < wn_catalog_count(self->catalog); i++) {
        const wn_catalog_entry entry = wn_catalog_at(self->catalog, i);
        if (wn_entry_is_temporary(entry) == is_temporary) WN_TRY(add_table(self, &tables, entry));
    }
    return ADD_STRUCT(self, list, wn_text_cell(wn_schema_name(is_temporary)), tables);
}

winnow_status wn_export_objects(wn_arena *arena, const wn_catalog *catalog, const wn_object_filter *filter,
                                struct ArrowArrayStream *stream, winnow_error *err) {
    static const wn_tree_field row = {"", "+s", true, WN_TREE_CHILDREN(catalog_fields)};
    listing self = {arena, NULL, catalog, filter, err, wn_binary_function("~~", WINNOW_TEXT, WINNOW_TEXT)};
    WN_TRY(wn_arena_create_child(arena, &self.match_arena, err));
    bool matches;
    WN_TRY(match(&self, WN_ADBC_CATALOG, filter->catalog, &matches));
    wn_cell rows = {true};
    wn_cell schemas = {filter->depth != ADBC_OBJECT_DEPTH_CATALOGS};
    if (matches && schemas.is_set) {
        WN_TRY(add_schema(&self, &schemas, false));
        WN_TRY(add_schema(&self, &schemas, true));
    }
    if (matches) WN_TRY(ADD_STRUCT(&self, &rows, wn_text_cell(WN_ADBC_CATALOG), schemas));
    return wn_tree_export(arena, &row, &rows, stream, err);
}

winnow_status wn_export_table_schema(wn_arena *arena, const wn_catalog *catalog, const wn_object_filter *names,
                                     struct ArrowSchema *schema, winnow_error *err) {
    const wn_catalog_entry entry = wn_lookup_relation(catalog, names->schema ? names->schema : "", names->table);
    if ((!entry.table && !entry.view) ||
        (names->catalog && *names->catalog && strcmp(names->catalog, WN_ADBC_CATALOG) != 0))
        return wn_fail(err, "42P01", WN_NO_POSITION, "relation \"%s\" does not exist", names->table);
    const uint32_t count = wn_entry_column_count(entry);
    wn_column_info *columns;
    WN_NEW(columns, count, arena, err);
    for (uint32_t i = 0; i < count; i++)
        columns[i] = (wn_column_info){wn_entry_column(entry, i).name, wn_entry_column(entry, i).type};
    WN_TRY(wn_arrow_export_schema(columns, count, schema, err));
    for (uint32_t i = 0; i < count; i++)
        schema->children[i]->flags = wn_entry_column(entry, i).not_null ? 0 : ARROW_FLAG_NULLABLE;
    return WINNOW_OK;
}
