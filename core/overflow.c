/* Buffers are in two chained hash tables. Files are made and removed outside the lock. */
#include "core/overflow.h"

#include <stdlib.h>

enum { SHARED_FILE_BYTES = 16 << 20, FEWEST_SHARERS = 3 };

typedef struct wn_overflow_file {
    struct wn_overflow_file *next;
    char *start;
    size_t size_bytes, cut_bytes, used_count;
} file;

typedef struct wn_overflow_buffer {
    struct wn_overflow_buffer *next;
    file *file;
    void *address;
    size_t size_bytes;
} buffer;

static void push(buffer **list, buffer *added) {
    added->next = *list;
    *list = added;
}

static buffer *pop(buffer **link) {
    buffer *taken = *link;
    if (taken) *link = taken->next;
    return taken;
}

/* Needs the lock, and leaves it for a while. */
static void remove_idle_files(wn_overflow *overflow) {
    for (size_t i = 0; i < WN_OVERFLOW_BUCKETS; i++) {
        for (buffer **link = &overflow->kept[i]; *link;) {
            if ((*link)->file->used_count) link = &(*link)->next;
            else free(pop(link));
        }
    }
    file *idle = NULL;
    for (file **link = &overflow->files; *link;) {
        file *each = *link;
        if (each->used_count) {
            link = &each->next;
            continue;
        }
        *link = each->next;
        each->next = idle;
        idle = each;
    }
    overflow->idle_bytes = 0;
    pthread_mutex_unlock(&overflow->lock);
    for (file *next; idle; idle = next) {
        next = idle->next;
        wn_temp_space_unmap(overflow->space, idle->start, idle->size_bytes);
        free(idle);
    }
    pthread_mutex_lock(&overflow->lock);
}

/* Likewise. */
static file *add_file(wn_overflow *overflow, size_t size_bytes, bool is_shared) {
    winnow_error ignored;
    void *start;
    pthread_mutex_unlock(&overflow->lock);
    file *added = malloc(sizeof *added);
    const bool is_mapped = added && wn_temp_space_map(overflow->space, size_bytes, &start, &ignored) == WINNOW_OK;
    pthread_mutex_lock(&overflow->lock);
    if (!is_mapped) {
        free(added);
        return NULL;
    }
    file **link = is_shared || !overflow->files ? &overflow->files : &overflow->files->next;
    *added = (file){*link, start, size_bytes};
    overflow->idle_bytes += size_bytes;
    return *link = added;
}

/* Likewise. When the disk is nearly full, a buffer takes only its own size, and idle files make room. */
static file *find_room(wn_overflow *overflow, size_t size_bytes) {
    file *found = overflow->files;
    if (found && found->size_bytes - found->cut_bytes >= size_bytes) return found;
    found = size_bytes <= SHARED_FILE_BYTES / FEWEST_SHARERS ? add_file(overflow, SHARED_FILE_BYTES, true) : NULL;
    if (!found) found = add_file(overflow, size_bytes, false);
    if (found || !overflow->idle_bytes) return found;
    remove_idle_files(overflow);
    return add_file(overflow, size_bytes, false);
}

static buffer *cut_buffer(wn_overflow *overflow, size_t size_bytes) {
    buffer *cut = malloc(sizeof *cut);
    file *owner = cut ? find_room(overflow, size_bytes) : NULL;
    if (!owner) {
        free(cut);
        return NULL;
    }
    *cut = (buffer){NULL, owner, owner->start + owner->cut_bytes, size_bytes};
    owner->cut_bytes += size_bytes;
    return cut;
}

void *wn_overflow_acquire(wn_overflow *overflow, size_t size_bytes) {
    pthread_mutex_lock(&overflow->lock);
    buffer **link = &overflow->kept[size_bytes % WN_OVERFLOW_BUCKETS];
    while (*link && (*link)->size_bytes != size_bytes) link = &(*link)->next;
    buffer *found = *link ? pop(link) : cut_buffer(overflow, size_bytes);
    if (found) {
        if (found->file->used_count++ == 0) overflow->idle_bytes -= found->file->size_bytes;
        push(&overflow->used[(uintptr_t)found->address % WN_OVERFLOW_BUCKETS], found);
        overflow->used_count++;
    }
    pthread_mutex_unlock(&overflow->lock);
    return found ? found->address : NULL;
}

bool wn_overflow_release(wn_overflow *overflow, void *address, size_t most_idle_bytes) {
    if (!overflow->used_count) return false;
    pthread_mutex_lock(&overflow->lock);
    buffer **link = &overflow->used[(uintptr_t)address % WN_OVERFLOW_BUCKETS];
    while (*link && (*link)->address != address) link = &(*link)->next;
    buffer *found = pop(link);
    const bool is_found = found != NULL;
    if (is_found) {
        push(&overflow->kept[found->size_bytes % WN_OVERFLOW_BUCKETS], found);
        if (--found->file->used_count == 0) overflow->idle_bytes += found->file->size_bytes;
        if (--overflow->used_count == 0 || overflow->idle_bytes > most_idle_bytes) remove_idle_files(overflow);
    }
    pthread_mutex_unlock(&overflow->lock);
    return is_found;
}
