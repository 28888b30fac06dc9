/* Merging runs gives every entry once and in order, however they interleave, and finds any duplicate. */
#include "fixture.h"

#include "core/order.h"
#include "storage/index/merge.h"

#include <stdio.h>

enum { MOST_RUNS = 9, NULL_NUMBER = -1 };

typedef enum { SHUFFLED, RISING, RISING_WITH_NULLS, RISING_WITH_STRAYS, FEW_VALUES, ARRANGEMENT_COUNT } arrangement;

typedef struct {
    arrangement arranged;
    uint32_t run_count, run_rows, key_bytes;
    uint32_t original, copy; /* Rows. The second gets the first one's key. */
} merge_case;

static int64_t number_of_row(merge_case shape, uint32_t row) {
    if (row == shape.copy) row = shape.original;
    const int64_t shuffled = (int64_t)row * 48271 % 1000003;
    switch (shape.arranged) {
    case SHUFFLED: return shuffled;
    case RISING: return row;
    case RISING_WITH_NULLS: return shuffled % 10 ? (int64_t)row : NULL_NUMBER;
    case RISING_WITH_STRAYS: return row % 5003 ? 2 * (int64_t)row : 2 * (shuffled / 20) + 1;
    case FEW_VALUES:
    case ARRANGEMENT_COUNT: return shuffled % 3;
    }
    WN_UNREACHABLE();
}

/* The digits stand in two places, so that sorting has ties to settle. */
static wn_datum key_of_row(wn_arena *arena, merge_case shape, uint32_t row) {
    const int64_t number = number_of_row(shape, row);
    char *text = memset(wn_arena_alloc_bytes(arena, shape.key_bytes), 'k', shape.key_bytes);
    char digits[24];
    snprintf(digits, sizeof digits, "%08ld", (long)number);
    memcpy(text + 1, digits, 6);
    memcpy(text + shape.key_bytes - 2, digits + 6, 2);
    return (wn_datum){{.text = {text, shape.key_bytes}}, number == NULL_NUMBER};
}

static void check_run(wn_arena *arena, const wn_index *index, wn_part stored, merge_case shape) {
    winnow_error err = {0};
    wn_index_run run;
    OK(wn_index_run_open(index, stored, 0, &run, &err));
    const uint32_t row_count = shape.run_count * shape.run_rows;
    bool *is_seen = wn_arena_alloc(arena, row_count, sizeof *is_seen);
    uint32_t seen_count = 0;
    uint64_t previous = 0;
    for (size_t number = 0; number < run.page_count; number++) {
        wn_page page;
        OK(wn_index_run_read_page(index, &run, number, &page, &err));
        for (uint32_t position = 0; position < page.header.count; position++, seen_count++) {
            const uint64_t row = wn_page_entry(&page, position).row;
            const uint64_t current = (uint64_t)number_of_row(shape, (uint32_t)row);
            if (row >= row_count || is_seen[row] || current < previous)
                cr_assert_fail("arrangement %d, entry %u", shape.arranged, seen_count);
            is_seen[row] = true;
            previous = current;
        }
    }
    cr_assert_eq(seen_count, row_count);
}

static winnow_status merge(const database *db, merge_case shape, wn_index_kind kind, winnow_error *failure) {
    winnow_error err = {0};
    wn_arena *arena = new_arena(db);
    const wn_table_definition table = {.columns = &(wn_column_definition){.name = "k", .type = WN_TYPE(WINNOW_TEXT)},
                                       .column_count = 1};
    wn_index index = {.table = &table, .definition = &(wn_index_definition){"i", kind, &(wn_index_key){0}, 1}};
    OK(wn_medium_open_memory(arena, &index.medium, &err));
    OK(wn_medium_begin(index.medium, 0, &err));
    wn_index_run runs[MOST_RUNS];
    winnow_status status = WINNOW_OK;
    for (uint32_t i = 0; status == WINNOW_OK && i < shape.run_count; i++) {
        wn_vector keys;
        OK(wn_vector_create(arena, WN_TYPE(WINNOW_TEXT), shape.run_rows, &keys, &err));
        for (uint32_t row = 0; row < shape.run_rows; row++)
            wn_vector_set(&keys, row, key_of_row(arena, shape, i * shape.run_rows + row));
        status =
            wn_index_run_build(&index, arena, &(wn_relation){&keys, 1, shape.run_rows}, NULL, 0, &runs[i], failure);
        runs[i].first_row = (uint64_t)i * shape.run_rows;
    }
    wn_part stored;
    if (status == WINNOW_OK)
        status = wn_index_runs_merge(&index, (wn_task_runner){0}, arena, runs, shape.run_count, &stored, failure);
    if (status == WINNOW_OK) check_run(arena, &index, stored, shape);
    wn_medium_end(index.medium);
    wn_arena_destroy(arena);
    return status;
}

Test(index_merge, keeps_every_entry_in_order) {
    static const merge_case shapes[] = {
        {0, 2, 30000, 9}, {0, MOST_RUNS, 8500, 20}, {0, 5, 300, 5000}, {0, 1, 5000, 9}, {0, 7, 1, 9}};
    winnow_error err = {0};
    database db = database_create(false);
    for (size_t i = 0; i < WN_COUNT_OF(shapes); i++) {
        for (merge_case shape = shapes[i]; shape.arranged < ARRANGEMENT_COUNT; shape.arranged++)
            OK(merge(&db, shape, shape.arranged < RISING_WITH_STRAYS ? WN_INDEX_UNIQUE : WN_INDEX_PLAIN, &err));
    }
    database_destroy(&db);
}

/* The keys are so long that a slice has few, and so some pairs fall across the end of one. */
Test(index_merge, finds_a_duplicate_between_slices) {
    winnow_error err = {0};
    database db = database_create(false);
    for (uint32_t row = 0; row < 24; row++)
        FAILS(merge(&db, (merge_case){SHUFFLED, 2, 24, 100000, row, 47}, WN_INDEX_UNIQUE, &err), "23505");
    database_destroy(&db);
}
