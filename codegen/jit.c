/* The cache is a generation: a hash table of entries that are never removed, so running loops hold plain pointers into
 * it. One that outgrows its budget is retired whole, and freed with its code when the last pipeline lets go of it.
 * Shapes that are still in use earn their code again in the next. */
#include "codegen/jit.h"

#include "codegen/compiler.h"
#include "core/clock.h"
#include "core/fork_gate.h"
#include "core/interrupt.h"
#include "core/memory_pressure.h"
#include "core/order.h"
#include "core/thread.h"

#include <stdlib.h>

enum { BUCKET_COUNT = 1024, MOST_LOOPS_AT_ONCE = 16 };

/* LLVM allocates for itself, so what it takes is estimated: to work at all, and to keep one loop. */
enum { COMPILER_BYTES = 8 << 20, LOOP_BYTES = 16 << 10 };
enum { MOST_GENERATION_BYTES = 48 << 20, GENERATION_SHARE_OF_LIMIT = 8 };

/* Work is rows times kernels, and compiling saves about 0.05 ns of each. A loop takes 10 ms or more to compile, which
 * the workers lose when every core is busy. So it is compiled once that much is at stake, or when it comes up again and
 * has a millisecond to gain. */
static const double repaying_work = 250e6;
static const double recurring_work = 12e6;

enum { SECOND = 1000000000, INTERRUPT_CHECK_NANOSECONDS = 10000000 };

typedef enum { ENTRY_IDLE, ENTRY_QUEUED, ENTRY_DONE } entry_state;

typedef struct generation generation;

typedef struct entry {
    _Atomic(wn_compiled_loop *) code; /* First, so that a loop's pointer to it points to the entry. */
    struct entry *next_in_bucket, *next_in_queue;
    generation *owner;
    entry_state state;
    double work;
    int64_t recurs_after; /* When a pipeline first gave it enough work to be worth it, or 0. */
    wn_compile_time compile_time;
    wn_isa isa;
    wn_loop_shape shape;
} entry;

struct generation {
    wn_jit *jit;
    uint32_t references; /* By the cache while it is current, by pipelines, and by queued entries. */
    size_t charged_bytes;
    bool is_full, has_compiled;
    wn_compiler *compiler; /* Only the compiling thread uses it. */
    entry *buckets[BUCKET_COUNT];
};

struct wn_jit {
    wn_reclaimer reclaimer;
    wn_memory *memory;
    pthread_mutex_t lock; /* Guards the rest, and all generations. */
    pthread_cond_t changed;
    pthread_t thread;
    bool has_thread, stopping;
    entry *queue;
    generation *current;
};

static entry *entry_of(const wn_loop *loop) { return (entry *)loop->code; }

static size_t budget(const wn_jit *jit) {
    return WN_MIN(wn_memory_limit(jit->memory) / GENERATION_SHARE_OF_LIMIT, MOST_GENERATION_BYTES);
}

static bool charge(generation *charged, size_t size_bytes) {
    charged->is_full = charged->charged_bytes + size_bytes > budget(charged->jit);
    if (charged->is_full || !wn_memory_charge(charged->jit->memory, size_bytes)) return false;
    charged->charged_bytes += size_bytes;
    return true;
}

static void let_go(generation *released) {
    if (!released || --released->references) return;
    wn_fork_gate_enter();
    wn_compiler_destroy(released->compiler);
    wn_fork_gate_leave();
    for (uint32_t bucket = 0; bucket < BUCKET_COUNT; bucket++) {
        while (released->buckets[bucket]) {
            entry *freed = released->buckets[bucket];
            released->buckets[bucket] = freed->next_in_bucket;
            free(freed);
        }
    }
    wn_memory_discharge(released->jit->memory, released->charged_bytes);
    free(released);
}

static void retire(wn_jit *jit) {
    let_go(jit->current);
    jit->current = NULL;
}

/* Code is dear to make, so it gives way only when the limit has been lowered under it. */
static void reclaim(wn_reclaimer *reclaimer, size_t size_bytes) {
    (void)size_bytes;
    wn_jit *jit = (wn_jit *)reclaimer;
    pthread_mutex_lock(&jit->lock);
    if (jit->current && jit->current->charged_bytes > budget(jit)) retire(jit);
    pthread_mutex_unlock(&jit->lock);
}

static entry *find_entry(generation *cache, wn_isa isa, const wn_loop_shape *shape) {
    const wn_text kernels = {(const char *)shape->kernels, shape->kernel_count * sizeof *shape->kernels};
    entry **link = &cache->buckets[wn_hash_text(kernels) % BUCKET_COUNT];
    while (*link && ((*link)->isa != isa || memcmp(&(*link)->shape, shape, sizeof *shape) != 0))
        link = &(*link)->next_in_bucket;
    if (*link || !charge(cache, sizeof **link)) return *link;
    *link = calloc(1, sizeof **link);
    if (!*link) return NULL;
    (*link)->owner = cache;
    (*link)->isa = isa;
    (*link)->shape = *shape;
    return *link;
}

/* NULL when the limit leaves LLVM no room. */
static generation *borrow_generation(wn_jit *jit) {
    pthread_mutex_lock(&jit->lock);
    if (jit->current && jit->current->is_full) retire(jit);
    if (!jit->current && budget(jit) >= COMPILER_BYTES + COMPILER_BYTES / 4) {
        jit->current = calloc(1, sizeof *jit->current);
        if (jit->current) *jit->current = (generation){jit, .references = 1};
    }
    generation *borrowed = jit->current;
    if (borrowed) borrowed->references++;
    pthread_mutex_unlock(&jit->lock);
    return borrowed;
}

static void return_generation(void *borrowed) {
    wn_jit *jit = ((generation *)borrowed)->jit;
    pthread_mutex_lock(&jit->lock);
    let_go(borrowed);
    pthread_mutex_unlock(&jit->lock);
}

bool wn_jit_attach(wn_jit *jit, wn_arena *arena, wn_isa isa, wn_loop_list loops) {
    winnow_error ignored;
    generation *cache = borrow_generation(jit);
    if (!cache || wn_arena_adopt(arena, cache, return_generation, &ignored) != WINNOW_OK) return false;
    bool all_compiled = true;
    pthread_mutex_lock(&jit->lock);
    WN_EACH(loop, loops) {
        entry *found = find_entry(cache, isa, &(*loop)->shape);
        (*loop)->code = found ? &found->code : NULL;
        all_compiled &= found && found->code;
    }
    pthread_mutex_unlock(&jit->lock);
    return all_compiled;
}

/* Loops are compiled several to a module, which shares the fixed costs. The lock is released meanwhile. */
static void compile_next(wn_jit *jit) {
    entry *entries[MOST_LOOPS_AT_ONCE];
    const wn_loop_shape *shapes[MOST_LOOPS_AT_ONCE];
    wn_compiled_loop *code[MOST_LOOPS_AT_ONCE] = {0};
    const wn_isa isa = jit->queue->isa;
    generation *owner = jit->queue->owner;
    uint32_t count = 0;
    for (; jit->queue && jit->queue->isa == isa && jit->queue->owner == owner && count < MOST_LOOPS_AT_ONCE;
         jit->queue = jit->queue->next_in_queue) {
        entries[count] = jit->queue;
        shapes[count++] = &jit->queue->shape;
    }
    pthread_mutex_unlock(&jit->lock);
    const int64_t start = wn_clock_nanoseconds();
    wn_fork_gate_enter();
    if (!owner->compiler) owner->compiler = wn_compiler_create();
    if (owner->compiler) wn_compiler_compile(owner->compiler, isa, shapes, count, code);
    wn_fork_gate_leave();
    const int64_t elapsed = wn_clock_nanoseconds() - start;
    pthread_mutex_lock(&jit->lock);
    for (uint32_t i = 0; i < count; i++) {
        entries[i]->code = code[i];
        entries[i]->compile_time = (wn_compile_time){elapsed / count, start, start + elapsed};
        entries[i]->state = ENTRY_DONE;
    }
    owner->references -= count - 1;
    let_go(owner);
    pthread_cond_broadcast(&jit->changed);
}

static void *serve(void *argument) {
    wn_jit *jit = argument;
    pthread_mutex_lock(&jit->lock);
    while (!jit->stopping) {
        if (jit->queue) compile_next(jit);
        else pthread_cond_wait(&jit->changed, &jit->lock);
    }
    pthread_mutex_unlock(&jit->lock);
    return NULL;
}

static void enqueue(wn_jit *jit, entry *queued) {
    if (!queued || queued->state != ENTRY_IDLE) return;
    if (!jit->has_thread) jit->has_thread = wn_thread_start(&jit->thread, serve, jit);
    generation *owner = queued->owner;
    if (!jit->has_thread || !charge(owner, owner->has_compiled ? LOOP_BYTES : LOOP_BYTES + COMPILER_BYTES)) return;
    owner->has_compiled = true;
    owner->references++;
    queued->state = ENTRY_QUEUED;
    queued->next_in_queue = jit->queue;
    jit->queue = queued;
    pthread_cond_broadcast(&jit->changed);
}

void wn_jit_compile(wn_jit *jit, wn_loop_list loops) {
    pthread_mutex_lock(&jit->lock);
    WN_EACH(loop, loops) enqueue(jit, entry_of(*loop));
    WN_EACH(loop, loops) {
        const entry *awaited = entry_of(*loop);
        while (awaited && awaited->state == ENTRY_QUEUED && wn_check_interrupt(&(winnow_error){0}) == WINNOW_OK) {
            const int64_t until = wn_clock_nanoseconds() + INTERRUPT_CHECK_NANOSECONDS;
            pthread_cond_clockwait(&jit->changed, &jit->lock, CLOCK_MONOTONIC,
                                   &(struct timespec){until / SECOND, until % SECOND});
        }
    }
    pthread_mutex_unlock(&jit->lock);
}

void wn_jit_compile_recurring(wn_jit *jit, wn_loop_list loops, int64_t query_start) {
    pthread_mutex_lock(&jit->lock);
    WN_EACH(loop, loops) {
        entry *known = entry_of(*loop);
        if (known && (known->work >= repaying_work || (known->recurs_after && known->recurs_after < query_start)))
            enqueue(jit, known);
    }
    pthread_mutex_unlock(&jit->lock);
}

static double work_of(const wn_loop *loop, double scale) {
    return (double)loop->sampled_rows * loop->shape.kernel_count * scale;
}

void wn_jit_forecast(wn_jit *jit, wn_loop_list loops, double scale) {
    pthread_mutex_lock(&jit->lock);
    WN_EACH(loop, loops) {
        if (work_of(*loop, scale) >= repaying_work) enqueue(jit, entry_of(*loop));
    }
    pthread_mutex_unlock(&jit->lock);
}

void wn_jit_charge(wn_jit *jit, wn_loop_list loops, double scale) {
    const int64_t now = wn_clock_nanoseconds();
    /* Loops just under the mark go along with one above it, or each would cross it in a different query. */
    double enough_work = recurring_work;
    WN_EACH(loop, loops) {
        if (work_of(*loop, scale) >= recurring_work) enough_work = recurring_work / 2;
    }
    pthread_mutex_lock(&jit->lock);
    WN_EACH(loop, loops) {
        entry *charged = entry_of(*loop);
        if (!charged) continue;
        const double work = work_of(*loop, scale);
        if (work >= enough_work && !charged->recurs_after) charged->recurs_after = now;
        charged->work += work;
    }
    pthread_mutex_unlock(&jit->lock);
}

wn_compile_time wn_jit_compile_time(wn_jit *jit, wn_loop_list loops, int64_t since) {
    wn_compile_time total = {0};
    pthread_mutex_lock(&jit->lock);
    WN_EACH(loop, loops) {
        bool counts = entry_of(*loop) && entry_of(*loop)->compile_time.ended_at >= since;
        for (uint32_t i = 0; counts && &loops.items[i] != loop; i++)
            counts = entry_of(loops.items[i]) != entry_of(*loop);
        if (!counts) continue;
        const wn_compile_time own = entry_of(*loop)->compile_time;
        total.nanoseconds += own.nanoseconds;
        total.started_at = total.started_at ? WN_MIN(total.started_at, own.started_at) : own.started_at;
        total.ended_at = WN_MAX(total.ended_at, own.ended_at);
    }
    pthread_mutex_unlock(&jit->lock);
    return total;
}

winnow_status wn_jit_describe(wn_arena *arena, wn_isa isa, wn_loop_list loops, const char **llvm_ir,
                              const char **assembly, winnow_error *err) {
    const wn_loop_shape **shapes;
    WN_NEW(shapes, loops.count, arena, err);
    for (uint32_t i = 0; i < loops.count; i++) shapes[i] = &loops.items[i]->shape;
    wn_fork_gate_enter();
    const winnow_status status = wn_compiler_describe(arena, isa, shapes, loops.count, llvm_ir, assembly, err);
    wn_fork_gate_leave();
    return status;
}

winnow_status wn_jit_create(wn_memory *memory, wn_jit **jit, winnow_error *err) {
    WN_TRY_ALLOC(*jit, calloc(1, sizeof **jit), err);
    pthread_mutex_init(&(*jit)->lock, NULL);
    pthread_cond_init(&(*jit)->changed, NULL);
    (*jit)->memory = memory;
    (*jit)->reclaimer.reclaim = reclaim;
    wn_memory_add_reclaimer(memory, &(*jit)->reclaimer);
    return WINNOW_OK;
}

void wn_jit_destroy(wn_jit *jit) {
    if (!jit) return;
    pthread_mutex_lock(&jit->lock);
    jit->stopping = true;
    pthread_cond_broadcast(&jit->changed);
    pthread_mutex_unlock(&jit->lock);
    if (jit->has_thread) pthread_join(jit->thread, NULL);
    wn_memory_remove_reclaimer(jit->memory, &jit->reclaimer);
    while (jit->queue) {
        generation *owner = jit->queue->owner;
        jit->queue = jit->queue->next_in_queue;
        let_go(owner);
    }
    retire(jit);
    pthread_cond_destroy(&jit->changed);
    pthread_mutex_destroy(&jit->lock);
    free(jit);
}
