/* measure-response and measure-delay on a simulated instrument, and the mirror afterwards. */
#include "support/plant.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "support/algebra.h"

#include "rig/truth.h"

enum {
    ACTUATORS = 12,
    PIXELS = 70,
    MODES = 5
};

static const char push_pull[] = "push-pull", hadamard[] = "hadamard";
static const char response[] = "measure-response", delay[] = "measure-delay";

/* The mirror holds this when a measurement begins. */
static const double shape[ACTUATORS] = {0.25, -0.5, 0,     0.125,  0.5, -0.25,
                                        0,    0,    0.375, -0.125, 0,   0.25};

static plant *add_bench(scene *self)
{
    plant *bench = plant_add(self, SHAPE(3, 4), SHAPE(7, 10));
    bench->delay = 2.5;
    client_draw(bench->loop, bench->rest, PIXELS);
    return bench;
}

static void start(plant *bench)
{
    plant_start(bench);
    plant_bend(bench, shape);
}

static bool is_restored(const plant *bench)
{
    double mirror[ACTUATORS];
    plant_read_mirror(bench, mirror);
    return algebra_distance(mirror, shape, ACTUATORS) == 0;
}

static void assert_as_before(plant *bench)
{
    assert_true(is_restored(bench));
    scene_await_state(bench->scene, bench->loop, "open");
    plant_run(bench, PLANT_MEMORY, AOM_OPEN);
}

static aom_path_text result_file(const plant *bench)
{
    return rig_scratch_file(&bench->scene->scratch, "response.fits");
}

static double distance_from(const plant *bench, const double *truth, size_t patterns)
{
    aom_error error;
    aom_array array;
    assert_ok(aom_array_load(result_file(bench).text, &array, NULL, &error));
    assert_int_equal(array.shape.axes, 3);
    assert_memory_equal(array.shape.length, SHAPE(patterns, 7, 10).length, 3 * sizeof(size_t));
    double distance = rig_relative_error(array.data, truth, patterns * PIXELS);
    aom_array_free(&array);
    return distance;
}

/* With the method that is the scene's parameter. */
#define ask_response(bench, ...)                                                                   \
    plant_ask(bench, response, "ho", result_file(bench).text, "--method",                          \
              (bench)->scene->parameter, __VA_ARGS__)

static void actuators_are_poked_about_the_present_shape(void **state)
{
    plant *bench = add_bench(*state);
    start(bench);
    ask_response(bench, "--amplitude", "0.125");
    plant_serve(bench, 0);
    assert_true(distance_from(bench, bench->response, ACTUATORS) < 1e-5);
    for (size_t a = 0; a < ACTUATORS; a++) {
        assert_float_equal(bench->least[a], shape[a] - 0.125, 1e-6);
        assert_float_equal(bench->most[a], shape[a] + 0.125, 1e-6);
    }
    assert_as_before(bench);
    plant_free(bench);
}

static void given_modes_are_poked(void **state)
{
    plant *bench = add_bench(*state);
    double modes[MODES * ACTUATORS], truth[MODES * PIXELS] = {0};
    client_draw(bench->loop, modes, COUNT(modes));
    for (size_t k = 0; k < MODES; k++)
        algebra_add_up(bench->response, ACTUATORS, PIXELS, modes + k * ACTUATORS,
                       truth + k * PIXELS);
    aom_path_text file =
        client_save(bench->loop, "modes.fits", AOM_FLOAT64, SHAPE(MODES, 3, 4), modes);
    start(bench);
    for (int round = 0; round < 2; round++) {
        if (round == 1)
            scene_ctl(bench->scene, 0, "set", "ho", "clip.max", "0.625");
        plant_bend(bench, shape);
        ask_response(bench, "--amplitude", "0.5", "--modes", file.text);
        plant_serve(bench, 0);
        assert_true(distance_from(bench, truth, MODES) < 1e-5);
        assert_true((bench->most[4] <= 0.625) == (round == 1));
        assert_as_before(bench);
    }
    plant_free(bench);
}

static void the_response_is_in_the_units_of_the_signal(void **state)
{
    plant *bench = add_bench(*state);
    double mask[PIXELS], truth[ACTUATORS * PIXELS];
    for (size_t i = 0; i < PIXELS; i++)
        mask[i] = (double)(i % 3) / 2;
    for (size_t i = 0; i < COUNT(truth); i++)
        truth[i] = 3 * mask[i % PIXELS] * bench->response[i];
    client_save(bench->loop, "mask.npy", AOM_FLOAT64, SHAPE(PIXELS), mask);
    client_keys(bench->loop, "dark = 0.5; flat = 3.0; mask = \"mask.npy\"; reference = 1.0;");
    start(bench);
    ask_response(bench, "--amplitude", "0.125");
    plant_serve(bench, 0);
    assert_true(distance_from(bench, truth, ACTUATORS) < 1e-5);
    plant_free(bench);
}

static void pokes_stay_within_the_clip(void **state)
{
    plant *bench = add_bench(*state);
    double least[ACTUATORS], most[ACTUATORS];
    for (size_t a = 0; a < ACTUATORS; a++) {
        least[a] = a == 1 || a == 6 ? shape[a] : -1;
        most[a] = a == 4 ? shape[a] + 0.0625 : a == 6 ? shape[a] : 1;
    }
    client_save(bench->loop, "min.npy", AOM_FLOAT64, SHAPE(ACTUATORS), least);
    client_save(bench->loop, "max.npy", AOM_FLOAT64, SHAPE(ACTUATORS), most);
    client_keys(bench->loop, "clip = { min = \"min.npy\"; max = \"max.npy\"; step = 0.125; };");
    start(bench);
    ask_response(bench, "--amplitude", "0.25");
    said answer = plant_serve(bench, 0);
    assert_true(plant_number(&answer, "limited") == 2 && plant_number(&answer, "pinned") == 1);
    memset(bench->response + 6 * (size_t)PIXELS, 0, PIXELS * sizeof(double));
    assert_true(distance_from(bench, bench->response, ACTUATORS) < 1e-5);
    for (size_t a = 0; a < ACTUATORS; a++)
        assert_true(bench->least[a] >= least[a] && bench->most[a] <= most[a]);
    assert_float_equal(bench->longest_step, 0.125, 1e-6);
    assert_as_before(bench);
    plant_free(bench);
}

static void hadamard_and_more_frames_beat_the_noise(void **state)
{
    static const char *const ways[][2] = {{push_pull, "1"}, {push_pull, "16"}, {hadamard, "1"}};
    plant *bench = add_bench(*state);
    bench->noise = 0.02;
    start(bench);
    double error[COUNT(ways)];
    for (size_t i = 0; i < COUNT(ways); i++) {
        plant_ask(bench, response, "ho", result_file(bench).text, "--amplitude", "0.125",
                  "--method", ways[i][0], "--frames", ways[i][1]);
        plant_serve(bench, 0);
        error[i] = distance_from(bench, bench->response, ACTUATORS);
    }
    assert_true(error[0] < 0.2 && error[1] < error[0] / 2.5 && error[2] < error[0] / 2.5);
    plant_free(bench);
}

static void the_delay_of_a_noisy_plant_is_found(void **state)
{
    static const double delays[] = {1, 1.3, 2, 3.5, 6.8};
    plant *bench = add_bench(*state);
    bench->noise = 0.05;
    start(bench);
    for (size_t i = 0; i < COUNT(delays); i++) {
        bench->delay = delays[i];
        plant_ask(bench, delay, "ho", "--amplitude", "0.125");
        said answer = plant_serve(bench, 0);
        assert_float_equal(plant_number(&answer, "delay_frames"), delays[i], 0.1);
        assert_as_before(bench);
    }
    plant_free(bench);
}

static void a_step_that_the_clip_would_slow_is_made_smaller(void **state)
{
    plant *bench = add_bench(*state);
    client_keys(bench->loop, "clip = { step = 0.0625; max = 0.5; };");
    start(bench);
    plant_ask(bench, delay, "ho", "--amplitude", "0.25");
    said answer = plant_serve(bench, 0);
    assert_float_equal(plant_number(&answer, "delay_frames"), bench->delay, 1e-3);
    assert_true(plant_number(&answer, "amplitude") <= 0.0625 / 2);
    assert_true(bench->longest_step <= 0.0625 && bench->most[4] == 0.5);
    assert_as_before(bench);
    plant_free(bench);
}

/* Among so few pixels, noise alone often looks alike in two halves of the data. */
static void noise_on_two_pixels_is_no_delay(void **state)
{
    plant *bench = plant_add(*state, SHAPE(1, 3), SHAPE(1, 2));
    bench->delay = 2.5;
    bench->noise = 0.01;
    plant_start(bench);
    plant_ask(bench, delay, "ho", "--amplitude", "1");
    said answer = plant_serve(bench, 0);
    assert_float_equal(plant_number(&answer, "delay_frames"), bench->delay, 0.1);
    for (int i = 0; i < 25; i++) {
        plant_ask(bench, delay, "ho", "--amplitude", "1e-9", "--repeats", "2");
        answer = plant_serve(bench, 1);
        assert_contains(answer.out, "noise");
    }
    plant_free(bench);
}

static void a_dead_mirror_has_no_delay(void **state)
{
    plant *bench = add_bench(*state);
    memset(bench->response, 0, (size_t)ACTUATORS * PIXELS * sizeof(double));
    start(bench);
    for (int noisy = 0; noisy < 2; noisy++) {
        bench->noise = 0.05 * noisy;
        plant_ask(bench, delay, "ho", "--amplitude", "0.125");
        said answer = plant_serve(bench, 1);
        assert_contains(answer.out, "does not show");
        assert_as_before(bench);
    }
    plant_free(bench);
}

/* The scene's parameter is the command, which would go on for thousands of frames. */
static void ask_at_length(plant *bench, const char *timeout)
{
    if (bench->scene->parameter == response)
        plant_ask(bench, response, "ho", result_file(bench).text, "--amplitude", "0.25", "--frames",
                  "500", "--timeout", timeout);
    else
        plant_ask(bench, delay, "ho", "--amplitude", "0.25", "--repeats", "500", "--timeout",
                  timeout);
}

/* Returns with the mirror over 0.2 from its shape. A response gets there, and must come back, in
 * steps of 1/32. */
static plant *begin_poking(scene *self, const char *timeout)
{
    plant *bench = add_bench(self);
    if (self->parameter == response)
        client_keys(bench->loop, "clip = { step = 0.03125; };");
    start(bench);
    ask_at_length(bench, timeout);
    int64_t deadline = aom_now() + PATIENCE;
    for (double mirror[ACTUATORS], far = 0; far < 0.2; aom_sleep(AOM_MS)) {
        assert_true(aom_now() < deadline && !rig_process_wait(&self->other, 0));
        plant_step(bench);
        plant_read_mirror(bench, mirror);
        for (size_t a = 0; a < ACTUATORS; a++)
            far = fmax(far, fabs(mirror[a] - shape[a]));
    }
    return bench;
}

static void await_restoring(const plant *bench)
{
    for (int64_t deadline = aom_now() + PATIENCE; !is_restored(bench); aom_sleep(AOM_MS))
        assert_true(aom_now() < deadline);
}

static void killing_ctl_restores_the_mirror(void **state)
{
    scene *self = *state;
    plant *bench = begin_poking(self, "600");
    uint64_t before = aom_stream_count(bench->loop->camera.output);
    rig_process_signal(&self->other, SIGKILL);
    plant_answer(bench, 128 + SIGKILL);
    await_restoring(bench);
    uint64_t steps = aom_stream_count(bench->loop->camera.output) - before;
    assert_true(steps >= (self->parameter == response ? 7 : 1));
    assert_as_before(bench);
    plant_free(bench);
}

static void a_dead_camera_restores_the_mirror(void **state)
{
    plant *bench = begin_poking(*state, "2");
    said answer = plant_answer(bench, 1);
    assert_contains(answer.out, "frame");
    assert_int_not_equal(access(result_file(bench).text, F_OK), 0);
    assert_as_before(bench);
    plant_free(bench);
}

static void a_camera_that_vanishes_restores_the_mirror(void **state)
{
    scene *self = *state;
    plant *bench = begin_poking(self, "600");
    aom_error error;
    assert_ok(aom_stream_remove(self->scratch.streams, bench->loop->input, &error));
    plant_answer(bench, 1);
    assert_true(is_restored(bench));
    plant_free(bench);
}

static void stopping_the_daemon_restores_the_mirror(void **state)
{
    plant *bench = begin_poking(*state, "600");
    scene_stop(*state);
    assert_true(is_restored(bench));
    plant_answer(bench, 1);
    plant_free(bench);
}

static void a_closed_loop_is_not_poked(void **state)
{
    plant *bench = add_bench(*state);
    client_keys(bench->loop, "filter = { gain = 0.5; };");
    start(bench);
    scene_ctl(bench->scene, 0, "close-loop", "ho");
    ask_at_length(bench, "600");
    said answer = plant_serve(bench, 1);
    assert_contains(answer.out, "open");
    for (size_t a = 0; a < ACTUATORS; a++)
        assert_true(bench->least[a] == shape[a] && bench->most[a] == shape[a]);
    plant_free(bench);
}

#define BOTH_METHODS(test) scene_test_with(test, push_pull), scene_test_with(test, hadamard)
#define BOTH_COMMANDS(test) scene_test_with(test, response), scene_test_with(test, delay)

int main(void)
{
    const struct CMUnitTest tests[] = {
        BOTH_METHODS(actuators_are_poked_about_the_present_shape),
        BOTH_METHODS(given_modes_are_poked),
        BOTH_METHODS(the_response_is_in_the_units_of_the_signal),
        BOTH_METHODS(pokes_stay_within_the_clip),
        scene_test(hadamard_and_more_frames_beat_the_noise),
        scene_test(the_delay_of_a_noisy_plant_is_found),
        scene_test(a_step_that_the_clip_would_slow_is_made_smaller),
        scene_test(noise_on_two_pixels_is_no_delay),
        scene_test(a_dead_mirror_has_no_delay),
        BOTH_COMMANDS(killing_ctl_restores_the_mirror),
        scene_test_with(a_dead_camera_restores_the_mirror, response),
        BOTH_COMMANDS(a_camera_that_vanishes_restores_the_mirror),
        BOTH_COMMANDS(stopping_the_daemon_restores_the_mirror),
        BOTH_COMMANDS(a_closed_loop_is_not_poked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
