/* Facts are kept as text under their names, so that the page and the terminal can list whichever there are. */
#include "bench/report/publish.h"

#include "bench/report/chart.h"
#include "bench/report/page.h"
#include "bench/support/parallel.h"
#include "bench/support/system.h"

#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

__attribute__((format(printf, 3, 4))) static void add_fact(cJSON *facts, const char *name, const char *format, ...) {
    BENCH_LOCAL_BUFFER(text);
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&text, format, arguments);
    va_end(arguments);
    bench_json_add_text(facts, name, buffer_string(&text));
}

static void add_setting(cJSON *facts, const bench_options *options) {
    if (options->data) add_fact(facts, "data", "%s", options->data);
    else add_fact(facts, "scale factor", "%g", options->scale);
    if (options->has_layout || options->command->workload)
        add_fact(facts, "layout", "%s", bench_layout_names[options->layout]);
    if (options->query_folder) add_fact(facts, "queries", "%s", options->query_folder);
    add_fact(facts, "threads", "%u", options->threads);
    add_fact(facts, "runs", "%u", options->runs);
    if (options->seeded) add_fact(facts, "seed", "%" PRIu64, options->seed);
    if (options->memory_limit_mb) add_fact(facts, "memory limit", "%uMB", options->memory_limit_mb);
    if (options->in_new_process) add_fact(facts, "first run", "in a new process");
}

static void add_machine(cJSON *facts) {
    BENCH_LOCAL_BUFFER(model);
    bench_system_value("/proc/cpuinfo", "model name", &model);
    struct utsname system = {0};
    struct sysinfo memory = {0};
    struct tm now;
    uname(&system);
    sysinfo(&memory);
    gmtime_r(&(time_t){time(NULL)}, &now);
    add_fact(facts, "processor", "%s", model.size ? model.data : system.machine);
    add_fact(facts, "processors in use", "%u", bench_processor_count());
    add_fact(facts, "memory", "%.1f GB", (double)memory.totalram * memory.mem_unit / (1 << 30));
    add_fact(facts, "system", "%s %s on %s", system.sysname, system.release, system.machine);
    add_fact(facts, "date", "%d-%02d-%02d", now.tm_year + 1900, now.tm_mon + 1, now.tm_mday);
}

static void add_method(cJSON *method, const bench_options *options) {
    bench_json_add_text(method, NULL, options->command->method);
    bench_json_add_text(method, NULL,
                        "A query's time runs from the SQL text to the last row, and includes parsing, planning and any "
                        "wait for compiling. Converting values to text is left out.");
    if (options->in_new_process)
        bench_json_add_text(method, NULL,
                            "Each contender runs each query in a process of its own. The peak is the most private "
                            "memory (RssAnon) of that process, sampled every 2 ms, in MB of 2^20 bytes.");
    bench_json_add_text(method, NULL,
                        "A speedup is the baseline's time divided by the contender's. The baseline is the "
                        "peer, with its default settings apart from those above, or else Winnow's defaults.");
    bench_json_add_text(method, NULL,
                        "Answers are compared: text, integers and decimals exactly, and floating point "
                        "within one part in 10^9. A difference fails the run.");
    if (options->query_folder)
        bench_json_add_text(method, NULL, "The rows of these queries are compared in any order.");
}

static void print_facts(const cJSON *facts, const char *ending) {
    const cJSON *fact;
    cJSON_ArrayForEach(fact, facts) printf("%s %s%s", fact->string, fact->valuestring, fact->next ? ", " : ending);
}

void bench_report_begin(const bench_options *options, const bench_engine *const *engines, uint32_t engine_count,
                        bench_report *report) {
    *report = (bench_report){options->json, cJSON_CreateObject()};
    cJSON_AddStringToObject(report->root, "suite", options->command->name);
    cJSON_AddStringToObject(report->root, "title", options->command->title);
    cJSON_AddFalseToObject(report->root, "audited");
    cJSON *setting = cJSON_AddObjectToObject(report->root, "setting");
    add_setting(setting, options);
    add_machine(cJSON_AddObjectToObject(report->root, "machine"));
    cJSON *versions = cJSON_AddObjectToObject(report->root, "versions");
    for (uint32_t i = 0; i < engine_count; i++) {
        if (engines[i]->build)
            add_fact(versions, engines[i]->name, "%s (build %s)", engines[i]->version, engines[i]->build);
        else add_fact(versions, engines[i]->name, "%s", engines[i]->version);
    }
    add_method(cJSON_AddArrayToObject(report->root, "method"), options);
    cJSON_AddArrayToObject(report->root, "sheets");
    if (options->json) return;
    printf("%s; not an audited result.\n", options->command->title);
    print_facts(versions, "; ");
    print_facts(setting, "\n");
    fflush(stdout);
}

winnow_status bench_report_check_paths(const bench_options *options, winnow_error *err) {
    const char *const paths[] = {options->page, options->plot};
    for (size_t i = 0; i < BENCH_COUNT(paths); i++) {
        if (!paths[i]) continue;
        BENCH_LOCAL_BUFFER(folder);
        buffer_add_string(&folder, paths[i]);
        // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc's writes only to its argument.
        if (access(paths[i], W_OK) != 0 && access(dirname(folder.data), W_OK) != 0)
            return BENCH_FAIL_SYSTEM(err, "create", paths[i]);
    }
    return WINNOW_OK;
}

static winnow_status print_json(const cJSON *root, winnow_error *err) {
    char *text = cJSON_Print(root);
    if (!text) return BENCH_FAIL(err, "out of memory");
    puts(text);
    cJSON_free(text);
    return WINNOW_OK;
}

winnow_status bench_report_publish(const bench_options *options, bench_report *report, const char *failure,
                                   winnow_error *err) {
    if (failure && !report->sheet) return WINNOW_OK; /* An earlier report is worth more than an empty one. */
    cJSON_AddBoolToObject(report->root, "passed", !failure);
    if (failure) bench_json_add_text(report->root, "error", failure);
    if (options->json) BENCH_TRY(print_json(report->root, err));
    else if (!failure)
        puts(options->peer || options->postgres ? "\nAll answers agree." : "\nWinnow's answers agree with each other.");
    if (report->chart.size == 0) bench_chart_draw(report->root, &report->chart);
    if (options->page) {
        BENCH_LOCAL_BUFFER(html);
        bench_page_write(report->root, buffer_string(&report->chart), &html);
        BENCH_TRY(bench_file_save(options->page, html.data, err));
    }
    if (!options->plot) return WINNOW_OK;
    return report->chart.size ? bench_file_save(options->plot, report->chart.data, err)
                              : BENCH_FAIL(err, "--plot: nothing was measured that has a chart");
}
