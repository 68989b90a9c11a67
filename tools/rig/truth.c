#include "rig/truth.h"

#include <math.h>

/* Separate sums, which the compiler may keep in vectors. */
enum {
    LANES = 8
};

double rig_dot(const float *a, const float *b, size_t count)
{
    double lanes[LANES] = {0}, sum = 0;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] += (double)a[i + lane] * b[i + lane];
    for (; i < count; i++)
        sum += (double)a[i] * b[i];
    for (size_t lane = 0; lane < LANES; lane++)
        sum += lanes[lane];
    return sum;
}

void rig_product(const aom_matrix_view *matrix, const float *frame, const float *reference,
                 double *truth)
{
    for (size_t r = 0; r < matrix->rows; r++) {
        const float *row = matrix->data + r * matrix->row_stride;
        double sum = 0;
        for (size_t c = 0; c < matrix->columns; c++)
            sum += row[c * matrix->column_stride] *
                   ((double)frame[c] - (reference ? reference[c] : 0));
        truth[r] = sum;
    }
}

double rig_relative_error(const float *command, const double *truth, size_t count)
{
    double distance = 0, size = 0;
    for (size_t i = 0; i < count; i++) {
        distance += (command[i] - truth[i]) * (command[i] - truth[i]);
        size += truth[i] * truth[i];
    }
    if (distance == 0)
        return 0;
    return isfinite(distance) && size > 0 ? sqrt(distance / size) : INFINITY;
}
