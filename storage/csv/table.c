/* A row group is a slice of text. The readers of its columns share one copy of it, in which the rows have been found,
 * and each converts only the fields that it is asked for. */
#include "storage/csv/table.h"

#include "core/order.h"
#include "storage/csv/columns.h"
#include "storage/csv/parser.h"
#include "storage/synopsis_key.h"
#include "storage/table_backend.h"

#include <math.h>
#include <sys/stat.h>

enum { SAMPLE_CLUSTERS = 8, CLUSTER_ROWS = WN_SAMPLE_ROWS / SAMPLE_CLUSTERS, DISTINCT_BITS = 1 << 16 };

#define NO_ROW_GROUP UINT32_MAX

typedef struct {
    uint32_t file;
    const wn_csv_extent *extent;
} row_group;

typedef struct open_group {
    struct open_group *next;
    uint32_t index, reader_count; /* Under the table's lock. */
    pthread_mutex_t lock;         /* Guards the rest. */
    uint32_t loaded_index;
    wn_csv_slice slice;
    wn_csv_parser *parser;
} open_group;

typedef struct {
    wn_table table;
    wn_csv_options options;
    wn_csv_survey survey;
    wn_csv_columns columns;
    row_group *groups;
    wn_vector *samples;

    pthread_mutex_t lock; /* Guards the rest. */
    wn_arena *arena;
    wn_table_column *facts; /* Those without blocks have not been asked for. */
    open_group *open_groups;
} csv_table;

typedef struct {
    csv_table *table;
    uint32_t column;
    wn_layout layout;
    uint32_t group_index;
    open_group *group; /* NULL until something is read from the row group. */
    wn_value *wide_values;
    uint64_t validity[WN_BATCH_ROWS / 64];
    wn_block_rows validity_rows; /* Consecutive rows that the validity is of; no count otherwise. */
} csv_reader;

static winnow_status find_open_group(csv_table *table, uint32_t index, open_group **found, winnow_error *err) {
    *found = NULL;
    for (open_group *group = table->open_groups; group; group = group->next) {
        if (group->index == index || (!*found && !group->reader_count)) *found = group;
        if (group->index == index) break;
    }
    if (!*found) {
        open_group *added;
        WN_NEW(added, 1, table->arena, err);
        *added = (open_group){table->open_groups, .lock = PTHREAD_MUTEX_INITIALIZER, .loaded_index = NO_ROW_GROUP};
        WN_TRY(wn_arena_create_child(table->arena, &added->slice.arena, err));
        *found = table->open_groups = added;
    }
    (*found)->index = index;
    (*found)->reader_count++;
    return WINNOW_OK;
}

static void release_group(csv_reader *reader) {
    if (!reader->group) return;
    pthread_mutex_lock(&reader->table->lock);
    reader->group->reader_count--;
    pthread_mutex_unlock(&reader->table->lock);
    reader->group = NULL;
}

static winnow_status load_group(const csv_table *table, uint32_t index, open_group *group, winnow_error *err) {
    if (group->loaded_index == index) return WINNOW_OK;
    const wn_csv_surveyed_file *file = &table->survey.files[table->groups[index].file];
    group->loaded_index = NO_ROW_GROUP;
    WN_TRY(wn_csv_survey_fetch(&table->survey, file, table->groups[index].extent, &group->slice, err));
    if (!group->parser)
        WN_TRY(wn_csv_parser_create(group->slice.arena, &file->file, file->fields, &group->parser, err));
    wn_csv_parser_switch(group->parser, &file->file, file->fields);
    WN_TRY(wn_csv_parser_open(group->parser, &group->slice, err));
    group->loaded_index = index;
    return WINNOW_OK;
}

static winnow_status read_fields(csv_reader *reader, uint32_t field, wn_block_rows rows, void *values,
                                 winnow_error *err) {
    csv_table *table = reader->table;
    winnow_status status = WINNOW_OK;
    if (!reader->group) {
        pthread_mutex_lock(&table->lock);
        status = find_open_group(table, reader->group_index, &reader->group, err);
        pthread_mutex_unlock(&table->lock);
        WN_TRY(status);
    }
    open_group *group = reader->group;
    pthread_mutex_lock(&group->lock);
    status = load_group(table, reader->group_index, group, err);
    if (status == WINNOW_OK) status = wn_csv_parser_read(group->parser, field, rows, values, reader->validity, err);
    pthread_mutex_unlock(&group->lock);
    reader->validity_rows = rows.positions || status != WINNOW_OK ? (wn_block_rows){0} : rows;
    return status;
}

static const wn_csv_placement *placement_of(const csv_table *table, uint32_t column, uint32_t group) {
    return &table->columns.placements.items[column][table->groups[group].file];
}

static void narrow(wn_layout from, const void *wide, wn_layout to, void *values, uint32_t count) {
    const int64_t *words = wide;
    if (to == WN_LAYOUT_I64) {
        for (size_t i = 0; i < count; i++) ((int64_t *)values)[i] = words[2 * i];
    } else if (from == WN_LAYOUT_I64) {
        for (size_t i = 0; i < count; i++) ((int32_t *)values)[i] = (int32_t)words[i];
    } else {
        for (size_t i = 0; i < count; i++) ((int32_t *)values)[i] = (int32_t)words[2 * i];
    }
}

static winnow_status read_values(void *opaque, wn_block_rows rows, void *values, winnow_error *err) {
    csv_reader *reader = opaque;
    const wn_csv_placement *placement = placement_of(reader->table, reader->column, reader->group_index);
    const wn_layout own = wn_type_layout(reader->table->table.definition.columns[reader->column].type);
    if (placement->field == WN_CSV_NO_FIELD) {
        wn_value value = placement->constant.value;
        const wn_range range = reader->table->facts[reader->column].range;
        if (placement->constant.is_null && wn_layout_is_integer(own) && range.min <= range.max)
            value.integer = range.min;
        for (uint32_t i = 0; i < rows.count; i++) wn_array_set(reader->layout, values, i, value);
        return WINNOW_OK;
    }
    if (own == reader->layout) return read_fields(reader, placement->field, rows, values, err);
    WN_TRY(read_fields(reader, placement->field, rows, reader->wide_values, err));
    if (reader->layout < own) narrow(own, reader->wide_values, reader->layout, values, rows.count);
    for (uint32_t i = 0; reader->layout > own && i < rows.count; i++)
        wn_array_set(reader->layout, values, i, wn_array_get(own, reader->wide_values, i));
    return WINNOW_OK;
}

static winnow_status read_validity(void *opaque, wn_block_rows rows, uint64_t *validity, winnow_error *err) {
    csv_reader *reader = opaque;
    const wn_csv_placement *placement = placement_of(reader->table, reader->column, reader->group_index);
    if (!placement->may_be_null || placement->field == WN_CSV_NO_FIELD) {
        memset(validity, placement->may_be_null ? 0 : 0xFF, sizeof reader->validity);
        return WINNOW_OK;
    }
    if (rows.positions || rows.first != reader->validity_rows.first || rows.count != reader->validity_rows.count)
        WN_TRY(read_fields(reader, placement->field, rows, reader->wide_values, err));
    memcpy(validity, reader->validity, sizeof reader->validity);
    return WINNOW_OK;
}

static winnow_status open_row_group(void *opaque, uint32_t index, winnow_error *err) {
    (void)err;
    csv_reader *reader = opaque;
    if (reader->group_index == index) return WINNOW_OK;
    release_group(reader);
    reader->group_index = index;
    reader->validity_rows.count = 0;
    return WINNOW_OK;
}

static winnow_status create_reader(wn_arena *arena, const wn_table *table, uint32_t column, wn_layout layout,
                                   wn_isa isa, void **opaque, winnow_error *err) {
    (void)isa;
    csv_reader *reader;
    WN_NEW(reader, 1, arena, err);
    *reader = (csv_reader){(csv_table *)table, column, layout, NO_ROW_GROUP};
    WN_NEW_RAW(reader->wide_values, WN_BATCH_ROWS + 64, arena, err);
    *opaque = reader;
    return WINNOW_OK;
}

/* Linear counting. */
static double count_distinct(const wn_vector *sample, uint32_t row_count) {
    uint64_t bits[DISTINCT_BITS / 64] = {0};
    uint32_t set = 0;
    for (uint32_t row = 0; row < row_count; row++) {
        const wn_datum datum = wn_vector_get(sample, row);
        const uint64_t bit = wn_value_hash(sample->layout, datum.value) % DISTINCT_BITS;
        set += !datum.is_null && !wn_bit_get(bits, bit);
        wn_bit_set(bits, bit);
    }
    return -(double)DISTINCT_BITS * log1p(-(double)set / (double)DISTINCT_BITS);
}

/* The count is taken to go on growing as it did from half of the sample to all of it. */
static double estimate_distinct(const wn_vector *sample, uint64_t row_count) {
    const uint32_t sampled = (uint32_t)WN_MIN(row_count, WN_SAMPLE_ROWS);
    const double all = WN_MAX(count_distinct(sample, sampled), 1);
    const double growth = log2(all / WN_MAX(count_distinct(sample, sampled / 2), 1));
    return sampled == row_count ? all : all * pow((double)row_count / sampled, WN_MIN(growth * growth * growth, 1));
}

static wn_synopsis synopsis_of(const wn_csv_placement *placement, wn_type type, uint32_t row_count) {
    /* With one row, "some are NULL" would read as "all are". */
    wn_synopsis synopsis = {WN_MAX(row_count, 2), placement->may_be_null, placement->range};
    if (placement->field != WN_CSV_NO_FIELD) return synopsis;
    if (placement->constant.is_null) return (wn_synopsis){row_count, row_count, WN_EMPTY_RANGE};
    const wn_int128 key = wn_synopsis_key(wn_type_layout(type), placement->constant.value);
    return (wn_synopsis){row_count, 0, {key, key}};
}

static winnow_status gather_facts(csv_table *table, uint32_t column, winnow_error *err) {
    wn_table_column *facts = &table->facts[column];
    if (facts->blocks) return WINNOW_OK;
    wn_block *blocks;
    WN_NEW(blocks, table->table.row_group_count, table->arena, err);
    *facts = (wn_table_column){blocks, .range = WN_EMPTY_RANGE};
    for (uint32_t group = 0; group < table->table.row_group_count; group++) {
        const wn_csv_extent *extent = table->groups[group].extent;
        blocks[group].synopsis = synopsis_of(placement_of(table, column, group),
                                             table->table.definition.columns[column].type, extent->row_count);
        blocks[group].size_bytes = extent->size_bytes / table->table.definition.column_count;
        facts->null_count += blocks[group].synopsis.null_count;
        facts->range = wn_range_hull(facts->range, blocks[group].synopsis.range);
    }
    facts->estimated_distinct = estimate_distinct(&table->samples[column], table->table.row_count);
    return WINNOW_OK;
}

static winnow_status get_column(const wn_table *base, uint32_t index, const wn_table_column **column,
                                winnow_error *err) {
    csv_table *table = (csv_table *)base;
    pthread_mutex_lock(&table->lock);
    const winnow_status status = gather_facts(table, index, err);
    pthread_mutex_unlock(&table->lock);
    *column = &table->facts[index];
    return status;
}

static winnow_status get_sample(const wn_table *base, uint32_t index, const wn_vector **sample, winnow_error *err) {
    (void)err;
    *sample = &((const csv_table *)base)->samples[index];
    return WINNOW_OK;
}

static const wn_table_backend backend = {.get_column = get_column,
                                         .get_sample = get_sample,
                                         .create_reader = create_reader,
                                         .open = open_row_group,
                                         .read = read_values,
                                         .read_validity = read_validity};

/* A value that cannot be read is an error only for a query that comes to it, so the sample has NULLs there. */
static winnow_status sample_rows(csv_reader *reader, void *values, const uint32_t *positions, uint32_t count,
                                 uint32_t first, winnow_error *err) {
    const csv_table *table = reader->table;
    for (reader->column = 0; reader->column < table->table.definition.column_count; reader->column++) {
        const wn_vector *sample = &table->samples[reader->column];
        const wn_csv_placement *placement = placement_of(table, reader->column, reader->group_index);
        const bool is_constant = placement->field == WN_CSV_NO_FIELD;
        if (!is_constant && read_fields(reader, placement->field, (wn_block_rows){count, 0, positions}, values, err))
            continue;
        for (uint32_t i = 0; i < count; i++) {
            wn_datum datum = placement->constant;
            if (!is_constant)
                datum = (wn_datum){wn_array_get(sample->layout, values, i), !wn_bit_get(reader->validity, i)};
            if (!datum.is_null && sample->layout == WN_LAYOUT_TEXT)
                WN_TRY(wn_text_copy(table->arena, datum.value.text, &datum.value.text, err));
            wn_vector_set(sample, first + i, datum);
        }
    }
    return WINNOW_OK;
}

/* A few clusters of rows, evenly spaced, so that few slices are read. */
static winnow_status take_sample(csv_table *table, winnow_error *err) {
    const wn_table *base = &table->table;
    const uint32_t sampled = (uint32_t)WN_MIN(base->row_count, WN_SAMPLE_ROWS);
    const uint64_t spacing = WN_MAX(base->row_count / SAMPLE_CLUSTERS, CLUSTER_ROWS);
    WN_NEW(table->samples, base->definition.column_count, table->arena, err);
    for (uint32_t i = 0; i < base->definition.column_count; i++)
        WN_TRY(wn_vector_create(table->arena, base->definition.columns[i].type, sampled, &table->samples[i], err));
    csv_reader *reader;
    WN_TRY(create_reader(table->arena, base, 0, WN_LAYOUT_I32, WN_ISA_PORTABLE, (void **)&reader, err));
    uint32_t positions[WN_SAMPLE_ROWS];
    uint64_t group_start = 0;
    for (uint32_t group = 0, taken = 0; taken < sampled; group_start += base->row_group_rows[group++]) {
        uint32_t count = 0;
        for (; taken + count < sampled; count++) {
            const uint64_t row = (taken + count) / CLUSTER_ROWS * spacing + (taken + count) % CLUSTER_ROWS;
            if (row - group_start >= base->row_group_rows[group]) break;
            positions[count] = (uint32_t)(row - group_start);
        }
        if (!count) continue;
        WN_TRY(open_row_group(reader, group, err));
        WN_TRY(sample_rows(reader, reader->wide_values, positions, count, taken, err));
        taken += count;
    }
    release_group(reader);
    return WINNOW_OK;
}

static winnow_status list_row_groups(csv_table *table, uint32_t file_count, winnow_error *err) {
    WN_LIST(row_group) groups = {0};
    WN_LIST(uint32_t) row_counts = {0};
    for (uint32_t file = 0; file < file_count; file++) {
        WN_EACH(extent, table->survey.files[file].extents) {
            if (!extent->row_count) continue;
            WN_PUSH(groups, table->arena, err, (row_group){file, extent});
            WN_PUSH(row_counts, table->arena, err, extent->row_count);
            table->table.row_count += extent->row_count;
        }
    }
    table->groups = groups.items;
    table->table.row_group_count = groups.count;
    table->table.row_group_rows = row_counts.items;
    return WINNOW_OK;
}

enum { COLUMNS, TYPES, ALL_VARCHAR, NORMALIZE_NAMES, FILENAME, HIVE_PARTITIONING, HIVE_TYPES, FIRST_SHARED_OPTION };

static const char *const option_names[] = {
    "columns",           "types", "all_varchar", "normalize_names", "filename", "hive_partitioning", "hive_types",
    WN_CSV_OPTION_NAMES, NULL};

static wn_csv_definitions definitions_of(const wn_file_option *option) {
    return option ? (wn_csv_definitions){option->columns, option->column_count} : (wn_csv_definitions){0};
}

static winnow_status read_options(const wn_file_request *request, wn_csv_options *options,
                                  wn_csv_column_options *columns, winnow_error *err) {
    const wn_file_option *const *given = request->options;
    bool normalizes_names = true;
    *columns = (wn_csv_column_options){definitions_of(given[COLUMNS]), definitions_of(given[TYPES]),
                                       .reads_partitions = true, given[HIVE_TYPES]};
    WN_TRY(wn_file_option_boolean(request->arena, given[ALL_VARCHAR], &columns->all_text, err));
    WN_TRY(wn_file_option_boolean(request->arena, given[NORMALIZE_NAMES], &normalizes_names, err));
    WN_TRY(wn_file_option_boolean(request->arena, given[FILENAME], &columns->adds_filename, err));
    WN_TRY(wn_file_option_boolean(request->arena, given[HIVE_PARTITIONING], &columns->reads_partitions, err));
    columns->keeps_names = !normalizes_names;
    for (size_t i = FIRST_SHARED_OPTION; option_names[i]; i++) {
        const char *value = NULL;
        WN_TRY(wn_file_option_text(given[i], &value, err));
        if (!value || wn_csv_option_set(options, option_names[i], value, err) == WINNOW_OK) continue;
        err->position = given[i]->position;
        return WINNOW_ERROR;
    }
    return wn_csv_options_check(options, err);
}

static bool can_read_twice(wn_path_list paths) {
    struct stat status;
    WN_EACH(path, paths) {
        if (stat(*path, &status) != 0 || !S_ISREG(status.st_mode)) return false;
    }
    return true;
}

/* The heads of the files will do for a glimpse, unless they have too few rows or leave open what the rest may settle.
 */
static winnow_status survey(const wn_file_request *request, const wn_csv_column_options *column_options,
                            csv_table *table, winnow_error *err) {
    for (uint64_t wanted_rows = can_read_twice(request->paths) ? request->glimpsed_rows : 0;; wanted_rows = 0) {
        WN_TRY(wn_csv_survey_files(table->arena, request->access, &table->options, request->paths, wanted_rows,
                                   &table->survey, err));
        WN_TRY(wn_csv_resolve_columns(table->arena, &table->options, column_options, table->survey.files,
                                      request->paths.count, &table->columns, err));
        bool is_enough = true;
        for (uint32_t i = 0; i < request->paths.count; i++) {
            const wn_csv_surveyed_file *file = &table->survey.files[i];
            is_enough &= !file->is_partial || (file->row_count >= wanted_rows && !table->columns.has_ambiguity);
        }
        if (is_enough) return WINNOW_OK;
    }
}

static winnow_status open_table(const wn_file_request *request, const wn_table **opened, winnow_error *err) {
    csv_table *table;
    wn_csv_column_options column_options;
    WN_NEW(table, 1, request->arena, err);
    *table = (csv_table){.lock = PTHREAD_MUTEX_INITIALIZER, .arena = request->arena};
    WN_TRY(read_options(request, &table->options, &column_options, err));
    WN_TRY(survey(request, &column_options, table, err));
    wn_csv_doubts doubts = {0};
    for (uint32_t i = 0; i < request->paths.count; i++) wn_csv_doubts_merge(&doubts, &table->survey.files[i].doubts);
    wn_csv_doubts_report(request->access, &table->options, &doubts);
    const wn_csv_definitions definitions = table->columns.definitions;
    table->table = (wn_table){{request->name, definitions.items, definitions.count}, .backend = &backend};
    WN_NEW(table->facts, definitions.count, request->arena, err);
    WN_TRY(list_row_groups(table, request->paths.count, err));
    *opened = &table->table;
    return take_sample(table, err);
}

const wn_file_format wn_csv_format = {"read_csv", (const char *const[]){"csv", "tsv", "tab", "tbl", "psv", "txt", NULL},
                                      option_names, open_table};
