/* First-fit allocation from a short list, which keeps a file's end free for as long as it can be. */
#include "storage/medium/ledger.h"

#include "storage/medium/backend.h"
#include "storage/medium/header.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The list is written with each commit, so it must not grow for as long as a reader stays. Beyond this many waiting
 * holes, neighbours from different commits are joined, and then wait for the later one. */
enum { MAX_SEPARATE_WAITING = 256 };

static uint64_t end_of(wn_extent extent) { return extent.offset + extent.size_bytes; }
static wn_extent footprint_of(wn_extent extent) {
    return (wn_extent){extent.offset, wn_extent_footprint(extent.size_bytes)};
}

winnow_status wn_ledger_open(wn_sections sections, wn_commit commit, wn_stored_ledger *ledger, winnow_error *err) {
    const uint32_t *counts;
    WN_TAKE(counts, 2, &sections, err);
    *ledger = (wn_stored_ledger){counts[0], counts[1]};
    WN_TAKE(ledger->holes, ledger->hole_count, &sections, err);
    WN_TAKE(ledger->written, ledger->written_count, &sections, err);
    for (uint32_t i = 0; i < ledger->hole_count; i++) {
        const wn_extent hole = ledger->holes[i].extent;
        WN_EXPECT(hole.offset >= WN_HEADER_BYTES && hole.offset <= commit.file_bytes && hole.offset % 16 == 0 &&
                      hole.size_bytes <= commit.file_bytes - hole.offset,
                  "the list of free space", err);
    }
    return WINNOW_OK;
}

static winnow_status read_ledger(wn_medium *medium, wn_commit commit, wn_stored_ledger *ledger, winnow_error *err) {
    *ledger = (wn_stored_ledger){0};
    if (commit.ledger.extent.offset == 0) return WINNOW_OK;
    const uint8_t *bytes;
    WN_TRY(wn_medium_read(medium, 0, commit.ledger, &bytes, err, "the list of free space"));
    return wn_ledger_open(wn_part_sections(commit.ledger, bytes), commit, ledger, err);
}

/* Of extents, or of holes, which start with theirs. Those that overlap are equal. */
static int compare_places(const void *a, const void *b) {
    const wn_extent *left = a;
    const wn_extent *right = b;
    return (left->offset >= end_of(*right)) - (end_of(*left) <= right->offset);
}

static bool can_join(const wn_hole *left, const wn_hole *right, bool crowded) {
    if (end_of(left->extent) != right->extent.offset) return false;
    return left->discarded_in == right->discarded_in || (crowded && left->discarded_in && right->discarded_in);
}

/* Frees what commits up to `oldest_needed` discarded, sorts the holes and joins neighbours. */
static void settle(wn_ledger *ledger, uint64_t oldest_needed) {
    if (ledger->holes.count == 0) return;
    uint32_t waiting = 0;
    WN_EACH(hole, ledger->holes) {
        if (hole->discarded_in <= oldest_needed) hole->discarded_in = 0;
        else waiting++;
    }
    wn_hole *holes = ledger->holes.items;
    qsort(holes, ledger->holes.count, sizeof *holes, compare_places);
    uint32_t kept = 0;
    WN_EACH(hole, ledger->holes) {
        if (kept && can_join(&holes[kept - 1], hole, waiting > MAX_SEPARATE_WAITING)) {
            holes[kept - 1].extent.size_bytes += hole->extent.size_bytes;
            holes[kept - 1].discarded_in = WN_MAX(holes[kept - 1].discarded_in, hole->discarded_in);
        } else {
            holes[kept++] = *hole;
        }
    }
    ledger->holes.count = kept;
}

winnow_status wn_ledger_start(wn_ledger *ledger, wn_arena *arena, wn_medium *medium, wn_commit previous,
                              uint64_t oldest_needed, winnow_error *err) {
    *ledger = (wn_ledger){arena, previous, .end = previous.file_bytes};
    WN_TRY(read_ledger(medium, previous, &ledger->inherited, err));
    for (uint32_t i = 0; i < ledger->inherited.hole_count; i++)
        WN_PUSH(ledger->holes, arena, err, ledger->inherited.holes[i]);
    settle(ledger, oldest_needed);
    return WINNOW_OK;
}

/* The reusable holes are always in order. */
static wn_hole *first_fit(const wn_ledger *ledger, uint64_t size_bytes) {
    WN_EACH(hole, ledger->holes) {
        if (!hole->discarded_in && hole->extent.size_bytes >= wn_extent_footprint(size_bytes)) return hole;
    }
    return NULL;
}

uint64_t wn_ledger_next_offset(const wn_ledger *ledger, uint64_t size_bytes) {
    const wn_hole *hole = first_fit(ledger, size_bytes);
    return hole ? hole->extent.offset : ledger->end;
}

/* Never adds a hole. */
static uint64_t take_space(wn_ledger *ledger, uint64_t size_bytes) {
    const uint64_t footprint = wn_extent_footprint(size_bytes);
    wn_hole *hole = first_fit(ledger, size_bytes);
    if (!hole) {
        ledger->end += footprint;
        return ledger->end - footprint;
    }
    const uint64_t offset = hole->extent.offset;
    hole->extent = (wn_extent){offset + footprint, hole->extent.size_bytes - footprint};
    if (hole->extent.size_bytes == 0) {
        memmove(hole, hole + 1, (size_t)(ledger->holes.items + --ledger->holes.count - hole) * sizeof *hole);
    }
    return offset;
}

void wn_ledger_allocate(wn_ledger *ledger, const uint8_t *bytes, wn_extent *extent) {
    extent->offset = take_space(ledger, extent->size_bytes);
    ledger->written_bytes += extent->size_bytes;
    ledger->is_large |=
        ledger->written_count == WN_SMALL_COMMIT_EXTENTS || ledger->written_bytes > WN_SMALL_COMMIT_BYTES;
    if (!ledger->is_large)
        ledger->written[ledger->written_count++] = (wn_part){*extent, wn_checksum(bytes, extent->size_bytes)};
}

static bool was_free(const wn_ledger *ledger, wn_extent place) {
    const wn_stored_ledger *inherited = &ledger->inherited;
    return place.offset >= ledger->previous.file_bytes ||
           (inherited->hole_count &&
            bsearch(&place, inherited->holes, inherited->hole_count, sizeof(wn_hole), compare_places));
}

winnow_status wn_ledger_discard(wn_ledger *ledger, wn_extent extent, winnow_error *err) {
    const wn_extent place = footprint_of(extent);
    if (!was_free(ledger, place)) {
        WN_PUSH(ledger->holes, ledger->arena, err, (wn_hole){place, ledger->previous.number + 1});
        return WINNOW_OK;
    }
    /* The next commit may overwrite it, so this one must not depend on it. */
    for (uint32_t i = 0; i < ledger->written_count; i++) {
        if (ledger->written[i].extent.offset != extent.offset) continue;
        ledger->written_bytes -= extent.size_bytes;
        ledger->written[i] = ledger->written[--ledger->written_count];
    }
    WN_PUSH(ledger->own, ledger->arena, err, place);
    return WINNOW_OK;
}

static winnow_status release_own(wn_ledger *ledger, uint64_t discarded_in, winnow_error *err) {
    WN_EACH(place, ledger->own) WN_PUSH(ledger->holes, ledger->arena, err, (wn_hole){*place, discarded_in});
    ledger->own.count = 0;
    settle(ledger, 0);
    return WINNOW_OK;
}

winnow_status wn_ledger_recycle(wn_ledger *ledger, winnow_error *err) {
    return ledger->own.count ? release_own(ledger, 0, err) : WINNOW_OK;
}

uint64_t wn_ledger_trim(wn_ledger *ledger) {
    settle(ledger, 0);
    uint64_t compact_end = ledger->end;
    WN_EACH(hole, ledger->holes) compact_end -= hole->discarded_in ? 0 : hole->extent.size_bytes;
    const wn_hole *last = ledger->holes.count ? &ledger->holes.items[ledger->holes.count - 1] : NULL;
    if (last && !last->discarded_in && end_of(last->extent) == ledger->end) {
        ledger->end = last->extent.offset;
        ledger->holes.count--;
    }
    return compact_end;
}

winnow_status wn_ledger_close(wn_ledger *ledger, wn_commit *commit, const uint8_t **bytes, winnow_error *err) {
    WN_TRY(release_own(ledger, commit->number, err));
    /* The ledger takes its own space before it is written down, which can only shorten it. */
    const uint32_t written_count = ledger->is_large ? 0 : ledger->written_count;
    const size_t size_bytes = wn_section_bytes(2 * sizeof(uint32_t)) +
                              wn_section_bytes(ledger->holes.count * sizeof(wn_hole)) +
                              wn_section_bytes(written_count * sizeof(wn_part));
    const uint64_t offset = take_space(ledger, size_bytes);

    const uint32_t counts[2] = {ledger->holes.count, written_count};
    wn_buffer out = {ledger->arena};
    WN_TRY(WN_BUFFER_APPEND(&out, counts, 2, err));
    WN_TRY(WN_BUFFER_APPEND(&out, ledger->holes.items, ledger->holes.count, err));
    WN_TRY(WN_BUFFER_APPEND(&out, ledger->written, written_count, err));
    if (!wn_buffer_extend(&out, wn_extent_footprint(size_bytes) - out.size_bytes)) return wn_fail_memory(err);
    *bytes = out.data;
    commit->ledger = (wn_part){{offset, size_bytes}, wn_checksum(out.data, size_bytes)};
    commit->file_bytes = ledger->end;
    return WINNOW_OK;
}

winnow_status wn_medium_audit(wn_medium *medium, wn_arena *arena, wn_commit commit, const wn_extent *extents,
                              uint32_t count, winnow_error *err) {
    if (commit.ledger.extent.offset == 0) return WINNOW_OK;
    wn_stored_ledger ledger;
    WN_TRY(read_ledger(medium, commit, &ledger, err));
    WN_LIST(wn_extent) places = {0};
    WN_PUSH(places, arena, err, footprint_of(commit.root.extent));
    WN_PUSH(places, arena, err, footprint_of(commit.ledger.extent));
    for (uint32_t i = 0; i < count; i++) WN_PUSH(places, arena, err, footprint_of(extents[i]));
    for (uint32_t i = 0; i < ledger.hole_count; i++) WN_PUSH(places, arena, err, ledger.holes[i].extent);
    qsort(places.items, places.count, sizeof(wn_extent), compare_places);
    uint64_t end = WN_HEADER_BYTES;
    uint32_t tiled = 0;
    for (; tiled < places.count && places.items[tiled].offset == end; tiled++) end = end_of(places.items[tiled]);
    if (tiled == places.count && end == commit.file_bytes) return WINNOW_OK;
    return wn_fail(err, "XX001", WN_NO_POSITION,
                   "the database file is damaged: the space at byte %" PRIu64 " is lost, or used twice", end);
}
