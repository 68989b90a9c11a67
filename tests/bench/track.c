/* The tracker's time for a frame: in the library, and through streams as another process sees it,
 * beside a thread that answers at once with zeros.
 *     track [APERTURES CHANNELS] */
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/thread.h"
#include "engine/engine.h"
#include "rig/camera.h"
#include "rig/cores.h"
#include "rig/hardware.h"
#include "rig/latency.h"
#include "rig/process.h"
#include "rig/scratch.h"
#include "support/combiner.h"

#define PERIOD (500 * AOM_US)
#define PATIENCE (30 * AOM_SECOND)
#define BRIGHT 50
#define FAINT 10
#define TOLERANCE 0.1 /* wavelengths */

enum {
    FRAMES = 10000,
    WARMING = 200,
    JUMP_PERIOD = 500
};

typedef struct contest {
    size_t apertures, channels;
    combiner optics;
    size_t right; /* frames whose pistons are within the tolerance */
    int64_t times[FRAMES];

    rig_scratch scratch;
    rig_camera camera;
    int cores[2]; /* the answerer's and the camera's, if `pinned` */
    bool pinned;
    aom_stream *echo_input, *echo_output;
    atomic_bool over;
} contest;

static void begin(contest *self, double snr)
{
    self->optics = combiner_make(self->apertures, self->channels, snr);
    combiner_add_companion(&self->optics);
    self->right = 0;
}

/* The apertures drift by a twentieth of a wavelength a frame, and one jumps to and fro. */
static const aom_complex *expose(contest *self, size_t frame)
{
    combiner *optics = &self->optics;
    for (size_t a = 0; a < optics->apertures; a++)
        optics->pistons[a] =
            optics->wavelength * (sin(0.05 * (double)frame / (double)(a + 1)) +
                                  (a == 0 && frame / JUMP_PERIOD % 2 == 1 ? 3.4 : 0));
    return combiner_expose(optics);
}

static void note(contest *self, size_t frame, int64_t took, const double *pistons)
{
    if (frame < WARMING)
        return;
    bool right = true;
    for (size_t a = 0; a < self->apertures; a++)
        right = right && fabs(pistons[a] - combiner_truth(&self->optics, a)) <
                             TOLERANCE * self->optics.wavelength;
    self->right += right;
    self->times[frame - WARMING] = took;
}

static void tell(contest *self, const char *name, bool checked)
{
    rig_latency time = rig_latency_of(self->times, FRAMES);
    printf("%-28s %8.1f %8.1f %8.1f %8.1f", name, time.p50, time.p99, time.p999, time.max);
    if (checked)
        printf(" %8.1f%%", 100.0 * (double)self->right / FRAMES);
    putchar('\n');
}

static int time_library(contest *self, const char *name, double snr, aom_error *error)
{
    begin(self, snr);
    aom_tracking tracking = combiner_tracking(&self->optics);
    aom_tracker *tracker = NULL;
    int code = aom_tracker_create(&tracking, &tracker, error);
    if (code != 0)
        return code;
    for (size_t frame = 0; frame < WARMING + FRAMES; frame++) {
        const aom_complex *samples = expose(self, frame);
        int64_t began = aom_now();
        const aom_track_result *result = aom_track(tracker, samples);
        note(self, frame, aom_now() - began, result->estimates);
    }
    aom_tracker_destroy(tracker);
    tell(self, name, true);
    return 0;
}

/* A tracker that is starting does not answer the first frames. */
static int await_answers(contest *self, aom_error *error)
{
    int code = ETIMEDOUT;
    for (int64_t deadline = aom_now() + PATIENCE; code == ETIMEDOUT && aom_now() < deadline;) {
        rig_camera_send(&self->camera, expose(self, 0));
        code = rig_camera_await(&self->camera, 100 * AOM_MS, NULL, NULL, error);
    }
    return code;
}

static int send_frames(contest *self, aom_error *error)
{
    rig_camera *camera = &self->camera;
    int code = await_answers(self, error);
    for (size_t frame = 0; code == 0 && frame < WARMING + FRAMES; frame++) {
        const aom_complex *samples = expose(self, frame);
        float micrometres[COMBINER_APERTURES] = {0};
        double pistons[COMBINER_APERTURES];
        rig_answer answer = {0};
        rig_camera_pause(camera, camera->sent + PERIOD, NULL);
        rig_camera_send(camera, samples);
        code = rig_camera_await(camera, PATIENCE, micrometres, &answer, error);
        for (size_t a = 0; a < COMBINER_APERTURES; a++)
            pistons[a] = 1e-6 * micrometres[a];
        note(self, frame, answer.seen - camera->sent, pistons);
    }
    return code;
}

static int time_program(contest *self, const char *name, const char *wait, aom_error *error)
{
    aom_path_text apertures = aom_path_format("%zu", self->apertures);
    aom_path_text channels = aom_path_format("%zu", self->channels);
    aom_path_text first = aom_path_format("%g", COMBINER_FREQUENCY);
    aom_path_text width = aom_path_format("%g", COMBINER_WIDTH);
    aom_path_text core = aom_path_format("%d", self->cores[0]);
    rig_process tracker;
    int code = rig_process_start(
        &tracker,
        RIG_ARGV("aomatmul-fringe", "track", "fringes", "pistons", "--shm-dir",
                 self->scratch.streams, "--apertures", apertures.text, "--channels", channels.text,
                 "--frequency", first.text, "--channel-width", width.text, "--model", "stream:star",
                 "--wait", wait, self->pinned ? "--core" : NULL, core.text),
        rig_scratch_file(&self->scratch, "track.log").text, error);
    begin(self, BRIGHT);
    if (code == 0)
        code = send_frames(self, error);
    rig_process_stop(&tracker);
    if (code == 0)
        tell(self, name, true);
    return code;
}

static void *echo(void *context)
{
    contest *self = context;
    const float zeros[COMBINER_APERTURES] = {0};
    aom_frame frame = {0};
    while (!self->over)
        if (aom_stream_wait(self->echo_input, -1, frame.count, AOM_MS, AOM_MS, &frame) == 0)
            aom_stream_write(self->echo_output, zeros,
                             &(aom_trigger){self->echo_input, frame.count, -1, aom_now()}, NULL);
    return NULL;
}

static int time_echo(contest *self, aom_error *error)
{
    pthread_t thread;
    int code = aom_stream_open(self->scratch.streams, "fringes", &self->echo_input, error);
    if (code == 0)
        code = aom_thread_start(&thread, "echo", echo, self, error);
    if (code != 0)
        return code;
    code = aom_thread_pin(thread, self->cores[0], error);
    if (code == 0)
        code = send_frames(self, error);
    self->over = true;
    pthread_join(thread, NULL);
    if (code == 0)
        tell(self, "streams, no tracker", false);
    return code;
}

static int make_streams(contest *self, aom_error *error)
{
    const char *folder = self->scratch.streams;
    aom_stream_spec samples = {AOM_FLOAT64,
                               .shape = {3, {self->optics.baselines, self->channels, 2}}};
    aom_stream_spec pistons = {AOM_FLOAT32, .shape = {2, {1, self->apertures}}};
    aom_stream *star = NULL;
    int code = aom_stream_create(folder, "star", &samples, &star, error);
    if (code == 0)
        code = aom_stream_write(star, self->optics.source, NULL, error);
    aom_stream_close(star);
    if (code == 0)
        code = aom_stream_create(folder, "pistons", &pistons, &self->echo_output, error);
    if (code == 0)
        code = rig_camera_create(&self->camera, folder, "fringes", samples.type, &samples.shape,
                                 error);
    self->camera.spin = self->pinned;
    return code != 0 ? code : rig_camera_watch(&self->camera, folder, "pistons", error);
}

static int time_streams(contest *self, aom_error *error)
{
    self->pinned = rig_cores_choose(self->cores, 0, 2);
    int code = rig_scratch_create(&self->scratch, 0, error);
    if (code == 0)
        code = make_streams(self, error);
    if (code == 0 && self->pinned)
        code = aom_thread_pin(pthread_self(), self->cores[1], error);
    if (code == 0 && self->pinned)
        code = time_echo(self, error);
    if (code == 0 && self->pinned)
        code = time_program(self, "streams, track --wait spin", "spin", error);
    if (code == 0)
        code = time_program(self, "streams, track --wait block", "block", error);
    aom_stream_close(self->echo_input);
    aom_stream_close(self->echo_output);
    rig_camera_close(&self->camera);
    rig_scratch_remove(&self->scratch);
    return code;
}

static int run(contest *self, aom_error *error)
{
    printf("%zu apertures, %zu channels, %d frames of a binary, on %s\n\n", self->apertures,
           self->channels, FRAMES, rig_device_model(AOM_HOST).text);
    printf("%-28s %8s %8s %8s %8s %9s\n", "microseconds", "p50", "p99", "p99.9", "max", "right");
    int code = time_library(self, "library, bright", BRIGHT, error);
    if (code == 0)
        code = time_library(self, "library, faint", FAINT, error);
    return code != 0 ? code : time_streams(self, error);
}

int main(int argc, char **argv)
{
    size_t apertures = argc == 3 ? strtoul(argv[1], NULL, 10) : 6;
    size_t channels = argc == 3 ? strtoul(argv[2], NULL, 10) : 8;
    if ((argc != 1 && argc != 3) || apertures < 2 || apertures > COMBINER_APERTURES ||
        channels < 3 || channels > COMBINER_CHANNELS) {
        fprintf(stderr, "usage: track [APERTURES CHANNELS], from 2 to %d and from 3 to %d\n",
                COMBINER_APERTURES, COMBINER_CHANNELS);
        return 2;
    }
    aom_error error;
    contest *self = calloc(1, sizeof *self);
    if (self) {
        self->apertures = apertures;
        self->channels = channels;
    }
    int code = self ? run(self, &error) : aom_fail_memory(&error);
    free(self);
    if (code != 0)
        fprintf(stderr, "track: %s\n", error.message);
    return code != 0;
}
