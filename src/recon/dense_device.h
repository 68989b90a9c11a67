/* What dense algebra asks of a device. No matrix is empty, and all are in the device's memory. */
#ifndef AOM_RECON_DENSE_DEVICE_H
#define AOM_RECON_DENSE_DEVICE_H

#include "recon/dense.h"

typedef struct aom_dense_device aom_dense_device;

typedef struct aom_dense_ops {
    double piece; /* operations that take a few tenths of a second */
    /* `which` is a GPU's number, or for the CPU how many threads. Close it even if this fails. */
    int (*open)(int which, aom_dense_device **, aom_error *);
    void (*close)(aom_dense_device *);
    int (*wait)(aom_dense_device *, aom_error *);
    int (*allocate_zeros)(aom_dense_device *, size_t count, double **at, aom_error *);
    void (*release)(aom_dense_device *, double *at);
    /* Either may be on the host. Is done when it returns. */
    int (*copy)(aom_dense_device *, aom_dense to, aom_dense from, aom_error *);
    int (*add)(aom_dense_device *, aom_dense to, double alpha, aom_dense from, aom_error *);
    int (*scale_columns)(aom_dense_device *, aom_dense, const double *factors, aom_error *);
    int (*multiply)(aom_dense_device *, aom_dense c, double alpha, aom_dense a, aom_dense b,
                    aom_error *);
    /* Of the lower triangle only, which `mirror` copies to the upper one. */
    int (*gram)(aom_dense_device *, aom_dense c, double alpha, aom_dense a, aom_error *);
    int (*mirror)(aom_dense_device *, aom_dense, aom_error *);
    int (*cholesky)(aom_dense_device *, aom_dense, bool *positive, aom_error *);
    int (*divide)(aom_dense_device *, aom_dense factor, aom_dense b, aom_error *);
    /* Smallest first. */
    int (*eigen)(aom_dense_device *, aom_dense, double *values, bool vectors, aom_error *);
    int (*svd)(aom_dense_device *, aom_dense, double *values, aom_dense vectors, aom_error *);
} aom_dense_ops;

extern const aom_dense_ops aom_cpu_dense;
#define AOM_DENSE_SYMBOL "aom_cuda_dense"

/* Of a factor, as it is used. */
static inline size_t aom_dense_height(aom_dense factor)
{
    return factor.transposed ? factor.columns : factor.rows;
}

static inline size_t aom_dense_width(aom_dense factor)
{
    return factor.transposed ? factor.rows : factor.columns;
}

#endif
