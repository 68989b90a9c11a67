/* The thread that turns frames into commands. It lives for as long as both streams are attached. */
#ifndef AOM_LOOP_PATH_H
#define AOM_LOOP_PATH_H

#include "loop/handover.h"
#include "loop/placement.h"
#include "loop/ports.h"
#include "loop/sync.h"
#include "loop/tally.h"

/* All of it outlives the thread. */
typedef struct aom_path_wiring {
    const aom_loop_settings *settings;
    const aom_placement *placement;
    const aom_beacon *stop; /* not 0: the daemon is stopping */
    aom_multiplier *multiplier;
    aom_handover *handover;
    aom_tally *tally;
    const aom_ports *ports;
    aom_stream *sync;
    bool warn; /* of what the host refuses */
} aom_path_wiring;

typedef struct aom_path aom_path;

/* Returns once the devices are warm. Every frame from then on is the loop's, and none before. */
int aom_path_start(const aom_path_wiring *wiring, aom_path **path, aom_error *error);
/* Whether the thread has given up: a device has failed, or a stream is no longer the named one. */
bool aom_path_has_ended(const aom_path *path);
/* Fails if a device has. */
int aom_path_stop(aom_path *path, aom_error *error);

#endif
