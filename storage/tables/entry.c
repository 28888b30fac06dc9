/* The records of tables, views and functions. Each starts with a header and its name; strings end with a NUL. */
#include "storage/tables/entry.h"

#include "core/order.h"
#include "storage/layout.h"
#include "storage/partitions.h"
#include "storage/tables/layout_record.h"
#include "storage/tables/validate.h"

typedef struct {
    uint32_t column_count;
    uint32_t index_count, constraint_count, segment_count; /* Of a table. */
    uint32_t dependency_count;                             /* Of a view. */
    bool is_view, zstd_blocks, is_function;
    uint8_t reserved;
    uint32_t bloom_index_count; /* Of a table. */
} entry_header;

/* Its name follows, and then its default if it has one. */
typedef struct {
    int64_t identity_start, identity_increment;
    uint64_t identity_used_count;
    uint32_t length;
    uint8_t type_id, precision, scale, identity_kind;
    bool not_null, has_default;
    uint8_t reserved[6];
} stored_column;

/* Its name and columns follow; then a check's expression, or a foreign key's table and columns. */
typedef struct {
    uint32_t kind, column_count;
} stored_constraint;

/* Its name and keys follow. */
typedef struct {
    uint32_t kind, key_count;
} stored_index;

/* Its own name and its statement follow. The entry's name is its key. */
typedef struct {
    float cost;
    uint8_t volatility;
    bool is_shippable, is_strict;
    uint8_t reserved;
} stored_attributes;

static_assert(sizeof(wn_column_record) == 208 && sizeof(wn_group_record) == 80 && sizeof(wn_attachment) == 48,
              "the records have no padding");

static winnow_status append_column(wn_buffer *out, wn_column_definition column, winnow_error *err) {
    const wn_type type = column.type;
    const wn_identity identity = column.identity;
    const stored_column stored = {
        identity.start, identity.increment, identity.used_count,    type.length,     (uint8_t)type.id,
        type.precision, type.scale,         (uint8_t)identity.kind, column.not_null, column.default_sql != NULL};
    WN_TRY(WN_BUFFER_APPEND(out, &stored, 1, err));
    WN_TRY(wn_buffer_append_string(out, column.name, err));
    return column.default_sql ? wn_buffer_append_string(out, column.default_sql, err) : WINNOW_OK;
}

static winnow_status take_column(wn_sections *cursor, wn_column_definition *column, winnow_error *err) {
    const stored_column *stored;
    WN_TAKE(stored, 1, cursor, err);
    const wn_type type = {stored->type_id, stored->precision, stored->scale, stored->length};
    const wn_identity identity = {stored->identity_kind, stored->identity_start, stored->identity_increment,
                                  stored->identity_used_count};
    WN_EXPECT(wn_are_flags(&stored->not_null, 2) && wn_is_stored_type(type), "a column", err);
    *column = (wn_column_definition){NULL, type, stored->not_null, NULL, identity};
    WN_TAKE_STRING(column->name, cursor, err);
    if (stored->has_default) WN_TAKE_STRING(column->default_sql, cursor, err);
    return WINNOW_OK;
}

static winnow_status append_constraint(wn_buffer *out, const wn_constraint *constraint, winnow_error *err) {
    const stored_constraint stored = {constraint->kind, constraint->column_count};
    WN_TRY(WN_BUFFER_APPEND(out, &stored, 1, err));
    WN_TRY(wn_buffer_append_string(out, constraint->name, err));
    WN_TRY(WN_BUFFER_APPEND(out, constraint->columns, constraint->column_count, err));
    if (constraint->kind == WN_CONSTRAINT_CHECK) return wn_buffer_append_string(out, constraint->check_sql, err);
    WN_TRY(wn_buffer_append_string(out, constraint->referenced_table, err));
    return WN_BUFFER_APPEND(out, constraint->referenced_columns, constraint->column_count, err);
}

static winnow_status take_constraint(wn_sections *cursor, wn_constraint *constraint, winnow_error *err) {
    const stored_constraint *stored;
    WN_TAKE(stored, 1, cursor, err);
    WN_EXPECT(stored->kind <= WN_CONSTRAINT_FOREIGN_KEY, "a constraint", err);
    *constraint = (wn_constraint){NULL, stored->kind, .column_count = stored->column_count};
    WN_TAKE_STRING(constraint->name, cursor, err);
    WN_TAKE(constraint->columns, constraint->column_count, cursor, err);
    if (constraint->kind == WN_CONSTRAINT_CHECK) {
        WN_TAKE_STRING(constraint->check_sql, cursor, err);
    } else {
        WN_TAKE_STRING(constraint->referenced_table, cursor, err);
        WN_TAKE(constraint->referenced_columns, constraint->column_count, cursor, err);
    }
    return WINNOW_OK;
}

static winnow_status append_index(wn_buffer *out, const wn_index_definition *index, winnow_error *err) {
    const stored_index stored = {index->kind, index->key_count};
    WN_TRY(WN_BUFFER_APPEND(out, &stored, 1, err));
    WN_TRY(wn_buffer_append_string(out, index->name, err));
    return wn_keys_append(out, index->keys, index->key_count, err);
}

static winnow_status take_indexes(wn_arena *arena, wn_sections *cursor, uint32_t count,
                                  const wn_index_definition **indexes, winnow_error *err) {
    wn_index_definition *taken;
    WN_NEW(taken, count, arena, err);
    *indexes = taken;
    for (wn_index_definition *index = taken; index < taken + count; index++) {
        const stored_index *stored;
        WN_TAKE(stored, 1, cursor, err);
        *index = (wn_index_definition){NULL, stored->kind, .key_count = stored->key_count};
        WN_TAKE_STRING(index->name, cursor, err);
        WN_TRY(wn_keys_take(arena, cursor, index->key_count, &index->keys, err));
    }
    return WINNOW_OK;
}

winnow_status wn_entry_write_table(const wn_entry_home *home, wn_arena *scratch, const wn_table_contents *contents,
                                   wn_part *part, winnow_error *err) {
    const wn_table_definition *definition = &contents->definition;
    const entry_header header = {definition->column_count,
                                 contents->index_count,
                                 definition->constraint_count,
                                 contents->segment_count,
                                 .zstd_blocks = definition->zstd_blocks,
                                 .bloom_index_count = definition->layout.bloom_index_count};
    wn_buffer out = {scratch};
    WN_TRY(WN_BUFFER_APPEND(&out, &header, 1, err));
    WN_TRY(wn_buffer_append_string(&out, definition->name, err));
    for (uint32_t i = 0; i < header.column_count; i++) WN_TRY(append_column(&out, definition->columns[i], err));
    for (uint32_t i = 0; i < header.constraint_count; i++)
        WN_TRY(append_constraint(&out, &definition->constraints[i], err));
    for (uint32_t i = 0; i < header.index_count; i++) WN_TRY(append_index(&out, &contents->indexes[i], err));
    WN_TRY(wn_layout_append(&out, &definition->layout, err));
    for (uint32_t i = 0; i < header.bloom_index_count; i++)
        WN_TRY(append_index(&out, &definition->layout.bloom_indexes[i], err));
    for (uint32_t i = 0; i < header.segment_count; i++)
        WN_TRY(WN_BUFFER_APPEND(&out, &contents->segments[i].record, 1, err));
    WN_TRY(WN_BUFFER_APPEND(&out, contents->runs, (size_t)header.index_count * header.segment_count, err));
    return wn_medium_write_part(home->medium, &out, part, err);
}

winnow_status wn_entry_write_view(const wn_entry_home *home, wn_arena *scratch, const wn_view *view, wn_part *part,
                                  winnow_error *err) {
    const entry_header header = {view->column_count, .dependency_count = view->dependency_count, .is_view = true};
    wn_buffer out = {scratch};
    WN_TRY(WN_BUFFER_APPEND(&out, &header, 1, err));
    WN_TRY(wn_buffer_append_string(&out, view->name, err));
    WN_TRY(wn_buffer_append_string(&out, view->sql, err));
    for (uint32_t i = 0; i < view->column_count; i++) {
        WN_TRY(append_column(&out, (wn_column_definition){view->column_names[i], view->column_types[i]}, err));
    }
    for (uint32_t i = 0; i < view->dependency_count; i++)
        WN_TRY(wn_buffer_append_string(&out, view->dependencies[i], err));
    return wn_medium_write_part(home->medium, &out, part, err);
}

winnow_status wn_entry_write_function(const wn_entry_home *home, wn_arena *scratch, const wn_stored_function *function,
                                      wn_part *part, winnow_error *err) {
    const entry_header header = {.is_function = true};
    const wn_function_attributes declared = function->declared;
    const stored_attributes stored = {declared.cost, (uint8_t)declared.volatility, declared.is_shippable,
                                      declared.is_strict};
    wn_buffer out = {scratch};
    WN_TRY(WN_BUFFER_APPEND(&out, &header, 1, err));
    WN_TRY(wn_buffer_append_string(&out, function->key, err));
    WN_TRY(WN_BUFFER_APPEND(&out, &stored, 1, err));
    WN_TRY(wn_buffer_append_string(&out, function->name, err));
    WN_TRY(wn_buffer_append_string(&out, function->sql, err));
    return wn_medium_write_part(home->medium, &out, part, err);
}

static winnow_status take_function(wn_entry *entry, wn_sections cursor, winnow_error *err) {
    const stored_attributes *stored;
    WN_TAKE(stored, 1, &cursor, err);
    WN_EXPECT(wn_are_flags(&stored->is_shippable, 2) && stored->volatility <= WN_VOLATILE && stored->cost >= 0,
              "a function", err);
    entry->function = (wn_stored_function){
        entry->name, .declared = {stored->volatility, stored->is_shippable, stored->is_strict, stored->cost}};
    WN_TAKE_STRING(entry->function.name, &cursor, err);
    WN_TAKE_STRING(entry->function.sql, &cursor, err);
    return WINNOW_OK;
}

winnow_status wn_segment_write_directory(wn_medium *medium, wn_arena *scratch, wn_segment *segment,
                                         uint32_t column_count, winnow_error *err) {
    wn_buffer out = {scratch};
    WN_TRY(WN_BUFFER_APPEND(&out, segment->groups, segment->record.group_count, err));
    WN_TRY(WN_BUFFER_APPEND(&out, segment->columns, column_count, err));
    WN_TRY(WN_BUFFER_APPEND(&out, segment->attachments, segment->record.attachment_count, err));
    WN_TRY(wn_medium_discard(medium, segment->record.directory.extent, err));
    return wn_medium_write_part(medium, &out, &segment->record.directory, err);
}

void wn_segment_locate_blocks(const wn_segment *segment, uint32_t column, uint64_t *offsets) {
    for (uint32_t i = 0; i < segment->record.group_count; i++) offsets[i] = segment->groups[i].extent.offset;
    for (uint32_t i = 0; i < segment->record.attachment_count; i++) {
        const wn_attachment *attachment = &segment->attachments[i];
        if (attachment->kind == WN_ATTACHED_BLOCK && attachment->column == column)
            offsets[attachment->group] = attachment->part.extent.offset;
    }
}

winnow_status wn_segment_discard_metadata(wn_medium *medium, const wn_segment *segment, uint32_t column_count,
                                          winnow_error *err) {
    for (uint32_t i = 0; i < column_count; i++) WN_TRY(wn_medium_discard(medium, segment->columns[i].extent, err));
    WN_TRY(wn_medium_discard(medium, segment->record.directory.extent, err));
    return wn_medium_discard(medium, segment->record.extent, err);
}

winnow_status wn_segment_keep_groups(wn_arena *arena, wn_segment *segment, const bool *is_kept, winnow_error *err) {
    const wn_segment before = *segment;
    wn_group_record *groups;
    wn_attachment *attachments;
    uint32_t *numbers;
    WN_NEW_RAW(groups, before.record.group_count, arena, err);
    WN_NEW_RAW(numbers, before.record.group_count, arena, err);
    WN_NEW_RAW(attachments, before.record.attachment_count, arena, err);
    segment->groups = groups;
    segment->attachments = attachments;
    segment->record.group_count = segment->record.attachment_count = 0;
    for (uint32_t i = 0; i < before.record.group_count; i++) {
        numbers[i] = segment->record.group_count;
        if (is_kept[i]) groups[segment->record.group_count++] = before.groups[i];
    }
    for (uint32_t i = 0; i < before.record.attachment_count; i++) {
        wn_attachment attachment = before.attachments[i];
        if (!is_kept[attachment.group]) continue;
        attachment.group = numbers[attachment.group];
        attachments[segment->record.attachment_count++] = attachment;
    }
    return WINNOW_OK;
}

static winnow_status take_view(wn_entry *entry, const entry_header *header, wn_sections cursor, winnow_error *err) {
    const char *sql;
    WN_TAKE_STRING(sql, &cursor, err);
    const char **names;
    wn_type *types;
    const char **dependencies;
    WN_NEW(names, header->column_count, entry->arena, err);
    WN_NEW(types, header->column_count, entry->arena, err);
    WN_NEW(dependencies, header->dependency_count, entry->arena, err);
    for (uint32_t i = 0; i < header->column_count; i++) {
        wn_column_definition column;
        WN_TRY(take_column(&cursor, &column, err));
        names[i] = column.name;
        types[i] = column.type;
    }
    for (uint32_t i = 0; i < header->dependency_count; i++) WN_TAKE_STRING(dependencies[i], &cursor, err);
    entry->view = (wn_view){entry->name,
                            sql,
                            names,
                            types,
                            header->column_count,
                            dependencies,
                            header->dependency_count,
                            entry->home->is_temporary};
    entry->visible.view = &entry->view;
    return WINNOW_OK;
}

static winnow_status list_groups(wn_entry *entry, wn_segment *segments, uint32_t count, winnow_error *err) {
    wn_table *table = &entry->table;
    table->row_count = table->row_group_count = 0;
    table->deleted = NULL;
    for (uint32_t i = 0; i < count; i++) {
        segments[i].first_group = table->row_group_count;
        segments[i].first_row = i ? segments[i - 1].first_row + segments[i - 1].record.row_count : 0;
        table->row_group_count += segments[i].record.group_count;
    }
    uint32_t *rows;
    uint64_t *first_rows;
    const uint64_t **deleted;
    WN_NEW_RAW(rows, table->row_group_count, entry->arena, err);
    WN_NEW_RAW(first_rows, table->row_group_count, entry->arena, err);
    WN_NEW(deleted, table->row_group_count, entry->arena, err);
    table->row_group_rows = rows;
    entry->rows = (wn_row_map){first_rows, rows, deleted, table->row_group_count};
    for (wn_segment *segment = segments; segment < segments + count; segment++) {
        segment->rows = &entry->rows;
        segment->deleted_count = segment->record.row_count;
        for (uint32_t i = 0, number = segment->first_group; i < segment->record.group_count; i++, number++) {
            const wn_group_record *group = &segment->groups[i];
            rows[number] = group->row_count;
            first_rows[number] = segment->first_row + group->first_row;
            segment->deleted_count -= group->row_count - group->deleted_count;
            if (group->deleted_count == 0) continue;
            const uint8_t *bits;
            WN_TRY(wn_medium_read(entry->home->medium, 0, group->deleted, &bits, err,
                                  "the deleted rows of table \"%s\"", entry->name));
            deleted[number] = (const uint64_t *)bits;
            table->deleted = deleted;
        }
        table->row_count += segment->record.row_count - segment->deleted_count;
    }
    return WINNOW_OK;
}

static winnow_status list_partitions(wn_entry *entry, winnow_error *err) {
    wn_table *table = &entry->table;
    const wn_table_layout *layout = &table->definition.layout;
    if (layout->partition_method == WN_PARTITION_NONE) return WINNOW_OK;
    uint32_t *indexes;
    uint32_t *next;
    WN_TRY(wn_partitions_index_by_id(entry->arena, layout, &indexes, err));
    WN_NEW_RAW(next, table->row_group_count, entry->arena, err);
    table->row_group_partitions = next;
    const uint32_t id_count = wn_partitions_next_id(layout);
    for (uint32_t i = 0; i < entry->contents.segment_count; i++) {
        const wn_segment *segment = &entry->contents.segments[i];
        for (uint32_t group = 0; group < segment->record.group_count; group++) {
            const uint32_t id = segment->groups[group].partition;
            WN_EXPECT(id < id_count && layout->partitions[indexes[id]].id == id, "a row group", err);
            *next++ = indexes[id];
        }
    }
    if (table->partition_synopses) return WINNOW_OK;
    const wn_partition_map *map;
    WN_TRY(wn_partition_map_create(entry->arena, layout, &map, err));
    return wn_partition_map_describe(entry->arena, map, &table->partition_synopses, err);
}

static winnow_status take_segments(wn_entry *entry, uint32_t count, wn_sections *cursor, winnow_error *err) {
    wn_table *table = &entry->table;
    wn_segment *segments;
    WN_NEW(segments, count, entry->arena, err);
    for (wn_segment *segment = segments; segment < segments + count; segment++) {
        const wn_segment_record *record;
        WN_TAKE(record, 1, cursor, err);
        *segment = (wn_segment){*record};
        const uint8_t *bytes;
        WN_TRY(wn_medium_read(entry->home->medium, 0, record->directory, &bytes, err,
                              "the list of row groups of table \"%s\"", entry->name));
        wn_sections directory = wn_part_sections(record->directory, bytes);
        WN_TAKE(segment->groups, record->group_count, &directory, err);
        WN_TAKE(segment->columns, table->definition.column_count, &directory, err);
        WN_TAKE(segment->attachments, record->attachment_count, &directory, err);
        WN_TRY(wn_segment_validate(&table->definition, segment, err));
    }
    entry->contents = (wn_table_contents){table->definition, table->indexes, table->index_count, segments, count};
    WN_TRY(list_groups(entry, segments, count, err));
    return list_partitions(entry, err);
}

static winnow_status take_table(wn_entry *entry, const entry_header *header, wn_sections cursor, winnow_error *err) {
    wn_column_definition *columns;
    wn_constraint *constraints;
    const wn_index_definition *indexes;
    wn_table_layout layout;
    WN_NEW(constraints, header->constraint_count, entry->arena, err);
    WN_NEW(columns, header->column_count, entry->arena, err);
    WN_NEW(entry->columns, header->column_count, entry->arena, err);
    for (uint32_t i = 0; i < header->column_count; i++) WN_TRY(take_column(&cursor, &columns[i], err));
    for (uint32_t i = 0; i < header->constraint_count; i++) WN_TRY(take_constraint(&cursor, &constraints[i], err));
    WN_TRY(take_indexes(entry->arena, &cursor, header->index_count, &indexes, err));
    WN_TRY(wn_layout_take(entry->arena, &cursor, &layout, err));
    layout.bloom_index_count = header->bloom_index_count;
    WN_TRY(take_indexes(entry->arena, &cursor, layout.bloom_index_count, &layout.bloom_indexes, err));
    entry->table = (wn_table){
        .definition = {entry->name, columns, header->column_count, entry->home->is_temporary, header->zstd_blocks,
                       constraints, header->constraint_count, layout},
        .indexes = indexes,
        .index_count = header->index_count,
        .storage = entry,
    };
    entry->visible.table = &entry->table;
    WN_TRY(wn_table_validate(&entry->table, err));
    WN_TRY(take_segments(entry, header->segment_count, &cursor, err));
    WN_TAKE(entry->contents.runs, (size_t)header->index_count * header->segment_count, &cursor, err);
    return WINNOW_OK;
}

static winnow_status load_into(wn_arena *arena, const wn_entry_home *home, wn_part part, wn_entry **entry,
                               winnow_error *err) {
    const uint8_t *bytes;
    WN_TRY(wn_medium_read(home->medium, 0, part, &bytes, err, "the definition of a table or view"));
    wn_sections cursor = wn_part_sections(part, bytes);
    const entry_header *header;
    WN_TAKE(header, 1, &cursor, err);
    const uint64_t record_count = (uint64_t)header->column_count + header->index_count + header->constraint_count +
                                  header->segment_count + header->dependency_count + header->bloom_index_count;
    WN_EXPECT(wn_are_flags(&header->is_view, 3) && wn_sections_could_hold(cursor, record_count), "a definition", err);
    const char *name;
    WN_TAKE_STRING(name, &cursor, err);
    WN_NEW(*entry, 1, arena, err);
    **entry = (wn_entry){1, home, part, name, .lock = PTHREAD_MUTEX_INITIALIZER, .arena = arena};
    static atomic_uint_fast64_t loaded_count;
    (*entry)->serial = ++loaded_count;
    if (header->is_function) return take_function(*entry, cursor, err);
    return header->is_view ? take_view(*entry, header, cursor, err) : take_table(*entry, header, cursor, err);
}

winnow_status wn_entry_load(const wn_entry_home *home, wn_part part, wn_entry **entry, winnow_error *err) {
    wn_arena *arena;
    WN_TRY(wn_arena_create(home->memory, &arena, err));
    const winnow_status status = load_into(arena, home, part, entry, err);
    if (status != WINNOW_OK) wn_arena_destroy(arena);
    return status;
}

winnow_status wn_table_restrict(wn_arena *arena, const wn_table *table, const bool *is_kept, const wn_table **part,
                                winnow_error *err) {
    const wn_entry *whole = table->storage;
    wn_entry *entry;
    wn_segment *segments;
    WN_NEW(entry, 1, arena, err);
    *entry = (wn_entry){1, whole->home, .name = whole->name, .table = whole->table, .lock = PTHREAD_MUTEX_INITIALIZER};
    entry->table.storage = entry;
    *part = entry->visible.table = &entry->table;
    WN_TRY(wn_arena_create_child(arena, &entry->arena, err));
    WN_NEW(entry->columns, table->definition.column_count, arena, err);
    WN_TRY(wn_entry_copy_segments(whole, arena, &entry->contents, &segments, err));
    for (uint32_t i = 0; i < entry->contents.segment_count; i++)
        WN_TRY(wn_segment_keep_groups(arena, &segments[i], is_kept + segments[i].first_group, err));
    WN_TRY(list_groups(entry, segments, entry->contents.segment_count, err));
    return list_partitions(entry, err);
}

void wn_entry_release(wn_entry *entry) {
    if (--entry->references == 0) wn_arena_destroy(entry->arena);
}

winnow_status wn_entry_open_runs(const wn_entry *entry, uint32_t index, wn_arena *arena, wn_index_run **runs,
                                 winnow_error *err) {
    const wn_index opened = wn_entry_index(entry, index);
    WN_NEW(*runs, entry->contents.segment_count, arena, err);
    for (uint32_t i = 0; i < entry->contents.segment_count; i++) {
        WN_TRY(wn_index_run_open(&opened, wn_entry_run(entry, index, i), entry->contents.segments[i].first_row,
                                 &(*runs)[i], err));
    }
    return WINNOW_OK;
}

winnow_status wn_entry_copy_segments(const wn_entry *entry, wn_arena *arena, wn_table_contents *contents,
                                     wn_segment **segments, winnow_error *err) {
    *contents = entry->contents;
    WN_TRY_ALLOC(*segments, WN_COPY(arena, contents->segments, contents->segment_count, 0), err);
    contents->segments = *segments;
    return WINNOW_OK;
}

uint64_t wn_entry_cache_owner(const wn_entry *entry) { return wn_hash_text(wn_text_of(entry->name)); }
