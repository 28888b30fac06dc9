/* Calls a C function with the public API's columns. Its results are checked, since plans rely on the types' bounds. */
#include "engine/functions/runtime.h"

#include "core/bits.h"
#include "core/utf8_check.h"
#include "core/value_text.h"

static winnow_column column_of(const wn_batch_call *call, const wn_vector *argument) {
    const bool has_null = wn_bits_count_clear(argument->validity, call->row_count) > 0;
    return (winnow_column){argument->values, has_null ? (const uint8_t *)argument->validity : NULL};
}

static winnow_status take_result(const wn_batch_call *call, winnow_error *err) {
    const wn_routine *routine = call->function->routine;
    const wn_type type = routine->result_type;
    const wn_layout layout = call->result.layout;
    if (type.id == WINNOW_INTEGER || type.id == WINNOW_BIGINT || type.id == WINNOW_DOUBLE) return WINNOW_OK;
    const wn_range range = wn_layout_is_integer(layout) ? wn_type_range(type) : WN_EMPTY_RANGE;
    for (uint32_t row = 0; row < call->row_count; row++) {
        if (!wn_bit_get(call->result.validity, row)) continue;
        wn_value value = wn_array_get(layout, call->result.values, row);
        if (type.id == WINNOW_REAL) value.real = (float)value.real;
        if (layout == WN_LAYOUT_TEXT) WN_TRY(wn_text_copy(call->arena, value.text, &value.text, err));
        if (wn_type_is_string(type)) {
            WN_TRY(wn_utf8_check(value.text, err));
            WN_TRY(wn_value_parse(call->arena, type, value.text, &value, err));
        }
        if (wn_layout_is_integer(layout) && (value.integer < range.min || value.integer > range.max)) {
            return wn_fail(err, "22003", WN_NO_POSITION, "function %s returned a value out of range for type %s",
                           wn_function_signature(routine->stored), wn_type_name(type.id));
        }
        wn_array_set(layout, call->result.values, row, value);
    }
    return WINNOW_OK;
}

static winnow_status pass_failure(const wn_routine *routine, winnow_error *failure, winnow_error *err) {
    failure->message[sizeof failure->message - 1] = failure->sqlstate[sizeof failure->sqlstate - 1] = '\0';
    const char *sqlstate = strlen(failure->sqlstate) == sizeof failure->sqlstate - 1 ? failure->sqlstate : "38000";
    if (*failure->message && wn_utf8_check(wn_text_of(failure->message), err) == WINNOW_OK)
        return wn_fail(err, sqlstate, WN_NO_POSITION, "%s", failure->message);
    return wn_fail(err, sqlstate, WN_NO_POSITION, "function %s failed", wn_function_signature(routine->stored));
}

winnow_status wn_call_native(const wn_batch_call *call, winnow_error *err) {
    const wn_routine *routine = call->function->routine;
    winnow_column columns[WN_MAX_SIGNATURE];
    for (uint32_t i = 0; i < call->function->argument_count; i++) columns[i] = column_of(call, &call->arguments[i]);
    wn_native_call native = {{routine->native->context,
                              {call->row_count, call->function->argument_count, columns},
                              call->result.values,
                              (uint8_t *)call->result.validity},
                             call->arena};
    memset(call->result.values, 0, call->row_count * wn_layout_bytes(call->result.layout));
    memset(call->result.validity, 0xFF, wn_words_for_bits(call->row_count) * sizeof(uint64_t));
    winnow_error failure = {.position = WN_NO_POSITION};
    const winnow_status status = routine->native->run(&native.call, &failure);
    if (call->row_count % 64) call->result.validity[call->row_count / 64] &= (UINT64_C(1) << call->row_count % 64) - 1;
    return status == WINNOW_OK ? take_result(call, err) : pass_failure(routine, &failure, err);
}
