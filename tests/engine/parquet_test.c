/* Reading Parquet. parquet/make.py writes the files. That something is skipped is shown by
 * destroying it first. */
#include "tests/engine/connection.h"

#include "core/order.h"
#include "storage/parquet/metadata.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIXTURE(name) WN_TESTS_FOLDER "/engine/parquet/" name ".parquet"

enum { MAX_FILE_BYTES = 1 << 16, ID = 0, BIG = 1, KEY = 1 };

static wn_memory *memory;
static wn_arena *arena;

static void set_up(void) {
    connection_set_up();
    EXPECT_OK(wn_memory_create(&memory, &test_err));
    EXPECT_OK(wn_arena_create(memory, &arena, &test_err));
}

static void tear_down(void) {
    wn_arena_destroy(arena);
    wn_memory_destroy(memory);
    connection_tear_down();
}

TestSuite(parquet, .init = set_up, .fini = tear_down);

#define SQL(...) wn_arena_printf(arena, __VA_ARGS__)

typedef struct {
    char *bytes;
    size_t size, footer_offset;
    wn_parquet_file_metadata footer;
} image;

static image load(const char *path) {
    image file = {wn_arena_alloc_bytes(arena, MAX_FILE_BYTES)};
    FILE *stream = fopen(path, "rb");
    cr_assert(stream, "%s", path);
    file.size = fread(file.bytes, 1, MAX_FILE_BYTES, stream);
    fclose(stream);
    uint32_t footer_bytes;
    size_t used_bytes;
    memcpy(&footer_bytes, file.bytes + file.size - 8, 4);
    file.footer_offset = file.size - 8 - footer_bytes;
    EXPECT_OK(wn_thrift_read(arena, &wn_parquet_file_metadata_thrift,
                             (wn_text){file.bytes + file.footer_offset, footer_bytes}, &file.footer, &used_bytes,
                             &test_err));
    cr_assert_eq(used_bytes, footer_bytes);
    return file;
}

static void save_bytes(const char *path, const char *bytes, size_t size) {
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        mkdir(wn_arena_copy_string(arena, path, (size_t)(slash - path)), 0700);
    unlink(path); /* Truncating would make the file system flush it. */
    FILE *stream = fopen(path, "wb");
    cr_assert(stream && fwrite(bytes, 1, size, stream) == size && fclose(stream) == 0);
}

/* With its footer as it is now. */
static void save(const char *path, image file) {
    wn_buffer footer = {arena};
    EXPECT_OK(wn_thrift_write(&footer, &wn_parquet_file_metadata_thrift, &file.footer, &test_err));
    char *bytes = wn_array_copy(arena, file.bytes, file.footer_offset, footer.size_bytes + 8, 1);
    char *end = mempcpy(bytes + file.footer_offset, footer.data, footer.size_bytes);
    end = mempcpy(mempcpy(end, &footer.size_bytes, 4), WN_PARQUET_MAGIC, 4);
    save_bytes(path, bytes, (size_t)(end - bytes));
}

static wn_parquet_column_metadata *chunk_of(image file, uint32_t group, uint32_t column) {
    return &file.footer.row_groups.items[group].columns.items[column].meta_data;
}

static size_t end_of(const wn_parquet_column_metadata *chunk) {
    return (size_t)((chunk->dictionary_page_offset ? chunk->dictionary_page_offset : chunk->data_page_offset) +
                    chunk->total_compressed_size);
}

/* Leaves the first page header, and the dictionary. */
static void destroy_last_page(image file, uint32_t group, uint32_t column) {
    memset(file.bytes + end_of(chunk_of(file, group, column)) - 4, 0xFF, 4);
}

static void destroy_chunk(image file, uint32_t group, uint32_t column) {
    const wn_parquet_column_metadata *chunk = chunk_of(file, group, column);
    memset(file.bytes + end_of(chunk) - chunk->total_compressed_size, 0xFF, (size_t)chunk->total_compressed_size);
}

static const char *const encoded[] = {FIXTURE("dictionary"), FIXTURE("plain"), FIXTURE("delta")};

Test(parquet, reads_every_encoding_and_codec) {
    run_sql("CREATE TABLE t AS SELECT i AS id, CASE WHEN i % 7 > 0 THEN (i - 150) * 1000000000000000 END AS big,"
            " CASE WHEN i % 5 > 0 THEN i % 3 = 0 END AS flag, CASE WHEN i >= 100 THEN i::float8 / 2 END AS half,"
            " (i * 37 - 999) * 0.01 AS price, date '1970-01-01' + i / 10 AS day,"
            " CASE WHEN i % 11 > 0 THEN 'é' || i % 4 END AS word, 'row ' || i AS label FROM generate_series(0, 299) i");
    static const char *const conditions[] = {
        "true",         "id % 17 = 3",      "word = 'é1'",           "label = 'row 201'",
        "half IS NULL", "big > 0 AND flag", "price IN (-9.99, 1.11)"};
    for (size_t i = 0; i < WN_COUNT_OF(conditions); i++) {
        const char *expected = SQL("%s", output_of(SQL("SELECT * FROM t WHERE %s", conditions[i])));
        cr_assert_gt(strlen(expected), 0);
        run_sql(i % 2 ? "SET simd = portable" : "SET simd = auto");
        for (size_t file = 0; file < WN_COUNT_OF(encoded); file++)
            expect_output(SQL("SELECT * FROM '%s' WHERE %s", encoded[file], conditions[i]), expected);
    }
}

Test(parquet, matches_columns_by_name) {
    save("a.parquet", load(FIXTURE("plain")));
    save("b.parquet", load(FIXTURE("other")));
    expect_output("SELECT id, half, price, extra, label, filename FROM read_parquet('*.parquet', filename => true) "
                  "WHERE id > 298",
                  "299|149.5|100.640|NULL|row 299|a.parquet\n1099511627776|7|0.125|x|NULL|b.parquet");
    expect_output("SELECT count(*) FROM read_parquet(ARRAY['b.parquet', 'a.parquet']) WHERE price = 100.64 OR half = 7",
                  "2");
    expect_error("SELECT flag FROM '*.parquet'", "42804",
                 "boolean in file \"a.parquet\" but of type text in file \"b.parquet\"");
    expect_output("SELECT b.extra FROM 'b.parquet'", "x");
    expect_error("SELECT * FROM 'b.parquet'", "0A000", "\"list\" of Parquet file \"b.parquet\" is nested");
    expect_error("SELECT 1 FROM 'b.parquet' WHERE list IS NULL", "0A000", "is nested");
    expect_error("SELECT 1 FROM read_parquet('a.parquet', file_name => true)", "42883", "filename");
    expect_error("SELECT 1 FROM 'c*.parquet'", "58P01", "no files match");
}

Test(parquet, copies_by_name_or_by_position) {
    save("f.parquet", load(FIXTURE("bloom")));
    save("g.parquet", load(FIXTURE("plain")));
    run_sql("CREATE TABLE named (key smallint, id text); CREATE TABLE placed (a int, b int CHECK (b < 73));"
            "CREATE TABLE some_of (label text, id int PRIMARY KEY, n int DEFAULT 5)");
    expect_output("COPY named FROM 'f.parquet' (FORMAT parquet)", "COPY 32768");
    expect_output("SELECT max(key), max(id) FROM named", "73|9");
    expect_error("COPY placed FROM 'f.parquet'", "23514", "placed");
    expect_output("COPY placed (b, a) FROM 'f.parquet'", "COPY 32768");
    expect_output("SELECT count(*), max(a), max(b) FROM placed", "32768|73|63");
    expect_error("COPY some_of FROM 'g.parquet'", "22P04", "has 8 columns");
    expect_output("COPY some_of (label, id) FROM 'g.parquet'", "COPY 300");
    expect_output("UPDATE some_of s SET n = 6 FROM 'g.parquet' WHERE g.id = s.id AND g.id < 10", "UPDATE 10");
    expect_output("DELETE FROM some_of s USING 'g.parquet' WHERE g.id = s.id AND g.id NOT IN (9, 10)", "DELETE 298");
    expect_output("SELECT * FROM some_of ORDER BY id", "row 9|9|6\nrow 10|10|5");
}

Test(parquet, folders_give_columns) {
    const image file = load(FIXTURE("other"));
    save("d/y=2023/k=a%2Fb/0.parquet", file);
    save("d/y=2024/k=007/0.parquet", file);
    save("d/y=__HIVE_DEFAULT_PARTITION__/k=/0.parquet", file);
    save_bytes("d/_SUCCESS", "", 0);
    save_bytes("d/y=2023/.0.parquet.crc", "", 0);
    expect_output("SELECT y + 1, k FROM 'd'", "2024|a/b\n2025|007\nNULL|");
    expect_output("SELECT k FROM 'd/**/*.parquet' JOIN (VALUES (2024)) v(y) USING (y)", "007");
    expect_error("SELECT y FROM read_parquet('d', hive_partitioning => false)", "42703", "\"y\"");
}

Test(parquet, skips_folders_whatever_they_hold) {
    save_bytes("d/y=1/0.parquet", "half written", 12);
    save("d/y=2/0.parquet", load(FIXTURE("plain")));
    run_sql("CREATE VIEW v AS SELECT * FROM 'd/*/*.parquet'");
    run_sql("SET runtime_filters = on");
    expect_output("SELECT count(*), max(id) FROM v WHERE y > 1", "300|299");
    expect_output("SELECT count(*) FROM v JOIN (VALUES (2), (3)) w(y) USING (y)", "300");
    static const char *const conditions[] = {
        "true", "y = 1", "id = -1", "word = 'other'", "y = 2 OR id IS NOT NULL", "id IS NOT NULL"};
    for (size_t i = 0; i < WN_COUNT_OF(conditions); i++)
        expect_error(SQL("SELECT count(*) FROM v WHERE %s", conditions[i]), "XX001", "d/y=1/0.parquet");
}

Test(parquet, skips_row_groups_by_bounds) {
    const image file = load(FIXTURE("bloom"));
    for (uint32_t group = 1; group < 4; group++) destroy_chunk(file, group, ID);
    save("f.parquet", file);
    expect_output("SELECT count(*) FROM 'f.parquet' WHERE id = 3", "512");
    run_sql("SET runtime_filters = on");
    expect_output("SELECT count(*) FROM 'f.parquet' JOIN (VALUES (1), (9)) v(id) USING (id)", "1024");
    expect_error("SELECT count(*) FROM 'f.parquet' WHERE id = 16", "XX001", "\"f.parquet\" is damaged");
}

Test(parquet, skips_pages_by_index_or_headers) {
    static const char *const paths[] = {FIXTURE("indexed"), FIXTURE("unindexed")};
    for (size_t i = 0; i < WN_COUNT_OF(paths); i++) {
        const image file = load(paths[i]);
        destroy_last_page(file, 0, ID);
        destroy_last_page(file, 0, KEY);
        save("f.parquet", file);
        expect_output("SELECT sum(key) FROM 'f.parquet' WHERE id = 11", "17920");
        expect_error("SELECT sum(key) FROM 'f.parquet' WHERE id = 12", "XX001", "checksum");
    }
}

Test(parquet, skips_by_bloom_filters_and_dictionaries) {
    const image with_bloom = load(FIXTURE("bloom"));
    const image with_dictionary = load(FIXTURE("indexed"));
    for (uint32_t group = 0; group < 3; group++) {
        destroy_chunk(with_bloom, group, KEY);
        destroy_last_page(with_dictionary, group, KEY);
    }
    run_sql("SET runtime_filters = on");
    for (int i = 0; i < 2; i++) {
        save("f.parquet", i ? with_bloom : with_dictionary);
        expect_output("SELECT count(*) FROM 'f.parquet' WHERE key IN (33, 43)", "2048");
        expect_output("SELECT count(*) FROM 'f.parquet' JOIN (VALUES (13), (53)) v(key) USING (key)", "2048");
        expect_error("SELECT count(*) FROM 'f.parquet' WHERE key = 32", "XX001", "f.parquet");
    }
}

Test(parquet, catches_a_footer_that_lies) {
    image file = load(FIXTURE("plain"));
    chunk_of(file, 1, ID)->statistics.max_value = (wn_text){"\xFA\0\0", 4};
    chunk_of(file, 0, BIG)->statistics.null_count = 0;
    save("f.parquet", file);
    expect_error("SELECT id, count(*) FROM 'f.parquet' GROUP BY id", "XX001", "outside its bounds");
    expect_error("SELECT sum(big) FROM 'f.parquet'", "XX001", "count of NULLs");
    expect_output("SELECT max(id), count(big) FROM read_parquet('f.parquet', use_statistics => false)", "299|257");
    file.footer.num_rows = (file.footer.row_groups.items[0].num_rows = INT32_MAX) + 100;
    save("f.parquet", file);
    expect_error("SELECT count(*) FROM 'f.parquet'", "XX001", "more rows than values");
}

Test(parquet, never_answers_from_bounds) {
    const image file = load(FIXTURE("plain"));
    chunk_of(file, 1, ID)->statistics.max_value = (wn_text){"\xFF\xFF\0", 4};
    chunk_of(file, 0, BIG)->statistics.present = 0;
    save("f.parquet", file);
    expect_output("SELECT max(id), count(big), count(*) FROM 'f.parquet'", "299|257|300");
}

Test(parquet, sees_a_file_change) {
    save("f.parquet", load(FIXTURE("plain")));
    run_sql("CREATE VIEW v AS SELECT max(id) FROM 'f.parquet'");
    run_sql("PREPARE p AS SELECT * FROM v");
    usleep(30000); /* So that the file is old enough to be cached. */
    for (int i = 0; i < 8; i++) expect_output("EXECUTE p", "299");
    save("f.parquet", load(FIXTURE("bloom")));
    expect_output("EXECUTE p", "63");
    run_sql("SET file_access = off");
    expect_error("EXECUTE p", "42501", "f.parquet");
}

static void expect_rows_or_an_error_that_names_the_file(const char *sql) {
    const winnow_status status = winnow_run(test_conn, sql, &test_err);
    const bool is_renamed = strcmp(test_err.sqlstate, "42703") == 0;
    cr_assert(status == WINNOW_OK || is_renamed || strstr(test_err.message, "\"f.parquet\""), "%s", test_err.message);
}

Test(parquet, survives_damage) {
    run_sql("SET memory_limit = '64MB'");
    for (int64_t trial = 0; trial < 1500; trial++) {
        const image file = load(encoded[trial % 3]);
        uint64_t dice = wn_hash_integer(trial + 1);
        for (int64_t hit = 0; hit <= trial % 4; hit++, dice = wn_hash_integer((int64_t)dice))
            file.bytes[(dice >> 16) % file.size] = (char)(dice & 256 ? dice : dice & 512 ? 0xFF : 0x7F);
        save_bytes("f.parquet", file.bytes, trial % 100 ? file.size : dice % file.size);
        expect_rows_or_an_error_that_names_the_file(
            trial % 2 ? "SELECT DISTINCT * FROM 'f.parquet'"
                      : "SELECT * FROM 'f.parquet' WHERE word = 'é1' OR id::text = '7'");
        wn_arena_reset(arena);
    }
}

/* Its table gives each file's name and then its count of rows. */
Test(parquet, reads_outside_files_when_present) {
    static const char folder[] = WN_TESTS_FOLDER "/../../shared/parquet";
    FILE *listing = fopen(SQL("%s/expected.tsv", folder), "r");
    if (!listing) return;
    char name[256];
    char rows[32];
    while (fscanf(listing, " %255[^\t]\t%31[^\t]%*[^\n]", name, rows) == 2) {
        if (!strstr(name, ".parquet")) continue;
        const bool is_nested = strstr(name, "nested") || strcmp(name, "datapage_v2.snappy.parquet") == 0;
        expect_output(
            SQL("CREATE OR REPLACE TABLE t AS SELECT %s FROM '%s/%s'", is_nested ? "b, c" : "*", folder, name),
            SQL("SELECT %s", rows));
    }
    fclose(listing);
}

Test(parquet, folders_take_the_types_that_are_given) {
    run_sql("COPY (VALUES ('02', '2024-01-02 03:04:05.120000', 1), ('10', '2024-01-02 03:04:10.000000', 2)) "
            "TO 'd' (PARTITION_BY (column1, column2))");
    expect_output("SELECT column1, column2 + interval '1 s' FROM 'd'",
                  "02|2024-01-02 03:04:06.12\n10|2024-01-02 03:04:11");
    expect_output("SELECT column1 FROM read_parquet('d', hive_types => 'column1 int') WHERE column1 > 2", "10");
    expect_error("SELECT 1 FROM read_parquet('d', hive_types => 'column1 date')", "22P02", "column1=02");
    expect_error("SELECT 1 FROM read_parquet('d', hive_types => 'other int')", "42703", "other");
}

Test(parquet, an_integer_is_not_rounded_beside_floats) {
    run_sql("COPY (SELECT 0.5::float8 AS x) TO 'a.parquet'");
    run_sql("COPY (SELECT 9007199254740992 AS x) TO 'b.parquet'");
    expect_output("SELECT max(x)::bigint FROM '?.parquet'", "9007199254740992");
    run_sql("COPY (SELECT 9007199254740993 AS x) TO 'c.parquet'");
    expect_error("SELECT max(x) FROM '?.parquet'", "22003", "c.parquet");
}

Test(parquet, a_column_called_filename_is_not_taken_for_the_path) {
    run_sql("COPY (SELECT 'mine' AS filename) TO 'a.parquet'");
    expect_output("SELECT filename FROM 'a.parquet'", "mine");
    expect_error("SELECT filename FROM read_parquet('a.parquet', filename => true)", "42701", "a.parquet");
}

Test(parquet, integers_of_every_width_read_back) {
    for (int bits = 4; bits <= 40; bits += 6) {
        const char *source = SQL("SELECT i, i * 1540483477 %% (1::bigint << %1$d) - 77 AS spread, "
                                 "i %% 50 * 1540483477 %% (1::bigint << %1$d) AS coded "
                                 "FROM generate_series(1::bigint, 20011) g(i)",
                                 bits);
        run_sql(SQL("COPY (%s) TO 'a.parquet'", source));
        for (int step = 1; step < 100; step += 97) {
            expect_output(
                SQL("SELECT count(*) FROM (SELECT * FROM 'a.parquet' WHERE i %% %d = 0 INTERSECT %s) q", step, source),
                SQL("%d", 20011 / step));
        }
    }
}
