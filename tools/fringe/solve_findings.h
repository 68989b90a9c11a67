/* What the solutions of a file say, added up, and its report. */
#ifndef FRINGE_SOLVE_FINDINGS_H
#define FRINGE_SOLVE_FINDINGS_H

#include "fringe/solve_job.h"

/* A set is the gains of all antennas in one direction, interval, block and polarisation. Those that
 * are wholly dead count only as `vacant`, since no antenna is to blame. */
typedef struct solve_findings {
    size_t fits, outcomes[AOM_FIT_OUTCOMES], tied;
    size_t iterations, most_iterations;
    double change;        /* the largest of the fits that are unfinished */
    double power, misfit; /* of those that have gains */
    double likeness;

    /* Over neighbouring channels of the data that were fitted badly: the power of each pair, its
     * square, and the squared difference of the two amplitudes. */
    struct {
        double power, squares, jitter;
    } pairs;

    size_t gains, states[AOM_GAIN_STATES];
    size_t sets, vacant[AOM_MAX_DIRECTIONS][2];
    size_t below[AOM_MAX_DIRECTIONS]; /* components of its sky, under the horizon */
    size_t dead[AOM_MAX_ANTENNAS], faint[AOM_MAX_ANTENNAS]; /* in so many sets */
    size_t references[AOM_MAX_ANTENNAS];                    /* of group 1, likewise */

    size_t split; /* sets with several groups */
    size_t most_groups;
    uint16_t groups[AOM_MAX_ANTENNAS]; /* each antenna's, in the first set with so many */
} solve_findings;

void solve_findings_add(solve_findings *findings, const aom_gain_solution *solution,
                        const aom_visibilities *data, size_t antennas);
/* Whether the fits leave most of the data, and that cannot be noise. */
bool solve_findings_miss_signal(const solve_findings *findings, const solve_job *job);
/* Fails, with the cause, if no gain has a value. */
int solve_findings_check(const solve_findings *findings, const solve_job *job, aom_error *error);
/* Warnings go to standard error, with --json too. */
int solve_findings_report(const solve_findings *findings, const solve_job *job,
                          const offline_run *run, aom_error *error);

#endif
