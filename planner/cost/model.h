/* The one cost model, in nanoseconds of one thread's work. It orders joins, and it chooses runtime filters. */
#pragma once

#include "planner/cost/estimate.h"

/* The keys that a join's right input holds. */
typedef struct {
    double count; /* Infinite when there is no filter. */
    double domain, range, span, log_skew;
} wn_key_set;

/* Every wn_runtime_filter is the first member of one of these. */
typedef struct {
    wn_runtime_filter filter;
    wn_value_estimate key, probe;
    wn_column_id column; /* One that the probe reads. */
    wn_key_set keys;
    wn_plan *join; /* The producer, if it is one. */
} wn_candidate;

static inline wn_candidate *wn_candidate_of(wn_runtime_filter *filter) { return (wn_candidate *)filter; }

typedef struct {
    wn_estimator estimator;
    wn_estimator scanned; /* Its columns stay as their scans give them, whatever joins do to them. */
    bool reorders_joins;
    /* Filters on columns of one family test the same value, so only the strongest of them counts. By column. */
    wn_column_id *families;
    double *strongest;              /* By family; 1 between uses. */
    wn_runtime_filter_list filters; /* Every candidate so far, in the order of their numbers. */
    wn_runtime_filter_list active;  /* Room for those whose consumer has been costed, and whose producer has not. */
    uint32_t admitted_count;
} wn_cost_model;

winnow_status wn_cost_model_create(const wn_planning *planning, wn_cost_model *model);

/* Makes room for one more filter, so that costing a plan never allocates. */
winnow_status wn_cost_model_admit(wn_cost_model *model);

/* Keeps what is known of an estimated scan's columns, be it a table's or a CTE's. */
void wn_cost_model_note_scan(wn_cost_model *model, const wn_plan *scan);

/* One that the expression reads, or 0. */
wn_column_id wn_first_column(const wn_expr *expr);

/* Puts two columns in one family. */
void wn_cost_model_relate(wn_cost_model *model, wn_column_id a, wn_column_id b);

/* To evaluate an expression, or to store a value, for one row. */
double wn_expr_ns(const wn_estimator *estimator, const wn_expr *expr);
double wn_store_ns(const wn_value_estimate *value);
double wn_hashing_ns(const wn_value_estimate *key);

/* The keys among so many rows, of which a filter on the same value passes only a part. */
wn_key_set wn_keys_among(const wn_value_estimate *key, double rows, double pass_rate);
double wn_key_pass_rate(const wn_key_set *keys, const wn_value_estimate *probe);
wn_key_set wn_key_set_union(wn_key_set a, wn_key_set b);

/* To test one row, once the keys are estimated. */
double wn_filter_test_ns(const wn_candidate *candidate);

/* How many keys a filter can take in for a cost, and how many rows a build must be spared to make up for one. */
double wn_keys_worth_inserting(double cost);
double wn_rows_worth_saving(double cost);

/* To run a reducer's scan under its filters and collect its keys, which it gives. */
double wn_reducer_ns(wn_cost_model *model, const wn_reducer_branch *branch, wn_key_set *keys);

typedef struct {
    double left, right, result;
    uint32_t filtered_keys; /* How many of the keys produce a runtime filter. */
} wn_join_rows;

/* Without the cost of its inputs. The first is about the most that its right side costs. */
double wn_build_ns(const wn_join_shape *shape, double rows);
double wn_join_ns(const wn_join_shape *shape, wn_join_rows rows);

/* The cost of an estimated plan under the filters now chosen, apart from the CTEs that it reads.
 * Updates estimated_rows and estimated_cost throughout, and the pass rates of the filters that it produces. */
double wn_plan_ns(wn_cost_model *model, wn_plan *plan);
double wn_roots_ns(wn_cost_model *model, wn_plan_list roots);
