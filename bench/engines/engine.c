/* The part of a session that is the same for every engine. */
#include "bench/engines/engine.h"

#include "tools/quoting.h"

void bench_sql_add_literal(buffer *sql, const char *text, size_t size) {
    buffer_add_string(sql, "'");
    buffer_add_doubling(sql, text, size, '\'');
    buffer_add_string(sql, "'");
}

winnow_status bench_session_query(bench_session *session, const char *sql, bench_answer *answer, double *seconds,
                                  winnow_error *err) {
    double unwanted;
    return session->engine->query(session, sql, answer, seconds ? seconds : &unwanted, err);
}

winnow_status bench_session_run(bench_session *session, const char *sql, winnow_error *err) {
    BENCH_LOCAL_ANSWER(unwanted);
    return bench_session_query(session, sql, &unwanted, NULL, err);
}

winnow_status bench_session_checkpoint(bench_session *session, winnow_error *err) {
    const char *sql = session->engine->checkpoint_sql;
    return sql ? bench_session_run(session, sql, err) : WINNOW_OK;
}

winnow_status bench_session_apply_mode(bench_session *session, const char *mode, winnow_error *err) {
    for (const char *name = mode;;) {
        const char *equals = name + strcspn(name, "=,"), *end = strchrnul(equals, ',');
        if (*equals != '=' || equals == name)
            return BENCH_FAIL(err, "mode \"%s\" is not like jit=off,runtime_filters=off", mode);
        BENCH_LOCAL_BUFFER(sql);
        buffer_format(&sql, "SET %.*s = ", (int)(equals - name), name);
        bench_sql_add_literal(&sql, equals + 1, (size_t)(end - equals - 1));
        if (bench_session_run(session, sql.data, err) != WINNOW_OK) return BENCH_FAIL_IN(err, "%s", sql.data);
        if (!*end) return WINNOW_OK;
        name = end + 1;
    }
}

winnow_status bench_session_open(const bench_engine *engine, const char *path, bench_purpose purpose, uint32_t threads,
                                 const char *mode, bench_session **session, winnow_error *err) {
    BENCH_TRY(engine->open(engine, path, purpose, session, err));
    BENCH_LOCAL_BUFFER(sql);
    buffer_format(&sql, "SET threads = %u", threads);
    BENCH_TRY(bench_session_run(*session, sql.data, err));
    return mode ? bench_session_apply_mode(*session, mode, err) : WINNOW_OK;
}

void bench_session_close(bench_session **session) {
    if (*session) (*session)->engine->close(*session);
    *session = NULL;
}
