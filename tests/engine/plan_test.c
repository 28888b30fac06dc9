/* The shapes of the plans that the optimizer chooses, as EXPLAIN reports them. */
#include "winnow.h"

#include <cjson/cJSON.h>
#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static winnow_db *db;
static winnow_conn *conn;

static void run(const char *sql) {
    winnow_error err;
    cr_assert_eq(winnow_run(conn, sql, &err), WINNOW_OK, "%s", err.message);
}

static void create_tables(void) {
    winnow_error err;
    cr_assert_eq(winnow_open(NULL, &db, &err), WINNOW_OK);
    cr_assert_eq(winnow_connect(db, &conn, &err), WINNOW_OK);
    run("CREATE TABLE regions AS SELECT i AS id, 'r' || i AS name FROM generate_series(0, 19) g(i);"
        "CREATE TABLE shops AS SELECT i AS id, i % 20 AS region, i % 100 AS size FROM generate_series(0, 4999) g(i);"
        "CREATE TABLE sales AS SELECT i AS id, i * 7 % 5000 AS shop, i % 50 AS amount, i % 50 + 1 AS price "
        "FROM generate_series(0, 199999) g(i)");
}

static void close_database(void) {
    winnow_disconnect(conn);
    winnow_close(db);
}

TestSuite(plan, .init = create_tables, .fini = close_database);

static cJSON *explain(const char *query) {
    char sql[8192];
    snprintf(sql, sizeof sql, "EXPLAIN (FORMAT json) %s", query);
    winnow_error err;
    winnow_stmt *stmt;
    const winnow_batch *batch;
    winnow_text text;
    cr_assert_eq(winnow_prepare(conn, sql, &stmt, &err), WINNOW_OK, "%s", err.message);
    cr_assert_eq(winnow_execute(stmt, &err), WINNOW_OK, "%s", err.message);
    char *json;
    size_t size;
    FILE *out = open_memstream(&json, &size);
    while (winnow_fetch(stmt, &batch, &err) == WINNOW_OK && batch) {
        for (uint32_t row = 0; row < batch->row_count; row++) {
            cr_assert_eq(winnow_format(stmt, 0, row, &text, &err), WINNOW_OK);
            fwrite(text.data, 1, text.size, out);
        }
    }
    fclose(out);
    cJSON *report = cJSON_Parse(json);
    free(json);
    winnow_finalize(stmt);
    cr_assert_not_null(report);
    return report;
}

static const cJSON *top_node(const cJSON *report) { return cJSON_GetObjectItem(report, "Plan"); }

/* Leaves projections out. A scan is its table, with ? for predicates and one * for each chosen runtime filter. */
static void write_outline(FILE *out, const cJSON *node) {
    const char *type = cJSON_GetStringValue(cJSON_GetObjectItem(node, "Node Type"));
    const char *table = cJSON_GetStringValue(cJSON_GetObjectItem(node, "Table"));
    const cJSON *inputs = cJSON_GetObjectItem(node, "Plans");
    if (strcmp(type, "Project") == 0) {
        write_outline(out, inputs->child);
        return;
    }
    fprintf(out, "%s%s", table ? table : type, cJSON_HasObjectItem(node, "Filter") ? "?" : "");
    for (int n = cJSON_GetArraySize(cJSON_GetObjectItem(node, "Runtime Filters")); n > 0; n--) fputc('*', out);
    for (const cJSON *input = inputs ? inputs->child : NULL; input; input = input->next) {
        fputs(input == inputs->child ? "(" : ", ", out);
        write_outline(out, input);
        if (!input->next) fputc(')', out);
    }
}

static void outline_of(const char *query, char *outline, size_t size) {
    cJSON *report = explain(query);
    FILE *out = fmemopen(outline, size, "w");
    write_outline(out, top_node(report));
    fclose(out);
    cJSON_Delete(report);
}

static void expect_plan(const char *query, const char *expected) {
    char outline[4096];
    outline_of(query, outline, sizeof outline);
    cr_expect_str_eq(outline, expected, "%s\ngives %s", query, outline);
}

static double number_at_top(const char *query, const char *label) {
    cJSON *report = explain(query);
    const cJSON *item = cJSON_GetObjectItem(top_node(report), label);
    const double number = cJSON_IsArray(item) ? cJSON_GetArraySize(item) : cJSON_GetNumberValue(item);
    cJSON_Delete(report);
    return number;
}

static const char chain[] = "SELECT amount, size FROM regions r, sales s, shops h "
                            "WHERE s.shop = h.id AND h.region = r.id AND r.name = 'r3'";

Test(plan, filters_travel_along_a_chain) { expect_plan(chain, "Inner Join(sales*, Inner Join(shops*, regions?))"); }

Test(plan, filters_follow_their_setting) {
    const char *unselective = "SELECT amount, size FROM sales s JOIN shops h ON s.shop = h.id";
    expect_plan(unselective, "Inner Join(sales, shops)");
    run("SET runtime_filters = on");
    expect_plan(unselective, "Inner Join(sales*, shops)");
    run("SET runtime_filters = forced");
    expect_plan(unselective, "Inner Join(sales*, shops*(sales))");
    run("SET runtime_filters = off");
    expect_plan(chain, "Inner Join(sales, Inner Join(shops, regions?))");
}

Test(plan, disabled_ordering_keeps_the_written_sides) {
    run("SET disabled_rules = 'order_joins'");
    expect_plan("SELECT amount, size FROM shops h JOIN sales s ON s.shop = h.id", "Inner Join(shops, sales)");
}

Test(plan, a_small_preserved_side_is_built) {
    expect_plan("SELECT id FROM shops h WHERE size = 1 AND EXISTS (SELECT FROM sales WHERE shop = h.id)",
                "Right Semi Join(sales*, shops?)");
    expect_plan("SELECT id FROM shops WHERE size = 1 AND id NOT IN (SELECT shop FROM sales)",
                "Right Anti Join(sales*, shops?)");
    expect_plan("SELECT amount FROM shops h LEFT JOIN sales ON shop = h.id WHERE size = 1",
                "Right Join(sales*, shops?)");
}

Test(plan, a_filter_reaches_into_a_decorrelated_aggregate) {
    expect_plan("SELECT id FROM shops h WHERE size = 1 AND region < (SELECT max(amount) FROM sales WHERE shop = h.id)",
                "Inner Join(Aggregate(sales*), shops?)");
}

Test(plan, a_filter_stops_at_a_limit) {
    run("SET runtime_filters = on");
    expect_plan("SELECT 1 FROM (SELECT shop FROM sales LIMIT 100000) s JOIN shops h ON shop = h.id WHERE size = 1",
                "Inner Join(Limit(sales), shops?)");
}

Test(plan, an_or_gives_a_key_and_predicates) {
    expect_plan("SELECT 1 FROM sales s, shops h "
                "WHERE (shop = h.id AND amount = 1 AND size = 1) OR (shop = h.id AND amount = 2 AND size = 2)",
                "Inner Join(sales?*, shops?)");
}

Test(plan, an_inequality_is_decorrelated_by_a_domain) {
    char outline[4096];
    outline_of("SELECT (SELECT count(*) FROM shops WHERE size < r.id) FROM regions r", outline, sizeof outline);
    cr_expect_null(strstr(outline, "Apply"), "%s", outline);
}

Test(plan, many_values_are_swept_and_few_are_not) {
    char outline[4096];
    outline_of("SELECT (SELECT sum(amount) FROM sales WHERE id < s.id) FROM sales s", outline, sizeof outline);
    cr_expect(strstr(outline, "Window"), "%s", outline);
    outline_of("SELECT (SELECT sum(amount) FROM sales WHERE id < s.id) FROM sales s WHERE id = 7", outline,
               sizeof outline);
    cr_expect_null(strstr(outline, "Window"), "%s", outline);
}

Test(plan, a_filtered_subquery_with_many_partners_is_grouped) {
    static const char *const tests[] = {"nullif(amount, 3) NOT IN", "amount > ALL"};
    for (size_t i = 0; i < 2; i++) {
        char sql[256];
        char outline[4096];
        snprintf(sql, sizeof sql,
                 "SELECT id FROM sales WHERE %s (SELECT size FROM shops WHERE region = price AND id > 5)", tests[i]);
        outline_of(sql, outline, sizeof outline);
        cr_expect(strstr(outline, "Aggregate"), "%s", outline);
    }
}

Test(plan, aggregates_move_and_split) {
    expect_plan("SELECT h.id, count(amount) FROM shops h LEFT JOIN sales ON shop = h.id GROUP BY h.id",
                "Left Join(shops, Aggregate(sales))");
    expect_plan("SELECT h.id, r.name, sum(amount) FROM sales, shops h, regions r "
                "WHERE shop = h.id AND region = r.id AND size = 1 GROUP BY h.id, r.name",
                "Inner Join(Aggregate(sales*), Inner Join(shops?, regions))");
    expect_plan("SELECT size, count(amount) FROM shops LEFT JOIN sales ON shop = size GROUP BY size",
                "Aggregate(Right Join(Aggregate(sales*), shops))");
    expect_plan("SELECT count(DISTINCT shop), count(DISTINCT price) FROM sales",
                "Inner Join(Aggregate(Aggregate(sales)), Aggregate(Aggregate(sales)))");
    expect_plan("SELECT count(DISTINCT shop) FROM sales", "Aggregate(Aggregate(sales))");
    cr_expect_eq(number_at_top("SELECT sum(amount), sum(amount), count(price), count(*) FROM sales", "Aggregates"), 2);
}

Test(plan, aggregates_and_limits_enter_unions) {
    expect_plan("SELECT k, count(*) FROM (SELECT amount AS k FROM sales UNION ALL SELECT size FROM shops) u GROUP BY k",
                "Aggregate(Union All(Aggregate(sales), Aggregate(shops)))");
    expect_plan("SELECT id FROM sales UNION SELECT id FROM shops", "Aggregate(Union All(sales, shops))");
    expect_plan("SELECT id FROM sales UNION ALL SELECT id FROM shops ORDER BY 1 LIMIT 3",
                "Limit(Sort(Union All(Limit(Sort(sales)), Limit(Sort(shops)))))");
}

Test(plan, an_unread_left_join_to_a_key_is_removed) {
    expect_plan("SELECT amount FROM sales LEFT JOIN shops h ON shop = h.id", "sales");
}

Test(plan, correlated_predicates_are_estimated_together) {
    cr_expect_float_eq(number_at_top("SELECT id FROM sales WHERE amount < 5 AND price < 6", "Estimated Rows"), 20000,
                       5000);
    cr_expect_lt(number_at_top("SELECT amount FROM sales WHERE id = 77", "Estimated Rows"), 5);
}

Test(plan, more_tables_than_a_graph_holds_are_all_joined_by_keys) {
    enum { TABLES = 70 };
    char query[8000];
    FILE *out = fmemopen(query, sizeof query, "w");
    fputs("SELECT t0.name FROM regions t0", out);
    for (int i = 1; i < TABLES; i++) fprintf(out, ", regions t%d", i);
    for (int i = 1; i < TABLES; i++) fprintf(out, " %s t%d.id = t%d.id", i == 1 ? "WHERE" : "AND", i - 1, i);
    fclose(out);
    cr_expect_eq(number_at_top(query, "Estimated Rows"), 20);
}
