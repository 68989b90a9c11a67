/* When a loop is open, and when it opens by itself. */
#include "support/twin.h"

#include <signal.h>
#include <string.h>

enum {
    PIXELS = 40,
    MODES = 6
};

static const bool with_filter = true, without_filter = false;

static bool is_filtered(const scene *self)
{
    return *(const bool *)self->parameter;
}

static twin *add_loop(scene *self)
{
    twin *ho = twin_add(self, "ho", PIXELS, MODES, MODES);
    if (is_filtered(self))
        model_fill(&ho->model, MODEL_GAIN, 0.25);
    return ho;
}

static void assert_open_because(twin *ho, const char *part)
{
    scene_await_reason(ho->scene, ho->loop, "open", part);
    ho->model.closed = false;
}

static void run_and_close_again(twin *ho)
{
    twin_run(ho, 5);
    twin_close_loop(ho);
    twin_run(ho, 5);
}

static void only_a_filter_makes_it_start_open(void **state)
{
    twin *ho = add_loop(*state);
    twin_configure(ho);
    scene_launch(*state);
    twin_join(ho, is_filtered(*state) ? "open" : "closed");
    run_and_close_again(ho);
    twin_free(ho);
}

static void an_open_loop_measures_and_holds_the_mirror(void **state)
{
    twin *ho = add_loop(*state);
    ho->publishes = true;
    twin_start(ho, "closed");
    twin_run(ho, 10);
    twin_open_loop(ho);
    twin_run(ho, 20);
    assert_int_equal(scene_number(*state, ho->loop, "frames"), 30);
    assert_int_equal(scene_number(*state, ho->loop, "published"), 10);
    assert_int_equal(scene_number(*state, ho->loop, "rejected"), 0);
    run_and_close_again(ho);
    twin_free(ho);
}

static void it_opens_after_the_commands_asked_for(void **state)
{
    scene *self = *state;
    twin *ho = add_loop(self);
    twin_start(ho, "open");
    scene_ctl(self, 0, "close-loop", "ho", "--frames", "7");
    model_close(&ho->model);
    twin_run(ho, 7);
    ho->model.closed = false;
    run_and_close_again(ho);
    twin_run(ho, 10);
    twin_free(ho);
}

static void check_reattaching(scene *self, bool output)
{
    twin *ho = add_loop(self);
    twin_start(ho, "closed");
    twin_run(ho, 10);
    aom_error error;
    assert_ok(aom_stream_remove(self->scratch.streams, output ? "ho_out" : "ho_in", &error));
    scene_await_state(self, ho->loop, "waiting");
    if (output) {
        client_create_output(ho->loop, SHAPE(1, MODES));
        memset(ho->model.mirror, 0, MODES * sizeof *ho->model.mirror);
    } else {
        client_create_input(ho->loop, AOM_FLOAT32, SHAPE(1, PIXELS));
    }
    twin_join(ho, is_filtered(self) ? "open" : "closed");
    if (is_filtered(self))
        assert_open_because(ho, "attach");
    run_and_close_again(ho);
    twin_free(ho);
}

static void a_new_camera_stream_opens_only_a_filter(void **state)
{
    check_reattaching(*state, false);
}

static void a_new_mirror_stream_opens_only_a_filter(void **state)
{
    check_reattaching(*state, true);
}

static void an_open_loop_stays_open_through_reattaching(void **state)
{
    scene *self = *state;
    twin *ho = add_loop(self);
    twin_start(ho, "closed");
    twin_open_loop(ho);
    aom_error error;
    assert_ok(aom_stream_remove(self->scratch.streams, "ho_in", &error));
    scene_await_state(self, ho->loop, "waiting");
    client_create_input(ho->loop, AOM_FLOAT32, SHAPE(1, PIXELS));
    twin_join(ho, "open");
    run_and_close_again(ho);
    twin_free(ho);
}

static void a_pause_after_the_first_frame_opens_only_a_filter(void **state)
{
    twin *ho = add_loop(*state);
    ho->max_gap = 0.02;
    twin_start(ho, "open");
    for (int round = 0; round < 2; round++) {
        twin_close_loop(ho);
        aom_sleep(200 * AOM_MS);
        twin_run(ho, 1);
        if (is_filtered(*state))
            assert_open_because(ho, "max_gap");
        else
            aom_sleep(200 * AOM_MS);
        twin_run(ho, 1);
    }
    twin_free(ho);
}

static void the_frame_that_ends_a_pause_is_not_answered(void **state)
{
    twin *ho = add_loop(*state);
    ho->max_gap = 0.02;
    twin_start(ho, "closed");
    twin_run(ho, 1);
    scene_freeze(*state);
    aom_sleep(50 * AOM_MS);
    client_send_random(ho->loop);
    scene_thaw(*state);
    ho->model.closed = false;
    assert_int_equal(twin_follow(ho), AOM_OPEN);
    assert_open_because(ho, "max_gap");
    twin_free(ho);
}

static void restart(twin *ho, const char *state)
{
    rig_process_signal(&ho->scene->daemon.process, SIGKILL);
    assert_true(rig_process_wait(&ho->scene->daemon.process, PATIENCE));
    scene_launch(ho->scene);
    twin_join(ho, state);
    twin_run(ho, 5);
}

static void it_comes_back_open_only_if_it_was_open(void **state)
{
    twin *ho = add_loop(*state);
    twin_start(ho, "closed");
    twin_run(ho, 5);
    restart(ho, "closed");
    twin_open_loop(ho);
    restart(ho, "open");
    scene_stop(*state);
    scene_launch(*state);
    twin_join(ho, "open");
    twin_close_loop(ho);
    restart(ho, "closed");
    twin_free(ho);
}

static void a_limited_close_does_not_outlive_the_daemon(void **state)
{
    twin *ho = add_loop(*state);
    twin_start(ho, "closed");
    scene_ctl(ho->scene, 0, "close-loop", "ho", "--frames", "5");
    twin_run(ho, 2);
    restart(ho, "open");
    assert_open_because(ho, "for a number of frames only");
    scene_ctl(ho->scene, 0, "close-loop", "ho", "--frames", "5");
    twin_close_loop(ho);
    restart(ho, "closed");
    twin_free(ho);
}

static void write_over_it(twin *ho)
{
    client_draw(ho->loop, ho->model.mirror, MODES);
    twin_write_mirror(ho);
}

static void another_writer_opens_it_before_the_next_command(void **state)
{
    twin *ho = add_loop(*state);
    twin_start(ho, "closed");
    twin_run(ho, 5);
    write_over_it(ho);
    ho->model.closed = false;
    twin_run(ho, 1);
    assert_open_because(ho, "another process");
    write_over_it(ho);
    run_and_close_again(ho);
    twin_free(ho);
}

static void another_writer_opens_it_for_good_without_frames(void **state)
{
    twin *ho = add_loop(*state);
    twin_start(ho, "closed");
    write_over_it(ho);
    assert_open_because(ho, "another process");
    scene_stop(*state);
    scene_launch(*state);
    twin_join(ho, "open");
    run_and_close_again(ho);
    twin_free(ho);
}

#define EITHER_WAY(test) scene_test_with(test, with_filter), scene_test_with(test, without_filter)

int main(void)
{
    const struct CMUnitTest tests[] = {
        EITHER_WAY(only_a_filter_makes_it_start_open),
        scene_test_with(an_open_loop_measures_and_holds_the_mirror, with_filter),
        EITHER_WAY(it_opens_after_the_commands_asked_for),
        EITHER_WAY(a_new_camera_stream_opens_only_a_filter),
        EITHER_WAY(a_new_mirror_stream_opens_only_a_filter),
        scene_test_with(an_open_loop_stays_open_through_reattaching, without_filter),
        EITHER_WAY(a_pause_after_the_first_frame_opens_only_a_filter),
        scene_test_with(the_frame_that_ends_a_pause_is_not_answered, with_filter),
        EITHER_WAY(it_comes_back_open_only_if_it_was_open),
        EITHER_WAY(a_limited_close_does_not_outlive_the_daemon),
        EITHER_WAY(another_writer_opens_it_before_the_next_command),
        EITHER_WAY(another_writer_opens_it_for_good_without_frames),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
