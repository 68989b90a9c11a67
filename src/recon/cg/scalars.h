/* One system's scalars and every decision about it, for the CPU and the GPU alike. */
#ifndef AOM_RECON_CG_SCALARS_H
#define AOM_RECON_CG_SCALARS_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/anywhere.h"

/* How often a system goes on from its recomputed residual, when rounding has parted that from the
 * recurrence's. More would not get past what float64 can reach. */
#define AOM_CG_MOST_RESTARTS 4
/* The recurrence stops here whatever the tolerance, long before its sums underflow. */
#define AOM_CG_LEAST_GOAL 1e-20

/* Each step that leaves sums for the reduction, and what they are. z is r, preconditioned. */
typedef enum aom_cg_stage {
    AOM_CG_AFTER_PART1,    /* <q, p> */
    AOM_CG_AFTER_PART2,    /* <r, r>, <z, r> */
    AOM_CG_AFTER_RESIDUAL, /* <r, r>, <z, r>, <b, b> */
} aom_cg_stage;

#define AOM_CG_SUM_COUNT(stage) ((int)(stage) + 1)
#define AOM_CG_MOST_SUMS 3

/* All but a running system are frozen: their alpha and beta are 0, so r and x keep their bits. */
typedef enum aom_cg_status {
    AOM_CG_NEW,
    AOM_CG_RUNNING,
    AOM_CG_PAUSED, /* until its residual is recomputed */
    AOM_CG_SOLVED,
    AOM_CG_MISSED,
    AOM_CG_INDEFINITE,
    AOM_CG_NOT_FINITE,
} aom_cg_status;

/* Zeros, for a new system. The residuals are relative to `norm`, which is that of b. */
typedef struct aom_cg_system {
    double norm, rho;
    double first, last, recomputed;
    size_t iterations;
    int restarts;
    aom_cg_status status;
} aom_cg_system;

typedef struct aom_cg_limits {
    double tolerance;
    size_t most_iterations;
} aom_cg_limits;

AOM_ANYWHERE double aom_cg_alpha(aom_cg_system *system, double curvature)
{
    if (system->status != AOM_CG_RUNNING)
        return 0;
    if (curvature > 0)
        return system->rho / curvature;
    system->status = AOM_CG_INDEFINITE;
    return 0;
}

AOM_ANYWHERE double aom_cg_beta(aom_cg_system *system, const double *sums, aom_cg_limits limits)
{
    if (system->status != AOM_CG_RUNNING)
        return 0;
    double previous = system->rho;
    system->rho = sums[1];
    system->last = sqrt(sums[0]) / system->norm;
    system->iterations++;
    /* A system that has missed once aims lower. */
    double goal = system->restarts > 0 ? limits.tolerance / 2 : limits.tolerance;
    if (system->last > fmax(goal, AOM_CG_LEAST_GOAL) && system->iterations < limits.most_iterations)
        return system->rho / previous;
    system->status = AOM_CG_PAUSED;
    return 0;
}

/* Only a recomputed residual starts a system or finishes it. */
AOM_ANYWHERE void aom_cg_judge(aom_cg_system *system, const double *sums, aom_cg_limits limits)
{
    system->rho = sums[1];
    system->norm = sqrt(sums[2]);
    system->recomputed = system->norm > 0 ? sqrt(sums[0]) / system->norm : 0;
    if (system->status == AOM_CG_NEW)
        system->first = system->last = system->recomputed;
    else
        system->restarts++;
    if (system->recomputed <= limits.tolerance)
        system->status = AOM_CG_SOLVED;
    else if (system->iterations >= limits.most_iterations ||
             system->restarts > AOM_CG_MOST_RESTARTS)
        system->status = AOM_CG_MISSED;
    else
        system->status = AOM_CG_RUNNING;
}

/* Takes a stage's totals, and gives the next step's factor: alpha after part1, and otherwise beta.
 */
AOM_ANYWHERE double aom_cg_advance(aom_cg_system *system, aom_cg_stage stage, const double *sums,
                                   aom_cg_limits limits)
{
    for (int i = 0; i < AOM_CG_SUM_COUNT(stage) && i < AOM_CG_MOST_SUMS; i++)
        if (!(fabs(sums[i]) <= DBL_MAX) && system->status != AOM_CG_INDEFINITE)
            system->status = AOM_CG_NOT_FINITE;
    if (stage == AOM_CG_AFTER_PART1)
        return aom_cg_alpha(system, sums[0]);
    if (stage == AOM_CG_AFTER_PART2)
        return aom_cg_beta(system, sums, limits);
    if (system->status == AOM_CG_NEW || system->status == AOM_CG_PAUSED)
        aom_cg_judge(system, sums, limits);
    return 0;
}

#endif
