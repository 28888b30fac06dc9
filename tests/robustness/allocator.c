/* An arena seldom asks for more memory, so it is each request to an arena that fails. */
#include "tests/robustness/allocator.h"

#include "bench/support/status.h"
#include "core/arena.h"
#include "core/memory_pressure.h"

#include <pthread.h>
#include <stdatomic.h>

enum { SEEN_CAPACITY = 1 << 20 };

static atomic_bool is_armed;
static struct {
    pthread_mutex_t lock;
    sweep_detail detail;
    uint64_t turns_left;
    bool stays_empty;
    const void *refused;
    uint64_t seen[SEEN_CAPACITY];
} sweep;

void allocator_arm(sweep_detail detail, uint64_t turn, bool stays_empty) {
    sweep.detail = detail;
    sweep.turns_left = turn;
    sweep.stays_empty = stays_empty;
    sweep.refused = NULL;
    is_armed = true;
}

const void *allocator_disarm(void) {
    is_armed = false;
    return sweep.refused;
}

static bool is_new(uint64_t key) {
    size_t slot = (key * 0x9e3779b97f4a7c15 >> 32) % SEEN_CAPACITY;
    while (sweep.seen[slot] && sweep.seen[slot] != key) slot = (slot + 1) % SEEN_CAPACITY;
    const bool was_free = !sweep.seen[slot];
    sweep.seen[slot] = key;
    return was_free;
}

static bool has_turn(const void *caller) {
    switch (sweep.detail) {
    case AT_EACH_CALLER: return is_new((uintptr_t)caller);
    case AT_EACH_PATH: return is_new((uintptr_t)caller ^ (uintptr_t)__builtin_frame_address(0) << 40);
    case AT_EACH_ALLOCATION: return sweep.turns_left-- == 0;
    }
    WN_UNREACHABLE();
}

static bool refuses(const void *caller) {
    if (!is_armed) return false;
    pthread_mutex_lock(&sweep.lock);
    const bool fails = sweep.refused ? sweep.stays_empty : has_turn(caller);
    if (fails && !sweep.refused) sweep.refused = caller;
    pthread_mutex_unlock(&sweep.lock);
    return fails;
}

/* NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the linker chooses the names. */
#define WRAP(name, type, failure, parameters, ...)                                          \
    __typeof__(name) __real_##name, __wrap_##name;                                          \
    type __wrap_##name parameters {                                                         \
        return refuses(__builtin_return_address(0)) ? failure : __real_##name(__VA_ARGS__); \
    }

WRAP(wn_arena_alloc, void *, NULL, (wn_arena * arena, size_t count, size_t bytes), arena, count, bytes)
WRAP(wn_arena_alloc_raw, void *, NULL, (wn_arena * arena, size_t count, size_t bytes), arena, count, bytes)
WRAP(wn_arena_alloc_bytes, char *, NULL, (wn_arena * arena, size_t bytes), arena, bytes)
WRAP(wn_arena_copy_string, char *, NULL, (wn_arena * arena, const char *data, size_t size), arena, data, size)
WRAP(wn_list_grow, void *, NULL, (wn_arena * arena, const void *items, uint32_t *capacity, size_t bytes), arena, items,
     capacity, bytes)
WRAP(wn_arena_create, winnow_status, wn_fail_memory(err), (wn_memory * memory, wn_arena **arena, winnow_error *err),
     memory, arena, err)
WRAP(wn_arena_create_child, winnow_status, wn_fail_memory(err),
     (wn_arena * parent, wn_arena **child, winnow_error *err), parent, child, err)
WRAP(wn_arena_create_child_in, winnow_status, wn_fail_memory(err),
     (wn_arena * parent, wn_memory *memory, wn_arena **child, winnow_error *err), parent, memory, child, err)
WRAP(wn_arena_adopt, winnow_status, (release(resource), wn_fail_memory(err)),
     (wn_arena * arena, void *resource, void (*release)(void *), winnow_error *err), arena, resource, release, err)
WRAP(wn_arena_adopt_child, winnow_status, (wn_arena_destroy(child), wn_fail_memory(err)),
     (wn_arena * parent, wn_arena *child, winnow_error *err), parent, child, err)
WRAP(wn_memory_acquire, void *, NULL, (wn_memory * memory, size_t *bytes), memory, bytes)
WRAP(wn_memory_acquire_spare, void *, NULL, (wn_memory * memory, size_t *bytes), memory, bytes)
WRAP(wn_memory_charge, bool, false, (wn_memory * memory, size_t bytes), memory, bytes)

__typeof__(wn_arena_printf) __wrap_wn_arena_printf;
char *__wrap_wn_arena_printf(wn_arena *arena, const char *format, ...) {
    if (refuses(__builtin_return_address(0))) return NULL;
    BENCH_LOCAL_BUFFER(text);
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&text, format, arguments);
    va_end(arguments);
    return __real_wn_arena_copy_string(arena, text.data, text.size);
}
/* NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses) */
