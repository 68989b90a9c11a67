/* The live instrument, the tracker and the daemon in one loop; and the demo of that. */
#include "support/station.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/rigged.h"

#define WAVELENGTH 2.196 /* in micrometres, as are all pistons here */
#define DEMO "aomatmul-demo-fringe"

enum {
    FRAMES = 1500
};

#define TRACK                                                                                      \
    STATION_TRACK("fringes", "pistons", "--apertures", "4", STATION_BAND, "--model",               \
                  "stream:star", "--json")
#define LIVE(self, ...)                                                                            \
    STATION_SIMULATE(self, "--live", "fringes", "--source", "star", "--commands", "lines",         \
                     "--lock-step", "ft_sync", "--delay", "2", "--json", __VA_ARGS__)
#define NIGHT(self, ...)                                                                           \
    LIVE(self, "--times", "1500", "--record", record_of(self).text, __VA_ARGS__)

static aom_path_text record_of(const station *self)
{
    return rig_scratch_file(&self->scratch, "record.fits");
}

static void start_loop(station *self, const char *const *tracker)
{
    aom_error error;
    const char identity[] = "1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n";
    write_file(rig_scratch_file(&self->scratch, "identity.txt").text, identity, strlen(identity));
    station_start(&self->tracker, tracker);
    assert_ok(rig_daemon_start(&self->daemon, &self->scratch, "ft",
                               "{ name = \"ft\"; input = \"pistons\"; output = \"lines\"; "
                               "create_output = true; matrix = \"identity.txt\"; orientation = "
                               "\"outputs-first\"; devices = [\"cpu\"]; wait = \"block\"; filter = "
                               "{ gain = 0.3; }; start_open = false; max_gap = 3600.0; }",
                               &error));
    assert_ok(rig_daemon_await_state(&self->daemon, "ft", "closed", RIGGED_PATIENCE, &error));
}

typedef struct night {
    double air[FRAMES][STATION_APERTURES], lines[FRAMES][STATION_APERTURES];
    double jumps;
} night;

/* For free(). */
static night *observe(station *self, const char *const *tracker, const char *const *instrument)
{
    aom_error error;
    aom_array record;
    start_loop(self, tracker);
    station_start(&self->instrument, instrument);
    json_decref(station_end(&self->instrument, 0));
    json_t *report = station_end(&self->tracker, SIGTERM);
    assert_ok(aom_array_load(record_of(self).text, &record, NULL, &error));
    assert_int_equal(record.shape.length[0], FRAMES);
    night *seen = calloc(1, sizeof *seen);
    assert_non_null(seen);
    const double(*rows)[2][STATION_APERTURES] = record.data;
    for (size_t i = 0; i < FRAMES; i++) {
        memcpy(seen->air[i], rows[i][0], sizeof seen->air[i]);
        memcpy(seen->lines[i], rows[i][1], sizeof seen->lines[i]);
    }
    seen->jumps = station_figure(report, "jumps");
    json_decref(report);
    aom_array_free(&record);
    return seen;
}

/* The RMS of the path difference on the worst baseline among the first `apertures`. */
static double worst(const night *seen, size_t first, size_t end, size_t apertures)
{
    double most = 0;
    for (size_t a = 0; a < apertures; a++) {
        for (size_t b = 0; b < a; b++) {
            double sum = 0;
            for (size_t i = first; i < end; i++)
                sum += pow(
                    seen->air[i][a] + seen->lines[i][a] - seen->air[i][b] - seen->lines[i][b], 2);
            most = fmax(most, sqrt(sum / (double)(end - first)));
        }
    }
    return most;
}

static void the_central_fringe_is_found_and_regained_after_each_jump(void **state)
{
    station *self = *state;
    night *seen = observe(self, TRACK,
                          NIGHT(self, "--piston", "4", "--noise", "0.05", "--jump", "2,500,8.8",
                                "--jump", "4,1000,-14.3"));
    for (size_t start = 0; start < FRAMES; start += 500) {
        assert_true(worst(seen, start, start + 1, STATION_APERTURES) > WAVELENGTH);
        assert_true(worst(seen, start + 30, start + 500, STATION_APERTURES) < WAVELENGTH / 8);
    }
    assert_near(seen->jumps, 2, 0);
    free(seen);
}

/* No one frame tells the fringe, and the jump is a whole number of wavelengths. */
static void a_faint_star_regains_it_too(void **state)
{
    station *self = *state;
    night *seen =
        observe(self, TRACK, NIGHT(self, "--piston", "1", "--noise", "0.2", "--jump", "1,700,6.6"));
    assert_true(worst(seen, 200, 700, STATION_APERTURES) < WAVELENGTH / 12);
    assert_true(worst(seen, 700, 701, STATION_APERTURES) > 2 * WAVELENGTH);
    assert_true(worst(seen, 900, FRAMES, STATION_APERTURES) < WAVELENGTH / 12);
    free(seen);
}

static void a_lost_aperture_stands_still_while_the_others_are_held(void **state)
{
    station *self = *state;
    night *seen = observe(self, TRACK,
                          NIGHT(self, "--piston", "4", "--noise", "0.05", "--dark", "4,400,500",
                                "--jump", "4,600,9"));
    for (size_t i = 402; i <= 900; i++)
        assert_true(seen->lines[i][3] == seen->lines[402][3]);
    assert_true(worst(seen, 400, 900, 3) < WAVELENGTH / 8);
    assert_true(worst(seen, 899, 900, STATION_APERTURES) > WAVELENGTH);
    assert_true(worst(seen, 930, FRAMES, STATION_APERTURES) < WAVELENGTH / 8);
    free(seen);
}

static void only_with_its_model_does_a_binary_leave_no_path(void **state)
{
    station *self = *state;
    night *told = observe(self, TRACK, NIGHT(self, "--jump", "1,0,3"));
    assert_true(worst(told, 200, FRAMES, STATION_APERTURES) < 1e-3);
    free(told);
    assert_int_equal(rig_daemon_stop(&self->daemon, NULL), 0);
    night *untold = observe(
        self, STATION_TRACK("fringes", "pistons", "--apertures", "4", STATION_BAND, "--json"),
        NIGHT(self, "--jump", "1,0,3"));
    assert_true(worst(untold, 200, FRAMES, STATION_APERTURES) > 0.02);
    free(untold);
}

static void the_loop_outlives_its_tracker(void **state)
{
    station *self = *state;
    aom_error error;
    start_loop(self, TRACK);
    station_start(&self->instrument, LIVE(self, "--piston", "4", "--noise", "0.05"));
    assert_ok(rig_daemon_await_count(&self->daemon, "ft", "frames", 1000, RIGGED_PATIENCE, &error));
    json_t *first = station_end(&self->tracker, SIGTERM);
    json_int_t frames = (json_int_t)station_figure(first, "frames");
    json_decref(first);
    station_await(&self->instrument, "nothing answers in stream \"ft_sync\"", 1);
    station_start(&self->tracker, TRACK);
    assert_ok(rig_daemon_await_count(&self->daemon, "ft", "frames", frames + 2000, RIGGED_PATIENCE,
                                     &error));
    json_t *report = station_end(&self->instrument, SIGTERM);
    assert_true(station_figure(report, "repeated") >= 1);
    assert_true(station_figure(report, "residual_um") <
                station_figure(report, "disturbance_um") / 10);
    json_decref(report);
}

static double number_after(const char *text, const char *label)
{
    assert_contains(text, label);
    return strtod(strstr(text, label) + strlen(label), NULL);
}

/* Any process that the demo left would become this one's child. */
static rigged start_demo(const char *directory, const char *plot)
{
    skip_if_emulated("qemu refuses PR_SET_CHILD_SUBREAPER");
    assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    return rigged_start(directory, RIG_ARGV(DEMO, "-o", plot), "pistons");
}

static void finish_demo(rigged *run, int status)
{
    rigged_finish(run, status);
    assert_true(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
    assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 0), 0);
}

static void the_demo_cuts_the_residual_plots_it_and_leaves_nothing(void **state)
{
    test_path plot = path_in(*state, "plot.svg");
    rigged run = start_demo(*state, plot.text);
    finish_demo(&run, 0);
    char *account = read_file(run.log.text, NULL), *picture = read_file(plot.text, NULL);
    double open = number_after(account, "\n  residual"),
           closed = number_after(account, "and closed");
    assert_true(closed > 0 && open > 10 * closed);
    assert_true(number_after(account, "regained") > 0);
    assert_near(number_after(picture, "Loop open:"), open, 0);
    assert_near(number_after(picture, "same atmosphere:"), closed, 0);
    assert_contains(picture, "'/>\n</svg>\n");
    assert_null(strstr(picture, "nan"));
    free(account);
    free(picture);
}

static void the_demo_cleans_up_when_interrupted(void **state)
{
    test_path plot = path_in(*state, "plot.svg");
    rigged run = start_demo(*state, plot.text);
    rig_process_signal(&run.process, SIGINT);
    finish_demo(&run, 128 + SIGINT);
    assert_int_not_equal(access(plot.text, F_OK), 0);
}

static void the_demo_fails_with_a_loop_that_is_too_slow(void **state)
{
    aom_error error;
    aom_path_text fringe;
    test_path demo = rigged_with_keys(*state, DEMO, "alpha = 0.03;");
    test_path plot = path_in(*state, "plot.svg");
    assert_ok(rig_program_find("aomatmul-fringe", &fringe, &error));
    assert_int_equal(symlink(fringe.text, path_in(*state, "bin/aomatmul-fringe").text), 0);
    rig_output output = rigged_run(RIG_ARGV(demo.text, "-o", plot.text), 1);
    assert_contains(output.err, "did not cut the residual 10 times");
    assert_null(strstr(output.out, "All is well"));
    assert_int_equal(access(plot.text, F_OK), 0);
    rig_output_free(&output);
}

static void the_demo_has_help_and_refuses_what_it_cannot_do(void **state)
{
    assert_contains(run_expecting(0, RIG_ARGV(DEMO, "--help")).out, "Example");
    assert_contains(run_expecting(2, RIG_ARGV(DEMO, "--fast")).err, "--fast");
    said nowhere = run_expecting(1, RIG_ARGV(DEMO, "-o", path_in(*state, "no/plot.svg").text));
    assert_contains(nowhere.err, "cannot create");
    assert_string_equal(nowhere.out, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        station_test(the_central_fringe_is_found_and_regained_after_each_jump),
        station_test(a_faint_star_regains_it_too),
        station_test(a_lost_aperture_stands_still_while_the_others_are_held),
        station_test(only_with_its_model_does_a_binary_leave_no_path),
        station_test(the_loop_outlives_its_tracker),
        scratch_test(the_demo_cuts_the_residual_plots_it_and_leaves_nothing),
        scratch_test(the_demo_cleans_up_when_interrupted),
        scratch_test(the_demo_fails_with_a_loop_that_is_too_slow),
        scratch_test(the_demo_has_help_and_refuses_what_it_cannot_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
