/* The kernels that work a lane at a time: 128-bit integers, 64-bit division, intervals, text and library calls. */
#include "core/kernels/define.h"
#include "core/order.h"

#define EVERY_LANE(name, Out, In, ...)                                        \
    WN_KERNEL(name, Out, In, In, In) {                                        \
        for (uint32_t lane = 0; lane < 16; lane++) out[lane] = (__VA_ARGS__); \
        return 0;                                                             \
    }

#define GUARDED_LANES(name, Out, In, ...)                    \
    WN_KERNEL(name, Out, In, In, In) {                       \
        WN_EACH_LANE(lane, guard) out[lane] = (__VA_ARGS__); \
        return 0;                                            \
    }

#define GUARDED_TEST(name, In, ...)                                          \
    WN_KERNEL(name, wn_mask, In, In, In) {                                   \
        uint32_t passed = 0;                                                 \
        WN_EACH_LANE(lane, guard) passed |= (uint32_t)(__VA_ARGS__) << lane; \
        *out = (wn_mask)passed;                                              \
        return 0;                                                            \
    }

#define CHECKED(name, overflows)                                                                       \
    WN_KERNEL(name, wn_int128, wn_int128, wn_int128, void) {                                           \
        uint32_t failed = 0;                                                                           \
        WN_EACH_LANE(lane, guard) failed |= (uint32_t)overflows(a[lane], b[lane], &out[lane]) << lane; \
        return (wn_mask)failed;                                                                        \
    }

static inline bool multiply_overflows(wn_int128 a, wn_int128 b, wn_int128 *product) {
    if (a != (int64_t)a || b != (int64_t)b) return __builtin_mul_overflow(a, b, product);
    *product = (wn_int128)(int64_t)a * (int64_t)b;
    return false;
}

/* The quotient of two exact doubles is correctly rounded; wider values go through a longer type. */
static inline double ratio(wn_int128 a, wn_int128 b) {
    const wn_int128 exact = (wn_int128)1 << 53;
    if (a >= -exact && a <= exact && b <= exact) return (double)(int64_t)a / (double)(int64_t)b;
    return (double)((long double)a / (long double)b);
}

/* Never decreases along the order of texts. */
static inline int64_t text_prefix(wn_text text) {
    uint64_t bytes = 0;
    if (text.size >= sizeof bytes) memcpy(&bytes, text.data, sizeof bytes);
    else if (text.size) memcpy(&bytes, text.data, text.size);
    return (int64_t)(__builtin_bswap64(bytes) ^ UINT64_C(1) << 63);
}

EVERY_LANE(widen_i64, wn_int128, int64_t, a[lane])
EVERY_LANE(narrow_i128, uint64_t, wn_uint128, (uint64_t)a[lane])
EVERY_LANE(high_i128, uint64_t, wn_uint128, (uint64_t)(a[lane] >> 64))
EVERY_LANE(interval_key, wn_int128, wn_interval, wn_interval_key(a[lane]))
EVERY_LANE(fold_i128, int64_t, wn_int128, wn_fold_wide(a[lane]))
EVERY_LANE(gather_128, wn_value, uint32_t, ((const wn_value *)state->array.values)[WN_MIN(a[lane], state->array.last)])

/* Whoever reads scattered texts would otherwise wait for one after another. */
WN_KERNEL(gather_text, wn_value, uint32_t, void, void) {
    wn_lanes_gather_128(out, a, NULL, NULL, state, row, guard);
    for (uint32_t lane = 0; lane < 16; lane++) __builtin_prefetch(out[lane].text.data);
    return 0;
}

CHECKED(add_i128, __builtin_add_overflow)
CHECKED(subtract_i128, __builtin_sub_overflow)
CHECKED(multiply_i128, multiply_overflows)

/* The builder has ruled out a zero divisor, and chosen a width that holds the quotient. */
GUARDED_LANES(divide_i64, int64_t, int64_t, a[lane] / b[lane])
GUARDED_LANES(divide_i128, wn_int128, wn_int128, a[lane] / b[lane])
GUARDED_LANES(ratio_to_f64, double, wn_int128, ratio(a[lane], b[lane]))
GUARDED_LANES(call_unary_f64, double, double, state->unary(a[lane]))
GUARDED_LANES(call_binary_f64, double, double, state->binary(a[lane], b[lane]))
GUARDED_LANES(hash_text, uint64_t, wn_text, wn_hash_text(a[lane]))

GUARDED_LANES(text_prefix, int64_t, wn_text, text_prefix(a[lane]))

GUARDED_TEST(equal_i128, wn_int128, a[lane] == b[lane])
GUARDED_TEST(less_i128, wn_int128, a[lane] < b[lane])
GUARDED_TEST(within_i128, wn_uint128, a[lane] - b[lane] <= c[lane] - b[lane])
GUARDED_TEST(equal_text, wn_text, wn_text_equal(a[lane], b[lane]))
GUARDED_TEST(less_text, wn_text, wn_text_compare(a[lane], b[lane]) < 0)

WN_KERNEL(select_128, wn_value, wn_mask, wn_value, wn_value) {
    for (uint32_t lane = 0; lane < 16; lane++) out[lane] = (*a >> lane & 1 ? b : c)[lane];
    return 0;
}

WN_KERNEL(make_interval, wn_interval, int64_t, int32_t, int32_t) {
    for (uint32_t lane = 0; lane < 16; lane++) out[lane] = (wn_interval){a[lane], b[lane], c[lane]};
    return 0;
}

WN_KERNEL(group_add_i128, void, uint32_t, wn_uint128, void) {
    WN_EACH_LANE(lane, guard) {
        wn_uint128 sum;
        memcpy(&sum, &state->words[a[lane]], sizeof sum);
        sum += b[lane];
        memcpy(&state->words[a[lane]], &sum, sizeof sum);
    }
    return 0;
}

WN_SCALAR_KERNELS(WN_KERNEL_LOOP)

wn_kernel_loop *wn_kernel_find(wn_kernel kernel, wn_isa isa) {
    static wn_kernel_loop *const scalar_loops[] = {WN_SCALAR_KERNELS(WN_KERNEL_LOOP_NAME)};
    if (wn_kernel_is_fused(kernel)) return WN_FOR_ISA(wn_fused_kernel_table, isa)->loops[kernel];
    return scalar_loops[(int)kernel - WN_FUSED_KERNEL_COUNT];
}
