/* NumPy, as a reference and a baseline. */
#ifndef TESTS_SUPPORT_NUMPY_H
#define TESTS_SUPPORT_NUMPY_H

#include <aomatmul/array.h>

#include "rig/process.h"

/* Runs the python3 on PATH, or else the system's. ENOENT if neither has NumPy. The arguments end
 * with NULL. Only after success is there output to free. */
int numpy_run(const char *const *arguments, rig_output *output, aom_error *error);

typedef struct numpy_inverse {
    aom_array matrix; /* a row for each actuator */
    double seconds;   /* of pinv alone */
    char version[32];
} numpy_inverse;

/* numpy.linalg.pinv of a response with its actuators first, dropping singular values under 1e-6 of
 * the largest. It keeps its files in `folder`. */
int numpy_invert(const aom_array *response, const char *folder, numpy_inverse *inverse,
                 aom_error *error);

#endif
