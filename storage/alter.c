/* Changes to a table's definition. None rewrites a block. */
#include "storage/transaction.h"

#include "storage/replacer.h"
#include "storage/tables/indexing.h"
#include "storage/tables/rewrite.h"

static const uint32_t NO_COLUMN = UINT32_MAX;

/* A change to one table that constraints have to follow. */
typedef struct {
    const char *old_name, *new_name;
    uint32_t dropped_column;
} change;

/* Gives a copy of the columns with their new numbers, or NULL if the dropped one is among them. */
static winnow_status renumber(wn_arena *arena, const uint32_t **columns, uint32_t count, uint32_t dropped,
                              winnow_error *err) {
    uint32_t *copy;
    WN_TRY_ALLOC(copy, WN_COPY(arena, *columns, count, 0), err);
    *columns = copy;
    for (uint32_t i = 0; i < count; i++) {
        if (copy[i] == dropped) *columns = NULL;
        copy[i] -= copy[i] > dropped;
    }
    return WINNOW_OK;
}

static bool refers_to(const wn_constraint *constraint, const char *name) {
    return constraint->kind == WN_CONSTRAINT_FOREIGN_KEY && strcmp(constraint->referenced_table, name) == 0;
}

static winnow_status follow_change(wn_arena *arena, wn_table_definition *definition, bool is_changed_table, change made,
                                   winnow_error *err) {
    wn_constraint *kept;
    WN_NEW(kept, definition->constraint_count, arena, err);
    uint32_t count = 0;
    for (uint32_t i = 0; i < definition->constraint_count; i++) {
        wn_constraint constraint = definition->constraints[i];
        if (is_changed_table) {
            WN_TRY(renumber(arena, &constraint.columns, constraint.column_count, made.dropped_column, err));
            if (!constraint.columns) continue;
        }
        if (refers_to(&constraint, made.old_name)) {
            constraint.referenced_table = made.new_name;
            WN_TRY(renumber(arena, &constraint.referenced_columns, constraint.column_count, made.dropped_column, err));
            if (!constraint.referenced_columns) continue;
        }
        kept[count++] = constraint;
    }
    definition->constraints = kept;
    definition->constraint_count = count;
    return WINNOW_OK;
}

/* Writes the changed table, and the others whose foreign keys refer to it. */
static winnow_status apply_change(wn_transaction *transaction, wn_table_contents contents, change made,
                                  winnow_error *err) {
    const wn_entries entries = wn_transaction_entries(transaction, contents.definition.is_temporary);
    WN_TRY(follow_change(transaction->scratch, &contents.definition, true, made, err));
    WN_TRY(wn_transaction_put_table(transaction, made.old_name, &contents, err));
    for (uint32_t i = 0; i < entries.count; i++) {
        contents = entries.items[i]->contents;
        bool refers = false;
        for (uint32_t j = 0; j < contents.definition.constraint_count; j++)
            refers |= refers_to(&contents.definition.constraints[j], made.old_name);
        if (!refers || strcmp(contents.definition.name, made.old_name) == 0) continue;
        WN_TRY(follow_change(transaction->scratch, &contents.definition, false, made, err));
        WN_TRY(wn_transaction_put_table(transaction, contents.definition.name, &contents, err));
    }
    return WINNOW_OK;
}

winnow_status wn_transaction_redefine(wn_transaction *transaction, const wn_table *table,
                                      const wn_table_definition *definition, winnow_error *err) {
    const wn_entry *entry = wn_transaction_newest(transaction, &table->definition);
    wn_table_contents contents = entry->contents;
    WN_ASSERT(definition->column_count == contents.definition.column_count &&
              definition->is_temporary == contents.definition.is_temporary);
    contents.definition = *definition;
    if (strcmp(definition->name, entry->name) == 0)
        return wn_transaction_put_table(transaction, entry->name, &contents, err);
    WN_TRY(wn_transaction_check_name_is_free(transaction, definition->is_temporary, definition->name, err));
    wn_cache_forget(entry->home->cache, wn_entry_cache_owner(entry));
    return apply_change(transaction, contents, (change){entry->name, definition->name, NO_COLUMN}, err);
}

static winnow_status add_null_column(wn_transaction *transaction, const wn_entry *entry,
                                     const wn_table_definition *definition, winnow_error *err) {
    const uint32_t added = definition->column_count - 1;
    wn_table_contents contents;
    wn_segment *segments;
    WN_TRY(wn_entry_copy_segments(entry, transaction->scratch, &contents, &segments, err));
    contents.definition = *definition;
    for (wn_segment *segment = segments; segment < segments + contents.segment_count; segment++) {
        wn_column_record *columns;
        WN_TRY_ALLOC(columns, WN_COPY(transaction->scratch, segment->columns, added, 1), err);
        columns[added] =
            (wn_column_record){wn_null_block(WN_MIN(segment->record.row_count, WN_SAMPLE_ROWS)), .is_coded = true};
        segment->columns = columns;
        WN_TRY(wn_segment_write_directory(entry->home->medium, transaction->scratch, segment, added + 1, err));
    }
    return wn_transaction_put_table(transaction, entry->name, &contents, err);
}

static winnow_status use_identity_values(wn_column_definition *column, uint64_t count, winnow_error *err) {
    wn_identity *identity = &column->identity;
    identity->used_count += count;
    const wn_int128 last = identity->start + identity->increment * ((wn_int128)identity->used_count - 1);
    if (count == 0 || wn_type_holds(column->type, last)) return WINNOW_OK;
    return wn_fail(err, "2200H", WN_NO_POSITION, "identity column \"%s\" has run out of values", column->name);
}

/* `*next` is the value of the group's first live row, and moves on with an identity. Deleted rows get a value too. */
static winnow_status fill_block(wn_replacer *replacer, wn_arena *scratch, const wn_table *table, uint32_t group,
                                wn_value *next, winnow_error *err) {
    const wn_column_definition *column = &table->definition.columns[table->definition.column_count - 1];
    const uint64_t *deleted = table->deleted ? table->deleted[group] : NULL;
    wn_block_change filled = {group, .count = table->row_group_rows[group]};
    WN_TRY(wn_vector_create(scratch, column->type, filled.count, &filled.values, err));
    filled.values.validity = NULL;
    wn_value value = *next;
    for (uint32_t row = 0; row < filled.count; row++) {
        if (column->identity.kind != WN_IDENTITY_NONE && !(deleted && wn_bit_get(deleted, row))) {
            value = *next;
            next->integer += column->identity.increment;
        }
        wn_array_set(filled.values.layout, filled.values.values, row, value);
    }
    return wn_replacer_change(replacer, &filled, err);
}

static winnow_status fill_last_column(wn_transaction *transaction, const wn_table *table, wn_value first,
                                      winnow_error *err) {
    wn_replacer *replacer;
    wn_arena *scratch;
    WN_TRY(wn_arena_create_child(transaction->arena, &scratch, err));
    WN_TRY(wn_replacer_create(transaction, table, &(uint32_t){table->definition.column_count - 1}, 1, &replacer, err));
    for (uint32_t group = 0; group < table->row_group_count; group++) {
        WN_TRY(fill_block(replacer, scratch, table, group, &first, err));
        wn_arena_reset(scratch);
    }
    return wn_replacer_finish(replacer, err);
}

winnow_status wn_transaction_add_column(wn_transaction *transaction, const wn_table *table,
                                        const wn_column_definition *column, wn_datum value, winnow_error *err) {
    wn_entry *entry = wn_transaction_newest(transaction, &table->definition);
    wn_table_definition definition = entry->table.definition;
    wn_column_definition *columns;
    WN_TRY_ALLOC(columns, WN_COPY(transaction->arena, definition.columns, definition.column_count, 1), err);
    wn_column_definition *added = &columns[definition.column_count++];
    *added = *column;
    definition.columns = columns;
    const wn_identity identity = added->identity;
    if (identity.kind != WN_IDENTITY_NONE) {
        value = (wn_datum){{identity.start + (wn_int128)identity.increment * identity.used_count}};
        WN_TRY(use_identity_values(added, entry->table.row_count, err));
    } else if (value.is_null && added->not_null && entry->table.row_count > 0) {
        return wn_fail(err, "23502", WN_NO_POSITION, "column \"%s\" of relation \"%s\" contains null values",
                       added->name, entry->name);
    }
    WN_TRY(add_null_column(transaction, entry, &definition, err));
    if (value.is_null) return WINNOW_OK;
    return fill_last_column(transaction, &wn_transaction_newest(transaction, &definition)->table, value.value, err);
}

static winnow_status drop_indexes_on(wn_transaction *transaction, const wn_table *table,
                                     const wn_index_definition *indexes, uint32_t count, uint32_t column,
                                     winnow_error *err) {
    for (const wn_index_definition *index = indexes; index < indexes + count; index++) {
        if (wn_index_has_column(index, column)) WN_TRY(wn_transaction_drop_index(transaction, table, index->name, err));
    }
    return WINNOW_OK;
}

/* Cuts them short before the dropped column. */
static winnow_status renumber_keys(wn_arena *arena, const wn_index_key **keys, uint32_t *count, uint32_t dropped,
                                   winnow_error *err) {
    wn_index_key *copy;
    WN_TRY_ALLOC(copy, WN_COPY(arena, *keys, *count, 0), err);
    *keys = copy;
    for (uint32_t i = 0; i < *count; i++) {
        if (copy[i].column == dropped) *count = i;
        copy[i].column -= copy[i].column > dropped;
    }
    return WINNOW_OK;
}

static winnow_status renumber_indexes(wn_arena *arena, const wn_index_definition **indexes, uint32_t count,
                                      uint32_t dropped, winnow_error *err) {
    wn_index_definition *copy;
    WN_TRY_ALLOC(copy, WN_COPY(arena, *indexes, count, 0), err);
    *indexes = copy;
    for (uint32_t i = 0; i < count; i++) WN_TRY(renumber_keys(arena, &copy[i].keys, &copy[i].key_count, dropped, err));
    return WINNOW_OK;
}

/* NULL on failure. */
static void *copy_without(wn_arena *arena, const void *items, size_t count, size_t item_bytes, size_t dropped) {
    char *copy = wn_array_copy(arena, items, count, 0, item_bytes);
    if (copy)
        memmove(copy + dropped * item_bytes, copy + (dropped + 1) * item_bytes, (count - dropped - 1) * item_bytes);
    return copy;
}

/* Discards the extents that are the column's alone, and renumbers the other attachments in a copy of their list. */
static winnow_status discard_column(wn_medium *medium, wn_arena *arena, wn_segment *segment, uint32_t column,
                                    winnow_error *err) {
    WN_LIST(wn_attachment) kept = {0};
    for (uint32_t i = 0; i < segment->record.attachment_count; i++) {
        wn_attachment attachment = segment->attachments[i];
        if (attachment.column == column) {
            WN_TRY(wn_medium_discard(medium, attachment.part.extent, err));
            continue;
        }
        attachment.column -= attachment.column > column;
        WN_PUSH(kept, arena, err, attachment);
    }
    segment->attachments = kept.items;
    segment->record.attachment_count = kept.count;
    return wn_medium_discard(medium, segment->columns[column].extent, err);
}

winnow_status wn_transaction_drop_column(wn_transaction *transaction, const wn_table *table, uint32_t column,
                                         winnow_error *err) {
    table = &wn_transaction_newest(transaction, &table->definition)->table;
    WN_TRY(drop_indexes_on(transaction, table, table->indexes, table->index_count, column, err));
    WN_TRY(drop_indexes_on(transaction, table, table->definition.layout.bloom_indexes,
                           table->definition.layout.bloom_index_count, column, err));
    const wn_entry *entry = wn_transaction_newest(transaction, &table->definition);
    wn_arena *scratch = transaction->scratch;
    wn_table_contents contents;
    wn_segment *segments;
    WN_TRY(wn_entry_copy_segments(entry, scratch, &contents, &segments, err));
    wn_table_definition *definition = &contents.definition;
    wn_table_layout *layout = &definition->layout;
    WN_TRY(renumber_indexes(scratch, &contents.indexes, contents.index_count, column, err));
    WN_TRY(renumber_indexes(scratch, &layout->bloom_indexes, layout->bloom_index_count, column, err));
    WN_TRY(renumber_keys(scratch, &layout->sort_keys, &layout->sort_key_count, column, err));
    const uint32_t count = definition->column_count--;
    WN_ASSERT(column < count);
    WN_TRY_ALLOC(definition->columns,
                 copy_without(scratch, definition->columns, count, sizeof(wn_column_definition), column), err);
    for (wn_segment *segment = segments; segment < segments + contents.segment_count; segment++) {
        WN_TRY(discard_column(entry->home->medium, scratch, segment, column, err));
        WN_TRY_ALLOC(segment->columns, copy_without(scratch, segment->columns, count, sizeof(wn_column_record), column),
                     err);
        segment->record.has_dead_blocks = true;
        WN_TRY(wn_segment_write_directory(entry->home->medium, scratch, segment, count - 1, err));
    }
    return apply_change(transaction, contents, (change){entry->name, entry->name, column}, err);
}
