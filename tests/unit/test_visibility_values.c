/* Single sources, against published values and closed forms. */
#include "support/observing.h"

#define PUBLISHED 1e-8
#define ARCSECOND (AOM_DEGREE / 3600)

typedef struct trial {
    const char *devices;
    aom_antenna antennas[2];
    double frequency;
    aom_observation observation;
    aom_component source;
    aom_prediction prediction;
    aom_baseline row;
    double complex products[AOM_PRODUCTS];
} trial;

/* The middle of its one second is at a sidereal time of 15 degrees. */
static void begin(trial *self, void **state)
{
    *self = (trial){
        .devices = *state,
        .antennas = {{"a", 100, 200, 5}, {"b", 0, 0, 0}},
        .frequency = 150e6,
        .observation = {.antennas = self->antennas,
                        .antenna_count = 2,
                        .latitude = -26.7 * AOM_DEGREE,
                        .dec = -30 * AOM_DEGREE,
                        .lst = 15 * AOM_DEGREE - TURNED_BY(0.5),
                        .frequencies = &self->frequency,
                        .channels = 1},
        .source = {.ra = 1 * AOM_DEGREE, .dec = -29 * AOM_DEGREE, .flux = 1},
    };
}

static double complex observe(trial *self)
{
    aom_compute *compute = computing_open(self->devices);
    aom_error error;
    aom_sky *sky = NULL;
    aom_visibilities all;
    assert_ok(aom_sky_of(&self->source, 1, &sky, &error));
    aom_simulation simulation = {&sky, 1, 1, 1, .prediction = self->prediction};
    assert_ok(observing_try(compute, &self->observation, &simulation, &all, NULL, &error));
    self->row = all.baselines[0];
    for (int p = 0; p < AOM_PRODUCTS; p++)
        self->products[p] = observed(&all, 0, 0, p);
    aom_visibilities_free(&all);
    aom_sky_close(sky);
    aom_compute_destroy(compute);
    return self->products[AOM_XX];
}

/* The baseline points east, and the source is overhead at the phase centre. */
static void face_the_zenith(trial *self, double length)
{
    self->antennas[0] = (aom_antenna){"a", length, 0, 0};
    self->observation.lst = -TURNED_BY(0.5);
    self->source.ra = 0;
    self->source.dec = self->observation.dec = self->observation.latitude;
}

static void a_point_has_the_published_uvw_and_phase(void **state)
{
    trial self;
    begin(&self, state);
    double complex truth = -0.96655608 - 0.25645536 * I;
    assert_complex(observe(&self), truth, PUBLISHED);
    assert_complex(self.products[AOM_YY], truth, PUBLISHED);
    assert_true(self.products[AOM_XY] == 0 && self.products[AOM_YX] == 0);
    assert_complex(self.row.uvw[0], 121.0071531, 1e-7);
    assert_complex(self.row.uvw[1], 185.4081116, 1e-7);
    assert_complex(self.row.uvw[2], -31.7190959, 1e-7);
    self.prediction.mixed = true;
    assert_complex(observe(&self), truth, 1e-6);
}

static void a_gaussian_and_a_shapelet_have_the_published_envelopes(void **state)
{
    static const aom_shapelet_term terms[] = {{0, 0, 1}, {1, 0, 0.5}, {0, 1, 0.25}, {2, 1, -0.3}};
    trial self;
    begin(&self, state);
    double complex point = observe(&self);
    self.source.major = 0.3 * AOM_DEGREE;
    self.source.minor = 0.15 * AOM_DEGREE;
    self.source.angle = 30 * AOM_DEGREE;
    for (int mixed = 0; mixed < 2; mixed++) {
        double tolerance = mixed ? 1e-6 : PUBLISHED;
        self.prediction.mixed = mixed;
        self.source.shape = AOM_GAUSSIAN;
        self.source.term_count = 0;
        assert_complex(observe(&self) / point, 0.30272415, tolerance);
        self.source.shape = AOM_SHAPELET;
        self.source.terms = terms;
        self.source.term_count = COUNT(terms);
        assert_complex(observe(&self) / point, 0.30032096 + 0.31309030 * I, tolerance);
    }
}

static void a_circular_gaussian_halves_where_it_should(void **state)
{
    trial self;
    begin(&self, state);
    self.source.shape = AOM_GAUSSIAN;
    self.source.major = self.source.minor = 0.01;
    face_the_zenith(&self, 2 * M_LN2 / M_PI / 0.01 * AOM_LIGHT_SPEED / self.frequency);
    assert_complex(observe(&self), 0.5, 1e-14);
}

static void two_jones_matrices_give_the_published_products(void **state)
{
    const aom_beam beams[] = {{.jones = {{1, 0.2}, {0.1, 0}, {0, -0.05}, {0.9, 0}}},
                              {.jones = {{0.8, 0}, {0.02, 0.1}, {0.03, 0}, {1.1, -0.3}}}};
    trial self;
    begin(&self, state);
    face_the_zenith(&self, 100);
    self.prediction = (aom_prediction){.beams = beams, .beam_count = 2};
    self.source.flux = 2;
    self.source.linear = hypot(0.3, -0.2) / 2;
    self.source.linear_angle = atan2(-0.2, 0.3) / 2;
    self.source.circular = 0.1 / 2;
    assert_complex(observe(&self), 1.829 + 0.3662 * I, 1e-14);
    assert_complex(self.products[AOM_XY], -0.0046 + 0.0645 * I, 1e-14);
    assert_complex(self.products[AOM_YX], -0.1123 - 0.3173 * I, 1e-14);
    assert_complex(self.products[AOM_YY], 1.6801 + 0.46535 * I, 1e-14);
}

static void faraday_rotation_turns_q_into_u(void **state)
{
    trial self;
    begin(&self, state);
    face_the_zenith(&self, 100);
    self.frequency = AOM_LIGHT_SPEED / 2;
    self.source.linear = 0.4;
    self.source.rotation_measure = M_PI / 16;
    assert_complex(observe(&self), 1, 1e-14);
    assert_complex(self.products[AOM_XY], 0.4, 1e-14);
}

/* Each antenna's voltage halves at half the width, which shrinks with frequency. */
static void the_beam_halves_at_half_its_width_and_has_no_back(void **state)
{
    trial self;
    begin(&self, state);
    face_the_zenith(&self, 0);
    aom_beam beam = {20 * AOM_DEGREE, 150e6, 0, self.source.dec, {{1, 0}, {0, 0}, {0, 0}, {1, 0}}};
    self.prediction = (aom_prediction){.beams = &beam, .beam_count = 1};
    assert_complex(observe(&self), 1, 1e-14);
    self.source.dec += asin(sin(beam.width) / 2);
    assert_complex(observe(&self), 0.25, 1e-14);
    self.frequency *= 2;
    assert_complex(observe(&self), 1.0 / 256, 1e-14);
    beam.hour_angle = M_PI;
    beam.dec = -self.source.dec;
    assert_true(observe(&self) == 0);
}

/* At 1e8 wavelengths, n - 1 taken as a difference would be wrong by 1e-8 turns, and floats by many.
 * North of a pole-ward baseline, the phase is v sin(offset) + w (cos(offset) - 1). */
static void optical_baselines_keep_their_accuracy(void **state)
{
    trial self;
    begin(&self, state);
    face_the_zenith(&self, 0);
    self.observation.latitude = self.observation.dec = 0;
    self.antennas[0] = (aom_antenna){"a", 0, 120, 80};
    self.frequency = AOM_LIGHT_SPEED / 1e-6;
    for (int decade = -3; decade <= 1; decade++) {
        double offset = pow(10, decade) * ARCSECOND;
        self.source.dec = offset;
        long double turns = 120e6L * sinl(offset) - 80e6L * 2 * powl(sinl(offset / 2), 2);
        double complex truth = (double complex)cexpl(2 * M_PI * I * (turns - roundl(turns)));
        self.prediction.mixed = false;
        assert_complex(observe(&self), truth, 1e-10);
        self.prediction.mixed = true;
        assert_complex(observe(&self), truth, 1e-6);
    }
}

static void the_highest_order_holds_out_to_its_edge(void **state)
{
    static const aom_shapelet_term term = {100, 0, 1};
    trial self;
    begin(&self, state);
    self.source = (aom_component){AOM_SHAPELET,   .major = 0.01,   .minor = 0.01, .angle = M_PI_2,
                                  .terms = &term, .term_count = 1, .flux = 1};
    self.prediction.mixed = true;
    for (int length = 0; length < 3000; length += 50) {
        double complex truth[AOM_PRODUCTS];
        face_the_zenith(&self, length);
        double complex found = observe(&self);
        observing_truth(&self.observation, &self.source, 1, &self.prediction, &self.row,
                        self.frequency, truth);
        assert_complex(found, truth[AOM_XX], 1e-12);
        assert_true(length != 1000 || cabs(found) > 0.05);
    }
}

/* Upstream's accuracy to 10 km is 2e-8 in double, and 2e-3 in mixed precision. */
static void ten_kilometres_are_as_accurate_as_upstream_s(void **state)
{
    trial self;
    begin(&self, state);
    self.antennas[0] = (aom_antenna){"a", 8000, -6000, 30};
    for (int degrees = -80; degrees <= 50; degrees += 13) {
        self.source.dec = degrees * AOM_DEGREE;
        self.source.ra = (15 + degrees / 3.0) * AOM_DEGREE;
        for (int mixed = 0; mixed < 2; mixed++) {
            double complex truth[AOM_PRODUCTS];
            self.prediction.mixed = mixed;
            double complex found = observe(&self);
            observing_truth(&self.observation, &self.source, 1, &self.prediction, &self.row,
                            self.frequency, truth);
            assert_complex(found, truth[AOM_XX], mixed ? 1e-6 : 1e-10);
            assert_complex(cabs(found), 1, 1e-6);
        }
    }
}

static void fluxes_beyond_a_float_s_range_survive_mixed_precision(void **state)
{
    trial self;
    begin(&self, state);
    double complex unit = observe(&self);
    self.prediction.mixed = true;
    for (int power = -60; power <= 60; power += 120) {
        self.source.flux = pow(10, power);
        assert_complex(observe(&self) / self.source.flux, unit, 1e-6);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_point_has_the_published_uvw_and_phase),
        cmocka_unit_test(a_gaussian_and_a_shapelet_have_the_published_envelopes),
        cmocka_unit_test(a_circular_gaussian_halves_where_it_should),
        cmocka_unit_test(two_jones_matrices_give_the_published_products),
        cmocka_unit_test(faraday_rotation_turns_q_into_u),
        cmocka_unit_test(the_beam_halves_at_half_its_width_and_has_no_back),
        cmocka_unit_test(optical_baselines_keep_their_accuracy),
        cmocka_unit_test(the_highest_order_holds_out_to_its_edge),
        cmocka_unit_test(ten_kilometres_are_as_accurate_as_upstream_s),
        cmocka_unit_test(fluxes_beyond_a_float_s_range_survive_mixed_precision),
    };
    return computing_run_on_each(tests);
}
