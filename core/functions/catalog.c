/* The catalog is the topics' tables, one after another. */
#include "core/functions/catalog.h"

const wn_function *wn_function_at(uint32_t index) {
    static const wn_function_table *const tables[] = {
        &wn_text_functions,
        &wn_text_edit_functions,
        &wn_case_functions,
        &wn_quoting_functions,
        &wn_encoding_functions,
        &wn_like_functions,
        &wn_regex_functions,
        &wn_time_field_functions,
        &wn_time_arithmetic_functions,
        &wn_time_making_functions,
        &wn_time_printing_functions,
        &wn_time_reading_functions,
        &wn_number_printing_functions,
        &wn_exact_math_functions,
        &wn_float_math_functions,
        &wn_random_functions,
        &wn_number_reading_functions,
        &wn_inspection_functions,
    };
    for (size_t i = 0; i < WN_COUNT_OF(tables); i++) {
        if (index < tables[i]->count) return &tables[i]->functions[index];
        index -= tables[i]->count;
    }
    return NULL;
}

const wn_function *wn_binary_function(const char *name, winnow_type_id first, winnow_type_id second) {
    for (uint32_t index = 0;; index++) {
        const wn_function *function = wn_function_at(index);
        WN_ASSERT(function);
        if (strcmp(function->name, name) == 0 && function->argument_count == 2 && function->arguments[0] == first &&
            function->arguments[1] == second)
            return function;
    }
}

bool wn_grows_with_first(const wn_call *call, const wn_datum *low, const wn_datum *high) {
    (void)low, (void)high;
    return !(call->constant_arguments & 1);
}

bool wn_grows_with_second(const wn_call *call, const wn_datum *low, const wn_datum *high) {
    (void)low, (void)high;
    return !(call->constant_arguments & 2);
}
