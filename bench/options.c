/* Parses and checks the command line. */
#include "bench/options.h"

#include "bench/commands.h"
#include "bench/data/generate.h"
#include "bench/support/parallel.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_COMMITS = 10000000, USUAL_RUNS = 5 };

static const struct {
    const char *name, *value, *help;
} known_options[] = {
    [BENCH_OPTION_SF] = {"sf", "N", "scale factor, such as 0.1 or 10"},
    [BENCH_OPTION_OUT] = {"out", "DIR", "write TABLE.tbl files here"},
    [BENCH_OPTION_LAYOUT] = {"layout", "L", "generated, clustered or scrambled"},
    [BENCH_OPTION_THREADS] = {"threads", "N", "for each engine and the generator (default: all processors)"},
    [BENCH_OPTION_DATA] = {"data", "DIR", "load these .tbl files instead of generating any"},
    [BENCH_OPTION_WORK] = {"work", "DIR", "keep the databases here, and reuse those of the same data and build"},
    [BENCH_OPTION_ANY_BUILD] = {"any-build", NULL, "reuse them even if another build of Winnow wrote them"},
    [BENCH_OPTION_PEER] = {"peer", "FILE", "compare answers and times with this libduckdb.so"},
    [BENCH_OPTION_PEER_SHELL] = {"peer-shell", "FILE", "compare starting with this duckdb program"},
    [BENCH_OPTION_POSTGRES] = {"postgres", "CONNINFO", "compare functions with this PostgreSQL server"},
    [BENCH_OPTION_MODE] = {"mode", "M", "also run under settings such as jit=off,threads=1; repeatable"},
    [BENCH_OPTION_QUERY] = {"query", "LIST", "run only these queries or groups: 1.1,2.3 or 6,18 or join,sort/text"},
    [BENCH_OPTION_QUERIES] = {"queries", "DIR", "run these .sql files instead of the workload's queries"},
    [BENCH_OPTION_RUNS] = {"runs", "N", "warm runs, whose median is reported (default: 5; for features, 3)"},
    [BENCH_OPTION_SEED] = {"seed", "S", "draw the queries' constants"},
    [BENCH_OPTION_MEMORY_LIMIT] = {"memory-limit", "SIZE",
                                   "for each engine's queries, such as 512MB; implies --new-process"},
    [BENCH_OPTION_NEW_PROCESS] = {"new-process", NULL,
                                  "start a process for each query and engine, and show its peak memory"},
    [BENCH_OPTION_COMMITS] = {"commits", "N", "single-row commits (default: 100000)"},
    [BENCH_OPTION_PART] = {"part", "LIST", "run only these parts of features, filters or files"},
    [BENCH_OPTION_THROUGH] = {"through", "LIST", "run features only through these of c, shell and adbc"},
    [BENCH_OPTION_JSON] = {"json", NULL, "print the report as JSON"},
    [BENCH_OPTION_REPORT] = {"report", "FILE", "write the report as one HTML page"},
    [BENCH_OPTION_PLOT] = {"plot", "FILE", "write the report's chart as an SVG"},
    [BENCH_OPTION_HELP] = {"help", NULL, "print this help"},
};

void bench_usage_print(void) {
    puts("Usage: winnow-bench COMMAND [OPTION]...\n");
    for (const bench_command *command = bench_commands; command->name; command++)
        printf("  %-20s %s\n", command->name, command->title);
    puts("");
    for (size_t i = 0; i < BENCH_COUNT(known_options); i++)
        printf("  --%s %-*s %s\n", known_options[i].name, 17 - (int)strlen(known_options[i].name),
               known_options[i].value ? known_options[i].value : "", known_options[i].help);
    puts("\nFor example: winnow-bench run ssb --sf 1 --mode jit=off --report ssb.html");
}

winnow_status bench_choose_names(const char *list, const char *noun, const char *const *names, size_t count,
                                 size_t stride, uint32_t *chosen, winnow_error *err) {
    *chosen = list ? 0 : UINT32_MAX;
    for (const char *item = list, *end = NULL; list && (!end || *end); item = end + 1) {
        end = strchrnul(item, ',');
        const size_t size = (size_t)(end - item);
        BENCH_LOCAL_BUFFER(others);
        size_t index = 0;
        for (; index < count; index++) {
            const char *name = names[index * stride / sizeof *names];
            if (strncmp(name, item, size) == 0 && !name[size]) break;
            buffer_format(&others, "%s%s", index == 0 ? "" : index + 1 < count ? ", " : " or ", name);
        }
        if (index == count)
            return BENCH_FAIL(err, "there is no %s \"%.*s\": name %s", noun, (int)size, item, others.data);
        *chosen |= 1U << index;
    }
    return WINNOW_OK;
}

static winnow_status parse_whole(const char *text, uint64_t low, uint64_t high, uint64_t *number, winnow_error *err) {
    errno = 0;
    *number = strtoumax(text, NULL, 10);
    if (text[strspn(text, "0123456789")] || errno || *number < low || *number > high)
        return BENCH_FAIL(err, "\"%s\" is not a whole number from %" PRIu64 " to %" PRIu64, text, low, high);
    return WINNOW_OK;
}

static winnow_status parse_count(const char *text, uint32_t high, uint32_t *count, winnow_error *err) {
    uint64_t number;
    BENCH_TRY(parse_whole(text, 1, high, &number, err));
    *count = (uint32_t)number;
    return WINNOW_OK;
}

static winnow_status parse_scale(const char *text, double *scale, winnow_error *err) {
    char *end;
    *scale = strtod(text, &end);
    if (!*end && *scale > 0 && *scale <= (double)BENCH_MAX_SCALE) return WINNOW_OK;
    return BENCH_FAIL(err, "\"%s\" is not a number above 0 and at most %d", text, BENCH_MAX_SCALE);
}

static winnow_status parse_layout(const char *text, bench_layout *layout, winnow_error *err) {
    for (*layout = 0; *layout < BENCH_COUNT(bench_layout_names); ++*layout)
        if (strcmp(bench_layout_names[*layout], text) == 0) return WINNOW_OK;
    return BENCH_FAIL(err, "\"%s\" is not generated, clustered or scrambled", text);
}

static winnow_status parse_size(const char *text, uint32_t *megabytes, winnow_error *err) {
    char *unit;
    double size = strtod(text, &unit);
    unit += strspn(unit, " ");
    size *= strcasecmp(unit, "GB") == 0 ? 1024 : strcasecmp(unit, "MB") == 0;
    if (!(size >= 1 && size <= UINT32_MAX)) return BENCH_FAIL(err, "\"%s\" is not a size such as 512MB or 2GB", text);
    *megabytes = (uint32_t)size;
    return WINNOW_OK;
}

static winnow_status set_list(const char *value, const char **list, winnow_error *err) {
    if (*list) return BENCH_FAIL(err, "give it once, with commas between the names");
    *list = value;
    return WINNOW_OK;
}

static winnow_status apply_option(bench_option id, const char *value, bench_options *options, winnow_error *err) {
    switch (id) {
    case BENCH_OPTION_SF: return parse_scale(value, &options->scale, err);
    case BENCH_OPTION_LAYOUT: options->has_layout = true; return parse_layout(value, &options->layout, err);
    case BENCH_OPTION_THREADS: return parse_count(value, BENCH_MAX_THREADS, &options->threads, err);
    case BENCH_OPTION_RUNS: return parse_count(value, BENCH_MAX_RUNS, &options->runs, err);
    case BENCH_OPTION_COMMITS: return parse_count(value, MAX_COMMITS, &options->commits, err);
    case BENCH_OPTION_SEED: options->seeded = true; return parse_whole(value, 0, UINT64_MAX, &options->seed, err);
    case BENCH_OPTION_MEMORY_LIMIT:
        options->in_new_process = true;
        return parse_size(value, &options->memory_limit_mb, err);
    case BENCH_OPTION_QUERY: return set_list(value, &options->queries, err);
    case BENCH_OPTION_PART: return set_list(value, &options->parts, err);
    case BENCH_OPTION_THROUGH: return set_list(value, &options->interfaces, err);
    case BENCH_OPTION_OUT: options->out = value; break;
    case BENCH_OPTION_DATA: options->data = value; break;
    case BENCH_OPTION_WORK: options->work = value; break;
    case BENCH_OPTION_PEER: options->peer = value; break;
    case BENCH_OPTION_PEER_SHELL: options->peer_shell = value; break;
    case BENCH_OPTION_POSTGRES: options->postgres = value; break;
    case BENCH_OPTION_QUERIES: options->query_folder = value; break;
    case BENCH_OPTION_REPORT: options->page = value; break;
    case BENCH_OPTION_PLOT: options->plot = value; break;
    case BENCH_OPTION_ANY_BUILD: options->reuses_any_build = true; break;
    case BENCH_OPTION_NEW_PROCESS: options->in_new_process = true; break;
    case BENCH_OPTION_JSON: options->json = true; break;
    case BENCH_OPTION_HELP: break;
    case BENCH_OPTION_MODE:
        if (options->mode_count == BENCH_MAX_MODES) return BENCH_FAIL(err, "at most %d are allowed", BENCH_MAX_MODES);
        for (uint32_t i = 0; i < options->mode_count; i++)
            if (strcmp(options->modes[i], value) == 0) return BENCH_FAIL(err, "%s is given twice", value);
        options->modes[options->mode_count++] = value;
        break;
    }
    return WINNOW_OK;
}

/* The words that are not options. */
static winnow_status parse_command(char **words, char **end, bench_options *options, winnow_error *err) {
    if (words == end) return BENCH_FAIL(err, "no command was given");
    BENCH_LOCAL_BUFFER(workloads);
    const size_t size = strlen(*words);
    for (const bench_command *command = bench_commands; command->name; command++) {
        if (strcspn(command->name, " ") != size || strncmp(command->name, *words, size) != 0) continue;
        const bool has_second = command->name[size];
        if (has_second && (words + 1 == end || strcmp(command->name + size + 1, words[1]) != 0)) {
            buffer_format(&workloads, "%s%s", workloads.size ? "," : "", command->name + size);
            continue;
        }
        options->command = command;
        words += 1 + has_second;
        return words == end ? WINNOW_OK : BENCH_FAIL(err, "unexpected argument \"%s\"", *words);
    }
    if (workloads.size) return BENCH_FAIL(err, "%s needs a workload:%s", *words, workloads.data);
    return BENCH_FAIL(err, "unknown command \"%s\"", *words);
}

static winnow_status check_options(uint32_t given, bench_options *options, winnow_error *err) {
    const bench_command *command = options->command;
    const uint32_t refused = given & ~command->options;
    if (refused)
        return BENCH_FAIL(err, "%s does not take --%s", command->name, known_options[__builtin_ctz(refused)].name);
    if (!command->run && !options->out) return BENCH_FAIL(err, "%s needs --out", command->name);
    if (command->needs_scale && !(given & (BENCH_TAKES(SF) | BENCH_TAKES(DATA))))
        return BENCH_FAIL(err, "%s needs --sf%s", command->name,
                          command->options & BENCH_TAKES(DATA) ? " or --data" : "");
    if (options->query_folder && options->seeded) return BENCH_FAIL(err, "--seed does not apply to --queries");
    if (options->reuses_any_build && !options->work) return BENCH_FAIL(err, "--any-build needs --work");
    if (options->data) options->scale = 0;
    if (!options->runs) options->runs = command->runs ? command->runs : USUAL_RUNS;
    options->workload = command->workload;
    if (options->workload && !options->has_layout) options->layout = options->workload->layout;
    if (!options->queries || options->query_folder) return WINNOW_OK;
    return bench_queries_check(options->workload ? options->workload->queries : command->queries, options->queries,
                               err);
}

winnow_status bench_options_parse(int count, char **arguments, bench_options *options, winnow_error *err) {
    *options = (bench_options){.scale = 1, .threads = bench_processor_count(), .commits = 100000};
    struct option long_options[BENCH_COUNT(known_options) + 1] = {0};
    for (size_t i = 0; i < BENCH_COUNT(known_options); i++)
        long_options[i] = (struct option){known_options[i].name,
                                          known_options[i].value ? required_argument : no_argument, NULL, (int)i};
    uint32_t given = 0;
    optind = 0;
    for (int id; (id = getopt_long(count, arguments, ":", long_options, NULL)) != -1;) {
        if (id == ':') return BENCH_FAIL(err, "%s needs a value", arguments[optind - 1]);
        if (id == '?' && optopt > BENCH_OPTION_HELP) return BENCH_FAIL(err, "unknown option -%c", optopt);
        if (id == '?') return BENCH_FAIL(err, "unknown option %s", arguments[optind - 1]);
        if (optarg && !*optarg) return BENCH_FAIL(err, "--%s needs a value", long_options[id].name);
        if (apply_option((bench_option)id, optarg ? optarg : "", options, err) != WINNOW_OK)
            return BENCH_FAIL_IN(err, "--%s", long_options[id].name);
        given |= 1U << id;
    }
    if (given & BENCH_TAKES(HELP)) return WINNOW_OK;
    BENCH_TRY(parse_command(arguments + optind, arguments + count, options, err));
    return check_options(given, options, err);
}
