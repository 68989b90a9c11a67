/* Frames that must not reach the mirror. */
#include <math.h>

#include "support/scene.h"

static void send_and_expect(client *loop, aom_outcome outcome)
{
    client_send(loop);
    assert_int_equal(client_await_end(loop).outcome, outcome);
    assert_int_equal(aom_stream_count(loop->camera.output), loop->camera.newest);
    client_exchange(loop);
    client_await_end(loop);
}

static void frames_that_are_not_finite_are_rejected(void **state)
{
    static const double faults[] = {NAN, INFINITY, -INFINITY, 1e300};
    scene *self = *state;
    client_create_input(scene_add(self, "doubles", 5, 1100), AOM_FLOAT64, SHAPE(1100));
    client_keys(scene_add(self, "floats", 5, 1100), "devices = [\"cpu\", \"cpu\"];");
    scene_start(self);
    for (client *loop = self->clients; loop < self->clients + self->count; loop++) {
        for (size_t i = 0; i < COUNT(faults); i++) {
            loop->frame[i * (loop->columns - 1) / (COUNT(faults) - 1)] = faults[i];
            send_and_expect(loop, AOM_INPUT_NOT_FINITE);
        }
        assert_int_equal(scene_number(self, loop, "rejected"), COUNT(faults));
        assert_int_equal(scene_number(self, loop, "rejections.input_not_finite"), COUNT(faults));
        assert_int_equal(scene_number(self, loop, "frames"), COUNT(faults));
    }
    scene_await_log(self, "warning: loop \"floats\": frames rejected so far");
}

static void results_that_overflow_are_rejected(void **state)
{
    scene *self = *state;
    client *sum = scene_add(self, "sum", 5, 100), *scaled = scene_add(self, "scaled", 5, 100);
    client_keys(scaled, "alpha = 1e20;");
    scaled->alpha = 1e20;
    scene_start(self);
    for (size_t i = 0; i < sum->columns; i++) {
        sum->frame[i] = copysign(1e38, sum->matrix[4 * sum->columns + i]);
        scaled->frame[i] = copysign(1e20, scaled->matrix[i]);
    }
    for (client *loop = self->clients; loop < self->clients + self->count; loop++) {
        send_and_expect(loop, AOM_RESULT_NOT_FINITE);
        assert_int_equal(scene_number(self, loop, "rejections.result_not_finite"), 1);
    }
}

static void a_backlog_is_counted_and_not_replayed(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    client_keys(ho, "wait = \"%s\";", (const char *)self->parameter);
    scene_start(self);
    scene_freeze(self);
    for (int frame = 0; frame < 25; frame++)
        client_send_random(ho);
    scene_thaw(self);
    client_expect(ho);
    client_exchange(ho);
    scene_await_count(self, ho, "frames", 2);
    assert_int_equal(aom_stream_count(ho->camera.output), 2);
    assert_int_equal(scene_number(self, ho, "missed"), 24);
}

static void the_frame_found_on_attaching_is_not_used(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    for (int frame = 0; frame < 3; frame++)
        client_send_random(ho);
    scene_start(self);
    aom_sleep(30 * AOM_MS);
    client_exchange(ho);
    assert_int_equal(aom_stream_count(ho->camera.output), 1);
    assert_int_equal(scene_number(self, ho, "missed"), 0);
}

/* The sum of a whole frame is exact, and names the frame. */
static float level_of(uint64_t count)
{
    return (float)(count % 16);
}

/* How many frames tear is up to the scheduler; that none of them is published is not. */
static void a_frame_that_is_overwritten_is_never_published(void **state)
{
    aom_error error;
    scene *self = *state;
    client *ho = scene_add(self, "ho", 1, 1 << 18);
    for (size_t i = 0; i < ho->columns; i++)
        ho->matrix[i] = 1;
    ho->matrix_file = client_save(ho, "ones.npy", AOM_FLOAT32, SHAPE(1, 1 << 18), ho->matrix);
    scene_start(self);
    for (uint64_t count = 1; count <= 2000; count++) {
        float *pixels = aom_stream_begin_write(ho->camera.input);
        /* Backwards, so as to meet a reader halfway. */
        for (size_t i = ho->columns; i-- > 0;)
            pixels[i] = level_of(count);
        aom_stream_end_write(ho->camera.input, NULL);
        int64_t due = aom_now() + random_next(&ho->seed) % 200 * AOM_US;
        do {
            rig_answer answer;
            if (rig_camera_next(&ho->camera, 0, ho->command, &answer, &error) == 0)
                assert_true(ho->command[0] == level_of(answer.count) * (float)ho->columns);
        } while (aom_now() < due);
    }
    for (size_t i = 0; i < ho->columns; i++)
        ho->frame[i] = 1;
    client_send(ho);
    client_expect(ho);
    while (client_row(ho, 0).input_count != 2001)
        client_await(ho, AOM_SEMPTR_ENDED);
    assert_int_equal(scene_number(self, ho, "frames") + scene_number(self, ho, "torn") +
                         scene_number(self, ho, "missed"),
                     2001);
}

int main(void)
{
    static const char spin[] = "spin", block[] = "block";
    const struct CMUnitTest tests[] = {
        scene_test(frames_that_are_not_finite_are_rejected),
        scene_test(results_that_overflow_are_rejected),
        scene_test_with(a_backlog_is_counted_and_not_replayed, spin),
        scene_test_with(a_backlog_is_counted_and_not_replayed, block),
        scene_test(the_frame_found_on_attaching_is_not_used),
        scene_test(a_frame_that_is_overwritten_is_never_published),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
