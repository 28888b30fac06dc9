/* Workers take turns at the splitter, which hands each the text of one row group, and then parse and encode it on their
 * own. Slices are numbered in the file's order, which orders both the row groups and the errors. */
#include "engine/statements/copy.h"

#include "engine/functions/runtime.h"
#include "engine/statements/append.h"
#include "engine/statements/change.h"
#include "engine/statements/file_access.h"
#include "storage/csv/load.h"
#include "storage/csv/parser.h"
#include "storage/files/glob.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>

/* Rows so wide that a row group's text would pass either bound make smaller row groups. */
enum { LARGEST_SLICE_BYTES = 128 << 20, SLICES_PER_WORKER_IN_LIMIT = 16, LARGEST_PEEK_BYTES = 32 << 20 };

#define NO_FAILURE UINT64_MAX

typedef struct {
    const wn_copy_from *copy;
    const wn_run *run;
    const wn_catalog *catalog;
    wn_csv_load_request request;
    wn_path_list paths;
    wn_addition *addition;
    uint32_t slice_rows;
    size_t slice_bytes;
    atomic_uint_fast64_t row_count;

    pthread_mutex_t lock; /* Guards the rest. */
    wn_arena *arena, *file_arena;
    const wn_csv_load *file; /* The one that is being split. */
    uint32_t opened_count;
    uint64_t slice_count, rows_handed_out;
    uint64_t *identity_counts; /* For each column. */
    wn_csv_doubts doubts;
    uint64_t failed_slice;
    winnow_error *err;
} load;

typedef struct {
    const wn_csv_load *file;
    wn_csv_slice slice;
    uint64_t slice_number, earlier_rows;
    wn_arena *query_arena;
    wn_csv_parser *parser;
    wn_vector *vectors; /* For each column of the table. */
} loader;

static void record_failure(load *shared, uint64_t slice_number, const winnow_error *err) {
    if (slice_number >= shared->failed_slice) return;
    shared->failed_slice = slice_number;
    *shared->err = *err;
}

static winnow_status open_next_file(load *shared, winnow_error *err) {
    const wn_csv_options *options = shared->copy->options;
    const wn_csv_input input = {shared->paths.items[shared->opened_count++],
                                shared->copy->path ? NULL : &shared->run->session->copy_streams, options->encoding,
                                options->compression};
    wn_csv_load *file;
    wn_arena_reset(shared->file_arena);
    WN_TRY(wn_csv_load_open(shared->arena, shared->file_arena, &shared->request, input, &file, err));
    shared->file = file;
    wn_csv_doubts_merge(&shared->doubts, &file->doubts);
    return WINNOW_OK;
}

static winnow_status cut_slice(load *shared, loader *own, winnow_error *err) {
    for (;;) {
        own->file = shared->file;
        WN_TRY(wn_csv_splitter_next(own->file->splitter, shared->slice_rows, shared->slice_bytes, &own->slice, err));
        if (own->slice.size || shared->opened_count == shared->paths.count) return WINNOW_OK;
        WN_TRY(open_next_file(shared, err));
    }
}

/* False when there is no more to do. */
static bool take_slice(load *shared, loader *own) {
    winnow_error err;
    pthread_mutex_lock(&shared->lock);
    own->slice_number = shared->slice_count++;
    if (shared->failed_slice == NO_FAILURE && cut_slice(shared, own, &err) != WINNOW_OK)
        record_failure(shared, own->slice_number, &err);
    const bool taken = shared->failed_slice == NO_FAILURE && own->slice.size;
    own->earlier_rows = shared->rows_handed_out;
    shared->rows_handed_out += own->slice.row_count;
    pthread_mutex_unlock(&shared->lock);
    return taken;
}

/* Columns that the file lacks are NULL in every slice, unless a query fills them. */
static winnow_status prepare_loader(const load *shared, loader *own, winnow_error *err) {
    const wn_table_definition *table = &shared->copy->table->definition;
    wn_arena *arena = own->slice.arena;
    WN_NEW(own->vectors, table->column_count, arena, err);
    for (uint32_t column = 0; column < table->column_count; column++) {
        if (wn_column_list_contains(shared->copy->columns, column) || shared->copy->needs_query) continue;
        WN_TRY(wn_vector_create(arena, table->columns[column].type, shared->slice_rows, &own->vectors[column], err));
    }
    WN_TRY(wn_arena_create_child(arena, &own->query_arena, err));
    return wn_csv_parser_create(arena, &own->file->file, own->file->fields, &own->parser, err);
}

/* Fills in defaults and enforces CHECK constraints, by a query that runs on this worker alone. */
static winnow_status complete_rows(load *shared, const loader *own, const wn_relation *parsed, wn_relation *rows,
                                   winnow_error *err) {
    wn_session session = *shared->run->session;
    session.settings.threads = 1;
    wn_run run = {&session, own->query_arena, shared->run->statement_time};
    const wn_change *change;
    wn_function_host *functions;
    WN_TRY(wn_function_host_create(&run, &functions, err));
    WN_TRY(wn_bind_copied_rows(own->query_arena, shared->catalog, shared->copy, parsed, own->earlier_rows, functions,
                               &change, err));
    if (wn_run_query(&run, change->query, rows, err) != WINNOW_OK) {
        const winnow_error cause = *err;
        return wn_fail(err, cause.sqlstate, WN_NO_POSITION, "%s, lines %" PRIu64 " to %" PRIu64 ": %s",
                       own->file->file.input.path, own->slice.first_line,
                       wn_csv_slice_line(&own->slice, own->slice.size) - 1, cause.message);
    }
    pthread_mutex_lock(&shared->lock);
    WN_EACH(use, change->identities) {
        shared->identity_counts[use->column] =
            WN_MAX(shared->identity_counts[use->column], wn_identity_after(use, rows));
    }
    pthread_mutex_unlock(&shared->lock);
    return WINNOW_OK;
}

static winnow_status load_slice(load *shared, loader *own, winnow_error *err) {
    const wn_copy_from *copy = shared->copy;
    if (!own->parser) WN_TRY(prepare_loader(shared, own, err));
    wn_arena_reset(own->query_arena);
    wn_relation fields;
    wn_csv_parser_switch(own->parser, &own->file->file, own->file->fields);
    WN_TRY(wn_csv_parse(own->parser, &own->slice, &fields, err));
    wn_relation parsed = fields;
    WN_NEW(parsed.vectors, parsed.vector_count, own->query_arena, err);
    for (uint32_t i = 0; i < fields.vector_count; i++) parsed.vectors[own->file->columns[i]] = fields.vectors[i];
    shared->row_count += parsed.row_count;
    wn_relation rows = {own->vectors, copy->table->definition.column_count, parsed.row_count};
    if (copy->needs_query) {
        WN_TRY(complete_rows(shared, own, &parsed, &rows, err));
        return wn_addition_add_group(shared->addition, own->slice_number, &rows, err);
    }
    for (uint32_t i = 0; i < parsed.vector_count; i++) own->vectors[copy->columns.items[i]] = parsed.vectors[i];
    return wn_addition_add_group(shared->addition, own->slice_number, &rows, err);
}

/* A bad slice is recorded rather than returned, because an earlier one may yet fail on another worker. */
static winnow_status load_slices(void *context, uint32_t worker, uint32_t index, winnow_error *err) {
    (void)worker, (void)index;
    load *shared = context;
    loader own = {0};
    WN_TRY(wn_arena_create(shared->run->session->memory, &own.slice.arena, err));
    while (take_slice(shared, &own)) {
        const winnow_status status = load_slice(shared, &own, err);
        pthread_mutex_lock(&shared->lock);
        if (own.parser) wn_csv_doubts_merge(&shared->doubts, wn_csv_parser_doubts(own.parser));
        if (status != WINNOW_OK) record_failure(shared, own.slice_number, err);
        pthread_mutex_unlock(&shared->lock);
    }
    wn_arena_destroy(own.slice.arena);
    return WINNOW_OK;
}

static winnow_status open_first_file(wn_arena *arena, load *shared, winnow_error *err) {
    const wn_copy_from *copy = shared->copy;
    const wn_session *session = shared->run->session;
    if (!copy->columns.count) return wn_fail(err, "0A000", WN_NO_POSITION, "COPY needs at least one column");
    if (!copy->path && !session->copy_streams.read)
        return wn_fail(err, "0A000", WN_NO_POSITION, "COPY FROM STDIN needs a stream: see winnow_set_copy_streams");
    shared->request = (wn_csv_load_request){copy->options, .may_reorder = !copy->lists_columns,
                                            .largest_peek_bytes = WN_MIN(shared->slice_bytes, LARGEST_PEEK_BYTES),
                                            .isa = session->settings.isa};
    WN_EACH(index, copy->columns) {
        const wn_column_definition *column = &copy->table->definition.columns[*index];
        WN_PUSH(shared->request.expected, arena, err, (wn_csv_field){column->name, column->type, column->not_null});
    }
    const wn_file_access access = wn_session_file_access(session);
    if (copy->path) WN_TRY(wn_expand_path(arena, &access, copy->path, &shared->paths, err));
    else WN_PUSH(shared->paths, arena, err, "STDIN");
    shared->arena = arena;
    WN_TRY(wn_arena_create_child(arena, &shared->file_arena, err));
    return open_next_file(shared, err);
}

winnow_status wn_run_copy_from(wn_run *run, const wn_copy_from *copy, winnow_error *err) {
    const wn_session *session = run->session;
    wn_workers workers = wn_run_workers(run);
    if (copy->is_serial) workers.count = 1;
    const size_t share_bytes = wn_memory_limit(session->memory) / workers.count / SLICES_PER_WORKER_IN_LIMIT;
    load shared = {.copy = copy,
                   .run = run,
                   .catalog = wn_transaction_catalog(run->transaction),
                   .slice_rows = session->settings.row_group_rows,
                   .slice_bytes = WN_MIN(share_bytes, LARGEST_SLICE_BYTES),
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .failed_slice = NO_FAILURE,
                   .err = err};
    wn_arena *arena;
    WN_TRY(wn_run_create_data_arena(run, &arena, err));
    WN_TRY(open_first_file(arena, &shared, err));
    WN_TRY(wn_read_identity_counts(run, copy->table, &shared.identity_counts, err));
    WN_TRY(wn_addition_begin(run, copy->table, &shared.addition, err));
    winnow_error worker_error;
    if (wn_parallel_for(workers, workers.count, load_slices, &shared, &worker_error) != WINNOW_OK) {
        record_failure(&shared, shared.slice_count, &worker_error);
    }
    const wn_file_access access = wn_session_file_access(session);
    wn_csv_doubts_report(&access, copy->options, &shared.doubts);
    if (shared.failed_slice != NO_FAILURE) return WINNOW_ERROR;
    wn_run_set_tag(run, "COPY %" PRIu64, (uint64_t)shared.row_count);
    WN_TRY(wn_addition_finish(shared.addition, err));
    WN_TRY(wn_store_identity_counts(run, copy->table, shared.identity_counts, err));
    return wn_check_foreign_keys(run, &(wn_change){.table = copy->table, .adds_rows = true}, NULL, err);
}
