/* Counts what some threads of a child process ask of the kernel and, if libspy is preloaded, of the
 * allocator. A thread stands still at each such call until tracer_poll has seen it. Nothing here
 * fails a test, since the child cannot be stopped until tracer_detach. */
#ifndef TESTS_SUPPORT_TRACER_H
#define TESTS_SUPPORT_TRACER_H

#include <stddef.h>
#include <sys/types.h>

#define TRACER_THREADS 8

typedef struct tracer {
    size_t count;
    pid_t thread[TRACER_THREADS]; /* 0 once it has ended */
} tracer;

typedef struct trace {
    unsigned allocations, wakes, sleeps;
    unsigned clock_reads; /* where the host's clock cannot be read without the kernel */
    unsigned others;
    long other; /* the number of the last of those */
} trace;

/* Adds the threads that have this name. `self` starts as zeros. Returns 0 or an errno value. */
int tracer_attach(tracer *self, pid_t process, const char *name);
/* Adds to `seen`, and never waits. */
void tracer_poll(tracer *self, trace *seen);
void tracer_detach(tracer *self);

#endif
