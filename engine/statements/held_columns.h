/* Compact copies of the columns of pieces of rows, and vectors gathered from them in any order. */
#pragma once

#include "core/vector.h"

enum { WN_HELD_PREFETCH_ROWS = 16 };

typedef struct {
    const void *values; /* Of text: where each row's bytes start, in 32 bits, and then where the last's end. */
    const char *bytes;
    const uint64_t *validity;
} wn_held_column;

typedef struct {
    uint32_t piece, row;
} wn_held_place;

static inline wn_text wn_held_text(const wn_held_column *column, uint32_t row) {
    const uint32_t *starts = column->values;
    return (wn_text){column->bytes + starts[row], starts[row + 1] - starts[row]};
}

/* Adds the size of the copy to *size_bytes. */
winnow_status wn_hold_column(wn_arena *arena, const wn_vector *vector, uint32_t row_count, wn_held_column *held,
                             size_t *size_bytes, winnow_error *err);
/* There is a source for each piece, and WN_HELD_PREFETCH_ROWS valid places beyond the count. The vector has its layout.
 */
winnow_status wn_held_columns_gather(wn_arena *arena, const wn_held_column *sources, bool has_nulls,
                                     const wn_held_place *places, uint32_t count, wn_vector *vector, winnow_error *err);
