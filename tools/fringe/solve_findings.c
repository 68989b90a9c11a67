#include "fringe/solve_findings.h"

#include <math.h>

/* A fit is bad if it leaves more than this share of the data's power. */
#define BAD_MISFIT 0.5
/* Of the pairs' power. Noise gives 1 - pi / 4, or 0.12 after Hanning smoothing, and a smooth signal
 * of 15 times its power gives this. */
#define STEADY_JITTER 0.03
/* Among so many pairs of equal power, noise is not steady by chance. */
#define LEAST_PAIRS 50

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

/* Of one product of a row. */
static void add_pairs(solve_findings *self, const aom_complex *values, const float *weights,
                      size_t channels)
{
    double before = 0;
    for (size_t c = 0; c < channels; c++) {
        size_t at = c * AOM_PRODUCTS;
        double now = weights[at] > 0 ? hypot(values[at].re, values[at].im) : 0;
        double weight = c > 0 ? fminf(weights[at], weights[at - AOM_PRODUCTS]) : 0;
        double power = weight * (now * now + before * before);
        if (now > 0 && before > 0 && isfinite(power)) {
            self->pairs.power += power;
            self->pairs.squares += power * power;
            self->pairs.jitter += weight * (now - before) * (now - before);
        }
        before = now;
    }
}

/* Weights often have no scale, so only the data can tell whether they are noise. */
static void add_data(solve_findings *self, const aom_visibilities *data)
{
    for (size_t row = 0; row < data->rows; row++) {
        if (data->baselines[row].first == data->baselines[row].second)
            continue;
        const aom_complex *values = data->values + row * data->channels * AOM_PRODUCTS;
        const float *weights = data->weights + row * data->channels * AOM_PRODUCTS;
        add_pairs(self, values + AOM_XX, weights + AOM_XX, data->channels);
        add_pairs(self, values + AOM_YY, weights + AOM_YY, data->channels);
    }
}

bool solve_findings_miss_signal(const solve_findings *findings, const solve_job *job)
{
    /* There the data may have any scale, and the misfit says nothing. */
    if (job->options.phase_only && job->directions == 1)
        return false;
    double power = findings->pairs.power;
    return findings->misfit > BAD_MISFIT * findings->power &&
           power * power > LEAST_PAIRS * findings->pairs.squares &&
           findings->pairs.jitter < STEADY_JITTER * power;
}

void solve_findings_add(solve_findings *findings, const aom_gain_solution *solution,
                        const aom_visibilities *data, size_t antennas)
{
    double power = findings->power, misfit = findings->misfit;
    for (size_t i = 0; i < solution->blocks; i++)
        add_fit(findings, &solution->fits[i]);
    if (findings->misfit - misfit > BAD_MISFIT * (findings->power - power))
        add_data(findings, data);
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
