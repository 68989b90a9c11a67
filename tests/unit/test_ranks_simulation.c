/* The visibility simulator on several ranks. Each test runs on all of them at once. */
#include <errno.h>
#include <string.h>

#include "base/error.h"
#include "support/observing.h"
#include "support/ranked.h"

static const double frequencies[] = {150e6, 151e6, 160e6};

typedef struct setting {
    aom_antenna antennas[5];
    aom_component sources[3]; /* the last is below the horizon */
    aom_sky *skies[2];
    aom_observation observation;
    aom_simulation simulation;
    aom_compute *compute;
} setting;

static int set_up(void **state)
{
    setting *self = *state = malloc(sizeof *self);
    assert_non_null(self);
    *self = (setting){.antennas = {{"a", 100, 200, 5},
                                   {"b", 0, 0, 0},
                                   {"c", -30, 12, 1},
                                   {"d", 55, -80, 2},
                                   {"e", 7, 9, 0}},
                      .sources = {{AOM_POINT, .ra = 0.02, .dec = -0.5, .flux = 1, .circular = 0.2},
                                  {AOM_GAUSSIAN, .ra = 6.2, .dec = -0.6, .major = 0.005,
                                   .minor = 0.002, .flux = 2},
                                  {AOM_POINT, .dec = 1.5, .flux = 1}},
                      .observation = {self->antennas, 5, .latitude = -0.466, .dec = -0.52,
                                      .lst = 0.2, .date = 60000, .frequencies = frequencies,
                                      .channels = COUNT(frequencies), .channel_width = 1e5},
                      .simulation = {self->skies, 1, .times = 7, .time_step = 30},
                      .compute = ranked_open((aom_compute_options){0})};
    return aom_sky_of(self->sources, 3, &self->skies[0], NULL) ||
           aom_sky_of(self->sources, 1, &self->skies[1], NULL);
}

static int tear_down(void **state)
{
    setting *self = *state;
    aom_sky_close(self->skies[0]);
    aom_sky_close(self->skies[1]);
    aom_compute_destroy(self->compute);
    free(self);
    return 0;
}

static aom_visibilities simulate(const setting *self, bool shared)
{
    aom_visibilities all;
    aom_error error;
    size_t below = 0;
    aom_compute_attach(self->compute, shared ? ranked_party() : NULL);
    assert_ok(
        observing_try(self->compute, &self->observation, &self->simulation, &all, &below, &error));
    assert_int_equal(below, 1);
    return all;
}

static void check_alike(const aom_visibilities *found, const aom_visibilities *truth)
{
    assert_memory_equal(found->baselines, truth->baselines, truth->rows * sizeof(aom_baseline));
    assert_memory_equal(found->weights, truth->weights,
                        truth->rows * truth->channels * AOM_PRODUCTS * sizeof(float));
    for (size_t row = 0; row < truth->rows; row++)
        for (size_t channel = 0; channel < truth->channels; channel++)
            for (int product = 0; product < AOM_PRODUCTS; product++)
                assert_complex(observed(found, row, channel, product),
                               observed(truth, row, channel, product), 1e-11);
}

static void check_against_one_rank(const setting *self)
{
    aom_visibilities together = simulate(self, true), alone = simulate(self, false);
    if (ranked_rank() == 0)
        check_alike(&together, &alone);
    for (size_t row = 0; ranked_rank() > 0 && row < together.rows; row++)
        assert_true(together.weights[row * together.channels * AOM_PRODUCTS] == 0);
    aom_visibilities_free(&together);
    aom_visibilities_free(&alone);
}

static void test_rank_0_gets_what_the_textbook_says(void **state)
{
    const setting *self = *state;
    aom_visibilities all = simulate(self, true);
    for (size_t row = 0; ranked_rank() == 0 && row < all.rows; row++) {
        double complex truth[AOM_PRODUCTS];
        observing_truth(&self->observation, self->sources, 2, &self->simulation.prediction,
                        &all.baselines[row], frequencies[2], truth);
        for (int product = 0; product < AOM_PRODUCTS; product++)
            assert_complex(observed(&all, row, 2, product), truth[product], 1e-10);
    }
    aom_visibilities_free(&all);
}

static void test_noise_and_skies_agree_in_many_rounds(void **state)
{
    setting *self = *state;
    self->simulation.sky_count = 2;
    self->simulation.autocorrelations = true;
    self->simulation.noise = 0.3;
    self->simulation.block_bytes = ranked_is_last() ? 9000 : 0;
    check_against_one_rank(self);
    self->simulation.block_bytes = 1;
    self->simulation.times = 1;
    check_against_one_rank(self);
}

static void test_ranks_may_outnumber_the_rows(void **state)
{
    setting *self = *state;
    self->observation.antenna_count = 2;
    self->simulation.times = 1;
    check_against_one_rank(self);
}

static void test_every_rank_gets_a_whole_prediction(void **state)
{
    const setting *self = *state;
    aom_visibilities alone = simulate(self, false), together = simulate(self, false);
    aom_compute_attach(self->compute, ranked_party());
    for (size_t rows = alone.rows; rows > 0; rows /= 40) {
        alone.rows = together.rows = rows;
        memset(together.values, 0, rows * together.channels * AOM_PRODUCTS * sizeof(aom_complex));
        aom_error error;
        assert_ok(aom_predict(self->compute, &self->observation, self->skies[0], NULL, &together,
                              &error));
        check_alike(&together, &alone);
    }
    aom_visibilities_free(&together);
    aom_visibilities_free(&alone);
}

/* Gives each rank a flux of its own, once the skies have been compared. */
static bool brighten(void *context, const char *stage, aom_progress progress)
{
    (void)progress;
    setting *self = context;
    if (ranked_rank() > 0 && strcmp(stage, "comparing skies") == 0)
        self->sources[0].flux = 1 + ranked_rank();
    return true;
}

static void test_each_rank_makes_its_own_rows(void **state)
{
    setting *self = *state;
    aom_compute_destroy(self->compute);
    self->compute = ranked_open((aom_compute_options){.progress = brighten, .context = self});
    self->simulation.skies = self->skies + 1;
    self->sources[0].circular = 0;
    aom_visibilities all;
    aom_error error;
    assert_ok(
        observing_try(self->compute, &self->observation, &self->simulation, &all, NULL, &error));
    size_t ranks = (size_t)aom_party_count(ranked_party()), made[4] = {0};
    for (size_t row = 0; ranked_rank() == 0 && row < all.rows; row++)
        made[lround(cabs(observed(&all, row, 0, AOM_XX))) % 4]++;
    for (size_t rank = 0; ranked_rank() == 0 && rank < ranks; rank++)
        assert_in_range(made[1 + rank], all.rows / ranks, all.rows / ranks + 1);
    aom_visibilities_free(&all);
}

static int fill_up(void *context, size_t first, const aom_visibilities *block, aom_error *error)
{
    (void)context, (void)block;
    return first == 0 ? 0 : aom_fail(error, ENOSPC, "the disk is full");
}

static int try_simulating(const setting *self, aom_error *error)
{
    return aom_simulate(self->compute, &self->observation, &self->simulation, fill_up, NULL, NULL,
                        error);
}

static void test_a_failing_sink_ends_all(void **state)
{
    setting *self = *state;
    aom_error error;
    self->simulation.block_bytes = 9000;
    assert_int_equal(try_simulating(self, &error), ENOSPC);
    assert_string_equal(error.message, "the disk is full");
}

static void test_each_input_that_differs_is_named(void **state)
{
    setting *self = *state;
    aom_error error;
    double *const changed[] = {&self->simulation.noise, &self->observation.lst,
                               &self->sources[1].minor, &self->antennas[4].height};
    const char *const names[] = {"the noise", "the observation", "the sky", "the antennas"};
    for (size_t i = 0; i < COUNT(changed); i++) {
        *changed[i] += ranked_is_last() ? 1e-9 : 0;
        assert_last_blamed(try_simulating(self, &error), EPROTO, names[i]);
    }
}

#define setting_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        setting_test(test_a_failing_sink_ends_all),
        setting_test(test_each_input_that_differs_is_named),
        setting_test(test_rank_0_gets_what_the_textbook_says),
        setting_test(test_noise_and_skies_agree_in_many_rounds),
        setting_test(test_ranks_may_outnumber_the_rows),
        setting_test(test_every_rank_gets_a_whole_prediction),
        setting_test(test_each_rank_makes_its_own_rows),
    };
    return ranked_main(argv, tests);
}
