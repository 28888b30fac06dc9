/* How a topic of the catalog writes its table. */
#pragma once

#include "core/functions/call.h"

#define WN_TYPE_IDS_1(a) WINNOW_##a
#define WN_TYPE_IDS_2(a, ...) WINNOW_##a, WN_TYPE_IDS_1(__VA_ARGS__)
#define WN_TYPE_IDS_3(a, ...) WINNOW_##a, WN_TYPE_IDS_2(__VA_ARGS__)
#define WN_TYPE_IDS_4(a, ...) WINNOW_##a, WN_TYPE_IDS_3(__VA_ARGS__)
#define WN_TYPE_IDS_5(a, ...) WINNOW_##a, WN_TYPE_IDS_4(__VA_ARGS__)
#define WN_TYPE_IDS_6(a, ...) WINNOW_##a, WN_TYPE_IDS_5(__VA_ARGS__)
#define WN_TYPE_IDS_7(a, ...) WINNOW_##a, WN_TYPE_IDS_6(__VA_ARGS__)
#define WN_EIGHTH(a, b, c, d, e, f, g, h, ...) h
#define WN_JOIN_TOKENS(a, b) a##b
#define WN_COUNTED_TYPE_IDS(count, ...) \
    count, { WN_JOIN_TOKENS(WN_TYPE_IDS_, count)(__VA_ARGS__) }
/* The result and argument types of a row, without their WINNOW_ prefix: WN_TYPES(TEXT, TEXT, INTEGER). */
#define WN_TYPES(result, ...) \
    WINNOW_##result, WN_COUNTED_TYPE_IDS(WN_EIGHTH(__VA_ARGS__, 7, 6, 5, 4, 3, 2, 1, 0), __VA_ARGS__)

/* For functions that never decrease with that argument, whatever the others are. */
wn_monotonic_test wn_grows_with_first, wn_grows_with_second;

typedef struct {
    const wn_function *functions;
    uint32_t count;
} wn_function_table;

extern const wn_function_table wn_text_functions, wn_text_edit_functions, wn_case_functions, wn_quoting_functions,
    wn_encoding_functions, wn_like_functions, wn_regex_functions, wn_time_field_functions, wn_time_arithmetic_functions,
    wn_time_making_functions, wn_time_printing_functions, wn_time_reading_functions, wn_number_printing_functions,
    wn_exact_math_functions, wn_float_math_functions, wn_random_functions, wn_number_reading_functions,
    wn_inspection_functions;
