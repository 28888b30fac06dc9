/* Linear probing over row numbers, at most half full. */
#include "core/row_set.h"

#include "core/order.h"
#include "core/vector.h"

static bool rows_equal(const wn_row_set *set, const wn_datum *a, const wn_datum *b) {
    for (uint32_t i = 0; i < set->width; i++) {
        if (!wn_datums_equal(set->layouts[i], a[i], b[i])) return false;
    }
    return true;
}

static uint32_t *find_slot(const wn_row_set *set, const wn_datum *row) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < set->width; i++)
        hash = hash * 31 + (row[i].is_null ? 1 : wn_value_hash(set->layouts[i], row[i].value));
    for (;; hash++) {
        uint32_t *slot = &set->slots[hash & (set->slot_count - 1)];
        if (!*slot || rows_equal(set, set->rows.items[*slot - 1], row)) return slot;
    }
}

static winnow_status grow(wn_row_set *set, winnow_error *err) {
    if (set->slot_count > UINT32_MAX / 4) return wn_fail_memory(err);
    set->slot_count = WN_MAX(set->slot_count * 4, 64);
    WN_NEW(set->slots, set->slot_count, set->arena, err);
    for (uint32_t i = 0; i < set->rows.count; i++) *find_slot(set, set->rows.items[i]) = i + 1;
    return WINNOW_OK;
}

bool wn_row_set_contains(const wn_row_set *set, const wn_datum *row) { return set->slots && *find_slot(set, row); }

winnow_status wn_row_set_add(wn_row_set *set, const wn_datum *row, uint32_t *number, winnow_error *err) {
    if (set->rows.count >= set->slot_count / 2) WN_TRY(grow(set, err));
    uint32_t *slot = find_slot(set, row);
    if (!*slot) {
        wn_datum *copy;
        WN_NEW_RAW(copy, set->width, set->arena, err);
        for (uint32_t i = 0; i < set->width; i++) {
            copy[i] = row[i];
            if (set->layouts[i] != WN_LAYOUT_TEXT || row[i].is_null) continue;
            WN_TRY(wn_text_copy(set->arena, row[i].value.text, &copy[i].value.text, err));
        }
        WN_PUSH(set->rows, set->arena, err, copy);
        *slot = set->rows.count;
    }
    *number = *slot - 1;
    return WINNOW_OK;
}
