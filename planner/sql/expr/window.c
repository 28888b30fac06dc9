/* Window function calls. Calls with the same partition and order share one window of their level. */
#include "planner/sql/expr/call.h"

#include "planner/sql/query/grouping.h"
#include "planner/sql/query/order.h"
#include "planner/sql/suggest.h"

static const struct {
    const char *name;
    wn_window_kind kind;
    uint32_t fewest_arguments, most_arguments;
    winnow_type_id result; /* Unless its first argument is a value, whose type it has. */
    bool takes_value;
} functions[] = {
    {"row_number", WN_WINDOW_ROW_NUMBER, 0, 0, WINNOW_BIGINT},
    {"rank", WN_WINDOW_RANK, 0, 0, WINNOW_BIGINT},
    {"dense_rank", WN_WINDOW_DENSE_RANK, 0, 0, WINNOW_BIGINT},
    {"percent_rank", WN_WINDOW_PERCENT_RANK, 0, 0, WINNOW_DOUBLE},
    {"cume_dist", WN_WINDOW_CUME_DIST, 0, 0, WINNOW_DOUBLE},
    {"ntile", WN_WINDOW_NTILE, 1, 1, WINNOW_INTEGER},
    {"lag", WN_WINDOW_LAG, 1, 3, .takes_value = true},
    {"lead", WN_WINDOW_LEAD, 1, 3, .takes_value = true},
    {"first_value", WN_WINDOW_FIRST_VALUE, 1, 1, .takes_value = true},
    {"last_value", WN_WINDOW_LAST_VALUE, 1, 1, .takes_value = true},
    {"nth_value", WN_WINDOW_NTH_VALUE, 2, 2, .takes_value = true},
};

const char *wn_window_function_name(uint32_t index) {
    return index < WN_COUNT_OF(functions) ? functions[index].name : NULL;
}

const char *wn_window_kind_name(wn_window_kind kind) {
    uint32_t index = 0;
    while (index < WN_COUNT_OF(functions) && functions[index].kind != kind) index++;
    return wn_window_function_name(index);
}

static uint32_t function_index(const char *name) {
    uint32_t index = 0;
    while (index < WN_COUNT_OF(functions) && !wn_name_is(functions[index].name, name)) index++;
    return index;
}

bool wn_is_window_function_name(const char *name) { return function_index(name) < WN_COUNT_OF(functions); }

/* Among the first `count` of the WINDOW clause. */
static winnow_status find_definition(const wn_scope *scope, const char *name, int32_t position, uint32_t count,
                                     uint32_t *index) {
    wn_suggestion suggestion = {name};
    for (*index = 0; *index < count; (*index)++) {
        const char *defined = scope->level->window_definitions.items[*index]->window_def->name;
        if (wn_name_is(name, defined)) return WINNOW_OK;
        wn_suggestion_consider(&suggestion, defined);
    }
    return wn_fail_suggesting(&suggestion, scope->binder->err, "42704", position, "window \"%s\" does not exist", name);
}

/* Fills in what the definition copies from another, which is among the first `count` of the WINDOW clause. */
static winnow_status inherit(const wn_scope *scope, uint32_t count, PgQuery__WindowDef *definition) {
    winnow_error *err = scope->binder->err;
    const int32_t position = definition->location;
    bool overrides_partition = definition->n_partition_clause > 0;
    for (const char *name = definition->refname; *name;) {
        WN_TRY(find_definition(scope, name, position, count, &count));
        const PgQuery__WindowDef *base = scope->level->window_definitions.items[count]->window_def;
        if (overrides_partition)
            return wn_fail(err, "42P20", position, "cannot override PARTITION BY clause of window \"%s\"", name);
        if (definition->n_order_clause > 0 && base->n_order_clause > 0)
            return wn_fail(err, "42P20", position, "cannot override ORDER BY clause of window \"%s\"", name);
        if (wn_window_has_frame(base))
            return wn_fail(err, "42P20", position, "cannot copy window \"%s\" because it has a frame clause", name);
        definition->partition_clause = base->partition_clause;
        definition->n_partition_clause = base->n_partition_clause;
        if (base->n_order_clause > 0) {
            definition->order_clause = base->order_clause;
            definition->n_order_clause = base->n_order_clause;
        }
        overrides_partition = base->n_partition_clause > 0;
        name = base->refname;
    }
    return WINNOW_OK;
}

/* A call before its function is known. */
typedef struct {
    wn_window window; /* Without calls. */
    wn_window_call call;
    int32_t position;
} placement;

static winnow_status bind_definition(const wn_scope *scope, PgQuery__WindowDef definition, uint32_t visible_count,
                                     placement *place) {
    wn_window *window = &place->window;
    WN_TRY(inherit(scope, visible_count, &definition));
    WN_TRY(wn_bind_exprs(scope, WN_NODES(&definition, partition_clause), &window->partition));
    WN_TRY(wn_bind_sort_keys(scope, WN_NODES(&definition, order_clause), &window->order));
    WN_EACH(key, window->partition) {
        WN_TRY(wn_settle_type(scope->binder, key));
        WN_TRY(wn_regroup(scope, key));
    }
    WN_EACH(key, window->order) WN_TRY(wn_regroup(scope, &key->expr));
    return wn_bind_window_frame(scope, &definition, window, &place->call);
}

winnow_status wn_check_window_definitions(const wn_scope *scope) {
    wn_nodes definitions = scope->level->window_definitions;
    wn_steps unused = {0};
    const wn_scope inner = wn_scope_for_clause(scope, WN_CLAUSE_WINDOW, &unused);
    for (uint32_t i = 0; i < definitions.count; i++) {
        const PgQuery__WindowDef *definition = definitions.items[i]->window_def;
        uint32_t first;
        WN_TRY(find_definition(scope, definition->name, definition->location, definitions.count, &first));
        if (first != i) {
            return wn_fail(scope->binder->err, "42P20", definition->location, "window \"%s\" is already defined",
                           definition->name);
        }
        WN_TRY(bind_definition(&inner, *definition, i, &(placement){0}));
    }
    return WINNOW_OK;
}

static winnow_status bind_over(const wn_scope *scope, const PgQuery__WindowDef *over, placement *place) {
    wn_nodes definitions = scope->level->window_definitions;
    if (!*over->name) return bind_definition(scope, *over, definitions.count, place);
    uint32_t index;
    WN_TRY(find_definition(scope, over->name, over->location, definitions.count, &index));
    return bind_definition(scope, *definitions.items[index]->window_def, index, place);
}

static bool same_bound(wn_frame_bound a, wn_frame_bound b) {
    return a.kind == b.kind && wn_optional_exprs_equal(a.expr, b.expr);
}

static bool same_call(const wn_window_call *a, const wn_window_call *b) {
    return a->kind == b->kind && a->aggregate == b->aggregate && wn_expr_lists_equal(a->arguments, b->arguments) &&
           wn_optional_exprs_equal(a->filter, b->filter) && a->unit == b->unit && same_bound(a->start, b->start) &&
           same_bound(a->end, b->end) && a->exclusion == b->exclusion;
}

static winnow_status add_call(const wn_scope *scope, const placement *place, wn_window_call call, const char *name,
                              wn_type type, const wn_expr **expr) {
    wn_binder *binder = scope->binder;
    wn_level *level = scope->level;
    WN_EACH(argument, call.arguments) WN_TRY(wn_regroup(scope, argument));
    if (call.filter) WN_TRY(wn_regroup(scope, &call.filter));
    uint32_t index = 0;
    for (; index < level->windows.count; index++) {
        const wn_window *known = &level->windows.items[index];
        if (wn_expr_lists_equal(known->partition, place->window.partition) &&
            wn_sort_keys_equal(known->order, place->window.order))
            break;
    }
    if (index == level->windows.count) WN_PUSH(level->windows, binder->arena, binder->err, place->window);
    wn_window *window = &level->windows.items[index];
    WN_EACH(known, window->calls) {
        if (same_call(known, &call)) return wn_read_column_at(binder, known->column, place->position, expr);
    }
    WN_TRY(wn_add_column(binder, level, name, type, &call.column));
    WN_PUSH(window->calls, binder->arena, binder->err, call);
    return wn_read_column_at(binder, call.column, place->position, expr);
}

static winnow_status add_aggregate(const wn_scope *scope, void *context, wn_aggregate aggregate, wn_type type,
                                   const wn_expr **expr) {
    const placement *place = context;
    wn_window_call call = place->call;
    call.kind = WN_WINDOW_AGGREGATE;
    call.aggregate = aggregate.function;
    call.arguments = aggregate.arguments;
    call.filter = aggregate.filter;
    return add_call(scope, place, call, aggregate.function->name, type, expr);
}

/* Gives lag and lead their offset of 1 and their default of NULL. */
static winnow_status complete_shift(wn_binder *binder, wn_expr_list *arguments) {
    const wn_expr *filler;
    if (arguments->count == 1) {
        WN_TRY(wn_make_integer(binder, WINNOW_BIGINT, 1, &filler));
        WN_PUSH(*arguments, binder->arena, binder->err, filler);
    }
    if (arguments->count == 2) {
        WN_TRY(wn_make_null(binder, arguments->items[0]->type, &filler));
        WN_PUSH(*arguments, binder->arena, binder->err, filler);
    }
    return wn_unify(binder, arguments->items, 2, 2, "value and default");
}

static winnow_status bind_function(const wn_scope *scope, const PgQuery__FuncCall *written, uint32_t index,
                                   const placement *place, const wn_expr **expr) {
    wn_binder *binder = scope->binder;
    const __typeof__(functions[0]) *function = &functions[index];
    wn_window_call call = place->call;
    wn_expr_list *arguments = &call.arguments;
    call.kind = function->kind;
    WN_TRY(wn_bind_exprs(scope, WN_NODES(written, args), arguments));
    const uint32_t number = function->takes_value; /* The argument that is a whole number. */
    if (arguments->count < function->fewest_arguments || arguments->count > function->most_arguments ||
        (arguments->count > number &&
         !wn_can_coerce(arguments->items[number]->type, WN_TYPE(WINNOW_BIGINT), WN_COERCE_IMPLICIT)))
        return wn_fail_no_overload(binder, (wn_call_site){function->name, *arguments, written->location});
    if (arguments->count > number) WN_TRY(wn_coerce_to_id(binder, WINNOW_BIGINT, &arguments->items[number]));
    if (call.kind == WN_WINDOW_LAG || call.kind == WN_WINDOW_LEAD) WN_TRY(complete_shift(binder, arguments));
    if (function->takes_value) WN_TRY(wn_settle_type(binder, &arguments->items[0]));
    const wn_type type = function->takes_value ? arguments->items[0]->type : WN_TYPE(function->result);
    return add_call(scope, place, call, function->name, type, expr);
}

winnow_status wn_bind_window_call(const wn_scope *scope, const PgQuery__FuncCall *call, const wn_expr **expr) {
    wn_binder *binder = scope->binder;
    const char *name = wn_last_name(WN_NODES(call, funcname));
    const bool is_aggregate = !wn_is_window_function_name(name);
    WN_REFUSE_ANY(binder, call, {call->agg_within_group, "WITHIN GROUP in a window function"},
                  {call->agg_distinct, "DISTINCT in a window function"},
                  {call->n_agg_order > 0, "ORDER BY in the arguments of a window function"},
                  {call->agg_filter && !is_aggregate, "FILTER on a window function that is not an aggregate"});
    if (!call->over)
        return wn_fail(binder->err, "42809", call->location, "window function %s requires an OVER clause", name);
    if (scope->clause != WN_CLAUSE_SELECT) {
        return wn_fail(binder->err, scope->clause == WN_CLAUSE_AGGREGATE ? "42803" : "42P20", call->location,
                       "window functions are not allowed in %s", wn_clause_name(scope->clause));
    }
    const wn_scope inner = wn_scope_for_clause(scope, WN_CLAUSE_WINDOW, &scope->level->window_steps);
    placement place = {.position = call->location};
    WN_TRY(bind_over(&inner, call->over, &place));
    if (!is_aggregate) return bind_function(&inner, call, function_index(name), &place, expr);
    wn_aggregate aggregate;
    WN_TRY(wn_bind_aggregate_inputs(&inner, call, &aggregate));
    return wn_resolve_aggregate(&inner, call, aggregate, add_aggregate, &place, expr);
}
