/* Kernels on doubles. Overflow and underflow are checked apart, so that a real can be rounded in between. */
#pragma once

#include "core/kernels/define.h"
#include "core/order.h"

#define WN_ABSOLUTE(vector) __builtin_elementwise_abs(vector)
#define WN_INFINITE_LANES(vector) WN_MASK_OF(WN_ABSOLUTE(vector) == __builtin_inf())

WN_VECTOR_KERNEL(add_f64, wn_f64x16, wn_f64x16, a[0] + b[0])
WN_VECTOR_KERNEL(subtract_f64, wn_f64x16, wn_f64x16, a[0] - b[0])
WN_VECTOR_KERNEL(multiply_f64, wn_f64x16, wn_f64x16, a[0] * b[0])

/* Fails on division by zero, which NaN is spared. */
WN_KERNEL(divide_f64, wn_f64x16, wn_f64x16, wn_f64x16, void) {
    *out = *a / *b;
    return guard & WN_MASK_OF(*b == 0.0) & WN_MASK_OF(WN_ABSOLUTE(*a) >= 0.0);
}

/* For the result a of an operation on b and c. */
WN_KERNEL(check_overflow, void, wn_f64x16, wn_f64x16, wn_f64x16) {
    const wn_mask infinite = WN_INFINITE_LANES(*a);
    if (!infinite) return 0;
    return (wn_mask)(guard & infinite & ~WN_INFINITE_LANES(*b) & ~WN_INFINITE_LANES(*c));
}

WN_KERNEL(check_underflow, void, wn_f64x16, wn_f64x16, wn_f64x16) {
    const wn_mask zero = WN_MASK_OF(*a == 0.0);
    if (!zero) return 0;
    return (wn_mask)(guard & zero & WN_MASK_OF((*b != 0.0) & (*c != 0.0)) & ~WN_INFINITE_LANES(*c));
}

/* Ties go to even. Doubles from 2^52 up are whole, and adding that much drops the fraction of the others. */
WN_INLINE double wn_round_to_whole(double value) {
    const double magnitude = __builtin_fabs(value);
    return __builtin_copysign(magnitude < 0x1p52 ? magnitude + 0x1p52 - 0x1p52 : magnitude, value);
}

WN_INLINE double wn_round_down(double value) {
    const double nearest = wn_round_to_whole(value);
    return __builtin_copysign(nearest > value ? nearest - 1 : nearest, value);
}

/* -2^63 where an error of that share of the value could lead to another integer. */
WN_INLINE double wn_round_if_certain(double value, double share) {
    const double nearest = wn_round_to_whole(value);
    return __builtin_fabs(value - nearest) + __builtin_fabs(value) * share < 0.5 ? nearest : -0x1p63;
}

WN_VECTOR_KERNEL(absolute_f64, wn_f64x16, wn_f64x16, WN_ABSOLUTE(*a))
WN_VECTOR_KERNEL(root_f64, wn_f64x16, wn_f64x16, __builtin_elementwise_sqrt(*a))
WN_VECTOR_KERNEL(is_finite_from, wn_mask, wn_f64x16,
                 WN_MASK_OF((WN_ABSOLUTE(*a) >= *b) & (WN_ABSOLUTE(*a) < __builtin_inf())))
WN_LANE_KERNEL(floor_f64, double, double, wn_round_down(a[lane]))
WN_LANE_KERNEL(ceil_f64, double, double, -wn_round_down(-a[lane]))
WN_LANE_KERNEL(trunc_f64, double, double, __builtin_copysign(wn_round_down(__builtin_fabs(a[lane])), a[lane]))
WN_LANE_KERNEL(scale_f64, double, double, wn_round_if_certain(a[lane] * b[lane], c[lane]))

WN_VECTOR_KERNEL(i32_to_f64, wn_f64x16, wn_i32x16, WN_CONVERT(*a, wn_f64x16))
WN_VECTOR_KERNEL(i64_to_f64, wn_f64x16, wn_i64x16, wn_simd_to_doubles(*a))
WN_VECTOR_KERNEL(f64_to_i64, wn_i64x16, wn_f64x16, wn_simd_to_integers(*a))
WN_LANE_KERNEL(round_to_whole, double, double, wn_round_to_whole(a[lane]))
WN_LANE_KERNEL(round_to_real, double, double, (double)(float)a[lane])
WN_LANE_KERNEL(float_key, int64_t, double, wn_float_key(a[lane]))

/* As the order key, but -0 keeps the place just below 0, so that the value can be had back. */
WN_LANE_KERNEL(float_rank, int64_t, double, wn_float_key(a[lane]) - (__builtin_bit_cast(int64_t, a[lane]) == INT64_MIN))
WN_LANE_KERNEL(float_of_rank, double, int64_t, wn_float_of_key(a[lane]))
