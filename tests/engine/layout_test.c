/* What layouts save: partitions and blocks that are skipped, rows that are never read, and memory. */
#include "tests/engine/connection.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

TestSuite(layout, .init = connection_set_up, .fini = connection_tear_down);

/* The first number with the label, after `section`, in a statement's plan. */
static long figure(const char *options, const char *sql, const char *section, const char *label) {
    char text[512];
    snprintf(text, sizeof text, "EXPLAIN (FORMAT json%s) %s", options, sql);
    const char *plan = output_of(text);
    snprintf(text, sizeof text, "\"%s\":", label);
    const char *start = strstr(plan, section);
    const char *found = start ? strstr(start, text) : NULL;
    cr_assert(found, "no %s in %s", label, plan);
    return strtol(found + strlen(text), NULL, 10);
}

static long pruned_partitions(const char *sql) { return figure("", sql, "Scan", "Partitions Pruned"); }
static long partitions_read(const char *sql) { return figure(", ANALYZE", sql, "\"Partitions\"", "Read"); }
static long groups_read(const char *sql) { return figure(", ANALYZE", sql, "\"Row Groups\"", "Read"); }
static long number_of(const char *sql) { return strtol(output_of(sql), NULL, 10); }

static long file_bytes(const char *path) {
    struct stat status;
    cr_assert_eq(stat(path, &status), 0);
    return status.st_size;
}

/* Every block spans all of n, so only the partitions' bounds can prune. */
static void make_residues(void) {
    run_sql("SET row_group_rows = 1024;"
            "CREATE TABLE t (n integer, note text) PARTITION BY LIST ((n % 10));"
            "CREATE TABLE t_even PARTITION OF t FOR VALUES IN (0, 2, 4);"
            "CREATE TABLE t_odd PARTITION OF t FOR VALUES IN (1, 3, 5);"
            "CREATE TABLE t_rest PARTITION OF t DEFAULT;"
            "INSERT INTO t SELECT i * 7919 % 20000, md5(i::text) FROM generate_series(1, 20000) g(i)");
}

Test(layout, bounds_prune_partitions_at_plan_time_and_at_run_time) {
    make_residues();
    cr_assert_eq(pruned_partitions("SELECT * FROM t WHERE n % 10 = 3"), 2);
    cr_assert_eq(pruned_partitions("SELECT * FROM t WHERE n % 10 IN (2, 8)"), 1);
    cr_assert_eq(pruned_partitions("SELECT * FROM t WHERE n > 5"), 0);
    cr_assert_eq(pruned_partitions("SELECT count(DISTINCT n), count(DISTINCT note) FROM t WHERE n % 10 = 3"), 2);
    cr_assert_eq(partitions_read("SELECT min(note) FROM t_odd"), 1);
    cr_assert_eq(partitions_read("SELECT min(note) FROM t_rest"), 1);
    run_sql("CREATE TABLE digits AS SELECT 4 AS digit; SET runtime_filters = on; SET runtime_filter_wait_ms = 10000");
    const char *joined = "SELECT count(note) FROM t JOIN digits ON n % 10 = digit";
    cr_assert_eq(partitions_read(joined), 1);
    expect_output(joined, "2000");
    run_sql("PREPARE residue(integer) AS SELECT count(note) FROM t WHERE n % 10 = $1");
    expect_output("EXECUTE residue(1)", "2000");
    expect_output("EXECUTE residue(7)", "2000");
}

static void damage_stretch(const char *path, long from_byte, long to_byte) {
    FILE *file = fopen(path, "r+");
    cr_assert(file);
    for (long offset = from_byte; offset < to_byte; offset += 256) {
        fseek(file, offset, SEEK_SET);
        const int byte = fgetc(file);
        fseek(file, offset, SEEK_SET);
        fputc(byte ^ 0x10, file);
    }
    fclose(file);
}

Test(layout, whole_row_groups_are_deleted_without_being_read) {
    connection_reopen("a.winnow");
    run_sql("SET threads = 1; CREATE TABLE t (day integer, n integer) PARTITION BY RANGE (day);"
            "CREATE TABLE early PARTITION OF t FOR VALUES FROM (0) TO (500);"
            "CREATE TABLE late PARTITION OF t FOR VALUES FROM (500) TO (1000)");
    const long empty_bytes = file_bytes("a.winnow");
    run_sql("INSERT INTO t SELECT i / 1000, i::bigint * 7919 % 1000003 FROM generate_series(0, 999999) g(i)");
    const long group_bytes = number_of("SELECT sum(size_bytes) FROM information_schema.partitions");
    const long loaded_bytes = file_bytes("a.winnow");
    connection_reopen(NULL);
    damage_stretch("a.winnow", empty_bytes + 4096, empty_bytes + group_bytes * 3 / 4);
    connection_reopen("a.winnow");
    expect_error("SELECT sum(n) FROM early", "XX001", "damaged");
    expect_error("SELECT sum(n) FROM late", "XX001", "damaged");
    expect_output("DELETE FROM t WHERE day >= 500 AND day < 900", "DELETE 400000");
    run_sql("DROP TABLE early");
    expect_output("SELECT count(*), min(day), count(DISTINCT n) FROM t", "100000|900|100000");
    cr_assert_lt(file_bytes("a.winnow"), loaded_bytes + 65536, "the rest of the table was written again");
}

Test(layout, a_sort_key_makes_blocks_disjoint) {
    run_sql("SET row_group_rows = 1024; CREATE TABLE t (a integer, b integer) WITH (sort_key = 'a')");
    for (int load = 0; load < 100; load++)
        run_sql("INSERT INTO t SELECT i * 7919 % 640 * 100, i FROM generate_series(1, 640) g(i)");
    const char *lookup = "SELECT sum(b) FROM t WHERE a = 32100";
    /* A hundred loads leave a run for each of a few segments. */
    cr_assert_leq(groups_read(lookup), 8);
    run_sql("CLUSTER t");
    cr_assert_eq(groups_read(lookup), 1);
    expect_output("SELECT count(*) FROM t WHERE a = 32100", "100");
}

Test(layout, small_loads_into_many_partitions_are_gathered) {
    run_sql("CREATE TABLE t (n integer PRIMARY KEY) WITH (partition_by = 'n % 7')");
    char sql[64];
    for (int n = 0; n < 1000; n++) {
        snprintf(sql, sizeof sql, "INSERT INTO t VALUES (%d)", n);
        run_sql(sql);
    }
    cr_assert_leq(number_of("SELECT sum(row_groups) FROM information_schema.partitions"), 70);
    expect_output("SELECT count(*), sum(n) FROM t WHERE n % 7 = 3", "143|71500");
    expect_error("INSERT INTO t VALUES (500)", "23505", "t_pkey");
}

Test(layout, loads_that_exceed_the_memory_are_arranged_all_the_same) {
    connection_reopen("a.winnow");
    run_sql("SET threads = 2; SET row_group_rows = 4096; SET memory_limit = '48MB';"
            "CREATE TABLE sorted WITH (sort_key = 'n') AS"
            "  SELECT i::bigint * 7919 % 1000003 AS n, i FROM generate_series(1, 1000002) g(i);"
            "CREATE TABLE parted WITH (partition_by = 'i % 1000', sort_key = 'i DESC') AS SELECT * FROM sorted");
    cr_assert_eq(groups_read("SELECT sum(i) FROM sorted WHERE n = 500000"), 1);
    expect_output("SELECT count(*), sum(row_count), max(row_groups) FROM information_schema.partitions",
                  "1000|1000002|1");
    expect_output("SELECT i FROM parted WHERE i % 1000 = 7 LIMIT 2", "999007\n998007");
    expect_output("SELECT sum(n), sum(i) FROM parted", "500002500003|500002500003");
    expect_output("SELECT count(*) FROM information_schema.tables", "2");
}

Test(layout, a_bloom_index_skips_blocks_for_values_lists_and_joins) {
    run_sql("SET row_group_rows = 512;"
            "CREATE TABLE t AS SELECT i * 7919 % 51200 * 2 AS n, 'key ' || i * 7919 % 51200 AS s FROM "
            "generate_series(1, 25600) g(i)");
    cr_assert_eq(groups_read("SELECT s FROM t WHERE n = 15838"), 50);
    run_sql(
        "CREATE INDEX by_both ON t USING bloom (n, s);"
        "INSERT INTO t SELECT i * 7919 % 51200 * 2, 'key ' || i * 7919 % 51200 FROM generate_series(25601, 51200) g(i);"
        "CREATE TABLE wanted AS VALUES (15838), (50000), (50001); SET runtime_filters = on;"
        "SET runtime_filter_wait_ms = 10000");
    cr_assert_leq(groups_read("SELECT s FROM t WHERE n = 15838"), 2);
    cr_assert_leq(groups_read("SELECT s FROM t WHERE n = 15839"), 1);
    cr_assert_leq(groups_read("SELECT n FROM t WHERE s IN ('key 25000', 'key 7919', 'key 3.5')"), 4);
    cr_assert_leq(groups_read("SELECT s FROM t JOIN wanted ON n = column1"), 4);
    expect_output("SELECT s FROM t JOIN wanted ON n = column1 ORDER BY n", "key 7919\nkey 25000");
    run_sql("DROP INDEX by_both");
    cr_assert_geq(groups_read("SELECT s FROM t WHERE n = 50001"), 99);
}

Test(layout, filters_come_unasked_only_where_they_help_and_are_small) {
    run_sql(
        "SET row_group_rows = 8192; CREATE TABLE t AS SELECT i AS sorted, i * 7919 % 100003 AS narrow, i % 50 AS dense,"
        "  md5(i::text)::uuid AS id, md5(i::text) AS token, 'we met ' || md5(i::text) || ' here' AS prose,"
        "  (i / 8192 * 1000 + i % 100) * 7919 % 1000003 AS tenant FROM generate_series(0, 32767) g(i)");
    expect_output("SELECT column_name, bloom_bytes * 5 <= size_bytes FROM information_schema.column_storage"
                  "  WHERE bloom_bytes > 0 ORDER BY ordinal_position",
                  "id|t\ntoken|t\ntenant|t");
    cr_assert_eq(groups_read("SELECT sorted FROM t WHERE id = md5('20000')::uuid"), 1);
    expect_output("SELECT column_name, encodings, clustering FROM information_schema.column_storage"
                  "  WHERE column_name IN ('sorted', 'dense', 'token') ORDER BY 1",
                  "dense|packed|0\nsorted|packed|1\ntoken|zstd text|0");
}

static void expect_same_rows(void) {
    EXPECT_OK(winnow_check(test_db, NULL, NULL, &test_err));
    expect_output("SELECT count(*), sum(n) FROM t", "12000|120008000");
    expect_output("SELECT partition_name, row_count FROM information_schema.partitions", "t_odd|4000\nt_rest|8000");
    cr_assert_leq(groups_read("SELECT n FROM t WHERE note = md5('1')"), 2);
    expect_output("SELECT n FROM t WHERE note = md5('1')", "7919");
}

Test(layout, lasts_through_reopening_vacuum_and_backup) {
    connection_reopen("a.winnow");
    make_residues();
    run_sql("CREATE INDEX ON t USING bloom (note); CREATE UNIQUE INDEX ON t (n); ALTER TABLE t SET (sort_key = 'n');"
            "DROP TABLE t_even; DELETE FROM t WHERE n % 10 = 5; UPDATE t SET n = n WHERE n < 300");
    connection_reopen("a.winnow");
    expect_same_rows();
    EXPECT_OK(winnow_backup(test_db, "copy.winnow", &test_err));
    run_sql("VACUUM");
    expect_same_rows();
    connection_reopen("copy.winnow");
    expect_same_rows();
    expect_error("INSERT INTO t VALUES (7919)", "23505", "t_n_idx");
    run_sql("INSERT INTO t VALUES (10); CLUSTER t");
    expect_output("SELECT n FROM t_rest LIMIT 5", "6\n7\n8\n9\n10");
}

Test(layout, copy_routes_and_sorts) {
    FILE *file = fopen("rows.csv", "w");
    cr_assert(file);
    for (int i = 0; i < 5000; i++) fprintf(file, "%d,%s\n", i * 7919 % 5000, i % 3 ? "x" : "");
    fclose(file);
    run_sql("SET row_group_rows = 256; SET threads = 3;"
            "CREATE TABLE t (n integer, s text) PARTITION BY RANGE (n) WITH (sort_key = 'n DESC');"
            "CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (4999)");
    expect_error("COPY t FROM 'rows.csv' (FORMAT csv)", "23514",
                 "no partition of relation \"t\" found for row: (n)=(4999)");
    run_sql("CREATE TABLE high PARTITION OF t DEFAULT");
    expect_error("COPY low FROM 'rows.csv' (FORMAT csv)", "23514", "violates partition constraint");
    expect_output("COPY t FROM 'rows.csv' (FORMAT csv)", "COPY 5000");
    expect_output("SELECT n FROM t LIMIT 2", "4998\n4997");
    expect_output("SELECT count(*), count(s), (SELECT count(*) FROM high) FROM t", "5000|3333|1");
    cr_assert_eq(groups_read("SELECT s FROM t WHERE n = 1234"), 1);
}

Test(layout, a_damaged_filter_hides_no_row) {
    connection_reopen("a.winnow");
    run_sql("CREATE TABLE t AS SELECT i::bigint * 7919 % 1000003 AS n FROM generate_series(1, 200000) g(i)");
    run_sql("VACUUM");
    const long start = file_bytes("a.winnow");
    run_sql("CREATE INDEX ON t USING bloom (n)");
    connection_reopen(NULL);
    FILE *file = fopen("a.winnow", "r+");
    cr_assert(file);
    static const char zeros[100000];
    fseek(file, start + 16384, SEEK_SET);
    fwrite(zeros, 1, sizeof zeros, file);
    fclose(file);
    connection_reopen("a.winnow");
    char sql[64];
    for (long i = 1; i <= 200000; i += 5000) {
        snprintf(sql, sizeof sql, "SELECT count(*) FROM t WHERE n = %ld", i * 7919 % 1000003);
        expect_output(sql, "1");
    }
    EXPECT_STATE(winnow_check(test_db, NULL, NULL, &test_err), "XX001");
}
