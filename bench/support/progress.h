/* A line on standard error that says what is taking time. It is drawn only on a terminal, and erased at the end. */
#pragma once

#include "bench/support/status.h"

#include <pthread.h>

/* The share that is done, or a negative number while that is unknown. It is called from another thread. */
typedef double bench_share_done(void *context);

typedef struct {
    bool is_shown, has_ended;
    buffer label;
    bench_share_done *share_done;
    void *context;
    pthread_t painter;
    pthread_mutex_t mutex;
    pthread_cond_t ended;
} bench_progress;

/* Without `share_done`, only the time is shown. */
__attribute__((format(printf, 4, 5))) void bench_progress_begin(bench_progress *progress, bench_share_done *share_done,
                                                                void *context, const char *format, ...);
void bench_progress_end(bench_progress *progress);

#define BENCH_LOCAL_PROGRESS(name) __attribute__((cleanup(bench_progress_end))) bench_progress name = {0}
