/* What the command line of `solve` describes: data, models, and how to solve. */
#ifndef FRINGE_SOLVE_JOB_H
#define FRINGE_SOLVE_JOB_H

#include <aomatmul/simulate.h>
#include <aomatmul/solve.h>

#include "fringe/solve_times.h"
#include "offline/run.h"

/* One of the two is open. */
typedef struct solve_model {
    const char *path;
    aom_uvfits *file;
    aom_sky *sky;
} solve_model;

typedef struct solve_job {
    const char *path;
    aom_uvfits *data;
    const aom_observation *observation;
    solve_times times;

    solve_model models[AOM_MAX_DIRECTIONS];
    size_t directions;
    aom_prediction prediction;
    aom_beam *beams;

    size_t intervals[AOM_MAX_DIRECTIONS], block_channels; /* none beyond what the data have */
    size_t period; /* times after which all directions' intervals end together */
    aom_solve_options options;
    aom_gain_table *start;
    bool propagate;
    size_t corrected_direction;
} solve_job;

extern const kit_option solve_job_options[];

/* Starts the run, and checks all that can be checked without the samples. Whatever the result, end
 * with solve_job_free. */
int solve_job_load(solve_job *job, offline_run *run, aom_error *error);
void solve_job_free(solve_job *job);
/* How many gains so many times have, from the start of a period. */
double solve_job_gains(const solve_job *job, size_t times);

/* Opens the model at `path`, and refuses it unless it is for the job's data. */
int solve_model_open(solve_model *model, const solve_job *job, aom_compute *compute,
                     aom_error *error);

#endif
