#include "fringe/visibility.h"

#include <erfa.h>
#include <erfam.h>
#include <math.h>
#include <stdlib.h>

/* With these, no phase reaches 2^51 turns, beyond which its fraction could not be taken. */
#define FARTHEST 1e12
#define MOST_WAVELENGTHS 1e11

/* TT, which moves the result by under a microsecond a minute, is taken as UTC too. */
double aom_sidereal_time(double date, double longitude)
{
    return eraAnp(eraGst06a(ERFA_DJM0, date, ERFA_DJM0, date) + longitude);
}

int aom_visibilities_create(size_t rows, size_t channels, aom_visibilities *visibilities,
                            aom_error *error)
{
    *visibilities = (aom_visibilities){0};
    if (rows == 0 || channels == 0 || channels > AOM_MAX_CHANNELS)
        return aom_fail(error, EINVAL, "visibilities need rows, and from 1 to %d channels",
                        AOM_MAX_CHANNELS);
    *visibilities = (aom_visibilities){
        .rows = rows,
        .channels = channels,
        .baselines = calloc(rows, sizeof(aom_baseline)),
        .values = calloc(rows, channels * AOM_PRODUCTS * sizeof(aom_complex)),
        .weights = calloc(rows, channels * AOM_PRODUCTS * sizeof(float)),
    };
    if (visibilities->baselines && visibilities->values && visibilities->weights)
        return 0;
    aom_visibilities_free(visibilities);
    return aom_fail_memory(error);
}

void aom_visibilities_free(aom_visibilities *visibilities)
{
    free(visibilities->baselines);
    free(visibilities->values);
    free(visibilities->weights);
    *visibilities = (aom_visibilities){0};
}

static int check_angles(const aom_observation *self, aom_error *error)
{
    const struct {
        const char *name;
        double value;
        bool polar;
    } angles[] = {
        {"latitude", self->latitude, true},  {"longitude", self->longitude, false},
        {"declination", self->dec, true},    {"right ascension", self->ra, false},
        {"sidereal time", self->lst, false}, {"date", self->date, false},
        {"altitude", self->altitude, false}, {"channel width", self->channel_width, false},
    };
    for (size_t i = 0; i < sizeof angles / sizeof *angles; i++) {
        if (!isfinite(angles[i].value))
            return aom_fail(error, EINVAL, "the %s is %g", angles[i].name, angles[i].value);
        if (angles[i].polar && fabs(angles[i].value) > M_PI_2 * (1 + 1e-15))
            return aom_fail(error, EINVAL, "the %s, %g radians, is beyond a pole", angles[i].name,
                            angles[i].value);
    }
    return 0;
}

int aom_observation_check(const aom_observation *observation, aom_error *error)
{
    size_t count = observation->antennas ? observation->antenna_count : 0;
    size_t channels = observation->frequencies ? observation->channels : 0;
    if (count < 1 || count > AOM_MAX_ANTENNAS)
        return aom_fail(error, EINVAL, "there must be from 1 to %d antennas, not %zu",
                        AOM_MAX_ANTENNAS, count);
    if (channels < 1 || channels > AOM_MAX_CHANNELS)
        return aom_fail(error, EINVAL, "there must be from 1 to %d channels, not %zu",
                        AOM_MAX_CHANNELS, channels);
    for (size_t i = 0; i < count; i++) {
        const aom_antenna *each = &observation->antennas[i];
        if (!(fabs(each->east) + fabs(each->north) + fabs(each->height) < FARTHEST))
            return aom_fail(error, EINVAL, "antenna %zu is at (%g, %g, %g), which is no place",
                            i + 1, each->east, each->north, each->height);
    }
    for (size_t i = 0; i < channels; i++)
        if (!(observation->frequencies[i] > 0) || isinf(observation->frequencies[i]))
            return aom_fail(error, EINVAL, "channel %zu is at %g Hz; a frequency must be positive",
                            i + 1, observation->frequencies[i]);
    return check_angles(observation, error);
}

int aom_visibilities_check(const aom_observation *observation, const aom_visibilities *visibilities,
                           aom_error *error)
{
    if (visibilities->channels != observation->channels)
        return aom_fail(error, EINVAL,
                        "the visibilities have %zu channels, and the observation %zu",
                        visibilities->channels, observation->channels);
    double highest = 0;
    for (size_t i = 0; i < observation->channels; i++)
        highest = fmax(highest, observation->frequencies[i]);
    for (size_t i = 0; i < visibilities->rows; i++) {
        const aom_baseline *row = &visibilities->baselines[i];
        const double *uvw = row->uvw;
        if (row->first >= observation->antenna_count || row->second >= observation->antenna_count)
            return aom_fail(error, EINVAL, "row %zu has the indices %u and %u, of %zu antennas",
                            i + 1, row->first, row->second, observation->antenna_count);
        if (!isfinite(row->time))
            return aom_fail(error, EINVAL, "row %zu has the time %g", i + 1, row->time);
        double length = sqrt(uvw[0] * uvw[0] + uvw[1] * uvw[1] + uvw[2] * uvw[2]);
        if (!(length * highest / AOM_LIGHT_SPEED <= MOST_WAVELENGTHS))
            return aom_fail(error, EINVAL,
                            "the baseline of antennas %u and %u is %g wavelengths; the limit is %g",
                            row->first + 1, row->second + 1, length * highest / AOM_LIGHT_SPEED,
                            MOST_WAVELENGTHS);
    }
    return 0;
}
