/* What the printer and its formats ask of each other. */
#pragma once

#include "tools/shell/print.h"

static inline winnow_text text_of(const char *string) { return (winnow_text){string, strlen(string)}; }

void printer_end_line(printer *table);
void printer_add_count(printer *table);

/* aligned.c */
void aligned_start(printer *table);
void aligned_add_row(printer *table);
winnow_status aligned_end_batch(printer *table, winnow_error *err);
winnow_status aligned_finish(printer *table, winnow_error *err);

/* delimited.c: the formats that write each row as it comes. */
void delimited_start(printer *table);
void delimited_add_row(printer *table);
void delimited_finish(printer *table);
