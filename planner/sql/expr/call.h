/* Calls of scalar, aggregate, window and set-returning functions. */
#pragma once

#include "planner/sql/expr/expression.h"

typedef WN_LIST(const wn_function *) wn_function_list;

typedef struct {
    const char *name;
    wn_expr_list arguments; /* Coerced in place. */
    int32_t position;
    bool is_operator, skips_builtins;
    wn_function_list user_signatures; /* Without names. They compete with the built-in overloads. */
} wn_call_site;

/* Picks the overload as PostgreSQL does: overload.c */
winnow_status wn_choose_overload(wn_binder *binder, wn_call_site site, const wn_function **function);
winnow_status wn_make_call(wn_binder *binder, wn_call_site site, const wn_expr **expr);
void wn_report_no_overload(wn_binder *binder, wn_call_site site);
void wn_report_ambiguous_overload(wn_binder *binder, wn_call_site site);
#define wn_fail_no_overload(...) (wn_report_no_overload(__VA_ARGS__), WINNOW_ERROR)
#define wn_fail_ambiguous_overload(...) (wn_report_ambiguous_overload(__VA_ARGS__), WINNOW_ERROR)

winnow_status wn_bind_call(const wn_scope *scope, const PgQuery__FuncCall *call, const wn_expr **expr);
/* Fails if the call has a clause that only aggregates take. */
winnow_status wn_check_plain_call(wn_binder *binder, const PgQuery__FuncCall *call, const char *name);
/* The name of each function that is in no catalog, by index from 0; NULL past the last. */
const char *wn_special_function_name(uint32_t index);

/* aggregate.c */

bool wn_is_aggregate_name(const char *name);

/* Takes one aggregate of a call, and gives the expression for its result. */
typedef winnow_status wn_aggregate_sink(const wn_scope *scope, void *context, wn_aggregate aggregate, wn_type type,
                                        const wn_expr **expr);
/* Finds the function for the prototype's arguments, and passes it to the sink; for avg, a sum and a count. */
winnow_status wn_resolve_aggregate(const wn_scope *scope, const PgQuery__FuncCall *call, wn_aggregate prototype,
                                   wn_aggregate_sink *sink, void *context, const wn_expr **expr);
/* Binds a call's FILTER and arguments in that scope. */
winnow_status wn_bind_aggregate_inputs(const wn_scope *scope, const PgQuery__FuncCall *call, wn_aggregate *aggregate);
winnow_status wn_bind_aggregate(const wn_scope *scope, const PgQuery__FuncCall *call, const wn_expr **expr);

/* window.c */

const char *wn_window_function_name(uint32_t index);
const char *wn_window_kind_name(wn_window_kind kind); /* NULL for an aggregate. */
bool wn_is_window_function_name(const char *name);
winnow_status wn_bind_window_call(const wn_scope *scope, const PgQuery__FuncCall *call, const wn_expr **expr);
winnow_status wn_check_window_definitions(const wn_scope *scope);

/* window_frame.c */

bool wn_window_has_frame(const PgQuery__WindowDef *definition);
/* Sets the call's frame. A RANGE offset may change the type of the window's order key. */
winnow_status wn_bind_window_frame(const wn_scope *scope, const PgQuery__WindowDef *definition, wn_window *window,
                                   wn_window_call *call);

/* series.c */

/* The plan of generate_series with the call's arguments. */
winnow_status wn_bind_series(const wn_scope *scope, const PgQuery__FuncCall *call, wn_plan **plan);
winnow_status wn_bind_series_in_select(const wn_scope *scope, const PgQuery__FuncCall *call, const wn_expr **expr);
