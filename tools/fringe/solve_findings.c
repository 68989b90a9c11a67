#include "fringe/solve_findings.h"

#include <math.h>

static void add_fit(solve_findings *self, const aom_gain_fit *fit)
{
    self->fits++;
    self->outcomes[fit->outcome]++;
    self->tied += fit->tied;
    self->iterations += fit->iterations;
    if (fit->iterations > self->most_iterations)
        self->most_iterations = fit->iterations;
    self->likeness = fmax(self->likeness, fit->likeness);
    if (fit->outcome == AOM_FIT_UNFINISHED)
        self->change = fmax(self->change, fit->change);
    if (fit->outcome == AOM_FIT_CONVERGED || fit->outcome == AOM_FIT_UNFINISHED) {
        self->power += fit->power;
        self->misfit += fit->misfit;
    }
}

/* Its gains are every other one. */
static void add_set(solve_findings *self, const aom_gain *gains, size_t antennas)
{
    size_t groups = 0, reference = 0;
    for (const aom_gain *gain = gains; gain <= gains + 2 * (antennas - 1); gain += 2) {
        self->gains++;
        self->states[gain->state]++;
        groups = gain->group > groups ? gain->group : groups;
        reference = gain->group == 1 ? gain->reference : reference;
    }
    if (groups == 0) {
        self->vacant[gains->direction][gains->polarisation]++;
        return;
    }
    self->sets++;
    self->split += groups > 1;
    if (reference > 0)
        self->references[reference - 1]++;
    for (size_t a = 0; a < antennas; a++) {
        self->dead[a] += gains[2 * a].state == AOM_GAIN_DEAD;
        self->faint[a] += gains[2 * a].state == AOM_GAIN_FAINT;
        if (groups > self->most_groups)
            self->groups[a] = gains[2 * a].group;
    }
    self->most_groups = groups > self->most_groups ? groups : self->most_groups;
}

void solve_findings_add(solve_findings *findings, const aom_gain_solution *solution,
                        size_t antennas)
{
    for (size_t i = 0; i < solution->blocks; i++)
        add_fit(findings, &solution->fits[i]);
    size_t count = 0;
    const aom_gain *gains = aom_gain_table_gains(solution->table, &count);
    for (size_t i = 0; i < count; i += 2 * antennas) {
        add_set(findings, gains + i, antennas);
        add_set(findings, gains + i + 1, antennas);
    }
}

int solve_findings_check(const solve_findings *findings, const solve_job *job, aom_error *error)
{
    const size_t *outcomes = findings->outcomes;
    if (outcomes[AOM_FIT_CONVERGED] + outcomes[AOM_FIT_UNFINISHED] > 0)
        return 0;
    if (outcomes[AOM_FIT_DIVERGED] > 0)
        return aom_fail(error, EDOM, "every fit diverged; try a --step under %g",
                        job->options.step);
    return aom_fail(error, EDOM,
                    "nothing can be solved: on every baseline, %s or the models are flagged, zero "
                    "or not finite",
                    job->path);
}
