/* Small buffers come from malloc. Large ones are mapped in size classes, with huge pages, and kept when released.
 * Invariant: bytes in use plus bytes kept stay within the limit. */
#include "core/memory_pressure.h"

#include "core/clock.h"
#include "core/host.h"
#include "core/overflow.h"

#include <pthread.h>
#include <sanitizer/asan_interface.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    POOLED_BYTES = 64 << 10,
    HUGE_PAGE_BYTES = 2 << 20,
    CLASSES_PER_DOUBLING = 4,
    CLASS_COUNT = 64 * CLASSES_PER_DOUBLING,
    KEPT_SHARE_OF_LIMIT = 8,
    FREED_SHARE_OF_LIMIT = 8,
    TRIMMING_SHARE_OF_TIME = 16,
    MOST_KEPT_SEARCHED = 32,
    SLAB_BYTES = 8 * HUGE_PAGE_BYTES,
    SLABS_IN_LIMIT = 32,
    /* Overflow leaves this share for small buffers, and for the users of plain memory. */
    RESERVED_SHARE_OF_LIMIT = 8,
    /* Hundreds of columns take that many buffers of middling size. They leave half of it, and then overflow too. */
    MIDDLING_BYTES = 8 << 10,
    /* Smaller ones overflow once the limit is reached, unless it is too low to be meant for real work. */
    LOWEST_WORKING_LIMIT_BYTES = 16 << 20,
};

typedef struct kept_buffer {
    struct kept_buffer *next;
    size_t size_bytes;
    pthread_t releaser;
} kept_buffer;

typedef struct pool pool;

/* One of a pool's two faces. */
struct wn_memory {
    pool *pool;
    bool may_overflow;
};

struct pool {
    wn_memory plain, overflowing;
    atomic_size_t limit_bytes, used_bytes;
    atomic_size_t spare_bytes; /* The part of those used that caches hold. */
    atomic_size_t freed_bytes; /* Given back to malloc since its heap was last trimmed. */
    _Atomic int64_t next_trim_nanoseconds;
    wn_temp_space temp_space;
    wn_overflow overflow;
    atomic_bool overflow_has_failed; /* The last time, and no error has said so yet. */

    pthread_mutex_t reclaim_lock; /* Guards the reclaimers, and is held while they run. */
    wn_reclaimer *reclaimers;

    pthread_mutex_t lock; /* Guards the rest. */
    size_t kept_bytes;
    kept_buffer *kept[CLASS_COUNT];
    char *slab; /* What is left of it. */
    size_t slab_bytes;
};

/* Rounds the size up to its class. */
static uint32_t size_class(size_t *size_bytes) {
    const uint32_t shift = 61 - (uint32_t)__builtin_clzll(*size_bytes - 1);
    const size_t quarters = ((*size_bytes - 1) >> shift) + 1;
    *size_bytes = quarters << shift;
    return shift * CLASSES_PER_DOUBLING + (uint32_t)quarters - 5;
}

/* A buffer that another thread has just used is in that core's cache, and writing to it is then far slower. */
static kept_buffer **find_own_kept(pool *memory, uint32_t class) {
    kept_buffer **link = &memory->kept[class];
    for (uint32_t i = 0; *link && i < MOST_KEPT_SEARCHED; i++, link = &(*link)->next) {
        if (pthread_equal((*link)->releaser, pthread_self())) return link;
    }
    return &memory->kept[class];
}

static kept_buffer *take_kept(pool *memory, kept_buffer **link) {
    kept_buffer *buffer = *link;
    if (!buffer) return NULL;
    *link = buffer->next;
    memory->kept_bytes -= buffer->size_bytes;
    ASAN_UNPOISON_MEMORY_REGION(buffer, buffer->size_bytes);
    return buffer;
}

static void trim_kept(pool *memory) {
    const size_t limit = memory->limit_bytes;
    const size_t used = memory->used_bytes;
    const size_t allowed = WN_MIN(limit / KEPT_SHARE_OF_LIMIT, used < limit ? limit - used : 0);
    for (uint32_t class = CLASS_COUNT; class > 0 && memory->kept_bytes > allowed;) {
        kept_buffer *buffer = take_kept(memory, &memory->kept[class - 1]);
        if (buffer) munmap(buffer, buffer->size_bytes);
        else class --;
    }
}

static void *map_buffer(size_t size_bytes) {
    const size_t slack = size_bytes >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : 0;
    char *mapping = mmap(NULL, size_bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) return NULL;
    if (!slack) return mapping;
    const size_t lead = -(uintptr_t)mapping % HUGE_PAGE_BYTES;
    if (lead) munmap(mapping, lead);
    munmap(mapping + lead + size_bytes, slack - lead);
    madvise(mapping + lead, size_bytes, MADV_HUGEPAGE);
    return mapping + lead;
}

static void drop_slab(pool *memory) {
    if (memory->slab_bytes) munmap(memory->slab, memory->slab_bytes);
    memory->slab_bytes = 0;
}

/* A cache that is filling up takes thousands of buffers smaller than a huge page. Cut from one mapping, they share huge
 * pages, which spares most of the faults. Each can still be unmapped by itself. */
static void *cut_from_slab(pool *memory, size_t size_bytes) {
    if (size_bytes >= HUGE_PAGE_BYTES || size_bytes % (size_t)getpagesize() || memory->spare_bytes < HUGE_PAGE_BYTES ||
        memory->limit_bytes / SLABS_IN_LIMIT < SLAB_BYTES)
        return NULL;
    if (memory->slab_bytes < size_bytes) {
        drop_slab(memory);
        memory->slab = map_buffer(SLAB_BYTES);
        if (!memory->slab) return NULL;
        memory->slab_bytes = SLAB_BYTES;
    }
    memory->slab += size_bytes;
    memory->slab_bytes -= size_bytes;
    return memory->slab - size_bytes;
}

winnow_status wn_memory_create(wn_memory **memory, winnow_error *err) {
    pool *created = calloc(1, sizeof *created);
    if (!created) return wn_fail_memory(err);
    created->plain = (wn_memory){created, false};
    created->overflowing = (wn_memory){created, true};
    pthread_mutex_init(&created->lock, NULL);
    pthread_mutex_init(&created->reclaim_lock, NULL);
    wn_temp_space_init(&created->temp_space);
    created->overflow = (wn_overflow){&created->temp_space, .lock = PTHREAD_MUTEX_INITIALIZER};
    created->limit_bytes = wn_host_memory_bytes() / 5 * 4;
    *memory = &created->plain;
    return WINNOW_OK;
}

void wn_memory_destroy(wn_memory *memory) {
    if (!memory) return;
    WN_ASSERT(memory->pool->used_bytes == 0 && memory->pool->temp_space.used_bytes == 0);
    wn_memory_set_limit(memory, 0);
    pthread_mutex_destroy(&memory->pool->lock);
    pthread_mutex_destroy(&memory->pool->reclaim_lock);
    free(memory->pool);
}

/* Has the caches make room for the bytes below the ceiling. */
static void reclaim(pool *memory, size_t size_bytes, size_t ceiling) {
    pthread_mutex_lock(&memory->reclaim_lock);
    for (wn_reclaimer *each = memory->reclaimers; each; each = each->next) {
        const size_t wanted = memory->used_bytes + size_bytes;
        if (wanted > ceiling) each->reclaim(each, wanted - ceiling);
    }
    pthread_mutex_unlock(&memory->reclaim_lock);
}

void wn_memory_set_limit(wn_memory *memory, size_t limit_bytes) {
    pool *shared = memory->pool;
    shared->limit_bytes = limit_bytes;
    reclaim(shared, 0, limit_bytes);
    pthread_mutex_lock(&shared->lock);
    trim_kept(shared);
    drop_slab(shared);
    pthread_mutex_unlock(&shared->lock);
}

void wn_memory_drop_caches(wn_memory *memory) { reclaim(memory->pool, 0, 0); }

bool wn_is_plain_memory_failure(const winnow_error *err) {
    winnow_error plain;
    return wn_fail_memory(&plain) && strcmp(err->message, plain.message) == 0;
}

winnow_status wn_fail_memory_of(const wn_memory *memory, const char *work, winnow_error *err) {
    const bool lacks_disk = atomic_exchange(&memory->pool->overflow_has_failed, false);
    return wn_fail(err, "53200", WN_NO_POSITION, "out of memory: %s needs more than memory_limit (%zuMB) allows%s",
                   work, wn_memory_limit(memory) >> 20,
                   lacks_disk ? ", and temp_directory or temp_file_limit has no room for the rest" : "");
}

size_t wn_memory_limit(const wn_memory *memory) { return memory->pool->limit_bytes; }

size_t wn_memory_available(const wn_memory *memory) {
    const size_t ceiling = memory->pool->limit_bytes + memory->pool->spare_bytes;
    const size_t used = memory->pool->used_bytes;
    return used < ceiling ? ceiling - used : 0;
}

wn_temp_space *wn_memory_temp_space(wn_memory *memory) { return &memory->pool->temp_space; }
wn_memory *wn_memory_with_overflow(wn_memory *memory) { return &memory->pool->overflowing; }
wn_memory *wn_memory_without_overflow(wn_memory *memory) { return &memory->pool->plain; }

void wn_memory_add_reclaimer(wn_memory *memory, wn_reclaimer *reclaimer) {
    pthread_mutex_lock(&memory->pool->reclaim_lock);
    reclaimer->next = memory->pool->reclaimers;
    memory->pool->reclaimers = reclaimer;
    pthread_mutex_unlock(&memory->pool->reclaim_lock);
}

void wn_memory_remove_reclaimer(wn_memory *memory, wn_reclaimer *reclaimer) {
    pthread_mutex_lock(&memory->pool->reclaim_lock);
    wn_reclaimer **link = &memory->pool->reclaimers;
    while (*link != reclaimer) link = &(*link)->next;
    *link = reclaimer->next;
    pthread_mutex_unlock(&memory->pool->reclaim_lock);
}

/* malloc keeps the pages of small buffers that are gone, and those would come on top of the limit. Trimming a large
 * host's heap is slow, so it gets only a share of the time. */
static void trim_heap(pool *memory) {
    const size_t limit = memory->limit_bytes;
    const size_t freed_bytes = memory->freed_bytes;
    if (freed_bytes < limit / FREED_SHARE_OF_LIMIT || memory->used_bytes + freed_bytes < limit) return;
    const int64_t start = wn_clock_nanoseconds();
    if (start < memory->next_trim_nanoseconds) return;
    memory->freed_bytes = 0;
    wn_host_trim_heap();
    memory->next_trim_nanoseconds = start + (wn_clock_nanoseconds() - start) * TRIMMING_SHARE_OF_TIME;
}

static void *acquire_pooled(pool *memory, size_t size_bytes) {
    const uint32_t class = size_class(&size_bytes);
    pthread_mutex_lock(&memory->lock);
    void *buffer = take_kept(memory, find_own_kept(memory, class));
    if (!buffer) {
        trim_kept(memory);
        buffer = cut_from_slab(memory, size_bytes);
    }
    pthread_mutex_unlock(&memory->lock);
    return buffer ? buffer : map_buffer(size_bytes);
}

/* The byte before the buffer says how far it lies into its allocation. glibc's aligned_alloc costs ten times as much as
 * malloc, in the fragments that it leaves. */
static void *acquire_small(size_t size_bytes) {
    uint8_t *allocation = malloc(size_bytes + 64);
    if (!allocation) return NULL;
    uint8_t *buffer = allocation + 64 - (uintptr_t)allocation % 64;
    buffer[-1] = (uint8_t)(buffer - allocation);
    return buffer;
}

static bool round_size(size_t *size_bytes) {
    if (*size_bytes > SIZE_MAX / 4) return false;
    *size_bytes = (*size_bytes + 63) & ~(size_t)63;
    if (*size_bytes >= POOLED_BYTES) size_class(size_bytes);
    return true;
}

static bool count_below(pool *memory, size_t size_bytes, size_t ceiling) {
    if (size_bytes > ceiling) return false;
    if ((memory->used_bytes += size_bytes) <= ceiling) return true;
    memory->used_bytes -= size_bytes;
    return false;
}

bool wn_memory_charge(wn_memory *memory, size_t size_bytes) {
    return count_below(memory->pool, size_bytes, memory->pool->limit_bytes);
}

void wn_memory_discharge(wn_memory *memory, size_t size_bytes) { memory->pool->used_bytes -= size_bytes; }

static void *acquire_below(pool *memory, size_t size_bytes, size_t ceiling) {
    if (!count_below(memory, size_bytes, ceiling)) return NULL;
    trim_heap(memory);
    void *buffer = size_bytes >= POOLED_BYTES ? acquire_pooled(memory, size_bytes) : acquire_small(size_bytes);
    if (!buffer) memory->used_bytes -= size_bytes;
    return buffer;
}

static void *acquire_overflow(pool *memory, size_t *size_bytes) {
    size_class(size_bytes);
    void *buffer = wn_overflow_acquire(&memory->overflow, *size_bytes);
    memory->overflow_has_failed = !buffer;
    return buffer;
}

static bool may_overflow(const wn_memory *memory, size_t size_bytes) {
    return memory->may_overflow &&
           (size_bytes >= MIDDLING_BYTES || memory->pool->limit_bytes >= LOWEST_WORKING_LIMIT_BYTES);
}

static size_t ceiling_for(const wn_memory *memory, size_t size_bytes) {
    const size_t limit = memory->pool->limit_bytes;
    if (!memory->may_overflow || size_bytes < MIDDLING_BYTES) return limit;
    return limit - limit / RESERVED_SHARE_OF_LIMIT / (size_bytes < POOLED_BYTES ? 2 : 1);
}

void *wn_memory_acquire(wn_memory *memory, size_t *size_bytes) {
    if (!round_size(size_bytes)) return NULL;
    pool *shared = memory->pool;
    const size_t ceiling = ceiling_for(memory, *size_bytes);
    void *buffer = acquire_below(shared, *size_bytes, ceiling);
    if (buffer) return buffer;
    if (*size_bytes <= ceiling) reclaim(shared, *size_bytes, ceiling);
    buffer = acquire_below(shared, *size_bytes, ceiling);
    if (buffer || !may_overflow(memory, *size_bytes)) return buffer;
    buffer = acquire_overflow(shared, size_bytes);
    return buffer ? buffer : acquire_below(shared, *size_bytes, shared->limit_bytes);
}

static void release(pool *shared, void *buffer, size_t size_bytes, bool is_spare) {
    ASAN_UNPOISON_MEMORY_REGION(buffer, size_bytes);
    if (wn_overflow_release(&shared->overflow, buffer, shared->limit_bytes)) return;
    if (is_spare) shared->spare_bytes -= size_bytes;
    shared->used_bytes -= size_bytes;
    if (size_bytes < POOLED_BYTES) {
        shared->freed_bytes += size_bytes;
        free((uint8_t *)buffer - ((uint8_t *)buffer)[-1]);
        return;
    }
    const uint32_t class = size_class(&size_bytes);
    kept_buffer *kept = buffer;
    ASAN_POISON_MEMORY_REGION(kept + 1, size_bytes - sizeof *kept);
    pthread_mutex_lock(&shared->lock);
    *kept = (kept_buffer){shared->kept[class], size_bytes, pthread_self()};
    shared->kept[class] = kept;
    shared->kept_bytes += size_bytes;
    trim_kept(shared);
    pthread_mutex_unlock(&shared->lock);
}

void wn_memory_release(wn_memory *memory, void *buffer, size_t size_bytes) {
    release(memory->pool, buffer, size_bytes, false);
}

static void *acquire_spare_below(pool *memory, size_t size_bytes, size_t ceiling) {
    void *buffer = acquire_below(memory, size_bytes, ceiling);
    if (buffer) memory->spare_bytes += size_bytes;
    return buffer;
}

void *wn_memory_acquire_spare(wn_memory *memory, size_t *size_bytes) {
    if (!round_size(size_bytes)) return NULL;
    return acquire_spare_below(memory->pool, *size_bytes, ceiling_for(memory, *size_bytes));
}

void *wn_memory_acquire_last_spare(wn_memory *memory, size_t *size_bytes) {
    if (!round_size(size_bytes) || !may_overflow(memory, *size_bytes)) return NULL;
    void *buffer = acquire_overflow(memory->pool, size_bytes);
    return buffer ? buffer : acquire_spare_below(memory->pool, *size_bytes, memory->pool->limit_bytes);
}

void wn_memory_release_spare(wn_memory *memory, void *buffer, size_t size_bytes) {
    release(memory->pool, buffer, size_bytes, true);
}
