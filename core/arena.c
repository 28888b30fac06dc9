/* Bump allocation from chunks that double in size. The arena lives at the start of its first chunk. */
#include "core/arena.h"

#include <sanitizer/asan_interface.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { FIRST_CHUNK_BYTES = 4 << 10, LARGEST_CHUNK_BYTES = 4 << 20, HEADER_BYTES = 64 };

/* Poisoned bytes between allocations let AddressSanitizer see overruns. */
enum { GAP_BYTES = __has_feature(address_sanitizer) ? 16 : 0 };

typedef struct chunk {
    struct chunk *next;
    size_t size_bytes;
} chunk;

typedef struct adopted {
    struct adopted *next;
    void *resource;
    void (*release)(void *);
} adopted;

struct wn_arena {
    wn_memory *memory;
    char *cursor, *end;
    size_t next_chunk_bytes;
    chunk *chunks;
    adopted *resources;
};
static_assert(sizeof(wn_arena) <= HEADER_BYTES, "the arena fits its chunk's header");

winnow_status wn_arena_create(wn_memory *memory, wn_arena **arena, winnow_error *err) {
    size_t size_bytes = FIRST_CHUNK_BYTES;
    WN_TRY_ALLOC(*arena, wn_memory_acquire(memory, &size_bytes), err);
    **arena = (wn_arena){.memory = memory};
    wn_arena_reset(*arena);
    return WINNOW_OK;
}

void wn_arena_reset(wn_arena *arena) {
    for (; arena->resources; arena->resources = arena->resources->next) {
        arena->resources->release(arena->resources->resource);
    }
    while (arena->chunks) {
        chunk *released = arena->chunks;
        arena->chunks = released->next;
        wn_memory_release(arena->memory, released, released->size_bytes);
    }
    arena->cursor = (char *)arena + HEADER_BYTES;
    arena->end = (char *)arena + FIRST_CHUNK_BYTES;
    arena->next_chunk_bytes = (size_t)FIRST_CHUNK_BYTES * 4;
    ASAN_POISON_MEMORY_REGION(arena->cursor, FIRST_CHUNK_BYTES - HEADER_BYTES);
}

void wn_arena_destroy(wn_arena *arena) {
    if (!arena) return;
    wn_arena_reset(arena);
    wn_memory_release(arena->memory, arena, FIRST_CHUNK_BYTES);
}

static void release_child(void *child) { wn_arena_destroy(child); }

winnow_status wn_arena_adopt_child(wn_arena *parent, wn_arena *child, winnow_error *err) {
    return wn_arena_adopt(parent, child, release_child, err);
}

winnow_status wn_arena_create_child(wn_arena *parent, wn_arena **child, winnow_error *err) {
    return wn_arena_create_child_in(parent, parent->memory, child, err);
}

winnow_status wn_arena_create_child_in(wn_arena *parent, wn_memory *memory, wn_arena **child, winnow_error *err) {
    wn_arena *created;
    WN_TRY(wn_arena_create(memory, &created, err));
    WN_TRY(wn_arena_adopt_child(parent, created, err));
    *child = created;
    return WINNOW_OK;
}

wn_memory *wn_arena_memory(const wn_arena *arena) { return arena->memory; }

winnow_status wn_arena_adopt(wn_arena *arena, void *resource, void (*release)(void *), winnow_error *err) {
    adopted *entry = wn_arena_alloc_raw(arena, 1, sizeof *entry);
    if (!entry) {
        release(resource);
        return wn_fail_memory(err);
    }
    *entry = (adopted){arena->resources, resource, release};
    arena->resources = entry;
    return WINNOW_OK;
}

static char *alloc_from_new_chunk(wn_arena *arena, size_t size_bytes) {
    size_t chunk_bytes = WN_MAX(arena->next_chunk_bytes, size_bytes + HEADER_BYTES);
    chunk *added = wn_memory_acquire(arena->memory, &chunk_bytes);
    if (!added) return NULL;
    *added = (chunk){arena->chunks, chunk_bytes};
    arena->chunks = added;
    arena->next_chunk_bytes = WN_MIN(arena->next_chunk_bytes * 2, (size_t)LARGEST_CHUNK_BYTES);
    char *start = (char *)added + HEADER_BYTES;
    char *end = (char *)added + chunk_bytes;
    ASAN_POISON_MEMORY_REGION(start, chunk_bytes - HEADER_BYTES);
    if (end - (start + size_bytes) > arena->end - arena->cursor) {
        arena->cursor = start + size_bytes;
        arena->end = end;
    }
    return start;
}

static char *alloc_aligned(wn_arena *arena, size_t size_bytes, size_t alignment) {
    if (size_bytes > SIZE_MAX / 4) return NULL;
    const size_t padding = -(uintptr_t)arena->cursor & (alignment - 1);
    char *start;
    if (padding + size_bytes + GAP_BYTES <= (size_t)(arena->end - arena->cursor)) {
        start = arena->cursor + padding;
        arena->cursor = start + size_bytes + GAP_BYTES;
    } else {
        start = alloc_from_new_chunk(arena, size_bytes + GAP_BYTES);
    }
    if (start) ASAN_UNPOISON_MEMORY_REGION(start, size_bytes);
    return start;
}

void *wn_arena_alloc_raw(wn_arena *arena, size_t count, size_t item_bytes) {
    size_t size_bytes;
    if (__builtin_mul_overflow(count, item_bytes, &size_bytes)) return NULL;
    /* Arrays start on a cache line, so that vector loads do not straddle two. */
    return alloc_aligned(arena, size_bytes, size_bytes >= 256 || item_bytes % 64 == 0 ? 64 : 16);
}

void *wn_arena_alloc(wn_arena *arena, size_t count, size_t item_bytes) {
    void *items = wn_arena_alloc_raw(arena, count, item_bytes);
    return items ? memset(items, 0, count * item_bytes) : NULL;
}

char *wn_arena_alloc_bytes(wn_arena *arena, size_t size_bytes) { return alloc_aligned(arena, size_bytes, 1); }

char *wn_arena_copy_string(wn_arena *arena, const char *data, size_t size) {
    char *copy = wn_arena_alloc_bytes(arena, size + 1);
    if (!copy) return NULL;
    if (size) memcpy(copy, data, size);
    copy[size] = '\0';
    return copy;
}

char *wn_arena_printf(wn_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int size = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = size < 0 ? NULL : wn_arena_alloc_bytes(arena, (size_t)size + 1);
    if (!text) return NULL;
    va_start(arguments, format);
    vsnprintf(text, (size_t)size + 1, format, arguments);
    va_end(arguments);
    return text;
}

void *wn_list_grow(wn_arena *arena, const void *items, uint32_t *capacity, size_t item_bytes) {
    if (*capacity > UINT32_MAX / 2) return NULL;
    const uint32_t grown_capacity = *capacity ? *capacity * 2 : 4;
    void *grown = wn_arena_alloc_raw(arena, grown_capacity, item_bytes);
    if (!grown) return NULL;
    if (*capacity) memcpy(grown, items, *capacity * item_bytes);
    *capacity = grown_capacity;
    return grown;
}
