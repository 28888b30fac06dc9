/* Dictionary encoding of a column chunk that is being written. */
#pragma once

#include "storage/parquet/write_values.h"

typedef struct {
    wn_parquet_values entries;
    const uint32_t *codes; /* One for each value. NULL when a dictionary would not pay. */
    uint32_t code_bits;
} wn_parquet_coded;

winnow_status wn_parquet_try_dictionary(wn_arena *arena, const wn_parquet_values *values, wn_parquet_coded *coded,
                                        winnow_error *err);

/* In the hybrid of runs and bit packing, which takes at most four bytes a code and this many more. */
enum { WN_PARQUET_CODES_SLACK_BYTES = 64 };
uint8_t *wn_parquet_write_codes(const uint32_t *codes, uint32_t count, uint32_t code_bits, uint8_t *out);

/* The head of a run of that encoding. */
uint8_t *wn_parquet_write_run_head(uint32_t count, bool is_packed, uint8_t *out);
