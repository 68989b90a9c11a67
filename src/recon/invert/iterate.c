/* The normal equations by the conjugate gradient: a right-hand side for each slope. */
#include <stdlib.h>

#include <aomatmul/cg.h>

#include "base/hash.h"
#include "recon/invert/job.h"
#include "recon/party/transfer.h"

/* A matrix with a smaller share of its entries set is quicker in compressed rows. */
#define SPARSE 0.05

/* The earlier matrix as the solver has its own: slopes x coordinates, in units of the noise. */
static int fetch_start(aom_invert_job *job, double *x, aom_error *error)
{
    aom_algebra *algebra = job->algebra;
    aom_picks slopes = job->slopes;
    slopes.factors = x;
    for (size_t i = 0; i < slopes.count; i++)
        slopes.factors[i] = 1 / job->slopes.factors[i];
    aom_dense start = aom_dense_create(algebra, slopes.count, job->unknowns);
    for (const aom_invert_part *part = job->parts; part < job->parts + job->part_count; part++) {
        aom_patterns rows = job->start;
        rows.first += part->first_actuator * rows.pattern_step;
        aom_dense own = aom_dense_columns(start, part->first_unknown, part->unknowns.count);
        if (part->basis.count == 0) {
            aom_invert_upload(job, own, &rows, &slopes, &part->moved);
            continue;
        }
        aom_dense fit = aom_dense_create(algebra, part->moved.count, part->moved.count);
        aom_invert_shift(job, fit, 1);
        aom_invert_replace(job, &fit, aom_invert_fit_modes(job, part, fit));
        aom_dense commands = aom_invert_fetch(job, &rows, &slopes, &part->moved);
        aom_dense_multiply(algebra, own, 1, commands, aom_dense_t(fit));
        aom_dense_free(algebra, &commands);
        aom_dense_free(algebra, &fit);
    }
    if (job->subspace.rows > 0)
        aom_invert_replace(job, &start, aom_dense_product(algebra, start, job->subspace));
    aom_dense_get(algebra, x, start);
    aom_dense_free(algebra, &start);
    return aom_algebra_status(algebra, error);
}

/* Products that are symmetric in theory are so only to rounding. */
static size_t symmetrise(double *values, size_t order)
{
    size_t set = 0;
    for (size_t i = 0; i < order; i++) {
        for (size_t j = 0; j <= i; j++) {
            values[j * order + i] = values[i * order + j];
            set += values[i * order + j] == 0 ? 0 : i == j ? 1 : 2;
        }
    }
    return set;
}

/* Packs the values in place. The operator's two lists are one block, at `starts`. */
static int compress(double *values, size_t set, aom_cg_operator *a, aom_error *error)
{
    size_t *starts = malloc((a->order + 1) * sizeof *starts + set * sizeof(uint32_t)), done = 0;
    if (!starts)
        return aom_fail_memory(error);
    uint32_t *columns = (uint32_t *)(starts + a->order + 1);
    for (size_t i = 0; i < a->order; i++) {
        starts[i] = done;
        for (size_t j = 0; j < a->order; j++) {
            if (values[i * a->order + j] != 0) {
                columns[done] = (uint32_t)j;
                values[done++] = values[i * a->order + j];
            }
        }
    }
    starts[a->order] = done;
    a->form = AOM_CG_SPARSE;
    a->starts = starts;
    a->columns = columns;
    return 0;
}

/* Each mirror is a component, unless filtering has mixed their unknowns. */
static size_t list_components(const aom_invert_job *job, size_t order, const double *b, double *x,
                              aom_cg_component *components)
{
    size_t count = job->subspace.rows > 0 ? 1 : job->part_count, slopes = job->slopes.count;
    for (size_t i = 0; i < count; i++) {
        size_t first = job->parts[i].first_unknown * slopes;
        components[i] = (aom_cg_component){
            .length = count == 1 ? order : job->parts[i].unknowns.count,
            .b = b + first,
            .x = x + first,
            .b_strides = {slopes, 1},
            .x_strides = {slopes, 1},
        };
    }
    return count;
}

static int run(aom_invert_job *job, double *values, size_t order, const double *b, double *x,
               aom_error *error)
{
    aom_cg_component components[AOM_INVERT_MOST_MIRRORS];
    aom_cg_problem problem = {.a = {.form = AOM_CG_DENSE, .order = order, .values = values},
                              .components = components,
                              .component_count = list_components(job, order, b, x, components),
                              .systems = job->slopes.count};
    aom_cg_options options = {.tolerance = job->options.tolerance,
                              .most_iterations = job->options.most_iterations,
                              .jacobi = true,
                              .warm = job->start.count > 0};
    size_t set = symmetrise(values, order);
    int code = 0;
    if ((double)set < SPARSE * (double)order * (double)order)
        code = compress(values, set, &problem.a, error);
    aom_cg_report worst = {0};
    if (code == 0)
        code = aom_cg_solve(job->compute, &problem, &options, &worst, error);
    free((void *)problem.a.starts);
    job->result->iterations = worst.iterations;
    job->result->residual = worst.recomputed_residual;
    return code;
}

static int adopt_matrix(aom_invert_job *job, aom_dense matrix, aom_error *error)
{
    size_t count = matrix.rows * matrix.columns;
    if (count == 0)
        return 0;
    double *values = malloc(count * sizeof *values);
    if (!values)
        return aom_fail_memory(error);
    aom_dense_get(job->algebra, values, matrix);
    int code = aom_party_meet(job->party, aom_algebra_status(job->algebra, error), error);
    if (code == 0)
        code = aom_party_spread(job->party, 0, values, count * sizeof *values, error);
    if (code == 0)
        aom_dense_put(job->algebra, matrix, values);
    free(values);
    return code;
}

/* Hosts round in their own ways, and may even choose other coordinates for a subspace. So all take
 * rank 0's equations, and whatever else is in its coordinates. */
static int adopt_equations(aom_invert_job *job, double *values, size_t order, double *b, double *x,
                           aom_error *error)
{
    size_t vectors = order * job->slopes.count;
    uint64_t sizes = AOM_HASH_COUNTS(0, order, vectors, job->subspace.rows, job->vectors.rows);
    int code = aom_party_agree(job->party, 0, "which unknowns are left", sizes, error);
    double *const arrays[] = {values, b, x};
    const size_t counts[] = {order * order, vectors, x != b ? vectors : 0};
    for (size_t i = 0; code == 0 && i < sizeof counts / sizeof *counts; i++)
        code = aom_party_spread(job->party, 0, arrays[i], counts[i] * sizeof(double), error);
    if (code == 0)
        code = adopt_matrix(job, job->subspace, error);
    return code != 0 ? code : adopt_matrix(job, job->vectors, error);
}

int aom_invert_iterate(aom_invert_job *job, aom_dense normal, aom_error *error)
{
    aom_algebra *algebra = job->algebra;
    size_t order = normal.rows, slopes = job->slopes.count;
    bool warm = job->start.count > 0;
    double *values = malloc(order * order * sizeof *values);
    double *b = malloc(order * slopes * sizeof *b);
    double *x = warm ? malloc(order * slopes * sizeof *x) : b;
    int code = values && b && x ? 0 : aom_fail_memory(error);
    if (code == 0) {
        aom_dense_get(algebra, values, normal);
        aom_dense_free(algebra, &normal);
        aom_dense_get(algebra, b, job->a);
        aom_dense_free(algebra, &job->a);
        code = warm ? fetch_start(job, x, error) : aom_algebra_status(algebra, error);
    }
    if (code == 0 && job->party)
        code = adopt_equations(job, values, order, b, x, error);
    if (code == 0)
        code = run(job, values, order, b, x, error);
    free(values);
    if (warm)
        free(b);
    if (code == 0) {
        job->left = aom_dense_create(algebra, slopes, order);
        aom_dense_put(algebra, job->left, x);
        job->map = aom_dense_create(algebra, order, order);
        aom_invert_shift(job, job->map, 1);
    }
    free(x);
    return code;
}
