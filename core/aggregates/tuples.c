/* Keeps tuples, and finds them by hash. */
#include "core/aggregates/tuples.h"

#include "core/order.h"
#include "core/vector.h"

enum { FIRST_SLOT_BITS = 3, MOST_TUPLES = INT32_MAX };

winnow_status wn_tuples_check_count(const wn_aggregate_call *call, uint64_t count) {
    if (count <= MOST_TUPLES) return WINNOW_OK;
    return wn_fail(call->err, "54000", WN_NO_POSITION, "too many values in one group of %s", call->function->name);
}

static winnow_status append_tuple(const wn_aggregate_call *call, wn_tuples *tuples, uint32_t width,
                                  const wn_datum *tuple) {
    WN_TRY(wn_tuples_check_count(call, (uint64_t)tuples->count + 1));
    for (uint32_t i = 0; i < width; i++) {
        wn_datum kept = tuple[i];
        if (!kept.is_null && wn_type_layout(call->argument_types[i]) == WN_LAYOUT_TEXT) {
            WN_TRY(wn_text_copy(call->arena, kept.value.text, &kept.value.text, call->err));
        }
        WN_TRY(wn_state_buffer_append(call, &tuples->datums, &kept, sizeof kept));
    }
    tuples->count++;
    return WINNOW_OK;
}

static uint64_t hash_tuple(const wn_type *types, uint32_t width, const wn_datum *tuple) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < width; i++) {
        hash = hash * 31 + (tuple[i].is_null ? 1 : wn_value_hash(wn_type_layout(types[i]), tuple[i].value));
    }
    return hash;
}

static bool tuples_equal(const wn_type *types, uint32_t width, const wn_datum *a, const wn_datum *b) {
    for (uint32_t i = 0; i < width; i++) {
        if (!wn_datums_equal(wn_type_layout(types[i]), a[i], b[i])) return false;
    }
    return true;
}

static size_t slot_count(const wn_tuples *tuples) { return tuples->slots ? (size_t)1 << tuples->slot_bits : 0; }

/* A hash's top bits choose its slot, so this reads and writes both tables from front to back. */
static winnow_status grow_slots(const wn_aggregate_call *call, wn_tuples *tuples) {
    const uint32_t bits = tuples->slots ? tuples->slot_bits + 1 : FIRST_SLOT_BITS;
    const size_t mask = ((size_t)1 << bits) - 1;
    uint64_t *slots;
    WN_NEW(slots, mask + 1, call->arena, call->err);
    for (size_t old = 0; old < slot_count(tuples); old++) {
        if (!tuples->slots[old]) continue;
        size_t slot = tuples->slots[old] >> (64 - bits);
        while (slots[slot]) slot = (slot + 1) & mask;
        slots[slot] = tuples->slots[old];
    }
    tuples->slots = slots;
    tuples->slot_bits = bits;
    return WINNOW_OK;
}

winnow_status wn_tuples_intern(const wn_aggregate_call *call, wn_tuples *tuples, uint32_t width, const wn_datum *tuple,
                               uint32_t *index) {
    if (tuples->count >= slot_count(tuples) / 2) WN_TRY(grow_slots(call, tuples));
    const uint64_t hash = hash_tuple(call->argument_types, width, tuple);
    size_t slot = hash >> (64 - tuples->slot_bits);
    for (; tuples->slots[slot]; slot = (slot + 1) & (slot_count(tuples) - 1)) {
        if ((tuples->slots[slot] ^ hash) >> 32) continue;
        *index = (uint32_t)tuples->slots[slot] - 1;
        if (tuples_equal(call->argument_types, width, wn_tuples_at(tuples, width, *index), tuple)) return WINNOW_OK;
    }
    *index = tuples->count;
    WN_TRY(append_tuple(call, tuples, width, tuple));
    tuples->slots[slot] = hash >> 32 << 32 | tuples->count;
    return WINNOW_OK;
}
