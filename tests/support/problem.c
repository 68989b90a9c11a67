#include "support/problem.h"

#include <math.h>

#include "array/half.h"
#include "base/error.h"
#include "support/testing.h"

#define TOLERANCE 1e-5

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        abort();
    return memory;
}

static void poison(float *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = NAN;
}

static aom_matrix_view lay_out(problem_shape shape, problem_storage storage)
{
    switch (storage) {
    case PROBLEM_BY_COLUMNS:
        return (aom_matrix_view){NULL, shape.rows, shape.columns, 1, shape.rows};
    case PROBLEM_PADDED_ROWS:
        return (aom_matrix_view){NULL, shape.rows, shape.columns, shape.columns + 3, 1};
    case PROBLEM_SCATTERED:
        return (aom_matrix_view){NULL, shape.rows, shape.columns, 2, 2 * shape.rows + 1};
    default:
        return (aom_matrix_view){NULL, shape.rows, shape.columns, shape.columns, 1};
    }
}

problem problem_create(problem_shape shape, problem_storage storage, uint64_t seed)
{
    problem self = {.view = lay_out(shape, storage), .seed = seed};
    /* Not one more, so that AddressSanitizer sees a read past the last weight. */
    size_t count =
        (shape.rows - 1) * self.view.row_stride + (shape.columns - 1) * self.view.column_stride + 1;
    self.view.data = self.values = allocate(count, sizeof *self.values);
    self.x = allocate(shape.columns, sizeof *self.x);
    self.y = allocate(shape.rows, sizeof *self.y);
    self.expected = allocate(shape.rows, sizeof *self.expected);
    poison(self.values, count);
    for (size_t r = 0; r < shape.rows; r++)
        for (size_t c = 0; c < shape.columns; c++)
            random_fill(&self.seed, problem_weight(&self, r, c), 1);
    return self;
}

void problem_free(problem *self)
{
    free(self->values);
    free(self->x);
    free(self->y);
    free(self->expected);
}

float *problem_weight(const problem *self, size_t row, size_t column)
{
    return self->values + row * self->view.row_stride + column * self->view.column_stride;
}

static void round_row(problem *self, size_t row)
{
    float largest = 0;
    for (size_t c = 0; c < self->view.columns; c++)
        largest = fmaxf(largest, fabsf(*problem_weight(self, row, c)));
    double scale = largest > 0 ? ldexp(1, ilogbf(largest) - 14) : 1;
    for (size_t c = 0; c < self->view.columns; c++) {
        float *weight = problem_weight(self, row, c);
        *weight = (float)(aom_half_to_float(aom_half_from_double(*weight / scale)) * scale);
    }
}

int problem_prepare(problem *self, aom_multiplier *multiplier, aom_precision precision,
                    aom_matrix **matrix, aom_error *error)
{
    int code = aom_multiplier_prepare_as(multiplier, &self->view, precision, matrix, error);
    for (size_t r = 0; precision == AOM_PRECISION_F16 && r < self->view.rows; r++)
        round_row(self, r);
    return code;
}

/* False if the terms happen to cancel, as those of a single row often do: no float32 sum could
 * then meet a relative tolerance. */
static bool work_out(problem *self)
{
    double terms = 0, sums = 0;
    for (size_t r = 0; r < self->view.rows; r++) {
        double sum = 0;
        for (size_t c = 0; c < self->view.columns; c++) {
            double term = (double)*problem_weight(self, r, c) * self->x[c];
            sum += term;
            terms += term * term;
        }
        self->expected[r] = sum;
        sums += sum * sum;
    }
    return sums >= terms / 2;
}

void problem_next(problem *self)
{
    do
        random_fill(&self->seed, self->x, self->view.columns);
    while (!work_out(self));
    poison(self->y, self->view.rows);
}

int problem_check(const problem *self, aom_error *error)
{
    double difference = 0, norm = 0;
    for (size_t r = 0; r < self->view.rows; r++) {
        difference += (self->y[r] - self->expected[r]) * (self->y[r] - self->expected[r]);
        norm += self->expected[r] * self->expected[r];
    }
    double distance = sqrt(difference / norm);
    if (distance < TOLERANCE)
        return 0;
    return aom_fail(error, ERANGE, "%zu x %zu with strides %zu and %zu is %g from float64",
                    self->view.rows, self->view.columns, self->view.row_stride,
                    self->view.column_stride, distance);
}

int problem_run(problem *self, aom_multiplier *multiplier, const aom_matrix *matrix,
                aom_error *error)
{
    problem_next(self);
    int code = aom_multiplier_apply(multiplier, matrix, self->x, self->y, error);
    return code != 0 ? code : problem_check(self, error);
}
