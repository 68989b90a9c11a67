/* What has become of a loop's frames. The frame's thread counts; anyone may read. */
#ifndef AOM_LOOP_PATH_TALLY_H
#define AOM_LOOP_PATH_TALLY_H

#include <aomatmul/sync.h>

#include "base/histogram.h"
#include "base/json.h"

#define AOM_OUTCOMES (AOM_LATE + 1)

enum {
    AOM_CALIBRATE,
    AOM_MULTIPLY,
    AOM_CONTROL,
    AOM_PUBLISH,
    AOM_TIMED_STAGES,
};

typedef struct aom_tally {
    _Atomic uint64_t outcome[AOM_OUTCOMES];
    _Atomic uint64_t missed, clipped_frames;
    _Atomic uint64_t early, abandoned; /* readouts */
    _Atomic uint64_t in_place, trips;
    /* Of the latest frame. */
    _Atomic int64_t last_start;
    _Atomic size_t clipped;
    _Atomic double residual, flux, stroke;
    aom_histogram latency; /* from seeing a frame to having published or, when open, measured it */
    aom_histogram stage[AOM_TIMED_STAGES];
} aom_tally;

static inline void aom_note(_Atomic double *gauge, double value)
{
    atomic_store_explicit(gauge, value, memory_order_relaxed);
}

/* Frames a second, for one thread that updates it now and then. Starts as zeros. */
typedef struct aom_rate {
    double hz;
    uint64_t frames;
    int64_t since;
} aom_rate;

void aom_rate_update(aom_rate *rate, const aom_tally *tally);

/* Frames that were copied whole, or could not be had at all, and could not be used. */
uint64_t aom_tally_rejected(const aom_tally *tally);
/* Adds the counts and the latency to a loop's status. */
void aom_tally_report(const aom_tally *tally, bool with_flux, json_t *status);

#endif
