/* POLC: what the sensor will see of the loop's own commands. */
#include <math.h>

#include "loop/path/frame.h"

enum {
    DEPTH = AOM_MAX_DELAY + 1
};

/* Age 0 is the command after the latest frame. */
static float *command_at(const aom_path *path, size_t age)
{
    const aom_history *history = &path->history;
    return history->commands + (history->newest + DEPTH - age) % DEPTH * path->mirror.count;
}

void aom_history_advance(aom_path *path, const aom_parameters *set, uint64_t frames)
{
    aom_history *history = &path->history;
    /* Nothing says which frames saw a change that came between two; take it to be an old one. */
    if (!history->kept || path->mirror.jolted || frames > DEPTH)
        frames = DEPTH;
    history->kept = set->response;
    path->mirror.jolted = false;
    for (; set->response && frames > 0; frames--) {
        history->newest = (history->newest + 1) % DEPTH;
        history->ready = NULL;
        float *command = command_at(path, 0);
        for (size_t i = 0; i < set->outputs; i++)
            command[i] = (float)(path->mirror.held[i] - (set->offset ? set->offset[i] : 0));
    }
}

bool aom_history_predict(aom_path *path, const aom_parameters *set)
{
    aom_history_advance(path, set, 0);
    if (!set->response || path->history.ready == set)
        return true;
    double whole = floor(set->delay), part = set->delay - whole;
    const float *newer = command_at(path, (size_t)whole - 1),
                *older = command_at(path, (size_t)whole);
    for (size_t i = 0; i < set->outputs; i++)
        set->response->input[i] = (float)((1 - part) * newer[i] + part * older[i]);
    path->readout.ready = NULL;
    path->history.ready = aom_path_multiply(path, set->response) ? set : NULL;
    return path->history.ready;
}
