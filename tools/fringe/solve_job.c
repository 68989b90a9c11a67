#include "fringe/solve_job.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "fringe/gains/table.h"
#include "fringe/optics.h"
#include "fringe/predict/beams.h"
#include "fringe/visibility.h"

const kit_option solve_job_options[] = {
    {.name = "interval",
     .value = "N",
     .repeats = true,
     .help = "times in a solution, or all; once, or for each model; default 1"},
    {.name = "block-channels", .value = "N", .help = "channels in a solution, or all (default)"},
    {.name = "phase-only", .help = "keep every amplitude at 1"},
    {.name = "reference",
     .value = "ANTENNA",
     .help = "the name or number whose phase is 0; default: the first"},
    {.name = "zero-mean", .help = "make the mean phase 0 instead"},
    {.name = "step", .value = "MU", .help = "of each iteration; default 0.2"},
    {.name = "tolerance",
     .value = "T",
     .help = "of the gains' mean change, over the step; default 1e-5"},
    {.name = "iterations", .value = "N", .help = "the most for a solution; default 1000"},
    {.name = "start", .value = "FILE", .help = "gains to start from, instead of 1"},
    {.name = "propagate", .help = "start each interval from the one before"},
    {0},
};

static int check_presence(const kit_arguments *given, aom_error *error)
{
    if (given->word_count < 2)
        return aom_fail(error, KIT_WRONG_USAGE, "data and a model are needed");
    if (given->word_count - 1 > AOM_MAX_DIRECTIONS)
        return aom_fail(error, KIT_WRONG_USAGE, "there may be at most %d models",
                        AOM_MAX_DIRECTIONS);
    if (kit_option_text(given, "reference") && kit_option_text(given, "zero-mean"))
        return aom_fail(error, KIT_WRONG_USAGE, "give --reference or --zero-mean, not both");
    if (kit_option_text(given, "direction") && !kit_option_text(given, "corrected"))
        return aom_fail(error, KIT_WRONG_USAGE, "--direction means nothing without --corrected");
    return 0;
}

static int read_length(const char *name, const char *text, size_t *length, aom_error *error)
{
    double number = AOM_MAX_UVFITS_ROWS;
    if (strcmp(text, "all") != 0 &&
        (kit_parse_number(name, text, 1, number, &number, NULL) != 0 || number != floor(number)))
        return aom_fail(error, KIT_WRONG_USAGE,
                        "--%s needs a whole number from 1, or all, not \"%s\"", name, text);
    *length = (size_t)number;
    return 0;
}

static int read_lengths(solve_job *self, const kit_arguments *given, aom_error *error)
{
    size_t count = 0;
    while (kit_option_at(given, "interval", count))
        count++;
    if (count > 1 && count != self->directions)
        return aom_fail(error, KIT_WRONG_USAGE,
                        "give --interval once, or once for each of the %zu models",
                        self->directions);
    const char *text = kit_option_text(given, "block-channels");
    int code = read_length("block-channels", text ? text : "all", &self->block_channels, error);
    for (size_t d = 0; code == 0 && d < self->directions; d++) {
        text = kit_option_at(given, "interval", count > 1 ? d : 0);
        code = read_length("interval", text ? text : "1", &self->intervals[d], error);
    }
    return code;
}

static int read_method(solve_job *self, const kit_arguments *given, aom_error *error)
{
    aom_solve_options *options = &self->options;
    *options = (aom_solve_options){.step = AOM_SOLVE_STEP,
                                   .tolerance = AOM_SOLVE_TOLERANCE,
                                   .iterations = AOM_SOLVE_ITERATIONS,
                                   .phase_only = kit_option_text(given, "phase-only"),
                                   .zero_mean = kit_option_text(given, "zero-mean")};
    self->propagate = kit_option_text(given, "propagate");
    size_t direction = 1;
    int code = kit_option_number(given, "step", 1e-3, 1, &options->step, error);
    if (code == 0)
        code = kit_option_number(given, "tolerance", 1e-12, 1, &options->tolerance, error);
    if (code == 0)
        code = kit_option_count(given, "iterations", 1, AOM_SOLVE_MOST_ITERATIONS,
                                &options->iterations, error);
    if (code == 0)
        code = kit_option_count(given, "direction", 1, self->directions, &direction, error);
    self->corrected_direction = direction - 1;
    return code;
}

/* A name comes first, since names may be numbers. */
static int find_reference(solve_job *self, const char *text, aom_error *error)
{
    size_t count = self->observation->antenna_count;
    double number = 0;
    for (size_t i = count; i-- > 0;)
        if (strcmp(self->observation->antennas[i].name, text) == 0)
            number = (double)i + 1;
    if (number == 0 && (kit_parse_number("", text, 1, (double)count, &number, NULL) != 0 ||
                        number != floor(number)))
        return aom_fail(error, EINVAL,
                        "--reference: %s has no antenna \"%s\"; give a name such as %s, or a "
                        "number from 1 to %zu",
                        self->path, text, self->observation->antennas->name, count);
    self->options.reference = (size_t)number;
    return 0;
}

static int load_start(solve_job *self, const char *path, aom_error *error)
{
    int code = aom_gain_table_load(path, &self->start, error);
    if (code != 0)
        return code;
    self->options.start = self->start;
    if (aom_gain_table_directions(self->start) != self->directions)
        return aom_fail(error, EINVAL, "%s: its directions number %zu, and the models %zu", path,
                        aom_gain_table_directions(self->start), self->directions);
    uint32_t indices[AOM_MAX_ANTENNAS];
    code = aom_gain_table_match(self->start, self->observation, indices, error);
    return code != 0 ? aom_fail_within(error, code, "%s", path) : 0;
}

static int load_data(solve_job *self, const offline_run *run, aom_error *error)
{
    const char *reference = kit_option_text(&run->arguments, "reference");
    const char *start = kit_option_text(&run->arguments, "start");
    int code = aom_uvfits_open(self->path, &self->data, error);
    if (code != 0)
        return code;
    self->observation = aom_uvfits_observation(self->data);
    if (self->observation->antenna_count < 2)
        return aom_fail(error, EINVAL, "%s has one antenna, and so no baseline", self->path);
    if (reference)
        code = find_reference(self, reference, error);
    if (code == 0 && start)
        code = load_start(self, start, error);
    return code != 0 ? code : solve_times_survey(&self->times, run->compute, self->data, error);
}

static int load_models(solve_job *self, const offline_run *run, aom_error *error)
{
    const kit_arguments *given = &run->arguments;
    int code = fringe_optics_load(given, self->observation, &self->prediction, &self->beams, error);
    if (code == 0)
        code = aom_beams_check(&self->prediction, self->observation->antenna_count, error);
    bool predicts = false;
    for (size_t d = 0; code == 0 && d < self->directions; d++) {
        self->models[d].path = given->words[d + 1];
        code = solve_model_open(&self->models[d], self, run->compute, error);
        predicts |= self->models[d].sky != NULL;
    }
    for (const kit_option *each = fringe_optics_options; code == 0 && !predicts && each->name;
         each++)
        if (kit_option_text(given, each->name))
            return aom_fail(error, KIT_WRONG_USAGE, "--%s is for a sky table, and no model is one",
                            each->name);
    return code;
}

static int fit_lengths(solve_job *self, aom_error *error)
{
    size_t times = self->times.count;
    self->block_channels = aom_min_size(self->block_channels, self->observation->channels);
    self->period = 1;
    for (size_t d = 0; d < self->directions; d++) {
        size_t interval = self->intervals[d] = aom_min_size(self->intervals[d], times),
               common = self->period;
        while (common < times && common % interval != 0)
            common += self->period;
        self->period = aom_min_size(common, times);
    }
    if (solve_job_gains(self, times) <= (double)AOM_MAX_GAINS)
        return 0;
    return aom_fail(
        error, EFBIG,
        "that would be %.0f gains, and a table may have %zu; raise --interval or --block-channels",
        solve_job_gains(self, times), AOM_MAX_GAINS);
}

double solve_job_gains(const solve_job *job, size_t times)
{
    double spans = 0;
    for (size_t d = 0; d < job->directions; d++)
        spans += ceil((double)times / (double)job->intervals[d]);
    return spans * ceil((double)job->observation->channels / (double)job->block_channels) * 2 *
           (double)job->observation->antenna_count;
}

int solve_job_load(solve_job *job, offline_run *run, aom_error *error)
{
    const kit_arguments *given = &run->arguments;
    *job = (solve_job){0};
    int code = check_presence(given, error);
    if (code != 0)
        return code;
    job->path = given->words[0];
    job->directions = given->word_count - 1;
    code = read_lengths(job, given, error);
    if (code == 0)
        code = read_method(job, given, error);
    if (code == 0)
        code = offline_start(run, error);
    if (code == 0)
        code = load_data(job, run, error);
    if (code == 0)
        code = load_models(job, run, error);
    return code != 0 ? code : fit_lengths(job, error);
}

void solve_job_free(solve_job *job)
{
    for (size_t d = 0; d < job->directions; d++) {
        aom_uvfits_close(job->models[d].file);
        aom_sky_close(job->models[d].sky);
    }
    free(job->beams);
    aom_gain_table_free(job->start);
    solve_times_free(&job->times);
    aom_uvfits_close(job->data);
}
