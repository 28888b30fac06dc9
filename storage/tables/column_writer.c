/* The counterpart of column.c, for new segments and for columns whose blocks are replaced. */
#include "storage/tables/column_writer.h"

#include "storage/tables/column.h"
#include "storage/tables/sample.h"

winnow_status wn_column_check_not_null(const wn_table_definition *table, uint32_t column, const wn_vector *values,
                                       uint32_t count, winnow_error *err) {
    for (uint32_t batch = 0; table->columns[column].not_null && batch < wn_batch_count(count); batch++) {
        if (wn_batch_null_count(values->validity, count, batch) == 0) continue;
        return wn_fail(err, "23502", WN_NO_POSITION,
                       "null value in column \"%s\" of relation \"%s\" violates not-null constraint",
                       table->columns[column].name, table->name);
    }
    return WINNOW_OK;
}

winnow_status wn_column_start_dictionary(wn_entry *table, uint32_t column, wn_arena *arena,
                                         wn_dictionary_builder **builder, winnow_error *err) {
    *builder = NULL;
    if (wn_type_layout(table->table.definition.columns[column].type) != WN_LAYOUT_TEXT) return WINNOW_OK;
    const wn_block_source *source;
    WN_TRY(wn_column_get_source(table, column, &source, err));
    return wn_dictionary_builder_create(arena, source->dictionary, table->table.row_count,
                                        wn_column_is_coded(table, column), builder, err);
}

wn_block_encoder wn_column_encoder(const wn_entry *table, uint32_t column, wn_dictionary_builder *dictionary,
                                   wn_arena *scratch, wn_buffer *out, wn_sketch *sketch) {
    const wn_table_definition *definition = &table->table.definition;
    return (wn_block_encoder){.medium = table->home->medium,
                              .scratch = scratch,
                              .out = out,
                              .column = &definition->columns[column],
                              .zstd_blocks = definition->zstd_blocks,
                              .dictionary = dictionary,
                              .sketch = sketch};
}

uint32_t wn_column_first_code(const wn_entry *table, uint32_t segment, uint32_t column) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < segment; i++) count += table->contents.segments[i].columns[column].dictionary_count;
    return count;
}

static winnow_status append_sample(wn_block_encoder encoder, const wn_column_contents *contents,
                                   wn_column_record *record, winnow_error *err) {
    if (wn_segment_is_own_sample(contents->segment)) {
        record->sample = contents->blocks[0];
        return WINNOW_OK;
    }
    wn_sketch unused = {0};
    encoder.sketch = &unused;
    /* A complete dictionary always codes texts that it already has. */
    if (encoder.dictionary && record->is_coded) encoder.dictionary->is_complete = true;
    else encoder.dictionary = NULL;
    const uint32_t row_count = (uint32_t)WN_MIN(contents->segment->row_count, WN_SAMPLE_ROWS);
    WN_TRY(wn_block_encode(&encoder, &contents->sample, row_count, &record->sample, err));
    WN_ASSERT(!record->is_coded || wn_block_is_coded(&record->sample));
    return WINNOW_OK;
}

static winnow_status append_dictionary(const wn_block_encoder *encoder, uint32_t first_code, wn_column_record *record,
                                       winnow_error *err) {
    const wn_dictionary_builder *builder = encoder->dictionary;
    if (!builder || builder->set.texts.count == first_code) return WINNOW_OK;
    const wn_text *texts = builder->set.texts.items + first_code;
    const uint32_t count = record->dictionary_count = builder->set.texts.count - first_code;
    const size_t start = encoder->out->size_bytes;
    uint32_t *ends;
    WN_TRY_ALLOC(ends, wn_buffer_extend(encoder->out, count * sizeof *ends), err);
    uint32_t end = 0;
    for (uint32_t i = 0; i < count; i++) ends[i] = end += (uint32_t)texts[i].size;
    char *next;
    WN_TRY_ALLOC(next, wn_buffer_extend(encoder->out, end), err);
    for (uint32_t i = 0; i < count; i++) next = mempcpy(next, texts[i].data, texts[i].size);
    record->dictionary = wn_medium_seal(encoder->medium, encoder->out, start);
    return WINNOW_OK;
}

winnow_status wn_column_append(wn_block_encoder encoder, const wn_column_contents *contents, wn_column_record *record,
                               winnow_error *err) {
    const uint32_t place_count = contents->segment->written_group_count;
    const size_t start = encoder.out->size_bytes;
    memset(record, 0, sizeof *record);
    /* Groups that were deleted whole count, since the sample may still have their values. */
    record->is_coded = true;
    for (uint32_t i = 0; i < place_count; i++) record->is_coded &= wn_block_is_coded(&contents->blocks[i]);
    WN_TRY(WN_BUFFER_APPEND(encoder.out, contents->blocks, place_count, err));
    WN_TRY(wn_sketch_append(encoder.out, contents->sketch, err));
    record->manifest = wn_medium_seal(encoder.medium, encoder.out, start);
    WN_TRY(append_sample(encoder, contents, record, err));
    return append_dictionary(&encoder, contents->first_code, record, err);
}
