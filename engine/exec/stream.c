/* The sink pauses the pipeline when it is full. Morsels that have started run to their end, and one of them may make
 * far more rows than a piece should have; the chunks are then handed out as several pieces. */
#include "engine/exec/stream.h"

#include "engine/exec/collect.h"
#include "engine/exec/reducer.h"

typedef struct {
    wn_pieces pieces;
    wn_chunk_sink *sink;
    const char *sink_name;
    wn_next_link *next_link; /* NULL when no pipeline is to follow. */
    void *context;
    wn_pipeline *pipeline; /* Started, and not yet ended. */
    uint32_t chunks_given;

    /* Of a chain. The link's two stand in for the executor's while it runs. */
    wn_arena *chain_arena, *link_arena;
    wn_published_filter *link_filters, *link_start_filters;
    uint32_t own_reducers, other_reducers; /* Those that the link has started, and the rest. */
} stream;

static winnow_status begin_pipeline(stream *state, wn_pipeline *pipeline, wn_operand_list operands) {
    state->pipeline = pipeline;
    WN_TRY(wn_chunk_sink_attach(state->sink, pipeline, operands.items));
    return wn_pipeline_start(pipeline);
}

/* A reducer may refer to the filters that were published when it started, and may serve later links too. */
static winnow_status forget_link(stream *state) {
    wn_executor *executor = state->pieces.executor;
    const bool has_started_reducer = wn_reducer_count(executor) > state->other_reducers;
    state->other_reducers = wn_reducer_count(executor);
    executor->filters = state->link_start_filters;
    if (has_started_reducer) return wn_arena_create_child(state->chain_arena, &executor->arena, executor->err);
    wn_arena_reset(executor->arena);
    return WINNOW_OK;
}

static winnow_status begin_next_link(stream *state) {
    if (state->chain_arena) WN_TRY(forget_link(state));
    wn_pipeline *pipeline = NULL;
    wn_operand_list operands = {0};
    if (state->sink->rows < state->sink->wanted_rows) WN_TRY(state->next_link(state->context, &pipeline, &operands));
    if (pipeline) return begin_pipeline(state, pipeline, operands);
    state->next_link = NULL;
    return WINNOW_OK;
}

static winnow_status fill_sink(stream *state) {
    wn_chunk_sink *sink = state->sink;
    if (state->pieces.has_begun) {
        WN_TRY(wn_chunk_sink_clear(sink));
        sink->most_rows = 0;
    }
    sink->most_bytes = state->pieces.most_bytes;
    state->chunks_given = 0;
    while (!sink->bytes_when_full) {
        if (!state->pipeline && state->next_link) WN_TRY(begin_next_link(state));
        if (!state->pipeline) break;
        bool is_done;
        WN_TRY(wn_pipeline_advance(state->pipeline, &is_done));
        if (is_done) {
            WN_TRY(wn_pipeline_end(state->pipeline, state->sink_name));
            state->pipeline = NULL;
        }
        WN_TRY(wn_chunk_sink_gather(sink));
    }
    return WINNOW_OK;
}

static winnow_status fill_from_links(stream *state) {
    wn_executor *executor = state->pieces.executor;
    wn_arena *const outer_arena = executor->arena;
    wn_published_filter *const outer_filters = executor->filters;
    executor->arena = state->link_arena;
    executor->filters = state->link_filters;
    state->other_reducers = wn_reducer_count(executor) - state->own_reducers;
    const winnow_status status = fill_sink(state);
    state->own_reducers = wn_reducer_count(executor) - state->other_reducers;
    state->link_arena = executor->arena;
    state->link_filters = executor->filters;
    executor->arena = outer_arena;
    executor->filters = outer_filters;
    return status;
}

static wn_chunk_list take_chunks(stream *state) {
    const wn_chunk_sink *sink = state->sink;
    const size_t most_bytes = sink->bytes_when_full ? sink->bytes_when_full + sink->bytes_when_full / 2 : SIZE_MAX;
    const uint32_t first = state->chunks_given;
    for (size_t bytes = 0; state->chunks_given < sink->chunks.count && bytes < most_bytes; state->chunks_given++)
        bytes += sink->chunks.items[state->chunks_given]->size_bytes;
    return (wn_chunk_list){first ? sink->chunks.items + first : sink->chunks.items,
                           .count = state->chunks_given - first};
}

static void release_text(void *sink) { wn_arena_reset(((wn_chunk_sink *)sink)->text_arena); }

static winnow_status make_piece(wn_pieces *pieces) {
    stream *state = (stream *)pieces;
    wn_chunk_sink *sink = state->sink;
    wn_arena_reset(pieces->arena);
    if (state->chunks_given >= sink->chunks.count) WN_TRY((state->chain_arena ? fill_from_links : fill_sink)(state));
    WN_TRY(wn_chunk_sink_concatenate(sink, pieces->arena, take_chunks(state), &pieces->piece));
    if (state->chunks_given < sink->chunks.count) return WINNOW_OK;
    wn_chunk_sink_release_values(sink);
    pieces->is_last = !state->pipeline && !state->next_link;
    pieces->has_begun |= sink->bytes_when_full > 0;
    if (pieces->is_last && !pieces->has_begun) return WINNOW_OK;
    return wn_arena_adopt(pieces->arena, sink, release_text, pieces->executor->err);
}

static winnow_status create_stream(wn_executor *executor, wn_shape_list shapes, wn_stream_options options,
                                   uint64_t most_rows, stream **created) {
    stream *state;
    WN_NEW(state, 1, executor->arena, executor->err);
    /* The sink's arenas come first, so that they outlast the pieces'. */
    WN_TRY(wn_chunk_sink_create(executor, shapes, &state->sink));
    state->sink_name = options.sink;
    state->sink->row_overhead = options.row_overhead;
    state->sink->most_rows = options.first_piece_rows;
    if (options.is_limited) state->sink->wanted_rows = options.wanted_rows;
    *created = state;
    return wn_pieces_init(&state->pieces, executor, make_piece, shapes, most_rows);
}

winnow_status wn_stream(wn_pipeline *pipeline, wn_operand_list operands, wn_stream_options options,
                        wn_pieces **pieces) {
    wn_shape_list shapes;
    stream *state;
    WN_TRY(wn_shape_operands(pipeline, operands, &shapes));
    WN_TRY(create_stream(pipeline->executor, shapes, options, pipeline->most_rows, &state));
    *pieces = &state->pieces;
    return begin_pipeline(state, pipeline, operands);
}

bool wn_stream_reached_first_piece_rows(const wn_pieces *pieces) {
    const wn_chunk_sink *sink = ((const stream *)pieces)->sink;
    return sink->most_rows && sink->stored_rows >= sink->most_rows;
}

winnow_status wn_stream_node(wn_executor *executor, const wn_plan *node, wn_column_list columns,
                             wn_stream_options options, wn_pieces **pieces) {
    wn_pipeline *pipeline;
    wn_operand_list operands = {0};
    WN_TRY(wn_produce(executor, node, &pipeline));
    WN_TRY(wn_emit_columns(pipeline, columns, &operands));
    return wn_stream(pipeline, operands, options, pieces);
}

winnow_status wn_stream_chain(wn_executor *executor, wn_arena *arena, wn_shape_list shapes, wn_next_link *next_link,
                              void *context, wn_stream_options options, wn_pieces **pieces) {
    stream *state;
    WN_TRY(create_stream(executor, shapes, options, INT64_MAX, &state));
    state->sink->copies_all_text = true;
    state->next_link = next_link;
    state->context = context;
    state->chain_arena = arena;
    state->link_filters = state->link_start_filters = executor->filters;
    *pieces = &state->pieces;
    return arena ? wn_arena_create_child(arena, &state->link_arena, executor->err) : WINNOW_OK;
}
