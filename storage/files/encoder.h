/* What a format supplies in order to be written by COPY TO. Rows come in segments. The parts of segments are encoded on
 * any thread, and then stored in order, one at a time. */
#pragma once

#include "core/vector.h"
#include "storage/files/export_options.h"
#include "storage/files/new_file.h"

typedef struct {
    const char *name;
    wn_type type;
    uint32_t vector; /* Which of the rows' it is. */
} wn_export_column;

typedef WN_LIST(wn_export_column) wn_export_columns;

/* Some rows that go to one file. */
typedef struct {
    const wn_vector *vectors;
    uint32_t first, count;
    const uint32_t *positions; /* When set, the rows are positions[first] and on. */
} wn_export_segment;

static inline uint32_t wn_export_segment_row(const wn_export_segment *segment, uint32_t index) {
    return segment->positions ? segment->positions[segment->first + index] : segment->first + index;
}

/* The first member of the format's own structure. */
typedef struct wn_file_encoder {
    const char *extension; /* For the files of a folder, with its period. */
    uint32_t segment_rows, parts_per_segment;
    /* Segments are to be full where they can, and their vectors in their types' own layouts without dictionaries. */
    bool needs_buffering;

    winnow_status (*start)(struct wn_file_encoder *encoder, wn_new_file *file, void **state, winnow_error *err);
    /* The arena lasts until the part has been stored. */
    winnow_status (*encode)(const struct wn_file_encoder *encoder, wn_arena *arena, const wn_export_segment *segment,
                            uint32_t part, void **encoded, winnow_error *err);
    winnow_status (*store)(struct wn_file_encoder *encoder, void *state, wn_arena *arena, uint32_t part, void *encoded,
                           winnow_error *err);
    winnow_status (*finish)(struct wn_file_encoder *encoder, void *state, winnow_error *err); /* Optional. */
} wn_file_encoder;
