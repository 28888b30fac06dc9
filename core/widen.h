/* Copying a stretch of a vector, from any row to any row. */
#pragma once

#include "core/vector.h"

/* Writes the values in a layout that is the vector's own or wider. Codes become texts, and a NULL's text is empty.
 * `out` need not be aligned beyond 8 bytes. */
void wn_vector_widen(const wn_vector *source, size_t first_row, size_t row_count, wn_layout layout, void *out);
