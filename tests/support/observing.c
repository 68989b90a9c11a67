#include "support/observing.h"

#include <string.h>

typedef long double wide;
typedef long double complex wide_complex;

#define PI 3.14159265358979323846264338327950288L

static int keep_block(void *context, size_t first, const aom_visibilities *block, aom_error *error)
{
    (void)error;
    aom_visibilities *all = context;
    size_t width = all->channels * AOM_PRODUCTS, count = block->rows * width;
    assert_true(first + block->rows <= all->rows && block->channels == all->channels);
    memcpy(all->baselines + first, block->baselines, block->rows * sizeof(aom_baseline));
    memcpy(all->values + first * width, block->values, count * sizeof(aom_complex));
    memcpy(all->weights + first * width, block->weights, count * sizeof(float));
    return 0;
}

int observing_try(aom_compute *compute, const aom_observation *observation,
                  const aom_simulation *simulation, aom_visibilities *all, size_t *below,
                  aom_error *error)
{
    size_t rows = aom_simulation_rows(observation, simulation);
    int code =
        aom_visibilities_create(rows > 0 && rows < 1000000 ? rows : 1,
                                observation->channels > 0 ? observation->channels : 1, all, error);
    return code != 0
               ? code
               : aom_simulate(compute, observation, simulation, keep_block, all, below, error);
}

double complex observed(const aom_visibilities *all, size_t row, size_t channel, int product)
{
    aom_complex value = all->values[(row * all->channels + channel) * AOM_PRODUCTS + product];
    return value.re + I * value.im;
}

void check_complex(double complex found, double complex truth, double tolerance, int line)
{
    if (!(cabs(found - truth) <= tolerance))
        fail_because("line %d: %.12g%+.12gi is %g from %.12g%+.12gi", line, creal(found),
                     cimag(found), cabs(found - truth), creal(truth), cimag(truth));
}

static void cosines_about(wide ra, wide dec, const aom_component *source, wide lmn[3])
{
    wide across = source->ra - ra, up = source->dec;
    lmn[0] = cosl(up) * sinl(across);
    lmn[1] = sinl(up) * cosl(dec) - cosl(up) * sinl(dec) * cosl(across);
    lmn[2] = sinl(up) * sinl(dec) + cosl(up) * cosl(dec) * cosl(across);
}

static wide hermite_function(int order, wide x)
{
    wide before = 0, value = 1;
    for (int n = 0; n < order; n++) {
        wide next = 2 * x * value - 2 * n * before;
        before = value;
        value = next;
    }
    return value * expl(-x * x / 2) / sqrtl(powl(2, order) * tgammal(order + 1));
}

/* Back to the axes of an hour angle of zero, and on to those of the source. */
static void turn_to(const aom_observation *observation, const aom_component *source, wide uvw[3])
{
    wide x = uvw[2] * cosl(observation->dec) - uvw[1] * sinl(observation->dec), y = uvw[0];
    wide z = uvw[1] * cosl(observation->dec) + uvw[2] * sinl(observation->dec);
    wide hour = (wide)observation->ra - source->ra;
    uvw[0] = x * sinl(hour) + y * cosl(hour);
    uvw[1] = sinl(source->dec) * (y * sinl(hour) - x * cosl(hour)) + z * cosl(source->dec);
}

static wide_complex envelope(const aom_observation *observation, const aom_component *source,
                             const wide wavelengths[3])
{
    wide uvw[3] = {wavelengths[0], wavelengths[1], wavelengths[2]};
    if (source->shape == AOM_POINT)
        return 1;
    if (source->shape == AOM_SHAPELET)
        turn_to(observation, source, uvw);
    wide kappa = PI / sqrtl(2 * logl(2)), angle = source->angle;
    wide x = kappa * source->major * (uvw[0] * sinl(angle) + uvw[1] * cosl(angle));
    wide y = kappa * source->minor * (uvw[0] * cosl(angle) - uvw[1] * sinl(angle));
    if (source->shape == AOM_GAUSSIAN)
        return expl(-(x * x + y * y) / 2);
    wide_complex sum = 0;
    for (const aom_shapelet_term *term = source->terms; term < source->terms + source->term_count;
         term++)
        sum += term->coefficient * cexpl(I * PI / 2 * (term->n1 + term->n2)) *
               hermite_function(term->n1, x) * hermite_function(term->n2, -y);
    return sum;
}

static void jones_of(const aom_prediction *prediction, uint32_t antenna, wide lst, wide frequency,
                     const aom_component *source, wide_complex jones[4])
{
    jones[0] = jones[3] = 1;
    jones[1] = jones[2] = 0;
    if (prediction->beam_count == 0)
        return;
    const aom_beam *beam = &prediction->beams[prediction->beam_count > 1 ? antenna : 0];
    wide lmn[3], gain = 1;
    cosines_about(lst - beam->hour_angle, beam->dec, source, lmn);
    wide sigma = sinl(beam->width) * beam->frequency / frequency / sqrtl(8 * logl(2));
    if (beam->width > 0)
        gain = lmn[2] > 0 ? expl(-(lmn[0] * lmn[0] + lmn[1] * lmn[1]) / (2 * sigma * sigma)) : 0;
    for (int k = 0; k < 4; k++)
        jones[k] = gain * (beam->jones[k].re + I * beam->jones[k].im);
}

void observing_truth(const aom_observation *observation, const aom_component *components,
                     size_t count, const aom_prediction *prediction, const aom_baseline *row,
                     double frequency, double complex products[AOM_PRODUCTS])
{
    wide uvw[3], lst = observation->lst + TURNED_BY(row->time);
    wide_complex sums[AOM_PRODUCTS] = {0};
    for (int k = 0; k < 3; k++)
        uvw[k] = (wide)row->uvw[k] * frequency / AOM_LIGHT_SPEED;
    for (const aom_component *source = components; source < components + count; source++) {
        wide lmn[3];
        cosines_about(observation->lst, observation->latitude, source, lmn);
        if (lmn[2] < 0)
            continue;
        cosines_about(observation->ra, observation->dec, source, lmn);
        wide_complex term =
            envelope(observation, source, uvw) *
            cexpl(2 * PI * I * (uvw[0] * lmn[0] + uvw[1] * lmn[1] + uvw[2] * (lmn[2] - 1)));
        double s[4];
        aom_component_stokes(source, frequency, s);
        wide_complex brightness[4] = {s[0] + s[1], s[2] + I * s[3], s[2] - I * s[3], s[0] - s[1]};
        wide_complex first[4], second[4];
        jones_of(prediction, row->first, lst, frequency, source, first);
        jones_of(prediction, row->second, lst, frequency, source, second);
        for (int p = 0; p < AOM_PRODUCTS; p++)
            for (int k = 0; k < 4; k++)
                sums[p] += first[p / 2 * 2 + k / 2] * brightness[k] *
                           conjl(second[p % 2 * 2 + k % 2]) * term;
    }
    for (int p = 0; p < AOM_PRODUCTS; p++)
        products[p] = (double complex)sums[p];
}
