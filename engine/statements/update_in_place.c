/* The result is cut into spans, one for each row group. A span that is long enough replaces its group's blocks, on all
 * workers. The rows of the others are deleted at the end, and appended with the rest of their columns. */
#include "engine/statements/update_in_place.h"

#include "core/bits.h"
#include "core/memory_pressure.h"
#include "core/texts.h"
#include "core/widen.h"
#include "engine/statements/piece_adder.h"
#include "storage/layout.h"
#include "storage/lookup.h"
#include "storage/replacer.h"

/* Fewer changed values than this are not worth waking the workers for. */
enum { FEWEST_VALUES_FOR_WORKERS = 8192 };

typedef struct {
    const wn_vector *ids, *values; /* The second has one for each assigned column. */
    uint32_t first, count;
    uint32_t group;
} span;
typedef WN_LIST(span) span_list;

struct wn_updater {
    const wn_run *run;
    const wn_change *change;
    const wn_table *table;
    WN_LIST(uint32_t) columns; /* That are assigned. They are the result's first. */
    wn_replacer *replacer;
    wn_arena *arena, *piece_arena, *pending_arena;
    span pending;        /* A copy of the rows so far of a group that the next piece may continue. */
    uint32_t next_group; /* The groups before it are done. */
    span_list replacing; /* Of the current piece. */
    span_list moving;    /* Copies. */
    uint64_t moving_count;
};

static wn_type type_of(const wn_updater *self, uint32_t assigned) {
    return self->table->definition.columns[self->columns.items[assigned]].type;
}

/* A scan gives its rows in order, and these nodes keep that. */
static winnow_status order_by_row_id(wn_query *query, wn_column_id row_id, winnow_error *err) {
    wn_plan *input = query->root;
    const wn_plan *source = input;
    while (source->kind == WN_PLAN_FILTER || source->kind == WN_PLAN_PROJECT) source = source->inputs.items[0];
    if (source->kind == WN_PLAN_VALUES || (source->kind == WN_PLAN_SCAN && source->as.scan.has_row_id))
        return WINNOW_OK;
    wn_plan *sort;
    wn_sort_key key = {0};
    WN_TRY(wn_query_column_expr(query, row_id, &key.expr, err));
    WN_TRY(wn_plan_create(query->arena, WN_PLAN_SORT, input, NULL, &sort, err));
    WN_PUSH(sort->as.sort, query->arena, err, key);
    sort->outputs = input->outputs;
    sort->estimated_rows = input->estimated_rows;
    sort->estimated_cost = input->estimated_cost;
    sort->estimate = input->estimate;
    query->root = sort;
    return WINNOW_OK;
}

winnow_status wn_updater_create(wn_run *run, const wn_change *change, wn_updater **updater, winnow_error *err) {
    wn_updater *self;
    WN_NEW(self, 1, run->plan_arena, err);
    *self = (wn_updater){run, change, change->table};
    *updater = self;
    for (uint32_t column = 0; column < self->table->definition.column_count; column++) {
        if (change->may_differ[column]) WN_PUSH(self->columns, run->plan_arena, err, column);
    }
    WN_TRY(wn_run_optimize(run, change->query, err));
    WN_TRY(order_by_row_id(change->query, change->query->result.items[change->row_id], err));
    WN_TRY(wn_run_create_data_arena(run, &self->arena, err));
    WN_TRY(wn_arena_create_child(self->arena, &self->piece_arena, err));
    WN_TRY(wn_arena_create_child(self->arena, &self->pending_arena, err));
    return wn_replacer_create(run->transaction, self->table, self->columns.items, self->columns.count, &self->replacer,
                              err);
}

static winnow_status fail_order(winnow_error *err) {
    return wn_fail(err, "XX000", WN_NO_POSITION, "the rows to update are out of order");
}

/* Puts the span's values of one vector in another, from a row on. Text is borrowed. */
static void copy_values(const wn_vector *source, span rows, const wn_vector *target, uint32_t target_row) {
    wn_vector_widen(source, rows.first, rows.count, target->layout,
                    (char *)target->values + target_row * wn_layout_bytes(target->layout));
    if (target->validity) wn_bits_copy(source->validity, rows.first, rows.count, target->validity, target_row);
}

/* Adds copies of the rows to a span, whose vectors get room for `capacity` rows if it is empty. */
static winnow_status keep_rows(const wn_updater *self, wn_arena *arena, span rows, uint32_t capacity, span *kept,
                               winnow_error *err) {
    if (kept->count + rows.count > capacity) return fail_order(err);
    if (kept->count == 0) {
        wn_vector *vectors;
        WN_NEW(vectors, 1 + self->columns.count, arena, err);
        WN_TRY(wn_vector_create(arena, WN_TYPE(WINNOW_BIGINT), capacity, vectors, err));
        for (uint32_t i = 0; i < self->columns.count; i++)
            WN_TRY(wn_vector_create(arena, type_of(self, i), capacity, &vectors[1 + i], err));
        *kept = (span){vectors, vectors + 1, .group = rows.group};
    }
    copy_values(rows.ids, rows, kept->ids, kept->count);
    for (uint32_t i = 0; i < self->columns.count; i++) {
        const wn_vector *copy = &kept->values[i];
        copy_values(&rows.values[i], rows, copy, kept->count);
        size_t text_bytes;
        if (copy->layout == WN_LAYOUT_TEXT)
            WN_TRY(wn_texts_copy(arena, (wn_text *)copy->values + kept->count, rows.count, &text_bytes, err));
    }
    kept->count += rows.count;
    return WINNOW_OK;
}

/* A wrong id would put a value in the wrong row, so the order is verified. */
static winnow_status list_positions(const wn_updater *self, wn_arena *arena, span rows, const uint32_t **positions,
                                    winnow_error *err) {
    const int64_t first_id = (int64_t)rows.group * WN_MAX_ROW_GROUP_ROWS;
    uint32_t *listed;
    WN_NEW_RAW(listed, rows.count, arena, err);
    *positions = listed;
    bool is_wrong = false;
    int64_t previous = first_id - 1;
    for (uint32_t done = 0; done < rows.count; done += WN_BATCH_ROWS) {
        int64_t ids[1 + WN_BATCH_ROWS];
        const uint32_t count = WN_MIN(rows.count - done, WN_BATCH_ROWS);
        ids[0] = previous;
        wn_vector_widen(rows.ids, rows.first + done, count, WN_LAYOUT_I64, ids + 1);
        for (size_t i = 0; i < count; i++) {
            is_wrong |= ids[i + 1] <= ids[i];
            listed[done + i] = (uint32_t)(ids[i + 1] - first_id);
        }
        previous = ids[count];
    }
    return is_wrong || previous - first_id >= self->table->row_group_rows[rows.group] ? fail_order(err) : WINNOW_OK;
}

static winnow_status replace_block_in(const wn_updater *self, wn_arena *arena, span rows, uint32_t column,
                                      winnow_error *err) {
    const wn_vector *source = &rows.values[column];
    wn_block_change change = {rows.group, column, rows.count};
    WN_TRY(list_positions(self, arena, rows, &change.positions, err));
    if (rows.first % 64 == 0) {
        WN_TRY(wn_vector_flatten(arena, type_of(self, column), source, rows.first, rows.count, &change.values, err));
    } else {
        WN_TRY(wn_vector_create(arena, type_of(self, column), rows.count, &change.values, err));
        if (!source->validity) change.values.validity = NULL;
        copy_values(source, rows, &change.values, 0);
    }
    return wn_replacer_change(self->replacer, &change, err);
}

static winnow_status replace_block(void *context, uint32_t worker, uint32_t task, winnow_error *err) {
    (void)worker;
    const wn_updater *self = context;
    wn_arena *arena;
    WN_TRY(wn_arena_create(self->run->session->memory, &arena, err));
    const winnow_status status = replace_block_in(self, arena, self->replacing.items[task / self->columns.count],
                                                  task % self->columns.count, err);
    wn_arena_destroy(arena);
    return status;
}

/* Takes all the changed rows of a group. */
static winnow_status place(wn_updater *self, span rows, winnow_error *err) {
    if (rows.group < self->next_group) return fail_order(err);
    self->next_group = rows.group + 1;
    if (wn_replacer_is_cheaper(self->replacer, rows.group, rows.count)) {
        WN_PUSH(self->replacing, self->piece_arena, err, rows);
        return WINNOW_OK;
    }
    span kept = {0};
    WN_TRY(keep_rows(self, self->arena, rows, rows.count, &kept, err));
    WN_PUSH(self->moving, self->arena, err, kept);
    self->moving_count += rows.count;
    return WINNOW_OK;
}

static uint32_t group_at(const wn_vector *ids, uint32_t row) {
    return (uint32_t)(wn_array_get(ids->layout, ids->values, row).integer / WN_MAX_ROW_GROUP_ROWS);
}

static span span_from(const wn_updater *self, const wn_relation *piece, uint32_t first) {
    const wn_vector *ids = &piece->vectors[self->change->row_id];
    const uint32_t group = group_at(ids, first);
    uint32_t end = first + 1;
    for (uint32_t limit = piece->row_count; end < limit;) {
        const uint32_t middle = end + (limit - end) / 2;
        if (group_at(ids, middle) == group) end = middle + 1;
        else limit = middle;
    }
    return (span){ids, piece->vectors, first, end - first, group};
}

static winnow_status replace_blocks(wn_updater *self, winnow_error *err) {
    wn_workers workers = wn_run_workers(self->run);
    uint64_t row_count = 0;
    uint64_t task_bytes = 1;
    WN_EACH(rows, self->replacing) {
        row_count += self->table->row_group_rows[rows->group];
        task_bytes = WN_MAX(task_bytes, wn_replacer_working_bytes(self->replacer, rows->group));
    }
    const uint64_t fitting = wn_memory_available(self->run->session->memory) / task_bytes;
    workers.count = (uint32_t)WN_MIN(workers.count, WN_MAX(fitting, 1));
    if (row_count * self->columns.count < FEWEST_VALUES_FOR_WORKERS) workers.count = 1;
    WN_TRY(wn_parallel_for(workers, self->replacing.count * self->columns.count, replace_block, self, err));
    self->replacing = (span_list){0};
    wn_arena_reset(self->piece_arena);
    return WINNOW_OK;
}

static winnow_status hold_back(wn_updater *self, span rows, winnow_error *err) {
    return keep_rows(self, self->pending_arena, rows, self->table->row_group_rows[rows.group], &self->pending, err);
}

winnow_status wn_updater_add(wn_updater *updater, const wn_relation *piece, bool is_last, winnow_error *err) {
    uint32_t row = 0;
    if (updater->pending.count && piece->row_count) {
        const span rest = span_from(updater, piece, 0);
        row = rest.group == updater->pending.group ? rest.count : 0;
        if (row) WN_TRY(hold_back(updater, rest, err));
    }
    if (row == piece->row_count && !is_last) return WINNOW_OK;
    if (updater->pending.count) WN_TRY(place(updater, updater->pending, err));
    span unfinished = {0};
    while (row < piece->row_count) {
        const span rows = span_from(updater, piece, row);
        row += rows.count;
        if (is_last || row < piece->row_count || rows.count == wn_row_group_live_rows(updater->table, rows.group))
            WN_TRY(place(updater, rows, err));
        else unfinished = rows;
    }
    WN_TRY(replace_blocks(updater, err));
    updater->pending = (span){0};
    wn_arena_reset(updater->pending_arena);
    return unfinished.count ? hold_back(updater, unfinished, err) : WINNOW_OK;
}

/* Reads the columns that are not assigned from the table as it was. */
static winnow_status complete_rows(const wn_updater *self, span rows, wn_relation *whole, winnow_error *err) {
    const wn_table_definition *definition = &self->table->definition;
    wn_arena *arena = self->piece_arena;
    uint32_t *places;
    *whole = (wn_relation){NULL, definition->column_count, rows.count};
    WN_NEW(whole->vectors, whole->vector_count, arena, err);
    WN_NEW_RAW(places, rows.count, arena, err);
    for (uint32_t i = 0; i < rows.count; i++) places[i] = i;
    for (uint32_t column = 0, assigned = 0; column < definition->column_count; column++) {
        wn_vector *vector = &whole->vectors[column];
        if (self->change->may_differ[column]) {
            *vector = rows.values[assigned++];
            continue;
        }
        wn_block_reader *reader;
        WN_TRY(wn_vector_create(arena, definition->columns[column].type, rows.count, vector, err));
        WN_TRY(wn_block_reader_create(self->pending_arena, self->table, column, vector->layout,
                                      self->run->session->settings.isa, &reader, err));
        WN_TRY(wn_fetch_rows(reader, rows.ids->values, places, rows.count, arena, vector, err));
        wn_arena_reset(self->pending_arena);
    }
    return WINNOW_OK;
}

static winnow_status move_rows(const wn_updater *self, winnow_error *err) {
    wn_row_marks moved = {self->arena, self->table};
    WN_EACH(rows, self->moving) WN_TRY(wn_row_marks_add(&moved, rows->ids->values, rows->count, err));
    WN_TRY(wn_transaction_delete_rows(self->run->transaction, &moved, err));
    wn_piece_adder adder;
    WN_TRY(wn_piece_adder_begin(&adder, self->run, self->table, self->moving_count, err));
    WN_EACH(rows, self->moving) {
        wn_relation whole;
        WN_TRY(complete_rows(self, *rows, &whole, err));
        WN_TRY(wn_piece_adder_add(&adder, &whole, err));
        wn_arena_reset(self->piece_arena);
    }
    return wn_piece_adder_finish(&adder, err);
}

winnow_status wn_updater_finish(wn_updater *updater, winnow_error *err) {
    WN_TRY(wn_updater_add(updater, &(wn_relation){0}, true, err));
    WN_TRY(wn_replacer_finish(updater->replacer, err));
    if (updater->moving.count) WN_TRY(move_rows(updater, err));
    wn_arena_reset(updater->arena);
    return WINNOW_OK;
}
