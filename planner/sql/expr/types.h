/* Type names, and PostgreSQL's rules for bringing values to a type. */
#pragma once

#include "planner/sql/binder.h"

/* The type of a quoted literal or a NULL until its place gives it one. No finished plan holds it. */
#define WN_UNTYPED ((wn_type){WINNOW_TEXT, .precision = 1})
#define WN_BARE_DECIMAL WN_DECIMAL_TYPE(WN_MAX_PRECISION, 9)

static inline bool wn_is_untyped(const wn_expr *expr) { return wn_type_equal(expr->type, WN_UNTYPED); }

/* By PostgreSQL's internal name, such as "int4", without modifiers. False when there is none. */
bool wn_type_find(const char *name, wn_type *type);
const char *wn_type_internal_name(winnow_type_id id);
winnow_status wn_bind_type(wn_binder *binder, const PgQuery__TypeName *name, wn_type *type);
/* A type does not hold the places of its seconds, so a cast gets them apart, and then rounds its result to them. */
winnow_status wn_bind_cast_type(wn_binder *binder, const PgQuery__TypeName *name, wn_type *type,
                                int32_t *time_precision);
winnow_status wn_apply_time_precision(wn_binder *binder, int32_t precision, int32_t position, const wn_expr **expr);
/* Text compares bytewise, so only the collations that say so pass. */
winnow_status wn_check_collation(wn_binder *binder, const PgQuery__CollateClause *clause, wn_type type);
/* For messages: without modifiers, and "unknown" when untyped. */
const char *wn_type_label(wn_type type);
/* With modifiers; NULL when out of memory. */
const char *wn_type_spelling(wn_arena *arena, wn_type type);

typedef enum { WN_COERCE_IMPLICIT, WN_COERCE_ASSIGNMENT, WN_COERCE_EXPLICIT, WN_COERCE_TRY } wn_coercion;

typedef enum { WN_CATEGORY_OTHER, WN_CATEGORY_NUMBER, WN_CATEGORY_STRING, WN_CATEGORY_DATETIME } wn_type_category;
wn_type_category wn_category_of(winnow_type_id id);
bool wn_type_is_preferred(winnow_type_id id);

bool wn_can_coerce(wn_type from, wn_type to, wn_coercion coercion);
/* For a coercion that is possible. Literals are parsed, and numbers converted, at once. */
winnow_status wn_coerce(wn_binder *binder, wn_type type, wn_coercion coercion, const wn_expr **expr);
/* Fails if PostgreSQL has no such cast. */
winnow_status wn_cast(wn_binder *binder, wn_type type, wn_coercion coercion, int32_t position, const wn_expr **expr);
/* To the type with whichever modifiers keep the value as it is. */
winnow_status wn_coerce_to_id(wn_binder *binder, winnow_type_id id, const wn_expr **expr);
/* An untyped literal becomes text; anything else stays. */
winnow_status wn_settle_type(wn_binder *binder, const wn_expr **expr);
/* By assignment, or else fails with "argument of CONSTRUCT must be type ...". */
winnow_status wn_coerce_argument(wn_binder *binder, winnow_type_id id, const char *construct, const wn_expr **expr);

/* For where only a decimal will do. A double becomes one, since averages and quotients are numerics in PostgreSQL. */
winnow_status wn_restore_decimal(wn_binder *binder, const wn_expr **expr);

/* The narrowest decimal that holds every value of an integer or decimal expression. */
wn_type wn_decimal_type_of(const wn_expr *expr);
/* Keeps the scale when the digits do not all fit. */
wn_type wn_decimal_type_with(uint32_t integer_digits, uint32_t scale);
/* False when the constant, an integer or a decimal, has no equal in the other such type. */
bool wn_convert_exactly(const wn_expr *constant, wn_type type, wn_int128 *value);

/* The type that CASE, UNION and the like bring `count` expressions to, `stride` apart. Untyped decimals among them are
 * given their own digits. Without a construct to name, a mismatch is no error and gives WN_UNTYPED. */
winnow_status wn_common_type(wn_binder *binder, const wn_expr **exprs, uint32_t count, uint32_t stride,
                             const char *construct, wn_type *type);
/* Also coerces them. */
winnow_status wn_unify(wn_binder *binder, const wn_expr **exprs, uint32_t count, uint32_t stride,
                       const char *construct);
