/* Recordings that end early, or cannot begin. */
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "support/take.h"

static take begin_long_take(scene *self, const char *timeout)
{
    take it = take_start(self, AOM_UINT16, SHAPE(20, 30), "");
    write_file(it.file.text, "old", 3);
    background_ctl(self, "record", "ho", it.file.text, "--frames", "1000000", "--timeout", timeout);
    take_feed_until_begun(&it);
    return it;
}

/* Returns the number of rows. */
static double check_ending(take *it, const char *cause)
{
    said words = background_end(it->scene, 1);
    fitsfile *file = take_check(it, it->file.text);
    double rows = written_number(file, "NAXIS2");
    char holds[64];
    snprintf(holds, sizeof holds, "holds %.0f of the 1000000 frames", rows);
    assert_contains(words.out, holds);
    assert_contains(words.out, cause);
    assert_contains(words.out, written_text(file, "ENDED").text);
    written_close(file);
    assert_int_equal(files_matching(it->scene, "take.fits*", NULL), 1);
    struct stat about;
    assert_int_equal(stat(it->file.text, &about), 0);
    assert_true(about.st_blocks * 512 < about.st_size + (8 << 20));
    take_free(it);
    return rows;
}

static void a_signal_keeps_the_rows_so_far(void **state)
{
    scene *self = *state;
    take it = begin_long_take(self, "600");
    for (int frame = 0; frame < 10; frame++)
        take_exchange(&it);
    rig_process_signal(&self->other, *(const int *)self->parameter);
    assert_true(check_ending(&it, "interrupted") >= 10);
}

static void so_does_a_dead_camera(void **state)
{
    take it = begin_long_take(*state, "3");
    check_ending(&it, "no usable frame");
}

static void so_does_a_daemon_that_ends(void **state)
{
    scene *self = *state;
    take it = begin_long_take(self, "600");
    rig_process_signal(&self->daemon.process, *(const int *)self->parameter);
    assert_true(rig_process_wait(&self->daemon.process, PATIENCE));
    check_ending(&it, "stop");
}

static void so_does_a_daemon_that_does_not_answer(void **state)
{
    scene *self = *state;
    take it = begin_long_take(self, "600");
    scene_freeze(self);
    rig_process_signal(&self->other, SIGINT);
    check_ending(&it, "interrupted");
}

static void so_does_a_file_that_cannot_grow(void **state)
{
    scene *self = *state;
    take it = take_start(self, AOM_UINT16, SHAPE(20, 30), "");
    background_ctl(self, "record", "ho", it.file.text, "--frames", "1000000");
    struct rlimit limit = {100000, 100000};
    assert_int_equal(prlimit(self->other.pid, RLIMIT_FSIZE, &limit, NULL), 0);
    take_feed_until_ended(&it);
    take_exchange(&it);
    assert_true(check_ending(&it, "no room") > 50);
}

static void a_killed_recorder_leaves_a_table_beside_the_old_file(void **state)
{
    scene *self = *state;
    take it = begin_long_take(self, "600");
    aom_path_text draft;
    assert_int_equal(files_matching(self, "take.fits.*.part", &draft), 1);
    /* Once it is this long, the header has been brought up to date at least once. */
    for (struct stat about; stat(draft.text, &about) == 0 && about.st_size < 200000;) {
        assert_true(background_runs(self, it.deadline));
        take_exchange(&it);
    }
    rig_process_signal(&self->other, SIGKILL);
    background_end(self, 128 + SIGKILL);
    fitsfile *file = written_open(draft.text);
    assert_true(written_number(file, "NAXIS2") >= 1 && written_value(file, "FRAME", 0) >= 1);
    assert_string_equal(written_text(file, "ENDED").text, "unfinished");
    written_close(file);
    char *old = read_file(it.file.text, NULL);
    assert_string_equal(old, "old");
    free(old);
    take_free(&it);
}

static void no_frame_replaces_no_file(void **state)
{
    scene *self = *state;
    take it = take_start(self, AOM_UINT16, SHAPE(3, 5), "");
    write_file(it.file.text, "old", 3);
    said words = scene_ctl(self, 1, "record", "ho", it.file.text, "--frames=5", "--timeout=0.1");
    assert_contains(words.err, "no frame was recorded");
    char *old = read_file(it.file.text, NULL);
    assert_string_equal(old, "old");
    free(old);
    assert_int_equal(files_matching(self, "take.fits*", NULL), 1);
}

static void a_path_that_cannot_be_written_is_refused_at_once(void **state)
{
    static const char *const faults[][2] = {
        {"absent/take.fits", "No such file"},
        {".", "not a regular file"},
        {"take.fits.gz", "leave out \".gz\""},
        {"take.npy", "plain FITS"},
    };
    scene *self = *state;
    take_start(self, AOM_UINT16, SHAPE(3, 5), "");
    for (size_t i = 0; i < COUNT(faults); i++) {
        aom_path_text path = rig_scratch_file(&self->scratch, faults[i][0]);
        said words = scene_ctl(self, 1, "record", "ho", path.text, "--frames=5", "--timeout=600");
        assert_contains(words.err, faults[i][1]);
        assert_contains(words.err, path.text);
    }
}

int main(void)
{
    static const int interrupt = SIGINT, terminate = SIGTERM, killed = SIGKILL;
    const struct CMUnitTest tests[] = {
        scene_test_with(a_signal_keeps_the_rows_so_far, interrupt),
        scene_test_with(a_signal_keeps_the_rows_so_far, terminate),
        scene_test(so_does_a_dead_camera),
        scene_test_with(so_does_a_daemon_that_ends, terminate),
        scene_test_with(so_does_a_daemon_that_ends, killed),
        scene_test(so_does_a_daemon_that_does_not_answer),
        scene_test(so_does_a_file_that_cannot_grow),
        scene_test(a_killed_recorder_leaves_a_table_beside_the_old_file),
        scene_test(no_frame_replaces_no_file),
        scene_test(a_path_that_cannot_be_written_is_refused_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
