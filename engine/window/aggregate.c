/* Any aggregate over any frame, in constant time a row, and without ever taking a row back out of a state.
 *
 * A slider holds the state from each of its next starts up to a pivot, and a running state from the pivot on; a frame
 * is the merge of two of these. A tree of states over aligned stretches lets a slider start anywhere in a long
 * partition, so that workers share one. States that grow gain nothing from merging, and have only the running one. */
#include "engine/window/call.h"

enum { FANOUT_BITS = 7, LEVELS = 4, NODES_PER_TASK = 256, SUFFIX_STATES = 1024 };

typedef struct {
    wn_slice starts; /* Of the suffixes, which all end at tail.first. */
    wn_slice tail;
    char *suffixes;
    void *tail_state;
} slider;

typedef struct aggregation aggregation;

/* What one worker uses. */
typedef struct {
    const aggregation *shared;
    wn_aggregate_call call;
    wn_arena *lasting, *passing; /* Text goes in these: the tree's and the results', and the sliders'. */
    wn_datum *arguments;
    slider sliders[WN_FRAME_PIECES];
    void *merged;
    char separation[64]; /* Keeps the next worker's off this cache line. */
} aggregator;

struct aggregation {
    const wn_window_job *job;
    const wn_aggregate_function *function;
    size_t state_bytes;
    bool only_grows; /* Every frame starts with its partition, and has no holes. */
    uint32_t level_count;
    char *levels[LEVELS]; /* Only a node that lies within one partition is filled. */
    aggregator *workers;
};

static uint32_t level_shift(uint32_t level) { return (level + 1) * FANOUT_BITS; }

static void *node_at(const aggregation *shared, uint32_t level, uint32_t position) {
    return shared->levels[level] + (position >> level_shift(level)) * shared->state_bytes;
}

static inline winnow_status add_row(const aggregator *own, void *state, uint32_t position) {
    return wn_window_update(own->shared->job, &own->call, own->arguments, state, position);
}

static winnow_status add_rows(const aggregator *own, void *state, wn_slice rows) {
    const aggregation *shared = own->shared;
    while (rows.first < rows.end) {
        const uint32_t aligned_bits = (uint32_t)__builtin_ctzg(rows.first, 32);
        const uint32_t fitting_bits = 31 - (uint32_t)__builtin_clz(rows.end - rows.first);
        const uint32_t height = WN_MIN(WN_MIN(aligned_bits, fitting_bits) / FANOUT_BITS, shared->level_count);
        if (height) WN_TRY(shared->function->merge(&own->call, state, node_at(shared, height - 1, rows.first)));
        else WN_TRY(add_row(own, state, rows.first));
        rows.first += UINT32_C(1) << (height * FANOUT_BITS);
    }
    return WINNOW_OK;
}

static winnow_status fill_nodes(void *context, uint32_t worker, uint32_t index, winnow_error *err) {
    const aggregation *shared = context;
    aggregator *own = &shared->workers[worker];
    own->call.arena = own->lasting;
    own->call.err = err;
    const wn_window_order *order = shared->job->order;
    const uint32_t shift = level_shift(shared->level_count);
    const uint32_t end = WN_MIN((index + 1) * NODES_PER_TASK, order->row_count >> shift);
    for (uint32_t node = index * NODES_PER_TASK; node < end; node++) {
        const wn_slice rows = {node << shift, (node + 1) << shift};
        if (memchr(order->steps + rows.first + 1, WN_SORT_NEW_PARTITION, rows.end - rows.first - 1)) continue;
        WN_TRY(add_rows(own, node_at(shared, shared->level_count, rows.first), rows));
    }
    return WINNOW_OK;
}

static winnow_status build_tree(aggregation *shared, winnow_error *err) {
    const wn_window_job *job = shared->job;
    for (; shared->level_count < LEVELS; shared->level_count++) {
        const uint32_t nodes = job->order->row_count >> level_shift(shared->level_count);
        WN_TRY_ALLOC(shared->levels[shared->level_count], wn_arena_alloc(job->scratch, nodes, shared->state_bytes),
                     err);
        WN_TRY(wn_parallel_for(job->workers, (nodes + NODES_PER_TASK - 1) / NODES_PER_TASK, fill_nodes, shared, err));
    }
    return WINNOW_OK;
}

static void *suffix_at(const aggregator *own, const slider *slide, uint32_t position) {
    return slide->suffixes + (position - slide->starts.first) * own->shared->state_bytes;
}

static void clear_slider(const aggregator *own, slider *slide, uint32_t pivot) {
    slide->starts = (wn_slice){0};
    slide->tail = (wn_slice){pivot, pivot};
    memset(slide->tail_state, 0, own->shared->state_bytes);
}

static winnow_status make_suffixes(const aggregator *own, slider *slide, wn_slice rows) {
    clear_slider(own, slide, rows.end);
    const uint32_t count = WN_MIN(rows.end - rows.first, (uint32_t)SUFFIX_STATES);
    slide->starts = (wn_slice){rows.first, rows.first + count};
    memset(slide->suffixes, 0, count * own->shared->state_bytes);
    uint32_t start = slide->starts.end - 1;
    WN_TRY(add_rows(own, suffix_at(own, slide, start), (wn_slice){start, rows.end}));
    while (start-- > rows.first) {
        WN_TRY(add_row(own, suffix_at(own, slide, start), start));
        WN_TRY(own->call.function->merge(&own->call, suffix_at(own, slide, start), suffix_at(own, slide, start + 1)));
    }
    return WINNOW_OK;
}

static winnow_status slide_to(const aggregator *own, slider *slide, wn_slice rows) {
    const bool has_start =
        rows.first == slide->tail.first || (rows.first >= slide->starts.first && rows.first < slide->starts.end);
    if (!has_start || rows.end < slide->tail.end) {
        if (slide->suffixes && rows.first < rows.end) return make_suffixes(own, slide, rows);
        clear_slider(own, slide, rows.first);
    }
    const wn_slice added = {slide->tail.end, rows.end};
    slide->tail.end = rows.end;
    return add_rows(own, slide->tail_state, added);
}

static void clear_sliders(aggregator *own) {
    wn_arena_reset(own->passing);
    for (uint32_t i = 0; i < wn_framer_piece_count(&own->shared->job->framer); i++)
        clear_slider(own, &own->sliders[i], 0);
}

static winnow_status aggregate_frame(aggregator *own, const wn_window_frame *frame, wn_datum *result) {
    const wn_aggregate_function *function = own->call.function;
    const uint32_t piece_count = wn_framer_piece_count(&own->shared->job->framer);
    const slider *first = &own->sliders[0];
    if (function->state_grows && (piece_count > 1 || frame->pieces[0].first != first->tail.first)) clear_sliders(own);
    for (uint32_t i = 0; i < piece_count; i++) WN_TRY(slide_to(own, &own->sliders[i], frame->pieces[i]));
    if (piece_count == 1 && frame->pieces[0].first == first->tail.first) {
        return function->finish(&own->call, first->tail_state, result);
    }
    memset(own->merged, 0, own->shared->state_bytes);
    for (uint32_t i = 0; i < piece_count; i++) {
        const slider *slide = &own->sliders[i];
        const uint32_t start = frame->pieces[i].first;
        if (start != slide->tail.first) WN_TRY(function->merge(&own->call, own->merged, suffix_at(own, slide, start)));
        WN_TRY(function->merge(&own->call, own->merged, slide->tail_state));
    }
    return function->finish(&own->call, own->merged, result);
}

static winnow_status aggregate_positions(aggregator *own, wn_window_place at) {
    const wn_window_job *job = own->shared->job;
    const bool copies_text = job->result->layout == WN_LAYOUT_TEXT && own->call.arena == own->passing;
    wn_framer framer = job->framer;
    wn_window_frame frame = {0};
    wn_window_frame previous = {.pieces[0].first = 1}; /* Equal to no frame. */
    wn_datum result;
    for (; at.position < at.end; wn_window_advance(job->order, &at)) {
        wn_framer_find(&framer, at, &frame);
        if (memcmp(&frame, &previous, sizeof frame) != 0) {
            WN_TRY(aggregate_frame(own, &frame, &result));
            if (copies_text && !result.is_null) {
                WN_TRY(wn_text_copy(own->lasting, result.value.text, &result.value.text, own->call.err));
            }
            previous = frame;
        }
        wn_window_store(job, at.position, result);
    }
    return WINNOW_OK;
}

static winnow_status aggregate_slice(void *context, uint32_t worker, uint32_t index, winnow_error *err) {
    const aggregation *shared = context;
    const wn_window_order *order = shared->job->order;
    aggregator *own = &shared->workers[worker];
    /* The results of a running state may share its text. */
    own->call.arena = shared->only_grows && shared->job->result->layout == WN_LAYOUT_TEXT ? own->lasting : own->passing;
    own->call.err = err;
    clear_sliders(own);
    if (!(shared->only_grows && shared->function->state_grows)) {
        return aggregate_positions(own, wn_window_slice_start(order, index));
    }
    /* Without a tree, a task cannot catch up cheaply, so it takes whole the partitions that start in its slice. */
    const uint32_t partition = order->partitions_before[index];
    const uint32_t group = order->partition_groups[partition];
    const uint32_t end = order->group_starts[order->partition_groups[order->partitions_before[index + 1]]];
    return aggregate_positions(own, (wn_window_place){order->group_starts[group], group, partition, end});
}

static winnow_status create_aggregator(const aggregation *shared, aggregator *own, winnow_error *err) {
    const wn_window_job *job = shared->job;
    *own = (aggregator){.shared = shared};
    WN_TRY(wn_window_aggregate_call(job, &own->call, err));
    wn_arena *arena; /* Of its own, so that workers do not write to the same cache lines. */
    WN_TRY(wn_arena_create_child(job->scratch, &arena, err));
    WN_TRY(wn_arena_create_child(job->scratch, &own->passing, err));
    WN_TRY(wn_arena_create_child(job->arena, &own->lasting, err));
    WN_NEW(own->arguments, own->call.argument_count, arena, err);
    WN_TRY_ALLOC(own->merged, wn_arena_alloc_raw(arena, 1, shared->state_bytes), err);
    const uint32_t suffix_count = WN_MIN(job->order->row_count, (uint32_t)SUFFIX_STATES);
    for (uint32_t i = 0; i < wn_framer_piece_count(&job->framer); i++) {
        slider *slide = &own->sliders[i];
        WN_TRY_ALLOC(slide->tail_state, wn_arena_alloc_raw(arena, 1, shared->state_bytes), err);
        if (shared->function->state_grows || (i == 0 && job->call->start.kind == WN_BOUND_UNBOUNDED)) continue;
        WN_TRY_ALLOC(slide->suffixes, wn_arena_alloc_raw(arena, suffix_count, shared->state_bytes), err);
    }
    return WINNOW_OK;
}

winnow_status wn_window_aggregate(wn_window_job *job, winnow_error *err) {
    const wn_window_call *call = job->call;
    aggregation shared = {
        .job = job,
        .function = call->aggregate,
        .state_bytes = wn_window_state_bytes(job),
        .only_grows = call->start.kind == WN_BOUND_UNBOUNDED && call->exclusion == WN_EXCLUDE_NOTHING,
    };
    WN_NEW(shared.workers, job->workers.count, job->scratch, err);
    for (uint32_t i = 0; i < job->workers.count; i++) WN_TRY(create_aggregator(&shared, &shared.workers[i], err));
    if (!call->aggregate->state_grows) WN_TRY(build_tree(&shared, err));
    WN_TRY(wn_window_result_create(job, wn_window_shape_of_type(job->type), true, err));
    return wn_parallel_for(job->workers, wn_slice_count(job->order->row_count), aggregate_slice, &shared, err);
}
