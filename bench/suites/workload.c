/* The suites that load a dataset and run a list of queries on it: the workload's, or the user's own. */
#include "bench/commands.h"

#include "bench/engines/worker.h"
#include "bench/run/comparison.h"

#include <dirent.h>
#include <stdlib.h>

#define SUFFIX ".sql"

static int is_query_file(const struct dirent *entry) {
    const char *dot = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && dot && strcmp(dot, SUFFIX) == 0;
}

static winnow_status read_query(bench_suite *suite, const char *file_name, buffer *queries, winnow_error *err) {
    bench_path path;
    BENCH_LOCAL_BUFFER(name);
    BENCH_LOCAL_BUFFER(text);
    BENCH_TRY(bench_path_make(suite->options->query_folder, file_name, "", &path, err));
    BENCH_TRY(bench_file_load(path.text, &text, err));
    if (strlen(text.data) != text.size) return BENCH_FAIL(err, "%s is not UTF-8 text", path.text);
    buffer_add(&name, file_name, strlen(file_name) - strlen(SUFFIX));
    const bench_query query = {bench_suite_keep(suite, &name), bench_suite_keep(suite, &text)};
    buffer_add(queries, &query, sizeof query);
    return WINNOW_OK;
}

static winnow_status read_queries(bench_suite *suite, bench_query_list *list, winnow_error *err) {
    const char *folder = suite->options->query_folder;
    struct dirent **entries;
    const int count = scandir(folder, &entries, is_query_file, versionsort);
    if (count < 0) return BENCH_FAIL_SYSTEM(err, "read", folder);
    BENCH_LOCAL_BUFFER(queries);
    winnow_status status = count ? WINNOW_OK : BENCH_FAIL(err, "%s has no " SUFFIX " files", folder);
    for (int i = 0; i < count; i++) {
        if (status == WINNOW_OK) status = read_query(suite, entries[i]->d_name, &queries, err);
        free(entries[i]);
    }
    free((void *)entries);
    BENCH_TRY(status);
    *list = (bench_query_list){bench_suite_keep(suite, &queries), (uint32_t)count};
    return bench_queries_check(list, suite->options->queries, err);
}

winnow_status bench_run_workload(bench_suite *suite, winnow_error *err) {
    const bench_options *options = suite->options;
    bench_query_list queries = *options->workload->queries;
    if (options->query_folder) BENCH_TRY(read_queries(suite, &queries, err));
    bench_database databases[BENCH_MAX_ENGINES];
    BENCH_TRY(bench_suite_prepare(suite, options, databases, err));
    bench_suite_report_loads(suite, "Loading", databases);

    bench_contenders contenders = bench_contenders_of(suite, databases);
    bench_engine workers[BENCH_MAX_ENGINES];
    for (uint32_t i = 0; i < suite->engine_count && options->in_new_process; i++) {
        workers[i] = bench_worker_engine(suite->engines[i]);
        contenders.items[i].engine = &workers[i];
    }
    bench_contenders_add_modes(options, suite->engine_count - 1, &contenders);
    BENCH_LOCAL_BUFFER(title);
    buffer_format(&title, "%s on %s's tables", options->query_folder ? "Your queries" : "Queries",
                  options->workload->title);
    if (contenders.count > 1) buffer_format(&title, ", with speedups over %s", contenders.items[0].label);
    return bench_compare(suite, title.data, &contenders, &queries, BENCH_FIRST_AND_WARM, err);
}
