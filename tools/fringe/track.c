/* aomatmul-fringe track. This thread does all that is slow, and track_path.c answers the frames. */
#include <sched.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/thread.h"
#include "fringe/commands.h"
#include "fringe/track_model.h"
#include "fringe/track_report.h"
#include "fringe/visibility.h"
#include "kit/stop.h"
#include "recon/compute.h"

#define ANY_CORE SIZE_MAX

enum {
    MODEL = TRACK_PATH_PORTS,
    PORTS
};

typedef struct keeper {
    track_model model;
    fringe_port ports[PORTS];
    track_path path;
    track_news news;
    size_t core, priority;
    pthread_t thread;
    bool running, quiet;
} keeper;

static int read_placement(keeper *self, const kit_arguments *given, aom_error *error)
{
    static const char *const waits[] = {"block", "spin", NULL};
    int wait = aom_thread_cores(NULL, 0) > 1;
    size_t frames = SIZE_MAX;
    self->core = ANY_CORE;
    self->quiet = kit_option_text(given, "quiet");
    int code = kit_option_choice(given, "wait", waits, &wait, error);
    if (code == 0)
        code = kit_option_count(given, "core", 0, CPU_SETSIZE - 1, &self->core, error);
    if (code == 0)
        code = kit_option_count(given, "priority", 1, 99, &self->priority, error);
    if (code == 0)
        code = kit_option_count(given, "frames", 1, SIZE_MAX, &frames, error);
    self->path.spin = wait == 1;
    self->path.most_frames = frames;
    return code;
}

static int name_ports(keeper *self, const kit_arguments *given, aom_error *error)
{
    const char *directory = NULL;
    int code = fringe_port_directory(given, &directory, error);
    size_t count = self->model.tracking.apertures;
    aom_shape samples =
        fringe_visibility_shape(count * (count - 1) / 2, self->model.tracking.channels);
    self->ports[TRACK_INPUT] =
        (fringe_port){"visibilities", directory, given->words[0], FRINGE_AWAIT, .shape = samples};
    self->ports[TRACK_OUTPUT] = (fringe_port){"pistons", directory, given->words[1], FRINGE_WRITE,
                                              .shape = fringe_vector_shape(count)};
    self->ports[TRACK_STATUS] =
        (fringe_port){"status", directory, kit_option_text(given, "status"), FRINGE_WRITE,
                      .shape = fringe_vector_shape(track_status_length(count))};
    self->ports[MODEL] =
        (fringe_port){"model", directory, self->model.stream, FRINGE_READ, .shape = samples};
    return code != 0 ? code : fringe_ports_check(self->ports, PORTS, error);
}

static int prepare_path(keeper *self, aom_error *error)
{
    track_path *path = &self->path;
    int code = aom_tracker_create(&self->model.tracking, &path->tracker, error);
    if (code != 0)
        return code == EINVAL ? KIT_WRONG_USAGE : code;
    path->ports = self->ports;
    path->apertures = self->model.tracking.apertures;
    path->visibilities = aom_lines_alloc(self->model.samples, sizeof(aom_complex));
    path->model = aom_lines_alloc(self->model.samples, sizeof(aom_complex));
    path->status = aom_lines_alloc(track_status_length(path->apertures), sizeof(float));
    return path->visibilities && path->model && path->status ? 0 : aom_fail_memory(error);
}

static int start(keeper *self, aom_error *error)
{
    track_path *path = &self->path;
    path->halt = false;
    int code = aom_thread_start(&self->thread, "track", track_path_serve, path, error);
    self->running = code == 0;
    aom_error why;
    if (code == 0 && self->core != ANY_CORE &&
        aom_thread_pin(self->thread, (int)self->core, &why) != 0)
        aom_log(AOM_LOG_WARNING, "%s", why.message);
    if (code == 0 && self->priority > 0 &&
        aom_thread_prioritise(self->thread, (int)self->priority, &why) != 0)
        aom_log(AOM_LOG_WARNING, "%s", why.message);
    return code;
}

/* What the input holds by now is of unknown age, and is not answered. */
static int start_afresh(keeper *self, aom_error *error)
{
    const aom_tracker_info *info = aom_tracker_describe(self->path.tracker);
    aom_tracker_reset(self->path.tracker);
    self->path.cursor = aom_cursor_start(self->ports[TRACK_INPUT].stream);
    int code = start(self, error);
    if (code == 0 && !self->quiet)
        aom_log(
            AOM_LOG_INFO,
            "tracking \"%s\": %zu apertures at %.4g um, with a capture range of %.4g um each way",
            self->ports[TRACK_INPUT].name, self->path.apertures,
            info->wavelength / FRINGE_MICROMETRE, info->range / FRINGE_MICROMETRE);
    return code;
}

static void halt(keeper *self)
{
    self->path.halt = true;
    if (self->running)
        pthread_join(self->thread, NULL);
    self->running = false;
}

/* The status is only for watching, so tracking goes on without it, from the same solution. */
static int tend_status(keeper *self, aom_error *error)
{
    fringe_port *used = &self->ports[TRACK_STATUS], next = *used;
    bool sound = fringe_port_verify(&next), running = self->running;
    if (sound && !next.stream)
        fringe_port_open(&next);
    if (sound && next.stream == used->stream) {
        used->trouble = next.trouble;
        return 0;
    }
    halt(self);
    *used = next;
    if (!sound)
        fringe_port_close(used);
    return running ? start(self, error) : 0;
}

static int tend(keeper *self, aom_error *error)
{
    track_path *path = &self->path;
    bool ready = true;
    for (fringe_port *port = self->ports; port <= self->ports + TRACK_OUTPUT; port++) {
        if (!fringe_port_verify(port)) {
            halt(self);
            fringe_port_close(port);
        }
        ready = fringe_port_open(port) && ready;
    }
    if (!path->offered && track_model_next(&self->model, &self->ports[MODEL], path->model))
        path->offered = true;
    if (!self->running)
        track_path_adopt(path);
    int code = tend_status(self, error);
    if (code == 0 && !self->running && ready && self->model.known)
        code = start_afresh(self, error);
    if (!self->quiet)
        track_tell(&self->news, path);
    return code;
}

static int keep(keeper *self, aom_error *error)
{
    const track_path *path = &self->path;
    aom_stream_guard();
    kit_stop_be_patient();
    kit_stop_accept();
    int code = 0;
    while (code == 0 && !kit_stop_asked() && path->tally.frames < path->most_frames) {
        code = tend(self, error);
        aom_sleep(FRINGE_TENDING);
    }
    halt(self);
    return code;
}

static void release(keeper *self)
{
    for (size_t i = 0; i < PORTS; i++)
        fringe_port_close(&self->ports[i]);
    aom_tracker_destroy(self->path.tracker);
    free(self->path.visibilities);
    free(self->path.model);
    free(self->path.status);
    track_model_free(&self->model);
    free(self);
}

static int track(offline_run *run, aom_error *error)
{
    const kit_arguments *given = &run->arguments;
    if (given->word_count != 2)
        return aom_fail(error, KIT_WRONG_USAGE,
                        "two streams are needed: the visibilities, and the pistons");
    keeper *self = aom_lines_alloc(1, sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    int code = read_placement(self, given, error);
    if (code == 0)
        code = track_model_load(&self->model, given, error);
    if (code == 0)
        code = name_ports(self, given, error);
    if (code == 0)
        code = prepare_path(self, error);
    if (code == 0)
        code = offline_start(run, error);
    if (code == 0 && !aom_compute_has_cpu(run->compute))
        code = aom_fail(
            error, ENOTSUP,
            "track runs on the CPU, which answers a frame before a GPU could; leave out --device");
    if (code == 0)
        code = keep(self, error);
    if (code == 0)
        code = track_report(&self->path.tally, run->json, error);
    release(self);
    return code;
}

static const kit_option options[] = {
    {.name = "status", .value = "STREAM", .help = "also publish jumps, groups and signal to noise"},
    {.name = "frames", .value = "N", .help = "end after so many; default: at SIGINT or SIGTERM"},
    {.name = "wait", .value = "HOW", .help = "spin while frames flow (default), or block"},
    {.name = "core", .value = "N", .help = "for the thread that answers frames"},
    {.name = "priority", .value = "N", .help = "runs that thread as SCHED_FIFO"},
    {.name = "shm-dir", .value = "DIR", .help = "default: $MILK_SHM_DIR, /milk/shm or /tmp"},
    {0},
};

const offline_command fringe_track = {
    .name = "track",
    .synopsis = "VISIBILITIES PISTONS --model MODEL.uvfits",
    .summary = "Turns a stream of visibilities into one of pistons, for a loop of aomatmuld.",
    .notes = "VISIBILITIES holds (baselines, channels, 2), for the pairs 1-2, 1-3, ... 2-3, ...\n"
             "PISTONS gets each aperture's in micrometres, and 0 for one without fringes.\n"
             "Without --model, a resolved source's own phase is taken for piston.\n\n"
             "Example: aomatmul-fringe track fringes pistons --apertures 4 \\\n"
             "    --frequency 125e12 --channels 8 --channel-width 3e12",
    .options = {track_model_options, options},
    .run = track,
    .spread = offline_always_live,
};
