/* One baseline in one frame: whether it has fringes, and where their envelope peaks. Delays are in
 * wavelengths of the band's centre. */
#ifndef AOM_FRINGE_TRACK_ENVELOPE_H
#define AOM_FRINGE_TRACK_ENVELOPE_H

#include <aomatmul/track.h>

enum {
    AOM_DELAYS_PER_CHANNEL = 4
};

typedef struct aom_band {
    size_t channels, delays;
    double frequency;                    /* the mean */
    double turn[AOM_TRACK_MAX_CHANNELS]; /* radians for each wavelength of delay, less 2 pi */
    double range, step;                  /* of the delays that are searched */
    double lobe;                         /* half of the way from an envelope's peak to its null */
    double least_variance;
    bool gapped;             /* two neighbours are much farther apart than most */
    double *cosines, *sines; /* [channel][delay] */
} aom_band;

/* Whatever the result, end with aom_band_free. */
int aom_band_create(aom_band *band, const aom_tracking *tracking, aom_error *error);
void aom_band_free(aom_band *band);

/* What a baseline's earlier frames have taught. Starts as zeros. */
typedef struct aom_envelope_memory {
    double variance, freedom; /* of the noise, and the degrees of freedom behind that */
    double lately;            /* the same variance, from the last few frames */
    double power;             /* of the last fringes, over the noise's */
    unsigned grace;           /* frames for which weak fringes are still believed */
    bool glimpsed;            /* the last frame seemed to have fringes, */
    double delay;             /* at this delay */
} aom_envelope_memory;

typedef struct aom_envelope {
    double amplitude; /* of the sum over the channels; 0 without fringes */
    double snr;
    double delay, weight; /* the group delay, and one over its variance */
} aom_envelope;

/* `products` gets the visibilities times the model's conjugate, with zeros where either is flagged.
 * The model is finite, and no larger than 1. */
aom_envelope aom_envelope_find(const aom_band *band, const aom_complex *visibilities,
                               const aom_complex *model, double expected,
                               aom_envelope_memory *memory, aom_complex *products);

#endif
