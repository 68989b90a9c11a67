/* Four telescopes on a binary star: the files, the tracker and the daemon, ready for frames. */
#ifndef DEMO_FRINGE_OBSERVATORY_H
#define DEMO_FRINGE_OBSERVATORY_H

#include "rig/daemon.h"

#define DEMO_LOOP "ft"
#define DEMO_GAIN 0.4
#define DEMO_SEPARATION 8.0 /* of the stars, in milliarcseconds */
#define DEMO_COMPANION 0.5  /* its share of the primary's flux */
#define DEMO_WAVELENGTH 2.2 /* in micrometres, as are pistons */
#define DEMO_JUMP 7.0

enum {
    DEMO_TELESCOPES = 4,
    DEMO_RATE = 1000,
    DEMO_FRAMES = 4000,
    DEMO_JUMP_FRAME = 2500,
    DEMO_JUMP_TELESCOPE = 3, /* from 1 */
};

/* All zeros may be struck. */
typedef struct demo_observatory {
    rig_scratch scratch;
    rig_daemon daemon;
    rig_process tracker, instrument;
} demo_observatory;

/* What is left of each telescope's piston, less their mean. */
typedef struct demo_pistons {
    double at[DEMO_FRAMES][DEMO_TELESCOPES];
} demo_pistons;

/* These print the commands that they run. The loop is left open. Strike it even after a failure. */
int demo_observatory_set(demo_observatory *observatory, aom_error *error);
int demo_observatory_close_loop(demo_observatory *observatory, aom_error *error);
/* The atmosphere and the noise are the same each time. */
int demo_observatory_observe(demo_observatory *observatory, demo_pistons *pistons,
                             aom_error *error);

/* Fails unless the tracker and the daemon end well. */
int demo_observatory_stop(demo_observatory *observatory, aom_error *error);
void demo_observatory_strike(demo_observatory *observatory);

#endif
