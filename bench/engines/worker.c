/* A request is a size and a statement. Opening the database and each request get a reply, then the answer's bytes. */
#include "bench/engines/worker.h"

#include "bench/support/child.h"
#include "bench/support/system.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/wait.h>

enum { SAMPLE_MILLISECONDS = 2 };

typedef struct {
    winnow_status status;
    winnow_error error;
    double seconds;
    uint32_t column_count;
    size_t cell_bytes, text_bytes;
} reply;

typedef struct {
    bench_session base;
    bench_child child;
} worker_session;

static bool read_bytes(FILE *stream, size_t size, buffer *bytes) {
    return fread(buffer_extend(bytes, size), 1, size, stream) == size;
}

static bool send_reply(reply *header, const bench_answer *answer) {
    header->column_count = answer->column_count;
    header->cell_bytes = answer->cells.size;
    header->text_bytes = answer->text.size;
    fwrite(header, sizeof *header, 1, stdout);
    fwrite(buffer_string(&answer->cells), 1, answer->cells.size, stdout);
    fwrite(buffer_string(&answer->text), 1, answer->text.size, stdout);
    return fflush(stdout) == 0;
}

void bench_worker_serve(const char *database_path, const char *library_path) {
    bench_engine winnow = bench_winnow_engine(), *peer = NULL;
    bench_session *session = NULL;
    reply header = {0};
    if (library_path) header.status = bench_duckdb_engine(library_path, &peer, &header.error);
    const bench_engine *engine = peer ? peer : &winnow;
    if (header.status == WINNOW_OK)
        header.status = engine->open(engine, database_path, BENCH_FOR_QUERIES, &session, &header.error);
    bool is_serving = send_reply(&header, &(bench_answer){0}) && header.status == WINNOW_OK;
    for (size_t size; is_serving && fread(&size, sizeof size, 1, stdin) == 1;) {
        BENCH_LOCAL_BUFFER(sql);
        BENCH_LOCAL_ANSWER(answer);
        if (!read_bytes(stdin, size, &sql)) break;
        header.status = bench_session_query(session, sql.data, &answer, &header.seconds, &header.error);
        is_serving = send_reply(&header, &answer);
    }
    bench_session_close(&session);
    free(peer);
}

static winnow_status fail_ended(worker_session *session, winnow_error *err) {
    const int status = bench_child_finish(&session->child);
    if (WIFSIGNALED(status)) return BENCH_FAIL(err, "its process ended: %s", sigdescr_np(WTERMSIG(status)));
    return BENCH_FAIL(err, "its process ended with status %d", WEXITSTATUS(status));
}

/* The kernel keeps no high-water mark of private memory alone, so it is sampled meanwhile. */
static winnow_status await_reply(worker_session *session, bench_answer *answer, double *seconds, winnow_error *err) {
    FILE *output = session->child.output;
    for (bool is_ready = false; !is_ready;) {
        is_ready = poll(&(struct pollfd){fileno(output), POLLIN}, 1, SAMPLE_MILLISECONDS) > 0;
        const uint64_t bytes = bench_private_bytes(session->child.process);
        session->base.peak_bytes = MAX(session->base.peak_bytes, bytes);
    }
    reply header;
    if (fread(&header, sizeof header, 1, output) != 1 || !read_bytes(output, header.cell_bytes, &answer->cells) ||
        !read_bytes(output, header.text_bytes, &answer->text))
        return fail_ended(session, err);
    answer->column_count = header.column_count;
    *seconds = header.seconds;
    if (header.status != WINNOW_OK) *err = header.error;
    return header.status;
}

static winnow_status open_session(const bench_engine *engine, const char *path, bench_purpose purpose,
                                  bench_session **opened, winnow_error *err) {
    (void)purpose;
    worker_session *session = reallocate(NULL, 1, sizeof *session);
    *session = (worker_session){{engine}};
    *opened = &session->base;
    const char *const arguments[] = {"/proc/self/exe", BENCH_WORKER_COMMAND, path, engine->path, NULL};
    BENCH_TRY(bench_child_start(arguments, false, &session->child, err));
    session->base.process = session->child.process;
    BENCH_LOCAL_ANSWER(empty);
    double seconds;
    return await_reply(session, &empty, &seconds, err);
}

static winnow_status run_query(bench_session *base, const char *sql, bench_answer *answer, double *seconds,
                               winnow_error *err) {
    worker_session *session = (worker_session *)base;
    const size_t size = strlen(sql);
    if (!bench_child_send(&session->child, &size, sizeof size) || !bench_child_send(&session->child, sql, size))
        return fail_ended(session, err);
    return await_reply(session, answer, seconds, err);
}

static void close_session(bench_session *base) {
    bench_child_finish(&((worker_session *)base)->child);
    free(base);
}

bench_engine bench_worker_engine(const bench_engine *inner) {
    return bench_engine_through(inner, open_session, run_query, close_session);
}
