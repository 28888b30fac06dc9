/* Space is counted before it is written, so the limit holds with many writers. */
#include "core/temp_file.h"

#include "core/file_io.h"
#include "core/host.h"
#include "core/memory_pressure.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void wn_temp_space_init(wn_temp_space *space) {
    space->limit_bytes = UINT64_MAX;
    space->used_bytes = 0;
    space->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    space->directory[0] = '\0';
}

bool wn_temp_space_set_directory(wn_temp_space *space, const char *directory) {
    if (strlen(directory) >= sizeof space->directory) return false;
    pthread_mutex_lock(&space->lock);
    snprintf(space->directory, sizeof space->directory, "%s", directory);
    pthread_mutex_unlock(&space->lock);
    return true;
}

/* Not /tmp, which is often memory itself. */
void wn_temp_space_get_directory(wn_temp_space *space, char directory[PATH_MAX]) {
    const char *named = secure_getenv("TMPDIR");
    pthread_mutex_lock(&space->lock);
    if (space->directory[0]) named = space->directory;
    snprintf(directory, PATH_MAX, "%s", named && *named ? named : "/var/tmp");
    pthread_mutex_unlock(&space->lock);
}

static winnow_status fail_file(wn_temp_space *space, const char *action, int code, winnow_error *err) {
    char directory[PATH_MAX];
    char reason[128];
    wn_temp_space_get_directory(space, directory);
    const bool is_full = code == ENOSPC || code == EDQUOT || code == EFBIG;
    return wn_fail(err, is_full ? "53100" : "58030", WN_NO_POSITION,
                   "could not %s a temporary file in \"%.200s\": %s; raise memory_limit, or change temp_directory",
                   action, directory, strerror_r(code, reason, sizeof reason));
}

static winnow_status count_bytes(wn_temp_space *space, size_t size_bytes, winnow_error *err) {
    if ((space->used_bytes += size_bytes) <= space->limit_bytes) return WINNOW_OK;
    space->used_bytes -= size_bytes;
    return wn_fail(err, "53400", WN_NO_POSITION,
                   "what does not fit in memory_limit does not fit in temp_file_limit either");
}

/* Some file systems, such as NFS, have no files without names. */
static int open_nameless(const char *directory) {
    const int nameless = open(directory, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    if (nameless >= 0 || errno != EOPNOTSUPP) return nameless;
    char path[PATH_MAX + sizeof "/winnow-XXXXXX"];
    snprintf(path, sizeof path, "%s/winnow-XXXXXX", directory);
    const int named = mkostemp(path, O_CLOEXEC);
    if (named >= 0) unlink(path);
    return named;
}

winnow_status wn_temp_file_open(wn_temp_space *space, wn_temp_file *file, winnow_error *err) {
    char directory[PATH_MAX];
    wn_temp_space_get_directory(space, directory);
    *file = (wn_temp_file){space, .descriptor = open_nameless(directory)};
    return file->descriptor < 0 ? fail_file(space, "create", errno, err) : WINNOW_OK;
}

void wn_temp_file_close(wn_temp_file *file) {
    close(file->descriptor);
    file->space->used_bytes -= file->size_bytes;
}

static void close_file(void *file) { wn_temp_file_close(file); }

winnow_status wn_temp_file_open_in(wn_arena *arena, wn_temp_file *file, winnow_error *err) {
    WN_TRY(wn_temp_file_open(wn_memory_temp_space(wn_arena_memory(arena)), file, err));
    return wn_arena_adopt(arena, file, close_file, err);
}

winnow_status wn_temp_file_append(wn_temp_file *file, const void *data, size_t size_bytes, uint64_t *offset,
                                  winnow_error *err) {
    WN_TRY(count_bytes(file->space, size_bytes, err));
    *offset = atomic_fetch_add(&file->size_bytes, size_bytes);
    if (wn_write_at(file->descriptor, *offset, data, size_bytes)) return WINNOW_OK;
    return fail_file(file->space, "write", errno, err);
}

winnow_status wn_temp_file_read(const wn_temp_file *file, uint64_t offset, void *data, size_t size_bytes,
                                winnow_error *err) {
    const ssize_t got = wn_read_at(file->descriptor, offset, data, size_bytes);
    return (size_t)got == size_bytes ? WINNOW_OK : fail_file(file->space, "read", got < 0 ? errno : EIO, err);
}

/* Touching a page that has no disk space would raise a signal. */
static winnow_status map_file(const wn_temp_file *file, size_t size_bytes, void **mapping, winnow_error *err) {
    int code = wn_host_allows_file_size(size_bytes) ? EINTR : EFBIG;
    while (code == EINTR) code = posix_fallocate(file->descriptor, 0, (off_t)size_bytes);
    if (code) return fail_file(file->space, "write", code, err);
    *mapping = mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file->descriptor, 0);
    return *mapping == MAP_FAILED ? fail_file(file->space, "map", errno, err) : WINNOW_OK;
}

winnow_status wn_temp_space_map(wn_temp_space *space, size_t size_bytes, void **mapping, winnow_error *err) {
    wn_temp_file file;
    WN_TRY(wn_temp_file_open(space, &file, err));
    winnow_status status = count_bytes(space, size_bytes, err);
    if (status == WINNOW_OK) {
        status = map_file(&file, size_bytes, mapping, err);
        if (status != WINNOW_OK) space->used_bytes -= size_bytes;
    }
    wn_temp_file_close(&file);
    return status;
}

void wn_temp_space_unmap(wn_temp_space *space, void *mapping, size_t size_bytes) {
    munmap(mapping, size_bytes);
    space->used_bytes -= size_bytes;
}
