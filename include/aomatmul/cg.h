/* A x = b by the fused, coupled conjugate gradient, in float64, for one b or for many.
 *
 * A vector is a list of components, which A sees laid end to end and which share every scalar of
 * the method. The inner product is <u, v> = sum of w[i] u[i] v[i] over all their points, and norms
 * are those of that product. A must be symmetric and positive definite under it. */
#ifndef AOMATMUL_CG_H
#define AOMATMUL_CG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "compute.h"
#include "error.h"

#define AOM_CG_MOST_HISTORY 32

typedef enum aom_cg_form {
    AOM_CG_DENSE,
    AOM_CG_SPARSE,
    AOM_CG_MATRIX_FREE, /* on the CPU only */
} aom_cg_form;

/* Both triangles of a matrix are given, and w[i] A[i][j] must be w[j] A[j][i] to rounding. Fields
 * of the other forms are ignored. */
typedef struct aom_cg_operator {
    aom_cg_form form;
    size_t order; /* the sum of the components' lengths */

    /* Dense: A[i][j] is values[i * stride + j]. A stride of 0 means the order. */
    const double *values;
    size_t stride;

    /* Sparse, in compressed rows: row i has values[k] in columns[k], for k from starts[i] up to
     * starts[i + 1]. starts[0] is 0, and columns rise within a row. */
    const size_t *starts;
    const uint32_t *columns;

    /* Matrix-free: out = A in, for `count` vectors whose point i is at [i * count + vector]. It is
     * called on the thread that solves. It returns 0, or an errno value that ends the solve. Among
     * ranks it gets all of `in`, and need fill only its aom_party_share of the points of `out`. */
    int (*apply)(void *context, const double *in, double *out, size_t count);
    void *context;
    const double *diagonal; /* of A; needed only for Jacobi's preconditioner */
} aom_cg_operator;

/* Point i of system s is at [i * point + s * system]. All zeros means {1, length}. */
typedef struct aom_cg_strides {
    size_t point, system;
} aom_cg_strides;

/* One component of every right-hand side and solution, in host memory. Nothing between the points
 * of x is written. x may be b itself, with the same strides, and must overlap nothing else. */
typedef struct aom_cg_component {
    size_t length;
    const double *b;
    double *x;
    aom_cg_strides b_strides, x_strides;
    const double *weights; /* positive, one for each point; NULL means ones */
} aom_cg_component;

typedef struct aom_cg_problem {
    aom_cg_operator a;
    const aom_cg_component *components;
    size_t component_count;
    size_t systems; /* right-hand sides; each has its own scalars, and stops by itself */
} aom_cg_problem;

/* Residuals are |b - A x| / |b|. Where b is 0, so are x and all of these. */
typedef struct aom_cg_report {
    size_t iterations;
    double first_residual;      /* at the start: 1, unless that was warm */
    double last_residual;       /* as the recurrence has it */
    double recomputed_residual; /* from x itself: the one that must meet the tolerance */
} aom_cg_report;

/* All may be left zero. */
typedef struct aom_cg_options {
    double tolerance;       /* under 1; default 1e-9 */
    size_t most_iterations; /* for each system; default: ten times the order, and at least 1000 */
    size_t history;         /* directions that are kept before x is updated; default 10 */
    size_t batch;           /* the most systems to iterate together; default: as suits the device */
    bool jacobi;            /* precondition with the diagonal of A */
    bool warm;              /* start from x, not from 0 */
    bool keep_unconverged;  /* after ERANGE, go on with the others, and write every x as it is */
    aom_cg_report *reports; /* filled in, one for each system */
} aom_cg_options;

/* Solves on the first GPU of `compute`, or on its CPU threads if it names none. `options` and
 * `worst` may be NULL; `worst` gets the largest of each figure, also after ERANGE. The same call on
 * the same hardware gives the same bits.
 *
 *   EINVAL, ENOMEM   the problem was refused, and x is untouched
 *   EDOM             A is not positive definite, or the iteration met NaN or infinity
 *   ERANGE           a recomputed residual missed the tolerance
 *
 * After a failure, each system's x is either its solution or untouched. */
AOM_API int aom_cg_solve(aom_compute *compute, const aom_cg_problem *problem,
                         const aom_cg_options *options, aom_cg_report *worst, aom_error *error);

#endif
