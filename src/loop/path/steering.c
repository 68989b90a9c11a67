/* Opening and closing, on request and by rule. */
#include <string.h>

#include "loop/path/frame.h"

/* For another writer to finish, when the mirror's command must be known. */
#define LOOK_PATIENCE (2 * AOM_MS)

static size_t bytes_of(const aom_path *path)
{
    return path->mirror.count * sizeof(float);
}

static void look(aom_path *path, const aom_parameters *set, int64_t patience)
{
    aom_mirror_look(&path->mirror, set, patience);
    memset(path->extras.added, 0, bytes_of(path));
}

void aom_steering_mind_gap(aom_path *path, const aom_parameters *set, int64_t now)
{
    if (set->state && path->last_frame != 0 && now - path->last_frame > set->max_gap)
        aom_course_open(path->wiring.course, AOM_CAUSE_GAP);
}

bool aom_steering_mind_mirror(aom_path *path, const aom_parameters *set)
{
    aom_course *course = path->wiring.course;
    aom_touch touch = aom_mirror_touch(&path->mirror);
    if (touch != AOM_WRITTEN)
        return touch == AOM_UNTOUCHED;
    if (course->cause == AOM_CLOSED || course->activity != AOM_IDLE)
        course->cause = AOM_CAUSE_FOREIGN_WRITE;
    aom_motion_set(path, AOM_IDLE);
    look(path, set, 0);
    return true;
}

/* Before anything that starts from the mirror's command. */
static void catch_up(aom_path *path)
{
    if (aom_mirror_touch(&path->mirror) != AOM_WRITTEN)
        return;
    look(path, path->set, LOOK_PATIENCE);
    path->mirror.jolted = true;
}

static int close_loop(aom_path *path, uint64_t frames)
{
    aom_course *course = path->wiring.course;
    if (course->activity != AOM_IDLE)
        return EBUSY;
    aom_course_limit(course, frames);
    if (course->cause == AOM_CLOSED)
        return 0;
    catch_up(path);
    if (path->set->state)
        path->set->state->fitted = false;
    course->has_filter = path->set->state;
    path->last_frame = 0;
    path->closings++;
    aom_course_close(course);
    return 0;
}

static void open_loop(aom_path *path)
{
    aom_course *course = path->wiring.course;
    course->cause = AOM_CAUSE_OPERATOR;
    if (course->activity == AOM_PROBING)
        aom_motion_restore(path);
    else if (!path->motion.insists)
        aom_motion_set(path, AOM_IDLE);
}

static void zero(aom_path *path, aom_errand *errand)
{
    aom_course *course = path->wiring.course;
    course->cause = AOM_CAUSE_ZERO;
    catch_up(path);
    errand->ticket = ++course->ticket;
    aom_motion_return(path);
}

static int begin_probe(aom_path *path, aom_errand *errand)
{
    aom_course *course = path->wiring.course;
    if (course->cause == AOM_CLOSED || course->activity != AOM_IDLE)
        return EBUSY;
    catch_up(path);
    memcpy(path->motion.base, path->mirror.held, bytes_of(path));
    memcpy(path->motion.target, path->mirror.held, bytes_of(path));
    memcpy(errand->command, path->mirror.held, bytes_of(path));
    errand->ticket = ++course->ticket;
    aom_motion_set(path, AOM_PROBING);
    return 0;
}

static int go_on_probing(aom_path *path, const aom_errand *errand)
{
    const aom_course *course = path->wiring.course;
    if (course->activity != AOM_PROBING || course->ticket != errand->ticket)
        return ECANCELED;
    if (errand->kind == AOM_ERRAND_RESTORE) {
        aom_motion_restore(path);
        return 0;
    }
    memcpy(path->motion.target, errand->command, bytes_of(path));
    path->motion.poke = errand->number;
    path->motion.reached = false;
    return 0;
}

int aom_steering_obey(aom_path *path, aom_errand *errand)
{
    switch (errand->kind) {
    case AOM_ERRAND_NONE:
        return 0;
    case AOM_ERRAND_ADOPT:
        path->set = errand->set;
        path->history.ready = path->readout.ready = NULL;
        return 0;
    case AOM_ERRAND_OPEN:
        open_loop(path);
        return 0;
    case AOM_ERRAND_CLOSE:
        return close_loop(path, errand->number);
    case AOM_ERRAND_ZERO:
        zero(path, errand);
        return 0;
    case AOM_ERRAND_PROBE:
        return begin_probe(path, errand);
    default:
        return go_on_probing(path, errand);
    }
}

/* So that the next frame finds the state and the prediction ready, whatever has changed. */
static void adapt(aom_path *path)
{
    aom_course *course = path->wiring.course;
    const aom_parameters *set = path->set;
    if (course->has_filter != (set->state != NULL))
        aom_course_open(course, AOM_CAUSE_FILTER);
    course->has_filter = set->state;
    if (course->cause == AOM_CLOSED && set->state && !set->state->fitted &&
        !aom_control_refit(path, set))
        return;
    if (aom_history_predict(path, set))
        aom_readout_prepare(path, set);
}

static void report_errand(aom_path *path)
{
    path->errand = NULL;
    aom_beacon_set(&path->errands_done, aom_beacon_get(&path->errands_done) + 1);
}

int64_t aom_steering_attend(aom_path *path, bool at_gate)
{
    int64_t now = aom_now();
    atomic_store_explicit(&path->wiring.pulses->path, now, memory_order_relaxed);
    aom_steering_mind_mirror(path, path->set);
    if (!at_gate)
        aom_steering_mind_gap(path, path->set, now);
    aom_errand *errand = atomic_load_explicit(&path->errand, memory_order_acquire);
    if (errand)
        path->errand_result = aom_steering_obey(path, errand);
    if (!at_gate)
        adapt(path);
    int64_t wait = aom_earlier(aom_motion_step(path), AOM_ATTENTION);
    if (errand)
        report_errand(path);
    return wait;
}

int64_t aom_steering_bide(aom_path *path, bool may_open)
{
    atomic_store_explicit(&path->wiring.pulses->path, aom_now(), memory_order_relaxed);
    aom_errand *errand = atomic_load_explicit(&path->errand, memory_order_acquire);
    if (may_open && errand &&
        (errand->kind == AOM_ERRAND_OPEN || errand->kind == AOM_ERRAND_ZERO)) {
        path->errand_result = aom_steering_obey(path, errand);
        report_errand(path);
    }
    if (path->wiring.course->activity == AOM_RAMPING)
        aom_steering_mind_mirror(path, path->set);
    return aom_earlier(aom_motion_step(path), AOM_ATTENTION);
}

static void finish_ramp(aom_path *path)
{
    const aom_course *course = path->wiring.course;
    while (course->activity == AOM_RAMPING) {
        /* The keeper may be waiting for this. */
        path->wiring.pulses->keeper = aom_now();
        if (aom_stream_is_stale(path->mirror.stream) || !aom_steering_mind_mirror(path, path->set))
            aom_motion_set(path, AOM_IDLE);
        int64_t wait = aom_steering_attend(path, true);
        if (course->activity == AOM_RAMPING)
            aom_sleep(wait);
    }
    /* A probe that began just as the ramp was cut short has poked nothing, and gets no frame. */
    aom_motion_set(path, AOM_IDLE);
    path->wiring.pulses->path = 0;
}

/* A command that another process wrote is not this loop's to move, and a failed device
 * always means holding. */
static bool must_return(aom_path *path)
{
    return aom_beacon_get(path->wiring.stop) != 0 && path->set->ramp_on_stop &&
           path->failure.code == 0 && !aom_stream_is_stale(path->mirror.stream) &&
           aom_mirror_is_ours(&path->mirror);
}

void aom_steering_conclude(aom_path *path)
{
    if (path->failure.code == 0)
        aom_multiplier_check(path->set->matrix->multiplier, &path->failure);
    if (path->wiring.course->activity == AOM_PROBING)
        aom_motion_restore(path);
    finish_ramp(path);
    if (!must_return(path))
        return;
    aom_motion_return(path);
    if (aom_mirror_has_reached(&path->mirror, path->set, path->motion.target))
        aom_motion_set(path, AOM_IDLE);
    finish_ramp(path);
}
