/* Tells versions of a file apart, and reads their bytes. */
#include "storage/parquet/file.h"

#include "core/file_io.h"
#include "storage/parquet/footer.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

/* Sets these keys apart from the offsets in a database file. */
static const uint64_t FILE_KEY_BIT = UINT64_C(1) << 63;

static int64_t nanoseconds_of(struct timespec time) {
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

static wn_file_version version_of(const struct stat *status) {
    return (wn_file_version){status->st_dev, status->st_ino, (uint64_t)status->st_size, nanoseconds_of(status->st_mtim),
                             nanoseconds_of(status->st_ctim)};
}

/* A file that changed within the present tick of its file system's clock could change again unnoticed. */
static bool is_settled(const struct stat *status) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const int64_t tick_nanoseconds = status->st_ctim.tv_nsec ? 20000000 : 2000000000;
    return nanoseconds_of(now) - tick_nanoseconds > nanoseconds_of(status->st_ctim);
}

typedef struct {
    wn_parquet_file file;
    wn_parquet_options options;
} opening;

static winnow_status make_file(const wn_part_making *making, const void *context, void *value) {
    const opening *request = context;
    wn_parquet_file *file = value;
    *file = request->file;
    char *path;
    WN_ATTACH(path, strlen(file->path) + 1, making);
    file->path = memcpy(path, file->path, strlen(file->path) + 1);
    return wn_parquet_read_footer(making, file, request->options);
}

winnow_status wn_parquet_file_open(const wn_file_access *access, const char *path, wn_parquet_options options,
                                   wn_cached **part, winnow_error *err) {
    static const wn_part_kind kind = {sizeof(wn_parquet_file), make_file};
    static _Atomic uint64_t unsettled_count;
    struct stat status;
    if (stat(path, &status) != 0) return wn_fail_file("open file", path, err);
    if (!S_ISREG(status.st_mode))
        return wn_fail(err, "42809", WN_NO_POSITION, "Parquet file \"%s\" is not a regular file", path);
    const opening request = {{path, version_of(&status), {access->cache, access->memory}, access->isa}, options};
    const struct {
        wn_file_version version;
        uint64_t path_hash, variant, unsettled_number;
    } identity = {request.file.version, XXH3_64bits(path, strlen(path)),
                  4 * access->isa + 2 * options.binary_as_string + options.ignores_statistics,
                  is_settled(&status) ? 0 : ++unsettled_count};
    const XXH128_hash_t hash = XXH3_128bits(&identity, sizeof identity);
    return wn_part_get(request.file.home, (wn_cache_key){hash.high64 | FILE_KEY_BIT, hash.low64}, &kind, &request, part,
                       err);
}

wn_cache_key wn_parquet_part_key(const wn_parquet_chunk *chunk, uint32_t number) {
    return (wn_cache_key){chunk->id | FILE_KEY_BIT, (chunk->id << 32) + number};
}

static void close_input(void *input) { close(((const wn_parquet_input *)input)->descriptor); }

winnow_status wn_parquet_input_open(wn_arena *arena, const wn_parquet_file *file, wn_parquet_input **input,
                                    winnow_error *err) {
    WN_NEW_RAW(*input, 1, arena, err);
    **input = (wn_parquet_input){file, arena, open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if ((*input)->descriptor < 0) return wn_fail_file("open file", file->path, err);
    WN_TRY(wn_arena_adopt(arena, *input, close_input, err));
    struct stat status;
    if (fstat((*input)->descriptor, &status) != 0) return wn_fail_file("read file", file->path, err);
    wn_file_version version = version_of(&status);
    version.changed_nanoseconds = file->version.changed_nanoseconds; /* A new link or owner does no harm. */
    if (memcmp(&version, &file->version, sizeof version) == 0) return WINNOW_OK;
    return wn_parquet_fail_changed(file, err);
}

winnow_status wn_parquet_read(const wn_parquet_input *input, wn_file_span span, wn_text *bytes, winnow_error *err) {
    const wn_parquet_file *file = input->file;
    if (span.offset > file->version.size_bytes || span.size_bytes > file->version.size_bytes - span.offset)
        return wn_fail_damaged(file, err, "it refers to bytes past its end");
    char *data;
    WN_NEW_RAW(data, span.size_bytes + WN_PARQUET_SLACK_BYTES, input->arena, err);
    const ssize_t size = wn_read_at(input->descriptor, span.offset, data, span.size_bytes);
    if (size < 0) return wn_fail_file("read file", file->path, err);
    if ((size_t)size < span.size_bytes) return wn_fail_damaged(file, err, "it ends too soon");
    *bytes = (wn_text){data, span.size_bytes};
    return WINNOW_OK;
}
