/* Covariances of modes, on discs, annuli and masks. */
#include <errno.h>
#include <math.h>

#include "recon/optics/gauss.h"
#include "recon/optics/pupil.h"
#include "recon/optics/radial.h"
#include "support/computing.h"
#include "support/telescopes.h"

/* In units of (diameter / r0)^(5/3). */
static aom_covariance modes_of(const char *devices, aom_pupil pupil, double outer_scale, int modes,
                               double tolerance)
{
    aom_compute *compute = computing_open(devices);
    aom_telescope telescope = telescope_round(4);
    telescope.pupil = pupil;
    telescope.atmosphere.r0 = pupil.diameter;
    telescope.atmosphere.outer_scale = outer_scale;
    aom_covariance_options options = {.modes = modes, .tolerance = tolerance};
    aom_covariance c = telescope_covariance(compute, &telescope, AOM_COVARIANCE_ZERNIKE, options);
    aom_compute_destroy(compute);
    return c;
}

/* By Noll's numbers. */
static double between(const aom_covariance *c, size_t j, size_t k)
{
    return entry_of(&c->value, j - 2, k - 2);
}

/* Half the mean of D over pairs of points, whose distance has the density of two discs' overlap. */
static double variance_without_piston(void)
{
    aom_gauss rule = aom_gauss_rule(40);
    double sum = 0;
    for (int i = 0; i < rule.count; i++) {
        double angle = M_PI / 2 * rule.node[i], r = cos(angle);
        sum += rule.weight[i] * 4 * r * sin(angle) * (angle - r * sin(angle)) *
               aom_structure_function(r, 1, INFINITY);
    }
    return sum;
}

static void a_disc_has_nolls_variances_and_residuals(void **state)
{
    aom_covariance c = modes_of(*state, (aom_pupil){.diameter = 8}, INFINITY, 0, 1e-8);
    assert_int_equal(c.value.shape.length[0], 20);
    assert_int_equal(c.effort.integrals, 17);
    for (size_t j = 2; j <= 10; j++)
        assert_about(between(&c, j, j),
                     j < 4   ? 0.448879
                     : j < 7 ? 0.0232179
                             : 0.00619143,
                     j < 4   ? 5e-7
                     : j < 7 ? 5e-8
                             : 1e-8);
    assert_about(between(&c, 2, 8), -0.0141641, 5e-8);
    assert_about(between(&c, 7, 3), -0.0141641, 5e-8);
    assert_about(between(&c, 2, 7), 0, 0);

    static const struct {
        size_t modes;
        double noll, exact;
    } residuals[] = {{1, 1.0299, 1.032422},
                     {3, 0.134, 0.134664},
                     {6, 0.0648, 0.065010},
                     {10, 0.0401, 0.040244},
                     {21, 0.0208, 0.020832}};
    for (size_t i = 0; i < COUNT(residuals); i++) {
        double left = variance_without_piston();
        for (size_t j = 2; j <= residuals[i].modes; j++)
            left -= between(&c, j, j);
        assert_about(left, residuals[i].exact, 6e-7);
        assert_about(left, residuals[i].noll, 0.01 * residuals[i].noll);
    }
    aom_covariance_free(&c);
}

/* Noll's closed form, with its exact prefactor, which has seven digits here. */
static double closed_form(aom_mode a, aom_mode b)
{
    if (a.order != b.order || a.sine != b.sine)
        return 0;
    double n = a.order + 2 * a.rank, m = b.order + 2 * b.rank;
    return ((a.rank + b.rank) % 2 ? -2.246065 : 2.246065) * sqrt((n + 1) * (m + 1)) *
           tgamma((n + m - 5.0 / 3) / 2) / tgamma((n - m + 17.0 / 3) / 2) /
           tgamma((m - n + 17.0 / 3) / 2) / tgamma((n + m + 23.0 / 3) / 2);
}

static void every_entry_is_the_closed_form_within_its_error_bar(void **state)
{
    aom_covariance c = modes_of(*state, (aom_pupil){.diameter = 1}, INFINITY, 50, 0);
    for (int j = 0; j < 50; j++) {
        for (int k = 0; k < 50; k++) {
            double truth = closed_form(aom_mode_of_noll(j + 2), aom_mode_of_noll(k + 2));
            double bar = entry_of(&c.error, j, k);
            assert_about(entry_of(&c.value, j, k), truth, 5 * bar + 3e-7 * fabs(truth));
            assert_about(bar, 0, 4.6e-7);
        }
    }
    aom_covariance_free(&c);
}

static void an_outer_scale_lowers_the_first_orders(void **state)
{
    aom_covariance c = modes_of(*state, (aom_pupil){.diameter = 8}, 25, 3, 1e-8);
    assert_about(between(&c, 2, 2), 0.0631494, 5e-8);
    assert_about(between(&c, 4, 4), 0.0156180, 5e-8);
    aom_covariance_free(&c);
}

static void annular_polynomials_are_orthonormal_up_to_the_last(void **state)
{
    (void)state;
    static aom_radial radial;
    aom_radial_tabulate(&radial, 0.4);
    /* Mahajan's defocus. */
    assert_about(aom_radial_at(&radial, 0, 1, 0.9), sqrt(3) * (1.62 - 1.16) / 0.84, 1e-14);
    aom_mode last = aom_mode_of_noll(AOM_MAX_ZERNIKE_MODES + 1);
    assert_true(last.order == 40 && last.rank == 0 && last.sine);
    aom_gauss rule = aom_gauss_rule(45);
    for (int order = 0; order <= 40; order += 5) {
        int top = (40 - order) / 2;
        for (int rank = 0; rank <= top; rank++) {
            double mean = 0;
            for (int i = 0; i < rule.count; i++) {
                double r = 0.4 + 0.6 * rule.node[i];
                mean += rule.weight[i] * 2 * r / 1.4 * aom_radial_at(&radial, order, rank, r) *
                        aom_radial_at(&radial, order, top, r);
            }
            assert_about(mean, rank == top, 1e-12);
        }
    }
}

#define PIXELS 128

/* The two share only the structure function and the polynomials. Pixels blur the rim. */
static void a_mask_of_an_annulus_agrees_with_the_annulus(void **state)
{
    static float mask[PIXELS][PIXELS];
    aom_pupil annulus = {.diameter = 8, .obstruction = 0.3};
    for (int y = 0; y < PIXELS; y++)
        for (int x = 0; x < PIXELS; x++)
            mask[y][x] =
                (float)aom_pupil_transmission(&annulus, (x - 63.5) / 16, (y - 63.5) / 16, 1.0 / 16);
    aom_covariance exact = modes_of(*state, annulus, 25, 14, 0);
    aom_covariance c = modes_of(*state, (aom_pupil){8, 0, mask[0], PIXELS}, 25, 14, 0);
    for (size_t j = 2; j <= 15; j++) {
        for (size_t k = 2; k <= 15; k++) {
            assert_about(between(&c, j, k), between(&exact, j, k),
                         2e-3 * sqrt(between(&exact, j, j) * between(&exact, k, k)));
            double bar = entry_of(&c.error, j - 2, k - 2);
            assert_true(bar > 0 && bar < 1.01e-6 * between(&exact, 2, 2));
        }
    }
    aom_covariance_free(&exact);
    aom_covariance_free(&c);
}

static void a_slit_of_one_cell_has_no_tilt_across_it(void **state)
{
    static float mask[PIXELS][PIXELS];
    for (int x = 0; x < PIXELS; x++)
        mask[70][x] = 1;
    aom_compute *compute = computing_open(*state);
    aom_telescope telescope = telescope_round(4);
    telescope.pupil = (aom_pupil){2, 0, mask[0], PIXELS};
    telescope.sensor[0].illumination = 0.01;
    aom_error error;
    aom_covariance c;
    assert_int_equal(aom_covariance_compute(compute, &telescope, AOM_COVARIANCE_ZERNIKE,
                                            &(aom_covariance_options){.modes = 2}, &c, &error),
                     EDOM);
    assert_contains(error.message, "cannot tell 2 modes apart");
    assert_null(c.value.data);
    aom_compute_destroy(compute);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        on_both(a_disc_has_nolls_variances_and_residuals),
        on_both(every_entry_is_the_closed_form_within_its_error_bar),
        on_both(an_outer_scale_lowers_the_first_orders),
        cmocka_unit_test(annular_polynomials_are_orthonormal_up_to_the_last),
        on_both(a_mask_of_an_annulus_agrees_with_the_annulus),
        on_both(a_slit_of_one_cell_has_no_tilt_across_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
