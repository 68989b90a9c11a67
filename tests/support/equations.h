/* Systems of equations for the conjugate gradient, in each of its forms, and their solutions by a
 * Cholesky factorisation that shares nothing with it. */
#ifndef TESTS_SUPPORT_EQUATIONS_H
#define TESTS_SUPPORT_EQUATIONS_H

#include <aomatmul/cg.h>

#include "support/computing.h"

#define EQUATIONS_UNTOUCHED 777.0

/* A[i][j] is a[i * order + j], and point i of system s is at [i + s * order]. */
typedef struct equations {
    size_t order, systems;
    double *a, *b, *x;
    /* What the problem points to. */
    aom_cg_component whole;
    double *diagonal, *values;
    size_t *starts;
    uint32_t *columns;
} equations;

/* A test's state. */
typedef struct equations_way {
    const char *devices;
    aom_cg_form form;
} equations_way;

#define equations_test(test, devices, form)                                                        \
    {                                                                                              \
#test " (" devices ", " #form ")", test, NULL, NULL, &(equations_way)                      \
        {                                                                                          \
            devices, AOM_CG_##form                                                                 \
        }                                                                                          \
    }
#define equations_tests_of(test, form)                                                             \
    equations_test(test, "cpu", form), equations_test(test, "cuda:0", form)
#define equations_tests(test)                                                                      \
    equations_tests_of(test, DENSE), equations_tests_of(test, SPARSE),                             \
        equations_test(test, "cpu", MATRIX_FREE)

/* A and b are zero, and x is EQUATIONS_UNTOUCHED. */
equations equations_create(size_t order, size_t systems);
/* tridiag(-1, 2, -1), and b = 1. */
equations equations_chain(size_t order, size_t systems);
/* Random b, and a random A with `reach` diagonals on each side and a condition of about ten. */
equations equations_random(size_t order, size_t systems, size_t reach);
void equations_free(equations *self);

/* The devices of the test's state, as computing_open gives them. */
aom_compute *equations_open(void **state);
/* With one component, and A as it is now, in the form of the test's state. */
aom_cg_problem equations_pose(equations *self, void **state);
/* Must succeed. Returns the worst figures. */
aom_cg_report equations_solve(aom_compute *compute, aom_cg_problem problem, aom_cg_options options);
/* Like x, for the caller to free. A must be symmetric. */
double *equations_truth(const equations *self);
/* The worst relative distance of a system's x from its truth. */
double equations_error(const equations *self, const double *truth);
bool equations_is_untouched(const equations *self, size_t system);

#define assert_at_most(value, bound)                                                               \
    ((value) <= (bound) ? (void)0                                                                  \
                        : fail_because("%s:%d: %s is %g, above %g", __FILE__, __LINE__, #value,    \
                                       (double)(value), (double)(bound)))

#endif
