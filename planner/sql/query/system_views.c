/* information_schema and DESCRIBE, as VALUES made from the catalog when the statement is bound. */
#include "planner/sql/query/system_view.h"

#include "core/value_text.h"
#include "planner/sql/functions/declaration.h"

#include <math.h>

#define TEXT_COLUMN(name)     \
    {                         \
        name, { WINNOW_TEXT } \
    }
#define INTEGER_COLUMN(name)     \
    {                            \
        name, { WINNOW_INTEGER } \
    }

winnow_status wn_view_add_row(wn_view_builder *view, const wn_view_cell *row, uint32_t count) {
    wn_binder *binder = view->binder;
    WN_ASSERT(count == view->column_count);
    for (uint32_t i = 0; i < count; i++) {
        const wn_expr *value;
        const wn_type type = view->columns[i].type;
        const wn_datum datum = type.id == WINNOW_DOUBLE ? (wn_datum){{.real = row[i].real}, isnan(row[i].real)}
                                                        : (wn_datum){{row[i].number}, row[i].number == WN_NO_NUMBER};
        if (type.id == WINNOW_TEXT) WN_TRY(wn_make_text(binder, row[i].text, &value));
        else WN_TRY(wn_make_constant(binder, type, datum, WN_NO_POSITION, &value));
        WN_PUSH(view->cells, binder->arena, binder->err, value);
    }
    return WINNOW_OK;
}

static const char *const database_name = "winnow";
static const char *schema_of(wn_catalog_entry entry) { return wn_schema_name(wn_entry_is_temporary(entry)); }
static const char *yes_or_no(bool value) { return value ? "YES" : "NO"; }

static const wn_column_info tables_columns[] = {
    TEXT_COLUMN("table_catalog"), TEXT_COLUMN("table_schema"),       TEXT_COLUMN("table_name"),
    TEXT_COLUMN("table_type"),    TEXT_COLUMN("is_insertable_into"),
};

static winnow_status add_table_row(wn_view_builder *table, wn_catalog_entry entry) {
    const char *type = entry.view ? "VIEW" : wn_entry_is_temporary(entry) ? "LOCAL TEMPORARY" : "BASE TABLE";
    const wn_view_cell row[] = {
        {database_name}, {schema_of(entry)}, {wn_entry_name(entry)}, {type}, {yes_or_no(entry.table)}};
    return wn_view_add_row(table, row, WN_COUNT_OF(row));
}

static const wn_column_info columns_columns[] = {
    TEXT_COLUMN("table_catalog"),
    TEXT_COLUMN("table_schema"),
    TEXT_COLUMN("table_name"),
    TEXT_COLUMN("column_name"),
    INTEGER_COLUMN("ordinal_position"),
    TEXT_COLUMN("column_default"),
    TEXT_COLUMN("is_nullable"),
    TEXT_COLUMN("data_type"),
    INTEGER_COLUMN("character_maximum_length"),
    INTEGER_COLUMN("numeric_precision"),
    INTEGER_COLUMN("numeric_precision_radix"),
    INTEGER_COLUMN("numeric_scale"),
    INTEGER_COLUMN("datetime_precision"),
    TEXT_COLUMN("udt_name"),
    TEXT_COLUMN("is_identity"),
};

static winnow_status add_column_row(wn_view_builder *table, wn_catalog_entry entry, uint32_t index,
                                    wn_column_definition column) {
    static const int64_t bits[] = {
        [WINNOW_SMALLINT] = 16, [WINNOW_INTEGER] = 32, [WINNOW_BIGINT] = 64, [WINNOW_REAL] = 24, [WINNOW_DOUBLE] = 53};
    const wn_type type = column.type;
    const bool is_decimal = type.id == WINNOW_DECIMAL;
    const bool is_temporal = wn_category_of(type.id) == WN_CATEGORY_DATETIME || type.id == WINNOW_INTERVAL;
    const wn_view_cell row[] = {
        {database_name},
        {schema_of(entry)},
        {wn_entry_name(entry)},
        {column.name},
        {.number = index + 1},
        {column.default_sql},
        {yes_or_no(!column.not_null)},
        {wn_type_name(type.id)},
        {.number = type.length ? (int64_t)type.length : WN_NO_NUMBER},
        {.number = !wn_type_is_numeric(type) ? WN_NO_NUMBER
                   : is_decimal              ? type.precision
                                             : bits[type.id]},
        {.number = !wn_type_is_numeric(type) ? WN_NO_NUMBER
                   : is_decimal              ? 10
                                             : 2},
        {.number = wn_type_is_exact(type) ? type.scale : WN_NO_NUMBER},
        {.number = !is_temporal             ? WN_NO_NUMBER
                   : type.id == WINNOW_DATE ? 0
                                            : 6},
        {wn_type_internal_name(type.id)},
        {yes_or_no(column.identity.kind != WN_IDENTITY_NONE)},
    };
    return wn_view_add_row(table, row, WN_COUNT_OF(row));
}

static winnow_status add_column_rows(wn_view_builder *table, wn_catalog_entry entry) {
    for (uint32_t i = 0; i < wn_entry_column_count(entry); i++)
        WN_TRY(add_column_row(table, entry, i, wn_entry_column(entry, i)));
    return WINNOW_OK;
}

/* A named partition is listed as a table with its parent's columns. */
static winnow_status add_partitions_as_tables(wn_view_builder *builder, const wn_system_view *view,
                                              const wn_table *table) {
    const wn_table_layout *layout = &table->definition.layout;
    for (uint32_t i = 0; i < layout->partition_count && layout->partitions[i].name; i++) {
        wn_table partition = {table->definition};
        partition.definition.name = layout->partitions[i].name;
        WN_TRY(view->add_rows(builder, (wn_catalog_entry){&partition}));
    }
    return WINNOW_OK;
}

/* The attributes are the declared ones. */
static winnow_status bind_routines_view(const wn_scope *scope, wn_selection *selection) {
    static const wn_column_info columns[] = {
        TEXT_COLUMN("routine_catalog"),   TEXT_COLUMN("routine_schema"),     TEXT_COLUMN("routine_name"),
        TEXT_COLUMN("specific_name"),     TEXT_COLUMN("routine_type"),       TEXT_COLUMN("data_type"),
        TEXT_COLUMN("external_language"), TEXT_COLUMN("routine_definition"), TEXT_COLUMN("is_deterministic"),
        TEXT_COLUMN("is_null_call"),      TEXT_COLUMN("volatility"),         TEXT_COLUMN("is_shippable")};
    wn_binder *binder = scope->binder;
    wn_view_builder view = {binder, columns, WN_COUNT_OF(columns)};
    binder->query->is_transient = true;
    for (uint32_t i = 0; i < wn_catalog_function_count(binder->catalog); i++) {
        const wn_stored_function *stored = wn_catalog_function_at(binder->catalog, i);
        const wn_function_attributes declared = stored->declared;
        wn_declaration declaration;
        WN_TRY(wn_read_declaration(binder, stored, &declaration));
        const wn_view_cell row[] = {{database_name},
                                    {wn_schema_name(false)},
                                    {stored->name},
                                    {wn_function_signature(stored)},
                                    {"FUNCTION"},
                                    {wn_type_name(declaration.result_type.id)},
                                    {declaration.language == WN_LANGUAGE_SQL ? "SQL" : "PLPGSQL"},
                                    {declaration.source ? declaration.source : stored->sql},
                                    {yes_or_no(declared.volatility == WN_IMMUTABLE)},
                                    {yes_or_no(declared.is_strict)},
                                    {wn_volatility_name(declared.volatility)},
                                    {yes_or_no(wn_attributes_allow_shipping(declared))}};
        WN_TRY(wn_view_add_row(&view, row, WN_COUNT_OF(row)));
    }
    return wn_make_values(scope, view.columns, view.column_count, view.cells, selection);
}

winnow_status wn_bind_system_view(const wn_scope *scope, const char *name, wn_selection *selection) {
    if (wn_name_is(name, "routines")) return bind_routines_view(scope, selection);
    static const wn_system_view tables = {"tables", tables_columns, WN_COUNT_OF(tables_columns), add_table_row};
    static const wn_system_view columns = {"columns", columns_columns, WN_COUNT_OF(columns_columns), add_column_rows};
    static const wn_system_view *const views[] = {
        &tables,       &columns, &wn_column_storage_view, &wn_partitions_view, &wn_indexes_view, &wn_constraints_view,
        &wn_views_view};
    const wn_catalog *catalog = scope->binder->catalog;
    for (size_t number = 0; number < WN_COUNT_OF(views); number++) {
        const wn_system_view *view = views[number];
        if (!wn_name_is(view->name, name)) continue;
        scope->binder->query->is_transient = true;
        wn_view_builder table = {scope->binder, view->columns, view->column_count};
        for (uint32_t i = 0; i < wn_catalog_count(catalog); i++) {
            const wn_catalog_entry entry = wn_catalog_at(catalog, i);
            WN_TRY(view->add_rows(&table, entry));
            if (entry.table && (view == &tables || view == &columns))
                WN_TRY(add_partitions_as_tables(&table, view, entry.table));
        }
        return wn_make_values(scope, table.columns, table.column_count, table.cells, selection);
    }
    return WINNOW_OK;
}

/* Only the columns of a table that is read whole are known not to be NULL. */
static bool is_nullable(const wn_selection *selection, wn_column_id column) {
    if (selection->plan->kind != WN_PLAN_SCAN) return true;
    const wn_scan *scan = &selection->plan->as.scan;
    return !scan->table->definition.columns[column - scan->first_column].not_null;
}

winnow_status wn_describe(const wn_scope *scope, wn_selection *selection) {
    static const wn_column_info columns[] = {TEXT_COLUMN("column_name"), TEXT_COLUMN("column_type"),
                                             TEXT_COLUMN("is_nullable")};
    wn_binder *binder = scope->binder;
    wn_view_builder table = {binder, columns, WN_COUNT_OF(columns)};
    WN_TRY(wn_selection_project(binder, selection));
    WN_EACH(output, selection->outputs) {
        const char *type;
        WN_TRY_ALLOC(type, wn_type_spelling(binder->arena, output->expr->type), binder->err);
        const wn_view_cell row[] = {
            {output->name}, {type}, {yes_or_no(is_nullable(selection, output->expr->as.column))}};
        WN_TRY(wn_view_add_row(&table, row, WN_COUNT_OF(row)));
    }
    return wn_make_values(scope, columns, table.column_count, table.cells, selection);
}
