/* Whether a loop is closed, and what else it is doing to the mirror. It outlives the frame's
 * thread, which alone writes it while it runs. */
#ifndef AOM_LOOP_PATH_COURSE_H
#define AOM_LOOP_PATH_COURSE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "loop/path/mirror.h"

/* Why the loop is open. */
typedef enum aom_cause {
    AOM_CLOSED,
    AOM_CAUSE_START,
    AOM_CAUSE_RESTART,
    AOM_CAUSE_DAMAGED_STATE,
    AOM_CAUSE_OPERATOR,
    AOM_CAUSE_ZERO,
    AOM_CAUSE_COUNT,
    AOM_CAUSE_FOREIGN_WRITE,
    AOM_CAUSE_REATTACHED,
    AOM_CAUSE_GAP,
    AOM_CAUSE_FILTER,
    AOM_CAUSE_FAULT,
    AOM_CAUSE_TRIP_REJECTED,
    AOM_CAUSE_TRIP_CLIPPED,
    AOM_CAUSE_TRIP_FLUX,
    AOM_CAUSE_TRIP_STROKE,
} aom_cause;

/* Only an open loop is anything but idle. */
typedef enum aom_activity {
    AOM_IDLE,
    AOM_PROBING,
    AOM_RAMPING,
} aom_activity;

typedef struct aom_course {
    _Atomic aom_cause cause;
    _Atomic aom_activity activity;
    _Atomic uint64_t ticket;   /* counts probes and zeroings */
    _Atomic uint64_t finished; /* the last ticket whose ramp reached its end */
    uint64_t frames_left;      /* before the loop opens again; 0 for no limit */
    atomic_bool limited;       /* it was closed with such a limit */
    bool has_filter;
    aom_signature last_write;
    uint64_t rejected;     /* frames in a row, since closing */
    int64_t clipped_since; /* too many actuators have been; or 0 */
} aom_course;

const char *aom_cause_text(aom_cause cause);

static inline void aom_course_limit(aom_course *course, uint64_t frames)
{
    course->frames_left = frames;
    course->limited = frames > 0;
}

static inline void aom_course_close(aom_course *course)
{
    course->rejected = 0;
    course->clipped_since = 0;
    course->cause = AOM_CLOSED;
}

/* A loop that is open already keeps its first reason. */
static inline void aom_course_open(aom_course *course, aom_cause cause)
{
    if (course->cause == AOM_CLOSED)
        course->cause = cause;
}

#endif
