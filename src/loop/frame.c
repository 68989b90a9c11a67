#include "loop/frame.h"

#include <string.h>

#include "loop/vectors.h"
#include "multiplier/stages.h"

static aom_outcome acquire(aom_path *path, const aom_parameters *set, const aom_frame *frame)
{
    if (!frame->pixels)
        return AOM_TORN;
    bool finite = aom_subtract_reference(set, frame->pixels, path->pixel_type,
                                         aom_matrix_input(set->matrix->prepared));
    if (!aom_stream_intact(path->wiring.ports->input, frame))
        return AOM_TORN;
    return finite ? AOM_PUBLISHED : AOM_INPUT_NOT_FINITE;
}

static bool reach(aom_path *path, aom_stage stage, aom_semptr event)
{
    if (aom_multiplier_await(path->wiring.multiplier, stage, AOM_NEVER, &path->failure) != 0)
        return false;
    aom_sync_announce(path->wiring.sync, &path->record, event);
    return true;
}

static bool multiply(aom_path *path, const aom_parameters *set)
{
    aom_multiplier *multiplier = path->wiring.multiplier;
    aom_multiplier_begin(multiplier, set->matrix->prepared);
    aom_multiplier_feed(multiplier, set->inputs);
    if (!reach(path, AOM_STAGE_TAKEN, AOM_SEMPTR_TAKEN) ||
        !reach(path, AOM_STAGE_OVER, AOM_SEMPTR_MULTIPLIED))
        return false;
    aom_multiplier_collect(multiplier, path->command);
    for (size_t i = 0; i < aom_multiplier_partitions(multiplier); i++) {
        aom_partition_times times = aom_multiplier_times(multiplier, i);
        memcpy(&path->record.partition[i], &times, sizeof path->record.partition[i]);
    }
    return true;
}

/* A client may take seconds, so the parameters are let go first and the device may rest. */
static aom_outcome pass_gate(aom_path *path)
{
    const aom_path_wiring *wiring = &path->wiring;
    aom_handover_release(wiring->handover);
    int64_t deadline = aom_now() + (int64_t)(wiring->settings->gate_timeout * AOM_SECOND);
    int64_t spin = wiring->placement->spin ? AOM_SPIN_TIME : 0;
    while (aom_stream_sem_wait(wiring->sync, AOM_SEMPTR_GATE, spin,
                               aom_earlier(AOM_REST_TIME, deadline - aom_now())) != 0) {
        if (aom_now() >= deadline)
            return AOM_GATE_TIMEOUT;
        if (aom_path_must_end(path))
            return aom_beacon_get(wiring->stop) ? AOM_STOPPED : AOM_NO_STREAM;
        aom_multiplier_rest(wiring->multiplier);
        spin = 0;
    }
    path->record.loop.time[AOM_SEMPTR_GATE - 1] = aom_now();
    return AOM_PUBLISHED;
}

static aom_outcome publish(aom_path *path, const aom_frame *frame)
{
    const aom_path_wiring *wiring = &path->wiring;
    if (!wiring->settings->gate)
        aom_sync_announce(wiring->sync, &path->record, AOM_SEMPTR_GATE);
    aom_trigger trigger = {wiring->ports->input, frame->count, wiring->ports->semaphore,
                           path->record.loop.time[0]};
    if (aom_stream_write(wiring->ports->output, path->command, &trigger, NULL) != 0)
        return AOM_NO_STREAM;
    aom_histogram_add(&wiring->tally->latency, aom_now() - trigger.start_ns);
    return AOM_PUBLISHED;
}

/* A frame that is copied whole is always multiplied and always waits at the gate, even if it will
 * be rejected: a client's handshake then does not depend on the pixels. */
static aom_outcome answer(aom_path *path, const aom_parameters *set, const aom_frame *frame)
{
    aom_outcome outcome = acquire(path, set, frame);
    if (outcome == AOM_TORN)
        return outcome;
    if (!multiply(path, set))
        return AOM_DEVICE_FAILED;
    if (outcome == AOM_PUBLISHED && !aom_finish_command(set, path->command))
        outcome = AOM_RESULT_NOT_FINITE;
    aom_outcome gate = path->wiring.settings->gate ? pass_gate(path) : AOM_PUBLISHED;
    if (outcome != AOM_PUBLISHED)
        return outcome;
    return gate != AOM_PUBLISHED ? gate : publish(path, frame);
}

aom_outcome aom_frame_run(aom_path *path, const aom_frame *frame)
{
    const aom_path_wiring *wiring = &path->wiring;
    path->record.loop = (aom_sync_row){.time = {aom_now()}, .input_count = (int64_t)frame->count};
    const aom_parameters *set = aom_handover_take(wiring->handover);
    path->record.loop.generation = (int64_t)set->generation;
    aom_outcome outcome = answer(path, set, frame);
    aom_handover_release(wiring->handover);
    if (path->record.loop.time[AOM_SEMPTR_MULTIPLIED - 1] == 0)
        memset(path->record.partition, 0, sizeof path->record.partition);
    aom_count(&wiring->tally->outcome[outcome], 1);
    aom_sync_end(wiring->sync, &path->record, outcome, wiring->settings->gate);
    return outcome;
}
