/* The program's temporary folder, which can hold gigabytes and so is removed even when a signal ends the program. */
#pragma once

#include "bench/support/files.h"

#include <pthread.h>
#include <signal.h>

typedef struct {
    bench_path folder;
    sigset_t signals;
    pthread_t watcher;
} bench_scratch;

/* Call this before any other thread starts, since threads inherit the blocking of signals. `scratch` must not move. */
winnow_status bench_scratch_create(bench_scratch *scratch, winnow_error *err);
void bench_scratch_remove(bench_scratch *scratch);
