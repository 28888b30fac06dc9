/* Rows that must outlast the plan and its snapshot are held as copies. */
#include "engine/statements/outcome.h"

#include <inttypes.h>
#include <stdio.h>

winnow_status wn_outcome_advance(wn_outcome *outcome, winnow_error *err) {
    WN_TRY(wn_result_stream_next(outcome->stream, &outcome->rows, err));
    if (!outcome->rows.row_count || wn_result_stream_has_ended(outcome->stream)) outcome->stream = NULL;
    outcome->streamed_rows += outcome->rows.row_count;
    snprintf(outcome->tag, sizeof outcome->tag, "SELECT %" PRIu64, outcome->streamed_rows);
    return WINNOW_OK;
}

winnow_status wn_outcome_hold(wn_outcome *outcome, wn_memory *memory, const wn_settings *settings,
                              const wn_vector *vectors, uint32_t row_count, winnow_error *err) {
    if (row_count == 0) return WINNOW_OK;
    if (!outcome->held) {
        const uint32_t column_count = outcome->rows.vector_count;
        wn_type *types;
        WN_TRY(wn_held_rows_create(outcome->arena, memory, settings, column_count, &types, &outcome->held, err));
        for (uint32_t i = 0; i < column_count; i++) types[i] = outcome->columns[i].type;
    }
    return wn_held_rows_add(outcome->held, vectors, row_count, err);
}

winnow_status wn_columns_copy(wn_arena *arena, const wn_column_info *columns, uint32_t count,
                              const wn_column_info **copy, winnow_error *err) {
    wn_column_info *made;
    WN_NEW(made, count, arena, err);
    for (uint32_t i = 0; i < count; i++) {
        made[i].type = columns[i].type;
        WN_TRY_ALLOC(made[i].name, wn_arena_copy_string(arena, columns[i].name, strlen(columns[i].name)), err);
    }
    *copy = made;
    return WINNOW_OK;
}
