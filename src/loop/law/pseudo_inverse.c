/* For a tall A, pinv(A) = pinv(At A) At, in float64; a wide one is transposed first. */
#include "loop/law/pseudo_inverse.h"

#include <limits.h>
#include <stdlib.h>

#include "array/convert.h"
#include "base/error.h"
#include "engine/block.h"
#include "engine/cpu/lapack.h"

/* Of eigenvalues, which are the singular values squared. */
#define SMALLEST 1e-12
/* Above this estimate of 1 / condition, no eigenvalue can be near that. */
#define SAFELY_REGULAR 1e-9

/* To LAPACK, `a` is At, k by m; it is overwritten with pinv(A). */
typedef struct problem {
    aom_lapack call;
    int m, k;
    double *a, *gram;
} problem;

static void form_gram(const problem *p)
{
    p->call.syrk(CblasColMajor, CblasLower, CblasNoTrans, p->k, p->m, 1, p->a, p->k, 0, p->gram,
                 p->k);
}

/* Many times quicker than eigenvectors. False if the matrix is too near to singular for it. */
static bool solve_by_cholesky(const problem *p)
{
    double *work = calloc(4 * (size_t)p->k, sizeof *work), regularity = 0;
    if (!work)
        return false;
    int info = 0;
    form_gram(p);
    double norm = p->call.lansy("1", "L", &p->k, p->gram, &p->k, work, 1, 1);
    p->call.potrf("L", &p->k, p->gram, &p->k, &info, 1);
    if (info == 0)
        p->call.pocon("L", &p->k, p->gram, &p->k, &norm, &regularity, work,
                      (int *)(work + 3 * (size_t)p->k), &info, 1);
    free(work);
    if (info != 0 || regularity < SAFELY_REGULAR)
        return false;
    p->call.potrs("L", &p->k, &p->m, p->gram, &p->k, p->a, &p->k, &info, 1);
    return true;
}

static int find_eigenvectors(const problem *p, double *values, aom_error *error)
{
    size_t k = (size_t)p->k, reals = 1 + 6 * k + 2 * k * k, integers = 3 + 5 * k;
    if (reals > INT_MAX)
        return aom_fail(error, EFBIG, "%zu modes that depend on each other are too many", k);
    double *work = calloc(reals + integers, sizeof *work);
    if (!work)
        return aom_fail_memory(error);
    int info = 0;
    form_gram(p);
    p->call.syevd("V", "L", &p->k, p->gram, &p->k, values, work, &(int){(int)reals},
                  (int *)(work + reals), &(int){(int)integers}, &info, 1, 1);
    free(work);
    return info == 0 ? 0 : aom_fail(error, EDOM, "LAPACK's dsyevd failed with code %d", info);
}

static int solve_by_eigenvectors(const problem *p, aom_error *error)
{
    size_t k = (size_t)p->k, m = (size_t)p->m;
    double *values = calloc(k + k * m, sizeof *values);
    int code = values ? find_eigenvectors(p, values, error) : aom_fail_memory(error);
    if (code == 0) {
        double *turned = values + k, least = SMALLEST * values[k - 1];
        p->call.gemm(CblasColMajor, CblasTrans, CblasNoTrans, p->k, p->m, p->k, 1, p->gram, p->k,
                     p->a, p->k, 0, turned, p->k);
        for (size_t column = 0; column < m; column++)
            for (size_t i = 0; i < k; i++)
                turned[column * k + i] *= values[i] > least ? 1 / values[i] : 0;
        p->call.gemm(CblasColMajor, CblasNoTrans, CblasNoTrans, p->k, p->m, p->k, 1, p->gram, p->k,
                     turned, p->k, 0, p->a, p->k);
    }
    free(values);
    return code;
}

static int invert_tall(const aom_matrix_view *tall, aom_array *result, aom_error *error)
{
    size_t m = tall->rows, k = tall->columns;
    if (k == 0 || m > INT_MAX)
        return aom_fail(error, EINVAL, "it is empty, or too large for LAPACK");
    problem p = {.m = (int)m, .k = (int)k};
    int code = aom_lapack_load(&p.call, error);
    if (code == 0)
        code = aom_array_create(AOM_FLOAT64, &(aom_shape){2, {m, k}}, result, error);
    if (code != 0)
        return code;
    p.a = result->data;
    for (size_t r = 0; r < m; r++)
        for (size_t c = 0; c < k; c++)
            p.a[r * k + c] = tall->data[r * tall->row_stride + c * tall->column_stride];
    p.gram = calloc(k * k, sizeof *p.gram);
    if (!p.gram)
        code = aom_fail_memory(error);
    else if (!solve_by_cholesky(&p))
        code = solve_by_eigenvectors(&p, error);
    free(p.gram);
    return code;
}

int aom_pseudo_inverse(const aom_matrix_view *matrix, aom_array *inverse, aom_matrix_view *view,
                       aom_error *error)
{
    bool wide = matrix->rows < matrix->columns;
    aom_matrix_view tall = wide ? aom_block_transposed(matrix) : *matrix;
    *inverse = (aom_array){0};
    int code = invert_tall(&tall, inverse, error);
    if (code == 0)
        code = aom_array_retype(inverse, AOM_FLOAT32, error);
    if (code != 0) {
        aom_array_free(inverse);
        return aom_fail_within(error, code, "cannot find its pseudo-inverse");
    }
    *view = (aom_matrix_view){inverse->data, tall.columns, tall.rows, 1, tall.columns};
    if (wide)
        *view = aom_block_transposed(view);
    return 0;
}
