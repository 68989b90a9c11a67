/* Descriptions that are refused, the grids of those that are not, and the structure function. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include <aomatmul/covariance.h>

#include "recon/optics/structure.h"
#include "support/telescopes.h"

static void assert_refused(const aom_telescope *telescope, const char *field)
{
    aom_error error;
    aom_geometry geometry;
    assert_int_equal(aom_telescope_geometry(telescope, &geometry, &error), EINVAL);
    if (strncmp(error.message, field, strlen(field)) != 0 || error.message[strlen(field)] != ' ')
        fail_because("\"%s\" does not start with %s", error.message, field);
    assert_null(geometry.sensor[0].map.data);
    assert_int_equal(geometry.slopes, 0);
}

#define REAL(field, wrong)                                                                         \
    {                                                                                              \
#field, offsetof(aom_telescope, field), wrong                                              \
    }

static void impossible_numbers_are_refused_by_name(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        size_t offset;
        double wrong;
    } fields[] = {
        REAL(pupil.diameter, 0),
        REAL(pupil.obstruction, 1),
        REAL(sensor[1].pitch, -0.5),
        REAL(sensor[1].illumination, 0),
        REAL(sensor[0].star.x, INFINITY),
        REAL(sensor[1].star.y, 1e9),
        REAL(sensor[1].noise, -1),
        REAL(mirror.pitch, 1e-300),
        REAL(mirror.coupling, 1),
        REAL(mirror.height, -INFINITY),
        REAL(mirror.margin, -1),
        REAL(atmosphere.r0, 0),
        REAL(atmosphere.wavelength, 500),
        REAL(atmosphere.outer_scale, 0),
        REAL(atmosphere.layer[1].height, 1e300),
        REAL(atmosphere.layer[1].fraction, 40),
        REAL(science.wavelength, 1.65),
        REAL(science.target[1].direction.x, 1e9),
        REAL(science.target[0].direction.y, -1e9),
        REAL(science.target[1].weight, -1),
        REAL(vectors.slope_unit, 0),
        REAL(vectors.command_unit, INFINITY),
        REAL(sampling.pitch, 0.1),
    };
    for (size_t i = 0; i < 2 * COUNT(fields); i++) {
        aom_telescope telescope = telescope_wide();
        *(double *)((char *)&telescope + fields[i / 2].offset) = i % 2 ? NAN : fields[i / 2].wrong;
        assert_refused(&telescope, fields[i / 2].name);
    }
}

#define assert_refused_with(field, value, name)                                                    \
    (telescope = telescope_wide(), telescope.field = (value), assert_refused(&telescope, name))

static void impossible_counts_and_wholes_are_refused(void **state)
{
    (void)state;
    aom_telescope telescope;
    assert_refused_with(sensors, 0, "sensors");
    assert_refused_with(sensors, AOM_MAX_SENSORS + 1, "sensors");
    assert_refused_with(sensor[1].subapertures, INT_MAX, "sensor[1].subapertures");
    assert_refused_with(sensor[1].illumination, 1, "sensor[1].illumination");
    assert_refused_with(mirror.actuators, 0, "mirror.actuators");
    assert_refused_with(mirror.influence, 7, "mirror.influence");
    assert_refused_with(mirror.pitch, 1e3, "mirror.pitch");
    assert_refused_with(atmosphere.layers, AOM_MAX_LAYERS + 1, "atmosphere.layers");
    assert_refused_with(atmosphere.layer[0].fraction, 0.5, "atmosphere.layers");
    assert_refused_with(science.targets, -1, "science.targets");
    assert_refused_with(vectors.commands, 2, "vectors.commands");
    assert_refused_with(sampling.points, -3, "sampling.points");
    telescope = telescope_round(4);
    telescope.science.target[0].weight = 0;
    assert_refused(&telescope, "science.targets");
    aom_telescope_init(&telescope);
    assert_refused(&telescope, "pupil.diameter");
}

static void impossible_masks_are_refused(void **state)
{
    (void)state;
    float mask[4] = {0};
    aom_telescope telescope = telescope_round(4);
    telescope.pupil.mask = mask;
    assert_refused(&telescope, "pupil.mask_size");
    telescope.pupil.mask_size = 2;
    assert_refused(&telescope, "pupil.mask");
    mask[0] = 1;
    mask[2] = NAN;
    assert_refused(&telescope, "pupil.mask");
    mask[2] = 255;
    assert_refused(&telescope, "pupil.mask");
    mask[2] = 1;
    telescope.pupil.obstruction = 0.2;
    assert_refused(&telescope, "pupil.obstruction");
}

static aom_geometry geometry_of(const aom_telescope *telescope)
{
    aom_error error;
    aom_geometry geometry;
    assert_ok(aom_telescope_geometry(telescope, &geometry, &error));
    return geometry;
}

static double at(const aom_grid *grid, size_t x, size_t y)
{
    return ((const double *)grid->map.data)[y * grid->across + x];
}

static void cells_have_the_exact_area_of_an_annulus(void **state)
{
    (void)state;
    aom_telescope telescope = telescope_round(4);
    aom_geometry geometry = geometry_of(&telescope);
    assert_int_equal(geometry.slopes, 24);
    assert_int_equal(geometry.commands, 21);
    assert_int_equal(geometry.phase.across, 16);
    assert_about(at(&geometry.sensor[0], 0, 1), M_PI / 3 + sqrt(3) / 2 - 1, 1e-14);
    aom_geometry_free(&geometry);

    telescope = telescope_round(7);
    telescope.pupil.obstruction = 0.3;
    telescope.vectors.slopes = telescope.vectors.commands = AOM_PACK_GRID;
    geometry = geometry_of(&telescope);
    assert_int_equal(geometry.slopes, 2 * 49);
    assert_int_equal(geometry.commands, 64);
    assert_about(at(&geometry.sensor[0], 3, 3), 0, 0);
    double area = 0;
    for (size_t i = 0; i < geometry.phase.across * geometry.phase.across; i++)
        area += at(&geometry.phase, i, 0) * pow(geometry.phase.pitch, 2);
    assert_about(area, M_PI * 1.75 * 1.75 * (1 - 0.09), 1e-12);
    aom_geometry_free(&geometry);
}

static void a_mask_is_read_by_rows_and_averaged(void **state)
{
    (void)state;
    static const float mask[] = {1, 0.5F, 0, 0, 0, 0, 0, 0, 0};
    aom_telescope telescope = telescope_round(2);
    telescope.pupil.mask = mask;
    telescope.pupil.mask_size = 3;
    telescope.sensor[0].illumination = 0.1;
    telescope.mirror.margin = 0.2;
    aom_geometry geometry = geometry_of(&telescope);
    assert_about(at(&geometry.sensor[0], 0, 0), 5.0 / 9, 1e-14);
    assert_about(at(&geometry.sensor[0], 1, 0), 1.0 / 9, 1e-14);
    assert_int_equal(geometry.sensor[0].valid, 2);
    assert_int_equal(geometry.mirror.valid, 2);
    assert_about(at(&geometry.mirror, 0, 0) + at(&geometry.mirror, 1, 0), 2, 0);
    aom_geometry_free(&geometry);
}

static void a_raised_mirror_is_lit_towards_the_stars(void **state)
{
    (void)state;
    aom_telescope telescope = telescope_round(2);
    telescope.mirror = (aom_mirror){7, 0.5, AOM_INFLUENCE_BILINEAR, 0, 0.1 / AOM_ARCSECOND, 0};
    telescope.sensor[0].star.x = 10;
    aom_geometry geometry = geometry_of(&telescope);
    assert_int_equal(geometry.mirror.valid, 9);
    assert_about(at(&geometry.mirror, 6, 3), 1, 0);
    assert_about(at(&geometry.mirror, 0, 3), 0, 0);
    aom_geometry_free(&geometry);
}

static void the_default_sampling_tiles_the_subapertures(void **state)
{
    (void)state;
    aom_telescope telescope = telescope_round(7);
    telescope.pupil.diameter = 3.35;
    telescope.sensor[0].pitch = 0.5;
    aom_geometry geometry = geometry_of(&telescope);
    assert_about(geometry.phase.pitch, 0.1, 1e-15);
    assert_int_equal(geometry.phase.across, 35);
    aom_geometry_free(&geometry);
}

static void the_structure_function_has_its_known_values(void **state)
{
    (void)state;
    assert_about(aom_structure_function(0.1, 0.15, 25), 2.6769088, 5e-8);
    assert_about(aom_structure_function(1, 0.15, 25), 80.845131, 5e-7);
    assert_about(aom_structure_function(8, 0.15, 25), 670.34462, 5e-6);
    assert_about(aom_structure_function(8, 1, INFINITY) / 32, 6.8838771823, 5e-11);
    assert_about(aom_structure_function(1, 1, 1e40), 6.8838771823, 5e-11);
    assert_about(aom_structure_function(0, 0.15, 25), 0, 0);
    assert_true(isnan(aom_structure_function(-1, 0.15, 25)));
    assert_true(isnan(aom_structure_function(1, 0, 25)));
    assert_true(isnan(aom_structure_function(1, 0.15, NAN)));
}

/* K_nu(x) is the integral of exp(-x cosh t) cosh(nu t) over positive t. */
static void it_is_the_bessel_form_on_both_sides_of_the_crossover(void **state)
{
    (void)state;
    static const double xs[] = {0.5, 2.499, 2.501, 10, 14, 40, 500};
    for (size_t i = 0; i < COUNT(xs); i++) {
        double x = xs[i], bessel = exp(-x) / 40;
        for (int k = 1; k < 200; k++)
            bessel += exp(-x * cosh(k / 20.0)) * cosh(k / 24.0) / 20;
        double bracket = tgamma(5.0 / 6) / pow(2, 1.0 / 6) - pow(x, 5.0 / 6) * bessel;
        assert_about(aom_structure_function(x / (2 * M_PI), 1, 1) / bracket, 0.17166136212, 1e-11);
    }
    double far = sqrt(M_PI / 20) * exp(-10) * (1 + 2.0 / 90 - 7.0 / 8100);
    assert_about(aom_structure_function(5 / M_PI, 1, 1) / 0.17166136212,
                 tgamma(5.0 / 6) / pow(2, 1.0 / 6) - pow(10, 5.0 / 6) * far, 2e-8);
    /* The variance is the integral of the spectrum. */
    assert_about(aom_structure_function(INFINITY, 1, 1) / 2 / (1.2 * M_PI), 0.0228955871, 5e-11);
}

static void the_table_follows_it_at_every_scale(void **state)
{
    (void)state;
    static aom_structure table;
    static const double scales[] = {INFINITY, 25, 0.3};
    for (size_t i = 0; i < COUNT(scales); i++) {
        aom_structure_tabulate(&table, 0.15, scales[i], 64);
        for (int k = 0; k < 3000; k++) {
            double r = 64 * pow(0.99, k), truth = aom_structure_function(r, 0.15, scales[i]);
            assert_about(aom_structure_at(&table, 0.6 * r, -0.8 * r), truth, 1e-13 * truth);
        }
        assert_about(aom_structure_at(&table, 0, 0), 0, 0);
        assert_true(isnan(aom_structure_at(&table, 70, 0)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(impossible_numbers_are_refused_by_name),
        cmocka_unit_test(impossible_counts_and_wholes_are_refused),
        cmocka_unit_test(impossible_masks_are_refused),
        cmocka_unit_test(cells_have_the_exact_area_of_an_annulus),
        cmocka_unit_test(a_mask_is_read_by_rows_and_averaged),
        cmocka_unit_test(a_raised_mirror_is_lit_towards_the_stars),
        cmocka_unit_test(the_default_sampling_tiles_the_subapertures),
        cmocka_unit_test(the_structure_function_has_its_known_values),
        cmocka_unit_test(it_is_the_bessel_form_on_both_sides_of_the_crossover),
        cmocka_unit_test(the_table_follows_it_at_every_scale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
