/* A stream is the encoded form of up to WN_MAX_ROW_GROUP_ROWS 64-bit integers, any of which can be read by itself.
 * Blocks of every type are made of streams. Arithmetic wraps. */
#pragma once

#include "core/settings.h"
#include "storage/block_reader.h"
#include "storage/medium/sections.h"

enum { WN_STREAM_FRAME_ROWS = 128, WN_MAX_FRAMES = WN_MAX_ROW_GROUP_ROWS / WN_STREAM_FRAME_ROWS };

/* Number n is low[n] + 2^32 * high[n], from two packed arrays. Most often `high` has width 0. */
typedef enum {
    WN_STREAM_PACKED,     /* base + step * number[row]. A constant has width 0. */
    WN_STREAM_RUNS,       /* base + step * number[runs that end before the row] */
    WN_STREAM_DELTA,      /* table[row / WN_STREAM_FRAME_ROWS] + step * number[row] */
    WN_STREAM_DICTIONARY, /* table[number[row]] */
} wn_stream_kind;

/* Sections follow: the table, the run ends and run counts if it has runs, `low`, and `high`. */
typedef struct {
    uint64_t base, step;
    uint32_t row_count, number_count, table_count;
    uint8_t kind, low_width, high_width, reserved;
} wn_stream_header;

typedef struct {
    wn_stream_kind kind;
    uint64_t base, step;
    const int64_t *table;
    const uint64_t *run_ends;   /* A bit for each row: whether the next has another value. */
    const uint16_t *run_counts; /* For each word of run_ends, the bits that are set in the words before it. */
    wn_packed low, high;        /* `low` has the stream's base and step, where they apply, for 32-bit reads. */
    const wn_stream_header *header;
} wn_stream;

/* Reads the next stream, which must have this many rows. */
winnow_status wn_stream_take(wn_sections *sections, uint32_t row_count, wn_stream *stream, winnow_error *err);

/* Whether every number leads to a place in the stream. This reads them all, which taking the stream does not. */
bool wn_stream_is_sound(const wn_stream *stream);

/* What one pass finds out about some values. */
typedef struct {
    int64_t *values; /* From wn_stream_values. */
    uint32_t count;
    uint32_t change_count, descent_count; /* Rows whose successor differs, and is smaller. */
    int64_t min, max;
    int64_t frame_min[WN_MAX_FRAMES], frame_max[WN_MAX_FRAMES];
} wn_survey;

/* Room for the values of a stream, and for the padding that wn_stream_survey adds. NULL on failure. */
int64_t *wn_stream_values(wn_arena *arena, uint32_t count);

/* There is at least one value. */
void wn_stream_survey(int64_t *values, uint32_t count, wn_survey *survey);

/* Appends the surveyed values in the kind of stream that suits them. */
winnow_status wn_stream_append(wn_buffer *out, wn_arena *scratch, const wn_survey *survey, winnow_error *err);
