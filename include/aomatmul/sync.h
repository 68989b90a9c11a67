/* A loop's stream "<name>_sync": its five semaphores, and the record of its latest frame.
 * docs/handshake.md describes the protocol. */
#ifndef AOMATMUL_SYNC_H
#define AOMATMUL_SYNC_H

#include <stdint.h>

/* The numbers of the semaphores. Nothing drains those that the daemon posts, so a client does. */
typedef enum aom_semptr {
    AOM_SEMPTR_START = 1,
    AOM_SEMPTR_TAKEN = 2,
    AOM_SEMPTR_MULTIPLIED = 3,
    AOM_SEMPTR_GATE = 4,
    AOM_SEMPTR_ENDED = 5,
} aom_semptr;

/* Later versions may add reasons. */
typedef enum aom_outcome {
    AOM_PUBLISHED = 0,
    AOM_TORN = 1, /* the input changed while it was being copied */
    AOM_INPUT_NOT_FINITE = 2,
    AOM_RESULT_NOT_FINITE = 3,
    AOM_GATE_TIMEOUT = 4,
    AOM_NO_STREAM = 5, /* the input or the output is absent, or was replaced */
    AOM_DEVICE_FAILED = 6,
    AOM_STOPPED = 7,  /* the daemon is stopping */
    AOM_OPEN = 8,     /* measured, but the loop is open */
    AOM_NO_FLUX = 9,  /* too dark to be normalised */
    AOM_TRIPPED = 10, /* its flux or its command's stroke has opened the loop */
    AOM_LATE = 11,    /* another rank has missed its deadline */
} aom_outcome;

/* Row 0 is the loop's. Row 1 + i is partition i's: the first three times are its own. */
typedef struct aom_sync_row {
    /* Nanoseconds of CLOCK_MONOTONIC at semptr1 to semptr5; 0 for an event that did not happen. */
    int64_t time[5];
    int64_t input_count; /* cnt0 */
    int64_t generation;  /* of the matrix */
    int64_t outcome;
} aom_sync_row;

#endif
