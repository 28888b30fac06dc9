/* Ids and days rise, as in a log. The rest is random. */
#include "bench/library/transfer.h"

#include <stdlib.h>
#include <sys/param.h>

enum { FIRST_DAY = 18262, ROWS_PER_DAY = 5000, LONGEST_KIND = 16, STREAM_BATCH_ROWS = 122880 };

static const char *const kinds[] = {"books",  "clothes",   "electronics",      "food",  "furniture", "games",
                                    "garden", "household", "office equipment", "shoes", "sports",    "toys"};

bench_sales bench_sales_generate(uint32_t row_count) {
    const bench_sales sales = {row_count,
                               reallocate(NULL, row_count, sizeof(int64_t)),
                               reallocate(NULL, row_count, sizeof(int32_t)),
                               reallocate(NULL, row_count, sizeof(int32_t)),
                               reallocate(NULL, row_count + 1, sizeof(int32_t)),
                               reallocate(NULL, row_count, sizeof(double)),
                               reallocate(NULL, row_count + 1, LONGEST_KIND)};
    unsigned short state[3] = {1, 2, 3};
    char *end = sales.kinds;
    sales.kind_offsets[0] = 0;
    for (uint32_t row = 0; row < row_count; row++) {
        sales.ids[row] = row + 1;
        sales.quantities[row] = (int32_t)(nrand48(state) % 1000);
        sales.prices[row] = (double)(nrand48(state) % 400000) / 4;
        sales.days[row] = FIRST_DAY + (int32_t)(row / ROWS_PER_DAY);
        end = stpcpy(end, kinds[(size_t)nrand48(state) % BENCH_COUNT(kinds)]);
        sales.kind_offsets[row + 1] = (int32_t)(end - sales.kinds);
    }
    return sales;
}

void bench_sales_free(bench_sales *sales) {
    free(sales->ids);
    free(sales->quantities);
    free(sales->days);
    free(sales->kind_offsets);
    free(sales->prices);
    free(sales->kinds);
}

void bench_totals_add_numbers(bench_totals *totals, const void *const *columns, size_t row_count) {
#pragma clang fp reassociate(on)
    const int64_t *ids = columns[BENCH_ID];
    const int32_t *quantities = columns[BENCH_QUANTITY], *days = columns[BENCH_DAY];
    const double *prices = columns[BENCH_PRICE];
    int64_t integers = 0;
    double price_sum = 0;
    for (size_t row = 0; row < row_count; row++) {
        integers += ids[row] + quantities[row] + days[row];
        price_sum += prices[row];
    }
    totals->row_count += (int64_t)row_count;
    totals->integers += integers;
    totals->prices += price_sum;
}

bench_totals bench_sales_totals(const bench_sales *sales) {
    bench_totals totals = {.kind_bytes = sales->kind_offsets[sales->row_count]};
    bench_totals_add_numbers(&totals, (const void *[]){sales->ids, sales->quantities, sales->prices, sales->days},
                             sales->row_count);
    return totals;
}

void bench_totals_add_arrow(bench_totals *totals, struct ArrowArray *batch) {
    const void *columns[BENCH_SALES_COLUMNS];
    for (size_t i = 0; i < BENCH_SALES_COLUMNS; i++) columns[i] = batch->children[i]->buffers[1];
    bench_totals_add_numbers(totals, columns, (size_t)batch->length);
    const int32_t *offsets = columns[BENCH_KIND];
    totals->kind_bytes += offsets[batch->length] - offsets[0];
    batch->release(batch);
}

typedef struct {
    const bench_sales *sales;
    uint32_t next_row;
} sales_stream;

static void release_schema(struct ArrowSchema *schema) { schema->release = NULL; }

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    (void)stream;
    static struct ArrowSchema fields[] = {{"l", "id", .release = release_schema},
                                          {"i", "quantity", .release = release_schema},
                                          {"g", "price", .release = release_schema},
                                          {"tdD", "day", .release = release_schema},
                                          {"u", "kind", .release = release_schema}};
    static struct ArrowSchema *children[] = {&fields[0], &fields[1], &fields[2], &fields[3], &fields[4]};
    *out = (struct ArrowSchema){"+s", "", .n_children = BENCH_SALES_COLUMNS, .children = children,
                                .release = release_schema};
    return 0;
}

typedef struct {
    struct ArrowArray columns[BENCH_SALES_COLUMNS], *children[BENCH_SALES_COLUMNS];
    const void *buffers[BENCH_SALES_COLUMNS][3];
} batch_parts;

static void release_array(struct ArrowArray *array) {
    free(array->private_data);
    array->release = NULL;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    sales_stream *state = stream->private_data;
    const bench_sales *sales = state->sales;
    const uint32_t count = MIN(sales->row_count - state->next_row, STREAM_BATCH_ROWS);
    *out = (struct ArrowArray){0};
    if (!count) return 0;
    batch_parts *parts = reallocate(NULL, 1, sizeof *parts);
    *parts = (batch_parts){.buffers = {{NULL, sales->ids},
                                       {NULL, sales->quantities},
                                       {NULL, sales->prices},
                                       {NULL, sales->days},
                                       {NULL, sales->kind_offsets, sales->kinds}}};
    for (size_t i = 0; i < BENCH_SALES_COLUMNS; i++) {
        parts->columns[i] = (struct ArrowArray){
            count, 0, state->next_row, 2 + (i == BENCH_KIND), .buffers = parts->buffers[i], .release = release_array};
        parts->children[i] = &parts->columns[i];
    }
    *out = (struct ArrowArray){count,
                               0,
                               0,
                               1,
                               BENCH_SALES_COLUMNS,
                               parts->buffers[0],
                               parts->children,
                               .release = release_array,
                               .private_data = parts};
    state->next_row += count;
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    (void)stream;
    return NULL;
}

static void release_stream(struct ArrowArrayStream *stream) {
    free(stream->private_data);
    stream->release = NULL;
}

void bench_sales_stream(const bench_sales *sales, struct ArrowArrayStream *stream) {
    sales_stream *state = reallocate(NULL, 1, sizeof *state);
    *state = (sales_stream){sales};
    *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, state};
}
