/* A statement with its names and types resolved against one catalog, ready to run. */
#pragma once

#include "planner/plan.h"
#include "planner/sql/layout_change.h"
#include "planner/sql/parse.h"
#include "storage/catalog.h"
#include "storage/files/access.h"

typedef struct wn_statement wn_statement;
struct wn_function_host;
typedef WN_LIST(const char *) wn_name_list;

typedef enum {
    WN_STATEMENT_EMPTY,
    WN_STATEMENT_QUERY,  /* And DESCRIBE. */
    WN_STATEMENT_CHANGE, /* INSERT, UPDATE and DELETE. */
    WN_STATEMENT_TRUNCATE,
    WN_STATEMENT_ALTER_TABLE,
    WN_STATEMENT_CHANGE_LAYOUT,
    WN_STATEMENT_TRANSACTION,
    WN_STATEMENT_VACUUM,
    WN_STATEMENT_CREATE_TABLE,
    WN_STATEMENT_CREATE_VIEW,
    WN_STATEMENT_CREATE_INDEX,
    WN_STATEMENT_DROP,
    WN_STATEMENT_FUNCTION, /* CREATE, ALTER and DROP FUNCTION. */
    WN_STATEMENT_COPY_FROM,
    WN_STATEMENT_COPY_TO,
    WN_STATEMENT_SET, /* And RESET. */
    WN_STATEMENT_SHOW,
    WN_STATEMENT_EXPLAIN,
} wn_statement_kind;

/* The values that a change generates for an identity column. */
typedef struct {
    uint32_t column;
    wn_identity identity; /* Having counted those that are known beforehand. */
    bool follows_rows;    /* There are more, one for each row. */
    uint32_t sequence;    /* Then: the column of the result that counts them. */
} wn_identity_use;

typedef enum { WN_COMMAND_INSERT, WN_COMMAND_UPDATE, WN_COMMAND_DELETE } wn_command;

/* One query, over the table as it was, gives a row for each row that is affected, in no order. Its columns are:
 *   - if it adds rows, every column of the table, of its type. Defaults are filled in and CHECK constraints enforced;
 *     but in place, only the assigned ones, in the table's order, and then the rest of their foreign keys;
 *   - if it removes rows, the bigint id of the row to remove. No id repeats; ON CONFLICT gives NULL for a new row;
 *   - those that wn_bind_checks and wn_identity_after need;
 *   - last, those of RETURNING.
 * The caller removes, then adds, which enforces NOT NULL and unique indexes, and then runs wn_bind_checks' queries. */
typedef struct {
    wn_command command;
    const wn_table *table;
    wn_query *query;
    bool adds_rows, removes_rows;
    bool is_in_place;         /* An UPDATE that assigns no column of a lookup index, the sort key or a partition key. */
    uint32_t row_id;          /* The index of that column in the result. */
    uint32_t returning_count; /* 0 without RETURNING. */
    WN_LIST(wn_identity_use) identities;
    const bool *may_differ;     /* For each column, whether SET assigns it. NULL without a SET list. */
    const uint32_t *new_values; /* In place: for each column that the result has, where. */
    const uint32_t *old_values; /* For each column that a foreign key refers to, where the result has it. */
    bool has_old_values;
    const wn_partition *partition; /* When the statement names one, and not the table. */
    bool is_copy;                  /* An INSERT that is spelled COPY, for the command tag. */
} wn_change;

/* An index, or the PRIMARY KEY or UNIQUE constraint that one enforces. */
typedef struct {
    wn_index_definition definition;
    bool is_named; /* Otherwise the name is PostgreSQL's first choice, such as "t_pkey", and may be taken already. */
    bool is_bloom;
} wn_key;

/* Whether a name to create is taken, or one to drop exists, is for the caller to find out. */
typedef struct {
    wn_table_definition definition; /* The columns of a primary key are NOT NULL. */
    WN_LIST(wn_key) keys;
    wn_query *query; /* For AS: gives the columns. NULL without it, and for WITH NO DATA. */
    bool or_replace, if_not_exists;
} wn_create_table;

typedef struct {
    wn_view view; /* Temporary also when it reads something that is. */
    bool or_replace;
} wn_create_view;

typedef struct {
    const wn_table *table;
    wn_key key;
    bool if_not_exists;
} wn_create_index;

typedef enum { WN_OBJECT_TABLE, WN_OBJECT_VIEW, WN_OBJECT_INDEX } wn_object_kind;

typedef struct {
    const char *name;
    int32_t position;
} wn_dropped_name;

typedef struct {
    wn_object_kind object;
    WN_LIST(wn_dropped_name) names;
    bool if_exists, cascade;
} wn_drop;

typedef struct {
    const wn_table *table;
    wn_column_list columns; /* For each field of a line, the table's column. */
    bool lists_columns;
    const char *path; /* Or a pattern. NULL for STDIN. */
    const struct wn_csv_options *options;
    bool needs_query;              /* Defaults or CHECK constraints apply, so rows go through wn_bind_copied_rows. */
    bool is_serial;                /* One of those calls a function that is not shippable, so one thread loads. */
    const wn_partition *partition; /* When the statement names one. Then it needs a query too. */
} wn_copy_from;

typedef struct {
    wn_query *query;
    const struct wn_export_options *options;
} wn_copy_to;

typedef struct {
    const char *name;  /* NULL for RESET ALL and SHOW ALL. */
    const char *value; /* NULL for RESET, SET ... TO DEFAULT and SHOW. */
    bool is_reset;     /* Spelled RESET, for the command tag. */
    int32_t position;  /* Of the value. */
} wn_set;

typedef enum { WN_EXPLAIN_TEXT, WN_EXPLAIN_JSON, WN_EXPLAIN_HTML } wn_explain_format;

typedef struct {
    const wn_statement *statement; /* A query, a change, or a CREATE TABLE with a query. */
    const char *sql;
    wn_explain_format format;
    bool analyze, verbose, llvm, assembly, costs, timing, summary, buffers;
    const struct wn_routines *routines; /* The user functions that it reaches, or NULL. */
} wn_explain;

typedef struct {
    const wn_table *table;
    const wn_partition *partition;
} wn_named_partition;

typedef struct {
    WN_LIST(const wn_table *) tables; /* Distinct, and with every table whose foreign keys refer to them. */
    WN_LIST(wn_named_partition) partitions;
    bool restarts_identity;
} wn_truncate;

/* Each step depends on the table that the earlier ones leave, so wn_bind_alteration binds them one by one. */
typedef struct {
    const char *name;
    const wn_table *table; /* NULL when IF EXISTS finds none. */
    struct wn_alteration_state *state;
} wn_alter_table;

typedef enum { WN_BEGIN, WN_START_TRANSACTION, WN_COMMIT, WN_ROLLBACK } wn_transaction_command;

/* Every isolation level is accepted: a writer fails unless its snapshot is the newest, which is serializable. */
typedef struct {
    wn_transaction_command command;
    bool is_read_only;
} wn_transaction_control;

struct wn_statement {
    wn_statement_kind kind;
    int32_t position; /* Of the name that it creates or writes to, or WN_NO_POSITION. */
    union {
        wn_query *query;
        wn_change change;
        wn_truncate truncate;
        wn_alter_table alter_table;
        wn_layout_change layout_change;
        wn_transaction_control transaction;
        wn_create_table create_table;
        wn_create_view create_view;
        wn_create_index create_index;
        wn_drop drop;
        const struct wn_function_change *function;
        wn_copy_from copy_from;
        wn_copy_to copy_to;
        wn_set set; /* And SHOW. */
        wn_explain explain;
    } as;
    bool reads_files; /* It holds them as they were when it was bound, so it serves one execution only. */
};

typedef struct {
    bool is_untyped; /* Text or NULL, which takes its type from its place, as a quoted literal does. */
    wn_type type;    /* Otherwise. */
    wn_datum datum;
    struct wn_deferred_parameter *deferred; /* In place of the datum: see planner/sql/expr/deferred.h. */
} wn_parameter;

/* There are parsed->parameter_count parameters, and they become constants. The statement is allocated in the arena,
 * and borrows from the parse tree, the catalog and the parameters' text. */
winnow_status wn_bind(wn_arena *arena, const wn_parsed *parsed, const wn_catalog *catalog,
                      const wn_parameter *parameters, const struct wn_file_access *files,
                      struct wn_function_host *functions, const wn_statement **statement, winnow_error *err);

/* The used_count of an identity column after the change, whose query gave `result`. */
uint64_t wn_identity_after(const wn_identity_use *use, const wn_relation *result);

/* An INSERT of rows that COPY has read: a vector for each of copy->columns. Identity values continue from the catalog's
 * counters, past those of the COPY's earlier rows. The rows must outlive the query's run. */
winnow_status wn_bind_copied_rows(wn_arena *arena, const wn_catalog *catalog, const wn_copy_from *copy,
                                  const wn_relation *rows, uint64_t earlier_rows, struct wn_function_host *functions,
                                  const wn_change **change, winnow_error *err);

typedef struct {
    const char *schema, *table; /* An empty schema is searched for. */
    const char *const *columns; /* NULL for all. */
    uint32_t column_count;
} wn_load_target;

/* For rows that come from the host: sets only what wn_bind_copied_rows reads, and needs_query. */
winnow_status wn_bind_load(wn_arena *arena, const wn_catalog *catalog, const wn_load_target *target, wn_copy_from *copy,
                           winnow_error *err);

typedef WN_LIST(wn_query *) wn_query_list;

/* Queries that give no rows, and fail (23503) if a change has broken a foreign key. The catalog holds the change, and
 * `result` is what its query gave. A NULL result checks all the table's rows, as after COPY: only change->table and
 * change->adds_rows are then read. There are no queries for a table that has no part in a foreign key. */
winnow_status wn_bind_checks(wn_arena *arena, const wn_catalog *catalog, const wn_change *change,
                             const wn_relation *result, wn_query_list *checks, winnow_error *err);
