/* Filling in an error, without allocating. */
#include "core/error.h"

#include "core/values/utf8.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* A message cut to fit must not end inside a character. */
static void drop_last_character(char *message) {
    size_t size = strlen(message);
    while (size > 0 && wn_utf8_is_continuation(message[size - 1])) size--;
    message[size > 0 ? size - 1 : 0] = '\0';
}

static _Thread_local bool thread_is_muted;

void wn_error_mute(bool is_muted) { thread_is_muted = is_muted; }

void wn_error_set(winnow_error *err, const char *sqlstate, int32_t position, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (thread_is_muted) err->message[0] = '\0';
    const int size = thread_is_muted ? 0 : vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    if (size >= (int)sizeof err->message) drop_last_character(err->message);
    memmove(err->sqlstate, sqlstate, sizeof err->sqlstate - 1);
    err->sqlstate[sizeof err->sqlstate - 1] = '\0';
    err->position = position;
}

void wn_error_name_column(winnow_error *err, const char *column) {
    const winnow_error cause = *err;
    wn_error_set(err, cause.sqlstate, WN_NO_POSITION, "column \"%s\": %s", column, cause.message);
}
