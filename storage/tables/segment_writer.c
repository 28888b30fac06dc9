/* Joining segments copies the records of large row groups, and encodes only the small ones again. */
#include "storage/tables/segment_writer.h"

#include "storage/index/merge.h"
#include "storage/tables/blooms.h"
#include "storage/tables/column.h"
#include "storage/tables/column_writer.h"
#include "storage/tables/sample.h"

/* A group is small if this many like it fit the limits on rows and on bytes. */
enum { SMALL_SHARE = 4 };

typedef struct {
    const wn_segment_writer *writer;
    wn_task_runner runner;
    const wn_table_definition *definition;
    const wn_segment *absorbed; /* The table's last segments. */
    uint32_t absorbed_count, kept_count;
    const wn_new_group *new_groups;
    uint32_t new_count;
    WN_LIST(wn_group) groups;
    wn_segment_record record;
    wn_arena *scratch;
} segment;

winnow_status wn_segment_writer_start(wn_segment_writer *writer, wn_arena *arena, wn_entry *table, winnow_error *err) {
    const wn_table_definition *definition = &table->table.definition;
    *writer = (wn_segment_writer){table, arena};
    WN_NEW(writer->dictionaries, definition->column_count, arena, err);
    WN_NEW(writer->sketches, definition->column_count, arena, err);
    for (uint32_t column = 0; column < definition->column_count; column++)
        WN_TRY(wn_column_start_dictionary(table, column, arena, &writer->dictionaries[column], err));
    return WINNOW_OK;
}

static wn_block_encoder encoder_for(const wn_segment_writer *writer, uint32_t column, wn_arena *scratch, wn_buffer *out,
                                    wn_sketch *sketch) {
    return wn_column_encoder(writer->table, column, writer->dictionaries[column], scratch, out, sketch);
}

winnow_status wn_segment_write_group(const wn_segment_writer *writer, wn_arena *arena, const wn_relation *rows,
                                     wn_sketch *sketches, wn_group *group, winnow_error *err) {
    wn_arena *scratch;
    WN_TRY(wn_arena_create_child(arena, &scratch, err));
    WN_NEW_RAW(group->blocks, rows->vector_count, arena, err);
    WN_NEW_RAW(group->blooms, rows->vector_count, arena, err);
    group->record = (wn_group_record){.row_count = rows->row_count};
    group->replaced = NULL;
    wn_buffer out = {arena};
    if (!wn_buffer_reserve(&out, (size_t)rows->vector_count * (64 + 3 * rows->row_count))) return wn_fail_memory(err);
    for (uint32_t column = 0; column < rows->vector_count; column++) {
        const wn_vector *vector = &rows->vectors[column];
        const wn_block_encoder encoder = encoder_for(writer, column, scratch, &out, &sketches[column]);
        WN_TRY(wn_block_encode(&encoder, vector, rows->row_count, &group->blocks[column], err));
        const bool requests_bloom = wn_layout_requests_bloom(&writer->table->table.definition.layout, column);
        WN_TRY(wn_block_bloom_write(encoder.medium, scratch, vector, &group->blocks[column], requests_bloom,
                                    &group->blooms[column], err));
        group->record.flat_bytes +=
            rows->row_count * wn_layout_bytes(vector->layout) + group->blocks[column].text_bytes;
    }
    return wn_medium_write(writer->table->home->medium, &out, &group->record.extent, err);
}

/* With the dictionary as it is now, which has the entries of the new groups too. */
static winnow_status current_source(const segment *self, uint32_t column, wn_block_source *source, winnow_error *err) {
    const wn_block_source *stored;
    WN_TRY(wn_column_get_source(self->writer->table, column, &stored, err));
    *source = *stored;
    const wn_dictionary_builder *builder = self->writer->dictionaries[column];
    if (builder) source->dictionary = (wn_dictionary){builder->set.texts.items, builder->set.texts.count};
    return WINNOW_OK;
}

static winnow_status absorb(segment *self, const wn_segment *absorbed, winnow_error *err) {
    const wn_segment_writer *writer = self->writer;
    const size_t column_count = self->definition->column_count;
    const size_t group_count = absorbed->record.group_count;
    wn_block_record *blocks;
    WN_NEW_RAW(blocks, group_count * column_count, writer->arena, err);
    wn_bloom_record *blooms;
    WN_NEW(blooms, group_count * column_count, writer->arena, err);
    wn_part *replaced;
    WN_NEW(replaced, group_count * column_count, writer->arena, err);
    for (uint32_t i = 0; i < absorbed->record.attachment_count; i++) {
        const wn_attachment *attachment = &absorbed->attachments[i];
        const size_t place = attachment->group * column_count + attachment->column;
        if (attachment->kind == WN_ATTACHED_BLOCK) replaced[place] = attachment->part;
        else blooms[place] = (wn_bloom_record){attachment->part, attachment->seed};
    }
    for (uint32_t column = 0; column < column_count; column++) {
        const wn_block_record *stored;
        WN_TRY(wn_column_read_manifest(writer->table, absorbed, column, writer->arena, &stored,
                                       &writer->sketches[column], err));
        for (size_t group = 0; group < group_count; group++) blocks[group * column_count + column] = stored[group];
    }
    for (size_t group = 0; group < group_count; group++) {
        WN_PUSH(self->groups, writer->arena, err,
                (wn_group){absorbed->groups[group], blocks + group * column_count, blooms + group * column_count,
                           replaced + group * column_count});
    }
    self->record.has_dead_blocks |= absorbed->record.has_dead_blocks;
    return wn_segment_discard_metadata(writer->table->home->medium, absorbed, self->definition->column_count, err);
}

static winnow_status gather_groups(segment *self, winnow_error *err) {
    const wn_table_contents *contents = &self->writer->table->contents;
    uint64_t *row_count = &self->record.row_count;
    for (uint32_t i = 0; i < self->new_count; i++) *row_count += self->new_groups[i].group.record.row_count;
    uint32_t kept = contents->segment_count;
    for (; kept > 0; kept--) {
        const wn_segment *last = &contents->segments[kept - 1];
        if (last->deleted_count || last->record.row_count >= WN_SEGMENT_RATIO * *row_count) break;
        *row_count += last->record.row_count;
    }
    self->kept_count = kept;
    self->absorbed = contents->segments + kept;
    self->absorbed_count = contents->segment_count - kept;
    for (uint32_t i = 0; i < self->absorbed_count; i++) WN_TRY(absorb(self, &self->absorbed[i], err));
    for (uint32_t i = 0; i < self->new_count; i++) {
        WN_PUSH(self->groups, self->writer->arena, err, self->new_groups[i].group);
    }
    return WINNOW_OK;
}

static wn_part replacement_in(const wn_group *group, uint32_t column) {
    return group->replaced ? group->replaced[column] : (wn_part){0};
}

/* The first of the groups becomes all of them. */
static winnow_status merge_groups(const segment *self, wn_group *groups, uint32_t count, uint32_t row_count,
                                  winnow_error *err) {
    wn_relation rows = {.vector_count = self->definition->column_count, .row_count = row_count};
    WN_NEW(rows.vectors, rows.vector_count, self->scratch, err);
    for (uint32_t column = 0; column < rows.vector_count; column++) {
        wn_block_source source;
        WN_TRY(current_source(self, column, &source, err));
        WN_TRY(wn_vector_create(self->scratch, source.column->type, row_count, &rows.vectors[column], err));
        for (uint32_t i = 0, row = 0; i < count; row += groups[i++].record.row_count) {
            const uint64_t own_offset = replacement_in(&groups[i], column).extent.offset;
            WN_TRY(wn_block_load(self->scratch, &source, &groups[i].blocks[column],
                                 own_offset ? own_offset : groups[i].record.extent.offset, &rows.vectors[column], row,
                                 err));
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        wn_medium *medium = self->writer->table->home->medium;
        WN_TRY(wn_medium_discard(medium, groups[i].record.extent, err));
        for (uint32_t column = 0; column < rows.vector_count; column++) {
            WN_TRY(wn_medium_discard(medium, groups[i].blooms[column].part.extent, err));
            WN_TRY(wn_medium_discard(medium, replacement_in(&groups[i], column).extent, err));
        }
    }
    wn_group merged;
    WN_TRY(wn_segment_write_group(self->writer, self->scratch, &rows, self->writer->sketches, &merged, err));
    merged.record.partition = groups[0].record.partition;
    groups[0].record = merged.record;
    groups[0].replaced = NULL;
    memcpy(groups[0].blooms, merged.blooms, rows.vector_count * sizeof *merged.blooms);
    memcpy(groups[0].blocks, merged.blocks, rows.vector_count * sizeof *merged.blocks);
    wn_arena_reset(self->scratch);
    return WINNOW_OK;
}

/* How many of the groups, from the first, are small, of one partition, and fit in one. */
static uint32_t count_mergeable(const wn_group *groups, uint32_t count, uint32_t row_limit, size_t byte_limit,
                                uint32_t *row_count) {
    uint64_t flat_bytes = 0;
    *row_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const wn_group_record *group = &groups[i].record;
        flat_bytes += group->flat_bytes;
        const bool is_small =
            group->row_count * SMALL_SHARE <= row_limit && group->flat_bytes * SMALL_SHARE <= byte_limit;
        if (group->partition != groups->record.partition) return i;
        if (!is_small || *row_count + group->row_count > row_limit || flat_bytes > byte_limit) return i;
        *row_count += group->row_count;
    }
    return count;
}

static winnow_status merge_small_groups(segment *self, uint32_t row_limit, winnow_error *err) {
    const size_t byte_limit = wn_most_group_bytes(self->writer->table);
    wn_group *groups = self->groups.items;
    uint32_t kept = 0;
    for (uint32_t first = 0; first < self->groups.count;) {
        uint32_t row_count;
        const uint32_t count =
            count_mergeable(groups + first, self->groups.count - first, row_limit, byte_limit, &row_count);
        if (count > 1) WN_TRY(merge_groups(self, groups + first, count, row_count, err));
        groups[kept++] = groups[first];
        first += WN_MAX(count, 1);
    }
    self->record.written_group_count = self->record.group_count = self->groups.count = kept;
    return WINNOW_OK;
}

static winnow_status draw_sample(const segment *self, uint32_t column, wn_vector *values, winnow_error *err) {
    wn_block_source source;
    WN_TRY(current_source(self, column, &source, err));
    wn_sample_builder sample;
    WN_TRY(wn_sample_start(&sample, self->scratch, source.column->type, self->record.row_count, err));
    for (uint32_t i = 0; i < self->absorbed_count; i++) {
        WN_TRY(wn_sample_add_segment(&sample, &source, &self->absorbed[i], column, err));
    }
    for (const wn_new_group *added = self->new_groups; added < self->new_groups + self->new_count; added++) {
        wn_sample_add_values(&sample, added->sample + (size_t)column * added->sample_count,
                             added->group.record.row_count);
    }
    *values = sample.vector;
    return WINNOW_OK;
}

static winnow_status append_column(const segment *self, uint32_t column, wn_buffer *out, wn_column_record *record,
                                   winnow_error *err) {
    wn_block_record *blocks;
    WN_NEW_RAW(blocks, self->groups.count, self->scratch, err);
    for (uint32_t i = 0; i < self->groups.count; i++) blocks[i] = self->groups.items[i].blocks[column];
    wn_column_contents contents = {&self->record, blocks, &self->writer->sketches[column],
                                   wn_column_first_code(self->writer->table, self->kept_count, column)};
    if (!wn_segment_is_own_sample(&self->record)) WN_TRY(draw_sample(self, column, &contents.sample, err));
    return wn_column_append(encoder_for(self->writer, column, self->scratch, out, NULL), &contents, record, err);
}

static winnow_status append_sample_rows(segment *self, wn_buffer *out, winnow_error *err) {
    const wn_entry *table = self->writer->table;
    wn_sample_builder sample;
    WN_TRY(wn_sample_start(&sample, self->scratch, WN_TYPE(WINNOW_BIGINT), self->record.row_count, err));
    for (uint32_t i = 0; i < self->absorbed_count; i++)
        WN_TRY(wn_sample_add_row_numbers(&sample, table, &self->absorbed[i], err));
    for (uint32_t i = 0; i < self->new_count; i++) {
        wn_sample_add_chosen_numbers(&sample, self->new_groups[i].sequence, self->new_groups[i].group.record.row_count);
    }
    const size_t start = out->size_bytes;
    WN_TRY(wn_buffer_append(out, sample.vector.values, sample.count * sizeof(uint64_t), err));
    self->record.sample_rows = wn_medium_seal(table->home->medium, out, start);
    return WINNOW_OK;
}

static winnow_status list_groups(const segment *self, wn_segment *written, winnow_error *err) {
    wn_group_record *groups;
    WN_LIST(wn_attachment) attachments = {0};
    WN_NEW_RAW(groups, self->groups.count, self->scratch, err);
    uint64_t first_row = 0;
    for (uint32_t i = 0; i < self->groups.count; first_row += groups[i++].row_count) {
        const wn_group *group = &self->groups.items[i];
        groups[i] = group->record;
        groups[i].first_row = first_row;
        groups[i].place = i;
        for (uint32_t column = 0; column < self->definition->column_count; column++) {
            if (group->blooms[column].part.extent.size_bytes)
                WN_PUSH(attachments, self->scratch, err, wn_attach_bloom(group->blooms[column], i, column));
            const wn_attachment block = {replacement_in(group, column), 0, i, column, WN_ATTACHED_BLOCK};
            if (block.part.extent.offset) WN_PUSH(attachments, self->scratch, err, block);
        }
    }
    written->groups = groups;
    written->attachments = attachments.items;
    written->record.attachment_count = attachments.count;
    return WINNOW_OK;
}

static winnow_status write_extent(segment *self, winnow_error *err) {
    wn_medium *medium = self->writer->table->home->medium;
    const uint32_t column_count = self->definition->column_count;
    wn_column_record *columns;
    WN_NEW(columns, column_count, self->writer->arena, err);
    wn_buffer out = {self->writer->arena};
    for (uint32_t column = 0; column < column_count; column++) {
        WN_TRY(append_column(self, column, &out, &columns[column], err));
    }
    if (!wn_segment_is_own_sample(&self->record)) WN_TRY(append_sample_rows(self, &out, err));
    wn_segment written = {self->record, .columns = columns};
    WN_TRY(list_groups(self, &written, err));
    if (!wn_buffer_reserve(&out, 0)) return wn_fail_memory(err);
    WN_TRY(wn_medium_write(medium, &out, &written.record.extent, err));
    WN_TRY(wn_segment_write_directory(medium, self->scratch, &written, column_count, err));
    self->record = written.record;
    return WINNOW_OK;
}

/* Fills in the index's run for each of the kept segments, and for the new one. */
static winnow_status merge_runs(const segment *self, uint32_t number, wn_part *stored, winnow_error *err) {
    const wn_entry *table = self->writer->table;
    const wn_index index = wn_entry_index(table, number);
    for (uint32_t i = 0; i < self->kept_count; i++) stored[i] = wn_entry_run(table, number, i);

    wn_index_run *runs;
    WN_NEW(runs, self->absorbed_count + self->new_count, self->scratch, err);
    uint32_t count = 0;
    uint64_t first_row = 0;
    for (uint32_t i = 0; i < self->absorbed_count; first_row += self->absorbed[i++].record.row_count) {
        const wn_part part = wn_entry_run(table, number, self->kept_count + i);
        WN_TRY(wn_index_run_open(&index, part, first_row, &runs[count++], err));
        WN_TRY(wn_medium_discard(index.medium, part.extent, err));
    }
    for (uint32_t i = 0; i < self->new_count; first_row += self->new_groups[i++].group.record.row_count) {
        runs[count] = self->new_groups[i].runs[number];
        runs[count++].first_row = first_row;
    }
    WN_TRY(wn_index_runs_merge(&index, self->runner, self->scratch, runs, count, &stored[self->kept_count], err));
    wn_arena_reset(self->scratch);
    return WINNOW_OK;
}

winnow_status wn_segment_writer_finish(const wn_segment_writer *writer, const wn_new_group *groups, uint32_t count,
                                       const wn_transaction_options *options, wn_table_contents *contents,
                                       winnow_error *err) {
    *contents = writer->table->contents;
    segment self = {writer, options->runner, &contents->definition, .new_groups = groups, .new_count = count};
    WN_TRY(wn_arena_create_child(writer->arena, &self.scratch, err));
    WN_TRY(gather_groups(&self, err));

    const size_t segment_count = self.kept_count + 1;
    wn_part *runs;
    WN_NEW(runs, contents->index_count * segment_count, writer->arena, err);
    for (uint32_t i = 0; i < contents->index_count; i++) WN_TRY(merge_runs(&self, i, runs + i * segment_count, err));
    WN_TRY(merge_small_groups(&self, options->row_group_rows, err));
    WN_TRY(write_extent(&self, err));

    wn_segment *segments;
    WN_TRY_ALLOC(segments, WN_COPY(writer->arena, contents->segments, self.kept_count, 1), err);
    segments[self.kept_count].record = self.record;
    contents->segments = segments;
    contents->segment_count = (uint32_t)segment_count;
    contents->runs = runs;
    return WINNOW_OK;
}
