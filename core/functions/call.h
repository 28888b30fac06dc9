/* What a row function uses to read its arguments and to give its result. */
#pragma once

#include "core/function.h"

/* Defines a wn_row_function. */
#define WN_ROW_FUNCTION(name)                                        \
    static winnow_status name(__attribute__((unused)) wn_call *call, \
                              __attribute__((unused)) const wn_datum *arguments, wn_datum *result)

#define wn_call_fail(call, sqlstate, ...) wn_fail((call)->err, sqlstate, WN_NO_POSITION, __VA_ARGS__)

enum { WN_LARGEST_TEXT_BYTES = 1 << 30 };

static inline winnow_status wn_check_result_size(size_t size_bytes, winnow_error *err) {
    if (size_bytes <= WN_LARGEST_TEXT_BYTES) return WINNOW_OK;
    return wn_fail(err, "54000", WN_NO_POSITION, "the result would be larger than 1 GB");
}

/* For every type with an integer layout of at most 64 bits. */
static inline int64_t wn_int64_of(wn_datum argument) { return (int64_t)argument.value.integer; }

static inline int64_t wn_optional_integer(const wn_call *call, const wn_datum *arguments, uint32_t index,
                                          int64_t absent) {
    return index < call->argument_count ? wn_int64_of(arguments[index]) : absent;
}

static inline wn_text wn_optional_text(const wn_call *call, const wn_datum *arguments, uint32_t index,
                                       const char *absent) {
    return index < call->argument_count ? arguments[index].value.text : wn_text_of(absent);
}

static inline winnow_status wn_return_integer(wn_datum *result, wn_int128 value) {
    result->value.integer = value;
    return WINNOW_OK;
}

static inline winnow_status wn_return_real(wn_datum *result, double value) {
    result->value.real = value;
    return WINNOW_OK;
}

static inline winnow_status wn_return_text(wn_datum *result, wn_text text) {
    result->value.text = text;
    return WINNOW_OK;
}

static inline winnow_status wn_return_null(wn_datum *result) {
    result->is_null = true;
    return WINNOW_OK;
}

/* Room for a text result; fails past 1 GB. */
winnow_status wn_call_allocate(wn_call *call, size_t size_bytes, char **bytes);

/* A text result of unknown size. Start it as {call}. After a failure it ignores what is added, and finishing fails. */
typedef struct {
    wn_call *call;
    char *data;
    size_t size, capacity;
    bool has_failed;
} wn_writer;

void wn_writer_add(wn_writer *writer, wn_text text);
void wn_writer_add_string(wn_writer *writer, const char *string);
void wn_writer_repeat(wn_writer *writer, char byte, size_t count);
winnow_status wn_writer_finish(const wn_writer *writer, wn_text *text);

static inline void wn_writer_add_byte(wn_writer *writer, char byte) {
    if (writer->size < writer->capacity) writer->data[writer->size++] = byte;
    else wn_writer_repeat(writer, byte, 1);
}

enum { WN_NO_OPTIONS = WN_MAX_SIGNATURE };

/* A pattern, format or name, and what a function made of it. The texts are copies, which live in the arena. */
typedef struct {
    wn_arena *arena;
    wn_text source, options;
    bool is_constant;
    void *prepared;
} wn_preparation;

/* Sets preparation->prepared. */
typedef winnow_status wn_preparer(wn_call *call, wn_preparation *preparation);

winnow_status wn_call_prepare_again(wn_call *call, const wn_datum *arguments, uint32_t source, uint32_t options,
                                    wn_preparer *prepare);

/* What `prepare` makes of the text arguments at these two positions, or NULL with the error set. It runs once if they
 * are constant, and otherwise when they differ from the last row's. Options that are absent count as empty. */
static inline void *wn_call_prepare(wn_call *call, const wn_datum *arguments, uint32_t source, uint32_t options,
                                    wn_preparer *prepare) {
    const wn_preparation *preparation = call->cache;
    if (preparation && preparation->is_constant && preparation->prepared) return preparation->prepared;
    if (wn_call_prepare_again(call, arguments, source, options, prepare) != WINNOW_OK) return NULL;
    preparation = call->cache;
    return preparation->prepared;
}
