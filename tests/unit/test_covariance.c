/* Covariances of slopes and phase, against known values and against their definition. */
#include <errno.h>
#include <math.h>

#include "recon/optics/gauss.h"
#include "support/computing.h"
#include "support/telescopes.h"

#define USUAL ((aom_covariance_options){0})

/* Of a 2 x 2 sensor: the x slopes are 0 to 3, and the y slopes 4 to 7. */
static void assert_kolmogorov(const aom_covariance *c, double bars, double slack)
{
    static const struct {
        size_t row, column;
        double truth;
    } known[] = {{0, 0, 6.4050883}, {1, 0, 4.1947691}, {2, 0, 5.4489566}, {3, 4, -0.7146501},
                 {7, 7, 6.4050883}, {6, 4, 4.1947691}, {4, 5, 5.4489566}, {0, 7, -0.7146501},
                 {1, 6, 0.7146501}, {5, 2, 0.7146501}, {0, 4, 0},         {0, 5, 0}};
    for (size_t i = 0; i < COUNT(known); i++)
        assert_about(entry_of(&c->value, known[i].row, known[i].column), known[i].truth,
                     slack + bars * entry_of(&c->error, known[i].row, known[i].column));
}

static aom_telescope unit_telescope(void)
{
    aom_telescope telescope = telescope_round(2);
    telescope.pupil.diameter = 2;
    telescope.atmosphere.r0 = 1;
    telescope.atmosphere.outer_scale = INFINITY;
    return telescope;
}

static void kolmogorov_slopes_have_their_known_values_in_both_forms(void **state)
{
    aom_compute *compute = computing_open(*state);
    aom_telescope telescope = unit_telescope();
    aom_covariance c = telescope_covariance(compute, &telescope, AOM_COVARIANCE_SLOPES, USUAL);
    assert_kolmogorov(&c, 0, 5.1e-8);
    assert_about(entry_of(&c.value, 0, 0) / (4 * M_PI * M_PI), 0.162, 5e-4);
    assert_true(entry_of(&c.error, 0, 0) > 0 && entry_of(&c.error, 0, 0) < 6.5e-8);
    aom_covariance_free(&c);

    c = telescope_covariance(compute, &telescope, AOM_COVARIANCE_SLOPES,
                             (aom_covariance_options){.four_dimensional = true});
    assert_kolmogorov(&c, 4, 5.1e-8);
    assert_true(entry_of(&c.error, 0, 0) > 1e-6 && entry_of(&c.error, 0, 0) < 6.5e-4);
    aom_covariance_free(&c);
    aom_compute_destroy(compute);
}

static void von_karman_covariances_have_their_known_values(void **state)
{
    aom_compute *compute = computing_open(*state);
    aom_telescope telescope = telescope_round(2);
    telescope.sampling.points = 2;
    aom_covariance c = telescope_covariance(compute, &telescope, AOM_COVARIANCE_SLOPES, USUAL);
    assert_about(entry_of(&c.value, 0, 0), 108.38718, 5e-6);
    assert_about(entry_of(&c.value, 1, 0), 43.669247, 5e-7);
    assert_about(entry_of(&c.value, 3, 4), -20.672548, 5e-7);
    aom_covariance_free(&c);

    aom_covariance_options whole = {.keep_piston = true};
    c = telescope_covariance(compute, &telescope, AOM_COVARIANCE_PHASE_SLOPES, whole);
    assert_about(entry_of(&c.value, 0, 1), -42.344852, 5e-7);
    assert_about(entry_of(&c.value, 2, 4), 42.344852, 5e-7);
    aom_covariance_free(&c);

    telescope.pupil.diameter = 2;
    c = telescope_covariance(compute, &telescope, AOM_COVARIANCE_PHASE, whole);
    assert_about(2 * (entry_of(&c.value, 0, 0) - entry_of(&c.value, 0, 1)), 80.845131, 5e-7);
    assert_about(entry_of(&c.value, 3, 3), 0.0228955871 * 1.2 * M_PI * pow(25 / 0.15, 5.0 / 3),
                 2e-6);
    aom_covariance_free(&c);
    aom_compute_destroy(compute);
}

#define NODES 12

/* A weighted sum of the phase of one star, whose weights add up to 0. */
typedef struct probe {
    aom_direction star;
    size_t count;
    double at[MAX_SPOTS][2], weight[MAX_SPOTS];
} probe;

static probe probe_of_slope(const aom_telescope *telescope, const spot *slope, int nodes)
{
    aom_gauss rule = aom_gauss_rule(nodes);
    probe made = {.star = telescope->sensor[slope->sensor].star, .count = 2 * (size_t)nodes};
    for (size_t i = 0; i < made.count; i++) {
        double side = i % 2 ? 0.5 : -0.5;
        made.at[i][slope->axis] = slope->at[slope->axis] + side * slope->pitch;
        made.at[i][!slope->axis] =
            slope->at[!slope->axis] + (rule.node[i / 2] - 0.5) * slope->pitch;
        made.weight[i] = 2 * side * rule.weight[i / 2] / slope->pitch;
    }
    return made;
}

static probe probe_of_point(const telescope_spots *spots, size_t point, aom_direction star)
{
    probe made = {.star = star, .count = spots->points};
    for (size_t i = 0; i < made.count; i++) {
        made.at[i][0] = spots->point[i].at[0];
        made.at[i][1] = spots->point[i].at[1];
        made.weight[i] = (i == point) - spots->point[i].light;
    }
    return made;
}

static double by_definition(const aom_atmosphere *air, const probe *a, const probe *b)
{
    double sum = 0;
    for (const aom_layer *layer = air->layer; layer < air->layer + air->layers; layer++) {
        double x = layer->height * AOM_ARCSECOND * (a->star.x - b->star.x);
        double y = layer->height * AOM_ARCSECOND * (a->star.y - b->star.y);
        for (size_t i = 0; i < a->count; i++)
            for (size_t j = 0; j < b->count; j++)
                sum -= 0.5 * layer->fraction * a->weight[i] * b->weight[j] *
                       aom_structure_function(
                           hypot(a->at[i][0] - b->at[j][0] + x, a->at[i][1] - b->at[j][1] + y),
                           air->r0, air->outer_scale);
    }
    return sum;
}

/* The rule of the definition is coarse where edges meet, and a slope's variance is 108. */
static void tomographic_slopes_follow_the_definition(void **state)
{
    aom_compute *compute = computing_open(*state);
    aom_telescope telescope = telescope_wide();
    telescope_spots spots = telescope_list(&telescope);
    aom_covariance c = telescope_covariance(compute, &telescope, AOM_COVARIANCE_SLOPES, USUAL);
    assert_int_equal(c.value.shape.length[0], spots.slopes);
    for (size_t i = 0; i < spots.slopes; i++) {
        probe a = probe_of_slope(&telescope, &spots.slope[i], NODES);
        for (size_t j = 0; j <= i; j++) {
            probe b = probe_of_slope(&telescope, &spots.slope[j], NODES + 1);
            assert_about(entry_of(&c.value, i, j), by_definition(&telescope.atmosphere, &a, &b),
                         0.01);
            assert_about(entry_of(&c.value, j, i), entry_of(&c.value, i, j), 0);
            assert_about(entry_of(&c.error, i, j), 0, 1.1e-6);
        }
    }
    aom_covariance_free(&c);
    aom_compute_destroy(compute);
}

static void the_two_forms_agree_between_unlike_sensors(void **state)
{
    aom_compute *compute = computing_open(*state);
    aom_telescope telescope = telescope_wide();
    telescope.sensor[0].subapertures = 2;
    telescope.sensor[1].subapertures = 1;
    aom_covariance edges = telescope_covariance(compute, &telescope, AOM_COVARIANCE_SLOPES, USUAL);
    aom_covariance areas = telescope_covariance(compute, &telescope, AOM_COVARIANCE_SLOPES,
                                                (aom_covariance_options){.four_dimensional = true});
    for (size_t i = 0; i < 10; i++)
        for (size_t j = 0; j < 10; j++)
            assert_about(entry_of(&areas.value, i, j), entry_of(&edges.value, i, j),
                         5 * entry_of(&areas.error, i, j));
    aom_covariance_free(&edges);
    aom_covariance_free(&areas);
    aom_compute_destroy(compute);
}

static void the_phase_of_a_target_follows_the_definition(void **state)
{
    aom_compute *compute = computing_open(*state);
    aom_telescope telescope = telescope_wide();
    telescope.sampling.points = 5;
    telescope_spots spots = telescope_list(&telescope);
    aom_covariance c = telescope_covariance(compute, &telescope, AOM_COVARIANCE_PHASE_SLOPES,
                                            (aom_covariance_options){.target = 1});
    aom_covariance phase = telescope_covariance(compute, &telescope, AOM_COVARIANCE_PHASE, USUAL);
    aom_direction star = telescope.science.target[1].direction;
    for (size_t i = 0; i < spots.points; i++) {
        probe a = probe_of_point(&spots, i, star);
        for (size_t j = i % 3; j < spots.slopes; j += 3) {
            probe b = probe_of_slope(&telescope, &spots.slope[j], 2 * NODES);
            assert_about(entry_of(&c.value, i, j), by_definition(&telescope.atmosphere, &a, &b),
                         1e-3);
            assert_about(entry_of(&c.error, i, j), 0, 1.1e-6);
        }
        for (size_t j = i % 3; j < spots.points; j += 3) {
            probe b = probe_of_point(&spots, j, star);
            assert_about(entry_of(&phase.value, i, j), by_definition(&telescope.atmosphere, &a, &b),
                         1e-10);
        }
    }
    aom_covariance_free(&c);
    aom_covariance_free(&phase);
    aom_compute_destroy(compute);
}

static void error_bars_cover_the_distance_to_a_finer_result(void **state)
{
    aom_compute *compute = computing_open(*state);
    aom_telescope telescope = telescope_round(3);
    for (int kind = AOM_COVARIANCE_SLOPES; kind <= AOM_COVARIANCE_PHASE_SLOPES; kind++) {
        aom_covariance c = telescope_covariance(compute, &telescope, kind, USUAL);
        aom_covariance finer = telescope_covariance(
            compute, &telescope, kind, (aom_covariance_options){.tolerance = 1e-11, .seed = 5});
        assert_true(finer.effort.evaluations > c.effort.evaluations);
        for (size_t i = 0; i < c.value.shape.length[0]; i++)
            for (size_t j = 0; j < c.value.shape.length[1]; j++)
                assert_about(entry_of(&c.value, i, j), entry_of(&finer.value, i, j),
                             5 * (entry_of(&c.error, i, j) + entry_of(&finer.error, i, j)) + 1e-11);
        aom_covariance_free(&c);
        aom_covariance_free(&finer);
    }
    aom_compute_destroy(compute);
}

static size_t integrals_for(aom_compute *compute, const aom_telescope *telescope,
                            aom_covariance_kind kind)
{
    aom_covariance c = telescope_covariance(compute, telescope, kind, USUAL);
    size_t integrals = c.effort.integrals;
    aom_covariance_free(&c);
    return integrals;
}

static void each_distinct_separation_is_integrated_once(void **state)
{
    aom_compute *compute = computing_open(*state);
    aom_telescope telescope = telescope_square(4);
    /* Parallel slopes have 4 x 4, and crossed ones the unordered pairs of 1, 2 and 3. */
    assert_int_equal(integrals_for(compute, &telescope, AOM_COVARIANCE_SLOPES), 16 + 6);
    assert_int_equal(integrals_for(compute, &telescope, AOM_COVARIANCE_PHASE_SLOPES), 16);

    /* In a layer that shifts a second sensor by one pitch, only the separations of 4 are new. */
    telescope.sensors = telescope.atmosphere.layers = 2;
    telescope.sensor[1] = telescope.sensor[0];
    telescope.sensor[1].star.x = 10;
    telescope.atmosphere.layer[0].fraction = 0.5;
    telescope.atmosphere.layer[1] = (aom_layer){0.05 / AOM_ARCSECOND, 0.5};
    assert_int_equal(integrals_for(compute, &telescope, AOM_COVARIANCE_SLOPES), 22 + 8 + 3);
    aom_compute_destroy(compute);
}

static void slopes_are_packed_as_the_description_says(void **state)
{
    aom_compute *compute = computing_open(*state);
    aom_telescope telescope = telescope_round(4);
    aom_covariance plain = telescope_covariance(compute, &telescope, AOM_COVARIANCE_SLOPES, USUAL);
    telescope.vectors.slopes = AOM_PACK_GRID;
    telescope.vectors.interleaved = true;
    aom_covariance grid = telescope_covariance(compute, &telescope, AOM_COVARIANCE_SLOPES, USUAL);
    static const size_t cells[] = {1, 2, 4, 5, 6, 7, 8, 9, 10, 11, 13, 14};
    for (size_t i = 0; i < 24; i++) {
        size_t row = 2 * cells[i % 12] + i / 12;
        for (size_t j = 0; j < 24; j++)
            assert_about(entry_of(&grid.value, row, 2 * cells[j % 12] + j / 12),
                         entry_of(&plain.value, i, j), 0);
        assert_about(entry_of(&grid.value, row, 31), 0, 0);
    }
    aom_covariance_free(&plain);
    aom_covariance_free(&grid);
    aom_compute_destroy(compute);
}

static void assert_refused(const aom_telescope *telescope, aom_covariance_kind kind,
                           aom_covariance_options options, int code, const char *words)
{
    aom_compute *compute =
        computing_open_with(&(aom_compute_options){.memory = code == ENOMEM ? 64 << 20 : 0});
    aom_error error;
    aom_covariance c;
    assert_int_equal(aom_covariance_compute(compute, telescope, kind, &options, &c, &error), code);
    assert_contains(error.message, words);
    assert_true(!c.value.data && !c.error.data);
    aom_compute_destroy(compute);
}

static void impossible_requests_are_refused(void **state)
{
    (void)state;
    aom_telescope telescope = unit_telescope();
    typedef aom_covariance_options asking;
    assert_refused(&telescope, 9, USUAL, EINVAL, "kind");
    assert_refused(&telescope, 0, (asking){.tolerance = NAN}, EINVAL, "tolerance");
    assert_refused(&telescope, 1, (asking){.target = 1}, EINVAL, "target");
    assert_refused(&telescope, 1, (asking){.four_dimensional = true}, EINVAL, "only slopes");
    assert_refused(&telescope, 2, (asking){.keep_piston = true}, EINVAL, "outer scale");
    assert_refused(&telescope, 3, (asking){.modes = 861}, EINVAL, "modes");
    telescope.atmosphere.r0 = NAN;
    assert_refused(&telescope, 0, USUAL, EINVAL, "atmosphere.r0");
    telescope = telescope_round(40);
    for (int kind = AOM_COVARIANCE_SLOPES; kind <= AOM_COVARIANCE_PHASE; kind++)
        assert_refused(&telescope, kind, USUAL, ENOMEM, "MiB");
}

static void a_tolerance_out_of_reach_is_an_error(void **state)
{
    (void)state;
    aom_telescope telescope = telescope_round(1);
    assert_refused(&telescope, AOM_COVARIANCE_SLOPES,
                   (aom_covariance_options){.tolerance = 1e-12, .four_dimensional = true}, ERANGE,
                   "the tolerance of 1e-12 is out of reach");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        on_both(kolmogorov_slopes_have_their_known_values_in_both_forms),
        on_both(von_karman_covariances_have_their_known_values),
        on_both(tomographic_slopes_follow_the_definition),
        computing_test(tomographic_slopes_follow_the_definition, "cpu,cuda:0"),
        on_both(the_two_forms_agree_between_unlike_sensors),
        on_both(the_phase_of_a_target_follows_the_definition),
        computing_test(error_bars_cover_the_distance_to_a_finer_result, "cpu"),
        computing_test(each_distinct_separation_is_integrated_once, "cpu"),
        computing_test(slopes_are_packed_as_the_description_says, "cpu"),
        cmocka_unit_test(impossible_requests_are_refused),
        cmocka_unit_test(a_tolerance_out_of_reach_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
