/* Loads databases, and keeps beside each a record of what it was loaded from.
 * The record is removed before a load and written after it, so an interrupted load is never reused. */
#include "bench/run/database.h"

#include "bench/data/generate.h"
#include "bench/support/clock.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#define SAMPLE_SCALE 0.001

typedef struct {
    const bench_options *options;
    const bench_dataset *dataset;
    bench_path made_folder; /* Holds the files that are generated or rearranged. */
    bool files_ready;
} loader;

void bench_table_define(const bench_table *table, buffer *sql) {
    static const char *const types[] = {
        [BENCH_INTEGER] = "integer", [BENCH_DECIMAL] = "decimal(15,2)", [BENCH_TEXT] = "text",
        [BENCH_DATE] = "date",       [BENCH_KEY] = "integer",           [BENCH_WIDE_KEY] = "bigint"};
    buffer_format(sql, "CREATE TABLE %s (", table->name);
    for (uint32_t column = 0; column < table->column_count; column++)
        buffer_format(sql, "%s%s %s NOT NULL", column ? ", " : "", table->columns[column].name,
                      types[table->columns[column].kind]);
    buffer_add_string(sql, ")");
}

static winnow_status input_path(const loader *load, const bench_table *table, bench_path *path, winnow_error *err) {
    const bool as_given = load->options->data && !bench_layout_changes(load->options->layout, table);
    return bench_table_path(as_given ? load->options->data : load->made_folder.text, table, path, err);
}

/* Generates the tables, unless a folder of them is given, and lays them out. */
static winnow_status make_files(const loader *load, const char *given, double scale, winnow_error *err) {
    const char *made = load->made_folder.text;
    BENCH_TRY(bench_folder_create(made, err));
    if (load->dataset->table_count == 0) return WINNOW_OK;
    if (!given) BENCH_TRY(bench_generate(load->dataset, scale, load->options->threads, made, err));
    return bench_layout_apply(load->options->layout, load->dataset, given ? given : made, made, load->options->threads,
                              err);
}

/* The hashes of a small sample change whenever the code of the generator or of the layout does. */
static winnow_status describe_table(const loader *load, const bench_table *table, buffer *record, winnow_error *err) {
    bench_path path;
    BENCH_LOCAL_BUFFER(sample);
    bench_table_define(table, &sample);
    BENCH_TRY(bench_table_path(load->made_folder.text, table, &path, err));
    BENCH_TRY(bench_file_load(path.text, &sample, err));
    buffer_format(record, "%s: sample %016" PRIx64 "\n", table->name, XXH3_64bits(sample.data, sample.size));
    if (!load->options->data) return WINNOW_OK;

    struct stat file;
    BENCH_TRY(bench_table_path(load->options->data, table, &path, err));
    if (stat(path.text, &file) != 0) return BENCH_FAIL_SYSTEM(err, "open", path.text);
    /* Unlike the time of modification, that of the last change cannot be set back. */
    buffer_format(record, "%s: inode %ju, %jd bytes, changed %jd.%09ld\n", table->name, (uintmax_t)file.st_ino,
                  (intmax_t)file.st_size, (intmax_t)file.st_ctim.tv_sec, file.st_ctim.tv_nsec);
    return WINNOW_OK;
}

static winnow_status describe_data(const loader *load, buffer *record, winnow_error *err) {
    if (!load->options->data) buffer_format(record, "scale factor %.17g\n", load->options->scale);
    BENCH_TRY(make_files(load, NULL, SAMPLE_SCALE, err));
    for (uint32_t table = 0; table < load->dataset->table_count; table++)
        BENCH_TRY(describe_table(load, &load->dataset->tables[table], record, err));
    return WINNOW_OK;
}

/* So that no engine's load pays for reading the file from disk, or for writing it there. */
static winnow_status cache_file(const char *path, winnow_error *err) {
    enum { STEP_BYTES = 1 << 20 };
    BENCH_LOCAL_FILE(file);
    BENCH_LOCAL_BUFFER(bytes);
    BENCH_TRY(bench_file_open(path, &file, err));
    fdatasync(file.descriptor);
    for (uint64_t offset = 0; offset < file.size; offset += STEP_BYTES) {
        buffer_truncate(&bytes, 0);
        BENCH_TRY(bench_file_read(&file, offset, MIN(STEP_BYTES, file.size - offset), &bytes, err));
    }
    return WINNOW_OK;
}

static winnow_status load_table(bench_session *session, const bench_table *table, const char *path, winnow_error *err) {
    BENCH_LOCAL_BUFFER(sql);
    bench_table_define(table, &sql);
    BENCH_TRY(bench_session_run(session, sql.data, err));
    buffer_truncate(&sql, 0);
    buffer_format(&sql, "COPY %s FROM ", table->name);
    bench_sql_add_literal(&sql, path, strlen(path));
    buffer_add_string(&sql, " (FORMAT csv, DELIMITER '|', HEADER false)");
    return bench_session_run(session, sql.data, err);
}

/* Lists the statements that follow the dataset, each ending with a NUL. */
static void list_setup(const loader *load, const bench_engine *engine, buffer *script) {
    const bench_workload *workload = load->options->workload;
    const char *const *const lists[] = {workload->setup,
                                        engine->library ? workload->peer_setup : workload->winnow_setup};
    for (size_t i = 0; i < BENCH_COUNT(lists); i++)
        for (const char *const *sql = lists[i]; sql && *sql; sql++) buffer_add(script, *sql, strlen(*sql) + 1);
}

static winnow_status run_setup(const loader *load, bench_session *session, winnow_error *err) {
    BENCH_LOCAL_BUFFER(script);
    BENCH_LOCAL_PROGRESS(progress);
    list_setup(load, session->engine, &script);
    bench_progress_begin(&progress, NULL, NULL, "Completing %s in %s", load->options->workload->name,
                         session->engine->name);
    BUFFER_EACH_STRING(sql, &script) BENCH_TRY(bench_session_run(session, sql, err));
    return bench_session_checkpoint(session, err);
}

static winnow_status load_tables(loader *load, bench_database *database, winnow_error *err) {
    if (!load->files_ready) BENCH_TRY(make_files(load, load->options->data, load->options->scale, err));
    load->files_ready = true;
    const bench_table *tables = load->dataset->tables, *end = tables + load->dataset->table_count;
    bench_path path;
    for (const bench_table *table = tables; table < end; table++) {
        BENCH_TRY(input_path(load, table, &path, err));
        BENCH_LOCAL_PROGRESS(progress);
        bench_progress_begin(&progress, NULL, NULL, "Reading %s", table->name);
        BENCH_TRY(cache_file(path.text, err));
    }

    const bench_engine *engine = database->engine;
    const double start = bench_now();
    BENCH_LOCAL_SESSION(session);
    BENCH_TRY(bench_session_open(engine, database->path.text, BENCH_FOR_LOADING, load->options->threads, NULL, &session,
                                 err));
    for (const bench_table *table = tables; table < end; table++) {
        BENCH_TRY(input_path(load, table, &path, err));
        BENCH_LOCAL_PROGRESS(progress);
        bench_progress_begin(&progress, engine->share_done, session, "Loading %s into %s (%td of %td)", table->name,
                             engine->name, table - tables + 1, end - tables);
        BENCH_TRY(load_table(session, table, path.text, err));
    }
    BENCH_TRY(run_setup(load, session, err));
    bench_session_close(&session);
    database->load_seconds = bench_now() - start;
    return WINNOW_OK;
}

static winnow_status remove_file(const char *folder, const char *name, const char *suffix, winnow_error *err) {
    bench_path path;
    BENCH_TRY(bench_path_make(folder, name, suffix, &path, err));
    return unlink(path.text) == 0 || errno == ENOENT ? WINNOW_OK : BENCH_FAIL_SYSTEM(err, "remove", path.text);
}

/* The record's last line names the build. */
static void judge_record(const loader *load, const char *path, const buffer *record, size_t data_bytes,
                         bench_database *database) {
    BENCH_LOCAL_BUFFER(found);
    winnow_error ignored;
    const bool has_same_data = access(database->path.text, F_OK) == 0 &&
                               bench_file_load(path, &found, &ignored) == WINNOW_OK &&
                               strncmp(buffer_string(&found), record->data, data_bytes) == 0;
    database->had_other_build = has_same_data && strcmp(buffer_string(&found), record->data) != 0;
    database->reused = has_same_data && (!database->had_other_build || load->options->reuses_any_build);
}

static winnow_status prepare_database(loader *load, const char *folder, const char *data_record,
                                      bench_database *database, winnow_error *err) {
    const bench_engine *engine = database->engine;
    BENCH_LOCAL_BUFFER(name);
    BENCH_LOCAL_BUFFER(record_suffix);
    BENCH_LOCAL_BUFFER(record);
    buffer_format(&name, "%s_%s", load->options->workload->name, bench_layout_names[load->options->layout]);
    buffer_format(&record_suffix, "%s.source", engine->file_suffix);
    buffer_format(&record, "%s %s\n%s", engine->name, engine->version, data_record);
    BENCH_LOCAL_BUFFER(script);
    list_setup(load, engine, &script);
    buffer_format(&record, "statements %016" PRIx64 "\n", XXH3_64bits(script.data, script.size));
    const size_t data_bytes = record.size;
    if (engine->build) buffer_format(&record, "build %s\n", engine->build);
    bench_path record_path;
    BENCH_TRY(bench_path_make(folder, name.data, engine->file_suffix, &database->path, err));
    BENCH_TRY(bench_path_make(folder, name.data, record_suffix.data, &record_path, err));

    judge_record(load, record_path.text, &record, data_bytes, database);
    if (!database->reused) {
        BENCH_TRY(remove_file(folder, name.data, record_suffix.data, err));
        BENCH_TRY(remove_file(folder, name.data, engine->file_suffix, err));
        if (engine->log_suffix) BENCH_TRY(remove_file(folder, name.data, engine->log_suffix, err));
        if (load_tables(load, database, err) != WINNOW_OK) return BENCH_FAIL_IN(err, "loading %s", engine->name);
        BENCH_TRY(bench_file_save(record_path.text, record.data, err));
    }
    BENCH_LOCAL_FILE(file);
    BENCH_TRY(bench_file_open(database->path.text, &file, err));
    database->size_bytes = file.size;
    return WINNOW_OK;
}

winnow_status bench_databases_prepare(const bench_options *options, const char *scratch, bench_database *databases,
                                      uint32_t count, winnow_error *err) {
    static const bench_table no_tables[1];
    static const bench_dataset no_files = {no_tables};
    loader load = {options, options->workload->dataset ? options->workload->dataset : &no_files};
    BENCH_TRY(bench_path_make(scratch, "tables", "", &load.made_folder, err));
    BENCH_LOCAL_BUFFER(data_record);
    BENCH_TRY(describe_data(&load, &data_record, err));
    const char *folder = options->work ? options->work : scratch;
    BENCH_TRY(bench_folder_create(folder, err));
    for (uint32_t each = 0; each < count; each++)
        BENCH_TRY(prepare_database(&load, folder, buffer_string(&data_record), &databases[each], err));
    bench_folder_remove(load.made_folder.text); /* Leaves the page cache to the databases. */
    return WINNOW_OK;
}
