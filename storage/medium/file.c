/* Linux's file calls, with errors in PostgreSQL's terms. */
#include "storage/medium/file.h"

#include "core/clock.h"
#include "core/file_io.h"
#include "core/host.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096 };

static const uint64_t GROWTH_ROOM_BYTES = UINT64_C(256) << 30;

static const char *sqlstate_of(int code) {
    switch (code) {
    case ENOSPC:
    case EDQUOT:
    case EFBIG: return "53100";
    case ENOENT: return "58P01";
    case EEXIST: return "58P02";
    case EACCES:
    case EPERM: return "42501";
    default: return "58030";
    }
}

static winnow_status fail_call(const wn_file *file, const char *action, winnow_error *err) {
    const int code = errno;
    char reason[128];
    return wn_fail(err, sqlstate_of(code), WN_NO_POSITION, "could not %s database file \"%s\": %s", action, file->path,
                   strerror_r(code, reason, sizeof reason));
}

/* A file's locks last while any process has its descriptor or its mapping. A forked child therefore gives up both, or
 * a parent that died while writing would keep out every other writer for as long as the child lives. */
static pthread_mutex_t open_files_lock = PTHREAD_MUTEX_INITIALIZER;
static wn_file *open_files;

static void lock_open_files(void) { pthread_mutex_lock(&open_files_lock); }
static void unlock_open_files(void) { pthread_mutex_unlock(&open_files_lock); }

static void let_go(wn_file *file) {
    if (file->mapping) munmap((void *)file->mapping, file->mapping_bytes);
    if (file->descriptor >= 0) close(file->descriptor);
    file->mapping = NULL;
    file->descriptor = -1;
}

static void close_inherited_files(void) {
    for (; open_files; open_files = open_files->next_open) let_go(open_files);
    unlock_open_files();
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(lock_open_files, unlock_open_files, close_inherited_files);
}

static void close_file(void *resource) {
    wn_file *file = resource;
    lock_open_files();
    wn_file **link = &open_files;
    while (*link && *link != file) link = &(*link)->next_open;
    if (*link) *link = file->next_open;
    let_go(file);
    unlock_open_files();
}

/* Settles for less room to grow where address space is limited. */
static winnow_status map_file(wn_file *file, winnow_error *err) {
    struct stat status;
    if (fstat(file->descriptor, &status) != 0) return fail_call(file, "examine", err);
    if (!S_ISREG(status.st_mode)) {
        return wn_fail(err, "58030", WN_NO_POSITION, "\"%s\" is not a regular file", file->path);
    }
    const uint64_t size_bytes = (uint64_t)status.st_size;
    for (uint64_t room = GROWTH_ROOM_BYTES + 3 * size_bytes; room >= 1 << 20; room /= 4) {
        void *mapping = mmap(NULL, size_bytes + room, PROT_READ, MAP_SHARED, file->descriptor, 0);
        if (mapping == MAP_FAILED) continue;
        file->mapping = mapping;
        file->mapping_bytes = size_bytes + room;
        return WINNOW_OK;
    }
    return fail_call(file, "map", err);
}

/* Needs the lock on the open files. */
static winnow_status open_and_map(wn_file *file, winnow_error *err) {
    const int flags = O_CLOEXEC | O_NONBLOCK; /* Opening a named pipe must not hang. */
    file->descriptor = open(file->path, flags | (file->is_read_only ? O_RDONLY : O_RDWR | O_CREAT), 0666);
    if (file->descriptor < 0 && (errno == EACCES || errno == EPERM || errno == EROFS)) {
        const int refusal = errno;
        file->is_read_only = true;
        file->descriptor = open(file->path, flags | O_RDONLY);
        errno = refusal;
    }
    if (file->descriptor < 0) return fail_call(file, "open", err);
    file->next_open = open_files;
    open_files = file;
    return map_file(file, err);
}

winnow_status wn_file_open(wn_arena *arena, const char *path, bool read_only, wn_file *file, winnow_error *err) {
    *file = (wn_file){.descriptor = -1, .is_read_only = read_only};
    WN_TRY_ALLOC(file->path, wn_arena_copy_string(arena, path, strlen(path)), err);
    WN_TRY(wn_arena_adopt(arena, file, close_file, err));
    lock_open_files();
    const winnow_status status = open_and_map(file, err);
    unlock_open_files();
    return status;
}

static void remove_draft(void *path) { unlink(path); }

winnow_status wn_file_create_draft(wn_arena *arena, const char *path, const char **draft_path, winnow_error *err) {
    const wn_file target = {path};
    if (access(path, F_OK) == 0) {
        errno = EEXIST;
        return fail_call(&target, "create", err);
    }
    char *draft;
    WN_TRY_ALLOC(draft, wn_arena_printf(arena, "%s.partial-%" PRIx64, path, (uint64_t)wn_clock_nanoseconds()), err);
    const int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) return fail_call(&target, "create", err);
    close(descriptor);
    *draft_path = draft;
    return wn_arena_adopt(arena, draft, remove_draft, err);
}

winnow_status wn_file_publish_draft(wn_arena *arena, const char *draft_path, const char *path, winnow_error *err) {
    const wn_file target = {path};
    /* Some file systems have no hard links, and others no such rename. */
    if (link(draft_path, path) != 0 && renameat2(AT_FDCWD, draft_path, AT_FDCWD, path, RENAME_NOREPLACE) != 0)
        return fail_call(&target, "create", err);
    unlink(draft_path);
    const winnow_status status = wn_file_sync_folder(&target, arena, err);
    if (status != WINNOW_OK) unlink(path);
    return status;
}

winnow_status wn_file_size(const wn_file *file, uint64_t *size_bytes, winnow_error *err) {
    const off_t end = lseek(file->descriptor, 0, SEEK_END);
    if (end < 0) return fail_call(file, "examine", err);
    *size_bytes = (uint64_t)end;
    return WINNOW_OK;
}

winnow_status wn_file_write(const wn_file *file, uint64_t offset, const void *data, size_t size_bytes,
                            winnow_error *err) {
    return wn_write_at(file->descriptor, offset, data, size_bytes) ? WINNOW_OK : fail_call(file, "write to", err);
}

winnow_status wn_file_resize(const wn_file *file, uint64_t size_bytes, winnow_error *err) {
    const bool grows = lseek(file->descriptor, 0, SEEK_END) < (off_t)size_bytes;
    if (grows && !wn_host_allows_file_size(size_bytes)) return fail_call(file, "resize", err);
    return ftruncate(file->descriptor, (off_t)size_bytes) == 0 ? WINNOW_OK : fail_call(file, "resize", err);
}

winnow_status wn_file_sync(const wn_file *file, winnow_error *err) {
    return fdatasync(file->descriptor) == 0 ? WINNOW_OK : fail_call(file, "sync", err);
}

winnow_status wn_file_sync_folder(const wn_file *file, wn_arena *arena, winnow_error *err) {
    char *path;
    WN_TRY_ALLOC(path, wn_arena_copy_string(arena, file->path, strlen(file->path)), err);
    const int folder = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* A folder may allow new files but not reading, and some file systems cannot sync one. */
    if (folder < 0) return errno == EACCES ? WINNOW_OK : fail_call(file, "open the folder of", err);
    const bool synced = fsync(folder) == 0 || errno == EINVAL;
    const winnow_status status = synced ? WINNOW_OK : fail_call(file, "sync the folder of", err);
    close(folder);
    return status;
}

void wn_file_start_writeback(const wn_file *file, uint64_t offset, uint64_t size_bytes) {
    /* The pages at the two ends are left, because neighbouring extents will dirty them again. */
    const uint64_t first = offset / PAGE_BYTES + 1;
    const uint64_t end = (offset + size_bytes) / PAGE_BYTES;
    if (end <= first) return;
    sync_file_range(file->descriptor, (off_t)(first * PAGE_BYTES), (off_t)((end - first) * PAGE_BYTES),
                    SYNC_FILE_RANGE_WRITE);
}

void wn_file_trim(const wn_file *file, uint64_t size_bytes) {
    if (lseek(file->descriptor, 0, SEEK_END) > (off_t)size_bytes) (void)!ftruncate(file->descriptor, (off_t)size_bytes);
}

static struct flock lock_request(wn_lock_kind kind, uint64_t first, uint64_t end) {
    return (struct flock){.l_type = kind == WN_LOCK_SHARED ? F_RDLCK : F_WRLCK,
                          .l_whence = SEEK_SET,
                          .l_start = (off_t)first,
                          .l_len = (off_t)(end - first)};
}

winnow_status wn_file_lock(const wn_file *file, uint64_t byte, wn_lock_kind kind, bool *busy, winnow_error *err) {
    struct flock request = lock_request(kind, byte, byte + 1);
    const bool failed = TEMP_FAILURE_RETRY(fcntl(file->descriptor, busy ? F_OFD_SETLK : F_OFD_SETLKW, &request)) != 0;
    if (failed && !(busy && (errno == EAGAIN || errno == EACCES))) return fail_call(file, "lock", err);
    if (busy) *busy = failed;
    return WINNOW_OK;
}

void wn_file_unlock(const wn_file *file, uint64_t byte) {
    struct flock request = lock_request(WN_LOCK_SHARED, byte, byte + 1);
    request.l_type = F_UNLCK;
    fcntl(file->descriptor, F_OFD_SETLK, &request);
}

winnow_status wn_file_first_conflict(const wn_file *file, uint64_t first, uint64_t end, wn_lock_kind kind,
                                     uint64_t *byte, winnow_error *err) {
    /* The kernel names any one conflict, so this asks again about the bytes before it. */
    while (first < end) {
        struct flock request = lock_request(kind, first, end);
        if (fcntl(file->descriptor, F_OFD_GETLK, &request) != 0) return fail_call(file, "lock", err);
        if (request.l_type == F_UNLCK) break;
        end = WN_MAX(first, (uint64_t)request.l_start);
    }
    *byte = end;
    return WINNOW_OK;
}
