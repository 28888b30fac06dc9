/* Worker threads that build pieces at once and take turns to deliver them. */
#include "bench/support/parallel.h"

#include "bench/support/progress.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>

typedef struct {
    bench_pieces pieces;
    buffer *joined; /* Pieces go here, or else to the file. */
    FILE *file;
    const char *path;

    pthread_mutex_t mutex; /* Guards what follows. */
    pthread_cond_t delivered;
    uint64_t claimed_count, delivered_count;
    winnow_status status;
    winnow_error *err;
} job;

static bool claim(job *work, uint64_t *number) {
    pthread_mutex_lock(&work->mutex);
    *number = work->claimed_count++;
    const bool claimed = work->status == WINNOW_OK && *number < work->pieces.count;
    pthread_mutex_unlock(&work->mutex);
    return claimed;
}

static void await_turn(job *work, uint64_t number) {
    pthread_mutex_lock(&work->mutex);
    while (work->delivered_count != number) pthread_cond_wait(&work->delivered, &work->mutex);
    pthread_mutex_unlock(&work->mutex);
}

static void end_turn(job *work, winnow_status status, const winnow_error *err) {
    pthread_mutex_lock(&work->mutex);
    if (status != WINNOW_OK && work->status == WINNOW_OK) {
        work->status = status;
        *work->err = *err;
    }
    work->delivered_count++;
    pthread_cond_broadcast(&work->delivered);
    pthread_mutex_unlock(&work->mutex);
}

static winnow_status deliver(job *work, const buffer *piece, winnow_error *err) {
    if (piece->size == 0) return WINNOW_OK;
    if (work->joined) buffer_add(work->joined, piece->data, piece->size);
    else if (fwrite(piece->data, piece->size, 1, work->file) != 1) return BENCH_FAIL_SYSTEM(err, "write", work->path);
    return WINNOW_OK;
}

static void *worker(void *argument) {
    job *work = argument;
    BENCH_LOCAL_BUFFER(piece);
    BENCH_LOCAL_BUFFER(scratch);
    for (uint64_t number; claim(work, &number);) {
        winnow_error err;
        piece.size = scratch.size = 0;
        const winnow_status built = work->pieces.build(work->pieces.context, number, &piece, &scratch, &err);
        await_turn(work, number);
        end_turn(work, built == WINNOW_OK ? deliver(work, &piece, &err) : built, &err);
    }
    return NULL;
}

static double share_done(void *argument) {
    job *work = argument;
    pthread_mutex_lock(&work->mutex);
    const double share = work->pieces.count ? (double)work->delivered_count / (double)work->pieces.count : 1;
    pthread_mutex_unlock(&work->mutex);
    return share;
}

static winnow_status run_job(job *work, uint32_t threads) {
    work->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    work->delivered = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    BENCH_LOCAL_PROGRESS(progress);
    bench_progress_begin(&progress, share_done, work, "%s %s", work->pieces.verb, work->pieces.noun);
    pthread_t others[BENCH_MAX_THREADS];
    uint32_t started = 0;
    /* A thread that cannot start only costs time: the others do its share. */
    while (started + 1 < threads && pthread_create(&others[started], NULL, worker, work) == 0) started++;
    worker(work);
    while (started > 0) pthread_join(others[--started], NULL);
    return work->status;
}

winnow_status bench_pieces_write(bench_pieces pieces, uint32_t threads, const char *path, winnow_error *err) {
    job work = {.pieces = pieces, .file = fopen(path, "we"), .path = path, .err = err};
    if (!work.file) return BENCH_FAIL_SYSTEM(err, "create", path);
    const winnow_status status = run_job(&work, threads);
    if (fclose(work.file) != 0 && status == WINNOW_OK) return BENCH_FAIL_SYSTEM(err, "write", path);
    return status;
}

winnow_status bench_pieces_join(bench_pieces pieces, uint32_t threads, buffer *joined, winnow_error *err) {
    return run_job(&(job){.pieces = pieces, .joined = joined, .err = err}, threads);
}

uint32_t bench_processor_count(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (uint32_t)CPU_COUNT(&allowed) : 1;
}
