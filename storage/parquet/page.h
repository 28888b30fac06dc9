/* Pages, decoded so that any row can be read by itself. A page's NULLs and integers have been checked against its
 * chunk's bounds, which the executor relies on. */
#pragma once

#include "storage/parquet/directory.h"
#include "storage/parquet/values.h"

typedef enum {
    WN_PAGE_NULLS,
    WN_PAGE_OFFSETS, /* Integers, as unsigned numbers to add to the base. */
    WN_PAGE_INDEXES, /* Unsigned numbers in the dictionary. Never for integers. A NULL has the one past its end. */
    WN_PAGE_VALUES,  /* In the layout; wn_text_spans for text. */
} wn_page_form;

/* Every row has a value: a NULL has one of the page's integers, or else zeros. */
typedef struct {
    wn_page_form form;
    wn_layout layout;
    uint32_t row_count;
    uint32_t size_bytes; /* Of a value. Numbers have 0 to 4. */
    const uint8_t *values;
    const uint64_t *validity; /* NULL when no row is NULL, or every one. */
    int64_t base;
    uint32_t dictionary_count; /* That its indexes were checked against. */
    const char *text_bytes;
    wn_range range; /* Of a dictionary of integers. */
} wn_parquet_page;

/* Its entries are the rows of a page of WN_PAGE_VALUES, with zeros after the last. */
winnow_status wn_parquet_get_dictionary(const wn_parquet_chunk *chunk, const wn_parquet_directory *directory,
                                        wn_cached **part, winnow_error *err);

/* The same if every page of the chunk refers to it, and otherwise NULL. */
winnow_status wn_parquet_get_whole_dictionary(const wn_parquet_chunk *chunk, wn_cached **part, winnow_error *err);
winnow_status wn_parquet_get_page(const wn_parquet_chunk *chunk, const wn_parquet_directory *directory, uint32_t number,
                                  wn_cached **part, winnow_error *err);

wn_part_state wn_parquet_peek_page(const wn_parquet_chunk *chunk, uint32_t number);

/* For a page of WN_PAGE_VALUES. */
static inline wn_value wn_parquet_page_value(const wn_parquet_page *page, size_t row) {
    if (page->layout != WN_LAYOUT_TEXT) return wn_array_get(page->layout, page->values, row);
    const wn_text_span span = ((const wn_text_span *)page->values)[row];
    return (wn_value){.text = {page->text_bytes + span.start, span.size}};
}
