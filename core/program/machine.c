/* The interpreter of programs, which calls a loop's compiled code as soon as there is any. */
#include "core/program/machine.h"

#include "core/interrupt.h"

enum { ROW_LIST_CAPACITY = WN_BATCH_ROWS + 2 * WN_LANES };

static winnow_status create_frame(wn_machine *machine, wn_frame **created, winnow_error *err) {
    const wn_program *program = machine->program;
    wn_frame *frame;
    char *buffers;
    WN_NEW(frame, 1, machine->arena, err);
    WN_NEW_RAW(buffers, program->frame_bytes, machine->arena, err);
    WN_NEW_RAW(frame->registers, program->registers.count, machine->arena, err);
    WN_NEW_RAW(frame->own_positions, ROW_LIST_CAPACITY, machine->arena, err);
    WN_TRY(wn_arena_create_child(machine->arena, &frame->batch_arena, err));
    frame->machine = machine;
    for (uint32_t i = 0; i < program->registers.count; i++) {
        const wn_register_info *info = &program->registers.items[i];
        frame->registers[i] = info->fixed ? info->fixed : buffers + info->offset;
    }
    *created = frame;
    return WINNOW_OK;
}

winnow_status wn_machine_create(wn_arena *arena, const wn_program *program, uint32_t worker, wn_machine **machine,
                                winnow_error *err) {
    wn_machine *created;
    WN_NEW(created, 1, arena, err);
    *created = (wn_machine){program, WN_FOR_ISA(wn_row_kernel_table, program->isa), arena, .worker = worker};
    WN_NEW(created->step_states, program->steps.count, arena, err);
    WN_NEW_RAW(created->selection, ROW_LIST_CAPACITY, arena, err);
    WN_TRY(create_frame(created, &created->frame, err));
    *machine = created;
    return WINNOW_OK;
}

winnow_status wn_frame_inner(wn_frame *frame, wn_frame **inner, winnow_error *err) {
    if (!frame->inner) {
        WN_TRY(create_frame(frame->machine, &frame->inner, err));
        WN_NEW_RAW(frame->inner->origins, ROW_LIST_CAPACITY, frame->machine->arena, err);
    }
    *inner = frame->inner;
    return WINNOW_OK;
}

/* The frames may be the same when the rows increase. */
static void move_rows(wn_frame *to, const wn_frame *from, const wn_step *step, const uint32_t *rows, uint32_t count) {
    const wn_row_kernels *kernels = from->machine->rows;
    WN_EACH(moved, step->carried) {
        kernels->gather(wn_register_layout(from, *moved), to->registers[*moved], from->registers[*moved], rows, count);
    }
    if (from->positions) kernels->gather(WN_LAYOUT_I32, to->own_positions, from->positions, rows, count);
    else {
        const uint32_t first = from->first;
        for (uint32_t i = 0; i < count; i++) to->own_positions[i] = first + rows[i];
    }
    wn_rows_pad(to->own_positions, count);
    to->positions = to->own_positions;
    to->count = count;
}

void wn_frame_start_inner(const wn_frame *frame, const wn_step *expansion, uint32_t count) {
    wn_frame *inner = frame->inner;
    wn_arena_reset(inner->batch_arena);
    wn_rows_pad(inner->origins, count);
    move_rows(inner, frame, expansion, inner->origins, count);
}

/* Returns whether any row is left. While most are, masking the others costs less than moving them. */
static bool compact(wn_frame *frame, const wn_step *step) {
    const uint16_t *active = wn_step_input(frame, step, 0);
    uint16_t *compacted = wn_step_output(frame, step, 0);
    const uint32_t left = frame->machine->rows->count(active, frame->count);
    if (left == 0) return false;
    if (left > frame->count / (frame->positions ? 2 : 3)) {
        memcpy(compacted, active, wn_mask_bytes(frame->count));
        return true;
    }
    wn_frame_select(frame, active);
    move_rows(frame, frame, step, frame->machine->selection, left);
    wn_mask_fill(compacted, left);
    return true;
}

static winnow_status report_failure(const wn_step *step, winnow_error *err) {
    WN_ASSERT(step->failure.message);
    return wn_fail(err, step->failure.sqlstate, step->failure.position, "%s", step->failure.message);
}

static void remove_failed(const wn_frame *frame, const uint16_t *mask, bool is_vector, uint16_t *unfailed) {
    for (uint32_t word = 0; word * WN_LANES < frame->count; word++)
        unfailed[word] = mask[is_vector ? word : 0] & (uint16_t)~frame->machine->errors->rows[word];
}

uint32_t wn_frame_select_unfailed(const wn_frame *frame, const uint16_t *mask) {
    _Alignas(64) uint16_t unfailed[WN_BATCH_ROWS / WN_LANES] = {0};
    remove_failed(frame, mask, true, unfailed);
    return frame->machine->rows->list(frame->machine->selection, unfailed, frame->count, 0);
}

__attribute__((noinline)) static winnow_status run_kernel_catching(const wn_frame *frame, const wn_step *step,
                                                                   wn_kernel_call call, winnow_error *err) {
    const wn_machine *machine = frame->machine;
    uint16_t guard[WN_BATCH_ROWS / WN_LANES];
    _Alignas(64) uint16_t failed[WN_BATCH_ROWS / WN_LANES] = {0};
    remove_failed(frame, call.guard, call.guard_stride, guard);
    call.guard = guard;
    call.guard_stride = sizeof *guard;
    call.failed_rows = failed;
    if (wn_kernel_find(step->kernel, machine->program->isa)(&call)) return WINNOW_OK;
    if (!wn_catcher_catches(machine->errors->catcher, step->failure.sqlstate)) return report_failure(step, err);
    wn_row_error error = {.message = step->failure.message};
    memcpy(error.condition.sqlstate, step->failure.sqlstate, sizeof error.condition.sqlstate);
    const uint32_t count = machine->rows->list(machine->selection, failed, frame->count, 0);
    for (uint32_t i = 0; i < count; i++) {
        error.row = machine->selection[i];
        wn_row_errors_add(machine->errors, error);
    }
    return WINNOW_OK;
}

static winnow_status run_kernel(const wn_frame *frame, const wn_step *step, winnow_error *err) {
    const wn_program *program = frame->machine->program;
    const wn_register_info *registers = program->registers.items;
    wn_kernel_call call = {
        .output = wn_step_output(frame, step, 0),
        .output_stride = registers[step->outputs[0]].stride,
        .guard = wn_step_input(frame, step, WN_GUARD_INPUT),
        .guard_stride = registers[step->inputs[WN_GUARD_INPUT]].stride,
        .state = wn_step_input(frame, step, WN_STATE_INPUT),
        .row_count = frame->count,
    };
    for (uint32_t i = 0; i < WN_KERNEL_OPERANDS; i++) {
        call.operands[i] = wn_step_input(frame, step, i);
        call.operand_strides[i] = registers[step->inputs[i]].stride;
    }
    if (frame->machine->errors && step->inputs[WN_GUARD_INPUT]) return run_kernel_catching(frame, step, call, err);
    return wn_kernel_find(step->kernel, program->isa)(&call) ? WINNOW_OK : report_failure(step, err);
}

/* The sanitizer would look for a type signature just before the generated code. Its large frame must not be
 * on the stack of a recursive user function. */
__attribute__((no_sanitize("function"), noinline)) static winnow_status
run_compiled(const wn_frame *frame, const wn_step *step, wn_compiled_loop *code, winnow_error *err) {
    void *arguments[WN_MAX_LOOP_VALUES];
    const wn_register_list registers = step->loop->arguments;
    for (uint32_t i = 0; i < registers.count; i++) arguments[i] = frame->registers[registers.items[i]];
    frame->machine->ran_compiled = true;
    const uint32_t failed = code(arguments, frame->count);
    return failed ? report_failure(step + failed - 1, err) : WINNOW_OK;
}

winnow_status wn_frame_run(wn_frame *frame, uint32_t first_step, uint32_t end_step, winnow_error *err) {
    const wn_step *steps = frame->machine->program->steps.items;
    WN_TRY(wn_check_interrupt(err));
    for (uint32_t index = first_step; index < end_step; index++) {
        const wn_step *step = &steps[index];
        wn_compiled_loop *code = step->loop && step->loop->code ? *step->loop->code : NULL;
        if (code) {
            WN_TRY(run_compiled(frame, step, code, err));
            index += step->loop->shape.kernel_count - 1U;
            continue;
        }
        if (step->loop && step->loop->code && frame->machine->worker == 0) step->loop->sampled_rows += frame->count;
        switch (step->kind) {
        case WN_STEP_KERNEL: WN_TRY(run_kernel(frame, step, err)); break;
        case WN_STEP_BATCH: WN_TRY(step->run(frame, step, err)); break;
        case WN_STEP_COMPACT:
            if (!compact(frame, step)) return WINNOW_OK;
            break;
        case WN_STEP_EXPAND:
            WN_TRY(step->run(frame, step, err));
            index = step->rejoins ? step->resume : end_step;
            break;
        case WN_STEP_RESUME: WN_UNREACHABLE();
        }
    }
    return WINNOW_OK;
}

winnow_status wn_machine_run(wn_machine *machine, wn_batch batch, winnow_error *err) {
    wn_frame *frame = machine->frame;
    frame->count = batch.count;
    frame->first = batch.first;
    frame->positions = batch.positions;
    frame->runs = batch.runs;
    if (batch.mask) memcpy(frame->registers[WN_INPUT_MASK], batch.mask, wn_mask_bytes(batch.count));
    else wn_mask_fill(frame->registers[WN_INPUT_MASK], batch.count);
    wn_arena_reset(frame->batch_arena);
    return wn_frame_run(frame, 0, machine->program->steps.count, err);
}
