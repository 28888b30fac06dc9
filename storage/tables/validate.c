/* Every failure is XX001. */
#include "storage/tables/validate.h"

#include "storage/blocks/stream.h"
#include "storage/partitions.h"
#include "storage/tables/sample.h"

enum { MOST_PARTITION_ID = 1 << 28, MOST_WRITTEN_GROUPS = 1 << 24 };

bool wn_is_stored_type(wn_type type) {
    if (type.id == WINNOW_DECIMAL)
        return type.precision >= 1 && type.precision <= WN_MAX_PRECISION && type.scale <= type.precision &&
               !type.length;
    const bool has_length = type.id == WINNOW_VARCHAR || type.id == WINNOW_CHAR;
    return type.id <= WINNOW_INTERVAL && !type.precision && !type.scale && type.length <= (has_length ? INT32_MAX : 0);
}

static bool are_keys(const wn_index_key *keys, uint32_t count, uint32_t column_count) {
    for (uint32_t i = 0; i < count; i++) {
        if (keys[i].column >= column_count) return false;
    }
    return true;
}

static bool are_indexes(const wn_index_definition *indexes, uint32_t count, uint32_t column_count) {
    for (const wn_index_definition *index = indexes; index < indexes + count; index++) {
        if (index->kind > WN_INDEX_PRIMARY_KEY || !index->key_count ||
            !are_keys(index->keys, index->key_count, column_count))
            return false;
    }
    return true;
}

static bool is_partition(const wn_table_layout *layout, const wn_partition *partition) {
    const uint32_t count = partition->bound_count;
    if (partition->id >= MOST_PARTITION_ID) return false;
    switch (layout->partition_method) {
    case WN_PARTITION_NONE: return false;
    case WN_PARTITION_BY_RANGE: return count == 0 || count == 2 * layout->partition_key_count;
    case WN_PARTITION_BY_LIST: return layout->partition_key_count == 1;
    case WN_PARTITION_BY_VALUE: return count == layout->partition_key_count;
    }
    return false;
}

winnow_status wn_table_validate(const wn_table *table, winnow_error *err) {
    const wn_table_definition *definition = &table->definition;
    const wn_table_layout *layout = &definition->layout;
    const uint32_t count = definition->column_count;
    for (const wn_column_definition *column = definition->columns; column < definition->columns + count; column++) {
        const wn_identity identity = column->identity;
        const bool counts =
            column->type.id >= WINNOW_SMALLINT && column->type.id <= WINNOW_BIGINT && identity.increment;
        WN_EXPECT(identity.kind == WN_IDENTITY_NONE || (identity.kind <= WN_IDENTITY_BY_DEFAULT && counts), "a column",
                  err);
    }
    for (uint32_t i = 0; i < definition->constraint_count; i++) {
        const wn_constraint *constraint = &definition->constraints[i];
        WN_EXPECT(constraint->kind == WN_CONSTRAINT_CHECK || constraint->column_count, "a constraint", err);
        for (uint32_t key = 0; key < constraint->column_count; key++)
            WN_EXPECT(constraint->columns[key] < count, "a constraint", err);
    }
    WN_EXPECT(are_indexes(table->indexes, table->index_count, count) &&
                  are_indexes(layout->bloom_indexes, layout->bloom_index_count, count),
              "an index", err);
    WN_EXPECT(are_keys(layout->sort_keys, layout->sort_key_count, count) &&
                  layout->partition_key_count <= WN_MAX_PARTITION_KEYS &&
                  (layout->partition_method == WN_PARTITION_NONE) == (layout->partition_key_count == 0),
              "a table's layout", err);
    for (uint32_t i = 0; i < layout->partition_count; i++)
        WN_EXPECT(is_partition(layout, &layout->partitions[i]), "a partition", err);
    return WINNOW_OK;
}

static bool has_form_for(const wn_block_record *block, wn_layout layout) {
    switch ((wn_block_form)block->form) {
    case WN_BLOCK_NULLS:
        return !block->is_clustered && !block->wrapped_bytes && !block->is_sorted &&
               block->range.min == WN_EMPTY_RANGE.min && block->range.max == WN_EMPTY_RANGE.max;
    case WN_BLOCK_WORDS: return wn_layout_is_integer(layout) || layout == WN_LAYOUT_F64;
    case WN_BLOCK_WORD_PAIRS: return layout == WN_LAYOUT_I128 || layout == WN_LAYOUT_INTERVAL;
    case WN_BLOCK_SCALED_FLOATS: return layout == WN_LAYOUT_F64 && block->exponent <= WN_MAX_FLOAT_EXPONENT;
    case WN_BLOCK_CODES: return layout == WN_LAYOUT_TEXT && block->min_code <= block->max_code;
    case WN_BLOCK_TEXT: return layout == WN_LAYOUT_TEXT && !block->wrapped_bytes && block->text_bytes <= INT32_MAX;
    }
    return false;
}

static bool is_block(const wn_block_record *block, wn_type type, uint64_t row_count) {
    const wn_layout layout = wn_type_layout(type);
    if (!wn_are_flags(&block->is_clustered, 3) || !has_form_for(block, layout) || block->row_count != row_count ||
        block->null_count > row_count || (block->null_count == row_count) != (block->form == WN_BLOCK_NULLS) ||
        block->wrapped_bytes > block->part.extent.size_bytes || block->stream_kind > WN_STREAM_DICTIONARY)
        return false;
    if (block->form == WN_BLOCK_NULLS) return true;
    const wn_range allowed = wn_layout_is_integer(layout) ? wn_type_range(type)
                             : layout == WN_LAYOUT_F64    ? (wn_range){INT64_MIN, INT64_MAX}
                                                          : WN_FULL_RANGE;
    return allowed.min <= block->range.min && block->range.min <= block->range.max && block->range.max <= allowed.max;
}

static winnow_status validate_groups(const wn_segment *segment, winnow_error *err) {
    const wn_segment_record *record = &segment->record;
    WN_EXPECT(record->group_count <= record->written_group_count &&
                  record->written_group_count <= MOST_WRITTEN_GROUPS &&
                  record->row_count >= record->written_group_count &&
                  record->row_count <= (uint64_t)record->written_group_count * WN_MAX_ROW_GROUP_ROWS,
              "a segment", err);
    WN_EXPECT(wn_segment_is_own_sample(record) ||
                  record->sample_rows.extent.size_bytes >= WN_MIN(record->row_count, WN_SAMPLE_ROWS) * sizeof(uint64_t),
              "a sample", err);
    uint64_t end = 0;
    for (uint32_t i = 0; i < record->group_count; i++) {
        const wn_group_record *group = &segment->groups[i];
        WN_EXPECT(group->row_count >= 1 && group->row_count <= WN_MAX_ROW_GROUP_ROWS &&
                      group->deleted_count <= group->row_count && group->first_row >= end &&
                      group->first_row < record->row_count &&
                      group->row_count <= record->row_count - group->first_row &&
                      group->place < record->written_group_count && (i == 0 || group->place > group[-1].place) &&
                      (!group->deleted_count ||
                       group->deleted.extent.size_bytes >= wn_words_for_bits(group->row_count) * sizeof(uint64_t)),
                  "a row group", err);
        end = group->first_row + group->row_count;
    }
    return WINNOW_OK;
}

winnow_status wn_segment_validate(const wn_table_definition *table, const wn_segment *segment, winnow_error *err) {
    WN_TRY(validate_groups(segment, err));
    for (uint32_t i = 0; i < segment->record.attachment_count; i++) {
        const wn_attachment *attachment = &segment->attachments[i];
        WN_EXPECT(attachment->group < segment->record.group_count && attachment->column < table->column_count &&
                      attachment->kind <= WN_ATTACHED_BLOCK &&
                      (attachment->kind != WN_ATTACHED_BLOOM ||
                       (attachment->part.extent.size_bytes >= 64 && attachment->part.extent.offset % 64 == 0)),
                  "a row group", err);
    }
    for (uint32_t i = 0; i < table->column_count; i++) {
        const wn_column_record *column = &segment->columns[i];
        const wn_type type = table->columns[i].type;
        WN_EXPECT(wn_are_flags(&column->is_coded, 1) &&
                      is_block(&column->sample, type, WN_MIN(segment->record.row_count, WN_SAMPLE_ROWS)) &&
                      (!column->is_coded || wn_block_is_coded(&column->sample)) &&
                      column->dictionary_count <= (wn_type_layout(type) == WN_LAYOUT_TEXT
                                                       ? column->dictionary.extent.size_bytes / sizeof(uint32_t)
                                                       : 0),
                  "a column", err);
    }
    return WINNOW_OK;
}

winnow_status wn_manifest_validate(const wn_entry *entry, const wn_segment *segment, uint32_t column,
                                   const wn_block_record *blocks, winnow_error *err) {
    uint64_t code_count = 0;
    for (uint32_t i = 0; i < entry->contents.segment_count; i++)
        code_count += entry->contents.segments[i].columns[column].dictionary_count;
    for (uint32_t i = 0; i < segment->record.group_count; i++) {
        const wn_block_record *block = &blocks[segment->groups[i].place];
        WN_EXPECT(is_block(block, entry->table.definition.columns[column].type, segment->groups[i].row_count) &&
                      (block->form != WN_BLOCK_CODES || block->max_code < code_count) &&
                      (!segment->columns[column].is_coded || wn_block_is_coded(block)),
                  "a manifest", err);
    }
    return WINNOW_OK;
}
