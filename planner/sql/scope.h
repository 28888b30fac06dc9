/* What an expression can see where it stands, and where it leaves the plan nodes that it needs. */
#pragma once

#include "planner/sql/binder.h"

typedef struct {
    const char *name;
    wn_column_id id;
} wn_named_column;
typedef WN_LIST(wn_named_column) wn_named_columns;

/* A table, subquery or function in FROM, or a join that has columns of its own. */
struct wn_from_item {
    const char *name; /* NULL for a join without an alias. */
    wn_named_columns columns;
    bool needs_qualifier;      /* A join above it stands for its columns. */
    const char *relation_name; /* Of a table or view, with or without an alias. */
    const wn_table *table;
};

/* An Apply or a projection that makes a column for an expression. It gets its left input once that is built. */
typedef struct {
    wn_plan *node;
    uint32_t first_read, end_read; /* What it depends on, in the binder's reads. */
} wn_expr_step;
typedef WN_LIST(wn_expr_step) wn_steps;

typedef struct {
    wn_assignment assignment;
    const wn_node *node; /* As written; NULL for a column from a star. */
    bool is_opaque;      /* Binding it again gives another expression, so it is recognized by its spelling. */
} wn_group_key;

typedef WN_LIST(uint32_t) wn_group_set; /* Indexes of group keys. */
typedef WN_LIST(wn_group_set) wn_group_sets;

typedef struct {
    wn_column_id column;
    wn_group_set keys;
} wn_grouping_call;

typedef struct {
    const wn_expr *column;
    uint32_t read_count; /* Of the binder, when it was noted. */
    bool in_subquery;
} wn_ungrouped_use;

/* One SELECT. */
struct wn_level {
    uint32_t depth; /* How many enclose it. */
    WN_LIST(wn_from_item *) items;

    wn_steps input_steps; /* Below the grouping. */
    WN_LIST(wn_group_key) keys;
    wn_group_sets grouping_sets; /* None without GROUP BY. */
    wn_expr_list written_keys;   /* With several sets: the expressions, as written, that are keys. */
    WN_LIST(wn_aggregate) aggregates;
    WN_LIST(wn_grouping_call) grouping_calls;
    /* The first use of a FROM column that is an error if the SELECT turns out to be grouped. */
    wn_ungrouped_use ungrouped;

    wn_steps window_steps; /* Below the windows. */
    wn_nodes window_definitions;
    WN_LIST(wn_window) windows;

    const wn_series *series; /* In the select list. */
};

typedef enum {
    WN_CLAUSE_FROM,
    WN_CLAUSE_JOIN,
    WN_CLAUSE_FUNCTION,
    WN_CLAUSE_VALUES,
    WN_CLAUSE_WHERE,
    WN_CLAUSE_GROUP_BY,
    WN_CLAUSE_AGGREGATE,
    WN_CLAUSE_FILTER,
    WN_CLAUSE_LIMIT,
    WN_CLAUSE_OFFSET,
    WN_CLAUSE_UPDATE,
    WN_CLAUSE_RETURNING,
    WN_CLAUSE_DEFAULT,
    WN_CLAUSE_CHECK,
    WN_CLAUSE_PARTITION_KEY,
    WN_CLAUSE_PARTITION_BOUND,
    WN_CLAUSE_EXECUTE,
    /* These see groups, not rows. */
    WN_CLAUSE_HAVING,
    WN_CLAUSE_WINDOW,
    WN_CLAUSE_SELECT,
} wn_clause;

typedef enum { WN_PASS_TRUE, WN_PASS_NOT_TRUE, WN_PASS_NOT_FALSE, WN_PASS_NULL } wn_guard_test;

/* An expression is reached only by rows for which each of some earlier ones passes a test. */
typedef struct wn_guard {
    const struct wn_guard *outer;
    const wn_expr_list *earlier;
    wn_guard_test test;
    bool is_promised; /* By CASE and COALESCE. SQL does not say in which order AND and OR run. */
} wn_guard;

typedef struct wn_scope {
    wn_binder *binder;
    const struct wn_scope *outer; /* Where this level's query stands. */
    wn_level *level;
    uint32_t first_item, end_item; /* The level's items that are visible. */
    struct wn_with_query *with_queries;
    wn_clause clause;
    wn_steps *steps;
    const wn_guard *guard;
    uint32_t first_read; /* Where the binding of the whole expression began. */
} wn_scope;

/* The scope of a new level inside `outer`, or of a statement's outermost level when that is NULL. */
winnow_status wn_scope_nest(wn_binder *binder, const wn_scope *outer, wn_scope *scope);

/* For the expressions of another clause of the same level. */
wn_scope wn_scope_for_clause(const wn_scope *scope, wn_clause clause, wn_steps *steps);

static inline bool wn_scope_sees_groups(const wn_scope *scope) { return scope->clause >= WN_CLAUSE_HAVING; }
/* As in "... are not allowed in WHERE". */
const char *wn_clause_name(wn_clause clause);

/* Makes the item, with the names of the alias if there is one, the last of the level. */
winnow_status wn_scope_add_item(const wn_scope *scope, wn_from_item item, const PgQuery__Alias *alias);

/* The column of that name among some of the level's items, or NULL. `count` tells how many there are. */
const wn_named_column *wn_level_find_column(const wn_level *level, uint32_t first_item, uint32_t end_item,
                                            const char *name, uint32_t *count);

winnow_status wn_bind_column(const wn_scope *scope, const PgQuery__ColumnRef *reference, const wn_expr **expr);
/* For a column that is known to be visible. */
winnow_status wn_scope_use_column(const wn_scope *scope, wn_column_id column, int32_t position, const wn_expr **expr);

/* The name that the node is, when it is one without a qualifier; otherwise NULL. */
const char *wn_bare_name(const wn_node *node);
bool wn_node_is_star(const wn_node *node);
/* Appends the columns that `*` or `t.*` stands for. */
winnow_status wn_scope_expand_star(const wn_scope *scope, const PgQuery__ColumnRef *star, wn_named_columns *columns);

/* Whether a read from `first_read` on was of a column of the level with an id in [first, end). */
bool wn_level_was_read(const wn_scope *scope, uint32_t first_read, uint32_t end_read, wn_column_id first,
                       wn_column_id end);

/* Takes a node without its left input. */
winnow_status wn_scope_add_step(const wn_scope *scope, wn_plan *node, uint32_t first_read);
winnow_status wn_plan_push_steps(wn_binder *binder, wn_steps steps, wn_plan **plan);
/* For a plan that reads the steps' columns as outer references, because it has no input to take them from. */
winnow_status wn_plan_enclose_in_steps(wn_binder *binder, wn_steps steps, wn_plan **plan);
