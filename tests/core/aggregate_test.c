/* Aggregate functions against plain computations, whichever way their rows are split and merged. */
#include "core/aggregate_function.h"
#include "core/order.h"

#include <criterion/criterion.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_ROWS = 300, MOST_ARGUMENTS = 3 };

typedef struct {
    wn_type types[MOST_ARGUMENTS];
    uint32_t width, count;
    wn_datum rows[MOST_ROWS][MOST_ARGUMENTS];
} table;

static wn_memory *memory;
static wn_arena *arena;
static winnow_error err;
static int64_t draws;

static void set_up(void) {
    cr_assert_eq(wn_memory_create(&memory, &err), WINNOW_OK);
    cr_assert_eq(wn_arena_create(memory, &arena, &err), WINNOW_OK);
}

static void tear_down(void) {
    wn_arena_destroy(arena);
    wn_memory_destroy(memory);
}

TestSuite(aggregate, .init = set_up, .fini = tear_down);

static uint32_t draw(uint32_t limit) { return (uint32_t)(wn_hash_integer(++draws) % limit); }
static wn_datum integer(wn_int128 value) { return (wn_datum){.value.integer = value}; }
static wn_datum real(double value) { return (wn_datum){.value.real = value}; }
static wn_datum text(const char *value) { return (wn_datum){.value.text = {value, strlen(value)}}; }

static wn_aggregate_call call_of(const char *name, table *input) {
    wn_aggregate_call call = {NULL, input->types, input->width, .arena = arena, .err = &err};
    for (uint32_t i = 0; (call.function = wn_aggregate_function_at(i)); i++) {
        if (strcmp(call.function->name, name) == 0 &&
            call.function->resolve(input->types, input->width, &call.result_type))
            break;
    }
    cr_assert_not_null(call.function, "%s", name);
    return call;
}

/* Updates and merges in a random shape, with results taken along the way. */
static void *fold(const wn_aggregate_call *call, const table *input, uint32_t first, uint32_t end) {
    const uint32_t split = first + draw(end - first + 1);
    void *state = wn_arena_alloc(arena, 1, call->function->state_bytes);
    for (uint32_t row = first; row < split; row++)
        cr_assert_eq(wn_aggregate_add_row(call, state, input->rows[row]), WINNOW_OK);
    wn_datum ignored;
    if (draw(2)) (void)call->function->finish(call, state, &ignored);
    if (split < end || draw(2))
        cr_assert_eq(call->function->merge(call, state, fold(call, input, split, end)), WINNOW_OK);
    return state;
}

static wn_datum result_of(wn_aggregate_call call, const table *input) {
    wn_datum result;
    cr_assert_eq(call.function->finish(&call, fold(&call, input, 0, input->count), &result), WINNOW_OK, "%s",
                 err.message);
    return result;
}

static wn_datum run(const char *name, table *input) { return result_of(call_of(name, input), input); }

static void expect_overflow(table *input) {
    const wn_aggregate_call call = call_of("sum", input);
    wn_datum result;
    cr_assert_eq(call.function->finish(&call, fold(&call, input, 0, input->count), &result), WINNOW_ERROR);
    cr_assert_str_eq(err.sqlstate, "22003");
}

static void shuffle(table *input) {
    for (uint32_t i = 1; i < input->count; i++) {
        const uint32_t other = draw(i + 1);
        const wn_datum moved = input->rows[i][0];
        input->rows[i][0] = input->rows[other][0];
        input->rows[other][0] = moved;
    }
}

Test(aggregate, only_the_total_can_overflow) {
    const wn_int128 most = wn_power_of_ten(WN_MAX_PRECISION) - 1;
    for (int round = 0; round < 50; round++) {
        table exact = {{WN_DECIMAL_TYPE(38, 2)}, 1, 13};
        table floats = {{WN_TYPE(WINNOW_DOUBLE)}, 1, 13};
        for (uint32_t i = 0; i < 13; i++) {
            exact.rows[i][0] = integer(i < 6 ? -most : most);
            floats.rows[i][0] = real(i < 6 ? -0x1p1023 : 0x1p1023);
        }
        shuffle(&exact);
        shuffle(&floats);
        cr_assert(run("sum", &exact).value.integer == most);
        cr_assert_eq(run("sum", &floats).value.real, 0x1p1023);
        exact.rows[exact.count++][0] = integer(1);
        floats.rows[floats.count++][0] = real(DBL_MAX);
        expect_overflow(&exact);
        expect_overflow(&floats);
    }
}

Test(aggregate, every_function_of_no_rows_is_null_or_a_count) {
    const wn_aggregate_function *function;
    for (uint32_t i = 0; (function = wn_aggregate_function_at(i)); i++) {
        const wn_aggregate_call call = {function, .result_type = WN_TYPE(WINNOW_BIGINT), .arena = arena, .err = &err};
        const wn_datum result = result_of(call, &(table){0});
        const bool is_count = strstr(function->name, "count") != NULL;
        cr_assert(is_count ? !result.is_null && result.value.integer == 0 : result.is_null, "%s", function->name);
    }
}

Test(aggregate, text_maximum_reuses_its_buffer_but_keeps_results) {
    table input = {{WN_TYPE(WINNOW_TEXT)}, 1};
    const wn_aggregate_call call = call_of("max", &input);
    void *state = wn_arena_alloc(arena, 1, call.function->state_bytes);
    wn_memory_set_limit(memory, 1 << 16);
    wn_datum early = {0};
    for (int i = 0; i < 100000; i++) {
        char digits[16];
        snprintf(digits, sizeof digits, "%08d", i);
        const wn_datum value = text(digits);
        if (wn_aggregate_add_row(&call, state, &value) != WINNOW_OK) cr_assert_fail("%s", err.message);
        if (i == 7) cr_assert_eq(call.function->finish(&call, state, &early), WINNOW_OK);
    }
    cr_assert(wn_text_equal(early.value.text, text("00000007").value.text));
}

Test(aggregate, statistics_survive_a_large_mean) {
    for (int round = 0; round < 100; round++) {
        table input = {{WN_TYPE(WINNOW_DOUBLE), WN_TYPE(WINNOW_DOUBLE)}, 2, 10 + draw(200)};
        double sums[2] = {0};
        double products[2][2] = {0};
        for (uint32_t row = 0; row < input.count; row++) {
            const double values[] = {draw(100) + row, row};
            for (int i = 0; i < 2; i++) {
                input.rows[row][i] = real(values[i] + 1e9);
                sums[i] += values[i];
                for (int j = 0; j < 2; j++) products[i][j] += values[i] * values[j];
            }
        }
        const double yy = products[0][0] - sums[0] * sums[0] / input.count;
        const double xy = products[0][1] - sums[0] * sums[1] / input.count;
        const double xx = products[1][1] - sums[1] * sums[1] / input.count;
        cr_assert_float_eq(run("regr_slope", &input).value.real, xy / xx, 1e-6);
        cr_assert_float_eq(run("corr", &input).value.real, xy / sqrt(xx * yy), 1e-6);
        input.width = 1;
        cr_assert_float_eq(run("var_samp", &input).value.real, yy / (input.count - 1), 1e-3);
    }
}

static int compare_numbers(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

/* Keeps the order of the numbers. */
static wn_datum datum_of(wn_type type, int number) {
    if (type.id == WINNOW_TEXT) return text(wn_arena_printf(arena, "%05d", number + 500));
    return type.id == WINNOW_DOUBLE ? real(number) : integer(number);
}

static void expect_number(wn_type type, wn_datum actual, int expected) {
    cr_assert(!actual.is_null && !wn_value_compare(wn_type_layout(type), actual.value, datum_of(type, expected).value));
}

static int most_frequent(const int *sorted, uint32_t count) {
    int best = 0;
    for (uint32_t i = 0, length = 0, longest = 0; i < count; i++) {
        length = i > 0 && sorted[i] == sorted[i - 1] ? length + 1 : 1;
        if (length > longest) best = sorted[i];
        longest = WN_MAX(longest, length);
    }
    return best;
}

Test(aggregate, ordered_sets_match_a_sort) {
    static const wn_type types[] = {{WINNOW_INTEGER}, {WINNOW_DOUBLE}, {WINNOW_DECIMAL, 30}, {WINNOW_TEXT}};
    for (int round = 0; round < 1000; round++) {
        const wn_type type = types[round % 4];
        table input = {{type, WN_TYPE(WINNOW_DOUBLE), WN_TYPE(WINNOW_BOOLEAN)}, 3, 1 + draw(round % 3 ? 8 : MOST_ROWS)};
        const double fraction = draw(17) / 16.0;
        const int sign = draw(2) ? 1 : -1;
        const uint32_t variety = 1 + draw(2 * input.count);
        int sorted[MOST_ROWS];
        for (uint32_t row = 0; row < input.count; row++) {
            sorted[row] = (int)draw(variety) - 200;
            input.rows[row][0] = datum_of(type, sorted[row] * sign);
            input.rows[row][1] = real(fraction);
            input.rows[row][2] = integer(sign < 0);
        }
        qsort(sorted, input.count, sizeof *sorted, compare_numbers);
        expect_number(type, run("percentile_disc", &input),
                      sign * sorted[(int)fmax(ceil(fraction * input.count) - 1, 0)]);
        if (type.id == WINNOW_DOUBLE) {
            const double place = fraction * (input.count - 1);
            const int low = sorted[(int)place];
            const double expected = low + (place - floor(place)) * (sorted[(int)ceil(place)] - low);
            cr_assert_eq(run("percentile_cont", &input).value.real, sign * expected);
        }
        input.width = 2;
        input.types[1] = WN_TYPE(WINNOW_BOOLEAN);
        for (uint32_t row = 0; row < input.count; row++) input.rows[row][1] = integer(sign < 0);
        expect_number(type, run("mode", &input), sign * most_frequent(sorted, input.count));
    }
}

static wn_datum run_collected(const char *name, table *input, uint32_t width, bool distinct,
                              const wn_tuple_order *order) {
    wn_aggregate_call call = call_of(name, input);
    call.argument_count = width;
    cr_assert_eq(wn_aggregate_function_collect(arena, call.function, input->width, distinct, order, order != NULL,
                                               &call.function, &err),
                 WINNOW_OK);
    return result_of(call, input);
}

Test(aggregate, distinct_takes_each_value_once) {
    for (int round = 0; round < 100; round++) {
        table input = {{WN_TYPE(WINNOW_INTEGER)}, 1, MOST_ROWS};
        bool seen[MOST_ROWS] = {0};
        int64_t expected = 0;
        for (uint32_t row = 0; row < input.count; row++) {
            const uint32_t value = draw(2 + round * 3);
            input.rows[row][0] = (wn_datum){.value.integer = value, .is_null = value == 0};
            expected += seen[value] ? 0 : value;
            seen[value] = true;
        }
        cr_assert(run_collected("sum", &input, 1, true, NULL).value.integer == expected);
    }
}

Test(aggregate, order_by_sorts_stably_with_nulls) {
    static const wn_type types[] = {{WINNOW_BIGINT}, {WINNOW_DOUBLE}, {WINNOW_TEXT}};
    enum { VARIETY = 100 };
    for (int round = 0; round < 200; round++) {
        const wn_tuple_order order = {2, draw(2), draw(2)};
        table input = {{WN_TYPE(WINNOW_TEXT), WN_TYPE(WINNOW_TEXT), types[round % 3]}, 2, 1 + draw(MOST_ROWS)};
        int places[MOST_ROWS];
        for (uint32_t row = 0; row < input.count; row++) {
            const int number = (int)draw(VARIETY);
            input.rows[row][0] = text(wn_arena_printf(arena, "%03u", row));
            input.rows[row][1].is_null = true;
            input.rows[row][2] = datum_of(input.types[2], (order.descending ? -number : number) - 20);
            input.rows[row][2].is_null = draw(10) == 0;
            places[row] = input.rows[row][2].is_null ? (order.nulls_first ? -1 : VARIETY) : number;
        }
        const char *expected = "";
        for (int place = -1; place <= VARIETY; place++) {
            for (uint32_t row = 0; row < input.count; row++) {
                if (places[row] == place) expected = wn_arena_printf(arena, "%s%03u", expected, row);
            }
        }
        cr_assert(
            wn_text_equal(run_collected("string_agg", &input, 3, false, &order).value.text, text(expected).value.text));
    }
}

Test(aggregate, strings_follow_their_order) {
    const wn_datum null = {.is_null = true};
    table input = {{WN_TYPE(WINNOW_TEXT), WN_TYPE(WINNOW_TEXT), WN_TYPE(WINNOW_INTEGER)},
                   2,
                   5,
                   {{null, text("!"), integer(0)},
                    {text("b"), text(","), integer(1)},
                    {text("c"), null, null},
                    {text("a"), text(";"), integer(2)},
                    {text("b"), text(","), integer(2)}}};
    const wn_tuple_order order = {2, true, true};
    for (int round = 0; round < 30; round++) {
        cr_assert(wn_text_equal(run("string_agg", &input).value.text, text("bc;a,b").value.text));
        cr_assert(
            wn_text_equal(run_collected("string_agg", &input, 2, true, NULL).value.text, text("a,bc").value.text));
        cr_assert(wn_text_equal(run_collected("string_agg", &input, 3, false, &order).value.text,
                                text("c;a,b,b").value.text));
    }
}

/* The size is refused before the text is read. */
Test(aggregate, string_agg_refuses_a_result_over_the_largest_text) {
    table input = {{WN_TYPE(WINNOW_TEXT), WN_TYPE(WINNOW_TEXT)}, .width = 2};
    const wn_aggregate_call call = call_of("string_agg", &input);
    void *state = wn_arena_alloc(arena, 1, call.function->state_bytes);
    wn_datum row[] = {text("a"), text("")};
    cr_assert_eq(wn_aggregate_add_row(&call, state, row), WINNOW_OK);
    row[0].value.text.size = 1 << 30;
    cr_assert_eq(wn_aggregate_add_row(&call, state, row), WINNOW_ERROR);
    cr_assert_str_eq(err.sqlstate, "54000");
}
