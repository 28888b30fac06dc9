/* One thread cuts the keys into slices, and all threads sort and write those. The cutter keeps a heap of the runs, but
 * takes a whole stride of entries from the least. A stride may reach past the next run's key, so before a slice ends,
 * what lies beyond the least key that remains is given back. A page that nothing interleaves with is kept as it is. */
#include "storage/index/merge.h"

#include "core/interrupt.h"
#include "core/memory_pressure.h"
#include "core/order.h"
#include "storage/index/sort.h"
#include "storage/tables/tasks.h"

enum {
    ENTRY_OVERHEAD_BYTES = 80, /* While it is sorted, beside its key. */
    LEAST_SLICE_BYTES = 3 << 20,
    MOST_SLICE_BYTES = 256 << 20,
    SLICE_BYTES_PER_RUN = 16 << 10, /* So that strides stay long when the runs are many. */
    SLICES_IN_MEMORY = 16,
    LONGEST_STRIDE = 256,
    FEWEST_STRIDES_FOR_WORKERS = 32,
    SLICES_AT_ONCE = 128,
    STRIDES_AT_ONCE = 1 << 14,
};
static_assert(MOST_SLICE_BYTES / ENTRY_OVERHEAD_BYTES + LONGEST_STRIDE < WN_MOST_SORTED_ENTRIES,
              "slices can be sorted");

/* The entries [first, end) of a page. */
typedef struct {
    const wn_index_run *run;
    size_t page_number;
    uint32_t first, end;
} stride;

typedef struct {
    const wn_index_run *run;
    size_t page_number; /* The run's count of pages, once it has no entry left. */
    wn_page page;
    uint32_t position;
    wn_text key; /* Of the entry there, in the buffer. */
    char *buffer;
    size_t buffer_bytes;
    uint32_t last_stride; /* Plus one. 0 when that cannot reach too far. */
} cursor;

/* Either some strides, or a page that is kept. */
typedef struct {
    uint32_t first_stride, end_stride;
    wn_index_run written;
} slice;

typedef struct {
    const wn_index *index;
    wn_task_runner runner;
    pthread_mutex_t lock; /* Guards the arena while slices are written. */
    wn_arena *arena;
    size_t slice_bytes;

    cursor *cursors;
    uint32_t run_count;
    WN_LIST(cursor *) heap;     /* Those with entries left, least key first. */
    WN_LIST(cursor *) advanced; /* Those with a last stride. */

    WN_LIST(stride) strides;
    WN_LIST(slice) slices;
    uint32_t open_stride; /* The first that is in no slice yet. */
    size_t open_bytes;
    wn_buffer pages; /* Of the result. */
} merger;

static size_t whole_key_bytes(const wn_page *page, wn_index_entry entry) {
    return page->header.prefix_bytes + entry.key.size;
}

static wn_text copy_whole_key(const wn_page *page, wn_index_entry entry, char *out) {
    memcpy(mempcpy(out, page->prefix, page->header.prefix_bytes), entry.key.data, entry.key.size);
    return (wn_text){out, whole_key_bytes(page, entry)};
}

static winnow_status gather_stride(const wn_index *index, wn_arena *arena, stride taken, wn_index_entry *entries,
                                   winnow_error *err) {
    wn_page page;
    WN_TRY(wn_index_run_read_page(index, taken.run, taken.page_number, &page, err));
    size_t size_bytes = 0;
    for (uint32_t i = 0; i < taken.end - taken.first; i++) {
        entries[i] = wn_page_entry(&page, taken.first + i);
        size_bytes += whole_key_bytes(&page, entries[i]);
    }
    char *keys;
    WN_TRY_ALLOC(keys, wn_arena_alloc_bytes(arena, size_bytes), err);
    for (uint32_t i = 0; i < taken.end - taken.first; keys += entries[i++].key.size)
        entries[i].key = copy_whole_key(&page, entries[i], keys);
    return WINNOW_OK;
}

static winnow_status write_slice(void *context, wn_arena *arena, uint32_t number, winnow_error *err) {
    merger *merge = context;
    slice *own = &merge->slices.items[number];
    if (own->written.page_count) return WINNOW_OK;
    const stride *first = merge->strides.items + own->first_stride;
    const stride *end = merge->strides.items + own->end_stride;
    uint32_t count = 0;
    for (const stride *taken = first; taken < end; taken++) count += taken->end - taken->first;
    wn_index_entry *entries;
    WN_NEW_RAW(entries, count, arena, err);
    for (wn_index_entry *next = entries; first < end; next += first->end - first->first, first++)
        WN_TRY(gather_stride(merge->index, arena, *first, next, err));
    WN_TRY(wn_index_run_write(merge->index, arena, entries, count, NULL, 0, &own->written, err));
    pthread_mutex_lock(&merge->lock);
    const winnow_status status = wn_index_run_keep(merge->arena, &own->written, err);
    pthread_mutex_unlock(&merge->lock);
    return status;
}

static winnow_status write_slices(merger *merge, winnow_error *err) {
    const wn_task_runner runner =
        merge->strides.count >= FEWEST_STRIDES_FOR_WORKERS ? merge->runner : (wn_task_runner){0};
    WN_TRY(wn_run_group_tasks(runner, wn_arena_memory(merge->arena), merge->slice_bytes / 4, merge->slices.count,
                              write_slice, merge, err));
    WN_EACH(each, merge->slices)
        WN_TRY(WN_BUFFER_APPEND(&merge->pages, each->written.pages, each->written.page_count, err));
    merge->slices.count = merge->strides.count = merge->open_stride = 0;
    return WINNOW_OK;
}

static winnow_status move_to(const merger *merge, cursor *at, size_t page_number, uint32_t position,
                             winnow_error *err) {
    const bool is_open = at->page.header.count && at->page_number == page_number;
    at->page_number = page_number;
    at->position = position;
    if (page_number == at->run->page_count) return WINNOW_OK;
    if (!is_open) WN_TRY(wn_index_run_read_page(merge->index, at->run, page_number, &at->page, err));
    const wn_index_entry entry = wn_page_entry(&at->page, position);
    if (whole_key_bytes(&at->page, entry) > at->buffer_bytes) {
        at->buffer_bytes = 2 * whole_key_bytes(&at->page, entry);
        WN_TRY_ALLOC(at->buffer, wn_arena_alloc_bytes(merge->arena, at->buffer_bytes), err);
    }
    at->key = copy_whole_key(&at->page, entry, at->buffer);
    return WINNOW_OK;
}

/* 0 if the node has no child. */
static uint32_t least_child(const merger *merge, uint32_t node) {
    const uint32_t left = 2 * node + 1;
    if (left + 1 >= merge->heap.count) return left < merge->heap.count ? left : 0;
    return left + (wn_text_compare(merge->heap.items[left + 1]->key, merge->heap.items[left]->key) < 0);
}

static void sift_down(const merger *merge, uint32_t node) {
    cursor **heap = merge->heap.items;
    cursor *sifted = heap[node];
    for (uint32_t child = least_child(merge, node); child; child = least_child(merge, node)) {
        if (wn_text_compare(sifted->key, heap[child]->key) <= 0) break;
        heap[node] = heap[child];
        node = child;
    }
    heap[node] = sifted;
}

static winnow_status make_heap(merger *merge, winnow_error *err) {
    merge->heap.count = 0;
    for (cursor *at = merge->cursors; at < merge->cursors + merge->run_count; at++) {
        if (at->page_number < at->run->page_count) WN_PUSH(merge->heap, merge->arena, err, at);
    }
    for (uint32_t node = merge->heap.count / 2; node > 0; node--) sift_down(merge, node - 1);
    return WINNOW_OK;
}

static winnow_status advance_least(merger *merge, uint32_t position, winnow_error *err) {
    cursor *least = merge->heap.items[0];
    const bool ends_page = position == least->page.header.count;
    WN_TRY(move_to(merge, least, least->page_number + ends_page, ends_page ? 0 : position, err));
    if (least->page_number == least->run->page_count) merge->heap.items[0] = merge->heap.items[--merge->heap.count];
    sift_down(merge, 0);
    return WINNOW_OK;
}

static winnow_status take_stride(merger *merge, winnow_error *err) {
    cursor *least = merge->heap.items[0];
    const size_t entry_bytes = ENTRY_OVERHEAD_BYTES + wn_page_key_bytes(&least->page) / least->page.header.count;
    const size_t length = WN_MIN(merge->slice_bytes / 2 / merge->run_count / entry_bytes + 1, LONGEST_STRIDE);
    const uint32_t end = (uint32_t)WN_MIN(least->position + length, least->page.header.count);
    if (least->position == 0)
        WN_TRY(wn_medium_discard(merge->index->medium, least->run->pages[least->page_number].part.extent, err));
    if (!least->last_stride) WN_PUSH(merge->advanced, merge->arena, err, least);
    WN_PUSH(merge->strides, merge->arena, err, (stride){least->run, least->page_number, least->position, end});
    least->last_stride = merge->strides.count;
    merge->open_bytes += (end - least->position) * entry_bytes;
    return advance_least(merge, end, err);
}

/* The stride's first entry was the least when it was taken, so it stays. */
static winnow_status trim_stride(const merger *merge, cursor *at, wn_text bound, bool *is_trimmed, winnow_error *err) {
    stride *taken = &merge->strides.items[at->last_stride - 1];
    wn_page page;
    WN_TRY(wn_index_run_read_page(merge->index, at->run, taken->page_number, &page, err));
    uint32_t last = taken->first;
    for (uint32_t end = taken->end; end - last > 1;) {
        const uint32_t middle = (last + end) / 2;
        if (wn_page_compare(&page, middle, bound) <= 0) last = middle;
        else end = middle;
    }
    /* No slice may see both of these. */
    if (wn_index_is_unique(merge->index) && !wn_page_entry(&page, last).has_null &&
        wn_page_compare(&page, last, bound) == 0)
        return wn_index_fail_duplicate(merge->index, merge->arena, bound, err);
    if (last + 1 == taken->end) return WINNOW_OK;
    taken->end = last + 1;
    *is_trimmed = true;
    return move_to(merge, at, taken->page_number, taken->end, err);
}

/* Afterwards no entry that is taken comes after one that remains. */
static winnow_status give_back(merger *merge, winnow_error *err) {
    const cursor *least = merge->heap.items[0];
    bool is_trimmed = false;
    WN_EACH(at, merge->advanced) {
        if (*at != least) WN_TRY(trim_stride(merge, *at, least->key, &is_trimmed, err));
        (*at)->last_stride = 0;
    }
    merge->advanced.count = 0;
    return is_trimmed ? make_heap(merge, err) : WINNOW_OK;
}

static winnow_status end_slice(merger *merge, winnow_error *err) {
    if (merge->open_stride < merge->strides.count)
        WN_PUSH(merge->slices, merge->arena, err, (slice){merge->open_stride, merge->strides.count});
    merge->open_stride = merge->strides.count;
    merge->open_bytes = 0;
    return merge->slices.count < SLICES_AT_ONCE && merge->strides.count < STRIDES_AT_ONCE ? WINNOW_OK
                                                                                          : write_slices(merge, err);
}

/* A page that is well filled, and wholly before all that remains, need not be rewritten. */
static bool can_keep_page(const merger *merge) {
    const cursor *least = merge->heap.items[0];
    if (least->position > 0 || !(wn_page_is_well_filled(&least->page) || merge->run_count == 1)) return false;
    return merge->heap.count == 1 || wn_page_compare(&least->page, least->page.header.count - 1,
                                                     merge->heap.items[least_child(merge, 0)]->key) < 0;
}

static winnow_status keep_page(merger *merge, winnow_error *err) {
    const cursor *least = merge->heap.items[0];
    wn_page_record *record;
    WN_NEW_RAW(record, 1, merge->arena, err);
    *record = (wn_page_record){least->run->pages[least->page_number].part, least->page.first_row};
    WN_TRY(end_slice(merge, err));
    WN_PUSH(merge->slices, merge->arena, err, (slice){.written = {record, 1}});
    return advance_least(merge, least->page.header.count, err);
}

static winnow_status take_least(merger *merge, winnow_error *err) {
    const bool is_full = merge->open_bytes >= merge->slice_bytes;
    if (is_full || can_keep_page(merge)) WN_TRY(give_back(merge, err));
    if (is_full) WN_TRY(end_slice(merge, err));
    return can_keep_page(merge) ? keep_page(merge, err) : take_stride(merge, err);
}

winnow_status wn_index_runs_merge(const wn_index *index, wn_task_runner runner, wn_arena *scratch,
                                  const wn_index_run *runs, uint32_t count, wn_part *stored, winnow_error *err) {
    const size_t wanted_bytes = WN_MAX((size_t)count * SLICE_BYTES_PER_RUN, LEAST_SLICE_BYTES);
    const size_t allowed_bytes = wn_memory_available(wn_arena_memory(scratch)) / SLICES_IN_MEMORY;
    const size_t slice_bytes =
        WN_MIN(WN_MIN(wanted_bytes, MOST_SLICE_BYTES), WN_MAX(allowed_bytes, WN_PAGE_KEY_BYTES * 2));
    merger merge = {
        index, runner, PTHREAD_MUTEX_INITIALIZER, scratch, slice_bytes, .run_count = count, .pages = {scratch}};
    WN_NEW(merge.cursors, count, scratch, err);
    for (uint32_t i = 0; i < count; i++) {
        merge.cursors[i].run = &runs[i];
        WN_TRY(move_to(&merge, &merge.cursors[i], 0, 0, err));
    }
    WN_TRY(make_heap(&merge, err));
    while (merge.heap.count > 0) {
        WN_TRY(wn_check_interrupt(err));
        WN_TRY(take_least(&merge, err));
    }
    WN_TRY(end_slice(&merge, err));
    WN_TRY(write_slices(&merge, err));
    return wn_medium_write_part(index->medium, &merge.pages, stored, err);
}
