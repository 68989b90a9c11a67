#include "demo/night.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>

#include <aomatmul/sync.h>

#include "base/clock.h"

#define PERIOD (AOM_SECOND / DEMO_RATE)
#define PATIENCE (10 * AOM_SECOND)

typedef struct observer {
    demo_night *night;
    demo_stage *stage;
    const demo_telescope *telescope;
    int64_t due;
} observer;

double demo_night_frame(const demo_night *night, const demo_telescope *telescope, size_t frame,
                        float *slopes)
{
    const float *mirror = night->command[frame < DEMO_DELAY ? 0 : frame - DEMO_DELAY];
    return demo_telescope_frame(telescope, frame, mirror, slopes);
}

double demo_night_residual(const demo_night *night, size_t first, size_t end)
{
    double squares = 0;
    for (size_t frame = first; frame < end; frame++)
        squares += night->residual[frame] * night->residual[frame];
    return 1000 * sqrt(squares / (double)(end - first));
}

/* An open loop writes no command, so only its sync stream tells that a frame has ended. */
static int await_measurement(observer *self, aom_error *error)
{
    if (aom_stream_sem_wait(self->stage->sync, AOM_SEMPTR_ENDED, 0, PATIENCE) != 0)
        return aom_fail(error, ETIMEDOUT, "frame %zu was not measured", self->night->frames + 1);
    if (aom_stream_count(self->stage->camera.output) != self->stage->camera.newest)
        return aom_fail(error, EPROTO, "the mirror was written while the loop was open");
    return 0;
}

static int await_command(observer *self, aom_error *error)
{
    demo_night *night = self->night;
    rig_camera *camera = &self->stage->camera;
    rig_answer answer;
    int code = rig_camera_await(camera, PATIENCE, night->command[night->frames], &answer, error);
    if (code == 0)
        night->latency[night->frames] = answer.seen - camera->sent;
    return code;
}

static int observe_frame(observer *self, aom_error *error)
{
    demo_night *night = self->night;
    rig_camera *camera = &self->stage->camera;
    float slopes[DEMO_SLOPES];
    night->residual[night->frames] =
        demo_night_frame(night, self->telescope, night->frames, slopes);
    int64_t now = aom_now();
    self->due = self->due + PERIOD > now ? self->due + PERIOD : now;
    int code = rig_camera_pause(camera, self->due, error);
    if (code != 0)
        return code;

    rig_camera_send(camera, slopes);
    code = night->frames < DEMO_OPEN_FRAMES ? await_measurement(self, error)
                                            : await_command(self, error);
    if (code == 0)
        night->frames++;
    else if (code == ETIMEDOUT && rig_daemon_check(&self->stage->daemon, error) != 0)
        code = ECHILD;
    return code;
}

static int observe(observer *self, size_t frames, aom_error *error)
{
    int code = 0;
    for (size_t i = 0; code == 0 && i < frames; i++)
        code = observe_frame(self, error);
    return code;
}

static int close_loop(const demo_stage *stage, aom_error *error)
{
    rig_output output;
    int code =
        rig_run(RIG_ARGV("aomatmul-ctl", "-s", stage->daemon.socket.text, "close-loop", DEMO_LOOP),
                PATIENCE, &output, error);
    if (code == 0 && output.status != 0)
        code = aom_fail(error, ECHILD, "aomatmul-ctl close-loop exited with status %d:\n%s",
                        output.status, output.err);
    rig_output_free(&output);
    return code;
}

static int explain_load(const rig_process *control, const char *log, aom_error *error)
{
    char *said = rig_read_text(log);
    int code = aom_fail(error, ECHILD, "aomatmul-ctl load-matrix exited with status %d:\n%s",
                        control->status, said ? said : "");
    free(said);
    return code;
}

static int observe_a_load(observer *self, aom_error *error)
{
    const demo_stage *stage = self->stage;
    aom_path_text matrix = rig_scratch_file(&stage->scratch, DEMO_SECOND_MATRIX);
    aom_path_text log = rig_scratch_file(&stage->scratch, "ctl.log");
    rig_process control;
    self->night->load_began = self->night->frames;
    int code = rig_process_start(&control,
                                 RIG_ARGV("aomatmul-ctl", "-s", stage->daemon.socket.text,
                                          "load-matrix", DEMO_LOOP, matrix.text),
                                 log.text, error);
    while (code == 0 && !rig_process_wait(&control, 0))
        code = self->night->frames + DEMO_FRAMES_EACH_SIDE < DEMO_MOST_FRAMES
                   ? observe_frame(self, error)
                   : aom_fail(error, ETIMEDOUT, "aomatmul-ctl load-matrix does not return");
    self->night->load_ended = self->night->frames;
    if (rig_process_stop(&control) != 0 && code == 0)
        code = explain_load(&control, log.text, error);
    return code;
}

int demo_night_run(demo_night *night, demo_stage *stage, const demo_telescope *telescope,
                   aom_error *error)
{
    /* Kept off the loop's core, not pinned to one: aomatmul-ctl inherits this, and on a core
     * shared with the spinning camera it would show up in the latency. */
    cpu_set_t others;
    if (stage->pinned && sched_getaffinity(0, sizeof others, &others) == 0) {
        CPU_CLR(stage->cores[0], &others);
        sched_setaffinity(0, sizeof others, &others);
    }
    observer self = {night, stage, telescope, 0};
    int code = observe(&self, DEMO_OPEN_FRAMES, error);
    if (code == 0)
        code = close_loop(stage, error);
    if (code == 0)
        code = observe(&self, DEMO_FRAMES_EACH_SIDE, error);
    if (code == 0)
        code = observe_a_load(&self, error);
    if (code == 0)
        code = observe(&self, DEMO_FRAMES_EACH_SIDE, error);
    return code;
}
