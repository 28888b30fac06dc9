/* Winnow's ways. */
#include "bench/library/transfer.h"

#include <stdlib.h>
#include <sys/param.h>

enum { SMALL_BATCH_ROWS = 2048, LARGE_BATCH_ROWS = 1 << 20 };

typedef winnow_status reader(winnow_stmt *stmt, bench_totals *totals, winnow_error *err);

static winnow_status query(bench_session *session, reader *read_rows, bench_totals *totals, winnow_error *err) {
    winnow_stmt *stmt;
    BENCH_TRY(winnow_prepare(session->connection, BENCH_SALES_QUERY, &stmt, err));
    winnow_status status = winnow_execute(stmt, err);
    if (status == WINNOW_OK) status = read_rows(stmt, totals, err);
    winnow_finalize(stmt);
    return status;
}

static winnow_status read_batches(winnow_stmt *stmt, bench_totals *totals, winnow_error *err) {
    for (;;) {
        const winnow_batch *batch;
        BENCH_TRY(winnow_fetch(stmt, &batch, err));
        if (!batch) return WINNOW_OK;
        const void *columns[BENCH_SALES_COLUMNS];
        for (size_t i = 0; i < BENCH_SALES_COLUMNS; i++) columns[i] = batch->columns[i].values;
        bench_totals_add_numbers(totals, columns, batch->row_count);
        const winnow_text *kinds = columns[BENCH_KIND];
        size_t kind_bytes = 0;
        for (uint32_t row = 0; row < batch->row_count; row++) kind_bytes += kinds[row].size;
        totals->kind_bytes += (int64_t)kind_bytes;
    }
}

static winnow_status read_arrays(winnow_stmt *stmt, bench_totals *totals, winnow_error *err) {
    struct ArrowArrayStream stream;
    BENCH_TRY(winnow_export_arrow(stmt, &stream, err));
    struct ArrowArray batch;
    int code;
    while (!(code = stream.get_next(&stream, &batch)) && batch.release) bench_totals_add_arrow(totals, &batch);
    const winnow_status status = code ? BENCH_FAIL(err, "%s", stream.get_last_error(&stream)) : WINNOW_OK;
    stream.release(&stream);
    return status;
}

static winnow_status fetch(bench_session *session, const bench_sales *sales, bench_totals *totals, winnow_error *err) {
    (void)sales;
    return query(session, read_batches, totals, err);
}

static winnow_status fetch_arrow(bench_session *session, const bench_sales *sales, bench_totals *totals,
                                 winnow_error *err) {
    (void)sales;
    return query(session, read_arrays, totals, err);
}

static winnow_status append_batches(winnow_appender *appender, const bench_sales *sales, uint32_t batch_rows,
                                    winnow_text *kinds, winnow_error *err) {
    for (uint32_t first = 0; first < sales->row_count; first += batch_rows) {
        const uint32_t count = MIN(sales->row_count - first, batch_rows);
        const int32_t *offsets = sales->kind_offsets + first;
        for (uint32_t row = 0; row < count; row++)
            kinds[row] = (winnow_text){sales->kinds + offsets[row], (size_t)(offsets[row + 1] - offsets[row])};
        const winnow_column columns[] = {
            {sales->ids + first}, {sales->quantities + first}, {sales->prices + first}, {sales->days + first}, {kinds}};
        BENCH_TRY(winnow_append(appender, &(winnow_batch){count, BENCH_SALES_COLUMNS, columns}, err));
    }
    return winnow_appender_finish(appender, err);
}

static winnow_status append(bench_session *session, const bench_sales *sales, uint32_t batch_rows, winnow_error *err) {
    winnow_appender *appender;
    BENCH_TRY(winnow_appender_open(session->connection, "sales", NULL, 0, &appender, err));
    winnow_text *kinds = reallocate(NULL, batch_rows, sizeof *kinds);
    const winnow_status status = append_batches(appender, sales, batch_rows, kinds, err);
    free(kinds);
    winnow_appender_close(appender);
    return status;
}

static winnow_status append_small(bench_session *session, const bench_sales *sales, bench_totals *totals,
                                  winnow_error *err) {
    (void)totals;
    return append(session, sales, SMALL_BATCH_ROWS, err);
}

static winnow_status append_large(bench_session *session, const bench_sales *sales, bench_totals *totals,
                                  winnow_error *err) {
    (void)totals;
    return append(session, sales, LARGE_BATCH_ROWS, err);
}

static winnow_status import(bench_session *session, const bench_sales *sales, bench_totals *totals, winnow_error *err) {
    (void)totals;
    struct ArrowArrayStream stream;
    bench_sales_stream(sales, &stream);
    return winnow_import_arrow(session->connection, "sales", WINNOW_IMPORT_APPEND, &stream, NULL, err);
}

const bench_transfer bench_winnow_transfers[] = {{BENCH_FETCH, "winnow_fetch", fetch},
                                                 {BENCH_FETCH_ARROW, "winnow_export_arrow", fetch_arrow},
                                                 {BENCH_APPEND, "winnow_append, 2^11 rows each", append_small},
                                                 {BENCH_APPEND, "winnow_append, 2^20 rows each", append_large},
                                                 {BENCH_APPEND, "winnow_import_arrow", import},
                                                 {0}};
