/* Conversions between layouts, and reads of vectors. */
#include "core/program/operand.h"

#include "core/order.h"
#include "core/program/integer.h"
#include "core/program/machine.h"

wn_operand wn_integer_operand(wn_builder *builder, wn_int128 value) {
    const wn_range range = {value, value};
    const wn_layout layout = wn_range_layout(range);
    return (wn_operand){layout, wn_integer_register(builder, layout, value), WN_TRUE_MASK, .range = range};
}

wn_operand wn_constant_operand(wn_builder *builder, wn_type type, wn_datum value) {
    const wn_layout layout = wn_type_layout(type);
    if (value.is_null) value.value = (wn_value){0};
    wn_operand operand;
    if (type.id == WINNOW_BOOLEAN)
        operand = wn_mask_operand(wn_constant_register(builder, WN_LAYOUT_MASK, value.value), WN_TRUE_MASK);
    else if (wn_layout_is_integer(layout)) operand = wn_integer_operand(builder, value.value.integer);
    else operand = (wn_operand){layout, wn_constant_register(builder, layout, value.value), .is_lasting = true};
    operand.validity = value.is_null ? WN_FALSE_MASK : WN_TRUE_MASK;
    return operand;
}

wn_operand wn_vector_operand(const wn_vector *vector) {
    wn_operand operand = {vector->layout, .validity = WN_TRUE_MASK, .range = vector->range,
                          .dictionary = vector->dictionary, .is_lasting = true};
    if (vector->dictionary)
        operand.range = wn_range_intersect(operand.range, (wn_range){0, vector->dictionary->count - 1});
    if (operand.range.min > operand.range.max) operand.range = (wn_range){0};
    return operand;
}

static wn_register convert(wn_builder *builder, wn_kernel kernel, wn_layout layout, wn_register values) {
    return wn_emit_kernel(builder, kernel, layout, (wn_kernel_inputs){.a = values});
}

wn_register wn_emit_as(wn_builder *builder, wn_operand operand, wn_layout layout) {
    wn_value constant;
    if (operand.layout == layout) return operand.values;
    if (wn_register_is_constant(builder, operand.values, &constant))
        return wn_constant_register(builder, layout, constant);
    if (operand.layout == WN_LAYOUT_MASK) {
        const wn_register one = wn_integer_register(builder, layout, 1);
        return wn_emit_select(builder, layout, operand.values, one, wn_integer_register(builder, layout, 0));
    }
    wn_register values = operand.values;
    if (operand.layout == WN_LAYOUT_I32) values = convert(builder, WN_KERNEL_widen_i32, WN_LAYOUT_I64, values);
    if (operand.layout == WN_LAYOUT_I128) values = convert(builder, WN_KERNEL_narrow_i128, WN_LAYOUT_I64, values);
    if (layout == WN_LAYOUT_I64) return values;
    return convert(builder, layout == WN_LAYOUT_I32 ? WN_KERNEL_narrow_i64 : WN_KERNEL_widen_i64, layout, values);
}

wn_register wn_emit_mask(wn_builder *builder, wn_operand boolean) {
    return boolean.layout == WN_LAYOUT_MASK ? boolean.values : wn_emit_within(builder, boolean, (wn_range){1, 1});
}

wn_register wn_emit_truth(wn_builder *builder, wn_operand boolean) {
    return wn_emit_and(builder, wn_emit_mask(builder, boolean), boolean.validity);
}

static wn_operand in_layout(wn_builder *builder, wn_operand operand, wn_layout layout) {
    operand.values = wn_emit_as(builder, operand, layout);
    operand.layout = layout;
    return operand;
}

wn_operand wn_emit_narrowest(wn_builder *builder, wn_operand operand) {
    if (!wn_layout_is_integer(operand.layout) && operand.layout != WN_LAYOUT_MASK) return operand;
    return in_layout(builder, operand, wn_range_layout(operand.range));
}

wn_operand wn_emit_natural(wn_builder *builder, wn_operand operand, wn_type type) {
    return in_layout(builder, wn_emit_decoded(builder, operand), wn_type_layout(type));
}

wn_operand wn_emit_decoded(wn_builder *builder, wn_operand operand) {
    const wn_dictionary *dictionary = operand.dictionary;
    if (!dictionary) return operand;
    const wn_register codes = wn_emit_as(builder, operand, WN_LAYOUT_I32);
    const wn_register texts =
        wn_emit_array_read(builder, WN_LAYOUT_TEXT, dictionary->entries, dictionary->count, codes);
    return (wn_operand){WN_LAYOUT_TEXT, texts, operand.validity, .is_lasting = true};
}

wn_operand wn_emit_order_key(wn_builder *builder, wn_operand operand) {
    if (operand.layout == WN_LAYOUT_F64) {
        const wn_register keys = convert(builder, WN_KERNEL_float_key, WN_LAYOUT_I64, operand.values);
        return (wn_operand){WN_LAYOUT_I64, keys, operand.validity, .range = {INT64_MIN, INT64_MAX}};
    }
    if (operand.layout == WN_LAYOUT_INTERVAL) {
        const wn_register keys = convert(builder, WN_KERNEL_interval_key, WN_LAYOUT_I128, operand.values);
        return (wn_operand){WN_LAYOUT_I128, keys, operand.validity, .range = WN_FULL_RANGE};
    }
    return wn_emit_narrowest(builder, operand);
}

wn_register wn_emit_array_read(wn_builder *builder, wn_layout layout, const void *items, uint32_t count,
                               wn_register indexes) {
    wn_kernel_state state = {.array = {items, count - 1}};
    wn_kernel kernel = layout == WN_LAYOUT_TEXT ? WN_KERNEL_gather_text : WN_KERNEL_gather_128;
    if (layout == WN_LAYOUT_MASK) {
        /* The clamp lands on the last bit here, which is as good as any for a row that does not matter. */
        state = (wn_kernel_state){.bitmap = {.words = items, .bit_count = count - 1}};
        kernel = WN_KERNEL_test_bitmap;
    } else if (wn_layout_bytes(layout) < sizeof(wn_value)) {
        kernel = layout == WN_LAYOUT_I32 ? WN_KERNEL_gather_32 : WN_KERNEL_gather_64;
    }
    return wn_emit_kernel(builder, kernel, layout,
                          (wn_kernel_inputs){indexes, .state = wn_fixed_state_register(builder, state)});
}

wn_operand wn_emit_vector_read(wn_builder *builder, const wn_vector *vector, uint32_t count, wn_register indexes) {
    wn_operand operand = wn_vector_operand(vector);
    count = WN_MAX(count, 1);
    operand.values = wn_emit_array_read(builder, vector->layout, vector->values, count, indexes);
    if (vector->validity)
        operand.validity = wn_emit_array_read(builder, WN_LAYOUT_MASK, vector->validity, count, indexes);
    return operand;
}

/* Consecutive rows start at a multiple of 16. */
void wn_frame_read_items(const wn_frame *frame, wn_register output, const void *items) {
    const wn_layout layout = wn_register_layout(frame, output);
    const size_t lanes_bytes = wn_lanes_bytes(layout);
    void *out = frame->registers[output];
    if (frame->positions) frame->machine->rows->gather(layout, out, items, frame->positions, frame->count);
    else
        memcpy(out, (const char *)items + frame->first / WN_LANES * lanes_bytes,
               (frame->count + WN_LANES - 1) / WN_LANES * lanes_bytes);
}

static winnow_status read_at_positions(wn_frame *frame, const wn_step *step, winnow_error *err) {
    (void)err;
    wn_frame_read_items(frame, step->outputs[0], step->context);
    return WINNOW_OK;
}

static wn_register emit_read(wn_builder *builder, wn_layout layout, wn_batch_function *read, const void *context) {
    const wn_register values = wn_new_register(builder, layout);
    wn_emit_step(builder, (wn_step){WN_STEP_BATCH, .run = read, .context = context, .outputs = {values}});
    return values;
}

wn_operand wn_load_vector(wn_builder *builder, const wn_column_source *source) {
    const wn_vector *vector = source->context;
    wn_operand operand = wn_vector_operand(vector);
    operand.values = emit_read(builder, vector->layout, read_at_positions, vector->values);
    if (vector->validity) operand.validity = emit_read(builder, WN_LAYOUT_MASK, read_at_positions, vector->validity);
    return operand;
}

static winnow_status read_positions(wn_frame *frame, const wn_step *step, winnow_error *err) {
    (void)err;
    uint32_t *out = wn_step_output(frame, step, 0);
    const uint32_t first = frame->first;
    const uint32_t count = frame->count;
    if (frame->positions) memcpy(out, frame->positions, count * sizeof *out);
    else
        for (uint32_t i = 0; i < count; i++) out[i] = first + i;
    return WINNOW_OK;
}

wn_operand wn_emit_positions(wn_builder *builder, uint32_t count) {
    const wn_register positions = emit_read(builder, WN_LAYOUT_I32, read_positions, NULL);
    return (wn_operand){WN_LAYOUT_I32, positions, WN_TRUE_MASK, .range = {0, WN_MAX(count, 1) - 1}};
}
