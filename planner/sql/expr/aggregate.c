/* Aggregate calls. Each becomes a column of the grouping of the innermost query whose columns it reads. */
#include "planner/sql/expr/call.h"

#include "planner/sql/query/grouping.h"
#include "planner/sql/query/order.h"

enum { MAX_ARGUMENTS = 4 };

bool wn_is_aggregate_name(const char *name) {
    const wn_aggregate_function *function;
    for (uint32_t i = 0; (function = wn_aggregate_function_at(i)); i++) {
        if (wn_name_is(function->name, name)) return true;
    }
    return wn_name_is(name, "avg");
}

static const char *name_of(const PgQuery__FuncCall *call) { return wn_last_name(WN_NODES(call, funcname)); }

/* Untyped arguments are taken to be of the type `guess`. */
static const wn_aggregate_function *find_function(const char *name, wn_expr_list arguments, winnow_type_id guess,
                                                  wn_type *types, wn_type *result) {
    const wn_aggregate_function *function;
    for (uint32_t i = 0; arguments.count <= MAX_ARGUMENTS && (function = wn_aggregate_function_at(i)); i++) {
        if (!wn_name_is(function->name, name)) continue;
        for (uint32_t j = 0; j < arguments.count; j++)
            types[j] = wn_is_untyped(arguments.items[j]) ? WN_TYPE(guess) : arguments.items[j]->type;
        if (function->resolve(types, arguments.count, result)) return function;
    }
    return NULL;
}

typedef struct {
    const wn_scope *scope;
    const PgQuery__FuncCall *call;
    wn_aggregate_sink *sink;
    void *context;
} resolution;

static winnow_status resolve_as(const resolution *job, const char *name, wn_aggregate aggregate, const wn_expr **expr) {
    static const winnow_type_id guesses[] = {WINNOW_TEXT, WINNOW_DOUBLE, WINNOW_BOOLEAN, WINNOW_BYTEA};
    wn_binder *binder = job->scope->binder;
    wn_expr_list given = aggregate.arguments;
    wn_type types[MAX_ARGUMENTS] = {0};
    wn_type result = {0};
    for (size_t i = 0; i < WN_COUNT_OF(guesses) && !aggregate.function; i++)
        aggregate.function = find_function(name, given, guesses[i], types, &result);
    if (!aggregate.function)
        return wn_fail_no_overload(binder, (wn_call_site){name_of(job->call), given, job->call->location});
    aggregate.arguments = (wn_expr_list){0};
    for (uint32_t i = 0; i < given.count; i++) {
        const wn_expr *argument = given.items[i];
        WN_TRY(wn_coerce(binder, types[i], WN_COERCE_IMPLICIT, &argument));
        WN_PUSH(aggregate.arguments, binder->arena, binder->err, argument);
    }
    return job->sink(job->scope, job->context, aggregate, result, expr);
}

static winnow_status resolve_average(const resolution *job, wn_aggregate aggregate, const wn_expr **expr) {
    wn_binder *binder = job->scope->binder;
    if (aggregate.arguments.count == 1 && aggregate.arguments.items[0]->type.id == WINNOW_REAL)
        WN_TRY(wn_coerce_to_id(binder, WINNOW_DOUBLE, &aggregate.arguments.items[0]));
    const wn_expr *sum, *count;
    WN_TRY(resolve_as(job, "sum", aggregate, &sum));
    WN_TRY(resolve_as(job, "count", aggregate, &count));
    WN_TRY(wn_coerce_to_id(binder, wn_type_is_exact(sum->type) ? WINNOW_DECIMAL : WINNOW_DOUBLE, &count));
    return wn_make_operator(binder, "/", sum, count, job->call->location, expr);
}

winnow_status wn_resolve_aggregate(const wn_scope *scope, const PgQuery__FuncCall *call, wn_aggregate prototype,
                                   wn_aggregate_sink *sink, void *context, const wn_expr **expr) {
    const resolution job = {scope, call, sink, context};
    if (wn_name_is(name_of(call), "avg")) return resolve_average(&job, prototype, expr);
    return resolve_as(&job, name_of(call), prototype, expr);
}

static winnow_status check_form(wn_binder *binder, const PgQuery__FuncCall *call) {
    const char *name = name_of(call);
    const bool is_ordered_set =
        wn_name_is(name, "percentile_cont") || wn_name_is(name, "percentile_disc") || wn_name_is(name, "mode");
    if (is_ordered_set && !call->agg_within_group) {
        return wn_fail(binder->err, "42809", call->location, "WITHIN GROUP is required for ordered-set aggregate %s",
                       name);
    }
    if (!is_ordered_set && call->agg_within_group) {
        return wn_fail(binder->err, "42809", call->location,
                       "%s is not an ordered-set aggregate, so it cannot have WITHIN GROUP", name);
    }
    if (call->n_args == 0 && !call->agg_star && wn_name_is(name, "count")) {
        return wn_fail(binder->err, "42809", call->location,
                       "count(*) must be used to call a parameterless aggregate function");
    }
    return WINNOW_OK;
}

/* The catalog wants the WITHIN GROUP value, the direct arguments, and then the direction. */
static winnow_status arrange_ordered_set(const wn_scope *scope, wn_aggregate *aggregate) {
    wn_binder *binder = scope->binder;
    wn_expr_list arguments = {0};
    WN_EACH(key, aggregate->order) WN_PUSH(arguments, binder->arena, binder->err, key->expr);
    wn_scope groups = *scope;
    groups.clause = WN_CLAUSE_SELECT;
    WN_EACH(direct, aggregate->arguments) {
        const wn_expr *regrouped = *direct; /* Only to check that it has one value in a group. */
        WN_TRY(wn_regroup(&groups, &regrouped));
        WN_PUSH(arguments, binder->arena, binder->err, *direct);
    }
    const wn_expr *descending;
    WN_TRY(wn_make_integer(binder, WINNOW_BOOLEAN, aggregate->order.items[0].descending, &descending));
    WN_PUSH(arguments, binder->arena, binder->err, descending);
    aggregate->arguments = arguments;
    aggregate->order = (wn_sort_key_list){0};
    return WINNOW_OK;
}

static winnow_status check_distinct_order(wn_binder *binder, wn_aggregate *aggregate) {
    WN_EACH(key, aggregate->order) {
        if (wn_expr_list_contains(aggregate->arguments, key->expr)) continue;
        return wn_fail(binder->err, "42P10", key->expr->position,
                       "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list");
    }
    return WINNOW_OK;
}

winnow_status wn_bind_aggregate_inputs(const wn_scope *scope, const PgQuery__FuncCall *call, wn_aggregate *aggregate) {
    WN_TRY(check_form(scope->binder, call));
    *aggregate = (wn_aggregate){.distinct = call->agg_distinct};
    wn_scope inner = *scope;
    const wn_expr_list filter = {&aggregate->filter, 1};
    const wn_guard guard = {NULL, &filter, WN_PASS_TRUE, true};
    if (call->agg_filter) {
        if (scope->clause == WN_CLAUSE_AGGREGATE) inner.clause = WN_CLAUSE_FILTER;
        WN_TRY(wn_bind_condition(&inner, call->agg_filter, "FILTER", &aggregate->filter));
        inner.clause = scope->clause;
        inner.guard = &guard;
    }
    WN_TRY(wn_bind_exprs(&inner, WN_NODES(call, args), &aggregate->arguments));
    WN_TRY(wn_bind_sort_keys(&inner, WN_NODES(call, agg_order), &aggregate->order));
    if (call->agg_within_group) return arrange_ordered_set(scope, aggregate);
    return aggregate->distinct ? check_distinct_order(scope->binder, aggregate) : WINNOW_OK;
}

static winnow_status add_to_grouping(const wn_scope *scope, void *context, wn_aggregate aggregate, wn_type type,
                                     const wn_expr **expr) {
    wn_binder *binder = scope->binder;
    const PgQuery__FuncCall *call = context;
    WN_EACH(known, scope->level->aggregates) {
        if (wn_aggregates_equal(known, &aggregate))
            return wn_read_column_at(binder, known->column, call->location, expr);
    }
    WN_TRY(wn_add_column(binder, scope->level, aggregate.function->name, type, &aggregate.column));
    WN_PUSH(scope->level->aggregates, binder->arena, binder->err, aggregate);
    return wn_read_column_at(binder, aggregate.column, call->location, expr);
}

winnow_status wn_bind_aggregate(const wn_scope *scope, const PgQuery__FuncCall *call, const wn_expr **expr) {
    wn_binder *binder = scope->binder;
    const uint32_t first_read = binder->reads.count;
    const uint32_t step_count = scope->level->input_steps.count;
    const wn_scope rows = wn_scope_for_clause(scope, WN_CLAUSE_AGGREGATE, &scope->level->input_steps);
    wn_aggregate aggregate;
    WN_TRY(wn_bind_aggregate_inputs(&rows, call, &aggregate));

    wn_scope owner;
    WN_TRY(wn_find_grouping_owner(scope, first_read, call->location, &owner));
    if (owner.level != scope->level) {
        scope->level->input_steps.count = step_count;
        return wn_bind_aggregate(&owner, call, expr);
    }
    if (scope->clause == WN_CLAUSE_AGGREGATE)
        return wn_fail(binder->err, "42803", call->location, "aggregate function calls cannot be nested");
    if (!wn_scope_sees_groups(scope)) {
        return wn_fail(binder->err, "42803", call->location, "aggregate functions are not allowed in %s",
                       wn_clause_name(scope->clause));
    }
    return wn_resolve_aggregate(scope, call, aggregate, add_to_grouping, (void *)call, expr);
}
