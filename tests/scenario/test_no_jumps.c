/* The mirror moves smoothly through closing, a new projection, and `zero`. */
#include "support/twin.h"

#include <string.h>

#include "support/algebra.h"

enum {
    PIXELS = 40,
    MODES = 6,
    ACTUATORS = 15
};

#define RAMP_TIME (300 * AOM_MS)

static twin *add_modal(scene *self)
{
    twin *ho = twin_add(self, "ho", PIXELS, MODES, ACTUATORS);
    model_fill(&ho->model, MODEL_GAIN, 0.25);
    twin_draw(ho, MODEL_PROJECTION, -1, 1);
    double *offset = model_fill(&ho->model, MODEL_OFFSET, 0);
    for (size_t a = 0; a < ACTUATORS; a++)
        offset[a] = (double)a / 16 - 0.5;
    client_keys(ho->loop, "ramp_time = %f;", (double)RAMP_TIME / AOM_SECOND);
    return ho;
}

static void bend_mirror(twin *ho)
{
    client_draw(ho->loop, ho->model.mirror, ho->model.actuators);
    twin_write_mirror(ho);
}

/* How far `shape` lies from `base` along `direction`, in lengths of that. */
static double share_of(const double *direction, const double *shape, const double *base)
{
    return (algebra_dot(direction, shape, ACTUATORS) - algebra_dot(direction, base, ACTUATORS)) /
           algebra_dot(direction, direction, ACTUATORS);
}

/* Frames of zeros leave the state alone, so that only the remainder moves. It must begin whole
 * however late the first frame comes, and be gone no sooner than the ramp allows. */
static void watch_it_fade(twin *ho)
{
    model *truth = &ho->model;
    assert_true(algebra_norm(truth->remainder, ACTUATORS) > 0.1);
    memset(ho->loop->frame, 0, PIXELS * sizeof *ho->loop->frame);
    aom_sleep(RAMP_TIME);
    int64_t began = aom_now();
    twin_exchange(ho);
    while (truth->fade > 1e-5) {
        assert_true(aom_now() < began + PATIENCE);
        aom_sleep(5 * AOM_MS);
        client_send(ho->loop);
        assert_int_equal(client_await_end(ho->loop).outcome, AOM_PUBLISHED);
        double change = share_of(truth->remainder, twin_read(ho), truth->mirror);
        assert_true(change < 1e-5);
        truth->fade += change;
        assert_true(truth->fade > 1 - (double)(aom_now() - began) / RAMP_TIME - 1e-5);
        model_frame(truth, ho->loop->frame);
        twin_compare(ho);
    }
    truth->fade = 0;
    twin_run(ho, 10);
}

static void closing_takes_over_a_shape_that_another_program_left(void **state)
{
    twin *ho = twin_add(*state, "ho", PIXELS, MODES, MODES);
    model_fill(&ho->model, MODEL_GAIN, 0.25);
    twin_draw(ho, MODEL_OFFSET, -0.5, 0.5);
    twin_start(ho, "open");
    bend_mirror(ho);
    double left[MODES];
    memcpy(left, ho->model.mirror, sizeof left);
    twin_close_loop(ho);
    twin_exchange(ho);
    assert_true(algebra_distance(ho->found, left, MODES) < 1e-6);
    twin_run(ho, 10);
    twin_free(ho);
}

static void what_the_modes_cannot_express_fades(void **state)
{
    twin *ho = add_modal(*state);
    twin_start(ho, "open");
    bend_mirror(ho);
    twin_close_loop(ho);
    watch_it_fade(ho);
    twin_free(ho);
}

static void what_the_limit_forbids_fades(void **state)
{
    twin *ho = add_modal(*state);
    model_fill(&ho->model, MODEL_LIMIT, 0.0625);
    twin_start(ho, "open");
    bend_mirror(ho);
    twin_close_loop(ho);
    watch_it_fade(ho);
    twin_free(ho);
}

static void a_new_projection_takes_over_the_command(void **state)
{
    scene *self = *state;
    twin *ho = add_modal(self);
    twin_start(ho, "closed");
    twin_run(ho, 20);
    twin_draw(ho, MODEL_PROJECTION, -1, 1);
    scene_ctl(self, 0, "load", "ho", "projection", twin_save(ho, MODEL_PROJECTION).text);
    model_close(&ho->model);
    watch_it_fade(ho);
    twin_free(ho);
}

static void start_zeroing(twin *ho)
{
    aom_error error;
    scene *self = ho->scene;
    assert_ok(rig_process_start(
        &self->other, RIG_ARGV("aomatmul-ctl", "-s", self->daemon.socket.text, "zero", "ho"),
        rig_scratch_file(&self->scratch, "ctl.log").text, &error));
}

static void await_command(twin *ho, uint64_t after)
{
    aom_frame frame;
    assert_int_equal(aom_stream_wait(ho->loop->camera.output, -1, after, 0, PATIENCE, &frame), 0);
}

static void zero_ramps_to_the_offset_with_a_dead_camera(void **state)
{
    scene *self = *state;
    twin *ho = add_modal(self);
    twin_start(ho, "closed");
    twin_run(ho, 20);
    const double *offset = ho->model.array[MODEL_OFFSET];
    double way[ACTUATORS];
    for (size_t a = 0; a < ACTUATORS; a++)
        way[a] = ho->model.mirror[a] - offset[a];

    int64_t began = aom_now();
    start_zeroing(ho);
    for (double before = 1; algebra_distance(twin_read(ho), offset, ACTUATORS) > 0;) {
        double left = share_of(way, ho->found, offset);
        assert_true(left < before + 1e-5 && aom_now() < began + PATIENCE);
        assert_true(left > 1 - (double)(aom_now() - began) / RAMP_TIME - 0.01);
        for (size_t a = 0; a < ACTUATORS; a++)
            assert_float_equal(ho->found[a], offset[a] + left * way[a], 1e-5);
        before = left;
        aom_sleep(AOM_MS);
    }
    assert_true(aom_now() - began > RAMP_TIME * 9 / 10);
    assert_true(rig_process_wait(&self->other, PATIENCE));
    assert_int_equal(self->other.status, 0);

    memcpy(ho->model.mirror, offset, sizeof way);
    twin_join(ho, "open");
    twin_run(ho, 5);
    twin_close_loop(ho);
    twin_run(ho, 5);
    twin_free(ho);
}

static void zero_goes_through_the_clip(void **state)
{
    scene *self = *state;
    twin *ho = twin_add(self, "ho", PIXELS, MODES, MODES);
    model_fill(&ho->model, MODEL_MIN, -1)[1] = 0.25;
    model_fill(&ho->model, MODEL_STEP, 0x1p-7);
    client_keys(ho->loop, "ramp_time = 0.002;");
    twin_start(ho, "open");
    ho->model.mirror[0] = ho->model.mirror[1] = 1;
    twin_write_mirror(ho);
    uint64_t before = aom_stream_count(ho->loop->camera.output);
    scene_ctl(self, 0, "zero", "ho");
    ho->model.mirror[0] = 0;
    ho->model.mirror[1] = 0.25;
    twin_compare(ho);
    assert_true(aom_stream_count(ho->loop->camera.output) - before >= 1 << 7);
    twin_free(ho);
}

static void a_stop_waits_for_the_ramp(void **state)
{
    scene *self = *state;
    twin *ho = add_modal(self);
    twin_start(ho, "closed");
    twin_run(ho, 20);
    uint64_t before = aom_stream_count(ho->loop->camera.output);
    start_zeroing(ho);
    await_command(ho, before);
    scene_stop(self);
    assert_true(algebra_distance(twin_read(ho), ho->model.array[MODEL_OFFSET], ACTUATORS) == 0);
    twin_free(ho);
}

static void a_stop_without_a_ramp_leaves_the_mirror_alone(void **state)
{
    twin *ho = add_modal(*state);
    twin_start(ho, "closed");
    twin_run(ho, 20);
    uint64_t before = aom_stream_count(ho->loop->camera.output);
    scene_stop(*state);
    assert_int_equal(aom_stream_count(ho->loop->camera.output), before);
    twin_compare(ho);
    twin_free(ho);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(closing_takes_over_a_shape_that_another_program_left),
        scene_test(what_the_modes_cannot_express_fades),
        scene_test(what_the_limit_forbids_fades),
        scene_test(a_new_projection_takes_over_the_command),
        scene_test(zero_ramps_to_the_offset_with_a_dead_camera),
        scene_test(zero_goes_through_the_clip),
        scene_test(a_stop_waits_for_the_ramp),
        scene_test(a_stop_without_a_ramp_leaves_the_mirror_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
