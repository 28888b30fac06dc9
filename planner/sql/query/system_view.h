/* What the views of information_schema are built from. */
#pragma once

#include "planner/sql/query/relation.h"

enum { WN_NO_NUMBER = -1 };

/* Its column's type says which member holds it. */
typedef struct {
    const char *text; /* NULL for NULL. */
    int64_t number;   /* WN_NO_NUMBER for NULL. */
    double real;      /* NaN for NULL. */
} wn_view_cell;

typedef struct {
    wn_binder *binder;
    const wn_column_info *columns;
    uint32_t column_count;
    wn_expr_list cells;
} wn_view_builder;

winnow_status wn_view_add_row(wn_view_builder *view, const wn_view_cell *row, uint32_t count);

typedef struct {
    const char *name;
    const wn_column_info *columns;
    uint32_t column_count;
    winnow_status (*add_rows)(wn_view_builder *view, wn_catalog_entry entry);
} wn_system_view;

/* definition_views.c */
extern const wn_system_view wn_indexes_view, wn_constraints_view, wn_views_view;

/* layout_views.c */
extern const wn_system_view wn_column_storage_view, wn_partitions_view;
