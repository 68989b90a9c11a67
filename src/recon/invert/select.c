/* Which slopes and actuators take part. */
#include <math.h>
#include <stdlib.h>

#include "array/shape.h"
#include "recon/invert/job.h"

/* Within these, no square or product in the methods leaves float64's range. */
#define FAINTEST 1e-60
#define STRONGEST 1e60

static double element(const aom_operand *operand, size_t index, double otherwise)
{
    if (!operand->array.data)
        return otherwise;
    aom_patterns all = aom_patterns_plain(&operand->array, 1);
    return aom_patterns_value(&all, all.count > 1 ? index : 0, 0);
}

static const char *name_of(const aom_operand *operand)
{
    return operand->name ? operand->name : "that was given";
}

static int select_slopes(aom_invert_job *job, aom_error *error)
{
    const aom_operand *mask = &job->problem->sensor_mask, *noise = &job->problem->noise;
    size_t count = aom_shape_count(&job->sensor.shape);
    aom_picks *slopes = &job->slopes;
    slopes->index = malloc(count * sizeof *slopes->index);
    slopes->factors = malloc(count * sizeof *slopes->factors);
    if (!slopes->index || !slopes->factors)
        return aom_fail_memory(error);
    for (size_t i = 0; i < count; i++) {
        if (element(mask, i, 1) == 0)
            continue;
        double variance = element(noise, i, 1);
        if (!(variance >= FAINTEST && variance <= STRONGEST))
            return aom_fail(error, EINVAL,
                            "slope %s has a noise variance of %g; it must be from %g to %g, or the "
                            "slope masked",
                            aom_shape_position(&job->sensor.shape, i).text, variance, FAINTEST,
                            STRONGEST);
        slopes->index[slopes->count] = i;
        slopes->factors[slopes->count++] = 1 / sqrt(variance);
    }
    if (slopes->count == 0)
        return aom_fail(error, EINVAL, "the sensor mask %s is zero everywhere", name_of(mask));
    return 0;
}

typedef struct weighing {
    const aom_patterns *patterns;
    const aom_picks *elements;
    double *norms;
} weighing;

static void weigh(void *context, size_t index, int thread)
{
    (void)thread;
    const weighing *self = context;
    self->norms[index] = aom_patterns_norm(self->patterns, index, self->elements);
}

static int check_size(double norm, const char *role, const aom_operand *operand, aom_error *error)
{
    if (norm == 0)
        return aom_fail(error, EINVAL, "the %s %s is zero wherever it is used", role,
                        name_of(operand));
    if (norm < FAINTEST || norm > STRONGEST)
        return aom_fail(error, EINVAL, "the %s %s is of the order of %.0e; give it other units",
                        role, name_of(operand), norm);
    return 0;
}

/* `first` numbers the response's first pattern among all. */
static int select_patterns(aom_invert_job *job, aom_invert_part *part, size_t first,
                           aom_error *error)
{
    size_t count = part->response.count;
    double *norms = malloc(count * sizeof *norms);
    part->seen.index = malloc(count * sizeof *part->seen.index);
    if (!norms || !part->seen.index) {
        free(norms);
        return aom_fail_memory(error);
    }
    aom_compute_each(job->compute, count, weigh, &(weighing){&part->response, &job->slopes, norms});
    const aom_operand *mask = &part->given->mask;
    size_t unmasked = 0;
    for (size_t i = 0; i < count; i++) {
        if (element(mask, i, 1) != 0) {
            unmasked++;
            part->strength = fmax(part->strength, norms[i]);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (element(mask, i, 1) == 0)
            continue;
        if (norms[i] > job->options.dead * part->strength)
            part->seen.index[part->seen.count++] = i;
        else
            job->result->dead[job->result->dead_count++] = first + i;
    }
    free(norms);
    if (unmasked == 0)
        return aom_fail(error, EINVAL, "the mirror mask %s is zero everywhere", name_of(mask));
    return check_size(part->strength, "response", &part->given->response, error);
}

static int select_unknowns(aom_invert_job *job, aom_invert_part *part, aom_error *error)
{
    bool basis = part->basis.count > 0;
    part->moved = part->poked_modes ? (aom_picks){.count = part->actuators} : part->seen;
    part->unknowns =
        basis && !part->poked_modes ? (aom_picks){.count = part->basis.count} : part->seen;
    part->first_unknown = job->unknowns;
    job->unknowns += part->unknowns.count;
    job->result->actuators_moved += part->moved.count;
    job->result->unknowns += aom_invert_freedom(part);
    part->reach = basis ? 0 : 1;
    for (size_t i = 0; i < part->basis.count; i++)
        part->reach = fmax(part->reach, aom_patterns_norm(&part->basis, i, &part->moved));
    return check_size(part->reach, "basis", &part->given->basis, error);
}

int aom_invert_select(aom_invert_job *job, aom_error *error)
{
    size_t patterns = 0;
    for (size_t i = 0; i < job->part_count; i++)
        patterns += job->parts[i].response.count;
    job->result->dead = malloc((patterns + 1) * sizeof *job->result->dead);
    int code = job->result->dead ? select_slopes(job, error) : aom_fail_memory(error);
    job->result->slopes_used = job->slopes.count;
    for (size_t i = 0, first = 0; code == 0 && i < job->part_count; i++) {
        code = select_patterns(job, &job->parts[i], first, error);
        if (code == 0)
            code = select_unknowns(job, &job->parts[i], error);
        first += job->parts[i].response.count;
    }
    return code;
}

void aom_invert_forget(aom_invert_job *job)
{
    for (size_t i = 0; i < job->part_count; i++)
        free(job->parts[i].seen.index);
    free(job->slopes.index);
    free(job->slopes.factors);
}
