#include "recon/optics/statistics.h"

#include <stdlib.h>

#include "recon/dense.h"

/* Sensor a, which is not before b, has three sheets with it: for 0, 1 and 2 y slopes. */
static size_t pair_sheet(int a, int b, int y_slopes)
{
    return 3 * ((size_t)a * (size_t)(a + 1) / 2 + (size_t)b) + (size_t)y_slopes;
}

static size_t phase_sheet(const aom_statistics *self, int target, int sensor, int axis)
{
    size_t before = (size_t)(target - self->first_target) * (size_t)self->optics->geometry.sensors;
    return self->slope_sheets + 2 * (before + (size_t)sensor) + (size_t)axis;
}

static aom_sheet sheet_of(const aom_optics *optics, aom_form form, bool turned, int sensor,
                          const aom_grid *second, aom_direction direction)
{
    aom_direction star = optics->telescope.sensor[sensor].star;
    return (aom_sheet){form, turned, &optics->geometry.sensor[sensor], second,
                       .parallax = {star.x - direction.x, star.y - direction.y}};
}

static void describe(aom_statistics *self, const aom_statistics_request *request, int a)
{
    const aom_optics *optics = self->optics;
    aom_form parallel = request->four_dimensional ? AOM_FORM_PARALLEL_AREAS : AOM_FORM_PARALLEL;
    aom_form crossed = request->four_dimensional ? AOM_FORM_CROSSED_AREAS : AOM_FORM_CROSSED;
    for (int b = 0; request->slopes && b <= a; b++)
        for (int y_slopes = 0; y_slopes <= 2; y_slopes++)
            self->sheets[pair_sheet(a, b, y_slopes)] =
                sheet_of(optics, y_slopes == 1 ? crossed : parallel, y_slopes == 2, a,
                         &optics->geometry.sensor[b], optics->telescope.sensor[b].star);
    for (int t = request->first_target; t < request->first_target + request->targets; t++)
        for (int axis = 0; axis < 2; axis++)
            self->sheets[phase_sheet(self, t, a, axis)] =
                sheet_of(optics, AOM_FORM_PHASE, axis == 1, a, &optics->geometry.phase,
                         optics->telescope.science.target[t].direction);
}

static int require(const aom_compute *compute, const aom_statistics_request *request, double bytes,
                   aom_error *error)
{
    return aom_algebra_require(compute, request->doubles, request->host_bytes + bytes, error);
}

static int plan(aom_statistics *self, aom_compute *compute, const aom_statistics_request *request,
                aom_error *error)
{
    int sensors = self->optics->geometry.sensors;
    self->slope_sheets = request->slopes ? pair_sheet(sensors, 0, 0) : 0;
    size_t count = phase_sheet(self, request->first_target + request->targets, 0, 0);
    self->sheets = calloc(count, sizeof *self->sheets);
    if (!self->sheets)
        return aom_fail_memory(error);
    self->count = count;
    for (int i = 0; i < sensors; i++)
        describe(self, request, i);
    /* Asked first without the sheets, since planning a job that is far too large takes long. */
    int code = require(compute, request, 0, error);
    for (size_t i = 0; code == 0 && i < count; i++) {
        code = aom_compute_report(compute, "planning", i, count, error);
        if (code == 0)
            code = aom_sheet_plan(&self->sheets[i], error);
    }
    if (code != 0)
        return code;
    int layers = self->optics->telescope.atmosphere.layers;
    return require(compute, request, aom_sheets_bytes(self->sheets, count, layers, request->errors),
                   error);
}

int aom_statistics_open(aom_statistics *statistics, aom_compute *compute, const aom_optics *optics,
                        const aom_statistics_request *request, aom_error *error)
{
    *statistics = (aom_statistics){.optics = optics, .first_target = request->first_target};
    int code = plan(statistics, compute, request, error);
    if (code != 0)
        return code;
    aom_integrator integrator;
    code =
        aom_integrator_open(&integrator, compute, optics, request->tolerance, request->seed, error);
    if (code == 0)
        code = aom_sheets_fill(&integrator, statistics->sheets, statistics->count, request->errors,
                               error);
    statistics->effort = integrator.effort;
    aom_integrator_close(&integrator);
    return code;
}

void aom_statistics_close(aom_statistics *statistics)
{
    for (size_t i = 0; i < statistics->count; i++)
        aom_sheet_free(&statistics->sheets[i]);
    free(statistics->sheets);
}

double aom_statistics_slopes(const aom_statistics *statistics, const aom_site *a, const aom_site *b,
                             bool errors)
{
    const aom_site *late = a->place > b->place ? a : b, *early = late == a ? b : a;
    const aom_sheet *sheet =
        &statistics->sheets[pair_sheet(late->sensor, early->sensor, a->axis + b->axis)];
    size_t entry = aom_sheet_line(sheet, late->y)[early->y] * sheet->count +
                   aom_sheet_line(sheet, late->x)[early->x];
    return (errors ? sheet->error : sheet->value)[entry];
}

void aom_statistics_phase(const aom_statistics *statistics, const aom_site *slope, int target,
                          bool errors, double *image)
{
    const aom_sheet *sheet =
        &statistics->sheets[phase_sheet(statistics, target, slope->sensor, slope->axis)];
    const uint32_t *rows = aom_sheet_line(sheet, slope->y);
    const uint32_t *columns = aom_sheet_line(sheet, slope->x);
    size_t across = sheet->second->across;
    for (size_t y = 0; y < across; y++) {
        const double *row = (errors ? sheet->error : sheet->value) + rows[y] * sheet->count;
        for (size_t x = 0; x < across; x++)
            *image++ = row[columns[x]];
    }
}
