/* Adds a query's rows to a table as they are made, in bounded memory. */
#pragma once

#include "engine/statements/session.h"

/* Sees each piece of the query's result, with all of its columns. */
typedef winnow_status wn_piece_observer(void *context, const wn_relation *piece, winnow_error *err);

typedef struct {
    wn_piece_observer *observe; /* Optional. */
    void *context;
    uint64_t row_count;       /* These two are filled in. */
    const wn_relation *whole; /* The result, if it came in one piece. */
} wn_query_insert;

/* The query's first columns are the table's. It reads its own snapshot, so it never sees the rows that it adds. */
winnow_status wn_insert_query(wn_run *run, const wn_table *table, wn_query *query, wn_query_insert *insert,
                              winnow_error *err);
