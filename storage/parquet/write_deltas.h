/* The delta encodings of a column chunk that is being written. */
#pragma once

#include "storage/parquet/write_values.h"

/* The encoding for values that get no dictionary. DELTA_BINARY_PACKED suits integers that lie so close together that
 * their differences take clearly fewer bits. DELTA_LENGTH_BYTE_ARRAY leaves texts unbroken, so they compress better. */
int32_t wn_parquet_direct_encoding(const wn_parquet_values *values);

/* Whether they are integers that never fall and often rise, whose differences take fewer bits than codes would. */
bool wn_parquet_values_rise(const wn_parquet_values *values);

/* Of values that suit them. Both take no more bytes than PLAIN does, and this many. */
enum { WN_PARQUET_DELTAS_SLACK_BYTES = 256 };
uint8_t *wn_parquet_write_deltas(const int64_t *words, uint32_t count, uint8_t *out);
/* `lengths` is scratch memory for as many. */
uint8_t *wn_parquet_write_delta_lengths(const wn_text *strings, uint32_t count, int64_t *lengths, uint8_t *out);
