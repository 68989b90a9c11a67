#include "support/combiner.h"

#include <complex.h>
#include <math.h>

#include "support/testing.h"

combiner combiner_make(size_t apertures, size_t channels, double snr)
{
    double middle = COMBINER_FREQUENCY + COMBINER_WIDTH * (double)(channels - 1) / 2;
    combiner self = {.apertures = apertures,
                     .channels = channels,
                     .baselines = apertures * (apertures - 1) / 2,
                     .wavelength = AOM_LIGHT_SPEED / middle,
                     .noise = snr > 0 ? sqrt((double)channels) / snr : 0,
                     .seed = 1};
    for (size_t c = 0; c < channels; c++)
        self.frequencies[c] = COMBINER_FREQUENCY + COMBINER_WIDTH * (double)c;
    for (size_t i = 0; i < self.baselines * channels; i++)
        self.source[i].re = 1;
    return self;
}

static double complex fringe(const combiner *self, size_t channel, double path)
{
    return cexp(2 * M_PI * I * path * self->frequencies[channel] / AOM_LIGHT_SPEED);
}

void combiner_add_companion(combiner *self)
{
    static const double paths[COMBINER_APERTURES] = {0, 0.5, 1.8, 2.65, -0.9, 1.2, -1.4, 3.1};
    aom_complex *sample = self->source;
    for (size_t a = 0; a < self->apertures; a++) {
        for (size_t b = a + 1; b < self->apertures; b++) {
            for (size_t c = 0; c < self->channels; c++) {
                double complex sum =
                    1 + 0.8 * fringe(self, c, (paths[a] - paths[b]) * self->wavelength);
                *sample++ = (aom_complex){creal(sum), cimag(sum)};
            }
        }
    }
}

aom_tracking combiner_tracking(const combiner *self)
{
    return (aom_tracking){.apertures = self->apertures,
                          .channels = self->channels,
                          .frequencies = self->frequencies,
                          .model = self->source};
}

static double complex noise_of(combiner *self)
{
    double radius = sqrt(-2 * log((random_next(&self->seed) + 0.5) / 0x1p32));
    return self->noise * radius * cexp(2 * M_PI * I * (random_next(&self->seed) / 0x1p32));
}

aom_complex *combiner_expose(combiner *self)
{
    size_t i = 0;
    for (size_t a = 0; a < self->apertures; a++) {
        for (size_t b = a + 1; b < self->apertures; b++) {
            for (size_t c = 0; c < self->channels; c++, i++) {
                double complex sample = noise_of(self);
                if (!self->dark[a] && !self->dark[b])
                    sample += (self->source[i].re + I * self->source[i].im) *
                              fringe(self, c, self->pistons[a] - self->pistons[b]);
                self->frame[i] = (aom_complex){creal(sample), cimag(sample)};
            }
        }
    }
    return self->frame;
}

double combiner_truth(const combiner *self, size_t aperture)
{
    double sum = 0, count = 0;
    for (size_t a = 0; a < self->apertures; a++) {
        sum += self->dark[a] ? 0 : self->pistons[a];
        count += !self->dark[a];
    }
    return self->dark[aperture] ? 0 : self->pistons[aperture] - sum / count;
}
