/* What the frame's thread keeps from one frame to the next, and the steps that it takes. */
#ifndef AOM_LOOP_PATH_FRAME_H
#define AOM_LOOP_PATH_FRAME_H

#include "base/clock.h"
#include "loop/path/mirror.h"
#include "loop/path/path.h"
#include "multiplier/stages.h"

/* The longest that the thread waits before it looks for errands. */
#define AOM_ATTENTION (20 * AOM_MS)

/* Each stage of a frame gives this for "so far, so good". */
#define AOM_SOUND AOM_PUBLISHED

/* What is added to the modes' part of a command. Each vector has an element for each actuator. */
typedef struct aom_extras {
    float *add, *incoming; /* the `add` stream's content, and room to copy the next */
    uint64_t add_count;
    int64_t add_written; /* tells a counter that has restarted onto that */
    bool add_read;
    float *added; /* the part of the mirror's command that came from there */
    float *fade;  /* the part that the modes could not express */
    bool fading;
    int64_t fade_start; /* 0 until the first frame */
    double *sum;        /* of the offset and those */
    const double *bias; /* of this frame: `sum`, the offset, or NULL */
} aom_extras;

/* For POLC: the commands of the last frames, less the offset. */
typedef struct aom_history {
    float *commands;
    size_t newest;
    bool kept;                   /* up to date */
    const aom_parameters *ready; /* the set whose response's result is for the coming frame */
} aom_history;

/* A probe's poke, or a ramp. */
typedef struct aom_motion {
    float *base, *target;
    uint64_t poke;
    bool reached;
    bool insists; /* `open-loop` does not cut this ramp short */
    int64_t start, duration, next_step;
} aom_motion;

/* A frame that is multiplied while the camera reads it out. */
typedef struct aom_readout {
    bool fed;                    /* the multiplier has all of the frame that is about to run */
    uint16_t last;               /* the readout that was last taken up */
    bool guessed;                /* that frame, or one read in place, needs correcting */
    double guess;                /* the flux that it was normalised by */
    const aom_parameters *ready; /* the set whose `shift` is for the coming frame */
} aom_readout;

struct aom_path {
    aom_path_wiring wiring;
    pthread_t thread;
    aom_beacon ready, errands_done;
    atomic_bool halt, ended;
    aom_errand *_Atomic errand;
    int errand_result;

    /* The thread's own. */
    const aom_parameters *set;
    aom_geometry geometry;
    aom_mirror mirror;
    aom_extras extras;
    aom_history history;
    aom_motion motion;
    aom_readout readout;
    unsigned disagreements; /* frames in a row that the GPU read otherwise than the host */
    uint64_t closings;
    int64_t last_frame; /* when it ended; 0 if there has been none since closing */
    uint64_t beat;
    int64_t last_start, period; /* of the camera */
    aom_error failure;          /* of a device */

    /* Of the frame in hand. */
    aom_record record;
    void *raw; /* a copy of the pixels, made only for an audience */
    bool raw_kept, measured, stepped;
    float *scratch; /* as long as the input */
    double flux;
    int64_t control_start, control_end, answered;
};

static inline bool aom_path_must_end(const aom_path *path)
{
    return atomic_load_explicit(&path->halt, memory_order_relaxed) ||
           aom_beacon_get(path->wiring.stop) != 0;
}

/* Of a frame whose multiplication has not come about. */
static inline aom_outcome aom_path_setback(const aom_path *path)
{
    if (path->failure.code != 0)
        return AOM_DEVICE_FAILED;
    return aom_beacon_get(path->wiring.stop) ? AOM_STOPPED : AOM_LATE;
}

/* Those that return a bool are false after such a setback, unless they say otherwise. */

/* frame.c: from semptr1 to semptr5. A frame without pixels was being written at its start. */
aom_outcome aom_frame_run(aom_path *path, const aom_frame *frame, uint64_t missed);

/* patience.c. With `may_open`, an operator can open the loop during a long wait. */
bool aom_path_await(aom_path *path, aom_multiplier *multiplier, aom_stage stage, bool may_open);
/* result = matrix x input. */
bool aom_path_multiply(aom_path *path, const aom_product *product);

/* acquire.c: unless the frame is torn or there is a setback, the multiplier then has all of
 * it. */
aom_outcome aom_frame_acquire(aom_path *path, const aom_parameters *set, const aom_frame *frame);

/* control.c: the law from y to the mirror's `next`, and the state's upkeep once that is published.
 */
aom_outcome aom_control_step(aom_path *path, const aom_parameters *set);
bool aom_control_settle(aom_path *path, const aom_parameters *set);
/* Makes the state and the fade give the command that is on the mirror. */
bool aom_control_refit(aom_path *path, const aom_parameters *set);

/* readout.c */
/* Spins until a frame after `last` is published, feeding the multiplier as its pixels are
 * announced. False after `timeout`, if none has begun by then, or when a readout comes to nothing.
 */
bool aom_readout_await(aom_path *path, uint64_t last, int64_t timeout, aom_frame *frame);
/* Whether there is a flux to normalise by before the frame's own is known, or no need of one. */
bool aom_readout_can_guess(const aom_path *path, const aom_parameters *set);
/* Takes the frame's true flux. False if the guess was too far from it. */
bool aom_readout_settle(aom_path *path, const aom_parameters *set, double flux);
/* Turns the product of a frame that was normalised by a guess into the true one. */
void aom_readout_correct(const aom_path *path, const aom_parameters *set);
/* Has what that needs ready for the coming frame. */
bool aom_readout_prepare(aom_path *path, const aom_parameters *set);

/* history.c */
void aom_history_advance(aom_path *path, const aom_parameters *set, uint64_t frames);
/* Has the response's result ready for the coming frame. */
bool aom_history_predict(aom_path *path, const aom_parameters *set);

/* steering.c: errands, ramps, and the rules that open a loop. */
/* Between frames, or at the gate. Returns how long it can wait to be called again. */
int64_t aom_steering_attend(aom_path *path, bool at_gate);
/* The same within a multiplication: only a ramp and, if it may, an errand that opens the loop. */
int64_t aom_steering_bide(aom_path *path, bool may_open);
void aom_steering_mind_gap(aom_path *path, const aom_parameters *set, int64_t now);
/* Just before a write. False if the stream has been created anew. */
bool aom_steering_mind_mirror(aom_path *path, const aom_parameters *set);
int aom_steering_obey(aom_path *path, aom_errand *errand);
/* When the thread is about to end. */
void aom_steering_conclude(aom_path *path);

/* trips.c: the first two give the frame's outcome from there on. */
aom_outcome aom_trips_judge_light(aom_path *path, const aom_parameters *set, aom_outcome outcome);
/* Of the mirror's `next`. */
aom_outcome aom_trips_judge_command(aom_path *path, const aom_parameters *set);
/* When a frame has ended. */
void aom_trips_review(aom_path *path, const aom_parameters *set, aom_outcome outcome);

/* motion.c */
void aom_motion_set(aom_path *path, aom_activity activity);
/* Takes a probe's poke off the mirror, as fast as the clip allows. */
void aom_motion_restore(aom_path *path);
/* Ramps from the mirror's command to the offset. */
void aom_motion_return(aom_path *path);
/* Takes a ramp's step if one is due, and returns the time to the next. */
int64_t aom_motion_step(aom_path *path);

/* audience.c */
bool aom_audience_wants_pixels(const aom_audience *audience);
void aom_audience_publish(aom_path *path, const aom_parameters *set, const aom_trigger *trigger);
void aom_audience_record(aom_path *path, const aom_parameters *set);

#endif
