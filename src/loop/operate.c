/* open-loop, close-loop and zero. */
#include <stdio.h>

#include "base/clock.h"
#include "base/log.h"
#include "loop/internal.h"
#include "stream/owner.h"

int aom_loop_send(aom_loop *loop, aom_errand *errand)
{
    return loop->path ? aom_path_send(loop->path, errand) : ESRCH;
}

aom_reason aom_loop_reason(const aom_loop *loop, aom_cause cause)
{
    const char *more = cause == AOM_CAUSE_RESTART ? loop->earlier.text
                       : cause == AOM_CAUSE_FAULT ? loop->reason.message
                                                  : "";
    aom_reason reason;
    snprintf(reason.text, sizeof reason.text, "%s%s%.400s", aom_cause_text(cause),
             *more ? ": " : "", more);
    return reason;
}

void aom_loop_note_course(aom_loop *loop)
{
    aom_cause cause = loop->course.cause;
    bool limited = cause == AOM_CLOSED && loop->course.limited;
    if ((int)cause == loop->noted && limited == loop->noted_limit)
        return;
    bool by_itself = cause >= AOM_CAUSE_FOREIGN_WRITE || cause == AOM_CAUSE_DAMAGED_STATE;
    aom_reason reason = aom_loop_reason(loop, cause);
    if (cause != AOM_CLOSED)
        aom_log(by_itself ? AOM_LOG_WARNING : AOM_LOG_INFO, "loop \"%s\": open: %s",
                loop->settings.name, reason.text);
    else if (loop->noted >= 0)
        aom_log(AOM_LOG_INFO, "loop \"%s\": closed", loop->settings.name);
    loop->noted = (int)cause;
    loop->noted_limit = limited;
    /* The first cause is passed on as it is, through any number of restarts. */
    if (cause == AOM_CAUSE_RESTART)
        reason = loop->earlier;
    /* A restart would forget the limit, and run on for good. */
    if (limited)
        reason = (aom_reason){"it was closed for a number of frames only"};
    if (loop->note_open)
        loop->note_open(loop->context, cause == AOM_CLOSED && !limited ? NULL : reason.text);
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
    aom_course_limit(&loop->course, frames);
    loop->course.has_filter = false;
    aom_course_close(&loop->course);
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
static int run_alone(aom_loop *loop, aom_errand *errand, aom_error *error)
{
    aom_ports ports;
    int code = open_output_alone(loop, &ports, error);
    aom_path_wiring wiring = aom_loop_wiring(loop);
    wiring.ports = &ports;
    if (code == 0)
        code = aom_path_run_alone(&wiring, errand, error);
    aom_ports_close(&ports);
    return code;
}

static int zero_without_path(aom_loop *loop, aom_errand *errand, aom_error *error)
{
    loop->course.cause = AOM_CAUSE_ZERO;
    int code = run_alone(loop, errand, error);
    return code != 0 ? aom_fail_within(error, code, "loop \"%s\" is open, but cannot be zeroed",
                                       loop->settings.name)
                     : 0;
}

void aom_loop_stop_without_path(aom_loop *loop)
{
    aom_error error;
    if (!loop->path && loop->course.last_write.inode != 0 && !loop->fault &&
        loop->set->ramp_on_stop &&
        run_alone(loop, &(aom_errand){.kind = AOM_ERRAND_NONE}, &error) != 0)
        aom_log(AOM_LOG_WARNING, "loop \"%s\": cannot ramp to the offset: %s", loop->settings.name,
                error.message);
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
