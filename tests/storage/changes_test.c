/* Deletes, ALTER, long transactions, VACUUM and backups. */
#include "fixture.h"

#include "core/order.h"
#include "core/settings.h"
#include "storage/replacer.h"

#include <unistd.h>

/* The first column is the recipe's row number, so it says what the others must be. */
static const column_recipe COLUMNS[] = {{{WINNOW_BIGINT}, SHAPE_RISING, 1},
                                        {{WINNOW_TEXT}, SHAPE_FEW, 40, NULLS_SOME},
                                        {{WINNOW_TEXT}, SHAPE_BITS, 50},
                                        {{WINNOW_INTEGER}, SHAPE_BITS, 20}};
static const table_recipe TABLE = {"t", COLUMNS, WN_COUNT_OF(COLUMNS)};
static const wn_index_definition KEY = {"key", WN_INDEX_PRIMARY_KEY, (const wn_index_key[]){{0}}, 1};

static const wn_table *newest(const wn_transaction *transaction, const char *name) {
    return wn_catalog_find(wn_transaction_catalog(transaction), name).table;
}

typedef struct {
    uint64_t id;
    wn_datum datum;
} live_row;

static live_row *read_live(wn_arena *arena, const wn_table *table, uint32_t column) {
    winnow_error err = {0};
    const wn_layout layout = wn_type_layout(table->definition.columns[column].type);
    wn_block_reader *reader;
    OK(wn_block_reader_create(arena, table, column, layout, wn_isa_best(), &reader, &err));
    live_row *rows = wn_arena_alloc(arena, table->row_count, sizeof *rows);
    uint64_t count = 0;
    for (uint32_t group = 0; group < table->row_group_count; group++) {
        OK(wn_block_reader_open(reader, group, &err));
        for (uint32_t row = 0; row < table->row_group_rows[group]; row++) {
            if (table->deleted && table->deleted[group] && wn_bit_get(table->deleted[group], row)) continue;
            const uint32_t positions[16] = {row};
            wn_value values[WN_BATCH_ROWS + 64];
            uint64_t validity[WN_BATCH_ROWS / 64];
            if (count == table->row_count ||
                wn_block_reader_read(reader, (wn_block_rows){1, 0, positions}, values, &err) != WINNOW_OK) {
                cr_assert_fail("%s", err.message);
            }
            cr_assert_eq(
                wn_block_reader_read_validity(reader, (wn_block_rows){1, 0, positions}, validity, &(winnow_error){0}),
                WINNOW_OK);
            wn_datum datum = {wn_array_get(layout, values, 0), !wn_bit_get(validity, 0)};
            if (layout == WN_LAYOUT_TEXT)
                datum.value.text.data = wn_arena_copy_string(arena, datum.value.text.data, datum.value.text.size);
            rows[count++] = (live_row){(uint64_t)group * WN_MAX_ROW_GROUP_ROWS + row, datum};
        }
    }
    cr_assert_eq(count, table->row_count);
    return rows;
}

/* Asserts that the table's column holds what the recipe's does for each row's key. */
static void check_column(wn_arena *arena, const wn_table *table, uint32_t column, column_recipe recipe) {
    winnow_error err = {0};
    const live_row *keys = read_live(arena, table, 0);
    const live_row *rows = read_live(arena, table, column);
    for (uint64_t i = 0; i < table->row_count; i++) {
        const wn_datum expected = recipe_value(arena, recipe, (uint64_t)keys[i].datum.value.integer);
        const bool is_same = rows[i].datum.is_null == expected.is_null &&
                             (expected.is_null ||
                              wn_value_compare(wn_type_layout(recipe.type), rows[i].datum.value, expected.value) == 0);
        if (!is_same) cr_assert_fail("column %u", column);
    }
    const wn_vector *sample;
    OK(wn_table_get_sample(table, column, &sample, &err));
}

enum { KEY_COUNT = 6000 };

static void check_rows(wn_arena *arena, const wn_table *table, const bool *is_present) {
    winnow_error err = {0};
    uint64_t count = 0;
    for (uint32_t key = 0; key < KEY_COUNT; key++) count += is_present[key];
    cr_assert_eq(table->row_count, count);
    const live_row *keys = read_live(arena, table, 0);
    for (uint64_t i = 0; i < count; i++) {
        wn_row_ids found = {0};
        const bool is_right = is_present[keys[i].datum.value.integer] &&
                              look_up_rows(arena, table, 0, &keys[i].datum, 1, &found, &err) == WINNOW_OK &&
                              found.count == 1 && found.items[0] == keys[i].id;
        if (!is_right) cr_assert_fail("key %d", (int)keys[i].datum.value.integer);
    }
    for (uint32_t column = 1; column < WN_COUNT_OF(COLUMNS); column++)
        check_column(arena, table, column, COLUMNS[column]);
}

/* Deletes the keys in [first, end) that are multiples of the step. */
static void delete_keys(wn_transaction *transaction, wn_arena *arena, uint32_t first, uint32_t end, uint32_t step) {
    winnow_error err = {0};
    const wn_table *table = newest(transaction, TABLE.name);
    const live_row *keys = read_live(arena, table, 0);
    wn_row_marks marks = {arena, table};
    for (uint64_t i = 0; i < table->row_count; i++) {
        const wn_int128 key = keys[i].datum.value.integer;
        if (key >= first && key < end && key % step == 0 && wn_row_marks_add(&marks, &keys[i].id, 1, &err) != WINNOW_OK)
            cr_assert_fail("%s", err.message);
    }
    OK(wn_transaction_delete_rows(transaction, &marks, &err));
}

static winnow_status insert_keys(wn_transaction *transaction, wn_arena *arena, uint32_t first, uint32_t end,
                                 winnow_error *err) {
    wn_appender *appender;
    WN_TRY(wn_appender_create(transaction, newest(transaction, TABLE.name), &appender, err));
    for (uint32_t key = first; key < end; key += 256) {
        const wn_relation rows = recipe_rows(arena, TABLE, key, WN_MIN(end - key, 256U));
        WN_TRY(wn_appender_add(appender, key, &rows, err));
    }
    return wn_appender_finish(appender, err);
}

static database keyed_database(bool in_file, uint32_t row_group_rows, uint64_t row_count) {
    winnow_error err = {0};
    database db = database_create(in_file);
    db.row_group_rows = row_group_rows;
    wn_arena *arena = new_arena(&db);
    wn_transaction *transaction = begin(&db, arena);
    OK(wn_transaction_create_index(transaction, recipe_table(transaction, arena, TABLE), &KEY, &err));
    OK(recipe_append(&db, transaction, TABLE, row_count, &err));
    commit(transaction, arena);
    return db;
}

static void vacuum(const database *db) {
    winnow_error err = {0};
    OK(wn_store_vacuum(db->stores.main, (wn_transaction_options){.row_group_rows = db->row_group_rows}, &err));
}

/* One random delete or insert. False if it was a duplicate, which fails the transaction. */
static bool change_at_random(wn_transaction *transaction, wn_arena *arena, uint64_t seed, bool *is_present) {
    winnow_error err = {0};
    const uint64_t dice = wn_hash_integer((int64_t)seed);
    const uint32_t first = (uint32_t)(dice % KEY_COUNT);
    const uint32_t end =
        WN_MIN(first + 1 + (uint32_t)((dice >> 16) % (UINT64_C(1) << (dice >> 32) % 13)), (uint32_t)KEY_COUNT);
    const uint64_t choice = (dice >> 48) % 16;
    if (choice > 0) {
        const uint32_t step = choice < 4 ? (uint32_t)choice : 1;
        delete_keys(transaction, arena, first, end, step);
        for (uint32_t key = first; key < end; key++) is_present[key] &= key % step != 0;
        if (choice < 6) return true;
    }
    bool collides = false;
    for (uint32_t key = first; key < end; key++) {
        collides |= is_present[key];
        is_present[key] = true;
    }
    const winnow_status status = insert_keys(transaction, arena, first, end, &err);
    if (collides) FAILS(status, "23505");
    else OK(status);
    return !collides;
}

Test(changes, random_changes_match_a_model) {
    winnow_error err = {0};
    for (uint64_t in_file = 0; in_file < 2; in_file++) {
        database db = keyed_database(in_file, 256, 0);
        bool committed[KEY_COUNT] = {0};
        for (uint64_t round = 0; round < 50; round++) {
            bool is_present[KEY_COUNT];
            memcpy(is_present, committed, sizeof committed);
            wn_arena *arena = new_arena(&db);
            wn_arena *statement = new_arena(&db);
            wn_transaction *transaction = begin(&db, arena);
            bool succeeds = true;
            for (uint64_t step = 0; succeeds && step <= round % 4; step++) {
                succeeds = change_at_random(transaction, statement, (round * 4 + step) * 2 + in_file, is_present);
                wn_arena_reset(statement);
                if (succeeds && round % 3) OK(wn_transaction_forget_history(transaction, &err));
            }
            if (succeeds && round % 11) {
                OK(wn_transaction_commit(transaction, &err));
                memcpy(committed, is_present, sizeof committed);
            }
            wn_arena_destroy(arena);
            if (round % 25 == 20) vacuum(&db);
            if (in_file && round % 7 == 0) database_reopen(&db);
            check_rows(statement, find_table(&db, statement, TABLE.name), committed);
            wn_arena_destroy(statement);
            database_check(&db);
        }
        database_destroy(&db);
    }
}

Test(changes, deleted_rows_leave_the_sample) {
    winnow_error err = {0};
    database db = keyed_database(false, 1024, 900);
    for (int i = 0; i < 6; i++) load(&db, TABLE, 2000);
    load(&db, TABLE, 100);
    wn_arena *arena = new_arena(&db);
    wn_transaction *transaction = begin(&db, arena);
    delete_keys(transaction, arena, 0, 13000, 2);
    const wn_table *table = newest(transaction, TABLE.name);
    const wn_vector *keys;
    const wn_vector *numbers;
    cr_assert_not_null(table->deleted);
    OK(wn_table_get_sample(table, 0, &keys, &err));
    OK(wn_table_get_sample(table, 3, &numbers, &err));
    uint32_t early = 0;
    for (uint32_t i = 0; i < WN_SAMPLE_ROWS; i++) {
        const uint64_t key = (uint64_t)wn_vector_get(keys, i).value.integer;
        const bool is_whole =
            wn_vector_get(numbers, i).value.integer == recipe_value(arena, COLUMNS[3], key).value.integer;
        if (key % 2 == 0 || !is_whole) cr_assert_fail("sample row %u", i);
        early += key < 3250;
    }
    cr_assert_float_eq(early, WN_SAMPLE_ROWS / 4.0, 100);
    wn_arena_destroy(arena);
    database_destroy(&db);
}

/* Gives the rows whose keys are even, in every third group, the values of another recipe. */
static void replace_some(wn_transaction *transaction, wn_arena *arena, column_recipe recipe, bool *is_replaced) {
    winnow_error err = {0};
    const wn_table *table = newest(transaction, TABLE.name);
    wn_replacer *replacer;
    OK(wn_replacer_create(transaction, table, &(uint32_t){1}, 1, &replacer, &err));
    for (uint32_t group = 0, first = 0; group < table->row_group_count; first += table->row_group_rows[group++]) {
        if (group % 3) continue;
        uint32_t *positions = wn_arena_alloc(arena, table->row_group_rows[group], sizeof *positions);
        wn_block_change change = {group, .positions = positions};
        OK(wn_vector_create(arena, recipe.type, table->row_group_rows[group], &change.values, &err));
        for (uint32_t row = first % 2; row < table->row_group_rows[group]; row += 2) {
            is_replaced[first + row] = true;
            wn_vector_set(&change.values, change.count, recipe_value(arena, recipe, first + row));
            positions[change.count++] = row;
        }
        OK(wn_replacer_change(replacer, &change, &err));
    }
    OK(wn_replacer_finish(replacer, &err));
}

Test(changes, the_sample_follows_replaced_blocks_also_into_a_merged_segment) {
    winnow_error err = {0};
    const column_recipe recipe = {{WINNOW_TEXT}, SHAPE_FEW, 90};
    bool is_replaced[20000] = {0};
    database db = keyed_database(true, 1024, 6144);
    load(&db, TABLE, 100);
    wn_arena *arena = new_arena(&db);
    wn_transaction *transaction = begin(&db, arena);
    replace_some(transaction, arena, recipe, is_replaced);
    commit(transaction, arena);
    for (int pass = 0; pass < 2; pass++) {
        arena = new_arena(&db);
        const wn_table *table = find_table(&db, arena, TABLE.name);
        const wn_vector *keys;
        const wn_vector *words;
        OK(wn_table_get_sample(table, 0, &keys, &err));
        OK(wn_table_get_sample(table, 1, &words, &err));
        cr_assert_not_null(words->dictionary);
        for (uint32_t i = 0; i < WN_SAMPLE_ROWS; i++) {
            const uint64_t key = (uint64_t)wn_vector_get(keys, i).value.integer;
            const wn_datum expected = recipe_value(arena, is_replaced[key] ? recipe : COLUMNS[1], key);
            const wn_datum found = wn_vector_get(words, i);
            if (found.is_null != expected.is_null ||
                (!found.is_null && !wn_text_equal(found.value.text, expected.value.text)))
                cr_assert_fail("sample row %u", i);
        }
        wn_arena_destroy(arena);
        load(&db, TABLE, 6000);
    }
    database_destroy(&db);
}

Test(changes, a_long_transaction_of_updates_stays_small) {
    winnow_error err = {0};
    database db = keyed_database(true, 1024, 100);
    wn_memory_set_limit(db.memory, 4 << 20);
    wn_arena *arena = new_arena(&db);
    wn_arena *statement = new_arena(&db);
    wn_transaction *transaction = begin(&db, arena);
    for (uint32_t step = 0; step < 2000; step++) {
        const uint32_t key = (uint32_t)(wn_hash_integer(step) % 100);
        delete_keys(transaction, statement, key, key + 1, 1);
        OK(insert_keys(transaction, statement, key, key + 1, &err));
        wn_arena_reset(statement);
        OK(wn_transaction_forget_history(transaction, &err));
    }
    cr_assert_leq(newest(transaction, TABLE.name)->row_group_count, 9);
    wn_arena_destroy(statement);
    commit(transaction, arena);
    cr_assert_leq(database_file_bytes(&db), 150 << 10);
    database_destroy(&db);
}

Test(changes, a_reader_becomes_the_writer_only_of_the_newest_commit) {
    winnow_error err = {0};
    database db = keyed_database(true, 1024, 10);
    const wn_stores stores = {db.stores.main};
    const wn_transaction_options options = {.temporary_only = true, .row_group_rows = 1024};
    wn_arena *first_arena = new_arena(&db);
    wn_arena *second_arena = new_arena(&db);
    wn_transaction *first;
    wn_transaction *second;
    OK(wn_transaction_begin(first_arena, stores, options, &first, &err));
    OK(wn_transaction_begin(second_arena, stores, options, &second, &err));
    OK(wn_transaction_become_writer(first, 0, &err));
    OK(wn_transaction_truncate(first, newest(first, TABLE.name), &err));
    FAILS(wn_transaction_become_writer(second, 0, &err), "55P03");
    commit(first, first_arena);
    FAILS(wn_transaction_become_writer(second, 0, &err), "40001");
    OK(try_check_table(&db, newest(second, TABLE.name), TABLE, &err));
    wn_arena_destroy(second_arena);
    load(&db, TABLE, 3);
    check_table(&db, TABLE, 3);
    database_destroy(&db);
}

Test(changes, columns_are_added_and_dropped) {
    winnow_error err = {0};
    database db = keyed_database(true, 1024, 3000);
    load(&db, TABLE, 100);
    wn_arena *arena = new_arena(&db);
    wn_transaction *transaction = begin(&db, arena);
    const wn_table *table = newest(transaction, TABLE.name);
    const wn_datum null = {.is_null = true};
    const wn_index_definition last = {"last", WN_INDEX_PLAIN, &(wn_index_key){3}, 1};
    OK(wn_transaction_create_index(transaction, table,
                                   &(wn_index_definition){"second", WN_INDEX_PLAIN, &(wn_index_key){1}, 1}, &err));
    OK(wn_transaction_create_index(transaction, table, &last, &err));
    delete_keys(transaction, arena, 0, 3100, 10);
    OK(wn_transaction_add_column(transaction, table, &(wn_column_definition){"empty", {WINNOW_TEXT}}, null, &err));
    OK(wn_transaction_drop_column(transaction, table, 1, &err));
    commit(transaction, arena);
    database_check(&db);

    const column_recipe columns[] = {
        COLUMNS[0], COLUMNS[2], COLUMNS[3], {{WINNOW_TEXT}, .nulls = NULLS_ALL}, {{WINNOW_INTEGER}, SHAPE_CONSTANT}};
    arena = new_arena(&db);
    transaction = begin(&db, arena);
    table = newest(transaction, TABLE.name);
    cr_assert(table->index_count == 2 && table->indexes[1].keys[0].column == 2);
    for (uint32_t i = 1; i < 4; i++) check_column(arena, table, i, columns[i]);
    FAILS(wn_transaction_add_column(transaction, table, &(wn_column_definition){"x", {WINNOW_TEXT}, true}, null, &err),
          "23502");
    wn_column_definition numbered = {"n", {WINNOW_SMALLINT}, true, NULL, {WN_IDENTITY_ALWAYS, 5, 100}};
    FAILS(wn_transaction_add_column(transaction, table, &numbered, null, &err), "2200H");
    numbered.identity.increment = -2;
    OK(wn_transaction_add_column(transaction, table, &(wn_column_definition){"x", {WINNOW_INTEGER}}, (wn_datum){{42}},
                                 &err));
    OK(wn_transaction_add_column(transaction, table, &numbered, null, &err));
    table = newest(transaction, TABLE.name);
    for (uint32_t i = 1; i < 5; i++) check_column(arena, table, i, columns[i]);
    const live_row *numbers = read_live(arena, table, 5);
    cr_assert(table->row_count == 2790 && table->definition.columns[5].identity.used_count == 2790);
    cr_assert(numbers[0].datum.value.integer == 5 && numbers[2789].datum.value.integer == 5 - 2 * 2789);
    commit(transaction, arena);
    database_destroy(&db);
}

Test(changes, a_column_added_as_null_merges_with_later_rows) {
    winnow_error err = {0};
    const column_recipe columns[] = {COLUMNS[0], {{WINNOW_TEXT}, SHAPE_FEW, 5, NULLS_STRETCHES}};
    database db = database_create(false);
    load(&db, (table_recipe){"t", columns, 1}, 4000);
    load(&db, (table_recipe){"t", columns, 1}, 500);
    wn_arena *arena = new_arena(&db);
    wn_transaction *transaction = begin(&db, arena);
    OK(wn_transaction_add_column(transaction, newest(transaction, "t"), &(wn_column_definition){"c", {WINNOW_TEXT}},
                                 (wn_datum){.is_null = true}, &err));
    commit(transaction, arena);
    for (uint64_t rows = 4500; rows < 9000; rows += 1500) {
        check_table(&db, (table_recipe){"t", columns, 2}, rows);
        load(&db, (table_recipe){"t", columns, 2}, 1500);
    }
    database_destroy(&db);
}

Test(changes, constraints_follow_renames_and_dropped_columns) {
    winnow_error err = {0};
    database db = keyed_database(true, 1024, 5);
    wn_arena *arena = new_arena(&db);
    wn_transaction *transaction = begin(&db, arena);
    static const uint32_t numbers[] = {0, 1, 2, 3};
    const wn_column_definition columns[] = {{"a", {WINNOW_INTEGER}, .default_sql = "1 + 1"}, {"b", {WINNOW_INTEGER}}};
    const wn_constraint constraints[] = {
        {"on_a", WN_CONSTRAINT_CHECK, &numbers[0], 1, "a > 0"},
        {"to_1", WN_CONSTRAINT_FOREIGN_KEY, &numbers[1], 1, NULL, "t", &numbers[1]},
        {"to_3", WN_CONSTRAINT_FOREIGN_KEY, &numbers[1], 1, NULL, "t", &numbers[3]},
        {"always", WN_CONSTRAINT_CHECK, NULL, 0, "true"},
    };
    const wn_table *child;
    OK(wn_transaction_create_table(
        transaction, &(wn_table_definition){"child", columns, 2, .constraints = constraints, 4}, &child, &err));
    const wn_table *parent = newest(transaction, "t");
    wn_table_definition renamed = parent->definition;
    renamed.name = "child";
    FAILS(wn_transaction_redefine(transaction, parent, &renamed, &err), "42P07");
    renamed.name = "parent";
    OK(wn_transaction_redefine(transaction, parent, &renamed, &err));
    OK(wn_transaction_drop_column(transaction, newest(transaction, "parent"), 1, &err));
    cr_assert_str_eq(newest(transaction, "child")->definition.columns[0].default_sql, "1 + 1");
    OK(wn_transaction_drop_column(transaction, child, 0, &err));
    commit(transaction, arena);
    database_reopen(&db);

    arena = new_arena(&db);
    cr_assert_null(find_table(&db, arena, "t"));
    const wn_table_definition *kept = &find_table(&db, arena, "child")->definition;
    cr_assert(kept->constraint_count == 2 && kept->constraints[0].columns[0] == 0 &&
              kept->constraints[0].referenced_columns[0] == 2);
    cr_assert_str_eq(kept->constraints[0].name, "to_3");
    cr_assert_str_eq(kept->constraints[0].referenced_table, "parent");
    cr_assert_str_eq(kept->constraints[1].check_sql, "true");
    wn_arena_destroy(arena);
    database_destroy(&db);
}

/* Also checks that a backup is a whole database, which is as small as a fresh load. */
static uint64_t backup_bytes(const database *db, uint64_t row_count) {
    winnow_error err = {0};
    database copy = database_create(true);
    wn_store_close(copy.stores.main);
    FAILS(wn_store_backup(db->stores.main, copy.path, &err), "58P02");
    cr_assert_eq(unlink(copy.path), 0);
    OK(wn_store_backup(db->stores.main, copy.path, &err));
    copy.stores.main = NULL;
    database_reopen(&copy);
    wn_arena *arena = new_arena(&copy);
    const wn_table *table = find_table(&copy, arena, TABLE.name);
    cr_assert(table->row_count == row_count && table->index_count == 1);
    check_column(arena, table, 2, COLUMNS[2]);
    wn_arena_destroy(arena);
    const uint64_t size_bytes = database_file_bytes(&copy);
    database_destroy(&copy);
    return size_bytes;
}

Test(changes, a_database_in_memory_is_backed_up) {
    database db = keyed_database(false, 1024, 2000);
    cr_assert_gt(backup_bytes(&db, 2000), 2000 * 8);
    database_destroy(&db);
}

Test(changes, vacuum_shrinks_the_file_once_readers_allow) {
    winnow_error err = {0};
    database db = keyed_database(true, 8192, 100000);
    const uint64_t loaded_bytes = database_file_bytes(&db);
    wn_arena *reading = new_arena(&db);
    const wn_table *old = find_table(&db, reading, TABLE.name);
    wn_arena *arena = new_arena(&db);
    wn_transaction *transaction = begin(&db, arena);
    delete_keys(transaction, arena, 0, 100000, 2);
    OK(wn_transaction_create_view(transaction, &(wn_view){"v", "CREATE VIEW v AS SELECT"}, &err));
    commit(transaction, arena);

    vacuum(&db);
    cr_assert_geq(database_file_bytes(&db), loaded_bytes);
    OK(try_check_table(&db, old, TABLE, &err));
    wn_arena_destroy(reading);
    vacuum(&db);
    database_reopen(&db);
    cr_assert_leq(database_file_bytes(&db), backup_bytes(&db, 50000) * 11 / 10);
    drop(&db, TABLE.name);
    vacuum(&db);
    cr_assert_leq(database_file_bytes(&db), 20 << 10);
    database_destroy(&db);
}
