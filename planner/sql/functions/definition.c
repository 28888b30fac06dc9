/* Binds the statements that define functions. A body is checked only once its function is in the catalog, since it
 * may call itself. */
#include "planner/sql/functions/definition.h"

#include "planner/sql/expr/call.h"
#include "planner/sql/functions/routines.h"
#include "planner/sql/statements/statements.h"

#include <float.h>
#include <stdlib.h>

enum { DEFAULT_COST = 100, DEFAULT_NATIVE_COST = 1 };

typedef enum { VOLATILITY, SHIPPING, PARALLEL, STRICTNESS, COST, SECURITY, LANGUAGE, BODY, OPTION_COUNT } option_kind;

/* SHIPPABLE has been respelled as LEAKPROOF, so the statement's own tokens tell the two apart. */
static winnow_status read_shipping(wn_binder *binder, const PgQuery__DefElem *const *given, bool *is_shippable) {
    if (given[SHIPPING]) {
        const wn_tokens *tokens;
        WN_TRY(wn_statement_tokens(binder, &tokens));
        *is_shippable = given[SHIPPING]->arg->boolean->boolval;
        if (wn_token_at(tokens, wn_token_from(tokens, given[SHIPPING]->location) + !*is_shippable) ==
            WN_TOKEN(LEAKPROOF))
            return wn_refuse(binder, given[SHIPPING]->location, "LEAKPROOF");
    }
    if (!given[PARALLEL]) return WINNOW_OK;
    const char *level = given[PARALLEL]->arg->string->sval;
    const int32_t position = given[PARALLEL]->location;
    const bool is_safe = wn_name_is(level, "safe");
    if (!is_safe && !wn_name_is(level, "unsafe") && !wn_name_is(level, "restricted"))
        return wn_fail(binder->err, "42601", position, "parameter \"parallel\" must be SAFE, RESTRICTED, or UNSAFE");
    if (given[SHIPPING] && is_safe != *is_shippable)
        return wn_fail(binder->err, "42601", position, "conflicting or redundant options");
    *is_shippable = is_safe;
    return WINNOW_OK;
}

static winnow_status apply_options(wn_binder *binder, wn_nodes options, wn_function_attributes *declared,
                                   wn_name_list *notices) {
    static const char *const names[OPTION_COUNT + 1] = {"volatility", "leakproof", "parallel", "strict",
                                                        "cost",       "security",  "language", "as"};
    const PgQuery__DefElem *given[OPTION_COUNT] = {0};
    WN_TRY(wn_collect_options(binder, "function", options, names, given));
    if (given[VOLATILITY]) {
        const char *name = given[VOLATILITY]->arg->string->sval;
        declared->volatility = wn_name_is(name, "immutable") ? WN_IMMUTABLE
                               : wn_name_is(name, "stable")  ? WN_STABLE
                                                             : WN_VOLATILE;
    }
    if (given[STRICTNESS]) declared->is_strict = given[STRICTNESS]->arg->boolean->boolval;
    if (given[COST]) {
        const wn_node *number = given[COST]->arg;
        const double cost = WN_IS(number, INTEGER) ? number->integer->ival : strtod(number->float_->fval, NULL);
        if (!(cost > 0)) return wn_fail(binder->err, "22023", given[COST]->location, "COST must be positive");
        declared->cost = (float)WN_MIN(cost, FLT_MAX);
    }
    WN_TRY(read_shipping(binder, given, &declared->is_shippable));
    if ((given[SHIPPING] || given[PARALLEL]) && !declared->is_shippable && declared->volatility == WN_IMMUTABLE)
        WN_PUSH(*notices, binder->arena, binder->err, "Immutable function will be shippable anyway.");
    return WINNOW_OK;
}

static winnow_status name_function(wn_binder *binder, const char *name, const wn_declaration *declaration,
                                   wn_stored_function *stored) {
    bool is_taken = wn_is_aggregate_name(name) || wn_is_window_function_name(name);
    for (uint32_t i = 0; wn_special_function_name(i); i++) is_taken |= wn_name_is(wn_special_function_name(i), name);
    if (is_taken)
        return wn_fail(binder->err, "0A000", WN_NO_POSITION, "overloading the built-in function %s is not supported",
                       name);
    stored->name = name;
    return wn_function_key(binder, name, declaration, &stored->key);
}

static winnow_status bind_new_function(const wn_scope *scope, const PgQuery__CreateFunctionStmt *node,
                                       wn_declaration *declaration, wn_stored_function *stored, wn_name_list *notices) {
    wn_binder *binder = scope->binder;
    const char *name;
    WN_TRY(wn_bind_declaration(binder, node, declaration));
    WN_TRY(wn_user_function_name(binder, WN_NODES(node, funcname), &name));
    *stored = (wn_stored_function){
        .sql = binder->parsed->sql,
        .declared = {WN_VOLATILE, .cost = declaration->language ? DEFAULT_COST : DEFAULT_NATIVE_COST}};
    WN_TRY(name_function(binder, name, declaration, stored));
    return apply_options(binder, WN_NODES(node, options), &stored->declared, notices);
}

static winnow_status check_replacement(wn_binder *binder, const wn_stored_function *existing,
                                       const wn_declaration *declaration) {
    wn_declaration old;
    WN_TRY(wn_read_declaration(binder, existing, &old));
    const char *change = old.result_type.id != declaration->result_type.id ? "change return type of" : NULL;
    for (uint32_t i = 0; i < old.parameters.count && !change; i++) {
        const wn_declared_parameter before = old.parameters.items[i], after = declaration->parameters.items[i];
        if (*before.name && !wn_name_is(before.name, after.name)) change = "change name of input parameter of";
        if (before.default_value && !after.default_value) change = "remove parameter defaults from";
    }
    if (!change) return WINNOW_OK;
    return wn_fail(binder->err, "42P13", WN_NO_POSITION, "cannot %s existing function; use DROP FUNCTION %s first",
                   change, wn_function_signature(existing));
}

static winnow_status start_change(wn_binder *binder, const char *tag, wn_statement *statement,
                                  wn_function_change **change) {
    WN_NEW(*change, 1, binder->arena, binder->err);
    **change = (wn_function_change){tag, .binder = binder};
    statement->kind = WN_STATEMENT_FUNCTION;
    statement->as.function = *change;
    binder->parameters = NULL;
    return WINNOW_OK;
}

static winnow_status fail_exists(wn_binder *binder, const wn_stored_function *stored) {
    return wn_fail(binder->err, "42723", WN_NO_POSITION, "function \"%s\" already exists with same argument types",
                   stored->name);
}

winnow_status wn_bind_create_function(const wn_scope *scope, const PgQuery__CreateFunctionStmt *node,
                                      wn_statement *statement) {
    wn_binder *binder = scope->binder;
    wn_function_change *change;
    wn_stored_function *stored;
    wn_declaration declaration;
    WN_TRY(start_change(binder, "CREATE FUNCTION", statement, &change));
    WN_NEW(stored, 1, binder->arena, binder->err);
    WN_TRY(bind_new_function(scope, node, &declaration, stored, &change->notices));
    if (!declaration.language) return wn_fail(binder->err, "42P13", WN_NO_POSITION, "no language specified");
    if (!declaration.source && !declaration.returned)
        return wn_fail(binder->err, "42P13", WN_NO_POSITION, "no function body specified");
    change->stored = stored;
    const wn_stored_function *existing = wn_catalog_find_function(binder->catalog, stored->key);
    if (existing)
        WN_TRY(node->replace ? check_replacement(binder, existing, &declaration) : fail_exists(binder, stored));
    WN_EACH(parameter, declaration.parameters) {
        const wn_scope clause = wn_scope_for_clause(scope, WN_CLAUSE_DEFAULT, &(wn_steps){0});
        const wn_expr *value;
        if (parameter->default_value) WN_TRY(wn_bind_parameter_default(&clause, parameter, &value));
    }
    return WINNOW_OK;
}

winnow_status wn_bind_native_function(wn_arena *arena, const wn_parsed *parsed, wn_stored_function *stored,
                                      wn_name_list *notices, winnow_error *err) {
    wn_scope scope;
    wn_declaration declaration;
    WN_TRY(wn_binder_open((wn_binder){arena, err, NULL, parsed}, &scope));
    WN_TRY(bind_new_function(&scope, parsed->tree->create_function_stmt, &declaration, stored, notices));
    if (!declaration.language && !declaration.source) return WINNOW_OK;
    return wn_fail(err, "42P13", WN_NO_POSITION, "the declaration of a C function has no language and no body");
}

/* With `may_be_missing` the function is then NULL, and the error says so. */
static winnow_status find_function(wn_binder *binder, const PgQuery__ObjectWithArgs *object, bool may_be_missing,
                                   const wn_stored_function **found) {
    const char *name, *key = NULL;
    WN_TRY(wn_user_function_name(binder, WN_NODES(object, objname), &name));
    if (!object->args_unspecified) {
        wn_declaration declaration = {0};
        for (size_t i = 0; i < object->n_objargs; i++) {
            wn_declared_parameter parameter = {0};
            WN_TRY(wn_bind_cast_type(binder, object->objargs[i]->type_name, &parameter.type, &(int32_t){0}));
            WN_PUSH(declaration.parameters, binder->arena, binder->err, parameter);
        }
        WN_TRY(wn_function_key(binder, name, &declaration, &key));
    }
    *found = NULL;
    for (uint32_t i = wn_catalog_function_count(binder->catalog); i-- > 0;) {
        const wn_stored_function *stored = wn_catalog_function_at(binder->catalog, i);
        if (!(key ? wn_name_is(stored->key, key) : wn_name_is(stored->name, name))) continue;
        if (*found)
            return wn_fail(binder->err, "42725", WN_NO_POSITION,
                           "function name \"%s\" is not unique; give its argument list", name);
        *found = stored;
    }
    if (*found) return WINNOW_OK;
    wn_error_set(binder->err, "42883", WN_NO_POSITION, "function %s does not exist",
                 key ? key + strlen(WN_FUNCTION_KEY_PREFIX) : name);
    return may_be_missing ? WINNOW_OK : WINNOW_ERROR;
}

static winnow_status start_alteration(wn_binder *binder, const PgQuery__ObjectWithArgs *object, wn_statement *statement,
                                      wn_function_change **change, wn_stored_function **altered) {
    const wn_stored_function *existing;
    WN_TRY(start_change(binder, "ALTER FUNCTION", statement, change));
    WN_TRY(find_function(binder, object, false, &existing));
    WN_NEW(*altered, 1, binder->arena, binder->err);
    **altered = *existing;
    (*change)->stored = *altered;
    return WINNOW_OK;
}

winnow_status wn_bind_alter_function(wn_binder *binder, const PgQuery__AlterFunctionStmt *node,
                                     wn_statement *statement) {
    wn_function_change *change;
    wn_stored_function *altered;
    WN_REFUSE_ANY(binder, node, {node->objtype == PG_QUERY__OBJECT_TYPE__OBJECT_PROCEDURE, "a procedure"});
    WN_TRY(start_alteration(binder, node->func, statement, &change, &altered));
    return apply_options(binder, WN_NODES(node, actions), &altered->declared, &change->notices);
}

winnow_status wn_bind_rename_function(wn_binder *binder, const PgQuery__RenameStmt *node, wn_statement *statement) {
    wn_function_change *change;
    wn_stored_function *altered;
    wn_declaration declaration;
    wn_function_dependent dependent;
    WN_TRY(start_alteration(binder, node->object->object_with_args, statement, &change, &altered));
    WN_TRY(wn_find_function_dependent(change, binder->catalog, altered->key, &dependent));
    if (dependent.description) {
        return wn_fail(binder->err, "0A000", WN_NO_POSITION, "cannot rename function %s, because %s calls it by name",
                       wn_function_signature(altered), dependent.description);
    }
    WN_PUSH(change->dropped_keys, binder->arena, binder->err, altered->key);
    WN_TRY(wn_read_declaration(binder, altered, &declaration));
    WN_TRY(name_function(binder, node->newname, &declaration, altered));
    return wn_catalog_find_function(binder->catalog, altered->key) ? fail_exists(binder, altered) : WINNOW_OK;
}

winnow_status wn_bind_drop_function(wn_binder *binder, const PgQuery__DropStmt *node, wn_statement *statement) {
    wn_function_change *change;
    WN_TRY(start_change(binder, "DROP FUNCTION", statement, &change));
    change->cascades = node->behavior == PG_QUERY__DROP_BEHAVIOR__DROP_CASCADE;
    for (size_t i = 0; i < node->n_objects; i++) {
        const wn_stored_function *found;
        const char *notice;
        WN_TRY(find_function(binder, node->objects[i]->object_with_args, node->missing_ok, &found));
        if (found) {
            WN_PUSH(change->dropped_keys, binder->arena, binder->err, found->key);
            continue;
        }
        WN_TRY_ALLOC(notice, wn_arena_printf(binder->arena, "%s, skipping", binder->err->message), binder->err);
        WN_PUSH(change->notices, binder->arena, binder->err, notice);
    }
    return WINNOW_OK;
}
