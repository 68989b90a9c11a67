/* The feedback's sign, wind-up, `add`, and frames that must leave no trace. */
#include "support/twin.h"

#include <float.h>
#include <math.h>

enum {
    PIXELS = 40,
    MODES = 6,
    ACTUATORS = 9
};

/* The same frame every time, to which mode k answers k + 1 times `level`. */
static twin *add_ladder(scene *self, size_t actuators)
{
    twin *ho = twin_add(self, "ho", PIXELS, MODES, actuators);
    double *matrix = model_fill(&ho->model, MODEL_MATRIX, 0);
    for (size_t k = 0; k < MODES; k++)
        matrix[k * PIXELS] = (double)(k + 1);
    return ho;
}

static const double *hold_level(twin *ho, double level, int frames)
{
    ho->loop->frame[0] = level;
    for (int i = 0; i < frames; i++)
        assert_int_equal(twin_exchange(ho), AOM_PUBLISHED);
    return ho->found;
}

static void without_a_filter_the_command_has_the_sign_of_the_matrix(void **state)
{
    twin *ho = add_ladder(*state, MODES);
    twin_start(ho, "closed");
    assert_float_equal(hold_level(ho, 1, 3)[1], 2, 1e-6);
    twin_free(ho);
}

static void a_filter_integrates_with_the_opposite_sign(void **state)
{
    twin *ho = add_ladder(*state, MODES);
    model_fill(&ho->model, MODEL_GAIN, 0.25);
    twin_start(ho, "closed");
    assert_float_equal(hold_level(ho, 1, 3)[1], -3 * 0.25 * 2, 1e-6);
    twin_free(ho);
}

static void a_clipped_actuator_leaves_its_bound_at_once(void **state)
{
    twin *ho = add_ladder(*state, MODES);
    model_fill(&ho->model, MODEL_GAIN, 0.125);
    model_fill(&ho->model, MODEL_MAX, 1);
    twin_start(ho, "closed");
    assert_float_equal(hold_level(ho, -1, 100)[0], 1, 0);
    assert_int_equal(scene_number(*state, ho->loop, "clipped.actuators"), MODES);
    assert_float_equal(hold_level(ho, 1, 1)[0], 1 - 0.125, 1e-6);
    assert_int_equal(scene_number(*state, ho->loop, "clipped.actuators"), 0);
    twin_free(ho);
}

static void a_clipped_mode_leaves_its_bound_at_once(void **state)
{
    twin *ho = add_ladder(*state, 2 * (size_t)MODES);
    double *modes = model_fill(&ho->model, MODEL_PROJECTION, 0);
    for (size_t k = 0; k < MODES; k++)
        modes[k * 2 * MODES + 2 * k] = modes[k * 2 * MODES + 2 * k + 1] = 3;
    model_fill(&ho->model, MODEL_GAIN, 0.125);
    model_fill(&ho->model, MODEL_MIN, -1);
    twin_start(ho, "closed");
    assert_float_equal(hold_level(ho, 1, 100)[1], -1, 0);
    assert_float_equal(hold_level(ho, -1, 1)[1], -1 + 3 * 0.125, 1e-6);
    twin_free(ho);
}

static void the_step_is_from_the_mirror_and_yields_to_the_bounds(void **state)
{
    twin *ho = add_ladder(*state, MODES);
    model_fill(&ho->model, MODEL_MAX, 1);
    model_fill(&ho->model, MODEL_STEP, 0.25);
    twin_start(ho, "open");
    ho->model.mirror[0] = 5;
    ho->model.mirror[1] = -5;
    twin_write_mirror(ho);
    twin_close_loop(ho);
    assert_float_equal(hold_level(ho, 0, 1)[0], 1, 0);
    assert_float_equal(ho->found[1], -4.75, 0);
    assert_float_equal(hold_level(ho, 0, 1)[0], 0.75, 0);
    twin_free(ho);
}

static void a_probe_never_enters_the_state(void **state)
{
    twin *ho = add_ladder(*state, MODES);
    model_fill(&ho->model, MODEL_GAIN, 0.5);
    double *probe = model_fill(&ho->model, MODEL_ADD, 0);
    twin_start(ho, "closed");
    double before = hold_level(ho, 1, 1)[0];
    probe[0] = 8;
    twin_write_add(ho);
    assert_float_equal(hold_level(ho, 0, 10)[0], before + 8, 0);
    twin_open_loop(ho);
    twin_close_loop(ho);
    assert_float_equal(hold_level(ho, 0, 1)[0], before + 8, 0);
    probe[0] = 0;
    twin_write_add(ho);
    assert_float_equal(hold_level(ho, 0, 1)[0], before, 0);
    twin_free(ho);
}

static void a_loop_waits_for_the_stream_that_it_adds(void **state)
{
    twin *ho = add_ladder(*state, MODES);
    twin_configure(ho);
    client_keys(ho->loop, "add = \"ho_add\";");
    scene_launch(*state);
    scene_await_state(*state, ho->loop, "waiting");
    scene_await_log(*state, "ho_add");
    model_fill(&ho->model, MODEL_ADD, 0.5);
    twin_write_add(ho);
    twin_join(ho, "closed");
    assert_float_equal(hold_level(ho, 1, 1)[0], 1.5, 0);
    twin_free(ho);
}

/* With all that has a memory: the state, the last command, and POLC's history. */
static twin *add_mindful(scene *self)
{
    twin *ho = twin_add(self, "ho", PIXELS, MODES, ACTUATORS);
    twin_draw(ho, MODEL_GAIN, 0.1, 0.3);
    twin_draw(ho, MODEL_PROJECTION, -0.7, 0.7);
    twin_draw(ho, MODEL_STEP, 0.1, 0.3);
    twin_draw(ho, MODEL_RESPONSE, -0.1, 0.1);
    ho->model.delay = 2.5;
    return ho;
}

static void frames_that_are_not_finite_leave_no_trace(void **state)
{
    static const double bad[] = {NAN, INFINITY, -INFINITY};
    twin *ho = add_mindful(*state);
    for (size_t i = 0; i < PIXELS; i++)
        ho->model.array[MODEL_MATRIX][i] = 0.125;
    twin_start(ho, "closed");
    for (size_t i = 0; i < COUNT(bad); i++) {
        twin_run(ho, 10);
        ho->loop->frame[13 * i] = bad[i];
        assert_int_equal(twin_exchange(ho), AOM_INPUT_NOT_FINITE);
    }
    twin_run(ho, 10);
    for (size_t i = 0; i < PIXELS; i++)
        ho->loop->frame[i] = FLT_MAX / 2;
    assert_int_equal(twin_exchange(ho), AOM_RESULT_NOT_FINITE);
    twin_run(ho, 10);
    assert_int_equal(scene_number(*state, ho->loop, "rejected"), COUNT(bad) + 1);
    twin_free(ho);
}

static void a_probe_that_is_not_finite_leaves_no_trace(void **state)
{
    twin *ho = add_mindful(*state);
    double *probe = model_fill(&ho->model, MODEL_ADD, 0);
    twin_start(ho, "closed");
    twin_run(ho, 10);
    probe[2] = NAN;
    twin_write_add(ho);
    client_send_random(ho->loop);
    assert_int_not_equal(client_await_end(ho->loop).outcome, AOM_PUBLISHED);
    model_skip(&ho->model);
    twin_compare(ho);
    probe[2] = 0;
    twin_write_add(ho);
    twin_run(ho, 10);
    twin_free(ho);
}

static void a_result_dropped_at_the_gate_leaves_no_trace(void **state)
{
    twin *ho = add_mindful(*state);
    client_keys(ho->loop, "handshake = { gate = true; gate_timeout = 0.02; };");
    twin_start(ho, "closed");
    for (int frame = 0; frame < 30; frame++) {
        bool dropped = frame % 10 == 5;
        if (!dropped)
            client_post(ho->loop, AOM_SEMPTR_GATE);
        client_send_random(ho->loop);
        if (dropped) {
            assert_int_equal(client_await_end(ho->loop).outcome, AOM_GATE_TIMEOUT);
            model_skip(&ho->model);
        } else {
            assert_int_equal(twin_follow(ho), AOM_PUBLISHED);
        }
    }
    twin_free(ho);
}

static void missed_frames_age_the_commands_that_polc_recalls(void **state)
{
    twin *ho = add_mindful(*state);
    twin_start(ho, "closed");
    static const int bursts[] = {1, 2, 40};
    for (size_t i = 0; i < COUNT(bursts); i++) {
        twin_run(ho, 10);
        scene_freeze(*state);
        for (int missed = 0; missed < bursts[i]; missed++) {
            client_send_random(ho->loop);
            model_skip(&ho->model);
        }
        client_send_random(ho->loop);
        scene_thaw(*state);
        twin_follow(ho);
    }
    twin_run(ho, 10);
    twin_free(ho);
}

static aom_outcome shine(twin *ho, double level, double flicker)
{
    double *frame = ho->loop->frame;
    client_draw(ho->loop, frame, PIXELS);
    for (size_t i = 0; i < PIXELS; i++)
        frame[i] = level + flicker * frame[i];
    return twin_exchange(ho);
}

static void check_dark_frames(scene *self, double min_flux)
{
    twin *ho = twin_add(self, "ho", PIXELS, MODES, MODES);
    ho->type = AOM_UINT16;
    ho->model.normalize = true;
    ho->model.min_flux = min_flux;
    model_fill(&ho->model, MODEL_DARK, 100);
    twin_draw(ho, MODEL_REFERENCE, 1, 2);
    model_fill(&ho->model, MODEL_GAIN, 0.5);
    twin_start(ho, "closed");
    double brightest_rejected = 100 + min_flux / PIXELS;
    const double dark[] = {0, 100, brightest_rejected};
    for (size_t i = 0; i < COUNT(dark); i++) {
        assert_int_equal(shine(ho, 1000, 500), AOM_PUBLISHED);
        assert_int_equal(shine(ho, dark[i], 0), AOM_NO_FLUX);
    }
    ho->loop->frame[0]++;
    assert_int_equal(twin_exchange(ho), AOM_PUBLISHED);
    assert_int_equal(scene_number(self, ho->loop, "rejected"), COUNT(dark));
    assert_int_equal(scene_number(self, ho->loop, "rejections.no_flux"), COUNT(dark));
    twin_free(ho);
}

static void dark_frames_are_counted_and_leave_no_trace(void **state)
{
    check_dark_frames(*state, 0);
}

static void so_are_frames_no_brighter_than_min_flux(void **state)
{
    check_dark_frames(*state, 5 * PIXELS);
}

static void a_reference_without_flux_is_refused(void **state)
{
    scene *self = *state;
    twin *ho = twin_add(self, "ho", PIXELS, MODES, MODES);
    ho->model.normalize = true;
    model_fill(&ho->model, MODEL_MASK, 1)[0] = 0;
    twin_draw(ho, MODEL_REFERENCE, 1, 2);
    twin_start(ho, "closed");

    /* All zeros, and then with light only where the mask hides it. */
    double reference[PIXELS] = {0};
    for (int i = 0; i < 2; i++, reference[0] = 1) {
        aom_path_text file =
            client_save(ho->loop, "dim.npy", AOM_FLOAT64, SHAPE(PIXELS), reference);
        said refusal = scene_ctl(self, 1, "load-reference", "ho", file.text);
        assert_contains(refusal.err, "sum");
        assert_int_equal(shine(ho, 1000, 500), AOM_PUBLISHED);
    }

    scene_stop(self);
    model_fill(&ho->model, MODEL_REFERENCE, 0);
    twin_save(ho, MODEL_REFERENCE);
    said refusal = run_expecting(1, RIG_ARGV("aomatmuld", "-c", self->daemon.config.text));
    assert_contains(refusal.err, "reference");
    assert_contains(refusal.err, "sum");
    twin_free(ho);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(without_a_filter_the_command_has_the_sign_of_the_matrix),
        scene_test(a_filter_integrates_with_the_opposite_sign),
        scene_test(a_clipped_actuator_leaves_its_bound_at_once),
        scene_test(a_clipped_mode_leaves_its_bound_at_once),
        scene_test(the_step_is_from_the_mirror_and_yields_to_the_bounds),
        scene_test(a_probe_never_enters_the_state),
        scene_test(a_loop_waits_for_the_stream_that_it_adds),
        scene_test(frames_that_are_not_finite_leave_no_trace),
        scene_test(a_probe_that_is_not_finite_leaves_no_trace),
        scene_test(a_result_dropped_at_the_gate_leaves_no_trace),
        scene_test(missed_frames_age_the_commands_that_polc_recalls),
        scene_test(dark_frames_are_counted_and_leave_no_trace),
        scene_test(so_are_frames_no_brighter_than_min_flux),
        scene_test(a_reference_without_flux_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
