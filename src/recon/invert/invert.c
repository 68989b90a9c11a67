#include <aomatmul/invert.h>

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "recon/cg/memory.h"
#include "recon/invert/job.h"

#define DEAD 1e-6
/* Under this, a singular value is rounding even in float64. */
#define LEAST_THRESHOLD 1e-10

static int check_options(const aom_invert_problem *problem, const aom_invert_options *options,
                         aom_error *error)
{
    if ((unsigned)options->method > AOM_INVERT_CG)
        return aom_fail(error, EINVAL, "%d is no method", (int)options->method);
    if (options->modes > 0 && options->threshold != 0)
        return aom_fail(error, EINVAL, "give a number of modes or a threshold, not both");
    if (options->method != AOM_INVERT_SVD && (options->modes > 0 || options->threshold != 0))
        return aom_fail(error, EINVAL, "only the svd method takes modes or a threshold");
    if (options->method != AOM_INVERT_CG &&
        (options->tolerance != 0 || options->most_iterations > 0 || problem->start.array.data))
        return aom_fail(error, EINVAL,
                        "only the cg method takes a tolerance, iterations or a start");
    if (options->threshold != 0 &&
        !(options->threshold >= LEAST_THRESHOLD && options->threshold < 1))
        return aom_fail(error, EINVAL, "the threshold must be from %g to under 1, not %g",
                        LEAST_THRESHOLD, options->threshold);
    if (!(options->dead >= 0 && options->dead < 1))
        return aom_fail(error, EINVAL, "the share for dead actuators must be under 1, not %g",
                        options->dead);
    if (!(options->tolerance >= 0 && options->tolerance < 1))
        return aom_fail(error, EINVAL, "the tolerance must be between 0 and 1, not %g",
                        options->tolerance);
    return 0;
}

/* The most that any step holds at once. */
static int require_memory(const aom_invert_job *job, size_t modes, double buffer, aom_error *error)
{
    double slopes = (double)job->slopes.count, unknowns = (double)job->unknowns;
    double a = slopes * unknowns, square = unknowns * unknowns, bases = 0, besides = 0;
    for (const aom_invert_part *part = job->parts; part < job->parts + job->part_count; part++) {
        double moved = part->basis.count > 0 ? (double)part->moved.count : 0;
        bases += moved * (double)part->unknowns.count;
        besides = fmax(besides, moved * (slopes + (job->start.count > 0 ? moved : 0)));
    }
    bool svd = job->options.method == AOM_INVERT_SVD, cg = job->options.method == AOM_INVERT_CG;
    if (modes > 0)
        besides += a + (double)modes * (2 * slopes + 2 * unknowns + 3 * (double)modes);
    besides = fmax(besides, svd ? fmax(a, square) : 0);
    bool gpu = aom_compute_gpus(job->compute) > 0;
    double squares = (gpu ? 7 : svd ? 5 : job->options.pair ? 4 : 3) + (modes > 0);
    double rows = (double)job->actuators + (job->options.pair ? (double)job->result->unknowns : 0);
    double results =
        rows * (double)job->parts->response.length +
        (job->options.pair ? (double)job->actuators * (double)job->result->unknowns : 0);
    double host = buffer;
    if (cg) {
        aom_cg_bytes own =
            aom_cg_memory(job->compute, AOM_CG_DENSE, job->unknowns, 0, job->slopes.count, NULL);
        host += square + a * (job->start.count > 0 ? 2 : 1) + own.host / sizeof(double);
        besides = fmax(besides, own.gpu / sizeof(double));
    }
    return aom_algebra_require(job->compute, a + bases + besides + squares * square + buffer,
                               host * sizeof(double) + results * sizeof(float), error);
}

static int open_room(aom_invert_job *job, aom_error *error)
{
    size_t modes = job->filter.count, longest = job->slopes.count;
    for (size_t i = 0; i < job->part_count; i++)
        modes += job->parts[i].avoid.count;
    size_t order = job->unknowns > job->filter.count ? job->unknowns : job->filter.count;
    if (order > AOM_DENSE_MOST_ORDER)
        return aom_fail(error, EINVAL, "at most %d actuators or modes can be solved for, not %zu",
                        AOM_DENSE_MOST_ORDER, order);
    size_t values = job->unknowns + job->actuators + modes;
    longest = longest > values ? longest : values;
    /* Wide enough for a product to run at full speed, and a small share of the whole. */
    job->batch = aom_min_size(job->unknowns / 4 + 1, AOM_INVERT_MOST_BATCH);
    int code = require_memory(job, modes, (double)job->batch * (double)longest, error);
    if (code != 0)
        return code;
    job->buffer = malloc(job->batch * longest * sizeof *job->buffer);
    job->values = calloc(values, sizeof *job->values);
    if (!job->buffer || !job->values)
        return aom_fail_memory(error);
    return aom_algebra_open(job->compute, &job->algebra, error);
}

static int compare_ranks(aom_invert_job *job, aom_error *error)
{
    return job->party
               ? aom_party_agree(job->party, 0, "the responses, the other operands or the options",
                                 aom_invert_digest(job), error)
               : 0;
}

int aom_invert(aom_compute *compute, const aom_invert_problem *problem,
               const aom_invert_options *options, aom_inversion *result, aom_error *error)
{
    *result = (aom_inversion){0};
    aom_invert_job job = {.compute = compute,
                          .problem = problem,
                          .options = options ? *options : (aom_invert_options){0},
                          .result = result};
    job.party = job.options.method == AOM_INVERT_CG ? aom_compute_party(compute) : NULL;
    aom_party_begin(job.party);
    int code = check_options(problem, &job.options, error);
    if (job.options.dead == 0)
        job.options.dead = DEAD;
    int (*const steps[])(aom_invert_job *, aom_error *) = {
        aom_invert_read,  compare_ranks,    aom_invert_select,  open_room,
        aom_invert_build, aom_invert_solve, aom_invert_deliver,
    };
    for (size_t i = 0; code == 0 && i < sizeof steps / sizeof *steps; i++)
        code = steps[i](&job, error);
    aom_algebra_close(job.algebra);
    aom_invert_forget(&job);
    free(job.buffer);
    free(job.values);
    code = aom_party_end(job.party, code, error);
    if (code != 0)
        aom_inversion_free(result);
    return code;
}

void aom_inversion_free(aom_inversion *result)
{
    aom_array_free(&result->matrix);
    aom_array_free(&result->modal);
    aom_array_free(&result->projection);
    aom_array_free(&result->singular_values);
    free(result->dead);
    *result = (aom_inversion){0};
}
