/* open-loop, close-loop and zero. */
#include "base/clock.h"
#include "base/log.h"
#include "loop/internal.h"
#include "stream/owner.h"

int aom_loop_send(aom_loop *loop, aom_errand *errand)
{
    return loop->path ? aom_path_send(loop->path, errand) : ESRCH;
}

void aom_loop_note_course(aom_loop *loop)
{
    aom_cause cause = loop->course.cause;
    if ((int)cause == loop->noted)
        return;
    bool by_itself = cause >= AOM_CAUSE_FOREIGN_WRITE || cause == AOM_CAUSE_DAMAGED_STATE;
    if (cause != AOM_CLOSED)
        aom_log(by_itself ? AOM_LOG_WARNING : AOM_LOG_INFO, "loop \"%s\": open: %s",
                loop->settings.name, aom_cause_text(cause));
    else if (loop->noted >= 0)
        aom_log(AOM_LOG_INFO, "loop \"%s\": closed", loop->settings.name);
    loop->noted = (int)cause;
    if (loop->note_open)
        loop->note_open(loop->context, cause == AOM_CLOSED ? NULL : aom_cause_text(cause));
}

int aom_loop_open(aom_loop *loop, aom_error *error)
{
    (void)error;
    pthread_mutex_lock(&loop->tending);
    if (aom_loop_send(loop, &(aom_errand){.kind = AOM_ERRAND_OPEN}) == ESRCH)
        loop->course.cause = AOM_CAUSE_OPERATOR;
    aom_loop_note_course(loop);
    pthread_mutex_unlock(&loop->tending);
    return 0;
}

static int close_without_path(aom_loop *loop, uint64_t frames, aom_error *error)
{
    const char *name = loop->settings.name;
    if (loop->fault || aom_loop_is_stopping(loop))
        return aom_fail(error, ECANCELED, "loop \"%s\" cannot close: the daemon is stopping", name);
    if (aom_recipe_has(loop->recipe, AOM_KEY_GAIN))
        return aom_fail(error, EAGAIN, "loop \"%s\" cannot close while it is waiting: %s", name,
                        loop->reason.code ? loop->reason.message : "a stream was replaced");
    loop->course.frames_left = frames;
    loop->course.has_filter = false;
    loop->course.cause = AOM_CLOSED;
    return 0;
}

int aom_loop_close(aom_loop *loop, uint64_t frames, aom_error *error)
{
    pthread_mutex_lock(&loop->tending);
    /* So that an opening which is only now being undone is in the log. */
    aom_loop_note_course(loop);
    int code = aom_loop_send(loop, &(aom_errand){.kind = AOM_ERRAND_CLOSE, .number = frames});
    if (code == ESRCH)
        code = close_without_path(loop, frames, error);
    else if (code != 0)
        code = aom_fail(error, code, "loop \"%s\" cannot close during a measurement or a ramp",
                        loop->settings.name);
    aom_loop_note_course(loop);
    pthread_mutex_unlock(&loop->tending);
    return code;
}

static int open_output_alone(aom_loop *loop, aom_ports *ports, aom_error *error)
{
    const aom_loop_settings *settings = &loop->settings;
    *ports = (aom_ports){.semaphore = -1};
    int code = aom_stream_open(loop->site->directory, settings->output, &ports->output, error);
    if (code == 0)
        code = aom_ports_check(ports, settings, error);
    if (code != 0)
        return code;
    aom_sides sides = aom_ports_sides(ports, settings);
    if (!loop->set)
        return aom_fail(error, EAGAIN, "it has no offset or clip yet: %s", loop->reason.message);
    code = aom_recipe_fits(loop->recipe, &sides, error);
    if (code == 0 && !aom_stream_lock(ports->output))
        code = aom_fail(error, EBUSY, "stream \"%s\" is in use; try again", settings->output);
    return code;
}

/* The camera's stream may be gone, and the mirror must still be brought to rest. */
static int zero_without_path(aom_loop *loop, aom_errand *errand, aom_error *error)
{
    aom_ports ports;
    loop->course.cause = AOM_CAUSE_ZERO;
    int code = open_output_alone(loop, &ports, error);
    aom_path_wiring wiring = aom_loop_wiring(loop);
    wiring.ports = &ports;
    if (code == 0)
        code = aom_path_zero_alone(&wiring, error);
    errand->ticket = loop->course.ticket;
    aom_ports_close(&ports);
    return code != 0 ? aom_fail_within(error, code, "loop \"%s\" is open, but cannot be zeroed",
                                       loop->settings.name)
                     : 0;
}

bool aom_loop_await_ramp(aom_loop *loop, uint64_t ticket)
{
    const aom_course *course = &loop->course;
    while (course->activity == AOM_RAMPING && course->finished < ticket)
        aom_sleep(AOM_MS);
    return course->finished >= ticket;
}

int aom_loop_zero(aom_loop *loop, aom_error *error)
{
    aom_errand errand = {.kind = AOM_ERRAND_ZERO};
    pthread_mutex_lock(&loop->tending);
    int code = aom_loop_send(loop, &errand);
    if (code == ESRCH)
        code = zero_without_path(loop, &errand, error);
    aom_loop_note_course(loop);
    pthread_mutex_unlock(&loop->tending);
    if (code != 0 || aom_loop_await_ramp(loop, errand.ticket))
        return code;
    aom_cause cause = loop->course.cause;
    return aom_fail(error, ECANCELED, "loop \"%s\": the ramp was cut short: %s",
                    loop->settings.name,
                    cause == AOM_CAUSE_ZERO ? "the output was replaced" : aom_cause_text(cause));
}
