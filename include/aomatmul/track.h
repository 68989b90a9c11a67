/* A fringe tracker: each frame's visibilities in, each aperture's piston out. Lengths are in
 * metres. docs/tracking.md has the method. */
#ifndef AOMATMUL_TRACK_H
#define AOMATMUL_TRACK_H

#include <stdbool.h>

#include "visibility.h"

#define AOM_TRACK_MAX_APERTURES 64
#define AOM_TRACK_MAX_CHANNELS 256

/* Visibilities and models are [baseline][channel], with the baselines (0, 1), (0, 2), ... (1, 2),
 * ... Pistons p multiply baseline (a, b) by exp(2 pi i (p[a] - p[b]) / wavelength). A sample that
 * is zero or not finite is flagged. */
typedef struct aom_tracking {
    size_t apertures, channels;
    const double *frequencies; /* each channel's centre, rising or falling */

    /* The rest may be left zero. */
    const aom_complex *model; /* the source without pistons, in any unit; default: a point */
    /* The least deviation of a sample's real or imaginary part. The noise is measured from three
     * channels on; with fewer, this is required. */
    double noise;
} aom_tracking;

/* One thread at a time may use it. Only creating and destroying it allocate. */
typedef struct aom_tracker aom_tracker;

/* Keeps no pointer into `tracking`. */
AOM_API int aom_tracker_create(const aom_tracking *tracking, aom_tracker **tracker,
                               aom_error *error);
/* Accepts NULL. */
AOM_API void aom_tracker_destroy(aom_tracker *tracker);
/* Takes another model between two frames, as the sky turns. NULL is a point. */
AOM_API void aom_tracker_set_model(aom_tracker *tracker, const aom_complex *model);
/* Forgets all frames. */
AOM_API void aom_tracker_reset(aom_tracker *tracker);

typedef struct aom_tracker_info {
    size_t baselines;
    double wavelength; /* at the channels' mean frequency */
    double range;      /* a baseline's delay is unambiguous between plus and minus this */
} aom_tracker_info;

AOM_API const aom_tracker_info *aom_tracker_describe(const aom_tracker *tracker);

typedef struct aom_track_result {
    /* For each aperture. Both have zero mean in each group, and are 0 for a lost aperture. */
    const double *pistons;   /* for the loop: the estimates, cut short unless `proved` */
    const double *estimates; /* the whole pistons */
    const unsigned *groups;  /* from 1, shared by apertures that fringes connect; 0 if lost */
    const double *snr;       /* for each baseline, over all channels; 0 if it was not used */

    unsigned group_count, lost;
    bool proved;  /* this frame alone tells which fringe is the central one */
    bool certain; /* this frame or earlier ones do */
    bool jumped;  /* true once for a jump, and not for the loop's way back */
    bool converged;
    unsigned iterations;
    double
        misfit; /* the RMS phase that pistons do not explain, in radians: noise or a wrong model */
} aom_track_result;

/* Never fails, and every number is finite. The result lasts until the tracker's next call. */
AOM_API const aom_track_result *aom_track(aom_tracker *tracker, const aom_complex *visibilities);

#endif
