/* Errors are returned: the function that detects one fills the caller's winnow_error, and callers pass it up. */
#pragma once

#include "winnow.h"

#include <assert.h>

enum { WN_NO_POSITION = -1 };

#define WN_TRY(call)               \
    do {                           \
        if ((call) != WINNOW_OK) { \
            return WINNOW_ERROR;   \
        }                          \
    } while (0)

#define WN_ASSERT(condition) assert(condition)
#define WN_UNREACHABLE() __builtin_trap()
#define WN_INLINE static inline __attribute__((always_inline))
#define WN_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define WN_MIN(a, b) ((a) < (b) ? (a) : (b))
#define WN_MAX(a, b) ((a) > (b) ? (a) : (b))

__attribute__((cold, format(printf, 4, 5))) void wn_error_set(winnow_error *err, const char *sqlstate, int32_t position,
                                                              const char *format, ...);

/* While this is on, the calling thread's errors get no message: formatting one costs more than most work on a row. */
void wn_error_mute(bool is_muted);

/* Puts the column's name before the message. */
__attribute__((cold)) void wn_error_name_column(winnow_error *err, const char *column);

/* A macro, so that the compiler and the analyzer see that the result is never WINNOW_OK. */
#define wn_fail(err, sqlstate, position, ...) (wn_error_set(err, sqlstate, position, __VA_ARGS__), WINNOW_ERROR)
#define wn_fail_in_column(column, err) (wn_error_name_column(err, column), WINNOW_ERROR)
#define wn_fail_memory(err) wn_fail(err, "53200", WN_NO_POSITION, "out of memory, or over memory_limit")
