/* aomatmul-recon mmse and budget */
#include <math.h>

#include "array/fit.h"
#include "base/path.h"
#include "kit/print.h"
#include "recon/commands.h"
#include "recon/study.h"

/* Coarser integrals can leave the slopes' covariance indefinite. */
#define COARSEST_TOLERANCE 1e-6

typedef struct job {
    recon_study study;
    aom_mmse_options options;
    aom_mmse *mmse;
    const char *given; /* the file of a matrix that is only to be judged */
    aom_array matrix;
    aom_orientation orientation;
    int predicted; /* how many of the budgets */
    aom_budget budgets[AOM_MAX_TARGETS];
} job;

static int read_options(job *self, aom_error *error)
{
    recon_study *study = &self->study;
    const kit_arguments *given = &study->run->arguments;
    int code =
        kit_option_number(given, "tolerance", 1e-14, COARSEST_TOLERANCE, &study->tolerance, error);
    self->options = (aom_mmse_options){.tolerance = study->tolerance, .seed = study->seed};
    if (code == 0)
        code = kit_option_number(given, "regularisation", 1e-12, 1e3, &self->options.regularisation,
                                 error);
    return code;
}

static aom_side side_of(const job *self, size_t length, const char *what)
{
    aom_side side = {.shape = {1, {length}}};
    snprintf(side.label, sizeof side.label, "the %s of %s", what,
             self->study.run->arguments.words[0]);
    return side;
}

static int load_matrix(job *self, aom_error *error)
{
    const kit_arguments *given = &self->study.run->arguments;
    int orientation = AOM_ORIENTATION_AUTO;
    int code = kit_option_choice(given, "orientation", aom_orientation_names, &orientation, error);
    self->given = kit_option_text(given, "matrix");
    if (code == 0 && !self->given && orientation != AOM_ORIENTATION_AUTO)
        return aom_fail(error, KIT_WRONG_USAGE, "--orientation needs --matrix");
    if (code != 0 || !self->given)
        return code;
    aom_matrix_job wanted = {side_of(self, self->study.geometry.slopes, "slopes"),
                             side_of(self, self->study.geometry.commands, "commands"), orientation};
    aom_readings readings;
    code = aom_matrix_readings(self->given, &wanted, &readings, error);
    if (code == 0)
        code = aom_readings_require_one(self->given, &readings, error);
    if (code != 0)
        return code;
    self->orientation = readings.each[0].orientation;
    return aom_matrix_load(self->given, &readings.each[0], &self->matrix, error);
}

static int integrate(job *self, aom_error *error)
{
    recon_study *study = &self->study;
    int code =
        aom_mmse_create(study->run->compute, study->telescope, &self->options, &self->mmse, error);
    if (code != 0)
        return aom_description_blame(study->description, code, error);
    study->effort = aom_mmse_effort(self->mmse);
    return 0;
}

static int predict(job *self, aom_error *error)
{
    aom_matrix_view view;
    self->predicted = self->study.telescope->science.targets;
    int code = aom_array_as_matrix(&self->matrix, self->orientation, &view, error);
    return code != 0 ? code : aom_mmse_budget(self->mmse, &view, self->budgets, error);
}

static void matrix_cards(aom_draft *draft, const void *context)
{
    const job *self = context;
    aom_draft_text(draft, "CONTENT", "control matrix", "outputs first");
    aom_draft_text(draft, "METHOD", "mmse", "estimates the turbulence from open-loop slopes");
    if (self->options.regularisation > 0)
        aom_draft_number(draft, "REGULAR", self->options.regularisation,
                         "price of a squared command");
    for (int i = 0; i < self->predicted; i++)
        aom_draft_number(draft, aom_path_format("STREHL%d", i + 1).text, self->budgets[i].strehl,
                         "predicted for this target");
    study_effort_cards(draft, &self->study);
    study_cards(draft, &self->study);
}

static void response_cards(aom_draft *draft, const void *context)
{
    const job *self = context;
    aom_draft_text(draft, "CONTENT", "response", "slopes for each actuator's unit command");
    aom_draft_text(draft, "METHOD", "model", "");
    aom_draft_text(draft, "POKED", "actuators", "what the slowest axis counts");
    study_cards(draft, &self->study);
}

static int save(job *self, aom_error *error)
{
    recon_study *study = &self->study;
    aom_draft *file = &study->files[STUDY_RESPONSE];
    aom_array response = {0};
    int code = file->path ? aom_mmse_response(self->mmse, &response, error) : 0;
    if (code == 0)
        code = offline_output_image(study->run, &study->files[STUDY_RESULT], NULL, &self->matrix,
                                    matrix_cards, self, error);
    if (code == 0)
        code = offline_output_image(study->run, file, NULL, &response, response_cards, self, error);
    aom_array_free(&response);
    return code != 0 ? code : study_keep(study, error);
}

/* The rms optical path. */
static double nanometres(const aom_science *science, double variance)
{
    return sqrt(fmax(variance, 0)) * science->wavelength / (2 * M_PI) * 1e9;
}

static json_t *json_of_budgets(const job *self)
{
    const aom_science *science = &self->study.telescope->science;
    json_t *list = self->predicted > 0 ? json_array() : NULL;
    for (int i = 0; i < self->predicted; i++) {
        const aom_budget *each = &self->budgets[i];
        json_array_append_new(list,
                              json_pack("{sfsfsfsfsfsfsf}", "uncorrected", each->uncorrected,
                                        "fitting", each->fitting, "estimation", each->estimation,
                                        "noise", each->noise, "total", each->total, "total_nm",
                                        nanometres(science, each->total), "strehl", each->strehl));
    }
    return json_pack("{so*}", "budgets", list);
}

static void print_budgets(const job *self)
{
    const aom_science *science = &self->study.telescope->science;
    kit_line("error       in square radians at %g nm, without delay:", science->wavelength * 1e9);
    puts(
        "  target      x\"      y\"  weight uncorrected   fitting estimation  of it noise     total"
        "  nm rms  Strehl");
    for (int i = 0; i < self->predicted; i++) {
        const aom_budget *each = &self->budgets[i];
        const aom_target *target = &science->target[i];
        kit_line("  %6d %7.4g %7.4g %7.3g %11.4g %9.4g %10.4g %12.4g %9.4g %7.1f %7.3f", i + 1,
                 target->direction.x, target->direction.y, target->weight, each->uncorrected,
                 each->fitting, each->estimation, each->noise, each->total,
                 nanometres(science, each->total), each->strehl);
    }
}

static int report(const job *self, aom_error *error)
{
    const recon_study *study = &self->study;
    if (study->run->json)
        return study_print_json(study, json_of_budgets(self), error);
    study_print_system(study);
    kit_line("matrix      %zu commands x %zu slopes, %s%s", study->geometry.commands,
             study->geometry.slopes, self->given ? "from " : "of minimum variance",
             self->given ? self->given : "");
    if (self->predicted > 0)
        print_budgets(self);
    study_print_ending(study);
    return 0;
}

/* All that follows the integrals, which ranks do not share. */
static int finish(job *self, bool with_budget, aom_error *error)
{
    int code = self->given ? 0 : aom_mmse_matrix(self->mmse, &self->matrix, error);
    if (code == 0 && with_budget)
        code = predict(self, error);
    if (code == 0)
        code = save(self, error);
    return code != 0 ? code : report(self, error);
}

static int reconstruct(offline_run *run, bool with_budget, aom_error *error)
{
    job self = {.orientation = AOM_OUTPUTS_FIRST};
    const aom_geometry *geometry = &self.study.geometry;
    int code = study_open(&self.study, run, error);
    if (code == 0)
        code = read_options(&self, error);
    if (code == 0 && offline_leads(run))
        code = load_matrix(&self, error);
    if (code == 0)
        code = study_start(&self.study,
                           (double)geometry->commands * (double)geometry->slopes * sizeof(float),
                           error);
    if (code == 0)
        code = integrate(&self, error);
    if (code == 0 && offline_leads(run))
        code = finish(&self, with_budget, error);
    aom_array_free(&self.matrix);
    aom_mmse_destroy(self.mmse);
    study_close(&self.study);
    return code;
}

static int run_mmse(offline_run *run, aom_error *error)
{
    if (!kit_option_text(&run->arguments, "output"))
        return aom_fail(error, KIT_WRONG_USAGE, "-o must name the matrix's file");
    return reconstruct(run, kit_option_text(&run->arguments, "budget"), error);
}

static int run_budget(offline_run *run, aom_error *error)
{
    if (kit_option_text(&run->arguments, "matrix") &&
        kit_option_text(&run->arguments, "regularisation"))
        return aom_fail(error, KIT_WRONG_USAGE, "--regularisation does not apply to --matrix");
    return reconstruct(run, true, error);
}

/* clang-format off */
#define MMSE_OPTIONS                                                                               \
    {.name = "regularisation", .value = "X", .help = "holds back poorly lit actuators; default 1e-4"}, \
    {.name = "tolerance", .value = "X", .help = "of the integrals, relative; default 1e-8"},       \
    RECON_STUDY_OPTIONS
/* clang-format on */

static const kit_option mmse_options[] = {
    {.name = "output", .letter = 'o', .value = "FILE", .help = "the matrix, as FITS"},
    {.name = "response", .value = "FILE", .help = "write the response that POLC needs"},
    {.name = "budget", .help = "predict the error too"},
    MMSE_OPTIONS,
    {0},
};

const offline_command recon_mmse = {
    .name = "mmse",
    .synopsis = "DESCRIPTION -o CM.fits",
    .summary = "The minimum-variance matrix for a telescope and its atmosphere.",
    .notes =
        "The matrix estimates the turbulence from open-loop slopes. In a closed loop, give the\n"
        "daemon a filter, and the response as polc.response. In an open one, set alpha = -1.\n\n"
        "Example: aomatmul-recon mmse one-star.conf --seeing 0.8 -o cm.fits --response "
        "response.fits",
    .options = {mmse_options},
    .run = run_mmse,
    .spread = offline_always_shared,
};

static const kit_option budget_options[] = {
    {.name = "matrix", .value = "FILE", .help = "default: the one of minimum variance"},
    {.name = "orientation",
     .value = "WHICH",
     .help = "outputs-first or inputs-first, if it is square"},
    MMSE_OPTIONS,
    {0},
};

const offline_command recon_budget = {
    .name = "budget",
    .synopsis = "DESCRIPTION [--matrix FILE]",
    .summary = "The error and the Strehl ratio that a matrix is predicted to leave.",
    .notes = "The mirror takes minus the matrix times the open-loop slopes, with no delay.\n\n"
             "Example: aomatmul-recon budget one-star.conf --matrix cm.fits --seeing 1.2",
    .options = {budget_options},
    .run = run_budget,
    .spread = offline_always_shared,
};
