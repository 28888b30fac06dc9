/* Typed scalar expressions. They are immutable once built, so plans share them freely. */
#pragma once

#include "core/function.h"

/* Names one column of one plan node, uniquely within a statement. */
typedef uint32_t wn_column_id;
typedef WN_LIST(wn_column_id) wn_column_list;

typedef struct wn_expr wn_expr;
typedef WN_LIST(const wn_expr *) wn_expr_list;

typedef enum {
    WN_EXPR_CONSTANT,
    WN_EXPR_COLUMN,
    /* Two arguments of one type id, except that integers and decimals mix freely, at any scales. */
    WN_EXPR_COMPARE,
    /* Two arguments. Floats have the result's type, and a division of exact numbers may give a double. Otherwise this
     * is exact arithmetic on the stored integers, checked against the range of the result type: add, subtract and
     * modulo first bring both to the result's scale; multiply has the sum of the scales; divide takes integers. So it
     * serves date + integer and date - date too. */
    WN_EXPR_ARITHMETIC,
    WN_EXPR_AND, /* Any number of arguments. Each is evaluated only for rows that the earlier ones leave open. */
    WN_EXPR_OR,
    WN_EXPR_NOT,
    WN_EXPR_IS_NULL,
    WN_EXPR_IN_LIST,  /* The value, then constants of its type that are not NULL. */
    WN_EXPR_CASE,     /* Pairs of condition and result, then the ELSE result. Results have the expression's type. */
    WN_EXPR_COALESCE, /* Arguments have the expression's type. */
    WN_EXPR_CAST,
    WN_EXPR_CALL,
} wn_expr_kind;

typedef enum {
    WN_EQUAL,
    WN_NOT_EQUAL,
    WN_LESS,
    WN_LESS_EQUAL,
    WN_GREATER,
    WN_GREATER_EQUAL,
    WN_NOT_DISTINCT, /* Equal, or both NULL; never NULL itself. */
} wn_comparison;

typedef enum { WN_ADD, WN_SUBTRACT, WN_MULTIPLY, WN_DIVIDE, WN_MODULO } wn_arithmetic;

typedef enum { WN_CAST_EXPLICIT, WN_CAST_ASSIGNMENT, WN_CAST_TRY } wn_cast_mode;

struct wn_expr {
    wn_expr_kind kind;
    wn_type type;
    int32_t position; /* In the statement, for errors. */
    uint32_t argument_count;
    const wn_expr *const *arguments;
    union {
        wn_datum constant;
        wn_column_id column;
        wn_comparison comparison;
        wn_arithmetic arithmetic;
        wn_cast_mode cast;
        const wn_function *function;
    } as;
};

/* Copies the prototype, and its array of arguments, into the arena. */
winnow_status wn_expr_create(wn_arena *arena, wn_expr prototype, const wn_expr **expr, winnow_error *err);
winnow_status wn_expr_constant(wn_arena *arena, wn_type type, wn_datum value, const wn_expr **expr, winnow_error *err);
winnow_status wn_expr_column(wn_arena *arena, wn_type type, wn_column_id column, const wn_expr **expr,
                             winnow_error *err);
winnow_status wn_expr_compare(wn_arena *arena, wn_comparison comparison, const wn_expr *left, const wn_expr *right,
                              const wn_expr **expr, winnow_error *err);
/* Gives the operand itself when it has the type already. */
winnow_status wn_expr_cast(wn_arena *arena, const wn_expr *operand, wn_type type, const wn_expr **expr,
                           winnow_error *err);
/* For AND, OR, NOT and IS NULL. An AND or OR of one operand is that operand, and of none a constant. */
winnow_status wn_expr_logic(wn_arena *arena, wn_expr_kind kind, const wn_expr *const *operands, uint32_t count,
                            const wn_expr **expr, winnow_error *err);

static inline wn_expr_list wn_expr_arguments(const wn_expr *expr) {
    return (wn_expr_list){(const wn_expr **)expr->arguments, expr->argument_count, expr->argument_count};
}

static inline bool wn_expr_is_constant(const wn_expr *expr) { return expr->kind == WN_EXPR_CONSTANT; }
static inline bool wn_expr_is_null(const wn_expr *expr) {
    return wn_expr_is_constant(expr) && expr->as.constant.is_null;
}

static inline bool wn_expr_is_column(const wn_expr *expr, wn_column_id column) {
    return expr->kind == WN_EXPR_COLUMN && expr->as.column == column;
}

static inline bool wn_expr_is_exact_quotient(const wn_expr *arithmetic) {
    return wn_type_is_float(arithmetic->type) && !wn_type_is_float(arithmetic->arguments[0]->type);
}

/* The comparison that gives the same answer with its arguments swapped. */
wn_comparison wn_comparison_mirror(wn_comparison comparison);
/* The one that gives the opposite answer. WN_NOT_DISTINCT has none. */
wn_comparison wn_comparison_opposite(wn_comparison comparison);

/* The same structure, whatever the positions. A volatile call equals only itself. */
bool wn_expr_equal(const wn_expr *a, const wn_expr *b);
/* Either may be NULL. */
bool wn_optional_exprs_equal(const wn_expr *a, const wn_expr *b);
bool wn_expr_lists_equal(wn_expr_list a, wn_expr_list b);
/* The index of an equal expression, or the count. */
uint32_t wn_expr_list_find(wn_expr_list list, const wn_expr *expr);

static inline bool wn_expr_list_contains(wn_expr_list list, const wn_expr *expr) {
    return wn_expr_list_find(list, expr) < list.count;
}

/* Takes the nodes below the top, as a tree, from *room. False, without visiting the rest, when they do not fit. */
bool wn_expr_fits(const wn_expr *expr, uint32_t *room);
/* Whether it is NULL wherever any of its arguments is. */
bool wn_expr_is_strict(const wn_expr *expr);
bool wn_expr_reads_any_column(const wn_expr *expr);
bool wn_expr_is_volatile(const wn_expr *expr);
bool wn_expr_has_stable_call(const wn_expr *expr);
bool wn_expr_is_unshippable(const wn_expr *expr);
bool wn_expr_calls_user_function(const wn_expr *expr);
bool wn_expr_is_observable(const wn_expr *expr);
/* Whether it has a volatile call that the user can count, and that must run even if nothing reads its result. */
bool wn_expr_has_effect(const wn_expr *expr);
/* False only when no input can make it raise an error. */
bool wn_expr_can_fail(const wn_expr *expr);

/* A reference to the one column that the expression reads; NULL when it reads none, or several. */
const wn_expr *wn_expr_only_column(const wn_expr *expr);

bool wn_column_list_contains(wn_column_list columns, wn_column_id column);
/* Adds each column that the expression reads and the list lacks. */
winnow_status wn_expr_collect_columns(wn_arena *arena, const wn_expr *expr, wn_column_list *columns, winnow_error *err);
