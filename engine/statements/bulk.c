/* The caller's thread only copies. Whenever the buffer fills, all workers check, complete and encode its rows.
 * Most of a large batch skips the buffer: each worker copies a row group itself, and leaves its text where it is. */
#include "engine/statements/bulk.h"

#include "core/admit.h"
#include "core/bits.h"
#include "core/widen.h"
#include "engine/functions/runtime.h"
#include "engine/statements/append.h"
#include "engine/statements/change.h"
#include "engine/statements/row_buffer.h"
#include "engine/statements/run.h"

enum { ROWS_PER_CHECK = 16384, ROWS_PER_READ = 16384 };

struct wn_bulk {
    wn_run *run;
    const wn_catalog *catalog;
    wn_copy_from copy;
    wn_row_buffer *buffer;
    wn_addition *addition;
    wn_arena *query_arena;
    uint64_t *identity_counts; /* For each column of the table. */
    uint64_t row_count;        /* Of those that have left the buffer. */
    uint64_t group_count;
    bool is_complete; /* The rows need no query. */
};

typedef struct {
    const wn_bulk *bulk;
    const wn_relation *rows; /* Unless there is a source. */
    uint32_t first_row, end_row;
    bool are_borrowed; /* From the host, so that they may not be changed, and have no padding. */
    const wn_bulk_source *source;
} stretch;

uint32_t wn_bulk_column_count(const wn_bulk *bulk) { return bulk->copy.columns.count; }

const wn_column_definition *wn_bulk_column(const wn_bulk *bulk, uint32_t column) {
    return &bulk->copy.table->definition.columns[bulk->copy.columns.items[column]];
}

static winnow_status check_slice(void *context, uint32_t worker, uint32_t index, winnow_error *err) {
    (void)worker;
    const wn_bulk *bulk = ((const stretch *)context)->bulk;
    const wn_relation *rows = ((const stretch *)context)->rows;
    const uint32_t first_row = index * ROWS_PER_CHECK;
    for (uint32_t i = 0; i < rows->vector_count; i++) {
        const wn_column_definition *column = wn_bulk_column(bulk, i);
        WN_TRY(wn_admit_values(column->name, column->type, &rows->vectors[i], first_row,
                               WN_MIN(rows->row_count - first_row, ROWS_PER_CHECK), err));
    }
    return WINNOW_OK;
}

/* Fills in defaults and enforces CHECK constraints. */
static winnow_status complete_rows(const wn_bulk *bulk, const wn_relation *given, wn_relation *rows,
                                   winnow_error *err) {
    wn_run run = *bulk->run;
    run.plan_arena = bulk->query_arena;
    const wn_change *change;
    wn_function_host *functions;
    WN_TRY(wn_function_host_create(&run, &functions, err));
    WN_TRY(wn_bind_copied_rows(run.plan_arena, bulk->catalog, &bulk->copy, given, bulk->row_count, functions, &change,
                               err));
    WN_TRY(wn_run_query(&run, change->query, rows, err));
    WN_EACH(use, change->identities) bulk->identity_counts[use->column] = wn_identity_after(use, rows);
    return WINNOW_OK;
}

static winnow_status copy_vector(wn_arena *arena, const wn_vector *source, uint32_t first_row, uint32_t row_count,
                                 wn_vector *copy, winnow_error *err) {
    *copy = (wn_vector){source->layout};
    WN_TRY_ALLOC(copy->values, wn_arena_alloc_raw(arena, wn_padded_rows(row_count), wn_layout_bytes(copy->layout)),
                 err);
    wn_vector_widen(source, first_row, row_count, copy->layout, copy->values);
    if (!source->validity) return WINNOW_OK;
    WN_NEW(copy->validity, wn_padded_rows(row_count) / 64, arena, err);
    wn_bits_copy(source->validity, first_row, row_count, copy->validity, 0);
    return WINNOW_OK;
}

static winnow_status store_group_in(wn_arena *arena, const stretch *work, uint32_t index, winnow_error *err) {
    const wn_bulk *bulk = work->bulk;
    const uint32_t group_rows = bulk->run->session->settings.row_group_rows;
    uint32_t first_row = work->first_row + index * group_rows;
    wn_relation group = {NULL, wn_bulk_column_count(bulk), WN_MIN(work->end_row - first_row, group_rows)};
    wn_relation rows;
    if (work->source) {
        WN_TRY(work->source->read(work->source->context, arena, first_row, group.row_count, &rows, err));
        first_row = 0;
    } else {
        rows = *work->rows;
    }
    WN_NEW(group.vectors, group.vector_count, arena, err);
    for (uint32_t i = 0; i < group.vector_count; i++) {
        const wn_column_definition *column = wn_bulk_column(bulk, i);
        const wn_vector *given = &rows.vectors[i];
        wn_vector *vector = &group.vectors[bulk->copy.columns.items[i]];
        if (work->are_borrowed) WN_TRY(copy_vector(arena, given, first_row, group.row_count, vector, err));
        else WN_TRY(wn_vector_flatten(arena, column->type, given, first_row, group.row_count, vector, err));
        vector->range = wn_type_range(column->type);
        WN_TRY(wn_admit_values(column->name, column->type, vector, 0, group.row_count, err));
    }
    return wn_addition_add_group(bulk->addition, bulk->group_count + index, &group, err);
}

static winnow_status store_group(void *context, uint32_t worker, uint32_t index, winnow_error *err) {
    (void)worker;
    const stretch *work = context;
    wn_arena *arena;
    WN_TRY(wn_arena_create(work->bulk->run->session->memory, &arena, err));
    const winnow_status status = store_group_in(arena, work, index, err);
    wn_arena_destroy(arena);
    return status;
}

static winnow_status store_groups(wn_bulk *bulk, stretch work, winnow_error *err) {
    const uint32_t row_count = work.end_row - work.first_row;
    const uint32_t group_count = (row_count - 1) / bulk->run->session->settings.row_group_rows + 1;
    WN_TRY(wn_parallel_for(wn_run_workers(bulk->run), group_count, store_group, &work, err));
    bulk->group_count += group_count;
    bulk->row_count += row_count;
    return WINNOW_OK;
}

static winnow_status store_rows(void *context, const wn_relation *given, winnow_error *err) {
    wn_bulk *bulk = context;
    stretch all = {bulk, given, 0, given->row_count};
    if (bulk->is_complete) return store_groups(bulk, all, err);
    WN_TRY(wn_parallel_for(wn_run_workers(bulk->run), (given->row_count - 1) / ROWS_PER_CHECK + 1, check_slice, &all,
                           err));
    wn_relation rows;
    WN_TRY(complete_rows(bulk, given, &rows, err));
    WN_TRY(wn_addition_add(bulk->addition, &rows, err));
    bulk->row_count += given->row_count;
    wn_arena_reset(bulk->query_arena);
    return WINNOW_OK;
}

/* The table tells which store to write to, and is looked up again as the writer sees it. */
static winnow_status find_target(wn_bulk *bulk, const wn_load_target *target, winnow_error *err) {
    wn_run *run = bulk->run;
    const wn_block_state *block = &run->session->block;
    if (block->has_failed) return wn_fail_aborted(err);
    if (block->transaction) bulk->catalog = wn_transaction_catalog(block->transaction);
    else WN_TRY(wn_catalog_open(run->plan_arena, run->session->stores, &bulk->catalog, err));
    WN_TRY(wn_bind_load(run->plan_arena, bulk->catalog, target, &bulk->copy, err));
    WN_TRY(wn_run_start_writing(run, bulk->copy.table, err));
    bulk->catalog = wn_transaction_catalog(run->transaction);
    return wn_bind_load(run->plan_arena, bulk->catalog, target, &bulk->copy, err);
}

winnow_status wn_bulk_begin(wn_session *session, wn_arena *arena, const wn_load_target *target, wn_bulk **bulk,
                            winnow_error *err) {
    wn_bulk *begun;
    WN_NEW(begun, 1, arena, err);
    WN_TRY(wn_run_create(session, arena, &begun->run, err));
    WN_TRY(find_target(begun, target, err));
    const wn_run *run = begun->run;
    const uint32_t column_count = wn_bulk_column_count(begun);
    if (!column_count) return wn_fail(err, "0A000", WN_NO_POSITION, "appending needs at least one column");
    begun->is_complete = !begun->copy.needs_query && column_count == begun->copy.table->definition.column_count;
    wn_type *types;
    WN_NEW(types, column_count, arena, err);
    for (uint32_t i = 0; i < column_count; i++) types[i] = wn_bulk_column(begun, i)->type;
    WN_TRY(wn_read_identity_counts(run, begun->copy.table, &begun->identity_counts, err));
    WN_TRY(wn_addition_begin(run, begun->copy.table, &begun->addition, err));
    WN_TRY(wn_row_buffer_create(run, types, column_count, store_rows, begun, &begun->buffer, err));
    WN_TRY(wn_arena_create_child(run->plan_arena, &begun->query_arena, err));
    *bulk = begun;
    return WINNOW_OK;
}

static winnow_status buffer_rows_in(wn_arena *arena, wn_bulk *bulk, const wn_bulk_source *source, uint32_t first_row,
                                    uint32_t end_row, winnow_error *err) {
    for (; first_row < end_row; first_row += ROWS_PER_READ, wn_arena_reset(arena)) {
        wn_relation rows;
        WN_TRY(source->read(source->context, arena, first_row, WN_MIN(end_row - first_row, ROWS_PER_READ), &rows, err));
        WN_TRY(wn_row_buffer_add(bulk->buffer, &rows, 0, rows.row_count, err));
    }
    return WINNOW_OK;
}

static winnow_status buffer_rows(wn_bulk *bulk, const stretch *work, uint32_t first_row, uint32_t end_row,
                                 winnow_error *err) {
    if (!work->source) return wn_row_buffer_add(bulk->buffer, work->rows, first_row, end_row, err);
    wn_arena *arena;
    WN_TRY(wn_arena_create(bulk->run->session->memory, &arena, err));
    const winnow_status status = buffer_rows_in(arena, bulk, work->source, first_row, end_row, err);
    wn_arena_destroy(arena);
    return status;
}

/* Only whole row groups skip the buffer, after those rows that complete its last one. */
static winnow_status add(wn_bulk *bulk, stretch all, bool skips_buffer, winnow_error *err) {
    const uint32_t group_rows = bulk->run->session->settings.row_group_rows;
    stretch direct = all;
    direct.first_row = (group_rows - wn_row_buffer_count(bulk->buffer) % group_rows) % group_rows;
    if (!skips_buffer || all.end_row < direct.first_row + group_rows)
        return buffer_rows(bulk, &all, 0, all.end_row, err);
    direct.end_row -= (all.end_row - direct.first_row) % group_rows;
    WN_TRY(buffer_rows(bulk, &all, 0, direct.first_row, err));
    WN_TRY(wn_row_buffer_flush(bulk->buffer, err));
    WN_TRY(store_groups(bulk, direct, err));
    return buffer_rows(bulk, &all, direct.end_row, all.end_row, err);
}

winnow_status wn_bulk_add(wn_bulk *bulk, const wn_relation *rows, winnow_error *err) {
    return add(bulk, (stretch){bulk, rows, 0, rows->row_count, .are_borrowed = true},
               bulk->is_complete && wn_row_buffer_is_needless(bulk->buffer, rows), err);
}

winnow_status wn_bulk_add_source(wn_bulk *bulk, const wn_bulk_source *source, winnow_error *err) {
    return add(bulk, (stretch){bulk, NULL, 0, source->row_count, .source = source},
               bulk->is_complete && wn_row_buffer_allows_whole_groups(bulk->buffer, source->row_bytes), err);
}

winnow_status wn_bulk_finish(wn_bulk *bulk, winnow_error *err) {
    const wn_run *run = bulk->run;
    const wn_table *table = bulk->copy.table;
    if (run->session->block.has_failed) return wn_fail_aborted(err);
    WN_TRY(wn_check_interrupt(err));
    WN_TRY(wn_row_buffer_flush(bulk->buffer, err));
    WN_TRY(wn_addition_finish(bulk->addition, err));
    WN_TRY(wn_store_identity_counts(run, table, bulk->identity_counts, err));
    if (bulk->row_count) WN_TRY(wn_check_foreign_keys(run, &(wn_change){.table = table, .adds_rows = true}, NULL, err));
    if (!run->session->block.is_open) return wn_transaction_commit(run->transaction, err);
    wn_arena_reset(run->plan_arena);
    return wn_transaction_forget_history(run->transaction, err);
}
