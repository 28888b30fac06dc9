/* Frame bounds in each unit. A RANGE bound is found by a search that gallops on from the previous row's. */
#include "engine/window/frame.h"

#include "core/order.h"

#include <math.h>

/* Negative when the key comes before the bound in the window's order. */
static int compare_key(const wn_framer *framer, const wn_frame_edge *edge, wn_value key, wn_value bound) {
    const wn_type key_type = framer->key.type;
    const uint32_t bound_scale = edge->operand.type.scale;
    if (key_type.scale < bound_scale) key.integer = wn_scale_up_saturating(key.integer, bound_scale - key_type.scale);
    if (key_type.scale > bound_scale)
        bound.integer = wn_scale_up_saturating(bound.integer, key_type.scale - bound_scale);
    const int order = wn_value_compare(framer->key_layout, key, bound);
    return framer->descending ? -order : order;
}

static winnow_status read_offset(const wn_framer *framer, wn_frame_edge *edge, winnow_error *err) {
    if (edge->kind == WN_BOUND_UNBOUNDED || edge->kind == WN_BOUND_CURRENT_ROW) return WINNOW_OK;
    if (edge->operand.vector && framer->order->row_count == 0) return WINNOW_OK;
    const wn_datum offset = wn_window_operand_get(&edge->operand, 0);
    const char *side = edge->is_end ? "ending" : "starting";
    if (offset.is_null) return wn_fail(err, "22004", WN_NO_POSITION, "frame %s offset must not be null", side);
    if (offset.value.integer < 0)
        return wn_fail(err, "22013", WN_NO_POSITION, "frame %s offset must not be negative", side);
    const int64_t distance = (int64_t)WN_MIN(offset.value.integer, UINT32_MAX);
    edge->offset = edge->kind == WN_BOUND_PRECEDING ? -distance : distance;
    return WINNOW_OK;
}

winnow_status wn_framer_prepare(wn_framer *framer, winnow_error *err) {
    framer->key_layout = wn_type_layout(framer->key.type);
    if (framer->unit == WN_FRAME_RANGE) return WINNOW_OK;
    WN_TRY(read_offset(framer, &framer->start, err));
    return read_offset(framer, &framer->end, err);
}

static bool is_before_edge(const wn_framer *framer, const wn_frame_edge *edge, uint32_t position, wn_value bound) {
    const wn_datum key = wn_window_operand_get(&framer->key, position);
    return key.is_null ? framer->nulls_first : compare_key(framer, edge, key.value, bound) < (int)edge->is_end;
}

static uint32_t search_edge(const wn_framer *framer, const wn_frame_edge *edge, wn_slice within, wn_value bound) {
    if (edge->previous > within.first && edge->previous <= within.end &&
        is_before_edge(framer, edge, edge->previous - 1, bound)) {
        within.first = edge->previous;
    }
    for (size_t reach = 1; within.first < within.end; reach = WN_MIN(reach * 2, UINT32_MAX)) {
        const uint32_t probe = within.first + (uint32_t)WN_MIN(reach - 1, (within.end - within.first) / 2);
        if (is_before_edge(framer, edge, probe, bound)) within.first = probe + 1;
        else within.end = probe;
    }
    return within.first;
}

static uint32_t find_range_edge(const wn_framer *framer, wn_frame_edge *edge, wn_window_place place,
                                wn_slice partition) {
    const wn_slice peers = wn_window_peers(framer->order, place);
    if (edge->kind == WN_BOUND_CURRENT_ROW) return edge->is_end ? peers.end : peers.first;
    wn_datum bound = wn_window_operand_get(&edge->operand, place.position);
    if (bound.is_null) return edge->is_end ? peers.end : peers.first;
    /* Infinity minus an infinite offset. PostgreSQL lets every number pass such a bound. */
    if (framer->key_layout == WN_LAYOUT_F64 && isnan(bound.value.real) &&
        !isnan(wn_window_operand_get(&framer->key, place.position).value.real)) {
        bound.value.real = edge->is_end == framer->descending ? -INFINITY : INFINITY;
    }
    edge->previous = search_edge(framer, edge, partition, bound.value);
    return edge->previous;
}

static uint32_t clamp(int64_t value, wn_slice within) {
    return (uint32_t)WN_MIN(WN_MAX(value, (int64_t)within.first), (int64_t)within.end);
}

static inline uint32_t find_edge(const wn_framer *framer, wn_frame_edge *edge, wn_window_place place,
                                 wn_slice partition) {
    if (edge->kind == WN_BOUND_UNBOUNDED) return edge->is_end ? partition.end : partition.first;
    const wn_window_order *order = framer->order;
    const int64_t distance = edge->offset + edge->is_end;
    switch (framer->unit) {
    case WN_FRAME_ROWS: return clamp(place.position + distance, partition);
    case WN_FRAME_GROUPS:
        return clamp(order->group_starts[clamp(place.group + distance, (wn_slice){0, order->group_count})], partition);
    case WN_FRAME_RANGE: return find_range_edge(framer, edge, place, partition);
    }
    WN_UNREACHABLE();
}

void wn_framer_find(wn_framer *framer, wn_window_place place, wn_window_frame *frame) {
    const wn_slice partition = wn_window_partition(framer->order, place);
    const uint32_t first = find_edge(framer, &framer->start, place, partition);
    const uint32_t end = find_edge(framer, &framer->end, place, partition);
    const wn_slice whole = {first, WN_MAX(first, end)};
    frame->pieces[0] = whole;
    if (framer->exclusion == WN_EXCLUDE_NOTHING) return;

    const wn_slice current = {place.position, place.position + 1};
    const wn_slice excluded =
        framer->exclusion == WN_EXCLUDE_CURRENT_ROW ? current : wn_window_peers(framer->order, place);
    frame->pieces[0].end = clamp(excluded.first, whole);
    frame->pieces[1] = (wn_slice){0};
    if (framer->exclusion == WN_EXCLUDE_TIES) {
        frame->pieces[1] = (wn_slice){clamp(current.first, whole), clamp(current.end, whole)};
    }
    frame->pieces[2] = (wn_slice){clamp(excluded.end, whole), whole.end};
}
