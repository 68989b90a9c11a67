/* semptr1 to semptr5, and the record of a frame. */
#include <math.h>

#include "support/scene.h"

#define SYNC "start = \"sync\";"
#define GATE "gate = true; gate_timeout = 600;"
/* For a wrong daemon to do what it must not. A slow host can only make a test more lenient. */
#define A_WHILE (30 * AOM_MS)

static client *start(scene *self, const char *handshake)
{
    client *ho = scene_add(self, "ho", 6, 20);
    client_keys(ho, "%s handshake = { %s };", (const char *)self->parameter, handshake);
    scene_start(self);
    return ho;
}

/* After semptr5 is taken. The digits are the posts that are left on semaphores 1 to 5. */
static void check_posts(client *loop, const char *expected)
{
    char posts[6] = "";
    for (int i = 0; i < 5; i++)
        posts[i] = (char)('0' + client_drain(loop, AOM_SEMPTR_START + i));
    assert_string_equal(posts, expected);
}

static void check_times(const client *loop, int64_t before)
{
    aom_sync_row whole = client_row(loop, 0);
    assert_true(before <= whole.time[0] && whole.time[4] <= aom_now());
    for (int i = 1; i < 5; i++)
        assert_true(whole.time[i - 1] <= whole.time[i]);
    for (size_t i = 1; i < aom_stream_describe(loop->sync)->shape.length[0]; i++) {
        aom_sync_row own = client_row(loop, i);
        assert_true(whole.time[0] <= own.time[0] && own.time[0] <= own.time[1]);
        assert_true(own.time[1] <= own.time[2]);
        assert_true(own.time[1] <= whole.time[1] && own.time[2] <= whole.time[2]);
        assert_int_equal(own.input_count, whole.input_count);
    }
}

static void expect_published(client *loop, int64_t before)
{
    aom_error error;
    aom_sync_row row = client_await_end(loop);
    assert_int_equal(row.outcome, AOM_PUBLISHED);
    assert_int_equal(row.input_count, loop->camera.count);
    assert_int_equal(row.generation, 1);
    /* Without waiting: it is there by the time semptr5 is posted. */
    assert_ok(rig_camera_await(&loop->camera, 0, loop->command, NULL, &error));
    client_check(loop);
    check_times(loop, before);
}

static void expect_unpublished(client *loop, aom_outcome outcome)
{
    assert_int_equal(client_await_end(loop).outcome, outcome);
    assert_int_equal(aom_stream_count(loop->camera.output), loop->camera.newest);
}

static void the_sync_stream_has_a_row_for_each_partition(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 2, 20);
    client_keys(ho, "devices = [\"cpu\", \"cpu\", \"cpu\"]; split = \"rows\";");
    scene_start(self);
    const aom_stream_info *info = aom_stream_describe(ho->sync);
    assert_int_equal(info->type, AOM_INT64);
    assert_int_equal(info->shape.length[0], 4);
    assert_int_equal(info->shape.length[1], 8);
    assert_int_equal(must_claim(ho->sync, -1), 0);
    assert_int_equal(must_claim(ho->sync, -1), 6);
    client_exchange(ho);
    client_await_end(ho);
    assert_true(client_row(ho, 1).time[2] > 0 && client_row(ho, 2).time[2] > 0);
    assert_int_equal(client_row(ho, 3).time[0], 0);
}

static void the_camera_starts_a_frame(void **state)
{
    client *ho = start(*state, "");
    check_posts(ho, "00000");
    for (int frame = 0; frame < 20; frame++) {
        int64_t before = aom_now();
        client_send_random(ho);
        expect_published(ho, before);
        check_posts(ho, "01110");
    }
}

static void a_client_starts_a_frame(void **state)
{
    client *ho = start(*state, SYNC);
    client_send_random(ho);
    aom_sleep(A_WHILE);
    check_posts(ho, "00000");
    for (int frame = 0; frame < 20; frame++) {
        /* Every other start is for the frame that is there already. */
        if (frame % 2 == 1)
            client_send_random(ho);
        int64_t before = aom_now();
        client_post(ho, AOM_SEMPTR_START);
        expect_published(ho, before);
        check_posts(ho, "01110");
    }
}

static void the_input_may_be_overwritten_after_semptr2(void **state)
{
    client *ho = start(*state, SYNC);
    for (int frame = 0; frame < 50; frame++) {
        client_send_random(ho);
        client_post(ho, AOM_SEMPTR_START);
        client_await(ho, AOM_SEMPTR_TAKEN);
        float *pixels = aom_stream_begin_write(ho->camera.input);
        for (size_t i = 0; i < ho->columns; i++)
            pixels[i] = NAN;
        expect_published(ho, 0);
        aom_stream_end_write(ho->camera.input, NULL);
    }
}

static void hold_at_gate(client *loop, bool post_start)
{
    client_send_random(loop);
    if (post_start)
        client_post(loop, AOM_SEMPTR_START);
    client_await(loop, AOM_SEMPTR_TAKEN);
    client_await(loop, AOM_SEMPTR_MULTIPLIED);
    aom_sleep(A_WHILE);
    aom_frame held;
    assert_true(aom_stream_peek(loop->camera.output, &held));
    assert_int_equal(held.count, loop->camera.newest);
    assert_memory_equal(held.pixels, loop->command, loop->rows * sizeof(float));
    assert_int_equal(client_drain(loop, AOM_SEMPTR_ENDED), 0);
}

static void check_gate(client *loop, bool post_start)
{
    for (int frame = 0; frame < 2; frame++) {
        hold_at_gate(loop, post_start);
        int64_t opened = aom_now();
        client_post(loop, AOM_SEMPTR_GATE);
        expect_published(loop, 0);
        assert_true(client_row(loop, 0).time[3] >= opened);
        check_posts(loop, "00000");
    }
}

static void the_gate_holds_a_clients_frame(void **state)
{
    check_gate(start(*state, SYNC GATE), true);
}

static void the_gate_holds_a_cameras_frame(void **state)
{
    check_gate(start(*state, GATE), false);
}

static void start_and_gate_may_be_posted_together(void **state)
{
    client *ho = start(*state, SYNC GATE);
    for (int frame = 0; frame < 50; frame++) {
        client_send_random(ho);
        client_post(ho, frame % 2 ? AOM_SEMPTR_START : AOM_SEMPTR_GATE);
        client_post(ho, frame % 2 ? AOM_SEMPTR_GATE : AOM_SEMPTR_START);
        expect_published(ho, 0);
        check_posts(ho, "01100");
    }
}

static void spare_gate_posts_do_not_open_the_next_gate(void **state)
{
    client *ho = start(*state, SYNC GATE);
    client_send_random(ho);
    for (int post = 0; post < 3; post++)
        client_post(ho, AOM_SEMPTR_GATE);
    client_post(ho, AOM_SEMPTR_START);
    expect_published(ho, 0);
    assert_int_equal(client_drain(ho, AOM_SEMPTR_TAKEN), 1);
    assert_int_equal(client_drain(ho, AOM_SEMPTR_MULTIPLIED), 1);
    check_gate(ho, true);
}

static void a_gate_that_stays_shut_drops_the_result(void **state)
{
    client *ho = start(*state, SYNC "gate = true; gate_timeout = 0.05;");
    client_send_random(ho);
    client_post(ho, AOM_SEMPTR_START);
    expect_unpublished(ho, AOM_GATE_TIMEOUT);
    aom_sync_row row = client_row(ho, 0);
    assert_int_equal(row.time[3], 0);
    assert_true(row.time[4] - row.time[2] >= 50 * AOM_MS);
    check_posts(ho, "01100");
    assert_int_equal(scene_number(*state, ho, "rejections.gate_timeout"), 1);

    client_send_random(ho);
    client_post(ho, AOM_SEMPTR_GATE);
    client_post(ho, AOM_SEMPTR_START);
    expect_published(ho, 0);
}

static void a_frame_that_will_be_rejected_waits_at_the_gate(void **state)
{
    client *ho = start(*state, SYNC GATE);
    ho->frame[7] = NAN;
    client_send(ho);
    client_post(ho, AOM_SEMPTR_START);
    client_await(ho, AOM_SEMPTR_MULTIPLIED);
    aom_sleep(A_WHILE);
    assert_int_equal(client_drain(ho, AOM_SEMPTR_ENDED), 0);
    client_post(ho, AOM_SEMPTR_GATE);
    expect_unpublished(ho, AOM_INPUT_NOT_FINITE);
    check_posts(ho, "01000");
}

static void a_rejected_frame_gets_no_semptr4(void **state)
{
    client *ho = start(*state, "");
    ho->frame[7] = INFINITY;
    client_send(ho);
    expect_unpublished(ho, AOM_INPUT_NOT_FINITE);
    assert_int_equal(client_row(ho, 0).time[3], 0);
    check_posts(ho, "01100");
}

static void a_torn_frame_gets_only_semptr5(void **state)
{
    client *ho = start(*state, SYNC GATE);
    check_gate(ho, true);
    aom_stream_begin_write(ho->camera.input);
    client_post(ho, AOM_SEMPTR_GATE);
    client_post(ho, AOM_SEMPTR_START);
    expect_unpublished(ho, AOM_TORN);
    check_posts(ho, "00000");
    assert_int_equal(client_row(ho, 0).time[1], 0);
    assert_int_equal(client_row(ho, 1).time[2], 0);
    assert_int_equal(scene_number(*state, ho, "torn"), 1);
    assert_int_equal(scene_number(*state, ho, "rejected"), 0);
    aom_stream_end_write(ho->camera.input, NULL);
    check_gate(ho, true);
}

static void starts_that_pile_up_make_one_frame(void **state)
{
    client *ho = start(*state, SYNC);
    scene_freeze(*state);
    client_send_random(ho);
    for (int post = 0; post < 4; post++)
        client_post(ho, AOM_SEMPTR_START);
    scene_thaw(*state);
    expect_published(ho, 0);
    aom_sleep(A_WHILE);
    check_posts(ho, "01110");
    assert_int_equal(scene_number(*state, ho, "missed"), 3);
}

static void a_start_without_streams_is_ended(void **state)
{
    scene *self = *state;
    client *ho = scene_add_bare(self, "ho", 6, 20);
    client_keys(ho, "handshake = { " SYNC GATE " };");
    scene_launch(self);
    client_open_sync(ho);
    client_post(ho, AOM_SEMPTR_GATE);
    client_post(ho, AOM_SEMPTR_START);
    assert_int_equal(client_await_end(ho).outcome, AOM_NO_STREAM);
    check_posts(ho, "00000");
}

static void a_start_for_a_new_input_is_answered_from_it(void **state)
{
    client *ho = start(*state, SYNC);
    for (int round = 0; round < 3; round++) {
        client_send_random(ho);
        client_post(ho, AOM_SEMPTR_START);
        expect_published(ho, 0);
        client_create_input(ho, round % 2 ? AOM_FLOAT32 : AOM_FLOAT64, SHAPE(4, 5));
    }
}

static void a_frame_at_the_gate_ends_when_its_output_goes(void **state)
{
    scene *self = *state;
    aom_error error;
    client *ho = start(self, SYNC GATE);
    hold_at_gate(ho, true);
    assert_ok(aom_stream_remove(self->scratch.streams, ho->output, &error));
    expect_unpublished(ho, AOM_NO_STREAM);
}

static void a_frame_at_the_gate_ends_when_the_daemon_stops(void **state)
{
    client *ho = start(*state, SYNC GATE);
    hold_at_gate(ho, true);
    scene_stop(*state);
    expect_unpublished(ho, AOM_STOPPED);
}

#define EVERY_WAY(test)                                                                            \
    scene_test_with(test, spinning), scene_test_with(test, blocking), scene_test_with(test, split)

int main(void)
{
    static const char spinning[] = "wait = \"spin\";", blocking[] = "wait = \"block\";";
    static const char split[] = "devices = [\"cpu\", \"cpu\"]; split = \"columns\";";
    const struct CMUnitTest tests[] = {
        scene_test(the_sync_stream_has_a_row_for_each_partition),
        EVERY_WAY(the_camera_starts_a_frame),
        EVERY_WAY(a_client_starts_a_frame),
        EVERY_WAY(the_input_may_be_overwritten_after_semptr2),
        EVERY_WAY(the_gate_holds_a_clients_frame),
        EVERY_WAY(the_gate_holds_a_cameras_frame),
        EVERY_WAY(start_and_gate_may_be_posted_together),
        EVERY_WAY(a_gate_that_stays_shut_drops_the_result),
        scene_test_with(spare_gate_posts_do_not_open_the_next_gate, blocking),
        scene_test_with(a_frame_that_will_be_rejected_waits_at_the_gate, split),
        scene_test_with(a_rejected_frame_gets_no_semptr4, blocking),
        scene_test_with(a_torn_frame_gets_only_semptr5, split),
        scene_test_with(starts_that_pile_up_make_one_frame, blocking),
        scene_test(a_start_without_streams_is_ended),
        scene_test_with(a_start_for_a_new_input_is_answered_from_it, blocking),
        scene_test_with(a_frame_at_the_gate_ends_when_its_output_goes, blocking),
        scene_test_with(a_frame_at_the_gate_ends_when_the_daemon_stops, spinning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
