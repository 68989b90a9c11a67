/* Makes a matrix on the host's threads, a column at a time, with progress. */
#ifndef AOM_RECON_OPTICS_SWEEP_H
#define AOM_RECON_OPTICS_SWEEP_H

#include "recon/dense.h"

typedef struct aom_sweep {
    aom_compute *compute;
    const char *stage;
    /* `column` comes as zeros. `scratch` is the thread's own, and aligned to a cache line. */
    void (*make)(const void *context, size_t index, double *column, double *scratch);
    const void *context;
    size_t rows; /* may be 0, where `make` stores its results itself */
    size_t columns;
    size_t scratch; /* doubles */
} aom_sweep;

/* What a sweep takes beside its result. */
double aom_sweep_bytes(const aom_compute *compute, size_t rows, size_t scratch);
/* `matrix` gets one column after another; it may be NULL if there are no rows. */
int aom_sweep_to_host(const aom_sweep *sweep, double *matrix, aom_error *error);
/* Into a new matrix, which is never whole on the host. Fails if the algebra has. */
int aom_sweep_to_device(const aom_sweep *sweep, aom_algebra *algebra, aom_dense *matrix,
                        aom_error *error);

#endif
