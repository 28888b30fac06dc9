/* The kernels that work a lane at a time: 128-bit integers, 64-bit division, intervals, text and library calls. */
#include "core/kernels/define.h"
#include "core/order.h"
#include "core/values/number.h"

#include <float.h>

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

/* Rounds a decimal once. A longer quotient settles it unless it is all but a tie, which the parser settles. */
static double round_wide(wn_int128 digits, wn_int128 unit, uint32_t scale, winnow_type_id type) {
    enum { QUOTIENT_ERROR = 3 };
    const bool is_real = type == WINNOW_REAL;
    if (scale == 0) return is_real ? (float)digits : (double)digits;
    const long double quotient = (long double)digits / (long double)unit;
    const uint64_t half = UINT64_C(1) << (LDBL_MANT_DIG - (is_real ? FLT_MANT_DIG : DBL_MANT_DIG) - 1);
    uint64_t mantissa;
    memcpy(&mantissa, &quotient, sizeof mantissa);
    if (mantissa % (2 * half) - half + QUOTIENT_ERROR > (uint64_t)2 * QUOTIENT_ERROR)
        return is_real ? (float)quotient : (double)quotient;
    char text[2 * WN_MAX_PRECISION];
    wn_value parsed = {0};
    const size_t size = (size_t)(wn_decimal_write(text, digits, scale) - text);
    const winnow_status status = wn_float_parse(WN_TYPE(type), (wn_text){text, size}, &parsed, &(winnow_error){0});
    WN_ASSERT(status == WINNOW_OK);
    return parsed.real;
}

/* The quotient of two exact doubles is correctly rounded. */
static inline double decimal_to_double(wn_int128 digits, wn_int128 unit, uint32_t scale) {
    const wn_int128 exact = (wn_int128)1 << DBL_MANT_DIG;
    if (digits >= -exact && digits <= exact && unit <= exact) return (double)(int64_t)digits / (double)(int64_t)unit;
    return round_wide(digits, unit, scale, WINNOW_DOUBLE);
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
GUARDED_LANES(decimal_to_f64, double, wn_int128, decimal_to_double(a[lane], b[lane], (uint32_t)c[lane]))
GUARDED_LANES(decimal_to_real, double, wn_int128, round_wide(a[lane], b[lane], (uint32_t)c[lane], WINNOW_REAL))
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
