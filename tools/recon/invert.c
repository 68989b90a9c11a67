/* aomatmul-recon invert */
#include <stdio.h>

#include "offline/output.h"
#include "offline/ranks.h"
#include "recon/commands.h"
#include "recon/findings.h"
#include "recon/spectrum.h"

/* The drafts. The plot's only finds out whether its file can be written. */
enum {
    PLOT,
    MODAL,
    PROJECTION,
    MATRICES,
    DRAFTS = MATRICES + AOM_INVERT_MOST_MIRRORS
};

typedef struct job {
    offline_run *run;
    recon_inputs inputs;
    aom_inversion result;
    aom_draft drafts[DRAFTS];
    size_t opened, matrices;
} job;

static int parse(job *self, aom_error *error)
{
    const kit_arguments *given = &self->run->arguments;
    int code = recon_inputs_parse(given, &self->inputs, error);
    if (code == 0)
        code = recon_inputs_count(given, "output", true, &self->matrices, error);
    if (code != 0)
        return code;
    if (self->matrices == 0)
        return aom_fail(error, KIT_WRONG_USAGE, "-o must name the file for the matrix");
    self->inputs.options.pair = kit_option_text(given, "projection");
    if (self->inputs.options.pair != (kit_option_text(given, "modal-matrix") != NULL))
        return aom_fail(error, KIT_WRONG_USAGE,
                        "--modal-matrix and --projection are a pair; give both");
    return 0;
}

static int open_drafts(job *self, aom_error *error)
{
    static const char *const names[] = {"plot", "modal-matrix", "projection", "output"};
    int code = 0;
    for (size_t i = 0; code == 0 && i < MATRICES + self->matrices; i++) {
        const char *path = kit_option_at(&self->run->arguments, names[i < MATRICES ? i : MATRICES],
                                         i < MATRICES ? 0 : i - MATRICES);
        code = offline_output_open(self->run, &self->drafts[self->opened++], path, 0, 1, error);
    }
    return code;
}

/* A matrix is as large as the response that it inverts, unless modes were poked. */
static int reserve(job *self, aom_error *error)
{
    int64_t bytes = 0;
    int code = 0;
    for (size_t i = 0; code == 0 && i < self->inputs.problem.mirror_count; i++) {
        size_t count = aom_shape_count(&self->inputs.mirrors[i].response.array.shape);
        bytes = (self->matrices > 1 ? 0 : bytes) + (int64_t)(count * sizeof(float));
        code =
            aom_draft_reserve(&self->drafts[MATRICES + (self->matrices > 1 ? i : 0)], bytes, error);
    }
    return code;
}

static int write_image(job *self, size_t draft, const aom_array *image, const char *content,
                       aom_error *error)
{
    recon_findings findings = {&self->inputs, &self->result, content};
    return offline_output_image(self->run, &self->drafts[draft], NULL, image,
                                recon_findings_write_cards, &findings, error);
}

static int write_files(job *self, aom_error *error)
{
    const aom_inversion *result = &self->result;
    int code = write_image(self, MODAL, &result->modal, "modal matrix", error);
    if (code == 0)
        code = write_image(self, PROJECTION, &result->projection, "projection", error);
    aom_array rows = result->matrix;
    for (size_t i = 0; code == 0 && i < self->matrices; i++) {
        char content[64] = "control matrix";
        if (self->matrices > 1) {
            snprintf(content, sizeof content, "control matrix of mirror %zu", i + 1);
            rows.shape.length[0] = result->actuators[i];
        }
        code = write_image(self, MATRICES + i, &rows, content, error);
        rows.data = (float *)rows.data + aom_shape_count(&rows.shape);
    }
    if (code == 0)
        code = offline_output_keep(self->run, self->drafts, self->opened, error);
    if (code == 0 && self->drafts[PLOT].path)
        code = recon_spectrum_save(self->drafts[PLOT].path, result, error);
    return code;
}

static int work(job *self, aom_error *error)
{
    int code = open_drafts(self, error);
    if (code == 0)
        code = offline_start(self->run, error);
    if (code == 0)
        code = recon_inputs_load(&self->inputs, error);
    if (code == 0 && offline_leads(self->run))
        code = reserve(self, error);
    if (code == 0)
        code = aom_invert(self->run->compute, &self->inputs.problem, &self->inputs.options,
                          &self->result, error);
    recon_inputs_free(&self->inputs);
    offline_settle(self->run);
    return code != 0 || !offline_leads(self->run) ? code : write_files(self, error);
}

static int invert(offline_run *run, aom_error *error)
{
    job self = {.run = run};
    int code = parse(&self, error);
    if (code == 0)
        code = work(&self, error);
    recon_findings findings = {&self.inputs, &self.result, NULL};
    bool reports = code == 0 && offline_leads(run);
    if (reports && run->json)
        code = recon_findings_print_json(&findings, error);
    else if (reports)
        recon_findings_print(&findings);
    while (self.opened > 0)
        aom_draft_drop(&self.drafts[--self.opened]);
    aom_inversion_free(&self.result);
    return code;
}

/* Other options imply the method too. A command line that cannot be read is refused by all. */
static offline_spread spread(const kit_arguments *given)
{
    recon_inputs inputs;
    bool shared =
        recon_inputs_parse(given, &inputs, NULL) != 0 || inputs.options.method == AOM_INVERT_CG;
    return shared ? OFFLINE_SHARED : OFFLINE_ALONE;
}

static const kit_option options[] = {
    {"output", "FILE", "* the matrix; given for each response, each mirror's rows", 'o', true},
    {"method", "NAME", "cholesky (default), svd or cg", 0, false},
    {"modes", "K", "svd: keep K singular values", 0, false},
    {"threshold", "T", "svd: keep those over T times the largest", 0, false},
    {"lambda", "L", "* Tikhonov's term, as a share of RtR's largest eigenvalue", 0, true},
    {"prior", "FILE|NUMBER", "* the unknowns' inverse covariance, or its diagonal", 0, true},
    {"noise", "FILE|NUMBER", "the slopes' variances; default 1", 0, false},
    {"sensor-mask", "FILE", "leave out slopes where it is 0", 0, false},
    {"mirror-mask", "FILE", "+ leave out actuators where it is 0", 0, true},
    {"dead", "SHARE", "leave out actuators this far under the strongest; 1e-6", 0, false},
    {"basis", "FILE", "+ command only these modes", 0, true},
    {"poked", "WHAT", "* actuators, or the basis's modes; needed if they are as many", 0, true},
    {"filter", "FILE", "modes to neither command nor react to, over all mirrors", 0, false},
    {"avoid", "FILE", "+ modes to keep off this mirror, and leave to the others", 0, true},
    {"orientation", "WAY", "* of a response: actuators-first or slopes-first", 0, true},
    {"basis-orientation", "WAY", "* modes-first or actuators-first", 0, true},
    {"start", "FILE", "cg: the matrix to start from", 0, false},
    {"tolerance", "T", "cg: of the residual; default 1e-9", 0, false},
    {"iterations", "N", "cg: fail after so many", 0, false},
    {"modal-matrix", "FILE", "also write the matrix from slopes to modes", 0, false},
    {"projection", "FILE", "and that from modes to actuators", 0, false},
    {"plot", "FILE.svg", "plot the singular values", 0, false},
    {0},
};

const offline_command recon_invert = {
    .name = "invert",
    .synopsis = "RESPONSE... -o CM.fits",
    .summary = "The control matrix for one mirror's measured response, or for several together.",
    .notes =
        "With several responses, give + options once for each, in their order, with \"none\"\n"
        "to pass one over. Give * options so too, or once for all.\n\n"
        "Example: aomatmul-recon invert response.fits --modes 120 --plot values.svg -o cm.fits",
    .options = {options},
    .run = invert,
    .spread = spread,
};
