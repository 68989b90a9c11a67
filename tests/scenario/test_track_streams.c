/* aomatmul-fringe track among bad frames, and streams that come and go. */
#include "support/feeding.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#define EXACT 1e-4 /* wavelengths */
#define TRACKING "tracking \"fringes\""

static void assert_still(const feeding *feed)
{
    for (size_t a = 0; a < STATION_APERTURES; a++)
        assert_true(feed->pistons[a] == 0);
}

static void frames_without_signal_move_nothing(void **state)
{
    station *self = *state;
    feeding feed = feeding_make(100);
    feeding_start(&feed, self, FEEDING_TRACK("--json"));
    const double fillings[] = {NAN, INFINITY, 0};
    for (size_t kind = 0; kind < COUNT(fillings); kind++) {
        assert_true(feeding_error(&feed) < 0.01);
        aom_complex samples[STATION_SAMPLES];
        for (size_t i = 0; i < STATION_SAMPLES; i++)
            samples[i] = (aom_complex){fillings[kind], fillings[kind]};
        feeding_exchange(&feed, samples);
        assert_still(&feed);
    }
    assert_true(feeding_error(&feed) < 0.01);
    aom_complex *samples = combiner_expose(&feed.optics);
    samples[3].re = samples[20].im = NAN;
    feeding_exchange(&feed, samples);
    assert_true(error_of(&feed.optics, feed.pistons) < 0.01);

    memset(feed.optics.dark, true, sizeof feed.optics.dark);
    for (int frame = 0; frame < 200; frame++) {
        feeding_exchange(&feed, combiner_expose(&feed.optics));
        assert_still(&feed);
    }
    station_await(&self->tracker, "no fringes; all pistons are 0", 1);
    memset(feed.optics.dark, false, sizeof feed.optics.dark);
    assert_true(feeding_error(&feed) < 0.01);
    json_t *report = station_end(&self->tracker, SIGTERM);
    assert_true(station_figure(report, "without_fringes") >= 203);
    json_decref(report);
}

static void a_frame_that_is_never_finished_is_named_and_not_answered(void **state)
{
    station *self = *state;
    feeding feed = feeding_make(0);
    feeding_start(&feed, self, FEEDING_TRACK("--json"));
    assert_true(feeding_error(&feed) < EXACT);
    float *parts = aom_stream_begin_write(feed.input);
    for (size_t i = 0; i < STATION_SAMPLES; i++)
        parts[i] = 1;
    for (int semaphore = 0; semaphore < 10; semaphore++)
        aom_stream_sem_post(feed.input, semaphore);
    station_await(&self->tracker, "stream \"fringes\" stays in the middle of a write", 1);
    assert_int_equal(aom_stream_count(feed.output), 4);
    assert_true(feeding_error(&feed) < EXACT);
}

/* Two frames take turns as fast as they can be written. A mixture would fit neither. */
static void a_hurried_writer_gets_no_answer_to_a_mixture(void **state)
{
    station *self = *state;
    feeding feed = feeding_make(0);
    feeding_start(&feed, self,
                  RIG_ARGV("aomatmul-fringe", "track", "fringes", "pistons", "--apertures", "4",
                           STATION_BAND, "--json"));
    assert_true(feeding_error(&feed) < EXACT);
    combiner turns[] = {feed.optics, feed.optics};
    turns[1].pistons[0] += 0.2e-6;
    turns[1].pistons[3] -= 0.1e-6;
    combiner_expose(&turns[0]);
    combiner_expose(&turns[1]);
    uint64_t last = aom_stream_count(feed.output), first = aom_stream_count(feed.input) + 1;
    int64_t deadline = aom_now() + 120 * AOM_SECOND;
    for (uint64_t frame = 0, checked = 0; checked < 1000; frame++) {
        feeding_publish(feed.input, turns[frame % 2].frame);
        assert_true(aom_now() < deadline);
        if (frame % 2000 == 0)
            aom_sleep(50 * AOM_US);
        aom_frame answer;
        aom_trace_entry entry;
        if (!aom_stream_peek(feed.output, &answer) || answer.count == last)
            continue;
        for (size_t a = 0; a < STATION_APERTURES; a++)
            feed.pistons[a] = 1e-6 * ((const float *)answer.pixels)[a];
        if (!aom_stream_trace(feed.output, 0, &entry) || !aom_stream_intact(feed.output, &answer))
            continue;
        assert_true(error_of(&turns[(entry.count - first) % 2], feed.pistons) < EXACT);
        last = answer.count;
        checked++;
    }
    json_t *report = station_end(&self->tracker, SIGTERM);
    assert_true(station_figure(report, "missed") > 0);
    json_decref(report);
}

static void an_input_that_is_absent_or_unfit_is_named_and_awaited(void **state)
{
    station *self = *state;
    station_program *tracker = &self->tracker;
    feeding feed = feeding_make(0);
    station_start(tracker, FEEDING_TRACK("--json"));
    station_await(tracker, "waiting for the visibilities", 1);
    station_await(tracker, "\"fringes\"", 1);
    feed.output = station_open(self, "pistons");

    feeding_publish(station_create(self, "fringes", AOM_FLOAT32, SHAPE(8, 6, 2)),
                    combiner_expose(&feed.optics));
    station_await(tracker, "is float32 of shape (8, 6, 2), and must hold (6, 8, 2)", 1);
    station_create(self, "fringes", AOM_FLOAT32, SHAPE(2, 6, 8));
    station_await(tracker, "of shape (2, 6, 8)", 1);
    station_create(self, "fringes", AOM_FLOAT32, SHAPE(6, 8));
    station_await(tracker, "of shape (6, 8)", 1);
    station_create(self, "fringes", AOM_UINT16, FEEDING_SHAPE);
    station_await(tracker, "is uint16, and must be of a type with a sign", 1);
    assert_int_equal(aom_stream_count(feed.output), 0);

    feed.input = station_create(self, "fringes", AOM_FLOAT32, FEEDING_SHAPE);
    station_await(tracker, TRACKING, 1);
    assert_true(feeding_error(&feed) < EXACT);
}

static void an_input_may_come_back_in_any_form(void **state)
{
    station *self = *state;
    aom_error error;
    feeding feed = feeding_make(0);
    feeding_start(&feed, self, FEEDING_TRACK("--json"));
    const aom_type types[] = {AOM_COMPLEX64, AOM_COMPLEX128, AOM_FLOAT64, AOM_FLOAT32};
    const aom_shape shapes[] = {SHAPE(6, 8), SHAPE(1, 48), SHAPE(96), SHAPE(3, 6, 16)};
    for (size_t i = 0; i < COUNT(types); i++) {
        aom_stream_spec form = {types[i], shapes[i], .ring = shapes[i].axes == 3, .replace = true};
        assert_ok(aom_stream_create(NULL, "fringes", &form, &feed.input, &error));
        self->streams[self->opened++] = feed.input;
        station_await(&self->tracker, TRACKING, (int)i + 2);
        feed.optics.pistons[i] += 3e-6;
        assert_true(feeding_error(&feed) < EXACT);
    }
    station_await(&self->tracker, "stream \"fringes\" was replaced", 4);

    assert_int_equal(truncate(path_in(self->scratch.streams, "fringes.im.shm").text, 0), 0);
    station_await(&self->tracker, "stream \"fringes\" was truncated", 1);
    aom_stream_guard();
    feed.input = station_create(self, "fringes", AOM_FLOAT32, FEEDING_SHAPE);
    station_await(&self->tracker, TRACKING, 6);
    assert_true(feeding_error(&feed) < EXACT);
}

static void an_output_is_never_taken_from_another(void **state)
{
    station *self = *state;
    aom_error error;
    feeding feed = feeding_make(0);
    feed.input = station_create(self, "fringes", AOM_FLOAT32, FEEDING_SHAPE);
    aom_stream *other = station_create(self, "pistons", AOM_FLOAT32, SHAPE(2, 2));
    station_start(&self->tracker, FEEDING_TRACK("--json"));
    station_await(&self->tracker, "waiting for the pistons: stream \"pistons\" is float32 of", 1);
    assert_false(aom_stream_is_stale(other));

    assert_ok(aom_stream_remove(NULL, "pistons", &error));
    station_await(&self->tracker, TRACKING, 1);
    feed.output = station_open(self, "pistons");
    station_start(&self->rival, FEEDING_TRACK("--json"));
    station_await(&self->rival, "another program is driving stream \"pistons\"", 1);
    assert_true(feeding_error(&feed) < EXACT);
    json_decref(station_end(&self->rival, SIGTERM));

    feed.output = station_create(self, "pistons", AOM_FLOAT32, SHAPE(4));
    station_await(&self->tracker, TRACKING, 2);
    assert_true(feeding_error(&feed) < EXACT);
}

static void an_unfit_status_does_not_stop_the_pistons(void **state)
{
    station *self = *state;
    aom_error error;
    feeding feed = feeding_make(0);
    station_create(self, "news", AOM_INT32, SHAPE(17));
    feeding_start(&feed, self, FEEDING_TRACK("--status", "news"));
    station_await(&self->tracker, "stream \"news\" is int32, and must be float32", 1);
    assert_true(feeding_error(&feed) < EXACT);
    assert_ok(aom_stream_remove(NULL, "news", &error));
    aom_stream *news = station_open(self, "news");
    for (int64_t deadline = aom_now() + 60 * AOM_SECOND; aom_stream_count(news) == 0;)
        assert_true(feeding_error(&feed) < EXACT && aom_now() < deadline);
}

/* A new status restarts the thread that answers, in the middle of the pause. */
static void a_pause_counts_from_the_last_answer(void **state)
{
    station *self = *state;
    aom_error error;
    feeding feed = feeding_make(0);
    feeding_start(&feed, self, FEEDING_TRACK("--status", "news", "--json"));
    assert_true(feeding_error(&feed) < EXACT);
    aom_sleep(1100 * AOM_MS);
    assert_ok(aom_stream_remove(NULL, "news", &error));
    station_open(self, "news");
    feed.optics.pistons[0] += 3 * feed.optics.wavelength;
    assert_true(feeding_error(&feed) < EXACT);
    json_t *report = station_end(&self->tracker, SIGTERM);
    assert_true(station_figure(report, "jumps") == 0);
    json_decref(report);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        station_test(frames_without_signal_move_nothing),
        station_test(a_frame_that_is_never_finished_is_named_and_not_answered),
        station_test(a_hurried_writer_gets_no_answer_to_a_mixture),
        station_test(an_input_that_is_absent_or_unfit_is_named_and_awaited),
        station_test(an_input_may_come_back_in_any_form),
        station_test(an_output_is_never_taken_from_another),
        station_test(an_unfit_status_does_not_stop_the_pistons),
        station_test(a_pause_counts_from_the_last_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
