/* Finds each row's frame. */
#pragma once

#include "engine/window/operand.h"
#include "engine/window/order.h"
#include "planner/plan.h"

typedef struct {
    wn_bound_kind kind;
    bool is_end;
    wn_window_operand operand;
    int64_t offset;    /* ROWS and GROUPS: negative when preceding. */
    uint32_t previous; /* RANGE: where the last search ended, and the next starts. */
} wn_frame_edge;

/* Each task works on a copy of its own. */
typedef struct {
    const wn_window_order *order;
    wn_frame_unit unit;
    wn_frame_exclusion exclusion;
    wn_frame_edge start, end;
    wn_window_operand key; /* RANGE with an offset: the one order key. */
    bool descending, nulls_first;
    wn_layout key_layout; /* Set by wn_framer_prepare. */
} wn_framer;

enum { WN_FRAME_PIECES = 3 };

/* The positions before those excluded, the current one if it is kept among its excluded ties, and those after.
 * Without exclusion only the first piece is used. A piece never ends before it starts. */
typedef struct {
    wn_slice pieces[WN_FRAME_PIECES];
} wn_window_frame;

static inline uint32_t wn_framer_piece_count(const wn_framer *framer) {
    return framer->exclusion == WN_EXCLUDE_NOTHING ? 1 : WN_FRAME_PIECES;
}

/* Reads and checks ROWS and GROUPS offsets; the binder checks those of RANGE. The order may be empty. */
winnow_status wn_framer_prepare(wn_framer *framer, winnow_error *err);

/* Fastest when places come in order. */
void wn_framer_find(wn_framer *framer, wn_window_place place, wn_window_frame *frame);
