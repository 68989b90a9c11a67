/* Saying what `solve` found. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "fringe/gains/table.h"
#include "fringe/solve_findings.h"
#include "kit/print.h"

enum {
    MOST_NAMED = 12
};

typedef struct roll {
    char text[MOST_NAMED * 96];
    size_t count;
} roll;

static const char *const outcome_names[AOM_FIT_OUTCOMES] = {"converged", "unfinished", "diverged",
                                                            "empty"};

#define warn(...) (fputs("warning: ", stderr), kit_print(stderr, __VA_ARGS__), fputc('\n', stderr))

/* Says in how many of the sets, unless that is all. */
static void enrol(roll *self, const aom_antenna *antenna, size_t count, size_t sets)
{
    if (count == 0 || self->count++ > MOST_NAMED)
        return;
    char share[56] = "", *end = strchr(self->text, '\0');
    if (count < sets)
        snprintf(share, sizeof share, " (%zu of %zu)", count, sets);
    bool more = self->count > MOST_NAMED;
    snprintf(end, sizeof self->text - (size_t)(end - self->text), "%s%s%s",
             self->count > 1 ? ", " : "", more ? "..." : antenna->name, more ? "" : share);
}

static roll name_antennas(const solve_job *job, const size_t *counts, size_t sets)
{
    roll names = {0};
    for (size_t a = 0; a < job->observation->antenna_count; a++)
        enrol(&names, &job->observation->antennas[a], counts[a], sets);
    return names;
}

static double misfit_share(const solve_findings *self)
{
    return self->power > 0 && isfinite(self->misfit / self->power) ? self->misfit / self->power : 0;
}

static void warn_of_fits(const solve_findings *self, const solve_job *job)
{
    if (self->outcomes[AOM_FIT_UNFINISHED] > 0)
        warn("%zu of %zu fits did not converge in %zu iterations: the change is up to %.2g, and "
             "the tolerance %g",
             self->outcomes[AOM_FIT_UNFINISHED], self->fits, job->options.iterations, self->change,
             job->options.tolerance);
    if (self->outcomes[AOM_FIT_DIVERGED] > 0)
        warn("%zu of %zu fits diverged, and have no gains; try a --step under %g",
             self->outcomes[AOM_FIT_DIVERGED], self->fits, job->options.step);
    if (solve_findings_miss_signal(self, job))
        warn("the fits leave %.0f %% of the data's power, which is not noise; check the models and "
             "the sign of the data's phases, or lower --interval and --block-channels",
             100 * misfit_share(self));
    if (self->states[AOM_GAIN_MIXED] > 0)
        warn("%zu of %zu gains have no weight, as their directions cannot be told apart; raise "
             "--interval or --block-channels, or join the models",
             self->states[AOM_GAIN_MIXED], self->gains);
    if (self->states[AOM_GAIN_AMBIGUOUS] > 0)
        warn("%zu of %zu gains have ambiguous amplitudes: their baselines fix only products",
             self->states[AOM_GAIN_AMBIGUOUS], self->gains);
    for (size_t d = 0; d < job->directions; d++) {
        if (self->below[d] > 0)
            warn("%s: left out %zu below the horizon at the start", job->models[d].path,
                 self->below[d]);
        if (self->vacant[d][0] + self->vacant[d][1] > 0)
            warn("%s: no usable sample for %zu of its solutions in X, and %zu in Y",
                 job->models[d].path, self->vacant[d][0], self->vacant[d][1]);
    }
}

static void warn_of_antennas(const solve_findings *self, const solve_job *job)
{
    const aom_antenna *antennas = job->observation->antennas;
    roll dead = name_antennas(job, self->dead, self->sets),
         faint = name_antennas(job, self->faint, self->sets), apart = {0};
    if (dead.count > 0)
        warn("%zu dead, without data or a model: %s", dead.count, dead.text);
    if (faint.count > 0)
        warn("%zu faint, and perhaps only noise: %s", faint.count, faint.text);
    for (size_t a = 0; a < job->observation->antenna_count; a++)
        enrol(&apart, &antennas[a], self->groups[a] > 1, 1);
    if (self->split > 0)
        warn("in %zu of %zu solutions the antennas fall into up to %zu disconnected groups, whose "
             "phases cannot be compared; outside the largest: %s",
             self->split, self->sets, self->most_groups, apart.text);
    size_t wanted = job->options.reference, others = 0;
    for (size_t a = 0; wanted > 0 && a < job->observation->antenna_count; a++)
        others += a + 1 != wanted ? self->references[a] : 0;
    if (others > 0)
        warn("in %zu of %zu solutions %s is dead, mixed or cut off, and another antenna is the "
             "reference",
             others, self->sets, antennas[wanted - 1].name);
}

static json_t *list_antennas(const solve_job *job, const size_t *counts)
{
    json_t *list = json_array();
    for (size_t a = 0; a < job->observation->antenna_count; a++)
        if (counts[a] > 0)
            json_array_append_new(list, json_pack("{sIsosI}", "antenna", (json_int_t)a + 1, "name",
                                                  kit_json_text(job->observation->antennas[a].name),
                                                  "solutions", (json_int_t)counts[a]));
    return list;
}

static json_t *list_directions(const solve_findings *self, const solve_job *job)
{
    json_t *list = json_array();
    for (size_t d = 0; d < job->directions; d++)
        json_array_append_new(
            list,
            json_pack("{sosIs[II]sI}", "model", kit_json_text(job->models[d].path), "interval",
                      (json_int_t)job->intervals[d], "vacant", (json_int_t)self->vacant[d][0],
                      (json_int_t)self->vacant[d][1], "below_horizon", (json_int_t)self->below[d]));
    return list;
}

static json_t *describe(const solve_findings *self, const solve_job *job, const char *path,
                        double seconds)
{
    json_t *fits = json_object(), *gains = json_object(), *groups = json_array();
    for (int i = 0; i < AOM_FIT_OUTCOMES; i++)
        json_object_set_new(fits, outcome_names[i], kit_json_counter(self->outcomes[i]));
    for (int i = 0; i < AOM_GAIN_STATES; i++)
        json_object_set_new(gains, aom_gain_state_name(i), kit_json_counter(self->states[i]));
    for (size_t a = 0; self->split > 0 && a < job->observation->antenna_count; a++)
        json_array_append_new(groups, json_integer(self->groups[a]));
    return json_pack(
        "{so sIsIsI so soso sIsfsfsfsI sIsososo sIso sf}", "file", kit_json_text(path), "antennas",
        (json_int_t)job->observation->antenna_count, "times", (json_int_t)job->times.count,
        "channels", (json_int_t)job->observation->channels, "directions",
        list_directions(self, job), "fits", fits, "gains", gains, "most_iterations",
        (json_int_t)self->most_iterations, "change", self->change, "misfit", misfit_share(self),
        "likeness", self->likeness, "tied", (json_int_t)self->tied, "solutions",
        (json_int_t)self->sets, "dead", list_antennas(job, self->dead), "faint",
        list_antennas(job, self->faint), "references", list_antennas(job, self->references),
        "disconnected", (json_int_t)self->split, "groups", groups, "seconds", seconds);
}

static void print_counts(const solve_findings *self)
{
    printf("fits          %zu converged", self->outcomes[0]);
    for (int i = 1; i < AOM_FIT_OUTCOMES; i++)
        if (self->outcomes[i] > 0)
            printf(", %zu %s", self->outcomes[i], outcome_names[i]);
    printf("\ngains         %zu solved", self->states[0]);
    for (int i = 1; i < AOM_GAIN_STATES; i++)
        if (self->states[i] > 0)
            printf(", %zu %s", self->states[i], aom_gain_state_name(i));
    putchar('\n');
}

int solve_findings_report(const solve_findings *findings, const solve_job *job,
                          const offline_run *run, aom_error *error)
{
    const char *path = kit_option_text(&run->arguments, "output");
    double seconds = (double)(aom_now() - run->began) / AOM_SECOND;
    warn_of_fits(findings, job);
    warn_of_antennas(findings, job);
    if (run->json)
        return kit_print_new_json(describe(findings, job, path, seconds), error);
    kit_line("data          antennas %zu, times %zu, channels %zu, directions %zu",
             job->observation->antenna_count, job->times.count, job->observation->channels,
             job->directions);
    print_counts(findings);
    kit_line("iterations    %.0f on average, %zu at most",
             (double)findings->iterations /
                 (double)(findings->fits - findings->outcomes[AOM_FIT_EMPTY]),
             findings->most_iterations);
    kit_line("misfit        %.3g of the data's power", misfit_share(findings));
    if (job->directions > 1)
        kit_line("likeness      %.4f between directions, at most", findings->likeness);
    kit_line("zero phase    %s",
             job->options.zero_mean
                 ? "the mean"
                 : name_antennas(job, findings->references, findings->sets).text);
    if (findings->tied > 0)
        kit_line("Y against X   measured by the cross-hands in %zu of %zu fits", findings->tied,
                 findings->fits);
    kit_line("wrote         %s in %.2f s", path, seconds);
    return 0;
}
