/* The tracker's pistons, against closed forms. */
#include <errno.h>

#include "fringe/numbers.h"
#include "fringe/track/phases.h"
#include "support/tracked.h"

static double uniform(uint64_t *seed)
{
    return random_next(seed) / 0x1p31 - 1;
}

static void products_of(size_t apertures, const double *phases, aom_complex *products)
{
    for (size_t a = 0; a < apertures; a++)
        for (size_t b = a + 1; b < apertures; b++)
            *products++ = aom_polar(1, phases[a] - phases[b]);
}

/* The reference is (0.03, 0.12, -0.15) for a step of 0.2. */
static void one_step_goes_half_of_the_way(void **state)
{
    (void)state;
    const double phases[] = {0, 0.3, -0.6}, reference[] = {0.03, 0.12, -0.15};
    aom_complex products[3], gains[] = {{1, 0}, {1, 0}, {1, 0}};
    products_of(3, phases, products);
    aom_phases_step(3, products, gains);
    for (size_t a = 0; a < 3; a++)
        assert_near(atan2(gains[a].im, gains[a].re), reference[a] * 0.5 / 0.2, 1e-12);
}

static void four_random_phases_take_a_dozen_steps(void **state)
{
    (void)state;
    uint64_t seed = 1;
    int counts[100] = {0}, median = 0;
    for (int trial = 0; trial < 1000; trial++) {
        double phases[4];
        aom_complex products[6], gains[] = {{1, 0}, {1, 0}, {1, 0}, {1, 0}};
        for (size_t a = 0; a < 4; a++)
            phases[a] = M_PI * uniform(&seed);
        products_of(4, phases, products);
        int steps = 1;
        while (aom_phases_step(4, products, gains) > AOM_PHASE_TOLERANCE)
            assert_true(++steps < 100);
        counts[steps]++;
        for (size_t a = 1; a < 4; a++)
            assert_near(aom_times_conjugate(gains[0], gains[a]).im, products[a - 1].im, 1e-4);
    }
    for (int below = 0; below < 500; below += counts[median])
        median++;
    assert_in_range(median, 11, 13);
}

static void a_closure_phase_is_shared_out(void **state)
{
    (void)state;
    const double frequency = AOM_LIGHT_SPEED / (2 * M_PI);
    aom_tracker *tracker = tracker_for(
        (aom_tracking){.apertures = 3, .channels = 1, .frequencies = &frequency, .noise = 0.01});
    const aom_track_result *result =
        aom_track(tracker, (aom_complex[]){aom_polar(1, 0.3), {1, 0}, {1, 0}});
    assert_near(result->pistons[1] - result->pistons[0], -0.2, 1e-5);
    assert_near(result->pistons[2] - result->pistons[0], -0.1, 1e-5);
    assert_near(result->misfit, 0.1, 1e-3);
    assert_false(result->certain);
    aom_tracker_destroy(tracker);
}

static void small_paths_go_through_b_transposed_over_n(void **state)
{
    (void)state;
    for (size_t count = 2; count <= COMBINER_APERTURES; count++) {
        combiner self = combiner_make(count, 8, 0);
        double wanted[COMBINER_APERTURES] = {0};
        aom_complex *sample = self.frame;
        for (size_t a = 0; a < count; a++) {
            for (size_t b = a + 1; b < count; b++) {
                double path = 1e-8 * uniform(&self.seed);
                wanted[a] += path / (double)count;
                wanted[b] -= path / (double)count;
                for (size_t c = 0; c < self.channels; c++)
                    *sample++ =
                        aom_polar(1, 2 * M_PI * path * self.frequencies[c] / AOM_LIGHT_SPEED);
            }
        }
        aom_tracker *tracker = tracker_for(combiner_tracking(&self));
        const aom_track_result *result = aom_track(tracker, self.frame);
        for (size_t a = 0; a < count; a++)
            assert_near(result->pistons[a], wanted[a], 1e-11);
        aom_tracker_destroy(tracker);
    }
}

static void the_variance_is_that_of_least_squares(void **state)
{
    (void)state;
    const double snr = 30;
    const int frames = 3000;
    for (size_t count = 2; count <= 6; count += 2) {
        combiner self = combiner_make(count, 8, snr);
        aom_tracker *tracker = tracker_for(combiner_tracking(&self));
        track_calmly(tracker, &self, 50);
        double n = (double)count, squares = 0, reported = 0;
        for (int frame = 0; frame < frames; frame++) {
            const aom_track_result *result = track_calmly(tracker, &self, 1);
            for (size_t a = 0; a < count; a++)
                squares += pow(2 * M_PI * result->pistons[a] / self.wavelength, 2);
            reported += result->snr[0] / frames;
        }
        assert_near(squares / (n * frames) / ((n - 1) / (n * n * snr * snr)), 1, 0.08);
        assert_near(reported / snr, 1, 0.08);
        aom_tracker_destroy(tracker);
    }
}

static void each_frame_starts_from_the_last(void **state)
{
    (void)state;
    combiner self = combiner_make(6, 8, 0);
    self.pistons[2] = 0.2 * self.wavelength;
    aom_tracker *tracker = tracker_for(combiner_tracking(&self));
    assert_true(track_calmly(tracker, &self, 1)->iterations > 10);
    assert_int_equal(track_calmly(tracker, &self, 1)->iterations, 1);
    aom_tracker_reset(tracker);
    assert_true(track_calmly(tracker, &self, 1)->iterations > 10);
    aom_tracker_destroy(tracker);
}

/* With any number of channels, spaced evenly in frequency or in wavelength, rising or falling. */
static void any_pistons_in_range_are_found_on_a_binary(void **state)
{
    (void)state;
    for (size_t trial = 0; trial < 400; trial++) {
        combiner self = combiner_make(2 + trial % 7, 4 + trial % 13, 0);
        self.seed = trial;
        for (size_t c = 0; trial % 2 && c < self.channels; c++)
            self.frequencies[c] = AOM_LIGHT_SPEED / (2e-6 + 5e-8 * (double)c);
        combiner_add_companion(&self);
        aom_tracker *tracker = tracker_for(combiner_tracking(&self));
        for (size_t a = 0; a < self.apertures; a++)
            self.pistons[a] = 0.35 * aom_tracker_describe(tracker)->range * uniform(&self.seed);
        const aom_track_result *result = track_calmly(tracker, &self, 3);
        assert_true(result->proved && result->certain && result->converged);
        assert_near(error_of(&self, result->pistons), 0, 1e-3);
        assert_near(result->misfit, 0, 1e-3);
        aom_tracker_destroy(tracker);
    }
}

static void a_wrong_model_shows_in_the_misfit(void **state)
{
    (void)state;
    combiner self = combiner_make(4, 8, 100);
    aom_tracker *tracker = tracker_for(combiner_tracking(&self));
    combiner_add_companion(&self);
    assert_true(track_calmly(tracker, &self, 300)->misfit > 0.1);
    aom_tracker_set_model(tracker, self.source);
    for (int frame = 0; frame < 20; frame++)
        aom_track(tracker, combiner_expose(&self));
    const aom_track_result *result = track_calmly(tracker, &self, 1);
    assert_true(result->misfit < 0.03);
    assert_near(error_of(&self, result->pistons), 0, 0.01);
    aom_tracker_destroy(tracker);
}

static void units_and_throughput_do_not_matter(void **state)
{
    (void)state;
    for (int power = -30; power <= 30; power += 30) {
        combiner self = combiner_make(4, 8, 0);
        aom_tracker *tracker = tracker_for(combiner_tracking(&self));
        for (size_t i = 0; i < self.baselines * 8; i++)
            self.source[i].re = pow(10, power) * exp(-pow(((double)(i % 8) - 3) / 2.5, 2));
        self.pistons[1] = 7.3 * self.wavelength;
        assert_near(error_of(&self, track_calmly(tracker, &self, 2)->pistons), 0, 1e-3);
        aom_tracker_destroy(tracker);
    }
}

static void the_range_is_half_over_the_spacing_and_moves_with_the_fringes(void **state)
{
    (void)state;
    combiner self = combiner_make(2, 8, 0);
    aom_tracker *tracker = tracker_for(combiner_tracking(&self));
    double range = aom_tracker_describe(tracker)->range;
    assert_near(range, AOM_LIGHT_SPEED / (2 * COMBINER_WIDTH), 1e-15);
    assert_near(aom_tracker_describe(tracker)->wavelength, self.wavelength, 1e-18);
    for (int percent = -99; percent <= 99; percent++) {
        aom_tracker_reset(tracker);
        self.pistons[0] = range * percent / 100;
        const aom_track_result *result = track_calmly(tracker, &self, 1);
        if (abs(percent) <= 85 || result->lost == 0)
            assert_near(error_of(&self, result->pistons), 0, 1e-3);
    }
    for (int frame = 0; frame < 500; frame++) {
        self.pistons[0] = 0.2 * self.wavelength * frame;
        assert_near(error_of(&self, track_calmly(tracker, &self, 1)->pistons), 0, 1e-3);
    }
    aom_tracker_destroy(tracker);
}

static void one_channel_follows_the_phase_and_two_find_the_fringe(void **state)
{
    (void)state;
    for (size_t channels = 1; channels <= 2; channels++) {
        combiner self = combiner_make(3, channels, 1e4);
        aom_tracking tracking = combiner_tracking(&self);
        tracking.noise = self.noise;
        aom_tracker *tracker = tracker_for(tracking);
        for (int frame = 0; frame < 30; frame++) {
            self.pistons[0] = (0.3 * frame + 4.0 * (double)(channels - 1)) * self.wavelength;
            assert_near(error_of(&self, track_calmly(tracker, &self, 1)->estimates), 0, 1e-3);
        }
        aom_tracker_destroy(tracker);
    }
}

static void the_largest_tracker_works(void **state)
{
    (void)state;
    const size_t count = AOM_TRACK_MAX_APERTURES, channels = AOM_TRACK_MAX_CHANNELS;
    double frequencies[AOM_TRACK_MAX_CHANNELS];
    for (size_t c = 0; c < channels; c++)
        frequencies[c] = 150e6 + 1e5 * (double)c;
    aom_tracker *tracker = tracker_for(
        (aom_tracking){.apertures = count, .channels = channels, .frequencies = frequencies});
    aom_complex *frame = calloc(count * count * channels, sizeof *frame);
    assert_non_null(frame);
    for (size_t a = 0; a + 1 < count; a++)
        for (size_t c = 0; c < channels; c++)
            frame[aom_pair_index(count, a, a + 1) * channels + c] =
                aom_polar(1, -2 * M_PI * 7 * frequencies[c] / AOM_LIGHT_SPEED);
    const aom_track_result *result = aom_track(tracker, frame);
    for (size_t a = 0; a < count; a++)
        assert_near(result->pistons[a], 7 * ((double)a - 31.5), 1e-3);
    free(frame);
    aom_tracker_destroy(tracker);
}

/* The H and K bands. The envelope's next peaks have two thirds of the power. */
static void a_band_with_a_gap_is_tracked(void **state)
{
    (void)state;
    static const double micrometres[] = {1.55, 1.6, 1.65, 1.7, 2.1, 2.15, 2.2, 2.25};
    combiner optics = combiner_make(4, COUNT(micrometres), 30);
    for (size_t c = 0; c < optics.channels; c++)
        optics.frequencies[c] = AOM_LIGHT_SPEED / (1e-6 * micrometres[c]);
    aom_tracker *tracker = tracker_for(combiner_tracking(&optics));
    for (int trial = 0; trial < 200; trial++) {
        for (size_t a = 0; a < optics.apertures; a++)
            optics.pistons[a] = 1e-5 * (random_next(&optics.seed) / 0x1p32);
        aom_tracker_reset(tracker);
        const aom_track_result *result = track_calmly(tracker, &optics, 10);
        assert_true(result->lost == 0 && error_of(&optics, result->estimates) < 0.02);
    }
    for (size_t a = 0; a < optics.apertures; a++)
        optics.dark[a] = true;
    track_calmly(tracker, &optics, 10);
    for (int frame = 0; frame < 20000; frame++)
        assert_int_equal(track_calmly(tracker, &optics, 1)->lost, 4);
    aom_tracker_destroy(tracker);
}

static void what_cannot_be_tracked_is_refused(void **state)
{
    (void)state;
    const double good[] = {1e14, 1.1e14, 1.2e14};
    const struct {
        aom_tracking tracking;
        const char *words;
    } cases[] = {
        {{1, 3, good, NULL, 0}, "from 2 to 64 apertures, not 1"},
        {{65, 3, good, NULL, 0}, "not 65"},
        {{4, 257, good, NULL, 0}, "from 1 to 256 channels"},
        {{4, 3, NULL, NULL, 0}, "channels, not 0"},
        {{4, 2, good, NULL, 0}, "give the noise"},
        {{4, 3, good, NULL, NAN}, "the noise is nan"},
        {{4, 3, (double[]){1e14, NAN, 2e14}, NULL, 0}, "channel 2 is at nan"},
        {{4, 3, (double[]){1e14, 3e14, 2e14}, NULL, 0}, "channel 3"},
        {{4, 3, (double[]){1e14, 1e14, 2e14}, NULL, 0}, "all rise or all fall"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        aom_error error;
        aom_tracker *tracker = NULL;
        assert_int_equal(aom_tracker_create(&cases[i].tracking, &tracker, &error), EINVAL);
        assert_contains(error.message, cases[i].words);
        assert_null(tracker);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_step_goes_half_of_the_way),
        cmocka_unit_test(four_random_phases_take_a_dozen_steps),
        cmocka_unit_test(a_closure_phase_is_shared_out),
        cmocka_unit_test(small_paths_go_through_b_transposed_over_n),
        cmocka_unit_test(the_variance_is_that_of_least_squares),
        cmocka_unit_test(each_frame_starts_from_the_last),
        cmocka_unit_test(any_pistons_in_range_are_found_on_a_binary),
        cmocka_unit_test(a_wrong_model_shows_in_the_misfit),
        cmocka_unit_test(units_and_throughput_do_not_matter),
        cmocka_unit_test(the_range_is_half_over_the_spacing_and_moves_with_the_fringes),
        cmocka_unit_test(one_channel_follows_the_phase_and_two_find_the_fringe),
        cmocka_unit_test(a_band_with_a_gap_is_tracked),
        cmocka_unit_test(the_largest_tracker_works),
        cmocka_unit_test(what_cannot_be_tracked_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
