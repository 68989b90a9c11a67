/* The limits that open a closed loop. */
#include "loop/law/vectors.h"
#include "loop/path/frame.h"

static void trip(aom_path *path, const aom_parameters *set, aom_cause cause)
{
    aom_course *course = path->wiring.course;
    if (course->cause != AOM_CLOSED)
        return;
    course->cause = cause;
    aom_count(&path->wiring.tally->trips, 1);
    if (set->trips.ramp)
        aom_motion_return(path);
}

aom_outcome aom_trips_judge_light(aom_path *path, const aom_parameters *set, aom_outcome outcome)
{
    bool measured = outcome == AOM_SOUND || outcome == AOM_NO_FLUX;
    if (!measured || set->trips.flux == 0 || path->flux >= set->trips.flux ||
        path->wiring.course->cause != AOM_CLOSED)
        return outcome;
    trip(path, set, AOM_CAUSE_TRIP_FLUX);
    return outcome == AOM_SOUND ? AOM_TRIPPED : outcome;
}

aom_outcome aom_trips_judge_command(aom_path *path, const aom_parameters *set)
{
    if (set->trips.stroke == 0 || aom_stroke(set, path->mirror.next) <= set->trips.stroke)
        return AOM_SOUND;
    trip(path, set, AOM_CAUSE_TRIP_STROKE);
    return AOM_TRIPPED;
}

void aom_trips_review(aom_path *path, const aom_parameters *set, aom_outcome outcome)
{
    const aom_trips *limit = &set->trips;
    aom_course *course = path->wiring.course;
    if (course->cause != AOM_CLOSED || outcome == AOM_OPEN || outcome == AOM_STOPPED ||
        outcome == AOM_NO_STREAM || outcome == AOM_DEVICE_FAILED)
        return;
    course->rejected = outcome == AOM_PUBLISHED ? 0 : course->rejected + 1;
    if (limit->rejected > 0 && course->rejected >= limit->rejected)
        trip(path, set, AOM_CAUSE_TRIP_REJECTED);
    if (outcome != AOM_PUBLISHED)
        return;
    if (path->mirror.clipped <= limit->clipped)
        course->clipped_since = 0;
    else if (course->clipped_since == 0)
        course->clipped_since = path->answered;
    if (course->clipped_since != 0 && path->answered - course->clipped_since >= limit->clipped_time)
        trip(path, set, AOM_CAUSE_TRIP_CLIPPED);
}
