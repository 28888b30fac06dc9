/* Puts a column together from its segments' manifests, when a version of its table is first asked for it. */
#include "storage/tables/column.h"

#include "storage/table_backend.h"
#include "storage/tables/blooms.h"
#include "storage/tables/sample.h"
#include "storage/tables/validate.h"

#include <math.h>

static const wn_range EMPTY_RANGE = {1, 0};

static winnow_status read_column_part(const wn_entry *entry, const wn_segment *segment, uint32_t column, wn_part part,
                                      const char *what, const uint8_t **bytes, winnow_error *err) {
    return wn_medium_read(entry->home->medium, wn_segment_column_extent(segment, column).offset, part, bytes, err,
                          "the %s of column \"%s\" of table \"%s\"", what, entry->table.definition.columns[column].name,
                          entry->name);
}

winnow_status wn_column_read_places(const wn_entry *entry, const wn_segment *segment, uint32_t column, wn_arena *arena,
                                    const wn_block_record **blocks, wn_sketch *sketch, winnow_error *err) {
    const wn_part part = segment->columns[column].manifest;
    const uint32_t written_count = segment->record.written_group_count;
    if (part.extent.size_bytes == 0) {
        wn_block_record *nulls;
        WN_NEW(nulls, written_count, arena, err);
        for (uint32_t i = 0; i < segment->record.group_count; i++)
            nulls[segment->groups[i].place] = wn_null_block(segment->groups[i].row_count);
        *blocks = nulls;
        return WINNOW_OK;
    }
    const uint8_t *bytes;
    WN_TRY(read_column_part(entry, segment, column, part, "manifest", &bytes, err));
    wn_sections sections = wn_part_sections(part, bytes);
    WN_TAKE(*blocks, written_count, &sections, err);
    WN_TRY(wn_manifest_validate(entry, segment, column, *blocks, err));
    if (sketch) wn_sketch_merge_stored(sketch, sections.at, sections.left_bytes);
    return WINNOW_OK;
}

winnow_status wn_column_read_manifest(const wn_entry *entry, const wn_segment *segment, uint32_t column,
                                      wn_arena *arena, const wn_block_record **blocks, wn_sketch *sketch,
                                      winnow_error *err) {
    WN_TRY(wn_column_read_places(entry, segment, column, arena, blocks, sketch, err));
    if (segment->record.written_group_count == segment->record.group_count) return WINNOW_OK;
    wn_block_record *left;
    WN_NEW_RAW(left, segment->record.group_count, arena, err);
    for (uint32_t i = 0; i < segment->record.group_count; i++) left[i] = (*blocks)[segment->groups[i].place];
    *blocks = left;
    return WINNOW_OK;
}

bool wn_column_is_coded(const wn_entry *entry, uint32_t column) {
    bool is_coded = true;
    for (uint32_t i = 0; i < entry->contents.segment_count; i++) {
        is_coded &= entry->contents.segments[i].columns[column].is_coded;
    }
    return is_coded;
}

static winnow_status load_dictionary(wn_entry *entry, uint32_t column, wn_dictionary *dictionary, winnow_error *err) {
    const wn_segment *segments = entry->contents.segments;
    const wn_segment *end = segments + entry->contents.segment_count;
    for (const wn_segment *segment = segments; segment < end; segment++) {
        dictionary->count += segment->columns[column].dictionary_count;
    }
    wn_text *next;
    WN_NEW_RAW(next, dictionary->count, entry->arena, err);
    dictionary->entries = next;
    for (const wn_segment *segment = segments; segment < end; segment++) {
        const wn_column_record *record = &segment->columns[column];
        if (record->dictionary_count == 0) continue;
        const uint8_t *bytes;
        WN_TRY(read_column_part(entry, segment, column, record->dictionary, "dictionary", &bytes, err));
        wn_sections sections = wn_part_sections(record->dictionary, bytes);
        const uint32_t *ends;
        WN_TAKE(ends, record->dictionary_count, &sections, err);
        for (uint32_t i = 0, start = 0; i < record->dictionary_count; start = ends[i++]) {
            WN_EXPECT(ends[i] >= start && ends[i] <= sections.left_bytes, "a dictionary", err);
            *next++ = (wn_text){(const char *)sections.at + start, ends[i] - start};
        }
    }
    return WINNOW_OK;
}

static winnow_status load_source(wn_entry *entry, uint32_t column, winnow_error *err) {
    if (entry->columns[column].source) return WINNOW_OK;
    wn_block_source *source;
    WN_NEW(source, 1, entry->arena, err);
    *source = (wn_block_source){entry->home->medium, entry->home->cache, wn_entry_cache_owner(entry), entry->name,
                                &entry->table.definition.columns[column]};
    WN_TRY(load_dictionary(entry, column, &source->dictionary, err));
    entry->columns[column].source = source;
    return WINNOW_OK;
}

/* Codes mean nothing to those who have no dictionary, so then a coded block shows its prefix keys. */
static wn_block describe_block(wn_block_storage *storage, bool coded) {
    const wn_block_record *record = storage->record;
    wn_block block = {{record->row_count, record->null_count, record->range, coded, coded ? record->codes : NULL},
                      record->is_clustered && (coded || record->form != WN_BLOCK_CODES),
                      (uint32_t)record->part.extent.size_bytes,
                      storage};
    if (coded && record->form == WN_BLOCK_CODES) block.synopsis.range = (wn_range){record->min_code, record->max_code};
    return block;
}

/* The column's facts so far take in one more block. */
static void add_facts(wn_table_column *column, const wn_block *block, bool is_first) {
    const wn_block_record *record = block->storage->record;
    const wn_range range = block->synopsis.range;
    column->null_count += record->null_count;
    column->is_sorted &= record->is_sorted && (is_first || column->range.max <= range.min);
    column->is_strictly_sorted &= record->is_strictly_sorted && (is_first || column->range.max < range.min);
    column->range = wn_range_hull(column->range, range);
}

static double estimate_distinct(const wn_table_column *column, wn_layout layout, const wn_entry *entry,
                                const wn_sketch *sketch) {
    uint64_t stored_count = -column->null_count;
    for (uint32_t group = 0; group < entry->table.row_group_count; group++)
        stored_count += entry->table.row_group_rows[group];
    const double value_count = (double)WN_MIN(stored_count, entry->table.row_count);
    if (column->is_strictly_sorted || value_count == 0) return value_count;
    if (column->dictionary) return fmin(column->dictionary->count, value_count);
    const double estimate = fmin(round(wn_sketch_estimate(sketch)), value_count);
    if (layout == WN_LAYOUT_TEXT) return estimate;
    return fmin(estimate, (double)((wn_uint128)column->range.max - (wn_uint128)column->range.min) + 1);
}

static winnow_status load_column(wn_entry *entry, uint32_t index, winnow_error *err) {
    wn_column_state *state = &entry->columns[index];
    if (state->column) return WINNOW_OK;
    WN_TRY(load_source(entry, index, err));
    const wn_block_source *source = state->source;
    const wn_layout layout = wn_type_layout(source->column->type);
    wn_table_column *column;
    wn_block *blocks;
    wn_block_storage *storages;
    uint64_t *offsets;
    WN_NEW(column, 1, entry->arena, err);
    WN_NEW_RAW(blocks, entry->table.row_group_count, entry->arena, err);
    WN_NEW_RAW(storages, entry->table.row_group_count, entry->arena, err);
    WN_NEW_RAW(offsets, entry->table.row_group_count, entry->arena, err);
    *column = (wn_table_column){blocks, .range = WN_EMPTY_RANGE};
    column->is_sorted = column->is_strictly_sorted = layout != WN_LAYOUT_TEXT;
    if (source->dictionary.count && wn_column_is_coded(entry, index)) column->dictionary = &source->dictionary;

    wn_sketch sketch = {0};
    for (uint32_t i = 0, group = 0; i < entry->contents.segment_count; i++) {
        const wn_segment *segment = &entry->contents.segments[i];
        const wn_block_record *records;
        WN_TRY(wn_column_read_manifest(entry, segment, index, entry->arena, &records, &sketch, err));
        wn_segment_locate_blocks(segment, index, offsets);
        for (size_t local = 0; local < segment->record.group_count; local++, group++) {
            storages[group] = (wn_block_storage){&records[local], offsets[local]};
            blocks[group] = describe_block(&storages[group], column->dictionary != NULL);
            add_facts(column, &blocks[group], group == 0);
        }
    }
    WN_TRY(wn_column_attach_blooms(entry, index, blocks, err));
    if (column->range.min > column->range.max) column->range = EMPTY_RANGE;
    column->estimated_distinct = estimate_distinct(column, layout, entry, &sketch);
    state->column = column;
    return WINNOW_OK;
}

static winnow_status load_sample(wn_entry *entry, uint32_t index, winnow_error *err) {
    wn_column_state *state = &entry->columns[index];
    if (state->sample) return WINNOW_OK;
    WN_TRY(load_column(entry, index, err));
    const wn_block_source *source = state->source;
    const wn_table_column *column = state->column;
    const wn_type type = column->dictionary ? WN_TYPE(WINNOW_INTEGER) : source->column->type;
    wn_vector *vector;
    WN_NEW(vector, 1, entry->arena, err);
    wn_sample_builder sample;
    WN_TRY(wn_sample_start(&sample, entry->arena, type, entry->table.row_count, err));
    for (uint32_t i = 0; i < entry->contents.segment_count; i++) {
        WN_TRY(wn_sample_add_segment(&sample, source, &entry->contents.segments[i], index, err));
    }
    *vector = sample.vector;
    vector->dictionary = column->dictionary;
    vector->range = wn_layout_is_integer(vector->layout) ? column->range : vector->range;
    /* When no row of a segment's sample is left, one of a deleted group stands in, and the facts need not hold of it.
     */
    bool has_null = column->null_count > 0;
    for (uint32_t row = 0; row < sample.count; row++) {
        const wn_int128 value = wn_array_get(vector->layout, vector->values, row).integer;
        if (wn_vector_is_null(vector, row)) has_null = true;
        else if (wn_layout_is_integer(vector->layout))
            vector->range = wn_range_hull(vector->range, (wn_range){value, value});
    }
    if (!has_null) vector->validity = NULL;
    state->sample = vector;
    return WINNOW_OK;
}

static winnow_status load_locked(winnow_status (*load)(wn_entry *, uint32_t, winnow_error *), wn_entry *entry,
                                 uint32_t column, winnow_error *err) {
    pthread_mutex_lock(&entry->lock);
    const winnow_status status = load(entry, column, err);
    pthread_mutex_unlock(&entry->lock);
    return status;
}

winnow_status wn_column_get_source(wn_entry *entry, uint32_t column, const wn_block_source **source,
                                   winnow_error *err) {
    if (!entry->columns[column].source) WN_TRY(load_locked(load_source, entry, column, err));
    *source = entry->columns[column].source;
    return WINNOW_OK;
}

winnow_status wn_column_load_group(wn_entry *entry, const wn_segment *segment, uint32_t column, uint32_t group,
                                   wn_arena *arena, wn_vector *vector, winnow_error *err) {
    const wn_table_column *loaded;
    WN_TRY(wn_table_get_column(&entry->table, column, &loaded, err));
    const wn_block_source *source = entry->columns[column].source;
    const wn_block_storage *block = loaded->blocks[segment->first_group + group].storage;
    WN_TRY(wn_vector_create(arena, source->column->type, block->record->row_count, vector, err));
    return wn_block_load(arena, source, block->record, block->extent_offset, vector, 0, err);
}

winnow_status wn_table_get_column(const wn_table *table, uint32_t index, const wn_table_column **column,
                                  winnow_error *err) {
    WN_ASSERT(index < table->definition.column_count);
    if (table->backend) return table->backend->get_column(table, index, column, err);
    const wn_column_state *state = &table->storage->columns[index];
    if (!state->column) WN_TRY(load_locked(load_column, table->storage, index, err));
    *column = state->column;
    return WINNOW_OK;
}

winnow_status wn_table_get_sample(const wn_table *table, uint32_t index, const wn_vector **sample, winnow_error *err) {
    WN_ASSERT(index < table->definition.column_count);
    if (table->backend) return table->backend->get_sample(table, index, sample, err);
    const wn_column_state *state = &table->storage->columns[index];
    if (!state->sample) WN_TRY(load_locked(load_sample, table->storage, index, err));
    *sample = state->sample;
    return WINNOW_OK;
}

winnow_status wn_block_reader_create(wn_arena *arena, const wn_table *table, uint32_t column, wn_layout layout,
                                     wn_isa isa, wn_block_reader **reader, winnow_error *err) {
    if (table->backend) return wn_block_reader_create_foreign(arena, table, column, layout, isa, reader, err);
    const wn_table_column *loaded;
    WN_TRY(wn_table_get_column(table, column, &loaded, err));
    return wn_block_reader_create_for(arena, table->storage->columns[column].source, loaded, layout, isa, reader, err);
}
