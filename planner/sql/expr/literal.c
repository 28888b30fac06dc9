/* A number is an integer, a bigint or a decimal of its own digits; one that needs over 38 digits is a double. */
#include "planner/sql/expr/literal.h"

#include "core/value_text.h"
#include "planner/sql/expr/deferred.h"
#include "planner/sql/expr/types.h"
#include "planner/sql/functions/body.h"

#include <stdlib.h>

winnow_status wn_make_constant(wn_binder *binder, wn_type type, wn_datum value, int32_t position,
                               const wn_expr **expr) {
    const wn_expr constant = {WN_EXPR_CONSTANT, type, position, .as.constant = value};
    return wn_expr_create(binder->arena, constant, expr, binder->err);
}

winnow_status wn_make_integer(wn_binder *binder, winnow_type_id id, int64_t value, const wn_expr **expr) {
    return wn_make_constant(binder, WN_TYPE(id), (wn_datum){.value.integer = value}, WN_NO_POSITION, expr);
}

winnow_status wn_make_null(wn_binder *binder, wn_type type, const wn_expr **expr) {
    return wn_make_constant(binder, type, (wn_datum){.is_null = true}, WN_NO_POSITION, expr);
}

static wn_datum text_datum(const char *text) { return (wn_datum){.value.text = wn_text_of(text)}; }

winnow_status wn_make_text(wn_binder *binder, const char *text, const wn_expr **expr) {
    if (!text) return wn_make_null(binder, WN_TYPE(WINNOW_TEXT), expr);
    return wn_make_constant(binder, WN_TYPE(WINNOW_TEXT), text_datum(text), WN_NO_POSITION, expr);
}

typedef struct {
    int64_t integer_digits, scale;
} digit_counts;

/* Text that is no number gets some counts too, and fails when it is parsed. */
static digit_counts count_digits(wn_text text) {
    int64_t significant = 0, fraction = 0, exponent = 0, exponent_sign = 0;
    bool after_point = false;
    for (size_t i = 0; i < text.size; i++) {
        const char byte = text.data[i];
        if (byte == '.') after_point = true;
        if (byte == 'e' || byte == 'E') exponent_sign = 1;
        if (byte == '-') exponent_sign = -exponent_sign;
        if (byte < '0' || byte > '9') continue;
        if (exponent_sign) {
            exponent = WN_MIN(exponent * 10 + (byte - '0'), INT32_MAX);
        } else {
            significant += significant > 0 || byte != '0';
            fraction += after_point;
        }
    }
    const int64_t scale = fraction - exponent * exponent_sign;
    return (digit_counts){WN_MAX(significant - scale, 0), WN_MAX(scale, 0)};
}

wn_type wn_decimal_type_of_text(wn_text text) {
    const digit_counts counts = count_digits(text);
    const int64_t integer_digits = WN_MIN(counts.integer_digits, WN_MAX_PRECISION);
    return wn_decimal_type_with((uint32_t)integer_digits,
                                (uint32_t)WN_MIN(counts.scale, WN_MAX_PRECISION - integer_digits));
}

/* The lexer leaves as text each number that has a point or an exponent, or whose magnitude is over 31 bits. */
static winnow_status bind_number(wn_binder *binder, const char *digits, int32_t position, const wn_expr **expr) {
    const wn_datum text = text_datum(digits);
    const digit_counts counts = count_digits(text.value.text);
    const bool fits = counts.integer_digits + counts.scale <= WN_MAX_PRECISION;
    WN_TRY(wn_make_constant(binder, WN_UNTYPED, text, position, expr));
    WN_TRY(wn_coerce_to_id(binder, fits ? WINNOW_DECIMAL : WINNOW_DOUBLE, expr));
    if (!fits || strpbrk(digits, ".eE")) return WINNOW_OK;
    wn_int128 value;
    for (winnow_type_id id = WINNOW_INTEGER; id <= WINNOW_BIGINT; id++) {
        if (wn_convert_exactly(*expr, WN_TYPE(id), &value)) return wn_coerce_to_id(binder, id, expr);
    }
    return WINNOW_OK;
}

winnow_status wn_bind_literal(wn_binder *binder, const PgQuery__AConst *literal, const wn_expr **expr) {
    const int32_t position = literal->location;
    if (literal->isnull) return wn_make_constant(binder, WN_UNTYPED, (wn_datum){.is_null = true}, position, expr);
    if (literal->val_case == PG_QUERY__A__CONST__VAL_SVAL)
        return wn_make_constant(binder, WN_UNTYPED, text_datum(literal->sval->sval), position, expr);
    if (literal->val_case == PG_QUERY__A__CONST__VAL_FVAL)
        return bind_number(binder, literal->fval->fval, position, expr);
    if (literal->val_case == PG_QUERY__A__CONST__VAL_BSVAL) return wn_refuse(binder, position, "a bit string");
    const bool is_integer = literal->val_case == PG_QUERY__A__CONST__VAL_IVAL;
    const wn_datum value = {.value.integer = is_integer ? literal->ival->ival : literal->boolval->boolval};
    return wn_make_constant(binder, WN_TYPE(is_integer ? WINNOW_INTEGER : WINNOW_BOOLEAN), value, position, expr);
}

winnow_status wn_bind_parameter(wn_binder *binder, const PgQuery__ParamRef *reference, const wn_expr **expr) {
    if (binder->body) return wn_bind_function_parameter(binder, reference, expr);
    const uint32_t index = (uint32_t)reference->number - 1;
    if (!binder->parameters || index >= binder->parsed->parameter_count)
        return wn_fail(binder->err, "42P02", reference->location, "there is no parameter $%d", reference->number);
    const wn_parameter *parameter = &binder->parameters[index];
    const wn_type type = parameter->is_untyped ? WN_UNTYPED : parameter->type;
    if (parameter->deferred)
        return wn_deferred_expr(binder->arena, parameter->deferred, type, reference->location, expr, binder->err);
    return wn_make_constant(binder, type, parameter->datum, reference->location, expr);
}

/* Of the parameter that a constant came from, or 0. */
static unsigned long parameter_number(const wn_binder *binder, const wn_expr *expr) {
    const char *sql = binder->parsed->sql;
    const bool is_written = wn_expr_is_constant(expr) && expr->position >= 0 && (size_t)expr->position < strlen(sql);
    return is_written && sql[expr->position] == '$' ? strtoul(sql + expr->position + 1, NULL, 10) : 0;
}

static bool has_same_parameters(const wn_binder *binder, const wn_expr *a, const wn_expr *b) {
    for (uint32_t i = 0; i < a->argument_count; i++) {
        if (!has_same_parameters(binder, a->arguments[i], b->arguments[i])) return false;
    }
    return parameter_number(binder, a) == parameter_number(binder, b);
}

bool wn_is_same_as_written(const wn_binder *binder, const wn_expr *a, const wn_expr *b) {
    return wn_expr_equal(a, b) &&
           (!binder->parameters || binder->parsed->parameter_count == 0 || has_same_parameters(binder, a, b));
}

winnow_status wn_narrow_parameter(wn_binder *binder, const wn_expr **expr) {
    const wn_expr *constant = *expr;
    wn_deferred_parameter *deferred = wn_deferred_of(constant);
    if (deferred && constant->type.id == WINNOW_BIGINT)
        return wn_deferred_expr(binder->arena, deferred, WN_TYPE(WINNOW_INTEGER), constant->position, expr,
                                binder->err);
    if (!wn_expr_is_constant(constant) || constant->type.id != WINNOW_BIGINT || constant->position < 0)
        return WINNOW_OK;
    wn_int128 value;
    if (binder->parsed->sql[constant->position] != '$') return WINNOW_OK;
    return wn_convert_exactly(constant, WN_TYPE(WINNOW_INTEGER), &value) ? wn_coerce_to_id(binder, WINNOW_INTEGER, expr)
                                                                         : WINNOW_OK;
}

/* The bits of an interval's first modifier. */
static const uint32_t field_bits[] = {
    [WN_INTERVAL_YEAR] = 1 << 2,  [WN_INTERVAL_MONTH] = 1 << 1,   [WN_INTERVAL_DAY] = 1 << 3,
    [WN_INTERVAL_HOUR] = 1 << 10, [WN_INTERVAL_MINUTE] = 1 << 11, [WN_INTERVAL_SECOND] = 1 << 12,
};

bool wn_is_qualified_interval(const PgQuery__TypeName *type) {
    if (type->n_typmods != 1 || type->n_array_bounds > 0 || type->setof) return false;
    const wn_node *modifier = type->typmods[0];
    return wn_name_is(wn_last_name(WN_NODES(type, names)), "interval") && WN_IS(modifier, A_CONST) &&
           modifier->a_const->val_case == PG_QUERY__A__CONST__VAL_IVAL;
}

winnow_status wn_bind_qualified_interval(wn_binder *binder, const PgQuery__TypeName *type, const wn_expr **expr) {
    if (wn_deferred_of(*expr)) {
        binder->query->is_transient = true;
        return wn_coerce_to_id(binder, WINNOW_INTERVAL, expr);
    }
    const uint32_t mask = (uint32_t)type->typmods[0]->a_const->ival->ival;
    wn_interval_field first = WN_INTERVAL_YEAR;
    wn_interval_field last = WN_INTERVAL_SECOND;
    while (first < last && !(mask & field_bits[first])) first++;
    while (last > first && !(mask & field_bits[last])) last--;
    const wn_datum text = (*expr)->as.constant;
    wn_datum value = {.is_null = text.is_null};
    if (!text.is_null && wn_interval_parse(text.value.text, first, last, &value.value.interval, binder->err))
        return wn_fail_at(binder, (*expr)->position);
    return wn_make_constant(binder, WN_TYPE(WINNOW_INTERVAL), value, (*expr)->position, expr);
}
