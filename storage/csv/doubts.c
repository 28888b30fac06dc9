/* Totals are known by their label alone, so that "Total Energies" is data. */
#include "storage/csv/doubts.h"

#include "core/values/scanner.h"
#include "storage/files/notice.h"

#include <inttypes.h>

void wn_csv_doubts_merge(wn_csv_doubts *doubts, const wn_csv_doubts *other) {
    for (size_t kind = 0; kind < WN_DOUBT_COUNT; kind++) {
        wn_csv_place *kept = &doubts->first[kind];
        const wn_csv_place found = other->first[kind];
        if (!found.path) continue;
        const int order = kept->path ? strcmp(found.path, kept->path) : -1;
        if (order < 0 || (order == 0 && found.line < kept->line)) *kept = found;
    }
}

void wn_csv_doubts_report(const wn_file_access *access, const wn_csv_options *options, const wn_csv_doubts *doubts) {
    const struct {
        wn_choice choice;
        const char *message;
    } kinds[WN_DOUBT_COUNT] = {
        [WN_DOUBT_HEADER] = {options->header, "this looks like a header of years, and is read as data; "
                                              "set the option HEADER to true to take it for names"},
        [WN_DOUBT_UNITS] = {options->skip_units, "this looks like a row of units, and is read as data; "
                                                 "set the option SKIP_UNITS to true to leave it out"},
        [WN_DOUBT_TOTALS] = {options->skip_totals, "this looks like a row of totals, and is read as data; "
                                                   "set the option SKIP_TOTALS to true to leave it out"},
        [WN_DOUBT_EMPTY_ROW_SKIPPED] = {options->skip_empty_rows,
                                        "rows without any value are left out; "
                                        "set the option SKIP_EMPTY_ROWS to false to read them as NULLs"},
        [WN_DOUBT_EMPTY_ROW_KEPT] = {options->skip_empty_rows,
                                     "rows without any value are read as data; "
                                     "set the option SKIP_EMPTY_ROWS to true to leave them out"},
    };
    for (size_t kind = 0; kind < WN_DOUBT_COUNT && !options->is_text_format; kind++) {
        const wn_csv_place place = doubts->first[kind];
        if (place.path && kinds[kind].choice == WN_AUTO)
            wn_file_notice(access, "%s, line %" PRIu64 ": %s", place.path, place.line, kinds[kind].message);
    }
}

bool wn_csv_is_totals_row(const wn_csv_dialect *dialect, wn_text line) {
    static const char *const labels[] = {"total",         "totals", "grand total", "subtotal",       "sum",
                                         "summe",         "gesamt", "gesamtsumme", "gesamtergebnis", "total général",
                                         "total general", "totale", "totaal",      "summa"};
    const char *start = line.data;
    const char *line_end = line.data + line.size;
    while (start < line_end && (*start == dialect->delimiter || *start == dialect->quote || *start == ' ')) start++;
    const char *end = memchr(start, dialect->delimiter, (size_t)(line_end - start));
    if (!end) return false;
    while (end > start && (end[-1] == dialect->quote || end[-1] == ' ' || end[-1] == ':')) end--;
    for (size_t i = 0; i < WN_COUNT_OF(labels); i++) {
        if (wn_text_is_word(wn_text_between(start, end), labels[i])) return true;
    }
    return false;
}
