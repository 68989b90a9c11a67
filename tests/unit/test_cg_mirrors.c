/* The conjugate gradient on a 32 x 32 Shack-Hartmann sensor with a tweeter, a woofer and a tip-tilt
 * mirror, against Cholesky and the iterations and errors that are known for such a system. */
#include <math.h>
#include <string.h>

#include "support/algebra.h"
#include "support/equations.h"

enum {
    SUBAPERTURES = 812,
    SLOPES = 2 * SUBAPERTURES,
    ACTUATORS = 877 + 97 + 2,
};

#define COUPLING 0.3

/* In subapertures. */
typedef struct place {
    double x, y;
} place;

/* The points of a square grid that lie within `radius` pitches of its centre. */
static size_t lay_out(int across, double radius, double pitch, place *places)
{
    size_t count = 0;
    for (int row = 0; row < across; row++) {
        for (int column = 0; column < across; column++) {
            place at = {column - (across - 1) / 2.0, row - (across - 1) / 2.0};
            if (hypot(at.x, at.y) <= radius)
                places[count++] = (place){at.x * pitch, at.y * pitch};
        }
    }
    return count;
}

static double influence(double x, double y, double pitch)
{
    return pow(COUPLING, (x * x + y * y) / (pitch * pitch));
}

/* Slopes are differences between a subaperture's corners. Returns the number of actuators. */
static size_t respond(int across, double radius, double pitch, double *response)
{
    place lenses[SUBAPERTURES] = {0}, actuators[ACTUATORS] = {0};
    assert_int_equal(lay_out(32, 16, 1, lenses), SUBAPERTURES);
    size_t count = lay_out(across, radius, pitch, actuators);
    for (size_t a = 0; a < count; a++, response += SLOPES) {
        for (size_t s = 0; s < SUBAPERTURES; s++) {
            double x = lenses[s].x - actuators[a].x, y = lenses[s].y - actuators[a].y;
            double rising = influence(x + 0.5, y + 0.5, pitch) - influence(x - 0.5, y - 0.5, pitch);
            double falling =
                influence(x + 0.5, y - 0.5, pitch) - influence(x - 0.5, y + 0.5, pitch);
            response[s] = (rising + falling) / 2;
            response[SUBAPERTURES + s] = (rising - falling) / 2;
        }
    }
    return count;
}

/* Rt R, and the right-hand side of one slope. */
static equations normal_equations(void)
{
    equations e = equations_create(ACTUATORS, 1);
    double *response = algebra_zeros((size_t)ACTUATORS * SLOPES);
    size_t count = respond(33, 16.75, 1, response);
    count += respond(11, 5.5, 4, response + count * SLOPES);
    assert_int_equal(count + 2, ACTUATORS);
    for (size_t s = 0; s < SLOPES; s++)
        response[(count + s / SUBAPERTURES) * SLOPES + s] = 1;
    for (size_t i = 0; i < ACTUATORS; i++) {
        algebra_analyse(response, i + 1, SLOPES, response + i * SLOPES, e.a + i * ACTUATORS);
        for (size_t j = 0; j < i; j++)
            e.a[j * ACTUATORS + i] = e.a[i * ACTUATORS + j];
        e.b[i] = response[i * SLOPES + SUBAPERTURES / 2];
    }
    free(response);
    return e;
}

/* By the power method. */
static double largest_eigenvalue(const equations *e)
{
    double vector[ACTUATORS], product[ACTUATORS], value = 0;
    memcpy(vector, e->b, sizeof vector);
    for (int round = 0; round < 20; round++) {
        algebra_analyse(e->a, ACTUATORS, ACTUATORS, vector, product);
        value = algebra_norm(product, ACTUATORS);
        for (size_t i = 0; i < ACTUATORS; i++)
            vector[i] = product[i] / value;
    }
    return value;
}

/* The known figures do not say what the influence functions were. Those set the smallest
 * eigenvalues, so the last count is only a bound. */
static void iterations_and_errors_follow_lambda(void **state)
{
    static const struct {
        double lambda, iterations, error;
        bool bound;
    } known[] = {{1e-2, 12, 7e-10, false},
                 {1e-4, 91, 4e-9, false},
                 {1e-6, 445, 7e-9, false},
                 {1e-8, 2090, 9e-8, true}};
    aom_compute *compute = equations_open(state);
    equations e = normal_equations();
    double largest = largest_eigenvalue(&e), lambda = 0;
    for (size_t k = 0; k < COUNT(known); k++) {
        for (size_t i = 0; i < ACTUATORS; i++)
            e.a[i * ACTUATORS + i] += (known[k].lambda - lambda) * largest;
        lambda = known[k].lambda;
        double *truth = equations_truth(&e);
        aom_cg_report report = equations_solve(compute, equations_pose(&e, state),
                                               (aom_cg_options){.most_iterations = 3000});
        assert_at_most((double)report.iterations, 1.3 * known[k].iterations);
        if (!known[k].bound)
            assert_at_most(0.7 * known[k].iterations, (double)report.iterations);
        assert_at_most(equations_error(&e, truth), 10 * known[k].error);
        free(truth);
    }
    equations_free(&e);
    aom_compute_destroy(compute);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        equations_tests_of(iterations_and_errors_follow_lambda, DENSE),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
