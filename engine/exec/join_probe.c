/* Lookups in dense indexes are kernels, which fuse with their neighbours. Hash lookups go in passes over the batch,
 * so that cache misses overlap. */
#include "engine/exec/join_probe.h"

#include "core/program/keys.h"
#include "core/program/machine.h"

static winnow_status find_in_table(wn_frame *frame, const wn_step *step, winnow_error *err) {
    (void)err;
    const wn_join_index index = *(const wn_join_index *)step->context;
    const uint64_t *hashes = wn_step_input(frame, step, 1);
    uint16_t *found = wn_step_output(frame, step, 0);
    uint32_t *places = wn_step_output(frame, step, 1);
    uint32_t *rows = frame->machine->selection;
    const uint32_t count = wn_frame_select(frame, wn_step_input(frame, step, 0));
    memset(found, 0, wn_mask_bytes(frame->count));
    enum { PREFETCH_DISTANCE = 24 };
    uint32_t tagged = 0;
    for (uint32_t n = 0; n < count; n++) {
        __builtin_prefetch(
            &index.buckets[hashes[rows[WN_MIN(n + PREFETCH_DISTANCE, count - 1)]] >> index.bucket_shift]);
        const uint32_t row = rows[n];
        const wn_bucket bucket = index.buckets[hashes[row] >> index.bucket_shift];
        places[row] = bucket.first_entry;
        rows[tagged] = row;
        tagged += !(wn_hash_tags(hashes[row]) & ~bucket.tags);
    }
    /* Each pass tries one more entry for the rows still unmatched, with no branch on what it finds. */
    while (tagged > 0) {
        uint32_t open = 0;
        for (uint32_t n = 0; n < tagged; n++) {
            __builtin_prefetch(&index.entries[places[rows[WN_MIN(n + PREFETCH_DISTANCE, tagged - 1)]]]);
            const uint32_t row = rows[n];
            const uint32_t place = places[row];
            const wn_join_entry entry = index.entries[place];
            const uint32_t is_equal = entry.hash == hashes[row];
            const uint32_t result = index.is_unique ? entry.row : place;
            wn_mask_put(found, row, is_equal);
            places[row] = result ^ ((result ^ (place + 1)) & (is_equal - 1));
            rows[open] = row;
            open += (place + 1 < entry.bucket_end) & ~is_equal;
        }
        tagged = open;
    }
    return WINNOW_OK;
}

wn_lookup wn_emit_lookup(wn_builder *builder, const wn_join_index *index, wn_operand key) {
    if (index->is_dense)
        return (wn_lookup){.found =
                               wn_emit_and(builder, wn_emit_filter_test(builder, &index->filter, key), key.validity)};
    wn_register inputs[] = {
        wn_emit_vector(builder, WN_LAYOUT_MASK, wn_emit_and(builder, builder->active, key.validity)), WN_NO_REGISTER};
    key.validity = WN_TRUE_MASK;
    inputs[1] = wn_emit_hash(builder, WN_NO_REGISTER, key);
    const wn_register found = wn_new_register(builder, WN_LAYOUT_MASK);
    const wn_lookup lookup = {found, wn_new_register(builder, WN_LAYOUT_I32)};
    wn_emit_step(builder, (wn_step){WN_STEP_BATCH, .run = find_in_table, .context = index, .inputs = inputs,
                                    .input_count = WN_COUNT_OF(inputs), .outputs = {lookup.found, lookup.place}});
    return lookup;
}

wn_register wn_emit_lookup_place(wn_builder *builder, const wn_join_index *index, wn_operand key, wn_lookup lookup) {
    if (!index->is_dense) return lookup.place;
    const wn_register rank = wn_emit_filter_rank(builder, &index->filter, key);
    if (!index->is_unique || !index->rows) return rank;
    return wn_emit_array_read(builder, WN_LAYOUT_I32, index->rows, index->distinct_count + 1, rank);
}

static bool is_flagged(const int32_t *flags, uint32_t row) { return __atomic_load_n(&flags[row], __ATOMIC_RELAXED); }

/* Reading first keeps the line shared between workers. */
static void flag_rows(const wn_frame *frame, int32_t *flags, const uint16_t *mask, const uint32_t *rows) {
    const uint32_t count = wn_frame_select(frame, mask);
    for (uint32_t n = 0; n < count; n++) {
        const uint32_t row = rows[frame->machine->selection[n]];
        int32_t *flag = &flags[row];
        if (!is_flagged(flags, row)) __atomic_store_n(flag, 1, __ATOMIC_RELAXED);
    }
}

static winnow_status run_flag_rows(wn_frame *frame, const wn_step *step, winnow_error *err) {
    (void)err;
    flag_rows(frame, (int32_t *)step->context, wn_step_input(frame, step, 0), wn_step_input(frame, step, 1));
    return WINNOW_OK;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the step writes them. */
void wn_emit_flag_rows(wn_builder *builder, int32_t *flags, wn_register mask, wn_register rows) {
    const wn_register inputs[] = {wn_emit_vector(builder, WN_LAYOUT_MASK, wn_emit_and(builder, builder->active, mask)),
                                  rows};
    wn_emit_step(builder, (wn_step){WN_STEP_BATCH, .run = run_flag_rows, .context = flags, .inputs = inputs,
                                    .input_count = WN_COUNT_OF(inputs), .has_effect = true});
}

enum { FOUND_INPUT, PLACE_INPUT, ACTIVE_INPUT, FIRST_BOUND_INPUT };
enum { RIGHT_ROWS_OUTPUT, PAIRS_OUTPUT };
enum { BATCH_MASKS = WN_BATCH_ROWS / WN_LANES };

/* One worker's expansion of one outer batch. */
typedef struct {
    const wn_expansion *expansion;
    const wn_step *step, *resume;
    wn_frame *outer, *inner;
    const uint32_t *places;
    uint32_t *right_rows;
    uint32_t pair_count;
    uint16_t matched[BATCH_MASKS], unknown[BATCH_MASKS];
    uint32_t open_rows[WN_BATCH_ROWS + 2 * WN_LANES];
    uint32_t cursors[WN_BATCH_ROWS]; /* By outer row: its next entry, */
    uint32_t ends[WN_BATCH_ROWS];    /* ... and the one after its last. */
} expander;

static winnow_status run_rest(const expander *state, winnow_error *err) {
    return wn_frame_run(state->inner, state->step->resume + 1, state->inner->machine->program->steps.count, err);
}

/* Returns whether an outer row was in the mask already. */
static bool mark_origins(const wn_frame *inner, const uint16_t *pairs, uint16_t *outer_mask) {
    bool repeated = false;
    const uint32_t count = wn_frame_select(inner, pairs);
    for (uint32_t n = 0; n < count; n++) {
        const uint32_t origin = inner->origins[inner->machine->selection[n]];
        repeated |= wn_mask_get(outer_mask, origin);
        wn_mask_put(outer_mask, origin, true);
    }
    return repeated;
}

static winnow_status flush_pairs(expander *state, winnow_error *err) {
    const wn_expansion_kind kind = state->expansion->kind;
    wn_frame *inner = state->inner;
    if (state->pair_count == 0) return WINNOW_OK;
    wn_frame_start_inner(state->outer, state->step, state->pair_count);
    state->pair_count = 0;
    wn_mask_fill(wn_step_output(inner, state->step, PAIRS_OUTPUT), inner->count);
    WN_TRY(wn_frame_run(inner, wn_step_index(inner, state->step) + 1, state->step->resume, err));

    const uint16_t *matches = wn_step_input(inner, state->resume, 0);
    if (state->expansion->flags)
        flag_rows(inner, state->expansion->flags, matches, wn_step_output(inner, state->step, RIGHT_ROWS_OUTPUT));
    if (kind == WN_EXPAND_FLAGS) return WINNOW_OK;
    if (kind != WN_EXPAND_PAIRS && mark_origins(inner, matches, state->matched) && kind == WN_EXPAND_SINGLE_PAIR) {
        return wn_fail(err, "21000", WN_NO_POSITION, "more than one row returned by a subquery used as an expression");
    }
    if (kind == WN_EXPAND_EXISTENCE) {
        mark_origins(inner, wn_step_input(inner, state->resume, 1), state->unknown);
        return WINNOW_OK;
    }
    for (uint32_t i = 0; i < WN_STEP_OUTPUTS; i++)
        memcpy(wn_step_output(inner, state->resume, i), matches, wn_mask_bytes(inner->count));
    return run_rest(state, err);
}

/* A dense key has its bucket to itself, so its rows are copied in whole vectors, for which the registers have room. */
static inline uint32_t add_run(uint32_t *origins, uint32_t *right_rows, uint32_t row, const uint32_t *entry_rows,
                               uint32_t count) {
    typedef uint32_t vector __attribute__((vector_size(WN_LANES * sizeof(uint32_t) / 2), aligned(sizeof(uint32_t))));
    enum { STEP = sizeof(vector) / sizeof(uint32_t) };
    for (uint32_t done = 0; done < count; done += STEP) {
        *(vector *)(origins + done) = (vector){0} + row;
        *(vector *)(right_rows + done) = *(const vector *)(entry_rows + done);
    }
    return count;
}

static inline uint32_t add_equal(uint32_t *origins, uint32_t *right_rows, uint32_t row, const wn_join_entry *entries,
                                 uint32_t count, uint64_t hash) {
    uint32_t added = 0;
    for (uint32_t i = 0; i < count; i++) {
        origins[added] = row;
        right_rows[added] = entries[i].row;
        added += entries[i].hash == hash;
    }
    return added;
}

static inline winnow_status add_span(expander *state, uint32_t row, wn_entry_span span, winnow_error *err) {
    const wn_join_index *index = state->expansion->index;
    while (span.first < span.end && !state->outer->machine->stopping) {
        uint32_t *origins = state->inner->origins + state->pair_count;
        uint32_t *right_rows = state->right_rows + state->pair_count;
        const uint32_t count = WN_MIN(span.end - span.first, WN_BATCH_ROWS - state->pair_count);
        state->pair_count += index->is_dense ? add_run(origins, right_rows, row, index->entry_rows + span.first, count)
                                             : add_equal(origins, right_rows, row, index->entries + span.first, count,
                                                         index->entries[state->places[row]].hash);
        span.first += count;
        if (state->pair_count == WN_BATCH_ROWS) WN_TRY(flush_pairs(state, err));
    }
    return WINNOW_OK;
}

static void load_bounds(const expander *state, uint32_t row, int64_t ranks[WN_MOST_JOIN_BOUNDS]) {
    for (uint32_t i = 0; i < state->expansion->ranges->count; i++)
        ranks[i] = ((const int64_t *)wn_step_input(state->outer, state->step, FIRST_BOUND_INPUT + i))[row];
}

static void find_spans(expander *state, uint32_t open_count) {
    enum { PREFETCH_DISTANCE = 16 };
    const wn_join_index index = *state->expansion->index;
    for (uint32_t n = 0; n < open_count; n++) {
        const uint32_t row = state->open_rows[n];
        const uint32_t place = state->places[row];
        const uint32_t later = state->places[state->open_rows[WN_MIN(n + PREFETCH_DISTANCE, open_count - 1)]];
        __builtin_prefetch(index.is_dense ? (const void *)&index.buckets[later] : &index.entries[later]);
        state->cursors[row] = index.is_dense ? index.buckets[place].first_entry : place;
        state->ends[row] = index.is_dense ? index.buckets[place + 1].first_entry : index.entries[place].bucket_end;
        if (index.is_dense) __builtin_prefetch(&index.entry_rows[state->cursors[row]]);
    }
    for (uint32_t n = 0; state->expansion->ranges && n < open_count; n++) {
        const uint32_t row = state->open_rows[n];
        int64_t ranks[WN_MOST_JOIN_BOUNDS];
        load_bounds(state, row, ranks);
        const wn_entry_span span = wn_join_ranges_narrow(state->expansion->ranges, ranks,
                                                         (wn_entry_span){state->cursors[row], state->ends[row]});
        state->cursors[row] = span.first;
        state->ends[row] = span.end;
    }
}

/* Pairs the row with its next `quota` entries at most, and says whether it has more. */
static winnow_status add_pairs(expander *state, uint32_t row, uint32_t quota, bool *has_more, winnow_error *err) {
    const wn_join_ranges *ranges = state->expansion->ranges;
    wn_entry_span rest = {state->cursors[row],
                          state->cursors[row] + WN_MIN(state->ends[row] - state->cursors[row], quota)};
    state->cursors[row] = rest.end;
    *has_more = rest.end < state->ends[row];
    if (!ranges) return add_span(state, row, rest, err);
    int64_t ranks[WN_MOST_JOIN_BOUNDS];
    load_bounds(state, row, ranks);
    while (rest.first < rest.end && !state->outer->machine->stopping) {
        const wn_entry_span span = wn_join_ranges_next(ranges, ranks, rest);
        WN_TRY(add_span(state, row, span, err));
        rest.first = span.end;
    }
    return WINNOW_OK;
}

static bool needs_pairs(const expander *state, uint32_t row) {
    const wn_expansion *expansion = state->expansion;
    if (expansion->kind == WN_EXPAND_EXISTENCE) return !wn_mask_get(state->matched, row);
    /* Without conditions a key's rows are flagged together. */
    return expansion->kind != WN_EXPAND_FLAGS || expansion->has_conditions ||
           !is_flagged(expansion->flags, expansion->index->entries[state->cursors[row]].row);
}

/* Where one match settles a row, it gets a few entries at first, and more in each round that it stays open. */
static winnow_status pair_rows(expander *state, winnow_error *err) {
    enum { FIRST_QUOTA = 2, QUOTA_GROWTH = 4, MOST_QUOTA = 1 << 20 };
    const wn_frame *outer = state->outer;
    uint32_t open_count =
        outer->machine->rows->list(state->open_rows, wn_step_input(outer, state->step, FOUND_INPUT), outer->count, 0);
    state->places = wn_step_input(outer, state->step, PLACE_INPUT);
    state->right_rows = wn_step_output(state->inner, state->step, RIGHT_ROWS_OUTPUT);
    find_spans(state, open_count);
    uint32_t quota = state->expansion->kind == WN_EXPAND_EXISTENCE ? FIRST_QUOTA : UINT32_MAX;
    for (; open_count > 0; quota = WN_MIN(quota, MOST_QUOTA) * QUOTA_GROWTH) {
        uint32_t still_open = 0;
        for (uint32_t n = 0; n < open_count; n++) {
            const uint32_t row = state->open_rows[n];
            bool has_more = false;
            if (needs_pairs(state, row)) WN_TRY(add_pairs(state, row, quota, &has_more, err));
            state->open_rows[still_open] = row;
            still_open += has_more;
        }
        WN_TRY(flush_pairs(state, err));
        open_count = still_open;
    }
    return WINNOW_OK;
}

static winnow_status pair_with_partners(expander *state, winnow_error *err) {
    const wn_expansion *expansion = state->expansion;
    const wn_machine *machine = state->outer->machine;
    const uint32_t count = machine->rows->list(state->open_rows, wn_step_input(state->outer, state->step, FOUND_INPUT),
                                               state->outer->count, 0);
    uint64_t *ids = wn_step_output(state->inner, state->step, RIGHT_ROWS_OUTPUT);
    for (uint32_t n = 0; n < count && !machine->stopping; n++) {
        const uint32_t row = state->open_rows[n];
        wn_row_ids partners;
        WN_TRY(expansion->find_partners(expansion->context, machine->worker, row, &partners, err));
        for (uint32_t i = 0; i < partners.count && needs_pairs(state, row) && !machine->stopping; i++) {
            state->inner->origins[state->pair_count] = row;
            ids[state->pair_count++] = partners.items[i];
            if (state->pair_count == WN_BATCH_ROWS) WN_TRY(flush_pairs(state, err));
        }
    }
    return flush_pairs(state, err);
}

static winnow_status pair_with_numbers(expander *state, winnow_error *err) {
    const wn_machine *machine = state->outer->machine;
    const uint32_t count = machine->rows->list(state->open_rows, wn_step_input(state->outer, state->step, FOUND_INPUT),
                                               state->outer->count, 0);
    const uint64_t *lasts = wn_step_input(state->outer, state->step, PLACE_INPUT);
    uint64_t *numbers = wn_step_output(state->inner, state->step, RIGHT_ROWS_OUTPUT);
    uint32_t *origins = state->inner->origins;
    for (uint32_t n = 0; n < count; n++) {
        const uint32_t row = state->open_rows[n];
        bool has_more = true;
        for (uint64_t next = 0; has_more && needs_pairs(state, row) && !machine->stopping;) {
            const uint32_t first = state->pair_count;
            const uint32_t end = first + (uint32_t)WN_MIN(lasts[row] - next, WN_BATCH_ROWS - 1 - first) + 1;
            has_more = lasts[row] - next >= end - first;
            for (size_t pair = first; pair < end; pair++) {
                origins[pair] = row;
                numbers[pair] = next++;
            }
            state->pair_count = end;
            if (end == WN_BATCH_ROWS) WN_TRY(flush_pairs(state, err));
        }
    }
    return flush_pairs(state, err);
}

static winnow_status pad_unmatched(expander *state, winnow_error *err) {
    const wn_frame *outer = state->outer;
    wn_frame *inner = state->inner;
    const uint16_t *active = wn_step_input(outer, state->step, ACTIVE_INPUT);
    for (uint32_t group = 0; group * WN_LANES < outer->count; group++)
        state->matched[group] = (uint16_t)(active[group] & ~state->matched[group]);
    const uint32_t count = outer->machine->rows->list(inner->origins, state->matched, outer->count, 0);
    if (count == 0 || outer->machine->stopping) return WINNOW_OK;
    wn_frame_start_inner(outer, state->step, count);
    const wn_layout layout = wn_register_layout(inner, state->step->outputs[RIGHT_ROWS_OUTPUT]);
    memset(wn_step_output(inner, state->step, RIGHT_ROWS_OUTPUT), 0, count * wn_layout_bytes(layout));
    wn_mask_fill(wn_step_output(inner, state->resume, 0), count);
    memset(wn_step_output(inner, state->resume, 1), 0, wn_mask_bytes(count));
    return run_rest(state, err);
}

static winnow_status expand(wn_frame *frame, const wn_step *step, winnow_error *err) {
    expander **kept = (expander **)&frame->machine->step_states[wn_step_index(frame, step)];
    if (!*kept) WN_NEW_RAW(*kept, 1, frame->machine->arena, err);
    expander *state = *kept;
    state->expansion = step->context;
    state->step = step;
    state->resume = &frame->machine->program->steps.items[step->resume];
    state->outer = frame;
    state->pair_count = 0;
    memset(state->matched, 0, sizeof state->matched);
    memset(state->unknown, 0, sizeof state->unknown);
    WN_TRY(wn_frame_inner(frame, &state->inner, err));
    if (state->expansion->is_numbering) WN_TRY(pair_with_numbers(state, err));
    else WN_TRY(state->expansion->find_partners ? pair_with_partners(state, err) : pair_rows(state, err));
    switch (state->expansion->kind) {
    case WN_EXPAND_PADDED_PAIRS:
    case WN_EXPAND_SINGLE_PAIR: return pad_unmatched(state, err);
    case WN_EXPAND_EXISTENCE:
        memcpy(wn_step_output(frame, state->resume, 0), state->matched, sizeof state->matched);
        memcpy(wn_step_output(frame, state->resume, 1), state->unknown, sizeof state->unknown);
        break;
    case WN_EXPAND_PAIRS:
    case WN_EXPAND_FLAGS: break;
    }
    return WINNOW_OK;
}

static bool rejoins(const wn_expansion *expansion) {
    return expansion->kind == WN_EXPAND_EXISTENCE || expansion->kind == WN_EXPAND_FLAGS;
}

wn_register wn_begin_expansion(wn_builder *builder, const wn_expansion *expansion, wn_lookup lookup) {
    const wn_register found =
        wn_emit_vector(builder, WN_LAYOUT_MASK, wn_emit_and(builder, builder->active, lookup.found));
    wn_register inputs[FIRST_BOUND_INPUT + WN_MOST_JOIN_BOUNDS] = {
        [FOUND_INPUT] = found, [PLACE_INPUT] = lookup.place, [ACTIVE_INPUT] = builder->active};
    const uint32_t bound_count = expansion->ranges ? expansion->ranges->count : 0;
    for (uint32_t i = 0; i < bound_count; i++)
        inputs[FIRST_BOUND_INPUT + i] = wn_emit_join_bound(builder, &expansion->ranges->bounds[i]);
    const wn_register right_rows =
        wn_new_register(builder, expansion->find_partners || expansion->is_numbering ? WN_LAYOUT_I64 : WN_LAYOUT_I32);
    builder->active = builder->guard = wn_new_register(builder, WN_LAYOUT_MASK);
    wn_emit_step(builder, (wn_step){WN_STEP_EXPAND, .run = expand, .context = expansion, .inputs = inputs,
                                    .input_count = FIRST_BOUND_INPUT + bound_count, .has_effect = true,
                                    .rejoins = rejoins(expansion),
                                    .outputs = {[RIGHT_ROWS_OUTPUT] = right_rows, [PAIRS_OUTPUT] = builder->active}});
    return right_rows;
}

wn_matches wn_end_expansion(wn_builder *builder, const wn_expansion *expansion, wn_guard_scope before,
                            wn_register active_before, wn_register right_rows, wn_matches pairs) {
    wn_register inputs[] = {pairs.matched, pairs.unknown, right_rows};
    for (uint32_t i = 0; i < 2; i++)
        inputs[i] = wn_emit_vector(builder, WN_LAYOUT_MASK, wn_emit_and(builder, builder->active, inputs[i]));
    const wn_register first = wn_new_register(builder, WN_LAYOUT_MASK);
    const wn_register second = wn_new_register(builder, WN_LAYOUT_MASK);
    wn_emit_step(builder, (wn_step){WN_STEP_RESUME, .inputs = inputs, .input_count = WN_COUNT_OF(inputs),
                                    .outputs = {first, second}, .has_effect = true});
    wn_builder_leave_frame(builder, before);
    builder->active = builder->guard = rejoins(expansion) ? active_before : first;
    return rejoins(expansion) ? (wn_matches){first, second} : (wn_matches){second, WN_FALSE_MASK};
}
