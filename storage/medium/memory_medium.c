/* A medium in memory. Each extent is an allocation, and its offset is its address. */
#include "storage/medium/backend.h"

#include "core/memory_pressure.h"

#include <string.h>

/* Precedes an extent's bytes. */
typedef struct __attribute__((aligned(64))) allocation {
    struct allocation *newer, *older;
    struct allocation *next_discarded;
    size_t size_bytes;
    uint64_t written_in, discarded_in; /* Commit numbers. */
} allocation;

typedef struct {
    allocation *first, *last;
} discard_queue;

typedef struct {
    wn_medium base; /* Its lock guards the rest. */
    atomic_uint_fast64_t part_count;
    wn_commit newest;
    allocation *allocations;      /* Newest first. */
    discard_queue waiting;        /* Discarded by commits, oldest first. */
    discard_queue inherited, own; /* Discarded by the writer: what it found, and what it wrote. */
} memory_medium;

static memory_medium *self_of(wn_medium *medium) { return (memory_medium *)medium; }

static uint8_t *address_of(uint64_t offset) {
    return (uint8_t *)(uintptr_t)offset; // NOLINT(performance-no-int-to-ptr)
}

static void release_allocation(memory_medium *self, allocation *released) {
    if (released == self->allocations) self->allocations = released->older;
    else released->newer->older = released->older;
    if (released->older) released->older->newer = released->newer;
    wn_memory_release(self->base.memory, released, released->size_bytes);
}

static void enqueue(discard_queue *queue, discard_queue added) {
    if (!added.first) return;
    if (queue->first) queue->last->next_discarded = added.first;
    else queue->first = added.first;
    queue->last = added.last;
}

static void release_discarded(memory_medium *self, discard_queue *queue, uint64_t last_commit) {
    while (queue->first && queue->first->discarded_in <= last_commit) {
        allocation *released = queue->first;
        queue->first = released->next_discarded;
        release_allocation(self, released);
    }
}

static void release_unneeded(memory_medium *self) {
    release_discarded(self, &self->waiting, wn_medium_oldest_pin(&self->base, self->newest.number));
}

static winnow_status pin_newest(wn_medium *medium, wn_commit *commit, winnow_error *err) {
    (void)err;
    *commit = self_of(medium)->newest;
    return WINNOW_OK;
}

static void unpin(wn_medium *medium, uint64_t number) {
    (void)number;
    release_unneeded(self_of(medium));
}

/* Memory needs no checking, and a serial number tells parts apart as well as a hash does. */
static uint64_t number_part(wn_medium *medium, const uint8_t *bytes, size_t size_bytes) {
    (void)bytes, (void)size_bytes;
    return ++self_of(medium)->part_count;
}

static const uint8_t *read_part(wn_medium *medium, wn_part part) {
    (void)medium;
    return address_of(part.extent.offset);
}

static winnow_status begin_writing(wn_medium *medium, bool *busy, winnow_error *err) {
    (void)medium, (void)err;
    *busy = false;
    return WINNOW_OK;
}

static winnow_status write_extent(wn_medium *medium, const uint8_t *bytes, wn_extent *extent, winnow_error *err) {
    memory_medium *self = self_of(medium);
    const size_t footprint = wn_extent_footprint(extent->size_bytes);
    size_t size_bytes = sizeof(allocation) + footprint;
    allocation *added;
    WN_TRY_ALLOC(added, wn_memory_acquire(wn_memory_without_overflow(medium->memory), &size_bytes), err);
    extent->offset = (uintptr_t)memcpy(added + 1, bytes, footprint);

    pthread_mutex_lock(&medium->lock);
    *added = (allocation){.older = self->allocations, .size_bytes = size_bytes, .written_in = self->newest.number + 1};
    if (added->older) added->older->newer = added;
    self->allocations = added;
    pthread_mutex_unlock(&medium->lock);
    return WINNOW_OK;
}

static winnow_status discard_extent(wn_medium *medium, wn_extent extent, winnow_error *err) {
    (void)err;
    memory_medium *self = self_of(medium);
    allocation *discarded = (allocation *)address_of(extent.offset) - 1;
    discarded->discarded_in = self->newest.number + 1;
    discarded->next_discarded = NULL;
    enqueue(discarded->written_in > self->newest.number ? &self->own : &self->inherited,
            (discard_queue){discarded, discarded});
    return WINNOW_OK;
}

static winnow_status commit_root(wn_medium *medium, wn_part root, winnow_error *err) {
    (void)err;
    memory_medium *self = self_of(medium);
    pthread_mutex_lock(&medium->lock);
    self->newest = (wn_commit){self->newest.number + 1, root};
    enqueue(&self->waiting, self->inherited);
    enqueue(&self->waiting, self->own);
    pthread_mutex_unlock(&medium->lock);
    return WINNOW_OK;
}

static void end_writing(wn_medium *medium) {
    memory_medium *self = self_of(medium);
    pthread_mutex_lock(&medium->lock);
    self->inherited = self->own = (discard_queue){0};
    while (self->allocations && self->allocations->written_in > self->newest.number) {
        release_allocation(self, self->allocations);
    }
    release_unneeded(self);
    pthread_mutex_unlock(&medium->lock);
}

static winnow_status recycle_own(wn_medium *medium, winnow_error *err) {
    (void)err;
    release_discarded(self_of(medium), &self_of(medium)->own, UINT64_MAX);
    return WINNOW_OK;
}

static void release_medium(void *resource) {
    memory_medium *self = resource;
    while (self->allocations) release_allocation(self, self->allocations);
}

winnow_status wn_medium_open_memory(wn_arena *arena, wn_medium **medium, winnow_error *err) {
    static const wn_medium_backend backend = {pin_newest,   unpin,          number_part, read_part,   begin_writing,
                                              write_extent, discard_extent, commit_root, end_writing, recycle_own};
    memory_medium *self;
    WN_NEW(self, 1, arena, err);
    wn_medium_init(&self->base, &backend, wn_arena_memory(arena));
    *medium = &self->base;
    return wn_arena_adopt(arena, self, release_medium, err);
}
