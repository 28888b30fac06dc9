/* The catalog of scalar functions, operators and casts that run a row at a time.
 * Comparisons, and arithmetic and casts on numbers, are not here: they are expression kinds with SIMD kernels. */
#pragma once

#include "core/arena.h"
#include "core/type.h"

typedef enum { WN_IMMUTABLE, WN_STABLE, WN_VOLATILE } wn_volatility;

/* One call site on one thread. */
typedef struct {
    const wn_type *argument_types;
    uint32_t argument_count;
    uint32_t constant_arguments; /* Bit n is set when argument n is the same for every row. */
    wn_type result_type;
    int64_t statement_time; /* As a timestamptz. */
    wn_arena *batch_arena;  /* For text results, which may also borrow from the arguments. */
    wn_arena *site_arena;   /* For what `cache` points to. */
    void *cache;            /* Starts NULL; the function's own, such as a compiled pattern. */
    winnow_error *err;
} wn_call;

/* The result starts as not NULL. Errors carry no position; the caller adds it. */
typedef winnow_status wn_row_function(wn_call *call, const wn_datum *arguments, wn_datum *result);

/* What kernels compute instead of a row function; round and trunc only to a constant number of places. */
typedef enum {
    WN_NOT_INTRINSIC,
    WN_INTRINSIC_ABS,
    WN_INTRINSIC_FLOOR,
    WN_INTRINSIC_CEIL,
    WN_INTRINSIC_ROUND,
    WN_INTRINSIC_TRUNC
} wn_intrinsic;

/* What a function does with the start of its first argument, a text, when its other arguments are constant. */
typedef enum {
    WN_PREFIX_IGNORED,
    WN_PREFIX_LIKE,
    WN_PREFIX_STARTS_WITH,
    WN_PREFIX_LEFT,
    WN_PREFIX_SUBSTRING,
} wn_prefix_use;

/* Takes two lists of arguments that the call has just run on, which differ at most in the one that is not constant.
 * Whether the result never decreases as that argument grows from the first list's value to the second's. */
typedef bool wn_monotonic_test(const wn_call *call, const wn_datum *low, const wn_datum *high);

enum { WN_MAX_SIGNATURE = 32 };

typedef struct wn_batch_call wn_batch_call;

typedef struct {
    const char *name; /* PostgreSQL's function name, or an operator's symbol, such as "||" or "~~". */
    winnow_type_id result;
    uint8_t argument_count;
    winnow_type_id arguments[WN_MAX_SIGNATURE]; /* Decimals keep their own precision and scale. */
    wn_row_function *run;                       /* NULL when the intrinsic covers every call. */
    wn_volatility volatility;
    bool variadic;     /* The last argument may repeat. */
    bool accepts_null; /* Called with NULL arguments too, and may return NULL. */
    bool may_return_null;
    bool never_fails; /* Short of running out of memory, or making a text over 1 GB. */
    /* For a decimal result: its precision and scale. `constants` holds NULL for an argument that is not constant. */
    winnow_status (*decimal_result)(const wn_type *types, const wn_datum *const *constants, wn_type *result,
                                    winnow_error *err);
    /* Optional: whether these constant arguments rule out every error, as a valid pattern does for LIKE. */
    bool (*never_fails_with)(const wn_type *types, const wn_datum *const *constants);
    wn_intrinsic intrinsic;
    wn_monotonic_test *is_monotonic; /* Optional. With this or the next, blocks are skipped through the function. */
    wn_prefix_use prefix_use;
    uint8_t any_type_from; /* Counting from 1, the first of the arguments that keep their own types; or 0. */
    bool omitted_are_zero; /* A call may leave out any of the named arguments. */
    const char *const *argument_names; /* Optional. */
    bool is_unshippable;               /* It runs above the scan, on one thread. */
    /* The rest is for user functions, which run a batch at a time. */
    winnow_status (*run_batch)(const wn_batch_call *call, winnow_error *err);
    const struct wn_routine *routine;
    bool is_observable; /* The user can tell which values it is called with: it is C, or raises notices. */
    float cost;         /* Of one call, in units of one simple operation. */
} wn_function;

/* Every overload of every function, by index from 0; NULL past the last. */
const wn_function *wn_function_at(uint32_t index);

/* The overload with exactly these argument types, which must exist. */
const wn_function *wn_binary_function(const char *name, winnow_type_id first, winnow_type_id second);

/* The function for a cast in which either type is not numeric, or which goes from a float to a decimal; NULL when
 * PostgreSQL has no such cast. A cast to varchar(n) or char(n) cuts the text, unless it is an assignment. */
wn_row_function *wn_cast_function(wn_type from, wn_type to, bool is_assignment);

/* Optional, as in a wn_function, for the casts that wn_cast_function gives. */
wn_monotonic_test *wn_cast_monotonic_test(wn_type from, wn_type to);
