/* The baseline of the fused conjugate gradient: the same method, from cuBLAS and cuSPARSE calls. */
#ifndef TESTS_BENCH_CUDA_SEPARATE_CG_H
#define TESTS_BENCH_CUDA_SEPARATE_CG_H

#include <aomatmul/cg.h>

/* Point i of system s is at [i * systems + s]. */
typedef struct separate_problem {
    aom_cg_operator a; /* sparse, of order side * side */
    size_t side, systems, iterations;
    const double *b;
    const double *jacobi; /* the inverse of the diagonal, or NULL */
} separate_problem;

/* In microseconds, each the best of several runs. */
typedef struct separate_times {
    /* Of an iteration. Scalars can be kept on the host only for one system; otherwise it is NaN. */
    double on_host, on_device;
    /* Of one operation, among others of its kind. */
    double product, dot, axpy, new_direction, precondition;
} separate_times;

/* On GPU 0, from x = 0. */
int separate_cg(const separate_problem *problem, int runs, double *x, separate_times *times,
                aom_error *error);

#endif
