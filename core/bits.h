/* Stretches of bitmaps, such as validity. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Copies bits, or sets them if `source` is NULL. It reads no byte of the source that holds none of them, and leaves the
 * bits after them in the last word of `out` clear. */
void wn_bits_copy(const void *source, size_t first, size_t count, uint64_t *out, size_t out_first);

/* Of the first `count` bits. */
size_t wn_bits_count_clear(const uint64_t *bits, size_t count);
