/* The aggregates that choose one of their values: min, max, any_value, bool_and and bool_or. */
#include "core/aggregates/families.h"
#include "core/order.h"
#include "core/text_word.h"

typedef struct {
    wn_value value;
    uint64_t bar;      /* No text that ranks lower can replace the value. */
    uint32_t capacity; /* Bytes at a text value's data that may be overwritten. */
    bool has_value;
} choice_state;

static bool boolean_resolve(wn_type *types, uint32_t count, wn_type *result) {
    return wn_aggregate_resolve_same(types, count, result) && types[0].id == WINNOW_BOOLEAN;
}

/* Of equal values, such as '1 month' and '30 days', PostgreSQL keeps the last. */
static inline bool replaces(wn_aggregate_kind kind, wn_layout layout, wn_value offered, wn_value kept) {
    if (kind == WN_AGGREGATE_ANY_VALUE) return false;
    const int order = wn_value_compare(layout, offered, kept);
    if (order == 0) return layout != WN_LAYOUT_TEXT;
    return (order < 0) == (kind == WN_AGGREGATE_MIN);
}

static inline uint64_t text_rank(wn_aggregate_kind kind, wn_text text) {
    return wn_text_word(text, 0) ^ (kind == WN_AGGREGATE_MIN ? UINT64_MAX : 0);
}

static winnow_status keep_text(const wn_aggregate_call *call, choice_state *choice, wn_text text) {
    char *buffer = (char *)choice->value.text.data;
    if (!buffer || text.size > choice->capacity) {
        const size_t capacity = WN_MAX(text.size, (size_t)choice->capacity * 2);
        WN_TRY_ALLOC(buffer, wn_arena_alloc_bytes(call->arena, capacity), call->err);
        choice->capacity = (uint32_t)WN_MIN(capacity, (size_t)UINT32_MAX);
    }
    if (text.size) memcpy(buffer, text.data, text.size);
    choice->value.text = (wn_text){buffer, text.size};
    choice->bar = text_rank(call->function->kind, text);
    return WINNOW_OK;
}

WN_INLINE winnow_status offer(const wn_aggregate_call *call, wn_layout layout, choice_state *choice, wn_value value) {
    if (choice->has_value && !replaces(call->function->kind, layout, value, choice->value)) return WINNOW_OK;
    choice->has_value = true;
    if (layout == WN_LAYOUT_TEXT) return keep_text(call, choice, value.text);
    choice->value = value;
    return WINNOW_OK;
}

static winnow_status choice_update(const wn_aggregate_call *call, void *const *states, const wn_datum *rows,
                                   size_t row_count) {
    const wn_layout layout = wn_type_layout(call->result_type);
    const wn_aggregate_kind kind = call->function->kind;
    for (size_t n = 0; n < row_count; n++) {
        choice_state *choice = states[n];
        if (rows[n].is_null || (layout == WN_LAYOUT_TEXT && text_rank(kind, rows[n].value.text) < choice->bar))
            continue;
        WN_TRY(offer(call, layout, choice, rows[n].value));
    }
    return WINNOW_OK;
}

static winnow_status choice_merge(const wn_aggregate_call *call, void *state, const void *other) {
    const choice_state *offered = other;
    return offered->has_value ? offer(call, wn_type_layout(call->result_type), state, offered->value) : WINNOW_OK;
}

static winnow_status choice_finish(const wn_aggregate_call *call, void *state, wn_datum *result) {
    (void)call;
    choice_state *choice = state;
    choice->capacity = 0; /* The result borrows the buffer. */
    *result = (wn_datum){choice->value, !choice->has_value};
    return WINNOW_OK;
}

static const wn_aggregate_function functions[] = {
    {"min", WN_AGGREGATE_MIN, .resolve = wn_aggregate_resolve_same, WN_AGGREGATE_STEPS(choice)},
    {"max", WN_AGGREGATE_MAX, .resolve = wn_aggregate_resolve_same, WN_AGGREGATE_STEPS(choice)},
    {"any_value", WN_AGGREGATE_ANY_VALUE, .resolve = wn_aggregate_resolve_same, WN_AGGREGATE_STEPS(choice)},
    {"bool_and", WN_AGGREGATE_MIN, .resolve = boolean_resolve, WN_AGGREGATE_STEPS(choice)},
    {"every", WN_AGGREGATE_MIN, .resolve = boolean_resolve, WN_AGGREGATE_STEPS(choice)},
    {"bool_or", WN_AGGREGATE_MAX, .resolve = boolean_resolve, WN_AGGREGATE_STEPS(choice)},
};

const wn_aggregate_family wn_choice_aggregates = {functions, WN_COUNT_OF(functions)};
