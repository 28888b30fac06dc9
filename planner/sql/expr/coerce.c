/* Which casts PostgreSQL makes unasked, and the one type that several values come to. */
#include "planner/sql/expr/types.h"

#include "core/value_text.h"
#include "planner/sql/expr/deferred.h"
#include "planner/sql/expr/literal.h"

#define ONE(id) (UINT32_C(1) << WINNOW_##id)
#define FLOATS (ONE(REAL) | ONE(DOUBLE))
#define NUMBERS (ONE(SMALLINT) | ONE(INTEGER) | ONE(BIGINT) | ONE(DECIMAL) | FLOATS)
#define STRINGS (ONE(TEXT) | ONE(VARCHAR) | ONE(CHAR))

/* The masks hold target types. Every type can also be assigned to a string. */
static const struct {
    wn_type_category category;
    uint32_t implicit, assignable;
} rules[WINNOW_INTERVAL + 1] = {
    [WINNOW_SMALLINT] = {WN_CATEGORY_NUMBER, NUMBERS, NUMBERS},
    [WINNOW_INTEGER] = {WN_CATEGORY_NUMBER, ONE(BIGINT) | ONE(DECIMAL) | FLOATS, NUMBERS},
    [WINNOW_BIGINT] = {WN_CATEGORY_NUMBER, ONE(DECIMAL) | FLOATS, NUMBERS},
    [WINNOW_DECIMAL] = {WN_CATEGORY_NUMBER, FLOATS, NUMBERS},
    [WINNOW_REAL] = {WN_CATEGORY_NUMBER, FLOATS, NUMBERS},
    [WINNOW_DOUBLE] = {WN_CATEGORY_NUMBER, 0, NUMBERS},
    [WINNOW_TEXT] = {WN_CATEGORY_STRING, STRINGS},
    [WINNOW_VARCHAR] = {WN_CATEGORY_STRING, STRINGS},
    [WINNOW_CHAR] = {WN_CATEGORY_STRING, STRINGS},
    [WINNOW_DATE] = {WN_CATEGORY_DATETIME, ONE(TIMESTAMP) | ONE(TIMESTAMPTZ)},
    [WINNOW_TIME] = {WN_CATEGORY_DATETIME, ONE(INTERVAL)},
    [WINNOW_TIMESTAMP] = {WN_CATEGORY_DATETIME, ONE(TIMESTAMPTZ), ONE(DATE) | ONE(TIME)},
    [WINNOW_TIMESTAMPTZ] = {WN_CATEGORY_DATETIME, 0, ONE(DATE) | ONE(TIME) | ONE(TIMESTAMP)},
    [WINNOW_INTERVAL] = {WN_CATEGORY_OTHER, 0, ONE(TIME)},
};

wn_type_category wn_category_of(winnow_type_id id) { return rules[id].category; }

bool wn_type_is_preferred(winnow_type_id id) {
    return (ONE(BOOLEAN) | ONE(DOUBLE) | ONE(TEXT) | ONE(TIMESTAMPTZ) | ONE(INTERVAL)) >> id & 1;
}

bool wn_can_coerce(wn_type from, wn_type to, wn_coercion coercion) {
    if (from.id == to.id || wn_type_equal(from, WN_UNTYPED) || rules[from.id].implicit >> to.id & 1) return true;
    if (coercion == WN_COERCE_IMPLICIT) return false;
    if ((rules[from.id].assignable | STRINGS) >> to.id & 1) return true;
    return coercion != WN_COERCE_ASSIGNMENT && wn_cast_function(from, to, false);
}

static uint32_t digit_count(wn_int128 value) {
    uint32_t digits = 1;
    for (; value >= 10 || value <= -10; value /= 10) digits++;
    return digits;
}

wn_type wn_decimal_type_of(const wn_expr *expr) {
    if (expr->type.id == WINNOW_DECIMAL) return expr->type;
    if (wn_expr_is_null(expr)) return WN_DECIMAL_TYPE(1, 0);
    const wn_int128 largest =
        wn_expr_is_constant(expr) ? expr->as.constant.value.integer : wn_type_range(expr->type).max;
    return WN_DECIMAL_TYPE(digit_count(largest), 0);
}

wn_type wn_decimal_type_with(uint32_t integer_digits, uint32_t scale) {
    return WN_DECIMAL_TYPE(WN_MAX(1, WN_MIN(integer_digits + scale, (uint32_t)WN_MAX_PRECISION)), scale);
}

bool wn_convert_exactly(const wn_expr *constant, wn_type type, wn_int128 *value) {
    const wn_range range = wn_type_range(type);
    const int shift = type.scale - constant->type.scale;
    const wn_int128 factor = wn_power_of_ten((uint32_t)(shift < 0 ? -shift : shift));
    *value = constant->as.constant.value.integer;
    if (shift < 0 && *value % factor != 0) return false;
    if (shift > 0 && (*value > range.max / factor || *value < range.min / factor)) return false;
    *value = shift < 0 ? *value / factor : *value * factor;
    return *value >= range.min && *value <= range.max;
}

static winnow_status parse_as(wn_binder *binder, wn_type type, wn_text text, const wn_expr **expr) {
    const int32_t position = (*expr)->position;
    wn_datum datum = {0};
    if (wn_value_parse(binder->arena, type, text, &datum.value, binder->err) != WINNOW_OK)
        return wn_fail_at(binder, position);
    return wn_make_constant(binder, type, datum, position, expr);
}

/* Leaves alone what could fail or round: that is for the engine, which knows whether any row gets there. */
static winnow_status convert_number(wn_binder *binder, wn_type type, const wn_expr **expr) {
    const wn_expr *constant = *expr;
    wn_datum datum = {0};
    if (wn_type_is_exact(type) && wn_convert_exactly(constant, type, &datum.value.integer))
        return wn_make_constant(binder, type, datum, constant->position, expr);
    if (!wn_type_is_float(type)) return WINNOW_OK;
    wn_text digits;
    WN_TRY(wn_value_format(binder->arena, constant->type, constant->as.constant.value, &digits, binder->err));
    return parse_as(binder, type, digits, expr);
}

winnow_status wn_coerce(wn_binder *binder, wn_type type, wn_coercion coercion, const wn_expr **expr) {
    const wn_expr *operand = *expr;
    if (wn_type_equal(operand->type, type)) return WINNOW_OK;
    if (wn_expr_is_null(operand)) return wn_make_constant(binder, type, operand->as.constant, operand->position, expr);
    if (wn_is_untyped(operand)) {
        const bool needs_cast = coercion == WN_COERCE_TRY || (coercion == WN_COERCE_EXPLICIT && type.length > 0);
        const wn_type read_as = needs_cast ? WN_TYPE(WINNOW_TEXT) : type;
        wn_deferred_parameter *deferred = wn_deferred_of(operand);
        WN_TRY(deferred ? wn_deferred_expr(binder->arena, deferred, read_as, operand->position, expr, binder->err)
                        : parse_as(binder, read_as, operand->as.constant.value.text, expr));
    } else if (wn_expr_is_constant(operand) && wn_type_is_exact(operand->type)) {
        WN_TRY(convert_number(binder, type, expr));
    }
    if (wn_type_equal((*expr)->type, type)) return WINNOW_OK;
    wn_expr cast = {WN_EXPR_CAST, type, operand->position, 1, expr, .as.cast = WN_CAST_EXPLICIT};
    if (coercion == WN_COERCE_TRY) cast.as.cast = WN_CAST_TRY;
    if (coercion == WN_COERCE_ASSIGNMENT && type.length > 0) cast.as.cast = WN_CAST_ASSIGNMENT;
    return wn_expr_create(binder->arena, cast, expr, binder->err);
}

winnow_status wn_cast(wn_binder *binder, wn_type type, wn_coercion coercion, int32_t position, const wn_expr **expr) {
    if (wn_can_coerce((*expr)->type, type, coercion)) return wn_coerce(binder, type, coercion, expr);
    return wn_fail(binder->err, "42846", position, "cannot cast type %s to %s", wn_type_label((*expr)->type),
                   wn_type_label(type));
}

winnow_status wn_coerce_to_id(wn_binder *binder, winnow_type_id id, const wn_expr **expr) {
    const wn_expr *operand = *expr;
    if (operand->type.id == id && !wn_is_untyped(operand)) return WINNOW_OK;
    wn_type type = WN_TYPE(id);
    const bool needs_digits = id == WINNOW_DECIMAL && wn_is_untyped(operand) && !wn_expr_is_null(operand);
    if (needs_digits && wn_deferred_of(operand)) {
        binder->query->is_transient = true;
        type = WN_BARE_DECIMAL;
    } else if (needs_digits) type = wn_decimal_type_of_text(operand->as.constant.value.text);
    else if (id == WINNOW_DECIMAL) type = wn_decimal_type_of(operand);
    return wn_coerce(binder, type, WN_COERCE_IMPLICIT, expr);
}

winnow_status wn_settle_type(wn_binder *binder, const wn_expr **expr) {
    return wn_coerce_to_id(binder, (*expr)->type.id, expr);
}

winnow_status wn_coerce_argument(wn_binder *binder, winnow_type_id id, const char *construct, const wn_expr **expr) {
    if (wn_can_coerce((*expr)->type, WN_TYPE(id), WN_COERCE_ASSIGNMENT)) return wn_coerce_to_id(binder, id, expr);
    return wn_fail(binder->err, "42804", (*expr)->position, "argument of %s must be type %s, not type %s", construct,
                   wn_type_name(id), wn_type_label((*expr)->type));
}

winnow_status wn_restore_decimal(wn_binder *binder, const wn_expr **expr) {
    return (*expr)->type.id == WINNOW_DOUBLE ? wn_coerce(binder, WN_BARE_DECIMAL, WN_COERCE_EXPLICIT, expr) : WINNOW_OK;
}

static bool is_implicit(wn_type from, wn_type to) { return wn_can_coerce(from, to, WN_COERCE_IMPLICIT); }

static winnow_status common_decimal(wn_binder *binder, const wn_expr **exprs, uint32_t count, uint32_t stride,
                                    wn_type *type) {
    uint32_t integer_digits = 0;
    uint32_t scale = 0;
    for (size_t i = 0; i < count; i++) {
        const wn_expr **expr = &exprs[i * stride];
        if (wn_is_untyped(*expr) && wn_expr_is_null(*expr)) continue;
        if (wn_is_untyped(*expr)) WN_TRY(wn_coerce_to_id(binder, WINNOW_DECIMAL, expr));
        const wn_type own = wn_decimal_type_of(*expr);
        integer_digits = WN_MAX(integer_digits, (uint32_t)(own.precision - own.scale));
        scale = WN_MAX(scale, own.scale);
    }
    *type = wn_decimal_type_with(integer_digits, scale);
    return WINNOW_OK;
}

winnow_status wn_common_type(wn_binder *binder, const wn_expr **exprs, uint32_t count, uint32_t stride,
                             const char *construct, wn_type *type) {
    wn_type common = WN_UNTYPED;
    bool has_one_length = true;
    for (size_t i = 0; i < count; i++) {
        const wn_expr *expr = exprs[i * stride];
        if (wn_is_untyped(expr)) {
            has_one_length &= expr->kind == WN_EXPR_CONSTANT && expr->as.constant.is_null;
            continue;
        }
        if (wn_type_equal(common, WN_UNTYPED)) common = expr->type;
        has_one_length &= wn_type_equal(expr->type, common);
        const bool same_category = wn_category_of(common.id) == wn_category_of(expr->type.id);
        if (same_category && is_implicit(expr->type, common)) continue;
        if (same_category && is_implicit(common, expr->type)) {
            common = expr->type;
            continue;
        }
        *type = WN_UNTYPED;
        if (!construct) return WINNOW_OK;
        return wn_fail(binder->err, "42804", expr->position, "%s types %s and %s cannot be matched", construct,
                       wn_type_label(common), wn_type_label(expr->type));
    }
    if (common.id == WINNOW_DECIMAL) return common_decimal(binder, exprs, count, stride, type);
    *type = (wn_type){common.id, .length = has_one_length ? common.length : 0};
    return WINNOW_OK;
}

winnow_status wn_unify(wn_binder *binder, const wn_expr **exprs, uint32_t count, uint32_t stride,
                       const char *construct) {
    wn_type type;
    WN_TRY(wn_common_type(binder, exprs, count, stride, construct, &type));
    for (size_t i = 0; i < count; i++) WN_TRY(wn_coerce(binder, type, WN_COERCE_IMPLICIT, &exprs[i * stride]));
    return WINNOW_OK;
}
