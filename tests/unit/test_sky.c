/* Components: their spectra, their checks, and reading them in chunks. */
#include <errno.h>

#include <aomatmul/sky.h>

#include "fringe/numbers.h"
#include "support/testing.h"

static bool is_near(double found, double truth)
{
    return fabs(found - truth) <= 1e-13 * (1 + fabs(truth));
}

#define assert_near(found, truth) assert_true(is_near(found, truth))

static double flux_at(aom_component component, double frequency)
{
    double stokes[4];
    aom_component_stokes(&component, frequency, stokes);
    return stokes[0];
}

static void laws_are_anchored_at_200_mhz(void **state)
{
    (void)state;
    assert_near(flux_at((aom_component){.flux = 3, .index = -0.8}, 200e6), 3);
    assert_near(flux_at((aom_component){.flux = -3, .index = -2}, 100e6), -12);
    assert_near(
        flux_at((aom_component){.flux = 2, .index = 1, .curvature = -0.25}, 200e6 * M_E * M_E),
        2 * M_E);
}

static void lists_are_log_log_unless_a_flux_is_not_positive(void **state)
{
    (void)state;
    static const aom_flux_point points[] = {{1e8, 1}, {4e8, 16}, {8e8, 4}, {9e8, -2}, {10e8, 0}};
    static const double expected[][2] = {{0.5e8, 0.25}, {1e8, 1},   {2e8, 4},    {4e8, 16},
                                         {6.4e8, 6.25}, {8.5e8, 1}, {9.5e8, -1}, {12e8, 4}};
    for (size_t i = 0; i < COUNT(expected); i++)
        assert_near(flux_at((aom_component){.points = points, .point_count = 5}, expected[i][0]),
                    expected[i][1]);
    assert_near(flux_at((aom_component){.points = points, .point_count = 3}, 16e8), 1);
    assert_near(flux_at((aom_component){.flux = 9, .points = points + 1, .point_count = 1}, 1), 16);
}

static void linear_polarisation_turns_with_the_wavelength_squared(void **state)
{
    (void)state;
    aom_component source = {.flux = 2,
                            .circular = -0.1,
                            .linear = 0.5,
                            .linear_angle = M_PI / 12,
                            .rotation_measure = M_PI / 16};
    double stokes[4];
    aom_component_stokes(&source, AOM_LIGHT_SPEED / 2, stokes);
    assert_near(stokes[1], -0.5);
    assert_near(stokes[2], sqrt(0.75));
    assert_near(stokes[3], -0.2);
}

typedef struct census {
    size_t most, chunks, components, points;
    double coefficients;
    int answer;
} census;

static int count_chunk(void *context, const aom_component *components, size_t count,
                       aom_error *error)
{
    (void)error;
    census *self = context;
    size_t size = 0;
    for (const aom_component *each = components; each < components + count; each++) {
        size += each->shape == AOM_SHAPELET ? each->term_count : 1;
        self->components += !each->continued;
        for (size_t i = 0; i < each->term_count; i++)
            self->coefficients += each->flux * each->terms[i].coefficient;
        for (size_t i = 0; i < each->point_count && !each->continued; i++)
            self->points += each->points[i].frequency == (double)i + 1;
    }
    assert_in_range(size, 1, self->most);
    self->chunks++;
    return self->answer;
}

static void chunks_hold_everything_once(void **state)
{
    (void)state;
    static const aom_shapelet_term terms[] = {
        {0, 0, 1}, {1, 0, 2}, {0, 100, 4}, {3, 3, 8}, {4, 4, 16}};
    aom_flux_point points[200];
    for (size_t i = 0; i < COUNT(points); i++)
        points[i] = (aom_flux_point){(double)i + 1, 1};
    const aom_component components[] = {
        {.points = points, .point_count = 200},
        {.shape = AOM_SHAPELET, .flux = 1, .terms = terms, .term_count = 5},
        {.shape = AOM_GAUSSIAN, .points = points, .point_count = 200},
        {.shape = AOM_SHAPELET,
         .flux = 100,
         .terms = terms,
         .term_count = 2,
         .points = points,
         .point_count = 200},
        {.flux = 1, .terms = terms, .term_count = 5},
    };
    aom_error error;
    aom_sky *sky;
    assert_ok(aom_sky_of(components, COUNT(components), &sky, &error));
    const aom_sky_info *info = aom_sky_describe(sky);
    assert_true(info->points == 2 && info->gaussians == 1 && info->shapelets == 2 &&
                info->terms == 7);
    static const size_t sizes[] = {1, 2, 3, 7, 10, SIZE_MAX};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        census seen = {.most = sizes[i]};
        assert_ok(aom_sky_read(sky, seen.most, count_chunk, &seen, &error));
        assert_true(seen.components == 5 && seen.points == 600 && seen.coefficients == 331);
    }
    census stopped = {.most = 2, .answer = ECANCELED};
    assert_int_equal(aom_sky_read(sky, 2, count_chunk, &stopped, &error), ECANCELED);
    assert_int_equal(stopped.chunks, 1);
    assert_int_equal(aom_sky_read(sky, 0, count_chunk, &stopped, &error), EINVAL);
    aom_sky_close(sky);
}

static void the_middle_is_found_across_zero(void **state)
{
    (void)state;
    aom_error error;
    for (int dark = 0; dark < 2; dark++) {
        aom_component pair[] = {{.ra = 0.1, .flux = dark ? 0 : 1},
                                {.ra = -0.3, .flux = dark ? 0 : -3}};
        aom_sky *sky;
        assert_ok(aom_sky_of(pair, 2, &sky, &error));
        assert_near(aom_sky_describe(sky)->ra, 2 * M_PI - 0.1 - (dark ? 0 : atan(tan(0.2) / 2)));
        assert_near(aom_sky_describe(sky)->dec, 0.0);
        aom_sky_close(sky);
    }
}

static void a_bad_component_is_named(void **state)
{
    (void)state;
    const struct {
        aom_component component;
        const char *message;
    } cases[] = {
        {{.ra = NAN}, "`ra` is nan"},
        {{.dec = 30}, "beyond a pole"},
        {{.flux = INFINITY}, "`flux` is inf"},
        {{.shape = 3}, "no shape"},
        {{.shape = AOM_GAUSSIAN, .minor = -1}, "negative"},
        {{.shape = AOM_SHAPELET}, "needs terms"},
        {{.shape = AOM_SHAPELET, .terms = &(aom_shapelet_term){0, 101, 1}, .term_count = 1},
         "0 and 101"},
        {{.shape = AOM_SHAPELET, .terms = &(aom_shapelet_term){0, 1, NAN}, .term_count = 1},
         "coefficient"},
        {{.points = (aom_flux_point[]){{2, 1}, {2, 1}}, .point_count = 2}, "point 2"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        aom_component pair[] = {{.major = NAN}, cases[i].component};
        aom_error error;
        aom_sky *sky;
        assert_int_equal(aom_sky_of(pair, 2, &sky, &error), EINVAL);
        assert_contains(error.message, "component 2: ");
        assert_contains(error.message, cases[i].message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(laws_are_anchored_at_200_mhz),
        cmocka_unit_test(lists_are_log_log_unless_a_flux_is_not_positive),
        cmocka_unit_test(linear_polarisation_turns_with_the_wavelength_squared),
        cmocka_unit_test(chunks_hold_everything_once),
        cmocka_unit_test(the_middle_is_found_across_zero),
        cmocka_unit_test(a_bad_component_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
