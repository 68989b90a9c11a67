/* The minimum-variance matrix at work on simulated turbulence, beside its own prediction and beside
 * least squares. */
#include <math.h>

#include <aomatmul/mmse.h>

#include "support/algebra.h"
#include "support/computing.h"
#include "support/observer.h"
#include "support/telescopes.h"

#define DRAWS 64
#define MAX_SLOPES 512
#define MAX_COMMANDS 128
#define MAX_TARGETS 3

enum {
    PUPILS_ACROSS = SCREEN_POINTS / VIEW_STEPS,
    PUPILS = PUPILS_ACROSS * PUPILS_ACROSS
};

/* Least squares gets its best chance: from all modes but the unseen ones, to under half of them. */
static const double cuts[] = {0.01, 0.1, 0.25, 0.5};
#define RIVALS COUNT(cuts)

/* A mean for each draw. Pupils on one screen are not independent, but draws are. */
typedef struct sample {
    double of[DRAWS];
} sample;

static double mean_of(const sample *values)
{
    double sum = 0;
    for (int draw = 0; draw < DRAWS; draw++)
        sum += values->of[draw];
    return sum / DRAWS;
}

static double error_of(const sample *values)
{
    double mean = mean_of(values), squares = 0;
    for (int draw = 0; draw < DRAWS; draw++)
        squares += pow(values->of[draw] - mean, 2);
    return sqrt(squares / DRAWS / (DRAWS - 1));
}

static void screens_have_the_statistics_of_von_karman(void **state)
{
    (void)state;
    aom_telescope telescope = telescope_round(8);
    observer eye;
    observer_open(&eye, &telescope);
    screens *air = screens_create(&telescope.atmosphere, 1);
    sample structure = {0}, slope = {0};
    double radians = 2 * M_PI / telescope.atmosphere.wavelength, slopes[MAX_SLOPES];
    for (int draw = 0; draw < DRAWS; draw++) {
        screens_draw(air);
        for (int pupil = 0; pupil < PUPILS; pupil++) {
            view seen = observer_look(&eye, air, pupil % PUPILS_ACROSS * VIEW_STEPS,
                                      pupil / PUPILS_ACROSS * VIEW_STEPS, (aom_direction){0});
            for (int i = 0; i < VIEW_POINTS; i++) /* 16 steps are a metre */
                structure.of[draw] += (pow(radians * (seen.path[i][16] - seen.path[i][0]), 2) +
                                       pow(radians * (seen.path[48][i] - seen.path[32][i]), 2)) /
                                      (2 * VIEW_POINTS * PUPILS);
            size_t count = observer_sense(&eye, 0, &seen, slopes);
            slope.of[draw] += pow(radians * AOM_ARCSECOND * algebra_norm(slopes, count), 2) /
                              (double)count / PUPILS;
        }
    }
    assert_about(mean_of(&structure) / 80.845131, 1, 0.05);
    assert_about(mean_of(&slope) / 108.38718, 1, 0.03);
    screens_destroy(air);
    observer_close(&eye);
}

typedef struct contender {
    double *matrix; /* (commands, slopes) */
    aom_budget predicted[MAX_TARGETS];
    sample left[MAX_TARGETS];
} contender;

static void predict(aom_mmse *mmse, const aom_geometry *geometry, contender *self)
{
    aom_error error;
    size_t count = geometry->commands * geometry->slopes;
    float *narrow = malloc(count * sizeof *narrow);
    assert_non_null(narrow);
    for (size_t i = 0; i < count; i++)
        narrow[i] = (float)self->matrix[i];
    aom_matrix_view matrix = {narrow, geometry->commands, geometry->slopes, geometry->slopes, 1};
    assert_ok(aom_mmse_budget(mmse, &matrix, self->predicted, &error));
    free(narrow);
}

/* Frees the array, which is (commands, slopes). */
static double *widen(aom_array *array, const aom_geometry *geometry)
{
    size_t count = geometry->commands * geometry->slopes;
    assert_int_equal(aom_shape_count(&array->shape), count);
    double *wide = algebra_zeros(count);
    for (size_t i = 0; i < count; i++)
        wide[i] = ((const float *)array->data)[i];
    aom_array_free(array);
    return wide;
}

static double *poke_actuators(const observer *eye)
{
    double *response = algebra_zeros(eye->geometry.commands * eye->geometry.slopes), *at = response;
    for (size_t actuator = 0; actuator < eye->geometry.commands; actuator++)
        for (int sensor = 0; sensor < eye->telescope.sensors; sensor++) {
            double commands[MAX_COMMANDS] = {0};
            commands[actuator] = 1;
            view seen = {0};
            observer_add_mirror(eye, commands, eye->telescope.sensor[sensor].star, &seen);
            at += observer_sense(eye, sensor, &seen, at);
        }
    return response;
}

/* The minimum-variance matrix comes first, and then those of least squares. */
static void enter(const char *devices, const aom_telescope *telescope, observer *eye,
                  contender *field)
{
    aom_error error;
    aom_compute *compute = computing_open(devices);
    observer_open(eye, telescope);
    const aom_geometry *geometry = &eye->geometry;
    assert_true(geometry->slopes <= MAX_SLOPES && geometry->commands <= MAX_COMMANDS);
    aom_mmse *mmse = NULL;
    aom_array array;
    assert_ok(aom_mmse_create(compute, telescope, NULL, &mmse, &error));
    assert_ok(aom_mmse_matrix(mmse, &array, &error));
    field[0].matrix = widen(&array, geometry);

    size_t count = geometry->commands * geometry->slopes;
    assert_ok(aom_mmse_response(mmse, &array, &error));
    double *response = poke_actuators(eye), *modelled = widen(&array, geometry);
    assert_about(algebra_distance(modelled, response, count), 0, 0.02);
    for (size_t i = 0; i < RIVALS; i++) {
        field[1 + i].matrix = algebra_zeros(count);
        algebra_invert(response, geometry->commands, geometry->slopes, cuts[i],
                       field[1 + i].matrix);
    }
    for (size_t i = 0; i <= RIVALS; i++)
        predict(mmse, geometry, &field[i]);
    free(response);
    free(modelled);
    aom_mmse_destroy(mmse);
    aom_compute_destroy(compute);
}

/* Every contender gets the same turbulence and the same noise. */
static void observe(const observer *eye, const screens *air, int pupil, uint64_t *seed, int draw,
                    contender *field)
{
    const aom_telescope *telescope = &eye->telescope;
    int x = pupil % PUPILS_ACROSS * VIEW_STEPS, y = pupil / PUPILS_ACROSS * VIEW_STEPS;
    double slopes[MAX_SLOPES], commands[1 + RIVALS][MAX_COMMANDS], *at = slopes;
    for (int i = 0; i < telescope->sensors; i++) {
        view seen = observer_look(eye, air, x, y, telescope->sensor[i].star);
        for (size_t count = observer_sense(eye, i, &seen, at); count > 0; count--)
            *at++ +=
                telescope->sensor[i].noise / telescope->vectors.slope_unit * random_normal(seed);
    }
    for (size_t i = 0; i <= RIVALS; i++) {
        algebra_analyse(field[i].matrix, eye->geometry.commands, eye->geometry.slopes, slopes,
                        commands[i]);
        for (size_t actuator = 0; actuator < eye->geometry.commands; actuator++)
            commands[i][actuator] *= -1;
    }
    for (int target = 0; target < telescope->science.targets; target++) {
        aom_direction star = telescope->science.target[target].direction;
        view turbulence = observer_look(eye, air, x, y, star);
        for (size_t i = 0; i <= RIVALS; i++) {
            view corrected = turbulence;
            observer_add_mirror(eye, commands[i], star, &corrected);
            field[i].left[target].of[draw] += observer_variance(eye, &corrected) / PUPILS;
        }
    }
}

static void assert_predicted(const aom_science *science, const contender *self)
{
    for (int target = 0; target < science->targets; target++) {
        double predicted = self->predicted[target].total;
        assert_about(error_of(&self->left[target]) / predicted, 0, 0.025);
        assert_about(mean_of(&self->left[target]) / predicted, 1, 0.1);
    }
}

/* By the measure that the matrix minimises, and by more than chance explains. */
static void assert_better(const aom_science *science, const contender *self, const contender *rival)
{
    sample gain = {0};
    for (int target = 0; target < science->targets; target++)
        for (int draw = 0; draw < DRAWS; draw++)
            gain.of[draw] += science->target[target].weight *
                             (rival->left[target].of[draw] - self->left[target].of[draw]);
    if (!(mean_of(&gain) > 5 * error_of(&gain)))
        fail_because("least squares leaves only %g +- %g more", mean_of(&gain), error_of(&gain));
}

static void compete(const char *devices, const aom_telescope *telescope, uint64_t seed)
{
    observer eye;
    contender field[1 + RIVALS] = {0};
    enter(devices, telescope, &eye, field);
    screens *air = screens_create(&telescope->atmosphere, seed);
    uint64_t noise = ~seed;
    for (int draw = 0; draw < DRAWS; draw++) {
        screens_draw(air);
        for (int pupil = 0; pupil < PUPILS; pupil++)
            observe(&eye, air, pupil, &noise, draw, field);
    }

    for (int target = 0; target < telescope->science.targets; target++) {
        double best = INFINITY;
        for (size_t i = 1; i <= RIVALS; i++)
            best = fmin(best, mean_of(&field[i].left[target]));
        print_message("target %d: predicted %.4f, left %.4f +- %.4f, least squares %.4f\n", target,
                      field[0].predicted[target].total, mean_of(&field[0].left[target]),
                      error_of(&field[0].left[target]), best);
    }
    for (size_t i = 0; i <= RIVALS; i++) {
        assert_predicted(&telescope->science, &field[i]);
        if (i > 0)
            assert_better(&telescope->science, &field[0], &field[i]);
        free(field[i].matrix);
    }
    screens_destroy(air);
    observer_close(&eye);
}

static void one_bright_star(void **state)
{
    aom_telescope telescope = telescope_round(8);
    telescope.pupil.obstruction = 0.25;
    telescope.sensor[0].noise = 0.02;
    compete(*state, &telescope, 2);
}

static void one_faint_star_in_other_units(void **state)
{
    aom_telescope telescope = telescope_round(8);
    telescope.sensor[0].noise = 0.2;
    telescope.mirror.influence = AOM_INFLUENCE_BILINEAR;
    telescope.atmosphere.r0 = 0.2;
    telescope.atmosphere.wavelength = 650e-9;
    telescope.atmosphere.outer_scale = 12;
    telescope.science.wavelength = 2.2e-6;
    telescope.vectors.slope_unit = -0.8;
    telescope.vectors.command_unit = 2e-6;
    compete(*state, &telescope, 3);
}

static aom_direction towards(int x, int y)
{
    return (aom_direction){x * VIEW_ANGLE, y * VIEW_ANGLE};
}

/* Without symmetry, so that a wrong sign or a swap of axes shows. */
static void tomography(void **state)
{
    aom_telescope telescope = telescope_round(8);
    telescope.pupil.obstruction = 0.25;
    telescope.sensors = 3;
    const aom_direction stars[] = {towards(2, 0), towards(-1, 2), towards(-1, -1)};
    for (int i = 0; i < telescope.sensors; i++) {
        telescope.sensor[i].subapertures = 8;
        telescope.sensor[i].star = stars[i];
        telescope.sensor[i].noise = 0.05;
    }
    telescope.mirror.height = 1500;
    telescope.atmosphere.layers = 3;
    telescope.atmosphere.layer[0] = (aom_layer){0, 0.5};
    telescope.atmosphere.layer[1] = (aom_layer){3000, 0.3};
    telescope.atmosphere.layer[2] = (aom_layer){9000, 0.2};
    telescope.science.targets = 3;
    telescope.science.target[0] = (aom_target){towards(1, 0), 3};
    telescope.science.target[1] = (aom_target){towards(0, 1), 1};
    telescope.science.target[2] = (aom_target){towards(0, -2), 0};
    compete(*state, &telescope, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(screens_have_the_statistics_of_von_karman),
        computing_test(one_bright_star, "cpu"),
        computing_test(one_faint_star_in_other_units, "cpu"),
        computing_test(tomography, "cpu"),
        computing_test(one_bright_star, "cuda:0"),
        computing_test(tomography, "cuda:0"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
