/* Work that is many times the memory limit gives the answers that it gives in memory, and fails cleanly without disk.
 */
#include "tests/engine/connection.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void set_up(void) {
    connection_set_up();
    connection_reopen("spill.winnow");
    run_sql("SET jit = off; SET row_group_rows = 4096;"
            "CREATE TABLE t AS SELECT i, i * 2654435761 % 1000003 AS k, i % 5 AS few, md5(i::text) AS s,"
            "  CASE WHEN i % 3 = 0 THEN 7 WHEN i % 11 > 0 THEN i END AS skewed, (i % 1000)::float8 / 7 AS f,"
            "  i * 100000000000000000000::decimal(38,0) AS wide, 'kind ' || i % 9 AS kind"
            "  FROM generate_series(1::bigint, 120000) AS g(i)");
    cr_assert_eq(mkdir("temp", 0700), 0);
    run_sql("SET temp_directory = 'temp'");
}

static void tear_down(void) {
    cr_expect_eq(rmdir("temp"), 0, "a temporary file was left");
    connection_tear_down();
}

TestSuite(spill, .init = set_up, .fini = tear_down);

static const char *const queries[] = {
    "SELECT md5(string_agg(s, '')) FROM (SELECT s FROM t ORDER BY skewed DESC, s) x",
    "SELECT i, s, wide, kind FROM t ORDER BY f, s OFFSET 100000 LIMIT 3",
    "SELECT count(*), sum(i), max(s) FROM (SELECT i, s FROM t ORDER BY few OFFSET 0 FETCH FIRST 70000 ROWS WITH TIES) "
    "x",
    "SELECT sum(i * (n % 7)) FROM (SELECT i, row_number() OVER (ORDER BY s) AS n FROM t) x",
    "SELECT sum(i * n), min(p) FROM (SELECT i, rank() OVER w AS n, lag(s) OVER w AS p FROM t"
    "  WINDOW w AS (PARTITION BY skewed ORDER BY s)) x",
    "SELECT count(*), sum(n), max(s) FROM (SELECT s, kind, count(*) AS n FROM t GROUP BY 1, 2) x",
    "SELECT count(*), max(m) FROM (SELECT wide, max(s) AS m FROM t GROUP BY 1) x",
    "SELECT count(DISTINCT s), count(DISTINCT wide) FROM t",
    "SELECT count(*), max(a.s), min(b.s), max(b.kind) FROM t a LEFT JOIN t b ON a.k = b.skewed",
    "SELECT count(*), sum(b.i), max(b.s) FROM t a LEFT JOIN t b ON a.s = b.s AND a.f = b.f",
    "SELECT count(*), count(a.s), count(b.s), max(a.kind) FROM t a FULL JOIN t b ON a.k = b.skewed",
    "SELECT count(*) FILTER (WHERE m), count(*) FILTER (WHERE NOT m), count(m) FROM"
    "  (SELECT s IN (SELECT CASE WHEN i <> 77 THEN md5((i * 2)::text) END FROM t) AS m FROM t) x",
    "WITH c AS MATERIALIZED (SELECT * FROM t) SELECT max(s), sum(skewed), (SELECT min(s) FROM c) FROM c",
};

Test(spill, answers_as_in_memory) {
    for (size_t i = 0; i < sizeof queries / sizeof *queries; i++) {
        run_sql("RESET memory_limit");
        char *expected = strdup(output_of(queries[i]));
        run_sql("SET memory_limit = '4MB'");
        expect_output(queries[i], expected);
        free(expected);
        char explain[512];
        snprintf(explain, sizeof explain, "EXPLAIN (ANALYZE, FORMAT json) %s", queries[i]);
        cr_assert(strstr(output_of(explain), "Bytes Spilled"), "did not spill: %s", queries[i]);
    }
}

Test(spill, a_spilled_build_still_filters_the_scan) {
    run_sql("SET operator_memory_limit = '64kB'; SET runtime_filters = on");
    const char *plan =
        output_of("EXPLAIN (ANALYZE, FORMAT json) SELECT max(a.s), max(b.s) FROM t a JOIN t b ON a.s = b.s"
                  " WHERE b.i <= 12000");
    static const char label[] = "\"Rows Removed By Runtime Filters\":";
    cr_assert(strstr(plan, "\"Spilled\": true") && strstr(plan, label), "%s", plan);
    cr_assert_gt(strtol(strstr(plan, label) + sizeof label - 1, NULL, 10), 90000, "%s", plan);
}

static size_t open_file_count(void) {
    size_t count = 0;
    DIR *descriptors = opendir("/proc/self/fd");
    cr_assert_not_null(descriptors);
    while (readdir(descriptors)) count++;
    closedir(descriptors);
    return count;
}

Test(spill, a_full_disk_is_an_error_that_leaks_nothing) {
    const size_t files_before = open_file_count();
    run_sql("SET operator_memory_limit = '256kB'; SET temp_file_limit = '100kB'");
    for (size_t i = 0; i < sizeof queries / sizeof *queries; i++) expect_error(queries[i], "53400", "temp_file_limit");
    cr_assert_eq(open_file_count(), files_before);
    run_sql("RESET temp_file_limit");
    expect_output("SELECT count(DISTINCT s) FROM t", "120000");
}

Test(spill, what_cannot_fit_names_its_operator) {
    run_sql("SET memory_limit = '8MB'");
    expect_error("WITH RECURSIVE r(n, s) AS (SELECT 1, 'x' UNION ALL SELECT n + 1, repeat('x', 5000) FROM r) SELECT "
                 "max(s) FROM r",
                 "53200", "a recursive query needs more than memory_limit (8MB)");
    expect_output("SELECT count(*) FROM t", "120000");
}

Test(spill, a_large_constant_counts_against_the_limit) {
    static const char query[] = "SELECT length(repeat('x', 20000000))";
    run_sql("SET memory_limit = '16MB'; SET temp_file_limit = 0");
    expect_error(query, "53200", "memory_limit (16MB) allows, and temp_directory or temp_file_limit has no room");
    run_sql("RESET temp_file_limit");
    expect_output(query, "20000000");
}

Test(spill, the_directory_must_exist_and_obeys_file_access) {
    expect_error("SET temp_directory = 'missing'", "22023", "a directory that exists");
    run_sql("SET file_access = off");
    expect_error("SET temp_directory = '.'", "42501", "file_access");
    run_sql("RESET ALL");
    expect_output("SHOW temp_directory", "temp");
}

Test(spill, a_sorted_or_partitioned_load_finishes_when_its_row_groups_barely_fit) {
    run_sql("SET row_group_rows = 65536; SET threads = 2; SET memory_limit = '24MB';"
            "CREATE TABLE sorted WITH (sort_key = 's') AS TABLE t;"
            "CREATE TABLE parted WITH (partition_by = 'kind') AS TABLE t");
    expect_output("SELECT (SELECT sum(i) FROM sorted), (SELECT sum(i) FROM parted)", "7200060000|7200060000");
}

Test(spill, returned_rows_wait_on_disk) {
    static const char *const changes[] = {"INSERT INTO t SELECT * FROM t", "UPDATE t SET f = 0", "DELETE FROM t"};
    for (size_t i = 0; i < sizeof changes / sizeof *changes; i++) {
        char change[128];
        char *expected = strdup(output_of("SELECT i, skewed, s, kind, wide FROM t"));
        snprintf(change, sizeof change, "%s RETURNING i, skewed, s, kind, wide", changes[i]);
        run_sql("SET memory_limit = '8MB'; SET temp_file_limit = '1MB'; SET operator_memory_limit = '256kB'");
        expect_error(change, "53400", "temp_file_limit");
        run_sql("RESET temp_file_limit; BEGIN");
        cr_assert(strcmp(output_of(change), expected) == 0, "%s", change);
        run_sql("ROLLBACK");
        free(expected);
    }
}

#define LONG_TEXTS \
    "SELECT i, CASE WHEN i % 9 > 0 THEN repeat(md5(i::text), 200) END AS s FROM generate_series(1, 4000) g(i)"

static void expect_long_texts(const char *table) {
    char query[256];
    snprintf(query, sizeof query,
             "SELECT count(*) FROM (SELECT *, row_number() OVER () AS n FROM %s) x WHERE n = i AND"
             " s IS NOT DISTINCT FROM CASE WHEN i %% 9 > 0 THEN repeat(md5(i::text), 200) END",
             table);
    expect_output(query, "4000");
}

Test(spill, a_block_larger_than_the_limit_can_be_read_and_rewritten) {
    run_sql("SET row_group_rows = 65536; CREATE TABLE documents AS " LONG_TEXTS "; SET memory_limit = '16MB'");
    expect_long_texts("documents");
    run_sql("COPY documents TO 'documents.parquet'; UPDATE documents SET s = s || ''");
    expect_long_texts("'documents.parquet'");
    expect_long_texts("documents");
}

Test(spill, long_texts_make_row_groups_that_fit_the_limit) {
    run_sql("SET row_group_rows = 65536; SET threads = 1; SET memory_limit = '16MB';"
            "CREATE TABLE documents (i integer PRIMARY KEY, s text); INSERT INTO documents " LONG_TEXTS);
    expect_long_texts("documents");
    run_sql("SET temp_file_limit = '1kB'");
    expect_output("SELECT sum(length(s)) FROM documents", "22758400");
    expect_output("SELECT left(s, 32) = md5('3001') FROM documents WHERE i = 3001", "t");
    EXPECT_OK(winnow_check(test_db, NULL, NULL, &test_err));
}

Test(spill, a_union_frees_each_branch_when_it_has_ended) {
    char *query;
    size_t size;
    FILE *text = open_memstream(&query, &size);
    fputs("SELECT sum(n) FROM (SELECT 0 AS n", text);
    for (int i = 1; i <= 1000; i++) fprintf(text, " UNION ALL SELECT max(i) FROM t WHERE i <= %d GROUP BY i < 0", i);
    fputs(") x", text);
    fclose(text);
    run_sql("SET memory_limit = '8MB'; SET temp_file_limit = '1kB'");
    expect_output(query, "500500");
    free(query);
}
