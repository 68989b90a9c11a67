/* Frames and commands that open a loop, and what the mirror does then and at a stop. */
#include <math.h>
#include <signal.h>
#include <string.h>

#include "support/algebra.h"
#include "support/twin.h"

enum {
    PIXELS = 40,
    MODES = 6,
};

static const char hold[] = "hold", ramp[] = "ramp";

static bool ramps(const twin *ho)
{
    return ho->scene->parameter == ramp;
}

/* A mirror that takes 0 to 100, and is flat far from the middle of that. */
static twin *add_loop(scene *self, const char *trips)
{
    twin *ho = twin_add(self, "ho", PIXELS, MODES, MODES);
    model_fill(&ho->model, MODEL_GAIN, 0.25);
    model_fill(&ho->model, MODEL_MULT, 0.75);
    twin_draw(ho, MODEL_OFFSET, 20, 30);
    model_fill(&ho->model, MODEL_MIN, 0);
    model_fill(&ho->model, MODEL_MAX, 100);
    client_keys(ho->loop, "ramp_time = 0.05; %s = \"%s\"; trip = { %s }; ",
                *trips ? "on_trip" : "on_stop", (const char *)self->parameter, trips);
    return ho;
}

/* Every command on the way must lie between the last one and the offset. */
static void watch_the_ramp(twin *ho)
{
    const double *offset = ho->model.array[MODEL_OFFSET], *from = ho->model.mirror;
    assert_true(algebra_distance(from, offset, MODES) > 1e-3);
    for (int64_t deadline = aom_now() + PATIENCE;
         algebra_distance(twin_read(ho), offset, MODES) > 0; aom_sleep(AOM_MS)) {
        assert_true(aom_now() < deadline);
        for (size_t a = 0; a < MODES; a++)
            assert_true(ho->found[a] > fmin(from[a], offset[a]) - 1e-2 &&
                        ho->found[a] < fmax(from[a], offset[a]) + 1e-2);
    }
    memcpy(ho->model.mirror, offset, MODES * sizeof *offset);
}

static void expect_trip_and_recover(twin *ho, const char *key)
{
    if (ramps(ho))
        watch_the_ramp(ho);
    scene_await_reason(ho->scene, ho->loop, "open", key);
    scene_await_log(ho->scene, "warning: loop \"ho\": open: tripped");
    assert_int_equal(scene_number(ho->scene, ho->loop, "trips"), 1);
    ho->model.closed = false;
    twin_compare(ho);

    scene_stop(ho->scene);
    scene_launch(ho->scene);
    twin_join(ho, "open");
    twin_compare(ho);
    twin_close_loop(ho);
}

/* The model is not told, since nothing may come of the frame. */
static void send_refused(twin *ho, aom_outcome outcome)
{
    client_send(ho->loop);
    assert_int_equal(client_await_end(ho->loop).outcome, outcome);
}

static void send_bad_frames(twin *ho, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        ho->loop->frame[i] = i % 2 ? NAN : INFINITY;
        send_refused(ho, AOM_INPUT_NOT_FINITE);
    }
}

static void rejected_frames_trip_only_in_a_row(void **state)
{
    twin *ho = add_loop(*state, "rejected = 3;");
    twin_start(ho, "closed");
    for (int round = 0; round < 3; round++) {
        send_bad_frames(ho, 2);
        twin_compare(ho);
        twin_run(ho, 1);
    }
    send_bad_frames(ho, 3);
    expect_trip_and_recover(ho, "`trip.rejected`");
    twin_run(ho, 5);
    twin_free(ho);
}

static void closing_forgets_the_frames_before(void **state)
{
    twin *ho = add_loop(*state, "rejected = 3;");
    twin_start(ho, "closed");
    send_bad_frames(ho, 2);
    twin_open_loop(ho);
    send_bad_frames(ho, 5);
    twin_close_loop(ho);
    send_bad_frames(ho, 2);
    twin_run(ho, 3);
    assert_int_equal(scene_number(*state, ho->loop, "trips"), 0);
    twin_free(ho);
}

/* With this matrix and a gain of 0.25, a pixel of -4 moves its actuator up by 1. */
static void make_diagonal(twin *ho)
{
    double *matrix = model_fill(&ho->model, MODEL_MATRIX, 0);
    for (size_t k = 0; k < MODES; k++)
        matrix[k * PIXELS + k] = 1;
}

static void push(twin *ho, size_t actuators, double by)
{
    for (size_t i = 0; i < PIXELS; i++)
        ho->loop->frame[i] = i < actuators ? -4 * by : 0;
}

static void clipping_trips_only_if_it_is_wide_and_lasts(void **state)
{
    twin *ho = add_loop(*state, "clipped = 2; clipped_time = 0.2;");
    make_diagonal(ho);
    twin_start(ho, "closed");
    /* Two actuators all along, and every one now and then. */
    int frames = 0;
    for (int64_t end = aom_now() + 500 * AOM_MS; aom_now() < end || frames % 2 == 0; frames++) {
        push(ho, frames % 2 ? MODES : 2, 1000);
        assert_int_equal(twin_exchange(ho), AOM_PUBLISHED);
    }
    int64_t began = aom_now();
    push(ho, 3, 1000);
    for (;;) {
        assert_true(aom_now() < began + PATIENCE);
        client_send(ho->loop);
        if (client_await_end(ho->loop).outcome == AOM_OPEN)
            break;
        assert_int_equal(model_frame(&ho->model, ho->loop->frame), AOM_PUBLISHED);
    }
    assert_true(aom_now() - began >= 200 * AOM_MS);
    expect_trip_and_recover(ho, "`trip.clipped`");
    twin_run(ho, 5);
    twin_free(ho);
}

/* The flux of these frames is 2 * `light` * PIXELS, whatever the reference. */
static void shine(twin *ho, double light)
{
    for (size_t i = 0; i < PIXELS; i++)
        ho->loop->frame[i] = 5 + light + (i % 2 ? 0.5 : -0.5);
}

static void check_flux(scene *self, bool normalize)
{
    twin *ho = add_loop(self, "flux = 800;");
    model_fill(&ho->model, MODEL_DARK, 5);
    model_fill(&ho->model, MODEL_FLAT, 2);
    model_fill(&ho->model, MODEL_REFERENCE, 21);
    ho->model.normalize = normalize;
    ho->model.alpha = normalize ? 1000 : 1;
    twin_start(ho, "closed");
    shine(ho, 10);
    assert_int_equal(twin_exchange(ho), AOM_PUBLISHED);
    shine(ho, 9.9375);
    send_refused(ho, AOM_TRIPPED);
    assert_int_equal(scene_number(self, ho->loop, "rejections.tripped"), 1);
    assert_contains(scene_ctl(self, 0, "status").out, "flux 795");
    expect_trip_and_recover(ho, "`trip.flux`");
    shine(ho, 11);
    assert_int_equal(twin_exchange(ho), AOM_PUBLISHED);
    twin_free(ho);
}

static void a_dark_frame_trips(void **state)
{
    check_flux(*state, false);
}

static void a_dark_frame_trips_before_it_is_normalised(void **state)
{
    check_flux(*state, true);
}

/* The reference is then subtracted with the dark, unless the flux is wanted. */
static void a_trip_can_be_set_while_frames_flow(void **state)
{
    twin *ho = add_loop(*state, "rejected = 9;");
    model_fill(&ho->model, MODEL_REFERENCE, 15);
    twin_start(ho, "closed");
    shine(ho, 9);
    assert_int_equal(twin_exchange(ho), AOM_PUBLISHED);
    scene_ctl(ho->scene, 0, "set", "ho", "trip.flux", "600");
    shine(ho, 10);
    assert_int_equal(twin_exchange(ho), AOM_PUBLISHED);
    shine(ho, 9);
    send_refused(ho, AOM_TRIPPED);
    expect_trip_and_recover(ho, "`trip.flux`");
    twin_free(ho);
}

static void too_large_a_stroke_is_never_sent(void **state)
{
    twin *ho = add_loop(*state, "stroke = 30;");
    make_diagonal(ho);
    twin_start(ho, "closed");
    /* Up and down, which must not cancel: 29.9 in all, and then 30.1. */
    push(ho, 2, 10);
    ho->loop->frame[2] = 4 * 9.9;
    assert_int_equal(twin_exchange(ho), AOM_PUBLISHED);
    push(ho, 2, 2.6);
    ho->loop->frame[2] = 4 * 9.9 / 4;
    send_refused(ho, AOM_TRIPPED);
    expect_trip_and_recover(ho, "`trip.stroke`");
    push(ho, 1, -1);
    assert_int_equal(twin_exchange(ho), AOM_PUBLISHED);
    twin_free(ho);
}

/* Each overflows at a later stage. The frames after it show that the state is as it was. */
static void overflow_leaves_the_state_clean(void **state)
{
    static const double pixels[] = {3e38, 1e30, 1e25};
    twin *ho = twin_add(*state, "ho", PIXELS, MODES, MODES + 1);
    double *matrix = ho->model.array[MODEL_MATRIX];
    model_fill(&ho->model, MODEL_GAIN, 0x1p30);
    twin_draw(ho, MODEL_PROJECTION, 0x1p19, 0x1p20);
    for (size_t k = 0; k < MODES; k++)
        matrix[k * PIXELS] = 2;
    twin_start(ho, "closed");
    for (size_t i = 0; i < COUNT(pixels); i++) {
        twin_run(ho, 3);
        uint64_t commands = aom_stream_count(ho->loop->camera.output);
        ho->loop->frame[0] = pixels[i];
        send_refused(ho, AOM_RESULT_NOT_FINITE);
        assert_int_equal(aom_stream_count(ho->loop->camera.output), commands);
    }
    twin_run(ho, 3);
    assert_int_equal(scene_number(*state, ho->loop, "rejections.result_not_finite"), COUNT(pixels));
    twin_free(ho);
}

static void stop_and_compare(twin *ho, bool moves)
{
    uint64_t before = aom_stream_count(ho->loop->camera.output);
    scene_stop(ho->scene);
    assert_int_equal(aom_stream_count(ho->loop->camera.output) > before, moves);
    if (moves)
        memcpy(ho->model.mirror, ho->model.array[MODEL_OFFSET], MODES * sizeof(double));
    twin_compare(ho);
}

static void a_stop_does_as_told_and_opens_nothing(void **state)
{
    twin *ho = add_loop(*state, "");
    twin_start(ho, "closed");
    twin_run(ho, 5);
    stop_and_compare(ho, ramps(ho));
    scene_launch(*state);
    twin_join(ho, "closed");
    twin_run(ho, 5);
    twin_free(ho);
}

static void a_stop_needs_no_camera(void **state)
{
    scene *self = *state;
    aom_error error;
    twin *ho = add_loop(self, "");
    twin_start(ho, "closed");
    twin_run(ho, 5);
    assert_ok(aom_stream_remove(self->scratch.streams, ho->loop->input, &error));
    scene_await_state(self, ho->loop, "waiting");
    stop_and_compare(ho, ramps(ho));
    twin_free(ho);
}

static void a_stop_leaves_another_writers_command(void **state)
{
    twin *ho = add_loop(*state, "");
    twin_start(ho, "closed");
    twin_run(ho, 5);
    ho->model.mirror[0] = 77;
    twin_write_mirror(ho);
    stop_and_compare(ho, false);
    twin_free(ho);
}

static void a_stop_leaves_a_command_that_was_there_before(void **state)
{
    twin *ho = add_loop(*state, "");
    twin_configure(ho);
    ho->model.mirror[0] = 77;
    twin_write_mirror(ho);
    scene_launch(*state);
    twin_join(ho, "open");
    twin_run(ho, 2);
    stop_and_compare(ho, false);
    twin_free(ho);
}

static void a_stop_leaves_one_that_came_while_it_waited(void **state)
{
    scene *self = *state;
    aom_error error;
    twin *ho = add_loop(self, "");
    twin_start(ho, "closed");
    twin_run(ho, 5);
    assert_ok(aom_stream_remove(self->scratch.streams, ho->loop->input, &error));
    scene_await_state(self, ho->loop, "waiting");
    ho->model.mirror[0] = 77;
    twin_write_mirror(ho);
    stop_and_compare(ho, false);
    twin_free(ho);
}

static twin *trip_as_the_camera_dies(scene *self)
{
    aom_error error;
    twin *ho = add_loop(self, "rejected = 1;");
    twin_start(ho, "closed");
    twin_run(ho, 5);
    scene_ctl(self, 0, "set", "ho", "ramp_time", "60");
    send_bad_frames(ho, 1);
    assert_ok(aom_stream_remove(self->scratch.streams, ho->loop->input, &error));
    client_create_input(ho->loop, AOM_FLOAT32, SHAPE(1, PIXELS));
    scene_await_log(self, "open: tripped");
    scene_await_reason(self, ho->loop, "open", "on a ramp; tripped");
    return ho;
}

static void a_trip_is_remembered_while_its_ramp_lasts(void **state)
{
    scene *self = *state;
    twin *ho = trip_as_the_camera_dies(self);
    assert_int_equal(kill(self->daemon.process.pid, SIGKILL), 0);
    assert_true(rig_process_wait(&self->daemon.process, PATIENCE));
    scene_launch(self);
    scene_await_reason(self, ho->loop, "open", "`trip.rejected`");
    twin_free(ho);
}

static void an_operator_can_end_that_ramp(void **state)
{
    scene *self = *state;
    twin *ho = trip_as_the_camera_dies(self);
    aom_sleep(200 * AOM_MS);
    scene_ctl(self, 0, "open-loop", "ho");
    scene_await_log(self, "input stream");
    assert_true(algebra_distance(twin_read(ho), ho->model.array[MODEL_OFFSET], MODES) > 1e-3);
    twin_free(ho);
}

static void a_trip_that_could_never_act_is_refused(void **state)
{
    scene_add(*state, "ho", MODES, PIXELS);
    scene_start(*state);
    assert_contains(scene_ctl((scene *)*state, 1, "set", "ho", "trip.clipped", "3").err,
                    "needs `clip`");
    assert_contains(scene_ctl((scene *)*state, 1, "set", "ho", "trip.clipped_time", "3").err,
                    "needs `trip.clipped`");
}

#define BOTH_WAYS(test) scene_test_with(test, hold), scene_test_with(test, ramp)

int main(void)
{
    const struct CMUnitTest tests[] = {
        BOTH_WAYS(rejected_frames_trip_only_in_a_row),
        scene_test_with(closing_forgets_the_frames_before, hold),
        BOTH_WAYS(clipping_trips_only_if_it_is_wide_and_lasts),
        BOTH_WAYS(a_dark_frame_trips),
        scene_test_with(a_dark_frame_trips_before_it_is_normalised, ramp),
        scene_test_with(a_trip_can_be_set_while_frames_flow, hold),
        BOTH_WAYS(too_large_a_stroke_is_never_sent),
        scene_test(overflow_leaves_the_state_clean),
        BOTH_WAYS(a_stop_does_as_told_and_opens_nothing),
        BOTH_WAYS(a_stop_needs_no_camera),
        scene_test_with(a_stop_leaves_another_writers_command, ramp),
        scene_test_with(a_stop_leaves_a_command_that_was_there_before, ramp),
        scene_test_with(a_stop_leaves_one_that_came_while_it_waited, ramp),
        scene_test_with(a_trip_is_remembered_while_its_ramp_lasts, ramp),
        scene_test_with(an_operator_can_end_that_ramp, ramp),
        scene_test(a_trip_that_could_never_act_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
