/* The gain solver on one core, on all, and on a GPU, beside the same method as plain scalar loops
 * over every sample. Each runs the same number of iterations on DP3's random problem, and must
 * agree. solve [ANTENNAS [GPU]] */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/thread.h"
#include "support/calibrating.h"

enum {
    ITERATIONS = 50,
    MORE_ITERATIONS = 550,
    REPEATS = 3
};

static const aom_solve_options method = {
    .step = 0.2, .tolerance = 1e-30, .iterations = ITERATIONS, .plain = true};

static double since(int64_t began)
{
    return (double)(aom_now() - began) / AOM_SECOND;
}

typedef struct timing {
    double first, best; /* calls, from the visibilities to the table */
    double iteration;   /* what each further one adds */
} timing;

/* `expected` may be NULL. */
static int time_calls(aom_compute *compute, const calibration *problem, size_t iterations,
                      const double complex *expected, timing *took, aom_error *error)
{
    aom_solve_options options = method;
    options.iterations = iterations;
    /* Or a longer fit would come to rest before its end. */
    options.step *= (double)ITERATIONS / (double)iterations;
    took->best = INFINITY;
    int code = 0;
    for (int i = 0; code == 0 && i < REPEATS; i++) {
        aom_gain_solution solution;
        int64_t began = aom_now();
        code = aom_solve_gains(compute, &problem->problem, &options, &solution, error);
        took->best = fmin(took->best, since(began));
        took->first = i == 0 ? took->best : took->first;
        for (size_t k = 0; code == 0 && k < solution.blocks; k++)
            if (solution.fits[k].iterations != iterations)
                code = aom_fail(error, EDOM, "a fit stopped early");
        double off =
            code == 0 && expected ? calibration_error(problem, solution.table, expected, false) : 0;
        if (off > 1e-5)
            code = aom_fail(error, EDOM, "the gains are %g from the plain loops'", off);
        aom_gain_solution_free(&solution);
    }
    return code;
}

static int measure(const calibration *problem, const aom_compute_options *where,
                   const double complex *expected, timing *took, aom_error *error)
{
    aom_compute *compute = NULL;
    timing longer = {0};
    int code = aom_compute_create(where, &compute, error);
    if (code == 0)
        code = time_calls(compute, problem, ITERATIONS, expected, took, error);
    if (code == 0)
        code = time_calls(compute, problem, MORE_ITERATIONS, NULL, &longer, error);
    took->iteration = (longer.best - took->best) / (MORE_ITERATIONS - ITERATIONS);
    aom_compute_destroy(compute);
    return code;
}

static int compare(calibration_shape shape, const char *gpu, aom_error *error)
{
    calibration *problem = calibration_create(shape);
    double change;
    int64_t began = aom_now();
    double complex *expected = calibration_iterate(problem, &method, &change);
    printf("directions %zu, times %zu, channels %zu, blocks %zu: plain loops take %.0f ms\n",
           shape.directions, shape.times, shape.channels, problem->blocks, since(began) * 1e3);
    int cores = aom_thread_cores(NULL, 0), code = 0;
    const aom_compute_options ways[] = {{"cpu", .threads = 1},
                                        {"cpu", .threads = cores},
                                        {gpu, .threads = 1},
                                        {gpu, .threads = cores}};
    timing took[sizeof ways / sizeof *ways] = {{0}};
    for (size_t i = 0; code == 0 && i < sizeof ways / sizeof *ways && ways[i].devices; i++) {
        code = measure(problem, &ways[i], expected, &took[i], error);
        if (code == 0)
            printf("  %-7s %7d %9.1f %9.2f %7.1f %13.1f %7.1f\n", ways[i].devices, ways[i].threads,
                   took[i].first * 1e3, took[i].best * 1e3, took->best / took[i].best,
                   took[i].iteration * 1e6, took->iteration / took[i].iteration);
    }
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
        {.directions = 3, .times = 1, .channels = 64, .block_channels = 4},
    };
    size_t antennas = argc > 1 ? strtoul(argv[1], NULL, 10) : 128;
    if (argc > 3 || antennas < 8 || antennas > AOM_MAX_ANTENNAS) {
        fputs("usage: solve [ANTENNAS [GPU]], with 8 antennas or more\n", stderr);
        return 2;
    }
    int code = 0;
    printf("%zu antennas, %d iterations\n", antennas, ITERATIONS);
    puts("  device  threads  first ms   best ms  x core  iteration us  x core");
    aom_error error;
    for (size_t i = 0; code == 0 && i < sizeof shapes / sizeof *shapes; i++) {
        calibration_shape shape = shapes[i];
        shape.antennas = antennas;
        shape.cross = 0.1;
        shape.seed = i + 1;
        code = compare(shape, argc > 2 ? argv[2] : NULL, &error);
    }
    if (code != 0)
        fprintf(stderr, "solve: %s\n", error.message);
    return code != 0;
}
