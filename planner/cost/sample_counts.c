/* A sample is small, so the table has a fixed size and is at most half full. */
#include "planner/cost/sample_counts.h"

#include "core/order.h"

static uint32_t place_of(const wn_sample_counts *tally, uint32_t hash) {
    uint32_t place = hash % WN_SAMPLE_COUNT_PLACES;
    while (tally->counts[place] && tally->hashes[place] != hash) place = (place + 1) % WN_SAMPLE_COUNT_PLACES;
    return place;
}

winnow_status wn_sample_counts_create(const wn_planning *planning, wn_type type, const wn_vector *sample,
                                      uint32_t row_count, const uint64_t *wanted, wn_sample_counts **tally) {
    WN_ASSERT(row_count <= WN_SAMPLE_ROWS);
    const wn_layout layout = wn_type_layout(type);
    wn_sample_counts *made;
    WN_NEW(made, 1, planning->arena, planning->err);
    for (uint32_t row = 0; row < row_count; row++) {
        if ((wanted && !wn_bit_get(wanted, row)) || wn_vector_is_null(sample, row)) continue;
        const uint32_t hash = (uint32_t)wn_value_hash(layout, wn_vector_get(sample, row).value);
        const uint32_t place = place_of(made, hash);
        made->hashes[place] = hash;
        made->counts[place]++;
        made->row_count++;
    }
    *tally = made;
    return WINNOW_OK;
}

double wn_sample_counts_matches(const wn_sample_counts *a, const wn_sample_counts *b) {
    uint32_t matches = 0;
    for (uint32_t place = 0; place < WN_SAMPLE_COUNT_PLACES; place++) {
        if (a->counts[place]) matches += (uint32_t)a->counts[place] * b->counts[place_of(b, a->hashes[place])];
    }
    return matches;
}
