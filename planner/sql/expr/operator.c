/* Operators on bound operands. Comparisons and arithmetic are kinds of expression; the rest are in the catalog. */
#include "planner/sql/expr/expression.h"

#include "planner/sql/expr/call.h"

static const char *const comparison_symbols[] = {
    [WN_EQUAL] = "=",   [WN_NOT_EQUAL] = "<>",     [WN_LESS] = "<",         [WN_LESS_EQUAL] = "<=",
    [WN_GREATER] = ">", [WN_GREATER_EQUAL] = ">=", [WN_NOT_DISTINCT] = "=",
};

bool wn_comparison_find(const char *symbol, wn_comparison *comparison) {
    for (*comparison = WN_EQUAL; *comparison < WN_NOT_DISTINCT; (*comparison)++) {
        if (wn_name_is(comparison_symbols[*comparison], symbol)) return true;
    }
    return false;
}

/* An untyped operand takes the other's type; two become text. */
static winnow_status type_by_other(wn_binder *binder, const wn_expr *operands[static 2]) {
    if (wn_is_untyped(operands[0])) WN_TRY(wn_coerce_to_id(binder, operands[1]->type.id, &operands[0]));
    if (wn_is_untyped(operands[1])) WN_TRY(wn_coerce_to_id(binder, operands[0]->type.id, &operands[1]));
    return WINNOW_OK;
}

static winnow_status coerce_both(wn_binder *binder, winnow_type_id id, const wn_expr *operands[static 2]) {
    WN_TRY(wn_coerce_to_id(binder, id, &operands[0]));
    return wn_coerce_to_id(binder, id, &operands[1]);
}

/* For strings of different types. Only char against varchar ignores trailing spaces. Otherwise the bytes are compared
 * as they are, so a constant just takes the other's type, and a column needs no cast. */
static winnow_status align_strings(wn_binder *binder, const wn_expr *operands[static 2]) {
    if (operands[0]->type.id != WINNOW_TEXT && operands[1]->type.id != WINNOW_TEXT)
        return coerce_both(binder, WINNOW_CHAR, operands);
    for (int side = 0; side < 2; side++) {
        const wn_expr *constant = operands[side];
        const winnow_type_id other = operands[!side]->type.id;
        if (!wn_expr_is_constant(constant) || other == WINNOW_CHAR) continue;
        return wn_make_constant(binder, WN_TYPE(other), constant->as.constant, constant->position, &operands[side]);
    }
    return coerce_both(binder, WINNOW_TEXT, operands);
}

winnow_status wn_make_comparison(wn_binder *binder, wn_comparison comparison, const wn_expr *left, const wn_expr *right,
                                 int32_t position, const wn_expr **expr) {
    const wn_expr *operands[] = {left, right};
    WN_TRY(type_by_other(binder, operands));
    const wn_type a = operands[0]->type;
    const wn_type b = operands[1]->type;
    if (a.id != b.id && !(wn_type_is_exact(a) && wn_type_is_exact(b))) {
        if (wn_type_is_numeric(a) && wn_type_is_numeric(b)) WN_TRY(coerce_both(binder, WINNOW_DOUBLE, operands));
        else if (wn_type_is_string(a) && wn_type_is_string(b)) WN_TRY(align_strings(binder, operands));
        else if (wn_can_coerce(a, b, WN_COERCE_IMPLICIT)) WN_TRY(coerce_both(binder, b.id, operands));
        else if (wn_can_coerce(b, a, WN_COERCE_IMPLICIT)) WN_TRY(coerce_both(binder, a.id, operands));
        else
            return wn_fail_no_overload(binder,
                                       (wn_call_site){comparison_symbols[comparison], {operands, 2}, position, true});
    }
    const wn_expr compare = {WN_EXPR_COMPARE, WN_TYPE(WINNOW_BOOLEAN),    position, 2,
                             operands,        .as.comparison = comparison};
    return wn_expr_create(binder->arena, compare, expr, binder->err);
}

winnow_status wn_negate(wn_binder *binder, const wn_expr **expr) {

    wn_expr opposite = **expr;
    if (opposite.kind != WN_EXPR_COMPARE || opposite.as.comparison == WN_NOT_DISTINCT)
        return wn_wrap(binder, WN_EXPR_NOT, expr);
    opposite.as.comparison = wn_comparison_opposite(opposite.as.comparison);
    return wn_expr_create(binder->arena, opposite, expr, binder->err);
}

static winnow_status make_arithmetic(wn_binder *binder, wn_arithmetic operation, wn_type type,
                                     const wn_expr *const operands[static 2], int32_t position, const wn_expr **expr) {
    const wn_expr arithmetic = {WN_EXPR_ARITHMETIC, type, position, 2, operands, .as.arithmetic = operation};
    return wn_expr_create(binder->arena, arithmetic, expr, binder->err);
}

static winnow_status decimal_result(wn_binder *binder, wn_arithmetic operation, const wn_expr *operands[static 2],
                                    int32_t position, wn_type *type) {
    const wn_type a = wn_decimal_type_of(operands[0]);
    const wn_type b = wn_decimal_type_of(operands[1]);
    const uint32_t a_digits = a.precision - a.scale;
    const uint32_t b_digits = b.precision - b.scale;
    if (operation != WN_MULTIPLY) {
        const uint32_t digits = operation == WN_MODULO ? WN_MIN(a_digits, b_digits) : WN_MAX(a_digits, b_digits) + 1;
        *type = wn_decimal_type_with(digits, WN_MAX(a.scale, b.scale));
    } else if (a.scale + b.scale <= WN_MAX_PRECISION) {
        *type = wn_decimal_type_with(a_digits + b_digits, a.scale + b.scale);
    } else {
        return wn_fail(binder->err, "22003", position,
                       "the product would have %d decimal places, and at most %d fit; round or cast a factor",
                       a.scale + b.scale, WN_MAX_PRECISION);
    }
    return WINNOW_OK;
}

static winnow_status make_numeric(wn_binder *binder, wn_arithmetic operation, const wn_expr *operands[static 2],
                                  int32_t position, const wn_expr **expr) {
    WN_TRY(type_by_other(binder, operands));
    for (int side = 0; side < 2 && operation == WN_MODULO; side++) WN_TRY(wn_restore_decimal(binder, &operands[side]));
    const wn_type a = operands[0]->type;
    const wn_type b = operands[1]->type;
    wn_type type;
    if (wn_type_is_integer(a) && wn_type_is_integer(b)) {
        type = WN_TYPE(WN_MAX(a.id, b.id));
    } else if (wn_type_is_exact(a) && wn_type_is_exact(b)) {
        type = WN_TYPE(WINNOW_DOUBLE);
        if (operation != WN_DIVIDE) WN_TRY(decimal_result(binder, operation, operands, position, &type));
    } else if (operation == WN_MODULO) {
        return wn_make_call(binder, (wn_call_site){"%", {operands, 2}, position, true}, expr);
    } else {
        type = WN_TYPE(a.id == WINNOW_REAL && b.id == WINNOW_REAL ? WINNOW_REAL : WINNOW_DOUBLE);
        WN_TRY(coerce_both(binder, type.id, operands));
    }
    return make_arithmetic(binder, operation, type, operands, position, expr);
}

static bool is_day_count(const wn_expr *expr) {
    return expr->type.id == WINNOW_SMALLINT || expr->type.id == WINNOW_INTEGER;
}

/* Date + integer, date - integer and date - date. Leaves *expr NULL for anything else. */
static winnow_status make_date_arithmetic(wn_binder *binder, wn_arithmetic operation, const wn_expr *operands[static 2],
                                          int32_t position, const wn_expr **expr) {
    const bool is_swapped = operation == WN_ADD && operands[1]->type.id == WINNOW_DATE;
    const wn_expr *ordered[] = {operands[is_swapped], operands[!is_swapped]};
    if (ordered[0]->type.id != WINNOW_DATE && ordered[1]->type.id != WINNOW_DATE) return WINNOW_OK;
    if (operation == WN_SUBTRACT) WN_TRY(type_by_other(binder, ordered));
    WN_TRY(wn_narrow_parameter(binder, &ordered[1]));
    if (ordered[0]->type.id != WINNOW_DATE) return WINNOW_OK;
    if (wn_is_untyped(ordered[1]))
        return wn_fail_ambiguous_overload(binder, (wn_call_site){"+", {operands, 2}, position, true});
    if (is_day_count(ordered[1]))
        return make_arithmetic(binder, operation, WN_TYPE(WINNOW_DATE), ordered, position, expr);
    if (operation == WN_SUBTRACT && ordered[1]->type.id == WINNOW_DATE)
        return make_arithmetic(binder, operation, WN_TYPE(WINNOW_INTEGER), ordered, position, expr);
    return WINNOW_OK;
}

/* Leaves *expr NULL when the operands are not for a kernel. */
static winnow_status try_arithmetic(wn_binder *binder, wn_arithmetic operation, const wn_expr *operands[static 2],
                                    int32_t position, const wn_expr **expr) {
    const int numbers = wn_type_is_numeric(operands[0]->type) + wn_type_is_numeric(operands[1]->type);
    const int untyped = wn_is_untyped(operands[0]) + wn_is_untyped(operands[1]);
    if (numbers > 0 && numbers + untyped == 2) return make_numeric(binder, operation, operands, position, expr);
    if (operation != WN_ADD && operation != WN_SUBTRACT) return WINNOW_OK;
    return make_date_arithmetic(binder, operation, operands, position, expr);
}

/* Subtracting a float from 0 would lose the sign of zero. */
static winnow_status make_negative(wn_binder *binder, const wn_expr *operand, int32_t position, const wn_expr **expr) {
    const bool is_float = wn_type_is_float(operand->type);
    const wn_datum first = is_float ? (wn_datum){.value.real = -1} : (wn_datum){0};
    const wn_expr *operands[] = {NULL, operand};
    WN_TRY(wn_make_constant(binder, operand->type, first, position, &operands[0]));
    return make_arithmetic(binder, is_float ? WN_MULTIPLY : WN_SUBTRACT, operand->type, operands, position, expr);
}

static winnow_status make_prefix(wn_binder *binder, const char *symbol, const wn_expr *operand, int32_t position,
                                 const wn_expr **expr) {
    const bool is_plus = wn_name_is(symbol, "+");
    const bool is_minus = wn_name_is(symbol, "-");
    const wn_call_site site = {symbol, {&operand, 1}, position, true};
    if (is_minus && wn_is_untyped(operand)) return wn_fail_ambiguous_overload(binder, site);
    if (is_plus && wn_is_untyped(operand)) WN_TRY(wn_coerce_to_id(binder, WINNOW_DOUBLE, &operand));
    if (!wn_type_is_numeric(operand->type) || !(is_plus || is_minus)) return wn_make_call(binder, site, expr);
    *expr = operand;
    return is_minus ? make_negative(binder, operand, position, expr) : WINNOW_OK;
}

/* Any type can be joined to a string. */
static winnow_status prepare_concatenation(wn_binder *binder, const wn_expr *operands[static 2]) {
    for (int side = 0; side < 2; side++) {
        const bool is_bytes = operands[side]->type.id == WINNOW_BYTEA && wn_is_untyped(operands[!side]);
        if (!wn_type_is_string(operands[side]->type) && wn_type_is_string(operands[!side]->type) && !is_bytes)
            return wn_coerce_to_id(binder, WINNOW_TEXT, &operands[side]);
    }
    return WINNOW_OK;
}

winnow_status wn_make_operator(wn_binder *binder, const char *symbol, const wn_expr *left, const wn_expr *right,
                               int32_t position, const wn_expr **expr) {
    static const char arithmetic_symbols[] = {
        [WN_ADD] = '+', [WN_SUBTRACT] = '-', [WN_MULTIPLY] = '*', [WN_DIVIDE] = '/', [WN_MODULO] = '%'};
    if (!left) return make_prefix(binder, symbol, right, position, expr);
    wn_comparison comparison;
    if (wn_comparison_find(symbol, &comparison))
        return wn_make_comparison(binder, comparison, left, right, position, expr);

    const wn_expr *operands[] = {left, right};
    wn_call_site site = {symbol, {operands, 2}, position, true};
    const char *arithmetic = symbol[1] ? NULL : memchr(arithmetic_symbols, symbol[0], sizeof arithmetic_symbols);
    if (arithmetic) {
        if (wn_is_untyped(left) && wn_is_untyped(right)) return wn_fail_ambiguous_overload(binder, site);
        *expr = NULL;
        WN_TRY(try_arithmetic(binder, (wn_arithmetic)(arithmetic - arithmetic_symbols), operands, position, expr));
        if (*expr) return WINNOW_OK;
    }
    if (wn_name_is(symbol, "||")) WN_TRY(prepare_concatenation(binder, operands));
    const bool is_negated = symbol[0] == '!' && symbol[1] == '~';
    site.name += is_negated;
    WN_TRY(wn_make_call(binder, site, expr));
    return is_negated ? wn_wrap(binder, WN_EXPR_NOT, expr) : WINNOW_OK;
}
