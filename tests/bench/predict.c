/* Visibility terms a second, beside a vectorised NumPy sum. Run it from the top of the source.
 *     predict ANTENNAS COMPONENTS DEVICE... */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/thread.h"
#include "engine/cpu/lapack.h"
#include "fringe/numbers.h"
#include "fringe/predict/emitters.h"
#include "fringe/predict/schedule.h"
#include "rig/random.h"
#include "rig/scratch.h"
#include "support/numpy.h"

#define SHAPELET_TERMS 100
#define REPEATS 3
/* A GPU gets as many as WODEN's benchmark has, and then one, as the CPU does. */
#define GPU_CHANNELS 80

typedef struct contest {
    aom_antenna antennas[AOM_MAX_ANTENNAS];
    aom_shapelet_term terms[SHAPELET_TERMS];
    double frequencies[GPU_CHANNELS];
    aom_observation observation;
    aom_visibilities rows;
    aom_component *components;
    size_t count;
    aom_array truth;
    double baseline; /* terms a second */
} contest;

typedef struct variant {
    const char *name;
    aom_component_shape shape;
    bool mixed, polarised, rounded;
} variant;

/* Of the first channel, which NumPy sums. */
static const double frequency = AOM_SKY_FREQUENCY;

static void lay_out(contest *self, size_t antennas)
{
    float random[3];
    for (size_t i = 0; i < antennas; i++) {
        rig_random_fill(i, random, 3);
        self->antennas[i] = (aom_antenna){"", 1500 * random[0], 1500 * random[1], 5 * random[2]};
    }
    for (size_t i = 0; i < self->count; i++) {
        rig_random_fill(antennas + i, random, 3);
        self->components[i] = (aom_component){.ra = 0.2 * random[0],
                                              .dec = -0.5 + 0.2 * random[1],
                                              .major = 1e-3,
                                              .minor = 5e-4,
                                              .angle = (double)i,
                                              .flux = 1 + random[2]};
    }
    for (int i = 0; i < SHAPELET_TERMS; i++)
        self->terms[i] = (aom_shapelet_term){i / 10, i % 10, 1.0 / (1 + i)};
    for (int i = 0; i < GPU_CHANNELS; i++)
        self->frequencies[i] = frequency + 40e3 * i;
    self->observation = (aom_observation){
        self->antennas, antennas, .latitude = -0.47, .dec = -0.5, .frequencies = self->frequencies,
        .channels = 1};
}

static void schedule(contest *self, bool rounded)
{
    aom_schedule_fill(&self->observation, &(aom_simulation){.times = 1, .time_step = 1}, 0,
                      &self->rows);
    for (size_t i = 0; rounded && i < self->rows.rows; i++)
        for (int k = 0; k < 3; k++)
            self->rows.baselines[i].uvw[k] = (float)self->rows.baselines[i].uvw[k];
}

static int write_inputs(const contest *self, const char *uvw_path, const char *sources_path,
                        aom_error *error)
{
    aom_array uvw = {0}, sources = {0};
    int code = aom_array_create(AOM_FLOAT64, &(aom_shape){2, {self->rows.rows, 3}}, &uvw, error);
    if (code == 0)
        code = aom_array_create(AOM_FLOAT64, &(aom_shape){2, {self->count, 4}}, &sources, error);
    for (size_t i = 0; code == 0 && i < 3 * self->rows.rows; i++)
        ((double *)uvw.data)[i] =
            self->rows.baselines[i / 3].uvw[i % 3] * frequency / AOM_LIGHT_SPEED;
    for (size_t i = 0; code == 0 && i < self->count; i++) {
        const aom_component *each = &self->components[i];
        aom_bearing to = aom_bearing_of(&self->observation, each->ra, each->dec);
        double row[] = {to.l, to.m, to.n_less_one, each->flux};
        memcpy((double *)sources.data + 4 * i, row, sizeof row);
    }
    if (code == 0)
        code = rig_write_npy(uvw_path, &uvw, error);
    if (code == 0)
        code = rig_write_npy(sources_path, &sources, error);
    aom_array_free(&uvw);
    aom_array_free(&sources);
    return code;
}

static int run_numpy(contest *self, aom_error *error)
{
    rig_scratch scratch = {0};
    rig_output output;
    int code = rig_scratch_create(&scratch, 64 * (self->rows.rows + self->count), error);
    aom_path_text uvw = rig_scratch_file(&scratch, "uvw.npy"),
                  sources = rig_scratch_file(&scratch, "sources.npy"),
                  sums = rig_scratch_file(&scratch, "sums.npy");
    if (code == 0)
        code = write_inputs(self, uvw.text, sources.text, error);
    if (code == 0)
        code = numpy_run(RIG_ARGV("tests/bench/predict.py", uvw.text, sources.text, sums.text),
                         &output, error);
    if (code == 0) {
        char *version = NULL;
        self->baseline = (double)(self->rows.rows * self->count) / strtod(output.out, &version);
        printf("%zu baselines, %zu components: NumPy%s sums %.2e point terms a second\n",
               self->rows.rows, self->count, version, self->baseline);
        rig_output_free(&output);
        code = aom_array_load(sums.text, &self->truth, NULL, error);
    }
    rig_scratch_remove(&scratch);
    return code;
}

/* As a share of the total flux, which is about the number of components. */
static double worst_error(const contest *self)
{
    const aom_complex *truth = self->truth.data;
    double worst = 0;
    for (size_t i = 0; i < self->rows.rows; i++) {
        aom_complex found = self->rows.values[i * self->rows.channels * AOM_PRODUCTS];
        worst = fmax(worst, hypot(found.re - truth[i].re, found.im - truth[i].im));
    }
    return worst / (double)self->count;
}

static int measure(contest *self, aom_compute *compute, const variant *way, aom_error *error)
{
    size_t terms = way->shape == AOM_SHAPELET ? SHAPELET_TERMS : 0;
    size_t count = terms > 0 ? (self->count + terms - 1) / terms : self->count;
    for (aom_component *each = self->components; each < self->components + count; each++) {
        each->shape = way->shape;
        each->terms = self->terms;
        each->term_count = terms;
        each->linear = way->polarised ? 0.1 : 0;
    }
    schedule(self, way->rounded);
    aom_sky *sky = NULL;
    double best = INFINITY;
    int code = aom_sky_of(self->components, count, &sky, error);
    for (int i = 0; code == 0 && i < REPEATS; i++) {
        int64_t began = aom_now();
        code = aom_predict(compute, &self->observation, sky, &(aom_prediction){.mixed = way->mixed},
                           &self->rows, error);
        best = fmin(best, (double)(aom_now() - began) / AOM_SECOND);
    }
    aom_sky_close(sky);
    if (code != 0)
        return code;
    double rate =
        (double)(self->rows.rows * self->rows.channels * count * (terms > 0 ? terms : 1)) / best;
    printf("  %-22s %-7s %9.2e %9.1f", way->name, way->mixed ? "mixed" : "double", rate,
           rate / self->baseline);
    if (way->shape == AOM_POINT && !way->polarised)
        printf(" %9.1e", worst_error(self));
    putchar('\n');
    return fflush(stdout);
}

static int measure_all(contest *self, const char *device, int threads, size_t channels,
                       aom_error *error)
{
    static const variant ways[] = {
        {"points", .shape = AOM_POINT},
        {"points", .mixed = true},
        {"polarised points", .polarised = true},
        {"polarised points", .mixed = true, .polarised = true},
        {"points, uvw as floats", .rounded = true},
        {"points, uvw as floats", .mixed = true, .rounded = true},
        {"Gaussians", .shape = AOM_GAUSSIAN},
        {"Gaussians", AOM_GAUSSIAN, .mixed = true},
        {"shapelet terms", .shape = AOM_SHAPELET},
    };
    aom_compute *compute = NULL;
    self->rows.channels = self->observation.channels = channels;
    int code =
        aom_compute_create(&(aom_compute_options){device, .threads = threads}, &compute, error);
    if (code == 0)
        printf("%-7s threads %-3d channels %-3zu %9s %9s %9s\n", device, threads, channels,
               "terms/s", "x NumPy", "error");
    for (size_t i = 0; code == 0 && i < sizeof ways / sizeof *ways; i++)
        code = measure(self, compute, &ways[i], error);
    aom_compute_destroy(compute);
    return code;
}

static int hold(contest *self, size_t antennas, char **devices, aom_error *error)
{
    int cores = aom_thread_cores(NULL, 0);
    lay_out(self, antennas);
    int code =
        aom_visibilities_create(antennas * (antennas - 1) / 2, GPU_CHANNELS, &self->rows, error);
    if (code != 0)
        return code;
    schedule(self, false);
    code = run_numpy(self, error);
    for (; code == 0 && *devices; devices++) {
        size_t channels = strcmp(*devices, "cpu") == 0 ? 1 : GPU_CHANNELS;
        code = measure_all(self, *devices, 1, channels, error);
        if (code == 0 && cores > 1)
            code = measure_all(self, *devices, cores, channels, error);
        if (code == 0 && channels > 1)
            code = measure_all(self, *devices, cores, 1, error);
    }
    aom_array_free(&self->truth);
    aom_visibilities_free(&self->rows);
    return code;
}

int main(int argc, char **argv)
{
    size_t antennas = argc > 3 ? strtoul(argv[1], NULL, 10) : 0;
    size_t count = argc > 3 ? strtoul(argv[2], NULL, 10) : 0;
    if (antennas < 2 || antennas > AOM_MAX_ANTENNAS || count < 1) {
        fputs("usage: predict ANTENNAS COMPONENTS DEVICE...\n", stderr);
        return 2;
    }
    /* For NumPy, which inherits them. Its products are too small to gain from threads. */
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    aom_lapack_choose_kernels();
    aom_error error;
    contest self = {.components = calloc(count, sizeof(aom_component)), .count = count};
    int code = self.components ? hold(&self, antennas, argv + 3, &error) : aom_fail_memory(&error);
    free(self.components);
    if (code != 0)
        fprintf(stderr, "predict: %s\n", error.message);
    return code != 0;
}
