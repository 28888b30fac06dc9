/* The query reads the table as it was, so it never sees its own changes. Old rows go before new ones come, and
 * constraints between rows are checked after both, so a statement may swap keys or refer to rows that it adds. */
#include "engine/statements/change.h"

#include "core/widen.h"
#include "engine/statements/append.h"
#include "engine/statements/delete_groups.h"
#include "engine/statements/held_rows.h"
#include "engine/statements/objects.h"
#include "engine/statements/partitions.h"
#include "engine/statements/piece_adder.h"
#include "engine/statements/query_insert.h"
#include "engine/statements/update_in_place.h"
#include "storage/layout.h"

#include <inttypes.h>

winnow_status wn_read_identity_counts(const wn_run *run, const wn_table *table, uint64_t **used_counts,
                                      winnow_error *err) {
    const wn_table_definition *definition = &table->definition;
    WN_NEW(*used_counts, definition->column_count, run->plan_arena, err);
    for (uint32_t i = 0; i < definition->column_count; i++)
        (*used_counts)[i] = definition->columns[i].identity.used_count;
    return WINNOW_OK;
}

winnow_status wn_store_identity_counts(const wn_run *run, const wn_table *table, const uint64_t *used_counts,
                                       winnow_error *err) {
    wn_table_definition definition = wn_newest_table(run->transaction, table)->definition;
    wn_column_definition *columns;
    WN_NEW(columns, definition.column_count, run->plan_arena, err);
    bool differs = false;
    for (uint32_t i = 0; i < definition.column_count; i++) {
        columns[i] = definition.columns[i];
        differs |= columns[i].identity.used_count != used_counts[i];
        columns[i].identity.used_count = used_counts[i];
    }
    definition.columns = columns;
    return differs ? wn_transaction_redefine(run->transaction, table, &definition, err) : WINNOW_OK;
}

/* What is kept of the query's result, apart from the change itself. */
typedef struct {
    wn_run *run;
    const wn_change *change;
    uint64_t *used_counts;
} observer;

static winnow_status observe_piece(void *context, const wn_relation *piece, winnow_error *err) {
    const observer *self = context;
    const wn_change *change = self->change;
    WN_EACH(use, change->identities) {
        const uint64_t after = wn_identity_after(use, piece);
        self->used_counts[use->column] = WN_MAX(self->used_counts[use->column], after);
    }
    if (!change->returning_count || self->run->profile) return WINNOW_OK;
    const wn_session *session = self->run->session;
    return wn_outcome_hold(&self->run->outcome, session->memory, &session->settings,
                           piece->vectors + (change->query->result.count - change->returning_count), piece->row_count,
                           err);
}

winnow_status wn_run_checks(const wn_run *run, wn_query_list checks, winnow_error *err) {
    /* EXPLAIN describes only the statement's own query. */
    wn_run unprofiled = *run;
    unprofiled.profile = NULL;
    WN_EACH(check, checks) WN_TRY(wn_run_query(&unprofiled, *check, &(wn_relation){0}, err));
    return WINNOW_OK;
}

winnow_status wn_check_foreign_keys(const wn_run *run, const wn_change *change, const wn_relation *result,
                                    winnow_error *err) {
    wn_query_list checks = {0};
    WN_TRY(wn_bind_checks(run->plan_arena, wn_transaction_catalog(run->transaction), change, result, &checks, err));
    return wn_run_checks(run, checks, err);
}

/* A row that ON CONFLICT adds has no id. */
static winnow_status add_row_ids(wn_row_marks *marks, const wn_vector *ids, uint32_t row_count, winnow_error *err) {
    for (uint32_t first = 0; first < row_count; first += WN_BATCH_ROWS) {
        uint64_t batch[WN_BATCH_ROWS];
        const uint32_t size = WN_MIN(row_count - first, WN_BATCH_ROWS);
        wn_vector_widen(ids, first, size, WN_LAYOUT_I64, batch);
        uint32_t count = ids->validity ? 0 : size;
        for (uint32_t i = 0; ids->validity && i < size; i++) {
            if (wn_bit_get(ids->validity, first + i)) batch[count++] = batch[i];
        }
        WN_TRY(wn_row_marks_add(marks, batch, count, err));
    }
    return WINNOW_OK;
}

static void set_tag(wn_run *run, const wn_change *change, uint64_t row_count) {
    static const char *const tags[] = {
        [WN_COMMAND_INSERT] = "INSERT 0", [WN_COMMAND_UPDATE] = "UPDATE", [WN_COMMAND_DELETE] = "DELETE"};
    wn_run_set_tag(run, "%s %" PRIu64, change->is_copy ? "COPY" : tags[change->command], row_count);
}

static winnow_status insert_rows(wn_run *run, const wn_change *change, observer *watcher, winnow_error *err) {
    wn_query_insert insert = {observe_piece, watcher};
    WN_TRY(wn_insert_query(run, change->table, change->query, &insert, err));
    set_tag(run, change, insert.row_count);
    return insert.row_count ? wn_check_foreign_keys(run, change, insert.whole, err) : WINNOW_OK;
}

/* The query's result, a piece at a time. */
typedef struct {
    wn_result_stream *stream; /* NULL when it is one piece. */
    observer *watcher;
    wn_relation *piece;
    uint64_t row_count;
    bool is_last;
} changed_rows;

static winnow_status take_piece(changed_rows *rows, winnow_error *err) {
    if (rows->stream) WN_TRY(wn_result_stream_next(rows->stream, rows->piece, err));
    rows->is_last = !rows->stream || !rows->piece->row_count || wn_result_stream_has_ended(rows->stream);
    rows->row_count += rows->piece->row_count;
    return observe_piece(rows->watcher, rows->piece, err);
}

/* The check of keys that are gone needs all of the result at once. */
static winnow_status start_query(wn_run *run, const wn_change *change, changed_rows *rows, winnow_error *err) {
    WN_NEW(rows->piece, 1, run->plan_arena, err);
    if (change->has_old_values) return wn_run_query(run, change->query, rows->piece, err);
    return wn_run_query_streamed(run, change->query, &rows->stream, err);
}

static winnow_status update_in_place(wn_run *run, const wn_change *change, changed_rows *rows, winnow_error *err) {
    wn_updater *updater;
    WN_TRY(wn_updater_create(run, change, &updater, err));
    WN_TRY(start_query(run, change, rows, err));
    while (!rows->is_last) {
        WN_TRY(take_piece(rows, err));
        WN_TRY(wn_updater_add(updater, rows->piece, rows->is_last, err));
    }
    return wn_updater_finish(updater, err);
}

static winnow_status create_held_rows(const wn_run *run, const wn_table_definition *table, wn_held_rows **held,
                                      winnow_error *err) {
    wn_type *types;
    WN_TRY(wn_held_rows_create(run->plan_arena, run->session->memory, &run->session->settings, table->column_count,
                               &types, held, err));
    for (uint32_t i = 0; i < table->column_count; i++) types[i] = table->columns[i].type;
    return WINNOW_OK;
}

static winnow_status append_held_rows(const wn_run *run, const wn_table *table, wn_held_rows *held, uint64_t row_count,
                                      winnow_error *err) {
    wn_piece_adder adder;
    WN_TRY(wn_piece_adder_begin(&adder, run, table, row_count, err));
    for (wn_relation rows;;) {
        WN_TRY(wn_held_rows_take(held, &rows, err));
        if (!rows.row_count) return wn_piece_adder_finish(&adder, err);
        WN_TRY(wn_piece_adder_add(&adder, &rows, err));
    }
}

/* New rows wait until the old ones are gone, since they may have their keys. */
static winnow_status remove_and_add(wn_run *run, const wn_change *change, changed_rows *rows, winnow_error *err) {
    wn_row_marks removed = {.table = wn_newest_table(run->transaction, change->table)};
    wn_held_rows *held = NULL;
    WN_TRY(wn_run_create_data_arena(run, &removed.arena, err));
    WN_TRY(start_query(run, change, rows, err));
    while (!rows->is_last) {
        WN_TRY(take_piece(rows, err));
        const wn_relation *piece = rows->piece;
        if (change->removes_rows && piece->row_count)
            WN_TRY(add_row_ids(&removed, &piece->vectors[change->row_id], piece->row_count, err));
        if (change->adds_rows && !rows->is_last && !held)
            WN_TRY(create_held_rows(run, &change->table->definition, &held, err));
        if (held) WN_TRY(wn_held_rows_add(held, piece->vectors, piece->row_count, err));
    }
    WN_TRY(wn_transaction_delete_rows(run->transaction, &removed, err));
    wn_arena_reset(removed.arena);
    if (held) return append_held_rows(run, change->table, held, rows->row_count, err);
    return change->adds_rows ? wn_append_rows(run, change->table, rows->piece, err) : WINNOW_OK;
}

static winnow_status change_rows(wn_run *run, const wn_change *change, observer *watcher, winnow_error *err) {
    changed_rows rows = {.watcher = watcher};
    uint64_t unread_count;
    WN_TRY(wn_delete_whole_groups(run, change, &unread_count, err));
    WN_TRY((change->is_in_place ? update_in_place : remove_and_add)(run, change, &rows, err));
    const bool is_whole = rows.row_count == rows.piece->row_count;
    if (rows.row_count) WN_TRY(wn_check_foreign_keys(run, change, is_whole ? rows.piece : NULL, err));
    set_tag(run, change, unread_count + rows.row_count);
    return WINNOW_OK;
}

winnow_status wn_run_change(wn_run *run, const wn_change *change, winnow_error *err) {
    observer watcher = {run, change};
    if (change->identities.count) WN_TRY(wn_read_identity_counts(run, change->table, &watcher.used_counts, err));
    if (change->returning_count) WN_TRY(wn_run_return_columns(run, change->query, change->returning_count, err));
    WN_TRY((change->adds_rows && !change->removes_rows ? insert_rows : change_rows)(run, change, &watcher, err));
    return watcher.used_counts ? wn_store_identity_counts(run, change->table, watcher.used_counts, err) : WINNOW_OK;
}

winnow_status wn_run_truncate(wn_run *run, const wn_truncate *truncate, winnow_error *err) {
    WN_EACH(table, truncate->tables) {
        WN_TRY(wn_transaction_truncate(run->transaction, *table, err));
        if (!truncate->restarts_identity) continue;
        uint64_t *zeros;
        WN_NEW(zeros, (*table)->definition.column_count, run->plan_arena, err);
        WN_TRY(wn_store_identity_counts(run, *table, zeros, err));
    }
    WN_EACH(named, truncate->partitions) {
        WN_TRY(wn_check_partition_unreferenced(run, named->table, named->partition, "truncate", "0A000", err));
        WN_TRY(wn_transaction_empty_partition(run->transaction, named->table, named->partition->id, err));
    }
    wn_run_set_tag(run, "TRUNCATE TABLE");
    return WINNOW_OK;
}
