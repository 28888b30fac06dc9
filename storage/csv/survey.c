/* Each file is a task, in which a worker takes slices from the file's splitter. Workers that find no file left join
 * those that are still being read. */
#include "storage/csv/survey.h"

#include "core/file_io.h"
#include "core/memory_pressure.h"
#include "storage/csv/parser.h"
#include "storage/medium/header.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    LARGEST_SLICE_BYTES = 256 << 10, /* With its separators, it stays in the cache. */
    SMALLEST_SLICE_BYTES = 16 << 10,
    SLICES_PER_WORKER_IN_LIMIT = 256,
    LARGEST_SLICE_ROWS = 32 << 10,
    SMALLEST_PARTIAL_BYTES = 4 << 20,
    KEPT_SHARE_OF_MEMORY = 16,
    MOST_KEPT_BYTES = 256 << 20,
};

#define NO_FAILURE UINT32_MAX

typedef struct {
    pthread_mutex_t lock; /* Guards these, and the surveyed file. */
    wn_arena *arena;      /* Holds the splitter, while the file is open. */
    wn_csv_splitter *splitter;
    bool is_finished, must_keep;
    uint64_t rows_handed_out;
    uint32_t failed_slice;
    winnow_error err;
} file_state;

typedef struct {
    wn_csv_slice slice;
    uint32_t slice_number;
    wn_csv_parser *parser;
    WN_LIST(wn_csv_tally) tallies;
} worker_state;

typedef struct {
    const wn_file_access *access;
    const wn_csv_options *options;
    uint32_t file_count;
    uint64_t wanted_rows;
    size_t slice_bytes;
    file_state *states;
    worker_state *workers;
    atomic_uint first_failed_file;

    pthread_mutex_t lock; /* Guards the rest. Taken after a file's. */
    wn_arena *arena;
    wn_csv_survey *survey;
    size_t keepable_bytes;
} surveyor;

static winnow_status describe_fields(wn_arena *arena, wn_csv_surveyed_file *file, winnow_error *err) {
    const uint32_t count = file->layout.field_count;
    wn_text *header = NULL;
    if (file->layout.header) WN_NEW(header, count, arena, err);
    WN_NEW(file->tallies, count, arena, err);
    for (uint32_t i = 0; i < count; i++) {
        wn_csv_field field = {0};
        if (header) WN_TRY(wn_text_copy(arena, file->layout.header[i], &header[i], err));
        WN_TRY_ALLOC(field.name,
                     header && header[i].size ? wn_arena_copy_string(arena, header[i].data, header[i].size)
                                              : wn_arena_printf(arena, "%u", i + 1),
                     err);
        WN_PUSH(file->fields, arena, err, field);
    }
    file->layout.header = header;
    return WINNOW_OK;
}

static winnow_status open_file(surveyor *shared, file_state *state, wn_csv_surveyed_file *file, winnow_error *err) {
    WN_TRY(wn_arena_create(shared->access->memory, &state->arena, err));
    WN_TRY(wn_csv_splitter_create(state->arena, &file->file, &state->splitter, err));
    state->must_keep = !wn_csv_splitter_is_plain_file(state->splitter);
    WN_TRY(wn_csv_detect_layout(state->arena, shared->options, (wn_csv_field_list){0}, &file->file, state->splitter,
                                &file->layout, err));
    file->doubts = file->layout.doubts;
    pthread_mutex_lock(&shared->lock);
    const winnow_status status = describe_fields(shared->arena, file, err);
    pthread_mutex_unlock(&shared->lock);
    return status;
}

static winnow_status add_extent(wn_arena *arena, wn_csv_surveyed_file *file, winnow_error *err) {
    WN_PUSH(file->extents, arena, err, (wn_csv_extent){0});
    return WINNOW_OK;
}

/* Leaves the slice empty when the file has no more to give. */
static winnow_status cut_slice(surveyor *shared, file_state *state, wn_csv_surveyed_file *file, worker_state *own,
                               winnow_error *err) {
    if (!state->arena) WN_TRY(open_file(shared, state, file, err));
    if (!file->fields.count) return WINNOW_OK;
    WN_TRY(wn_csv_splitter_next(state->splitter, LARGEST_SLICE_ROWS, shared->slice_bytes, &own->slice, err));
    file->is_partial = shared->wanted_rows && state->rows_handed_out >= shared->wanted_rows && own->slice.size &&
                       own->slice.offset >= SMALLEST_PARTIAL_BYTES;
    if (file->is_partial) own->slice.size = 0;
    if (!own->slice.size) return WINNOW_OK;
    state->rows_handed_out += own->slice.row_count;
    own->tallies.count = 0;
    for (uint32_t i = 0; i < file->fields.count; i++) WN_PUSH(own->tallies, own->slice.arena, err, file->tallies[i]);
    pthread_mutex_lock(&shared->lock);
    const winnow_status status = add_extent(shared->arena, file, err);
    pthread_mutex_unlock(&shared->lock);
    return status;
}

static void finish_file(file_state *state) {
    state->is_finished = true;
    wn_arena_destroy(state->arena);
    state->arena = NULL;
}

static void record_failure(surveyor *shared, uint32_t index, uint32_t slice_number, const winnow_error *err) {
    file_state *state = &shared->states[index];
    finish_file(state);
    for (unsigned first = shared->first_failed_file; index < first;)
        atomic_compare_exchange_weak(&shared->first_failed_file, &first, index);
    if (slice_number >= state->failed_slice) return;
    state->failed_slice = slice_number;
    state->err = *err;
}

static bool take_slice(surveyor *shared, uint32_t index, worker_state *own) {
    file_state *state = &shared->states[index];
    wn_csv_surveyed_file *file = &shared->survey->files[index];
    winnow_error err;
    pthread_mutex_lock(&state->lock);
    own->slice.size = 0;
    own->slice_number = file->extents.count;
    if (!state->is_finished && index <= shared->first_failed_file &&
        cut_slice(shared, state, file, own, &err) != WINNOW_OK)
        record_failure(shared, index, own->slice_number, &err);
    if (!own->slice.size) finish_file(state);
    const bool is_taken = !state->is_finished;
    pthread_mutex_unlock(&state->lock);
    return is_taken;
}

/* Gives NULL if the text is to go to the spool. */
static winnow_status find_room(surveyor *shared, size_t size_bytes, char **room, winnow_error *err) {
    *room = NULL;
    if (size_bytes <= shared->keepable_bytes) {
        shared->keepable_bytes -= size_bytes;
        WN_TRY_ALLOC(*room, wn_arena_alloc_bytes(shared->arena, size_bytes), err);
    } else if (!shared->survey->spool) {
        wn_temp_file *spool;
        WN_NEW(spool, 1, shared->arena, err);
        WN_TRY(wn_temp_file_open_in(shared->arena, spool, err));
        shared->survey->spool = spool;
    }
    return WINNOW_OK;
}

static winnow_status keep_text(surveyor *shared, const wn_csv_slice *slice, wn_csv_extent *extent, winnow_error *err) {
    char *room;
    pthread_mutex_lock(&shared->lock);
    const winnow_status status = find_room(shared, slice->size, &room, err);
    pthread_mutex_unlock(&shared->lock);
    WN_TRY(status);
    extent->is_spooled = !room;
    if (!room) return wn_temp_file_append(shared->survey->spool, slice->text, slice->size, &extent->offset, err);
    extent->kept = memcpy(room, slice->text, slice->size);
    return WINNOW_OK;
}

static winnow_status survey_slice(surveyor *shared, uint32_t index, worker_state *own, wn_csv_extent *extent,
                                  winnow_error *err) {
    const wn_csv_surveyed_file *file = &shared->survey->files[index];
    const wn_csv_slice *slice = &own->slice;
    if (!own->parser) WN_TRY(wn_csv_parser_create(slice->arena, &file->file, file->fields, &own->parser, err));
    wn_csv_parser_switch(own->parser, &file->file, file->fields);
    *extent = (wn_csv_extent){slice->offset, slice->first_line, .size_bytes = (uint32_t)slice->size};
    WN_TRY(wn_csv_parser_survey(own->parser, slice, shared->options->date_order, own->tallies.items, &extent->row_count,
                                err));
    if (shared->states[index].must_keep) return keep_text(shared, slice, extent, err);
    extent->hash = wn_checksum(slice->text, slice->size);
    return WINNOW_OK;
}

static void survey_file(surveyor *shared, uint32_t index, worker_state *own) {
    file_state *state = &shared->states[index];
    wn_csv_surveyed_file *file = &shared->survey->files[index];
    while (take_slice(shared, index, own)) {
        wn_csv_extent extent;
        winnow_error err;
        const winnow_status status = survey_slice(shared, index, own, &extent, &err);
        pthread_mutex_lock(&state->lock);
        if (status == WINNOW_OK) {
            file->extents.items[own->slice_number] = extent;
            file->row_count += extent.row_count;
            wn_csv_doubts_merge(&file->doubts, wn_csv_parser_doubts(own->parser));
            for (uint32_t i = 0; i < own->tallies.count; i++)
                wn_csv_tally_merge(&file->tallies[i], &own->tallies.items[i]);
        } else {
            record_failure(shared, index, own->slice_number, &err);
        }
        pthread_mutex_unlock(&state->lock);
    }
}

static winnow_status survey_task(void *context, uint32_t worker, uint32_t task, winnow_error *err) {
    surveyor *shared = context;
    worker_state *own = &shared->workers[worker];
    if (!own->slice.arena) WN_TRY(wn_arena_create(shared->access->memory, &own->slice.arena, err));
    if (task < shared->file_count) survey_file(shared, task, own);
    for (uint32_t index = 0; task >= shared->file_count && index < shared->file_count; index++)
        survey_file(shared, index, own);
    return WINNOW_OK;
}

winnow_status wn_csv_survey_files(wn_arena *arena, const wn_file_access *access, const wn_csv_options *options,
                                  wn_path_list paths, uint64_t wanted_rows, wn_csv_survey *survey, winnow_error *err) {
    const size_t share_bytes = wn_memory_limit(access->memory) / access->worker_count / SLICES_PER_WORKER_IN_LIMIT;
    surveyor shared = {.access = access,
                       .options = options,
                       .file_count = paths.count,
                       .wanted_rows = wanted_rows,
                       .slice_bytes = WN_MIN(WN_MAX(share_bytes, SMALLEST_SLICE_BYTES), LARGEST_SLICE_BYTES),
                       .first_failed_file = NO_FAILURE,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .arena = arena,
                       .survey = survey,
                       .keepable_bytes =
                           WN_MIN(wn_memory_available(access->memory) / KEPT_SHARE_OF_MEMORY, MOST_KEPT_BYTES)};
    *survey = (wn_csv_survey){0};
    WN_NEW(survey->files, paths.count, arena, err);
    WN_NEW(shared.states, paths.count, arena, err);
    WN_NEW(shared.workers, access->worker_count, arena, err);
    for (uint32_t i = 0; i < paths.count; i++) {
        shared.states[i] = (file_state){PTHREAD_MUTEX_INITIALIZER, .failed_slice = NO_FAILURE};
        survey->files[i].file = (wn_csv_file){
            {paths.items[i], NULL, options->encoding, options->compression}, wn_csv_dialect_of(options), access->isa};
    }
    const winnow_status status =
        wn_file_parallel_for(access, paths.count + access->worker_count - 1, survey_task, &shared, err);
    for (uint32_t i = 0; i < access->worker_count; i++) wn_arena_destroy(shared.workers[i].slice.arena);
    if (shared.first_failed_file == NO_FAILURE) return status;
    *err = shared.states[shared.first_failed_file].err;
    return WINNOW_ERROR;
}

static winnow_status read_again(const char *path, const wn_csv_extent *extent, char *text, winnow_error *err) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) return wn_fail_file("open file", path, err);
    text[extent->size_bytes - 1] = '\n'; /* The file may lack its last line end. */
    const ssize_t size = wn_read_at(descriptor, extent->offset, text, extent->size_bytes);
    const winnow_status status = size < 0 ? wn_fail_file("read", path, err) : WINNOW_OK;
    close(descriptor);
    WN_TRY(status);
    if ((size_t)size + 1 >= extent->size_bytes && wn_checksum(text, extent->size_bytes) == extent->hash)
        return WINNOW_OK;
    return wn_fail(err, "55000", WN_NO_POSITION, "file \"%s\" changed while it was being read", path);
}

winnow_status wn_csv_survey_fetch(const wn_csv_survey *survey, const wn_csv_surveyed_file *file,
                                  const wn_csv_extent *extent, wn_csv_slice *slice, winnow_error *err) {
    WN_TRY(wn_csv_slice_clear(slice, extent->size_bytes, err));
    slice->size = extent->size_bytes;
    slice->row_count = extent->row_count;
    slice->first_line = extent->first_line;
    if (extent->is_spooled) return wn_temp_file_read(survey->spool, extent->offset, slice->text, slice->size, err);
    if (!extent->kept) return read_again(file->file.input.path, extent, slice->text, err);
    memcpy(slice->text, extent->kept, slice->size);
    return WINNOW_OK;
}
