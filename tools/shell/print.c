/* Hands each row to the format, and the format's text to the output. */
#include "tools/shell/formats.h"
#include "tools/shell/watch.h"

#include <inttypes.h>
#include <stdlib.h>

enum { OUTPUT_BYTES = 1 << 16 };

static void flush(printer *table) {
    output_write(table->out, table->text.data, table->text.size);
    buffer_truncate(&table->text, 0);
}

void printer_end_line(printer *table) {
    buffer_add_string(&table->text, "\n");
    if (table->text.size >= OUTPUT_BYTES) flush(table);
}

void printer_add_count(printer *table) {
    buffer_format(&table->text, "(%" PRIu64 " row%s)", table->row_count, table->row_count == 1 ? "" : "s");
}

static cell_kind kind_of(winnow_type_id id) {
    if (id == WINNOW_BOOLEAN) return CELL_BOOLEAN;
    if (id <= WINNOW_DOUBLE) return CELL_NUMBER;
    return id <= WINNOW_BYTEA ? CELL_TEXT : CELL_OTHER;
}

static bool is_aligned(const printer *table) { return table->options.format == PRINT_ALIGNED; }

printer printer_start(print_options options, output *out, winnow_stmt *stmt) {
    printer table = {options, out, stmt, .column_count = winnow_column_count(stmt)};
    table.columns = reallocate(NULL, table.column_count, sizeof *table.columns);
    for (uint32_t i = 0; i < table.column_count; i++)
        table.columns[i] = (print_column){kind_of(winnow_column_type(stmt, i).id)};
    output_begin(out);
    (is_aligned(&table) ? aligned_start : delimited_start)(&table);
    return table;
}

/* EXPLAIN (FORMAT html) is of use only without a table around it. */
static bool take_page(printer *table, const winnow_batch *batch) {
    static const char start[] = "<!DOCTYPE html>";
    if (table->options.format > PRINT_UNALIGNED || table->row_count > 0 || batch->row_count != 1) return false;
    if (strcmp(winnow_command_tag(table->stmt), "EXPLAIN") != 0) return false;
    const winnow_text *page = batch->columns[0].values;
    table->is_page = page->size >= strlen(start) && memcmp(page->data, start, strlen(start)) == 0;
    if (!table->is_page) return false;
    buffer_truncate(&table->text, 0);
    buffer_add(&table->text, page->data, page->size);
    printer_end_line(table);
    return true;
}

winnow_status printer_add(printer *table, const winnow_batch *batch, winnow_error *err) {
    if (take_page(table, batch)) return WINNOW_OK;
    for (uint32_t row = 0; row < batch->row_count && !watch_is_interrupted(); row++, table->row_count++) {
        for (uint32_t column = 0; column < table->column_count; column++) {
            if (winnow_format(table->stmt, column, row, &table->columns[column].value, err) != WINNOW_OK)
                return WINNOW_ERROR;
        }
        if (is_aligned(table)) aligned_add_row(table);
        else delimited_add_row(table);
    }
    return is_aligned(table) ? aligned_end_batch(table, err) : WINNOW_OK;
}

winnow_status printer_finish(printer *table, winnow_error *err) {
    if (!table->is_page && !is_aligned(table)) delimited_finish(table);
    else if (!table->is_page && aligned_finish(table, err) != WINNOW_OK) return WINNOW_ERROR;
    if (!watch_is_interrupted()) flush(table);
    return WINNOW_OK;
}

void printer_free(printer *table) {
    output_end(table->out);
    for (uint32_t i = 0; i < table->column_count; i++) buffer_free(&table->columns[i].name);
    free(table->columns);
    if (table->spill) fclose(table->spill);
    buffer_free(&table->cells);
    buffer_free(&table->text);
    buffer_free(&table->escaped);
    buffer_free(&table->scratch);
}
