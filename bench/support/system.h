/* What the system says of the machine, of a process and of this program. */
#pragma once

#include "bench/support/status.h"

#include <sys/types.h>

/* Appends the value on the first line of a file in /proc that starts with the name, if there is one. */
void bench_system_value(const char *path, const char *name, buffer *value);

/* The resident memory of a process that no file backs, or 0 once it has ended. */
uint64_t bench_private_bytes(pid_t process);

/* The linker's hash of this program, and so of the Winnow inside it, in hexadecimal. */
const char *bench_build_id(void);
