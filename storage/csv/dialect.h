/* How a delimited text file is spelled: CSV, or PostgreSQL's text format. */
#pragma once

#include "core/type.h"
#include "storage/csv/options.h"

typedef struct {
    bool is_csv;
    char delimiter;
    char quote, escape; /* In the text format both are the backslash. NUL when nothing is quoted. */
    wn_text null_text;
    /* A blank line is a row only where a row has one field; anywhere else it is skipped. */
    bool blank_line_is_row;
    bool skips_empty_rows; /* Those of bare delimiters, as which a spreadsheet saves a blank line. */
    bool skips_totals;
    bool keeps_stray_quotes; /* A quote is data unless quotes enclose the field. To PostgreSQL it never is. */
    bool trims_spaces;       /* Outside quotes, at both ends of a field. */
    bool blank_is_null;      /* In a column that is not of strings, even when quoted. */
    bool guards_formulas;
} wn_csv_dialect;

/* How one column's numbers and dates are spelled. */
typedef struct {
    char decimal_separator; /* NUL when it is not settled, so that 1,234 is an error. */
    bool has_thousands;     /* Otherwise a number that only a thousands separator explains is an error. */
    wn_date_order date_order;
} wn_csv_style;

#define WN_CSV_CAST_STYLE ((wn_csv_style){'.', false, WN_DATES_MONTH_FIRST})

/* What one field of each line holds. */
typedef struct {
    const char *name;
    wn_type type;
    bool not_null;
    wn_csv_style style;
} wn_csv_field;

typedef WN_LIST(wn_csv_field) wn_csv_field_list;

/* What the options say, with the format's defaults for the rest. */
static inline wn_csv_dialect wn_csv_dialect_of(const wn_csv_options *options) {
    wn_csv_dialect dialect = {true, ',', options->has_no_quotes ? '\0' : '"', .null_text = {"", 0}};
    if (options->is_text_format) dialect = (wn_csv_dialect){false, '\t', '\\', .null_text = {"\\N", 2}};
    if (options->delimiter) dialect.delimiter = options->delimiter;
    if (options->quote) dialect.quote = options->quote;
    dialect.escape = (char)(options->escape ? options->escape : dialect.quote);
    if (options->null_text) dialect.null_text = wn_text_of(options->null_text);
    dialect.guards_formulas = options->guards_formulas;
    dialect.trims_spaces = options->trim == WN_ON;
    dialect.skips_empty_rows = options->skip_empty_rows == WN_ON;
    dialect.skips_totals = options->skip_totals == WN_ON;
    return dialect;
}
