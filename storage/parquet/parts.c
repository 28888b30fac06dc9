/* A part is kept only once it is whole, so a failure leaves nothing behind. */
#include "storage/parquet/parts.h"

#include "core/interrupt.h"

#include <string.h>

static winnow_status make(wn_part_home home, wn_cache_key key, const wn_part_kind *kind, const void *context,
                          wn_cached *entry, winnow_error *err) {
    wn_part_making making = {home.cache, entry, .err = err};
    WN_TRY(wn_check_interrupt(err));
    WN_TRY(wn_arena_create(home.memory, &making.scratch, err));
    const winnow_status status = kind->make(&making, context, memset(entry->bytes, 0, kind->size_bytes));
    wn_arena_destroy(making.scratch);
    WN_TRY(status);
    wn_cached *kept;
    WN_TRY(wn_cache_pin(home.cache, key, kind->size_bytes, true, &kept, err));
    wn_cache_unpin(home.cache, kept);
    entry->filled = 1;
    return WINNOW_OK;
}

winnow_status wn_part_get(wn_part_home home, wn_cache_key key, const wn_part_kind *kind, const void *context,
                          wn_cached **part, winnow_error *err) {
    wn_cached *entry;
    WN_TRY(wn_cache_pin(home.cache, key, kind->size_bytes, false, &entry, err));
    winnow_status status = WINNOW_OK;
    if (!entry->filled) {
        pthread_mutex_lock(&entry->filling);
        if (!entry->filled) status = make(home, key, kind, context, entry, err);
        pthread_mutex_unlock(&entry->filling);
    }
    if (status == WINNOW_OK) *part = entry;
    else wn_cache_unpin(home.cache, entry);
    return status;
}

wn_part_state wn_part_peek(wn_part_home home, wn_cache_key key, const wn_part_kind *kind) {
    wn_cached *entry;
    winnow_error ignored;
    if (wn_cache_pin(home.cache, key, kind->size_bytes, false, &entry, &ignored) != WINNOW_OK) return WN_PART_MISSING;
    wn_part_state state = entry->filled ? WN_PART_READY : WN_PART_BEING_MADE;
    if (state != WN_PART_READY && pthread_mutex_trylock(&entry->filling) == 0) {
        state = entry->filled ? WN_PART_READY : WN_PART_MISSING;
        pthread_mutex_unlock(&entry->filling);
    }
    wn_cache_unpin(home.cache, entry);
    return state;
}
