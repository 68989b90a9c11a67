/* Both models of Fornax A on the 128 tiles of the MWA, against NumPy. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "support/numpy.h"
#include "support/observing.h"

#define SCRIPT "tests/support/visibility_sum.py"
#define STEP 1800.0

enum {
    BASELINES = 128 * 127 / 2,
    SAMPLES = 400
};

typedef struct sample {
    double first, second, lst, frequency;
} sample;

typedef struct answer {
    double uvw[3], re, im, flux;
} answer;

static const double frequencies[] = {120e6, 190e6};

static size_t row_of(size_t index)
{
    return index * 7919 % (2 * (size_t)BASELINES);
}

static void ask_numpy(const char *folder, const char *layout, const char *sky,
                      const aom_observation *observation, aom_array *answers)
{
    sample samples[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++) {
        size_t first = 0, pair = row_of(i) % BASELINES, step = row_of(i) / BASELINES;
        for (; pair >= 127 - first; first++)
            pair -= 127 - first;
        samples[i] =
            (sample){(double)first, (double)(first + 1 + pair),
                     observation->lst + TURNED_BY(((double)step + 0.5) * STEP), frequencies[i % 2]};
    }
    aom_error error;
    rig_output output;
    test_path in = path_in(folder, "samples.npy"), out = path_in(folder, "answers.npy");
    assert_ok(
        rig_write_npy(in.text, &(aom_array){AOM_FLOAT64, {2, {SAMPLES, 4}}, samples}, &error));
    int code = numpy_run(
        RIG_ARGV(SCRIPT, layout, sky, aom_path_format("%.17g", observation->latitude).text,
                 aom_path_format("%.17g", observation->ra).text,
                 aom_path_format("%.17g", observation->dec).text, in.text, out.text),
        &output, &error);
    if (code == ENOENT)
        skip_because(error.message);
    assert_ok(code);
    rig_output_free(&output);
    assert_ok(aom_array_load(out.text, answers, NULL, &error));
}

/* As a share of the total flux. */
static double worst_error(const aom_visibilities *all, const answer *answers)
{
    double worst = 0, strongest = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        const answer *truth = &answers[i];
        double complex value = truth->re + I * truth->im;
        for (int k = 0; k < 3; k++)
            assert_complex(all->baselines[row_of(i)].uvw[k], truth->uvw[k], 1e-9);
        worst = fmax(worst, cabs(observed(all, row_of(i), i % 2, AOM_XX) - value) / truth->flux);
        worst = fmax(worst, cabs(observed(all, row_of(i), i % 2, AOM_YY) - value) / truth->flux);
        strongest = fmax(strongest, cabs(value) / truth->flux);
    }
    assert_true(strongest > 0.5);
    return worst;
}

static void compare(const char *folder, const char *name)
{
    static const aom_prediction ways[] = {
        {.chunk = 0}, {.chunk = 333}, {.mixed = true}, {.mixed = true, .chunk = 1001}};
    test_path layout = data_file("interferometry-data/mwa_128_enh.txt"), table = data_file(name);
    if (access(SCRIPT, R_OK) != 0)
        skip_because(SCRIPT " is not in the working directory");
    aom_observation observation = {.latitude = -26.7033 * AOM_DEGREE,
                                   .ra = 50 * AOM_DEGREE,
                                   .dec = -36 * AOM_DEGREE,
                                   .lst = 35 * AOM_DEGREE,
                                   .frequencies = frequencies,
                                   .channels = COUNT(frequencies)};
    aom_array answers;
    ask_numpy(folder, layout.text, table.text, &observation, &answers);
    aom_error error;
    aom_antennas antennas;
    aom_sky *sky = NULL;
    aom_compute *compute = computing_open(computing_device());
    assert_ok(aom_antennas_load(layout.text, &antennas, &error));
    assert_ok(aom_sky_open(table.text, &sky, &error));
    observation.antennas = antennas.at;
    observation.antenna_count = antennas.count;
    for (size_t i = 0; i < COUNT(ways); i++) {
        aom_simulation simulation = {&sky, 1, 2, STEP, ways[i], .block_bytes = i % 2 << 20};
        aom_visibilities all;
        assert_ok(observing_try(compute, &observation, &simulation, &all, NULL, &error));
        double worst = worst_error(&all, answers.data);
        aom_visibilities_free(&all);
        print_message("%s, chunks of %zu: %.1e\n", ways[i].mixed ? "mixed" : "double",
                      ways[i].chunk, worst);
        assert_true(worst < (ways[i].mixed ? 1e-6 : 1e-11));
    }
    aom_compute_destroy(compute);
    aom_sky_close(sky);
    aom_antennas_free(&antennas);
    aom_array_free(&answers);
}

static void points_and_gaussians_agree_however_they_are_chunked(void **state)
{
    compare(*state, "interferometry-data/fornax_a_points_gaussians.fits");
}

static void shapelets_agree_however_they_are_chunked(void **state)
{
    compare(*state, "interferometry-data/fornax_a_shapelets.fits");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(points_and_gaussians_agree_however_they_are_chunked),
        scratch_test(shapelets_agree_however_they_are_chunked),
    };
    return computing_run_on_each(tests);
}
