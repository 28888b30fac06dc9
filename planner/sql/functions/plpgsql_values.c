/* PL/pgSQL's variables, and the values that go into them. */
#include "planner/sql/functions/plpgsql.h"

#include "core/values/scanner.h"
#include "planner/sql/statements/statements.h"

#include <stdlib.h>
#include <strings.h>

/* What is not supported, and what is no matter of the catalog or of a value, is reported at once. */
static winnow_status defer_failure(wn_plpgsql *self) {
    const winnow_error failure = *self->binder->err;
    if (strncmp(failure.sqlstate, "42", 2) != 0 && strncmp(failure.sqlstate, "22", 2) != 0) return WINNOW_ERROR;
    if (wn_name_is(failure.sqlstate, "42601")) return WINNOW_ERROR;
    wn_arena *arena = self->binder->arena;
    const char *sqlstate;
    WN_TRY_ALLOC(sqlstate, wn_arena_printf(arena, "%s", failure.sqlstate), self->binder->err);
    return wn_body_fail_if(self->body, NULL, sqlstate, wn_arena_printf(arena, "%s", failure.message));
}

static winnow_status fetch_rows(wn_plpgsql *self, const PgQuery__SelectStmt *select, wn_fetch fetch,
                                wn_fetched *fetched) {
    if (wn_body_fetch(self->body, select, fetch, fetched) == WINNOW_OK) return WINNOW_OK;
    *fetched = (wn_fetched){0};
    return defer_failure(self);
}

winnow_status wn_plpgsql_fetch(wn_plpgsql *self, const char *sql, wn_fetch fetch, wn_fetched *fetched) {
    const PgQuery__SelectStmt *select;
    WN_TRY(wn_body_parse(self->body, sql, &select));
    if (!select) return wn_fail(self->binder->err, "42601", WN_NO_POSITION, "missing SQL statement");
    return fetch_rows(self, select, fetch, fetched);
}

winnow_status wn_plpgsql_compare(wn_plpgsql *self, wn_comparison comparison, const wn_expr *left, int64_t right,
                                 const wn_expr **condition) {
    WN_TRY(wn_make_integer(self->binder, left->type.id, right, condition));
    return wn_expr_compare(self->binder->arena, comparison, left, *condition, condition, self->binder->err);
}

winnow_status wn_plpgsql_value_of_text(wn_plpgsql *self, const char *sql, const wn_expr **value) {
    wn_binder *binder = self->binder;
    wn_fetched fetched;
    WN_TRY_ALLOC(sql, wn_arena_printf(binder->arena, "SELECT %s", sql), binder->err);
    WN_TRY(wn_plpgsql_fetch(self, sql, WN_FETCH_ONLY, &fetched));
    if (!fetched.row_count) return wn_make_null(binder, WN_UNTYPED, value);
    if (fetched.values.count != 1)
        return wn_fail(binder->err, "42601", WN_NO_POSITION, "query \"%s\" returned %u columns", sql,
                       fetched.values.count);
    *value = fetched.values.items[0];
    if (wn_expr_is_constant(fetched.row_count)) return WINNOW_OK;
    const wn_expr *has_many;
    WN_TRY(wn_plpgsql_compare(self, WN_GREATER, fetched.row_count, 1, &has_many));
    return wn_body_fail_if(self->body, has_many, "21000", "query returned more than one row");
}

winnow_status wn_plpgsql_value(wn_plpgsql *self, const cJSON *node, const wn_expr **value) {
    return wn_plpgsql_value_of_text(self, wn_expression_sql(node), value);
}

winnow_status wn_plpgsql_fail_if_null(wn_plpgsql *self, const wn_expr *value, const char *message) {
    WN_TRY(wn_wrap(self->binder, WN_EXPR_IS_NULL, &value));
    return wn_body_fail_if(self->body, value, "22004", message);
}

static winnow_status fail_unknown(wn_plpgsql *self, const char *name) {
    return wn_fail(self->binder->err, "42601", WN_NO_POSITION, "\"%s\" is not a known variable", name);
}

static bool find_parameter(const wn_plpgsql *self, long number, wn_body_name *name) {
    if (number < 1 || number > (long)self->body->declaration->parameters.count) return false;
    *name = self->body->names.items[number - 1];
    return true;
}

winnow_status wn_plpgsql_find(wn_plpgsql *self, const char *written, wn_body_name *name) {
    if (wn_body_find(self->body, &written, 1, name)) return WINNOW_OK;
    if (*written == '$' && find_parameter(self, strtol(written + 1, NULL, 10), name)) return WINNOW_OK;
    const char *dot = strchr(written, '.');
    if (!dot) return fail_unknown(self, written);
    const char *names[] = {NULL, dot + 1};
    WN_TRY_ALLOC(names[0], wn_arena_copy_string(self->binder->arena, written, (size_t)(dot - written)),
                 self->binder->err);
    return wn_body_find(self->body, names, 2, name) ? WINNOW_OK : fail_unknown(self, written);
}

/* Folds or unquotes a name, and keeps a dot or a parameter as it is. */
static char *write_token(char *out, const char *sql, const PgQuery__ScanToken *token) {
    const bool is_quoted = sql[token->start] == '"';
    for (int32_t i = token->start + is_quoted; i < token->end - is_quoted; i++) {
        *out++ = (char)(is_quoted ? sql[i] : wn_ascii_lower(sql[i]));
        i += sql[i] == '"';
    }
    return out;
}

winnow_status wn_plpgsql_find_written(wn_plpgsql *self, const char *sql, wn_body_name *name, const char **rest) {
    wn_binder *binder = self->binder;
    wn_tokens tokens;
    char *written;
    WN_TRY(wn_tokens_scan(binder->arena, sql, &tokens, binder->err));
    WN_NEW(written, strlen(sql) + 1, binder->arena, binder->err);
    char *end = written;
    for (uint32_t i = 0; i < tokens.count; i++) {
        const char first = sql[tokens.items[i]->start];
        if (first == '[') return wn_refuse(binder, WN_NO_POSITION, "an array");
        if (rest) *rest = sql + tokens.items[i]->end;
        if (first == '=' || first == ':') break;
        end = write_token(end, sql, tokens.items[i]);
    }
    return wn_plpgsql_find(self, written, name);
}

winnow_status wn_plpgsql_assign(wn_plpgsql *self, wn_body_name target, const wn_expr *value) {
    if (target.record) return wn_refuse(self->binder, WN_NO_POSITION, "assigning a value to a whole record");
    if (target.is_not_null) {
        WN_TRY(wn_body_keep(self->body, &value));
        WN_TRY(wn_plpgsql_fail_if_null(
            self, value,
            wn_arena_printf(self->binder->arena, "null value cannot be assigned to variable \"%s\" declared NOT NULL",
                            target.name)));
    }
    return wn_body_assign(self->body, target.variable, value);
}

/* A field keeps its variable, so that it has the right value whichever branch has filled the record. */
static winnow_status assign_record(wn_plpgsql *self, wn_record *record, const wn_fetched *fetched, bool may_retype) {
    wn_body *body = self->body;
    wn_record fields = {0};
    for (uint32_t i = 0; i < fetched->values.count; i++) {
        const wn_expr *value = fetched->values.items[i];
        wn_field field = {fetched->names[i]};
        bool is_known = false;
        WN_EACH(known, *record) {
            if (!wn_name_is(known->name, field.name)) continue;
            is_known = wn_type_equal(body->routine->variables.items[known->variable], value->type);
            if (!is_known && !may_retype)
                return wn_refuse(self->binder, WN_NO_POSITION, "SELECT INTO that changes the type of a record's field");
            field.variable = known->variable;
            break;
        }
        WN_EACH(earlier, fields) is_known &= earlier->variable != field.variable;
        if (!is_known) WN_TRY(wn_body_add_variable(body, value->type, &field.variable));
        WN_PUSH(fields, self->binder->arena, self->binder->err, field);
        WN_TRY(wn_body_assign(body, field.variable, value));
    }
    *record = fields;
    return WINNOW_OK;
}

/* Targets beyond the last value get NULL. */
static winnow_status assign_by_position(wn_plpgsql *self, wn_body_name target, const wn_fetched *fetched,
                                        uint32_t *index) {
    const wn_expr *value;
    if (*index < fetched->values.count) value = fetched->values.items[(*index)++];
    else WN_TRY(wn_make_null(self->binder, WN_UNTYPED, &value));
    return wn_plpgsql_assign(self, target, value);
}

static winnow_status fill_row(wn_plpgsql *self, const wn_record *row, const wn_fetched *fetched) {
    uint32_t index = 0;
    WN_EACH(field, *row) WN_TRY(assign_by_position(self, (wn_body_name){.variable = field->variable}, fetched, &index));
    return WINNOW_OK;
}

winnow_status wn_plpgsql_assign_row(wn_plpgsql *self, const cJSON *row, const wn_fetched *fetched, bool may_retype) {
    const cJSON *fields = wn_member(wn_contents(row), "fields"), *field;
    uint32_t index = 0;
    cJSON_ArrayForEach(field, fields) {
        wn_body_name target;
        WN_TRY(wn_plpgsql_find(self, wn_member_text(field, "name"), &target));
        if (!target.record || cJSON_GetArraySize(fields) > 1) WN_TRY(assign_by_position(self, target, fetched, &index));
        else if (target.has_row_type) WN_TRY(fill_row(self, target.record, fetched));
        else WN_TRY(assign_record(self, target.record, fetched, may_retype));
    }
    return WINNOW_OK;
}

/* Takes the relation's name and what follows it. Its columns are found by binding a query of it. */
static winnow_status add_row_fields(wn_plpgsql *self, const char *written, wn_record *row) {
    wn_binder *binder = self->binder;
    const char *sql;
    const PgQuery__SelectStmt *select;
    wn_scope scope;
    wn_selection selection;
    WN_TRY_ALLOC(sql, wn_arena_printf(binder->arena, "TABLE %.*s", (int)strcspn(written, "%"), written), binder->err);
    WN_TRY(wn_body_parse(self->body, sql, &select));
    WN_TRY(wn_binder_open(*binder, &scope));
    scope.binder->routines = binder->routines;
    WN_TRY(wn_bind_select(&scope, select, &selection));
    WN_EACH(output, selection.outputs) {
        wn_field field = {output->name};
        WN_TRY(wn_body_add_variable(self->body, output->expr->type, &field.variable));
        WN_PUSH(*row, binder->arena, binder->err, field);
    }
    return fill_row(self, row, &(wn_fetched){0});
}

static winnow_status parse_type(wn_plpgsql *self, const char *written, wn_type *type) {
    wn_binder *binder = self->binder;
    const char *percent = strchr(written, '%');
    const char *sql;
    if (strcasestr(written, "refcursor")) return wn_refuse(binder, WN_NO_POSITION, "a cursor");
    if (percent) {
        wn_body_name model;
        WN_TRY_ALLOC(sql, wn_arena_copy_string(binder->arena, written, (size_t)(percent - written)), binder->err);
        if (wn_plpgsql_find_written(self, sql, &model, NULL) == WINNOW_OK && !model.record) {
            const bool is_parameter = model.variable < self->body->declaration->parameters.count;
            *type = is_parameter ? self->body->declaration->parameters.items[model.variable].type
                                 : self->body->routine->variables.items[model.variable];
            return WINNOW_OK;
        }
    }
    const wn_parsed *parsed; /* Only here does the grammar take %TYPE. */
    WN_TRY_ALLOC(sql, wn_arena_printf(binder->arena, "CREATE FUNCTION f() RETURNS %s", written), binder->err);
    WN_TRY(wn_parse_stored(binder->arena, sql, WN_NO_POSITION, &parsed, binder->err));
    const PgQuery__CreateFunctionStmt *node = parsed->tree->create_function_stmt;
    if (node->n_options || node->sql_body)
        return wn_fail(binder->err, "42601", WN_NO_POSITION, "invalid type name \"%s\"", written);
    return wn_bind_declared_type(binder, node->return_type, type);
}

static bool is_type(const char *written, const char *name) {
    const size_t size = strlen(name);
    return strncasecmp(written, name, size) == 0 && written[size + strspn(written + size, " \t\r\n")] == '\0';
}

static winnow_status declare_variable(wn_plpgsql *self, const cJSON *datum, const char *written_type,
                                      const char *label) {
    wn_body *body = self->body;
    const cJSON *initial = wn_member(datum, "default_val");
    wn_body_name name = {.is_not_null = wn_member_flag(datum, "notnull")};
    name.has_row_type = strchr(written_type, '%') && strcasestr(strchr(written_type, '%'), "rowtype");
    if (is_type(written_type, WN_ALIAS_TYPE)) {
        WN_TRY(wn_plpgsql_find_written(self, wn_expression_sql(initial), &name, NULL));
    } else if (is_type(written_type, "record") || name.has_row_type) {
        if (initial) return wn_refuse(self->binder, WN_NO_POSITION, "assigning a value to a whole record");
        WN_NEW(name.record, 1, self->binder->arena, self->binder->err);
        if (name.has_row_type) WN_TRY(add_row_fields(self, written_type, name.record));
    } else {
        wn_type type;
        const wn_expr *value;
        name.name = wn_member_text(datum, "refname");
        WN_TRY(parse_type(self, written_type, &type));
        WN_TRY(initial ? wn_plpgsql_value(self, initial, &value) : wn_make_null(self->binder, type, &value));
        WN_TRY(wn_body_add_variable(body, type, &name.variable));
        WN_TRY(wn_plpgsql_assign(self, name, value));
    }
    name.name = wn_member_text(datum, "refname");
    name.label = label;
    return wn_body_add_name(body, name);
}

winnow_status wn_plpgsql_declare(wn_plpgsql *self, const cJSON *block) {
    for (; self->next_datum; self->next_datum = self->next_datum->next) {
        const cJSON *datum = wn_contents(self->next_datum);
        const char *type = wn_member_text(wn_contents(wn_member(datum, "datatype")), "typname");
        if (wn_member(datum, "cursor_explicit_expr")) return wn_refuse(self->binder, WN_NO_POSITION, "a cursor");
        if (!type || wn_name_is(type, "UNKNOWN")) continue; /* Not from a DECLARE. */
        if (wn_member_number(datum, "lineno") >= wn_member_number(block, "lineno")) break;
        WN_TRY(declare_variable(self, datum, type, wn_member_text(block, "label")));
    }
    return WINNOW_OK;
}
