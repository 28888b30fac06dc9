/* Cuts each table into pieces of consecutive units, which threads make independently. */
#include "bench/data/generate.h"

#include "bench/support/files.h"
#include "bench/support/parallel.h"

#include <sys/param.h>

enum { UNITS_PER_PIECE = 4096 };

typedef struct {
    const bench_table *table;
    const bench_population *population;
    uint64_t unit_count;
} table_job;

static uint64_t count_units(const bench_population *population, bench_unit unit) {
    switch (unit) {
    case BENCH_EACH_REGION: return bench_regions.count;
    case BENCH_EACH_NATION: return bench_nations.count;
    case BENCH_EACH_DAY: return BENCH_DAY_COUNT;
    case BENCH_EACH_SUPPLIER: return population->supplier_count;
    case BENCH_EACH_CUSTOMER: return population->customer_count;
    case BENCH_EACH_PART: return population->part_count;
    case BENCH_EACH_ORDER: return population->order_count;
    }
    __builtin_unreachable();
}

static winnow_status build_rows(const void *context, uint64_t number, buffer *piece, buffer *scratch,
                                winnow_error *err) {
    (void)scratch, (void)err;
    const table_job *job = context;
    const uint64_t end = MIN((number + 1) * UNITS_PER_PIECE, job->unit_count);
    char *out = buffer_extend(piece, (size_t)UNITS_PER_PIECE * BENCH_MAX_UNIT_BYTES);
    for (uint64_t unit = number * UNITS_PER_PIECE; unit < end; unit++)
        out = job->table->write(job->population, unit, out);
    buffer_truncate(piece, (size_t)(out - piece->data));
    return WINNOW_OK;
}

static winnow_status write_tables(const bench_dataset *dataset, const bench_population *population, uint32_t threads,
                                  const char *folder, winnow_error *err) {
    for (const bench_table *table = dataset->tables; table < dataset->tables + dataset->table_count; table++) {
        bench_path path;
        BENCH_TRY(bench_table_path(folder, table, &path, err));
        const table_job job = {table, population, count_units(population, table->unit)};
        const bench_pieces pieces = {howmany(job.unit_count, UNITS_PER_PIECE), build_rows, &job, "Generating",
                                     table->name};
        BENCH_TRY(bench_pieces_write(pieces, threads, path.text, err));
    }
    return WINNOW_OK;
}

winnow_status bench_generate(const bench_dataset *dataset, double scale, uint32_t threads, const char *folder,
                             winnow_error *err) {
    BENCH_TRY(bench_folder_create(folder, err));
    bench_population population = {0};
    bench_calendar_fill(population.calendar);
    winnow_status status = dataset->populate(scale, threads, &population, err);
    if (status == WINNOW_OK) status = write_tables(dataset, &population, threads, folder, err);
    buffer_free(&population.comments);
    return status;
}
