/* A delete writes new bitmaps for the row groups that it touches, and new directories for their segments. A group
 * with no row left is taken out of the directory, and its space is freed. */
#include "storage/layout.h"

#include "core/settings.h"
#include "storage/partitions.h"
#include "storage/tables/rewrite.h"

winnow_status wn_row_marks_add(wn_row_marks *marks, const uint64_t *row_ids, size_t count, winnow_error *err) {
    const wn_table *table = marks->table;
    if (count && !marks->bits) WN_NEW(marks->bits, table->row_group_count, marks->arena, err);
    for (size_t i = 0; i < count; i++) {
        const uint64_t group = row_ids[i] / WN_MAX_ROW_GROUP_ROWS;
        const uint32_t position = row_ids[i] % WN_MAX_ROW_GROUP_ROWS;
        WN_ASSERT(group < table->row_group_count && position < table->row_group_rows[group]);
        if (!marks->bits[group])
            WN_NEW(marks->bits[group], wn_words_for_bits(table->row_group_rows[group]), marks->arena, err);
        wn_bit_set(marks->bits[group], position);
    }
    return WINNOW_OK;
}

/* For each of the table's row groups, one of these. */
typedef struct {
    const bool *is_deleted;
    uint64_t *const *bits;
} deletion;

static winnow_status delete_in_group(wn_medium *medium, wn_buffer *out, wn_group_record *group, const uint64_t *before,
                                     const uint64_t *added, winnow_error *err) {
    const size_t word_count = wn_words_for_bits(group->row_count);
    uint64_t *bits;
    out->size_bytes = 0;
    WN_TRY_ALLOC(bits, wn_buffer_extend(out, word_count * sizeof *bits), err);
    group->deleted_count = 0;
    for (size_t word = 0; word < word_count; word++) {
        bits[word] = added[word] | (before ? before[word] : 0);
        group->deleted_count += (uint32_t)__builtin_popcountll(bits[word]);
    }
    if (group->deleted_count == group->row_count) return WINNOW_OK;
    WN_TRY(wn_medium_discard(medium, group->deleted.extent, err));
    return wn_medium_write_part(medium, out, &group->deleted, err);
}

static winnow_status discard_groups(wn_medium *medium, wn_arena *scratch, wn_segment *segment, winnow_error *err) {
    bool *is_kept;
    WN_NEW(is_kept, segment->record.group_count, scratch, err);
    for (uint32_t i = 0; i < segment->record.group_count; i++) {
        const wn_group_record *group = &segment->groups[i];
        is_kept[i] = group->deleted_count < group->row_count;
        if (is_kept[i]) continue;
        WN_TRY(wn_medium_discard(medium, group->extent, err));
        WN_TRY(wn_medium_discard(medium, group->deleted.extent, err));
    }
    for (uint32_t i = 0; i < segment->record.attachment_count; i++) {
        const wn_attachment *attachment = &segment->attachments[i];
        if (!is_kept[attachment->group]) WN_TRY(wn_medium_discard(medium, attachment->part.extent, err));
    }
    return wn_segment_keep_groups(scratch, segment, is_kept, err);
}

static winnow_status delete_in_segment(const wn_entry *table, wn_arena *scratch, wn_segment *segment, deletion deleted,
                                       winnow_error *err) {
    const uint32_t count = segment->record.group_count;
    bool is_touched = false;
    for (uint32_t number = segment->first_group; number < segment->first_group + count; number++)
        is_touched |= deleted.bits ? deleted.bits[number] != NULL : deleted.is_deleted[number];
    if (!is_touched) return WINNOW_OK;
    wn_medium *medium = table->home->medium;
    wn_group_record *groups;
    WN_TRY_ALLOC(groups, WN_COPY(scratch, segment->groups, count, 0), err);
    segment->groups = groups;
    wn_buffer out = {scratch};
    for (uint32_t i = 0, number = segment->first_group; i < count; i++, number++) {
        if (deleted.bits && deleted.bits[number])
            WN_TRY(delete_in_group(medium, &out, &groups[i], table->rows.deleted[number], deleted.bits[number], err));
        if (!deleted.bits && deleted.is_deleted[number]) groups[i].deleted_count = groups[i].row_count;
    }
    WN_TRY(discard_groups(medium, scratch, segment, err));
    return wn_segment_write_directory(medium, scratch, segment, table->table.definition.column_count, err);
}

/* A partition that was made by value lasts as long as it has rows. */
static winnow_status forget_empty_partitions(wn_arena *scratch, wn_table_contents *contents, winnow_error *err) {
    wn_table_layout *layout = &contents->definition.layout;
    if (layout->partition_method != WN_PARTITION_BY_VALUE) return WINNOW_OK;
    bool *has_rows;
    WN_NEW(has_rows, wn_partitions_next_id(layout), scratch, err);
    for (uint32_t i = 0; i < contents->segment_count; i++) {
        const wn_segment *segment = &contents->segments[i];
        for (uint32_t group = 0; group < segment->record.group_count; group++)
            has_rows[segment->groups[group].partition] = true;
    }
    WN_LIST(wn_partition) kept = {0};
    for (uint32_t i = 0; i < layout->partition_count; i++) {
        if (has_rows[layout->partitions[i].id]) WN_PUSH(kept, scratch, err, layout->partitions[i]);
    }
    layout->partitions = kept.items;
    layout->partition_count = kept.count;
    return WINNOW_OK;
}

static winnow_status delete_from(wn_transaction *transaction, const wn_table *table, deletion deleted,
                                 winnow_error *err) {
    const wn_entry *entry = wn_transaction_newest(transaction, &table->definition);
    wn_table_contents contents;
    wn_segment *segments;
    WN_TRY(wn_entry_copy_segments(entry, transaction->scratch, &contents, &segments, err));
    WN_ASSERT(!deleted.bits || table->row_group_count == entry->table.row_group_count);
    for (uint32_t i = 0; i < contents.segment_count; i++)
        WN_TRY(delete_in_segment(entry, transaction->scratch, &segments[i], deleted, err));
    WN_TRY(forget_empty_partitions(transaction->scratch, &contents, err));
    WN_TRY(wn_transaction_put_table(transaction, entry->name, &contents, err));
    return wn_table_settle(transaction, wn_transaction_newest(transaction, &table->definition), err);
}

winnow_status wn_transaction_delete_groups(wn_transaction *transaction, const wn_table *table, const bool *is_deleted,
                                           winnow_error *err) {
    return delete_from(transaction, table, (deletion){is_deleted}, err);
}

winnow_status wn_transaction_delete_rows(wn_transaction *transaction, const wn_row_marks *rows, winnow_error *err) {
    return rows->bits ? delete_from(transaction, rows->table, (deletion){.bits = rows->bits}, err) : WINNOW_OK;
}

winnow_status wn_transaction_truncate(wn_transaction *transaction, const wn_table *table, winnow_error *err) {
    const wn_entry *entry = wn_transaction_newest(transaction, &table->definition);
    wn_table_definition definition = entry->table.definition;
    if (definition.layout.partition_method == WN_PARTITION_BY_VALUE) definition.layout.partition_count = 0;
    return wn_table_cut(transaction, entry, 0, &definition, err);
}
