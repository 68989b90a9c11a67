/* The matrix that is inverted: the responses to the unknowns, with the filtered modes taken out. */
#include <math.h>

#include "recon/invert/job.h"

/* Of an eigenvalue among modes that were scaled to about 1. Modes that were stored in float32
 * depend on each other, and lie where nothing moves or nothing is sensed, to about 1e-14. */
#define NEGLIGIBLE 1e-10

typedef struct filtering {
    aom_dense normals; /* unknowns x modes: the solution is orthogonal to these */
    aom_dense signals; /* slopes x modes: the sensor's answer to those that it is to ignore */
    size_t done;
} filtering;

static aom_patterns share_of(const aom_patterns *filter, const aom_invert_part *part)
{
    aom_patterns share = *filter;
    share.first += part->first_actuator * share.element_step;
    share.length = part->actuators;
    return share;
}

/* Gives the modes over the moved actuators. */
static aom_dense add_normals(aom_invert_job *job, const aom_invert_part *part,
                             const aom_patterns *modes, aom_dense normals)
{
    aom_dense moves =
        aom_invert_fetch(job, modes, &part->moved, &(aom_picks){.count = modes->count});
    aom_dense own =
        aom_dense_part(normals, part->first_unknown, 0, part->unknowns.count, modes->count);
    if (part->basis.count > 0)
        aom_dense_multiply(job->algebra, own, 1, aom_dense_t(part->shapes), moves);
    else
        aom_dense_add(job->algebra, own, 1, moves);
    return moves;
}

static double norm_of(const aom_patterns *modes, size_t mode)
{
    return aom_patterns_norm(modes, mode, &(aom_picks){.count = modes->length});
}

static void note_modes(aom_invert_job *job, const aom_invert_part *part, aom_dense response,
                       filtering *filter)
{
    aom_dense own = aom_dense_columns(filter->normals, filter->done, part->avoid.count);
    aom_dense moves = add_normals(job, part, &part->avoid, own);
    for (size_t i = 0; i < own.columns; i++) {
        double size = norm_of(&part->avoid, i) * part->reach;
        job->values[i] = size > 0 ? 1 / size : 0;
    }
    aom_dense_scale_columns(job->algebra, own, job->values);
    filter->done += own.columns;

    aom_patterns share = share_of(&job->filter, part);
    aom_invert_replace(job, &moves, add_normals(job, part, &share, filter->normals));
    if (part->poked_modes && moves.columns > 0)
        aom_invert_replace(job, &moves, aom_invert_fit_modes(job, part, moves));
    aom_dense_multiply(job->algebra, filter->signals, 1, response, moves);
    aom_dense_free(job->algebra, &moves);
}

static void add_mirror(aom_invert_job *job, aom_invert_part *part, filtering *filter)
{
    aom_dense own = aom_dense_columns(job->a, part->first_unknown, part->unknowns.count);
    if (part->basis.count > 0)
        part->shapes = aom_invert_fetch(job, &part->basis, &part->moved, &part->unknowns);
    if (part->basis.count == 0 || part->poked_modes) {
        aom_invert_upload(job, own, &part->response, &job->slopes, &part->seen);
        note_modes(job, part, own, filter);
        return;
    }
    aom_dense zonal = aom_invert_fetch(job, &part->response, &job->slopes, &part->seen);
    aom_dense_multiply(job->algebra, own, 1, zonal, part->shapes);
    note_modes(job, part, zonal, filter);
    aom_dense_free(job->algebra, &zonal);
}

/* Makes each filtered mode's column about 1 long at most, whatever the units. */
static void scale_filter(aom_invert_job *job, aom_dense columns, bool signals)
{
    for (size_t mode = 0; mode < columns.columns; mode++) {
        double size = 0;
        for (const aom_invert_part *part = job->parts; part < job->parts + job->part_count;
             part++) {
            aom_patterns share = share_of(&job->filter, part);
            double gain = !signals            ? part->reach
                          : part->poked_modes ? part->strength / part->reach
                                              : part->strength;
            size = hypot(size, norm_of(&share, mode) * gain);
        }
        job->values[mode] = size > 0 ? 1 / size : 0;
    }
    aom_dense_scale_columns(job->algebra, columns, job->values);
}

/* Eigenvectors of f ft, and how many of them span f. Their values are left in the job's. */
static aom_dense span(aom_invert_job *job, aom_dense f, size_t *rank)
{
    size_t order = f.transposed ? f.columns : f.rows;
    aom_dense vectors = aom_dense_create(job->algebra, order, order);
    aom_dense_gram(job->algebra, vectors, 1, f);
    aom_dense_eigen(job->algebra, vectors, job->values, true);
    for (*rank = 0; *rank < order && job->values[*rank] > NEGLIGIBLE;)
        ++*rank;
    return vectors;
}

/* a -= U Ut a, where U is an orthonormal basis of the signals. K is built from a's columns, so it
 * then gives nothing for those. */
static void ignore(aom_invert_job *job, aom_dense signals)
{
    size_t rank = 0;
    aom_dense vectors = span(job, aom_dense_t(signals), &rank);
    aom_dense u = aom_dense_product(job->algebra, signals, aom_dense_columns(vectors, 0, rank));
    for (size_t i = 0; i < rank; i++)
        job->values[i] = 1 / sqrt(job->values[i]);
    aom_dense_scale_columns(job->algebra, u, job->values);
    aom_invert_replace(job, &vectors, aom_dense_product(job->algebra, aom_dense_t(u), job->a));
    aom_dense_multiply(job->algebra, job->a, -1, u, vectors);
    aom_dense_free(job->algebra, &vectors);
    aom_dense_free(job->algebra, &u);
}

static void narrow(aom_invert_job *job, aom_dense normals)
{
    size_t rank = 0;
    aom_dense vectors = span(job, normals, &rank);
    job->subspace =
        aom_dense_clone(job->algebra, aom_dense_columns(vectors, rank, job->unknowns - rank));
    aom_dense_free(job->algebra, &vectors);
    aom_invert_replace(job, &job->a, aom_dense_product(job->algebra, job->a, job->subspace));
}

int aom_invert_build(aom_invert_job *job, aom_error *error)
{
    aom_algebra *algebra = job->algebra;
    size_t modes = job->filter.count;
    for (size_t i = 0; i < job->part_count; i++)
        modes += job->parts[i].avoid.count;
    aom_algebra_stage(algebra, "preparing");
    job->a = aom_dense_create(algebra, job->slopes.count, job->unknowns);
    filtering filter = {.normals = aom_dense_create(algebra, job->unknowns, modes),
                        .signals = aom_dense_create(algebra, job->slopes.count, job->filter.count),
                        .done = job->filter.count};
    for (size_t i = 0; i < job->part_count; i++)
        add_mirror(job, &job->parts[i], &filter);
    if (modes > 0) {
        aom_algebra_stage(algebra, "filtering");
        scale_filter(job, aom_dense_columns(filter.normals, 0, job->filter.count), false);
        scale_filter(job, filter.signals, true);
        ignore(job, filter.signals);
        narrow(job, filter.normals);
    }
    aom_dense_free(algebra, &filter.normals);
    aom_dense_free(algebra, &filter.signals);
    int code = aom_algebra_status(algebra, error);
    if (code == 0 && job->a.columns == 0)
        return aom_fail(error, EDOM, "the filtered modes leave nothing to control");
    return code;
}
