/* One inversion, and its steps.
 *
 * The unknowns are the live actuators or the modes of each mirror, end to end. Filtering narrows
 * them to the coordinates of a subspace, in which the methods solve (At A + P) X = At. */
#ifndef AOM_RECON_INVERT_JOB_H
#define AOM_RECON_INVERT_JOB_H

#include "recon/dense.h"
#include "recon/invert/patterns.h"

#define AOM_INVERT_MOST_BATCH 256

typedef struct aom_invert_part {
    const aom_invert_mirror *given;
    aom_patterns response, basis, avoid;
    bool poked_modes;
    size_t actuators, first_actuator; /* its rows of the result */
    size_t first_unknown;
    aom_picks seen;     /* the response's patterns that are used */
    aom_picks moved;    /* actuators */
    aom_picks unknowns; /* of the modes, or without a basis of the actuators */
    double strength;    /* the largest norm of a pattern of the response */
    double reach;       /* the same of the basis; 1 without one */
    aom_dense shapes;   /* the basis: moved x unknowns */
} aom_invert_part;

typedef struct aom_invert_job {
    aom_compute *compute;
    aom_party *party; /* NULL unless ranks share the method */
    const aom_invert_problem *problem;
    aom_invert_options options;
    aom_inversion *result;

    aom_invert_part parts[AOM_INVERT_MOST_MIRRORS];
    size_t part_count;
    aom_patterns filter, start;
    aom_side sensor;
    aom_picks slopes; /* with the factors that give them unit noise */
    size_t actuators, unknowns;
    bool has_basis;

    aom_algebra *algebra;
    double *buffer; /* for `batch` columns on their way to or from the device */
    size_t batch;
    double *values;      /* room for one for each unknown, actuator or filtered mode */
    aom_dense a;         /* slopes x coordinates */
    aom_dense subspace;  /* unknowns x coordinates, orthonormal; no rows if nothing is filtered */
    aom_dense vectors;   /* coordinates x kept, if singular vectors were needed */
    aom_dense left, map; /* Xt is their product, which is never held whole */
} aom_invert_job;

/* The length of a mirror's prior. */
static inline size_t aom_invert_freedom(const aom_invert_part *part)
{
    return part->basis.count > 0 ? part->basis.count : part->actuators;
}

/* Of all that the caller has given, once it has been checked. */
uint64_t aom_invert_digest(const aom_invert_job *job);
/* Checks the operands, and finds how each is to be read. */
int aom_invert_read(aom_invert_job *job, aom_error *error);
/* Picks what is used. What it allocates is freed by aom_invert_forget. */
int aom_invert_select(aom_invert_job *job, aom_error *error);
void aom_invert_forget(aom_invert_job *job);

/* Column j of `to` becomes the picked elements of the j-th picked pattern. */
void aom_invert_upload(aom_invert_job *job, aom_dense to, const aom_patterns *from,
                       const aom_picks *elements, const aom_picks *patterns);
/* The same, as a new matrix. */
aom_dense aom_invert_fetch(aom_invert_job *job, const aom_patterns *from, const aom_picks *elements,
                           const aom_picks *patterns);
/* Replaces a matrix by another, and frees it. */
void aom_invert_replace(aom_invert_job *job, aom_dense *matrix, aom_dense by);
/* matrix += value I */
void aom_invert_shift(aom_invert_job *job, aom_dense matrix, double value);
/* The amounts of a mirror's modes that come nearest to each column of `commands`. */
aom_dense aom_invert_fit_modes(aom_invert_job *job, const aom_invert_part *part,
                               aom_dense commands);

/* Makes `a`, and filters it. */
int aom_invert_build(aom_invert_job *job, aom_error *error);
/* Makes `left` and `map`. */
int aom_invert_solve(aom_invert_job *job, aom_error *error);
/* For that: makes `left`, and frees `a`. */
int aom_invert_iterate(aom_invert_job *job, aom_dense normal, aom_error *error);
/* Makes the result's matrices. */
int aom_invert_deliver(aom_invert_job *job, aom_error *error);

#endif
