/* Reads columns for a scan's programs. Consecutive rows of a packed block are unpacked in place, inside the loop that
 * uses them; anything else is first decoded into a register, which then stands in as a block of width 32. */
#include "engine/exec/scan.h"

#include "core/program/operand.h"
#include "engine/exec/operators.h"
#include "engine/exec/scan_filters.h"

typedef struct {
    _Alignas(64) wn_block_reader *reader;
    const wn_block *block; /* That it is open on. */
    uint64_t bytes_opened;
} worker_reader;

typedef struct wn_scanned_column {
    const wn_table_scan *scan;
    uint32_t index;
    const wn_table_column *data;
    wn_layout layout;
    worker_reader *readers; /* By worker. */
} scanned_column;

winnow_status wn_scan_column_data(const wn_table_scan *scan, uint32_t column, const wn_table_column **data,
                                  winnow_error *err) {
    scanned_column *scanned = &scan->columns[column];
    if (!scanned->data) {
        WN_NEW(scanned->readers, scan->pipeline->executor->execution.workers.count, scan->pipeline->arena, err);
        WN_TRY(wn_table_get_column(scan->table, column, &scanned->data, err));
        scanned->scan = scan;
        scanned->index = column;
        scanned->layout = wn_column_layout(scan->table->definition.columns[column].type, scanned->data);
    }
    *data = scanned->data;
    return WINNOW_OK;
}

winnow_status wn_scan_reader(const wn_table_scan *scan, uint32_t column, const wn_machine *machine,
                             wn_block_reader **reader, winnow_error *err) {
    const scanned_column *scanned = &scan->columns[column];
    worker_reader *mine = &scanned->readers[machine->worker];
    if (!mine->reader)
        WN_TRY(wn_block_reader_create(machine->arena, scan->table, column, scanned->layout, machine->program->isa,
                                      &mine->reader, err));
    *reader = mine->reader;
    const uint32_t row_group = wn_scan_row_group(scan, machine);
    if (mine->block == &scanned->data->blocks[row_group]) return WINNOW_OK;
    WN_TRY(wn_block_reader_open(mine->reader, row_group, err));
    mine->block = &scanned->data->blocks[row_group];
    mine->bytes_opened += mine->block->size_bytes;
    return WINNOW_OK;
}

void wn_scan_count_bytes(const wn_table_scan *scan, wn_funnel_stage *bytes) {
    for (uint32_t column = 0; column < scan->table->definition.column_count; column++) {
        const scanned_column *scanned = &scan->columns[column];
        if (!scanned->data) continue;
        for (uint32_t i = 0; i < scan->table->row_group_count; i++) bytes->total += scanned->data->blocks[i].size_bytes;
        for (uint32_t worker = 0; worker < scan->pipeline->executor->execution.workers.count; worker++)
            bytes->read += scanned->readers[worker].bytes_opened;
    }
}

static winnow_status open_column(const wn_frame *frame, const wn_step *step, wn_block_reader **reader,
                                 winnow_error *err) {
    const scanned_column *column = step->context;
    return wn_scan_reader(column->scan, column->index, frame->machine, reader, err);
}

static wn_block_rows rows_of(const wn_frame *frame) {
    return (wn_block_rows){frame->count, frame->first, frame->positions};
}

static winnow_status read_values(wn_frame *frame, const wn_step *step, winnow_error *err) {
    wn_block_reader *reader;
    WN_TRY(open_column(frame, step, &reader, err));
    return wn_block_reader_read(reader, rows_of(frame), wn_step_output(frame, step, 0), err);
}

static winnow_status read_packed(wn_frame *frame, const wn_step *step, winnow_error *err) {
    wn_block_reader *reader;
    WN_TRY(open_column(frame, step, &reader, err));
    const wn_packed *block = frame->runs || frame->positions ? frame->runs : wn_block_reader_packed(reader);
    wn_packed *packed = &((wn_kernel_state *)wn_step_output(frame, step, 1))->packed;
    if (block) {
        *packed = *block;
        packed->bits += (size_t)(frame->first / 8) * block->width;
        return WINNOW_OK;
    }
    *packed = (wn_packed){wn_step_output(frame, step, 0), 32, 0, 1};
    return wn_block_reader_read(reader, rows_of(frame), wn_step_output(frame, step, 0), err);
}

static winnow_status read_validity(wn_frame *frame, const wn_step *step, winnow_error *err) {
    wn_block_reader *reader;
    WN_TRY(open_column(frame, step, &reader, err));
    return wn_block_reader_read_validity(reader, rows_of(frame), wn_step_output(frame, step, 0), err);
}

static wn_operand load_column(wn_builder *builder, const wn_column_source *source) {
    const wn_table_scan *scan = source->context;
    const wn_table_column *data = NULL;
    if (builder->status != WINNOW_OK ||
        !wn_builder_check(builder, wn_scan_column_data(scan, source->index, &data, builder->err))) {
        return wn_constant_operand(builder, scan->table->definition.columns[source->index].type,
                                   (wn_datum){.is_null = true});
    }
    const scanned_column *column = &scan->columns[source->index];
    wn_operand operand =
        wn_vector_operand(&(wn_vector){column->layout, .dictionary = data->dictionary, .range = data->range});
    operand.is_lasting = false;
    operand.values = wn_new_register(builder, column->layout);
    if (data->null_count) {
        operand.validity = wn_new_register(builder, WN_LAYOUT_MASK);
        wn_emit_step(builder,
                     (wn_step){WN_STEP_BATCH, .run = read_validity, .context = column, .outputs = {operand.validity}});
    }
    if (column->layout != WN_LAYOUT_I32) {
        wn_emit_step(builder,
                     (wn_step){WN_STEP_BATCH, .run = read_values, .context = column, .outputs = {operand.values}});
        return operand;
    }
    const wn_register packed = wn_new_state_register(builder);
    wn_emit_step(builder,
                 (wn_step){WN_STEP_BATCH, .run = read_packed, .context = column, .outputs = {operand.values, packed}});
    /* The decoded register is an operand only so that it stays alive. */
    operand.values =
        wn_emit_kernel(builder, WN_KERNEL_unpack, WN_LAYOUT_I32, (wn_kernel_inputs){operand.values, .state = packed});
    return operand;
}

static winnow_status read_row_ids(wn_frame *frame, const wn_step *step, winnow_error *err) {
    (void)err;
    uint64_t *ids = wn_step_output(frame, step, 0);
    const uint64_t first_id = (uint64_t)wn_scan_row_group(step->context, frame->machine) * WN_MAX_ROW_GROUP_ROWS;
    for (uint32_t row = 0; row < frame->count; row++) ids[row] = first_id + wn_frame_position(frame, row);
    return WINNOW_OK;
}

static wn_operand load_row_ids(wn_builder *builder, const wn_column_source *source) {
    const wn_table_scan *scan = source->context;
    const wn_register ids = wn_new_register(builder, WN_LAYOUT_I64);
    wn_emit_step(builder, (wn_step){WN_STEP_BATCH, .run = read_row_ids, .context = scan, .outputs = {ids}});
    return (wn_operand){WN_LAYOUT_I64, ids, WN_TRUE_MASK,
                        .range = {0, (wn_int128)scan->table->row_group_count * WN_MAX_ROW_GROUP_ROWS}};
}

void wn_scan_define_columns(wn_table_scan *scan, wn_builder *builder) {
    const wn_scan *plan = &scan->node->as.scan;
    if (plan->has_row_id)
        wn_builder_define(builder, (wn_column_source){plan->row_id, .load = load_row_ids, .context = scan});
    for (uint32_t index = 0; index < scan->table->definition.column_count; index++) {
        wn_builder_define(builder, (wn_column_source){plan->first_column + index, .load = load_column, .context = scan,
                                                      .index = index});
    }
}

winnow_status wn_produce_scan(wn_executor *executor, const wn_plan *node, wn_pipeline **pipeline) {
    static const wn_source kind = {wn_scan_filters_start, wn_scan_run_row_group, wn_scan_filters_end};
    wn_table_scan *scan;
    WN_NEW(scan, 1, executor->arena, executor->err);
    *scan = (wn_table_scan){.node = node, .table = node->as.scan.table};
    WN_NEW(scan->columns, scan->table->definition.column_count, executor->arena, executor->err);
    WN_TRY(wn_pipeline_create(executor, &kind, scan, scan->table->row_count, &scan->pipeline));
    *pipeline = scan->pipeline;
    scan->pipeline->scan = scan;
    scan->pipeline->morsel_count = scan->table->row_group_count;
    wn_scan_define_columns(scan, scan->pipeline->builder);
    return wn_scan_filters_create(scan);
}
