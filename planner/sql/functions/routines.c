/* A recursive call sees what is assumed of its function so far: at first, the declaration. When the body then turns
 * out to allow less, it is bound again, with all that it calls, under the stricter assumption. */
#include "planner/sql/functions/routines.h"

#include "core/stack.h"
#include "planner/sql/expr/types.h"
#include "planner/sql/functions/body.h"
#include "planner/sql/functions/inline.h"
#include "planner/sql/statements/statements.h"

enum { DEPTH_PER_BODY = 4, MOST_BINDINGS = 20000 };

winnow_status wn_binder_routines(wn_binder *binder, wn_routines **routines) {
    if (!binder->routines) WN_NEW(binder->routines, 1, binder->arena, binder->err);
    *routines = binder->routines;
    return WINNOW_OK;
}

/* A declared numeric has any scale, so the result takes that of the values returned. */
static winnow_status find_result_type(wn_body *body, bool has_own_types) {
    wn_binder *binder = body->binder;
    wn_routine *routine = body->routine;
    wn_expr_list values = {0};
    if (routine->result_type.id != WINNOW_DECIMAL || !has_own_types) return WINNOW_OK;
    WN_EACH(assignment, body->returns) {
        const wn_expr *value = (*assignment)->as.assign.value;
        if (wn_expr_is_null(value)) continue;
        if (!wn_type_is_exact(value->type)) return WINNOW_OK;
        WN_TRY(wn_coerce_to_id(binder, WINNOW_DECIMAL, &value));
        WN_PUSH(values, binder->arena, binder->err, value);
    }
    return values.count ? wn_common_type(binder, values.items, values.count, 1, "RETURN", &routine->result_type)
                        : WINNOW_OK;
}

static winnow_status bind_body(wn_body *body, bool has_own_types) {
    wn_routine *routine = body->routine;
    const wn_declaration *declaration = body->declaration;
    for (wn_variable i = 0; i < declaration->parameters.count; i++)
        WN_TRY(
            wn_body_add_name(body, (wn_body_name){declaration->parameters.items[i].name, routine->function.name, i}));
    WN_TRY(wn_body_add_variable(body, routine->result_type, &routine->result));
    wn_instruction *whole;
    WN_TRY(wn_body_open_block(body, &whole));
    body->end = whole->as.block.label;
    WN_TRY(declaration->language == WN_LANGUAGE_SQL ? wn_bind_sql_body(body) : wn_bind_plpgsql_body(body));
    WN_TRY(find_result_type(body, has_own_types));
    routine->variables.items[routine->result] = routine->result_type;
    WN_EACH(assignment, body->returns)
        WN_TRY(wn_body_convert(body, routine->result_type, &(*assignment)->as.assign.value));
    return WINNOW_OK;
}

static winnow_status start_routine(wn_binder *binder, const wn_declaration *declaration,
                                   const wn_expr *const *arguments, wn_routine *routine) {
    *routine = (wn_routine){routine->function,
                            declaration->stored,
                            declaration->native,
                            binder->functions,
                            declaration->result_type,
                            {WN_IMMUTABLE, true},
                            .raises_notices = routine->raises_notices};
    for (uint32_t i = 0; i < declaration->parameters.count; i++) {
        const wn_type type = arguments ? arguments[i]->type : declaration->parameters.items[i].type;
        WN_PUSH(routine->variables, binder->arena, binder->err, type);
    }
    return WINNOW_OK;
}

static winnow_status bind_until_settled(wn_binder *binder, const wn_declaration *declaration,
                                        const wn_expr *const *arguments, wn_bound_routine *bound) {
    wn_routine *routine = &bound->routine;
    wn_function *function = &routine->function;
    const uint32_t bound_count = binder->routines->bound.count;
    for (bool is_settled = false; !is_settled;) {
        if (++binder->routines->binding_count > MOST_BINDINGS)
            return wn_fail(binder->err, "54001", WN_NO_POSITION,
                           "statement is too complex: it reaches too many functions");
        const wn_function assumed = *function;
        const bool was_noticing = routine->raises_notices;
        binder->routines->bound.count = bound_count;
        WN_TRY(start_routine(binder, declaration, bound->has_own_types ? arguments : NULL, routine));
        wn_body body = {binder, routine, declaration, .out = &routine->body};
        WN_TRY(bind_body(&body, bound->has_own_types));
        function->volatility = WN_MAX(function->volatility, routine->allowed.volatility);
        function->is_unshippable |= !routine->allowed.is_shippable;
        function->is_observable |= routine->raises_notices;
        is_settled =
            !bound->is_recursive ||
            (function->volatility == assumed.volatility && function->is_unshippable == assumed.is_unshippable &&
             function->is_observable == assumed.is_observable && routine->raises_notices == was_noticing);
        if (bound->has_own_types && (bound->is_recursive || body.assigns_parameter))
            is_settled = bound->has_own_types = false;
    }
    return bound->is_recursive ? WINNOW_OK : wn_find_body_expression(binder, routine);
}

static winnow_status bind_new_routine(wn_binder *caller, const wn_declaration *declaration,
                                      const wn_expr *const *arguments, wn_bound_routine *bound) {
    if (declaration->native) {
        WN_TRY(start_routine(caller, declaration, NULL, &bound->routine));
        bound->routine.allowed = declaration->stored->declared;
        bound->routine.allowed.is_shippable = !bound->routine.function.is_unshippable;
        return WINNOW_OK;
    }
    WN_TRY(wn_check_stack(caller->err));
    wn_scope scope;
    WN_TRY(wn_binder_open(*caller, &scope));
    scope.binder->parameters = NULL;
    scope.binder->routines = caller->routines;
    scope.binder->depth = caller->depth + DEPTH_PER_BODY;
    WN_TRY(bind_until_settled(scope.binder, declaration, arguments, bound));
    caller->reads_files |= scope.binder->reads_files;
    return WINNOW_OK;
}

static bool takes(const wn_bound_routine *bound, const wn_expr *const *arguments) {
    if (bound->is_open || !bound->has_own_types) return true;
    for (uint32_t i = 0; i < bound->routine.function.argument_count; i++) {
        if (!arguments || !wn_type_equal(arguments[i]->type, bound->routine.variables.items[i])) return false;
    }
    return true;
}

static bool has_modifiers(wn_type type) {
    return type.id == WINNOW_DECIMAL || type.id == WINNOW_VARCHAR || type.id == WINNOW_CHAR;
}

winnow_status wn_bind_routine(wn_binder *binder, const wn_declaration *declaration, const wn_expr *const *arguments,
                              wn_routine **routine) {
    wn_routines *routines;
    WN_TRY(wn_binder_routines(binder, &routines));
    WN_EACH(known, routines->bound) {
        if ((*known)->routine.stored != declaration->stored || !takes(*known, arguments)) continue;
        (*known)->is_recursive |= (*known)->is_open;
        *routine = &(*known)->routine;
        return WINNOW_OK;
    }
    wn_bound_routine *bound;
    WN_NEW(bound, 1, binder->arena, binder->err);
    const wn_function_attributes declared = declaration->stored->declared;
    bound->routine.function = (wn_function){declaration->stored->name,
                                            declaration->result_type.id,
                                            (uint8_t)declaration->parameters.count,
                                            .volatility = declared.volatility,
                                            .accepts_null = !declared.is_strict,
                                            .may_return_null = true,
                                            .is_unshippable = !wn_attributes_allow_shipping(declared),
                                            .run_batch = binder->functions ? binder->functions->run : NULL,
                                            .routine = &bound->routine,
                                            .is_observable = declaration->native != NULL,
                                            .cost = declared.cost};
    bound->has_own_types = has_modifiers(declaration->result_type);
    WN_EACH(parameter, declaration->parameters) bound->has_own_types |= has_modifiers(parameter->type);
    bound->has_own_types &= arguments && !declaration->native;
    bound->is_open = true;
    const uint32_t bound_count = routines->bound.count;
    WN_PUSH(routines->bound, binder->arena, binder->err, bound);
    const winnow_status status = bind_new_routine(binder, declaration, arguments, bound);
    if (status != WINNOW_OK) routines->bound.count = bound_count;
    bound->is_open = false;
    *routine = &bound->routine;
    return status;
}
