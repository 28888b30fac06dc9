/* Filters are extents of their own, so that an index comes and goes without moving a block. */
#include "storage/tables/blooms.h"

#include "storage/layout.h"
#include "storage/tables/changes.h"
#include "storage/tables/column.h"
#include "storage/tables/tasks.h"

bool wn_layout_requests_bloom(const wn_table_layout *layout, uint32_t column) {
    for (uint32_t i = 0; i < layout->bloom_index_count; i++) {
        if (wn_index_has_column(&layout->bloom_indexes[i], column)) return true;
    }
    return false;
}

/* Discards the filters of the columns whose flag is set. The other attachments are copied, with some room to spare. */
static winnow_status discard_columns(wn_medium *medium, wn_arena *arena, wn_segment *segment, const bool *is_discarded,
                                     size_t spare_count, wn_attachment **kept, winnow_error *err) {
    WN_NEW(*kept, segment->record.attachment_count + spare_count, arena, err);
    uint32_t count = 0;
    for (uint32_t i = 0; i < segment->record.attachment_count; i++) {
        const wn_attachment *attachment = &segment->attachments[i];
        if (attachment->kind == WN_ATTACHED_BLOOM && is_discarded[attachment->column])
            WN_TRY(wn_medium_discard(medium, attachment->part.extent, err));
        else (*kept)[count++] = *attachment;
    }
    segment->attachments = *kept;
    segment->record.attachment_count = count;
    return WINNOW_OK;
}

typedef struct {
    wn_entry *table;
    const wn_segment *segment;
    uint32_t column;
    wn_bloom_record *records; /* For each of the segment's groups. */
} filter_builder;

static winnow_status build_filter(void *context, wn_arena *scratch, uint32_t group, winnow_error *err) {
    const filter_builder *self = context;
    const wn_table_column *column;
    wn_vector values;
    WN_TRY(wn_table_get_column(&self->table->table, self->column, &column, err));
    WN_TRY(wn_column_load_group(self->table, self->segment, self->column, group, scratch, &values, err));
    const wn_block_record *block = column->blocks[self->segment->first_group + group].storage->record;
    return wn_block_bloom_write(self->table->home->medium, scratch, &values, block, true, &self->records[group], err);
}

static winnow_status renew_segment(wn_task_runner runner, wn_entry *table, wn_arena *arena,
                                   const wn_table_layout *layout, const bool *changes, wn_segment *segment,
                                   winnow_error *err) {
    const uint32_t column_count = table->table.definition.column_count;
    size_t changed_count = 0;
    for (uint32_t column = 0; column < column_count; column++) changed_count += changes[column];
    wn_bloom_record *records;
    wn_attachment *attachments;
    WN_NEW_RAW(records, segment->record.group_count, arena, err);
    WN_TRY(discard_columns(table->home->medium, arena, segment, changes, changed_count * segment->record.group_count,
                           &attachments, err));
    for (uint32_t column = 0; column < column_count; column++) {
        if (!changes[column] || !wn_layout_requests_bloom(layout, column)) continue;
        WN_TRY(wn_run_segment_tasks(runner, table, segment, build_filter,
                                    &(filter_builder){table, segment, column, records}, err));
        for (uint32_t group = 0; group < segment->record.group_count; group++) {
            if (records[group].part.extent.size_bytes)
                attachments[segment->record.attachment_count++] = wn_attach_bloom(records[group], group, column);
        }
    }
    return wn_segment_write_directory(table->home->medium, arena, segment, column_count, err);
}

/* Builds the filters of the columns that these indexes newly request, and discards those that they no longer do. */
static winnow_status set_indexes(wn_task_runner runner, wn_entry *table, const wn_index_definition *indexes,
                                 uint32_t count, wn_arena *arena, wn_table_contents *contents, winnow_error *err) {
    wn_segment *segments;
    bool *changes;
    WN_TRY(wn_entry_copy_segments(table, arena, contents, &segments, err));
    WN_NEW(changes, contents->definition.column_count, arena, err);
    wn_table_layout *layout = &contents->definition.layout;
    layout->bloom_indexes = indexes;
    layout->bloom_index_count = count;
    for (uint32_t column = 0; column < contents->definition.column_count; column++) {
        changes[column] = wn_layout_requests_bloom(layout, column) !=
                          wn_layout_requests_bloom(&table->table.definition.layout, column);
    }
    for (uint32_t i = 0; i < contents->segment_count; i++)
        WN_TRY(renew_segment(runner, table, arena, layout, changes, &segments[i], err));
    return WINNOW_OK;
}

winnow_status wn_transaction_create_bloom_index(wn_transaction *transaction, const wn_table *table,
                                                const wn_index_definition *definition, winnow_error *err) {
    WN_TRY(wn_transaction_check_name_is_free(transaction, table->definition.is_temporary, definition->name, err));
    wn_entry *entry = wn_transaction_newest(transaction, &table->definition);
    const wn_table_layout *layout = &entry->table.definition.layout;
    wn_index_definition *indexes;
    wn_table_contents contents;
    WN_TRY_ALLOC(indexes, WN_COPY(transaction->scratch, layout->bloom_indexes, layout->bloom_index_count, 1), err);
    indexes[layout->bloom_index_count] = *definition;
    WN_TRY(set_indexes(transaction->options.runner, entry, indexes, layout->bloom_index_count + 1, transaction->scratch,
                       &contents, err));
    return wn_transaction_put_table(transaction, entry->name, &contents, err);
}

winnow_status wn_table_remove_bloom_index(wn_entry *table, const wn_index_definition *index, wn_arena *arena,
                                          wn_table_contents *contents, winnow_error *err) {
    const wn_table_layout *layout = &table->table.definition.layout;
    WN_LIST(wn_index_definition) kept = {0};
    for (uint32_t i = 0; i < layout->bloom_index_count; i++) {
        if (&layout->bloom_indexes[i] != index) WN_PUSH(kept, arena, err, layout->bloom_indexes[i]);
    }
    return set_indexes((wn_task_runner){0}, table, kept.items, kept.count, arena, contents, err);
}

winnow_status wn_column_attach_blooms(wn_entry *entry, uint32_t column, wn_block *blocks, winnow_error *err) {
    const wn_layout layout = wn_type_layout(entry->table.definition.columns[column].type);
    const uint32_t group_count = entry->table.row_group_count;
    wn_block_bloom *opened = NULL;
    for (uint32_t i = 0; i < entry->contents.segment_count; i++) {
        const wn_segment *segment = &entry->contents.segments[i];
        for (uint32_t listed = 0; listed < segment->record.attachment_count; listed++) {
            const wn_attachment *bloom = &segment->attachments[listed];
            if (bloom->kind != WN_ATTACHED_BLOOM || bloom->column != column) continue;
            if (!opened) WN_NEW(opened, group_count, entry->arena, err);
            const uint32_t group = segment->first_group + bloom->group;
            if (wn_block_bloom_open(entry->home->medium, (wn_bloom_record){bloom->part, bloom->seed}, layout,
                                    &opened[group]))
                blocks[group].synopsis.probe = &opened[group].probe;
        }
    }
    for (uint32_t group = WN_BLOOM_LOOKAHEAD; opened && group < group_count; group++) {
        if (opened[group].lines) opened[group - WN_BLOOM_LOOKAHEAD].ahead = &opened[group];
    }
    return WINNOW_OK;
}
