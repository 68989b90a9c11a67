#include "fringe/optics.h"

#include <stdlib.h>
#include <string.h>

#include <aomatmul/array.h>

#include "array/convert.h"
#include "array/shape.h"
#include "fringe/numbers.h"

#define USUAL_WIDTH 20
#define USUAL_FREQUENCY 150e6

/* The columns of --beams: the width, then the pointing, then the Jones matrix. */
enum {
    WITH_WIDTH = 1,
    WITH_POINTING = 3,
    WITH_JONES = 11
};

const kit_option fringe_optics_options[] = {
    {.name = "beam", .value = "KIND", .help = "none, or gaussian, which the next five imply"},
    {.name = "beam-width", .value = "DEG", .help = "full width at half maximum; default 20"},
    {.name = "beam-frequency", .value = "HZ", .help = "where widths hold; default 150e6"},
    {.name = "beam-hour-angle", .value = "DEG", .help = "default: the phase centre's at the start"},
    {.name = "beam-dec", .value = "DEG", .help = "default: the phase centre's"},
    {.name = "beams", .value = "FILE", .help = "a row for each antenna: width [pointing [Jones]]"},
    {.name = "precision", .value = "NAME", .help = "double (default) or mixed"},
    {.name = "chunk", .value = "N", .help = "the most components in memory at once"},
    {0},
};

int fringe_option_angle(const kit_arguments *given, const char *name, double least, double most,
                        double *radians, aom_error *error)
{
    double degrees = NAN;
    int code = kit_option_number(given, name, least, most, &degrees, error);
    *radians = isnan(degrees) ? *radians : degrees * AOM_DEGREE;
    return code;
}

/* Any option that shapes a beam asks for one. */
static int find_wish(const kit_arguments *given, bool *wanted, aom_error *error)
{
    static const char *const kinds[] = {"none", "gaussian", NULL};
    int kind = -1, code = kit_option_choice(given, "beam", kinds, &kind, error);
    *wanted = kind == 1;
    for (const kit_option *each = fringe_optics_options + 1; code == 0 && each->name; each++) {
        if (strncmp(each->name, "beam", 4) != 0 || !kit_option_text(given, each->name))
            continue;
        if (kind == 0)
            return aom_fail(error, KIT_WRONG_USAGE, "--%s means nothing with --beam none",
                            each->name);
        *wanted = true;
    }
    if (code == 0 && kit_option_text(given, "beams") && kit_option_text(given, "beam-width"))
        return aom_fail(error, KIT_WRONG_USAGE, "--beams has the widths; leave out --beam-width");
    return code;
}

static int read_beam(const kit_arguments *given, const aom_observation *observation, aom_beam *beam,
                     aom_error *error)
{
    *beam = (aom_beam){.width = USUAL_WIDTH * AOM_DEGREE,
                       .frequency = USUAL_FREQUENCY,
                       .hour_angle = observation->lst - observation->ra,
                       .dec = observation->dec,
                       .jones = {{1, 0}, {0, 0}, {0, 0}, {1, 0}}};
    int code = fringe_option_angle(given, "beam-width", 1e-12, 90, &beam->width, error);
    if (code == 0)
        code = kit_option_number(given, "beam-frequency", 1, 1e20, &beam->frequency, error);
    if (code == 0)
        code = fringe_option_angle(given, "beam-hour-angle", -360, 360, &beam->hour_angle, error);
    if (code == 0)
        code = fringe_option_angle(given, "beam-dec", -90, 90, &beam->dec, error);
    return code;
}

static int take_row(const double *row, size_t columns, aom_beam *beam, aom_error *error)
{
    for (size_t k = 0; k < columns; k++)
        if (!isfinite(row[k]))
            return aom_fail(error, EINVAL, "column %zu is %g", k + 1, row[k]);
    if (row[0] < 0 || row[0] > 90)
        return aom_fail(error, EINVAL, "column 1: a width of %g degrees is not from 0 to 90",
                        row[0]);
    beam->width = row[0] * AOM_DEGREE;
    if (columns == WITH_WIDTH)
        return 0;
    if (fabs(row[2]) > 90)
        return aom_fail(error, EINVAL, "column 3: a declination of %g is beyond a pole", row[2]);
    beam->hour_angle = row[1] * AOM_DEGREE;
    beam->dec = row[2] * AOM_DEGREE;
    for (size_t k = 0; columns == WITH_JONES && k < 4; k++)
        beam->jones[k] = (aom_complex){row[WITH_POINTING + 2 * k], row[WITH_POINTING + 2 * k + 1]};
    return 0;
}

/* beams[0] holds what the file may leave out. */
static int take_rows(const aom_array *table, size_t antennas, aom_beam *beams, aom_error *error)
{
    size_t count = aom_shape_count(&table->shape), columns = count / antennas;
    bool fits = table->shape.axes <= 2 && count == columns * antennas &&
                (table->shape.length[0] == antennas || columns == 1);
    if (!fits || (columns != WITH_WIDTH && columns != WITH_POINTING && columns != WITH_JONES))
        return aom_fail(error, EINVAL,
                        "its shape is %s; it needs a row for each of %zu antennas, with 1, 3 or 11 "
                        "columns: width, hour angle and declination, and the Jones matrix",
                        aom_shape_format(&table->shape).text, antennas);
    for (size_t i = antennas; i-- > 0;) {
        beams[i] = beams[0];
        if (take_row((const double *)table->data + i * columns, columns, &beams[i], error) != 0)
            return aom_fail_within(error, EINVAL, "row %zu", i + 1);
    }
    return 0;
}

static int load_beams(const char *path, size_t antennas, aom_beam *beams, aom_error *error)
{
    aom_array table;
    int code = aom_array_load(path, &table, NULL, error);
    if (code != 0)
        return code;
    code = aom_array_retype(&table, AOM_FLOAT64, error);
    if (code == 0)
        code = take_rows(&table, antennas, beams, error);
    aom_array_free(&table);
    return code != 0 ? aom_fail_within(error, code, "%s", path) : 0;
}

int fringe_optics_load(const kit_arguments *given, const aom_observation *observation,
                       aom_prediction *prediction, aom_beam **beams, aom_error *error)
{
    static const char *const precisions[] = {"double", "mixed", NULL};
    *prediction = (aom_prediction){0};
    *beams = NULL;
    bool wanted = false;
    int precision = 0, code = kit_option_choice(given, "precision", precisions, &precision, error);
    prediction->mixed = precision == 1;
    if (code == 0)
        code = kit_option_count(given, "chunk", 1, 1 << 20, &prediction->chunk, error);
    if (code == 0)
        code = find_wish(given, &wanted, error);
    if (code != 0 || !wanted)
        return code;
    const char *path = kit_option_text(given, "beams");
    prediction->beam_count = path ? observation->antenna_count : 1;
    prediction->beams = *beams = calloc(prediction->beam_count, sizeof(aom_beam));
    if (!*beams)
        return aom_fail_memory(error);
    code = read_beam(given, observation, *beams, error);
    return code != 0 || !path ? code : load_beams(path, observation->antenna_count, *beams, error);
}
