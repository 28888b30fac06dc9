/* How many rows and values each part of a plan gives, before runtime filters. Estimates prove nothing. */
#pragma once

#include "planner/rewrite/plans.h"

#include <math.h>

/* A column or an expression, among the rows of the node that defines it. */
typedef struct {
    double rows, distinct;
    double domain;     /* The distinct values that it could take. Only predicates on the column itself lower this. */
    double table_rows; /* Of the table that it comes from. */
    double null_fraction;
    double low, high; /* As numbers, when high > low. */
    double range;     /* The integers or codes between its bounds; infinite for other values. */
    double span;      /* The part of that range in which these rows lie. */
    double spread;    /* The part of that range which one block covers: 1 unless the table is clustered by it. */
    double log_skew;  /* Of how much more often two rows agree than `domain` implies. Measured only for some keys. */
    bool is_sorted;
    bool is_plain_text; /* Text without a dictionary. */
} wn_value_estimate;

typedef struct {
    double row_ns, pass_rate;
} wn_scan_test;

typedef struct {
    wn_join_kind kind;
    uint32_t key_count;
    double key_range;         /* Of the right input's only key. */
    double probed_table_rows; /* Of the table that gives the left input's key. */
    double payload_ns;        /* To store the other columns of one right row. */
    double hashing_ns[2];     /* By input: to hash the texts among one row's keys. */
    double condition_ns;      /* To test one pair of rows whose keys are equal. */
    bool is_unique;           /* Whether the right input's keys seem not to repeat. */
    bool is_probed_sorted;    /* Whether the left input arrives in key order. */
} wn_join_shape;

typedef struct {
    double key_space; /* The product of the keys' ranges. */
    bool is_sorted;
} wn_grouping_shape;

typedef struct {
    WN_LIST(wn_scan_test) tests;
    double read_fraction;        /* Of its blocks, after skipping by its own predicates. */
    const uint64_t *sample_hits; /* A bit for each sampled row that passes them; NULL when there are none. */
} wn_scan_shape;

typedef struct wn_estimate {
    double rows;
    double row_ns; /* To evaluate the node's expressions for one input row. */
    union {
        wn_scan_shape scan;
        wn_join_shape join;
        wn_grouping_shape grouping;
    } as;
} wn_estimate;

typedef struct {
    const wn_planning *planning;
    wn_value_estimate *columns; /* By column, once the node that defines it is estimated. */
} wn_estimator;

static inline double wn_clamp(double value, double low, double high) { return fmin(fmax(value, low), high); }

/* Keeps products of many large tables finite, and every count positive. */
static inline double wn_clamp_rows(double rows) { return wn_clamp(rows, 1, 1e100); }

/* A value of which only its type and its distinct count are known. */
wn_value_estimate wn_unknown_value(wn_type type, double rows, double distinct);

wn_value_estimate wn_estimate_value(const wn_estimator *estimator, const wn_expr *expr);

/* Several values as one. Together they take no more values than their table has rows, nor than `most_tuples`. */
wn_value_estimate wn_estimate_tuple(const wn_estimator *estimator, wn_expr_list exprs, double most_tuples);

/* Skewed keys are taken to favour the same values, so that together they match more often. */
static inline double wn_skew_factor(double log_skew, double other) {
    return log_skew > 0 && other > 0 ? exp((log_skew + other) / 2) : 1;
}

/* The distinct values that remain when only so many rows do. */
double wn_distinct_among(const wn_value_estimate *value, double rows);

/* The fraction of rows for which a predicate is true, judged by its form. */
double wn_estimate_pass_rate(const wn_estimator *estimator, const wn_expr *predicate);

/* A constant's place among wn_value_estimate's bounds; NAN when it has none. */
double wn_number_of(wn_type type, wn_value value);

/* Sets the estimate of a node that is not a join, and of its columns, from those of its inputs. */
winnow_status wn_estimate_node(const wn_estimator *estimator, wn_plan *plan);

/* The part of that for scans, which runs their predicates on the table's sample. */
winnow_status wn_estimate_scan(const wn_estimator *estimator, wn_plan *plan);

/* As in wn_value_estimate. */
double wn_column_spread(const wn_table *table, const wn_table_column *facts);

/* The count is that of the sampled rows, or 0 when the expression fails on them. */
winnow_status wn_run_on_sample(const wn_planning *planning, const wn_scan *scan, const wn_expr *expr,
                               wn_vector *results, uint32_t *count);

/* The distinct values of an expression that the plan computes from one table; infinite when the sample cannot tell. */
winnow_status wn_sample_distinct(const wn_planning *planning, const wn_plan *plan, const wn_expr *expr,
                                 double *distinct);
