/* winnow-bench: generates and runs workloads derived from SSB and TPC-H. */
#include "bench/data/generate.h"
#include "bench/engines/worker.h"
#include "bench/suite.h"
#include "bench/support/scratch.h"

#include <stdio.h>

enum { EXIT_FAILED = 1, EXIT_MISUSED = 2 };

static winnow_status generate(const bench_options *options, winnow_error *err) {
    const bench_dataset *dataset = options->workload->dataset;
    BENCH_TRY(bench_generate(dataset, options->scale, options->threads, options->out, err));
    return bench_layout_apply(options->layout, dataset, options->out, options->out, options->threads, err);
}

static winnow_status run(const bench_options *options, winnow_error *err) {
    bench_scratch scratch;
    BENCH_TRY(bench_scratch_create(&scratch, err));
    const winnow_status status = bench_suite_run(options, scratch.folder.text, err);
    bench_scratch_remove(&scratch);
    return status;
}

int main(int count, char **arguments) {
    if (count > 2 && strcmp(arguments[1], BENCH_WORKER_COMMAND) == 0) {
        bench_worker_serve(arguments[2], arguments[3]);
        return 0;
    }
    bench_options options;
    winnow_error err;
    if (bench_options_parse(count, arguments, &options, &err) != WINNOW_OK) {
        fprintf(stderr, "ERROR: %s\nTry winnow-bench --help.\n", err.message);
        return EXIT_MISUSED;
    }
    winnow_status status = WINNOW_OK;
    if (options.command) status = (options.command->run ? run : generate)(&options, &err);
    else bench_usage_print();
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == WINNOW_OK)
        status = BENCH_FAIL(&err, "cannot write the report");
    if (status == WINNOW_OK) return 0;
    fprintf(stderr, "ERROR: %s\n", err.message);
    return EXIT_FAILED;
}
