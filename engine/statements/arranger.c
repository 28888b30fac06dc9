/* Rows stay in the pieces that they came in. Only their keys are put together and sorted; each row group is then
 * gathered from the pieces, and encoded, by one worker. */
#include "engine/statements/arranger.h"

#include "core/interrupt.h"
#include "core/memory_pressure.h"
#include "engine/exec/chunks.h"
#include "engine/sort.h"
#include "engine/statements/held_columns.h"
#include "engine/statements/router.h"
#include "engine/statements/staging.h"
#include "storage/layout.h"
#include "storage/medium/buffer.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    /* What reading and encoding a row group may take on each worker, for each of its values. */
    WORKING_BYTES_PER_VALUE = 32,
    /* Rows that come from a sort, which wants the memory more, take this share of it. */
    SORTED_MEMORY_SHARE = 8,
    /* Those that need only be cut into row groups wait for this many on each worker. */
    ARRANGED_GROUPS_PER_WORKER = 16,
    SORTING_BYTES_PER_ROW = 32,
    MOST_HELD_ROWS = 1 << 30,
    MOST_GROUP_BYTES = 64 << 20,
    SMALL_GROUP_SHARE = 4, /* A row group is small if this many like it would fit one. */
};

/* The chunk has its sequence, its place among all the rows, and its keys: the partition, and then the sort key. */
typedef struct {
    wn_held_column *columns;
    wn_chunk *chunk;
} piece;

typedef struct {
    uint32_t first, count, partition_id;
} group_span;

/* The rows that are written together. */
typedef struct {
    struct wn_arranger *arranger;
    wn_arena *arena;
    WN_LIST(piece) pieces;
    size_t size_bytes;
    uint32_t row_count;
    uint64_t number;
    /* Once it is closed: */
    uint32_t *order;               /* NULL when the rows are in order already. */
    const uint32_t *partition_ids; /* By row. */
    bool is_staged;
    WN_LIST(group_span) groups;
    uint32_t taken_count, written_count;
} batch;

struct wn_arranger {
    const wn_run *run;
    const wn_table *whole;
    wn_arrival arrival;
    const wn_table_definition *table;
    wn_appender *appender;
    wn_router *router;
    const wn_row_kernels *kernels;
    uint32_t group_rows, sort_key_count;
    size_t budget_bytes, working_bytes;
    uint64_t most_rows;

    pthread_mutex_t lock; /* Guards the rest, and the batches' counts. */
    wn_arena *arena;
    batch *open, *closed;
    uint64_t batch_count;
    bool is_writing;    /* Until the last group of the closed batch is done. */
    wn_staging staging; /* All zeros until it is needed. */
};

winnow_status wn_arranger_create(const wn_run *run, const wn_table *table, wn_appender *appender, wn_arrival arrival,
                                 wn_arranger **arranger, winnow_error *err) {
    const wn_settings *settings = &run->session->settings;
    const wn_table_layout *layout = &table->definition.layout;
    const bool is_partitioned = layout->partition_method != WN_PARTITION_NONE;
    const size_t available_bytes = wn_memory_available(run->session->memory);
    const size_t working_rows = (size_t)settings->threads * settings->row_group_rows;
    if (arrival == WN_ARRIVES_SORTED && !is_partitioned) arrival = WN_ARRIVES_ARRANGED;
    wn_arena *arena;
    wn_arranger *self;
    /* The shares below are estimates. Where they prove too small, the load slows down and does not fail. */
    WN_TRY(wn_run_create_data_arena(run, &arena, err));
    WN_NEW(self, 1, arena, err);
    *self = (wn_arranger){
        run,
        table,
        arrival,
        &table->definition,
        appender,
        .kernels = WN_FOR_ISA(wn_row_kernel_table, settings->isa),
        .group_rows = settings->row_group_rows,
        .sort_key_count = arrival == WN_ARRIVES_ANYHOW ? layout->sort_key_count : 0,
        .budget_bytes = available_bytes / (arrival == WN_ARRIVES_ANYHOW ? 1 : SORTED_MEMORY_SHARE),
        .working_bytes =
            WN_MIN(working_rows * table->definition.column_count * WORKING_BYTES_PER_VALUE, available_bytes / 3),
        .most_rows = arrival == WN_ARRIVES_ARRANGED
                         ? (uint64_t)settings->threads * WN_MAX_ROW_GROUP_ROWS * ARRANGED_GROUPS_PER_WORKER
                         : MOST_HELD_ROWS,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .arena = arena};
    *arranger = self;
    return is_partitioned ? wn_router_create(run, arena, table, &self->router, err) : WINNOW_OK;
}

static uint32_t key_count_of(const wn_arranger *self) { return (self->router != NULL) + self->sort_key_count; }

static winnow_status hold_key(wn_arena *arena, const wn_held_column *column, wn_layout layout, uint32_t row_count,
                              wn_chunk_column *key, size_t *size_bytes, winnow_error *err) {
    *key = (wn_chunk_column){column->values, (const uint16_t *)column->validity};
    *size_bytes += row_count * wn_layout_bytes(layout) * (layout == WN_LAYOUT_TEXT ? 2 : 1);
    if (layout != WN_LAYOUT_TEXT) return WINNOW_OK;
    wn_text *texts;
    WN_NEW_RAW(texts, row_count, arena, err);
    for (uint32_t row = 0; row < row_count; row++) texts[row] = wn_held_text(column, row);
    key->values = texts;
    return WINNOW_OK;
}

static winnow_status hold_rows(const wn_arranger *self, wn_arena *arena, const wn_relation *rows, const uint32_t *ids,
                               piece *held, size_t *size_bytes, winnow_error *err) {
    const uint32_t count = rows->row_count;
    WN_NEW(held->columns, rows->vector_count, arena, err);
    WN_TRY_ALLOC(held->chunk, wn_arena_alloc(arena, 1, sizeof(wn_chunk) + key_count_of(self) * sizeof(wn_chunk_column)),
                 err);
    held->chunk->count = count;
    *size_bytes = (size_t)count * SORTING_BYTES_PER_ROW;
    for (uint32_t i = 0; i < rows->vector_count; i++)
        WN_TRY(wn_hold_column(arena, &rows->vectors[i], count, &held->columns[i], size_bytes, err));
    wn_chunk_column *key = held->chunk->columns;
    if (ids) {
        WN_TRY_ALLOC(key->values, WN_COPY(arena, ids, count, 0), err);
        key++;
    }
    for (uint32_t i = 0; i < self->sort_key_count; i++) {
        const uint32_t column = self->table->layout.sort_keys[i].column;
        WN_TRY(hold_key(arena, &held->columns[column], rows->vectors[column].layout, count, key++, size_bytes, err));
    }
    return WINNOW_OK;
}

static winnow_status open_batch(wn_arranger *self, winnow_error *err) {
    if (self->open) return WINNOW_OK;
    batch *opened;
    WN_NEW(opened, 1, self->arena, err);
    *opened = (batch){self, .number = self->batch_count++};
    WN_TRY(wn_arena_create_child(self->arena, &opened->arena, err));
    self->open = opened;
    return WINNOW_OK;
}

/* Takes the piece's arena, even on failure. Needs the lock. */
static winnow_status join_batch(wn_arranger *self, wn_arena *arena, piece held, size_t size_bytes, winnow_error *err) {
    if (open_batch(self, err) != WINNOW_OK) {
        wn_arena_destroy(arena);
        return WINNOW_ERROR;
    }
    batch *open = self->open;
    WN_TRY(wn_arena_adopt_child(open->arena, arena, err));
    WN_PUSH(open->pieces, open->arena, err, held);
    open->row_count += held.chunk->count;
    open->size_bytes += size_bytes;
    return WINNOW_OK;
}

/* Groups that keep the order of arrival are numbered by their first row. */
static uint64_t sequence_of_row(uint64_t piece_sequence, uint32_t row) {
    return piece_sequence * WN_MAX_ROW_GROUP_ROWS + row;
}

winnow_status wn_arranger_add(wn_arranger *arranger, wn_arena *scratch, uint64_t sequence, const wn_relation *rows,
                              winnow_error *err) {
    const uint32_t count = rows->row_count;
    uint32_t *ids = NULL;
    if (count == 0) return WINNOW_OK;
    if (arranger->router) {
        WN_NEW_RAW(ids, count, scratch, err);
        WN_TRY(wn_router_route(arranger->router, scratch, rows, ids, err));
        if (arranger->arrival == WN_ARRIVES_ANYHOW && !arranger->sort_key_count &&
            count * SMALL_GROUP_SHARE > arranger->group_rows && memcmp(ids, ids + 1, (count - 1) * sizeof *ids) == 0)
            return wn_appender_add_to_partition(arranger->appender, ids[0], sequence_of_row(sequence, 0), rows, err);
    }
    wn_arena *arena;
    piece held;
    size_t size_bytes;
    WN_TRY(wn_arena_create(wn_arena_memory(arranger->arena), &arena, err));
    if (hold_rows(arranger, arena, rows, ids, &held, &size_bytes, err) != WINNOW_OK) {
        wn_arena_destroy(arena);
        return WINNOW_ERROR;
    }
    held.chunk->morsel = sequence;
    pthread_mutex_lock(&arranger->lock);
    const winnow_status status = join_batch(arranger, arena, held, size_bytes, err);
    pthread_mutex_unlock(&arranger->lock);
    return status;
}

static int compare_pieces(const void *left, const void *right) {
    const uint64_t a = ((const piece *)left)->chunk->morsel;
    const uint64_t b = ((const piece *)right)->chunk->morsel;
    return (a > b) - (a < b);
}

static winnow_status sort_rows(batch *rows, wn_arena *scratch, wn_workers workers, wn_relation *keys,
                               winnow_error *err) {
    const wn_arranger *self = rows->arranger;
    wn_chunk_list chunks = {0};
    wn_sort_column *columns;
    qsort(rows->pieces.items, rows->pieces.count, sizeof(piece), compare_pieces);
    WN_EACH(held, rows->pieces) WN_PUSH(chunks, scratch, err, held->chunk);
    wn_shape_list shapes = {0};
    const wn_index_key *sort_keys = self->table->layout.sort_keys;
    if (self->router) WN_PUSH(shapes, scratch, err, (wn_shape){WN_LAYOUT_I32});
    const uint32_t first_sort_key = shapes.count;
    for (uint32_t i = 0; i < self->sort_key_count; i++)
        WN_PUSH(shapes, scratch, err, (wn_shape){wn_type_layout(self->table->columns[sort_keys[i].column].type)});
    WN_TRY(wn_chunks_concatenate(scratch, workers, self->kernels, chunks, shapes, keys, err));
    if (shapes.count == 0) return WINNOW_OK;
    WN_NEW(columns, shapes.count, scratch, err);
    for (uint32_t i = 0; i < shapes.count; i++) {
        const bool descending = i >= first_sort_key && sort_keys[i - first_sort_key].descending;
        columns[i] = (wn_sort_column){&keys->vectors[i], descending, descending};
    }
    const wn_sort_request request = {columns, keys->vector_count, rows->row_count, rows->row_count};
    uint32_t sorted_count;
    return wn_sort(scratch, workers, &request, &rows->order, &sorted_count, err);
}

static uint32_t end_of_partition(const uint32_t *ids, const uint32_t *order, uint32_t first, uint32_t end) {
    const uint32_t id = ids[order[first]];
    while (first < end) {
        const uint32_t middle = first + (end - first) / 2;
        if (ids[order[middle]] == id) first = middle + 1;
        else end = middle;
    }
    return end;
}

static winnow_status cut_into_groups(batch *rows, winnow_error *err) {
    const uint32_t *ids = rows->is_staged ? NULL : rows->partition_ids;
    const size_t fitting_rows = MOST_GROUP_BYTES / (rows->size_bytes / rows->row_count) + 1;
    const uint32_t group_rows = (uint32_t)WN_MIN(fitting_rows, rows->arranger->group_rows);
    rows->groups.count = 0;
    for (uint32_t first = 0, end = 0; first < rows->row_count; first = end) {
        end = WN_MIN(first + group_rows, rows->row_count);
        if (ids) end = end_of_partition(ids, rows->order, first, end);
        WN_PUSH(rows->groups, rows->arena, err, (group_span){first, end - first, ids ? ids[rows->order[first]] : 0});
    }
    return WINNOW_OK;
}

/* Many batches of small groups would have to be merged again, and their records would fill the memory. Needs the lock.
 */
static winnow_status close_batch(wn_arranger *self, batch *rows, wn_workers workers, bool is_last, winnow_error *err) {
    wn_relation keys;
    WN_TRY(sort_rows(rows, rows->arena, workers, &keys, err));
    if (self->router) rows->partition_ids = keys.vectors[0].values;
    WN_TRY(cut_into_groups(rows, err));
    const bool is_scattered =
        self->router && self->arrival != WN_ARRIVES_ARRANGED && rows->groups.count > 1 &&
        (uint64_t)rows->row_count * SMALL_GROUP_SHARE < (uint64_t)rows->groups.count * self->group_rows;
    if (!self->staging.table && is_scattered && !is_last)
        WN_TRY(wn_staging_create(self->run, self->arena, self->table, self->sort_key_count > 0, &self->staging, err));
    rows->is_staged = self->staging.table != NULL;
    return rows->is_staged ? cut_into_groups(rows, err) : WINNOW_OK;
}

static void find_places(const batch *rows, group_span group, wn_held_place *places) {
    const piece *pieces = rows->pieces.items;
    const wn_chunk *chunk = pieces->chunk;
    uint32_t found = 0;
    for (uint32_t i = 0; i < group.count; i++) {
        const uint32_t number = rows->order ? rows->order[group.first + i] : group.first + i;
        if (number - chunk->first_row >= chunk->count) {
            /* Most pieces are whole row groups, which makes this a close guess. */
            found = (uint32_t)((uint64_t)number * rows->pieces.count / rows->row_count);
            while (pieces[found].chunk->first_row > number) found--;
            while (number - pieces[found].chunk->first_row >= pieces[found].chunk->count) found++;
            chunk = pieces[found].chunk;
        }
        places[i] = (wn_held_place){found, number - chunk->first_row};
    }
}

static winnow_status write_group(const batch *rows, wn_arena *arena, uint32_t number, winnow_error *err) {
    const wn_arranger *self = rows->arranger;
    const group_span group = rows->groups.items[number];
    wn_relation gathered = {NULL, self->table->column_count, group.count};
    wn_held_place *places;
    wn_held_column *sources;
    WN_NEW(gathered.vectors, gathered.vector_count + 1, arena, err);
    WN_NEW(places, group.count + WN_HELD_PREFETCH_ROWS, arena, err);
    WN_NEW(sources, rows->pieces.count, arena, err);
    find_places(rows, group, places);
    for (uint32_t column = 0; column < gathered.vector_count; column++) {
        bool has_nulls = false;
        for (uint32_t i = 0; i < rows->pieces.count; i++) {
            sources[i] = rows->pieces.items[i].columns[column];
            has_nulls |= sources[i].validity != NULL;
        }
        gathered.vectors[column].layout = wn_type_layout(self->table->columns[column].type);
        WN_TRY(wn_held_columns_gather(arena, sources, has_nulls, places, group.count, &gathered.vectors[column], err));
    }
    const uint64_t sequence = self->sort_key_count || rows->is_staged
                                  ? rows->number << 32 | number
                                  : sequence_of_row(rows->pieces.items[places->piece].chunk->morsel, places->row);
    if (!rows->is_staged)
        return wn_appender_add_to_partition(self->appender, group.partition_id, sequence, &gathered, err);
    uint32_t *ids;
    WN_NEW(ids, wn_padded_rows(group.count), arena, err);
    for (uint32_t i = 0; i < group.count; i++) ids[i] = rows->partition_ids[rows->order[group.first + i]];
    gathered.vectors[gathered.vector_count++] = (wn_vector){WN_LAYOUT_I32, ids};
    return wn_appender_add(self->staging.appender, sequence, &gathered, err);
}

/* Writes groups of the closed batch until none is left to take. Whoever writes a batch's last group frees it. */
static winnow_status write_groups(void *context, uint32_t worker, uint32_t index, winnow_error *err) {
    (void)worker, (void)index;
    wn_arranger *self = context;
    wn_arena *arena;
    WN_TRY(wn_arena_create(wn_arena_memory(self->arena), &arena, err));
    winnow_status status = WINNOW_OK;
    pthread_mutex_lock(&self->lock);
    while (status == WINNOW_OK && self->closed) {
        batch *rows = self->closed;
        const uint32_t number = rows->taken_count++;
        if (rows->taken_count == rows->groups.count) self->closed = NULL;
        pthread_mutex_unlock(&self->lock);
        status = wn_check_interrupt(err);
        if (status == WINNOW_OK) status = write_group(rows, arena, number, err);
        wn_arena_reset(arena);
        pthread_mutex_lock(&self->lock);
        if (++rows->written_count < rows->groups.count) continue;
        wn_arena_reset(rows->arena);
        self->is_writing = false;
    }
    pthread_mutex_unlock(&self->lock);
    wn_arena_destroy(arena);
    return status;
}

/* Leaves free as much as it holds, and what the workers need, which includes a copy of their rows. */
static bool is_full(const wn_arranger *self, const batch *rows) {
    const size_t gathered_rows =
        WN_MIN((size_t)self->run->session->settings.threads * self->group_rows, rows->row_count);
    const size_t working_bytes = self->working_bytes + rows->size_bytes / rows->row_count * gathered_rows;
    return rows->size_bytes > self->budget_bytes || rows->row_count >= self->most_rows ||
           rows->size_bytes + working_bytes > wn_memory_available(wn_arena_memory(self->arena));
}

static winnow_status write_batch(wn_arranger *self, wn_workers workers, bool is_last, winnow_error *err) {
    winnow_status status = WINNOW_OK;
    pthread_mutex_lock(&self->lock);
    batch *open = self->open;
    /* The memory of a batch that is still being written is about to be free. */
    if (open && open->row_count && !self->is_writing && (is_last || is_full(self, open))) {
        self->open = NULL;
        status = close_batch(self, open, workers, is_last, err);
        if (status == WINNOW_OK) self->closed = open;
        self->is_writing = status == WINNOW_OK;
    }
    const uint32_t group_count = self->closed ? self->closed->groups.count : 0;
    pthread_mutex_unlock(&self->lock);
    WN_TRY(status);
    return wn_parallel_for(workers, WN_MIN(group_count, workers.count), write_groups, self, err);
}

winnow_status wn_arranger_relieve(wn_arranger *arranger, wn_workers workers, winnow_error *err) {
    return write_batch(arranger, workers, false, err);
}

winnow_status wn_arranger_finish(wn_arranger *arranger, wn_workers workers, bool *made_several_runs,
                                 winnow_error *err) {
    WN_ASSERT(!arranger->closed);
    WN_TRY(write_batch(arranger, workers, true, err));
    *made_several_runs = arranger->batch_count > 1;
    if (arranger->router) WN_TRY(wn_router_finish(arranger->router, arranger->appender, err));
    WN_TRY(wn_appender_finish(arranger->appender, err));
    return arranger->staging.table ? wn_staging_unload(arranger->run, arranger->staging, arranger->whole, err)
                                   : WINNOW_OK;
}
