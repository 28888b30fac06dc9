/* Opens the files, all at once, and makes them a table. */
#include "storage/parquet/format.h"

#include "core/settings.h"
#include "storage/parquet/facts.h"
#include "storage/parquet/reader.h"
#include "storage/parquet/sample.h"
#include "storage/parquet/schema.h"

#include <strings.h>

enum { HIVE_PARTITIONING, FILENAME, BINARY_AS_STRING, UNION_BY_NAME, USE_STATISTICS, HIVE_TYPES, OPTION_COUNT };
enum { FILES_PER_TASK = 8, MAX_PIECES = 1 << 24 };

typedef winnow_status column_loader(wn_parquet_table *table, uint32_t index, winnow_error *err);

static winnow_status load_locked(column_loader *load, const wn_table *visible, uint32_t index, winnow_error *err) {
    wn_parquet_table *table = (wn_parquet_table *)visible;
    pthread_mutex_lock(&table->lock);
    const winnow_status status = load(table, index, err);
    pthread_mutex_unlock(&table->lock);
    return status;
}

static winnow_status get_column(const wn_table *table, uint32_t index, const wn_table_column **facts,
                                winnow_error *err) {
    const wn_parquet_column *column = &((const wn_parquet_table *)table)->columns[index];
    if (!column->facts) WN_TRY(load_locked(wn_parquet_load_facts, table, index, err));
    *facts = column->facts;
    return WINNOW_OK;
}

static winnow_status get_sample(const wn_table *table, uint32_t index, const wn_vector **sample, winnow_error *err) {
    const wn_parquet_column *column = &((const wn_parquet_table *)table)->columns[index];
    if (!column->sample) WN_TRY(load_locked(wn_parquet_load_sample, table, index, err));
    *sample = column->sample;
    return WINNOW_OK;
}

static wn_table_gaps get_gaps(const wn_table *table) { return ((const wn_parquet_table *)table)->gaps; }

static winnow_status create_reader(wn_arena *arena, const wn_table *table, uint32_t index, wn_layout layout, wn_isa isa,
                                   void **reader, winnow_error *err) {
    const wn_table_column *facts;
    WN_TRY(get_column(table, index, &facts, err));
    return wn_parquet_reader_create(arena, (const wn_parquet_table *)table, index, layout, isa, reader, err);
}

static const wn_table_backend backend = {
    .get_column = get_column,
    .get_sample = get_sample,
    .get_gaps = get_gaps,
    .create_reader = create_reader,
    .open = wn_parquet_reader_open,
    .read = wn_parquet_reader_read,
    .read_validity = wn_parquet_reader_read_validity,
    .synopsis = wn_parquet_reader_synopsis,
};

typedef struct {
    wn_parquet_table *table;
    wn_path_list paths;
    wn_parquet_options options;
    bool allows_gaps; /* Folders' values may show that a file is not needed. */
} opening;

static winnow_status stand_in(wn_parquet_table *table, wn_parquet_member *member, const char *path, winnow_error *err) {
    static const uint32_t one_row = 1;
    wn_parquet_file *file;
    WN_NEW_RAW(file, 1, table->arena, err);
    WN_NEW_RAW(member->failure, 1, table->arena, err);
    *file = (wn_parquet_file){path, .group_count = 1, .group_rows = &one_row};
    member->file = file;
    *member->failure = *err;
    return WINNOW_OK;
}

static winnow_status open_file(const opening *all, uint32_t number, winnow_error *err) {
    wn_parquet_table *table = all->table;
    wn_parquet_member *member = &table->files[number];
    if (wn_parquet_file_open(table->access, all->paths.items[number], all->options, &member->part, err) == WINNOW_OK) {
        member->file = wn_part_value(member->part);
        return WINNOW_OK;
    }
    if (!all->allows_gaps || (strcmp(err->sqlstate, "XX001") != 0 && strcmp(err->sqlstate, "42501") != 0))
        return WINNOW_ERROR;
    pthread_mutex_lock(&table->lock);
    const winnow_status status = stand_in(table, member, all->paths.items[number], err);
    pthread_mutex_unlock(&table->lock);
    return status;
}

static winnow_status open_some(void *context, uint32_t worker, uint32_t task, winnow_error *err) {
    (void)worker;
    const opening *all = context;
    for (uint32_t i = task * FILES_PER_TASK; i < WN_MIN((task + 1) * FILES_PER_TASK, all->paths.count); i++)
        WN_TRY(open_file(all, i, err));
    return WINNOW_OK;
}

static void release_files(void *resource) {
    const wn_parquet_table *table = resource;
    for (wn_parquet_member *member = table->files; member < table->files + table->file_count; member++) {
        if (member->part) wn_part_release(member->file->home, &member->part);
    }
}

static winnow_status list_gaps(wn_parquet_table *table, winnow_error *err) {
    const uint32_t column_count = table->table.definition.column_count;
    for (uint32_t piece = 0; piece < table->table.row_group_count; piece++) {
        const uint32_t file = table->pieces[piece].file;
        if (!table->files[file].failure) continue;
        bool *is_known;
        WN_NEW(is_known, column_count, table->arena, err);
        for (uint32_t i = 0; i < column_count; i++) is_known[i] = table->columns[i].sources[file].is_from_folder;
        WN_PUSH(table->gaps, table->arena, err, (wn_table_gap){piece, is_known, table->files[file].failure});
    }
    if (table->gaps.count < table->file_count) return WINNOW_OK;
    *err = *table->files[0].failure;
    return WINNOW_ERROR;
}

static winnow_status cut_into_pieces(wn_parquet_table *table, winnow_error *err) {
    WN_LIST(wn_parquet_piece) pieces = {0};
    WN_LIST(uint32_t) row_counts = {0};
    for (uint32_t number = 0; number < table->file_count; number++) {
        const wn_parquet_file *file = wn_parquet_file_at(table, number);
        for (uint32_t group = 0; group < file->group_count; group++) {
            for (uint32_t row = 0; row < file->group_rows[group]; row += WN_MAX_ROW_GROUP_ROWS) {
                WN_PUSH(pieces, table->arena, err, (wn_parquet_piece){number, group, row});
                WN_PUSH(row_counts, table->arena, err, WN_MIN(file->group_rows[group] - row, WN_MAX_ROW_GROUP_ROWS));
            }
            if (pieces.count > MAX_PIECES)
                return wn_fail(err, "54000", WN_NO_POSITION, "too many rows, at Parquet file \"%s\"", file->path);
            table->table.row_count += file->group_rows[group];
        }
    }
    table->pieces = pieces.items;
    table->table.row_group_count = pieces.count;
    table->table.row_group_rows = row_counts.items;
    return WINNOW_OK;
}

static winnow_status add_file_names(const wn_file_request *request, wn_hive_columns *constants, winnow_error *err) {
    wn_datum *names;
    WN_NEW(names, request->paths.count, request->arena, err);
    for (uint32_t i = 0; i < request->paths.count; i++) {
        const char *path = request->paths.items[i];
        WN_TRY(wn_text_copy(request->arena, wn_text_of(path), &names[i].value.text, err));
    }
    WN_PUSH(*constants, request->arena, err, (wn_hive_column){"filename", WN_TYPE(WINNOW_TEXT), names, names});
    return WINNOW_OK;
}

static winnow_status check_filename_is_free(const wn_parquet_table *table, winnow_error *err) {
    for (uint32_t number = 0; number < table->file_count; number++) {
        const wn_parquet_file *file = wn_parquet_file_at(table, number);
        for (uint32_t i = 0; i < file->field_count; i++) {
            if (strcasecmp(file->fields[i].name, "filename") == 0)
                return wn_fail(err, "42701", WN_NO_POSITION, "file \"%s\" has a column \"filename\" of its own",
                               file->path);
        }
    }
    return WINNOW_OK;
}

static winnow_status open_table(const wn_file_request *request, const wn_table **opened, winnow_error *err) {
    bool options[OPTION_COUNT] = {[HIVE_PARTITIONING] = true, [UNION_BY_NAME] = true, [USE_STATISTICS] = true};
    for (size_t i = 0; i < HIVE_TYPES; i++)
        WN_TRY(wn_file_option_boolean(request->arena, request->options[i], &options[i], err));
    if (!options[UNION_BY_NAME])
        return wn_fail(err, "0A000", request->options[UNION_BY_NAME]->position,
                       "the columns of Parquet files are always matched by name");
    wn_hive_columns constants = {0};
    if (options[HIVE_PARTITIONING])
        WN_TRY(wn_hive_columns_of(request->arena, request->paths, request->options[HIVE_TYPES], &constants, err));
    if (options[FILENAME]) WN_TRY(add_file_names(request, &constants, err));

    wn_parquet_table *table;
    WN_NEW(table, 1, request->arena, err);
    *table = (wn_parquet_table){{.definition.name = request->name, .backend = &backend},
                                request->access,
                                .file_count = request->paths.count,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .arena = request->arena};
    WN_NEW(table->files, table->file_count, table->arena, err);
    WN_TRY(wn_arena_adopt(table->arena, table, release_files, err));
    WN_TRY(wn_file_parallel_for(
        table->access, (table->file_count + FILES_PER_TASK - 1) / FILES_PER_TASK, open_some,
        &(opening){table, request->paths, {options[BINARY_AS_STRING], !options[USE_STATISTICS]}, constants.count > 0},
        err));
    WN_TRY(cut_into_pieces(table, err));
    if (options[FILENAME]) WN_TRY(check_filename_is_free(table, err));
    *opened = &table->table;
    WN_TRY(wn_parquet_match_columns(table, constants, err));
    return list_gaps(table, err);
}

const wn_file_format wn_parquet_format = {
    "read_parquet",
    (const char *const[]){"parquet", "parq", "pq", NULL},
    (const char *const[OPTION_COUNT + 1]){"hive_partitioning", "filename", "binary_as_string", "union_by_name",
                                          "use_statistics", "hive_types"},
    open_table,
};
