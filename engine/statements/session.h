/* What a connection's statements run against. */
#pragma once

#include "core/evaluate.h"
#include "engine/execute.h"
#include "engine/statements/outcome.h"
#include "planner/sql/statement.h"
#include "storage/transaction.h"

/* From BEGIN to COMMIT or ROLLBACK. All zeros outside. */
typedef struct {
    bool is_open, is_read_only, has_failed;
    int64_t start_time;
    wn_arena *arena;             /* Holds the transaction. */
    wn_transaction *transaction; /* NULL until a statement reads or writes, and after a failure. */
} wn_block_state;

typedef struct {
    /* Shared with the database's other connections. */
    wn_memory *memory;
    wn_memory *planning_memory; /* Counted apart, so that SET still works when data fills the limit. */
    wn_scheduler *scheduler;
    wn_jit *jit;
    size_t default_memory_limit;

    wn_stores stores; /* The temporary one is opened on first need. */
    wn_block_state block;
    wn_settings settings;
    uint32_t lock_timeout_ms, statement_timeout_ms;    /* 0 for no limit. */
    const struct wn_native_function *native_functions; /* The newest. */
    wn_arena *function_arena;
    winnow_notice_handler notice_handler;
    void *notice_context;
    winnow_copy_streams copy_streams;
    struct wn_prepared *prepared; /* By PREPARE. */
    uint64_t plan_count;          /* How often the optimizer has run. */
} wn_session;

/* One execution of one statement. The outcome lives as long as the arena. */
typedef struct {
    wn_session *session;
    wn_arena *plan_arena; /* Of planning memory. */
    int64_t statement_time;
    int64_t started_nanoseconds;
    wn_transaction *transaction; /* Set while a statement writes, or reads inside a block. */
    wn_profile *profile;         /* Set under EXPLAIN. */
    int64_t planned_nanoseconds;
    wn_outcome outcome;
} wn_run;

static inline wn_workers wn_run_workers(const wn_run *run) {
    return (wn_workers){run->session->scheduler, run->session->settings.threads};
}

__attribute__((format(printf, 2, 3))) void wn_run_notice(const wn_run *run, const char *format, ...);
__attribute__((format(printf, 2, 3))) void wn_run_set_tag(wn_run *run, const char *format, ...);

/* Makes the outcome a table of text, given row by row. The cells are borrowed. */
winnow_status wn_run_return_text(wn_run *run, const char *const *column_names, uint32_t column_count,
                                 const char *const *cells, uint32_t row_count, winnow_error *err);

/* Gives the outcome the last `column_count` columns of a query's result. Its rows are for the caller to set. */
winnow_status wn_run_return_columns(wn_run *run, const wn_query *query, uint32_t column_count, winnow_error *err);

/* An arena that counts against memory_limit, and is released with the plan arena, ahead of the snapshot. */
winnow_status wn_run_create_data_arena(const wn_run *run, wn_arena **arena, winnow_error *err);

/* For expressions that are evaluated outside a plan. */
wn_evaluation wn_run_evaluation(const wn_run *run, wn_arena *arena);

/* Does nothing for a query that is optimized already. */
winnow_status wn_run_optimize(wn_run *run, wn_query *query, winnow_error *err);

/* These optimize the query and execute it. */
winnow_status wn_run_query(wn_run *run, wn_query *query, wn_relation *rows, winnow_error *err);
winnow_status wn_run_query_streamed(wn_run *run, wn_query *query, wn_result_stream **stream, winnow_error *err);
