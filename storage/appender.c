/* Each row group is checked, encoded, indexed and written by the thread that brings it. Only what is remembered of it
 * for the segment is done under the appender's lock. */
#include "storage/transaction.h"

#include "core/bits.h"
#include "core/interrupt.h"
#include "core/settings.h"
#include "core/texts.h"
#include "core/widen.h"
#include "storage/layout.h"
#include "storage/partitions.h"
#include "storage/tables/changes.h"
#include "storage/tables/column_writer.h"
#include "storage/tables/rewrite.h"
#include "storage/tables/sample.h"
#include "storage/tables/segment_writer.h"

#include <stdlib.h>

struct wn_appender {
    wn_transaction *transaction;
    wn_index_run **stored_runs; /* For each index, one for each of the table's segments. */
    pthread_mutex_t lock;       /* Guards the writer's arena and sketches, and the rest. */
    wn_segment_writer writer;
    WN_LIST(wn_new_group) groups;
    wn_table_layout layout; /* With the partitions that the rows have made. */
    uint64_t row_count;
};

winnow_status wn_appender_create(wn_transaction *transaction, const wn_table *table, wn_appender **appender,
                                 winnow_error *err) {
    wn_entry *entry = wn_transaction_newest(transaction, &table->definition);
    wn_appender *created;
    wn_arena *arena;
    WN_NEW(created, 1, transaction->arena, err);
    *created = (wn_appender){transaction, .lock = PTHREAD_MUTEX_INITIALIZER, .layout = entry->table.definition.layout};
    WN_TRY(wn_arena_create_child(transaction->arena, &arena, err));
    WN_TRY(wn_segment_writer_start(&created->writer, arena, entry, err));
    WN_NEW(created->stored_runs, entry->table.index_count, arena, err);
    for (uint32_t i = 0; i < entry->table.index_count; i++) {
        WN_TRY(wn_entry_open_runs(entry, i, arena, &created->stored_runs[i], err));
    }
    *appender = created;
    return WINNOW_OK;
}

/* The group's share of the sample can only shrink as more rows arrive. Needs the lock. */
static winnow_status keep_sample(wn_appender *appender, const wn_relation *rows, wn_new_group *added,
                                 winnow_error *err) {
    appender->row_count += rows->row_count;
    const uint64_t share = ((uint64_t)WN_SAMPLE_ROWS * rows->row_count + appender->row_count - 1) / appender->row_count;
    added->sample_count = (uint32_t)WN_MIN(share, rows->row_count);
    uint32_t chosen[WN_SAMPLE_ROWS];
    wn_sample_choose(added->sequence, rows->row_count, added->sample_count, chosen);
    wn_arena *arena = appender->writer.arena;
    wn_datum *next;
    WN_NEW_RAW(next, (size_t)rows->vector_count * added->sample_count, arena, err);
    added->sample = next;
    for (uint32_t column = 0; column < rows->vector_count; column++) {
        for (uint32_t i = 0; i < added->sample_count; i++) {
            WN_TRY(wn_sample_keep(arena, &rows->vectors[column], chosen[i], next++, err));
        }
    }
    return WINNOW_OK;
}

/* Copies what the group points to out of its thread's scratch. Needs the lock. */
static winnow_status remember(wn_appender *appender, const wn_relation *rows, const wn_sketch *sketches,
                              wn_new_group added, winnow_error *err) {
    const wn_segment_writer *writer = &appender->writer;
    wn_index_run *runs;
    WN_TRY_ALLOC(added.group.blocks, WN_COPY(writer->arena, added.group.blocks, rows->vector_count, 0), err);
    WN_TRY_ALLOC(added.group.blooms, WN_COPY(writer->arena, added.group.blooms, rows->vector_count, 0), err);
    WN_NEW_RAW(runs, writer->table->table.index_count, writer->arena, err);
    for (uint32_t column = 0; column < rows->vector_count; column++)
        wn_sketch_merge(&writer->sketches[column], &sketches[column]);
    for (uint32_t i = 0; i < writer->table->table.index_count; i++) {
        runs[i] = added.runs[i];
        WN_TRY(wn_index_run_keep(writer->arena, &runs[i], err));
    }
    added.runs = runs;
    WN_TRY(keep_sample(appender, rows, &added, err));
    WN_PUSH(appender->groups, writer->arena, err, added);
    return WINNOW_OK;
}

static winnow_status add_group(wn_appender *appender, wn_arena *scratch, uint32_t partition_id, wn_new_group added,
                               const wn_relation *rows, winnow_error *err) {
    const wn_entry *table = appender->writer.table;
    wn_index_run *runs;
    wn_sketch *sketches;
    WN_NEW(runs, table->table.index_count, scratch, err);
    WN_NEW_RAW(sketches, rows->vector_count, scratch, err);
    /* Adding to a sketch that is well filled is faster. */
    pthread_mutex_lock(&appender->lock);
    memcpy(sketches, appender->writer.sketches, rows->vector_count * sizeof *sketches);
    pthread_mutex_unlock(&appender->lock);
    for (uint32_t i = 0; i < table->table.index_count; i++) {
        const wn_index index = wn_entry_index(table, i);
        WN_TRY(wn_index_run_build(&index, scratch, rows, appender->stored_runs[i], table->contents.segment_count,
                                  &runs[i], err));
    }
    added.runs = runs;
    WN_TRY(wn_segment_write_group(&appender->writer, scratch, rows, sketches, &added.group, err));
    added.group.record.partition = partition_id;

    pthread_mutex_lock(&appender->lock);
    const winnow_status status = remember(appender, rows, sketches, added, err);
    pthread_mutex_unlock(&appender->lock);
    return status;
}

static size_t text_bytes(const wn_relation *rows, uint32_t first_row, uint32_t row_count) {
    size_t total = 0;
    for (uint32_t i = 0; i < rows->vector_count; i++) {
        if (rows->vectors[i].layout == WN_LAYOUT_TEXT)
            total += wn_vector_text_bytes(&rows->vectors[i], first_row, row_count);
    }
    return total;
}

/* The rows from `first_row` on that have about that much text, and at least one. */
static winnow_status cut_part(wn_arena *arena, const wn_relation *rows, uint32_t first_row, size_t part_bytes,
                              wn_relation *part, winnow_error *err) {
    uint32_t count = 0;
    for (size_t bytes = 0; first_row + count < rows->row_count && bytes < part_bytes; count++)
        bytes += text_bytes(rows, first_row + count, 1);
    *part = (wn_relation){NULL, rows->vector_count, count};
    WN_NEW(part->vectors, part->vector_count, arena, err);
    for (uint32_t i = 0; i < part->vector_count; i++) {
        const wn_vector *source = &rows->vectors[i];
        wn_vector *cut = &part->vectors[i];
        cut->layout = source->layout;
        WN_TRY_ALLOC(cut->values, wn_arena_alloc(arena, wn_padded_rows(count), wn_layout_bytes(cut->layout)), err);
        wn_vector_widen(source, first_row, count, cut->layout, cut->values);
        if (!source->validity) continue;
        WN_NEW(cut->validity, wn_padded_rows(count) / 64, arena, err);
        wn_bits_copy(source->validity, first_row, count, cut->validity, 0);
    }
    return WINNOW_OK;
}

/* Rows of long texts make several groups of like size. */
static winnow_status add_groups(wn_appender *appender, wn_arena *scratch, uint32_t partition_id, uint64_t sequence,
                                const wn_relation *rows, winnow_error *err) {
    const size_t total_bytes = text_bytes(rows, 0, rows->row_count);
    const size_t most_bytes = wn_most_group_bytes(appender->writer.table);
    wn_new_group added = {.sequence = sequence};
    if (total_bytes <= most_bytes) return add_group(appender, scratch, partition_id, added, rows, err);
    const size_t part_bytes = total_bytes / (total_bytes / most_bytes + 1) + 1;
    for (wn_relation part; added.first_row < rows->row_count; added.first_row += part.row_count) {
        WN_TRY(wn_check_interrupt(err));
        WN_TRY(cut_part(scratch, rows, added.first_row, part_bytes, &part, err));
        WN_TRY(add_group(appender, scratch, partition_id, added, &part, err));
        wn_arena_reset(scratch);
    }
    return WINNOW_OK;
}

winnow_status wn_appender_add_to_partition(wn_appender *appender, uint32_t partition_id, uint64_t sequence,
                                           const wn_relation *rows, winnow_error *err) {
    const wn_entry *table = appender->writer.table;
    if (rows->row_count == 0) return WINNOW_OK;
    WN_ASSERT(rows->vector_count == table->table.definition.column_count && rows->row_count <= WN_MAX_ROW_GROUP_ROWS);
    for (uint32_t i = 0; i < rows->vector_count; i++)
        WN_TRY(wn_column_check_not_null(&table->table.definition, i, &rows->vectors[i], rows->row_count, err));
    wn_arena *scratch;
    WN_TRY(wn_arena_create(table->home->memory, &scratch, err));
    const winnow_status status = add_groups(appender, scratch, partition_id, sequence, rows, err);
    wn_arena_destroy(scratch);
    return status;
}

winnow_status wn_appender_add(wn_appender *appender, uint64_t sequence, const wn_relation *rows, winnow_error *err) {
    if (appender->layout.partition_method == WN_PARTITION_NONE)
        return wn_appender_add_to_partition(appender, 0, sequence, rows, err);
    return wn_fail(err, "XX000", WN_NO_POSITION, "rows for table \"%s\" were given no partition",
                   appender->writer.table->name);
}

winnow_status wn_appender_add_partitions(wn_appender *appender, const wn_partition *added, uint32_t count,
                                         winnow_error *err) {
    wn_table_layout *layout = &appender->layout;
    if (count == 0) return WINNOW_OK;
    wn_partition *partitions;
    WN_TRY_ALLOC(partitions, WN_COPY(appender->writer.arena, layout->partitions, layout->partition_count, count), err);
    memcpy(partitions + layout->partition_count, added, count * sizeof *added);
    layout->partitions = partitions;
    layout->partition_count += count;
    wn_partitions_sort(layout, partitions, layout->partition_count);
    return WINNOW_OK;
}

static int compare_groups(const void *left, const void *right, void *partition_indexes) {
    const wn_new_group *a = left;
    const wn_new_group *b = right;
    const uint32_t *indexes = partition_indexes;
    if (a->group.record.partition != b->group.record.partition)
        return indexes[a->group.record.partition] < indexes[b->group.record.partition] ? -1 : 1;
    if (a->sequence != b->sequence) return a->sequence < b->sequence ? -1 : 1;
    return (a->first_row > b->first_row) - (a->first_row < b->first_row);
}

winnow_status wn_appender_finish(wn_appender *appender, winnow_error *err) {
    wn_transaction *transaction = appender->transaction;
    const wn_segment_writer *writer = &appender->writer;
    const wn_table_definition *definition = &writer->table->table.definition;
    WN_ASSERT(writer->table == wn_transaction_newest(transaction, definition));
    if (appender->groups.count == 0) return WINNOW_OK;
    uint32_t *partition_indexes;
    WN_TRY(wn_partitions_index_by_id(writer->arena, &appender->layout, &partition_indexes, err));
    qsort_r(appender->groups.items, appender->groups.count, sizeof(wn_new_group), compare_groups, partition_indexes);
    wn_table_contents contents;
    WN_TRY(wn_segment_writer_finish(writer, appender->groups.items, appender->groups.count, &transaction->options,
                                    &contents, err));
    contents.definition.layout = appender->layout;
    WN_TRY(wn_transaction_put_table(transaction, definition->name, &contents, err));
    wn_arena_reset(writer->arena);
    return wn_table_settle(transaction, wn_transaction_newest(transaction, definition), err);
}
