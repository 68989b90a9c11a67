/* A telescope's statistics, and the mirror's response. */
#include "recon/optics/mmse.h"

#include <stdlib.h>

#include "recon/optics/kernel.h"

#define USUAL_REGULARISATION 1e-4
#define LEAST_REGULARISATION 1e-12
#define MOST_REGULARISATION 1e6
/* Of an influence's mean square. Its peak is 1, so under this only far tails reach the pupil. */
#define FAINTEST 1e-12

static int settle(aom_mmse_options *options, aom_error *error)
{
    if (options->regularisation == 0)
        options->regularisation = USUAL_REGULARISATION;
    double given = options->regularisation;
    if (!(given >= LEAST_REGULARISATION && given <= MOST_REGULARISATION))
        return aom_fail(error, EINVAL, "regularisation must be from %g to %g, not %g",
                        LEAST_REGULARISATION, MOST_REGULARISATION, given);
    return aom_tolerance_settle(&options->tolerance, AOM_EDGE_TOLERANCE, error);
}

/* The budget needs the most. The packed result counts too, since the caller may hold it then. */
static aom_statistics_request request_for(const aom_mmse *self, const aom_mmse_options *options)
{
    const aom_optics *optics = &self->optics;
    const aom_geometry *geometry = &optics->geometry;
    int targets = optics->telescope.science.targets;
    double slopes = (double)optics->slopes, actuators = (double)optics->actuators;
    size_t kernel = aom_kernel_scratch(&geometry->phase);
    double profiles = 2.0 * (double)geometry->mirror.across * (double)geometry->phase.across;
    double on_host =
        2 * actuators * actuators + 3.0 * (double)kernel + targets * (profiles + actuators);
    return (aom_statistics_request){
        .slopes = true,
        .targets = targets,
        .tolerance = options->tolerance,
        .seed = options->seed,
        .doubles = 2 * actuators * slopes + fmax(slopes * slopes, 2 * actuators * actuators),
        .host_bytes = on_host * sizeof(double) +
                      (double)geometry->commands * (double)geometry->slopes * sizeof(float) +
                      aom_sweep_bytes(self->compute, optics->slopes + optics->actuators,
                                      kernel + aom_aim_scratch(optics)),
    };
}

static int place_mirror(aom_mmse *self, double regularisation, aom_error *error)
{
    const aom_science *science = &self->optics.telescope.science;
    for (int t = 0; t < science->targets; t++) {
        int code = aom_footprint_open(&self->footprint[t], &self->optics,
                                      science->target[t].direction, error);
        if (code != 0)
            return code;
    }
    double best = 0;
    for (size_t i = 0; i < self->optics.actuators; i++) {
        double square = 0;
        for (int t = 0; t < science->targets; t++)
            square += science->target[t].weight * aom_footprint_mean_square(&self->footprint[t], i);
        best = fmax(best, square);
    }
    self->price = regularisation * best;
    if (best < FAINTEST)
        return aom_fail(error, EINVAL, "science.targets that have a weight all miss the mirror");
    return 0;
}

static int build(aom_mmse *self, const aom_telescope *telescope, aom_mmse_options options,
                 aom_error *error)
{
    int code = settle(&options, error);
    if (code == 0)
        code = aom_optics_open(&self->optics, telescope, error);
    if (code != 0)
        return code;
    self->tolerance = options.tolerance;
    double per_arcsecond = AOM_ARCSECOND * 2 * M_PI / telescope->atmosphere.wavelength;
    for (int i = 0; i < telescope->sensors; i++)
        self->noise[i] = telescope->sensor[i].noise * per_arcsecond;
    aom_statistics_request request = request_for(self, &options);
    code = aom_algebra_require(self->compute, request.doubles, request.host_bytes, error);
    if (code == 0)
        code = place_mirror(self, options.regularisation, error);
    if (code == 0)
        code =
            aom_statistics_open(&self->statistics, self->compute, &self->optics, &request, error);
    return code;
}

int aom_mmse_create(aom_compute *compute, const aom_telescope *telescope,
                    const aom_mmse_options *options, aom_mmse **mmse, aom_error *error)
{
    *mmse = NULL;
    aom_mmse *self = calloc(1, sizeof *self);
    aom_party_begin(aom_compute_party(compute));
    int code = self ? 0 : aom_fail_memory(error);
    if (code == 0) {
        self->compute = compute;
        code = build(self, telescope, options ? *options : (aom_mmse_options){0}, error);
    }
    code = aom_party_end(aom_compute_party(compute), code, error);
    if (code == 0)
        *mmse = self;
    else
        aom_mmse_destroy(self);
    return code;
}

void aom_mmse_destroy(aom_mmse *mmse)
{
    if (!mmse)
        return;
    for (int t = 0; t < AOM_MAX_TARGETS; t++)
        aom_footprint_close(&mmse->footprint[t]);
    aom_statistics_close(&mmse->statistics);
    aom_optics_close(&mmse->optics);
    free(mmse);
}

aom_effort aom_mmse_effort(const aom_mmse *mmse)
{
    return mmse->statistics.effort;
}

typedef struct poking {
    const aom_mmse *mmse;
    float *response;
} poking;

static void poke(const void *context, size_t index, double *column, double *scratch)
{
    (void)column, (void)scratch;
    const poking *self = context;
    const aom_optics *optics = &self->mmse->optics;
    const aom_site *actuator = &optics->actuator[index];
    float *row = self->response + actuator->place * optics->geometry.slopes;
    double unit = aom_mmse_unit(self->mmse);
    for (const aom_site *slope = optics->slope; slope < optics->slope + optics->slopes; slope++)
        row[slope->place] = (float)(aom_mirror_slope(optics, actuator, slope) / unit);
}

int aom_mmse_response(const aom_mmse *mmse, aom_array *response, aom_error *error)
{
    int code = aom_mmse_create_packed(mmse, response, error);
    if (code != 0)
        return code;
    poking self = {mmse, response->data};
    aom_sweep sweep = {
        mmse->compute, "making the response", poke, &self, 0, mmse->optics.actuators, 0};
    code = aom_sweep_to_host(&sweep, NULL, error);
    if (code != 0)
        aom_array_free(response);
    return code;
}

int aom_mmse_create_packed(const aom_mmse *mmse, aom_array *array, aom_error *error)
{
    const aom_geometry *geometry = &mmse->optics.geometry;
    aom_shape shape = {2, {geometry->commands, geometry->slopes}};
    return aom_array_create(AOM_FLOAT32, &shape, array, error);
}
