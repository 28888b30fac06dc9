/* Every row of a call's arguments, in few bytes and without pointers, so that a merge is one copy. All zeros is empty.
 */
#pragma once

#include "core/aggregates/tuples.h"

typedef struct {
    wn_state_buffer bytes;
    uint64_t count;
} wn_state_rows;

winnow_status wn_state_rows_add(const wn_aggregate_call *call, wn_state_rows *rows, const wn_datum *row);
winnow_status wn_state_rows_merge(const wn_aggregate_call *call, wn_state_rows *rows, const wn_state_rows *other);
/* The tuples are in the call's arena, and borrow their text from the rows. */
winnow_status wn_state_rows_unpack(const wn_aggregate_call *call, const wn_state_rows *rows, wn_tuples *tuples);
