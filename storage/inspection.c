/* What a table's metadata says of its row groups and columns. */
#include "storage/layout.h"

#include "core/order.h"
#include "storage/blocks/stream.h"
#include "storage/synopsis_key.h"
#include "storage/tables/entry.h"

#include <math.h>

enum { TRIED_VALUES = 256, MAX_ENCODINGS = 64, MAX_ENCODING_BYTES = 48 };

uint64_t wn_row_group_live_rows(const wn_table *table, uint32_t group) {
    const wn_segment *segment = wn_entry_segment_of(table->storage, group);
    return table->row_group_rows[group] - segment->groups[group - segment->first_group].deleted_count;
}

void wn_row_groups_measure(const wn_table *table, uint64_t *sizes_bytes) {
    const wn_table_contents *contents = &table->storage->contents;
    for (uint32_t number = 0; number < contents->segment_count; number++) {
        const wn_segment *segment = &contents->segments[number];
        uint64_t *sizes = sizes_bytes + segment->first_group;
        for (uint32_t i = 0; i < segment->record.group_count; i++) sizes[i] = segment->groups[i].extent.size_bytes;
        for (uint32_t i = 0; i < segment->record.attachment_count; i++) {
            const wn_attachment *attachment = &segment->attachments[i];
            if (attachment->kind == WN_ATTACHED_BLOCK) sizes[attachment->group] += attachment->part.extent.size_bytes;
        }
    }
}

uint32_t wn_table_last_segment(const wn_table *table) {
    const wn_table_contents *contents = &table->storage->contents;
    return contents->segment_count ? contents->segments[contents->segment_count - 1].first_group : 0;
}

/* With NULL as the largest key. */
static wn_range bounds_of(const wn_table_column *column, uint32_t group) {
    const wn_block_record *block = column->blocks[group].storage->record;
    return (wn_range){block->range.min, block->null_count ? WN_INT128_MAX : block->range.max};
}

/* A later key counts only where both blocks have the same one value of all before it. */
static winnow_status follows(const wn_table *table, uint32_t group, bool *in_order, winnow_error *err) {
    const wn_table_layout *layout = &table->definition.layout;
    for (const wn_index_key *key = layout->sort_keys; key < layout->sort_keys + layout->sort_key_count; key++) {
        const wn_table_column *column;
        WN_TRY(wn_table_get_column(table, key->column, &column, err));
        const wn_range lower = bounds_of(column, key->descending ? group : group - 1);
        const wn_range upper = bounds_of(column, key->descending ? group - 1 : group);
        *in_order = lower.max <= upper.min;
        if (!*in_order || lower.min != upper.max) break;
    }
    return WINNOW_OK;
}

winnow_status wn_table_bounds_are_in_order(const wn_table *table, uint32_t first_group, bool *in_order,
                                           winnow_error *err) {
    const uint32_t *partitions = table->row_group_partitions;
    *in_order = true;
    for (uint32_t group = first_group + 1; *in_order && group < table->row_group_count; group++) {
        if (!partitions || partitions[group - 1] == partitions[group]) WN_TRY(follows(table, group, in_order, err));
        else *in_order = partitions[group - 1] < partitions[group];
    }
    return WINNOW_OK;
}

typedef struct {
    char name[MAX_ENCODING_BYTES];
    uint32_t block_count;
} encoding_use;

static void name_encoding(const wn_block_record *block, char *name) {
    static const char *const forms[] = {
        [WN_BLOCK_NULLS] = "nulls",           [WN_BLOCK_WORDS] = "",       [WN_BLOCK_WORD_PAIRS] = "word pairs",
        [WN_BLOCK_SCALED_FLOATS] = "scaled ", [WN_BLOCK_CODES] = "coded ", [WN_BLOCK_TEXT] = "zstd text"};
    static const char *const streams[] = {[WN_STREAM_PACKED] = "packed",
                                          [WN_STREAM_RUNS] = "runs",
                                          [WN_STREAM_DELTA] = "delta",
                                          [WN_STREAM_DICTIONARY] = "dictionary"};
    const bool has_one_stream =
        block->form == WN_BLOCK_WORDS || block->form == WN_BLOCK_SCALED_FLOATS || block->form == WN_BLOCK_CODES;
    name = stpcpy(name, forms[block->form]);
    if (has_one_stream) name = stpcpy(name, streams[block->stream_kind]);
    if (block->wrapped_bytes) stpcpy(name, " in zstd");
}

static winnow_status list_encodings(wn_arena *arena, const wn_table_column *column, uint32_t block_count,
                                    const char **list, winnow_error *err) {
    encoding_use uses[MAX_ENCODINGS];
    uint32_t count = 0;
    for (uint32_t group = 0; group < block_count; group++) {
        uses[count].block_count = 0;
        name_encoding(column->blocks[group].storage->record, uses[count].name);
        uint32_t place = 0;
        while (strcmp(uses[place].name, uses[count].name) != 0) place++;
        count += place == count;
        uses[place].block_count++;
        for (; place > 0 && uses[place - 1].block_count < uses[place].block_count; place--) {
            const encoding_use rarer = uses[place - 1];
            uses[place - 1] = uses[place];
            uses[place] = rarer;
        }
    }
    for (uint32_t i = 0; i < count; i++)
        WN_TRY_ALLOC(*list, wn_arena_printf(arena, "%s%s%s", i ? *list : "", i ? ", " : "", uses[i].name), err);
    return WINNOW_OK;
}

/* Blocks of a single value overlap nothing that sorting could part them from, but equal prefixes of text may. */
static void measure_clustering(const wn_table *table, const wn_table_column *column, const wn_vector *sample,
                               wn_column_report *report) {
    const uint32_t sample_rows = (uint32_t)WN_MIN(table->row_count, WN_SAMPLE_ROWS);
    const bool has_prefixes = sample->layout == WN_LAYOUT_TEXT;
    double tried = 0;
    double admitting = 0;
    double needless = 0;
    for (uint32_t row = 0; row < sample_rows; row += sample_rows / TRIED_VALUES + 1) {
        if (wn_vector_is_null(sample, row)) continue;
        const wn_value value = wn_array_get(sample->layout, sample->values, row);
        const wn_int128 key = wn_synopsis_key(sample->layout, value);
        uint32_t inner = 0;
        uint32_t at_edge = 0;
        for (uint32_t group = 0; group < table->row_group_count; group++) {
            const wn_range range = column->blocks[group].synopsis.range;
            if (key < range.min || key > range.max) continue;
            admitting++;
            if (range.min == range.max) inner += has_prefixes;
            else if (key == range.min || key == range.max) at_edge++;
            else inner++;
        }
        /* In sorted rows a value is inside one block, or at the edges of two. */
        const uint32_t unavoidable = inner ? 1 : WN_MIN(at_edge, table->row_group_count > 2 ? 2U : 1U);
        needless += (double)(inner + at_edge - unavoidable) / WN_MAX(table->row_group_count - unavoidable, 1U);
        tried++;
    }
    report->blocks_per_value = tried > 0 ? admitting / tried : NAN;
    report->clustering = tried > 0 ? 1 - needless / tried : NAN;
}

winnow_status wn_table_report_column(wn_arena *arena, const wn_table *table, uint32_t column, wn_column_report *report,
                                     winnow_error *err) {
    const wn_table_column *data;
    const wn_vector *sample;
    WN_TRY(wn_table_get_column(table, column, &data, err));
    WN_TRY(wn_table_get_sample(table, column, &sample, err));
    *report = (wn_column_report){0};
    for (uint32_t group = 0; group < table->row_group_count; group++)
        report->size_bytes += data->blocks[group].size_bytes;
    const wn_table_contents *contents = &table->storage->contents;
    for (const wn_segment *segment = contents->segments; segment < contents->segments + contents->segment_count;
         segment++) {
        report->size_bytes += segment->columns[column].dictionary.extent.size_bytes;
        for (uint32_t i = 0; i < segment->record.attachment_count; i++) {
            const wn_attachment *bloom = &segment->attachments[i];
            if (bloom->kind == WN_ATTACHED_BLOOM && bloom->column == column)
                report->bloom_bytes += bloom->part.extent.size_bytes;
        }
    }
    measure_clustering(table, data, sample, report);
    return list_encodings(arena, data, table->row_group_count, &report->encodings, err);
}
