/* Dense float64 algebra, on LAPACK or on cuSOLVER.
 *
 * A failure is kept, and every later call then does nothing, so a method is written as its formulas
 * and asks aom_algebra_status before it uses what came back to the host. */
#ifndef AOM_RECON_DENSE_H
#define AOM_RECON_DENSE_H

#include "recon/compute.h"

/* Element (r, c) is at[r + c * stride], in the device's memory. It may have no rows or columns. */
typedef struct aom_dense {
    double *at;
    size_t rows, columns, stride;
    bool transposed; /* a factor of a product is used as its transpose; no other call heeds this */
} aom_dense;

typedef struct aom_algebra aom_algebra;

int aom_algebra_open(aom_compute *compute, aom_algebra **algebra, aom_error *error);
/* Frees every matrix that is left. Accepts NULL. */
void aom_algebra_close(aom_algebra *algebra);
/* Waits for the device, and gives the first failure. */
int aom_algebra_status(aom_algebra *algebra, aom_error *error);
/* Names what the calls that follow are for. Long ones report progress under that name. */
void aom_algebra_stage(aom_algebra *algebra, const char *stage);
/* aom_compute_require, for so many doubles of matrices beside other bytes on the host. */
int aom_algebra_require(const aom_compute *compute, double doubles, double host_bytes,
                        aom_error *error);

/* Zeros. */
aom_dense aom_dense_create(aom_algebra *algebra, size_t rows, size_t columns);
/* Of a whole matrix, which it clears. */
void aom_dense_free(aom_algebra *algebra, aom_dense *matrix);

static inline aom_dense aom_dense_part(aom_dense whole, size_t row, size_t column, size_t rows,
                                       size_t columns)
{
    return (aom_dense){whole.at ? whole.at + row + column * whole.stride : NULL, rows, columns,
                       whole.stride, false};
}

static inline aom_dense aom_dense_columns(aom_dense whole, size_t first, size_t count)
{
    return aom_dense_part(whole, 0, first, whole.rows, count);
}

/* As one row. */
static inline aom_dense aom_dense_diagonal(aom_dense square)
{
    return (aom_dense){square.at, 1, square.columns, square.stride + 1, false};
}

static inline aom_dense aom_dense_t(aom_dense factor)
{
    factor.transposed = !factor.transposed;
    return factor;
}

/* To and from the host, where columns follow each other without gaps. */
void aom_dense_put(aom_algebra *algebra, aom_dense to, const double *from);
void aom_dense_get(aom_algebra *algebra, double *to, aom_dense from);
/* A new matrix with the same values. */
aom_dense aom_dense_clone(aom_algebra *algebra, aom_dense from);

/* to += alpha from */
void aom_dense_add(aom_algebra *algebra, aom_dense to, double alpha, aom_dense from);
/* These take a vector on the host. */
void aom_dense_add_diagonal(aom_algebra *algebra, aom_dense matrix, const double *values);
void aom_dense_scale_columns(aom_algebra *algebra, aom_dense matrix, const double *factors);

/* c += alpha a b */
void aom_dense_multiply(aom_algebra *algebra, aom_dense c, double alpha, aom_dense a, aom_dense b);
/* a b, as a new matrix. */
aom_dense aom_dense_product(aom_algebra *algebra, aom_dense a, aom_dense b);
/* c += alpha a at, for a symmetric c, in half the time of a product. */
void aom_dense_gram(aom_algebra *algebra, aom_dense c, double alpha, aom_dense a);

/* Replaces the lower triangle of a symmetric matrix by L, where L Lt is that matrix. False if it is
 * not positive definite, which is not kept as a failure, and after any failure. */
bool aom_dense_cholesky(aom_algebra *algebra, aom_dense matrix);
/* b = inverse(L) b, or with aom_dense_t(factor), inverse(Lt) b. */
void aom_dense_divide(aom_algebra *algebra, aom_dense factor, aom_dense b);
/* b = inverse(L Lt) b */
void aom_dense_solve(aom_algebra *algebra, aom_dense factor, aom_dense b);

/* Beyond this order, the next two calls' workspace overflows the libraries' 32-bit sizes. */
#define AOM_DENSE_MOST_ORDER 23000

/* Eigenvalues of a symmetric matrix, to the host, largest first. The matrix is destroyed, or with
 * `vectors` replaced by their vectors as columns; then it needs twice its size besides, and on
 * a GPU four times. */
void aom_dense_eigen(aom_algebra *algebra, aom_dense matrix, double *values, bool vectors);
/* Singular values, to the host, largest first, and the right singular vectors as the columns of
 * `vectors`. The matrix is destroyed, and must not have fewer rows than columns. */
void aom_dense_svd(aom_algebra *algebra, aom_dense matrix, double *values, aom_dense vectors);

#endif
