/* Results that are still being made: what the connection may do meanwhile, cancellation, progress and forks. */
#include "tests/engine/connection.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(streaming, .init = connection_set_up, .fini = connection_tear_down, .timeout = 120);

#define ENDLESS "generate_series(1, 1000000000000) g(i)"

enum { ROW_COUNT = 200000 };

/* The limit makes pieces small. */
static void create_table(void) {
    run_sql("SET memory_limit = '32MB'; SET threads = 2; SET row_group_rows = 4096");
    run_sql("CREATE TABLE t AS SELECT i, 'n' || i % 7 AS name FROM generate_series(1, 200000) g(i)");
}

typedef struct {
    winnow_stmt *stmt;
    const winnow_batch *batch;
    int32_t rows_seen;
} reading;

static reading start(const char *sql) {
    reading started = {0};
    EXPECT_OK(winnow_prepare(test_conn, sql, &started.stmt, &test_err));
    EXPECT_OK(winnow_execute(started.stmt, &test_err));
    EXPECT_OK(winnow_fetch(started.stmt, &started.batch, &test_err));
    return started;
}

static winnow_status read_rest(reading *rows) {
    winnow_status status = WINNOW_OK;
    while (status == WINNOW_OK && rows->batch) status = winnow_fetch(rows->stmt, &rows->batch, &test_err);
    winnow_finalize(rows->stmt);
    return status;
}

/* Includes the batch that was fetched before whatever has happened since. */
static void expect_whole_table(reading *rows) {
    while (rows->batch) {
        const int32_t *numbers = rows->batch->columns[0].values;
        const winnow_text *names = rows->batch->columns[1].values;
        bool is_right = true;
        for (uint32_t row = 0; row < rows->batch->row_count; row++)
            is_right &= numbers[row] == ++rows->rows_seen && names[row].data[1] == '0' + numbers[row] % 7;
        cr_assert(is_right, "before row %d", rows->rows_seen);
        EXPECT_OK(winnow_fetch(rows->stmt, &rows->batch, &test_err));
    }
    cr_assert_eq(rows->rows_seen, ROW_COUNT);
    cr_assert_str_eq(winnow_command_tag(rows->stmt), "SELECT 200000");
    winnow_finalize(rows->stmt);
}

Test(streaming, rows_stay_right_whatever_the_connection_does) {
    static const char *const befores[] = {"", "BEGIN", "BEGIN; SELECT 1 FROM t LIMIT 1", "BEGIN; UPDATE t SET i = i"};
    static const char *const afters[] = {"ROLLBACK", "DELETE FROM t; COMMIT", "SELECT 1 / 0", "SELEC",
                                         "SET threads = 5"};
    for (size_t before = 0; before < sizeof befores / sizeof *befores; before++) {
        for (size_t after = 0; after < sizeof afters / sizeof *afters; after++) {
            unlink("t.db");
            connection_reopen(after % 2 ? "t.db" : NULL);
            create_table();
            run_sql(befores[before]);
            reading rows = start("SELECT * FROM t");
            cr_assert_str_neq(winnow_command_tag(rows.stmt), "SELECT 200000");
            (void)winnow_run(test_conn, afters[after], &test_err);
            run_sql("ROLLBACK; CREATE OR REPLACE TABLE t AS SELECT -i FROM generate_series(1, 200000) g(i); VACUUM");
            expect_whole_table(&rows);
        }
    }
}

Test(streaming, a_transaction_ends_without_finishing_its_queries) {
    run_sql("SET memory_limit = '32MB'; BEGIN");
    reading rows = start("SELECT i FROM " ENDLESS);
    run_sql("CREATE TABLE t (i integer); COMMIT");
    for (int batch = 0; batch < 5000; batch++) EXPECT_OK(winnow_fetch(rows.stmt, &rows.batch, &test_err));
    winnow_finalize(rows.stmt);
}

Test(streaming, a_late_error_aborts_only_its_own_transaction) {
    create_table();
    run_sql("BEGIN");
    reading first = start("SELECT 1 / (i - 199999), name FROM t");
    run_sql("COMMIT; BEGIN");
    reading second = start("SELECT 1 / (i - 199999), name FROM t");
    EXPECT_STATE(read_rest(&first), "22012");
    run_sql("SELECT 1");
    EXPECT_STATE(read_rest(&second), "22012");
    expect_error("SELECT 1", "25P02", "aborted");
    run_sql("ROLLBACK");
    EXPECT_STATE(winnow_run(test_conn, "SELECT 1 / (i - 199999), name FROM t", &test_err), "22012");
}

Test(streaming, binding_anew_does_not_disturb_the_rows) {
    create_table();
    reading rows = {0};
    EXPECT_OK(winnow_prepare(test_conn, "SELECT i, $1 || i % 7 FROM t", &rows.stmt, &test_err));
    EXPECT_OK(winnow_bind_text(rows.stmt, 1, (winnow_text){"n", 1}, &test_err));
    EXPECT_OK(winnow_execute(rows.stmt, &test_err));
    EXPECT_OK(winnow_bind_text(rows.stmt, 1, (winnow_text){"other", 5}, &test_err));
    EXPECT_OK(winnow_fetch(rows.stmt, &rows.batch, &test_err));
    expect_whole_table(&rows);
}

Test(streaming, handles_are_released_in_any_order) {
    create_table();
    run_sql("BEGIN; UPDATE t SET i = i");
    reading rows = start("SELECT * FROM t");
    winnow_close(test_db);
    winnow_disconnect(test_conn);
    test_db = NULL, test_conn = NULL;
    cr_assert_eq(((const winnow_text *)rows.batch->columns[1].values)[0].data[1], '1');
    EXPECT_STATE(read_rest(&rows), "08003");
}

Test(streaming, inserts_need_far_less_memory_than_their_rows) {
    connection_reopen("t.db");
    run_sql("SET memory_limit = '32MB'; SET threads = 2");
    expect_output("CREATE TABLE t AS SELECT i, i * 0.5::float8 AS half FROM generate_series(1, 3000000::bigint) g(i)",
                  "SELECT 3000000");
    expect_output("INSERT INTO t SELECT -i, NULL FROM t", "INSERT 0 3000000");
    expect_output("SELECT count(*), count(half), sum(i), sum(half) FROM t", "6000000|3000000|0|2250000750000");
    run_sql("CREATE TABLE parent (i bigint PRIMARY KEY); INSERT INTO parent VALUES (0);"
            "CREATE TABLE child (id serial, i bigint REFERENCES parent)");
    expect_error("INSERT INTO child (i) SELECT (i = 5)::integer FROM generate_series(1, 200000) g(i)", "23503",
                 "child");
    run_sql("INSERT INTO child (i) SELECT 0 FROM generate_series(1, 200000)");
    expect_output("INSERT INTO child (i) VALUES (0) RETURNING id", "200001");
}

/* Each would run for far longer than the test may. */
static const char *const endless_statements[] = {
    "SELECT count(*) FROM " ENDLESS " WHERE i % 7 = 9",
    "SELECT i FROM " ENDLESS,
    "SELECT count(*) FROM t a, t b, t c WHERE a.i + b.i + c.i = 0",
    "WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT n FROM r) SELECT count(*) FROM r",
    "SELECT count(*) FROM t WHERE repeat('a', 22) || '!' || i ~ '^(a|a)*$'",
    "SELECT repeat('ab', 1000000) ~ '(a|b)[ab]*[cd]'",
    "SELECT count(*) FROM generate_series(timestamp '2001-01-30', '2002-01-01', interval '1 month -29 days')",
    "INSERT INTO t SELECT 1, 'x' FROM " ENDLESS,
    "CREATE TABLE u AS SELECT 1 FROM " ENDLESS,
};

Test(streaming, a_timeout_stops_every_kind_of_statement) {
    run_sql("CREATE TABLE t AS SELECT i, 'n' AS name FROM generate_series(1, 200000) g(i)");
    for (size_t i = 0; i < sizeof endless_statements / sizeof *endless_statements; i++) {
        run_sql("SET statement_timeout = '30ms'");
        EXPECT_STATE(winnow_run(test_conn, endless_statements[i], &test_err), "57014");
        cr_assert_str_eq(test_err.message, "canceling statement due to statement timeout");
    }
    run_sql("RESET statement_timeout");
    expect_output("SELECT count(*) FROM t", "200000");
}

/* PostgreSQL answers false. It takes seconds to reach the limit, and so is not in a script that every mode runs. */
Test(streaming, a_search_that_backtracks_without_end_stops_by_itself) {
    expect_error("SELECT repeat('a', 60) || '!' ~ '^(a|aa)+$'", "2201B", "regular expression");
}

Test(streaming, time_between_fetches_does_not_count) {
    run_sql("SET statement_timeout = '500ms'");
    reading rows = start("SELECT i FROM " ENDLESS);
    usleep(550000);
    EXPECT_OK(winnow_fetch(rows.stmt, &rows.batch, &test_err));
    winnow_cancel(test_conn);
    EXPECT_STATE(read_rest(&rows), "57014");
    expect_output("SELECT 1", "1");
}

static void cancel_on_signal(int number) {
    (void)number;
    winnow_cancel(test_conn); // NOLINT(bugprone-signal-handler,cert-msc54-cpp,cert-sig30-c): it is made for this
}

Test(streaming, a_signal_handler_cancels_a_wait_for_the_writer) {
    winnow_conn *writer;
    EXPECT_OK(winnow_connect(test_db, &writer, &test_err));
    EXPECT_OK(winnow_run(writer, "BEGIN; CREATE TABLE t (i integer)", &test_err));
    run_sql("SET lock_timeout = 0");
    signal(SIGALRM, cancel_on_signal);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL);
    EXPECT_STATE(winnow_run(test_conn, "CREATE TABLE u (i integer)", &test_err), "57014");
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    cr_assert_str_eq(test_err.message, "canceling statement due to user request");
    winnow_disconnect(writer);
}

Test(streaming, progress_follows_the_scan) {
    create_table();
    reading rows = start("SELECT * FROM t");
    const winnow_progress early = winnow_get_progress(test_conn);
    cr_assert(early.done > 0 && early.done < early.total);
    expect_whole_table(&rows);
    const winnow_progress late = winnow_get_progress(test_conn);
    cr_assert(late.total == early.total && late.done > late.total * 99 / 100);
}

Test(streaming, file_access_cannot_be_turned_back_on) {
    run_sql("CREATE TABLE t (i integer); SET file_access = off; RESET ALL");
    expect_error("SET file_access = on", "42501", "file_access");
    expect_error("RESET file_access", "42501", "file_access");
    expect_error("COPY t FROM '/dev/null'", "42501", "");
    expect_error("COPY t TO 'out.csv'", "42501", "");
    expect_error("SELECT * FROM 'in.parquet'", "42501", "");
}

static atomic_bool is_done;

/* Starts workers, LLVM and PCRE2's compiler from nothing. */
static bool run_compiled_join(void) {
    winnow_db *db = NULL;
    winnow_conn *conn = NULL;
    winnow_error err;
    const bool failed =
        winnow_open(NULL, &db, &err) || winnow_connect(db, &conn, &err) ||
        winnow_run(conn,
                   "SET jit = on; SET threads = 2; SELECT sum(a.i) FROM generate_series(1, 200000) a(i) "
                   "JOIN generate_series(1, 9) b(i) ON a.i % 7 = b.i WHERE b.i::text ~ '[1-5]'",
                   &err);
    winnow_disconnect(conn);
    winnow_close(db);
    return !failed;
}

static void *keep_compiling(void *succeeded) {
    while (!is_done) *(bool *)succeeded &= run_compiled_join();
    return NULL;
}

/* AddressSanitizer's own allocator can be copied while it is locked. */
Test(streaming, a_forked_child_opens_a_database_while_the_parent_compiles,
     .disabled = __has_feature(address_sanitizer)) {
    bool succeeded = true;
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, keep_compiling, &succeeded), 0);
    for (useconds_t delay = 0; delay < 16000; delay += 2000) {
        usleep(delay);
        const pid_t child = fork();
        if (child == 0) {
            alarm(60);
            _exit(!run_compiled_join());
        }
        int status;
        cr_assert(waitpid(child, &status, 0) == child && status == 0);
    }
    is_done = true;
    pthread_join(thread, NULL);
    cr_assert(succeeded);
}
