/* The daemon, its files and the camera, ready for frames. */
#ifndef DEMO_STAGE_H
#define DEMO_STAGE_H

#include "demo/telescope.h"
#include "rig/camera.h"
#include "rig/daemon.h"

#define DEMO_LOOP "demo"
#define DEMO_SECOND_MATRIX "cm2.fits"
#define DEMO_GAIN 0.4
#define DEMO_MULT 0.99

/* All zeros may be struck. */
typedef struct demo_stage {
    rig_scratch scratch;
    rig_daemon daemon;
    rig_camera camera;
    aom_stream *sync;
    int cores[2]; /* the loop's and the camera's, if `pinned` */
    bool pinned;
    char loop[512]; /* its configuration */
} demo_stage;

/* The loop is left open. Strike it even after a failure. */
int demo_stage_set(demo_stage *stage, const demo_telescope *telescope, bool gpu, aom_error *error);
void demo_stage_strike(demo_stage *stage);

#endif
