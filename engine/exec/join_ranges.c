/* Values are compared by their ranks, which can tie where the values do not, so every bound here includes its end.
 * A NULL has some rank too: it matches nothing, wherever it is put. */
#include "engine/exec/join_ranges.h"

#include "engine/exec/collect.h"
#include "engine/exec/relation_source.h"
#include "engine/sort.h"

#include "core/program/expression.h"
#include "planner/rewrite/exprs.h"

enum { STRETCH_ENTRIES = 16, FEWEST_PARTNERS = 24, FEWEST_PROBE_ROWS = 16 };

/* The bounds are evaluated for all rows, so they must not need the join's other conditions as a guard. */
static bool as_bound(const wn_join_build *build, const wn_expr *condition, wn_join_bound *bound) {
    if (!wn_expr_is_inequality(condition) || wn_expr_needs_guard(condition)) return false;
    const bool is_less = wn_comparison_is_less(condition->as.comparison);
    for (uint32_t side = 0; side < 2; side++) {
        *bound = (wn_join_bound){condition->arguments[!side], condition->arguments[side], .is_upper = is_less == !side};
        if (wn_join_reads_only(build, bound->left, false) && wn_join_reads_only(build, bound->right, true)) return true;
    }
    return false;
}

static void find_bounds(const wn_join_build *build, wn_join_ranges *ranges) {
    WN_EACH(condition, build->node->as.join.conditions) {
        if (wn_expr_is_volatile(*condition)) {
            ranges->count = 0;
            return;
        }
        if (ranges->count < WN_MOST_JOIN_BOUNDS)
            ranges->count += as_bound(build, *condition, &ranges->bounds[ranges->count]);
    }
}

static wn_register emit_side(wn_builder *builder, const wn_expr *side, const wn_expr *other) {
    return wn_emit_rank(builder, wn_emit_comparable(builder, side, other->type.scale));
}

wn_register wn_emit_join_bound(wn_builder *builder, const wn_join_bound *bound) {
    return wn_emit_vector(builder, WN_LAYOUT_I64, emit_side(builder, bound->left, bound->right));
}

/* A vector for each bound, by entry. */
static winnow_status rank_entries(wn_executor *executor, const wn_join_build *build, const wn_join_ranges *ranges,
                                  uint32_t entry_count, wn_relation *ranks) {
    uint32_t *rows;
    wn_pipeline *pipeline;
    wn_operand operands[WN_MOST_JOIN_BOUNDS];
    WN_NEW_RAW(rows, entry_count, executor->arena, executor->err);
    for (uint32_t place = 0; place < entry_count; place++) rows[place] = build->index.entries[place].row;
    WN_TRY(wn_open_relation_rows(executor, build->columns, build->relation, rows, entry_count, &pipeline));
    for (uint32_t i = 0; i < ranges->count; i++) {
        operands[i] =
            (wn_operand){WN_LAYOUT_I64, emit_side(pipeline->builder, ranges->bounds[i].right, ranges->bounds[i].left),
                         WN_TRUE_MASK, .range = {INT64_MIN, INT64_MAX}};
    }
    return wn_collect(pipeline, (wn_operand_list){operands, .count = ranges->count}, "join bounds", ranks);
}

/* A value that is bounded from both sides gives exact spans. */
static uint32_t choose_order(const wn_join_ranges *ranges) {
    for (uint32_t i = 0; i < ranges->count; i++) {
        for (uint32_t other = 0; other < i; other++) {
            const wn_join_bound *a = &ranges->bounds[i];
            const wn_join_bound *b = &ranges->bounds[other];
            if (a->is_upper != b->is_upper && wn_expr_equal(a->right, b->right)) return i;
        }
    }
    return 0;
}

static winnow_status order_entries(const wn_executor *executor, wn_join_build *build, const wn_vector *ranks,
                                   uint32_t entry_count, uint32_t **places) {
    const wn_join_entry *unordered = build->index.entries;
    uint32_t *bucket_ends;
    wn_join_entry *entries;
    WN_NEW_RAW(bucket_ends, wn_padded_rows(entry_count), executor->arena, executor->err);
    WN_NEW_RAW(entries, entry_count, build->arena, executor->err);
    for (uint32_t place = 0; place < entry_count; place++) bucket_ends[place] = unordered[place].bucket_end;
    const wn_vector buckets = {WN_LAYOUT_I32, bucket_ends, .range = {bucket_ends[0], entry_count}};
    const wn_sort_column columns[] = {{&buckets}, {ranks}};
    const wn_sort_request request = {columns, WN_COUNT_OF(columns), entry_count, .wanted_rows = entry_count};
    WN_TRY(wn_sort(executor->arena, executor->execution.workers, &request, places, &entry_count, executor->err));
    for (uint32_t place = 0; place < entry_count; place++) entries[place] = unordered[(*places)[place]];
    for (uint32_t place = 0; build->index.entry_rows && place < entry_count; place++)
        build->index.entry_rows[place] = entries[place].row;
    build->index.entries = entries;
    return WINNOW_OK;
}

static void fill_extremes(wn_join_bound *bound, const wn_join_entry *entries, const int64_t *ranks,
                          const uint32_t *places, uint32_t entry_count) {
    const bool is_upper = bound->is_upper;
    for (uint32_t stretch = 0; stretch <= entry_count / STRETCH_ENTRIES; stretch++)
        bound->stretches[stretch] = is_upper ? INT64_MAX : INT64_MIN;
    int64_t extreme = 0;
    for (uint32_t step = 0, bucket_end = 0; step < entry_count; step++) {
        const uint32_t place = is_upper ? entry_count - 1 - step : step;
        const int64_t rank = ranks[places[place]];
        int64_t *of_stretch = &bound->stretches[place / STRETCH_ENTRIES];
        if (entries[place].bucket_end != bucket_end || (is_upper ? rank < extreme : rank > extreme)) extreme = rank;
        if (is_upper ? rank < *of_stretch : rank > *of_stretch) *of_stretch = rank;
        bucket_end = entries[place].bucket_end;
        bound->running[place] = extreme;
    }
}

/* The executor's arena is scratch meanwhile. */
static winnow_status index_bounds(wn_executor *executor, wn_join_build *build, wn_join_ranges *ranges,
                                  uint32_t entry_count) {
    wn_relation ranks;
    uint32_t *places;
    WN_TRY(rank_entries(executor, build, ranges, entry_count, &ranks));
    WN_TRY(order_entries(executor, build, &ranks.vectors[choose_order(ranges)], entry_count, &places));
    for (uint32_t i = 0; i < ranges->count; i++) {
        wn_join_bound *bound = &ranges->bounds[i];
        WN_NEW_RAW(bound->running, entry_count, build->arena, executor->err);
        WN_NEW_RAW(bound->stretches, entry_count / STRETCH_ENTRIES + 1, build->arena, executor->err);
        fill_extremes(bound, build->index.entries, ranks.vectors[i].values, places, entry_count);
    }
    return WINNOW_OK;
}

winnow_status wn_join_ranges_create(wn_executor *executor, wn_join_build *build, uint64_t probe_rows,
                                    const wn_join_ranges **ranges) {
    const uint32_t entry_count = build->index.buckets[build->index.bucket_count].first_entry;
    wn_join_ranges found = {0};
    *ranges = NULL;
    /* An Apply's conditions belong to rows that it has already paired. */
    if (build->node->kind == WN_PLAN_JOIN) find_bounds(build, &found);
    if (found.count == 0 || probe_rows < FEWEST_PROBE_ROWS || wn_join_index_partners(&build->index) < FEWEST_PARTNERS)
        return WINNOW_OK;
    wn_arena *const outer_arena = executor->arena;
    wn_join_ranges *created;
    WN_NEW_RAW(created, 1, build->arena, executor->err);
    *created = found;
    WN_TRY(wn_arena_create_child(build->arena, &executor->arena, executor->err));
    const winnow_status status = index_bounds(executor, build, created, entry_count);
    wn_arena_reset(executor->arena);
    executor->arena = outer_arena;
    *ranges = created;
    return status;
}

/* The first place whose value is above the limit, or not below it. */
static uint32_t search(const int64_t *values, wn_entry_span span, int64_t limit, bool passes_ties) {
    uint32_t first = span.first;
    uint32_t count = span.end - first;
    if (count == 0) return first;
    for (; count > 1; count -= count / 2) {
        const int64_t value = values[first + count / 2 - 1];
        first += count / 2 & -(uint32_t)((value < limit) | (passes_ties & (value == limit)));
    }
    return first + (values[first] < limit || (passes_ties && values[first] == limit));
}

wn_entry_span wn_join_ranges_narrow(const wn_join_ranges *ranges, const int64_t *ranks, wn_entry_span span) {
    wn_entry_span narrowed = span;
    /* The searches do not wait for each other. */
    for (uint32_t i = 0; i < ranges->count; i++) {
        const wn_join_bound *bound = &ranges->bounds[i];
        const uint32_t place = search(bound->running, span, ranks[i], bound->is_upper);
        if (bound->is_upper) narrowed.end = WN_MIN(narrowed.end, place);
        else narrowed.first = WN_MAX(narrowed.first, place);
    }
    narrowed.end = WN_MAX(narrowed.first, narrowed.end);
    return narrowed;
}

static bool may_hold_partner(const wn_join_ranges *ranges, const int64_t *ranks, uint32_t place) {
    bool may = true;
    for (uint32_t i = 0; i < ranges->count; i++) {
        const int64_t extreme = ranges->bounds[i].stretches[place / STRETCH_ENTRIES];
        may &= ranges->bounds[i].is_upper ? extreme <= ranks[i] : extreme >= ranks[i];
    }
    return may;
}

static uint32_t next_stretch(uint32_t place, uint32_t limit) {
    return WN_MIN((place | (STRETCH_ENTRIES - 1)) + 1, limit);
}

wn_entry_span wn_join_ranges_next(const wn_join_ranges *ranges, const int64_t *ranks, wn_entry_span span) {
    if (span.end - span.first <= STRETCH_ENTRIES) return span;
    uint32_t first = span.first;
    while (first < span.end && !may_hold_partner(ranges, ranks, first)) first = next_stretch(first, span.end);
    const uint32_t limit = first + WN_MIN(span.end - first, WN_BATCH_ROWS);
    uint32_t end = first;
    while (end < limit && may_hold_partner(ranges, ranks, end)) end = next_stretch(end, limit);
    return (wn_entry_span){first, end};
}
