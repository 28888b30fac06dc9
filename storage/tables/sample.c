/* Drawing samples. */
#include "storage/tables/sample.h"

#include "core/order.h"
#include "core/settings.h"
#include "core/values/utf8.h"
#include "storage/blocks/dictionary.h"

void wn_sample_choose(uint64_t seed, uint32_t row_count, uint32_t count, uint32_t *rows) {
    WN_ASSERT(count <= row_count && row_count <= WN_MAX_ROW_GROUP_ROWS);
    uint64_t chosen[WN_MAX_ROW_GROUP_ROWS / 64];
    memset(chosen, 0, wn_words_for_bits(row_count) * sizeof *chosen);
    uint64_t draw = wn_hash_integer((int64_t)seed);
    for (uint32_t found = 0; found < count; draw++) {
        const uint32_t row = (uint32_t)((wn_hash_integer((int64_t)draw) >> 32) * row_count >> 32);
        if (wn_bit_get(chosen, row)) continue;
        wn_bit_set(chosen, row);
        rows[found++] = row;
    }
}

winnow_status wn_sample_keep(wn_arena *arena, const wn_vector *vector, uint32_t row, wn_datum *kept,
                             winnow_error *err) {
    *kept = wn_vector_get(vector, row);
    if (kept->is_null || vector->layout != WN_LAYOUT_TEXT) return WINNOW_OK;
    return wn_text_copy(arena, wn_utf8_cut(kept->value.text, WN_DICTIONARY_MAX_TEXT_BYTES), &kept->value.text, err);
}

winnow_status wn_sample_start(wn_sample_builder *sample, wn_arena *arena, wn_type type, uint64_t total_rows,
                              winnow_error *err) {
    *sample = (wn_sample_builder){arena, type, total_rows};
    return wn_vector_create(arena, type, WN_MIN(total_rows, WN_SAMPLE_ROWS), &sample->vector, err);
}

/* Rounding the running total makes the shares add up exactly. */
static uint32_t take_share(wn_sample_builder *sample, uint64_t row_count) {
    if (row_count == 0) return 0;
    sample->covered_rows += row_count;
    const uint64_t size = WN_MIN(sample->total_rows, WN_SAMPLE_ROWS);
    return (uint32_t)(size * sample->covered_rows / sample->total_rows) - sample->count;
}

void wn_sample_add_values(wn_sample_builder *sample, const wn_datum *values, uint64_t row_count) {
    const uint32_t share = take_share(sample, row_count);
    for (uint32_t i = 0; i < share; i++) wn_vector_set(&sample->vector, sample->count++, values[i]);
}

void wn_sample_add_chosen_numbers(wn_sample_builder *sample, uint64_t seed, uint32_t row_count) {
    const uint64_t first_row = sample->covered_rows;
    const uint32_t share = take_share(sample, row_count);
    uint32_t rows[WN_SAMPLE_ROWS];
    wn_sample_choose(seed, row_count, share, rows);
    for (uint32_t i = 0; i < share; i++)
        wn_vector_set(&sample->vector, sample->count++, (wn_datum){{first_row + rows[i]}});
}

winnow_status wn_sample_read_numbers(wn_medium *medium, const char *table_name, const wn_segment *segment,
                                     const uint64_t **numbers, winnow_error *err) {
    const wn_segment_record *record = &segment->record;
    const uint8_t *bytes = NULL;
    if (!wn_segment_is_own_sample(record)) {
        WN_TRY(wn_medium_read(medium, record->extent.offset, record->sample_rows, &bytes, err,
                              "the sample of table \"%s\"", table_name));
    }
    *numbers = (const uint64_t *)bytes;
    return WINNOW_OK;
}

winnow_status wn_sample_load(wn_arena *arena, const wn_block_source *source, const wn_segment *segment, uint32_t column,
                             wn_type type, wn_vector *values, winnow_error *err) {
    const wn_block_record *block = &segment->columns[column].sample;
    uint64_t offset = wn_segment_column_extent(segment, column).offset;
    if (wn_segment_is_own_sample(&segment->record)) wn_segment_locate_blocks(segment, column, &offset);
    WN_TRY(wn_vector_create(arena, type, block->row_count, values, err));
    return wn_block_load(arena, source, block, offset, values, 0, err);
}

/* Some rows of a segment's sample. */
typedef struct {
    uint32_t positions[WN_SAMPLE_ROWS];
    uint32_t count;
    const uint64_t *numbers; /* In the segment, for each position. NULL when they are the positions. */
} segment_draw;

/* Takes the segment's share from the live rows of its sample. If too few are left, they are taken more than once. */
static winnow_status draw_rows(wn_sample_builder *sample, wn_medium *medium, const char *table_name,
                               const wn_segment *segment, segment_draw *draw, winnow_error *err) {
    const wn_segment_record *record = &segment->record;
    WN_TRY(wn_sample_read_numbers(medium, table_name, segment, &draw->numbers, err));
    draw->count = take_share(sample, record->row_count - segment->deleted_count);
    uint32_t live[WN_SAMPLE_ROWS] = {0};
    uint32_t row_count = 0;
    for (uint32_t position = 0; position < WN_MIN(record->row_count, WN_SAMPLE_ROWS); position++) {
        const uint64_t row = segment->first_row + (draw->numbers ? draw->numbers[position] : position);
        uint64_t id;
        if (!segment->deleted_count || wn_row_map_find(segment->rows, row, &id)) live[row_count++] = position;
    }
    const bool chooses = draw->count < row_count;
    if (chooses) wn_sample_choose(sample->covered_rows, row_count, draw->count, draw->positions);
    for (uint32_t i = 0; i < draw->count; i++)
        draw->positions[i] = live[chooses ? draw->positions[i] : i * row_count / draw->count];
    return WINNOW_OK;
}

winnow_status wn_sample_add_row_numbers(wn_sample_builder *sample, const wn_entry *table, const wn_segment *segment,
                                        winnow_error *err) {
    const uint64_t first_row = sample->covered_rows;
    segment_draw draw;
    WN_TRY(draw_rows(sample, table->home->medium, table->name, segment, &draw, err));
    for (uint32_t i = 0; i < draw.count; i++) {
        const uint64_t row = first_row + (draw.numbers ? draw.numbers[draw.positions[i]] : draw.positions[i]);
        wn_vector_set(&sample->vector, sample->count++, (wn_datum){{row}});
    }
    return WINNOW_OK;
}

static winnow_status add_drawn(wn_sample_builder *sample, wn_arena *scratch, const wn_block_source *source,
                               const wn_segment *segment, uint32_t column, const segment_draw *draw,
                               winnow_error *err) {
    wn_vector all;
    WN_TRY(wn_sample_load(scratch, source, segment, column, sample->type, &all, err));
    for (uint32_t i = 0; i < draw->count; i++) {
        wn_datum kept;
        WN_TRY(wn_sample_keep(sample->arena, &all, draw->positions[i], &kept, err));
        wn_vector_set(&sample->vector, sample->count++, kept);
    }
    return WINNOW_OK;
}

winnow_status wn_sample_add_segment(wn_sample_builder *sample, const wn_block_source *source, const wn_segment *segment,
                                    uint32_t column, winnow_error *err) {
    segment_draw draw;
    WN_TRY(draw_rows(sample, source->medium, source->table_name, segment, &draw, err));
    if (draw.count == 0) return WINNOW_OK;
    wn_arena *scratch;
    WN_TRY(wn_arena_create(wn_arena_memory(sample->arena), &scratch, err));
    const winnow_status status = add_drawn(sample, scratch, source, segment, column, &draw, err);
    wn_arena_destroy(scratch);
    return status;
}
