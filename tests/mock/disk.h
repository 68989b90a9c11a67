/* What a test and libdisk share, in the file that $MOCK_DISK names. */
#ifndef TESTS_MOCK_DISK_H
#define TESTS_MOCK_DISK_H

#include <limits.h>
#include <stdatomic.h>

typedef enum disk_fault {
    DISK_SOUND,
    DISK_KILL,      /* SIGKILL before the call, or halfway through a write */
    DISK_HICCUP,    /* that one call gives ENOSPC */
    DISK_FULL,      /* from then on, those do that need a block */
    DISK_EXHAUSTED, /* from then on, all but removing do */
    DISK_SLOW,      /* from then on, calls last until the fault is taken away */
} disk_fault;

typedef struct disk_plan {
    char folder[2][PATH_MAX]; /* only calls that change something under these count; "" is none */
    _Atomic disk_fault fault;
    atomic_int spared; /* calls that pass before the fault; below 0 once it has struck */
} disk_plan;

#endif
