/* One frame, and what the frame's thread keeps from one to the next. */
#ifndef AOM_LOOP_FRAME_H
#define AOM_LOOP_FRAME_H

#include "loop/path.h"

struct aom_path {
    aom_path_wiring wiring;
    pthread_t thread;
    aom_beacon ready;
    atomic_bool halt, ended;

    /* The thread's own. */
    aom_type pixel_type;
    float *command;
    aom_record record;
    aom_error failure; /* of a device */
};

static inline bool aom_path_must_end(const aom_path *path)
{
    return atomic_load_explicit(&path->halt, memory_order_relaxed) ||
           aom_beacon_get(path->wiring.stop) != 0;
}

/* From semptr1 to semptr5. A frame without pixels is one that was being written at its start. */
aom_outcome aom_frame_run(aom_path *path, const aom_frame *frame);

#endif
