/* Workers share only the counts, which they add to seldom. */
#include "engine/exec/chunk_sink.h"

#include "core/program/operand.h"
#include "engine/exec/memory_share.h"

enum { BYTES_BEFORE_COUNTING = 64 << 10 };

typedef struct wn_sink_worker {
    _Alignas(64) wn_chunk *newest;
    uint64_t morsel_rows;
    size_t uncounted_held, uncounted_needed;
} sink_worker;

static wn_shape shape_of(wn_operand operand) {
    return (wn_shape){operand.layout, operand.dictionary, operand.range, .has_null = operand.validity != WN_TRUE_MASK};
}

wn_shape wn_shape_of_type(wn_type type) {
    const wn_layout layout = wn_type_layout(type);
    return (wn_shape){layout, .range = wn_layout_is_integer(layout) ? wn_type_range(type) : (wn_range){0},
                      .has_null = true};
}

static bool same_operand(const wn_operand *a, const wn_operand *b) {
    return a->values == b->values && a->validity == b->validity && a->dictionary == b->dictionary &&
           a->layout == b->layout;
}

winnow_status wn_shape_operands(wn_pipeline *pipeline, wn_operand_list operands, wn_shape_list *shapes) {
    *shapes = (wn_shape_list){.count = operands.count, .capacity = operands.count};
    WN_NEW_RAW(shapes->items, operands.count, pipeline->executor->arena, pipeline->executor->err);
    for (uint32_t i = 0; i < operands.count; i++) {
        operands.items[i] = wn_emit_narrowest(pipeline->builder, operands.items[i]);
        wn_shape *shape = &shapes->items[i];
        *shape = shape_of(operands.items[i]);
        while (!same_operand(&operands.items[shape->original], &operands.items[i])) shape->original++;
        shape->is_repeat = shape->original < i;
    }
    return WINNOW_OK;
}

static winnow_status copy_texts(wn_arena *arena, wn_text *texts, const uint16_t *validity, uint32_t count,
                                size_t *copied_bytes, winnow_error *err) {
    size_t size = 0;
    for (uint32_t row = 0; row < count; row++) {
        if (validity && !wn_mask_get(validity, row)) texts[row].size = 0;
        size += texts[row].size;
    }
    char *data;
    WN_TRY_ALLOC(data, wn_arena_alloc_bytes(arena, size), err);
    for (uint32_t row = 0; row < count; row++) {
        if (texts[row].size) memcpy(data, texts[row].data, texts[row].size);
        texts[row].data = data;
        data += texts[row].size;
    }
    *copied_bytes += size;
    return WINNOW_OK;
}

static winnow_status copy_register(const wn_frame *frame, wn_register source, uint32_t count, wn_arena *arena,
                                   void **copy, winnow_error *err) {
    const wn_layout layout = wn_register_layout(frame, source);
    const size_t groups = (count + WN_LANES - 1) / WN_LANES;
    WN_TRY_ALLOC(*copy, wn_arena_alloc_raw(arena, groups, wn_lanes_bytes(layout)), err);
    if (count == frame->count) memcpy(*copy, frame->registers[source], groups * wn_lanes_bytes(layout));
    else frame->machine->rows->gather(layout, *copy, frame->registers[source], frame->machine->selection, count);
    return WINNOW_OK;
}

static bool has_null(const uint16_t *validity, const uint16_t *active, uint32_t count) {
    uint32_t nulls = 0;
    for (uint32_t group = 0; group * WN_LANES < count; group++) nulls |= active[group] & ~(uint32_t)validity[group];
    return nulls != 0;
}

/* One pipeline's way into the sink. */
typedef struct {
    wn_chunk_sink *sink;
    bool *copies_text; /* By column. */
} attachment;

/* The step's inputs are the active mask, then the values and validity of each column. */
static winnow_status store_column(const wn_frame *frame, const wn_step *step, wn_arena *arena, wn_chunk *chunk,
                                  uint32_t column, winnow_error *err) {
    const attachment *attached = step->context;
    const wn_register validity = step->inputs[2 + 2 * column];
    void *values;
    void *valid = NULL;
    WN_TRY(copy_register(frame, step->inputs[1 + 2 * column], chunk->count, arena, &values, err));
    if (validity != WN_TRUE_MASK && has_null(frame->registers[validity], wn_step_input(frame, step, 0), frame->count)) {
        WN_TRY(copy_register(frame, validity, chunk->count, arena, &valid, err));
    }
    chunk->columns[column] = (wn_chunk_column){values, valid};
    if (!attached->copies_text[column]) return WINNOW_OK;
    wn_arena *text_arena;
    WN_TRY(wn_worker_arena(attached->sink->texts, frame->machine->worker, &text_arena, err));
    return copy_texts(text_arena, values, valid, chunk->count, &chunk->size_bytes, err);
}

static void pause_when_full(wn_chunk_sink *sink, size_t held_bytes) {
    size_t not_full = 0;
    atomic_compare_exchange_strong(&sink->bytes_when_full, &not_full, held_bytes);
    sink->pipeline->pausing = true;
}

static void count_bytes(wn_chunk_sink *sink, sink_worker *mine, const wn_chunk *chunk, size_t value_bytes) {
    mine->uncounted_held += chunk->size_bytes;
    mine->uncounted_needed += chunk->size_bytes + value_bytes + (size_t)chunk->count * sink->row_overhead;
    if (mine->uncounted_needed <
        WN_MIN(sink->executor->execution.settings->operator_memory_bytes, BYTES_BEFORE_COUNTING))
        return;
    const size_t held = sink->held_bytes += mine->uncounted_held;
    const size_t needed = sink->needed_bytes += mine->uncounted_needed;
    mine->uncounted_held = mine->uncounted_needed = 0;
    if (held < sink->most_bytes && needed <= wn_memory_share(sink->executor, held)) return;
    pause_when_full(sink, held);
}

static winnow_status store_batch(wn_frame *frame, const wn_step *step, winnow_error *err) {
    wn_chunk_sink *sink = ((const attachment *)step->context)->sink;
    wn_machine *machine = frame->machine;
    const uint16_t *active = wn_step_input(frame, step, 0);
    const uint32_t count = machine->rows->count(active, frame->count);
    if (count == 0) return WINNOW_OK;
    if (count < frame->count) wn_frame_select(frame, active);

    sink_worker *mine = &sink->workers[machine->worker];
    const bool same_morsel = mine->newest && mine->newest->morsel == machine->morsel;
    wn_arena *arena;
    wn_chunk *chunk;
    const size_t header_bytes = sizeof *chunk + sink->shapes.count * sizeof *chunk->columns;
    size_t value_bytes = 0;
    WN_TRY(wn_worker_arena(sink->values, machine->worker, &arena, err));
    WN_TRY_ALLOC(chunk, wn_arena_alloc_raw(arena, 1, header_bytes), err);
    *chunk = (wn_chunk){mine->newest, machine->morsel, same_morsel ? mine->newest->sequence + 1 : 0, .count = count};
    for (uint32_t column = 0; column < sink->shapes.count; column++) {
        if (sink->shapes.items[column].is_repeat) continue;
        WN_TRY(store_column(frame, step, arena, chunk, column, err));
        value_bytes += (size_t)(count + WN_LANES - 1) / WN_LANES * wn_lanes_bytes(sink->shapes.items[column].layout);
    }
    chunk->size_bytes += header_bytes + value_bytes;
    mine->newest = chunk;
    if (sink->most_bytes) count_bytes(sink, mine, chunk, value_bytes);
    if (sink->most_rows && (sink->stored_rows += count) >= sink->most_rows)
        pause_when_full(sink, sink->held_bytes + mine->uncounted_held);
    if (sink->wanted_rows == WN_ALL_ROWS) return WINNOW_OK;

    /* Morsels start in order, and each that has started runs to its end or holds enough by itself. */
    mine->morsel_rows = (same_morsel ? mine->morsel_rows : 0) + count;
    if (mine->morsel_rows >= sink->wanted_rows) machine->stopping = true;
    if ((sink->rows += count) >= sink->wanted_rows) sink->pipeline->stopping = true;
    return WINNOW_OK;
}

void wn_chunk_sink_release_values(wn_chunk_sink *sink) {
    wn_arena_reset(sink->chunk_arena);
    sink->chunks = (wn_chunk_list){0};
}

winnow_status wn_chunk_sink_clear(wn_chunk_sink *sink) {
    const uint32_t workers = sink->executor->execution.workers.count;
    winnow_error *err = sink->executor->err;
    wn_chunk_sink_release_values(sink);
    wn_arena_reset(sink->text_arena);
    sink->held_bytes = sink->needed_bytes = sink->bytes_when_full = 0;
    WN_TRY(wn_worker_arenas_create(sink->chunk_arena, workers, &sink->values, err));
    WN_TRY(wn_worker_arenas_create(sink->text_arena, workers, &sink->texts, err));
    WN_NEW(sink->workers, workers, sink->chunk_arena, err);
    return WINNOW_OK;
}

winnow_status wn_chunk_sink_create(wn_executor *executor, wn_shape_list shapes, wn_chunk_sink **sink) {
    WN_NEW(*sink, 1, executor->arena, executor->err);
    **sink = (wn_chunk_sink){executor, shapes, .wanted_rows = WN_ALL_ROWS};
    WN_TRY(wn_arena_create_child(executor->arena, &(*sink)->chunk_arena, executor->err));
    WN_TRY(wn_arena_create_child(executor->arena, &(*sink)->text_arena, executor->err));
    return wn_chunk_sink_clear(*sink);
}

/* Text that stands for codes of another dictionary can only be NULL. */
static wn_operand emit_in_shape(wn_builder *builder, wn_operand operand, const wn_shape *shape) {
    if (!shape->dictionary) operand = wn_emit_decoded(builder, operand);
    if (operand.dictionary != shape->dictionary) {
        WN_ASSERT(operand.validity == WN_FALSE_MASK);
        operand = wn_integer_operand(builder, 0);
        operand.validity = WN_FALSE_MASK;
    }
    operand.values = wn_emit_as(builder, operand, shape->layout);
    operand.layout = shape->layout;
    return operand;
}

/* A NULL row gets a value in the range, so that measuring needs no validity and its code is in the dictionary. */
static void emit_stored(wn_builder *builder, wn_operand operand, wn_register inputs[2]) {
    if (wn_layout_is_integer(operand.layout)) {
        const wn_register filler = wn_integer_register(builder, operand.layout, operand.range.min);
        operand.values = wn_emit_select(builder, operand.layout, operand.validity, operand.values, filler);
    }
    inputs[0] = wn_emit_vector(builder, operand.layout, operand.values);
    inputs[1] =
        operand.validity == WN_TRUE_MASK ? WN_TRUE_MASK : wn_emit_vector(builder, WN_LAYOUT_MASK, operand.validity);
}

winnow_status wn_chunk_sink_attach(wn_chunk_sink *sink, wn_pipeline *pipeline, const wn_operand *operands) {
    winnow_error *err = sink->executor->err;
    const uint32_t input_count = 1 + 2 * sink->shapes.count;
    wn_register *inputs;
    attachment *attached;
    WN_NEW(inputs, input_count, pipeline->arena, err);
    WN_NEW(attached, 1, pipeline->arena, err);
    WN_NEW(attached->copies_text, sink->shapes.count, pipeline->arena, err);
    attached->sink = sink;
    inputs[0] = pipeline->builder->active;
    for (uint32_t i = 0; i < sink->shapes.count; i++) {
        if (sink->shapes.items[i].is_repeat) continue;
        const wn_operand operand = emit_in_shape(pipeline->builder, operands[i], &sink->shapes.items[i]);
        attached->copies_text[i] = operand.layout == WN_LAYOUT_TEXT && (sink->copies_all_text || !operand.is_lasting);
        emit_stored(pipeline->builder, operand, &inputs[1 + 2 * i]);
    }
    wn_emit_step(pipeline->builder, (wn_step){WN_STEP_BATCH, .run = store_batch, .context = attached, .inputs = inputs,
                                              .input_count = input_count, .has_effect = true});
    sink->pipeline = pipeline;
    if (sink->rows >= sink->wanted_rows) pipeline->most_rows = 0;
    return WINNOW_OK;
}

winnow_status wn_chunk_sink_gather(wn_chunk_sink *sink) {
    const uint32_t earlier = sink->chunks.count;
    for (uint32_t worker = 0; worker < sink->executor->execution.workers.count; worker++) {
        for (wn_chunk **chunk = &sink->workers[worker].newest; *chunk; *chunk = (*chunk)->next)
            WN_PUSH(sink->chunks, sink->chunk_arena, sink->executor->err, *chunk);
    }
    wn_chunks_sort(sink->chunks, earlier);
    return WINNOW_OK;
}

winnow_status wn_chunk_sink_concatenate(const wn_chunk_sink *sink, wn_arena *arena, wn_chunk_list chunks,
                                        wn_relation *relation) {
    const wn_execution *execution = &sink->executor->execution;
    return wn_chunks_concatenate(arena, execution->workers, WN_FOR_ISA(wn_row_kernel_table, execution->settings->isa),
                                 chunks, sink->shapes, relation, sink->executor->err);
}
