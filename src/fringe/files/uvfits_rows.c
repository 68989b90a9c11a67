/* Reading the parameters of UVFITS rows. */
#include <math.h>

#include "fringe/files/uvfits.h"

/* Beyond this, a date is damage, and no longer has the precision to tell integrations apart. */
#define FARTHEST_DAY 1e7

typedef struct parameters {
    double of[AOM_UVFITS_MEANINGS + 1];
} parameters;

/* BASELINE is both antennas, with the subarray less one in its hundredths. */
static void split_baseline(parameters *row)
{
    double code = floor(row->of[AOM_UVFITS_BASELINE]);
    row->of[AOM_UVFITS_SUBARRAY] = 1 + round(100 * (row->of[AOM_UVFITS_BASELINE] - code));
    bool large = code >= AOM_UVFITS_LARGE_START;
    double base = large ? AOM_UVFITS_LARGE_BASE : AOM_UVFITS_SMALL_BASE;
    code -= large ? AOM_UVFITS_LARGE_START : 0;
    row->of[AOM_UVFITS_ANTENNA1] = floor(code / base);
    row->of[AOM_UVFITS_ANTENNA2] = fmod(code, base);
}

static int read_parameters(const aom_uvfits *self, size_t row, parameters *sums, aom_error *error)
{
    *sums =
        (parameters){.of[AOM_UVFITS_INTTIM] = self->has[AOM_UVFITS_INTTIM] ? 0 : self->duration};
    double stored[AOM_UVFITS_MOST_PARAMETERS];
    int status = 0;
    fits_movabs_hdu(self->fits, 1, NULL, &status);
    if (fits_read_grppar_dbl(self->fits, (long)row + 1, 1, (long)self->parameter_count, stored,
                             &status) != 0)
        return aom_fits_fail(status, 0, error);
    for (size_t i = 0; i < self->parameter_count; i++) {
        const aom_uvfits_parameter *each = &self->parameters[i];
        sums->of[each->meaning] += stored[i] * each->scale + each->zero;
    }
    for (int i = 0; i < AOM_UVFITS_MEANINGS; i++)
        if (!isfinite(sums->of[i] * AOM_LIGHT_SPEED) ||
            (i == AOM_UVFITS_INTTIM && sums->of[i] < 0) ||
            (i == AOM_UVFITS_DATE && fabs(self->day + sums->of[i]) > FARTHEST_DAY))
            return aom_fail(error, EINVAL, "row %zu, parameter %s: %g is impossible", row + 1,
                            aom_uvfits_parameter_names[i], sums->of[i]);
    if (self->has[AOM_UVFITS_BASELINE])
        split_baseline(sums);
    return 0;
}

static int find_antennas(const aom_uvfits *self, size_t row, const parameters *sums,
                         aom_baseline *baseline, aom_error *error)
{
    uint32_t *indices[] = {&baseline->first, &baseline->second};
    for (int i = 0; i < 2; i++) {
        int meaning = AOM_UVFITS_ANTENNA1 + i;
        if (!aom_uvfits_find_station(self, sums->of[meaning], indices[i]))
            return aom_fail(
                error, EINVAL, "row %zu, parameter %s: AIPS AN has no antenna %g", row + 1,
                aom_uvfits_parameter_names[self->has[AOM_UVFITS_BASELINE] ? AOM_UVFITS_BASELINE
                                                                          : meaning],
                sums->of[meaning]);
    }
    return 0;
}

int aom_uvfits_take_baseline(const aom_uvfits *self, size_t row, aom_baseline *baseline,
                             aom_error *error)
{
    parameters sums;
    int code = read_parameters(self, row, &sums, error);
    if (code != 0)
        return code;
    for (int i = 0; i < 3; i++)
        baseline->uvw[i] = sums.of[AOM_UVFITS_UU + i] * AOM_LIGHT_SPEED;
    baseline->time = (sums.of[AOM_UVFITS_DATE] - (self->observation.date - self->day)) * AOM_DAY;
    baseline->duration = sums.of[AOM_UVFITS_INTTIM];
    return find_antennas(self, row, &sums, baseline, error);
}

static int check_alike(const parameters *first, const parameters *other, size_t row,
                       aom_error *error)
{
    static const char *const kinds[] = {"subarrays", "sources", "frequency setups"};
    for (int i = AOM_UVFITS_SUBARRAY; i <= AOM_UVFITS_FREQSEL; i++)
        if (other->of[i] != first->of[i])
            return aom_fail(error, ENOTSUP,
                            "has several %s: row 1 is of %g, and row %zu of %g; split the file",
                            kinds[i - AOM_UVFITS_SUBARRAY], first->of[i], row + 1, other->of[i]);
    return 0;
}

int aom_uvfits_take_rows(aom_uvfits *self, aom_error *error)
{
    parameters first = {{0}};
    double start = INFINITY, earliest = INFINITY, next = INFINITY;
    for (size_t row = 0; row < self->rows; row++) {
        parameters sums;
        int code = read_parameters(self, row, &sums, error);
        if (code == 0 && row == 0)
            first = sums;
        if (code == 0)
            code = check_alike(&first, &sums, row, error);
        if (code == 0)
            code = find_antennas(self, row, &sums, &(aom_baseline){0}, error);
        if (code != 0)
            return code;
        double date = sums.of[AOM_UVFITS_DATE];
        start = fmin(start, date - sums.of[AOM_UVFITS_INTTIM] / 2 / AOM_DAY);
        if (date != earliest)
            next = fmin(next, fmax(date, earliest));
        earliest = fmin(earliest, date);
    }
    /* With nothing to say how long they are, integrations are taken to follow without gaps. */
    if (!self->has[AOM_UVFITS_INTTIM] && self->duration == 0 && isfinite(next)) {
        self->duration = (next - earliest) * AOM_DAY;
        start -= (next - earliest) / 2;
    }
    self->source = first.of[AOM_UVFITS_SOURCE];
    self->observation.date = self->day + start;
    return 0;
}
