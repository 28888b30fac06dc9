/* Tells a title, a header and a row of units from data, by how they differ from the rows below. */
#include "storage/csv/layout.h"

#include "core/utf8_check.h"
#include "core/values/scanner.h"
#include "core/vector.h"
#include "storage/csv/field.h"
#include "storage/csv/hints.h"
#include "storage/csv/names.h"
#include "storage/csv/sample.h"
#include "storage/csv/tally.h"

enum { MOST_TITLE_ROWS = 32 };

static bool has_space_after_delimiters(const wn_csv_sample *table, const wn_csv_sample_row *row, uint32_t width) {
    for (uint32_t field = 1; field < width; field++) {
        const wn_text raw = wn_csv_raw_field(table, row, field);
        if (!raw.size || raw.data[0] != ' ') return false;
    }
    return width > 1;
}

/* A number, a date or the like. A code such as 00123 is text, but is no name either. */
static bool is_value(wn_text text) {
    wn_csv_tally tally = {0};
    wn_csv_tally_add(&tally, (wn_datum){.value.text = text}, WN_DATES_UNSETTLED);
    wn_scanner digits = wn_scanner_of(text);
    wn_scan_while(&digits, wn_is_digit);
    if (text.size == 1 && wn_is_letter(text.data[0])) return false;
    return text.size && (wn_scan_done(&digits) || !(tally.seen & (WN_SEEN_TEXT | WN_SEEN_NOT_FINITE)));
}

static bool has_value(const wn_csv_sample *table, const wn_csv_sample_row *row) {
    for (uint32_t field = 0; field < row->field_count; field++) {
        if (is_value(wn_csv_rough_field(table, row, field))) return true;
    }
    return false;
}

/* Whether a word in the row stands above nothing but values. */
static bool labels_values(const wn_csv_sample *table, uint32_t index) {
    const wn_csv_sample_row *header = &table->rows[index];
    for (uint32_t field = 0; field < header->field_count; field++) {
        const wn_text name = wn_csv_rough_field(table, header, field);
        if (!name.size || is_value(name) || wn_csv_may_mean_null(name, table->dialect.null_text)) continue;
        uint32_t values = 0;
        bool has_words = false;
        for (const wn_csv_sample_row *row = header + 1; row < table->rows + table->row_count && !has_words; row++) {
            const wn_text text = field < row->field_count ? wn_csv_rough_field(table, row, field) : (wn_text){"", 0};
            if (is_value(text)) values++;
            else has_words = !wn_csv_may_mean_null(text, table->dialect.null_text);
        }
        if (values && !has_words) return true;
    }
    return false;
}

static bool looks_like_units(const wn_csv_sample *table, uint32_t index) {
    return !has_value(table, &table->rows[index]) && labels_values(table, index);
}

static bool is_year(wn_text text) {
    return text.size == 4 && (memcmp(text.data, "19", 2) == 0 || memcmp(text.data, "20", 2) == 0) &&
           wn_is_digit(text.data[2]) && wn_is_digit(text.data[3]);
}

/* As in "region,2023,2024". */
static bool has_only_years_for_values(const wn_csv_sample *table, const wn_csv_sample_row *row) {
    uint32_t year_count = 0;
    for (uint32_t field = 0; field < row->field_count; field++) {
        const wn_text text = wn_csv_rough_field(table, row, field);
        if (is_year(text)) year_count++;
        else if (is_value(text)) return false;
    }
    return year_count > 1;
}

/* Where a table's columns are all strings, its data can pass for names, so each must match. */
static bool names_columns(const wn_csv_sample *table, const wn_csv_sample_row *row) {
    uint32_t matches = 0;
    bool names_typed_column = false;
    WN_EACH(column, table->expected) {
        bool is_named = false;
        for (uint32_t field = 0; field < row->field_count && !is_named; field++)
            is_named = wn_csv_names_match(wn_csv_rough_field(table, row, field), column->name);
        matches += is_named;
        names_typed_column |= is_named && wn_type_layout(column->type) != WN_LAYOUT_TEXT;
    }
    return matches == table->expected.count || (names_typed_column && !has_value(table, row));
}

static bool could_head_table(const wn_csv_sample *table, uint32_t index) {
    const wn_csv_sample_row *row = &table->rows[index];
    if (table->expected.count) return names_columns(table, row);
    const uint32_t width = table->usual_width;
    return row->field_count + 1 >= width && row->filled_count > width / 2 && !has_value(table, row);
}

/* The count of rows above the header. They are emptier than the table's, or set apart from it. */
static uint32_t count_title_rows(const wn_csv_sample *table) {
    const uint32_t width = table->expected.count ? table->expected.count : table->usual_width;
    if (width < 2 || !table->row_count || (table->expected.count && names_columns(table, &table->rows[0]))) return 0;
    bool are_sparse = true;
    bool are_short = true;
    for (uint32_t index = 1; index < WN_MIN(table->row_count, MOST_TITLE_ROWS); index++) {
        const wn_csv_sample_row *above = &table->rows[index - 1];
        const wn_csv_sample_row *row = &table->rows[index];
        are_sparse &= above->filled_count <= width / 2 || (above->filled_count == 2 && width == 3 && index > 1);
        are_short &= above->field_count == 1 || above->field_count + 1 < width;
        if (!could_head_table(table, index)) continue;
        const bool is_apart = row->follows_gap && (table->expected.count || !could_head_table(table, 0));
        if (!are_sparse && !are_short && !is_apart) return 0;
        const bool is_evident = table->expected.count || are_short || (row->follows_gap && are_sparse);
        return is_evident || labels_values(table, index) ? index : 0;
    }
    return 0;
}

static bool is_header(const wn_csv_sample *table, uint32_t index) {
    const wn_csv_sample_row *row = &table->rows[index];
    if (table->options->header != WN_AUTO) return table->options->header == WN_ON;
    if (table->expected.count) return table->dialect.is_csv && names_columns(table, row);
    return (row->filled_count && !has_value(table, row)) || labels_values(table, index);
}

/* Without a header to say so, a last column that is always empty is only taken for none between vertical bars. */
static uint32_t count_fields(const wn_csv_sample *table, uint32_t first_row, bool has_header) {
    const uint32_t width = table->rows[first_row].field_count;
    bool has_trailing_delimiter = width > 1 && (has_header || table->dialect.delimiter == '|');
    for (const wn_csv_sample_row *row = &table->rows[first_row]; row < table->rows + table->row_count; row++)
        has_trailing_delimiter &= row->field_count < width || !wn_csv_raw_field(table, row, width - 1).size;
    return width - has_trailing_delimiter;
}

static winnow_status read_header(wn_arena *arena, const wn_csv_sample *table, const wn_csv_sample_row *row,
                                 const wn_csv_file *file, wn_csv_layout *layout, winnow_error *err) {
    wn_text *names;
    WN_NEW(names, layout->field_count, arena, err);
    layout->header = names;
    layout->header_line = wn_csv_line_of_row(table, row);
    for (uint32_t field = 0; field < layout->field_count; field++) {
        const wn_text raw = wn_csv_raw_field(table, row, field);
        wn_datum name;
        if (wn_csv_field_decode(arena, &table->dialect, raw, &name, err) != WINNOW_OK ||
            (!table->expected.count && wn_utf8_check(raw, err) != WINNOW_OK)) {
            wn_csv_hint_at_value(&table->dialect, "", raw, false, err);
            return wn_csv_locate_error(file, layout->header_line, NULL, err);
        }
        WN_TRY(wn_text_copy(arena, name.value.text, &names[field], err));
    }
    return WINNOW_OK;
}

/* There is text, but no row ends in it. */
static winnow_status fail_without_rows(const wn_csv_sample *table, const wn_csv_file *file, winnow_error *err) {
    const bool has_too_many = table->separators.count >= table->separators.capacity;
    if (has_too_many || !table->is_whole_file) wn_error_set(err, "54000", WN_NO_POSITION, "the first row is too long");
    else wn_error_set(err, "22P04", WN_NO_POSITION, "unterminated quoted field in the first row");
    if (!has_too_many && table->dialect.is_csv) wn_csv_hint_at_quote(err);
    return wn_csv_locate_error(file, table->head->first_line, NULL, err);
}

static winnow_status detect(wn_arena *arena, wn_csv_sample *table, wn_csv_file *file, wn_csv_splitter *splitter,
                            wn_csv_layout *layout, winnow_error *err) {
    const wn_csv_options *options = table->options;
    WN_TRY(wn_csv_take_sample(table, splitter, err));
    if (!table->row_count) {
        const bool needs_row = !table->expected.count || options->header == WN_ON;
        const bool is_blank = table->is_whole_file && wn_csv_is_blank((wn_text){table->head->text, table->head->size});
        return needs_row && !is_blank ? fail_without_rows(table, file, err) : WINNOW_OK;
    }
    if (table->dialect.is_csv && !options->has_skip && options->header != WN_OFF)
        layout->title_rows = count_title_rows(table);
    const wn_csv_sample_row *first = &table->rows[layout->title_rows];
    const bool has_header = layout->title_rows || is_header(table, 0);
    layout->field_count = count_fields(table, layout->title_rows, has_header);
    if (options->trim == WN_AUTO && table->dialect.is_csv && (has_header || !table->expected.count))
        table->dialect.trims_spaces = has_space_after_delimiters(table, first, layout->field_count);
    if (!has_header && has_only_years_for_values(table, first))
        layout->doubts.first[WN_DOUBT_HEADER] = (wn_csv_place){file->input.path, wn_csv_line_of_row(table, first)};
    if (!has_header) return WINNOW_OK;
    WN_TRY(read_header(arena, table, first, file, layout, err));
    const wn_csv_sample_row *last_skipped = first;
    const uint32_t below = layout->title_rows + 1;
    if (below < table->row_count && options->skip_units == WN_ON) {
        last_skipped = &table->rows[below];
    } else if (below < table->row_count && looks_like_units(table, below)) {
        layout->doubts.first[WN_DOUBT_UNITS] =
            (wn_csv_place){file->input.path, wn_csv_line_of_row(table, &table->rows[below])};
    }
    wn_csv_splitter_skip(splitter, wn_csv_end_of_row(table, last_skipped));
    return WINNOW_OK;
}

winnow_status wn_csv_detect_layout(wn_arena *arena, const wn_csv_options *options, wn_csv_field_list expected,
                                   wn_csv_file *file, wn_csv_splitter *splitter, wn_csv_layout *layout,
                                   winnow_error *err) {
    *layout = (wn_csv_layout){0};
    file->dialect = wn_csv_dialect_of(options);
    file->dialect.keeps_stray_quotes = !expected.count;
    file->dialect.blank_is_null = !expected.count || (file->dialect.is_csv && !options->null_text);
    wn_csv_sample table = {.options = options, .expected = expected, .isa = file->isa, .dialect = file->dialect};
    WN_TRY(wn_arena_create(wn_arena_memory(arena), &table.arena, err));
    const winnow_status status = detect(arena, &table, file, splitter, layout, err);
    wn_arena_destroy(table.arena);
    file->dialect = table.dialect;
    /* To PostgreSQL a row of bare delimiters is a row of NULLs, but it never reads a file with a title. */
    if (options->skip_empty_rows == WN_AUTO) file->dialect.skips_empty_rows = !expected.count || layout->title_rows;
    const uint32_t width = expected.count ? expected.count : layout->field_count;
    file->dialect.blank_line_is_row = width == 1 && !file->dialect.skips_empty_rows;
    return status;
}
