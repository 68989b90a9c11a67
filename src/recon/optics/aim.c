#include "recon/optics/mmse.h"

/* Adds, for each target, Ht W P of an image: a slope's covariances, or else an influence. */
static void project(const aom_aim *aim, bool of_slope, size_t index, double *column, double *image)
{
    const aom_mmse *mmse = aim->mmse;
    const aom_grid *grid = &mmse->optics.geometry.phase;
    for (int t = 0; t < mmse->optics.telescope.science.targets; t++) {
        if (aim->weight[t] == 0)
            continue;
        if (of_slope)
            aom_statistics_phase(&mmse->statistics, &mmse->optics.slope[index], t, false, image);
        else
            aom_footprint_draw(&mmse->footprint[t], index, image);
        aom_grid_weigh(grid, image);
        aom_footprint_project(&mmse->footprint[t], image, aim->weight[t], column,
                              image + aom_grid_cells(grid));
    }
}

void aom_aim_b(const void *aim, size_t slope, double *column, double *scratch)
{
    project(aim, true, slope, column, scratch);
}

void aom_aim_g(const void *aim, size_t actuator, double *column, double *scratch)
{
    project(aim, false, actuator, column, scratch);
}

/* Pricing each target's own piston would hold back the tilt of a mirror above the ground. */
static void column_of_n(const void *context, size_t actuator, double *column, double *scratch)
{
    const aom_aim *aim = context;
    const aom_mmse *mmse = aim->mmse;
    int targets = mmse->optics.telescope.science.targets;
    aom_aim_g(aim, actuator, column, scratch);
    double mean = 0;
    for (int t = 0; t < targets; t++)
        mean += aim->weight[t] * mmse->footprint[t].means[actuator];
    for (int t = 0; t < targets; t++)
        for (size_t i = 0; aim->weight[t] != 0 && i < mmse->optics.actuators; i++)
            column[i] += mean * aim->weight[t] * mmse->footprint[t].means[i];
    column[actuator] += mmse->price;
}

int aom_aim_factor_n(const aom_aim *aim, aom_algebra *algebra, aom_dense *factor, aom_error *error)
{
    const aom_optics *optics = &aim->mmse->optics;
    aom_sweep sweep = {
        aim->mmse->compute, "fitting the mirror",   column_of_n, aim, optics->actuators,
        optics->actuators,  aom_aim_scratch(optics)};
    int code = aom_sweep_to_device(&sweep, algebra, factor, error);
    if (code != 0)
        return code;
    aom_algebra_stage(algebra, sweep.stage);
    bool positive = aom_dense_cholesky(algebra, *factor);
    code = aom_algebra_status(algebra, error);
    if (code == 0 && !positive)
        return aom_fail(
            error, EDOM,
            "the actuators cannot be told apart on the pupil; raise the regularisation");
    return code;
}

static void column_of_c(const void *context, size_t slope, double *column, double *scratch)
{
    (void)scratch;
    const aom_mmse *mmse = context;
    const aom_site *sites = mmse->optics.slope;
    for (size_t i = 0; i < mmse->optics.slopes; i++)
        column[i] = aom_statistics_slopes(&mmse->statistics, &sites[i], &sites[slope], false);
    double noise = mmse->noise[sites[slope].sensor];
    column[slope] += noise * noise;
}

int aom_mmse_make_c(const aom_mmse *mmse, aom_algebra *algebra, aom_dense *c, aom_error *error)
{
    size_t slopes = mmse->optics.slopes;
    aom_sweep sweep = {mmse->compute, "assembling", column_of_c, mmse, slopes, slopes, 0};
    return aom_sweep_to_device(&sweep, algebra, c, error);
}
