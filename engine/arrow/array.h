/* Checks and reads the Arrow array of one column. */
#pragma once

#include "core/vector.h"
#include "engine/arrow/field.h"

#define wn_fail_malformed_arrow(what, err) wn_fail(err, "22023", WN_NO_POSITION, "malformed Arrow data: %s", what)

/* For the struct array that holds a batch's columns: none of its rows may be null. */
winnow_status wn_arrow_array_check_rows(const struct ArrowArray *batch, winnow_error *err);

/* Checks the array's length and buffers, which the two below rely on. */
winnow_status wn_arrow_array_check(const wn_arrow_field *field, const struct ArrowArray *array, int64_t fewest_rows,
                                   winnow_error *err);

/* Fills the vector from row `at` on. `first` includes the array's offset. */
winnow_status wn_arrow_array_read(const wn_arrow_field *field, const struct ArrowArray *array, int64_t first,
                                  uint32_t count, const wn_vector *vector, uint32_t at, winnow_error *err);

/* An estimate, for an array that is not empty. */
double wn_arrow_array_row_bytes(const wn_arrow_field *field, const struct ArrowArray *array);
