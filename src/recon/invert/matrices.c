/* Small operations on the device's matrices, which several steps need. */
#include "base/memory.h"
#include "recon/invert/job.h"

/* Lets modes that depend on each other share an amount. */
#define RIDGE 1e-12

typedef struct gathering {
    const aom_patterns *from;
    const aom_picks *elements, *patterns;
    size_t first;
    double *to;
} gathering;

static void gather(void *context, size_t index, int thread)
{
    (void)thread;
    const gathering *self = context;
    aom_patterns_gather(self->from, aom_pick(self->patterns, self->first + index), self->elements,
                        self->to + index * self->elements->count);
}

void aom_invert_upload(aom_invert_job *job, aom_dense to, const aom_patterns *from,
                       const aom_picks *elements, const aom_picks *patterns)
{
    gathering work = {from, elements, patterns, 0, job->buffer};
    for (; work.first < to.columns && aom_algebra_status(job->algebra, NULL) == 0;
         work.first += job->batch) {
        size_t count = aom_min_size(job->batch, to.columns - work.first);
        aom_compute_each(job->compute, count, gather, &work);
        aom_dense_put(job->algebra, aom_dense_columns(to, work.first, count), job->buffer);
    }
}

aom_dense aom_invert_fetch(aom_invert_job *job, const aom_patterns *from, const aom_picks *elements,
                           const aom_picks *patterns)
{
    aom_dense made = aom_dense_create(job->algebra, elements->count, patterns->count);
    aom_invert_upload(job, made, from, elements, patterns);
    return made;
}

void aom_invert_replace(aom_invert_job *job, aom_dense *matrix, aom_dense by)
{
    aom_dense_free(job->algebra, matrix);
    *matrix = by;
}

void aom_invert_shift(aom_invert_job *job, aom_dense matrix, double value)
{
    for (size_t i = 0; i < matrix.columns; i++)
        job->values[i] = value;
    aom_dense_add_diagonal(job->algebra, matrix, job->values);
}

aom_dense aom_invert_fit_modes(aom_invert_job *job, const aom_invert_part *part, aom_dense commands)
{
    aom_algebra *algebra = job->algebra;
    size_t modes = part->shapes.columns;
    aom_dense normal = aom_dense_create(algebra, modes, modes);
    aom_dense_gram(algebra, normal, 1, aom_dense_t(part->shapes));
    aom_invert_shift(job, normal, RIDGE * part->reach * part->reach);
    aom_dense amounts = aom_dense_product(algebra, aom_dense_t(part->shapes), commands);
    if (aom_dense_cholesky(algebra, normal))
        aom_dense_solve(algebra, normal, amounts);
    aom_dense_free(algebra, &normal);
    return amounts;
}
