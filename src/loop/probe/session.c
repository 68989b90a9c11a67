#include "loop/probe/session.h"

#include <math.h>
#include <stdlib.h>

#include "array/convert.h"
#include "base/clock.h"
#include "loop/internal.h"

#define REPORT_INTERVAL (100 * AOM_MS)
#define NAP (250 * AOM_US)

static int refuse_waiting(const aom_loop *loop, aom_error *error)
{
    return aom_fail(error, EAGAIN, "loop \"%s\" is not running: %s", loop->settings.name,
                    loop->reason.code ? loop->reason.message : "a stream was replaced");
}

static int take_snapshot(aom_session *self, aom_geometry *geometry, aom_error *error)
{
    aom_loop *loop = self->loop;
    pthread_mutex_lock(&loop->tending);
    int code = loop->path ? 0 : refuse_waiting(loop, error);
    if (code == 0) {
        *geometry = aom_ports_geometry(&loop->ports, loop->set->modes);
        self->inputs = loop->set->calibration.pixels;
        self->outputs = loop->set->outputs;
        self->recipe = aom_recipe_copy(loop->recipe);
    }
    /* A long recording must not keep replaced matrices in memory. */
    for (int key = 0; self->recipe && key < AOM_MATRIX_KEYS; key++)
        aom_recipe_forget(self->recipe, key);
    pthread_mutex_unlock(&loop->tending);
    return code;
}

static int plug_in(aom_session *self, aom_error *error)
{
    for (int i = 0; i < AOM_MAX_TAPS; i++) {
        aom_tap *none = NULL;
        if (atomic_compare_exchange_strong(&self->loop->audience.tap[i], &none, self->tap))
            return 0;
    }
    return aom_fail(error, EBUSY, "loop \"%s\" already serves %d recordings or measurements",
                    self->loop->settings.name, AOM_MAX_TAPS);
}

int aom_session_open(aom_session *session, aom_loop *loop, const aom_onlooker *onlooker,
                     size_t bytes, uint64_t frames, aom_error *error)
{
    *session = (aom_session){.loop = loop, .onlooker = onlooker};
    aom_geometry geometry;
    int code = take_snapshot(session, &geometry, error);
    if (code != 0)
        return code;
    session->pixels = calloc(session->inputs, sizeof(double));
    session->base = calloc(session->outputs, sizeof(float));
    session->tap = aom_tap_create(&geometry, bytes, frames);
    if (!session->recipe || !session->pixels || !session->base || !session->tap)
        return aom_fail_memory(error);
    aom_session_advance(session);
    return plug_in(session, error);
}

static int send(aom_session *self, aom_errand *errand)
{
    pthread_mutex_lock(&self->loop->tending);
    int code = aom_loop_send(self->loop, errand);
    pthread_mutex_unlock(&self->loop->tending);
    return code;
}

static int interrupted(const aom_session *self, aom_error *error)
{
    aom_cause cause = self->loop->course.cause;
    return aom_fail(error, ECANCELED, "loop \"%s\": the measurement was cut short: %s",
                    self->loop->settings.name,
                    cause == AOM_CAUSE_FOREIGN_WRITE
                        ? aom_cause_text(cause)
                        : "the loop was opened or zeroed anew, or a stream was replaced");
}

static void unplug(aom_session *self)
{
    for (int i = 0; self->tap && i < AOM_MAX_TAPS; i++) {
        aom_tap *own = self->tap;
        atomic_compare_exchange_strong(&self->loop->audience.tap[i], &own, NULL);
    }
}

void aom_session_unplug(aom_session *session)
{
    /* The frame in hand, whose command a client may have seen already, goes in first. */
    send(session, &(aom_errand){.kind = AOM_ERRAND_NONE});
    unplug(session);
    send(session, &(aom_errand){.kind = AOM_ERRAND_NONE});
}

int aom_session_close(aom_session *session, int code, aom_error *error)
{
    aom_loop *loop = session->loop;
    unplug(session);
    uint64_t ticket = session->ticket;
    aom_errand last = {.kind = ticket ? AOM_ERRAND_RESTORE : AOM_ERRAND_NONE, .ticket = ticket};
    bool restored = send(session, &last) == 0;
    /* Whatever has ended the probe is taking its poke off too. */
    restored = aom_loop_await_ramp(loop, ticket) && restored;
    if (code == 0 && ticket && !restored)
        code = interrupted(session, error);
    aom_tap_destroy(session->tap);
    aom_recipe_destroy(session->recipe);
    free(session->pixels);
    free(session->base);
    return code;
}

int aom_session_check(aom_session *session, aom_error *error)
{
    const aom_onlooker *onlooker = session->onlooker;
    const aom_course *course = &session->loop->course;
    if (aom_loop_is_stopping(session->loop))
        return aom_fail(error, ECANCELED, "the daemon is stopping");
    if (session->ticket && (course->ticket != session->ticket || course->activity != AOM_PROBING))
        return interrupted(session, error);
    if (aom_now() < session->next_report)
        return 0;
    if (!onlooker->progress(onlooker->context, session->done, session->total))
        return aom_fail(error, ECANCELED, "interrupted");
    session->next_report = aom_now() + REPORT_INTERVAL;
    return 0;
}

void aom_session_advance(aom_session *session)
{
    session->deadline = aom_later(aom_now(), session->onlooker->timeout);
}

static int explain_timeout(const aom_session *session, aom_error *error)
{
    aom_loop *loop = session->loop;
    pthread_mutex_lock(&loop->tending);
    const char *cause = aom_health_hindrance(&loop->health);
    aom_error_set(error, ETIMEDOUT, "loop \"%s\": no usable frame for %g seconds; %s",
                  loop->settings.name, (double)session->onlooker->timeout / AOM_SECOND,
                  cause ? cause
                        : "is the camera running and lit? For a slower one, raise the timeout");
    pthread_mutex_unlock(&loop->tending);
    return ETIMEDOUT;
}

int aom_session_next(aom_session *session, const aom_slot **slot, aom_error *error)
{
    const char *name = session->loop->settings.name;
    if (session->holding)
        aom_tap_release(session->tap);
    for (session->holding = false;; aom_sleep(NAP)) {
        int code = aom_session_check(session, error);
        if (code != 0)
            return code;
        bool broken = session->tap->broken;
        *slot = aom_tap_peek(session->tap);
        if (aom_now() > session->deadline)
            return explain_timeout(session, error);
        session->holding = *slot;
        if (*slot)
            return 0;
        if (broken)
            return aom_fail(error, ESTALE,
                            "loop \"%s\": a stream's shape or type, or the number "
                            "of modes, has changed",
                            name);
    }
}

bool aom_session_sense(aom_session *session, const aom_slot *slot, bool masked)
{
    const aom_recipe *recipe = session->recipe;
    double *pixels = session->pixels, flux = 0;
    aom_convert_to_double(pixels, slot->pixels, session->tap->geometry.type, session->inputs);
    for (size_t i = 0; i < session->inputs; i++) {
        double mask = aom_recipe_value(recipe, AOM_KEY_MASK, i, 1);
        double value = (pixels[i] - aom_recipe_value(recipe, AOM_KEY_DARK, i, 0)) *
                       aom_recipe_value(recipe, AOM_KEY_FLAT, i, 1);
        if (!isfinite((float)value) && mask != 0)
            return false;
        value = isfinite((float)value) ? value : 0;
        flux += value * mask;
        pixels[i] = masked ? value * mask : value;
    }
    if (!recipe->settings.normalize)
        return true;
    for (size_t i = 0; flux > recipe->settings.min_flux && i < session->inputs; i++)
        pixels[i] /= flux;
    return flux > recipe->settings.min_flux;
}

int aom_session_verify(aom_session *session, aom_error *error)
{
    static const char *const keys[] = {"dark", "flat", "mask", "normalize", "clip.min", "clip.max"};
    aom_loop *loop = session->loop;
    const char *changed = NULL;
    pthread_mutex_lock(&loop->tending);
    for (size_t i = 0; i < (session->ticket ? 6 : 4); i++) {
        const aom_option *option = NULL;
        aom_option_find(aom_loop_options, keys[i], &option, NULL);
        if (!aom_recipe_same(session->recipe, loop->recipe, option))
            changed = keys[i];
    }
    pthread_mutex_unlock(&loop->tending);
    return changed ? aom_fail(error, ESTALE, "loop \"%s\": `%s` changed meanwhile; try again",
                              loop->settings.name, changed)
                   : 0;
}

int aom_session_take_mirror(aom_session *session, aom_error *error)
{
    aom_loop *loop = session->loop;
    aom_errand errand = {.kind = AOM_ERRAND_PROBE, .command = session->base};
    pthread_mutex_lock(&loop->tending);
    int code =
        loop->path && loop->set->outputs == session->outputs ? aom_loop_send(loop, &errand) : ESRCH;
    if (code == ESRCH)
        code = refuse_waiting(loop, error);
    else if (code != 0 && loop->course.cause == AOM_CLOSED)
        code = aom_fail(error, code, "loop \"%s\" is closed; use `open-loop` first",
                        loop->settings.name);
    else if (code != 0)
        code = aom_fail(error, code, "loop \"%s\" is in another measurement, or on a ramp",
                        loop->settings.name);
    pthread_mutex_unlock(&loop->tending);
    session->ticket = errand.ticket;
    return code;
}

int aom_session_poke(aom_session *session, float *command, uint64_t *beat, aom_error *error)
{
    aom_errand errand = {.kind = AOM_ERRAND_POKE,
                         .number = ++session->pokes,
                         .ticket = session->ticket,
                         .command = command};
    if (send(session, &errand) != 0)
        return interrupted(session, error);
    for (;;) {
        const aom_slot *slot = NULL;
        int code = aom_session_next(session, &slot, error);
        if (code != 0)
            return code;
        if (slot->row.outcome == AOM_PUBLISHED)
            aom_session_advance(session);
        *beat = slot->beat;
        if (slot->poke == errand.number)
            return 0;
    }
}
