/* Private temporary files, for what does not fit in memory. They have no name, so they vanish however the process
 * ends. Thread-safe. */
#pragma once

#include "core/arena.h"

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>

/* Where a database's temporary files go, and how much they may hold together. */
typedef struct {
    _Atomic uint64_t limit_bytes, used_bytes;
    pthread_mutex_t lock;     /* Guards the directory. */
    char directory[PATH_MAX]; /* When empty, $TMPDIR or else /var/tmp. */
} wn_temp_space;

void wn_temp_space_init(wn_temp_space *space);
/* False when the name is too long. */
bool wn_temp_space_set_directory(wn_temp_space *space, const char *directory);
void wn_temp_space_get_directory(wn_temp_space *space, char directory[PATH_MAX]);

typedef struct {
    wn_temp_space *space;
    int descriptor;
    _Atomic uint64_t size_bytes;
} wn_temp_file;

winnow_status wn_temp_file_open(wn_temp_space *space, wn_temp_file *file, winnow_error *err);
void wn_temp_file_close(wn_temp_file *file);

/* Opens it in the space of the arena's memory. The arena closes it. */
winnow_status wn_temp_file_open_in(wn_arena *arena, wn_temp_file *file, winnow_error *err);

winnow_status wn_temp_file_append(wn_temp_file *file, const void *data, size_t size_bytes, uint64_t *offset,
                                  winnow_error *err);
winnow_status wn_temp_file_read(const wn_temp_file *file, uint64_t offset, void *data, size_t size_bytes,
                                winnow_error *err);

/* Memory that is a file of its own, with its disk space set aside, which the kernel pages in and out. */
winnow_status wn_temp_space_map(wn_temp_space *space, size_t size_bytes, void **mapping, winnow_error *err);
void wn_temp_space_unmap(wn_temp_space *space, void *mapping, size_t size_bytes);
