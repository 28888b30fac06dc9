/* Workers gather live rows into full row groups, and give them to an ordinary appender. */
#include "storage/tables/rewrite.h"

#include "core/settings.h"
#include "core/texts.h"
#include "storage/layout.h"
#include "storage/tables/column.h"
#include "storage/tables/indexing.h"
#include "storage/tables/segment_writer.h"
#include "storage/tables/tasks.h"

#include <stdlib.h>

enum {
    DELETED_PER_LIVE_ROW = 2, /* With more, the deletes have paid for a rewrite. */
    CHEAP_REWRITE_GROUPS = 2,
    SMALL_GROUP_SHARE = 4,
};

winnow_status wn_table_discard_segments(const wn_entry *table, uint32_t first, winnow_error *err) {
    wn_medium *medium = table->home->medium;
    for (uint32_t i = 0; i < table->contents.index_count; i++) WN_TRY(wn_table_discard_runs(table, i, first, err));
    for (uint32_t i = first; i < table->contents.segment_count; i++) {
        const wn_segment *segment = &table->contents.segments[i];
        WN_TRY(wn_segment_discard_metadata(medium, segment, table->table.definition.column_count, err));
        for (uint32_t group = 0; group < segment->record.group_count; group++) {
            WN_TRY(wn_medium_discard(medium, segment->groups[group].extent, err));
            WN_TRY(wn_medium_discard(medium, segment->groups[group].deleted.extent, err));
        }
        for (uint32_t listed = 0; listed < segment->record.attachment_count; listed++)
            WN_TRY(wn_medium_discard(medium, segment->attachments[listed].part.extent, err));
    }
    if (first == 0) wn_cache_forget(table->home->cache, wn_entry_cache_owner(table));
    return WINNOW_OK;
}

winnow_status wn_table_cut(wn_transaction *transaction, const wn_entry *table, uint32_t first,
                           const wn_table_definition *definition, winnow_error *err) {
    wn_table_contents contents = table->contents;
    wn_part *runs;
    WN_NEW(runs, (size_t)contents.index_count * first, transaction->scratch, err);
    contents.definition = *definition;
    contents.segment_count = first;
    contents.runs = runs;
    for (uint32_t index = 0; index < contents.index_count; index++) {
        for (uint32_t segment = 0; segment < first; segment++) *runs++ = wn_entry_run(table, index, segment);
    }
    WN_TRY(wn_table_discard_segments(table, first, err));
    return wn_transaction_put_table(transaction, table->name, &contents, err);
}

typedef struct {
    const wn_segment *segment;
    const wn_group_record *record;
} listed_group;
typedef WN_LIST(listed_group) group_list;

static int compare_groups(const void *left, const void *right) {
    const listed_group *a = left;
    const listed_group *b = right;
    if (a->record->partition != b->record->partition) return a->record->partition < b->record->partition ? -1 : 1;
    if (a->segment != b->segment) return a->segment < b->segment ? -1 : 1;
    return (a->record > b->record) - (a->record < b->record);
}

/* The groups of the segments from `first` on, with those of each partition together. */
static winnow_status list_groups(wn_arena *arena, const wn_entry *table, uint32_t first, group_list *groups,
                                 winnow_error *err) {
    for (uint32_t i = first; i < table->contents.segment_count; i++) {
        const wn_segment *segment = &table->contents.segments[i];
        for (uint32_t group = 0; group < segment->record.group_count; group++)
            WN_PUSH(*groups, arena, err, (listed_group){segment, &segment->groups[group]});
    }
    if (groups->count) qsort(groups->items, groups->count, sizeof(listed_group), compare_groups);
    return WINNOW_OK;
}

typedef struct {
    uint32_t end;
    uint64_t live_rows, flat_bytes;
} partition_span;

static partition_span span_from(group_list groups, uint32_t first) {
    partition_span span = {first};
    for (; span.end < groups.count; span.end++) {
        const wn_group_record *group = groups.items[span.end].record;
        if (group->partition != groups.items[first].record->partition) break;
        span.live_rows += group->row_count - group->deleted_count;
        span.flat_bytes += group->flat_bytes;
    }
    return span;
}

/* A row group of the copy: consecutive live rows, from some way into one of the source's groups on. */
typedef struct {
    const listed_group *first;
    uint32_t skipped_rows, row_count;
    uint64_t earlier_rows, flat_bytes;
} planned_group;

typedef struct {
    wn_entry *source;
    wn_appender *appender;
    WN_LIST(planned_group) planned;
    uint64_t largest_bytes;
} copier;

static winnow_status plan_groups(copier *self, wn_arena *arena, group_list groups, uint32_t row_limit,
                                 winnow_error *err) {
    const size_t byte_limit = wn_most_group_bytes(self->source);
    uint64_t earlier_rows = 0;
    planned_group *last = NULL;
    WN_EACH(group, groups) {
        const wn_group_record *record = group->record;
        const uint32_t live_count = record->row_count - record->deleted_count;
        for (uint32_t done = 0, count; done < live_count; done += count, earlier_rows += count) {
            if (!last || last->row_count == row_limit || last->flat_bytes >= byte_limit ||
                last->first->record->partition != record->partition) {
                WN_PUSH(self->planned, arena, err, (planned_group){group, done, .earlier_rows = earlier_rows});
                last = &self->planned.items[self->planned.count - 1];
            }
            count = WN_MIN(live_count - done, row_limit - last->row_count);
            last->row_count += count;
            last->flat_bytes += record->flat_bytes * count / record->row_count;
            self->largest_bytes = WN_MAX(self->largest_bytes, WN_MAX(last->flat_bytes, record->flat_bytes));
        }
    }
    return WINNOW_OK;
}

/* Appends some of the loaded rows to the target's first `filled`. */
static winnow_status gather(wn_arena *arena, const wn_vector *loaded, const uint32_t *rows, uint32_t count,
                            const wn_vector *target, uint32_t filled, winnow_error *err) {
    for (uint32_t i = 0; i < count; i++) {
        if (wn_vector_is_null(loaded, rows[i])) continue;
        wn_array_set(loaded->layout, target->values, filled + i, wn_array_get(loaded->layout, loaded->values, rows[i]));
        wn_bit_set(target->validity, filled + i);
    }
    size_t text_bytes;
    if (loaded->layout != WN_LAYOUT_TEXT) return WINNOW_OK;
    return wn_texts_copy(arena, (wn_text *)target->values + filled, count, &text_bytes, err);
}

static winnow_status copy_group(void *context, wn_arena *arena, uint32_t index, winnow_error *err) {
    const copier *self = context;
    const planned_group *planned = &self->planned.items[index];
    const wn_table_definition *definition = &self->source->table.definition;
    wn_relation rows = {.vector_count = definition->column_count};
    wn_arena *scratch;
    WN_TRY(wn_arena_create_child(arena, &scratch, err));
    WN_NEW(rows.vectors, rows.vector_count, arena, err);
    for (uint32_t i = 0; i < rows.vector_count; i++)
        WN_TRY(wn_vector_create(arena, definition->columns[i].type, planned->row_count, &rows.vectors[i], err));
    for (const listed_group *from = planned->first; rows.row_count < planned->row_count; from++) {
        const uint32_t group = (uint32_t)(from->record - from->segment->groups);
        const uint32_t skipped = from == planned->first ? planned->skipped_rows : 0;
        uint32_t *live;
        WN_NEW_RAW(live, from->record->row_count, arena, err);
        const uint32_t live_count = wn_segment_live_rows(from->segment, group, live);
        const uint32_t count = WN_MIN(live_count - skipped, planned->row_count - rows.row_count);
        for (uint32_t i = 0; i < rows.vector_count; i++) {
            wn_vector loaded;
            WN_TRY(wn_column_load_group(self->source, from->segment, i, group, scratch, &loaded, err));
            WN_TRY(gather(arena, &loaded, live + skipped, count, &rows.vectors[i], rows.row_count, err));
            wn_arena_reset(scratch);
        }
        rows.row_count += count;
    }
    return wn_appender_add_to_partition(self->appender, planned->first->record->partition, planned->earlier_rows, &rows,
                                        err);
}

winnow_status wn_table_copy_rows(wn_transaction *transaction, const wn_table_definition *target, wn_entry *source,
                                 uint32_t first, winnow_error *err) {
    const wn_transaction_options *options = &transaction->options;
    WN_ASSERT(options->row_group_rows > 0 && options->row_group_rows <= WN_MAX_ROW_GROUP_ROWS);
    copier self = {source};
    group_list groups = {0};
    WN_TRY(list_groups(transaction->arena, source, first, &groups, err));
    WN_TRY(plan_groups(&self, transaction->arena, groups, options->row_group_rows, err));
    if (self.planned.count == 0) return WINNOW_OK;
    WN_TRY(wn_appender_create(transaction, &wn_transaction_newest(transaction, target)->table, &self.appender, err));
    WN_TRY(wn_run_group_tasks(options->runner, source->home->memory, self.largest_bytes, self.planned.count, copy_group,
                              &self, err));
    return wn_appender_finish(self.appender, err);
}

static winnow_status rewrite_from(wn_transaction *transaction, wn_entry *table, uint32_t first, winnow_error *err) {
    if (first == table->contents.segment_count) return WINNOW_OK;
    WN_TRY(wn_table_cut(transaction, table, first, &table->table.definition, err));
    return wn_table_copy_rows(transaction, &table->table.definition, table, first, err);
}

winnow_status wn_table_purge(wn_transaction *transaction, wn_entry *table, bool dead_blocks_too, winnow_error *err) {
    uint32_t first = 0;
    for (; first < table->contents.segment_count; first++) {
        const wn_segment *segment = &table->contents.segments[first];
        if (segment->deleted_count || (dead_blocks_too && segment->record.has_dead_blocks)) break;
    }
    return rewrite_from(transaction, table, first, err);
}

/* Loads that each bring a few rows for many partitions leave small groups that are not neighbours, and so not merged.
 * Looks only at the last segment, whose size a load has paid for. */
static winnow_status is_scattered(const wn_transaction *transaction, const wn_entry *table, bool *scattered,
                                  winnow_error *err) {
    const uint32_t count = table->contents.segment_count;
    const uint64_t row_limit = transaction->options.row_group_rows;
    *scattered = false;
    if (!table->table.row_group_partitions || count == 0) return WINNOW_OK;
    const wn_segment *last = &table->contents.segments[count - 1];
    if (last->deleted_count || last->record.row_count * SMALL_GROUP_SHARE > last->record.group_count * row_limit)
        return WINNOW_OK;
    group_list groups = {0};
    WN_TRY(list_groups(transaction->scratch, table, count - 1, &groups, err));
    uint64_t most_after_rewrite = 0;
    for (partition_span span = {0}; span.end < groups.count;) {
        span = span_from(groups, span.end);
        most_after_rewrite +=
            (span.live_rows + row_limit - 1) / row_limit + 2 * span.flat_bytes / wn_most_group_bytes(table);
    }
    *scattered = (uint64_t)groups.count * 2 > most_after_rewrite * 3;
    return WINNOW_OK;
}

/* The appender that a rewrite uses settles the table again, each time from an earlier segment. Groups that are deleted
 * whole cost a scan nothing, and are no reason to move others. */
winnow_status wn_table_settle(wn_transaction *transaction, wn_entry *table, winnow_error *err) {
    const uint64_t cheap_rows = (uint64_t)CHEAP_REWRITE_GROUPS * transaction->options.row_group_rows;
    bool scattered;
    WN_TRY(is_scattered(transaction, table, &scattered, err));
    uint32_t first = table->contents.segment_count - scattered;
    uint64_t live = 0; /* From the segment on. */
    uint64_t masked = 0;
    for (uint32_t i = table->contents.segment_count; i > 0; i--) {
        const wn_segment *segment = &table->contents.segments[i - 1];
        const bool is_outgrown = i < table->contents.segment_count &&
                                 segment->record.row_count < WN_SEGMENT_RATIO * segment[1].record.row_count;
        live += segment->record.row_count - segment->deleted_count;
        if (segment->deleted_count == 0) continue;
        for (uint32_t group = 0; group < segment->record.group_count; group++)
            masked += segment->groups[group].deleted_count;
        if (live == 0 || masked > DELETED_PER_LIVE_ROW * live || (is_outgrown && live <= cheap_rows)) first = i - 1;
    }
    return rewrite_from(transaction, table, first, err);
}
