/* Describing and fetching the outcome of a statement. */
#include "core/bits.h"
#include "core/value_text.h"
#include "engine/api/handles.h"

static_assert(sizeof(winnow_int128) == sizeof(wn_int128), "batches hand out the engine's own arrays");

static const wn_outcome *outcome_of(const winnow_stmt *stmt) {
    static const wn_outcome none = {0};
    return stmt ? &stmt->cursor.outcome : &none;
}

bool winnow_returns_rows(const winnow_stmt *stmt) { return outcome_of(stmt)->returns_rows; }
const char *winnow_command_tag(const winnow_stmt *stmt) { return outcome_of(stmt)->tag; }
uint32_t winnow_column_count(const winnow_stmt *stmt) { return outcome_of(stmt)->rows.vector_count; }

const char *winnow_column_name(const winnow_stmt *stmt, uint32_t column) {
    return column < winnow_column_count(stmt) ? stmt->cursor.outcome.columns[column].name : NULL;
}

winnow_type winnow_column_type(const winnow_stmt *stmt, uint32_t column) {
    return column < winnow_column_count(stmt) ? stmt->cursor.outcome.columns[column].type : WN_TYPE(WINNOW_TEXT);
}

static const uint8_t *validity_of(const wn_vector *vector, uint32_t row_count) {
    return vector->validity && wn_bits_count_clear(vector->validity, row_count) ? (const uint8_t *)vector->validity
                                                                                : NULL;
}

static winnow_status make_batch(winnow_stmt *stmt, const winnow_batch **batch, winnow_error *err) {
    wn_cursor *cursor = &stmt->cursor;
    uint32_t rows_left;
    WN_TRY(wn_cursor_fill(cursor, &rows_left, err));
    const uint32_t row_count = WN_MIN(rows_left, WN_BATCH_ROWS);
    if (!row_count) return WINNOW_OK;

    const uint32_t column_count = cursor->rows.vector_count;
    wn_vector *vectors;
    winnow_column *columns;
    WN_NEW(vectors, column_count, stmt->batch_arena, err);
    WN_NEW(columns, column_count, stmt->batch_arena, err);
    for (uint32_t i = 0; i < column_count; i++) {
        WN_TRY(wn_vector_flatten(stmt->batch_arena, cursor->outcome.columns[i].type, &cursor->rows.vectors[i],
                                 cursor->next_row, row_count, &vectors[i], err));
        columns[i] = (winnow_column){vectors[i].values, validity_of(&vectors[i], row_count)};
    }
    cursor->next_row += row_count;
    stmt->batch_vectors = vectors;
    stmt->batch = (winnow_batch){row_count, column_count, columns};
    *batch = &stmt->batch;
    return WINNOW_OK;
}

winnow_status winnow_fetch(winnow_stmt *stmt, const winnow_batch **batch, winnow_error *err) {
    WN_REQUIRE(batch, err);
    *batch = NULL;
    WN_REQUIRE(stmt, err);
    stmt->batch_vectors = NULL;
    wn_arena_reset(stmt->batch_arena);
    WN_TRY(wn_conn_resume(stmt->conn, &stmt->watch, err));
    const winnow_status status = make_batch(stmt, batch, err);
    wn_conn_leave(stmt->conn, &stmt->watch);
    return status;
}

winnow_status wn_stmt_skip_rows(winnow_stmt *stmt, winnow_error *err) {
    WN_TRY(wn_conn_resume(stmt->conn, &stmt->watch, err));
    winnow_status status;
    uint32_t rows_left;
    while ((status = wn_cursor_fill(&stmt->cursor, &rows_left, err)) == WINNOW_OK && rows_left)
        stmt->cursor.next_row += rows_left;
    wn_conn_leave(stmt->conn, &stmt->watch);
    return status;
}

winnow_status winnow_format(winnow_stmt *stmt, uint32_t column, uint32_t row, winnow_text *text, winnow_error *err) {
    WN_REQUIRE(text, err);
    *text = (winnow_text){0};
    WN_REQUIRE(stmt, err);
    if (!stmt->batch_vectors) return wn_fail(err, "24000", WN_NO_POSITION, "there is no current batch");
    if (column >= stmt->batch.column_count || row >= stmt->batch.row_count) {
        return wn_fail(err, "22023", WN_NO_POSITION, "column %u, row %u is outside a batch of %u columns and %u rows",
                       column, row, stmt->batch.column_count, stmt->batch.row_count);
    }
    const wn_datum datum = wn_vector_get(&stmt->batch_vectors[column], row);
    if (datum.is_null) return WINNOW_OK;
    return wn_value_format(stmt->batch_arena, stmt->cursor.outcome.columns[column].type, datum.value, text, err);
}
