/* A queue of rows that are needed later: by the statement that makes them, or by whoever fetches its result. What does
 * not fit in memory waits in a temporary file. */
#pragma once

#include "core/settings.h"
#include "core/vector.h"

typedef struct wn_held_rows wn_held_rows;

/* It lives in the arena, and its rows count against `memory`. The caller fills the types, of which there is one for
 * each column, before it adds rows. */
winnow_status wn_held_rows_create(wn_arena *arena, wn_memory *memory, const wn_settings *settings,
                                  uint32_t column_count, wn_type **types, wn_held_rows **held, winnow_error *err);

/* Copies a vector for each column, in any layout. */
winnow_status wn_held_rows_add(wn_held_rows *held, const wn_vector *vectors, uint32_t row_count, winnow_error *err);

/* Takes the oldest rows, in their types' own layouts; none when it is empty. They last until the next call. */
winnow_status wn_held_rows_take(wn_held_rows *held, wn_relation *rows, winnow_error *err);
