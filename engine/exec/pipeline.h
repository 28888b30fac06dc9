/* A source of morsels, and the program that each of their batches goes through. */
#pragma once

#include "engine/exec/executor.h"
#include "engine/exec/worker_arenas.h"

#include "core/program/machine.h"

typedef struct {
    /* Optional. Runs when the program is complete, and may set the morsel count. */
    winnow_status (*start)(wn_pipeline *pipeline, winnow_error *err);
    /* Runs the machine on each batch of its morsel, until it is stopping. */
    winnow_status (*run_morsel)(wn_pipeline *pipeline, wn_machine *machine, winnow_error *err);
    /* Optional. Runs after the last morsel, on one thread, and may make more batches. */
    winnow_status (*end)(wn_pipeline *pipeline, winnow_error *err);
    /* Optional. Runs on one thread when the morsels have run out, and may raise their count. */
    winnow_status (*refill)(wn_pipeline *pipeline);
} wn_source;

/* Alone on its cache line. */
typedef struct {
    _Alignas(64) uint64_t value;
} wn_worker_counter;

typedef struct {
    const wn_plan *node;
    wn_worker_counter *rows;
} wn_row_count;

struct wn_pipeline {
    wn_executor *executor;
    wn_builder *builder;
    wn_arena *arena; /* For the run alone. */
    wn_worker_arenas *worker_arenas;
    const wn_source *source;
    void *source_state;
    uint64_t morsel_count;
    uint64_t source_rows; /* For progress; 0 when they are not known. */

    /* Facts about the rows that reach the end of the program so far. */
    uint64_t most_rows;
    struct wn_table_scan *scan; /* Set when the source is one. */
    bool keeps_order;           /* Within a morsel they are in the source's order. */
    bool is_sorted;             /* That order is a sort's. */

    bool has_costly_rows; /* So morsels should be small. */
    bool
        is_serial; /* It runs on one worker: for a sink that wants morsels in order, or a call that is not shippable. */

    wn_loop_list loops;
    wn_machine **machines;
    WN_LIST(const wn_plan *) nodes;
    WN_LIST(wn_row_count) row_counts;
    bool uses_jit, was_cached;
    int64_t started_at;
    atomic_uint_fast64_t next_morsel;
    atomic_bool stopping; /* No more morsels are to start. */
    atomic_bool pausing;  /* ... until the next wn_pipeline_advance. */
    WN_LIST(wn_arena *) held;
    atomic_uint morsels_run, morsels_compiled;
    uint32_t morsels_sampled; /* For the forecast of what compiling would save. */
};

winnow_status wn_pipeline_create(wn_executor *executor, const wn_source *source, void *source_state,
                                 uint64_t source_rows, wn_pipeline **pipeline);

/* A builder for a program of the source's own. The pipeline compiles its loops with the others. */
winnow_status wn_pipeline_new_builder(const wn_pipeline *pipeline, wn_builder **builder);
winnow_status wn_pipeline_finish_builder(wn_pipeline *pipeline, wn_builder *builder, wn_register_list results);

/* Records that the node's rows are now those of the program's active mask. */
winnow_status wn_pipeline_note_node(wn_pipeline *pipeline, const wn_plan *node);

/* Keeps the rows of the mask. They are moved together afterwards, unless nearly all are expected to pass. */
void wn_pipeline_filter(wn_pipeline *pipeline, wn_register mask, double rows_in, double rows_out);

/* Emits a step that sets a state register for each batch, after `after` is written if that is given. */
wn_register wn_pipeline_bind_state(wn_pipeline *pipeline, wn_batch_function *bind, const void *context,
                                   wn_register after);

/* Runs every morsel on all workers. `sink` names what the rows go into, for the profile. */
winnow_status wn_pipeline_run(wn_pipeline *pipeline, const char *sink);

/* Has the pipeline reset an arena when it ends: one that holds rows or an index which only this pipeline reads. */
winnow_status wn_pipeline_hold(wn_pipeline *pipeline, wn_arena *arena);

/* The parts of a run, for a sink that pauses it or for a pipeline whose morsels are run by another's source. */
winnow_status wn_pipeline_start(wn_pipeline *pipeline);
winnow_status wn_pipeline_advance(wn_pipeline *pipeline, bool *is_done);
winnow_status wn_pipeline_run_morsel(wn_pipeline *pipeline, uint32_t worker, uint64_t morsel, winnow_error *err);
winnow_status wn_pipeline_end(wn_pipeline *pipeline, const char *sink);

winnow_status wn_pipeline_machine(wn_pipeline *pipeline, uint32_t worker, wn_machine **machine, winnow_error *err);

/* Runs the machine on rows [first, end) of the source. `first` is a multiple of 16. */
winnow_status wn_run_consecutive(wn_machine *machine, uint32_t first, uint32_t end, winnow_error *err);
