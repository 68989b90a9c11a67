/* What `record` saves, and the gaps that it reports. */
#include <math.h>
#include <signal.h>
#include <sys/wait.h>

#include "support/take.h"

static void frames_are_saved_in_their_own_type(void **state)
{
    scene *self = *state;
    aom_type type = *(const aom_type *)self->parameter;
    take it = take_start(self, type, SHAPE(3, 5), "");
    background_ctl(self, "record", "ho", it.file.text, "--frames", "20");
    take_feed_until_ended(&it);
    said words = background_end(self, 0);
    assert_contains(words.out, "saved 20 frames");
    assert_contains(words.out, "no gap");

    fitsfile *file = take_check(&it, it.file.text);
    assert_true(written_number(file, "NAXIS2") == 20);
    assert_string_equal(written_text(file, "PIXTYPE").text, aom_type_name(type));
    assert_string_equal(written_text(file, "TDIM8").text, "(5,3)");
    assert_string_equal(written_text(file, "TDIM11").text, "(3,2)");
    assert_string_equal(written_text(file, "ENDED").text, "complete");
    assert_string_equal(written_text(file, "INPUT").text, "ho_in");
    written_close(file);
    assert_int_equal(files_matching(self, "take.fits*", NULL), 1);
    take_free(&it);
}

static void modes_and_state_obey_the_filter(void **state)
{
    scene *self = *state;
    take it =
        take_start(self, AOM_FLOAT32, SHAPE(3, 5),
                   "filter = { gain = 0.25; mult = 0.5; }; start_open = false; max_gap = 600;");
    background_ctl(self, "record", "ho", it.file.text, "--frames", "10");
    take_feed_until_ended(&it);
    background_end(self, 0);
    fitsfile *file = take_check(&it, it.file.text);
    for (int row = 1; row < 10; row++) {
        double pixels[15], y[TAKE_OUTPUTS], c[TAKE_OUTPUTS], before[TAKE_OUTPUTS];
        written_cell(file, "SENSOR", row, pixels, COUNT(pixels));
        written_cell(file, "MODES", row, y, COUNT(y));
        written_cell(file, "STATE", row, c, COUNT(c));
        written_cell(file, "STATE", row - 1, before, COUNT(before));
        for (size_t mode = 0; mode < TAKE_OUTPUTS; mode++) {
            double product = 0;
            for (size_t i = 0; i < COUNT(pixels); i++)
                product += it.loop->matrix[mode * COUNT(pixels) + i] * pixels[i];
            assert_true(fabs(y[mode] - product) < 1e-3);
            assert_true(fabs(c[mode] - (0.5 * before[mode] - 0.25 * y[mode])) < 1e-3);
        }
    }
    written_close(file);
    take_free(&it);
}

/* So many gaps that the header must hold more cards than one block has. */
static void frames_that_the_loop_missed_are_reported(void **state)
{
    enum {
        GAPS = 120
    };
    scene *self = *state;
    take it = take_start(self, AOM_UINT16, SHAPE(3, 5), "");
    background_ctl(self, "record", "ho", it.file.text, "--frames", "1000000");
    take_feed_until_begun(&it);
    for (int gap = 0; gap < GAPS; gap++) {
        scene_freeze(self);
        take_send(&it);
        take_send(&it);
        take_send(&it);
        scene_thaw(self);
        take_await(&it);
    }
    take_exchange(&it);
    rig_process_signal(&self->other, SIGINT);
    said words = background_end(self, 1);
    assert_contains(words.out, "120 gaps: 0 lost by the recording, 240 missed");
    assert_contains(words.out, "0 lost, 2 missed");
    assert_contains(words.out, "and 100 more");
    fitsfile *file = take_check(&it, it.file.text);
    assert_true(written_number(file, "NMISSED") == 2 * GAPS);
    assert_contains(written_text(file, "GAP99").text, "0 lost, 2 missed");
    written_close(file);
    take_free(&it);
}

static void a_stalled_recorder_loses_frames_and_the_loop_none(void **state)
{
    scene *self = *state;
    take it = take_start(self, AOM_FLOAT64, SHAPE(128, 256), "");
    background_ctl(self, "--json", "record", "ho", it.file.text, "--frames", "700", "--timeout",
                   "300");
    take_feed_until_begun(&it);
    int status = 0;
    rig_process_signal(&self->other, SIGSTOP);
    assert_true(waitpid(self->other.pid, &status, WUNTRACED) > 0 && WIFSTOPPED(status));
    for (int frame = 0; frame < 700; frame++)
        take_exchange(&it);
    rig_process_signal(&self->other, SIGCONT);
    take_feed_until_ended(&it);
    background_end(self, 0);
    assert_int_equal(scene_number(self, it.loop, "missed"), 0);

    json_t *summary = background_json(self);
    json_int_t frames = 0, lost = 0, row = 0, first_lost = 0;
    assert_int_equal(json_unpack(summary, "{s:I, s:I, s:n, s:[{s:I, s:I}]}", "frames", &frames,
                                 "lost", &lost, "ended", "gaps", "row", &row, "lost", &first_lost),
                     0);
    json_decref(summary);
    assert_true(frames == 700 && lost > 0);
    fitsfile *file = take_check(&it, it.file.text);
    assert_true(written_number(file, "NLOST") == (double)lost);
    assert_true(written_number(file, "NMISSED") == 0);
    assert_true(written_value(file, "LOST", row) == (double)first_lost);
    written_close(file);
    take_free(&it);
}

int main(void)
{
    static const aom_type uint8 = AOM_UINT8, int8 = AOM_INT8, uint16 = AOM_UINT16,
                          int16 = AOM_INT16, uint32 = AOM_UINT32, int32 = AOM_INT32,
                          uint64 = AOM_UINT64, int64 = AOM_INT64, float16 = AOM_FLOAT16,
                          float32 = AOM_FLOAT32, float64 = AOM_FLOAT64;
    const struct CMUnitTest tests[] = {
        scene_test_with(frames_are_saved_in_their_own_type, uint8),
        scene_test_with(frames_are_saved_in_their_own_type, int8),
        scene_test_with(frames_are_saved_in_their_own_type, uint16),
        scene_test_with(frames_are_saved_in_their_own_type, int16),
        scene_test_with(frames_are_saved_in_their_own_type, uint32),
        scene_test_with(frames_are_saved_in_their_own_type, int32),
        scene_test_with(frames_are_saved_in_their_own_type, uint64),
        scene_test_with(frames_are_saved_in_their_own_type, int64),
        scene_test_with(frames_are_saved_in_their_own_type, float16),
        scene_test_with(frames_are_saved_in_their_own_type, float32),
        scene_test_with(frames_are_saved_in_their_own_type, float64),
        scene_test(modes_and_state_obey_the_filter),
        scene_test(frames_that_the_loop_missed_are_reported),
        scene_test(a_stalled_recorder_loses_frames_and_the_loop_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
