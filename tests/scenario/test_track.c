/* aomatmul-fringe track, on frames in closed form. */
#include "support/feeding.h"

#include <signal.h>
#include <string.h>

#include <aomatmul/uvfits.h>

#include "fringe/track/network.h"
#include "support/mock.h"
#include "support/tracer.h"

#define EXACT 1e-4 /* wavelengths */

static void publishes_micrometres_and_stops_at_sigterm(void **state)
{
    station *self = *state;
    feeding feed = feeding_make(0);
    feeding_start(&feed, self, FEEDING_TRACK("--json"));
    assert_true(feeding_error(&feed) < EXACT);
    for (int frame = 0; frame < 50; frame++) {
        feed.optics.pistons[1] += 0.2e-6;
        feeding_exchange(&feed, combiner_expose(&feed.optics));
        assert_true(error_of(&feed.optics, feed.pistons) < EXACT);
    }
    json_t *report = station_end(&self->tracker, SIGTERM);
    assert_near(station_figure(report, "frames"), 54, 0);
    assert_near(station_figure(report, "jumps") + station_figure(report, "missed"), 0, 0);
    assert_true(station_figure(json_object_get(report, "time_us"), "p50") > 0);
    json_decref(report);
}

static void stops_at_sigint_while_waiting_and_after_so_many_frames(void **state)
{
    station *self = *state;
    station_start(&self->tracker, FEEDING_TRACK("--json"));
    station_await(&self->tracker, "waiting for the visibilities", 1);
    json_decref(station_end(&self->tracker, SIGINT));

    feeding feed = feeding_make(0);
    feeding_start(&feed, self, FEEDING_TRACK("--json", "--frames", "4"));
    assert_true(feeding_error(&feed) < EXACT);
    json_decref(station_end(&self->tracker, 0));
}

static void takes_wavelengths_that_are_uneven_and_rising(void **state)
{
    static const double micrometres[] = {2.0, 2.05, 2.11, 2.16, 2.22, 2.27, 2.33, 2.4};
    feeding feed = feeding_make(0);
    for (size_t c = 0; c < STATION_CHANNELS; c++)
        feed.optics.frequencies[c] = AOM_LIGHT_SPEED / (micrometres[c] * 1e-6);
    feeding_start(&feed, *state,
                  STATION_TRACK("fringes", "pistons", "--apertures", "4", "--wavelengths",
                                "2.0,2.05,2.11,2.16,2.22,2.27,2.33,2.4"));
    assert_true(feeding_error(&feed) < EXACT);
}

static void a_model_stream_is_awaited_followed_and_outlived(void **state)
{
    station *self = *state;
    aom_error error;
    feeding feed = feeding_make(0);
    combiner point = feed.optics;
    combiner_add_companion(&feed.optics);
    feed.input = station_create(self, "fringes", AOM_FLOAT32, FEEDING_SHAPE);
    aom_stream *model = station_create(self, "star", AOM_FLOAT64, FEEDING_SHAPE);
    station_start(&self->tracker, FEEDING_TRACK("--model", "stream:star"));
    station_await(&self->tracker, "stream \"star\" has had no frame", 1);
    feed.output = station_open(self, "pistons");
    feeding_publish(feed.input, combiner_expose(&feed.optics));

    feeding_publish(model, point.source);
    station_await(&self->tracker, "tracking \"fringes\"", 1);
    assert_int_equal(aom_stream_count(feed.output), 0);
    assert_true(feeding_error(&feed) > 0.03);

    feeding_publish(model, feed.optics.source);
    for (int64_t deadline = aom_now() + 60 * AOM_SECOND; feeding_error(&feed) > EXACT;)
        assert_true(aom_now() < deadline);
    assert_ok(aom_stream_remove(NULL, "star", &error));
    station_await(&self->tracker, "waiting for the model: stream \"star\" was removed", 1);
    assert_true(feeding_error(&feed) < EXACT);
}

/* Three hours, of which only the second has the binary. Rows come backwards, each pair the other
 * way round, and X and Y differ. */
static aom_path_text write_model(const station *self, const combiner *optics, double hours_ago)
{
    aom_error error;
    aom_path_text path = rig_scratch_file(&self->scratch, "model.uvfits");
    double now = 40587 + (double)time(NULL) / 86400;
    aom_observation seen = {station_antennas,
                            STATION_APERTURES,
                            .date = now - hours_ago / 24,
                            .frequencies = optics->frequencies,
                            .channels = STATION_CHANNELS,
                            .channel_width = COMBINER_WIDTH};
    seen.lst = aom_sidereal_time(seen.date, 0);
    aom_visibilities all;
    assert_ok(
        aom_visibilities_create((size_t)3 * STATION_BASELINES, STATION_CHANNELS, &all, &error));
    size_t row = 0;
    for (int hour = 2; hour >= 0; hour--) {
        for (uint32_t a = 0; a < STATION_APERTURES; a++) {
            for (uint32_t b = 0; b < a; b++, row++) {
                all.baselines[row] = (aom_baseline){a, b, {1, 1, 0}, 3600 * (hour + 0.5), 3600};
                const aom_complex *source =
                    optics->source + aom_pair_index(STATION_APERTURES, a, b) * STATION_CHANNELS;
                for (size_t c = 0; c < STATION_CHANNELS; c++) {
                    size_t at = (row * STATION_CHANNELS + c) * AOM_PRODUCTS;
                    aom_complex value = hour == 1 ? source[c] : (aom_complex){1, 0};
                    all.values[at + AOM_XX] = (aom_complex){value.re + 0.5, -value.im};
                    all.values[at + AOM_YY] = (aom_complex){value.re - 0.5, -value.im};
                    all.weights[at + AOM_XX] = all.weights[at + AOM_YY] = 1;
                }
            }
        }
    }
    aom_uvfits_writer *writer = NULL;
    assert_ok(aom_uvfits_create(path.text, &seen, all.rows, NULL, &writer, &error));
    assert_ok(aom_uvfits_write(writer, 0, &all, &error));
    assert_ok(aom_uvfits_finish(writer, &error));
    aom_uvfits_writer_free(writer);
    aom_visibilities_free(&all);
    return path;
}

static void a_model_file_is_read_at_the_present_time(void **state)
{
    station *self = *state;
    feeding feed = feeding_make(0);
    combiner_add_companion(&feed.optics);
    aom_path_text path = write_model(self, &feed.optics, 5);
    said old = run_expecting(1, STATION_TRACK("fringes", "pistons", "--model", path.text));
    assert_contains(old.err, "model.uvfits runs from the modified Julian date");

    write_model(self, &feed.optics, 1.5);
    feeding_start(&feed, self, STATION_TRACK("fringes", "pistons", "--model", path.text));
    assert_true(feeding_error(&feed) < EXACT);
}

static void the_status_tells_of_a_jump_and_a_lost_aperture(void **state)
{
    enum {
        CERTAIN,
        JUMPS,
        MISFIT,
        ESTIMATES,
        GROUPS = ESTIMATES + STATION_APERTURES,
        RATIOS = GROUPS + STATION_APERTURES,
        LENGTH = RATIOS + STATION_BASELINES
    };
    station *self = *state;
    feeding feed = feeding_make(100);
    feeding_start(&feed, self, FEEDING_TRACK("--status", "news"));
    aom_stream *news = station_open(self, "news");
    assert_int_equal(aom_stream_describe(news)->frame_pixels, LENGTH);
    for (int i = 0; i < 12; i++)
        assert_true(feeding_error(&feed) < 0.01);
    feed.optics.pistons[0] += 4 * feed.optics.wavelength;
    assert_true(feeding_error(&feed) < 0.01);
    station_await(&self->tracker, "the fringes jumped", 1);
    feed.optics.dark[2] = true;
    assert_true(feeding_error(&feed) < 0.01 && feed.pistons[2] == 0);
    station_await(&self->tracker, "no fringes on aperture 3, whose piston is 0", 1);

    float status[LENGTH];
    for (uint64_t count = 0; count != aom_stream_count(feed.output);)
        count = station_next(news, count, status);
    assert_true(status[CERTAIN] == 1 && status[JUMPS] == 1 && status[MISFIT] < 0.05);
    for (size_t a = 0; a < STATION_APERTURES; a++) {
        assert_near(status[ESTIMATES + a], 1e6 * combiner_truth(&feed.optics, a), 0.03);
        assert_true(status[GROUPS + a] == (a != 2));
    }
    assert_true(status[RATIOS] > 30 && status[RATIOS] < 150 && status[RATIOS + 1] == 0);
}

static void the_path_neither_allocates_nor_calls_the_system(void **state)
{
    station *self = *state;
    feeding feed = feeding_make(30);
    aom_stream *model = station_create(self, "star", AOM_FLOAT32, FEEDING_SHAPE);
    feeding_publish(model, feed.optics.source);
    mock_preload(RIG_ARGV("spy"));
    feeding_start(&feed, self, FEEDING_TRACK("--status", "news", "--model", "stream:star"));
    unsetenv("LD_PRELOAD");
    feeding_error(&feed);
    tracer watcher = {0};
    trace seen = {0};
    int code = tracer_attach(&watcher, self->tracker.process.pid, "track");
    size_t threads = watcher.count;
    int64_t deadline = aom_now() + 60 * AOM_SECOND;
    for (int frame = 0; code == 0 && frame < 200; frame++) {
        uint64_t before = aom_stream_count(feed.output);
        feed.optics.pistons[0] += frame % 50 == 0 ? 5e-6 : 0;
        feed.optics.dark[1] = frame % 70 > 60;
        feeding_publish(model, feed.optics.source);
        feeding_publish(feed.input, combiner_expose(&feed.optics));
        for (; aom_stream_count(feed.output) == before && aom_now() < deadline;
             aom_sleep(100 * AOM_US))
            tracer_poll(&watcher, &seen);
    }
    tracer_detach(&watcher);
    if (code == EPERM || code == ENOSYS || code == EIO || code == EINVAL || seen.clock_reads > 0)
        skip_because("this host cannot trace a child, or read its clock without a system call");
    assert_true(code == 0 && threads == 1 && seen.sleeps > 0);
    assert_int_equal(aom_stream_count(feed.output), 204);
    assert_int_equal(seen.allocations, 0);
    assert_int_equal(seen.others, 0);
}

static void what_cannot_work_is_refused_before_any_stream_is_made(void **state)
{
    station *self = *state;
#define BARE(...) STATION_TRACK("fringes", "pistons", __VA_ARGS__)
    station_refuses(2, "two streams are needed", STATION_TRACK("fringes"));
    station_refuses(2, "give --apertures with --frequency", BARE("--apertures", "4"));
    station_refuses(2, "--apertures must be from 2 to 64", BARE("--apertures", "65", STATION_BAND));
    station_refuses(2, "need --channel-width",
                    BARE("--apertures", "4", "--frequency", "1e14", "--channels", "4"));
    station_refuses(2, "give the noise", BARE("--apertures", "4", "--frequency", "1e14"));
    station_refuses(2, "must all rise or all fall",
                    BARE("--apertures", "4", "--wavelengths", "2,2.2,2.1"));
    station_refuses(2, "--wavelengths must be from",
                    BARE("--apertures", "4", "--wavelengths", "2e-6"));
    station_refuses(2, "--wavelengths needs a number",
                    BARE("--apertures", "4", "--wavelengths", "2,,3"));
    station_refuses(2, "leave out --frequency", FEEDING_TRACK("--wavelengths", "2,2.1,2.2"));
    station_refuses(2, "leave out --apertures", FEEDING_TRACK("--model", "model.uvfits"));
    station_refuses(1, "absent.uvfits", BARE("--model", "absent.uvfits"));
    station_refuses(1, "sky.fits", BARE("--model", self->sky.text));
    station_refuses(2, "both the pistons and the status", FEEDING_TRACK("--status", "pistons"));
    station_refuses(2, "both the visibilities and the model",
                    FEEDING_TRACK("--model", "stream:fringes"));
    station_refuses(2, "is a path", FEEDING_TRACK("--status", "a/b"));
    station_refuses(1, "which is not a folder", FEEDING_TRACK("--shm-dir", self->sky.text));
    aom_stream *stream = NULL;
    assert_int_equal(aom_stream_open(NULL, "pistons", &stream, NULL), ENOENT);
    assert_contains(run_expecting(0, STATION_TRACK("--help")).out,
                    "Example: aomatmul-fringe track");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        station_test(publishes_micrometres_and_stops_at_sigterm),
        station_test(stops_at_sigint_while_waiting_and_after_so_many_frames),
        station_test(takes_wavelengths_that_are_uneven_and_rising),
        station_test(a_model_stream_is_awaited_followed_and_outlived),
        station_test(a_model_file_is_read_at_the_present_time),
        station_test(the_status_tells_of_a_jump_and_a_lost_aperture),
        station_test(the_path_neither_allocates_nor_calls_the_system),
        station_test(what_cannot_work_is_refused_before_any_stream_is_made),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
