/* A write that would pass the process's limit on file sizes fails before it starts. */
#include "core/file_io.h"

#include "core/host.h"

#include <errno.h>
#include <unistd.h>

ssize_t wn_read_at(int descriptor, uint64_t offset, void *data, size_t size_bytes) {
    size_t done = 0;
    while (done < size_bytes) {
        const ssize_t got = pread(descriptor, (char *)data + done, size_bytes - done, (off_t)(offset + done));
        if (got > 0) done += (size_t)got;
        else if (got == 0) break;
        else if (errno != EINTR) return -1;
    }
    return (ssize_t)done;
}

bool wn_write_at(int descriptor, uint64_t offset, const void *data, size_t size_bytes) {
    if (!wn_host_allows_file_size(offset + size_bytes)) return false;
    for (size_t done = 0; done < size_bytes;) {
        const ssize_t put = pwrite(descriptor, (const char *)data + done, size_bytes - done, (off_t)(offset + done));
        if (put == 0) errno = ENOSPC;
        if (put > 0) done += (size_t)put;
        else if (errno != EINTR) return false;
    }
    return true;
}
