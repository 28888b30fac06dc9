/* Memory that is freed all at once, at the end of the lifetime that the arena is named for. One thread at a time. */
#pragma once

#include "core/memory.h"

typedef struct wn_arena wn_arena;

winnow_status wn_arena_create(wn_memory *memory, wn_arena **arena, winnow_error *err);
void wn_arena_destroy(wn_arena *arena); /* Accepts NULL. */

/* An arena that is destroyed with its parent. It may be used by another thread, and reset to free it early. */
winnow_status wn_arena_create_child(wn_arena *parent, wn_arena **child, winnow_error *err);

/* The same, drawing on other memory than the parent's. */
winnow_status wn_arena_create_child_in(wn_arena *parent, wn_memory *memory, wn_arena **child, winnow_error *err);

/* Frees and releases everything, and leaves the arena usable. Cheap when nothing was allocated. */
void wn_arena_reset(wn_arena *arena);

wn_memory *wn_arena_memory(const wn_arena *arena);

/* Takes the resource, and releases it at once if this fails. Resources are released newest first. */
winnow_status wn_arena_adopt(wn_arena *arena, void *resource, void (*release)(void *), winnow_error *err);
winnow_status wn_arena_adopt_child(wn_arena *parent, wn_arena *child, winnow_error *err);

/* These give NULL on failure, never for a count of 0. Memory is 16-byte aligned, and 64-byte aligned for items
 * that are whole cache lines. */
void *wn_arena_alloc(wn_arena *arena, size_t count, size_t item_bytes); /* Cleared. */
void *wn_arena_alloc_raw(wn_arena *arena, size_t count, size_t item_bytes);
char *wn_arena_alloc_bytes(wn_arena *arena, size_t size_bytes);             /* Neither cleared nor aligned. */
char *wn_arena_copy_string(wn_arena *arena, const char *data, size_t size); /* Adds a NUL. */
__attribute__((format(printf, 2, 3))) char *wn_arena_printf(wn_arena *arena, const char *format, ...);

/* Stores the result of one of the calls above, or returns the out-of-memory error from the calling function. */
#define WN_TRY_ALLOC(pointer, allocation, err)      \
    do {                                            \
        (pointer) = (allocation);                   \
        if (!(pointer)) return wn_fail_memory(err); \
    } while (0)

#define WN_NEW(pointer, count, arena, err) \
    WN_TRY_ALLOC(pointer, (__typeof__(pointer))wn_arena_alloc(arena, count, sizeof(__typeof__(*(pointer)))), err)
#define WN_NEW_RAW(pointer, count, arena, err) \
    WN_TRY_ALLOC(pointer, (__typeof__(pointer))wn_arena_alloc_raw(arena, count, sizeof(__typeof__(*(pointer)))), err)

/* A growable array in an arena; all zeros is the empty list. A copy shares its items, so push to only one of them. */
#define WN_LIST(type)             \
    struct {                      \
        __typeof__(type) *items;  \
        uint32_t count, capacity; \
    }

/* The items in a larger array, with *capacity raised; NULL on failure. */
void *wn_list_grow(wn_arena *arena, const void *items, uint32_t *capacity, size_t item_bytes);

/* Appends, or returns the out-of-memory error from the calling function. The value comes last, to allow commas. */
#define WN_PUSH(list, arena, err, ...)                                                                                \
    do {                                                                                                              \
        if ((list).count == (list).capacity) {                                                                        \
            void *grown_ =                                                                                            \
                wn_list_grow(arena, (const void *)(list).items, &(list).capacity, sizeof(__typeof__(*(list).items))); \
            if (!grown_) return wn_fail_memory(err);                                                                  \
            (list).items = (__typeof__((list).items))grown_;                                                          \
        }                                                                                                             \
        (list).items[(list).count] = (__VA_ARGS__);                                                                   \
        (list).count++;                                                                                               \
    } while (0)

/* Declares `item` as a pointer to each item in turn. The list must not grow meanwhile. */
#define WN_EACH(item, list) \
    for (__typeof__((list).items + 0)(item) = (list).items; (item) && (item) < (list).items + (list).count; (item)++)
