/* aomatmul-fringe solve */
#include <stdlib.h>

#include "base/path.h"
#include "fringe/commands.h"
#include "fringe/files/uvfits.h"
#include "fringe/gains/save.h"
#include "fringe/optics.h"
#include "fringe/solve_blocks.h"
#include "kit/stop.h"
#include "offline/output.h"

static int check_paths(const offline_run *run, aom_error *error)
{
    static const char *const names[] = {"output", "corrected", "residual"};
    const char *start = kit_option_text(&run->arguments, "start");
    if (!kit_option_text(&run->arguments, "output"))
        return aom_fail(error, KIT_WRONG_USAGE, "-o must name the table of gains to write");
    int code = 0;
    for (size_t i = 0; code == 0 && i < sizeof names / sizeof *names; i++) {
        const char *path = kit_option_text(&run->arguments, names[i]);
        if (path)
            code = offline_output_check(run, path, error);
        if (code == 0 && path && start)
            code = offline_output_spare(path, start, error);
    }
    return code;
}

static int begin_gains(const offline_run *run, const solve_job *job, aom_draft *draft,
                       aom_error *error)
{
    int code = aom_draft_begin(draft, error);
    if (code != 0)
        return code;
    fits_create_img(draft->fits, BYTE_IMG, 0, NULL, &draft->status);
    offline_output_origin(run, draft);
    aom_draft_text(draft, "DATAFILE", job->path, "");
    for (size_t d = 0; d < job->directions; d++)
        aom_draft_text(draft, aom_path_format("MODEL%zu", d + 1).text, job->models[d].path, "");
    aom_draft_flag(draft, "PHASONLY", job->options.phase_only, "amplitudes were kept at 1");
    aom_draft_number(draft, "STEP", job->options.step, "");
    aom_draft_number(draft, "TOLERANC", job->options.tolerance, "");
    offline_output_command(run, draft);
    aom_gain_draft_table(draft);
    return aom_draft_check(draft, error);
}

static int begin_copy(const offline_run *run, const solve_job *job, const char *option,
                      const char *stage, aom_uvfits_writer **writer, aom_error *error)
{
    const char *path = kit_option_text(&run->arguments, option);
    if (!path)
        return 0;
    const char **history = offline_output_history(run);
    int code = history ? aom_uvfits_copy_within(run->compute, stage, path, job->data, history,
                                                writer, error)
                       : aom_fail_memory(error);
    free(history);
    return code;
}

static int begin_outputs(const offline_run *run, const solve_job *job, solve_outputs *outputs,
                         aom_error *error)
{
    kit_stop_be_patient();
    int code =
        offline_output_open(run, &outputs->gains, kit_option_text(&run->arguments, "output"),
                            aom_gain_draft_bytes(solve_job_gains(job, job->times.count)), 2, error);
    if (code == 0)
        code = begin_gains(run, job, &outputs->gains, error);
    if (code == 0)
        code = begin_copy(run, job, "corrected", "copying for --corrected", &outputs->corrected,
                          error);
    if (code == 0)
        code =
            begin_copy(run, job, "residual", "copying for --residual", &outputs->residual, error);
    return code;
}

static int write_files(const offline_run *run, const solve_job *job, solve_findings *findings,
                       aom_error *error)
{
    solve_outputs outputs = {.gains.file = -1};
    size_t times = 0;
    int code = solve_blocks_plan(job, run, &times, error);
    if (code == 0)
        code = begin_outputs(run, job, &outputs, error);
    if (code == 0)
        code = solve_blocks_run(job, run->compute, times, &outputs, findings, error);
    if (code == 0)
        code = solve_findings_check(findings, job, error);
    /* This is the last that heeds Ctrl-C, so that it leaves all files or none. */
    if (code == 0)
        code = offline_output_keep(run, &outputs.gains, 1, error);
    if (code == 0 && outputs.corrected)
        code = aom_uvfits_finish(outputs.corrected, error);
    if (code == 0 && outputs.residual)
        code = aom_uvfits_finish(outputs.residual, error);
    aom_uvfits_writer_free(outputs.residual);
    aom_uvfits_writer_free(outputs.corrected);
    aom_draft_drop(&outputs.gains);
    return code;
}

static int solve(offline_run *run, aom_error *error)
{
    int code = check_paths(run, error);
    if (code != 0)
        return code;
    solve_job job;
    solve_findings findings = {0};
    code = solve_job_load(&job, run, error);
    if (code == 0)
        code = write_files(run, &job, &findings, error);
    offline_settle(run);
    if (code == 0)
        code = solve_findings_report(&findings, &job, run, error);
    solve_job_free(&job);
    return code;
}

static const kit_option options[] = {
    {.name = "output", .letter = 'o', .value = "FILE", .help = "the FITS table of gains to write"},
    {.name = "residual", .value = "FILE", .help = "write the data less every direction's fit"},
    {.name = "corrected", .value = "FILE", .help = "write one direction's data, without its gains"},
    {.name = "direction", .value = "N", .help = "which that is; default 1"},
    {0},
};

const offline_command fringe_solve = {
    .name = "solve",
    .synopsis = "DATA.uvfits MODEL... -o GAINS.fits",
    .summary =
        "Each antenna's gain, towards each model: a sky table, or UVFITS with the data's rows.",
    .notes =
        "Dead antennas, disconnected groups and fits that did not converge are marked in the\n"
        "table, and give warnings. The status is 0 as long as some gains have a value.\n\n"
        "Example: aomatmul-fringe solve data.uvfits sky.fits --interval 4 --block-channels 8 \\\n"
        "    --reference 1 -o gains.fits --corrected corrected.uvfits",
    .options = {options, solve_job_options, fringe_optics_options},
    .run = solve,
};
