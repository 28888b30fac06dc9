/* An index as a whole: its runs in all of a table's segments. */
#include "storage/tables/indexing.h"

#include "storage/index/merge.h"
#include "storage/tables/column.h"
#include "storage/tables/tasks.h"

typedef struct {
    wn_entry *table;
    wn_index index;
    wn_task_runner runner;
    pthread_mutex_t lock; /* Guards the arena. */
    wn_arena *arena, *scratch;
    wn_index_run *finished; /* For each segment so far. */
    uint32_t segment;
    wn_index_run *runs; /* For each of its groups. */
} index_builder;

static winnow_status index_group(void *context, wn_arena *scratch, uint32_t group, winnow_error *err) {
    index_builder *builder = context;
    const wn_segment *segment = &builder->table->contents.segments[builder->segment];
    wn_relation rows = {NULL, builder->index.table->column_count, segment->groups[group].row_count};
    WN_NEW(rows.vectors, rows.vector_count, scratch, err);
    for (uint32_t i = 0; i < builder->index.definition->key_count; i++) {
        const uint32_t column = builder->index.definition->keys[i].column;
        WN_TRY(wn_column_load_group(builder->table, segment, column, group, scratch, &rows.vectors[column], err));
    }
    wn_index_run *run = &builder->runs[group];
    WN_TRY(wn_index_run_build(&builder->index, scratch, &rows, builder->finished, builder->segment, run, err));
    run->first_row = segment->groups[group].first_row;
    pthread_mutex_lock(&builder->lock);
    const winnow_status status = wn_index_run_keep(builder->arena, run, err);
    pthread_mutex_unlock(&builder->lock);
    return status;
}

static winnow_status index_segment(index_builder *builder, wn_part *stored, winnow_error *err) {
    const wn_segment *segment = &builder->table->contents.segments[builder->segment];
    const uint32_t group_count = segment->record.group_count;
    WN_NEW(builder->runs, group_count, builder->arena, err);
    WN_TRY(wn_run_segment_tasks(builder->runner, builder->table, segment, index_group, builder, err));
    WN_TRY(wn_index_runs_merge(&builder->index, builder->runner, builder->scratch, builder->runs, group_count, stored,
                               err));
    wn_arena_reset(builder->scratch);
    return wn_index_run_open(&builder->index, *stored, segment->first_row, &builder->finished[builder->segment], err);
}

/* The table's contents, with copies of its indexes and runs that have room for one more index. */
static winnow_status copy_indexes(const wn_entry *table, wn_arena *arena, wn_table_contents *contents,
                                  wn_index_definition **indexes, wn_part **runs, winnow_error *err) {
    *contents = table->contents;
    const size_t count = contents->index_count;
    WN_TRY_ALLOC(*indexes, WN_COPY(arena, contents->indexes, count, 1), err);
    WN_TRY_ALLOC(*runs, WN_COPY(arena, contents->runs, count * contents->segment_count, contents->segment_count), err);
    contents->indexes = *indexes;
    contents->runs = *runs;
    return WINNOW_OK;
}

winnow_status wn_table_add_index(wn_task_runner runner, wn_entry *table, const wn_index_definition *definition,
                                 wn_arena *arena, wn_table_contents *contents, winnow_error *err) {
    wn_index_definition *indexes;
    wn_part *runs;
    WN_TRY(copy_indexes(table, arena, contents, &indexes, &runs, err));
    const size_t number = contents->index_count++;
    indexes[number] = *definition;

    WN_ASSERT(!table->table.deleted);
    const wn_index index = {table->home->medium, &contents->definition, definition, &table->rows, true};
    index_builder builder = {table, index, runner, PTHREAD_MUTEX_INITIALIZER, arena};
    WN_TRY(wn_arena_create_child(arena, &builder.scratch, err));
    WN_NEW(builder.finished, contents->segment_count, arena, err);
    for (; builder.segment < contents->segment_count; builder.segment++)
        WN_TRY(index_segment(&builder, &runs[number * contents->segment_count + builder.segment], err));
    return WINNOW_OK;
}

winnow_status wn_table_discard_runs(const wn_entry *table, uint32_t index, uint32_t first_segment, winnow_error *err) {
    const wn_index discarded = wn_entry_index(table, index);
    for (uint32_t segment = first_segment; segment < table->contents.segment_count; segment++) {
        WN_TRY(wn_index_run_discard(&discarded, wn_entry_run(table, index, segment), err));
    }
    return WINNOW_OK;
}

winnow_status wn_table_remove_index(const wn_entry *table, uint32_t index, wn_arena *arena, wn_table_contents *contents,
                                    winnow_error *err) {
    wn_index_definition *indexes;
    wn_part *runs;
    WN_TRY(copy_indexes(table, arena, contents, &indexes, &runs, err));
    const size_t later = --contents->index_count - index;
    const size_t stride = contents->segment_count;
    memmove(indexes + index, indexes + index + 1, later * sizeof *indexes);
    memmove(runs + index * stride, runs + (index + 1) * stride, later * stride * sizeof *runs);
    return wn_table_discard_runs(table, index, 0, err);
}
