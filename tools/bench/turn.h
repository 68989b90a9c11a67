/* Sending frames to one contender: the only code that runs while the clock does. */
#ifndef BENCH_TURN_H
#define BENCH_TURN_H

#include "bench/contender.h"

enum {
    /* A frame that is answered more than so many frames late counts as missed. */
    BENCH_REMEMBERED_FRAMES = 1 << 16
};

/* The caller sets the fields down to `published`, and zeroes the rest. */
typedef struct bench_turn {
    bench_contender *contender;
    const bench_workload *workload;
    int64_t period; /* 0: each frame waits for the answer to the last */
    float *pixels, *command, *before;
    int64_t *published;       /* when, for each remembered frame */
    uint64_t before_count;    /* the output's cnt0 when it held `before` */
    int64_t due;              /* when the next frame goes */
    int64_t quickest, median; /* answer during the warm-up */
} bench_turn;

typedef struct bench_answer {
    size_t frame;
    uint64_t count; /* that frame's cnt0 */
    int64_t latency;
    bool late; /* by more than a period */
    const float *command;
    const float *before; /* the command before it; NULL if that was not seen */
} bench_answer;

/* What to send, and what to do with the answers. Frames count from 0. */
typedef struct bench_script {
    void *context;
    /* Fills `pixels` with a plain frame, or returns false to end the turn. */
    bool (*draw)(void *context, size_t frame, float *pixels);
    /* Answers come in order; a frame that gets none was missed. */
    int (*take)(void *context, const bench_answer *answer, aom_error *error);
} bench_script;

/* Wakes the daemon, fills its caches and lets clocks rise, with frames that are not counted. */
int bench_turn_warm_up(bench_turn *turn, aom_error *error);
/* Straight after that: sends the script's frames on schedule, however late the answers are. */
int bench_turn_play(bench_turn *turn, const bench_script *script, aom_error *error);

#endif
