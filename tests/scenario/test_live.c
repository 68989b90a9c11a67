/* aomatmul-fringe simulate --live, with the test in the place of the tracker and the daemon. */
#include "support/station.h"

#include <signal.h>
#include <string.h>

#include "support/observing.h"

#define LIVE(self, ...) STATION_SIMULATE(self, "--live", "fringes", "--json", __VA_ARGS__)

typedef struct frame {
    float complex at[STATION_BASELINES][STATION_CHANNELS];
} frame;

/* In lock-step on the commands: after frame i, `commands[i]` is sent. */
static void take_frames(station *self, const char *const *argv, size_t count,
                        float (*commands)[STATION_APERTURES], frame *frames)
{
    aom_error error;
    aom_stream *lines = station_create(self, "lines", AOM_FLOAT32, SHAPE(1, STATION_APERTURES));
    station_start(&self->instrument, argv);
    aom_stream *fringes = station_open(self, "fringes");
    assert_true(aom_stream_describe(fringes)->frame_pixels * sizeof(float) == sizeof(frame));
    uint64_t after = 0;
    for (size_t i = 0; i < count; i++) {
        /* A frame is repeated if this test is held up. */
        do
            after = station_next(fringes, after, &frames[i]);
        while (i > 0 && frames[i].at[0][0] == frames[i - 1].at[0][0]);
        assert_ok(aom_stream_write(lines, commands[i], NULL, &error));
    }
}

static aom_array load_record(const char *path, size_t frames)
{
    aom_error error;
    aom_array record;
    assert_ok(aom_array_load(path, &record, NULL, &error));
    assert_true(record.type == AOM_FLOAT64 && record.shape.axes == 3);
    assert_true(record.shape.length[0] == frames && record.shape.length[1] == 2 &&
                record.shape.length[2] == STATION_APERTURES);
    return record;
}

static aom_baseline baseline_at(uint32_t a, uint32_t b, double seconds)
{
    const aom_antenna *p = &station_antennas[a], *q = &station_antennas[b];
    double latitude = -24.6 * AOM_DEGREE, dec = -30 * AOM_DEGREE, hour = TURNED_BY(seconds);
    double north = p->north - q->north, up = p->height - q->height;
    double x = up * cos(latitude) - north * sin(latitude), y = p->east - q->east;
    double z = north * cos(latitude) + up * sin(latitude);
    double towards = x * cos(hour) - y * sin(hour);
    return (aom_baseline){a,
                          b,
                          {x * sin(hour) + y * cos(hour), z * cos(dec) - towards * sin(dec),
                           towards * cos(dec) + z * sin(dec)},
                          seconds,
                          1};
}

/* The mean of the fringe over the channel, by the midpoint rule. */
static double complex fringe_over(double frequency, double micrometres)
{
    enum {
        STEPS = 2000
    };
    double complex sum = 0;
    for (int i = 0; i < STEPS; i++) {
        double part = frequency + COMBINER_WIDTH * ((i + 0.5) / STEPS - 0.5);
        sum += cexp(2 * M_PI * I * part * micrometres * 1e-6 / AOM_LIGHT_SPEED) / STEPS;
    }
    return sum;
}

static void check_frame(const frame *seen, double seconds, const double *paths, int dark)
{
    const aom_observation site = {station_antennas, STATION_APERTURES,
                                  .latitude = -24.6 * AOM_DEGREE, .dec = -30 * AOM_DEGREE};
    size_t pair = 0;
    for (uint32_t a = 0; a < STATION_APERTURES; a++) {
        for (uint32_t b = a + 1; b < STATION_APERTURES; b++, pair++) {
            aom_baseline row = baseline_at(a, b, seconds);
            for (size_t c = 0; c < STATION_CHANNELS; c++) {
                double frequency = COMBINER_FREQUENCY + COMBINER_WIDTH * (double)c;
                double complex source[AOM_PRODUCTS];
                observing_truth(&site, station_stars, COUNT(station_stars), &(aom_prediction){0},
                                &row, frequency, source);
                double complex truth = source[AOM_XX] * fringe_over(frequency, paths[a] - paths[b]);
                assert_complex(seen->at[pair][c], (int)a == dark || (int)b == dark ? 0 : truth,
                               1e-6);
            }
        }
    }
}

/* The baselines reach 6e7 wavelengths, and the frames are far enough apart for the sky to turn. */
static void frames_are_the_source_through_the_pistons_and_the_commands(void **state)
{
    enum {
        FRAMES = 8,
        DELAY = 2
    };
    station *self = *state;
    aom_path_text path = rig_scratch_file(&self->scratch, "record.fits");
    float commands[FRAMES][STATION_APERTURES];
    random_fill(&(uint64_t){1}, commands[0], sizeof commands / sizeof(float));
    frame frames[FRAMES];
    take_frames(self,
                LIVE(self, "--commands", "lines", "--lock-step", "lines", "--delay", "2", "--times",
                     "8", "--time-step", "300", "--piston", "6", "--dark", "4,5,2", "--record",
                     path.text),
                FRAMES, commands, frames);
    json_decref(station_end(&self->instrument, 0));
    aom_array record = load_record(path.text, FRAMES);
    const double(*rows)[2][STATION_APERTURES] = record.data;
    for (size_t i = 0; i < FRAMES; i++) {
        double paths[STATION_APERTURES];
        for (size_t a = 0; a < STATION_APERTURES; a++) {
            double command = i < DELAY ? 0 : commands[i - DELAY][a];
            assert_near(rows[i][1][a], command, 1e-12);
            assert_true(rows[i][0][a] != 0);
            paths[a] = rows[i][0][a] + command;
        }
        check_frame(&frames[i], 300 * ((double)i + 0.5), paths, i == 5 || i == 6 ? 3 : -1);
    }
    aom_array_free(&record);
}

static void jumps_add_up_and_a_command_that_is_no_number_is_not_obeyed(void **state)
{
    station *self = *state;
    float commands[][STATION_APERTURES] = {{1, 0, 0, 0}, {5, NAN, 0, 0}, {2, 0, 0, 0}, {0}};
    const double paths[][STATION_APERTURES] = {{0}, {1, 3, 0, 0}, {1, -1, 0, 0}, {2, -1, 0, 0}};
    frame frames[COUNT(paths)];
    take_frames(self,
                LIVE(self, "--commands", "lines", "--lock-step", "lines", "--times", "4", "--jump",
                     "2,1,3", "--jump", "2,2,-4"),
                COUNT(paths), commands, frames);
    json_t *report = station_end(&self->instrument, 0);
    assert_near(station_figure(report, "refused_commands"), 1, 0);
    json_decref(report);
    for (size_t i = 0; i < COUNT(paths); i++)
        check_frame(&frames[i], 1e-3 * ((double)i + 0.5), paths[i], -1);
}

static void noise_has_its_deviation_and_stays_in_the_dark(void **state)
{
    enum {
        FRAMES = 100
    };
    station *self = *state;
    float commands[FRAMES][STATION_APERTURES] = {{0}};
    frame frames[FRAMES];
    take_frames(self,
                LIVE(self, "--lock-step", "lines", "--times", "100", "--noise", "0.25", "--dark",
                     "1,0,100", "--dark", "2,0,100", "--dark", "3,0,100"),
                FRAMES, commands, frames);
    json_decref(station_end(&self->instrument, 0));
    double complex mean = 0, square = 0;
    double power = 0, count = FRAMES * STATION_SAMPLES;
    for (size_t i = 0; i < (size_t)FRAMES * STATION_SAMPLES; i++) {
        size_t place = i % STATION_SAMPLES;
        double complex value =
            frames[i / STATION_SAMPLES].at[place / STATION_CHANNELS][place % STATION_CHANNELS];
        mean += value / count;
        square += value * value / count;
        power += creal(value * conj(value)) / count;
    }
    assert_near(sqrt(power / 2), 0.25, 0.01);
    assert_true(cabs(mean) < 0.02 && cabs(square) < 0.01);
}

static double mean_square_change(const aom_array *record, size_t lag)
{
    const double(*rows)[2][STATION_APERTURES] = record->data;
    size_t count = record->shape.length[0] - lag;
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t a = 0; a < STATION_APERTURES; a++)
            sum += pow(rows[i + lag][0][a] - rows[i][0][a], 2);
    return sum / (double)(count * STATION_APERTURES);
}

/* Von Karman's structure function is 2 s^2 (1 - x^(5/6) K_5/6(x) 2^(1/6) / Gamma(5/6)), with x = 2
 * pi corner lag. That is 0.0252 s^2 at x = 0.0628, and 0.577 s^2 at 0.628. */
static void the_atmosphere_has_von_karmans_statistics(void **state)
{
    station *self = *state;
    aom_path_text path = rig_scratch_file(&self->scratch, "record.fits");
    station_start(&self->instrument,
                  LIVE(self, "--times", "10000", "--time-step", "1e-5", "--piston", "3",
                       "--piston-corner", "1000", "--record", path.text));
    json_t *report = station_end(&self->instrument, 0);
    assert_near(station_figure(report, "disturbance_um"), 3 * sqrt(0.75), 0.2);
    assert_near(station_figure(report, "residual_um"), station_figure(report, "disturbance_um"), 0);
    json_decref(report);
    aom_array record = load_record(path.text, 10000);
    assert_near(mean_square_change(&record, 1) / 9, 0.0252, 0.0025);
    assert_near(mean_square_change(&record, 10) / 9, 0.577, 0.058);
    assert_near(mean_square_change(&record, 500) / 9, 2, 0.3);
    aom_array_free(&record);
}

static void by_the_clock_it_outlives_its_streams_and_stops_at_sigint(void **state)
{
    station *self = *state;
    station_program *live = &self->instrument;
    aom_error error;
    aom_path_text path = rig_scratch_file(&self->scratch, "record.fits");
    const float command[STATION_APERTURES] = {1, 2, 3, 4};
    frame seen;
    int64_t began = aom_now();
    station_start(live, LIVE(self, "--commands", "lines", "--time-step", "0.01", "--times",
                             "100000", "--record", path.text));
    station_await(live, "waiting for the commands", 1);
    station_create(self, "lines", AOM_FLOAT32, SHAPE(5));
    station_await(live, "stream \"lines\" is float32 of shape (5,), and must hold (1, 4)", 1);
    assert_ok(aom_stream_write(station_create(self, "lines", AOM_FLOAT32, SHAPE(4)), command, NULL,
                               &error));
    station_await(live, "found the commands", 1);
    assert_ok(aom_stream_remove(NULL, "fringes", &error));
    station_next(station_open(self, "fringes"), 0, &seen);

    json_t *report = station_end(live, SIGINT);
    size_t frames = (size_t)station_figure(report, "frames");
    json_decref(report);
    assert_true((int64_t)(frames - 1) * 10 * AOM_MS <= aom_now() - began);
    aom_array record = load_record(path.text, frames);
    const double(*rows)[2][STATION_APERTURES] = record.data;
    assert_true(rows[0][1][3] == 0);
    assert_near(rows[frames - 1][1][3], 4, 1e-12);
    aom_array_free(&record);
}

static void progress_counts_frames(void **state)
{
    station *self = *state;
    said report = run_expecting(0, LIVE(self, "--times", "1200"));
    assert_contains(report.err, "playing frames: 1200 of 1200\n");
    assert_null(strstr(report.err, "simulating"));
}

static void what_cannot_be_played_is_refused_before_any_stream_is_made(void **state)
{
    station *self = *state;
    station_refuses(2, "--piston needs --live",
                    STATION_SIMULATE(self, "-o", "a.uvfits", "--piston", "1"));
    station_refuses(2, "--output is for a UVFITS file", LIVE(self, "-o", "a.uvfits"));
    station_refuses(2, "no --autocorrelations", LIVE(self, "--autocorrelations"));
    station_refuses(2, "needs APERTURE,FRAME,UM, not \"1,2\"", LIVE(self, "--jump", "1,2"));
    station_refuses(2, "needs APERTURE,FRAME,FRAMES", LIVE(self, "--dark", "1,2,3,4"));
    station_refuses(2, "numbered 1 to 4", LIVE(self, "--jump", "5,2,1"));
    station_refuses(2, "frames are whole numbers", LIVE(self, "--dark", "1,2.5,3"));
    station_refuses(2, "--delay must be from 1 to 16", LIVE(self, "--delay", "0"));
    station_refuses(2, "both the visibilities and the commands",
                    LIVE(self, "--commands", "fringes"));
    station_refuses(2, "both the visibilities and the answers",
                    LIVE(self, "--lock-step", "fringes"));
    station_refuses(2, "--record needs --times", LIVE(self, "--record", "a.fits"));
    station_refuses(1, "is an input", LIVE(self, "--times", "2", "--record", self->sky.text));
    station_refuses(1, "below the horizon", LIVE(self, "--lst", "180"));
    write_file(self->layout.text, "0 0 0\n", 6);
    station_refuses(1, "from 2 to 64 apertures", LIVE(self, "--times", "2"));
    aom_stream *stream = NULL;
    assert_int_equal(aom_stream_open(NULL, "fringes", &stream, NULL), ENOENT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        station_test(frames_are_the_source_through_the_pistons_and_the_commands),
        station_test(jumps_add_up_and_a_command_that_is_no_number_is_not_obeyed),
        station_test(noise_has_its_deviation_and_stays_in_the_dark),
        station_test(the_atmosphere_has_von_karmans_statistics),
        station_test(by_the_clock_it_outlives_its_streams_and_stops_at_sigint),
        station_test(progress_counts_frames),
        station_test(what_cannot_be_played_is_refused_before_any_stream_is_made),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
