/* An iteration of the fused conjugate gradient on GPU 0, beside one made of separate cuBLAS and
 * cuSPARSE calls, for docs/cg.md. A is the regularised five-point Laplacian of a square grid.
 *     cg [SIDE SYSTEMS ITERATIONS] */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "bench/cuda/separate_cg.h"
#include "rig/hardware.h"
#include "support/algebra.h"

/* Between the two solvers' x, beyond which the times would compare nothing. */
#define AGREEMENT 1e-6

typedef struct job {
    size_t side, systems, iterations;
    int runs;
} job;

typedef struct grid {
    size_t order, *starts;
    uint32_t *columns;
    double *values, *jacobi, *b, *fused_x, *separate_x;
} grid;

/* From the first residual to the last, which leaves out the checks and the copies. */
typedef struct stopwatch {
    int64_t first, last;
} stopwatch;

static bool note_time(void *context, const char *stage, aom_progress progress)
{
    (void)progress;
    stopwatch *watch = context;
    if (strcmp(stage, "iterating") == 0) {
        watch->last = aom_now();
        watch->first = watch->first ? watch->first : watch->last;
    }
    return true;
}

static void fill_grid(grid *self, size_t side, size_t systems)
{
    size_t entries = 0;
    for (size_t i = 0; i < self->order; self->starts[++i] = entries) {
        const size_t columns[] = {i - side, i - 1, i, i + 1, i + side};
        const bool inside[] = {i >= side, i % side > 0, true, i % side + 1 < side,
                               i + side < self->order};
        double diagonal = 4 + 1e-4 * (double)(1 + i % 7);
        self->jacobi[i] = 1 / diagonal;
        for (size_t k = 0; k < 5; k++) {
            if (inside[k]) {
                self->columns[entries] = (uint32_t)columns[k];
                self->values[entries++] = k == 2 ? diagonal : -1;
            }
        }
    }
    unsigned short seed[3] = {1, 2, 3};
    for (size_t i = 0; i < self->order * systems; i++)
        self->b[i] = erand48(seed) - 0.5;
}

/* Microseconds for an iteration, in the best run. */
static int time_fused(const separate_problem *same, int runs, double *x, double *best,
                      aom_error *error)
{
    stopwatch watch;
    aom_compute *compute = NULL;
    int code = aom_compute_create(
        &(aom_compute_options){"cuda:0", .progress = note_time, .context = &watch}, &compute,
        error);
    aom_cg_strides strides = {same->systems, 1};
    aom_cg_component whole = {same->a.order, same->b, x, strides, strides, NULL};
    aom_cg_problem problem = {same->a, &whole, 1, same->systems};
    aom_cg_options options = {.tolerance = 1e-30,
                              .most_iterations = same->iterations,
                              .batch = same->systems,
                              .jacobi = same->jacobi != NULL,
                              .keep_unconverged = true};
    for (int run = 0; code == 0 && run < runs; run++) {
        aom_cg_report report;
        watch = (stopwatch){0};
        code = aom_cg_solve(compute, &problem, &options, &report, error);
        code = code == ERANGE ? 0 : code;
        if (code == 0 && report.iterations != same->iterations)
            code = aom_fail(error, EINVAL, "it ends after %zu iterations", report.iterations);
        *best = fmin(*best, (double)(watch.last - watch.first) / AOM_US / (double)same->iterations);
    }
    aom_compute_destroy(compute);
    return code;
}

/* What a fused iteration reads and writes: A, three vectors in update_p, two in part1, three in
 * part2, and twelve in every tenth update_x. */
static double fused_bytes(const separate_problem *problem)
{
    double order = (double)problem->a.order, entries = (double)problem->a.starts[problem->a.order];
    return 10 * entries +
           order * (4 + 8 * 9.2 * (double)problem->systems + (problem->jacobi ? 16 : 0));
}

static int compare(const grid *g, job size, bool jacobi, aom_error *error)
{
    separate_problem problem = {
        {AOM_CG_SPARSE, g->order, g->values, .starts = g->starts, .columns = g->columns},
        size.side,
        size.systems,
        size.iterations,
        g->b,
        jacobi ? g->jacobi : NULL};
    double fused = INFINITY;
    separate_times separate;
    int code = time_fused(&problem, size.runs, g->fused_x, &fused, error);
    if (code == 0)
        code = separate_cg(&problem, size.runs, g->separate_x, &separate, error);
    if (code != 0)
        return code;
    double distance = algebra_distance(g->fused_x, g->separate_x, g->order * size.systems);
    printf("| %zu | %zu | %s | %.1f | %.1f | %.1f | %.2f | %.0f | %.1f, %.1f, %.1f, %.1f, %.1f "
           "| %.0e |\n",
           g->order, size.systems, jacobi ? "yes" : "no", fused, separate.on_host,
           separate.on_device, fmin(separate.on_host, separate.on_device) / fused,
           fused_bytes(&problem) / fused * 1e-3, separate.product, separate.dot, separate.axpy,
           separate.new_direction, separate.precondition, distance);
    fflush(stdout);
    return distance <= AGREEMENT ? 0 : aom_fail(error, EDOM, "the two solutions differ");
}

static bool measure(job size)
{
    size_t order = size.side * size.side;
    grid g = {order,
              calloc(order + 1, sizeof(size_t)),
              calloc(5 * order, sizeof(uint32_t)),
              algebra_zeros(5 * order),
              algebra_zeros(order),
              algebra_zeros(order * size.systems),
              algebra_zeros(order * size.systems),
              algebra_zeros(order * size.systems)};
    aom_error error;
    int code = g.starts && g.columns ? 0 : aom_fail_memory(&error);
    if (code == 0)
        fill_grid(&g, size.side, size.systems);
    for (int jacobi = 0; code == 0 && jacobi < 2; jacobi++)
        code = compare(&g, size, jacobi, &error);
    if (code != 0)
        fprintf(stderr, "cg: order %zu: %s\n", order, error.message);
    void *arrays[] = {g.starts, g.columns, g.values, g.jacobi, g.b, g.fused_x, g.separate_x};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
    return code == 0;
}

int main(int argc, char **argv)
{
    job jobs[] = {{80, 1, 200, 5}, {1024, 1, 200, 3}, {80, 512, 100, 2}, {2048, 1, 100, 2}};
    if (argc == 4)
        jobs[0] = (job){strtoul(argv[1], NULL, 10), strtoul(argv[2], NULL, 10),
                        strtoul(argv[3], NULL, 10), 3};
    double values = pow((double)jobs[0].side, 2) * (double)jobs[0].systems;
    if ((argc != 1 && argc != 4) || values < 4 || values > 4e8 || jobs[0].iterations == 0) {
        fputs("Usage: cg [SIDE SYSTEMS ITERATIONS]\n", stderr);
        return 2;
    }
    printf("%s. Times are microseconds an iteration, nan where they do not apply. The ratio is to "
           "the faster baseline.\n",
           rig_device_model(0).text);
    puts("| Order | Systems | Jacobi | Fused | Separate, host scalars | Separate, device scalars "
         "| Ratio | Fused, GB/s | Separate A p, dot, axpy, new p, Jacobi | Distance |");
    bool good = true;
    for (size_t i = 0; i < (argc == 1 ? sizeof jobs / sizeof *jobs : 1); i++)
        good &= measure(jobs[i]);
    return !good;
}
