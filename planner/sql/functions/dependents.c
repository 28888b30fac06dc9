/* What a change to a function means for the views, tables and functions that call it. Views list their functions;
 * the rest is found by binding it. */
#include "planner/sql/functions/definition.h"

#include "planner/sql/functions/routines.h"
#include "planner/sql/statements/statements.h"
#include "planner/sql/statements/stored.h"

static winnow_status open_binder(const wn_function_change *change, const wn_catalog *catalog, wn_scope *scope) {
    wn_binder model = *change->binder;
    model.catalog = catalog;
    return wn_binder_open(model, scope);
}

/* What is wrong with another object is for the statements that use it to report. */
static winnow_status overlook(const wn_binder *binder, winnow_status status) {
    return status == WINNOW_OK || !wn_name_is(binder->err->sqlstate, "53200") ? WINNOW_OK : WINNOW_ERROR;
}

static bool has_name(const char *const *names, uint32_t count, const char *name) {
    for (uint32_t i = 0; i < count; i++) {
        if (wn_name_is(names[i], name)) return true;
    }
    return false;
}

static bool has_called(const wn_binder *binder, const char *key) {
    return has_name(binder->dependencies.items, binder->dependencies.count, key);
}

static winnow_status bind_check(const wn_scope *scope, const wn_table_definition *table, const char *sql) {
    wn_binder *binder = scope->binder;
    const wn_node *node;
    const wn_expr **values, *condition;
    WN_TRY(wn_add_table_columns(scope, table, &values));
    WN_TRY(wn_parse_expression(binder, sql, WN_NO_POSITION, &node));
    return wn_bind_check(scope, table, node, values, scope->steps, &condition);
}

static winnow_status find_default(const wn_scope *scope, const char *key, wn_function_dependent *dependent) {
    wn_binder *binder = scope->binder;
    wn_table_definition *table = &dependent->definition;
    for (uint32_t i = 0; i < table->column_count; i++) {
        const wn_expr *value;
        WN_TRY(overlook(binder, wn_bind_default(scope, &table->columns[i], WN_NO_POSITION, &value)));
        if (!has_called(binder, key)) continue;
        wn_column_definition *columns;
        WN_NEW(columns, table->column_count, binder->arena, binder->err);
        memcpy(columns, table->columns, table->column_count * sizeof *columns);
        columns[i].default_sql = NULL;
        table->columns = columns;
        WN_TRY_ALLOC(
            dependent->description,
            wn_arena_printf(binder->arena, "default value for column %s of table %s", columns[i].name, table->name),
            binder->err);
        break;
    }
    return WINNOW_OK;
}

static winnow_status find_check(const wn_scope *scope, const char *key, wn_function_dependent *dependent) {
    wn_binder *binder = scope->binder;
    wn_table_definition *table = &dependent->definition;
    WN_LIST(wn_constraint) kept = {0};
    for (uint32_t i = 0; i < table->constraint_count; i++) {
        const wn_constraint *constraint = &table->constraints[i];
        const bool is_tried = constraint->kind == WN_CONSTRAINT_CHECK && !dependent->description;
        if (is_tried) WN_TRY(overlook(binder, bind_check(scope, table, constraint->check_sql)));
        if (is_tried && has_called(binder, key)) {
            WN_TRY_ALLOC(dependent->description,
                         wn_arena_printf(binder->arena, "constraint %s on table %s", constraint->name, table->name),
                         binder->err);
        } else {
            WN_PUSH(kept, binder->arena, binder->err, *constraint);
        }
    }
    table->constraints = kept.items;
    table->constraint_count = kept.count;
    return WINNOW_OK;
}

winnow_status wn_find_function_dependent(const wn_function_change *change, const wn_catalog *catalog, const char *key,
                                         wn_function_dependent *dependent) {
    wn_scope outermost;
    WN_TRY(open_binder(change, catalog, &outermost));
    const wn_scope scope = wn_scope_for_clause(&outermost, WN_CLAUSE_DEFAULT, &(wn_steps){0});
    *dependent = (wn_function_dependent){0};
    for (uint32_t i = 0; i < wn_catalog_count(catalog) && !dependent->description; i++) {
        const wn_catalog_entry entry = wn_catalog_at(catalog, i);
        *dependent = (wn_function_dependent){.view = entry.view, .table = entry.table};
        if (entry.view && has_name(entry.view->dependencies, entry.view->dependency_count, key))
            WN_TRY_ALLOC(dependent->description, wn_arena_printf(scope.binder->arena, "view %s", entry.view->name),
                         scope.binder->err);
        if (!entry.table) continue;
        dependent->definition = entry.table->definition;
        WN_TRY(find_default(&scope, key, dependent));
        if (!dependent->description) WN_TRY(find_check(&scope, key, dependent));
    }
    return WINNOW_OK;
}

winnow_status wn_table_calls_unshippable(const wn_binder *model, const wn_table_definition *table, bool *result) {
    wn_scope outermost;
    WN_TRY(wn_binder_open(*model, &outermost));
    const wn_scope scope = wn_scope_for_clause(&outermost, WN_CLAUSE_DEFAULT, &(wn_steps){0});
    wn_binder *binder = scope.binder;
    const wn_expr *value;
    for (uint32_t i = 0; i < table->column_count; i++)
        WN_TRY(overlook(binder, wn_bind_default(&scope, &table->columns[i], WN_NO_POSITION, &value)));
    for (uint32_t i = 0; i < table->constraint_count; i++) {
        if (table->constraints[i].kind == WN_CONSTRAINT_CHECK)
            WN_TRY(overlook(binder, bind_check(&scope, table, table->constraints[i].check_sql)));
    }
    *result = false;
    if (binder->routines)
        WN_EACH(bound, binder->routines->bound) *result |= (*bound)->routine.function.is_unshippable;
    return WINNOW_OK;
}

static winnow_status bind_stored(wn_binder *binder, const wn_stored_function *stored, wn_routine **routine) {
    wn_declaration *declaration;
    WN_NEW(declaration, 1, binder->arena, binder->err);
    binder->depth = 0;
    WN_TRY(wn_read_declaration(binder, stored, declaration));
    return wn_bind_routine(binder, declaration, NULL, routine);
}

static winnow_status note_if_false(wn_binder *binder, const wn_routine *routine, wn_name_list *notices) {
    const wn_function_attributes declared = routine->stored->declared;
    const wn_function *function = &routine->function;
    const bool is_less_stable = function->volatility > declared.volatility;
    const bool is_less_shippable = function->is_unshippable && wn_attributes_allow_shipping(declared);
    if (!is_less_stable && !is_less_shippable) return WINNOW_OK;
    const char *notice = wn_arena_printf(
        binder->arena, "function %s is declared %s, but its body %s; it is treated as %s%s%s",
        wn_function_signature(routine->stored),
        is_less_stable || !declared.is_shippable ? wn_volatility_name(declared.volatility) : "SHIPPABLE",
        is_less_stable ? routine->volatility_cause : routine->shipping_cause,
        is_less_stable ? wn_volatility_name(function->volatility) : "",
        is_less_stable && is_less_shippable ? " and " : "", is_less_shippable ? "NOT SHIPPABLE" : "");
    if (!notice) return wn_fail_memory(binder->err);
    WN_PUSH(*notices, binder->arena, binder->err, notice);
    return WINNOW_OK;
}

static bool may_have_callers(const wn_catalog *catalog, const wn_stored_function *called) {
    for (uint32_t i = wn_catalog_function_count(catalog); i-- > 0;) {
        const wn_stored_function *other = wn_catalog_function_at(catalog, i);
        if (other != called && strcasestr(other->sql, called->name)) return true;
    }
    return false;
}

static winnow_status note_caller(wn_binder *before, wn_binder *after, const wn_stored_function *caller,
                                 wn_name_list *notices) {
    wn_routine *old, *routine;
    if (caller->declared.volatility == WN_VOLATILE && !caller->declared.is_shippable) return WINNOW_OK;
    if (bind_stored(after, caller, &routine) != WINNOW_OK) return overlook(after, WINNOW_ERROR);
    if (bind_stored(before, caller, &old) != WINNOW_OK) WN_TRY(overlook(before, WINNOW_ERROR));
    else if (routine->function.volatility <= old->function.volatility &&
             routine->function.is_unshippable <= old->function.is_unshippable)
        return WINNOW_OK;
    return note_if_false(after, routine, notices);
}

winnow_status wn_check_function_change(const wn_function_change *change, const wn_catalog *catalog,
                                       wn_name_list *notices) {
    const wn_stored_function *changed = wn_catalog_find_function(catalog, change->stored->key);
    wn_scope before, after;
    wn_routine *routine;
    WN_TRY(open_binder(change, change->binder->catalog, &before));
    WN_TRY(open_binder(change, catalog, &after));
    if (bind_stored(after.binder, changed, &routine) != WINNOW_OK) {
        after.binder->err->position = WN_NO_POSITION;
        /* Only a new body has to be right: an old one may have lost a table that is about to be made again. */
        return change->stored->sql == change->binder->parsed->sql ? WINNOW_ERROR : overlook(after.binder, WINNOW_ERROR);
    }
    WN_TRY(note_if_false(after.binder, routine, notices));
    const bool restricts_nothing = routine->function.volatility == WN_IMMUTABLE && !routine->function.is_unshippable;
    if (restricts_nothing || !may_have_callers(catalog, changed)) return WINNOW_OK;
    for (uint32_t i = 0; i < wn_catalog_function_count(catalog); i++) {
        const wn_stored_function *caller = wn_catalog_function_at(catalog, i);
        if (caller != changed) WN_TRY(note_caller(before.binder, after.binder, caller, notices));
    }
    return WINNOW_OK;
}
