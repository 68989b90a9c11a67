/* The spectrum, the regularisation, and the three methods. */
#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "recon/invert/job.h"

/* Normal equations of a worse condition have fewer than five digits right. */
#define WORST_CONDITION 1e11
/* Squared singular values over this share of the largest are found well enough in At A. */
#define WELL_FOUND 1e-8

static double *singular_values(const aom_invert_job *job)
{
    return job->result->singular_values.data;
}

static bool has_prior(const aom_invert_job *job)
{
    for (size_t i = 0; i < job->part_count; i++)
        if (job->parts[i].given->prior.array.data)
            return true;
    return false;
}

/* Whether P is the first mirror's lambda alone, and so the same in any orthonormal coordinates. */
static bool is_uniform(const aom_invert_job *job)
{
    for (size_t i = 1; i < job->part_count; i++)
        if (job->parts[i].given->lambda != job->parts->given->lambda)
            return false;
    return !has_prior(job);
}

static bool is_regularised(const aom_invert_job *job)
{
    return !is_uniform(job) || job->parts->given->lambda > 0;
}

static double tikhonov(const aom_invert_job *job, const aom_invert_part *part)
{
    return part->given->lambda * singular_values(job)[0] * singular_values(job)[0];
}

static size_t count_over(const aom_invert_job *job, double share)
{
    size_t count = 0;
    while (count < job->a.columns && singular_values(job)[count] > share * singular_values(job)[0])
        count++;
    return count;
}

/* Destroys At A, or replaces it by its vectors. */
static int find_spectrum(aom_invert_job *job, aom_dense gram, bool vectors, aom_error *error)
{
    double *values = singular_values(job), size = 0;
    aom_algebra_stage(job->algebra, "finding singular values");
    aom_dense_eigen(job->algebra, gram, values, vectors);
    for (size_t i = 0; i < gram.columns; i++)
        values[i] = i < job->a.rows ? sqrt(fmax(values[i], 0)) : 0;
    int code = aom_algebra_status(job->algebra, error);
    for (size_t i = 0; i < job->part_count; i++)
        size = fmax(size,
                    job->parts[i].strength * (job->parts[i].poked_modes ? 1 : job->parts[i].reach));
    if (code == 0 && !(values[0] > AOM_INVERT_RANK_THRESHOLD * size))
        return aom_fail(error, EDOM, "the sensor sees none of the modes that are left to control");
    return code;
}

static void add_prior(aom_invert_job *job, const aom_invert_part *part, aom_dense block)
{
    const aom_array *prior = &part->given->prior.array;
    size_t order = aom_invert_freedom(part), count = aom_shape_count(&prior->shape);
    if (count > order) {
        aom_patterns rows = aom_patterns_plain(prior, order);
        aom_invert_upload(job, block, &rows, &part->unknowns, &part->unknowns);
    } else if (count > 0) {
        aom_patterns diagonal = aom_patterns_plain(prior, count);
        diagonal.element_step = count > 1;
        aom_patterns_gather(&diagonal, 0, &part->unknowns, job->values);
        aom_dense_add_diagonal(job->algebra, block, job->values);
    }
}

/* matrix = zt matrix z, unless there is no z. */
static void turn(aom_invert_job *job, aom_dense *matrix, aom_dense z)
{
    if (z.rows == 0)
        return;
    aom_invert_replace(job, matrix, aom_dense_product(job->algebra, *matrix, z));
    aom_invert_replace(job, matrix, aom_dense_product(job->algebra, aom_dense_t(z), *matrix));
}

/* normal += P, in the coordinates, or along `vectors` if there are any. */
static void regularise(aom_invert_job *job, aom_dense normal, aom_dense vectors)
{
    if (is_uniform(job)) {
        aom_invert_shift(job, normal, tikhonov(job, job->parts));
        return;
    }
    aom_dense p = aom_dense_create(job->algebra, job->unknowns, job->unknowns);
    for (const aom_invert_part *part = job->parts; part < job->parts + job->part_count; part++) {
        size_t first = part->first_unknown, count = part->unknowns.count;
        aom_dense block = aom_dense_part(p, first, first, count, count);
        if (part->given->prior.array.data)
            add_prior(job, part, block);
        aom_invert_shift(job, block, tikhonov(job, part));
    }
    turn(job, &p, job->subspace);
    turn(job, &p, vectors);
    aom_dense_add(job->algebra, normal, 1, p);
    aom_dense_free(job->algebra, &p);
}

static int singular(const aom_invert_job *job, aom_error *error)
{
    char state[96];
    size_t order = job->a.columns, rank = job->result->rank;
    if (rank < order)
        snprintf(state, sizeof state, "the response has rank %zu for %zu unknowns", rank, order);
    else
        snprintf(state, sizeof state, "the response's condition number is %.3g",
                 singular_values(job)[0] / singular_values(job)[order - 1]);
    return aom_fail(error, EDOM,
                    "the problem is singular%s: %s, once dead actuators are left out. Keep fewer "
                    "singular values with --modes K or --threshold T, or regularise%s with "
                    "--lambda L, such as 1e-4",
                    is_regularised(job) ? " even as it is regularised" : "", state,
                    is_regularised(job) ? " more" : "");
}

/* Of the first `kept` singular values squared, plus P, which together are `normal`. */
static int check_condition(aom_invert_job *job, aom_dense normal, double worst, aom_error *error)
{
    size_t kept = job->result->kept;
    const double *values = singular_values(job);
    double largest = values[0] * values[0] + tikhonov(job, job->parts);
    double least = values[kept - 1] * values[kept - 1] + tikhonov(job, job->parts);
    if (!is_uniform(job)) {
        aom_dense copy = aom_dense_clone(job->algebra, normal);
        aom_dense_eigen(job->algebra, copy, job->values, false);
        aom_dense_free(job->algebra, &copy);
        largest = job->values[0];
        least = job->values[kept - 1];
    }
    int code = aom_algebra_status(job->algebra, error);
    if (code != 0)
        return code;
    if (has_prior(job) && least < -largest / WORST_CONDITION)
        return aom_fail(error, EDOM, "the prior is no inverse covariance: it is not positive");
    if (!(least * worst > largest))
        return singular(job, error);
    job->result->regularised_condition = sqrt(largest / least);
    return 0;
}

/* Replaces a matrix by its inverse. */
static int invert(aom_invert_job *job, aom_dense *normal, aom_error *error)
{
    aom_algebra_stage(job->algebra, "factorising");
    bool positive = aom_dense_cholesky(job->algebra, *normal);
    aom_dense inverse = aom_dense_create(job->algebra, normal->rows, normal->rows);
    aom_invert_shift(job, inverse, 1);
    if (positive)
        aom_dense_solve(job->algebra, *normal, inverse);
    aom_invert_replace(job, normal, inverse);
    int code = aom_algebra_status(job->algebra, error);
    return code != 0 || positive ? code : singular(job, error);
}

static int solve_normal_equations(aom_invert_job *job, aom_dense normal, bool vectors,
                                  aom_error *error)
{
    job->vectors = aom_dense_clone(job->algebra, normal);
    int code = find_spectrum(job, job->vectors, vectors, error);
    if (code != 0)
        return code;
    if (!vectors)
        aom_dense_free(job->algebra, &job->vectors);
    job->result->rank = count_over(job, AOM_INVERT_RANK_THRESHOLD);
    job->result->kept = normal.columns;
    regularise(job, normal, (aom_dense){0});
    code = check_condition(job, normal, WORST_CONDITION, error);
    if (code != 0)
        return code;
    if (job->options.method == AOM_INVERT_CG)
        return aom_invert_iterate(job, normal, error);
    job->left = job->a;
    job->map = normal;
    return invert(job, &job->map, error);
}

static size_t count_kept(const aom_invert_job *job)
{
    if (job->options.modes > 0)
        return aom_min_size(job->options.modes, job->a.columns);
    if (job->options.threshold > 0)
        return count_over(job, job->options.threshold);
    return is_regularised(job) ? job->a.columns : count_over(job, AOM_INVERT_RANK_THRESHOLD);
}

static bool is_well_found(const aom_invert_job *job)
{
    size_t kept = count_kept(job);
    double threshold = job->options.threshold;
    double least = singular_values(job)[kept - 1] / singular_values(job)[0];
    if (threshold > 0 && threshold * threshold < WELL_FOUND && kept < job->a.columns)
        return false;
    bool damped = kept == job->a.columns && is_uniform(job);
    return least * least + (damped ? job->parts->given->lambda : 0) >= WELL_FOUND;
}

/* Several times slower than the eigenvectors of At A, and good to twice as many digits. */
static int decompose_directly(aom_invert_job *job, aom_error *error)
{
    aom_dense a = job->a;
    aom_algebra_stage(job->algebra, "decomposing");
    aom_dense tall =
        aom_dense_create(job->algebra, a.rows > a.columns ? a.rows : a.columns, a.columns);
    aom_dense_add(job->algebra, aom_dense_part(tall, 0, 0, a.rows, a.columns), 1, a);
    aom_dense_svd(job->algebra, tall, singular_values(job), job->vectors);
    aom_dense_free(job->algebra, &tall);
    return aom_algebra_status(job->algebra, error);
}

/* map = V inverse(S S + Vt P V) Vt, over the vectors that are kept. */
static int solve_by_svd(aom_invert_job *job, aom_dense gram, aom_error *error)
{
    aom_algebra *algebra = job->algebra;
    job->vectors = gram;
    int code = find_spectrum(job, gram, true, error);
    if (code == 0 && !is_well_found(job))
        code = decompose_directly(job, error);
    if (code != 0)
        return code;
    double threshold = job->options.threshold > 0 ? job->options.threshold : 1;
    size_t rank = job->result->rank = count_over(job, fmin(threshold, AOM_INVERT_RANK_THRESHOLD));
    size_t kept = job->result->kept = count_kept(job);
    if (job->options.modes > rank)
        return aom_fail(error, EDOM, "%zu modes were asked for, but the response has rank %zu",
                        job->options.modes, rank);
    aom_dense v = aom_dense_columns(job->vectors, 0, kept), normal = {0}, scaled;
    for (size_t i = 0; i < kept; i++)
        job->values[i] = singular_values(job)[i] * singular_values(job)[i];
    if (is_uniform(job)) {
        for (size_t i = 0; i < kept; i++)
            job->values[i] = 1 / (job->values[i] + tikhonov(job, job->parts));
        scaled = aom_dense_clone(algebra, v);
        aom_dense_scale_columns(algebra, scaled, job->values);
        code = check_condition(job, normal, WORST_CONDITION * WORST_CONDITION, error);
    } else {
        normal = aom_dense_create(algebra, kept, kept);
        aom_dense_add_diagonal(algebra, normal, job->values);
        regularise(job, normal, v);
        code = check_condition(job, normal, 100 * WORST_CONDITION, error);
        if (code == 0)
            code = invert(job, &normal, error);
        scaled = aom_dense_product(algebra, v, normal);
        aom_dense_free(algebra, &normal);
    }
    job->left = job->a;
    job->map = aom_dense_product(algebra, scaled, aom_dense_t(v));
    aom_dense_free(algebra, &scaled);
    return code;
}

int aom_invert_solve(aom_invert_job *job, aom_error *error)
{
    size_t order = job->a.columns;
    aom_inversion *result = job->result;
    int code =
        aom_array_create(AOM_FLOAT64, &(aom_shape){1, {order}}, &result->singular_values, error);
    if (code != 0)
        return code;
    aom_algebra_stage(job->algebra, "forming the normal equations");
    aom_dense gram = aom_dense_create(job->algebra, order, order);
    aom_dense_gram(job->algebra, gram, 1, aom_dense_t(job->a));
    code = job->options.method == AOM_INVERT_SVD
               ? solve_by_svd(job, gram, error)
               : solve_normal_equations(job, gram, job->options.pair && !job->has_basis, error);
    if (code == 0)
        result->condition = singular_values(job)[0] /
                            singular_values(job)[aom_min_size(result->kept, result->rank) - 1];
    return code;
}
