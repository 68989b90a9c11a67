/* The seam between the library and its MPI module: what is used of MPI, and nothing of ours.
 * No call but `start` and `finish` waits, since MPI would spin. Any thread may make the others. */
#ifndef AOM_ENGINE_MPI_TRANSPORT_H
#define AOM_ENGINE_MPI_TRANSPORT_H

#include <stdbool.h>
#include <stddef.h>

#include <aomatmul/error.h>

/* A communicator of our own, so that a program's other messages never meet ours. */
typedef struct aom_world aom_world;
/* A request. One thread at a time. */
typedef struct aom_post aom_post;

/* MPI promises no more. */
#define AOM_MOST_TAG 32767

typedef struct aom_route {
    int peer, tag;
    bool outgoing;
} aom_route;

typedef struct aom_transport {
    const char *version;
    /* Initialises MPI unless the program has. `finish` finalises it only if this did. */
    int (*start)(aom_world **, int *rank, int *count, aom_error *);
    void (*finish)(aom_world *);

    /* A persistent request, for messages of at most, or if outgoing exactly, so many bytes. */
    int (*plan)(aom_world *, aom_route, void *buffer, size_t bytes, aom_post **, aom_error *);
    int (*launch)(aom_post *, aom_error *);
    /* Starts giving every rank all of `buffer`, of which rank r has bytes bounds[r] to
     * bounds[r + 1]. Every rank must ask, in the same order. */
    int (*gather)(aom_world *, void *buffer, const size_t *bounds, aom_post **, aom_error *);
    /* One that is not under way is done. This is also what moves all messages on. */
    int (*test)(aom_post *, bool *done, aom_error *);
    /* Withdraws a receive. Anything else that is under way still needs its buffer. */
    void (*drop)(aom_post *);
} aom_transport;

#define AOM_MPI_SYMBOL "aom_mpi"

#endif
