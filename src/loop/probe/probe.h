/* Commands that collect a running loop's frames, on the caller's thread. */
#ifndef AOM_LOOP_PROBE_PROBE_H
#define AOM_LOOP_PROBE_PROBE_H

#include "loop/loop.h"

/* Whoever is waiting for the result. */
typedef struct aom_onlooker {
    /* Called several times a second. False if the work is no longer wanted. */
    bool (*progress)(void *context, uint64_t done, uint64_t total);
    void *context;
    int64_t timeout; /* without a usable frame */
} aom_onlooker;

/* The mean of that many frames, after dark, flat and normalisation but before the mask, as float64.
 * The caller frees it. */
int aom_take_reference(aom_loop *loop, uint64_t frames, const aom_onlooker *onlooker,
                       aom_array *reference, aom_error *error);

typedef struct aom_response_plan {
    double amplitude;
    bool hadamard;
    uint64_t frames, settle; /* of each poke: averaged, and let pass before that */
    const aom_array *modes;  /* of any real type; NULL to poke actuators */
    aom_orientation orientation;
} aom_response_plan;

typedef struct aom_response {
    aom_array matrix; /* float32; the caller frees it */
    double amplitude;
    size_t limited, pinned;
    bool normalize;
} aom_response;

/* Both need an open loop, and leave the mirror as they found it. */
int aom_measure_response(aom_loop *loop, const aom_response_plan *plan,
                         const aom_onlooker *onlooker, aom_response *response, aom_error *error);

#define AOM_MAX_DELAY_FRAMES 256

typedef struct aom_delay {
    double amplitude; /* asked for, and then used */
    uint64_t frames, repeats;
    /* The results. */
    double delay;
    double step_response[AOM_MAX_DELAY_FRAMES];
} aom_delay;

int aom_measure_delay(aom_loop *loop, const aom_onlooker *onlooker, aom_delay *delay,
                      aom_error *error);

/* Writes the telemetry of docs/protocol.md to a pipe. *sent counts even if it fails. */
int aom_record_frames(aom_loop *loop, uint64_t frames, int pipe, const aom_onlooker *onlooker,
                      uint64_t *sent, aom_error *error);

#endif
