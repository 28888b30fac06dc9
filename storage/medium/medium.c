/* The part of a medium that is the same in a file and in memory: pins, and waiting for the writer's turn. */
#include "storage/medium/medium.h"

#include "core/clock.h"
#include "core/interrupt.h"
#include "storage/medium/backend.h"

#include <inttypes.h>
#include <sanitizer/tsan_interface.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MILLISECOND = 1000000, SECOND = 1000000000, RETRY_NANOSECONDS = 500000, INTERRUPT_CHECK_NANOSECONDS = 10000000 };

typedef struct wn_pin {
    struct wn_pin *next;
    wn_medium *medium;
    uint64_t number;
} wn_pin;

void wn_medium_init(wn_medium *medium, const wn_medium_backend *backend, wn_memory *memory) {
    *medium = (wn_medium){.backend = backend, .memory = memory, .lock = PTHREAD_MUTEX_INITIALIZER};
    sem_init(&medium->writer, 0, 1);
}

uint64_t wn_medium_oldest_pin(const wn_medium *medium, uint64_t newest) {
    for (const wn_pin *pin = medium->pins; pin; pin = pin->next) newest = WN_MIN(newest, pin->number);
    return newest;
}

bool wn_medium_is_pinned(const wn_medium *medium, uint64_t number) {
    const wn_pin *pin = medium->pins;
    while (pin && pin->number != number) pin = pin->next;
    return pin != NULL;
}

static void unpin(void *resource) {
    const wn_pin *pin = resource;
    wn_medium *medium = pin->medium;
    pthread_mutex_lock(&medium->lock);
    wn_pin **link = &medium->pins;
    while (*link != pin) link = &(*link)->next;
    *link = pin->next;
    if (!wn_medium_is_pinned(medium, pin->number)) medium->backend->unpin(medium, pin->number);
    pthread_mutex_unlock(&medium->lock);
}

winnow_status wn_medium_pin(wn_medium *medium, wn_arena *arena, wn_commit *commit, winnow_error *err) {
    wn_pin *pin;
    WN_NEW(pin, 1, arena, err);
    pthread_mutex_lock(&medium->lock);
    const winnow_status status = medium->backend->pin(medium, commit, err);
    if (status == WINNOW_OK) {
        *pin = (wn_pin){medium->pins, medium, commit->number};
        medium->pins = pin;
    }
    pthread_mutex_unlock(&medium->lock);
    WN_TRY(status);
    return wn_arena_adopt(arena, pin, unpin, err);
}

winnow_status wn_medium_read(wn_medium *medium, uint64_t base_offset, wn_part part, const uint8_t **bytes,
                             winnow_error *err, const char *format, ...) {
    part.extent.offset += base_offset;
    *bytes = medium->backend->read(medium, part);
    if (*bytes) return WINNOW_OK;
    char subject[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(subject, sizeof subject, format, arguments);
    va_end(arguments);
    return wn_fail(err, "XX001", WN_NO_POSITION,
                   "the database file is damaged: wrong checksum for %s, at byte %" PRIu64, subject,
                   part.extent.offset);
}

static winnow_status fail_busy(uint32_t wait_ms, winnow_error *err) {
    return wn_fail(err, "55P03", WN_NO_POSITION, "the database is locked: another writer did not finish in %u ms",
                   wait_ms);
}

static winnow_status wait_for_other_threads(wn_medium *medium, int64_t deadline, uint32_t wait_ms, winnow_error *err) {
    for (;;) {
        const int64_t until = WN_MIN(deadline, wn_clock_nanoseconds() + INTERRUPT_CHECK_NANOSECONDS);
        if (sem_clockwait(&medium->writer, CLOCK_MONOTONIC, &(struct timespec){until / SECOND, until % SECOND}) == 0) {
            if (__has_feature(thread_sanitizer)) __tsan_acquire(&medium->writer); /* It does not know that call. */
            return WINNOW_OK;
        }
        WN_TRY(wn_check_interrupt(err));
        if (wn_clock_nanoseconds() >= deadline) return fail_busy(wait_ms, err);
    }
}

/* A wait for a file lock cannot be given a time limit, so this polls. */
static winnow_status wait_for_other_processes(wn_medium *medium, int64_t deadline, uint32_t wait_ms,
                                              winnow_error *err) {
    for (;;) {
        bool busy = false;
        WN_TRY(medium->backend->begin(medium, &busy, err));
        if (!busy) return WINNOW_OK;
        WN_TRY(wn_check_interrupt(err));
        if (wn_clock_nanoseconds() >= deadline) return fail_busy(wait_ms, err);
        nanosleep(&(struct timespec){.tv_nsec = RETRY_NANOSECONDS}, NULL);
    }
}

winnow_status wn_medium_begin(wn_medium *medium, uint32_t wait_ms, winnow_error *err) {
    const int64_t deadline = wn_clock_nanoseconds() + (int64_t)wait_ms * MILLISECOND;
    WN_TRY(wait_for_other_threads(medium, deadline, wait_ms, err));
    const winnow_status status = wait_for_other_processes(medium, deadline, wait_ms, err);
    if (status != WINNOW_OK) sem_post(&medium->writer);
    return status;
}

wn_part wn_medium_seal(wn_medium *medium, const wn_buffer *buffer, size_t start) {
    const size_t size_bytes = buffer->size_bytes - start;
    return (wn_part){{start, size_bytes}, medium->backend->checksum(medium, buffer->data + start, size_bytes)};
}

winnow_status wn_medium_write(wn_medium *medium, const wn_buffer *buffer, wn_extent *extent, winnow_error *err) {
    WN_ASSERT(buffer->data);
    WN_TRY(wn_check_interrupt(err));
    extent->size_bytes = buffer->size_bytes;
    memset(buffer->data + buffer->size_bytes, 0, wn_extent_footprint(buffer->size_bytes) - buffer->size_bytes);
    return medium->backend->write(medium, buffer->data, extent, err);
}

winnow_status wn_medium_write_part(wn_medium *medium, const wn_buffer *buffer, wn_part *part, winnow_error *err) {
    *part = wn_medium_seal(medium, buffer, 0);
    return wn_medium_write(medium, buffer, &part->extent, err);
}

winnow_status wn_medium_discard(wn_medium *medium, wn_extent extent, winnow_error *err) {
    if (extent.offset == 0) return WINNOW_OK;
    pthread_mutex_lock(&medium->lock);
    const winnow_status status = medium->backend->discard(medium, extent, err);
    pthread_mutex_unlock(&medium->lock);
    return status;
}

winnow_status wn_medium_commit(wn_medium *medium, wn_part root, winnow_error *err) {
    return medium->backend->commit(medium, root, err);
}

void wn_medium_end(wn_medium *medium) {
    medium->backend->end(medium);
    sem_post(&medium->writer);
}

winnow_status wn_medium_recycle(wn_medium *medium, winnow_error *err) {
    pthread_mutex_lock(&medium->lock);
    const winnow_status status = medium->backend->recycle(medium, err);
    pthread_mutex_unlock(&medium->lock);
    return status;
}

const uint8_t *wn_medium_peek(wn_medium *medium, wn_extent extent) {
    return medium->backend->peek ? medium->backend->peek(medium, extent)
                                 : medium->backend->read(medium, (wn_part){extent});
}

void wn_medium_distrust(wn_medium *medium) {
    if (medium->backend->distrust) medium->backend->distrust(medium);
}

winnow_status wn_medium_check_records(wn_medium *medium, winnow_error *err) {
    return medium->backend->check_records ? medium->backend->check_records(medium, err) : WINNOW_OK;
}

bool wn_medium_start_compacting(wn_medium *medium) {
    if (!medium->backend->start_compacting) return false;
    medium->backend->start_compacting(medium);
    return true;
}

bool wn_medium_is_misplaced(wn_medium *medium, wn_extent extent) {
    return medium->backend->misplaced(medium, extent) != NULL;
}

/* The bytes are not verified: their checksums go with them. */
winnow_status wn_medium_move_down(wn_medium *medium, wn_extent *extent, bool *moved, winnow_error *err) {
    const uint8_t *bytes = medium->backend->misplaced(medium, *extent);
    if (!bytes) return WINNOW_OK;
    WN_TRY(wn_check_interrupt(err));
    *moved = true;
    WN_TRY(wn_medium_discard(medium, *extent, err));
    return medium->backend->write(medium, bytes, extent, err);
}
