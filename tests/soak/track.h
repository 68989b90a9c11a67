/* One loop of the soak. Its camera waits for the end of each frame, so that no command goes unseen.
 * Every call fails the test instead of returning an error. */
#ifndef TESTS_SOAK_TRACK_H
#define TESTS_SOAK_TRACK_H

#include "support/twin.h"

enum {
    PIXELS = 100,
    MODES = 24,
    MOST_ACTUATORS = 30,
    TRIP_REJECTED = 5,
};

/* What the soak changes while frames flow. */
typedef struct set {
    float matrix[MODES * PIXELS], reference[PIXELS];
    double gain; /* `filter.gain`; without a filter, `alpha` less 1 */
    double flat;
    int64_t generation;
} set;

typedef struct track_kind {
    const char *name;
    bool filtered; /* and clipped */
    bool split;    /* on two partitions, behind a projection, and following its reference */
    bool ramps;    /* on a trip */
} track_kind;

typedef struct track {
    track_kind kind;
    twin *twin;
    client *loop;
    size_t fixed_keys; /* the length of those that a reload leaves alone */

    /* While `changing`, a command may be of either of the first two, until one is of `next`. */
    set now, next, previous;
    bool changing, has_previous;

    bool paused; /* its camera is off */
    double
        ramp_left; /* the most of `ramp_base` that the mirror may still hold; -1 without a ramp */
    double ramp_base[MOST_ACTUATORS];
    uint64_t writes; /* the output's cnt0, as far as it has been accounted for */
    uint64_t frames, commands;
    uint64_t commands_at_launch;
    double worst; /* distance of any actuator from float64 */
} track;

void track_add(track *self, scene *within, track_kind kind, uint64_t *seed);
/* Puts this value for `flat` among the client's keys. */
void track_configure_flat(track *self, double flat);
/* Writes the stream that a split loop's reference follows, which is created if it is absent. */
void track_write_reference(const track *self, const float *values);
aom_path_text track_reference_name(const track *self);

/* Waits for "open" or "closed", opens the streams anew, and lets the camera run. */
void track_join(track *self, const char *state);
/* From now on, only `next` may be in use. */
void track_adopt(track *self);

/* Waits for the end of the frame that was sent last. Its outcome, its generation and the mirror
 * must be those of float64 for one set. */
void track_follow(track *self);
/* The same for a frame that must be rejected for a reason that the model does not know. */
void track_follow_rejected(track *self, aom_outcome outcome);
/* For a frame that a fault may have kept from ending. */
void track_follow_if_answered(track *self);
/* Nothing may have been written since the last check. */
void track_check_held(track *self);
/* Without a filter: `command` must be the answer to `raw`. */
void track_check_record(track *self, const float *raw, const float *command);

/* Between these, the mirror may move without a frame, but only straight towards the offset. */
void track_begin_ramp(track *self);
void track_end_ramp(track *self);

#endif
