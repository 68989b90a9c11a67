/* The covariances of a telescope's slopes, with each other and with its targets' phase. */
#ifndef AOM_RECON_OPTICS_STATISTICS_H
#define AOM_RECON_OPTICS_STATISTICS_H

#include "recon/optics/sheet.h"

typedef struct aom_statistics_request {
    bool slopes;               /* with each other */
    int first_target, targets; /* whose phase is wanted */
    bool four_dimensional, errors;
    double tolerance; /* settled */
    uint64_t seed;
    double doubles, host_bytes; /* the rest of the job, for aom_algebra_require */
} aom_statistics_request;

typedef struct aom_statistics {
    const aom_optics *optics;
    int first_target;
    size_t slope_sheets, count;
    aom_sheet *sheets;
    aom_effort effort;
} aom_statistics;

/* `optics` must outlive it. Close it even if this fails. */
int aom_statistics_open(aom_statistics *statistics, aom_compute *compute, const aom_optics *optics,
                        const aom_statistics_request *request, aom_error *error);
void aom_statistics_close(aom_statistics *statistics);

/* These give values, or with `errors` their errors. */
double aom_statistics_slopes(const aom_statistics *statistics, const aom_site *a, const aom_site *b,
                             bool errors);
/* An image on the phase's grid, piston included. Only its valid points mean anything. */
void aom_statistics_phase(const aom_statistics *statistics, const aom_site *slope, int target,
                          bool errors, double *image);

#endif
