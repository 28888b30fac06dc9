/* The limits are read once. Inside a container the group's path may not exist below the mount, which is then the group
 * itself; walking up to the mount finds it either way. */
#include "core/host.h"

#include "core/error.h"

#include <errno.h>
#include <limits.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Positive numbers from the start of a file. Those that it lacks, as where it says "max" or -1, are 0. */
typedef struct {
    uint64_t first, second;
} numbers;

static numbers read_numbers(const char *folder, const char *name) {
    char path[PATH_MAX + NAME_MAX];
    char line[64] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    const bool has_line = file && fgets(line, sizeof line, file);
    if (file) fclose(file);
    if (!has_line || line[0] == '-') return (numbers){0};
    char *rest;
    const uint64_t first = strtoull(line, &rest, 10);
    return (numbers){first, strtoull(rest, NULL, 10)};
}

static void lower(uint64_t *limit, uint64_t value) {
    if (value && value < *limit) *limit = value;
}

static void read_group(const char *folder, bool is_version_2, wn_host_limits *limits) {
    lower(&limits->memory_bytes, read_numbers(folder, is_version_2 ? "memory.max" : "memory.limit_in_bytes").first);
    numbers quota = read_numbers(folder, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us");
    if (quota.first && !is_version_2) quota.second = read_numbers(folder, "cpu.cfs_period_us").first;
    if (quota.second) lower(&limits->processors, (quota.first + quota.second - 1) / quota.second);
}

static bool lists_controller(const char *controllers, const char *name) {
    for (const char *next = controllers; *next; next += strspn(next, ",")) {
        const size_t size = strcspn(next, ",");
        if (size == strlen(name) && strncmp(next, name, size) == 0) return true;
        next += size;
    }
    return false;
}

/* A line is "number:controllers:path", with no controllers for version 2. */
static void read_hierarchy(char *line, const char *mount, wn_host_limits *limits) {
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    const char *path = strsep(&line, "\n");
    if (!path || (*controllers && !lists_controller(controllers, "memory") && !lists_controller(controllers, "cpu")))
        return;
    char folder[PATH_MAX];
    const size_t top_size = strlen(mount) + 1 + strlen(controllers);
    if ((size_t)snprintf(folder, sizeof folder, "%s/%s%s", mount, controllers, path) >= sizeof folder) return;
    for (char *end = strchr(folder, '\0'); end && end >= folder + top_size; end = strrchr(folder, '/')) {
        *end = '\0';
        read_group(folder, !*controllers, limits);
    }
}

wn_host_limits wn_host_read_limits(const char *membership, const char *mount) {
    wn_host_limits limits = {UINT64_MAX, UINT64_MAX};
    char line[PATH_MAX];
    FILE *file = fopen(membership, "re");
    if (!file) return limits;
    while (fgets(line, sizeof line, file)) read_hierarchy(line, mount, &limits);
    fclose(file);
    return limits;
}

static wn_host_limits own_limits;

static void read_own_limits(void) { own_limits = wn_host_read_limits("/proc/self/cgroup", "/sys/fs/cgroup"); }

static wn_host_limits limits_of_process(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_own_limits);
    return own_limits;
}

size_t wn_host_memory_bytes(void) {
    const size_t installed = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    const uint64_t allowed = limits_of_process().memory_bytes;
    return WN_MIN(installed, allowed);
}

uint32_t wn_host_processors(void) {
    /* The call fails only where there are more processors than the set can hold. */
    cpu_set_t set;
    const uint32_t count = sched_getaffinity(0, sizeof set, &set) == 0 ? (uint32_t)CPU_COUNT(&set) : CPU_SETSIZE;
    const uint64_t allowed = limits_of_process().processors;
    return (uint32_t)WN_MIN(count, allowed);
}

bool wn_host_allows_file_size(uint64_t size_bytes) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || size_bytes <= limit.rlim_cur) return true;
    errno = EFBIG;
    return false;
}

/* The host chooses its malloc. jemalloc has this function, and leaves malloc_trim to glibc. */
__attribute__((weak)) int mallctl(const char *name, void *old, size_t *old_size, void *replacement, size_t size);

void wn_host_trim_heap(void) {
    static const char purge_all_arenas[] = "arena.4096.purge";
    if (mallctl) mallctl(purge_all_arenas, NULL, NULL, NULL, 0);
    else malloc_trim(0);
}
