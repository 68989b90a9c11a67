/* The thread of `track` that answers frames. It never allocates, locks, logs or touches a file. */
#ifndef FRINGE_TRACK_PATH_H
#define FRINGE_TRACK_PATH_H

#include <aomatmul/track.h>

#include "base/histogram.h"
#include "fringe/port.h"

enum {
    TRACK_INPUT,
    TRACK_OUTPUT,
    TRACK_STATUS,
    TRACK_PATH_PORTS
};

/* Before each aperture's estimate, each aperture's group and each baseline's ratio. */
enum {
    TRACK_STATUS_CERTAIN,
    TRACK_STATUS_JUMPS,
    TRACK_STATUS_MISFIT,
    TRACK_STATUS_HEAD
};

/* The path writes, and any thread reads. */
typedef struct track_tally {
    _Atomic uint64_t frames; /* that were answered */
    _Atomic uint64_t missed, torn, dark, jumps;
    _Atomic uint64_t lost; /* a bit for each aperture that the last frame had no fringes on */
    _Atomic unsigned groups;
    aom_histogram time; /* from finding a frame to having published its pistons */
} track_tally;

typedef struct track_path {
    /* Nothing else touches these while the thread runs. */
    const fringe_port *ports;
    aom_tracker *tracker;
    aom_cursor cursor;
    int64_t tracked; /* when the tracker last answered a frame */
    size_t apertures;
    uint64_t most_frames;
    bool spin;
    aom_complex *visibilities;
    float *status;

    /* `model` is the path's while `offered` is set, and the other thread's otherwise. */
    aom_complex *model;
    atomic_bool offered;
    atomic_bool halt;
    track_tally tally;
} track_path;

size_t track_status_length(size_t apertures);
/* Hands a model that is on offer to the tracker. For the thread, or for another in its absence. */
void track_path_adopt(track_path *path);
/* Takes a track_path. Returns once it is halted, or has answered `most_frames`. */
void *track_path_serve(void *path);

#endif
