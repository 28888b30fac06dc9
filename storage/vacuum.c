/* Shrinks a file by ordinary commits: what one moves away from the file's end, the next can cut off. */
#include "storage/maintenance.h"

#include "storage/tables/rewrite.h"

enum { MAX_MOVING_PASSES = 5 };

typedef struct {
    wn_store *store;
    wn_transaction_options options;
    wn_arena *arena; /* Of the current transaction. */
} vacuum;

static winnow_status purge_tables(const vacuum *self, winnow_error *err) {
    const bool is_temporary = wn_store_home(self->store)->is_temporary;
    wn_transaction *transaction;
    WN_TRY(wn_transaction_begin(self->arena, (wn_stores){self->store}, self->options, &transaction, err));
    const wn_entries entries = wn_transaction_entries(transaction, is_temporary);
    for (uint32_t i = 0; i < entries.count; i++) WN_TRY(wn_table_purge(transaction, entries.items[i], true, err));
    return wn_transaction_commit(transaction, err);
}

static winnow_status move_segment(const wn_entry *table, wn_arena *scratch, wn_segment *segment, bool *moved,
                                  winnow_error *err) {
    wn_medium *medium = table->home->medium;
    wn_group_record *groups;
    WN_TRY_ALLOC(groups, WN_COPY(scratch, segment->groups, segment->record.group_count, 0), err);
    segment->groups = groups;
    bool changed = false;
    for (uint32_t i = 0; i < segment->record.group_count; i++) {
        WN_TRY(wn_medium_move_down(medium, &groups[i].extent, &changed, err));
        WN_TRY(wn_medium_move_down(medium, &groups[i].deleted.extent, &changed, err));
    }
    wn_attachment *attachments;
    WN_TRY_ALLOC(attachments, WN_COPY(scratch, segment->attachments, segment->record.attachment_count, 0), err);
    segment->attachments = attachments;
    for (uint32_t i = 0; i < segment->record.attachment_count; i++)
        WN_TRY(wn_medium_move_down(medium, &attachments[i].part.extent, &changed, err));
    const uint32_t column_count = table->table.definition.column_count;
    wn_column_record *columns;
    WN_TRY_ALLOC(columns, WN_COPY(scratch, segment->columns, column_count, 0), err);
    segment->columns = columns;
    for (uint32_t i = 0; i < column_count; i++) WN_TRY(wn_medium_move_down(medium, &columns[i].extent, &changed, err));
    WN_TRY(wn_medium_move_down(medium, &segment->record.extent, moved, err));
    if (!changed) return wn_medium_move_down(medium, &segment->record.directory.extent, moved, err);
    *moved = true;
    return wn_segment_write_directory(medium, scratch, segment, column_count, err);
}

/* A view has no segments, so only its record can move. */
static winnow_status move_entry(wn_transaction *transaction, const wn_entry *entry, bool *moved, winnow_error *err) {
    wn_arena *scratch = transaction->scratch;
    wn_table_contents contents;
    wn_segment *segments;
    wn_part *runs;
    WN_TRY(wn_entry_copy_segments(entry, scratch, &contents, &segments, err));
    WN_TRY_ALLOC(runs, WN_COPY(scratch, contents.runs, (size_t)contents.index_count * contents.segment_count, 0), err);
    contents.runs = runs;
    bool changed = false;
    for (uint32_t i = 0; i < contents.segment_count; i++)
        WN_TRY(move_segment(entry, scratch, &segments[i], &changed, err));
    for (uint32_t number = 0; number < contents.index_count; number++) {
        const wn_index index = wn_entry_index(entry, number);
        for (uint32_t i = 0; i < contents.segment_count; i++)
            WN_TRY(wn_index_run_move_down(&index, scratch, runs++, &changed, err));
    }
    if (!changed && !wn_medium_is_misplaced(entry->home->medium, entry->part.extent)) return WINNOW_OK;
    *moved = true;
    if (entry->visible.table) return wn_transaction_put_table(transaction, entry->name, &contents, err);
    if (entry->function.key) return wn_transaction_put_function(transaction, &entry->function, err);
    return wn_transaction_put_view(transaction, &entry->view, err);
}

static winnow_status move_entries(const vacuum *self, bool *moved, winnow_error *err) {
    wn_transaction *transaction;
    WN_TRY(wn_transaction_begin(self->arena, (wn_stores){self->store}, self->options, &transaction, err));
    if (!wn_medium_start_compacting(wn_store_home(self->store)->medium)) return WINNOW_OK;
    const wn_entries entries = wn_transaction_entries(transaction, false);
    for (uint32_t i = 0; i < entries.count; i++) WN_TRY(move_entry(transaction, entries.items[i], moved, err));
    /* Even if nothing moved, the commit cuts the file and puts the root lower. */
    transaction->stores[WN_MAIN_ENTRIES].changed = true;
    return wn_transaction_commit(transaction, err);
}

static winnow_status run_passes(const vacuum *self, winnow_error *err) {
    WN_TRY(purge_tables(self, err));
    for (uint32_t pass = 0; pass < MAX_MOVING_PASSES; pass++) {
        bool moved = false;
        wn_arena_reset(self->arena);
        WN_TRY(move_entries(self, &moved, err));
        if (!moved && pass > 0) break;
    }
    return WINNOW_OK;
}

winnow_status wn_store_vacuum(wn_store *store, wn_transaction_options options, winnow_error *err) {
    vacuum self = {store, options};
    self.options.temporary_only = false;
    WN_TRY(wn_arena_create(wn_store_home(store)->memory, &self.arena, err));
    const winnow_status status = run_passes(&self, err);
    wn_arena_destroy(self.arena);
    return status;
}
