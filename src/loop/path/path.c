/* Starting and stopping the frame's thread, and sending it errands. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/thread.h"
#include "loop/path/frame.h"
#include "loop/path/serve.h"

static void destroy(aom_path *path)
{
    void *vectors[] = {path->extras.add,  path->extras.incoming, path->extras.added,
                       path->extras.fade, path->extras.sum,      path->history.commands,
                       path->motion.base, path->motion.target,   path->raw,
                       path->scratch};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
        free(vectors[i]);
    aom_mirror_clear(&path->mirror);
    aom_pages_free(path);
}

static bool allocate(aom_path *path)
{
    size_t inputs = path->set->calibration.pixels, outputs = path->set->outputs;
    float **commands[] = {&path->extras.add,  &path->extras.incoming, &path->extras.added,
                          &path->extras.fade, &path->motion.base,     &path->motion.target};
    bool made = aom_mirror_init(&path->mirror, path->wiring.ports->output,
                                &path->wiring.course->last_write);
    for (size_t i = 0; made && i < sizeof commands / sizeof *commands; i++)
        made = (*commands[i] = aom_lines_alloc(outputs, sizeof(float))) != NULL;
    path->extras.sum = aom_lines_alloc(outputs, sizeof(double));
    path->history.commands = aom_lines_alloc((AOM_MAX_DELAY + 1) * outputs, sizeof(float));
    path->raw = aom_lines_alloc(inputs, sizeof(double));
    path->scratch = aom_lines_alloc(inputs, sizeof(float));
    return made && path->extras.sum && path->history.commands && path->raw && path->scratch;
}

static aom_path *create(const aom_path_wiring *wiring)
{
    aom_path *self = aom_pages_alloc(sizeof *self);
    if (!self)
        return NULL;
    self->wiring = *wiring;
    self->set = wiring->set;
    if (!allocate(self)) {
        destroy(self);
        return NULL;
    }
    aom_mirror_look(&self->mirror, self->set, 10 * AOM_MS);
    if (self->set->state)
        self->set->state->fitted = false;
    return self;
}

int aom_path_start(const aom_path_wiring *wiring, aom_path **path, aom_error *error)
{
    aom_path *self = create(wiring);
    if (!self)
        return aom_fail_memory(error);
    self->geometry = aom_ports_geometry(wiring->ports, self->set->modes);
    int code = aom_thread_start(&self->thread, wiring->settings->name, aom_path_serve, self, error);
    if (code != 0) {
        destroy(self);
        return code;
    }
    aom_beacon_wait(&self->ready, 0, 0, AOM_NEVER);
    *path = self;
    return 0;
}

bool aom_path_has_ended(const aom_path *path)
{
    return path->ended;
}

bool aom_path_wind_down(aom_path *path)
{
    path->halt = true;
    for (;;) {
        uint32_t done = aom_beacon_get(&path->errands_done);
        if (path->ended || path->wiring.course->activity == AOM_RAMPING)
            return path->ended;
        aom_beacon_wait(&path->errands_done, done, 0, aom_now() + AOM_MS);
    }
}

int aom_path_stop(aom_path *path, aom_error *error)
{
    path->halt = true;
    pthread_join(path->thread, NULL);
    int code = path->failure.code;
    if (code != 0 && error)
        *error = path->failure;
    destroy(path);
    return code;
}

int aom_path_send(aom_path *path, aom_errand *errand)
{
    path->errand = errand;
    for (;;) {
        uint32_t done = aom_beacon_get(&path->errands_done);
        bool ended = path->ended;
        if (!path->errand)
            return path->errand_result;
        if (ended) {
            path->errand = NULL;
            return ESRCH;
        }
        aom_beacon_wait(&path->errands_done, done, 0, AOM_NEVER);
    }
}

int aom_path_run_alone(const aom_path_wiring *wiring, aom_errand *errand, aom_error *error)
{
    aom_path *self = create(wiring);
    if (!self)
        return aom_fail_memory(error);
    aom_steering_obey(self, errand);
    aom_steering_conclude(self);
    destroy(self);
    return 0;
}
