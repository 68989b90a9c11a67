/* The thread that attaches a loop to its streams, and again whenever they are replaced. */
#include <inttypes.h>
#include <string.h>

#include "array/shape.h"
#include "base/log.h"
#include "base/thread.h"
#include "loop/input_window.h"
#include "loop/internal.h"
#include "loop/keys.h"
#include "loop/lookout.h"
#include "multiplier/stages.h"
#include "stream/inspect.h"

/* Between its rounds the keeper glances at the loop, since a frame's thread may not wake it. */
#define TICK (100 * AOM_MS)
#define GLANCE (10 * AOM_MS)
#define REJECTION_LOG_INTERVAL (10 * AOM_SECOND)

static void log_attachment(const aom_loop *loop)
{
    const aom_stream_info *input = aom_stream_describe(loop->ports.input);
    const aom_stream_info *output = aom_stream_describe(loop->ports.output);
    aom_partition_info first = aom_multiplier_describe(loop->multipliers.wide, NULL, 0);
    size_t partitions = aom_multiplier_partitions(loop->multipliers.wide);
    aom_log(AOM_LOG_INFO, "loop \"%s\": running from \"%s\" (%s %s) to \"%s\" %s, with %s on %s%s",
            loop->settings.name, input->name, aom_type_name(input->type),
            aom_shape_format(&input->frame_shape).text, output->name,
            aom_shape_format(&output->frame_shape).text, first.engine, first.device,
            partitions > 1 ? " as the first partition" : "");
}

aom_path_wiring aom_loop_wiring(aom_loop *loop)
{
    return (aom_path_wiring){.settings = &loop->settings,
                             .placement = &loop->placement,
                             .stop = &loop->site->stop,
                             .ramps = &loop->site->ramps,
                             .set = loop->set,
                             .gated = &loop->gated,
                             .course = &loop->course,
                             .audience = &loop->audience,
                             .tally = &loop->tally,
                             .pulses = &loop->pulses,
                             .ports = &loop->ports,
                             .sync = loop->sync,
                             .warn = !loop->has_run};
}

static int start_path(aom_loop *loop, aom_error *error)
{
    aom_path_wiring wiring = aom_loop_wiring(loop);
    aom_loop_tend_outlets(loop);
    int code = aom_path_start(&wiring, &loop->path, error);
    if (code != 0)
        return code;
    loop->health.reattachments += loop->has_run;
    loop->has_run = true;
    loop->site->serving = true;
    loop->reason = (aom_error){0};
    log_attachment(loop);
    return 0;
}

static int ensure_sync(aom_loop *loop, aom_error *error)
{
    if (loop->sync && !aom_stream_is_stale(loop->sync))
        return 0;
    aom_stream_close(loop->sync);
    int code =
        aom_sync_create(loop->site->directory, loop->settings.name,
                        aom_multiplier_partitions(loop->multipliers.wide), &loop->sync, error);
    return code != 0 ? aom_blame(&loop->settings, "name", error) : 0;
}

/* Lets go of `tending` meanwhile, so that neither status nor a halt waits for a matrix. */
static int make_first_set(aom_loop *loop, aom_error *error)
{
    pthread_mutex_unlock(&loop->tending);
    loop->pulses.keeper = 0;
    pthread_mutex_lock(&loop->changing);
    int code = loop->set ? 0 : aom_loop_resolve(loop, error);
    pthread_mutex_unlock(&loop->changing);
    loop->pulses.keeper = aom_now();
    pthread_mutex_lock(&loop->tending);
    return aom_loop_is_stopping(loop) ? aom_fail(error, ECANCELED, "the daemon is stopping") : code;
}

/* EAGAIN: something is not there yet. Any other error: something is there, and wrong. */
static int attach(aom_loop *loop, aom_error *error)
{
    const aom_loop_settings *settings = &loop->settings;
    aom_ports *ports = &loop->ports;
    aom_ports_open(ports, loop->site->directory, settings, true);
    loop->sides = aom_ports_sides(ports, settings);
    int code = aom_ports_check(ports, settings, error);
    if (code == 0 && !loop->set) {
        /* Out of the loop's reach while the lock is let go. */
        aom_ports aside = *ports;
        *ports = (aom_ports){.semaphore = -1};
        code = make_first_set(loop, error);
        *ports = aside;
    }
    if (code == 0)
        code = aom_recipe_fits(loop->recipe, &loop->sides, error);
    if (code == 0)
        code = aom_ports_create_output(ports, loop->site->directory, loop->recipe, error);
    if ((code == 0 || code == EAGAIN) && ports->absence.code != 0)
        code = aom_fail(error, EAGAIN, "%s", ports->absence.message);
    if (code == 0)
        code = aom_ports_take(ports, settings, error);
    /* Its memory goes with its creator, who may yet come back. */
    if (code == 0 && aom_input_window_open(ports, &loop->multipliers, error) != 0)
        code = error->code = EAGAIN;
    if (code == 0) {
        loop->sides = aom_ports_sides(ports, settings);
        code = start_path(loop, error);
    }
    if (code != 0) {
        aom_ports_close(ports);
        aom_loop_tend_outlets(loop);
    }
    return code;
}

static bool start_is_posted(const aom_loop *loop)
{
    if (loop->settings.start != AOM_START_SYNC ||
        aom_stream_sem_wait(loop->sync, AOM_SEMPTR_START, 0, 0) != 0)
        return false;
    aom_stream_sem_post(loop->sync, AOM_SEMPTR_START);
    return true;
}

/* Ends a client's start, so that it does not hang. There must be no path. */
static void refuse_start(aom_loop *loop, aom_outcome outcome)
{
    if (!loop->sync || aom_stream_sem_drain(loop->sync, AOM_SEMPTR_START) == 0)
        return;
    aom_count(&loop->tally.outcome[outcome], 1);
    aom_sync_end(loop->sync, &(aom_record){.loop.time = {aom_now()}}, outcome, loop->settings.gate);
}

/* A start that is posted during the attempt may be for streams that came just after it. */
static int attach_or_refuse_start(aom_loop *loop, aom_error *error)
{
    int code = ensure_sync(loop, error);
    if (code != 0)
        return code;
    bool asked = start_is_posted(loop);
    code = attach(loop, error);
    if (asked && code != 0)
        refuse_start(loop, AOM_NO_STREAM);
    return code;
}

/* Fails if a device has. */
static int detach(aom_loop *loop, aom_error *error)
{
    int code = loop->path ? aom_path_stop(loop->path, error) : 0;
    loop->path = NULL;
    aom_health_count_restarts(&loop->health, loop->settings.name, loop->ports.input);
    aom_health_forget_symptoms(&loop->health);
    /* Closing it could wait for a failed GPU for ever. The daemon is about to exit. */
    if (code != 0)
        loop->ports.window = NULL;
    aom_ports_close(&loop->ports);
    aom_loop_tend_outlets(loop);
    if (code == 0)
        return 0;
    loop->course.cause = AOM_CAUSE_FAULT;
    loop->fault = true;
    loop->reason = *error;
    return aom_fail_within(error, code, "loop \"%s\": holding the mirror", loop->settings.name);
}

/* There must be a path. */
static int verify(const aom_loop *loop, aom_error *why)
{
    aom_error sync;
    if (aom_stream_verify(loop->sync, &sync) != 0)
        return aom_fail(why, sync.code, "its sync %s", sync.message);
    if (aom_ports_verify(&loop->ports, why) != 0)
        return why->code;
    return aom_path_has_ended(loop->path)
               ? aom_fail(why, ESTALE, "a stream was replaced in the middle of a frame")
               : 0;
}

/* An error is one that stops the daemon. */
static int tend(aom_loop *loop, bool starting, aom_error *error)
{
    aom_error why = {0};
    if (loop->path && verify(loop, &why) == 0)
        return 0;
    /* Waiting for a ramp here would keep out an operator, and the note that the loop is open. */
    if (loop->path && !aom_path_wind_down(loop->path))
        return 0;
    bool stale_state = loop->path && loop->set->state;
    int code = detach(loop, error);
    if (code != 0 || aom_loop_is_stopping(loop))
        return code;
    if (why.code != 0)
        aom_health_note(&loop->health, loop->settings.name, &why);
    if (stale_state) {
        aom_course_open(&loop->course, AOM_CAUSE_REATTACHED);
        aom_loop_note_course(loop);
    }
    code = attach_or_refuse_start(loop, error);
    if (code == 0 || aom_loop_is_stopping(loop))
        return 0;
    if (code != EAGAIN && (starting || !loop->site->serving))
        return code;
    if (strcmp(loop->reason.message, error->message) != 0)
        aom_log(code == EAGAIN ? AOM_LOG_INFO : AOM_LOG_WARNING, "loop \"%s\": waiting: %s",
                loop->settings.name, error->message);
    loop->reason = *error;
    return 0;
}

static int tend_locked(aom_loop *loop, bool starting, aom_error *error)
{
    pthread_mutex_lock(&loop->tending);
    int code = tend(loop, starting, error);
    if (loop->path) {
        aom_path_wiring wiring = aom_loop_wiring(loop);
        aom_health_examine(&loop->health, &wiring);
        aom_health_examine_ranks(&loop->health, &wiring, loop->multipliers.wide);
        aom_loop_tend_outlets(loop);
    }
    if (code == 0 || loop->fault)
        aom_loop_note_course(loop);
    aom_rate_update(&loop->rate, &loop->tally);
    pthread_mutex_unlock(&loop->tending);
    return code;
}

static void log_rejections(aom_loop *loop)
{
    uint64_t rejected = aom_tally_rejected(&loop->tally);
    if (rejected == loop->rejections_logged || aom_now() < loop->next_rejection_log)
        return;
    aom_log(AOM_LOG_WARNING,
            "loop \"%s\": frames rejected so far: %" PRIu64 "; `aomatmul-ctl status` says why",
            loop->settings.name, rejected);
    loop->rejections_logged = rejected;
    loop->next_rejection_log = aom_now() + REJECTION_LOG_INTERVAL;
}

/* Whether the next round should come early. `watched` is the attachment that the lookout has. */
static bool glance(aom_loop *loop, aom_lookout *lookout, uint64_t *watched)
{
    bool stirred = aom_lookout_wait(lookout, GLANCE);
    pthread_mutex_lock(&loop->tending);
    const aom_ports *ports = &loop->ports;
    if (loop->path && *watched != loop->health.reattachments) {
        aom_lookout_watch(lookout, (const aom_stream *[]){ports->output, ports->input, ports->add,
                                                          ports->progress, loop->sync});
        *watched = loop->health.reattachments;
    }
    aom_error why;
    bool news =
        loop->path && ((int)loop->course.cause != loop->noted || aom_path_has_ended(loop->path) ||
                       (stirred && verify(loop, &why) != 0));
    pthread_mutex_unlock(&loop->tending);
    return news;
}

static void *keep(void *argument)
{
    aom_loop *loop = argument;
    aom_site *site = loop->site;
    aom_lookout lookout = aom_lookout_open();
    uint64_t watched = UINT64_MAX;
    for (int64_t due = aom_now() + TICK; !aom_loop_is_stopping(loop);) {
        if ((!glance(loop, &lookout, &watched) && aom_now() < due) || aom_loop_is_stopping(loop))
            continue;
        aom_error error;
        loop->pulses.keeper = aom_now();
        if (tend_locked(loop, false, &error) != 0) {
            aom_log(AOM_LOG_ERROR, "%s", error.message);
            site->failed = true;
            aom_beacon_set(&site->stop, 1);
        }
        log_rejections(loop);
        due = aom_now() + TICK;
    }
    aom_lookout_close(&lookout);
    /* Here as well as in the halt, so that the ramps of all loops run side by side. */
    pthread_mutex_lock(&loop->tending);
    aom_loop_stop_without_path(loop);
    pthread_mutex_unlock(&loop->tending);
    return NULL;
}

int aom_loop_start(aom_loop *loop, aom_error *error)
{
    int code = tend_locked(loop, true, error);
    loop->pulses.keeper = aom_now();
    if (code == 0)
        code = aom_thread_start(&loop->keeper, "keeper", keep, loop, error);
    loop->kept = code == 0;
    if (code == 0)
        code = aom_thread_start(&loop->follower, "follower", aom_loop_follow, loop, error);
    loop->followed = code == 0;
    return code;
}

int64_t aom_loop_silence(const aom_loop *loop)
{
    int64_t path = loop->pulses.path, keeper = loop->pulses.keeper, now = aom_now();
    return now - aom_earlier(path ? path : now, keeper ? keeper : now);
}

void aom_loop_halt(aom_loop *loop)
{
    pthread_mutex_lock(&loop->tending);
    aom_error error;
    if (loop->path && !aom_path_wind_down(loop->path))
        aom_loop_note_course(loop);
    if (detach(loop, &error) != 0) {
        aom_log(AOM_LOG_ERROR, "%s", error.message);
        loop->site->failed = true;
    }
    aom_loop_stop_without_path(loop);
    if (loop->kept)
        aom_loop_note_course(loop);
    refuse_start(loop, AOM_STOPPED);
    aom_sync_remove(loop->site->directory, loop->sync);
    loop->sync = NULL;
    pthread_mutex_unlock(&loop->tending);
}
