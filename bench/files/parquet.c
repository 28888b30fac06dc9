/* One engine loads a workload and writes its tables as Parquet, with its default options. Then each engine gets a
 * database that holds only views of those files. */
#include "bench/files/parts.h"

#include "bench/commands.h"
#include "bench/run/comparison.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_YEAR = 1992, LAST_YEAR = 1998, MONTHS = 12 };

/* How SSB's fact table is written. Every other table is one file. */
typedef enum { ONE_FILE, FILE_FOR_EACH_MONTH, PARTITION_FOR_EACH_DAY } arrangement;

typedef struct {
    const char *name, *title;
    const bench_workload *workload;
    const bench_query_list *queries;
    arrangement facts;
} parquet_part;

static arrangement arrangement_of(const parquet_part *part, const bench_table *table) {
    return strcmp(table->name, "lineorder") == 0 ? part->facts : ONE_FILE;
}

static winnow_status copy_to(bench_session *session, const char *source, const char *folder, const char *name,
                             const char *suffix, const char *options, winnow_error *err) {
    bench_path path;
    BENCH_TRY(bench_path_make(folder, name, suffix, &path, err));
    BENCH_LOCAL_BUFFER(sql);
    buffer_format(&sql, "COPY %s TO ", source);
    bench_sql_add_literal(&sql, path.text, strlen(path.text));
    buffer_format(&sql, " (FORMAT parquet%s)", options);
    return bench_session_run(session, sql.data, err);
}

static winnow_status write_months(bench_session *session, const char *folder, winnow_error *err) {
    for (int index = 0; index < (LAST_YEAR - FIRST_YEAR + 1) * MONTHS; index++) {
        const int month = (FIRST_YEAR + index / MONTHS) * 100 + index % MONTHS + 1;
        BENCH_LOCAL_BUFFER(source);
        BENCH_LOCAL_BUFFER(name);
        buffer_format(&source, "(SELECT * FROM lineorder WHERE lo_orderdate BETWEEN %d01 AND %d31)", month, month);
        buffer_format(&name, "lineorder_%d", month);
        BENCH_TRY(copy_to(session, source.data, folder, name.data, ".parquet", "", err));
    }
    return WINNOW_OK;
}

static winnow_status write_table(bench_session *session, const parquet_part *part, const bench_table *table,
                                 const char *folder, winnow_error *err) {
    switch (arrangement_of(part, table)) {
    case ONE_FILE: return copy_to(session, table->name, folder, table->name, ".parquet", "", err);
    case FILE_FOR_EACH_MONTH: return write_months(session, folder, err);
    case PARTITION_FOR_EACH_DAY:
        return copy_to(session, table->name, folder, table->name, "", ", PARTITION_BY (lo_orderdate)", err);
    }
    __builtin_unreachable();
}

/* A folder is reused along with the database that it was written from, once it has been marked whole. */
static winnow_status write_files(bench_suite *suite, const parquet_part *part, const bench_options *options,
                                 const char *folder, winnow_error *err) {
    bench_database source = {suite->engines[0]};
    bench_path mark;
    BENCH_TRY(bench_databases_prepare(options, suite->scratch, &source, 1, err));
    BENCH_TRY(bench_path_make(folder, "written_from", source.engine->file_suffix, &mark, err));
    struct stat database;
    struct stat marked;
    if (stat(source.path.text, &database) == 0 && stat(mark.text, &marked) == 0 && marked.st_mtime > database.st_mtime)
        return WINNOW_OK;
    bench_folder_remove(folder);
    BENCH_TRY(bench_folder_create(folder, err));
    BENCH_LOCAL_SESSION(session);
    BENCH_TRY(
        bench_session_open(source.engine, source.path.text, BENCH_FOR_QUERIES, options->threads, NULL, &session, err));
    const bench_dataset *dataset = options->workload->dataset;
    BENCH_LOCAL_PROGRESS(progress);
    bench_progress_begin(&progress, NULL, NULL, "Writing Parquet files");
    for (uint32_t i = 0; i < dataset->table_count; i++)
        BENCH_TRY(write_table(session, part, &dataset->tables[i], folder, err));
    return bench_file_save(mark.text, "", err);
}

static uint64_t size_of_files(const char *pattern) {
    glob_t found = {0};
    uint64_t size_bytes = 0;
    struct stat file;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread is running.
    if (glob(pattern, 0, NULL, &found) != 0) return 0;
    for (size_t i = 0; i < found.gl_pathc; i++)
        size_bytes += stat(found.gl_pathv[i], &file) == 0 ? (uint64_t)file.st_size : 0;
    globfree(&found);
    return size_bytes;
}

static winnow_status create_views(bench_suite *suite, const parquet_part *part, const bench_dataset *dataset,
                                  const char *folder, bench_database *database, winnow_error *err) {
    static const char *const patterns[] = {
        [ONE_FILE] = ".parquet", [FILE_FOR_EACH_MONTH] = "_*.parquet", [PARTITION_FOR_EACH_DAY] = "/*/*.parquet"};
    BENCH_TRY(bench_path_make(suite->scratch, part->name, database->engine->file_suffix, &database->path, err));
    BENCH_LOCAL_SESSION(session);
    BENCH_TRY(bench_session_open(database->engine, database->path.text, BENCH_FOR_LOADING, suite->options->threads,
                                 NULL, &session, err));
    for (const bench_table *table = dataset->tables; table < dataset->tables + dataset->table_count; table++) {
        bench_path pattern;
        BENCH_TRY(bench_path_make(folder, table->name, patterns[arrangement_of(part, table)], &pattern, err));
        BENCH_LOCAL_BUFFER(sql);
        buffer_format(&sql, "CREATE VIEW %s AS SELECT * FROM read_parquet(", table->name);
        bench_sql_add_literal(&sql, pattern.text, strlen(pattern.text));
        buffer_add_string(&sql, ")");
        BENCH_TRY(bench_session_run(session, sql.data, err));
        database->size_bytes += size_of_files(pattern.text);
    }
    return WINNOW_OK;
}

static winnow_status run_part(bench_suite *suite, const parquet_part *part, winnow_error *err) {
    bench_options options = *suite->options;
    options.workload = part->workload;
    options.layout = part->facts == ONE_FILE ? BENCH_GENERATED : BENCH_CLUSTERED;
    bench_path folder;
    BENCH_TRY(bench_path_make(options.work ? options.work : suite->scratch, part->name, "_files", &folder, err));
    BENCH_TRY(write_files(suite, part, &options, folder.text, err));

    bench_database databases[BENCH_MAX_ENGINES] = {0};
    for (uint32_t i = 0; i < suite->engine_count; i++) {
        databases[i].engine = suite->engines[i];
        BENCH_TRY(create_views(suite, part, part->workload->dataset, folder.text, &databases[i], err));
    }
    const bench_contenders contenders = bench_contenders_of(suite, databases);
    BENCH_LOCAL_BUFFER(title);
    buffer_format(&title, "Derived from %s (%.1f MB)", part->title, (double)databases[0].size_bytes / 1e6);
    return bench_compare(suite, title.data, &contenders, part->queries, BENCH_FIRST_AND_WARM, err);
}

winnow_status bench_parquet_tpch(bench_suite *suite, winnow_error *err) {
    return run_part(suite, &(parquet_part){"tpch_parquet", "TPC-H, on Parquet files", &bench_tpch, &bench_tpch_queries},
                    err);
}

winnow_status bench_parquet_ordered(bench_suite *suite, winnow_error *err) {
    return run_part(suite,
                    &(parquet_part){"ordered", "SSB, on a Parquet file for each month", &bench_ssb,
                                    &bench_folder_queries, FILE_FOR_EACH_MONTH},
                    err);
}

winnow_status bench_parquet_partitioned(bench_suite *suite, winnow_error *err) {
    return run_part(suite,
                    &(parquet_part){"partitioned", "SSB, on a Parquet folder for each day", &bench_ssb,
                                    &bench_folder_queries, PARTITION_FOR_EACH_DAY},
                    err);
}
