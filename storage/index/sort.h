/* Orders index entries by their keys, on one thread. */
#pragma once

#include "storage/index/page.h"

/* At most WN_MOST_SORTED_ENTRIES. The sorted ones are a copy, in the arena. Entries that tie keep their order. */
enum { WN_MOST_SORTED_ENTRIES = 1 << 24 };
winnow_status wn_index_entries_sort(wn_arena *arena, const wn_index_entry *entries, uint32_t count,
                                    const wn_index_entry **sorted, winnow_error *err);
