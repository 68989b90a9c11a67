/* take-reference, judged by what the loop subtracts afterwards. */
#include "support/plant.h"

#include <math.h>

#include "support/algebra.h"

enum {
    ACTUATORS = 5,
    PIXELS = 30,
    SCENES = 4
};

/* Any run of SCENES frames has the same mean, so it does not matter at which one ctl arrives. */
typedef struct sky {
    double frame[SCENES][PIXELS];
} sky;

static plant *add_bench(scene *self, sky *light)
{
    plant *bench = plant_add(self, SHAPE(1, ACTUATORS), SHAPE(1, PIXELS));
    client_keys(bench->loop, "publish = { sensor = \"s\"; };");
    for (size_t k = 0; k < SCENES; k++) {
        client_draw(bench->loop, light->frame[k], PIXELS);
        for (size_t i = 0; i < PIXELS; i++)
            light->frame[k][i] = floor((double)(k + 1) * (1000 + 500 * light->frame[k][i]));
    }
    return bench;
}

static void show(plant *bench, const double *frame)
{
    for (size_t i = 0; i < PIXELS; i++)
        bench->rest[i] = frame[i];
    plant_run(bench, 1, AOM_OPEN);
}

/* Adds the loop's `s` for that frame to `sum`. */
static void add_signal(plant *bench, const double *frame, double *sum)
{
    aom_error error;
    show(bench, frame);
    aom_stream *stream = must_open(bench->scene->scratch.streams, "s");
    float sensor[PIXELS];
    client_await_answer(bench->loop, stream);
    assert_ok(aom_stream_read(stream, sensor, NULL, PATIENCE, &error));
    aom_stream_close(stream);
    for (size_t i = 0; i < PIXELS; i++)
        sum[i] += sensor[i];
}

/* The signals of the frames that were averaged must cancel, without being nothing. */
static void assert_mean_is_reference(plant *bench, const sky *light, size_t scenes)
{
    double sum[PIXELS] = {0};
    add_signal(bench, light->frame[0], sum);
    double one = algebra_norm(sum, PIXELS);
    for (size_t k = 1; k < scenes; k++)
        add_signal(bench, light->frame[k], sum);
    assert_true(algebra_norm(sum, PIXELS) < 1e-5 * one);
}

static void it_averages_consecutive_frames(void **state)
{
    scene *self = *state;
    sky light;
    plant *bench = add_bench(self, &light);
    double mask[PIXELS];
    for (size_t i = 0; i < PIXELS; i++)
        mask[i] = (double)((i + 1) % 4) / 2;
    client_save(bench->loop, "mask.npy", AOM_FLOAT64, SHAPE(PIXELS), mask);
    client_keys(bench->loop, "%s", (const char *)self->parameter);
    plant_start(bench);

    plant_ask(bench, "take-reference", "ho", "--frames", "12");
    int64_t deadline = aom_now() + PATIENCE;
    for (size_t k = 0; !rig_process_wait(&self->other, 0) && aom_now() < deadline; k++)
        show(bench, light.frame[k % SCENES]);
    plant_answer(bench, 0);
    assert_mean_is_reference(bench, &light, SCENES);
    plant_free(bench);
}

static void it_passes_over_frames_that_are_dark_or_not_finite(void **state)
{
    scene *self = *state;
    sky light;
    plant *bench = add_bench(self, &light);
    client_keys(bench->loop, "normalize = true;");
    plant_start(bench);
    double before[PIXELS] = {0}, after[PIXELS] = {0};
    add_signal(bench, light.frame[0], before);

    plant_ask(bench, "take-reference", "ho", "--frames", "12");
    int64_t deadline = aom_now() + PATIENCE;
    while (!rig_process_wait(&self->other, 0) && aom_now() < deadline) {
        show(bench, light.frame[0]);
        bench->rest[0] = NAN;
        plant_run(bench, 1, AOM_INPUT_NOT_FINITE);
        bench->rest[0] = -1e6;
        plant_run(bench, 1, AOM_NO_FLUX);
    }
    plant_answer(bench, 0);
    add_signal(bench, light.frame[0], after);
    assert_true(algebra_norm(after, PIXELS) < 1e-5 * algebra_norm(before, PIXELS));
    plant_free(bench);
}

static void it_waits_for_a_slow_camera(void **state)
{
    scene *self = *state;
    sky light;
    plant *bench = add_bench(self, &light);
    plant_start(bench);
    show(bench, light.frame[2]);
    plant_ask(bench, "take-reference", "ho", "--frames", "2");
    for (size_t k = 0; !rig_process_wait(&self->other, 2 * AOM_SECOND) && k < 30; k++)
        show(bench, light.frame[k % 2]);
    plant_answer(bench, 0);
    assert_mean_is_reference(bench, &light, 2);
    plant_free(bench);
}

static void it_fails_rather_than_take_a_timeout_for_data(void **state)
{
    scene *self = *state;
    sky light;
    plant *bench = add_bench(self, &light);
    plant_start(bench);
    /* A dead camera with a frame left in its stream, and then one that dies halfway. */
    for (int frames = 0; frames <= 20; frames += 20) {
        show(bench, light.frame[0]);
        plant_ask(bench, "take-reference", "ho", "--frames", frames ? "21" : "1", "--timeout",
                  "0.2");
        for (int k = 0; k < frames && !rig_process_wait(&self->other, 10 * AOM_MS); k++)
            show(bench, light.frame[1]);
        said answer = plant_answer(bench, 1);
        assert_contains(answer.out, "frame");
        double signal[PIXELS] = {0};
        add_signal(bench, light.frame[2], signal);
        assert_true(algebra_distance(signal, light.frame[2], PIXELS) == 0);
    }
    plant_free(bench);
}

int main(void)
{
    static const char raw[] = "", calibrated[] = "dark = 100.0; flat = 1.5; mask = \"mask.npy\";",
                      normalised[] = "dark = 100.0; mask = \"mask.npy\"; normalize = true;";
    const struct CMUnitTest tests[] = {
        scene_test_with(it_averages_consecutive_frames, raw),
        scene_test_with(it_averages_consecutive_frames, calibrated),
        scene_test_with(it_averages_consecutive_frames, normalised),
        scene_test(it_passes_over_frames_that_are_dark_or_not_finite),
        scene_test(it_waits_for_a_slow_camera),
        scene_test(it_fails_rather_than_take_a_timeout_for_data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
