/* The gain solver on one core and on all, beside the same method as plain scalar loops over every
 * sample. Each runs the same number of iterations on DP3's random problem, and must agree.
 *     solve [ANTENNAS] */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/thread.h"
#include "support/calibrating.h"

enum {
    ITERATIONS = 50,
    REPEATS = 3
};

static const aom_solve_options method = {
    .step = 0.2, .tolerance = 1e-30, .iterations = ITERATIONS, .plain = true};

static double since(int64_t began)
{
    return (double)(aom_now() - began) / AOM_SECOND;
}

/* The fastest of a few runs, each from the visibilities to the table. */
static int measure(const calibration *problem, int threads, const double complex *expected,
                   double *seconds, aom_error *error)
{
    aom_compute *compute = NULL;
    int code = aom_compute_create(&(aom_compute_options){.threads = threads}, &compute, error);
    *seconds = INFINITY;
    for (int i = 0; code == 0 && i < REPEATS; i++) {
        aom_gain_solution solution;
        int64_t began = aom_now();
        code = aom_solve_gains(compute, &problem->problem, &method, &solution, error);
        *seconds = fmin(*seconds, since(began));
        double off = code == 0 ? calibration_error(problem, solution.table, expected, false) : 0;
        if (off > 1e-5)
            code = aom_fail(error, EDOM, "the gains are %g from the plain loops'", off);
        aom_gain_solution_free(&solution);
    }
    aom_compute_destroy(compute);
    return code;
}

static int compare(calibration_shape shape, int threads, aom_error *error)
{
    calibration *problem = calibration_create(shape);
    double change, one = 0, all = 0;
    int64_t began = aom_now();
    double complex *expected = calibration_iterate(problem, &method, &change);
    double plain = since(began);
    int code = measure(problem, 1, expected, &one, error);
    if (code == 0)
        code = measure(problem, threads, expected, &all, error);
    if (code == 0)
        printf("%10zu %5zu %8zu %6zu %9.0f %11.1f %9.1f %10.0f\n", shape.directions, shape.times,
               shape.channels, problem->blocks, plain * 1e3, one * 1e3, all * 1e3, plain / one);
    fflush(stdout);
    free(expected);
    calibration_free(problem);
    return code;
}

int main(int argc, char **argv)
{
    static const calibration_shape shapes[] = {
        {.directions = 1, .times = 1, .channels = 16, .block_channels = 1},
        {.directions = 3, .times = 1, .channels = 16, .block_channels = 4},
        {.directions = 3, .times = 4, .channels = 16, .block_channels = 4},
    };
    size_t antennas = argc > 1 ? strtoul(argv[1], NULL, 10) : 128;
    if (argc > 2 || antennas < 8 || antennas > AOM_MAX_ANTENNAS) {
        fputs("usage: solve [ANTENNAS], with 8 antennas or more\n", stderr);
        return 2;
    }
    int threads = aom_thread_cores(NULL, 0), code = 0;
    printf("%zu antennas, %d iterations; all is %d threads\n", antennas, ITERATIONS, threads);
    puts("directions times channels blocks  plain ms one core ms    all ms  plain/one");
    aom_error error;
    for (size_t i = 0; code == 0 && i < sizeof shapes / sizeof *shapes; i++) {
        calibration_shape shape = shapes[i];
        shape.antennas = antennas;
        shape.cross = 0.1;
        shape.seed = i + 1;
        code = compare(shape, threads, &error);
    }
    if (code != 0)
        fprintf(stderr, "solve: %s\n", error.message);
    return code != 0;
}
