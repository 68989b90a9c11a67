/* The tracker through jumps, noise, darkness and bad samples. */
#include <string.h>

#include "fringe/numbers.h"
#include "fringe/track/network.h"
#include "support/tracked.h"

enum {
    LONGEST_DELAY = 8
};

static void a_jump_on_any_apertures_counts_once(void **state)
{
    (void)state;
    const double sizes[] = {1, -1, 2, 3.4, -5, 5.5, 11, -17};
    combiner self = combiner_make(4, 8, 200);
    combiner_add_companion(&self);
    aom_tracker *tracker = tracker_for(combiner_tracking(&self));
    for (unsigned which = 1; which < 15; which++) {
        for (size_t i = 0; i < COUNT(sizes); i++) {
            memset(self.pistons, 0, sizeof self.pistons);
            aom_tracker_reset(tracker);
            track_calmly(tracker, &self, 10);
            for (size_t a = 0; a < 4; a++)
                self.pistons[a] = (which >> a & 1) * sizes[i] * self.wavelength;
            const aom_track_result *result = aom_track(tracker, combiner_expose(&self));
            assert_true(result->jumped);
            assert_near(error_of(&self, result->pistons), 0, 0.01);
            assert_near(error_of(&self, track_calmly(tracker, &self, 40)->pistons), 0, 0.01);
        }
    }
    aom_tracker_destroy(tracker);
}

/* Exactly there, the iteration has no way to turn. */
static void half_a_wavelength_is_no_trap(void **state)
{
    (void)state;
    for (unsigned which = 1; which < 15; which++) {
        combiner self = combiner_make(4, 8, 0);
        aom_tracker *tracker = tracker_for(combiner_tracking(&self));
        for (size_t a = 0; a < 4; a++)
            self.pistons[a] = (which >> a & 1) * self.wavelength / 2;
        assert_near(error_of(&self, track_calmly(tracker, &self, 1)->pistons), 0, 1e-3);
        aom_tracker_destroy(tracker);
    }
}

typedef struct outcome {
    int jumps;
    double overshoot, rest; /* in wavelengths */
} outcome;

/* An integrator closes the loop while the apertures drift, and one of them jumps. */
static outcome close_loop(combiner *self, double gain, int delay, size_t aperture, double jump)
{
    double commands[LONGEST_DELAY + 1][COMBINER_APERTURES] = {{0}};
    aom_tracker *tracker = tracker_for(combiner_tracking(self));
    outcome seen = {0};
    for (int frame = 0; frame < 500; frame++) {
        for (size_t a = 0; a < self->apertures; a++) {
            double drift = 0.3 * sin(0.003 * frame * (double)(a + 1));
            self->pistons[a] = commands[delay - 1][a] +
                               (drift + (a == aperture && frame >= 100) * jump) * self->wavelength;
        }
        const aom_track_result *result = aom_track(tracker, combiner_expose(self));
        memmove(commands[1], commands[0], LONGEST_DELAY * sizeof *commands);
        for (size_t a = 0; a < self->apertures; a++)
            commands[0][a] -= gain * result->pistons[a];
        seen.jumps += result->jumped;
        seen.overshoot = fmax(seen.overshoot, -combiner_truth(self, aperture) / self->wavelength);
    }
    seen.rest = error_of(self, (double[COMBINER_APERTURES]){0});
    aom_tracker_destroy(tracker);
    return seen;
}

/* These gains are low enough for a linear loop to overshoot by under a tenth. */
static void the_loop_corrects_a_jump_once_at_any_noise(void **state)
{
    (void)state;
    const double snrs[] = {8, 14, 21, 25, 100}, jumps[] = {1, 3, 5.4, 8};
    const double gains[] = {0.7, 0.3, 0.12};
    const int delays[] = {1, 2, 4};
    for (size_t i = 0; i < COUNT(snrs) * COUNT(jumps) * COUNT(gains); i++) {
        combiner self = combiner_make(4, 8, snrs[i % 5]);
        self.seed = i;
        double jump = jumps[i % 4];
        outcome seen = close_loop(&self, gains[i % 3], delays[i % 3], i / 4 % 4, jump);
        if (seen.jumps != 1 || seen.rest > 0.15 || seen.overshoot > 0.4)
            fail_because("case %zu: %d jumps, overshoot %g, rest %g", i, seen.jumps, seen.overshoot,
                         seen.rest);
    }
}

static void a_faint_jump_is_told_whole_and_sent_in_strides(void **state)
{
    (void)state;
    combiner self = combiner_make(4, 8, 9);
    aom_tracker *tracker = tracker_for(combiner_tracking(&self));
    track_calmly(tracker, &self, 100);
    self.pistons[0] = 2 * self.wavelength;
    int frames = 1;
    while (!aom_track(tracker, combiner_expose(&self))->jumped)
        assert_true(++frames < 40);
    const aom_track_result *result = track_calmly(tracker, &self, 1);
    assert_true(result->certain && !result->proved);
    assert_near(error_of(&self, result->estimates), 0, 0.05);
    assert_near(result->pistons[0] / self.wavelength, 0.25 * 3 / 4, 0.02);
    aom_tracker_destroy(tracker);
}

static void noise_makes_no_jump(void **state)
{
    (void)state;
    const double snrs[] = {5, 7, 12, 21};
    for (size_t i = 0; i < COUNT(snrs); i++) {
        combiner self = combiner_make(4, 8, snrs[i]);
        aom_tracker *tracker = tracker_for(combiner_tracking(&self));
        unsigned lost = 0;
        for (int frame = 0; frame < 4000; frame++) {
            const aom_track_result *result = track_calmly(tracker, &self, 1);
            assert_near(error_of(&self, result->estimates), 0, 0.2);
            lost += result->lost > 0;
        }
        assert_true(snrs[i] < 7 || lost < 100);
        aom_tracker_destroy(tracker);
    }
}

static void noise_alone_is_never_fringes(void **state)
{
    (void)state;
    for (size_t channels = 3; channels <= 12; channels += 3) {
        combiner self = combiner_make(4, channels, 10);
        aom_tracker *tracker = tracker_for(combiner_tracking(&self));
        memset(self.dark, true, sizeof self.dark);
        for (int frame = 0; frame < 2000; frame++) {
            self.noise = frame / 200 % 2 ? 1e3 : 1;
            const aom_track_result *result = track_calmly(tracker, &self, 1);
            assert_int_equal(result->lost, 4);
            assert_true(error_of(&self, result->pistons) == 0 && !result->certain);
        }
        aom_tracker_destroy(tracker);
    }
}

static void a_lost_aperture_is_held_and_found_again(void **state)
{
    (void)state;
    for (size_t a = 0; a < 4; a++) {
        combiner self = combiner_make(4, 8, 60);
        for (size_t b = 0; b < 4; b++)
            self.pistons[b] = 1.3 * (double)b * self.wavelength;
        aom_tracker *tracker = tracker_for(combiner_tracking(&self));
        track_calmly(tracker, &self, 100);
        self.dark[a] = true;
        for (int frame = 0; frame < 100; frame++) {
            const aom_track_result *result = track_calmly(tracker, &self, 1);
            assert_true(result->lost == 1 && result->groups[a] == 0 && result->pistons[a] == 0);
            assert_near(error_of(&self, result->pistons), 0, 0.01);
        }
        self.dark[a] = false;
        self.pistons[a] -= 9.2 * self.wavelength;
        int jumps = aom_track(tracker, combiner_expose(&self))->jumped;
        const aom_track_result *result = aom_track(tracker, combiner_expose(&self));
        assert_true(result->lost == 0 && jumps + result->jumped == 1);
        assert_near(error_of(&self, result->pistons), 0, 0.01);
        aom_tracker_destroy(tracker);
    }
}

/* No single frame tells the fringe here, so the loss interrupts a gathering. */
static void move_in_the_dark(size_t apertures, uint64_t seed, int lit, int dark)
{
    combiner self = combiner_make(apertures, 8, 12);
    self.seed = seed;
    aom_tracker *tracker = tracker_for(combiner_tracking(&self));
    track_calmly(tracker, &self, lit);
    self.dark[0] = true;
    track_calmly(tracker, &self, dark);
    self.dark[0] = false;
    self.pistons[0] = 1.1 * self.wavelength;
    const aom_track_result *result = NULL;
    for (int frame = 0; frame < 100; frame++) {
        result = aom_track(tracker, combiner_expose(&self));
        if (result->certain && result->lost == 0)
            assert_near(error_of(&self, result->estimates), 0, 0.1);
    }
    assert_true(result->certain);
    aom_tracker_destroy(tracker);
}

static void frames_from_before_a_loss_vouch_for_no_fringe(void **state)
{
    (void)state;
    const int losses[] = {1, 3, 30};
    for (size_t i = 0; i < 240; i++)
        move_in_the_dark(2 + i % 2, i, 60 + (int)i / 6, losses[i % 3]);
}

static void a_long_loss_ends_the_first_search_too(void **state)
{
    (void)state;
    for (size_t i = 0; i < 240; i++)
        move_in_the_dark(2 + i % 2, i, 1 + (int)i / 8, 4);
}

static aom_complex *row(combiner *self, aom_complex *samples, size_t a, size_t b)
{
    return samples + aom_pair_index(self->apertures, a, b) * self->channels;
}

static void groups_are_phased_apart_and_a_weak_baseline_joins_them(void **state)
{
    (void)state;
    combiner self = combiner_make(4, 8, 0);
    memcpy(self.pistons, (double[]){1e-6, 9e-6, -4e-6, 2e-6}, 4 * sizeof(double));
    for (size_t a = 0; a < 4; a++)
        memset(row(&self, self.source, a, (a + 1) % 4), 0, 8 * sizeof(aom_complex));
    aom_tracker *tracker = tracker_for(combiner_tracking(&self));
    const aom_track_result *result = track_calmly(tracker, &self, 1);
    assert_true(result->group_count == 2 && result->lost == 0);
    assert_memory_equal(result->groups, ((unsigned[]){1, 2, 1, 2}), 4 * sizeof(unsigned));
    for (size_t a = 0; a < 4; a++)
        assert_near(result->pistons[a], (self.pistons[a] - self.pistons[a ^ 2]) / 2, 1e-10);

    for (size_t c = 0; c < 8; c++)
        row(&self, self.source, 1, 2)[c].re = 0.01;
    aom_tracker_set_model(tracker, self.source);
    for (int frame = 0; frame < 10; frame++) {
        self.pistons[1] += 1e-7;
        self.pistons[3] += 1e-7;
        assert_near(error_of(&self, track_calmly(tracker, &self, 1)->pistons), 0, 1e-3);
    }
    aom_tracker_destroy(tracker);
}

static void bad_samples_are_passed_over(void **state)
{
    (void)state;
    const double bad[] = {NAN, INFINITY, -INFINITY, 0, 1e300, 1e-320, 1e6};
    combiner self = combiner_make(4, 8, 300);
    self.pistons[3] = 4.2 * self.wavelength;
    aom_tracker *tracker = tracker_for(combiner_tracking(&self));
    track_calmly(tracker, &self, 20);
    for (size_t frame = 0; frame < 2000; frame++) {
        aom_complex *samples = combiner_expose(&self), value = {bad[frame % COUNT(bad)], 0};
        size_t spoilt = frame % 6;
        for (size_t c = 0; value.re != 1e6 && c < 8; c++)
            samples[spoilt * 8 + c] = value;
        for (size_t pair = 0; pair < 6; pair++)
            samples[pair * 8 + random_next(&self.seed) % 8] = value;
        const aom_track_result *result = aom_track(tracker, samples);
        assert_true(!result->jumped && result->lost == 0);
        assert_true((result->snr[spoilt] == 0) == (value.re != 1e6));
        assert_near(error_of(&self, result->pistons), 0, 0.01);
    }
    aom_tracker_destroy(tracker);
}

static void random_bits_move_nothing_and_leave_no_trace(void **state)
{
    (void)state;
    combiner self = combiner_make(4, 8, 100);
    self.pistons[0] = 3e-6;
    aom_tracker *tracker = tracker_for(combiner_tracking(&self));
    track_calmly(tracker, &self, 20);
    for (int frame = 0; frame < 2000; frame++) {
        for (size_t i = 0; i < self.baselines * 8; i++) {
            uint32_t bits[] = {random_next(&self.seed), random_next(&self.seed)};
            float parts[2];
            memcpy(parts, bits, sizeof parts);
            self.frame[i] = (aom_complex){parts[0], parts[1]};
        }
        assert_int_equal(aom_track(tracker, self.frame)->lost, 4);
    }
    assert_near(error_of(&self, track_calmly(tracker, &self, 10)->pistons), 0, 0.01);
    aom_tracker_destroy(tracker);
}

/* The first baseline is beyond the range, and so has a delay that the others refute. */
static void a_baseline_that_does_not_close_is_dropped(void **state)
{
    (void)state;
    for (size_t count = 3; count <= 4; count++) {
        combiner self = combiner_make(count, 8, 0);
        aom_tracker *tracker = tracker_for(combiner_tracking(&self));
        self.pistons[0] = 0.7 * aom_tracker_describe(tracker)->range;
        self.pistons[1] = -self.pistons[0];
        const aom_track_result *result = track_calmly(tracker, &self, 1);
        assert_true(result->snr[0] == 0);
        if (count == 3)
            assert_int_equal(result->lost, 3);
        else
            assert_near(error_of(&self, result->pistons), 0, 1e-3);
        aom_tracker_destroy(tracker);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_jump_on_any_apertures_counts_once),
        cmocka_unit_test(half_a_wavelength_is_no_trap),
        cmocka_unit_test(the_loop_corrects_a_jump_once_at_any_noise),
        cmocka_unit_test(a_faint_jump_is_told_whole_and_sent_in_strides),
        cmocka_unit_test(noise_makes_no_jump),
        cmocka_unit_test(noise_alone_is_never_fringes),
        cmocka_unit_test(a_lost_aperture_is_held_and_found_again),
        cmocka_unit_test(frames_from_before_a_loss_vouch_for_no_fringe),
        cmocka_unit_test(a_long_loss_ends_the_first_search_too),
        cmocka_unit_test(groups_are_phased_apart_and_a_weak_baseline_joins_them),
        cmocka_unit_test(bad_samples_are_passed_over),
        cmocka_unit_test(random_bits_move_nothing_and_leave_no_trace),
        cmocka_unit_test(a_baseline_that_does_not_close_is_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
