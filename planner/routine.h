/* A user function, bound against one statement's catalog. SQL and PL/pgSQL bodies become the same few instructions.
 * Expressions read variable n as column n, and the parameters come first. */
#pragma once

#include "core/row_errors.h"
#include "planner/plan.h"
#include "storage/catalog.h"

typedef wn_column_id wn_variable;
typedef uint32_t wn_label; /* Names a set of rows that wait for a block to end, or for a handler. */
typedef struct wn_instruction wn_instruction;
typedef WN_LIST(wn_instruction *) wn_instructions;

/* Not yet optimized. It fills consecutive variables with a row of its result, and one with its count of rows. */
typedef struct {
    wn_column_list reads; /* The variables. */
    wn_query *single;     /* For one caller's row, with the variables as outer columns. */
    /* Optional: for many rows at once. It reads `callers`, which has the variables and last the row's number, and
     * gives that number after its own columns. */
    wn_query *batched;
    wn_cte *callers;
    wn_variable first_target, row_count;
    bool is_volatile, may_read_much;
} wn_nested_query;

typedef struct {
    wn_condition_list conditions;
    wn_label label;
    wn_variable sqlstate, message;
    bool reads_sqlstate, reads_message;
    wn_instructions body;
} wn_handler;
typedef WN_LIST(wn_handler) wn_handlers;

typedef enum {
    WN_DO_ASSIGN,
    WN_DO_IF,
    WN_DO_BLOCK,
    WN_DO_LEAVE, /* Goes to the end of an enclosing block. */
    WN_DO_LOOP,  /* Until each row has left. */
    WN_DO_FETCH, /* Takes the query's first row, or NULLs. */
    WN_DO_FOR_EACH,
    WN_DO_RAISE,
} wn_instruction_kind;

struct wn_instruction {
    wn_instruction_kind kind;
    uint32_t number;      /* From 0, in its routine. */
    wn_instructions body; /* Of IF, where the condition is true, and of blocks and loops. */
    union {
        struct {
            wn_variable target;
            const wn_expr *value;
        } assign;
        struct {
            const wn_expr *condition;
            wn_instructions otherwise;
        } branch;
        struct {
            wn_label label;
            wn_handlers handlers;
            wn_condition_list conditions; /* Of all the handlers. */
        } block;
        wn_label left;
        wn_nested_query query;
        struct {
            bool is_error;                         /* Otherwise a notice. */
            wn_variable sqlstate, message, detail; /* Texts. Only the detail may be NULL; handlers do not see it. */
        } raise;
    } as;
};

/* A C function of one connection. */
typedef struct wn_native_function {
    const struct wn_native_function *older;
    wn_stored_function stored;
    winnow_function run;
    void *context;
} wn_native_function;

/* What the engine lends to the binder, for one execution of one statement. */
typedef struct wn_function_host {
    const wn_native_function *natives;
    winnow_status (*run)(const wn_batch_call *call, winnow_error *err);
} wn_function_host;

typedef struct wn_routine {
    wn_function function; /* With the stricter of `stored->declared` and `allowed`. */
    const wn_stored_function *stored;
    const wn_native_function *native; /* Then it has no body. */
    wn_function_host *host;
    wn_type result_type;

    /* What the body allows, and why not more, as in "reads table t". */
    wn_function_attributes allowed;
    const char *volatility_cause, *shipping_cause;
    bool raises_notices;

    WN_LIST(wn_type) variables;
    wn_variable result;
    wn_instructions body;
    uint32_t instruction_count, label_count;
    const wn_expr *expression; /* The whole body over the parameters, if calls may be replaced by it. */

    bool is_named, is_inlined;      /* By the statement itself, or its views. */
    struct wn_routine_state *state; /* The engine's. */
} wn_routine;

/* As in "f(text, integer)". */
static inline const char *wn_function_signature(const wn_stored_function *function) {
    return function->key + strlen(WN_FUNCTION_KEY_PREFIX);
}

static inline bool wn_attributes_allow_shipping(wn_function_attributes attributes) {
    return attributes.is_shippable || attributes.volatility == WN_IMMUTABLE;
}

static inline const char *wn_volatility_name(wn_volatility volatility) {
    return (const char *const[]){"IMMUTABLE", "STABLE", "VOLATILE"}[volatility];
}
