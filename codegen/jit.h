/* A database's code cache, and the thread that fills it. Thread-safe. LLVM is not touched until something is compiled.
 * Code is kept by the shape of a loop, so it serves any query, constants and tables that give that shape.
 * A loop that cannot be compiled, or does not fit the cache, just stays vectorized. */
#pragma once

#include "core/program/program.h"

typedef struct wn_jit wn_jit;
typedef WN_LIST(wn_loop *) wn_loop_list;

/* The cache counts against the memory's limit. */
winnow_status wn_jit_create(wn_memory *memory, wn_jit **jit, winnow_error *err);
void wn_jit_destroy(wn_jit *jit);

/* Points each loop at its place in the cache, which lasts as long as the arena. Returns whether all have their code
 * already. */
bool wn_jit_attach(wn_jit *jit, wn_arena *arena, wn_isa isa, wn_loop_list loops);

/* The rest take attached loops. */

/* Returns when they are compiled. */
void wn_jit_compile(wn_jit *jit, wn_loop_list loops);

/* Compiles in the background those whose shapes have earned it, above all in queries before this one. */
void wn_jit_compile_recurring(wn_jit *jit, wn_loop_list loops, int64_t query_start);

/* The same for those that would repay it in the rows still to come, which are `scale` times the sampled ones. */
void wn_jit_forecast(wn_jit *jit, wn_loop_list loops, double scale);

/* Credits their shapes with `scale` times the sampled rows. */
void wn_jit_charge(wn_jit *jit, wn_loop_list loops, double scale);

/* The moments are by wn_clock_nanoseconds. All is 0 while no loop has been compiled. */
typedef struct {
    int64_t nanoseconds, started_at, ended_at;
} wn_compile_time;

/* Of the shapes that were not ready at `since`, each counted once. */
wn_compile_time wn_jit_compile_time(wn_jit *jit, wn_loop_list loops, int64_t since);

/* The optimized IR and the assembly of the loops, which need not be attached. */
winnow_status wn_jit_describe(wn_arena *arena, wn_isa isa, wn_loop_list loops, const char **llvm_ir,
                              const char **assembly, winnow_error *err);
