#include "support/inverting.h"

#include <math.h>
#include <string.h>

#include "array/convert.h"
#include "support/algebra.h"

static void *made[1024];
static size_t made_count;
static uint64_t seed = 1;

void table_free_all(void)
{
    while (made_count > 0)
        free(made[--made_count]);
    seed = 1;
}

table table_zeros(size_t rows, size_t columns)
{
    assert_true(made_count < COUNT(made));
    return (table){rows, columns, made[made_count++] = algebra_zeros(rows * columns)};
}

table table_random(size_t rows, size_t columns)
{
    table a = table_zeros(rows, columns);
    for (size_t i = 0; i < rows * columns; i++) {
        float value;
        random_fill(&seed, &value, 1);
        a.at[i] = value;
    }
    return a;
}

table table_cosines(size_t first, size_t rows, size_t columns)
{
    table a = table_zeros(rows, columns);
    for (size_t r = 0; r < rows; r++)
        for (size_t c = 0; c < columns; c++)
            CELL(a, r, c) = sqrt((first + r > 0 ? 2 : 1) / (double)columns) *
                            cos(M_PI * (double)(first + r) * ((double)c + 0.5) / (double)columns);
    return a;
}

table table_diagonal(size_t order, double value)
{
    table a = table_zeros(order, order);
    for (size_t i = 0; i < order; i++)
        CELL(a, i, i) = value;
    return a;
}

table table_of(const aom_array *array)
{
    size_t count = aom_shape_count(&array->shape), rows = array->shape.length[0];
    table a = table_zeros(rows, count / rows);
    aom_convert_to_double(a.at, array->data, array->type, count);
    return a;
}

table table_rows(table whole, size_t first, size_t count)
{
    return (table){count, whole.columns, &CELL(whole, first, 0)};
}

table table_turned(table a)
{
    table b = table_zeros(a.columns, a.rows);
    for (size_t r = 0; r < a.rows; r++)
        for (size_t c = 0; c < a.columns; c++)
            CELL(b, c, r) = CELL(a, r, c);
    return b;
}

table table_times(table a, table b)
{
    assert_int_equal(a.columns, b.rows);
    table c = table_zeros(a.rows, b.columns);
    for (size_t r = 0; r < a.rows; r++)
        algebra_add_up(b.at, b.rows, b.columns, &CELL(a, r, 0), &CELL(c, r, 0));
    return c;
}

table table_plus(table a, double factor, table b)
{
    assert_true(a.rows == b.rows && a.columns == b.columns);
    table c = table_zeros(a.rows, a.columns);
    for (size_t i = 0; i < a.rows * a.columns; i++)
        c.at[i] = a.at[i] + factor * b.at[i];
    return c;
}

table table_above(table a, table b)
{
    assert_int_equal(a.columns, b.columns);
    table c = table_zeros(a.rows + b.rows, a.columns);
    memcpy(c.at, a.at, a.rows * a.columns * sizeof *a.at);
    memcpy(&CELL(c, a.rows, 0), b.at, b.rows * b.columns * sizeof *b.at);
    return c;
}

table table_beside(table a, table b)
{
    return table_turned(table_above(table_turned(a), table_turned(b)));
}

table table_inverse(table response)
{
    table inverse = table_zeros(response.rows, response.columns);
    algebra_invert(response.at, response.rows, response.columns, 1e-6, inverse.at);
    return inverse;
}

table table_damped_inverse(table response, table root)
{
    table whole = table_inverse(table_beside(response, root));
    return table_turned(table_rows(table_turned(whole), 0, response.columns));
}

double table_largest_eigenvalue(table response)
{
    table normal = table_times(response, table_turned(response)), power = normal;
    for (int i = 0; i < 16; i++) {
        double size = algebra_norm(power.at, power.rows * power.rows);
        power = table_times(power, table_times(table_diagonal(power.rows, 1 / size / size), power));
    }
    size_t count = power.rows * power.rows;
    return algebra_dot(power.at, normal.at, count) / algebra_norm(power.at, count);
}

aom_operand table_operand(table a)
{
    return (aom_operand){{AOM_FLOAT64, {2, {a.rows, a.columns}}, a.at}, AOM_INPUTS_FIRST, NULL};
}

void check_tables(table found, table truth, double tolerance, int line)
{
    if (found.rows != truth.rows || found.columns != truth.columns)
        fail_because("line %d: %zu x %zu, not %zu x %zu", line, found.rows, found.columns,
                     truth.rows, truth.columns);
    double distance = algebra_distance(found.at, truth.at, truth.rows * truth.columns);
    if (!(distance <= tolerance))
        fail_because("line %d: off by %g, which is over %g", line, distance, tolerance);
}

int inverting_setup(void **state)
{
    const inverting_case *kind = *state;
    inverting *self = *state = calloc(1, sizeof *self);
    if (!self)
        return -1;
    self->computing.devices = kind->devices;
    self->options.method = kind->method;
    self->problem = (aom_invert_problem){.mirrors = self->mirrors, .mirror_count = 1};
    return 0;
}

int inverting_teardown(void **state)
{
    inverting *self = *state;
    aom_inversion_free(&self->result);
    free(self);
    table_free_all();
    return 0;
}

int inverting_try(inverting *self)
{
    aom_inversion_free(&self->result);
    aom_compute *compute = computing_open_with(&self->computing);
    int code = aom_invert(compute, &self->problem, &self->options, &self->result, &self->error);
    aom_compute_destroy(compute);
    return code;
}

table inverting_run(inverting *self)
{
    if (inverting_try(self) != 0)
        fail_because("%s", self->error.message);
    assert_int_equal(self->result.matrix.type, AOM_FLOAT32);
    return table_of(&self->result.matrix);
}

void check_refused(inverting *self, int code, const char *part, const char *file, int line)
{
    int found = inverting_try(self);
    if (found != code)
        fail_because("%s:%d: code %d, not %d: %s", file, line, found, code,
                     found != 0 ? self->error.message : "");
    check_contains(self->error.message, part, file, line);
    assert_null(self->result.matrix.data);
    assert_null(self->result.dead);
}
