/* From measured responses R to the control matrix K, in float64:
 *
 *     (Rt inverse(Cn) R + P) K = Rt inverse(Cn)
 *
 * R has a block for each mirror, Cn holds the slopes' noise variances, and P regularises. */
#ifndef AOMATMUL_INVERT_H
#define AOMATMUL_INVERT_H

#include "array.h"
#include "compute.h"

/* An array of any real type, which is only read. All zeros means that there is none. */
typedef struct aom_operand {
    aom_array array;
    /* Of a response, whose inputs are the actuators, or of modes, whose outputs are. With AUTO, a
     * cube is inputs first. Of two axes, other operands' sizes decide; if they do not, the shorter
     * one is the inputs'. */
    aom_orientation orientation;
    const char *name; /* for messages; may be NULL */
} aom_operand;

typedef enum aom_poked {
    AOM_POKED_AUTO, /* the sizes must tell */
    AOM_POKED_ACTUATORS,
    AOM_POKED_MODES, /* those of the basis */
} aom_poked;

/* Only the response is needed. */
typedef struct aom_invert_mirror {
    aom_operand response;
    aom_operand mask;  /* actuators where it is 0 are left out */
    aom_operand basis; /* the command is a sum of these modes, whose amounts are the unknowns */
    aom_poked poked;
    aom_operand avoid; /* modes that this mirror's command is orthogonal to */
    /* This mirror's block of P is the sum of these two. */
    double lambda;     /* times the largest eigenvalue of Rt inverse(Cn) R, of all mirrors */
    aom_operand prior; /* the unknowns' inverse covariance: a number, a diagonal or a matrix */
} aom_invert_mirror;

#define AOM_INVERT_MOST_MIRRORS 16

typedef struct aom_invert_problem {
    const aom_invert_mirror *mirrors; /* the result has their actuators, end to end */
    size_t mirror_count;
    aom_operand sensor_mask; /* slopes where it is 0 are left out */
    aom_operand noise;       /* a variance for each slope, or one for all; default 1 */
    aom_operand filter;      /* modes over all actuators, to be neither commanded nor reacted to */
    aom_operand start;       /* an earlier K, for AOM_INVERT_CG to start from */
} aom_invert_problem;

typedef enum aom_invert_method {
    AOM_INVERT_CHOLESKY,
    AOM_INVERT_SVD,
    AOM_INVERT_CG,
} aom_invert_method;

/* The rank counts the singular values over this share of the largest, or over a lower threshold. */
#define AOM_INVERT_RANK_THRESHOLD 1e-6

/* All may be left zero. */
typedef struct aom_invert_options {
    aom_invert_method method;
    /* SVD keeps so many values, or those over this share of the largest. With neither, it keeps as
     * many as the rank, or all if the problem is regularised. */
    size_t modes;
    double threshold;
    /* An actuator is dead if its response is under this share of its mirror's strongest; 1e-6. */
    double dead;
    double tolerance;       /* of CG; default 1e-9 */
    size_t most_iterations; /* of CG */
    bool pair;              /* also give K as projection x modal */
} aom_invert_options;

typedef struct aom_inversion {
    aom_array matrix; /* float32: (actuators, slopes), or (actuators, ny, nx) */
    /* With `pair`, float32: (modes, slopes) or (modes, ny, nx), and (actuators, modes). The modes
     * are the unknowns if any mirror has a basis, and otherwise the singular vectors. */
    aom_array modal, projection;
    /* float64, largest first: of R, without what was left out, in units of the noise. Those under
     * 1e-8 of the largest may be rounding alone. */
    aom_array singular_values;
    size_t *dead, dead_count; /* numbered among the responses' inputs, end to end */
    size_t actuators[AOM_INVERT_MOST_MIRRORS]; /* of each mirror */
    size_t slopes_used, actuators_moved;
    size_t unknowns; /* all actuators or modes, before any is left out */
    size_t rank, kept;
    double condition;             /* of R, among the values that are kept and within the rank */
    double regularised_condition; /* the root of that of Rt inverse(Cn) R + P, as it was solved */
    double noise_propagation;     /* the mean variance that the noise gives a moved actuator */
    size_t iterations;            /* of CG: the most, and the worst recomputed residual */
    double residual;
    bool guessed; /* a response's shorter axis was taken for its inputs */
} aom_inversion;

/* `options` may be NULL. After a failure there is nothing to free.
 *
 *   EINVAL, ENOMEM   refused before the work began
 *   EDOM             the problem is singular; the message gives the remedies
 *   ERANGE           CG missed its tolerance, or float32 cannot hold the result */
AOM_API int aom_invert(aom_compute *compute, const aom_invert_problem *problem,
                       const aom_invert_options *options, aom_inversion *result, aom_error *error);
/* Clears the structure. One that is all zeros may be freed. */
AOM_API void aom_inversion_free(aom_inversion *result);

#endif
