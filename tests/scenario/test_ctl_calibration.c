/* aomatmul-ctl's side of calibrating: its options, its files and its words. */
#include <math.h>
#include <signal.h>
#include <string.h>

#include "support/background.h"
#include "support/fits_check.h"

enum {
    ACTUATORS = 3,
    PIXELS = 8
};

/* A sensor whose pixel i sees actuator i % ACTUATORS, i + 1 times over. */
static void answer_mirror(client *loop)
{
    aom_error error;
    assert_ok(aom_stream_read(loop->camera.output, loop->command, NULL, PATIENCE, &error));
    for (size_t i = 0; i < PIXELS; i++)
        loop->frame[i] = (double)(i + 1) * loop->command[i % ACTUATORS];
    client_send(loop);
    client_await_end(loop);
    aom_sleep(AOM_MS);
}

static said run_to_end(scene *self, client *loop, int status)
{
    for (int64_t deadline = aom_now() + PATIENCE; background_runs(self, deadline);)
        answer_mirror(loop);
    return background_end(self, status);
}

static client *start_open(scene *self, const char *keys)
{
    client *loop = scene_add_bare(self, "ho", ACTUATORS, PIXELS);
    client_create_input(loop, AOM_FLOAT32, SHAPE(2, 4));
    client_create_output(loop, SHAPE(ACTUATORS));
    client_keys(loop, "%s", keys);
    scene_start(self);
    scene_ctl(self, 0, "open-loop", "ho");
    return loop;
}

static void the_response_is_saved_with_its_settings(void **state)
{
    aom_error error;
    scene *self = *state;
    client *ho = start_open(self, "");
    aom_path_text path = rig_scratch_file(&self->scratch, "response[1].fits");
    background_ctl(self, "measure-response", "ho", path.text, "--method", "hadamard", "--frames",
                   "2", "--settle", "3");
    said words = run_to_end(self, ho, 0);
    assert_contains(words.out, "measure-response: ");
    assert_contains(words.out, "shape (3, 2, 4)");
    assert_null(strstr(words.out, "warning"));
    assert_null(strchr(words.out, '\r'));

    fitsfile *file = written_open(path.text);
    assert_string_equal(written_text(file, "METHOD").text, "hadamard");
    assert_string_equal(written_text(file, "POKED").text, "actuators");
    assert_true(fabs(written_number(file, "AMPLITUD") - 0.01) < 1e-8);
    assert_true(written_number(file, "FRAMES") == 2 && written_number(file, "SETTLE") == 3);
    written_close(file);
    aom_array response;
    assert_ok(aom_array_load(path.text, &response, NULL, &error));
    for (size_t actuator = 0; actuator < ACTUATORS; actuator++)
        for (size_t i = 0; i < PIXELS; i++)
            assert_true(fabs(((float *)response.data)[actuator * PIXELS + i] -
                             (i % ACTUATORS == actuator ? (double)i + 1 : 0)) < 1e-3);
    aom_array_free(&response);
    assert_int_equal(files_matching(self, "response*", NULL), 1);
}

static void modes_are_sent_and_the_clip_is_warned_of(void **state)
{
    scene *self = *state;
    client *ho = start_open(self, "clip = { min = -0.1; max = 0.1; };");
    aom_path_text modes =
        client_save(ho, "modes.npy", AOM_INT8, SHAPE(2, 3), (int8_t[]){1, 1, 0, 0, 1, -1});
    aom_path_text path = rig_scratch_file(&self->scratch, "response.fits");
    background_ctl(self, "--json", "measure-response", "ho", path.text, "--modes", modes.text,
                   "--amplitude", "1");
    said words = run_to_end(self, ho, 0);
    assert_contains(words.out, "warning: the clip limited");
    assert_contains(words.out, "\"shape\": [2, 2, 4]");
    fitsfile *file = written_open(path.text);
    assert_string_equal(written_text(file, "MODEFILE").text, "modes.npy");
    written_close(file);
}

static void nothing_is_poked_for_a_file_that_cannot_be_written(void **state)
{
    scene *self = *state;
    client *ho = start_open(self, "");
    background_ctl(self, "measure-response", "ho",
                   rig_scratch_file(&self->scratch, "absent/response.fits").text);
    said words = run_to_end(self, ho, 1);
    assert_contains(words.out, "absent/response.fits: No such file");
    assert_int_equal(aom_stream_count(ho->camera.output), 0);
}

static void an_interrupted_measurement_leaves_the_old_file(void **state)
{
    scene *self = *state;
    client *ho = start_open(self, "");
    aom_path_text path = rig_scratch_file(&self->scratch, "response.fits");
    write_file(path.text, "old", 3);
    background_ctl(self, "measure-response", "ho", path.text, "--frames", "100000");
    for (int64_t deadline = aom_now() + PATIENCE; aom_stream_count(ho->camera.output) == 0;) {
        assert_true(background_runs(self, deadline));
        answer_mirror(ho);
    }
    rig_process_signal(&self->other, SIGINT);
    said words = run_to_end(self, ho, 1);
    assert_contains(words.out, "interrupted");
    char *old = read_file(path.text, NULL);
    assert_string_equal(old, "old");
    free(old);
    assert_int_equal(files_matching(self, "response*", NULL), 1);
}

static void the_delay_and_the_reference_are_reported(void **state)
{
    scene *self = *state;
    client *ho = start_open(self, "");
    background_ctl(self, "measure-delay", "ho", "--repeats", "2", "--frames", "6", "--amplitude",
                   "0.5");
    said words = run_to_end(self, ho, 0);
    assert_contains(words.out, "frames, from steps of 0.5");
    assert_contains(words.out, " 1.00\n");
    background_ctl(self, "take-reference", "ho", "--frames", "3");
    words = run_to_end(self, ho, 0);
    assert_contains(words.out, "the mean of 3 frames");
    words = scene_ctl(self, 1, "take-reference", "ho", "--timeout", "0.1");
    assert_contains(words.err, "no usable frame");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scene_test(the_response_is_saved_with_its_settings),
        scene_test(modes_are_sent_and_the_clip_is_warned_of),
        scene_test(nothing_is_poked_for_a_file_that_cannot_be_written),
        scene_test(an_interrupted_measurement_leaves_the_old_file),
        scene_test(the_delay_and_the_reference_are_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
