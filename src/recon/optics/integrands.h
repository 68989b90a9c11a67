/* The covariances as integrals over the unit cube, for C and CUDA. With D the structure function,
 * two differences of the phase a - b and c - d have the covariance
 * -(D(a - c) - D(a - d) - D(b - c) + D(b - d)) / 2, and a slope is a mean of such differences. */
#ifndef AOM_RECON_OPTICS_INTEGRANDS_H
#define AOM_RECON_OPTICS_INTEGRANDS_H

#include <aomatmul/lattice.h>

#include "recon/optics/radial.h"

/* Name, function and dimensions. */
#define AOM_EACH_FORM(DO)                                                                          \
    DO(AOM_FORM_PARALLEL, aom_parallel_slopes, 2)                                                  \
    DO(AOM_FORM_CROSSED, aom_crossed_slopes, 2)                                                    \
    DO(AOM_FORM_PARALLEL_AREAS, aom_parallel_areas, 4)                                             \
    DO(AOM_FORM_CROSSED_AREAS, aom_crossed_areas, 4)                                               \
    DO(AOM_FORM_PHASE, aom_slope_with_phase, 1)                                                    \
    DO(AOM_FORM_CELLS, aom_two_cells, 2)                                                           \
    DO(AOM_FORM_MODES, aom_two_modes, 3)

#define AOM_FORM_NAME(name, function, dimensions) name,
typedef enum aom_form {
    AOM_EACH_FORM(AOM_FORM_NAME) AOM_FORMS
} aom_form;

/* The CUDA module exports an array of these, one for each form. */
typedef const char *aom_form_launcher(const aom_lattice_package *package);
#define AOM_FORMS_SYMBOL "aom_cuda_forms"

/* Of the first square's centre from the second's, or from a point. */
typedef struct aom_separation {
    double x, y;
    double first, second; /* sides */
} aom_separation;

typedef struct aom_mode_pair {
    int order, first, second; /* ranks */
    double radius;
} aom_mode_pair;

typedef struct aom_integral_job {
    double scale; /* of the integrand, so that one goal suits all */
    union {
        aom_separation apart;
        aom_mode_pair modes;
    };
} aom_integral_job;

/* An integrand's data is this, followed by its jobs. */
typedef struct aom_form_tables {
    aom_structure structure;
    aom_radial radial;
} aom_form_tables;

/* The functions below take these, and give a covariance before it is scaled. */
#define AOM_FORM_ARGUMENTS                                                                         \
    const aom_form_tables *tables, const aom_integral_job *job, const double *u

/* Two x slopes, from the edges that cross x. */
AOM_ANYWHERE double aom_parallel_slopes(AOM_FORM_ARGUMENTS)
{
    const aom_structure *d = &tables->structure;
    aom_separation s = job->apart;
    double y = s.y + s.first * (u[0] - 0.5) - s.second * (u[1] - 0.5);
    double outer = (s.first + s.second) / 2, inner = (s.first - s.second) / 2;
    double near = aom_structure_at(d, s.x + inner, y);
    near += inner == 0 ? near : aom_structure_at(d, s.x - inner, y);
    return (aom_structure_at(d, s.x + outer, y) + aom_structure_at(d, s.x - outer, y) - near) *
           (0.5 / (s.first * s.second));
}

/* An x slope with a y slope. */
AOM_ANYWHERE double aom_crossed_slopes(AOM_FORM_ARGUMENTS)
{
    const aom_structure *d = &tables->structure;
    aom_separation s = job->apart;
    double x = s.x - s.second * (u[1] - 0.5), y = s.y + s.first * (u[0] - 0.5);
    double right = x + s.first / 2, left = x - s.first / 2;
    double high = y + s.second / 2, low = y - s.second / 2;
    return (aom_structure_at(d, right, high) - aom_structure_at(d, right, low) -
            aom_structure_at(d, left, high) + aom_structure_at(d, left, low)) *
           (0.5 / (s.first * s.second));
}

AOM_ANYWHERE double aom_two_areas(AOM_FORM_ARGUMENTS, int crossed)
{
    aom_separation s = job->apart;
    double x = s.x + s.first * (u[0] - 0.5) - s.second * (u[1] - 0.5);
    double y = s.y + s.first * (u[2] - 0.5) - s.second * (u[3] - 0.5);
    return aom_structure_curvature(&tables->structure, x, y, crossed) / 2;
}

AOM_ANYWHERE double aom_parallel_areas(AOM_FORM_ARGUMENTS)
{
    return aom_two_areas(tables, job, u, 0);
}

AOM_ANYWHERE double aom_crossed_areas(AOM_FORM_ARGUMENTS)
{
    return aom_two_areas(tables, job, u, 1);
}

/* An x slope with the phase at a point. */
AOM_ANYWHERE double aom_slope_with_phase(AOM_FORM_ARGUMENTS)
{
    const aom_structure *d = &tables->structure;
    aom_separation s = job->apart;
    double y = s.y + s.first * (u[0] - 0.5);
    return (aom_structure_at(d, s.x - s.first / 2, y) - aom_structure_at(d, s.x + s.first / 2, y)) *
           (0.5 / s.first);
}

/* The mean phases of two equal squares, less the phase's variance. Two points of them differ by a
 * tent along each axis, which is folded at its peak. */
AOM_ANYWHERE double aom_two_cells(AOM_FORM_ARGUMENTS)
{
    const aom_structure *d = &tables->structure;
    aom_separation s = job->apart;
    double x = s.first * u[0], y = s.first * u[1];
    double sum = aom_structure_at(d, s.x + x, s.y + y) + aom_structure_at(d, s.x + x, s.y - y) +
                 aom_structure_at(d, s.x - x, s.y + y) + aom_structure_at(d, s.x - x, s.y - y);
    return -0.5 * (1 - u[0]) * (1 - u[1]) * sum;
}

/* Two modes of one order and phase, on an annulus. Only the angle between two points matters, which
 * leaves three dimensions. The second point is the inner one, so that D's cusp is on an edge. */
AOM_ANYWHERE double aom_two_modes(AOM_FORM_ARGUMENTS)
{
    const aom_radial *radial = &tables->radial;
    aom_mode_pair m = job->modes;
    double hole = radial->obstruction, angle = M_PI * u[2], sine = sin(angle / 2);
    double outer = hole + (1 - hole) * u[0], inner = hole + (outer - hole) * u[1];
    double modes = aom_radial_at(radial, m.order, m.first, outer) *
                       aom_radial_at(radial, m.order, m.second, inner) +
                   aom_radial_at(radial, m.order, m.first, inner) *
                       aom_radial_at(radial, m.order, m.second, outer);
    double square = (outer - inner) * (outer - inner) + 4 * outer * inner * sine * sine;
    double density = 4 * outer * inner * u[0] / ((1 + hole) * (1 + hole));
    return -0.5 * density * modes * cos(m.order * angle) *
           aom_structure_of_square(&tables->structure, m.radius * m.radius * square);
}

AOM_ANYWHERE const aom_integral_job *aom_job_in(const void *data, size_t member)
{
    return (const aom_integral_job *)((const aom_form_tables *)data + 1) + member;
}

#endif
