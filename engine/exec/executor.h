/* What the operators of one execution share.
 *
 * A plan is cut into pipelines as it runs. Asking a node for its rows gives an open pipeline, whose program the
 * node's parent extends; a node that must see all its input runs that pipeline into a sink, and opens another on the
 * result. So each program is built after everything that it reads is complete, and is specialized to facts: the
 * ranges, NULLs, uniqueness and density of the data itself, never estimates. */
#pragma once

#include "engine/execute.h"

#include "core/program/builder.h"

typedef struct wn_pipeline wn_pipeline;

/* A row of an Apply's left input, or the working table of a recursion, while the plan inside it runs. */
typedef struct wn_outer_scope {
    struct wn_outer_scope *parent;
    uint32_t depth; /* From 1. */
    wn_column_list columns;
    const wn_cte *working_table;
    wn_relation relation;
    uint32_t row;
} wn_outer_scope;

typedef struct wn_cte_result {
    struct wn_cte_result *next;
    const wn_cte *cte;
    wn_arena *arena;
    wn_relation relation;
    struct wn_spool *spool; /* Instead, when it does not fit in memory. */
    uint32_t depth;         /* Of the innermost scope that it read, or 0. It is dropped when that scope moves on. */
} wn_cte_result;

typedef struct wn_published_filter wn_published_filter;

typedef struct {
    wn_execution execution;
    const wn_query *query;
    wn_arena *arena; /* For what outlives a pipeline. Inside an outer scope, it lasts for one run of the scope. */
    winnow_error *err;
    int64_t started_at;
    wn_outer_scope *scope;
    uint64_t scopes_read; /* Bit n: something has read the scope of depth n. */
    wn_cte_result *ctes;
    wn_published_filter *filters;
    struct wn_reducers *reducers;
    const struct running_reducer *reducer; /* The one whose own executor this is, if any. */
    /* Only the first rows of this node are needed, so one that collects them can stop early. */
    const wn_plan *limited_node;
    uint64_t limited_rows;
    const wn_plan *last_filter; /* The newest filter node to ask for its input. */
} wn_executor;

/* Gives a pipeline in which the node's output columns are defined. */
winnow_status wn_produce(wn_executor *executor, const wn_plan *node, wn_pipeline **pipeline);

wn_evaluation wn_executor_evaluation(wn_executor *executor);

static inline uint64_t wn_rows_wanted_of(const wn_executor *executor, const wn_plan *node) {
    return node == executor->limited_node ? executor->limited_rows : UINT64_MAX;
}

static inline wn_type wn_executor_type(const wn_executor *executor, wn_column_id column) {
    return executor->query->columns.items[column].type;
}
