/* Encodes one column of one row group: its pages, and all that describes them. Runs on any thread. */
#pragma once

#include "storage/parquet/codecs.h"
#include "storage/parquet/write_values.h"

/* Offsets count from the start of the pages. */
typedef struct {
    wn_buffer pages;
    wn_buffer bloom_filter, column_index; /* As they stand in the file. Either may be empty. */
    wn_parquet_offset_index offset_index;
    wn_parquet_column_metadata metadata; /* Without its lists. */
    bool has_dictionary;
    int32_t encoding; /* Of the data pages. */
} wn_parquet_encoded_chunk;

typedef struct {
    const wn_parquet_kernels *kernels;
    wn_parquet_codec_id codec;
    bool has_bloom_filters;
} wn_parquet_chunk_options;

/* NULL gives the default. */
winnow_status wn_parquet_find_codec(const char *name, wn_parquet_codec_id *codec, winnow_error *err);

winnow_status wn_parquet_encode_chunk(wn_arena *arena, wn_parquet_chunk_options options, const wn_export_column *column,
                                      const wn_export_segment *segment, wn_parquet_encoded_chunk *chunk,
                                      winnow_error *err);
