/* Rows so wide that they would pass the buffer's share of memory make fewer, and then smaller, row groups. */
#include "engine/statements/row_buffer.h"

#include "core/bits.h"
#include "core/texts.h"
#include "core/widen.h"
#include "storage/medium/buffer.h"

enum {
    SHARE_OF_LIMIT = 8,
    DEFERRED_SHARE_OF_LIMIT = 128,
    FEW_ROWS = 1 << 15,
    ROWS_PER_SHARED_ENTRY = 16,
    FEWEST_ROWS_FOR_WORKERS = 8192,
    MOST_TEXT_BYTES_PER_WORKER = 128 << 20
};

typedef struct {
    uint64_t *validity;
    wn_arena *text_arena;
    size_t text_bytes;
} column_store;

struct wn_row_buffer {
    wn_arena *arena;
    wn_workers workers;
    wn_row_consumer *consume;
    void *context;
    wn_relation rows;
    column_store *columns;
    uint32_t *copy_order;    /* Columns of text take longest, so they start first. */
    uint32_t capacity, room; /* Rows: those that make it full, and those that the vectors hold so far. */
    size_t most_text_bytes;
    bool has_room_for_all; /* Workers. */
};

static uint32_t choose_capacity(size_t row_bytes, uint32_t group_rows, uint32_t groups, size_t share_bytes) {
    const size_t fitting = WN_MAX(share_bytes / row_bytes / 64 * 64, 64);
    if (fitting < group_rows) return (uint32_t)fitting;
    return (uint32_t)WN_MIN(fitting / group_rows, groups) * group_rows;
}

static winnow_status make_room(wn_row_buffer *buffer, uint32_t room, winnow_error *err) {
    for (wn_vector *vector = buffer->rows.vectors; vector < buffer->rows.vectors + buffer->rows.vector_count;
         vector++) {
        const size_t value_bytes = wn_layout_bytes(vector->layout);
        void *values;
        WN_TRY_ALLOC(values, wn_arena_alloc_raw(buffer->arena, wn_padded_rows(room), value_bytes), err);
        if (buffer->rows.row_count) memcpy(values, vector->values, buffer->rows.row_count * value_bytes);
        vector->values = values;
    }
    buffer->room = room;
    return WINNOW_OK;
}

winnow_status wn_row_buffer_create(const wn_run *run, const wn_type *types, uint32_t column_count,
                                   wn_row_consumer *consume, void *context, wn_row_buffer **buffer, winnow_error *err) {
    const wn_settings *settings = &run->session->settings;
    return wn_row_buffer_create_sized(run, types, column_count, settings->row_group_rows, settings->threads, consume,
                                      context, buffer, err);
}

winnow_status wn_row_buffer_create_sized(const wn_run *run, const wn_type *types, uint32_t column_count,
                                         uint32_t group_rows, uint32_t groups, wn_row_consumer *consume, void *context,
                                         wn_row_buffer **buffer, winnow_error *err) {
    const size_t limit_bytes = wn_memory_limit(run->session->memory);
    const size_t share_bytes = limit_bytes / SHARE_OF_LIMIT;
    size_t row_bytes = 1;
    for (uint32_t i = 0; i < column_count; i++) row_bytes += wn_layout_bytes(wn_type_layout(types[i]));
    wn_arena *arena;
    wn_row_buffer *created;
    WN_TRY(wn_run_create_data_arena(run, &arena, err));
    WN_NEW(created, 1, arena, err);
    *created = (wn_row_buffer){arena,
                               wn_run_workers(run),
                               consume,
                               context,
                               {.vector_count = column_count},
                               .capacity = choose_capacity(row_bytes, group_rows, groups, share_bytes)};
    created->most_text_bytes = WN_MIN(share_bytes, (size_t)MOST_TEXT_BYTES_PER_WORKER * created->workers.count);
    created->has_room_for_all = created->capacity == created->workers.count * run->session->settings.row_group_rows;
    WN_NEW(created->rows.vectors, column_count, arena, err);
    WN_NEW(created->columns, column_count, arena, err);
    WN_NEW(created->copy_order, column_count, arena, err);
    const size_t padded_rows = wn_padded_rows(created->capacity);
    for (uint32_t i = 0, text_count = 0, last = column_count; i < column_count; i++) {
        wn_vector *vector = &created->rows.vectors[i];
        *vector = (wn_vector){wn_type_layout(types[i]), .range = wn_type_range(types[i])};
        created->copy_order[vector->layout == WN_LAYOUT_TEXT ? text_count++ : --last] = i;
        WN_NEW_RAW(created->columns[i].validity, padded_rows / 64, arena, err);
        if (vector->layout == WN_LAYOUT_TEXT)
            WN_TRY(wn_arena_create_child(arena, &created->columns[i].text_arena, err));
    }
    *buffer = created;
    /* Clearing huge pages for all the vectors takes longer than a small statement. Where the memory matters, it is
     * taken now, before the query divides up what is free. */
    const bool defers = created->capacity * row_bytes <= limit_bytes / DEFERRED_SHARE_OF_LIMIT;
    return defers ? WINNOW_OK : make_room(created, created->capacity, err);
}

typedef struct {
    wn_row_buffer *buffer;
    const wn_relation *rows;
    uint32_t first_row, row_count;
} copying;

static winnow_status copy_column(void *context, uint32_t worker, uint32_t task, winnow_error *err) {
    (void)worker;
    const copying *copy = context;
    const uint32_t column = copy->buffer->copy_order[task];
    const wn_vector *source = &copy->rows->vectors[column];
    wn_vector *vector = &copy->buffer->rows.vectors[column];
    column_store *store = &copy->buffer->columns[column];
    const uint32_t filled = copy->buffer->rows.row_count;
    if (source->validity && !vector->validity) {
        vector->validity = store->validity;
        wn_bits_copy(NULL, 0, filled, vector->validity, 0);
    }
    if (vector->validity) wn_bits_copy(source->validity, copy->first_row, copy->row_count, vector->validity, filled);
    void *values = (char *)vector->values + filled * wn_layout_bytes(vector->layout);
    size_t copied_bytes = 0;
    wn_vector kept = *source;
    wn_dictionary dictionary;
    /* The entries of a small dictionary are copied once, and not for each row. */
    const bool shares_entries =
        source->dictionary && source->dictionary->count <= copy->row_count / ROWS_PER_SHARED_ENTRY;
    if (shares_entries) {
        wn_text *entries;
        WN_TRY_ALLOC(entries, WN_COPY(store->text_arena, source->dictionary->entries, source->dictionary->count, 0),
                     err);
        dictionary = (wn_dictionary){entries, source->dictionary->count};
        kept.dictionary = &dictionary;
        WN_TRY(wn_texts_copy(store->text_arena, entries, dictionary.count, &copied_bytes, err));
    }
    wn_vector_widen(&kept, copy->first_row, copy->row_count, vector->layout, values);
    if (store->text_arena && !shares_entries)
        WN_TRY(wn_texts_copy(store->text_arena, values, copy->row_count, &copied_bytes, err));
    store->text_bytes += copied_bytes;
    return WINNOW_OK;
}

static size_t text_bytes(const wn_row_buffer *buffer) {
    size_t total = 0;
    for (uint32_t i = 0; i < buffer->rows.vector_count; i++) total += buffer->columns[i].text_bytes;
    return total;
}

/* A first step is small. After it, a step is as many rows as take a quarter of the bytes that are allowed. */
static uint32_t choose_step(const wn_row_buffer *buffer) {
    const uint32_t filled = buffer->rows.row_count;
    const size_t step = filled ? buffer->most_text_bytes / 4 / (text_bytes(buffer) / filled + 1) : 0;
    return (uint32_t)WN_MIN(WN_MAX(step, 64), buffer->capacity - filled);
}

uint32_t wn_row_buffer_count(const wn_row_buffer *buffer) { return buffer->rows.row_count; }

bool wn_row_buffer_allows_whole_groups(const wn_row_buffer *buffer, double row_text_bytes) {
    return buffer->has_room_for_all && row_text_bytes * buffer->capacity <= (double)buffer->most_text_bytes;
}

bool wn_row_buffer_is_needless(const wn_row_buffer *buffer, const wn_relation *rows) {
    enum { SAMPLED_ROWS = 64, FEWEST_ROUNDS = 3 };
    if (rows->row_count / FEWEST_ROUNDS < buffer->capacity) return false;
    double sampled_bytes = 0;
    for (uint32_t i = 0; i < buffer->rows.vector_count; i++) {
        for (size_t sample = 0; buffer->columns[i].text_arena && sample < SAMPLED_ROWS; sample++) {
            const size_t row = sample * rows->row_count / SAMPLED_ROWS;
            wn_text text;
            wn_vector_widen(&rows->vectors[i], row, 1, WN_LAYOUT_TEXT, &text);
            sampled_bytes += (double)text.size;
        }
    }
    return wn_row_buffer_allows_whole_groups(buffer, sampled_bytes / (double)SAMPLED_ROWS);
}

winnow_status wn_row_buffer_add(wn_row_buffer *buffer, const wn_relation *rows, uint32_t first_row, uint32_t end_row,
                                winnow_error *err) {
    const uint32_t added_count = end_row - first_row;
    if (buffer->room == 0 && added_count > 0 && added_count <= FEW_ROWS)
        WN_TRY(make_room(buffer, WN_MIN(WN_MAX(added_count, WN_BATCH_ROWS), buffer->capacity), err));
    for (copying copy = {buffer, rows, first_row}; copy.first_row < end_row; copy.first_row += copy.row_count) {
        const uint32_t step = choose_step(buffer);
        copy.row_count = WN_MIN(end_row - copy.first_row, step);
        if (buffer->rows.row_count + copy.row_count > buffer->room) WN_TRY(make_room(buffer, buffer->capacity, err));
        wn_workers workers = buffer->workers;
        if (copy.row_count < FEWEST_ROWS_FOR_WORKERS) workers.count = 1;
        WN_TRY(wn_parallel_for(workers, buffer->rows.vector_count, copy_column, &copy, err));
        buffer->rows.row_count += copy.row_count;
        if (buffer->rows.row_count == buffer->capacity || text_bytes(buffer) >= buffer->most_text_bytes)
            WN_TRY(wn_row_buffer_flush(buffer, err));
    }
    return WINNOW_OK;
}

winnow_status wn_row_buffer_flush(wn_row_buffer *buffer, winnow_error *err) {
    if (buffer->rows.row_count) WN_TRY(buffer->consume(buffer->context, &buffer->rows, err));
    buffer->rows.row_count = 0;
    for (uint32_t i = 0; i < buffer->rows.vector_count; i++) {
        buffer->rows.vectors[i].validity = NULL;
        buffer->columns[i].text_bytes = 0;
        if (buffer->columns[i].text_arena) wn_arena_reset(buffer->columns[i].text_arena);
    }
    return WINNOW_OK;
}
