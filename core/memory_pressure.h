/* What happens as a database's memory runs short: operators ask how much is left and spill to temporary files, caches
 * give way, and what can do neither overflows into mapped files. */
#pragma once

#include "core/memory.h"
#include "core/temp_file.h"

/* What could be had now, if caches gave way. */
size_t wn_memory_available(const wn_memory *memory);

wn_temp_space *wn_memory_temp_space(wn_memory *memory);

/* The same memory under the same limit, except that a large buffer which would nearly fill it is a mapped temporary
 * file instead. That is the last resort, for what cannot be split: one key's rows, or a block of long texts. A database
 * uses it for all but what would grow without end. */
wn_memory *wn_memory_with_overflow(wn_memory *memory);
wn_memory *wn_memory_without_overflow(wn_memory *memory);

/* Whether the error is wn_fail_memory's, which does not say what needed the memory. */
bool wn_is_plain_memory_failure(const winnow_error *err);

/* Says what did, such as "a join", and names the setting. */
winnow_status wn_fail_memory_of(const wn_memory *memory, const char *work, winnow_error *err);

/* Counts memory that a library allocates for itself. False when it does not fit. Calls no reclaimer. */
bool wn_memory_charge(wn_memory *memory, size_t size_bytes);
void wn_memory_discharge(wn_memory *memory, size_t size_bytes);

/* A cache. `reclaim` may come on any thread, and frees about that much if it can. */
typedef struct wn_reclaimer {
    struct wn_reclaimer *next;
    void (*reclaim)(struct wn_reclaimer *reclaimer, size_t size_bytes);
} wn_reclaimer;

void wn_memory_add_reclaimer(wn_memory *memory, wn_reclaimer *reclaimer);
void wn_memory_remove_reclaimer(wn_memory *memory, wn_reclaimer *reclaimer);
void wn_memory_drop_caches(wn_memory *memory);

/* For caches: these never call a reclaimer, so they may run under the lock that one takes. */
void *wn_memory_acquire_spare(wn_memory *memory, size_t *size_bytes);
/* Once caches have given way, for what is needed at once and is not to be kept. It may overflow. */
void *wn_memory_acquire_last_spare(wn_memory *memory, size_t *size_bytes);
void wn_memory_release_spare(wn_memory *memory, void *buffer, size_t size_bytes);
