/* A row that is not read still gets a value in the column's range, so that a code stays within its dictionary. */
#include "engine/exec/lookup_columns.h"

#include "core/program/operand.h"
#include "storage/lookup.h"

typedef struct {
    const wn_table *table;
    uint32_t index;
    wn_layout layout;
    wn_value filler;
} fetched_column;

enum { WANTED_INPUT, IDS_INPUT };
enum { VALUES_OUTPUT, VALIDITY_OUTPUT };

static winnow_status fetch(wn_frame *frame, const wn_step *step, winnow_error *err) {
    const fetched_column *column = step->context;
    wn_machine *machine = frame->machine;
    wn_block_reader **reader = (wn_block_reader **)&machine->step_states[wn_step_index(frame, step)];
    if (!*reader) {
        WN_TRY(wn_block_reader_create(machine->arena, column->table, column->index, column->layout,
                                      machine->program->isa, reader, err));
    }
    wn_vector vector = {column->layout, wn_step_output(frame, step, VALUES_OUTPUT)};
    if (step->outputs[VALIDITY_OUTPUT] != WN_NO_REGISTER)
        vector.validity = memset(wn_step_output(frame, step, VALIDITY_OUTPUT), 0, wn_mask_bytes(frame->count));
    const uint32_t count = wn_frame_select(frame, wn_step_input(frame, step, WANTED_INPUT));
    for (uint32_t row = count < frame->count ? 0 : count; row < frame->count || row % WN_LANES; row++)
        wn_array_set(column->layout, vector.values, row, column->filler);
    return wn_fetch_rows(*reader, wn_step_input(frame, step, IDS_INPUT), machine->selection, count, frame->batch_arena,
                         &vector, err);
}

static wn_operand load_column(wn_builder *builder, const wn_column_source *source) {
    const wn_table *table = source->context;
    const wn_type type = table->definition.columns[source->index].type;
    const wn_table_column *data = NULL;
    if (builder->status != WINNOW_OK ||
        !wn_builder_check(builder, wn_table_get_column(table, source->index, &data, builder->err))) {
        return wn_constant_operand(builder, type, (wn_datum){.is_null = true});
    }
    fetched_column column = {table, source->index, wn_column_layout(type, data)};
    wn_operand operand =
        wn_vector_operand(&(wn_vector){column.layout, .dictionary = data->dictionary, .range = data->range});
    if (column.layout == WN_LAYOUT_TEXT) column.filler.text = (wn_text){"", 0};
    if (wn_layout_is_integer(column.layout)) column.filler.integer = operand.range.min;
    operand.is_lasting = false;
    operand.values = wn_new_register(builder, column.layout);
    const wn_register validity = data->null_count ? wn_new_register(builder, WN_LAYOUT_MASK) : WN_NO_REGISTER;
    const wn_register inputs[] = {[WANTED_INPUT] = wn_emit_vector(
                                      builder, WN_LAYOUT_MASK, wn_emit_and(builder, builder->active, source->validity)),
                                  [IDS_INPUT] = source->rows};
    wn_emit_step(builder, (wn_step){WN_STEP_BATCH, .run = fetch,
                                    .context = wn_builder_keep(builder, &column, sizeof column), .inputs = inputs,
                                    .input_count = WN_COUNT_OF(inputs), .outputs = {operand.values, validity}});
    operand.validity = data->null_count ? validity : source->validity;
    return operand;
}

static wn_operand load_ids(wn_builder *builder, const wn_column_source *source) {
    (void)builder;
    const wn_table *table = source->context;
    return (wn_operand){WN_LAYOUT_I64, source->rows, source->validity,
                        .range = {0, (wn_int128)table->row_group_count * WN_MAX_ROW_GROUP_ROWS}};
}

void wn_define_fetched_columns(wn_builder *builder, const wn_scan *scan, wn_register ids, wn_register present) {
    wn_column_source source = {scan->row_id, .load = load_ids, .context = scan->table, .rows = ids,
                               .validity = present};
    if (scan->has_row_id) wn_builder_define(builder, source);
    source.load = load_column;
    for (; source.index < scan->table->definition.column_count; source.index++) {
        source.column = scan->first_column + source.index;
        wn_builder_define(builder, source);
    }
}
