/* An expression runs on just the rows that have reached it, so a loop costs what its remaining rows cost. */
#include "engine/functions/activation.h"

#include "core/program/expression.h"

enum { FEWEST_BYTES_TO_COLLECT = 1 << 20 };

static winnow_status fill_activation(wn_arena *arena, const wn_routine *routine, wn_activation **created,
                                     winnow_error *err) {
    wn_activation *self;
    WN_NEW(self, 1, arena, err);
    self->routine = routine;
    self->arena = arena;
    WN_NEW(self->variables, routine->variables.count, arena, err);
    WN_NEW_RAW(self->labelled, routine->label_count, arena, err);
    WN_NEW(self->expressions, routine->instruction_count, arena, err);
    WN_NEW_RAW(self->selection, wn_padded_rows(WN_BATCH_ROWS), arena, err);
    WN_TRY(wn_arena_create_child(arena, &self->texts, err));
    WN_TRY(wn_arena_create_child(arena, &self->spare_texts, err));
    for (wn_variable i = 0; i < routine->variables.count; i++) {
        const wn_type type = routine->variables.items[i];
        wn_vector *variable = &self->variables[i];
        variable->layout = wn_type_layout(type);
        if (wn_layout_is_integer(variable->layout)) variable->range = wn_type_range(type);
        WN_NEW(variable->validity, WN_BATCH_ROWS / 64, arena, err);
        WN_TRY_ALLOC(variable->values, wn_arena_alloc_raw(arena, WN_BATCH_ROWS, wn_layout_bytes(variable->layout)),
                     err);
    }
    *created = self;
    return WINNOW_OK;
}

static winnow_status take_activation(wn_routine *routine, wn_activation **taken, winnow_error *err) {
    wn_function_runtime *runtime = wn_runtime_of(routine);
    if (!runtime->arena) WN_TRY(wn_arena_create(runtime->session->memory, &runtime->arena, err));
    if (!routine->state) {
        wn_routine_state *state;
        WN_NEW(state, 1, runtime->arena, err);
        WN_NEW(state->queries, routine->instruction_count, runtime->arena, err);
        routine->state = state;
    }
    if ((*taken = routine->state->idle)) {
        routine->state->idle = (*taken)->next_idle;
        return WINNOW_OK;
    }
    wn_arena *arena;
    WN_TRY(wn_arena_create_child(runtime->arena, &arena, err));
    return fill_activation(arena, routine, taken, err);
}

winnow_status wn_activation_start(const wn_batch_call *call, wn_activation **activation, winnow_error *err) {
    wn_routine *routine = (wn_routine *)call->function->routine;
    pthread_mutex_lock(&wn_runtime_of(routine)->lock);
    const winnow_status status = take_activation(routine, activation, err);
    pthread_mutex_unlock(&wn_runtime_of(routine)->lock);
    WN_TRY(status);
    wn_activation *self = *activation;
    self->call = call;
    self->err = err;
    self->guarded = NULL;
    self->word_count = (uint32_t)wn_words_for_bits(call->row_count);
    self->text_bytes = 0;
    self->most_text_bytes = FEWEST_BYTES_TO_COLLECT;
    const size_t mask_bytes = self->word_count * sizeof(uint64_t);
    for (wn_label label = 0; label < routine->label_count; label++) memset(&self->labelled[label], 0, mask_bytes);
    for (wn_variable i = 0; i < routine->variables.count; i++) {
        const wn_vector *variable = &self->variables[i];
        if (i >= call->function->argument_count) {
            memset(variable->validity, 0, mask_bytes);
            continue;
        }
        memcpy(variable->validity, call->arguments[i].validity, mask_bytes);
        memcpy(variable->values, call->arguments[i].values, call->row_count * wn_layout_bytes(variable->layout));
    }
    return WINNOW_OK;
}

void wn_activation_end(wn_activation *self) {
    wn_arena_reset(self->texts);
    pthread_mutex_lock(&wn_runtime_of(self->routine)->lock);
    self->next_idle = self->routine->state->idle;
    self->routine->state->idle = self;
    pthread_mutex_unlock(&wn_runtime_of(self->routine)->lock);
}

winnow_status wn_activation_collect(wn_activation *self) {
    if (self->text_bytes < self->most_text_bytes) return WINNOW_OK;
    wn_arena *old = self->texts;
    self->texts = self->spare_texts;
    self->spare_texts = old;
    self->text_bytes = 0;
    for (wn_variable i = 0; i < self->routine->variables.count; i++) {
        const wn_vector *variable = &self->variables[i];
        for (uint32_t row = 0; variable->layout == WN_LAYOUT_TEXT && row < self->call->row_count; row++) {
            if (wn_bit_get(variable->validity, row))
                WN_TRY(wn_activation_keep_text(self, (wn_text *)variable->values + row));
        }
    }
    wn_arena_reset(old);
    self->most_text_bytes = 3 * self->text_bytes + FEWEST_BYTES_TO_COLLECT;
    return WINNOW_OK;
}

static const wn_handler *find_handler(const wn_activation *self, const char *sqlstate) {
    for (const wn_guarded_block *block = self->guarded; block; block = block->outer) {
        WN_EACH(handler, *block->handlers) {
            if (wn_conditions_match(handler->conditions, sqlstate)) return handler;
        }
    }
    return NULL;
}

static winnow_status set_string(wn_activation *self, wn_variable variable, uint32_t row, const char *string) {
    return wn_activation_set(self, variable, row, (wn_datum){.value.text = wn_text_of(string)});
}

/* Without a handler here, the error is known to have one in a caller. */
static winnow_status send_row(wn_activation *self, const wn_handler *handler, wn_row_error error) {
    if (!handler) {
        wn_row_errors *errors = self->call->errors;
        if (!errors->catcher->needs_messages) error.message = NULL;
        else
            WN_TRY_ALLOC(error.message, wn_arena_copy_string(errors->arena, error.message, strlen(error.message)),
                         self->err);
        wn_row_errors_add(errors, error);
        return WINNOW_OK;
    }
    wn_bit_set(self->labelled[handler->label].words, error.row);
    if (handler->reads_sqlstate) WN_TRY(set_string(self, handler->sqlstate, error.row, error.condition.sqlstate));
    return handler->reads_message ? set_string(self, handler->message, error.row, error.message) : WINNOW_OK;
}

winnow_status wn_activation_fail_row(wn_activation *self, uint32_t row, wn_row_mask *rows) {
    if (!wn_catcher_catches(wn_activation_catcher(self), self->err->sqlstate)) return WINNOW_ERROR;
    wn_row_error error = {row, .message = self->err->message};
    memcpy(error.condition.sqlstate, self->err->sqlstate, sizeof error.condition.sqlstate);
    wn_bit_clear(rows->words, row);
    return send_row(self, find_handler(self, error.condition.sqlstate), error);
}

/* Sets the bits of the rows that are still in `rows` and whose result has its bit, and clears those of the others. */
__attribute__((noinline)) static void scatter_bits(const wn_activation *self, const wn_row_mask *rows,
                                                   const uint64_t *bits, uint32_t count, uint64_t *to) {
    wn_row_mask spread;
    if (count < self->call->row_count) {
        memset(&spread, 0, self->word_count * sizeof *spread.words);
        for (uint32_t n = 0; n < count; n++)
            spread.words[self->selection[n] / 64] |= (uint64_t)wn_bit_get(bits, n) << self->selection[n] % 64;
        bits = spread.words;
    }
    for (uint32_t i = 0; i < self->word_count; i++) to[i] = (to[i] & ~rows->words[i]) | (bits[i] & rows->words[i]);
}

/* Most often all have the same error, and their handler reads nothing of it. They then move as one mask. */
static winnow_status send_failed_rows(wn_activation *self, wn_row_mask *rows, uint32_t count) {
    const wn_row_errors *errors = &self->errors;
    if (errors->count == 0) return WINNOW_OK;
    bool are_alike = true;
    for (uint32_t i = 1; i < errors->count; i++)
        are_alike &= memcmp(&errors->items[i].condition, &errors->items[0].condition, sizeof(wn_condition)) == 0;
    const wn_handler *handler = find_handler(self, errors->items[0].condition.sqlstate);
    if (are_alike && handler && !handler->reads_sqlstate && !handler->reads_message) {
        wn_row_mask *caught = &self->labelled[handler->label];
        scatter_bits(self, rows, (const uint64_t *)errors->rows, count, caught->words);
        for (uint32_t i = 0; i < self->word_count; i++) rows->words[i] &= ~caught->words[i];
        return WINNOW_OK;
    }
    for (uint32_t i = 0; i < errors->count; i++) {
        wn_row_error error = errors->items[i];
        error.row = self->selection[error.row];
        wn_bit_clear(rows->words, error.row);
        WN_TRY(send_row(self, are_alike ? handler : find_handler(self, error.condition.sqlstate), error));
    }
    return WINNOW_OK;
}

static winnow_status compile(wn_activation *self, const wn_expr *expr, bool is_condition,
                             wn_compiled_expression *compiled) {
    const wn_function_runtime *runtime = wn_runtime_of(self->routine);
    const wn_evaluation evaluation = {self->arena, runtime->settings.isa, runtime->statement_time};
    wn_builder *builder;
    wn_column_list columns = {0};
    WN_TRY(wn_builder_create(&evaluation, 0, &builder, self->err));
    WN_TRY(wn_expr_collect_columns(self->arena, expr, &columns, self->err));
    WN_EACH(column, columns)
        wn_builder_define(builder,
                          (wn_column_source){*column, .load = wn_load_vector, .context = &self->variables[*column]});
    const wn_operand result = wn_emit_expr(builder, expr);
    const wn_operand value = is_condition ? wn_mask_operand(wn_emit_truth(builder, result), WN_TRUE_MASK)
                                          : wn_emit_natural(builder, result, expr->type);
    compiled->values = wn_emit_vector(builder, value.layout, value.values);
    compiled->validity = is_condition ? compiled->values : wn_emit_vector(builder, WN_LAYOUT_MASK, value.validity);
    WN_TRY(wn_builder_schedule(builder, (wn_register_list){(wn_register[]){compiled->values, compiled->validity}, 2}));
    return wn_machine_create(self->arena, builder->program, 0, &compiled->machine, self->err);
}

/* Row n of the result is for self->selection[n], unless self->errors has it. */
static winnow_status evaluate(wn_activation *self, const wn_instruction *instruction, const wn_expr *expr,
                              wn_row_mask *rows, wn_vector *result, uint32_t *count) {
    wn_compiled_expression *compiled = &self->expressions[instruction->number];
    if (!compiled->machine) WN_TRY(compile(self, expr, instruction->kind == WN_DO_IF, compiled));
    wn_machine *machine = compiled->machine;
    if (self->errors.count) memset(self->errors.rows, 0, sizeof self->errors.rows);
    self->errors.count = 0;
    self->errors.catcher = wn_activation_catcher(self);
    self->errors.arena = machine->frame->batch_arena;
    machine->errors = self->errors.catcher ? &self->errors : NULL;
    if (machine->errors && !self->errors.items) WN_NEW_RAW(self->errors.items, WN_BATCH_ROWS, self->arena, self->err);
    *count = machine->rows->list(self->selection, (const uint16_t *)rows->words, self->call->row_count, 0);
    WN_TRY(wn_machine_run(
        machine, (wn_batch){*count, .positions = *count < self->call->row_count ? self->selection : NULL}, self->err));
    *result = (wn_vector){wn_register_layout(machine->frame, compiled->values),
                          machine->frame->registers[compiled->values], machine->frame->registers[compiled->validity]};
    return send_failed_rows(self, rows, *count);
}

/* Inlined for each width. */
WN_INLINE void move_values(const wn_activation *self, const wn_row_mask *rows, char *to, const char *from,
                           uint32_t count, size_t bytes) {
    if (count < self->call->row_count) {
        const uint32_t *selection = self->selection;
        for (uint32_t n = 0; n < count; n++) {
            if (wn_bit_get(rows->words, selection[n])) memcpy(to + selection[n] * bytes, from + n * bytes, bytes);
        }
        return;
    }
    for (size_t word = 0; word < self->word_count; word++, to += 64 * bytes, from += 64 * bytes) {
        uint64_t rest = rows->words[word];
        if (rest == UINT64_MAX) memcpy(to, from, 64 * bytes);
        for (rest = rest == UINT64_MAX ? 0 : rest; rest; rest &= rest - 1)
            memcpy(to + (size_t)__builtin_ctzll(rest) * bytes, from + (size_t)__builtin_ctzll(rest) * bytes, bytes);
    }
}

winnow_status wn_activation_assign(wn_activation *self, const wn_instruction *assignment, wn_row_mask *rows) {
    const wn_expr *expr = assignment->as.assign.value;
    const wn_vector *target = &self->variables[assignment->as.assign.target];
    if (wn_expr_is_null(expr)) {
        for (uint32_t i = 0; i < self->word_count; i++) target->validity[i] &= ~rows->words[i];
        return WINNOW_OK;
    }
    wn_vector result;
    uint32_t count = self->call->row_count;
    if (expr->kind == WN_EXPR_COLUMN) result = self->variables[expr->as.column];
    else WN_TRY(evaluate(self, assignment, expr, rows, &result, &count));
    if (result.values == target->values) return WINNOW_OK;
    const size_t bytes = wn_layout_bytes(target->layout);
    if (bytes == sizeof(int32_t)) move_values(self, rows, target->values, result.values, count, sizeof(int32_t));
    else if (bytes == sizeof(int64_t)) move_values(self, rows, target->values, result.values, count, sizeof(int64_t));
    else move_values(self, rows, target->values, result.values, count, sizeof(wn_value));
    scatter_bits(self, rows, result.validity, count, target->validity);
    if (target->layout != WN_LAYOUT_TEXT || expr->kind == WN_EXPR_COLUMN || expr->kind == WN_EXPR_CONSTANT)
        return WINNOW_OK;
    WN_EACH_ROW(row, self, rows) {
        if (wn_bit_get(target->validity, row)) WN_TRY(wn_activation_keep_text(self, (wn_text *)target->values + row));
    }
    return WINNOW_OK;
}

winnow_status wn_activation_test(wn_activation *self, const wn_instruction *branch, wn_row_mask *rows,
                                 wn_row_mask *chosen) {
    wn_vector result;
    uint32_t count;
    WN_TRY(evaluate(self, branch, branch->as.branch.condition, rows, &result, &count));
    scatter_bits(self, rows, result.values, count, chosen->words);
    for (uint32_t i = 0; i < self->word_count; i++) rows->words[i] &= ~chosen->words[i];
    return WINNOW_OK;
}
