/* The logical plan: a tree of operators over numbered columns. Rules rewrite it in place.
 * Each column is defined by exactly one node. A node passes its inputs' columns up unless it says otherwise.
 * Only a sort gives an order, and only filters, projections, limits and the left side of an Apply keep one. */
#pragma once

#include "core/aggregate_function.h"
#include "core/expr.h"
#include "storage/table.h"

typedef struct wn_plan wn_plan;
typedef struct wn_runtime_filter wn_runtime_filter;
typedef WN_LIST(wn_plan *) wn_plan_list;
typedef WN_LIST(wn_runtime_filter *) wn_runtime_filter_list;

typedef enum {
    WN_PLAN_SCAN,
    WN_PLAN_VALUES,
    WN_PLAN_SERIES,
    WN_PLAN_CTE_SCAN,
    WN_PLAN_FILTER,
    WN_PLAN_PROJECT,
    WN_PLAN_JOIN,
    WN_PLAN_APPLY,  /* A join whose right input reads columns of the left, and so runs once for each left row. */
    WN_PLAN_LOOKUP, /* A join that looks each row of its one input up in a table. Only the last rule makes these. */
    WN_PLAN_AGGREGATE,
    WN_PLAN_WINDOW,
    WN_PLAN_SORT,
    WN_PLAN_LIMIT,
    WN_PLAN_UNION_ALL,
    WN_PLAN_RECURSIVE,
} wn_plan_kind;

typedef struct {
    wn_column_id column;
    const wn_expr *expr;
} wn_assignment;
typedef WN_LIST(wn_assignment) wn_assignment_list;

typedef struct {
    const wn_expr *expr;
    bool descending, nulls_first;
} wn_sort_key;
typedef WN_LIST(wn_sort_key) wn_sort_key_list;

typedef struct {
    const wn_table *table;
    const char *alias;
    wn_column_id first_column; /* Column n of the table is first_column + n. */
    /* Optionally a bigint column that names the row in this version of the table: its row group times
     * WN_MAX_ROW_GROUP_ROWS, plus its position. */
    bool has_row_id;
    wn_column_id row_id;
    /* A row passes when all are true. Those that cannot fail run first, in any order; the others run after the
     * runtime filters, in this order. None is volatile. */
    wn_expr_list predicates;
    wn_runtime_filter_list runtime_filters; /* Every candidate, chosen or not. */
    /* One for each of the table's partition keys. In these, column n of the table is column n. */
    const wn_expr *const *partition_keys;
} wn_scan;

/* One row of no columns serves a SELECT without FROM, and no rows an empty result. */
typedef struct {
    wn_column_list columns;
    uint32_t row_count;
    const wn_expr **cells; /* Row by row, of the columns' types. They read only an enclosing Apply's columns. */
} wn_values;

/* Integers, decimals or timestamps. The bounds have the column's type, as has the step, or else it is an interval. */
typedef struct {
    wn_column_id column;
    const wn_expr *start, *stop, *step;
} wn_series;

/* A plan that runs once, however many scans read it. It may read the columns of an Apply that encloses all of them,
 * and then runs once for each left row. Without a plan it is the working table of a WN_PLAN_RECURSIVE. */
typedef struct {
    const char *name;
    wn_plan *plan;
    wn_column_list columns;
    const wn_relation *given_rows; /* Or, without a plan, these rows: a vector for each column. */
    bool is_grouping_input;        /* Only the grouping sets of one union read it. */
    bool may_inline;               /* Its plan may take the place of a scan, once that is the only one. */
} wn_cte;

typedef struct {
    wn_cte *cte;
    wn_column_list columns; /* One for each of the CTE's. */
} wn_cte_scan;

/* Input 0 is the left, which probes; input 1 is the right, which is built first. Apply has the first six kinds. */
typedef enum {
    WN_JOIN_INNER,
    WN_JOIN_LEFT,
    WN_JOIN_SINGLE, /* A left join that fails when a left row matches twice. */
    WN_JOIN_SEMI,   /* Left rows with a match. */
    WN_JOIN_ANTI,   /* Left rows without one. */
    WN_JOIN_MARK,   /* Every left row, with the `mark` column. */
    WN_JOIN_RIGHT,
    WN_JOIN_RIGHT_SEMI, /* Right rows with a match. */
    WN_JOIN_RIGHT_ANTI,
    WN_JOIN_FULL,
} wn_join_kind;

/* The sides could be the arguments of a WN_EXPR_COMPARE, and have the same scale. They are evaluated for every row. */
typedef struct {
    const wn_expr *left, *right;
    bool null_safe;
} wn_join_key;

typedef struct {
    wn_join_kind kind;
    WN_LIST(wn_join_key) keys; /* Empty until joins are ordered, and always for an Apply. */
    wn_expr_list conditions;   /* Rows match when the keys are equal and all of these, in order, are true. */
    /* The mark is the three-valued OR of `mark_test` over the matching rows; without a test, whether there is one.
     * For IN the test is an equality whose first argument reads the left input and whose second reads the right. */
    wn_column_id mark;
    const wn_expr *mark_test;
    wn_runtime_filter_list runtime_filters; /* The candidates that its right input could produce. */
} wn_join;

/* The table is the right side of an inner, left, single, semi or anti join, or of a mark join without a test. */
typedef struct {
    /* The right sides of the keys are the index's first columns, in order, and none is null-safe. */
    wn_join join;
    wn_plan *scan;                    /* Of the table. It never runs, but its predicates are tested. */
    const wn_index_definition *index; /* NULL when the table is clustered by the one key instead. */
    /* Optional: the same join, over the same input, which runs instead if that gives more rows than these. */
    wn_plan *hash_join;
    double most_input_rows;
} wn_lookup_join;

/* A copy of a scan, with the same columns but filters of its own, and the keys that it is read for. */
typedef struct {
    wn_plan *scan;
    wn_expr_list keys; /* They cannot fail. */
} wn_reducer_branch;

/* A plan that runs only to make a filter, from the keys of all its branches. No answer needs it. */
typedef struct {
    WN_LIST(wn_reducer_branch) branches;
    uint32_t consumer_count; /* The filters that are chosen or stand by. */
    double most_keys;        /* With more distinct keys it is of no use. */
} wn_reducer;

/* The values that a key takes in a join's right input, tested by a scan anywhere below its left input; or the keys
 * of a reducer. Sound only when a scanned row whose `probe` is NULL or not among them cannot affect the result. */
struct wn_runtime_filter {
    uint32_t number;         /* From 1, in the statement. */
    const wn_plan *producer; /* With a reducer: the join whose right input it reduces, if there is one. */
    uint32_t key;            /* Index into the producer's keys. Never a null-safe one. */
    const wn_reducer *reducer;
    const wn_plan *consumer;
    const wn_expr *probe;   /* Over the scan's columns, comparable with the key. Cannot fail. */
    wn_expr_list composite; /* For a filter on all of several keys together: each one's probe, from `probe` on. */
    double estimated_pass_rate;
    double cost_with, cost_without; /* Of the whole plan. */
    bool chosen;
    /* Corrections at run time. A join makes the filter, chosen or not, when its right input has fewer rows than this.
     */
    double build_rows_limit;
    double pass_rate_limit; /* Its scan drops it when it passes more, unless its join relies on it. */
    /* A reducer that is not chosen starts all the same when this node is about to give more rows than that. */
    const wn_plan *watched;
    double watched_rows_limit;
    const wn_runtime_filter *original; /* In a reducer's scan: the filter that this one repeats, if any. */
};

static inline wn_expr_list wn_filter_probes(const wn_runtime_filter *filter) {
    return filter->composite.count ? filter->composite : (wn_expr_list){(const wn_expr **)&filter->probe, 1};
}

typedef struct {
    wn_column_id column;
    const wn_aggregate_function *function;
    wn_expr_list arguments;
    const wn_expr *filter; /* Optional. Arguments are evaluated only where it is true. */
    bool distinct;
    wn_sort_key_list order;
} wn_aggregate;

/* Gives only its keys and aggregates. Without keys it gives exactly one row. */
typedef struct {
    wn_assignment_list keys;
    WN_LIST(wn_aggregate) aggregates;
} wn_grouping;

typedef enum {
    WN_WINDOW_AGGREGATE,
    WN_WINDOW_ROW_NUMBER,
    WN_WINDOW_RANK,
    WN_WINDOW_DENSE_RANK,
    WN_WINDOW_PERCENT_RANK,
    WN_WINDOW_CUME_DIST,
    WN_WINDOW_NTILE,
    WN_WINDOW_LAG, /* Always with three arguments: value, bigint offset, default of the value's type. */
    WN_WINDOW_LEAD,
    WN_WINDOW_FIRST_VALUE,
    WN_WINDOW_LAST_VALUE,
    WN_WINDOW_NTH_VALUE,
} wn_window_kind;

typedef enum { WN_FRAME_ROWS, WN_FRAME_RANGE, WN_FRAME_GROUPS } wn_frame_unit;
typedef enum { WN_EXCLUDE_NOTHING, WN_EXCLUDE_CURRENT_ROW, WN_EXCLUDE_GROUP, WN_EXCLUDE_TIES } wn_frame_exclusion;
typedef enum { WN_BOUND_UNBOUNDED, WN_BOUND_PRECEDING, WN_BOUND_CURRENT_ROW, WN_BOUND_FOLLOWING } wn_bound_kind;

typedef struct {
    wn_bound_kind kind;
    /* For PRECEDING and FOLLOWING. In ROWS and GROUPS, the bigint offset. In RANGE, the value of the order key at the
     * bound, such as key - offset, comparable with the key. */
    const wn_expr *expr;
} wn_frame_bound;

typedef struct {
    wn_column_id column;
    wn_window_kind kind;
    const wn_aggregate_function *aggregate;
    wn_expr_list arguments;
    const wn_expr *filter; /* Of an aggregate, or of a last_value over the rows up to the current one. */
    wn_frame_unit unit;
    wn_frame_bound start, end;
    wn_frame_exclusion exclusion;
} wn_window_call;

typedef struct {
    wn_expr_list partition;
    wn_sort_key_list order;
    WN_LIST(wn_window_call) calls;
} wn_window;

/* The expressions are optional bigints that read only an enclosing Apply's columns; NULL means no limit or offset.
 * WITH TIES has a sort as its input. */
typedef struct {
    const wn_expr *count, *offset;
    bool with_ties;
} wn_limit;

/* Gives only `columns`. A WN_PLAN_RECURSIVE runs input 0, then input 1 over the newest rows until it gives none. */
typedef struct {
    wn_column_list columns;
    wn_column_list *input_columns; /* For each input, the columns of the same types that fill them. */
    wn_cte *working_table;         /* Recursive only. */
    bool distinct;                 /* Recursive only. */
} wn_union;

struct wn_plan {
    wn_plan_kind kind;
    wn_plan_list inputs;
    union {
        wn_scan scan;
        wn_values values;
        wn_series series;
        wn_cte_scan cte_scan;
        wn_expr_list filter;        /* A row passes when all, in order, are true. */
        wn_assignment_list project; /* Adds columns, computed from the input's. */
        wn_join join;               /* And Apply. */
        wn_lookup_join lookup;
        wn_grouping aggregate;
        wn_window window;
        wn_sort_key_list sort;
        wn_limit limit;
        wn_union union_all; /* And recursive. */
    } as;
    /* Set by the optimizer. */
    wn_column_list outputs; /* The columns that it gives and something above it reads. */
    double estimated_rows, estimated_cost;
    struct wn_estimate *estimate; /* What the cost model knows of it. */
};

/* One row of no columns. */
static inline bool wn_plan_is_empty_row(const wn_plan *plan) {
    return plan->kind == WN_PLAN_VALUES && plan->as.values.row_count == 1 && plan->as.values.columns.count == 0;
}

static inline bool wn_plan_scans_cte(const wn_plan *plan, const wn_cte *cte) {
    return plan->kind == WN_PLAN_CTE_SCAN && plan->as.cte_scan.cte == cte;
}

bool wn_sort_keys_equal(wn_sort_key_list a, wn_sort_key_list b);
/* Whether they compute the same, into whichever columns. */
bool wn_aggregates_equal(const wn_aggregate *a, const wn_aggregate *b);

typedef struct {
    const char *name;
    wn_type type;
} wn_column_info;

typedef struct {
    wn_arena *arena;
    WN_LIST(wn_column_info) columns; /* By column id. */
    wn_plan *root;
    wn_column_list result; /* May name a column twice. */
    const char **result_names;
    bool is_transient; /* Binding read more than the catalog's definitions, so the plan is good for one execution. */
    bool is_kept;      /* It is planned for many executions, so without the values of stable calls. */
    bool is_optimized;
    bool has_effects;            /* It may call a volatile user function. */
    uint32_t outer_column_count; /* In a function's body: the first columns are its variables, which no node gives. */
} wn_query;

winnow_status wn_query_add_column(wn_query *query, const char *name, wn_type type, wn_column_id *column,
                                  winnow_error *err);
winnow_status wn_query_column_expr(const wn_query *query, wn_column_id column, const wn_expr **expr, winnow_error *err);

/* A cleared node over the inputs that are not NULL. */
winnow_status wn_plan_create(wn_arena *arena, wn_plan_kind kind, wn_plan *left, wn_plan *right, wn_plan **plan,
                             winnow_error *err);
