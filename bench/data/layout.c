/* A distribution sort through one spill file. Each row belongs to a bucket: its day, or a random one.
 * The first pass groups each run of the file by bucket; the second gathers each bucket from all runs.
 * A thread holds one run or one bucket at a time, and no table needs to fit in memory. */
#include "bench/data/layout.h"

#include "bench/data/fields.h"
#include "bench/support/parallel.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

enum { BUCKET_COUNT = 4096, RUN_BYTES = 16 << 20, MAX_ROW_BYTES = 1 << 16, BUCKET_STREAM = 300, SHUFFLE_STREAM = 301 };

const char *const bench_layout_names[] = {
    [BENCH_GENERATED] = "generated", [BENCH_CLUSTERED] = "clustered", [BENCH_SCRAMBLED] = "scrambled"};

/* Bucket b of a run lies between offsets b and b + 1 of the spill file. */
typedef struct {
    uint64_t offsets[BUCKET_COUNT + 1];
} run_index;

typedef struct {
    bench_layout layout;
    const bench_table *table;
    uint32_t date_column;
    const bench_file *input; /* The source in the first pass, the spill file in the second. */
    run_index *runs;
    uint64_t run_count;
} sorter;

/* Its last byte is a newline. */
typedef struct {
    const char *start;
    uint32_t size, bucket;
} row;

/* Finds the rows that start before `limit`. Only a row that is far too long has no newline before `end`. */
static winnow_status split_rows(const char *start, const char *limit, const char *end, buffer *rows,
                                winnow_error *err) {
    while (start < limit) {
        const char *newline = memchr(start, '\n', MIN((size_t)(end - start), MAX_ROW_BYTES));
        if (!newline) return BENCH_FAIL(err, "a row is longer than %d bytes", MAX_ROW_BYTES);
        buffer_add(rows, &(row){start, (uint32_t)(newline + 1 - start)}, sizeof(row));
        start = newline + 1;
    }
    return WINNOW_OK;
}

static winnow_status fail_row(const row *bad, const bench_column *column, winnow_error *err) {
    return BENCH_FAIL(err, "%s is missing or out of range in the row \"%.*s\"", column->name, (int)bad->size - 1,
                      bad->start);
}

/* The delimiter or newline after the field that starts here. */
static const char *find_field_end(const char *field) {
    while (*field != '|' && *field != '\n') field++;
    return field;
}

/* Reads the digits of YYYYMMDD or YYYY-MM-DD as one number. */
static uint64_t read_date(const row *dated, uint32_t column) {
    const char *next = dated->start;
    for (; column > 0; column--) {
        next = find_field_end(next);
        if (*next++ == '\n') return 0;
    }
    uint64_t date = 0;
    for (; *next == '-' || (*next >= '0' && *next <= '9'); next++)
        if (*next != '-') date = date * 10 + (uint64_t)(*next - '0');
    return date;
}

static winnow_status choose_bucket(const sorter *sort, bench_random *random, row *placed, winnow_error *err) {
    if (sort->layout == BENCH_SCRAMBLED) {
        placed->bucket = bench_random_below(random, BUCKET_COUNT);
        return WINNOW_OK;
    }
    enum { FIRST_YEAR = 1990 }; /* The buckets hold eleven years of 31-day months. */
    const uint64_t date = read_date(placed, sort->date_column);
    const uint64_t bucket = ((date / 10000 - FIRST_YEAR) * 12 + date / 100 % 100 - 1) * 31 + date % 100 - 1;
    if (bucket >= BUCKET_COUNT) return fail_row(placed, &sort->table->columns[sort->date_column], err);
    placed->bucket = (uint32_t)bucket;
    return WINNOW_OK;
}

/* A run is the rows that start within its RUN_BYTES of the file. Gives the offset of the first. */
static winnow_status read_run(const bench_file *file, uint64_t number, buffer *text, buffer *rows,
                              uint64_t *first_offset, winnow_error *err) {
    const uint64_t start = number * RUN_BYTES, limit = MIN(start + RUN_BYTES, file->size);
    const uint64_t from = start ? start - 1 : 0, to = MIN(limit + MAX_ROW_BYTES, file->size);
    BENCH_TRY(bench_file_read(file, from, to - from, text, err));
    buffer_add_string(text, "\n"); /* The file's last row may lack its own. */
    const char *first = start ? (char *)rawmemchr(text->data, '\n') + 1 : text->data;
    *first_offset = from + (uint64_t)(first - text->data);
    return split_rows(first, text->data + (limit - from), text->data + text->size, rows, err);
}

static winnow_status group_run(const void *context, uint64_t number, buffer *piece, buffer *scratch,
                               winnow_error *err) {
    const sorter *sort = context;
    BENCH_LOCAL_BUFFER(row_list);
    uint64_t first_offset;
    BENCH_TRY(read_run(sort->input, number, scratch, &row_list, &first_offset, err));
    row *rows = (row *)row_list.data;
    const size_t row_count = row_list.size / sizeof(row);

    bench_random random = bench_random_stream(BUCKET_STREAM, number);
    size_t places[BUCKET_COUNT + 1] = {0};
    for (size_t each = 0; each < row_count; each++) {
        BENCH_TRY(choose_bucket(sort, &random, &rows[each], err));
        places[rows[each].bucket + 1] += rows[each].size;
    }
    for (size_t bucket = 0; bucket < BUCKET_COUNT; bucket++) places[bucket + 1] += places[bucket];
    /* Grouping keeps a run's size, so it lies in the spill file where it lay in the source. */
    for (size_t bucket = 0; bucket <= BUCKET_COUNT; bucket++)
        sort->runs[number].offsets[bucket] = first_offset + places[bucket];

    char *grouped = buffer_extend(piece, places[BUCKET_COUNT]);
    for (size_t each = 0; each < row_count; each++) {
        memcpy(grouped + places[rows[each].bucket], rows[each].start, rows[each].size);
        places[rows[each].bucket] += rows[each].size;
    }
    return WINNOW_OK;
}

uint64_t bench_key_scramble(uint64_t key, uint32_t bits) {
    /* Modulo a power of two, adding, multiplying by an odd number and folding the high half in are all invertible. */
    const uint64_t mask = UINT64_MAX >> (64 - bits);
    for (int round = 0; round < 3; round++) {
        key = (key + 1) * 0xd6e8feb86659fd93 & mask;
        key ^= key >> (bits / 2);
    }
    return key;
}

/* The bits of the type's non-negative values, or 0 for a column that holds no key. */
static uint32_t key_bits(bench_column_kind kind) {
    switch (kind) {
    case BENCH_KEY: return 31;
    case BENCH_WIDE_KEY: return 63;
    case BENCH_INTEGER:
    case BENCH_DECIMAL:
    case BENCH_TEXT:
    case BENCH_DATE: return 0;
    }
    __builtin_unreachable();
}

static winnow_status scramble_row(const bench_table *table, const row *source, buffer *piece, winnow_error *err) {
    const char *field = source->start, *uncopied = source->start, *end = source->start + source->size;
    uint32_t column_count = table->column_count;
    while (column_count > 0 && !key_bits(table->columns[column_count - 1].kind)) column_count--;
    for (const bench_column *column = table->columns; column < table->columns + column_count; column++) {
        if (field == end) return fail_row(source, column, err);
        const char *after = find_field_end(field);
        const uint32_t bits = key_bits(column->kind);
        if (bits) {
            char *digits_end, digits[sizeof "18446744073709551615"];
            const uint64_t key = strtoumax(field, &digits_end, 10);
            if (after == field || digits_end != after || key >> bits) return fail_row(source, column, err);
            buffer_add(piece, uncopied, (size_t)(field - uncopied));
            buffer_add(piece, digits, (size_t)(put_number(digits, bench_key_scramble(key, bits)) - digits));
            uncopied = after;
        }
        field = after + 1;
    }
    buffer_add(piece, uncopied, (size_t)(end - uncopied));
    return WINNOW_OK;
}

static winnow_status gather_bucket(const void *context, uint64_t bucket, buffer *piece, buffer *scratch,
                                   winnow_error *err) {
    const sorter *sort = context;
    buffer *gathered = sort->layout == BENCH_SCRAMBLED ? scratch : piece;
    for (const run_index *run = sort->runs; run < sort->runs + sort->run_count; run++) {
        const uint64_t offset = run->offsets[bucket];
        BENCH_TRY(bench_file_read(sort->input, offset, run->offsets[bucket + 1] - offset, gathered, err));
    }
    if (scratch->size == 0) return WINNOW_OK;

    BENCH_LOCAL_BUFFER(row_list);
    const char *end = scratch->data + scratch->size;
    BENCH_TRY(split_rows(scratch->data, end, end, &row_list, err));
    row *rows = (row *)row_list.data;
    bench_random random = bench_random_stream(SHUFFLE_STREAM, bucket);
    for (uint32_t left = (uint32_t)(row_list.size / sizeof(row)); left > 0; left--) {
        row *drawn = &rows[bench_random_below(&random, left)];
        BENCH_TRY(scramble_row(sort->table, drawn, piece, err));
        *drawn = rows[left - 1];
    }
    return WINNOW_OK;
}

static winnow_status rearrange(sorter sort, const char *source_folder, const char *target_folder, uint32_t threads,
                               winnow_error *err) {
    bench_path source_path, target_path, spill_path;
    BENCH_TRY(bench_table_path(source_folder, sort.table, &source_path, err));
    BENCH_TRY(bench_table_path(target_folder, sort.table, &target_path, err));
    BENCH_TRY(bench_path_make(target_folder, sort.table->name, ".tbl.spill", &spill_path, err));

    BENCH_LOCAL_FILE(source);
    BENCH_LOCAL_FILE(spill);
    BENCH_LOCAL_BUFFER(runs);
    BENCH_TRY(bench_file_open(source_path.text, &source, err));
    sort.input = &source;
    sort.run_count = howmany(source.size, RUN_BYTES);
    sort.runs = (run_index *)buffer_extend(&runs, sort.run_count * sizeof(run_index));
    winnow_status status = bench_pieces_write(
        (bench_pieces){sort.run_count, group_run, &sort, "Dividing", sort.table->name}, threads, spill_path.text, err);
    if (status == WINNOW_OK) status = bench_file_open(spill_path.text, &spill, err);
    unlink(spill_path.text);
    BENCH_TRY(status);

    sort.input = &spill;
    return bench_pieces_write((bench_pieces){BUCKET_COUNT, gather_bucket, &sort, "Ordering", sort.table->name}, threads,
                              target_path.text, err);
}

bool bench_layout_changes(bench_layout layout, const bench_table *table) {
    return layout == BENCH_SCRAMBLED || (layout == BENCH_CLUSTERED && table->clustering_column);
}

winnow_status bench_layout_apply(bench_layout layout, const bench_dataset *dataset, const char *source,
                                 const char *target, uint32_t threads, winnow_error *err) {
    for (const bench_table *table = dataset->tables; table < dataset->tables + dataset->table_count; table++) {
        if (!bench_layout_changes(layout, table)) continue;
        sorter sort = {layout, table};
        if (layout == BENCH_CLUSTERED)
            while (strcmp(table->columns[sort.date_column].name, table->clustering_column) != 0) sort.date_column++;
        if (rearrange(sort, source, target, threads, err) != WINNOW_OK)
            return BENCH_FAIL_IN(err, "table %s", table->name);
    }
    return WINNOW_OK;
}
