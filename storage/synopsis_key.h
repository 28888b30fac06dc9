/* What the range of a synopsis holds for a value of any layout. */
#pragma once

#include "core/order.h"
#include "storage/table.h"

static inline wn_int128 wn_synopsis_key(wn_layout layout, wn_value value) {
    return layout == WN_LAYOUT_TEXT ? wn_text_prefix_key(value.text) : wn_order_key(layout, value);
}
