/* A value is converted as the binder would have converted it: text is parsed, and a bigint is narrowed exactly. */
#include "planner/sql/expr/deferred.h"

#include "core/value_text.h"
#include "planner/sql/expr/types.h"

static const char function_name[] = "parameter";

/* So that nothing can take the placeholder for the value while the plan is made. */
static winnow_status lack_value(wn_call *call, const wn_datum *arguments, wn_datum *result) {
    (void)arguments, (void)result;
    return wn_fail(call->err, "42P02", WN_NO_POSITION,
                   "a parameter here needs its value before the statement is planned");
}

static winnow_status give_argument(wn_call *call, const wn_datum *arguments, wn_datum *result) {
    (void)call;
    *result = arguments[0];
    return WINNOW_OK;
}

winnow_status wn_defer_parameters(wn_arena *arena, const wn_parameter *given, uint32_t count, wn_parameter **deferred,
                                  winnow_error *err) {
    WN_NEW(*deferred, count, arena, err);
    for (uint32_t i = 0; i < count; i++) {
        wn_parameter *parameter = &(*deferred)[i];
        *parameter = given ? (wn_parameter){given[i].is_untyped, given[i].type} : (wn_parameter){.is_untyped = true};
        WN_NEW(parameter->deferred, 1, arena, err);
        parameter->deferred->function = (wn_function){function_name, .argument_count = 1, .run = lack_value,
                                                      .volatility = WN_STABLE, .never_fails = true};
    }
    return WINNOW_OK;
}

winnow_status wn_deferred_expr(wn_arena *arena, wn_deferred_parameter *parameter, wn_type type, int32_t position,
                               const wn_expr **expr, winnow_error *err) {
    wn_expr *value = NULL;
    WN_EACH(known, parameter->values) {
        if (wn_type_equal((*known)->type, type)) value = *known;
    }
    if (!value) {
        WN_NEW_RAW(value, 1, arena, err);
        *value = (wn_expr){WN_EXPR_CONSTANT, type, position};
        if (wn_type_layout(type) == WN_LAYOUT_TEXT) value->as.constant.value.text = (wn_text){"", 0};
        if (!wn_is_untyped(value)) WN_PUSH(parameter->values, arena, err, value);
    }
    const wn_expr *argument = value;
    return wn_expr_create(
        arena, (wn_expr){WN_EXPR_CALL, type, position, 1, &argument, .as.function = &parameter->function}, expr, err);
}

wn_deferred_parameter *wn_deferred_of(const wn_expr *expr) {
    const bool is_one = expr->kind == WN_EXPR_CALL && expr->as.function->name == function_name;
    return is_one ? (wn_deferred_parameter *)expr->as.function : NULL;
}

bool wn_expr_has_deferred(const wn_expr *expr) {
    for (uint32_t i = 0; i < expr->argument_count; i++) {
        if (wn_expr_has_deferred(expr->arguments[i])) return true;
    }
    return wn_deferred_of(expr) != NULL;
}

bool wn_deferred_set(wn_deferred_parameter *parameter, const wn_parameter *given, wn_arena *arena) {
    parameter->function.run = give_argument;
    WN_EACH(constant, parameter->values) {
        const wn_type type = (*constant)->type;
        wn_value *value = &(*constant)->as.constant.value;
        winnow_error ignored;
        *value = given->datum.value;
        if (given->is_untyped) {
            if (wn_value_parse(arena, type, given->datum.value.text, value, &ignored) != WINNOW_OK) return false;
        } else if (type.id != given->type.id && !wn_type_holds(type, value->integer)) {
            return false;
        }
    }
    return true;
}
