/* Moving the mirror on the daemon's own clock. */
#include <string.h>

#include "loop/law/vectors.h"
#include "loop/path/frame.h"

#define STEP_TIME AOM_MS

void aom_motion_set(aom_path *path, aom_activity activity)
{
    aom_course *course = path->wiring.course;
    *path->wiring.ramps += (activity == AOM_RAMPING) - (course->activity == AOM_RAMPING);
    course->activity = activity;
    path->motion.poke = 0;
}

static void ramp(aom_path *path, int64_t duration)
{
    aom_motion *motion = &path->motion;
    memcpy(motion->base, path->mirror.held, path->mirror.count * sizeof(float));
    motion->start = motion->next_step = aom_now();
    motion->duration = duration;
    aom_motion_set(path, AOM_RAMPING);
}

void aom_motion_restore(aom_path *path)
{
    memcpy(path->motion.target, path->motion.base, path->mirror.count * sizeof(float));
    path->motion.insists = true;
    ramp(path, 0);
}

void aom_motion_return(aom_path *path)
{
    const aom_parameters *set = path->set;
    for (size_t i = 0; i < set->outputs; i++)
        path->motion.target[i] = set->offset ? (float)set->offset[i] : 0;
    memset(path->extras.added, 0, set->outputs * sizeof(float));
    path->motion.insists = false;
    ramp(path, set->ramp_time);
}

int64_t aom_motion_step(aom_path *path)
{
    aom_course *course = path->wiring.course;
    aom_motion *motion = &path->motion;
    aom_mirror *mirror = &path->mirror;
    if (course->activity != AOM_RAMPING)
        return AOM_NEVER;
    int64_t now = aom_now(), elapsed = now - motion->start;
    if (now < motion->next_step)
        return motion->next_step - now;
    motion->next_step = now + STEP_TIME;

    double left = elapsed < motion->duration ? 1 - (double)elapsed / (double)motion->duration : 0;
    for (size_t i = 0; i < mirror->count; i++)
        mirror->next[i] =
            (float)(motion->target[i] + left * ((double)motion->base[i] - motion->target[i]));
    aom_mirror_clip(mirror, path->set);
    bool written = aom_mirror_write(mirror, &(aom_trigger){.semaphore = -1, .start_ns = now});
    mirror->jolted = true;
    aom_note(&path->wiring.tally->stroke, aom_stroke(path->set, mirror->held));
    bool done = written && left == 0 && aom_mirror_has_reached(mirror, path->set, motion->target);
    if (done)
        course->finished = course->ticket;
    if (done || !written)
        aom_motion_set(path, AOM_IDLE);
    return STEP_TIME;
}
