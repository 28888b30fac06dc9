/* Buffers in mapped temporary files. Making and removing a file can take milliseconds, so small buffers share one, and
 * released buffers are kept for reuse for as long as any is in use. Thread-safe. */
#pragma once

#include "core/temp_file.h"

enum { WN_OVERFLOW_BUCKETS = 509 };

typedef struct {
    wn_temp_space *space;
    atomic_size_t used_count;
    pthread_mutex_t lock;                                 /* Guards the rest. */
    struct wn_overflow_file *files;                       /* New buffers are cut from the first. */
    size_t idle_bytes;                                    /* Of files with no buffer in use. */
    struct wn_overflow_buffer *used[WN_OVERFLOW_BUCKETS]; /* By address. */
    struct wn_overflow_buffer *kept[WN_OVERFLOW_BUCKETS]; /* By size. */
} wn_overflow;

/* The size is a multiple of 64. NULL on failure. */
void *wn_overflow_acquire(wn_overflow *overflow, size_t size_bytes);

/* False if the buffer is not one of them. */
bool wn_overflow_release(wn_overflow *overflow, void *address, size_t most_idle_bytes);
