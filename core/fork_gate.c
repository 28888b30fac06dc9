/* Threads inside share a lock that fork takes alone. A waiting fork goes ahead of threads that come later. */
#include "core/fork_gate.h"

#include <pthread.h>

static pthread_rwlock_t gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static unsigned depth;

static void close_gate(void) { pthread_rwlock_wrlock(&gate); }

/* The child's thread has a new id, so it does not own the lock. */
static void replace_gate(void) {
    if (__has_feature(thread_sanitizer)) wn_fork_gate_leave(); /* It does not see the assignment. */
    gate = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    depth++;
}

/* At load, because a handler that is added during a fork does not run for it. */
__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(close_gate, wn_fork_gate_leave, replace_gate);
}

void wn_fork_gate_enter(void) { pthread_rwlock_rdlock(&gate); }
void wn_fork_gate_leave(void) { pthread_rwlock_unlock(&gate); }
unsigned wn_fork_depth(void) { return depth; }
