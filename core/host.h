/* What the process may use of the machine, within the limits of its control groups, of either version. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

size_t wn_host_memory_bytes(void);

/* At least 1. A quota of a fraction of a processor counts as a whole one. */
uint32_t wn_host_processors(void);

/* Whether a file may reach this size; if not, errno is EFBIG. To try would end the process with SIGXFSZ. */
bool wn_host_allows_file_size(uint64_t size_bytes);

/* Has malloc give its free pages back to the system. */
void wn_host_trim_heap(void);

typedef struct {
    uint64_t memory_bytes, processors; /* UINT64_MAX for no limit. */
} wn_host_limits;

/* The least limits of the groups that `membership` lists, as /proc/self/cgroup does, and of their ancestors. */
wn_host_limits wn_host_read_limits(const char *membership, const char *mount);
