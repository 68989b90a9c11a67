/* A loop is calibrated through the daemon and closed, on real instruments' responses. */
#include "support/plant.h"

#include <complex.h>
#include <math.h>
#include <string.h>

#include "support/algebra.h"

#define GAIN 0.4
#define MULT 0.999

typedef struct instrument {
    const char *response, *rest, *mask; /* under the test data; NULL for none */
    aom_shape mirror, sensor;
    double delay;
    double cut;  /* of the singular values */
    size_t rank; /* what that leaves */
} instrument;

static aom_path_text data_path(const char *name)
{
    aom_path_text path = {""};
    if (name)
        assert_non_null(realpath(data_file(name).text, path.text));
    return path;
}

static void replace(double **values, const aom_path_text *file, size_t count)
{
    if (!file->text[0])
        return;
    free(*values);
    *values = plant_load(file->text, count);
}

static plant *build(scene *self)
{
    const instrument *kind = self->parameter;
    aom_path_text response = data_path(kind->response), rest = data_path(kind->rest),
                  mask = data_path(kind->mask);
    plant *bench = plant_add(self, kind->mirror, kind->sensor);
    bench->delay = kind->delay;
    replace(&bench->response, &response, bench->actuators * bench->pixels);
    for (size_t i = 0; i < bench->pixels; i++)
        bench->rest[i] = 0.1 * bench->response[i];
    replace(&bench->rest, &rest, bench->pixels);
    if (kind->mask)
        client_keys(bench->loop, "mask = \"%s\";", mask.text);
    client_keys(bench->loop, "filter = { gain = %f; mult = %f; };", GAIN, MULT);
    plant_start(bench);
    return bench;
}

static double *measure(plant *bench, const char *method)
{
    size_t count = bench->actuators * bench->pixels;
    aom_path_text file = aom_path_format("%s/%s.fits", bench->scene->scratch.files, method);
    plant_ask(bench, "measure-response", "ho", file.text, "--amplitude", "0.125", "--method",
              method, "--frames", "1", "--settle",
              aom_path_format("%.0f", ceil(bench->delay) - 1).text);
    plant_serve(bench, 0);
    double *measured = plant_load(file.text, count);
    assert_true(algebra_distance(measured, bench->response, count) < 1e-4);
    return measured;
}

/* Leaves the loop with aomatmul-recon's matrix, and in `shape` a random one that it can see. */
static void calibrate(plant *bench, double *shape)
{
    const instrument *kind = bench->scene->parameter;
    size_t actuators = bench->actuators, pixels = bench->pixels;
    plant_ask(bench, "take-reference", "ho", "--frames", "2");
    plant_serve(bench, 0);

    free(measure(bench, "push-pull"));
    double *measured = measure(bench, "hadamard");

    double *inverse = algebra_zeros(actuators * pixels), *image = algebra_zeros(pixels);
    assert_int_equal(algebra_invert(measured, actuators, pixels, kind->cut, inverse), kind->rank);
    aom_path_text response = rig_scratch_file(&bench->scene->scratch, "hadamard.fits"),
                  file = rig_scratch_file(&bench->scene->scratch, "cm.fits");
    run_expecting(0, RIG_ARGV("aomatmul-recon", "invert", response.text, "-o", file.text));
    scene_ctl(bench->scene, 0, "load-matrix", "ho", file.text);

    client_draw(bench->loop, shape, actuators);
    algebra_add_up(measured, actuators, pixels, shape, image);
    algebra_analyse(inverse, actuators, pixels, image, shape);
    free(measured);
    free(inverse);
    free(image);
}

static void check_static_aberration(plant *bench, const double *shape)
{
    memcpy(bench->aberration, shape, bench->actuators * sizeof *shape);
    plant_run(bench, 4, AOM_OPEN);
    double wavefront = algebra_norm(bench->seen, bench->actuators);
    double signal = algebra_norm(bench->image, bench->pixels);
    assert_true(wavefront > 1);
    scene_ctl(bench->scene, 0, "close-loop", "ho");
    plant_run(bench, 50, AOM_PUBLISHED);
    assert_true(algebra_norm(bench->seen, bench->actuators) < wavefront / 100);
    assert_true(algebra_norm(bench->image, bench->pixels) < signal / 100);
}

/* Residual over disturbance, at `angle` radians a frame. */
static double complex rejection(double angle, double delay)
{
    double complex lag = cexp(-I * angle);
    double whole = floor(delay), fraction = delay - whole;
    double complex mirror = cpow(lag, whole) * (1 - fraction + fraction * lag);
    return 1 / (1 + GAIN * mirror / (1 - MULT * lag));
}

/* The loop is linear, so the sines run together, and whole periods keep them apart. */
static void check_sines(plant *bench, const double *shape)
{
    enum {
        SETTLING = 40,
        WINDOW = 64
    };
    static const int periods[] = {1, 3, 7, 12, 20, 29};
    double complex sent[COUNT(periods)] = {0}, left[COUNT(periods)] = {0};
    for (int frame = -SETTLING; frame < WINDOW; frame++) {
        double turn = 2 * M_PI * frame / WINDOW, level = 0;
        for (size_t i = 0; i < COUNT(periods); i++)
            level += sin(periods[i] * turn + (double)i) / 4;
        for (size_t a = 0; a < bench->actuators; a++)
            bench->aberration[a] = level * shape[a];
        plant_run(bench, 1, AOM_PUBLISHED);
        double residual = algebra_dot(bench->seen, shape, bench->actuators) /
                          algebra_dot(shape, shape, bench->actuators);
        for (size_t i = 0; frame >= 0 && i < COUNT(periods); i++) {
            sent[i] += level * cexp(-I * periods[i] * turn);
            left[i] += residual * cexp(-I * periods[i] * turn);
        }
    }
    for (size_t i = 0; i < COUNT(periods); i++) {
        double complex expected = rejection(2 * M_PI * periods[i] / WINDOW, bench->delay);
        double complex found = left[i] / sent[i];
        if (!(cabs(found / expected - 1) < 0.02))
            fail_because("at %d/%d of the frame rate, %g at %g rad is left, not %g at %g rad",
                         periods[i], WINDOW, cabs(found), carg(found), cabs(expected),
                         carg(expected));
    }
}

static void the_loop_closes_on_what_it_measured(void **state)
{
    plant *bench = build(*state);
    double *shape = algebra_zeros(bench->actuators);
    calibrate(bench, shape);
    check_static_aberration(bench, shape);
    check_sines(bench, shape);
    free(shape);
    plant_free(bench);
}

/* At this gain and delay a plain integrator diverges. POLC sees the aberration as if the mirror
 * were flat, so its first command is already the last. */
static void polc_corrects_in_one_step_despite_the_delay(void **state)
{
    enum {
        ACTUATORS = 12,
        PIXELS = 50
    };
    scene *self = *state;
    plant *bench = plant_add(self, SHAPE(1, ACTUATORS), SHAPE(1, PIXELS));
    bench->delay = 3.4;
    double inverse[ACTUATORS * PIXELS], command[ACTUATORS];
    algebra_invert(bench->response, ACTUATORS, PIXELS, 1e-3, inverse);
    client *loop = bench->loop;
    loop->matrix_file = client_save(loop, "cm.npy", AOM_FLOAT64, SHAPE(ACTUATORS, PIXELS), inverse);
    client_save(loop, "response.npy", AOM_FLOAT64, SHAPE(ACTUATORS, PIXELS), bench->response);
    client_keys(loop, "filter = { gain = 1.0; mult = 1.0; };"
                      "polc = { response = \"response.npy\"; delay = 3.4; };");
    plant_start(bench);
    scene_ctl(self, 0, "close-loop", "ho");
    for (int frame = 0; frame < 60; frame++) {
        if (frame % 10 == 0)
            client_draw(loop, bench->aberration, ACTUATORS);
        plant_run(bench, 1, AOM_PUBLISHED);
        plant_read_mirror(bench, command);
        for (size_t a = 0; a < ACTUATORS; a++)
            assert_float_equal(command[a], -bench->aberration[a], 1e-4);
    }
    plant_free(bench);
}

int main(void)
{
    const instrument synthetic = {
        .mirror = SHAPE(4, 5), .sensor = SHAPE(6, 11), .delay = 1.6, .cut = 1e-3, .rank = 20};
    const instrument kalao = {.response = "real-data/kalao/respM.fits",
                              .mask = "real-data/kalao/WFSmask.fits",
                              .mirror = SHAPE(12, 12),
                              .sensor = SHAPE(11, 22),
                              .delay = 2,
                              .cut = 1e-2,
                              .rank = 127};
    const instrument ao3k = {.response = "real-data/ao3k/respM.fits.fz",
                             .rest = "real-data/ao3k/wfsref.fits",
                             .mirror = SHAPE(1, 188),
                             .sensor = SHAPE(160, 160),
                             .delay = 1,
                             .cut = 1e-3,
                             .rank = 188};
    const struct CMUnitTest tests[] = {
        scene_test_with(the_loop_closes_on_what_it_measured, synthetic),
        scene_test_with(the_loop_closes_on_what_it_measured, kalao),
        scene_test_with(the_loop_closes_on_what_it_measured, ao3k),
        scene_test(polc_corrects_in_one_step_despite_the_delay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
