/* Reads the parameters, the result and the language from the tree. */
#include "planner/sql/functions/declaration.h"

#include "core/functions/quoting.h"
#include "core/value_text.h"
#include "planner/sql/expr/types.h"
#include "planner/sql/statements/statements.h"

#define MODE(name) PG_QUERY__FUNCTION_PARAMETER_MODE__FUNC_PARAM_##name

winnow_status wn_user_function_name(wn_binder *binder, wn_nodes names, const char **name) {
    *name = wn_last_name(names);
    if (names.count == 1 || (names.count == 2 && wn_name_is(wn_name_at(names, 0), "public"))) return WINNOW_OK;
    return wn_refuse(binder, WN_NO_POSITION, "a user function outside schema public");
}

winnow_status wn_bind_declared_type(wn_binder *binder, const PgQuery__TypeName *name, wn_type *type) {
    const wn_nodes names = WN_NODES(name, names);
    if (!name->pct_type || name->setof) return wn_bind_type(binder, name, type);
    const char *relation = wn_name_at(names, names.count - 2);
    const wn_table *table =
        wn_lookup_relation(binder->catalog, names.count > 2 ? wn_name_at(names, names.count - 3) : "", relation).table;
    if (!table) return wn_fail(binder->err, "42P01", name->location, "table \"%s\" does not exist", relation);
    uint32_t column;
    WN_TRY(wn_find_table_column(binder, &table->definition, wn_last_name(names), name->location, &column));
    *type = table->definition.columns[column].type;
    return WINNOW_OK;
}

/* The statement is read anew by each caller, so a signature must not depend on a table. */
static winnow_status bind_signature_type(wn_binder *binder, const PgQuery__TypeName *name, wn_language language,
                                         wn_type *type) {
    const char *last = wn_last_name(WN_NODES(name, names));
    WN_REFUSE_ANY(binder, name, {name->setof, "a function that returns a set"},
                  {name->pct_type, "%TYPE in a function's signature"},
                  {wn_name_is(last, "void"), "a function that returns void"},
                  {wn_name_is(last, "trigger"), "a trigger function"},
                  {strncmp(last, "any", strlen("any")) == 0, "a polymorphic function"});
    int32_t time_precision;
    WN_TRY(wn_bind_cast_type(binder, name, type, &time_precision));
    if (type->id != WINNOW_DECIMAL) *type = WN_TYPE(type->id);
    else if (language != WN_LANGUAGE_NONE) *type = WN_BARE_DECIMAL;
    return WINNOW_OK;
}

static winnow_status add_parameter(wn_binder *binder, const PgQuery__FunctionParameter *node,
                                   wn_declaration *declaration) {
    WN_REFUSE_ANY(binder, node, {node->mode == MODE(VARIADIC), "VARIADIC"},
                  {node->mode == MODE(TABLE), "a function that returns a table"},
                  {node->mode == MODE(OUT) || node->mode == MODE(INOUT), "an OUT parameter"});
    const int32_t position = node->arg_type->location;
    if (declaration->parameters.count == WN_MAX_SIGNATURE)
        return wn_fail(binder->err, "54023", position, "functions cannot have more than %d arguments",
                       WN_MAX_SIGNATURE);
    wn_declared_parameter parameter = {node->name, .default_value = node->defexpr};
    WN_TRY(bind_signature_type(binder, node->arg_type, declaration->language, &parameter.type));
    WN_EACH(earlier, declaration->parameters) {
        if (*node->name && wn_name_is(earlier->name, node->name))
            return wn_fail(binder->err, "42P13", position, "parameter name \"%s\" used more than once", node->name);
        if (earlier->default_value && !node->defexpr) {
            return wn_fail(binder->err, "42P13", position,
                           "input parameters after one with a default value must also have defaults");
        }
    }
    WN_PUSH(declaration->parameters, binder->arena, binder->err, parameter);
    return WINNOW_OK;
}

static winnow_status bind_language(wn_binder *binder, const PgQuery__DefElem *option, wn_language *language) {
    const char *name = option->arg->string->sval;
    *language = wn_name_is(name, "sql") ? WN_LANGUAGE_SQL : WN_LANGUAGE_PLPGSQL;
    if (*language == WN_LANGUAGE_SQL || wn_name_is(name, "plpgsql")) return WINNOW_OK;
    if (wn_name_is(name, "c") || wn_name_is(name, "internal")) {
        return wn_fail(binder->err, "0A000", option->location,
                       "language %s is not supported; a program registers C functions with winnow_create_function",
                       name);
    }
    return wn_fail(binder->err, "42704", option->location, "language \"%s\" does not exist", name);
}

static winnow_status find_body(wn_binder *binder, const PgQuery__CreateFunctionStmt *node,
                               wn_declaration *declaration) {
    if (node->sql_body) {
        WN_REFUSE_ANY(binder, node, {!WN_IS(node->sql_body, RETURN_STMT), "BEGIN ATOMIC"});
        declaration->returned = node->sql_body->return_stmt->returnval;
        declaration->language = WN_LANGUAGE_SQL;
    }
    for (size_t i = 0; i < node->n_options; i++) {
        const PgQuery__DefElem *option = node->options[i]->def_elem;
        if (wn_name_is(option->defname, "language")) WN_TRY(bind_language(binder, option, &declaration->language));
        if (!wn_name_is(option->defname, "as")) continue;
        if (option->arg->list->n_items > 1 || node->sql_body)
            return wn_fail(binder->err, "42P13", option->location, "duplicate function body specified");
        declaration->source = option->arg->list->items[0]->string->sval;
    }
    if (!declaration->returned || declaration->language == WN_LANGUAGE_SQL) return WINNOW_OK;
    return wn_fail(binder->err, "42P13", WN_NO_POSITION, "inline SQL function body only valid for language SQL");
}

winnow_status wn_bind_declaration(wn_binder *binder, const PgQuery__CreateFunctionStmt *node,
                                  wn_declaration *declaration) {
    *declaration = (wn_declaration){0};
    WN_REFUSE_ANY(binder, node, {node->is_procedure, "a procedure"});
    WN_TRY(find_body(binder, node, declaration));
    for (size_t i = 0; i < node->n_parameters; i++)
        WN_TRY(add_parameter(binder, node->parameters[i]->function_parameter, declaration));
    if (!node->return_type)
        return wn_fail(binder->err, "42P13", WN_NO_POSITION, "function result type must be specified");
    return bind_signature_type(binder, node->return_type, declaration->language, &declaration->result_type);
}

winnow_status wn_read_declaration(wn_binder *binder, const wn_stored_function *stored, wn_declaration *declaration) {
    const wn_parsed *parsed;
    WN_TRY(wn_parse_stored(binder->arena, stored->sql, WN_NO_POSITION, &parsed, binder->err));
    if (!parsed->tree || !WN_IS(parsed->tree, CREATE_FUNCTION_STMT)) {
        return wn_fail(binder->err, "XX001", WN_NO_POSITION, "the definition of function %s is damaged",
                       wn_function_signature(stored));
    }
    WN_TRY(wn_bind_declaration(binder, parsed->tree->create_function_stmt, declaration));
    declaration->stored = stored;
    return WINNOW_OK;
}

winnow_status wn_function_key(wn_binder *binder, const char *name, const wn_declaration *declaration,
                              const char **key) {
    const char *types = "";
    WN_EACH(parameter, declaration->parameters) {
        WN_TRY_ALLOC(
            types,
            wn_arena_printf(binder->arena, "%s%s%s", types, *types ? ", " : "", wn_type_name(parameter->type.id)),
            binder->err);
    }
    if (!wn_is_plain_name(wn_text_of(name))) WN_TRY_ALLOC(name, wn_quote_name(binder->arena, name), binder->err);
    WN_TRY_ALLOC(*key, wn_arena_printf(binder->arena, "%s%s(%s)", WN_FUNCTION_KEY_PREFIX, name, types), binder->err);
    return WINNOW_OK;
}
