/* A foreign key is checked once for a statement, by joins that leave only the rows that break it:
 *
 *   new keys       anti join  the referenced table                                     fails
 *   removed keys   anti join  the referenced table,  semi join  the referring table    fails
 */
#include "planner/sql/statements/enforce.h"

#include "core/value_text.h"
#include "core/values/utf8.h"
#include "planner/sql/statements/change.h"
#include "planner/sql/statements/stored.h"

enum { MAX_SHOWN_VALUES = 8, MAX_SHOWN_CHARACTERS = 64 };

/* Takes the SQLSTATE, the message, and the values to list after it. */
static winnow_status raise_error(wn_call *call, const wn_datum *arguments, wn_datum *result) {
    (void)result;
    const char *values = "";
    for (uint32_t i = 2; i < call->argument_count; i++) {
        wn_text text = {"null", 4};
        if (!arguments[i].is_null)
            WN_TRY(wn_value_format(call->batch_arena, call->argument_types[i], arguments[i].value, &text, call->err));
        text = wn_utf8_prefix(text, MAX_SHOWN_CHARACTERS);
        WN_TRY_ALLOC(values,
                     wn_arena_printf(call->batch_arena, "%s%s%.*s%s", values, i == 2 ? "=(" : ", ", (int)text.size,
                                     text.data, i + 1 == call->argument_count ? ")" : ""),
                     call->err);
    }
    char sqlstate[sizeof call->err->sqlstate] = {0};
    memcpy(sqlstate, arguments[0].value.text.data, sizeof sqlstate - 1);
    const wn_text message = arguments[1].value.text;
    return wn_fail(call->err, sqlstate, WN_NO_POSITION, "%.*s%s", (int)message.size, message.data, values);
}

/* Volatile, so that it is neither folded nor moved. */
static const wn_function failure_function = {
    "fail",           WINNOW_BOOLEAN,      2, {WINNOW_TEXT, WINNOW_TEXT}, raise_error, WN_VOLATILE,
    .variadic = true, .accepts_null = true};

winnow_status wn_make_failure(wn_binder *binder, wn_violation failure, const wn_expr **expr) {
    const wn_expr *arguments[2 + MAX_SHOWN_VALUES];
    const uint32_t shown = WN_MIN(failure.values.count, (uint32_t)MAX_SHOWN_VALUES);
    const char *message = failure.message;
    for (uint32_t i = 0; i < shown && message; i++) {
        message = wn_arena_printf(binder->arena, "%s%s%s%s", message, i ? ", " : ": (",
                                  failure.table->columns[failure.columns[i]].name, i + 1 == shown ? ")" : "");
        arguments[2 + i] = failure.values.items[i];
    }
    if (!message) return wn_fail_memory(binder->err);
    WN_TRY(wn_make_text(binder, failure.sqlstate, &arguments[0]));
    WN_TRY(wn_make_text(binder, message, &arguments[1]));
    const wn_expr call = {WN_EXPR_CALL, WN_TYPE(WINNOW_BOOLEAN),         WN_NO_POSITION, 2 + shown,
                          arguments,    .as.function = &failure_function};
    return wn_expr_create(binder->arena, call, expr, binder->err);
}

winnow_status wn_plan_push_failure(wn_binder *binder, const wn_expr *condition, wn_violation failure, wn_plan **plan) {
    const wn_expr *test, *always;
    WN_TRY(wn_make_failure(binder, failure, &test));
    WN_TRY(wn_make_integer(binder, WINNOW_BOOLEAN, true, &always));
    if (condition) WN_TRY(wn_make_if(binder, condition, test, always, &test));
    return wn_plan_push_condition(binder, test, plan);
}

winnow_status wn_plan_push_key_join(wn_binder *binder, wn_join_kind kind, wn_expr_list left_keys, wn_plan *right,
                                    wn_expr_list right_keys, wn_plan **plan) {
    WN_TRY(wn_plan_push_join(binder, WN_PLAN_JOIN, kind, right, plan));
    for (uint32_t i = 0; i < WN_MIN(left_keys.count, right_keys.count); i++) {
        const wn_expr *equal;
        WN_TRY(wn_make_comparison(binder, WN_EQUAL, left_keys.items[i], right_keys.items[i], WN_NO_POSITION, &equal));
        WN_PUSH((*plan)->as.join.conditions, binder->arena, binder->err, equal);
    }
    return WINNOW_OK;
}

winnow_status wn_scan_given_rows(const wn_scope *scope, const wn_relation *rows, const wn_table_definition *table,
                                 const uint32_t *columns, wn_selection *selection) {
    wn_binder *binder = scope->binder;
    wn_cte prototype = {"changed rows", .given_rows = rows};
    for (uint32_t i = 0; i < rows->vector_count; i++) {
        wn_column_id column;
        WN_TRY(wn_add_column(binder, scope->level, table->columns[columns[i]].name, table->columns[columns[i]].type,
                             &column));
        WN_PUSH(prototype.columns, binder->arena, binder->err, column);
    }
    wn_cte *cte;
    wn_plan *scan;
    WN_TRY(wn_cte_create(binder, prototype, &cte));
    WN_TRY(wn_plan_scan_cte(binder, scope->level, cte, &scan));
    return wn_selection_of(binder, scope->level, scan, scan->as.cte_scan.columns, selection);
}

static winnow_status pick(wn_binder *binder, const wn_expr *const *values, const uint32_t *columns, uint32_t count,
                          wn_expr_list *picked) {
    *picked = (wn_expr_list){0};
    for (uint32_t i = 0; i < count; i++) WN_PUSH(*picked, binder->arena, binder->err, values[columns[i]]);
    return WINNOW_OK;
}

winnow_status wn_enforce_check(const wn_scope *scope, const wn_table_definition *table, const wn_constraint *check,
                               const wn_expr *const *values, bool rows_are_new, wn_plan **plan) {
    wn_binder *binder = scope->binder;
    wn_steps steps = {0};
    const wn_node *node;
    const wn_expr *is_broken;
    WN_TRY(wn_parse_expression(binder, check->check_sql, WN_NO_POSITION, &node));
    WN_TRY(wn_bind_check(scope, table, node, values, &steps, &is_broken));
    WN_TRY(wn_wrap(binder, WN_EXPR_NOT, &is_broken));
    WN_TRY(wn_plan_push_steps(binder, steps, plan));
    wn_violation failure = {"23514", .table = table, check->columns};
    failure.message = wn_arena_printf(binder->arena, "%s relation \"%s\" violates check constraint \"%s\"",
                                      rows_are_new ? "new row for" : "a row of", table->name, check->name);
    WN_TRY(pick(binder, values, check->columns, check->column_count, &failure.values));
    return wn_plan_push_failure(binder, is_broken, failure, plan);
}

/* Some rows' keys. */
typedef struct {
    wn_plan *plan;
    wn_expr_list keys;
} key_source;

static winnow_status scan_keys(const wn_scope *scope, const wn_table *table, const uint32_t *columns, uint32_t count,
                               key_source *source) {
    const wn_expr **values;
    WN_TRY(wn_scan_values(scope, table, &source->plan, &values, NULL));
    return pick(scope->binder, values, columns, count, &source->keys);
}

/* Column n of the table is vector places[n] of the result, or vector n when there are no places. */
static winnow_status scan_result_keys(const wn_scope *scope, const wn_table *table, const wn_relation *result,
                                      const uint32_t *places, const uint32_t *columns, uint32_t count,
                                      key_source *source) {
    wn_binder *binder = scope->binder;
    wn_relation *rows;
    WN_NEW(rows, 1, binder->arena, binder->err);
    *rows = (wn_relation){NULL, count, result->row_count};
    WN_NEW(rows->vectors, count, binder->arena, binder->err);
    for (uint32_t i = 0; i < count; i++) rows->vectors[i] = result->vectors[places ? places[columns[i]] : columns[i]];
    wn_selection selection;
    WN_TRY(wn_scan_given_rows(scope, rows, &table->definition, columns, &selection));
    *source = (key_source){selection.plan};
    WN_EACH(output, selection.outputs) WN_PUSH(source->keys, binder->arena, binder->err, output->expr);
    return WINNOW_OK;
}

/* The referenced column decides whether trailing spaces count. */
static winnow_status compare_as_referenced(wn_binder *binder, const wn_table *referenced, const wn_constraint *key,
                                           wn_expr_list keys) {
    for (uint32_t i = 0; i < keys.count; i++) {
        const wn_type type = referenced->definition.columns[key->referenced_columns[i]].type;
        if (wn_type_is_string(type) && (type.id == WINNOW_CHAR) != (keys.items[i]->type.id == WINNOW_CHAR))
            WN_TRY(wn_coerce_to_id(binder, type.id, &keys.items[i]));
    }
    return WINNOW_OK;
}

static winnow_status keep_missing_keys(const wn_scope *scope, const wn_table *table, const uint32_t *columns,
                                       key_source *source) {
    key_source other;
    WN_TRY(scan_keys(scope, table, columns, source->keys.count, &other));
    return wn_plan_push_key_join(scope->binder, WN_JOIN_ANTI, source->keys, other.plan, other.keys, &source->plan);
}

static winnow_status add_check(const wn_scope *scope, wn_plan *plan, wn_query_list *checks) {
    wn_binder *binder = scope->binder;
    const wn_expr *zero;
    WN_TRY(wn_make_integer(binder, WINNOW_INTEGER, 0, &zero));
    wn_output output = {"violation", zero};
    wn_selection selection = {plan, {&output, 1}, scope->level};
    wn_query *query;
    WN_TRY(wn_finish_query(binder, &selection, &query));
    WN_PUSH(*checks, binder->arena, binder->err, query);
    return WINNOW_OK;
}

static const wn_table *find_beside(const wn_catalog *catalog, const wn_table *table, const char *name) {
    return wn_lookup_relation(catalog, wn_schema_name(table->definition.is_temporary), name).table;
}

/* A key with a NULL refers to nothing. */
static winnow_status check_new_keys(const wn_binder *model, const wn_table *table, const wn_constraint *key,
                                    const wn_relation *result, const uint32_t *places, wn_query_list *checks) {
    wn_scope scope;
    WN_TRY(wn_binder_open(*model, &scope));
    wn_binder *binder = scope.binder;
    key_source source;
    if (result) WN_TRY(scan_result_keys(&scope, table, result, places, key->columns, key->column_count, &source));
    else WN_TRY(scan_keys(&scope, table, key->columns, key->column_count, &source));
    WN_EACH(value, source.keys) {
        const wn_expr *is_known = *value;
        WN_TRY(wn_wrap_not_null(binder, &is_known));
        WN_TRY(wn_plan_push_condition(binder, is_known, &source.plan));
    }
    const wn_table *referenced = find_beside(binder->catalog, table, key->referenced_table);
    if (!referenced)
        return wn_fail(binder->err, "XX001", WN_NO_POSITION, "foreign key \"%s\" refers to a missing table", key->name);
    WN_TRY(compare_as_referenced(binder, referenced, key, source.keys));
    WN_TRY(keep_missing_keys(&scope, referenced, key->referenced_columns, &source));
    const char *message = wn_arena_printf(
        binder->arena,
        "insert or update on table \"%s\" violates foreign key constraint \"%s\", as table \"%s\" lacks the key",
        table->definition.name, key->name, key->referenced_table);
    const wn_violation failure = {"23503", message, &table->definition, key->columns, source.keys};
    WN_TRY(wn_plan_push_failure(binder, NULL, failure, &source.plan));
    return add_check(&scope, source.plan, checks);
}

static winnow_status check_removed_keys(const wn_binder *model, const wn_table *table, wn_reference reference,
                                        const wn_change *change, const wn_relation *result, wn_query_list *checks) {
    wn_scope scope;
    WN_TRY(wn_binder_open(*model, &scope));
    const wn_constraint *key = reference.constraint;
    key_source source;
    WN_TRY(scan_result_keys(&scope, table, result, change->old_values, key->referenced_columns, key->column_count,
                            &source));
    if (change->adds_rows) WN_TRY(keep_missing_keys(&scope, table, key->referenced_columns, &source));
    key_source referring;
    WN_TRY(scan_keys(&scope, reference.table, key->columns, key->column_count, &referring));
    WN_TRY(compare_as_referenced(scope.binder, table, key, referring.keys));
    WN_TRY(
        wn_plan_push_key_join(scope.binder, WN_JOIN_SEMI, source.keys, referring.plan, referring.keys, &source.plan));
    const char *message = wn_arena_printf(
        model->arena, "update or delete on table \"%s\" violates foreign key constraint \"%s\" on table \"%s\"",
        table->definition.name, key->name, reference.table->definition.name);
    const wn_violation failure = {"23503", message, &table->definition, key->referenced_columns, source.keys};
    WN_TRY(wn_plan_push_failure(scope.binder, NULL, failure, &source.plan));
    return add_check(&scope, source.plan, checks);
}

bool wn_change_touches(const wn_change *change, const uint32_t *columns, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (!change->may_differ || change->may_differ[columns[i]]) return true;
    }
    return false;
}

winnow_status wn_find_references(wn_binder *binder, const wn_table *table, wn_references *references) {
    for (uint32_t i = 0; i < wn_catalog_count(binder->catalog); i++) {
        const wn_table *other = wn_catalog_at(binder->catalog, i).table;
        if (!other || other->definition.is_temporary != table->definition.is_temporary) continue;
        for (uint32_t k = 0; k < other->definition.constraint_count; k++) {
            const wn_constraint *constraint = &other->definition.constraints[k];
            if (constraint->kind == WN_CONSTRAINT_FOREIGN_KEY &&
                wn_name_is(constraint->referenced_table, table->definition.name))
                WN_PUSH(*references, binder->arena, binder->err, (wn_reference){other, constraint});
        }
    }
    return WINNOW_OK;
}

/* Whether the result may hold keys that its rows did not have before. One with a NULL needs no check. */
static bool brings_keys(const wn_change *change, const wn_constraint *key, const wn_relation *result) {
    if (change->command == WN_COMMAND_UPDATE && !wn_change_touches(change, key->columns, key->column_count))
        return false;
    if (!result) return true;
    const uint32_t *places = change->new_values;
    for (uint32_t row = 0; row < result->row_count; row++) {
        bool has_null = false;
        for (uint32_t i = 0; i < key->column_count; i++)
            has_null |= wn_vector_is_null(&result->vectors[places ? places[key->columns[i]] : key->columns[i]], row);
        if (!has_null) return true;
    }
    return false;
}

winnow_status wn_bind_checks(wn_arena *arena, const wn_catalog *catalog, const wn_change *change,
                             const wn_relation *result, wn_query_list *checks, winnow_error *err) {
    wn_binder model = {arena, err, catalog};
    const wn_table *table = find_beside(catalog, change->table, change->table->definition.name);
    *checks = (wn_query_list){0};
    if (result && result->row_count == 0) return WINNOW_OK;
    for (uint32_t i = 0; change->adds_rows && i < table->definition.constraint_count; i++) {
        const wn_constraint *key = &table->definition.constraints[i];
        if (key->kind == WN_CONSTRAINT_FOREIGN_KEY && brings_keys(change, key, result))
            WN_TRY(check_new_keys(&model, table, key, result, change->new_values, checks));
    }
    wn_references references = {0};
    if (result && change->removes_rows) WN_TRY(wn_find_references(&model, table, &references));
    WN_EACH(reference, references) {
        if (wn_change_touches(change, reference->constraint->referenced_columns, reference->constraint->column_count))
            WN_TRY(check_removed_keys(&model, table, *reference, change, result, checks));
    }
    return WINNOW_OK;
}

/* Drops the rows that have passed a test, so that the check gives none. */
static winnow_status add_quiet_check(const wn_scope *scope, wn_plan *plan, wn_query_list *checks) {
    wn_expr_list *tests = &plan->as.filter;
    WN_TRY(wn_wrap(scope->binder, WN_EXPR_NOT, &tests->items[tests->count - 1]));
    return add_check(scope, plan, checks);
}

winnow_status wn_verify_constraint(const wn_binder *model, const wn_table *table, const wn_constraint *constraint,
                                   wn_query_list *checks) {
    if (constraint->kind == WN_CONSTRAINT_FOREIGN_KEY)
        return check_new_keys(model, table, constraint, NULL, NULL, checks);
    wn_scope scope;
    wn_plan *plan;
    const wn_expr **values;
    WN_TRY(wn_binder_open(*model, &scope));
    WN_TRY(wn_scan_values(&scope, table, &plan, &values, NULL));
    WN_TRY(wn_enforce_check(&scope, &table->definition, constraint, values, false, &plan));
    return add_quiet_check(&scope, plan, checks);
}

winnow_status wn_verify_not_null(const wn_binder *model, const wn_table *table, uint32_t column,
                                 wn_query_list *checks) {
    wn_scope scope;
    key_source source;
    WN_TRY(wn_binder_open(*model, &scope));
    WN_TRY(scan_keys(&scope, table, &column, 1, &source));
    WN_TRY(wn_wrap(scope.binder, WN_EXPR_IS_NULL, &source.keys.items[0]));
    WN_TRY(wn_plan_push_condition(scope.binder, source.keys.items[0], &source.plan));
    const char *message = wn_arena_printf(model->arena, "column \"%s\" of relation \"%s\" contains null values",
                                          table->definition.columns[column].name, table->definition.name);
    WN_TRY(wn_plan_push_failure(scope.binder, NULL, (wn_violation){"23502", message}, &source.plan));
    return add_check(&scope, source.plan, checks);
}
