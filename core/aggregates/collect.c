/* The wrapper that gives any aggregate DISTINCT and ORDER BY. */
#include "core/aggregates/families.h"
#include "core/aggregates/state_rows.h"
#include "core/aggregates/tally.h"
#include "core/aggregates/tuple_order.h"

typedef struct {
    wn_aggregate_function function; /* First, so that a call's function leads here. */
    const wn_aggregate_function *inner;
    uint32_t inner_argument_count;
    bool distinct;
    WN_LIST(wn_tuple_order) order;
} collector;

typedef union {
    struct {
        wn_tuples tuples;
        wn_tally integers; /* Takes a lone narrow argument that is not NULL, when order does not matter. */
    };
    wn_state_rows rows; /* Without DISTINCT. */
} collect_state;

static const collector *collector_of(const wn_aggregate_call *call) { return (const collector *)call->function; }

static winnow_status collect_add_row(const wn_aggregate_call *call, void *state, const wn_datum *arguments) {
    const collector *wrapper = collector_of(call);
    collect_state *kept = state;
    if (!wrapper->distinct) return wn_state_rows_add(call, &kept->rows, arguments);
    if (call->argument_count == 1 && !wrapper->order.count && !arguments[0].is_null &&
        wn_type_is_narrow(call->argument_types[0])) {
        return wn_tally_add(call, &kept->integers, (int64_t)arguments[0].value.integer);
    }
    uint32_t index;
    return wn_tuples_intern(call, &kept->tuples, call->argument_count, arguments, &index);
}

WN_UPDATE_BY_ROW(collect)

static winnow_status collect_merge(const wn_aggregate_call *call, void *state, const void *other) {
    collect_state *kept = state;
    const collect_state *added = other;
    if (!collector_of(call)->distinct) return wn_state_rows_merge(call, &kept->rows, &added->rows);
    for (uint32_t i = 0; i < added->tuples.count; i++) {
        WN_TRY(collect_add_row(call, kept, wn_tuples_at(&added->tuples, call->argument_count, i)));
    }
    return wn_tally_merge(call, &kept->integers, &added->integers);
}

static winnow_status feed_tuples(const wn_aggregate_call *call, const wn_tuples *tuples, const wn_aggregate_call *inner,
                                 void *inner_state) {
    const collector *wrapper = collector_of(call);
    const wn_datum **ordered = NULL;
    if (wrapper->order.count)
        WN_TRY(wn_tuples_order(call, tuples, wrapper->order.items, wrapper->order.count, &ordered));
    for (uint32_t i = 0; i < tuples->count; i++) {
        const wn_datum *tuple = ordered ? ordered[i] : wn_tuples_at(tuples, call->argument_count, i);
        WN_TRY(wn_aggregate_add_row(inner, inner_state, tuple));
    }
    return WINNOW_OK;
}

/* Unpacked rows are large, so each group's are freed before the next group's are made. */
static winnow_status feed_rows(const wn_aggregate_call *call, const wn_state_rows *rows, const wn_aggregate_call *inner,
                               void *inner_state) {
    wn_aggregate_call passing = *call;
    WN_TRY(wn_arena_create(wn_arena_memory(call->arena), &passing.arena, call->err));
    wn_tuples tuples;
    winnow_status status = wn_state_rows_unpack(&passing, rows, &tuples);
    if (status == WINNOW_OK) status = feed_tuples(&passing, &tuples, inner, inner_state);
    wn_arena_destroy(passing.arena);
    return status;
}

static winnow_status feed_distinct(const wn_aggregate_call *call, collect_state *kept, const wn_aggregate_call *inner,
                                   void *inner_state) {
    WN_TRY(feed_tuples(call, &kept->tuples, inner, inner_state));
    WN_TRY(wn_tally_settle(call, &kept->integers));
    for (size_t i = 0; i < kept->integers.slot_count; i++) {
        const wn_tally_slot slot = kept->integers.slots[i];
        if (slot.count) WN_TRY(wn_aggregate_add_row(inner, inner_state, &(wn_datum){.value.integer = slot.value}));
    }
    return WINNOW_OK;
}

static winnow_status collect_finish(const wn_aggregate_call *call, void *state, wn_datum *result) {
    collect_state *kept = state;
    wn_aggregate_call inner = *call;
    inner.function = collector_of(call)->inner;
    inner.argument_count = collector_of(call)->inner_argument_count;
    void *inner_state;
    WN_TRY_ALLOC(inner_state, wn_arena_alloc(call->arena, 1, inner.function->state_bytes), call->err);
    WN_TRY(collector_of(call)->distinct ? feed_distinct(call, kept, &inner, inner_state)
                                        : feed_rows(call, &kept->rows, &inner, inner_state));
    return inner.function->finish(&inner, inner_state, result);
}

winnow_status wn_aggregate_function_collect(wn_arena *arena, const wn_aggregate_function *inner,
                                            uint32_t inner_argument_count, bool distinct, const wn_tuple_order *order,
                                            uint32_t order_count, const wn_aggregate_function **wrapper,
                                            winnow_error *err) {
    collector *created;
    WN_NEW(created, 1, arena, err);
    *created = (collector){
        .function = {inner->name, .resolve = inner->resolve, WN_AGGREGATE_STEPS(collect), .state_grows = true},
        .inner = inner,
        .inner_argument_count = inner_argument_count,
        .distinct = distinct,
    };
    for (uint32_t i = 0; i < order_count; i++) WN_PUSH(created->order, arena, err, order[i]);
    /* PostgreSQL finds distinct values by sorting, and queries rely on seeing them sorted. */
    if (distinct && inner->depends_on_order) {
        for (uint32_t i = 0; i < inner_argument_count; i++) {
            WN_PUSH(created->order, arena, err, (wn_tuple_order){.argument = i});
        }
    }
    *wrapper = &created->function;
    return WINNOW_OK;
}
