/* The thread that turns frames into commands. It lives for as long as the streams are attached. */
#ifndef AOM_LOOP_PATH_PATH_H
#define AOM_LOOP_PATH_PATH_H

#include "loop/law/parameters.h"
#include "loop/path/course.h"
#include "loop/path/sync.h"
#include "loop/path/tally.h"
#include "loop/path/tap.h"
#include "loop/placement.h"
#include "loop/ports.h"

/* Who else gets each frame. One that is taken out may be in use until the next errand is done. */
typedef struct aom_audience {
    aom_tap *_Atomic tap[AOM_MAX_TAPS];
    aom_stream *_Atomic outlet[AOM_OUTLETS];
} aom_audience;

/* When a loop's threads last came round; 0 for one that is not running, or is loading a matrix. */
typedef struct aom_pulses {
    _Atomic int64_t path, keeper;
} aom_pulses;

/* All of it outlives the thread. */
typedef struct aom_path_wiring {
    const aom_loop_settings *settings;
    const aom_placement *placement;
    const aom_beacon *stop;               /* not 0: the daemon is stopping */
    atomic_int *ramps;                    /* that a stop must wait for */
    const aom_parameters *set;            /* the first */
    const aom_parameters *_Atomic *gated; /* the set of a frame that has gone to the gate */
    aom_course *course;
    aom_audience *audience;
    aom_tally *tally;
    aom_pulses *pulses;
    const aom_ports *ports;
    aom_stream *sync;
    bool warn; /* of what the host refuses */
} aom_path_wiring;

typedef struct aom_path aom_path;

/* Returns once the devices are warm. Every frame from then on is the loop's, and none before. */
int aom_path_start(const aom_path_wiring *wiring, aom_path **path, aom_error *error);
/* Whether the thread has given up: a device has failed, or a stream is no longer the named one. */
bool aom_path_has_ended(const aom_path *path);
/* Ends the frames. False if the thread has a ramp to finish first; it takes errands meanwhile. */
bool aom_path_wind_down(aom_path *path);
/* Lets a ramp finish, and takes a probe's poke off the mirror. Fails if a device has failed. */
int aom_path_stop(aom_path *path, aom_error *error);

/* What other threads ask of the frame's. It is done just after a frame or, if none comes or one is
 * at the gate, within 20 ms; no frame sees it half done. */
typedef enum aom_errand_kind {
    AOM_ERRAND_NONE, /* only to know that the thread has come by */
    AOM_ERRAND_ADOPT,
    AOM_ERRAND_OPEN,
    AOM_ERRAND_CLOSE,
    AOM_ERRAND_ZERO,
    AOM_ERRAND_PROBE, /* begins one */
    AOM_ERRAND_POKE,
    AOM_ERRAND_RESTORE, /* ends it */
} aom_errand_kind;

typedef struct aom_errand {
    aom_errand_kind kind;
    const aom_parameters *set; /* to adopt */
    uint64_t number;           /* frames to close for, or a name for the poke other than 0 */
    uint64_t ticket;           /* given by ZERO and PROBE; shown by POKE and RESTORE */
    float *command;            /* PROBE copies the mirror's here; POKE, from here */
} aom_errand;

/* One caller at a time. EBUSY: not while the loop is doing what it is. ECANCELED: the probe has
 * been ended by something else. ESRCH: the thread has given up. */
int aom_path_send(aom_path *path, aom_errand *errand);

/* For a loop that has only its output: AOM_ERRAND_ZERO or AOM_ERRAND_NONE, and then what a path
 * does as it ends, on the calling thread. */
int aom_path_run_alone(const aom_path_wiring *wiring, aom_errand *errand, aom_error *error);

#endif
