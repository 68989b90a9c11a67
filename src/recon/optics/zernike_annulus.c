/* Modes on a disc or an annulus. Those of different orders or phases are independent, and the sines
 * have the covariances of the cosines. */
#include <stdlib.h>

#include "recon/optics/covariance.h"
#include "recon/optics/gauss.h"

#define MAX_JOBS (AOM_RADIAL_ORDERS * AOM_RADIAL_RANKS * (AOM_RADIAL_RANKS + 1) / 2)

typedef struct pairs {
    aom_mode mode[AOM_MAX_ZERNIKE_MODES];
    /* A job's number plus 1, by order, the larger rank and the smaller. */
    size_t number[AOM_RADIAL_ORDERS][AOM_RADIAL_RANKS][AOM_RADIAL_RANKS];
    size_t count;
    aom_integral_job job[MAX_JOBS];
    aom_integral result[MAX_JOBS];
} pairs;

/* NULL for independent modes. */
static size_t *number_of(pairs *self, aom_mode a, aom_mode b)
{
    if (a.order != b.order || a.sine != b.sine)
        return NULL;
    return a.rank > b.rank ? &self->number[a.order][a.rank][b.rank]
                           : &self->number[a.order][b.rank][a.rank];
}

static void list_pairs(pairs *self, size_t modes, double radius, double scale)
{
    for (size_t i = 0; i < modes; i++) {
        aom_mode a = self->mode[i] = aom_mode_of_noll((int)i + 2);
        for (size_t j = 0; j <= i; j++) {
            size_t *number = number_of(self, a, self->mode[j]);
            if (!number || *number != 0)
                continue;
            self->job[self->count] =
                (aom_integral_job){scale, .modes = {a.order, a.rank, self->mode[j].rank, radius}};
            *number = ++self->count;
        }
    }
}

/* To a percent or so, since it only sets the goal. */
static double tilt_variance(const aom_form_tables *tables, double radius)
{
    aom_gauss rule = aom_gauss_rule(24);
    aom_integral_job tilt = {.modes = {1, 0, 0, radius}};
    double sum = 0;
    for (int i = 0; i < rule.count; i++)
        for (int j = 0; j < rule.count; j++)
            for (int k = 0; k < rule.count; k++)
                sum += rule.weight[i] * rule.weight[j] * rule.weight[k] *
                       aom_two_modes(tables, &tilt,
                                     (double[]){rule.node[i], rule.node[j], rule.node[k]});
    /* Under an outer scale far below the nodes' spacing, the sum is only rounding. */
    return fmax(sum, 1e-6 * aom_structure_at(&tables->structure, radius, 0));
}

static void write_pairs(pairs *self, size_t modes, aom_covariance *result)
{
    for (size_t i = 0; i < modes * modes; i++) {
        const size_t *number = number_of(self, self->mode[i / modes], self->mode[i % modes]);
        if (!number)
            continue;
        ((double *)result->value.data)[i] = self->result[*number - 1].value;
        ((double *)result->error.data)[i] = self->result[*number - 1].error;
    }
}

int aom_zernike_of_annulus(const aom_covariance_job *job, aom_error *error)
{
    pairs *self = calloc(1, sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    aom_integrator integrator = {0};
    int code = aom_covariance_allocate(job, sizeof *self + sizeof(aom_form_tables), error);
    if (code == 0)
        code = aom_integrator_open(&integrator, job->compute, &job->optics, job->options.tolerance,
                                   job->options.seed, error);
    if (code == 0) {
        double radius = job->pupil->diameter / 2;
        list_pairs(self, job->rows, radius, 1 / tilt_variance(integrator.tables, radius));
        code = aom_integrator_run(&integrator, AOM_FORM_MODES, self->job, self->count, self->result,
                                  error);
    }
    if (code == 0)
        write_pairs(self, job->rows, job->result);
    job->result->effort = integrator.effort;
    aom_integrator_close(&integrator);
    free(self);
    return code;
}
