/* Winnow through its shell: statements go to standard input, and rows come back as CSV, with the time of \timing. */
#include "bench/engines/engine.h"
#include "bench/support/child.h"

#include <stdlib.h>

#define END_MARK "end of the statement"
#define NULL_MARK "<null>"

static const char null_flag[] = "--pset=null=" NULL_MARK;

typedef struct {
    bench_session base;
    bench_child child;
} shell_session;

/* Gives what the shell prints for the script. An error ends the shell. */
static winnow_status run_script(const shell_session *session, const char *script, buffer *output, winnow_error *err) {
    BENCH_LOCAL_BUFFER(request);
    buffer_format(&request, "%s\n\\echo " END_MARK "\n", script);
    bench_child_send(&session->child, request.data, request.size); /* If it has ended, its output says why. */
    char *line = NULL;
    size_t capacity = 0;
    bool has_ended = false;
    while (!has_ended && getline(&line, &capacity, session->child.output) > 0) {
        has_ended = strcmp(line, END_MARK "\n") == 0;
        if (!has_ended) buffer_add_string(output, line);
    }
    free(line);
    if (has_ended) return WINNOW_OK;
    const char *error = strstr(buffer_string(output), "ERROR: ");
    return BENCH_FAIL(err, "%s", error ? error + strlen("ERROR: ") : "the shell ended");
}

/* Gives the comma or newline after the field. */
static const char *read_field(const char *next, buffer *field) {
    for (bool is_quoted = false; *next && (is_quoted || !strchr(",\n", *next)); next++) {
        if (*next != '"') buffer_add(field, next, 1);
        else if (is_quoted && next[1] == '"') buffer_add(field, next++, 1);
        else is_quoted = !is_quoted;
    }
    return next;
}

static void add_rows(const char *next, bench_answer *answer) {
    BENCH_LOCAL_BUFFER(field);
    for (bool is_header = true; *next; next += *next != '\0') {
        buffer_truncate(&field, 0);
        next = read_field(next, &field);
        const char *text = buffer_string(&field);
        if (is_header) answer->column_count++;
        else
            bench_answer_add(answer, strcmp(text, NULL_MARK) == 0 ? BENCH_CELL_NULL : BENCH_CELL_PRINTED,
                             (winnow_text){text, field.size});
        is_header &= *next != '\n';
    }
}

static winnow_status run_query(bench_session *base, const char *sql, bench_answer *answer, double *seconds,
                               winnow_error *err) {
    BENCH_LOCAL_BUFFER(script);
    BENCH_LOCAL_BUFFER(output);
    buffer_format(&script, "%s;", sql);
    BENCH_TRY(run_script((shell_session *)base, script.data, &output, err));
    const char *text = buffer_string(&output), *last = memrchr(text, '\n', output.size - (output.size > 0));
    last = last ? last + 1 : text;
    if (strncmp(last, "Time: ", strlen("Time: ")) != 0) return BENCH_FAIL(err, "the shell printed no time");
    *seconds = strtod(last + strlen("Time: "), NULL) / 1e3;
    buffer_truncate(&output, (size_t)(last - text));
    add_rows(text, answer);
    return WINNOW_OK;
}

static winnow_status open_session(const bench_engine *engine, const char *path, bench_purpose purpose,
                                  bench_session **opened, winnow_error *err) {
    shell_session *session = reallocate(NULL, 1, sizeof *session);
    *session = (shell_session){{engine}};
    *opened = &session->base;
    const char *const arguments[] = {
        engine->path, purpose == BENCH_FOR_QUERIES ? "-qr" : "-q", "--csv", null_flag, "--", path, NULL};
    BENCH_TRY(bench_child_start(arguments, true, &session->child, err));
    session->base.process = session->child.process;
    BENCH_LOCAL_BUFFER(output);
    return run_script(session, "\\timing on", &output, err);
}

static void close_session(bench_session *base) {
    bench_child_finish(&((shell_session *)base)->child);
    free(base);
}

bench_engine bench_shell_engine(const bench_engine *winnow, const char *program_path) {
    bench_engine engine = bench_engine_through(winnow, open_session, run_query, close_session);
    engine.path = program_path;
    return engine;
}
