/* K = inv(N) B inv(C). It is made as its transpose, whose columns are the rows of the result. */
#include <stdlib.h>

#include "base/memory.h"
#include "recon/optics/mmse.h"

/* Columns that come back to the host at once. */
#define BATCH 64
/* A slope that the others predict to within so many tolerances is lost in the integrals' errors. */
#define LEAST_PIVOT 10

/* Bt inv(N). `row` is scratch. */
static int fit(const aom_mmse *mmse, aom_algebra *algebra, aom_dense *fitted, double *row,
               aom_error *error)
{
    const aom_optics *optics = &mmse->optics;
    aom_aim aim = {.mmse = mmse};
    for (int t = 0; t < optics->telescope.science.targets; t++)
        aim.weight[t] = optics->telescope.science.target[t].weight;
    aom_dense factor, b;
    int code = aom_aim_factor_n(&aim, algebra, &factor, error);
    if (code != 0)
        return code;
    aom_dense inverse = aom_dense_create(algebra, factor.rows, factor.rows);
    for (size_t i = 0; i < factor.rows; i++)
        row[i] = 1;
    aom_dense_add_diagonal(algebra, inverse, row);
    aom_dense_solve(algebra, factor, inverse);
    aom_dense_free(algebra, &factor);

    aom_sweep sweep = {mmse->compute,  "projecting",           aom_aim_b, &aim, optics->actuators,
                       optics->slopes, aom_aim_scratch(optics)};
    code = aom_sweep_to_device(&sweep, algebra, &b, error);
    if (code != 0)
        return code;
    aom_algebra_stage(algebra, sweep.stage);
    *fitted = aom_dense_product(algebra, aom_dense_t(b), inverse);
    aom_dense_free(algebra, &b);
    aom_dense_free(algebra, &inverse);
    return 0;
}

/* Cholesky alone may pass a singular matrix, by the luck of its rounding. */
static bool factor_soundly(const aom_mmse *mmse, aom_algebra *algebra, aom_dense c, double *pivots)
{
    if (!aom_dense_cholesky(algebra, c))
        return false;
    aom_dense_get(algebra, pivots, aom_dense_diagonal(c));
    for (size_t i = 0; i < c.rows; i++) {
        const aom_site *slope = &mmse->optics.slope[i];
        double variance = aom_statistics_slopes(&mmse->statistics, slope, slope, false);
        if (!(pivots[i] * pivots[i] > LEAST_PIVOT * mmse->tolerance * variance))
            return false;
    }
    return true;
}

static int divide_by_c(const aom_mmse *mmse, aom_algebra *algebra, aom_dense fitted, double *row,
                       aom_error *error)
{
    aom_dense c;
    int code = aom_mmse_make_c(mmse, algebra, &c, error);
    if (code != 0)
        return code;
    aom_algebra_stage(algebra, "factoring");
    bool sound = factor_soundly(mmse, algebra, c, row);
    aom_algebra_stage(algebra, "solving");
    if (sound)
        aom_dense_solve(algebra, c, fitted);
    aom_dense_free(algebra, &c);
    code = aom_algebra_status(algebra, error);
    if (code == 0 && !sound)
        return aom_fail(error, EDOM,
                        "the slopes' covariance is singular at a tolerance of %g: some slopes "
                        "repeat others; give the sensors more noise, or lower the tolerance",
                        mmse->tolerance);
    return code;
}

static int pack(const aom_mmse *mmse, aom_algebra *algebra, aom_dense transpose, double *batch,
                float *matrix, aom_error *error)
{
    const aom_optics *optics = &mmse->optics;
    double unit = aom_mmse_unit(mmse);
    for (size_t first = 0; first < optics->actuators; first += BATCH) {
        size_t count = aom_min_size(BATCH, optics->actuators - first);
        aom_dense_get(algebra, batch, aom_dense_columns(transpose, first, count));
        for (size_t i = 0; i < count; i++) {
            float *row = matrix + optics->actuator[first + i].place * optics->geometry.slopes;
            for (size_t j = 0; j < optics->slopes; j++)
                row[optics->slope[j].place] = (float)(unit * batch[i * optics->slopes + j]);
        }
    }
    return aom_algebra_status(algebra, error);
}

int aom_mmse_matrix(aom_mmse *mmse, aom_array *matrix, aom_error *error)
{
    aom_algebra *algebra = NULL;
    aom_dense transpose = {0};
    double *scratch = calloc(BATCH * mmse->optics.slopes + mmse->optics.actuators, sizeof *scratch);
    int code = aom_mmse_create_packed(mmse, matrix, error);
    if (code == 0)
        code = scratch ? aom_algebra_open(mmse->compute, &algebra, error) : aom_fail_memory(error);
    if (code == 0)
        code = fit(mmse, algebra, &transpose, scratch, error);
    if (code == 0)
        code = divide_by_c(mmse, algebra, transpose, scratch, error);
    if (code == 0)
        code = pack(mmse, algebra, transpose, scratch, matrix->data, error);
    aom_algebra_close(algebra);
    free(scratch);
    if (code != 0)
        aom_array_free(matrix);
    return code;
}
