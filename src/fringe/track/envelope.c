#include "fringe/track/envelope.h"

#include <stdlib.h>

#include "base/cloned.h"
#include "base/error.h"
#include "base/memory.h"
#include "fringe/numbers.h"

/* Noise alone exceeds a power P, in units of its own, with a chance of exp(-P) at each delay. */
#define FOUND_POWER 25.0 /* anywhere */
#define HELD_POWER 8.0   /* where fringes have just been, */
#define HELD_SHARE 0.25  /* and if they have not faded by more than this */
#define GRACE 4
/* Keeps the weights of exact data within what a double can invert. */
#define MOST_POWER 1e8

#define RIVAL_SHARE 0.6 /* another peak with this much of the power leaves the delay in doubt */
/* A band with a gap always has such peaks. Fringes that are most of the light may have them up to
 * the share that the true peak keeps between two trial delays. */
#define GAPPED_SHARE 0.85
#define CLEAN_SHARE 0.85
#define GAP 2.0         /* mean spacings */
#define NEAR_FAVOUR 1.2 /* flagged channels can make peaks equal */
#define SPIKE_SHARE 0.7
#define MODELLED_SHARE 0.4 /* of the power that is not noise */

/* The noise is the larger of a long average and a share of a short one. */
#define MOST_FREEDOM 400.0
#define LATE_FREEDOM 16.0
#define LATE_SHARE 0.8
#define NOISE_CHANGE 9.0 /* the log-likelihood at which the noise is no longer what it was */
#define ROUNDING 1e-14   /* of float32 samples, as a share of the power */

enum {
    MOST_DELAYS = AOM_DELAYS_PER_CHANNEL * AOM_TRACK_MAX_CHANNELS
};

static double delay_at(const aom_band *band, double index)
{
    return index * band->step - band->range;
}

int aom_band_create(aom_band *band, const aom_tracking *tracking, aom_error *error)
{
    size_t channels = tracking->channels, delays = AOM_DELAYS_PER_CHANNEL * channels;
    const double *frequencies = tracking->frequencies;
    *band = (aom_band){.channels = channels,
                       .delays = delays,
                       .least_variance = tracking->noise * tracking->noise,
                       .cosines = aom_lines_alloc(channels * delays, sizeof(double)),
                       .sines = aom_lines_alloc(channels * delays, sizeof(double))};
    if (!band->cosines || !band->sines)
        return aom_fail_memory(error);
    for (size_t c = 0; c < channels; c++)
        band->frequency += frequencies[c] / (double)channels;
    double span = fabs(frequencies[channels - 1] - frequencies[0]) / band->frequency;
    band->range = channels > 1 ? (double)(channels - 1) / (2 * span) : 0.5;
    band->step = 2 * band->range / (double)delays;
    band->lobe = band->range / (double)channels;
    for (size_t c = 0; c < channels; c++) {
        band->turn[c] = 2 * M_PI * (frequencies[c] / band->frequency - 1);
        band->gapped |= c > 0 && fabs(band->turn[c] - band->turn[c - 1]) > GAP * M_PI / band->range;
        for (size_t d = 0; d < delays; d++)
            sincos(band->turn[c] * delay_at(band, (double)d), &band->sines[c * delays + d],
                   &band->cosines[c * delays + d]);
    }
    return 0;
}

void aom_band_free(aom_band *band)
{
    free(band->cosines);
    free(band->sines);
}

typedef struct spectrum {
    const aom_band *band;
    const aom_complex *products;
    double weights[AOM_TRACK_MAX_CHANNELS]; /* each product's variance, over a sample's */
    double total;                           /* of those */
    double power;                           /* of the visibilities */
    size_t count;                           /* of the channels that are not flagged */
} spectrum;

static double power_of(aom_complex value)
{
    return value.re * value.re + value.im * value.im;
}

/* 0 for a flagged sample. The bounds keep all later sums finite. */
static double sound_power(aom_complex visibility, aom_complex model)
{
    double power = power_of(visibility);
    return power_of(model) > 0 && power > 1e-100 && power < 1e100 ? power : 0;
}

/* False unless half of the model's channels are there. One that outshines all others together, as
 * after a cosmic ray, would pass for fringes at any delay, and is flagged. */
static bool take(spectrum *self, const aom_complex *visibilities, const aom_complex *model,
                 aom_complex *products)
{
    size_t channels = self->band->channels, modelled = 0;
    double seen = 0, expected = 0;
    for (size_t c = 0; c < channels; c++) {
        double power = sound_power(visibilities[c], model[c]);
        seen += power;
        expected += power > 0 ? power_of(model[c]) : 0;
        modelled += power_of(model[c]) > 0;
    }
    self->products = products;
    self->total = self->power = 0;
    self->count = 0;
    for (size_t c = 0; c < channels; c++) {
        double weight = power_of(model[c]), power = sound_power(visibilities[c], model[c]);
        bool sound =
            power > 0 && !(power > SPIKE_SHARE * seen && weight < SPIKE_SHARE / 2 * expected);
        products[c] = sound ? aom_times_conjugate(visibilities[c], model[c]) : (aom_complex){0};
        self->weights[c] = sound ? weight : 0;
        self->total += self->weights[c];
        self->power += sound ? power : 0;
        self->count += sound;
    }
    return 2 * self->count >= modelled && self->count >= aom_min_size(channels, 2);
}

static aom_complex remove_delay(const spectrum *self, double delay, aom_complex *turned)
{
    aom_complex sum = {0};
    for (size_t c = 0; c < self->band->channels; c++) {
        turned[c] = aom_times(self->products[c], aom_polar(1, -self->band->turn[c] * delay));
        sum = aom_plus(sum, turned[c]);
    }
    return sum;
}

AOM_CLONED static void scan(const aom_band *band, const aom_complex *turned, double *restrict power)
{
    for (size_t first = 0; first < band->delays; first += AOM_DELAYS_PER_CHANNEL) {
        double re[AOM_DELAYS_PER_CHANNEL] = {0}, im[AOM_DELAYS_PER_CHANNEL] = {0};
        for (size_t c = 0; c < band->channels; c++) {
            const double *cosines = band->cosines + c * band->delays + first;
            const double *sines = band->sines + c * band->delays + first;
#pragma GCC unroll 1
            for (size_t d = 0; d < AOM_DELAYS_PER_CHANNEL; d++) {
                re[d] += turned[c].re * cosines[d] + turned[c].im * sines[d];
                im[d] += turned[c].im * cosines[d] - turned[c].re * sines[d];
            }
        }
        for (size_t d = 0; d < AOM_DELAYS_PER_CHANNEL; d++)
            power[first + d] = re[d] * re[d] + im[d] * im[d];
    }
}

/* The highest power outside the best peak, as a share of that. */
static double rival_of(const double *power, size_t count, size_t best)
{
    size_t first = best, last = best;
    while (first > 0 && power[first - 1] < power[first])
        first--;
    while (last + 1 < count && power[last + 1] < power[last])
        last++;
    double highest = 0;
    for (size_t d = 0; d < count; d++)
        if ((d < first || d > last) && power[d] > highest)
            highest = power[d];
    return highest / power[best];
}

/* The highest peak within the range about `centre`. Returns its rival's share. */
static double search(const spectrum *self, double centre, double *delay)
{
    const aom_band *band = self->band;
    aom_complex turned[AOM_TRACK_MAX_CHANNELS];
    double power[MOST_DELAYS];
    remove_delay(self, centre, turned);
    scan(band, turned, power);
    size_t best = 0;
    double highest = 0;
    for (size_t d = 1; d + 1 < band->delays; d++) {
        bool near = fabs(delay_at(band, (double)d)) < band->lobe;
        double height = near ? NEAR_FAVOUR * power[d] : power[d];
        if (height > highest && power[d] > power[d - 1] && power[d] >= power[d + 1]) {
            highest = height;
            best = d;
        }
    }
    *delay = centre;
    if (best == 0)
        return 1;
    double left = power[best] - power[best - 1], right = power[best] - power[best + 1];
    *delay += delay_at(band, (double)best + (left - right) / (2 * (left + right)));
    return rival_of(power, band->delays, best);
}

typedef struct fit {
    double amplitude, delay;
    double sharpness; /* the noise's variance over the delay's; 0 if this is no peak */
    double scatter;   /* a sum of squares, with two degrees of freedom fewer than channels */
} fit;

/* One step of Newton's method. The scatter is that of the parts in quadrature with the fringes, so
 * that a spectrum or a throughput that the model lacks is not taken for noise. */
static fit refine(const spectrum *self, double delay)
{
    const aom_band *band = self->band;
    aom_complex turned[AOM_TRACK_MAX_CHANNELS], sum = remove_delay(self, delay, turned);
    fit found = {.amplitude = sqrt(power_of(sum)), .delay = delay};
    if (found.amplitude == 0)
        return found;
    double middle = 0, slope = 0, curvature = 0, spread = 0;
    for (size_t c = 0; c < band->channels; c++) {
        turned[c] = aom_times_conjugate(turned[c], aom_scaled(sum, 1 / found.amplitude));
        middle += turned[c].re * band->turn[c];
    }
    middle /= found.amplitude;
    for (size_t c = 0; c < band->channels; c++) {
        double arm = band->turn[c] - middle;
        slope += turned[c].im * arm;
        curvature += turned[c].re * arm * arm;
        spread += self->weights[c] * arm * arm;
    }
    bool peak = fabs(slope) < curvature * band->step;
    double step = peak ? slope / curvature : 0;
    found.delay += step;
    found.sharpness = peak ? curvature * curvature / spread : 0;
    for (size_t c = 0; c < band->channels; c++) {
        double rest = turned[c].im - turned[c].re * (band->turn[c] - middle) * step;
        found.scatter += self->weights[c] > 0 ? rest * rest / self->weights[c] : 0;
    }
    return found;
}

/* Raises a variance from few samples until FOUND_POWER is as rare under Student's distribution as
 * it would be under Gauss's. */
static double with_doubt(double variance, double freedom)
{
    double doubt = 2 * FOUND_POWER / freedom;
    return variance * expm1(doubt) / doubt;
}

/* A variance that is safe to test against; 0 if nothing is known. */
static double learn_noise(aom_envelope_memory *memory, double scatter, double freedom)
{
    if (freedom > 0) {
        double ratio = memory->freedom > 0 ? scatter / freedom / memory->variance : 1;
        if (freedom / 2 * (ratio - 1 - log(ratio)) > NOISE_CHANGE)
            memory->freedom = 0;
        double all = fmin(memory->freedom, MOST_FREEDOM), late = fmin(all, LATE_FREEDOM);
        memory->freedom = all + freedom;
        memory->variance = (all * memory->variance + scatter) / (all + freedom);
        memory->lately = (late * memory->lately + scatter) / (late + freedom);
    }
    if (memory->freedom == 0)
        return 0;
    return fmax(with_doubt(memory->variance, memory->freedom), LATE_SHARE * memory->lately);
}

typedef struct sighting {
    double power, delay;
    bool alone;   /* no other delay fits nearly as well */
    bool blatant; /* even if the noise has just changed */
} sighting;

/* Noise that has just risen can pass for fringes once, but not twice at one delay. */
static bool believe(const aom_band *band, const aom_envelope_memory *memory, double expected,
                    sighting seen)
{
    bool found = seen.power > FOUND_POWER && seen.alone;
    if (memory->grace > 0)
        return found ||
               (fabs(seen.delay - expected) < band->lobe &&
                seen.power > fmin(FOUND_POWER, fmax(HELD_POWER, HELD_SHARE * memory->power)));
    return (found && seen.blatant) || (memory->glimpsed && seen.power > FOUND_POWER / 2 &&
                                       fabs(seen.delay - memory->delay) < band->lobe);
}

static aom_envelope measure(const spectrum *self, double expected, aom_envelope_memory *memory,
                            sighting *seen)
{
    const aom_band *band = self->band;
    bool sloped = band->channels > 1;
    double start = expected, freedom = (double)self->count - 2;
    double rival = sloped ? search(self, memory->grace > 0 ? expected : 0, &start) : 0;
    fit found = refine(self, start);
    if (found.amplitude == 0)
        return (aom_envelope){0};
    double signal = found.amplitude * found.amplitude / (2 * self->total);
    double scatter = found.scatter + ROUNDING * signal;
    double noise = fmax(learn_noise(memory, scatter, freedom), band->least_variance);
    if (noise == 0 || (sloped && found.sharpness == 0))
        return (aom_envelope){0};
    noise = fmax(noise, signal / MOST_POWER);
    /* Two wild channels would fit some phase and delay exactly. */
    if (2 * signal < MODELLED_SHARE * (self->power - 4 * (double)self->count * noise))
        return (aom_envelope){0};
    bool clean = band->gapped && 2 * signal > CLEAN_SHARE * self->power;
    bool alone = rival <= (clean ? GAPPED_SHARE : RIVAL_SHARE);
    *seen = (sighting){.power = signal / noise, .delay = found.delay, .alone = alone};
    if (memory->grace == 0)
        seen->blatant = freedom > 0 ? signal > FOUND_POWER * with_doubt(scatter / freedom, freedom)
                                    : band->least_variance > 0;
    return (aom_envelope){.amplitude = found.amplitude,
                          .snr = sqrt(2 * seen->power),
                          .delay = found.delay,
                          .weight = fmax(found.sharpness / noise, 1 / (band->range * band->range))};
}

aom_envelope aom_envelope_find(const aom_band *band, const aom_complex *visibilities,
                               const aom_complex *model, double expected,
                               aom_envelope_memory *memory, aom_complex *products)
{
    spectrum self;
    self.band = band;
    sighting seen = {0};
    aom_envelope found = {0};
    if (take(&self, visibilities, model, products))
        found = measure(&self, expected, memory, &seen);
    bool believed = believe(band, memory, expected, seen);
    memory->glimpsed = seen.power > FOUND_POWER && seen.alone;
    memory->delay = seen.delay;
    memory->power = believed ? seen.power : memory->power;
    memory->grace = believed ? GRACE : memory->grace - (memory->grace > 0);
    return believed ? found : (aom_envelope){0};
}
