/* The path of one frame. */
#include "loop/path/frame.h"

#include <string.h>

#include "loop/law/vectors.h"
#include "multiplier/stages.h"

static bool reach(aom_path *path, aom_multiplier *multiplier, aom_stage stage, aom_semptr event)
{
    if (!aom_path_await(path, multiplier, stage, true))
        return false;
    aom_sync_announce(path->wiring.sync, &path->record, event);
    return true;
}

static bool multiply(aom_path *path, const aom_product *matrix)
{
    aom_multiplier *multiplier = matrix->multiplier;
    if (!reach(path, multiplier, AOM_STAGE_TAKEN, AOM_SEMPTR_TAKEN) ||
        !reach(path, multiplier, AOM_STAGE_OVER, AOM_SEMPTR_MULTIPLIED))
        return false;
    aom_multiplier_collect(multiplier, matrix->result);
    for (size_t i = 0; i < aom_multiplier_partitions(multiplier); i++) {
        aom_partition_times times = aom_multiplier_times(multiplier, i);
        memcpy(&path->record.partition[i], &times, sizeof path->record.partition[i]);
    }
    path->control_start = path->record.loop.time[AOM_SEMPTR_MULTIPLIED - 1];
    return true;
}

/* A client may take seconds, so errands and ramps go on meanwhile, and the device may rest. */
static aom_outcome pass_gate(aom_path *path, const aom_parameters *set)
{
    const aom_path_wiring *wiring = &path->wiring;
    *wiring->gated = set;
    int64_t start = aom_now(), deadline = start + set->gate_timeout, wait = AOM_ATTENTION;
    for (int64_t now = start;; now = aom_now()) {
        wait = aom_earlier(wait, deadline - now);
        bool spin = wiring->placement->spin && now - start < AOM_SPIN_TIME;
        if (aom_stream_sem_wait(wiring->sync, AOM_SEMPTR_GATE, spin ? wait : 0, wait) == 0)
            break;
        if (aom_now() >= deadline)
            return AOM_GATE_TIMEOUT;
        if (aom_path_must_end(path))
            return aom_beacon_get(wiring->stop) ? AOM_STOPPED : AOM_NO_STREAM;
        if (now - start >= AOM_REST_TIME)
            aom_multiplier_rest(set->matrix->multiplier);
        wait = aom_steering_attend(path, true);
    }
    path->control_start = path->record.loop.time[AOM_SEMPTR_GATE - 1] = aom_now();
    return AOM_SOUND;
}

/* Builds the mirror's next command, if there is to be one. A loop that was closed during this frame
 * has fitted its state to another set, perhaps, and begins with the next frame. */
static aom_outcome control(aom_path *path, const aom_parameters *set, uint64_t closings)
{
    const aom_course *course = path->wiring.course;
    aom_mirror *mirror = &path->mirror;
    aom_outcome outcome = AOM_OPEN;
    if (course->cause == AOM_CLOSED && closings == path->closings) {
        outcome = aom_control_step(path, set);
    } else if (course->activity == AOM_PROBING) {
        memcpy(mirror->next, path->motion.target, mirror->count * sizeof(float));
        outcome = AOM_SOUND;
    }
    if (outcome == AOM_SOUND)
        aom_mirror_clip(mirror, set);
    if (outcome == AOM_SOUND && path->stepped)
        outcome = aom_trips_judge_command(path, set);
    path->control_end = path->answered = aom_now();
    return outcome;
}

static aom_outcome publish(aom_path *path, const aom_trigger *trigger)
{
    if (!path->wiring.settings->gate) {
        path->record.loop.time[AOM_SEMPTR_GATE - 1] = path->control_end;
        aom_stream_sem_post(path->wiring.sync, AOM_SEMPTR_GATE);
    }
    if (!aom_mirror_write(&path->mirror, trigger))
        return AOM_NO_STREAM;
    path->answered = aom_now();
    return AOM_PUBLISHED;
}

/* A frame that is copied whole is always multiplied and always waits at the gate, even if it will
 * be rejected: a client's handshake then does not depend on the pixels. */
static aom_outcome answer(aom_path *path, const aom_parameters *set, const aom_frame *frame,
                          const aom_trigger *trigger)
{
    uint64_t closings = path->closings;
    aom_outcome outcome = aom_frame_acquire(path, set, frame);
    if (outcome == AOM_TORN || outcome == AOM_DEVICE_FAILED || outcome == AOM_LATE ||
        outcome == AOM_STOPPED)
        return outcome;
    if (!multiply(path, set->matrix))
        return aom_path_setback(path);
    if (path->readout.guessed)
        aom_readout_correct(path, set);
    if (outcome == AOM_SOUND && !aom_scale_modes(set, set->matrix->result))
        outcome = AOM_RESULT_NOT_FINITE;
    path->measured = outcome == AOM_SOUND;
    aom_outcome gate = path->wiring.settings->gate ? pass_gate(path, set) : AOM_SOUND;
    if (gate == AOM_SOUND && !aom_steering_mind_mirror(path, set))
        gate = AOM_NO_STREAM;
    outcome = aom_trips_judge_light(path, set, outcome);
    if (outcome == AOM_SOUND)
        outcome = gate;
    if (outcome == AOM_SOUND)
        outcome = control(path, set, closings);
    if (outcome == AOM_SOUND)
        outcome = publish(path, trigger);
    return outcome;
}

static void count(aom_path *path, const aom_parameters *set, aom_outcome outcome)
{
    aom_tally *tally = path->wiring.tally;
    const int64_t *time = path->record.loop.time;
    if (outcome == AOM_PUBLISHED || outcome == AOM_OPEN) {
        aom_histogram_add(&tally->latency, path->answered - time[0]);
        aom_histogram_add(&tally->stage[AOM_CALIBRATE], time[1] - time[0]);
        aom_histogram_add(&tally->stage[AOM_MULTIPLY], time[2] - time[1]);
        aom_note(&tally->residual, aom_root_mean_square(set->matrix->result, set->modes));
    }
    if (outcome == AOM_PUBLISHED) {
        aom_histogram_add(&tally->stage[AOM_CONTROL], path->control_end - path->control_start);
        aom_histogram_add(&tally->stage[AOM_PUBLISH], path->answered - path->control_end);
        atomic_store_explicit(&tally->clipped, path->mirror.clipped, memory_order_relaxed);
        aom_note(&tally->stroke, aom_stroke(set, path->mirror.held));
        aom_count(&tally->clipped_frames, path->mirror.clipped > 0);
    }
    aom_note(&tally->flux, path->flux);
    atomic_store_explicit(&tally->last_start, time[0], memory_order_relaxed);
    aom_count(&tally->outcome[outcome], 1);
}

/* What need not come before the command. */
static void end(aom_path *path, const aom_parameters *set, const aom_trigger *trigger,
                aom_outcome outcome)
{
    const aom_path_wiring *wiring = &path->wiring;
    if (outcome == AOM_PUBLISHED && path->stepped)
        aom_control_settle(path, set);
    else if (outcome == AOM_PUBLISHED)
        path->motion.reached = aom_mirror_has_reached(&path->mirror, set, path->motion.target);
    aom_trips_review(path, set, outcome);
    if (path->measured)
        aom_audience_publish(path, set, trigger);
    if (path->record.loop.time[AOM_SEMPTR_MULTIPLIED - 1] == 0)
        memset(path->record.partition, 0, sizeof path->record.partition);
    count(path, set, outcome);
    aom_sync_end(wiring->sync, &path->record, outcome, wiring->settings->gate);
    aom_audience_record(path, set);
    aom_history_advance(path, set, 1);
    path->readout.fed = path->readout.guessed = false;
    path->last_frame = path->record.loop.time[AOM_SEMPTR_ENDED - 1];
    if (wiring->settings->gate)
        *wiring->gated = NULL;
}

aom_outcome aom_frame_run(aom_path *path, const aom_frame *frame, uint64_t missed)
{
    const aom_path_wiring *wiring = &path->wiring;
    const aom_parameters *set = path->set;
    aom_trigger trigger = {wiring->ports->input, frame->count, wiring->ports->semaphore, aom_now()};
    path->record.loop = (aom_sync_row){.time = {trigger.start_ns},
                                       .input_count = (int64_t)frame->count,
                                       .generation = (int64_t)set->generation};
    path->measured = path->stepped = false;
    path->period = (trigger.start_ns - path->last_start) / (int64_t)(1 + (missed & INT32_MAX));
    path->last_start = trigger.start_ns;
    path->beat += 1 + missed;
    if (missed > 0) {
        aom_count(&wiring->tally->missed, missed);
        aom_history_advance(path, set, missed);
    }
    aom_steering_mind_gap(path, set, trigger.start_ns);
    aom_outcome outcome = answer(path, set, frame, &trigger);
    end(path, set, &trigger, outcome);
    return outcome;
}
