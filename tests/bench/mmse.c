/* A minimum-variance matrix from nothing, on each device. The first is the baseline.
 *     mmse [SUBAPERTURES [GUIDE_STARS [DEVICE...]]]       default: 40 1 cpu cuda:0 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <aomatmul/mmse.h>

#include "base/clock.h"
#include "engine/cpu/lapack.h"
#include "recon/compute.h"
#include "support/peak.h"

#define MB 1e6
#define MAX_STAGES 16

/* Gives the time between two reports to the stage of the earlier. */
typedef struct stopwatch {
    const char *stage[MAX_STAGES];
    double seconds[MAX_STAGES];
    int stages, current;
    int64_t since;
} stopwatch;

typedef struct trial {
    stopwatch watch;
    double seconds, budget_seconds;
    peak most;
    int threads;
    aom_effort effort;
    aom_array matrix;
    aom_budget budget;
} trial;

static double seconds_since(int64_t start)
{
    return (double)(aom_now() - start) / AOM_SECOND;
}

static bool lap(void *context, const char *stage, aom_progress progress)
{
    (void)progress;
    stopwatch *self = context;
    if (self->stages > 0)
        self->seconds[self->current] += seconds_since(self->since);
    self->since = aom_now();
    int found = 0;
    while (found < self->stages && strcmp(self->stage[found], stage) != 0)
        found++;
    if (found == self->stages && found < MAX_STAGES)
        self->stage[self->stages++] = stage;
    self->current = found < MAX_STAGES ? found : self->current;
    return true;
}

/* Eight metres. Several stars lie on a circle of 15 arcseconds, and see three layers. */
static aom_telescope describe(int subapertures, int stars)
{
    aom_telescope telescope;
    aom_telescope_init(&telescope);
    telescope.pupil = (aom_pupil){.diameter = 8, .obstruction = 0.14};
    telescope.mirror.actuators = subapertures + 1;
    telescope.sensors = stars;
    for (int i = 0; i < stars && i < AOM_MAX_SENSORS; i++) {
        double radius = stars > 1 ? 15 : 0, angle = 2 * M_PI * i / stars;
        telescope.sensor[i] =
            (aom_sensor){subapertures, 0, 0.5, {radius * cos(angle), radius * sin(angle)}, 0.05};
    }
    telescope.atmosphere =
        (aom_atmosphere){0.15, 500e-9, 25, 3, {{0, 0.6}, {4100, 0.25}, {10300, 0.15}}};
    return telescope;
}

static int build(aom_compute *compute, const aom_telescope *telescope, aom_mmse **mmse,
                 aom_array *matrix, aom_error *error)
{
    int code = aom_mmse_create(compute, telescope, NULL, mmse, error);
    return code != 0 ? code : aom_mmse_matrix(*mmse, matrix, error);
}

/* The time includes opening the device, and the first time also loading its libraries. */
static int time_build(const aom_telescope *telescope, const char *device, trial *self,
                      aom_error *error)
{
    stopwatch watch = {0};
    aom_compute_options options = {.devices = device, .progress = lap, .context = &watch};
    aom_compute *compute = NULL;
    aom_mmse *mmse = NULL;
    int64_t began = aom_now();
    lap(&watch, "starting", (aom_progress){0});
    int code = aom_compute_create(&options, &compute, error);
    if (code == 0)
        code = build(compute, telescope, &mmse, &self->matrix, error);
    lap(&watch, "starting", (aom_progress){0});
    self->seconds = seconds_since(began);
    self->watch = watch;
    aom_mmse_destroy(mmse);
    aom_compute_destroy(compute);
    return code;
}

/* Sampling the memory slows the work, so this run is not the timed one. */
static int weigh_build(const aom_telescope *telescope, const char *device, trial *self,
                       aom_error *error)
{
    aom_compute *compute = NULL;
    aom_mmse *mmse = NULL;
    aom_array matrix = {0};
    aom_matrix_view view;
    int code = aom_compute_create(&(aom_compute_options){.devices = device}, &compute, error);
    if (code == 0)
        code = peak_start(&self->most, compute, error);
    if (code == 0) {
        code = build(compute, telescope, &mmse, &matrix, error);
        peak_stop(&self->most);
    }
    if (code == 0)
        code = aom_array_as_matrix(&matrix, AOM_OUTPUTS_FIRST, &view, error);
    int64_t began = aom_now();
    if (code == 0) {
        code = aom_mmse_budget(mmse, &view, &self->budget, error);
        self->effort = aom_mmse_effort(mmse);
        self->threads = aom_compute_threads(compute);
    }
    self->budget_seconds = seconds_since(began);
    aom_array_free(&matrix);
    aom_mmse_destroy(mmse);
    aom_compute_destroy(compute);
    return code;
}

static double distance(const aom_array *found, const aom_array *truth)
{
    const float *a = found->data, *b = truth->data;
    double off = 0, size = 0;
    for (size_t i = 0, count = aom_shape_count(&truth->shape); i < count; i++) {
        off += ((double)a[i] - b[i]) * ((double)a[i] - b[i]);
        size += (double)b[i] * b[i];
    }
    return sqrt(off / size);
}

static void print_time(const char *name, const trial *self, double baseline)
{
    printf("  %s: %.3f s, %.2f times the baseline's speed\n   ", name, self->seconds,
           baseline / self->seconds);
    for (int i = 0; i < self->watch.stages; i++)
        printf(" %s %.3f%s", self->watch.stage[i], self->watch.seconds[i],
               i + 1 < self->watch.stages ? "," : "\n");
}

static void print(const char *device, const trial runs[2], const trial baseline[2])
{
    const trial *last = &runs[1];
    size_t commands = last->matrix.shape.length[0], slopes = last->matrix.shape.length[1];
    double involved = (double)(slopes * (slopes + commands) * sizeof(double));
    printf("%s, %d threads: %zu x %zu, from %zu integrals and %.3g evaluations\n", device,
           last->threads, commands, slopes, last->effort.integrals,
           (double)last->effort.evaluations);
    print_time("first", &runs[0], baseline[0].seconds);
    print_time("again", &runs[1], baseline[1].seconds);
    printf("  peak: %.0f MB of the host and %.0f MB of the GPU, %.2f times the matrix and the "
           "slopes' covariance\n",
           last->most.host / MB, last->most.gpu / MB,
           (last->most.host + last->most.gpu) / involved);
    printf("  budget: %.3f s, Strehl ratio %.6f\n", last->budget_seconds, last->budget.strehl);
    fflush(stdout);
}

static int measure(const aom_telescope *telescope, const char *device, trial runs[2],
                   const trial baseline[2], aom_error *error)
{
    int code = time_build(telescope, device, &runs[0], error);
    aom_array_free(&runs[0].matrix);
    if (code == 0)
        code = time_build(telescope, device, &runs[1], error);
    if (code == 0)
        code = weigh_build(telescope, device, &runs[1], error);
    if (code != 0)
        return code;
    print(device, runs, baseline);
    double off = distance(&runs[1].matrix, &baseline[1].matrix);
    if (runs != baseline)
        printf("  distance from the baseline's matrix: %.1e\n", off);
    return off < 1e-5 ? 0 : aom_fail(error, EDOM, "%s's matrix is not the baseline's", device);
}

int main(int argc, char **argv)
{
    aom_lapack_choose_kernels();
    aom_telescope telescope = describe(argc > 1 ? (int)strtol(argv[1], NULL, 10) : 40,
                                       argc > 2 ? (int)strtol(argv[2], NULL, 10) : 1);
    char *usual[] = {"cpu", "cuda:0", NULL}, **devices = argc > 3 ? argv + 3 : usual;
    aom_error error;
    trial baseline[2] = {0};
    int code = measure(&telescope, *devices++, baseline, baseline, &error);
    for (; code == 0 && *devices; devices++) {
        trial runs[2] = {0};
        code = measure(&telescope, *devices, runs, baseline, &error);
        aom_array_free(&runs[1].matrix);
        if (code == ENODEV && argc <= 3) {
            printf("%s: skipped (%s)\n", *devices, error.message);
            code = 0;
        }
    }
    aom_array_free(&baseline[1].matrix);
    if (code != 0)
        fprintf(stderr, "mmse: %s\n", error.message);
    return code != 0;
}
