/* The progress of one job among the many of a file. */
#ifndef AOM_FRINGE_STRETCH_H
#define AOM_FRINGE_STRETCH_H

#include "recon/compute.h"

/* The job takes it from `done` to `done + share` of `total`. */
typedef struct aom_stretch {
    const char *stage;
    double done, share;
    size_t total;
} aom_stretch;

/* aom_compute_report, once `part` of the job's `whole` is done. */
static inline int aom_stretch_report(aom_compute *compute, const aom_stretch *stretch, double part,
                                     double whole, aom_error *error)
{
    double done = stretch->done + stretch->share * part / whole;
    return aom_compute_report(compute, stretch->stage, (size_t)done, stretch->total, error);
}

#endif
