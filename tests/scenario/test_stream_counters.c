/* Counters that wrap, restart or jump, in a stream that stays. */
#include <string.h>

#include "support/inquiry.h"
#include "support/raw_stream.h"

static void put(const client *loop, const char *stream, size_t offset, uint64_t value)
{
    raw_stream raw = raw_map(loop->scratch->streams, stream);
    raw_put(&raw, offset, 8, value);
    raw_close(&raw);
}

/* The filter keeps nothing, so the model is a plain product; but the loop opens as any filter's. */
static client *start(scene *self, uint64_t count)
{
    client *ho = scene_add(self, "ho", 5, 12);
    client_keys(ho, "filter = { gain = 1; mult = 0; }; start_open = false; max_gap = 60;");
    ho->alpha = -1;
    put(ho, ho->input, AT_CNT0, count);
    scene_start(self);
    return ho;
}

static void assert_counts(scene *self, client *loop, int64_t commands, int64_t missed,
                          int64_t restarts)
{
    assert_int_equal(aom_stream_count(loop->camera.output), commands);
    assert_int_equal(scene_number(self, loop, "missed"), missed);
    assert_int_equal(scene_number(self, loop, "streams.counter_restarts"), restarts);
    assert_int_equal(scene_number(self, loop, "streams.reattachments"), 0);
    assert_status(self, loop, "state", "closed");
    assert_contains(inquire(self, loop, "streams/last_fault").text,
                    restarts > 0 ? "counter of input stream \\\"ho_in\\\" restarted" : "null");
}

static void a_wrap_is_no_event(void **state)
{
    client *ho = start(*state, UINT64_MAX - 2);
    for (int frame = 0; frame < 5; frame++)
        client_exchange(ho);
    assert_int_equal(ho->camera.count, 2);
    assert_counts(*state, ho, 5, 0, 0);
}

static void frames_missed_across_a_wrap_are_counted(void **state)
{
    scene *self = *state;
    uint64_t top = *(const uint64_t *)self->parameter;
    client *ho = start(self, top - 2);
    client_exchange(ho);
    scene_freeze(self);
    client_send_random(ho);
    /* The frame after the top one has the count 0. */
    put(ho, ho->input, AT_CNT0, UINT64_MAX);
    for (int frame = 0; frame < 3; frame++)
        client_send_random(ho);
    scene_thaw(self);
    client_expect(ho);
    assert_counts(self, ho, 2, 3, 0);
}

static const uint64_t restarts[] = {0, UINT64_C(1) << 40, UINT64_C(1) << 62,
                                    3, UINT64_C(1) << 63, 0};

/* The stream still holds the last frame, or something that was never one. */
static void a_counter_that_is_only_set_is_no_frame(void **state)
{
    scene *self = *state;
    client *ho = start(self, 1000);
    client_exchange(ho);
    for (size_t i = 0; i < COUNT(restarts); i++) {
        put(ho, ho->input, AT_CNT0, restarts[i]);
        inquire_until(self, ho, "streams/counter_restarts", aom_path_format("%zu", i + 1).text);
        client_exchange(ho);
    }
    assert_counts(self, ho, 1 + COUNT(restarts), 0, COUNT(restarts));
}

static void the_first_frame_after_a_restart_is_answered(void **state)
{
    scene *self = *state;
    client *ho = start(self, 1000);
    client_exchange(ho);
    for (size_t i = 0; i < COUNT(restarts); i++) {
        scene_freeze(self);
        put(ho, ho->input, AT_CNT0, restarts[i]);
        client_send_random(ho);
        scene_thaw(self);
        client_expect(ho);
    }
    assert_counts(self, ho, 1 + COUNT(restarts), 0, COUNT(restarts));
}

static void one_with_the_count_last_seen_is_passed_over(void **state)
{
    scene *self = *state;
    client *ho = start(self, 0);
    client_exchange(ho);
    client_await_end(ho);
    scene_freeze(self);
    put(ho, ho->input, AT_CNT0, 0);
    client_send_random(ho);
    scene_thaw(self);
    client_exchange(ho);
    assert_counts(self, ho, 2, 0, 0);
}

static void a_writer_that_stamps_late_is_not_answered_twice(void **state)
{
    scene *self = *state;
    client *ho = start(self, 0);
    raw_stream raw = raw_map(self->scratch.streams, ho->input);
    for (ho->camera.count = 1; ho->camera.count <= 15; ho->camera.count++) {
        raw_put(&raw, AT_CNT0, 8, ho->camera.count);
        client_await_end(ho);
        struct timespec now = aom_timespec(aom_clock_read(CLOCK_REALTIME));
        memcpy(raw.bytes + AT_WRITETIME, &now, sizeof now);
        /* After each burst, errands with waits for frames between them. */
        for (int i = 0; i < 4 && ho->camera.count % 5 == 0; i++)
            scene_ctl(self, 0, "close-loop", "ho");
    }
    raw_close(&raw);
    assert_counts(self, ho, 15, 0, 0);
}

static void the_outputs_counter_may_wrap_but_not_be_set(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    put(ho, ho->output, AT_CNT0, UINT64_MAX - 1);
    scene_start(self);
    for (int frame = 0; frame < 4; frame++)
        client_exchange(ho);
    assert_int_equal(aom_stream_count(ho->camera.output), 2);
    put(ho, ho->output, AT_CNT0, 0);
    scene_await_reason(self, ho, "open", "another process wrote its output");
    scene_ctl(self, 0, "close-loop", "ho");
    scene_join(self, ho);
    client_exchange(ho);
}

static void write_offset(client *loop, aom_stream *stream)
{
    aom_error error;
    client_draw(loop, loop->offset, loop->rows);
    assert_ok(aom_stream_write(stream, loop->offset, NULL, &error));
}

static void a_followed_counter_may_restart_onto_its_last_count(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    aom_stream *offset = must_create(self->scratch.streams, "offset",
                                     (aom_stream_spec){.type = AOM_FLOAT64, .shape = SHAPE(5)});
    client_keys(ho, "offset = \"stream:offset\";");
    write_offset(ho, offset);
    scene_start(self);
    write_offset(ho, offset);
    inquire_until(self, ho, "following/offset/count", "2");
    finding before = inquire(self, ho, "checksum");
    scene_freeze(self);
    put(ho, "offset", AT_CNT0, 1);
    write_offset(ho, offset);
    aom_stream_close(offset);
    scene_thaw(self);
    for (int64_t deadline = aom_now() + PATIENCE;
         strcmp(inquire(self, ho, "checksum").text, before.text) == 0; aom_sleep(AOM_MS))
        assert_true(aom_now() < deadline);
    client_exchange(ho);
}

static void so_may_that_of_add(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 5, 12);
    aom_stream *add = must_create(self->scratch.streams, "dither",
                                  (aom_stream_spec){.type = AOM_FLOAT64, .shape = SHAPE(5)});
    client_keys(ho, "add = \"dither\";");
    scene_start(self);
    for (int round = 0; round < 3; round++) {
        put(ho, "dither", AT_CNT0, 0);
        write_offset(ho, add);
        client_exchange(ho);
    }
    aom_stream_close(add);
}

int main(void)
{
    static const uint64_t bits_32 = UINT32_MAX, bits_64 = UINT64_MAX;
    const struct CMUnitTest tests[] = {
        scene_test(a_wrap_is_no_event),
        scene_test_with(frames_missed_across_a_wrap_are_counted, bits_32),
        scene_test_with(frames_missed_across_a_wrap_are_counted, bits_64),
        scene_test(a_counter_that_is_only_set_is_no_frame),
        scene_test(the_first_frame_after_a_restart_is_answered),
        scene_test(one_with_the_count_last_seen_is_passed_over),
        scene_test(a_writer_that_stamps_late_is_not_answered_twice),
        scene_test(the_outputs_counter_may_wrap_but_not_be_set),
        scene_test(a_followed_counter_may_restart_onto_its_last_count),
        scene_test(so_may_that_of_add),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
