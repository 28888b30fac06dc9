/* Rows are cut into segments, and each part of a segment is a task. No worker waits for its turn to write: whoever
 * finishes the earliest part that is missing stores all that are ready. */
#include "storage/files/export.h"

#include "core/clock.h"
#include "storage/csv/writer.h"
#include "storage/files/partitioner.h"
#include "storage/parquet/writer.h"

#include <pthread.h>
#include <stdlib.h>

enum { PARTITIONED_ROWS = 4 << 20, SEGMENTS_PER_WORKER_AT_ONCE = 16, FEWEST_SEGMENT_ROWS = 256 };

/* Waking other threads takes longer than they save on so few values, unless those prove slow to write. */
enum { FEW_VALUES = 1 << 16, MOST_NANOSECONDS_ALONE = 3000000 };

typedef struct {
    wn_export_segment segment;
    void *file_state;
} job;

typedef struct {
    wn_arena *arena;
    void *encoded;
    bool is_ready;
} part;

typedef struct {
    uint32_t part;
    int64_t nanoseconds;
} part_cost;

struct wn_export {
    wn_arena *arena, *batch_arena;
    const wn_file_access *access;
    wn_file_encoder *encoder;
    wn_new_file *file;     /* Either this... */
    wn_new_folder *folder; /* ... or this. */
    wn_partitioner *partitioner;
    WN_LIST(void *) file_states; /* For each partition. */

    const job *jobs;
    uint32_t part_count, first_task;
    int64_t alone_until;  /* By the clock. Other workers join in after it. */
    pthread_mutex_t lock; /* Guards the rest. */
    part *parts;
    part_cost *costs; /* Of a segment's parts, in the order in which they start. */
    uint32_t stored_count;
    bool is_storing;
};

static winnow_status start_file(wn_export *export, wn_new_file *file, winnow_error *err) {
    void *state;
    WN_TRY(export->encoder->start(export->encoder, file, &state, err));
    WN_PUSH(export->file_states, export->arena, err, state);
    return WINNOW_OK;
}

static winnow_status add_file(wn_export *export, const char *subfolder, winnow_error *err) {
    wn_new_file *file;
    WN_TRY(wn_new_folder_add(export->folder, subfolder, export->encoder->extension, &file, err));
    return start_file(export, file, err);
}

/* The values of partition columns are in the names of folders alone. */
static winnow_status create_encoder(wn_export *export, const wn_export_options *options, wn_export_columns columns,
                                    winnow_error *err) {
    wn_export_columns written = {0};
    WN_EACH(column, columns) {
        bool is_key = false;
        WN_EACH(key, options->partition_columns) is_key |= *key == column->vector;
        if (!is_key) WN_PUSH(written, export->arena, err, *column);
    }
    return options->format == WN_EXPORT_PARQUET
               ? wn_parquet_writer_create(export->arena, export->access->isa, options, written, &export->encoder, err)
               : wn_csv_writer_create(export->arena, options, written, &export->encoder, err);
}

winnow_status wn_export_begin(wn_arena *arena, const wn_file_access *access, const wn_export_options *options,
                              wn_export_columns columns, const winnow_copy_streams *streams, wn_export **begun,
                              winnow_error *err) {
    wn_export *export;
    WN_NEW(export, 1, arena, err);
    *export = (wn_export){arena, .access = access, .lock = PTHREAD_MUTEX_INITIALIZER};
    *begun = export;
    if (options->path) WN_TRY(wn_file_access_check(access, options->path, err));
    WN_TRY(wn_arena_create_child(arena, &export->batch_arena, err));
    WN_TRY(create_encoder(export, options, columns, err));
    WN_NEW(export->costs, export->encoder->parts_per_segment, arena, err);
    for (uint32_t i = 0; i < export->encoder->parts_per_segment; i++) export->costs[i].part = i;
    if (options->appends || options->partition_columns.count) {
        WN_TRY(wn_new_folder_create(arena, options->path, options->appends, &export->folder, err));
        if (!options->partition_columns.count) return add_file(export, "", err);
        wn_export_columns keys = {0};
        WN_EACH(key, options->partition_columns) WN_PUSH(keys, arena, err, columns.items[*key]);
        return wn_partitioner_create(arena, keys, &export->partitioner, err);
    }
    if (options->path) WN_TRY(wn_new_file_create(arena, options->path, &export->file, err));
    else WN_TRY(wn_new_file_for_stream(arena, streams, &export->file, err));
    return start_file(export, export->file, err);
}

wn_export_appetite wn_export_get_appetite(const wn_export *export) {
    const uint32_t rows = export->encoder->segment_rows;
    if (export->partitioner) return (wn_export_appetite){rows, WN_MAX(PARTITIONED_ROWS / rows, 1)};
    if (!export->encoder->needs_buffering) return (wn_export_appetite){0};
    return (wn_export_appetite){rows, export->access->worker_count};
}

/* Takes the lock held. After a failure nobody stores any more. */
static winnow_status store_ready_parts(wn_export *export, winnow_error *err) {
    wn_file_encoder *encoder = export->encoder;
    while (!export->is_storing && export->stored_count < export->part_count &&
           export->parts[export->stored_count].is_ready) {
        const uint32_t index = export->stored_count++;
        part *next = &export->parts[index];
        export->is_storing = true;
        pthread_mutex_unlock(&export->lock);
        const winnow_status status =
            encoder->store(encoder, export->jobs[index / encoder->parts_per_segment].file_state, next->arena,
                           index % encoder->parts_per_segment, next->encoded, err);
        wn_arena_destroy(next->arena);
        next->arena = NULL;
        pthread_mutex_lock(&export->lock);
        WN_TRY(status);
        export->is_storing = false;
    }
    return WINNOW_OK;
}

static winnow_status encode_part(void *context, uint32_t worker, uint32_t task, winnow_error *err) {
    (void)worker;
    wn_export *export = context;
    const uint32_t index = export->first_task + task;
    const wn_file_encoder *encoder = export->encoder;
    const uint32_t job_index = index / encoder->parts_per_segment;
    part_cost *cost = &export->costs[index % encoder->parts_per_segment];
    part *own = &export->parts[job_index * encoder->parts_per_segment + cost->part];
    const int64_t start = wn_clock_nanoseconds();
    WN_TRY(wn_arena_create(export->access->memory, &own->arena, err));
    WN_TRY(encoder->encode(encoder, own->arena, &export->jobs[job_index].segment, cost->part, &own->encoded, err));
    pthread_mutex_lock(&export->lock);
    cost->nanoseconds += wn_clock_nanoseconds() - start;
    own->is_ready = true;
    const winnow_status status = store_ready_parts(export, err);
    pthread_mutex_unlock(&export->lock);
    return status;
}

/* The slowest parts start first, so that the workers end together. */
static int compare_costs(const void *left, const void *right) {
    const int64_t difference = ((const part_cost *)right)->nanoseconds - ((const part_cost *)left)->nanoseconds;
    return (difference > 0) - (difference < 0);
}

static winnow_status encode_parts(wn_export *export, winnow_error *err) {
    for (export->first_task = 0;
         export->first_task < export->part_count && wn_clock_nanoseconds() < export->alone_until; export->first_task++)
        WN_TRY(encode_part(export, 0, 0, err));
    return wn_file_parallel_for(export->access, export->part_count - export->first_task, encode_part, export, err);
}

/* A few at a time, so that a slow reader at the other end does not make encoded parts pile up. */
static winnow_status run_jobs(wn_export *export, const job *jobs, uint32_t job_count, winnow_error *err) {
    const uint32_t at_once = WN_MIN(job_count, export->access->worker_count * SEGMENTS_PER_WORKER_AT_ONCE);
    WN_NEW(export->parts, (size_t)at_once * export->encoder->parts_per_segment, export->batch_arena, err);
    for (uint32_t first = 0; first < job_count; first += at_once) {
        export->jobs = jobs + first;
        export->part_count = WN_MIN(at_once, job_count - first) * export->encoder->parts_per_segment;
        export->stored_count = 0;
        qsort(export->costs, export->encoder->parts_per_segment, sizeof *export->costs, compare_costs);
        const winnow_status status = encode_parts(export, err);
        for (uint32_t i = 0; i < export->part_count; i++) {
            wn_arena_destroy(export->parts[i].arena);
            export->parts[i] = (part){0};
        }
        WN_TRY(status);
    }
    return WINNOW_OK;
}

winnow_status wn_export_add(wn_export *export, const wn_relation *rows, winnow_error *err) {
    wn_arena *arena = export->batch_arena;
    wn_arena_reset(arena);
    wn_partitioned_rows sorted = {NULL, (uint32_t[]){0, rows->row_count}, 1};
    if (export->partitioner) WN_TRY(wn_partitioner_sort(export->partitioner, arena, rows, &sorted, err));
    uint32_t segment_rows = export->encoder->segment_rows;
    if (!export->encoder->needs_buffering)
        segment_rows =
            WN_MIN(segment_rows, WN_MAX(rows->row_count / export->access->worker_count / 4, FEWEST_SEGMENT_ROWS));
    WN_LIST(job) jobs = {0};
    for (uint32_t partition = 0; partition < sorted.partition_count; partition++) {
        if (partition == export->file_states.count)
            WN_TRY(add_file(export, wn_partitioner_folder(export->partitioner, partition), err));
        const uint32_t end = sorted.starts[partition + 1];
        for (uint32_t first = sorted.starts[partition]; first < end; first += segment_rows) {
            WN_PUSH(jobs, arena, err,
                    (job){{rows->vectors, first, WN_MIN(segment_rows, end - first), sorted.positions},
                          export->file_states.items[partition]});
        }
    }
    if (!export->alone_until && (uint64_t)rows->row_count * rows->vector_count < FEW_VALUES)
        export->alone_until = wn_clock_nanoseconds() + MOST_NANOSECONDS_ALONE;
    return run_jobs(export, jobs.items, jobs.count, err);
}

winnow_status wn_export_finish(wn_export *export, winnow_error *err) {
    wn_file_encoder *encoder = export->encoder;
    for (uint32_t i = 0; encoder->finish && i < export->file_states.count; i++)
        WN_TRY(encoder->finish(encoder, export->file_states.items[i], err));
    return export->file ? wn_new_file_publish(export->file, err) : wn_new_folder_publish(export->folder, err);
}
