/* Decodes the values of a page, in any encoding but a dictionary's, to an array in the layout of their type. */
#pragma once

#include "storage/parquet/file.h"
#include "storage/parquet/kernels.h"

typedef struct {
    uint32_t start, size;
} wn_text_span;

typedef struct {
    const wn_part_making *making;
    const wn_parquet_chunk *chunk;
    const wn_parquet_kernels *kernels;
    wn_byte_cursor in; /* May be written to. */
} wn_page_decoder;

/* Scratch memory for so many values, with the room that kernels need after them. */
winnow_status wn_page_scratch(const wn_page_decoder *decoder, size_t count, size_t size_bytes, void **values);

/* Whether texts in this encoding stay where they are in the input. */
bool wn_parquet_borrows_input(const wn_parquet_type *type, int32_t encoding);

/* At least one value. They are in scratch memory or in the input, and may not be aligned. Texts are wn_text_spans of
 * *bytes, which is attached unless it is the input, and are valid UTF-8 where their type says so. */
winnow_status wn_parquet_decode_values(wn_page_decoder *decoder, int32_t encoding, uint32_t count, const void **values,
                                       const char **bytes);
