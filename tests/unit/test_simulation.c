/* Whole arrays under random skies, against a sum of every term. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "support/observing.h"

enum {
    ANTENNAS = 300,
    SOURCES = 1320,
    TERMS = 7
};

typedef struct field {
    aom_compute_options computing;
    aom_antenna antennas[ANTENNAS];
    aom_beam beams[ANTENNAS];
    aom_component sources[SOURCES];
    aom_shapelet_term terms[SOURCES][TERMS];
    double frequencies[2];
    size_t source_count, below;
    aom_observation observation;
    aom_simulation simulation;
    aom_visibilities found, kept;
    uint64_t seed;
    aom_error error;
} field;

static double draw(field *self, double least, double most)
{
    return least + (most - least) * random_next(&self->seed) / 0x1p32;
}

/* Every third is below the horizon or far from the beam; only the first 700 are unpolarised. */
static void draw_source(field *self, size_t i)
{
    double reach = i % 3 ? 0.2 : 1.0, polarised = i >= 700;
    for (int k = 0; k < TERMS; k++)
        self->terms[i][k] =
            (aom_shapelet_term){(int)draw(self, 0, 12), (int)draw(self, 0, 12), draw(self, -1, 1)};
    aom_component *source = &self->sources[i];
    *source = (aom_component){.shape = i % 11 == 0 ? AOM_SHAPELET
                                       : i % 2     ? AOM_POINT
                                                   : AOM_GAUSSIAN};
    source->ra = 1 + 3 * draw(self, -reach, reach);
    source->dec = -0.5 + draw(self, -reach, reach);
    source->major = draw(self, 1e-3, 1e-2);
    source->minor = draw(self, 1e-4, 1e-3);
    source->angle = draw(self, -3, 3);
    source->terms = self->terms[i];
    source->term_count = source->shape == AOM_SHAPELET ? TERMS : 0;
    source->flux = draw(self, -0.2, 1);
    source->index = draw(self, -1, 1);
    source->curvature = draw(self, -1, 1);
    source->circular = polarised * draw(self, -0.1, 0.1);
    source->linear = polarised * draw(self, 0, 0.5);
    source->rotation_measure = draw(self, -9, 9);
}

static void draw_antenna(field *self, size_t i)
{
    self->antennas[i].east = draw(self, -900, 900);
    self->antennas[i].north = draw(self, -900, 900);
    self->antennas[i].height = draw(self, 370, 380);
    aom_beam *beam = &self->beams[i];
    *beam = (aom_beam){.width = i % 4 == 3 ? 0 : draw(self, 0.2, 1), .frequency = 150e6};
    beam->hour_angle = draw(self, 0, 0.4);
    beam->dec = draw(self, -0.7, -0.3);
    for (int k = 0; k < 4; k++) {
        beam->jones[k].re = draw(self, -0.7, 0.7);
        beam->jones[k].im = draw(self, -0.7, 0.7);
    }
}

static int begin(void **state)
{
    field *self = calloc(1, sizeof *self);
    assert_non_null(self);
    self->computing.devices = *state;
    self->seed = 7;
    for (size_t i = 0; i < ANTENNAS; i++)
        draw_antenna(self, i);
    for (size_t i = 0; i < SOURCES; i++)
        draw_source(self, i);
    self->source_count = SOURCES;
    self->frequencies[0] = 140e6;
    self->frequencies[1] = 210e6;
    self->observation = (aom_observation){self->antennas,    6,
                                          .latitude = -0.45, .ra = 1,
                                          .dec = -0.5,       .date = 51544,
                                          .lst = 1.2,        .frequencies = self->frequencies,
                                          .channels = 2};
    self->simulation = (aom_simulation){.sky_count = 1, .times = 2, .time_step = 900};
    *state = self;
    return 0;
}

static int end(void **state)
{
    field *self = *state;
    aom_visibilities_free(&self->found);
    aom_visibilities_free(&self->kept);
    free(self);
    return 0;
}

#define field_test(test) cmocka_unit_test_setup_teardown(test, begin, end)

/* The sources are shared out among the skies. */
static int try_to_simulate(field *self)
{
    aom_compute *compute = computing_open_with(&self->computing);
    aom_error error;
    aom_sky *skies[2] = {0};
    size_t count = self->simulation.sky_count, each = self->source_count / (count > 1 ? 2 : 1);
    for (size_t i = 0; i < count; i++)
        assert_ok(aom_sky_of(self->sources + i * each, each, &skies[i], &error));
    aom_simulation simulation = self->simulation;
    simulation.skies = skies;
    aom_visibilities_free(&self->found);
    int code = observing_try(compute, &self->observation, &simulation, &self->found, &self->below,
                             &self->error);
    aom_sky_close(skies[0]);
    aom_sky_close(skies[1]);
    aom_compute_destroy(compute);
    return code;
}

static void simulate(field *self)
{
    if (try_to_simulate(self) != 0)
        fail_because("%s", self->error.message);
}

static void keep(field *self)
{
    aom_visibilities_free(&self->kept);
    self->kept = self->found;
    self->found = (aom_visibilities){0};
}

static void assert_truth(const field *self, size_t stride, double tolerance)
{
    for (size_t row = 0; row < self->found.rows; row += stride) {
        for (size_t c = 0; c < self->found.channels; c++) {
            double complex truth[AOM_PRODUCTS];
            observing_truth(&self->observation, self->sources, self->source_count,
                            &self->simulation.prediction, &self->found.baselines[row],
                            self->frequencies[c], truth);
            for (int p = 0; p < AOM_PRODUCTS; p++)
                assert_complex(observed(&self->found, row, c, p), truth[p], tolerance);
        }
    }
}

static void assert_as_kept(const field *self, double tolerance)
{
    assert_int_equal(self->found.rows, self->kept.rows);
    assert_memory_equal(self->found.baselines, self->kept.baselines,
                        self->kept.rows * sizeof(aom_baseline));
    for (size_t i = 0; i < self->kept.rows * self->kept.channels * AOM_PRODUCTS; i++)
        assert_complex(self->found.values[i].re + I * self->found.values[i].im,
                       self->kept.values[i].re + I * self->kept.values[i].im, tolerance);
}

static void assert_refusal(field *self, int code, const char *part)
{
    assert_int_equal(try_to_simulate(self), code);
    assert_contains(self->error.message, part);
}

static void every_kind_of_beam_gives_the_sum_of_all_terms(void **state)
{
    field *self = *state;
    self->simulation.autocorrelations = true;
    for (int kind = 0; kind < 6; kind++) {
        size_t counts[] = {0, 1, self->observation.antenna_count};
        self->simulation.prediction = (aom_prediction){
            .beams = self->beams, .beam_count = counts[kind / 2], .mixed = kind % 2};
        simulate(self);
        assert_truth(self, 1 + kind % 2, kind % 2 ? 3e-5 : 1e-9);
    }
}

static void rows_come_by_time_and_then_by_pair(void **state)
{
    field *self = *state;
    self->observation.antenna_count = 3;
    simulate(self);
    keep(self);
    self->simulation.autocorrelations = true;
    simulate(self);
    assert_true(self->kept.rows == 6 && self->found.rows == 12);
    for (size_t i = 0; i < 12; i++) {
        const aom_baseline *row = &self->found.baselines[i], *cross = &self->kept.baselines[i / 2];
        assert_true(row->first == (uint32_t) "\0\0\0\1\1\2"[i % 6]);
        assert_true(row->second == (uint32_t) "\0\1\2\1\2\2"[i % 6]);
        assert_true(cross->first == (i % 6 > 3) && cross->second == 1U + (i % 6 > 1));
        assert_true(row->time == (i < 6 ? 450 : 1350) && row->duration == 900);
        assert_true((row->first == row->second) == (row->uvw[0] == 0 && row->uvw[2] == 0));
    }
}

static void threads_change_no_bit_and_chunks_and_blocks_only_rounding(void **state)
{
    field *self = *state;
    self->observation.antenna_count = 70;
    self->source_count = 24;
    self->simulation.noise = 0.1;
    self->computing.threads = 1;
    simulate(self);
    keep(self);
    self->computing.threads = 5;
    simulate(self);
    assert_as_kept(self, 0);
    for (size_t chunk = 1; chunk < 30; chunk *= 5) {
        self->simulation.prediction.chunk = chunk;
        self->simulation.block_bytes = chunk * 50000;
        simulate(self);
        assert_as_kept(self, 1e-10);
    }
}

static void blocks_shrink_to_fit_the_memory(void **state)
{
    field *self = *state;
    self->observation.antenna_count = 70;
    self->source_count = 3;
    self->simulation.times = 20;
    self->simulation.noise = 0.1;
    self->computing.threads = 1;
    simulate(self);
    keep(self);
    self->computing.memory = 4 << 20;
    assert_true(self->kept.rows * self->kept.channels * AOM_PRODUCTS * sizeof(aom_complex) >
                self->computing.memory);
    simulate(self);
    assert_as_kept(self, 1e-10);
}

static void an_array_of_many_parts_is_right_in_each(void **state)
{
    field *self = *state;
    self->observation.antenna_count = ANTENNAS;
    self->simulation.prediction = (aom_prediction){.beams = self->beams, .beam_count = ANTENNAS};
    self->simulation.times = 1;
    self->source_count = 5;
    simulate(self);
    assert_truth(self, 37, 1e-10);
}

/* Their sums are more than a GPU returns at once. */
static void naming_a_device_again_changes_no_bit(void **state)
{
    field *self = *state;
    char thrice[64];
    self->observation.antenna_count = ANTENNAS;
    self->simulation.prediction = (aom_prediction){.beams = self->beams, .beam_count = ANTENNAS};
    self->simulation.times = 4;
    self->source_count = 4;
    simulate(self);
    assert_truth(self, 997, 1e-10);
    keep(self);
    const char *once = self->computing.devices;
    snprintf(thrice, sizeof thrice, "%s,%s,%s", once, once, once);
    self->computing.devices = thrice;
    simulate(self);
    self->computing.devices = once;
    assert_as_kept(self, 0);
}

static void listed_spectra_are_followed_within_and_beyond_their_ends(void **state)
{
    static const aom_flux_point points[] = {{90e6, 3}, {130e6, 2}, {170e6, -1}, {190e6, 0.5}};
    field *self = *state;
    self->source_count = 100;
    for (size_t i = 0; i < self->source_count; i++) {
        self->sources[i].points = points + i % 2;
        self->sources[i].point_count = i % 4;
    }
    simulate(self);
    assert_truth(self, 1, 1e-10);
}

/* As a file may have them: shuffled, turned round, with pairs missing, and rounded to floats. */
static void any_rows_are_predicted_with_the_uvw_that_they_have(void **state)
{
    field *self = *state;
    self->observation.antenna_count = 40;
    self->simulation.prediction = (aom_prediction){.beams = self->beams, .beam_count = 40};
    self->source_count = 12;
    simulate(self);
    aom_baseline *rows = self->found.baselines;
    for (size_t i = self->found.rows; i-- > 0;) {
        size_t other = random_next(&self->seed) % (i + 1);
        aom_baseline row = rows[other];
        rows[other] = rows[i];
        rows[i] =
            i % 2
                ? row
                : (aom_baseline){
                      row.second, row.first, {-row.uvw[0], -row.uvw[1], -row.uvw[2]}, row.time, 1};
        for (int k = 0; k < 3 && row.time > 900; k++)
            rows[i].uvw[k] = (float)rows[i].uvw[k];
    }
    aom_compute *compute = computing_open_with(&self->computing);
    aom_error error;
    aom_sky *sky = NULL;
    assert_ok(aom_sky_of(self->sources, self->source_count, &sky, &error));
    for (; self->found.rows > 20; self->found.rows /= 6) {
        assert_ok(aom_predict(compute, &self->observation, sky, &self->simulation.prediction,
                              &self->found, &error));
        assert_truth(self, 1, 1e-10);
    }
    rows[1].second = 40;
    assert_int_equal(aom_predict(compute, &self->observation, sky, NULL, &self->found, &error),
                     EINVAL);
    assert_contains(error.message, "row 2 ");
    aom_sky_close(sky);
    aom_compute_destroy(compute);
}

static void what_is_below_the_horizon_is_counted_once(void **state)
{
    field *self = *state;
    size_t below = 0;
    for (const aom_component *each = self->sources; each < self->sources + SOURCES; each++)
        below +=
            sin(-0.45) * sin(each->dec) + cos(-0.45) * cos(each->dec) * cos(1.2 - each->ra) < 0;
    self->simulation.prediction.chunk = 3;
    self->simulation.block_bytes = 4000;
    self->simulation.sky_count = 2;
    simulate(self);
    assert_true(below > 20);
    assert_int_equal(self->below, below);
    assert_truth(self, 3, 1e-9);
}

static void noise_is_normal_and_white_and_sets_the_weights(void **state)
{
    field *self = *state;
    self->observation.antenna_count = 100;
    self->source_count = 1;
    self->sources[0].flux = 0;
    self->simulation.noise = 0.5;
    simulate(self);
    size_t count = self->found.rows * 2 * AOM_PRODUCTS;
    double mean = 0, square = 0, fourth = 0, across = 0, along = 0;
    for (size_t i = 0; i < count; i++) {
        aom_complex value = aom_scaled(self->found.values[i], 2);
        mean += value.re + value.im;
        square += value.re * value.re;
        fourth += pow(value.im, 4);
        across += value.re * value.im;
        along += value.re * 2 * self->found.values[(i + 1) % count].re;
        assert_true(self->found.weights[i] == 4);
    }
    double n = (double)count, spread = 4 / sqrt(n);
    assert_true(fabs(mean / n) < sqrt(2) * spread && fabs(square / n - 1) < sqrt(2) * spread);
    assert_true(fabs(fourth / n - 3) < sqrt(96) * spread);
    assert_true(fabs(across / n) < spread && fabs(along / n) < spread);
    keep(self);
    self->simulation.seed = 1;
    self->simulation.autocorrelations = true;
    simulate(self);
    assert_true(observed(&self->found, 1, 0, AOM_XX) != observed(&self->kept, 1, 0, AOM_XX));
    assert_true(creal(observed(&self->found, 0, 1, AOM_YY)) != 0);
    assert_true(cimag(observed(&self->found, 0, 1, AOM_YY)) == 0);
    assert_true(observed(&self->found, 0, 1, AOM_XY) == conj(observed(&self->found, 0, 1, AOM_YX)));
}

typedef struct watch {
    aom_progress last;
    int64_t stop_at;
} watch;

static bool watch_progress(void *context, const char *stage, aom_progress progress)
{
    watch *self = context;
    assert_string_equal(stage, "simulating");
    assert_true(progress.done >= self->last.done && progress.done <= progress.total);
    self->last = progress;
    return progress.done < self->stop_at;
}

static void progress_rises_to_the_end_and_can_stop_the_work(void **state)
{
    field *self = *state;
    watch seen = {.stop_at = 1000};
    self->computing.progress = watch_progress;
    self->computing.context = &seen;
    self->simulation.sky_count = 2;
    self->simulation.prediction.chunk = 50;
    self->simulation.block_bytes = 4000;
    simulate(self);
    assert_true(seen.last.done == 30 && seen.last.total == 30);
    seen = (watch){.stop_at = 10};
    assert_refusal(self, ECANCELED, "stopped while simulating");
    assert_true(seen.last.done < 15);
}

static void gains_that_end_early_are_refused_before_the_work(void **state)
{
    field *self = *state;
    aom_error error;
    aom_gain gains[12];
    for (uint32_t i = 0; i < COUNT(gains); i++)
        gains[i] = (aom_gain){51544 + 450 / 86400.0, 900,         .frequency = 150e6,
                              .value = {1, 0},       .weight = 1, .antenna = i / 2,
                              .polarisation = i % 2};
    aom_gain_table *table = NULL;
    assert_ok(aom_gain_table_create(gains, COUNT(gains), &table, &error));
    watch seen = {.stop_at = 1000};
    self->computing.progress = watch_progress;
    self->computing.context = &seen;
    self->simulation.gains = table;
    self->simulation.block_bytes = 4000;
    assert_refusal(self, EINVAL, "do not cover the modified Julian date 51544.0156");
    assert_int_equal(seen.last.total, 0);
    aom_gain_table_free(table);
}

static void what_cannot_be_simulated_is_refused_by_name(void **state)
{
    field *self = *state;
    const aom_simulation usual = self->simulation;
    const struct {
        aom_simulation simulation;
        const char *part;
    } faults[] = {
        {{.times = 1, .time_step = 1}, "needs a sky"},
        {{.sky_count = 1, .time_step = 1}, "0 times"},
        {{.sky_count = 1, .times = 1, .time_step = NAN}, "nan seconds"},
        {{.sky_count = 1, .times = SIZE_MAX / 2, .time_step = 1}, "at most 1e+15 visibilities"},
        {{.sky_count = 1, .times = 1, .time_step = 1, .noise = -1}, "the noise is -1"},
        {{.sky_count = 1,
          .times = 1,
          .time_step = 1,
          .prediction = {.beams = self->beams, .beam_count = 4}},
         "4 beams for 6 antennas"},
    };
    for (size_t i = 0; i < COUNT(faults); i++) {
        self->simulation = faults[i].simulation;
        assert_refusal(self, EINVAL, faults[i].part);
    }
    self->simulation = usual;
    self->computing.memory = 1000;
    assert_refusal(self, ENOMEM, "MiB of host memory");
    self->computing.memory = 0;
    self->sources[1].index = -4000;
    assert_refusal(self, ERANGE, "overflows");
    self->frequencies[1] = 1e20;
    assert_refusal(self, EINVAL, "wavelengths; the limit is");
    self->beams[4].width = 2;
    self->simulation.prediction = (aom_prediction){.beams = self->beams, .beam_count = 6};
    assert_refusal(self, EINVAL, "beam 5: its width");
    self->observation.antenna_count = 1;
    assert_refusal(self, EINVAL, "no baseline");
    self->observation.dec = 2;
    assert_refusal(self, EINVAL, "beyond a pole");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        field_test(every_kind_of_beam_gives_the_sum_of_all_terms),
        field_test(rows_come_by_time_and_then_by_pair),
        field_test(threads_change_no_bit_and_chunks_and_blocks_only_rounding),
        field_test(blocks_shrink_to_fit_the_memory),
        field_test(an_array_of_many_parts_is_right_in_each),
        field_test(naming_a_device_again_changes_no_bit),
        field_test(listed_spectra_are_followed_within_and_beyond_their_ends),
        field_test(any_rows_are_predicted_with_the_uvw_that_they_have),
        field_test(what_is_below_the_horizon_is_counted_once),
        field_test(noise_is_normal_and_white_and_sets_the_weights),
        field_test(progress_rises_to_the_end_and_can_stop_the_work),
        field_test(gains_that_end_early_are_refused_before_the_work),
        field_test(what_cannot_be_simulated_is_refused_by_name),
    };
    return computing_run_on_each(tests);
}
