/* The reconstructor, the response and the budget, against their formulas written out in full. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include <aomatmul/mmse.h>

#include "support/computing.h"
#include "support/telescopes.h"

typedef struct outcome {
    aom_array matrix, response;
    aom_budget budgets[2];
} outcome;

static int build(aom_compute *compute, const aom_telescope *telescope, double regularisation,
                 outcome *made, aom_error *error)
{
    *made = (outcome){0};
    aom_mmse *mmse = NULL;
    aom_matrix_view view;
    aom_mmse_options options = {.regularisation = regularisation};
    int code = aom_mmse_create(compute, telescope, &options, &mmse, error);
    if (code == 0)
        code = aom_mmse_matrix(mmse, &made->matrix, error);
    if (code == 0)
        code = aom_mmse_response(mmse, &made->response, error);
    if (code == 0)
        code = aom_array_as_matrix(&made->matrix, AOM_OUTPUTS_FIRST, &view, error);
    if (code == 0)
        code = aom_mmse_budget(mmse, &view, made->budgets, error);
    aom_mmse_destroy(mmse);
    return code;
}

static outcome built(aom_compute *compute, const aom_telescope *telescope, double regularisation)
{
    aom_error error;
    outcome made;
    assert_ok(build(compute, telescope, regularisation, &made, &error));
    return made;
}

static void discard(outcome *made)
{
    aom_array_free(&made->matrix);
    aom_array_free(&made->response);
}

static void a_square_of_sixteen_leaves_its_known_error(void **state)
{
    aom_compute *compute = computing_open(*state);
    aom_telescope telescope = telescope_square(4);
    telescope.mirror.influence = AOM_INFLUENCE_BILINEAR;
    telescope.science.wavelength = 500e-9;
    telescope.sensor[0].noise = 500e-9 / (2 * M_PI) / AOM_ARCSECOND;
    outcome made = built(compute, &telescope, 1e-9);
    assert_about(made.budgets[0].uncorrected, 57.13484, 5e-6);
    assert_about(made.budgets[0].fitting, 0, 1e-10);
    assert_about(made.budgets[0].estimation, 1.647410, 5e-7);
    assert_about(made.budgets[0].strehl, exp(-1.647410), 1e-7);
    discard(&made);
    aom_compute_destroy(compute);
}

typedef struct matrix {
    size_t rows, columns;
    double at[MAX_SPOTS][MAX_SPOTS];
} matrix;

/* They last until the test ends. */
static matrix *fresh(size_t rows, size_t columns)
{
    static matrix pool[128];
    static size_t next;
    matrix *made = &pool[next++ % COUNT(pool)];
    memset(made, 0, sizeof *made);
    made->rows = rows;
    made->columns = columns;
    return made;
}

#define each_entry(m)                                                                              \
    for (size_t i = 0; i < (m)->rows; i++)                                                         \
        for (size_t j = 0; j < (m)->columns; j++)

static matrix *turn(const matrix *a)
{
    matrix *made = fresh(a->columns, a->rows);
    each_entry(made) made->at[i][j] = a->at[j][i];
    return made;
}

static matrix *times(const matrix *a, const matrix *b)
{
    matrix *made = fresh(a->rows, b->columns);
    each_entry(made) for (size_t k = 0; k < a->columns; k++) made->at[i][j] +=
        a->at[i][k] * b->at[k][j];
    return made;
}

static void add(matrix *to, double factor, const matrix *a)
{
    each_entry(to) to->at[i][j] += factor * a->at[i][j];
}

/* Gauss and Jordan, without pivoting, which a positive definite matrix does not need. */
static matrix *inverse(const matrix *a)
{
    matrix *m = turn(a);
    for (size_t k = 0; k < m->rows; k++) {
        double pivot = m->at[k][k];
        each_entry(m) m->at[i][j] -= i != k && j != k ? m->at[i][k] * m->at[k][j] / pivot : 0;
        for (size_t i = 0; i < m->rows; i++) {
            m->at[i][k] /= -pivot;
            m->at[k][i] /= pivot;
        }
        m->at[k][k] = 1 / pivot;
    }
    return m;
}

static matrix *covariance(aom_compute *compute, const aom_telescope *telescope,
                          aom_covariance_kind kind, int target)
{
    aom_covariance c =
        telescope_covariance(compute, telescope, kind, (aom_covariance_options){.target = target});
    matrix *made = fresh(c.value.shape.length[0], c.value.shape.length[1]);
    each_entry(made) made->at[i][j] = entry_of(&c.value, i, j);
    aom_covariance_free(&c);
    return made;
}

static double influence(const aom_mirror *mirror, const spot *actuator, const double *at,
                        aom_direction star)
{
    double u =
        (at[0] + mirror->height * AOM_ARCSECOND * star.x - actuator->at[0]) / actuator->pitch;
    double v =
        (at[1] + mirror->height * AOM_ARCSECOND * star.y - actuator->at[1]) / actuator->pitch;
    if (mirror->influence == AOM_INFLUENCE_GAUSSIAN)
        return pow(mirror->coupling, u * u + v * v);
    return fmax(0, 1 - fabs(u)) * fmax(0, 1 - fabs(v));
}

/* One target's phase points. */
typedef struct view {
    matrix *flat; /* the influences, without piston */
    matrix *mean; /* their piston, as a row */
    matrix *dual; /* their weighted transpose */
    matrix *with_slopes;
} view;

static view view_of(aom_compute *compute, const aom_telescope *telescope,
                    const telescope_spots *spots, int target)
{
    view made = {fresh(spots->points, spots->actuators), fresh(1, spots->actuators), NULL,
                 covariance(compute, telescope, AOM_COVARIANCE_PHASE_SLOPES, target)};
    each_entry(made.flat)
    {
        made.flat->at[i][j] = influence(&telescope->mirror, &spots->actuator[j], spots->point[i].at,
                                        telescope->science.target[target].direction);
        made.mean->at[0][j] += spots->point[i].light * made.flat->at[i][j];
    }
    each_entry(made.flat) made.flat->at[i][j] -= made.mean->at[0][j];
    made.dual = turn(made.flat);
    each_entry(made.dual) made.dual->at[i][j] *= spots->point[j].light;
    return made;
}

/* The mean over the pupil of the diagonal of a b. */
static double mean_of(const telescope_spots *spots, const matrix *a, const matrix *b)
{
    double sum = 0;
    each_entry(a) sum += spots->point[i].light * a->at[i][j] * b->at[j][i];
    return sum;
}

static matrix *priced(const matrix *products, const matrix *mean, double price)
{
    matrix *normal = times(turn(mean), mean);
    add(normal, 1, products);
    for (size_t i = 0; i < normal->rows; i++)
        normal->at[i][i] += price;
    return inverse(normal);
}

typedef struct formulas {
    telescope_spots spots;
    matrix *slopes, *noise, *phase, *k;
    view views[2];
    double price;
} formulas;

static void write_out(formulas *f, aom_compute *compute, const aom_telescope *telescope)
{
    f->spots = telescope_list(telescope);
    f->slopes = covariance(compute, telescope, AOM_COVARIANCE_SLOPES, 0);
    f->phase = covariance(compute, telescope, AOM_COVARIANCE_PHASE, 0);
    f->noise = fresh(f->spots.slopes, f->spots.slopes);
    for (size_t i = 0; i < f->spots.slopes; i++)
        f->noise->at[i][i] = pow(telescope->sensor[f->spots.slope[i].sensor].noise * AOM_ARCSECOND *
                                     2 * M_PI / 500e-9,
                                 2);
    add(f->slopes, 1, f->noise);

    size_t count = f->spots.actuators;
    matrix *products = fresh(count, count), *mean = fresh(1, count), *squares = fresh(1, count);
    matrix *told = fresh(count, f->spots.slopes);
    for (int t = 0; t < 2; t++) {
        view v = f->views[t] = view_of(compute, telescope, &f->spots, t);
        double weight = telescope->science.target[t].weight / 4;
        add(products, weight, times(v.dual, v.flat));
        add(told, weight, times(v.dual, v.with_slopes));
        add(mean, weight, v.mean);
        each_entry(squares) squares->at[i][j] += weight * pow(v.mean->at[i][j], 2);
    }
    f->price = 0;
    for (size_t i = 0; i < count; i++)
        f->price = fmax(f->price, 1e-4 * (products->at[i][i] + squares->at[0][i]));
    f->k = times(times(priced(products, mean, f->price), told), inverse(f->slopes));
}

static void assert_budget(const formulas *f, const view *v, aom_budget found)
{
    double scale = pow(0.5 / 1.65, 2), variance = 0;
    for (size_t i = 0; i < f->spots.points; i++)
        variance += f->spots.point[i].light * f->phase->at[i][i];
    matrix *shape = times(v->flat, f->k);
    double total = variance - 2 * mean_of(&f->spots, shape, turn(v->with_slopes)) +
                   mean_of(&f->spots, times(shape, f->slopes), turn(shape));
    matrix *left =
        times(v->flat, times(priced(times(v->dual, v->flat), v->mean, f->price), v->dual));
    for (size_t i = 0; i < left->rows; i++)
        left->at[i][i] -= 1;
    double fitting = mean_of(&f->spots, times(left, f->phase), turn(left));
    double noise = mean_of(&f->spots, times(shape, f->noise), turn(shape));
    assert_about(found.uncorrected, scale * variance, 1e-10);
    assert_about(found.fitting, scale * fitting, 1e-10);
    assert_about(found.total, scale * total, 1e-6);
    assert_about(found.estimation, scale * (total - fitting), 1e-6);
    assert_about(found.noise, scale * noise, 1e-7);
}

static void tomography_follows_the_formulas(void **state)
{
    aom_compute *compute = computing_open(*state);
    aom_telescope telescope = telescope_wide();
    static formulas f;
    write_out(&f, compute, &telescope);
    outcome made = built(compute, &telescope, 0);
    each_entry(f.k)
        assert_about(entry_of(&made.matrix, i, j), f.k->at[i][j] * AOM_ARCSECOND / 1e-6, 1e-6);
    for (int t = 0; t < 2; t++)
        assert_budget(&f, &f.views[t], made.budgets[t]);
    discard(&made);
    aom_compute_destroy(compute);
}

#define STEPS 200

static double measured_slope(const aom_telescope *telescope, const spot *actuator,
                             const spot *slope)
{
    double sum = 0, at[2];
    for (int i = 0; i < STEPS; i++) {
        at[!slope->axis] = slope->at[!slope->axis] + ((i + 0.5) / STEPS - 0.5) * slope->pitch;
        for (int side = -1; side <= 1; side += 2) {
            at[slope->axis] = slope->at[slope->axis] + side * slope->pitch / 2;
            sum += side * influence(&telescope->mirror, actuator, at,
                                    telescope->sensor[slope->sensor].star);
        }
    }
    return sum / STEPS / slope->pitch;
}

static void the_response_is_the_slope_of_each_influence(void **state)
{
    aom_compute *compute = computing_open(*state);
    aom_telescope telescope = telescope_wide();
    telescope.atmosphere.layer[1].height = 0;
    telescope.vectors.slope_unit = -0.4;
    telescope.vectors.command_unit = 2e-6;
    telescope_spots spots = telescope_list(&telescope);
    for (int kind = AOM_INFLUENCE_GAUSSIAN; kind <= AOM_INFLUENCE_BILINEAR; kind++) {
        telescope.mirror.influence = kind;
        outcome made = built(compute, &telescope, 0);
        for (size_t i = 0; i < spots.actuators; i++)
            for (size_t j = 0; j < spots.slopes; j++)
                assert_about(entry_of(&made.response, i, j),
                             measured_slope(&telescope, &spots.actuator[i], &spots.slope[j]) *
                                 2e-6 / AOM_ARCSECOND / -0.4,
                             1e-4);
        discard(&made);
    }
    aom_compute_destroy(compute);
}

/* The daemon's POLC takes K R a for the command a that is on the mirror. */
static void the_matrix_undoes_the_response_in_any_units_and_packing(void **state)
{
    aom_compute *compute = computing_open(*state);
    aom_telescope telescope = telescope_round(8);
    telescope.mirror.influence = AOM_INFLUENCE_BILINEAR;
    outcome plain = built(compute, &telescope, 0);
    telescope.vectors = (aom_vectors){AOM_PACK_GRID, AOM_PACK_GRID, true, 0.3, -2e-6};
    outcome made = built(compute, &telescope, 0);
    assert_about(made.budgets[0].total, plain.budgets[0].total, 1e-7);
    double slopes[128] = {0};
    for (size_t i = 0; i < 81; i++)
        for (size_t j = 0; j < 128; j++)
            slopes[j] += entry_of(&made.response, i, j) * ((double)(i % 9) - 4);
    const size_t central = 27;
    assert_about(slopes[2 * central], -2e-6 / 0.5 / AOM_ARCSECOND / 0.3, 1e-5);
    assert_about(slopes[2 * central + 1], 0, 1e-5);
    for (size_t x = 0; x < 9; x++) {
        double command = 0;
        for (size_t j = 0; j < 128; j++)
            command += entry_of(&made.matrix, 36 + x, j) * slopes[j];
        assert_about(command, (double)x - 4, 0.1);
        assert_about(entry_of(&made.matrix, 0, 50 + x), 0, 0);
        assert_about(entry_of(&made.matrix, 36 + x, 0), 0, 0);
    }
    discard(&plain);
    discard(&made);
    aom_compute_destroy(compute);
}

static void any_other_matrix_leaves_more_and_a_bad_one_is_refused(void **state)
{
    aom_compute *compute = computing_open(*state);
    aom_telescope telescope = telescope_round(4);
    outcome made = built(compute, &telescope, 1e-9);
    aom_error error;
    aom_mmse *mmse;
    assert_ok(aom_mmse_create(compute, &telescope, NULL, &mmse, &error));
    float other[24][21];
    aom_matrix_view turned = {other[0], 21, 24, 1, 21};
    aom_budget budget;
    static const float gains[] = {0, 0.98F, 1.02F};
    for (size_t g = 0; g < COUNT(gains); g++) {
        for (size_t i = 0; i < 21; i++)
            for (size_t j = 0; j < 24; j++)
                other[j][i] = gains[g] * (float)entry_of(&made.matrix, i, j);
        assert_ok(aom_mmse_budget(mmse, &turned, &budget, &error));
        double gained = budget.uncorrected - made.budgets[0].total;
        assert_about(budget.total - made.budgets[0].total, pow(1 - gains[g], 2) * gained,
                     1e-6 * gained);
    }
    other[5][3] = NAN;
    assert_int_equal(aom_mmse_budget(mmse, &turned, &budget, &error), EINVAL);
    assert_contains(error.message, "NaN at [3, 5]");
    turned.rows = 20;
    assert_int_equal(aom_mmse_budget(mmse, &turned, &budget, &error), EINVAL);
    assert_contains(error.message, "20 x 24, but the telescope has 21 commands");
    aom_mmse_destroy(mmse);
    discard(&made);
    aom_compute_destroy(compute);
}

static void assert_refused(aom_compute *compute, const aom_telescope *telescope,
                           double regularisation, int code, const char *words)
{
    aom_error error;
    outcome made;
    assert_int_equal(build(compute, telescope, regularisation, &made, &error), code);
    assert_contains(error.message, words);
    assert_null(made.matrix.data);
}

static void noiseless_twins_are_singular_but_one_alone_is_not(void **state)
{
    aom_compute *compute = computing_open(*state);
    aom_telescope telescope = telescope_round(2);
    telescope.sensor[0].noise = 0;
    outcome made = built(compute, &telescope, 0);
    assert_about(made.budgets[0].noise, 0, 0);
    discard(&made);
    telescope.sensors = 2;
    telescope.sensor[1] = telescope.sensor[0];
    assert_refused(compute, &telescope, 0, EDOM, "more noise");
    telescope.sensor[1].noise = 1e-6;
    assert_refused(compute, &telescope, 0, EDOM, "more noise");
    aom_compute_destroy(compute);
}

static bool count_down(void *context, const char *stage, aom_progress progress)
{
    assert_true(stage[0] && progress.done >= 0 && progress.done <= progress.total);
    return --*(int *)context > 0;
}

static void impossible_jobs_are_refused_before_any_work(void **state)
{
    (void)state;
    int reports = 1000;
    aom_compute *compute = computing_open_with(
        &(aom_compute_options){.memory = 64 << 20, .progress = count_down, .context = &reports});
    aom_telescope telescope = telescope_round(40);
    assert_refused(compute, &telescope, 0, ENOMEM, "MiB of host memory");
    telescope = telescope_round(4);
    assert_refused(compute, &telescope, -1, EINVAL, "regularisation");
    assert_refused(compute, &telescope, NAN, EINVAL, "regularisation");
    telescope.mirror.height = 10000;
    telescope.science.target[0].direction.x = 600;
    assert_refused(compute, &telescope, 0, EINVAL, "miss the mirror");
    telescope.sensor[0].noise = NAN;
    assert_refused(compute, &telescope, 0, EINVAL, "sensor[0].noise");
    assert_int_equal(reports, 1000);
    aom_compute_destroy(compute);
}

static void it_can_be_stopped_at_every_report(void **state)
{
    int reports, code = ECANCELED, stops = 0;
    aom_compute *compute = computing_open_with(
        &(aom_compute_options){.devices = *state, .progress = count_down, .context = &reports});
    aom_telescope telescope = telescope_round(1);
    for (; code == ECANCELED; stops++) {
        aom_error error;
        outcome made;
        reports = stops + 1;
        code = build(compute, &telescope, 0, &made, &error);
        assert_true(code == ECANCELED ? reports == 0 : reports > 0);
        discard(&made);
    }
    assert_int_equal(code, 0);
    assert_true(stops > 15);
    aom_compute_destroy(compute);
}

static void threads_change_no_bit_of_the_statistics(void **state)
{
    (void)state;
    aom_telescope telescope = telescope_round(4);
    aom_covariance c[2];
    for (int i = 0; i < 2; i++) {
        aom_compute *compute = computing_open_with(&(aom_compute_options){.threads = 1 + 4 * i});
        c[i] = telescope_covariance(compute, &telescope, AOM_COVARIANCE_PHASE_SLOPES,
                                    (aom_covariance_options){0});
        aom_compute_destroy(compute);
    }
    assert_memory_equal(c[0].value.data, c[1].value.data,
                        aom_shape_count(&c[0].value.shape) * sizeof(double));
    aom_covariance_free(&c[0]);
    aom_covariance_free(&c[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        on_both(a_square_of_sixteen_leaves_its_known_error),
        on_both(tomography_follows_the_formulas),
        computing_test(the_response_is_the_slope_of_each_influence, "cpu"),
        on_both(the_matrix_undoes_the_response_in_any_units_and_packing),
        computing_test(any_other_matrix_leaves_more_and_a_bad_one_is_refused, "cpu"),
        on_both(noiseless_twins_are_singular_but_one_alone_is_not),
        cmocka_unit_test(impossible_jobs_are_refused_before_any_work),
        computing_test(it_can_be_stopped_at_every_report, "cpu"),
        cmocka_unit_test(threads_change_no_bit_of_the_statistics),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
