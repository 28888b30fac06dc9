/* A chained hash table of all entries, and a ring of those that are not pinned, in order of last use. */
#include "storage/blocks/cache.h"

#include "core/memory_pressure.h"
#include "core/order.h"
#include "core/packed.h"

#include <sys/mman.h>

enum { BUCKET_COUNT = 4096, MIN_POPULATED_BYTES = 64 << 10 };

typedef struct ring {
    struct ring *older, *newer;
} ring;

typedef struct __attribute__((aligned(64))) attachment {
    struct attachment *next;
    size_t size_bytes;
} attachment;

/* Precedes its bytes. */
typedef struct __attribute__((aligned(64))) entry {
    ring idle;
    wn_cached cached;
    struct entry *next;
    attachment *attachments;
    wn_cache_key key;
    size_t size_bytes;
    uint32_t pin_count;
    bool keep;
    bool is_passing; /* It has memory that no cache may keep. */
} entry;

struct wn_cache {
    wn_reclaimer reclaimer;
    wn_memory *memory;
    uint32_t share;
    pthread_mutex_t lock; /* Guards the rest. */
    entry **buckets;      /* Made on first use. */
    size_t buckets_bytes;
    ring idle;
    size_t size_bytes;
};

static entry **find_link(const wn_cache *cache, wn_cache_key key) {
    entry **link = &cache->buckets[wn_hash_integer((int64_t)key.checksum) % BUCKET_COUNT];
    while (*link && ((*link)->key.offset != key.offset || (*link)->key.checksum != key.checksum)) link = &(*link)->next;
    return link;
}

static void leave_ring(const ring *node) {
    node->older->newer = node->newer;
    node->newer->older = node->older;
}

static void drop(wn_cache *cache, entry *dropped) {
    leave_ring(&dropped->idle);
    *find_link(cache, dropped->key) = dropped->next;
    while (dropped->attachments) {
        attachment *attached = dropped->attachments;
        dropped->attachments = attached->next;
        cache->size_bytes -= attached->size_bytes;
        wn_memory_release_spare(cache->memory, attached, attached->size_bytes);
    }
    cache->size_bytes -= dropped->size_bytes;
    wn_memory_release_spare(cache->memory, dropped, dropped->size_bytes);
}

static void shrink_to(wn_cache *cache, size_t size_bytes) {
    while (cache->size_bytes > size_bytes && cache->idle.newer != &cache->idle) drop(cache, (entry *)cache->idle.newer);
}

static size_t budget(const wn_cache *cache) { return wn_memory_limit(cache->memory) / cache->share; }

static void reclaim(wn_reclaimer *reclaimer, size_t size_bytes) {
    wn_cache *cache = (wn_cache *)reclaimer;
    pthread_mutex_lock(&cache->lock);
    shrink_to(cache, cache->size_bytes - WN_MIN(size_bytes, cache->size_bytes));
    pthread_mutex_unlock(&cache->lock);
}

static void release_cache(void *resource) {
    wn_cache *cache = resource;
    wn_memory_remove_reclaimer(cache->memory, &cache->reclaimer);
    shrink_to(cache, 0);
    if (cache->buckets) wn_memory_release_spare(cache->memory, (void *)cache->buckets, cache->buckets_bytes);
}

winnow_status wn_cache_create(wn_arena *arena, uint32_t share, wn_cache **cache, winnow_error *err) {
    wn_cache *created;
    WN_NEW(created, 1, arena, err);
    *created = (wn_cache){{.reclaim = reclaim},
                          wn_arena_memory(arena),
                          share,
                          PTHREAD_MUTEX_INITIALIZER,
                          .idle = {&created->idle, &created->idle}};
    wn_memory_add_reclaimer(created->memory, &created->reclaimer);
    *cache = created;
    return wn_arena_adopt(arena, created, release_cache, err);
}

static entry *add(wn_cache *cache, wn_cache_key key, size_t data_bytes, bool is_last_try) {
    size_t size_bytes = sizeof(entry) + data_bytes + WN_PACKED_SLACK_BYTES;
    entry *added = wn_memory_acquire_spare(cache->memory, &size_bytes);
    const bool is_passing = !added;
    if (is_passing && is_last_try) added = wn_memory_acquire_last_spare(cache->memory, &size_bytes);
    if (!added) return NULL;
    *added = (entry){.idle = {&added->idle, &added->idle},
                     .cached = {(uint8_t *)(added + 1), PTHREAD_MUTEX_INITIALIZER},
                     .key = key,
                     .size_bytes = size_bytes,
                     .is_passing = is_passing};
    *find_link(cache, key) = added;
    cache->size_bytes += size_bytes;
    return added;
}

static entry *pin(wn_cache *cache, wn_cache_key key, size_t size_bytes, bool keep, bool is_last_try) {
    if (!cache->buckets) {
        cache->buckets_bytes = BUCKET_COUNT * sizeof(entry *);
        void *buckets = wn_memory_acquire_spare(cache->memory, &cache->buckets_bytes);
        if (!buckets && is_last_try) buckets = wn_memory_acquire_last_spare(cache->memory, &cache->buckets_bytes);
        if (!buckets) return NULL;
        cache->buckets = (entry **)memset(buckets, 0, cache->buckets_bytes);
    }
    entry *found = *find_link(cache, key);
    if (!found) found = add(cache, key, size_bytes, is_last_try);
    if (!found) return NULL;
    if (found->pin_count++ == 0) leave_ring(&found->idle);
    found->keep |= keep;
    return found;
}

static entry *lock_and_pin(wn_cache *cache, wn_cache_key key, size_t size_bytes, bool keep, bool is_last_try) {
    pthread_mutex_lock(&cache->lock);
    entry *pinned = pin(cache, key, size_bytes, keep, is_last_try);
    pthread_mutex_unlock(&cache->lock);
    return pinned;
}

winnow_status wn_cache_pin(wn_cache *cache, wn_cache_key key, size_t size_bytes, bool keep, wn_cached **cached,
                           winnow_error *err) {
    entry *pinned = lock_and_pin(cache, key, size_bytes, keep, false);
    if (!pinned) {
        wn_memory_drop_caches(cache->memory);
        pinned = lock_and_pin(cache, key, size_bytes, keep, true);
    }
    if (!pinned) return wn_fail_memory(err);
    *cached = &pinned->cached;
    return WINNOW_OK;
}

static entry *entry_of(wn_cached *cached) { return (entry *)((char *)cached - offsetof(entry, cached)); }

void *wn_cache_attach(wn_cache *cache, wn_cached *cached, size_t size_bytes) {
    size_bytes += sizeof(attachment) + WN_PACKED_SLACK_BYTES;
    attachment *added = wn_memory_acquire_spare(cache->memory, &size_bytes);
    if (!added) {
        wn_memory_drop_caches(cache->memory);
        added = wn_memory_acquire_spare(cache->memory, &size_bytes);
    }
    const bool is_passing = !added;
    if (is_passing) added = wn_memory_acquire_last_spare(cache->memory, &size_bytes);
    if (!added) return NULL;
    /* It is about to be filled, and one call costs much less than a fault for each page. */
    if (size_bytes >= MIN_POPULATED_BYTES) madvise(added, size_bytes, MADV_POPULATE_WRITE);
    entry *owner = entry_of(cached);
    pthread_mutex_lock(&cache->lock);
    *added = (attachment){owner->attachments, size_bytes};
    owner->attachments = added;
    owner->is_passing |= is_passing;
    cache->size_bytes += size_bytes;
    shrink_to(cache, budget(cache));
    pthread_mutex_unlock(&cache->lock);
    return added + 1;
}

void wn_cache_unpin(wn_cache *cache, wn_cached *cached) {
    entry *pinned = entry_of(cached);
    pthread_mutex_lock(&cache->lock);
    if (--pinned->pin_count == 0) {
        pinned->idle = (ring){cache->idle.older, &cache->idle};
        cache->idle.older->newer = &pinned->idle;
        cache->idle.older = &pinned->idle;
        if (pinned->keep && !pinned->is_passing) shrink_to(cache, budget(cache));
        else drop(cache, pinned);
    }
    pthread_mutex_unlock(&cache->lock);
}

void wn_cache_trim(wn_cache *cache) {
    pthread_mutex_lock(&cache->lock);
    shrink_to(cache, budget(cache));
    pthread_mutex_unlock(&cache->lock);
}

void wn_cache_forget(wn_cache *cache, uint64_t owner) {
    pthread_mutex_lock(&cache->lock);
    for (ring *node = cache->idle.newer; node != &cache->idle;) {
        entry *idle = (entry *)node;
        node = node->newer;
        if (idle->key.owner == owner) drop(cache, idle);
    }
    pthread_mutex_unlock(&cache->lock);
}
