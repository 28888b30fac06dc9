/* Decompressed blocks, kept up to a share of the memory limit; the least recently used go first. Thread-safe. */
#pragma once

#include "storage/medium/medium.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct wn_cache wn_cache;

typedef struct {
    uint64_t offset, checksum; /* Of the block's part. */
    uint64_t owner;            /* What wn_cache_forget goes by. */
} wn_cache_key;

/* Its readers fill it, a piece at a time. */
typedef struct {
    uint8_t *bytes; /* WN_PACKED_SLACK_BYTES more than were asked for are readable. */
    pthread_mutex_t filling;
    atomic_uint_least32_t filled; /* Bit n is piece n. */
} wn_cached;

/* Keeps at most 1 / share of the memory limit, apart from what is pinned. The arena releases the cache. */
winnow_status wn_cache_create(wn_arena *arena, uint32_t share, wn_cache **cache, winnow_error *err);

/* Finds or adds an entry, and pins it. Unless some caller asks to keep it, it goes with its last pin. So does one that
 * did not fit in memory. */
winnow_status wn_cache_pin(wn_cache *cache, wn_cache_key key, size_t size_bytes, bool keep, wn_cached **cached,
                           winnow_error *err);
void wn_cache_unpin(wn_cache *cache, wn_cached *cached);

/* For what a pinned entry turns out to need: memory that goes with it, and is padded like its bytes. NULL on failure.
 */
void *wn_cache_attach(wn_cache *cache, wn_cached *cached, size_t size_bytes);

/* Obeys a memory limit that has been lowered. */
void wn_cache_trim(wn_cache *cache);

/* Drops the owner's entries that are not pinned. */
void wn_cache_forget(wn_cache *cache, uint64_t owner);
