/* Columns come first, so that the rest may decode them as any query would. */
#include "storage/audit.h"

#include "core/admit.h"
#include "core/bits.h"
#include "core/interrupt.h"
#include "core/order.h"
#include "storage/index/key.h"
#include "storage/tables/column.h"
#include "storage/tables/sample.h"

typedef struct {
    wn_entry *table;
    wn_arena *arena, *scratch; /* For a column or an index, and for a block or a page. */
    winnow_error *err;
} auditor;

static winnow_status contradict(const auditor *self, const char *kind, const char *name) {
    return wn_fail(self->err, "XX001", WN_NO_POSITION,
                   "the database file is damaged: %s \"%s\" of table \"%s\" contradicts its records", kind, name,
                   self->table->name);
}

static bool is_within(wn_range range, wn_int128 key) { return range.min <= key && key <= range.max; }

static bool has_true_facts(const wn_block_source *source, const wn_block_record *block, const wn_range *batch_ranges,
                           const wn_vector *values) {
    uint32_t null_count = 0;
    wn_range found = WN_EMPTY_RANGE;
    wn_int128 previous = 0;
    for (uint32_t row = 0; row < block->row_count; row++) {
        const wn_value value = wn_array_get(values->layout, values->values, row);
        const bool is_null = wn_vector_is_null(values, row);
        null_count += is_null;
        if (is_null && block->form == WN_BLOCK_TEXT) continue;
        wn_int128 key =
            block->form == WN_BLOCK_TEXT ? wn_text_prefix_key(value.text) : wn_order_key(values->layout, value);
        if (block->is_clustered && !is_null && !is_within(batch_ranges[row / WN_BATCH_ROWS], key)) return false;
        if (block->form == WN_BLOCK_CODES) {
            if (!is_within((wn_range){block->min_code, WN_MIN(block->max_code, (int64_t)source->dictionary.count - 1)},
                           key) ||
                !wn_bit_get(block->codes, (uint32_t)key % 256))
                return false;
            key = wn_text_prefix_key(source->dictionary.entries[key]);
        }
        if (row > 0 && ((block->is_sorted && key < previous) || (block->is_strictly_sorted && key <= previous)))
            return false;
        found = wn_range_hull(found, (wn_range){key, key});
        previous = key;
    }
    return null_count == block->null_count && found.min == block->range.min && found.max == block->range.max &&
           !(null_count && (block->is_sorted || block->is_strictly_sorted));
}

static winnow_status audit_block(const auditor *self, const wn_block_source *source, const wn_block_record *block,
                                 uint64_t offset) {
    if (block->form == WN_BLOCK_NULLS) return WINNOW_OK;
    const wn_column_definition *column = source->column;
    const bool is_narrow = block->form == WN_BLOCK_CODES || wn_type_layout(column->type) == WN_LAYOUT_I32;
    wn_range batch_ranges[WN_MAX_ROW_GROUP_ROWS / WN_BATCH_ROWS];
    wn_vector values;
    wn_arena_reset(self->scratch);
    WN_TRY(wn_check_interrupt(self->err));
    WN_TRY(wn_block_check_streams(source, block, offset, batch_ranges, self->err));
    WN_TRY(wn_vector_create(self->scratch, is_narrow ? WN_TYPE(WINNOW_BIGINT) : column->type, block->row_count, &values,
                            self->err));
    WN_TRY(wn_block_load(self->scratch, source, block, offset, &values, 0, self->err));
    const bool is_true = has_true_facts(source, block, batch_ranges, &values) &&
                         (is_narrow || wn_admit_values(column->name, column->type, &values, 0, block->row_count,
                                                       self->err) == WINNOW_OK);
    return is_true ? WINNOW_OK : contradict(self, "column", column->name);
}

static winnow_status audit_column(const auditor *self, uint32_t column) {
    const wn_table_contents *contents = &self->table->contents;
    const wn_block_source *source;
    WN_TRY(wn_column_get_source(self->table, column, &source, self->err));
    const wn_column_definition *definition = source->column;
    for (uint32_t code = 0; code < source->dictionary.count; code++) {
        wn_text entry = source->dictionary.entries[code];
        if (wn_admit_values(definition->name, definition->type, &(wn_vector){WN_LAYOUT_TEXT, &entry}, 0, 1,
                            self->err) != WINNOW_OK)
            return contradict(self, "column", definition->name);
    }
    for (const wn_segment *segment = contents->segments; segment < contents->segments + contents->segment_count;
         segment++) {
        const wn_block_record *blocks;
        uint64_t *offsets;
        WN_TRY(wn_column_read_manifest(self->table, segment, column, self->arena, &blocks, NULL, self->err));
        WN_NEW(offsets, segment->record.group_count + 1, self->arena, self->err);
        wn_segment_locate_blocks(segment, column, offsets);
        for (uint32_t i = 0; i < segment->record.group_count; i++) {
            WN_TRY(audit_block(self, source, &blocks[i], offsets[i]));
            if (definition->not_null && blocks[i].null_count > segment->groups[i].deleted_count)
                return contradict(self, "column", definition->name);
        }
        const uint64_t offset =
            wn_segment_is_own_sample(&segment->record) ? offsets[0] : wn_segment_column_extent(segment, column).offset;
        if (segment->record.group_count) WN_TRY(audit_block(self, source, &segment->columns[column].sample, offset));
    }
    return WINNOW_OK;
}

static uint64_t hash_entry(wn_text key, uint64_t row, bool has_null) {
    return wn_hash_integer((int64_t)(wn_hash_text(key) + 2 * row + has_null));
}

static winnow_status hash_rows(const auditor *self, const wn_index_definition *index, const wn_segment *segment,
                               uint32_t group, uint64_t *sum) {
    wn_vector *vectors;
    wn_datum *values;
    uint32_t *live;
    wn_key_buffer buffer = {0};
    wn_arena_reset(self->scratch);
    WN_NEW(vectors, index->key_count, self->scratch, self->err);
    WN_NEW(values, index->key_count, self->scratch, self->err);
    WN_NEW_RAW(live, segment->groups[group].row_count, self->scratch, self->err);
    for (uint32_t i = 0; i < index->key_count; i++)
        WN_TRY(wn_column_load_group(self->table, segment, index->keys[i].column, group, self->scratch, &vectors[i],
                                    self->err));
    for (uint32_t left = wn_segment_live_rows(segment, group, live); left-- > 0;) {
        bool has_null = false;
        for (uint32_t i = 0; i < index->key_count; i++) {
            values[i] = wn_vector_get(&vectors[i], live[left]);
            has_null |= values[i].is_null;
        }
        wn_text key;
        WN_TRY(wn_index_key_write(self->scratch, &self->table->table.definition, index, values, index->key_count,
                                  &buffer, &key, self->err));
        *sum += hash_entry(key, segment->first_row + segment->groups[group].first_row + live[left], has_null);
    }
    return WINNOW_OK;
}

/* `last` is the key before the page's, and then its own last. */
static winnow_status hash_page(const auditor *self, const wn_index *index, const wn_page *page, wn_text *last,
                               uint64_t *sum) {
    for (uint32_t i = 0; i < page->header.count; i++) {
        if (page->suffix_ends && (page->suffix_ends[i] > page->header.suffix_bytes ||
                                  (i && page->suffix_ends[i] < page->suffix_ends[i - 1])))
            return contradict(self, "index", index->definition->name);
        const wn_index_entry entry = wn_page_entry(page, i);
        char *bytes;
        WN_TRY_ALLOC(bytes, wn_arena_alloc_bytes(self->scratch, page->header.prefix_bytes + entry.key.size), self->err);
        memcpy(mempcpy(bytes, page->prefix, page->header.prefix_bytes), entry.key.data, entry.key.size);
        const wn_text key = {bytes, page->header.prefix_bytes + entry.key.size};
        if (wn_text_compare(*last, key) > 0) return contradict(self, "index", index->definition->name);
        *last = key;
        if (wn_row_map_find(index->rows, entry.row, &(uint64_t){0})) *sum += hash_entry(key, entry.row, entry.has_null);
    }
    wn_arena_reset(self->arena);
    return wn_text_copy(self->arena, *last, last, self->err);
}

/* A run and its segment have the same keys and rows if their hashes add up alike. */
static winnow_status audit_run(const auditor *self, uint32_t number, uint32_t segment_number) {
    const wn_index index = wn_entry_index(self->table, number);
    const wn_segment *segment = &self->table->contents.segments[segment_number];
    uint64_t of_rows = 0, of_pages = 0;
    for (uint32_t i = 0; i < segment->record.group_count; i++)
        WN_TRY(hash_rows(self, index.definition, segment, i, &of_rows));
    wn_index_run run;
    wn_text last = {0};
    WN_TRY(wn_index_run_open(&index, wn_entry_run(self->table, number, segment_number), segment->first_row, &run,
                             self->err));
    for (size_t i = 0; i < run.page_count; i++) {
        wn_page page;
        wn_arena_reset(self->scratch);
        WN_TRY(wn_index_run_read_page(&index, &run, i, &page, self->err));
        WN_TRY(hash_page(self, &index, &page, &last, &of_pages));
    }
    return of_rows == of_pages ? WINNOW_OK : contradict(self, "index", index.definition->name);
}

static bool is_referenced_in(const wn_constraint *key, const wn_entry *entry) {
    if (!entry->visible.table || strcmp(entry->name, key->referenced_table) != 0) return false;
    for (uint32_t i = 0; i < key->column_count; i++) {
        if (key->referenced_columns[i] >= entry->table.definition.column_count) return false;
    }
    return true;
}

static winnow_status audit_records(const auditor *self, wn_entries entries) {
    const wn_entry *table = self->table;
    for (uint32_t i = 0; i < table->table.definition.constraint_count; i++) {
        const wn_constraint *constraint = &table->table.definition.constraints[i];
        bool is_found = constraint->kind != WN_CONSTRAINT_FOREIGN_KEY;
        for (uint32_t other = 0; !is_found && other < entries.count; other++)
            is_found = is_referenced_in(constraint, entries.items[other]);
        if (!is_found) return contradict(self, "constraint", constraint->name);
    }
    for (uint32_t i = 0; i < table->contents.segment_count; i++) {
        const wn_segment *segment = &table->contents.segments[i];
        for (uint32_t group = 0; group < segment->record.group_count; group++) {
            const wn_group_record *record = &segment->groups[group];
            const uint64_t *deleted = table->rows.deleted[segment->first_group + group];
            const size_t padded_rows = wn_round_up(record->row_count, 64);
            WN_EXPECT(!deleted || (wn_bits_count_clear(deleted, record->row_count) ==
                                       record->row_count - record->deleted_count &&
                                   wn_bits_count_clear(deleted, padded_rows) == padded_rows - record->deleted_count),
                      "a list of deleted rows", self->err);
        }
    }
    return WINNOW_OK;
}

winnow_status wn_table_audit(wn_entry *table, wn_entries entries, wn_arena *scratch, winnow_error *err) {
    auditor self = {table, .err = err};
    wn_arena_reset(scratch);
    WN_TRY(wn_arena_create_child(scratch, &self.arena, err));
    WN_TRY(wn_arena_create_child(scratch, &self.scratch, err));
    WN_TRY(audit_records(&self, entries));
    for (uint32_t i = 0; i < table->table.definition.column_count; i++) {
        wn_arena_reset(self.arena);
        WN_TRY(audit_column(&self, i));
    }
    for (uint32_t i = 0; i < table->contents.index_count; i++) {
        for (uint32_t segment = 0; segment < table->contents.segment_count; segment++)
            WN_TRY(audit_run(&self, i, segment));
    }
    return WINNOW_OK;
}
