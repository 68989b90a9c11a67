/* OpenBLAS's float64 BLAS and LAPACK, loaded on demand because loading it starts a thread pool. */
#ifndef AOM_ENGINE_CPU_LAPACK_H
#define AOM_ENGINE_CPU_LAPACK_H

#include <cblas.h>

#include "base/error.h"

/* Fortran's calls end with the lengths of their strings. */
typedef struct aom_lapack {
    void (*set_threads)(int);
    __typeof__(cblas_dgemm) *gemm;
    __typeof__(cblas_dgemv) *gemv;
    __typeof__(cblas_dsyrk) *syrk;
    __typeof__(cblas_dtrsm) *trsm;
    double (*lansy)(const char *, const char *, const int *, const double *, const int *, double *,
                    size_t, size_t);
    void (*potrf)(const char *, const int *, double *, const int *, int *, size_t);
    void (*pocon)(const char *, const int *, const double *, const int *, const double *, double *,
                  double *, int *, int *, size_t);
    void (*potrs)(const char *, const int *, const int *, const double *, const int *, double *,
                  const int *, int *, size_t);
    void (*syevd)(const char *, const char *, const int *, double *, const int *, double *,
                  double *, const int *, int *, const int *, int *, size_t, size_t);
    void (*geqrf)(const int *, const int *, double *, const int *, double *, double *, const int *,
                  int *);
    void (*gesdd)(const char *, const int *, const int *, double *, const int *, double *, double *,
                  const int *, double *, const int *, double *, const int *, int *, int *, size_t);
} aom_lapack;

int aom_lapack_load(aom_lapack *lapack, aom_error *error);
/* For a program's main, before any thread: has OpenBLAS use this processor's best kernels. */
void aom_lapack_choose_kernels(void);

#endif
