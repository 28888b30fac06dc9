/* A program: straight-line steps over registers, each of which holds a value for every row of a batch.
 *
 * Every register is written by one step. Rows are never removed by a filter, only masked, until a compaction moves
 * those that are left to the front. Runs of fused kernels form loops: the vectorized back end runs a loop's kernels
 * one after another over the batch, and the compiled back end runs them all on 16 rows at a time. Both leave the
 * same registers behind, so either may take any batch. */
#pragma once

#include "core/kernels/kernel.h"
#include "core/vector.h"

#include <stdatomic.h>

typedef uint32_t wn_register;
typedef WN_LIST(wn_register) wn_register_list;

enum {
    WN_NO_REGISTER,
    WN_TRUE_MASK,
    WN_FALSE_MASK,
    WN_INPUT_MASK, /* The rows of the batch that the program is to work on. */
};

typedef enum {
    WN_REGISTER_VECTOR,
    WN_REGISTER_CONSTANT, /* Sixteen equal lanes. */
    WN_REGISTER_STATE,    /* A wn_kernel_state. */
} wn_register_kind;

typedef struct {
    wn_register_kind kind;
    wn_layout layout;
    void *fixed;     /* The contents, when no step writes them. */
    uint32_t stride; /* Bytes from one 16 lanes to the next. */
    size_t offset;   /* In a frame. */
    uint32_t last_read;
} wn_register_info;

typedef struct wn_frame wn_frame;
typedef struct wn_step wn_step;
typedef winnow_status wn_batch_function(wn_frame *frame, const wn_step *step, winnow_error *err);

typedef enum {
    WN_STEP_KERNEL,
    WN_STEP_BATCH,
    WN_STEP_COMPACT, /* From the active mask to a new one. */
    /* A batch function that makes any number of batches in an inner frame, and itself runs steps on them: those up
     * to the matching WN_STEP_RESUME, and unless it `rejoins` those after. It writes the resume step's outputs. */
    WN_STEP_EXPAND,
    WN_STEP_RESUME,
} wn_step_kind;

/* A kernel step's inputs are its operands, then these. */
enum { WN_STATE_INPUT = WN_KERNEL_OPERANDS, WN_GUARD_INPUT, WN_KERNEL_INPUTS };
enum { WN_STEP_OUTPUTS = 2 };

typedef struct {
    const char *sqlstate, *message;
    int32_t position;
} wn_failure;

/* Returns 0, or one more than the number of the kernel that failed. */
typedef uint32_t wn_compiled_loop(void *const *arguments, uint32_t row_count);

enum { WN_MAX_LOOP_KERNELS = 48, WN_MAX_LOOP_VALUES = 1 + WN_MAX_LOOP_KERNELS * (WN_KERNEL_INPUTS + 1) };

/* All that a loop's machine code depends on: no literal, no address, and no padding. Values count from 1; 0 is none. */
typedef struct {
    uint16_t kernel_count, value_count;
    struct {
        uint16_t kernel, can_fail, output, inputs[WN_KERNEL_INPUTS];
    } kernels[WN_MAX_LOOP_KERNELS];
    struct {
        uint8_t kind, layout;
        uint16_t is_argument; /* It comes from before the loop, or is read after it. */
    } values[WN_MAX_LOOP_VALUES];
} wn_loop_shape;

typedef struct {
    uint64_t sampled_rows; /* That the first worker took through it while it lacked code. Far from what all read. */
    wn_loop_shape shape;
    wn_register_list arguments;
    const _Atomic(wn_compiled_loop *) *code; /* Optional: where the code will appear. */
} wn_loop;

struct wn_step {
    wn_step_kind kind;
    wn_kernel kernel;
    wn_batch_function *run;
    const void *context; /* The batch function's own. */
    const wn_register *inputs;
    uint32_t input_count;
    wn_register outputs[WN_STEP_OUTPUTS];
    bool has_effect; /* It runs even if nothing reads its outputs. */
    bool rejoins;
    wn_failure failure; /* Of a kernel that can fail. */

    /* Set when the program is scheduled. */
    wn_register_list carried; /* The vectors that a compaction or expansion must move. */
    uint32_t resume;
    wn_loop *loop; /* The one that starts here. */
};

typedef struct {
    wn_isa isa;
    WN_LIST(wn_step) steps;
    WN_LIST(wn_register_info) registers;
    WN_LIST(wn_loop *) loops;
    size_t frame_bytes;
    bool is_serial; /* It calls a function that is not shippable, so only one thread may run it. */
} wn_program;

/* Drops dead steps, groups kernels into loops and lays out the frame. The results stay readable after a run. */
winnow_status wn_program_schedule(wn_arena *arena, wn_program *program, wn_register_list results, winnow_error *err);

static inline uint32_t wn_lanes_bytes(wn_layout layout) {
    return (uint32_t)(layout == WN_LAYOUT_MASK ? WN_LANES / 8 : WN_LANES * wn_layout_bytes(layout));
}
