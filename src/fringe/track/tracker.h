/* Inside a tracker, pistons are in wavelengths of the band's centre. */
#ifndef AOM_FRINGE_TRACK_TRACKER_H
#define AOM_FRINGE_TRACK_TRACKER_H

#include "fringe/track/network.h"

/* What one frame leaves to the next, apart from the baselines' own. Starts as zeros. */
typedef struct aom_track_state {
    double pistons[AOM_TRACK_MAX_APERTURES];
    aom_network network;
    unsigned gathered; /* frames in the evidence */
    bool alarmed;      /* earlier evidence spoke of a jump, so this is all from after it */
    bool certain;
    bool settled;      /* the next change of fringe is a new jump, */
    unsigned recovery; /* which it is not for so many more frames */
} aom_track_state;

struct aom_tracker {
    size_t apertures;
    aom_tracker_info info;
    aom_band band;
    aom_track_state state;

    aom_complex *model, *products; /* [baseline][channel] */
    aom_complex *gains;            /* [aperture][channel] */
    double *matrix;                /* [aperture][aperture] */

    /* One for each baseline. */
    aom_envelope_memory *memories;
    aom_envelope *envelopes;
    aom_evidence *latest, *evidence;
    aom_complex *sums;
    bool *refuted;
    double *snr;

    double pistons[AOM_TRACK_MAX_APERTURES], estimates[AOM_TRACK_MAX_APERTURES];
    aom_track_result result;
};

#endif
