/* The table of kernels. A kernel is one operation on 16 lanes, written once: the vectorized back end loops over it,
 * and the compiled back end inlines its bitcode.
 *
 * Kernels never see NULL. The lanes that matter are named by a guard mask; the others hold arbitrary values, on which
 * a kernel must be harmless. A kernel returns the guarded lanes in which it failed. */
#pragma once

#include "core/isa.h"
#include "core/packed.h"

#include <stddef.h>

/* Built for each instruction set, and to bitcode. */
// clang-format off
#define WN_FUSED_KERNELS(X) \
    X(unpack) X(gather_32) X(gather_64) X(select_32) X(select_64) \
    X(mask_and) X(mask_or) X(mask_xor) X(mask_and_not) X(require) \
    X(widen_i32) X(narrow_i64) X(bit_field) X(and_i64) X(or_i64) X(xor_i64) X(shift_right_i64) \
    X(add_i32) X(subtract_i32) X(multiply_i32) X(divide_i32) X(equal_i32) X(less_i32) X(within_i32) \
    X(add_i64) X(subtract_i64) X(multiply_i64) X(multiply_wide_i32) X(equal_i64) X(less_i64) X(within_i64) \
    X(add_f64) X(subtract_f64) X(multiply_f64) X(divide_f64) X(check_overflow) X(check_underflow) \
    X(i32_to_f64) X(i64_to_f64) X(f64_to_i64) X(round_to_whole) X(round_to_real) \
    X(absolute_f64) X(floor_f64) X(ceil_f64) X(trunc_f64) X(root_f64) X(scale_f64) X(is_finite_from) \
    X(month_of_day) X(first_day_of_month) \
    X(float_key) X(float_rank) X(float_of_rank) X(hash) X(fold_i64) \
    X(test_bound) X(test_word) X(test_bitmap) X(test_bloom) X(bitmap_rank) \
    X(spread) X(group_add) X(group_add_two) X(group_add_wide) X(group_add_f64) X(group_max) X(total_count) X(total_add) X(total_add_f64) X(total_max)

/* These work a lane at a time, and gain nothing from either. */
#define WN_SCALAR_KERNELS(X) \
    X(gather_128) X(gather_text) X(select_128) X(widen_i64) X(narrow_i128) X(high_i128) X(divide_i64) \
    X(make_interval) X(call_unary_f64) X(call_binary_f64) \
    X(add_i128) X(subtract_i128) X(multiply_i128) X(divide_i128) X(equal_i128) X(less_i128) X(within_i128) \
    X(decimal_to_f64) X(decimal_to_real) \
    X(interval_key) X(fold_i128) X(group_add_i128) X(equal_text) X(less_text) X(hash_text) X(text_prefix)
// clang-format on

#define WN_KERNEL_ENUMERATOR(name) WN_KERNEL_##name,
#define WN_KERNEL_ONE(name) +1 // NOLINT(bugprone-macro-parentheses): a term of a sum
typedef enum { WN_FUSED_KERNELS(WN_KERNEL_ENUMERATOR) WN_SCALAR_KERNELS(WN_KERNEL_ENUMERATOR) } wn_kernel;
enum { WN_FUSED_KERNEL_COUNT = 0 WN_FUSED_KERNELS(WN_KERNEL_ONE) };

static inline bool wn_kernel_is_fused(wn_kernel kernel) { return (int)kernel < WN_FUSED_KERNEL_COUNT; }

/* Bit n stands for the key first + n. */
typedef struct {
    const uint32_t *words;
    const uint32_t *ranks; /* The set bits before each word. */
    uint32_t first;
    uint32_t bit_count; /* This bit exists too, and is clear: keys outside the bitmap test it. */
} wn_bitmap;

/* Register-blocked: all of a key's bits are in one word. */
typedef struct {
    const uint32_t *words;
    uint32_t shift; /* Leaves a word's index from a 32-bit hash. */
} wn_bloom;

/* What a kernel needs beside its operands. */
typedef union {
    wn_packed packed;
    wn_bitmap bitmap;
    wn_bloom bloom;
    struct {
        const void *values;
        uint32_t last; /* Larger indexes read this one. */
    } array;
    uint64_t *words; /* An aggregate's state in the first group. */
    int64_t bound;
    double (*unary)(double);
    double (*binary)(double, double);
} wn_kernel_state;

enum { WN_KERNEL_OPERANDS = 3 };

/* A kernel's arguments for a batch. A stride is the bytes of 16 lanes, or 0 for a constant. */
typedef struct {
    char *output;
    const char *operands[WN_KERNEL_OPERANDS];
    const uint16_t *guard;
    const wn_kernel_state *state;
    uint32_t output_stride, operand_strides[WN_KERNEL_OPERANDS], guard_stride;
    uint32_t row_count;
    uint16_t *failed_rows; /* Optional: a mask that the rows that fail are added to. */
} wn_kernel_call;

/* False when a lane failed. */
typedef bool wn_kernel_loop(const wn_kernel_call *call);

typedef struct {
    wn_kernel_loop *loops[WN_FUSED_KERNEL_COUNT];
} wn_fused_kernels;
WN_DECLARE_PER_ISA(wn_fused_kernels, wn_fused_kernel_table);

wn_kernel_loop *wn_kernel_find(wn_kernel kernel, wn_isa isa);
