/* Row functions see only the guarded rows, so they may fail, or be volatile. */
#include "core/program/row_call.h"

#include "core/order.h"
#include "core/program/batch_step.h"
#include "core/row_set.h"
#include "core/value_text.h"

static winnow_status emit_row_step(wn_builder *builder, wn_step step, const wn_operand *arguments,
                                   uint32_t argument_count) {
    wn_register *inputs;
    WN_NEW_RAW(inputs, step.input_count + 2 * (size_t)argument_count, builder->evaluation.arena, builder->err);
    memcpy(inputs, step.inputs, step.input_count * sizeof *inputs);
    for (uint32_t i = 0; i < argument_count; i++) {
        inputs[step.input_count++] = wn_emit_narrowest(builder, wn_emit_decoded(builder, arguments[i])).values;
        inputs[step.input_count++] = arguments[i].validity;
    }
    step.inputs = inputs;
    wn_emit_step(builder, step);
    return WINNOW_OK;
}

void wn_emit_row_step(wn_builder *builder, wn_step step, const wn_operand *arguments, uint32_t argument_count) {
    wn_builder_check(builder, emit_row_step(builder, step, arguments, argument_count));
}

winnow_status wn_row_arguments_open(const wn_frame *frame, const wn_step *step, uint32_t leading,
                                    wn_row_arguments *arguments, winnow_error *err) {
    *arguments =
        (wn_row_arguments){frame, step->inputs + leading, (step->input_count - leading) / 2, frame->machine->selection};
    arguments->rows_left = wn_frame_select(frame, wn_step_input(frame, step, 0));
    WN_NEW_RAW(arguments->values, (size_t)arguments->argument_count * WN_MIN(arguments->rows_left, WN_ARGUMENT_ROWS),
               frame->batch_arena, err);
    return WINNOW_OK;
}

/* Inlined for each layout, so that the loop has no branch on it. */
WN_INLINE void read_values(wn_row_arguments arguments, wn_datum *values, wn_layout layout, const void *source,
                           uint32_t row_mask) {
    for (size_t n = 0; n < arguments.count; n++)
        values[n * arguments.argument_count].value = wn_array_get(layout, source, arguments.rows[n] & row_mask);
}

bool wn_row_arguments_next(wn_row_arguments *arguments) {
    const bool is_first = arguments->count == 0;
    arguments->rows += arguments->count;
    arguments->count = WN_MIN(arguments->rows_left, WN_ARGUMENT_ROWS);
    arguments->rows_left -= arguments->count;
    const wn_row_arguments block = *arguments;
    const wn_register_info *registers = block.frame->machine->program->registers.items;
    for (size_t i = 0; i < block.argument_count; i++) {
        const wn_register values = block.registers[2 * i];
        const wn_register validity = block.registers[2 * i + 1];
        const uint32_t validity_rows = registers[validity].stride ? UINT32_MAX : 0;
        for (size_t n = 0; (is_first || validity_rows) && n < block.count; n++) {
            block.values[n * block.argument_count + i].is_null =
                !wn_mask_get(block.frame->registers[validity], block.rows[n] & validity_rows);
        }
        const uint32_t value_rows = registers[values].stride ? UINT32_MAX : 0;
        const wn_layout layout = registers[values].layout;
        const void *source = block.frame->registers[values];
        if (!is_first && !value_rows) continue;
        if (layout == WN_LAYOUT_I32) read_values(block, block.values + i, WN_LAYOUT_I32, source, value_rows);
        else if (wn_layout_bytes(layout) == sizeof(int64_t))
            read_values(block, block.values + i, WN_LAYOUT_I64, source, value_rows);
        else read_values(block, block.values + i, WN_LAYOUT_I128, source, value_rows);
    }
    return block.count > 0;
}

typedef struct {
    wn_row_function *run;
    wn_call call;
    int32_t position;
    bool is_try;
} call_site;

static winnow_status find_call(const wn_frame *frame, const wn_step *step, wn_call **found, winnow_error *err) {
    wn_machine *machine = frame->machine;
    wn_call **call = (wn_call **)&machine->step_states[wn_step_index(frame, step)];
    if (!*call) {
        WN_NEW(*call, 1, machine->arena, err);
        **call = ((const call_site *)step->context)->call;
        (*call)->site_arena = machine->arena;
    }
    (*call)->batch_arena = frame->batch_arena;
    (*call)->err = err;
    *found = *call;
    return WINNOW_OK;
}

/* TRY_CAST forgives bad data, which is class 22, and values that the type cannot hold here, such as infinite dates. */
static bool is_forgiven(const call_site *site, const winnow_error *err) {
    return site->is_try && (strncmp(err->sqlstate, "22", 2) == 0 || strcmp(err->sqlstate, "0A000") == 0);
}

/* An error that ends the statement needs its message, so a muted call is made again. Those that can fail are pure. */
static winnow_status settle_failure(const wn_frame *frame, const call_site *site, wn_call *call,
                                    const wn_datum *arguments, uint32_t row) {
    wn_row_errors *errors = frame->machine->errors;
    if (is_forgiven(site, call->err) || wn_row_errors_catch(errors, row, call->err) == WINNOW_OK) return WINNOW_OK;
    wn_error_mute(false);
    if (!*call->err->message && site->run(call, arguments, &(wn_datum){0}) == WINNOW_OK)
        return wn_fail_memory(call->err);
    call->err->position = site->position;
    return WINNOW_ERROR;
}

static winnow_status call_rows(wn_frame *frame, const wn_step *step, winnow_error *err) {
    const call_site *site = step->context;
    wn_call *call;
    wn_row_arguments arguments;
    WN_TRY(find_call(frame, step, &call, err));
    WN_TRY(wn_row_arguments_open(frame, step, 1, &arguments, err));
    const wn_layout layout = wn_register_layout(frame, step->outputs[0]);
    void *results = wn_step_output(frame, step, 0);
    uint16_t *validity =
        memcpy(wn_step_output(frame, step, 1), wn_step_input(frame, step, 0), wn_mask_bytes(frame->count));
    wn_datum block[WN_ARGUMENT_ROWS];
    while (wn_row_arguments_next(&arguments)) {
        memset(block, 0, sizeof block);
        for (size_t n = 0; n < arguments.count; n++) {
            const wn_datum *values = arguments.values + n * arguments.argument_count;
            if (site->run(call, values, &block[n]) == WINNOW_OK) continue;
            WN_TRY(settle_failure(frame, site, call, values, arguments.rows[n]));
            block[n].is_null = true;
        }
        for (uint32_t n = 0; n < arguments.count; n++) {
            const uint32_t row = arguments.rows[n];
            if (block[n].is_null) validity[row / 16] &= (uint16_t)~(1U << row % 16);
            wn_array_set(layout, results, row, block[n].value);
        }
    }
    return WINNOW_OK;
}

static winnow_status run_call(wn_frame *frame, const wn_step *step, winnow_error *err) {
    const wn_row_errors *errors = frame->machine->errors;
    const bool is_muted = errors ? !errors->catcher->needs_messages : ((const call_site *)step->context)->is_try;
    if (!is_muted) return call_rows(frame, step, err);
    wn_error_mute(true);
    const winnow_status status = call_rows(frame, step, err);
    wn_error_mute(false);
    return status == WINNOW_OK || *err->message ? status : wn_fail_memory(err);
}

static winnow_status describe_call(wn_builder *builder, const wn_expr *expr, const wn_operand *arguments,
                                   call_site **described) {
    call_site *site;
    wn_type *types;
    WN_NEW(site, 1, builder->evaluation.arena, builder->err);
    WN_NEW(types, expr->argument_count, builder->evaluation.arena, builder->err);
    site->call = (wn_call){types, expr->argument_count, .result_type = expr->type,
                           .statement_time = builder->evaluation.statement_time};
    site->position = expr->position;
    for (uint32_t i = 0; i < expr->argument_count; i++) {
        types[i] = expr->arguments[i]->type;
        const bool is_constant =
            wn_register_is_constant(builder, arguments[i].values, NULL) && arguments[i].validity == WN_TRUE_MASK;
        if (is_constant && i < 32) site->call.constant_arguments |= 1U << i;
    }
    site->is_try = expr->kind == WN_EXPR_CAST && expr->as.cast == WN_CAST_TRY;
    site->run = expr->kind == WN_EXPR_CALL
                    ? expr->as.function->run
                    : wn_cast_function(types[0], expr->type, expr->as.cast == WN_CAST_ASSIGNMENT);
    if (!site->run) {
        return wn_fail(builder->err, "42846", expr->position, "cannot cast type %s to %s", wn_type_name(types[0].id),
                       wn_type_name(expr->type.id));
    }
    *described = site;
    return WINNOW_OK;
}

wn_operand wn_emit_call(wn_builder *builder, const wn_expr *expr, const wn_operand *arguments) {
    if (expr->kind == WN_EXPR_CALL && expr->as.function->routine) return wn_emit_batch_call(builder, expr, arguments);
    const wn_function *function = expr->kind == WN_EXPR_CALL ? expr->as.function : NULL;
    wn_operand result = {wn_type_layout(expr->type), .validity = WN_TRUE_MASK, .range = wn_type_range(expr->type)};
    call_site *site = NULL;
    if (builder->status != WINNOW_OK || !wn_builder_check(builder, describe_call(builder, expr, arguments, &site)))
        return result;

    builder->has_volatile_call |= function && function->volatility == WN_VOLATILE;
    const bool is_strict = !function || !function->accepts_null;
    for (uint32_t i = 0; is_strict && i < expr->argument_count; i++)
        result.validity = wn_emit_and(builder, result.validity, arguments[i].validity);
    const wn_register rows =
        wn_emit_vector(builder, WN_LAYOUT_MASK, wn_emit_and(builder, builder->guard, result.validity));
    result.values = wn_new_register(builder, result.layout);
    const wn_register returned = wn_new_register(builder, WN_LAYOUT_MASK);
    const wn_step step = {WN_STEP_BATCH,   .run = run_call,  .context = site,
                          .inputs = &rows, .input_count = 1, .outputs = {result.values, returned}};
    wn_emit_row_step(builder, step, arguments, expr->argument_count);
    if (!is_strict || site->is_try || (function && function->may_return_null)) result.validity = returned;
    return result;
}

static winnow_status search_list(wn_frame *frame, const wn_step *step, winnow_error *err) {
    wn_row_arguments arguments;
    WN_TRY(wn_row_arguments_open(frame, step, 1, &arguments, err));
    uint16_t *found = memset(wn_step_output(frame, step, 0), 0, wn_mask_bytes(frame->count));
    while (wn_row_arguments_next(&arguments)) {
        for (uint32_t n = 0; n < arguments.count; n++)
            wn_mask_put(found, arguments.rows[n], wn_row_set_contains(step->context, &arguments.values[n]));
    }
    return WINNOW_OK;
}

static winnow_status collect_list(wn_builder *builder, const wn_expr *list, wn_row_set **set) {
    static const wn_layout text = WN_LAYOUT_TEXT;
    static const wn_layout order_key = WN_LAYOUT_I128;
    const wn_layout layout = wn_type_layout(list->arguments[0]->type);
    WN_NEW(*set, 1, builder->evaluation.arena, builder->err);
    **set = (wn_row_set){builder->evaluation.arena, layout == WN_LAYOUT_TEXT ? &text : &order_key, .width = 1};
    for (uint32_t i = 1; i < list->argument_count; i++) {
        wn_datum item = list->arguments[i]->as.constant;
        uint32_t number;
        if (layout != WN_LAYOUT_TEXT) item.value.integer = wn_order_key(layout, item.value);
        WN_TRY(wn_row_set_add(*set, &item, &number, builder->err));
    }
    return WINNOW_OK;
}

wn_register wn_emit_list_search(wn_builder *builder, const wn_expr *list, wn_operand operand) {
    wn_row_set *set = NULL;
    wn_builder_check(builder, collect_list(builder, list, &set));
    const wn_register rows = wn_emit_vector(builder, WN_LAYOUT_MASK, builder->guard);
    const wn_register found = wn_new_register(builder, WN_LAYOUT_MASK);
    wn_emit_row_step(builder,
                     (wn_step){WN_STEP_BATCH, .run = search_list, .context = set, .inputs = &rows, .input_count = 1,
                               .outputs = {found}},
                     &operand, 1);
    return found;
}
