/* Another program, which reads and writes one socket. */
#pragma once

#include "bench/support/status.h"

#include <stdio.h>
#include <sys/types.h>

/* A zeroed one is not running. */
typedef struct {
    pid_t process;
    FILE *output;
} bench_child;

/* The arguments start with the program's path and end with a NULL. */
winnow_status bench_child_start(const char *const *arguments, bool captures_errors, bench_child *child,
                                winnow_error *err);

/* False when it no longer reads. */
bool bench_child_send(const bench_child *child, const void *bytes, size_t size);

/* Ends its input and waits for it. Gives the status of waitpid. */
int bench_child_finish(bench_child *child);
