/* Whether a model is one of the data. */
#include <string.h>

#include "base/memory.h"
#include "fringe/files/table.h"
#include "fringe/numbers.h"
#include "fringe/solve_job.h"
#include "recon/compute.h"

/* What other programs' rounding and astrometry may leave. */
#define CHANNEL_SHARE 0.01
#define CENTRE_TURNS 0.01 /* on the longest baseline */
#define DURATION_SHARE 0.1
#define LEAST_SECONDS 0.01 /* a DATE in one float32 has steps of half this */
#define UVW_SHARE 0.01
#define LEAST_METRES 1e-3

static int has_groups(const char *path, bool *groups, aom_error *error)
{
    aom_array_file file;
    int code = aom_tables_open(path, &file, error);
    if (code == 0) {
        fits_movabs_hdu(file.state, 1, NULL, &(int){0});
        *groups = strcmp(aom_keyword_text(file.state, "GROUPS").text, "T") == 0;
    }
    aom_array_file_close(&file);
    return code != 0 ? aom_fail_within(error, code, "%s", path) : 0;
}

static int check_sizes(const aom_uvfits *model, const aom_uvfits *data, aom_error *error)
{
    const aom_observation *its = aom_uvfits_observation(model), *due = aom_uvfits_observation(data);
    const struct {
        const char *name;
        size_t its, due;
    } sizes[] = {{"antennas", its->antenna_count, due->antenna_count},
                 {"channels", its->channels, due->channels},
                 {"rows", aom_uvfits_rows(model), aom_uvfits_rows(data)}};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        if (sizes[i].its != sizes[i].due)
            return aom_fail(error, EINVAL, "it has %zu %s, and the data %zu", sizes[i].its,
                            sizes[i].name, sizes[i].due);
    return 0;
}

static int check_observation(const aom_observation *its, const solve_job *job, aom_error *error)
{
    const aom_observation *due = job->observation;
    double highest = 0;
    for (size_t i = 0; i < due->channels; i++) {
        highest = fmax(highest, due->frequencies[i]);
        if (fabs(its->frequencies[i] - due->frequencies[i]) >
            CHANNEL_SHARE * fabs(due->channel_width))
            return aom_fail(error, EINVAL,
                            "its channel %zu is at %.12g Hz, and the data's at %.12g", i + 1,
                            its->frequencies[i], due->frequencies[i]);
    }
    double apart =
        hypot(remainder(its->ra - due->ra, 2 * M_PI) * cos(due->dec), its->dec - due->dec);
    if (apart * job->times.longest * highest / AOM_LIGHT_SPEED <= CENTRE_TURNS)
        return 0;
    return aom_fail(
        error, EINVAL,
        "its phase centre is at RA %.12g, Dec %.12g degrees, and the data's at %.12g, %.12g",
        its->ra / AOM_DEGREE, its->dec / AOM_DEGREE, due->ra / AOM_DEGREE, due->dec / AOM_DEGREE);
}

/* `later` is how many seconds after the data the model starts. */
static int check_row(const aom_baseline *its, const aom_baseline *due, double later,
                     aom_error *error)
{
    if (its->first != due->first || its->second != due->second)
        return aom_fail(
            error, EINVAL,
            "its antennas are %u and %u, and the data's %u and %u; rows must be in the same order",
            its->first + 1, its->second + 1, due->first + 1, due->second + 1);
    later += its->time - due->time;
    if (fabs(later) > fmax(DURATION_SHARE * due->duration, LEAST_SECONDS))
        return aom_fail(error, EINVAL, "its time is %.6g s %s the data's", fabs(later),
                        later > 0 ? "after" : "before");
    const double *a = its->uvw, *b = due->uvw;
    if (hypot(hypot(a[0] - b[0], a[1] - b[1]), a[2] - b[2]) <=
        UVW_SHARE * hypot(hypot(b[0], b[1]), b[2]) + LEAST_METRES)
        return 0;
    return aom_fail(error, EINVAL,
                    "its uvw are (%.6g, %.6g, %.6g) m, and the data's (%.6g, %.6g, %.6g)", a[0],
                    a[1], a[2], b[0], b[1], b[2]);
}

static int check_rows(aom_uvfits *model, const solve_job *job, aom_compute *compute,
                      aom_error *error)
{
    aom_baseline its[SOLVE_SURVEY_ROWS], due[SOLVE_SURVEY_ROWS];
    double later = (aom_uvfits_observation(model)->date - job->observation->date) * AOM_DAY;
    size_t rows = aom_uvfits_rows(model);
    int code = 0;
    for (size_t first = 0; code == 0 && first < rows; first += SOLVE_SURVEY_ROWS) {
        size_t count = aom_min_size(SOLVE_SURVEY_ROWS, rows - first);
        code = aom_compute_report(compute, "comparing rows", first, rows, error);
        if (code == 0)
            code = aom_uvfits_read_baselines(model, first, count, its, error);
        if (code == 0)
            code = aom_uvfits_read_baselines(job->data, first, count, due, error);
        for (size_t i = 0; code == 0 && i < count; i++)
            if ((code = check_row(&its[i], &due[i], later, error)) != 0)
                return aom_fail_within(error, code, "row %zu", first + i + 1);
    }
    return code;
}

int solve_model_open(solve_model *model, const solve_job *job, aom_compute *compute,
                     aom_error *error)
{
    bool groups = false;
    int code = has_groups(model->path, &groups, error);
    if (code == 0)
        code = groups ? aom_uvfits_open(model->path, &model->file, error)
                      : aom_sky_open(model->path, &model->sky, error);
    if (code != 0 || !groups)
        return code;
    code = check_sizes(model->file, job->data, error);
    if (code == 0)
        code = check_observation(aom_uvfits_observation(model->file), job, error);
    if (code == 0)
        code = check_rows(model->file, job, compute, error);
    return code == EINVAL
               ? aom_fail_within(error, code, "%s is no model of %s", model->path, job->path)
               : code;
}
