/* Frames flow, a second matrix is loaded meanwhile, and every command is kept. */
#ifndef DEMO_NIGHT_H
#define DEMO_NIGHT_H

#include "demo/stage.h"

enum {
    DEMO_FRAMES_EACH_SIDE = 1000, /* of the load */
    DEMO_MOST_FRAMES = 30000,
};

/* Large, but only the part in use is ever touched. */
typedef struct demo_night {
    size_t frames;
    size_t load_began, load_ended; /* the first frame sent after each */
    int64_t latency[DEMO_MOST_FRAMES];
    float command[DEMO_MOST_FRAMES][DEMO_ACTUATORS];
} demo_night;

/* `night` comes as zeros. Fails if any frame goes unanswered. */
int demo_night_run(demo_night *night, demo_stage *stage, const demo_telescope *telescope,
                   aom_error *error);

#endif
