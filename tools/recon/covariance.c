/* aomatmul-recon covariance */
#include <math.h>
#include <string.h>

#include "kit/print.h"
#include "recon/commands.h"
#include "recon/study.h"

enum {
    DEFAULT_MODES = 20,
    FIRST_MODE = 2 /* in Noll's order */
};

static const char *const kinds[] = {[AOM_COVARIANCE_SLOPES] = "slopes",
                                    [AOM_COVARIANCE_PHASE_SLOPES] = "phase-slopes",
                                    [AOM_COVARIANCE_PHASE] = "phase",
                                    [AOM_COVARIANCE_ZERNIKE] = "zernike",
                                    NULL};
static const char *const units[] = {[AOM_COVARIANCE_SLOPES] = "rad2/m2",
                                    [AOM_COVARIANCE_PHASE_SLOPES] = "rad2/m",
                                    [AOM_COVARIANCE_PHASE] = "rad2",
                                    [AOM_COVARIANCE_ZERNIKE] = "rad2"};

typedef struct job {
    recon_study study;
    int kind;
    aom_covariance_options options;
    aom_covariance result;
    double largest_value, largest_error;
} job;

/* An option that would have no effect is more likely a mistake in --kind. */
static int check_kind(const kit_arguments *given, int kind, aom_error *error)
{
    static const struct {
        const char *option;
        unsigned kinds;
    } uses[] = {
        {"modes", 1 << AOM_COVARIANCE_ZERNIKE},
        {"target", 1 << AOM_COVARIANCE_PHASE_SLOPES},
        {"keep-piston", 1 << AOM_COVARIANCE_PHASE_SLOPES | 1 << AOM_COVARIANCE_PHASE},
        {"four-dimensional", 1 << AOM_COVARIANCE_SLOPES},
    };
    for (size_t i = 0; i < sizeof uses / sizeof *uses; i++)
        if (kit_option_text(given, uses[i].option) && !(uses[i].kinds >> kind & 1))
            return aom_fail(error, KIT_WRONG_USAGE, "--%s does not apply to --kind %s",
                            uses[i].option, kinds[kind]);
    return 0;
}

static int read_options(job *self, aom_error *error)
{
    recon_study *study = &self->study;
    const kit_arguments *given = &study->run->arguments;
    size_t modes = DEFAULT_MODES, target = 1;
    int code = kit_option_choice(given, "kind", kinds, &self->kind, error);
    if (code == 0)
        code = check_kind(given, self->kind, error);
    if (code == 0)
        code = kit_option_count(given, "modes", 1, AOM_MAX_ZERNIKE_MODES, &modes, error);
    if (code == 0)
        code = kit_option_count(given, "target", 1, (size_t)study->telescope->science.targets,
                                &target, error);
    if (code == 0)
        code = kit_option_number(given, "tolerance", 1e-14, 0.1, &study->tolerance, error);
    self->options =
        (aom_covariance_options){.tolerance = study->tolerance,
                                 .seed = study->seed,
                                 .four_dimensional = kit_option_text(given, "four-dimensional"),
                                 .target = (int)target - 1,
                                 .keep_piston = kit_option_text(given, "keep-piston"),
                                 .modes = (int)modes};
    return code;
}

static double bytes_of_result(const job *self)
{
    double slopes = (double)self->study.geometry.slopes, modes = self->options.modes;
    double points = (double)self->study.geometry.phase.valid;
    const double counts[] = {[AOM_COVARIANCE_SLOPES] = slopes * slopes,
                             [AOM_COVARIANCE_PHASE_SLOPES] = points * slopes,
                             [AOM_COVARIANCE_PHASE] = points * points,
                             [AOM_COVARIANCE_ZERNIKE] = modes * modes};
    return 2 * sizeof(double) * counts[self->kind];
}

static double largest(const aom_array *array)
{
    const double *values = array->data;
    double most = 0;
    for (size_t i = 0, count = aom_shape_count(&array->shape); i < count; i++)
        most = fmax(most, fabs(values[i]));
    return most;
}

static int integrate(job *self, aom_error *error)
{
    recon_study *study = &self->study;
    int code = aom_covariance_compute(study->run->compute, study->telescope, self->kind,
                                      &self->options, &self->result, error);
    if (code != 0)
        return aom_description_blame(study->description, code, error);
    study->effort = self->result.effort;
    self->largest_value = largest(&self->result.value);
    self->largest_error = largest(&self->result.error);
    return 0;
}

static void error_cards(aom_draft *draft, const void *context)
{
    const job *self = context;
    aom_draft_text(draft, "BUNIT", units[self->kind], "phase at ATMOSPHERE WAVELENGTH");
    aom_draft_number(draft, "MAXERROR", self->largest_error, "largest standard deviation in ERROR");
}

static void value_cards(aom_draft *draft, const void *context)
{
    const job *self = context;
    const aom_covariance_options *options = &self->options;
    aom_draft_text(draft, "CONTENT", "covariance", "");
    aom_draft_text(draft, "KIND", kinds[self->kind], "");
    error_cards(draft, self);
    if (self->kind == AOM_COVARIANCE_SLOPES)
        aom_draft_flag(draft, "FOURDIM", options->four_dimensional, "over areas, not edges");
    else if (self->kind == AOM_COVARIANCE_ZERNIKE)
        aom_draft_count(draft, "NOLL1", FIRST_MODE, "Noll's number of the first mode");
    else
        aom_draft_flag(draft, "PISTON", options->keep_piston, "whether the phase keeps it");
    if (self->kind == AOM_COVARIANCE_PHASE_SLOPES)
        aom_draft_count(draft, "TARGET", options->target + 1, "whose phase it is");
    study_effort_cards(draft, &self->study);
    study_cards(draft, &self->study);
}

static int save(job *self, aom_error *error)
{
    recon_study *study = &self->study;
    aom_draft *file = &study->files[STUDY_RESULT];
    int code =
        offline_output_image(study->run, file, NULL, &self->result.value, value_cards, self, error);
    if (code == 0)
        code = offline_output_image(study->run, file, "ERROR", &self->result.error, error_cards,
                                    self, error);
    return code != 0 ? code : study_keep(study, error);
}

static double diagonal(const aom_array *square, int index)
{
    return ((const double *)square->data)[(size_t)index * (square->shape.length[1] + 1)];
}

static int report(const job *self, aom_error *error)
{
    const aom_covariance *result = &self->result;
    size_t rows = result->value.shape.length[0], columns = result->value.shape.length[1];
    int modes = self->kind == AOM_COVARIANCE_ZERNIKE ? self->options.modes : 0;
    if (self->study.run->json) {
        json_t *list = modes > 0 ? json_array() : NULL;
        for (int i = 0; i < modes; i++)
            json_array_append_new(list, json_pack("{sisfsf}", "noll", i + FIRST_MODE, "variance",
                                                  diagonal(&result->value, i), "error",
                                                  diagonal(&result->error, i)));
        return study_print_json(&self->study,
                                json_pack("{sssssIsIsfsfso*}", "kind", kinds[self->kind], "unit",
                                          units[self->kind], "rows", (json_int_t)rows, "columns",
                                          (json_int_t)columns, "largest_value", self->largest_value,
                                          "largest_error", self->largest_error, "modes", list),
                                error);
    }
    study_print_system(&self->study);
    kit_line("covariance  %s, %zu x %zu; largest value %.8g %s, largest error %.2g",
             kinds[self->kind], rows, columns, self->largest_value, units[self->kind],
             self->largest_error);
    for (int i = 0; i < modes; i++)
        kit_line("mode %-6d variance %.7g +- %.2g", i + FIRST_MODE, diagonal(&result->value, i),
                 diagonal(&result->error, i));
    study_print_ending(&self->study);
    return 0;
}

static int run_covariance(offline_run *run, aom_error *error)
{
    job self = {0};
    int code = study_open(&self.study, run, error);
    if (code == 0)
        code = read_options(&self, error);
    if (code == 0)
        code = study_start(&self.study, bytes_of_result(&self), error);
    if (code == 0)
        code = integrate(&self, error);
    if (code == 0 && offline_leads(run))
        code = save(&self, error);
    if (code == 0 && offline_leads(run))
        code = report(&self, error);
    aom_covariance_free(&self.result);
    study_close(&self.study);
    return code;
}

static const kit_option covariance_options[] = {
    {.name = "output", .letter = 'o', .value = "FILE", .help = "the FITS file to write"},
    {.name = "kind", .value = "KIND", .help = "slopes (default), phase-slopes, phase or zernike"},
    {.name = "modes", .value = "N", .help = "zernike: how many after piston; default 20"},
    {.name = "target", .value = "N", .help = "phase-slopes: whose phase; default 1"},
    {.name = "keep-piston", .help = "do not take the phase less its mean"},
    {.name = "four-dimensional", .help = "slopes: a coarse cross-check, over areas"},
    {.name = "tolerance", .value = "X", .help = "relative; default 1e-8, modes 1e-6, 4-D 1e-4"},
    RECON_STUDY_OPTIONS,
    {0},
};

const offline_command recon_covariance = {
    .name = "covariance",
    .synopsis = "DESCRIPTION [-o FILE]",
    .summary = "A covariance of the turbulence, with error bars.",
    .notes =
        "The file has the values, and their errors in the extension ERROR. Phase is in radians\n"
        "at r0's wavelength, and slopes are in radians a metre, without noise.\n\n"
        "Example: aomatmul-recon covariance one-star.conf --kind zernike -o zernike.fits",
    .options = {covariance_options},
    .run = run_covariance,
    .spread = offline_always_shared,
};
