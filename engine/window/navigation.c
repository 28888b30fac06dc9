/* The window functions that give another row's value: lag, lead, first_value, last_value and nth_value. */
#include "engine/window/call.h"

static bool is_shift(const wn_window_job *job) {
    return job->call->kind == WN_WINDOW_LAG || job->call->kind == WN_WINDOW_LEAD;
}

/* A result that has the argument's dictionary takes its codes. */
static inline wn_datum value_at(const wn_window_job *job, uint32_t position) {
    const wn_vector *source = job->arguments[0].vector;
    if (!job->result->dictionary) return wn_window_operand_get(&job->arguments[0], position);
    return (wn_datum){wn_array_get(source->layout, source->values, position), wn_vector_is_null(source, position)};
}

static winnow_status shift_slice(void *context, uint32_t worker, uint32_t index, winnow_error *err) {
    (void)worker, (void)err;
    const wn_window_job *job = context;
    const wn_window_order *order = job->order;
    const bool backward = job->call->kind == WN_WINDOW_LAG;
    for (wn_window_place at = wn_window_slice_start(order, index); at.position < at.end;
         wn_window_advance(order, &at)) {
        const wn_datum offset = wn_window_operand_get(&job->arguments[1], at.position);
        const wn_slice partition = wn_window_partition(order, at);
        const wn_int128 target = backward ? at.position - offset.value.integer : at.position + offset.value.integer;
        if (offset.is_null) {
            wn_window_store(job, at.position, offset);
        } else if (target >= partition.first && target < partition.end) {
            wn_window_store(job, at.position, value_at(job, (uint32_t)target));
        } else {
            wn_window_store(job, at.position, wn_window_operand_get(&job->arguments[2], at.position));
        }
    }
    return WINNOW_OK;
}

/* Counts from 1. */
static wn_datum nth_in_frame(const wn_window_job *job, const wn_window_frame *frame, wn_int128 number) {
    for (uint32_t i = 0; i < wn_framer_piece_count(&job->framer); i++) {
        const wn_slice piece = frame->pieces[i];
        if (number <= piece.end - piece.first) return value_at(job, piece.first + (uint32_t)number - 1);
        number -= piece.end - piece.first;
    }
    return (wn_datum){.is_null = true};
}

static wn_datum last_in_frame(const wn_window_job *job, const wn_window_frame *frame) {
    for (uint32_t i = wn_framer_piece_count(&job->framer); i-- > 0;) {
        if (frame->pieces[i].first < frame->pieces[i].end) return value_at(job, frame->pieces[i].end - 1);
    }
    return (wn_datum){.is_null = true};
}

static winnow_status pick_slice(void *context, uint32_t worker, uint32_t index, winnow_error *err) {
    (void)worker;
    const wn_window_job *job = context;
    const wn_window_order *order = job->order;
    wn_framer framer = job->framer;
    for (wn_window_place at = wn_window_slice_start(order, index); at.position < at.end;
         wn_window_advance(order, &at)) {
        wn_window_frame frame;
        wn_framer_find(&framer, at, &frame);
        wn_datum number = {.value.integer = 1};
        if (job->call->kind == WN_WINDOW_NTH_VALUE) number = wn_window_operand_get(&job->arguments[1], at.position);
        if (number.is_null) wn_window_store(job, at.position, number);
        else if (job->call->kind == WN_WINDOW_LAST_VALUE) wn_window_store(job, at.position, last_in_frame(job, &frame));
        else if (number.value.integer > 0)
            wn_window_store(job, at.position, nth_in_frame(job, &frame, number.value.integer));
        else return wn_fail(err, "22016", WN_NO_POSITION, "argument of nth_value must be greater than zero");
    }
    return WINNOW_OK;
}

typedef struct {
    const wn_window_job *job;
    uint32_t *ends; /* By slice: one past the last position before it that passes the filter, or 0. */
} carry;

static winnow_status carry_slice(void *context, uint32_t worker, uint32_t index, winnow_error *err) {
    (void)worker, (void)err;
    const wn_window_job *job = ((const carry *)context)->job;
    uint32_t end = ((const carry *)context)->ends[index];
    for (wn_window_place at = wn_window_slice_start(job->order, index); at.position < at.end;
         wn_window_advance(job->order, &at)) {
        if (wn_window_operand_is_true(&job->filter, at.position)) end = at.position + 1;
        const bool is_found = end > wn_window_partition(job->order, at).first;
        wn_window_store(job, at.position, is_found ? value_at(job, end - 1) : (wn_datum){.is_null = true});
    }
    return WINNOW_OK;
}

/* Gives each row the value of the last one up to it that passes the filter. */
static winnow_status carry_values(const wn_window_job *job, winnow_error *err) {
    const uint32_t slice_count = wn_slice_count(job->order->row_count);
    carry state = {job};
    WN_NEW(state.ends, slice_count, job->scratch, err);
    for (uint32_t index = 1; index < slice_count; index++) {
        const wn_slice before = wn_slice_at(job->order->row_count, index - 1);
        uint32_t end = before.end;
        while (end > before.first && !wn_window_operand_is_true(&job->filter, end - 1)) end--;
        state.ends[index] = end > before.first ? end : state.ends[index - 1];
    }
    return wn_parallel_for(job->workers, slice_count, carry_slice, &state, err);
}

winnow_status wn_window_navigate(wn_window_job *job, winnow_error *err) {
    const wn_vector *source = job->arguments[0].vector;
    const bool has_default = is_shift(job) && (job->arguments[2].vector || !job->arguments[2].constant.is_null);
    WN_TRY(
        wn_window_result_create(job, source && !has_default ? *source : wn_window_shape_of_type(job->type), true, err));
    if (job->call->filter) return carry_values(job, err);
    return wn_parallel_for(job->workers, wn_slice_count(job->order->row_count),
                           is_shift(job) ? shift_slice : pick_slice, job, err);
}
