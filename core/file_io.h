/* Reads and writes at an offset of a file, going on after interruptions and short counts. Failures set errno. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Gives fewer bytes only at the file's end, and -1 on failure. */
ssize_t wn_read_at(int descriptor, uint64_t offset, void *data, size_t size_bytes);

bool wn_write_at(int descriptor, uint64_t offset, const void *data, size_t size_bytes);
