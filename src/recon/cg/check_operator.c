#include "recon/cg/check.h"

#include "base/memory.h"

/* Relative to the two diagonal entries: far above the rounding of any sum that formed A. */
#define ASYMMETRY 1e-10
/* Rows between reports of progress. A dense matrix's tiles of that side fit a cache. */
#define BAND 64

typedef struct matrix {
    const aom_cg_operator *a;
    const double *weights, *diagonal;
} matrix;

static int check_rows(const aom_cg_operator *a, aom_error *error)
{
    if (a->starts[0] != 0)
        return aom_fail(error, EINVAL, "A's first row starts at %zu, not at 0", a->starts[0]);
    for (size_t i = 0; i < a->order; i++)
        if (a->starts[i + 1] < a->starts[i])
            return aom_fail(error, EINVAL, "A's row %zu ends before it starts", i);
    for (size_t i = 0; i < a->order; i++) {
        for (size_t k = a->starts[i]; k < a->starts[i + 1]; k++) {
            if (a->columns[k] >= a->order)
                return aom_fail(error, EINVAL, "A's row %zu names column %u, and the last is %zu",
                                i, a->columns[k], a->order - 1);
            if (k > a->starts[i] && a->columns[k] <= a->columns[k - 1])
                return aom_fail(error, EINVAL,
                                "the columns of A's row %zu do not rise: %u follows %u", i,
                                a->columns[k], a->columns[k - 1]);
        }
    }
    return 0;
}

static double entry(const aom_cg_operator *a, size_t i, size_t j)
{
    if (a->form == AOM_CG_DENSE)
        return a->values[i * a->stride + j];
    size_t low = a->starts[i], high = a->starts[i + 1];
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (a->columns[middle] == j)
            return a->values[middle];
        if (a->columns[middle] < j)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

static int check_finite(size_t i, size_t j, double value, aom_error *error)
{
    return isfinite(value) ? 0 : aom_fail(error, EINVAL, "A[%zu][%zu] is %g", i, j, value);
}

static int check_diagonal(const aom_cg_operator *a, double *diagonal, aom_error *error)
{
    for (size_t i = 0; i < a->order; i++) {
        diagonal[i] = a->form == AOM_CG_MATRIX_FREE ? a->diagonal[i] : entry(a, i, i);
        int code = check_finite(i, i, diagonal[i], error);
        if (code != 0)
            return code;
        if (diagonal[i] <= 0)
            return aom_fail(error, EDOM, "A is not positive definite: A[%zu][%zu] is %g", i, i,
                            diagonal[i]);
    }
    return 0;
}

static int check_pair(const matrix *m, size_t i, size_t j, double value, aom_error *error)
{
    double mirrored = entry(m->a, j, i);
    double wi = m->weights ? m->weights[i] : 1, wj = m->weights ? m->weights[j] : 1;
    double gap = fabs(wi * value - wj * mirrored);
    if (gap == 0 || gap <= ASYMMETRY * sqrt(wi * m->diagonal[i]) * sqrt(wj * m->diagonal[j]))
        return 0;
    int code = check_finite(i, j, value, error);
    if (code == 0)
        code = check_finite(j, i, mirrored, error);
    if (code != 0)
        return code;
    return aom_fail(error, EINVAL,
                    "A is not symmetric%s: A[%zu][%zu] is %.12g, and A[%zu][%zu] is %.12g",
                    m->weights ? " under the weights" : "", i, j, value, j, i, mirrored);
}

static int check_band(const matrix *m, size_t first, size_t end, aom_error *error)
{
    const aom_cg_operator *a = m->a;
    int code = 0;
    if (a->form == AOM_CG_SPARSE) {
        for (size_t i = first; i < end; i++)
            for (size_t k = a->starts[i]; code == 0 && k < a->starts[i + 1]; k++)
                code = check_pair(m, i, a->columns[k], a->values[k], error);
        return code;
    }
    for (size_t tile = 0; tile < end; tile += BAND)
        for (size_t i = first; i < end; i++)
            for (size_t j = tile; code == 0 && j < aom_min_size(tile + BAND, i); j++)
                code = check_pair(m, i, j, entry(a, i, j), error);
    return code;
}

int aom_cg_check_operator(aom_compute *compute, const aom_cg_operator *a, const double *weights,
                          double *diagonal, aom_error *error)
{
    if (a->form == AOM_CG_MATRIX_FREE)
        return a->diagonal ? check_diagonal(a, diagonal, error) : 0;
    int code = a->form == AOM_CG_SPARSE ? check_rows(a, error) : 0;
    if (code == 0)
        code = check_diagonal(a, diagonal, error);
    matrix m = {a, weights, diagonal};
    for (size_t first = 0, end; code == 0 && first < a->order; first = end) {
        end = aom_min_size(first + BAND, a->order);
        code = check_band(&m, first, end, error);
        if (code == 0)
            code = aom_compute_report(compute, "checking the operator", end, a->order, error);
    }
    return code;
}
