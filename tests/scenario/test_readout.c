/* A camera that announces its pixels, and misbehaves. */
#include <errno.h>
#include <math.h>

#include "support/scene.h"

enum {
    PIXELS = 700,
    HALF = PIXELS / 2
};

static client *start(scene *self)
{
    aom_error error;
    client *ho = scene_add(self, "ho", 9, PIXELS);
    client_keys(ho, "progress = \"progress\"; slices = 4;");
    assert_ok(rig_camera_slice(&ho->camera, self->scratch.streams, "progress", 4, AOM_MS, &error));
    scene_start(self);
    return ho;
}

static void announce(client *ho, size_t pixels)
{
    assert_int_equal(aom_stream_announce(ho->camera.progress, ho->camera.input, pixels), 0);
}

/* Leaves the first half of a frame of `value` in the stream. A loop heeds announcements only while
 * it spins, so a whole frame goes first. */
static void begin_readout(client *ho, float value)
{
    client_exchange(ho);
    float *pixels = aom_stream_begin_write(ho->camera.input);
    announce(ho, 0);
    for (size_t i = 0; i < HALF; i++)
        pixels[i] = value;
    announce(ho, HALF);
    aom_sleep(2 * AOM_MS);
}

/* Repeats a fault until the loop has met it several times, with every command right. */
static void survive(scene *self, void (*fault)(client *))
{
    client *ho = start(self);
    for (int64_t deadline = aom_now() + PATIENCE;
         scene_number(self, ho, "readouts.abandoned") < 3;) {
        assert_true(aom_now() < deadline);
        fault(ho);
        assert_int_equal(aom_stream_count(ho->camera.output), ho->camera.count);
    }
    client_exchange(ho);
    assert_int_equal(scene_number(self, ho, "rejected"), 0);
}

static void stall(client *ho)
{
    begin_readout(ho, 1e6F);
    aom_sleep(60 * AOM_MS);
}

static void start_again(client *ho)
{
    begin_readout(ho, 1e6F);
    client_exchange(ho);
}

static void spoil_and_start_again(client *ho)
{
    begin_readout(ho, NAN);
    client_exchange(ho);
}

static void finish_unannounced(client *ho)
{
    begin_readout(ho, 1e6F);
    aom_stream *progress = ho->camera.progress;
    ho->camera.progress = NULL;
    client_exchange(ho);
    ho->camera.progress = progress;
}

static void a_readout_that_stalls_publishes_nothing(void **state)
{
    survive(*state, stall);
}

static void a_readout_that_starts_again_leaves_no_trace(void **state)
{
    survive(*state, start_again);
}

static void nor_does_one_with_nan(void **state)
{
    survive(*state, spoil_and_start_again);
}

static void a_frame_that_was_not_announced_to_its_end_is_read_whole(void **state)
{
    survive(*state, finish_unannounced);
}

static void the_word_is_as_documented(void **state)
{
    scene *self = *state;
    client *ho = start(self);
    uint64_t word = 0;
    client_exchange(ho);
    announce(ho, 0);
    announce(ho, 77);
    assert_int_equal(aom_stream_read(ho->camera.progress, &word, NULL, PATIENCE, NULL), 0);
    assert_int_equal(word, UINT64_C(2) << 48 | UINT64_C(2) << 32 | 77);
    assert_int_equal(aom_stream_announce(ho->camera.progress, ho->camera.input, PIXELS + 1),
                     EINVAL);
    assert_int_equal(aom_stream_announce(ho->camera.input, ho->camera.input, 1), EINVAL);
}

static void a_progress_stream_that_cannot_serve_is_refused(void **state)
{
    scene *self = *state;
    client *ho = scene_add(self, "ho", 9, PIXELS);
    scene_add(self, "other", 2, 3);
    client_keys(ho, "progress = \"other_in\";");
    scene_configure(self);
    const char *const *check = RIG_ARGV("aomatmuld", "-c", self->daemon.config.text, "--check");
    assert_contains(run_expecting(1, check).err, "a progress stream is uint64");
    client_keys(ho, "wait = \"block\";");
    scene_configure(self);
    assert_contains(run_expecting(1, check).err, "`progress` needs wait");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(a_readout_that_stalls_publishes_nothing),
        scene_test(a_readout_that_starts_again_leaves_no_trace),
        scene_test(nor_does_one_with_nan),
        scene_test(a_frame_that_was_not_announced_to_its_end_is_read_whole),
        scene_test(the_word_is_as_documented),
        scene_test(a_progress_stream_that_cannot_serve_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
