/* Small float64 tables for tests of inversion, which last until the test ends. The arithmetic is
 * support/algebra.h's. A response has a row for each actuator, and so has its inverse. */
#ifndef TESTS_SUPPORT_INVERTING_H
#define TESTS_SUPPORT_INVERTING_H

#include <aomatmul/invert.h>

#include "support/computing.h"

typedef struct table {
    size_t rows, columns;
    double *at;
} table;

#define CELL(of, row, column) ((of).at[(row) * (of).columns + (column)])

/* Frees all, and starts the random values again. */
void table_free_all(void);
table table_zeros(size_t rows, size_t columns);
table table_random(size_t rows, size_t columns);
/* Orthonormal rows: cosines of `first` half periods, and of more. */
table table_cosines(size_t first, size_t rows, size_t columns);
table table_diagonal(size_t order, double value);
table table_of(const aom_array *array);
table table_rows(table whole, size_t first, size_t count);
table table_turned(table a);
table table_times(table a, table b);
table table_plus(table a, double factor, table b);
table table_above(table a, table b);
table table_beside(table a, table b);
/* The pseudo-inverse's transpose. */
table table_inverse(table response);
/* inverse(R Rt + root root) R: the first columns of the inverse of R beside the root. */
table table_damped_inverse(table response, table root);
/* Of R Rt, by powers. */
double table_largest_eigenvalue(table response);
/* Rows first, so that a square one needs no more. */
aom_operand table_operand(table a);

#define assert_tables(found, truth, tolerance) check_tables(found, truth, tolerance, __LINE__)
void check_tables(table found, table truth, double tolerance, int line);

typedef struct inverting_case {
    const char *devices;
    aom_invert_method method;
} inverting_case;

/* A test's state. It fills in the problem, which starts with one mirror. */
typedef struct inverting {
    aom_compute_options computing;
    aom_invert_mirror mirrors[2];
    aom_invert_problem problem;
    aom_invert_options options;
    aom_inversion result;
    aom_error error;
} inverting;

int inverting_setup(void **state);
int inverting_teardown(void **state);
#define inverting_test(test, kind)                                                                 \
    ((struct CMUnitTest){#test ": " #kind, test, inverting_setup, inverting_teardown,              \
                         (void *)&(kind)})

int inverting_try(inverting *self);
/* Must succeed. Gives the matrix. */
table inverting_run(inverting *self);
#define assert_refused(self, code, part) check_refused(self, code, part, __FILE__, __LINE__)
void check_refused(inverting *self, int code, const char *part, const char *file, int line);

#endif
