#include "fringe/predict/beams.h"

#include "fringe/numbers.h"
#include "fringe/visibility.h"

static int check_beam(const aom_beam *beam, aom_error *error)
{
    if (!(beam->width >= 0 && beam->width <= M_PI_2 * (1 + 1e-15)))
        return aom_fail(error, EINVAL, "its width is %g degrees, and must be from 0 to 90",
                        beam->width / AOM_DEGREE);
    if (beam->width > 0 && !(beam->frequency > 0 && isfinite(beam->frequency)))
        return aom_fail(error, EINVAL, "its width is for %g Hz, which must be positive",
                        beam->frequency);
    if (!isfinite(beam->hour_angle) || !(fabs(beam->dec) <= M_PI_2 * (1 + 1e-15)))
        return aom_fail(error, EINVAL, "hour angle %g and declination %g degrees are no direction",
                        beam->hour_angle / AOM_DEGREE, beam->dec / AOM_DEGREE);
    for (int k = 0; k < 4; k++)
        if (!isfinite(beam->jones[k].re) || !isfinite(beam->jones[k].im))
            return aom_fail(error, EINVAL, "its Jones matrix is not finite");
    return 0;
}

int aom_beams_check(const aom_prediction *prediction, size_t antennas, aom_error *error)
{
    size_t count = prediction->beam_count;
    if (count > 0 && !prediction->beams)
        return aom_fail(error, EINVAL, "beam_count is %zu, and there are no beams", count);
    if (count > 1 && count != antennas)
        return aom_fail(error, EINVAL,
                        "there are %zu beams for %zu antennas; give one, or one for each", count,
                        antennas);
    for (size_t i = 0; i < count; i++)
        if (check_beam(&prediction->beams[i], error) != 0)
            return aom_fail_within(error, EINVAL, "beam %zu", i + 1);
    return 0;
}

static const aom_beam *beam_of(const aom_prediction *prediction, uint32_t antenna)
{
    if (prediction->beam_count == 0)
        return NULL;
    return &prediction->beams[prediction->beam_count > 1 ? antenna : 0];
}

void aom_beams_aim(const aom_prediction *prediction, const aom_observation *observation,
                   aom_terms *terms, aom_taper room[AOM_PART_STATIONS])
{
    const aom_part *part = terms->part;
    const aom_beam *known = NULL;
    aom_taper *taper = NULL;
    for (size_t s = 0; s < part->station_count; s++) {
        const aom_beam *beam = beam_of(prediction, part->stations[s].antenna);
        bool flat = !beam || beam->width == 0;
        if (!flat && beam != known) {
            double ra = observation->lst - beam->hour_angle + AOM_SIDEREAL_RATE * part->time;
            double width = sin(beam->width) * beam->frequency / terms->frequency;
            known = beam;
            taper = &room[s];
            *taper = (aom_taper){aom_bearing_of(observation, ra, beam->dec),
                                 4 * M_LN2 / (width * width)};
        }
        terms->taper_of[s] = flat ? NULL : taper;
    }
}

/* first B second^H */
static void apply_jones(const aom_complex first[4], const aom_complex second[4], aom_complex b[4])
{
    aom_complex left[4];
    for (size_t p = 0; p < 2; p++)
        for (size_t q = 0; q < 2; q++)
            left[2 * p + q] =
                aom_plus(aom_times(first[2 * p], b[q]), aom_times(first[2 * p + 1], b[2 + q]));
    for (size_t p = 0; p < 2; p++)
        for (size_t q = 0; q < 2; q++)
            b[2 * p + q] = aom_plus(aom_times_conjugate(left[2 * p], second[2 * q]),
                                    aom_times_conjugate(left[2 * p + 1], second[2 * q + 1]));
}

void aom_beams_correlate(const aom_prediction *prediction, const aom_baseline *row, size_t channels,
                         aom_complex *values)
{
    const aom_beam *first = beam_of(prediction, row->first);
    const aom_beam *second = beam_of(prediction, row->second);
    for (aom_complex *at = values; at < values + channels * AOM_PRODUCTS; at += AOM_PRODUCTS) {
        aom_complex i = at[0], q = at[1], u = at[2], v = at[3];
        at[AOM_XX] = (aom_complex){i.re + q.re, i.im + q.im};
        at[AOM_XY] = (aom_complex){u.re - v.im, u.im + v.re};
        at[AOM_YX] = (aom_complex){u.re + v.im, u.im - v.re};
        at[AOM_YY] = (aom_complex){i.re - q.re, i.im - q.im};
        if (first && second)
            apply_jones(first->jones, second->jones, at);
    }
}
