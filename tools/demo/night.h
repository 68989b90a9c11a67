/* Frames flow, the loop is closed, a second matrix is loaded, and every command is kept. */
#ifndef DEMO_NIGHT_H
#define DEMO_NIGHT_H

#include "demo/stage.h"

enum {
    DEMO_OPEN_FRAMES = 500,
    DEMO_FRAMES_EACH_SIDE = 1000, /* of the load */
    DEMO_MOST_FRAMES = 30000,
};

/* Large, but only the part in use is ever touched. */
typedef struct demo_night {
    size_t frames;
    size_t load_began, load_ended;     /* the first frame sent after each */
    int64_t latency[DEMO_MOST_FRAMES]; /* 0 while the loop is open */
    double residual[DEMO_MOST_FRAMES];
    float command[DEMO_MOST_FRAMES][DEMO_ACTUATORS]; /* the mirror after each frame */
} demo_night;

/* `night` comes as zeros. Fails if any frame goes unanswered. */
int demo_night_run(demo_night *night, demo_stage *stage, const demo_telescope *telescope,
                   aom_error *error);
/* A frame's slopes, given the commands before it. Returns its residual. */
double demo_night_frame(const demo_night *night, const demo_telescope *telescope, size_t frame,
                        float *slopes);
/* The RMS residual of the frames from `first` to before `end`, in nanometres. */
double demo_night_residual(const demo_night *night, size_t first, size_t end);

#endif
