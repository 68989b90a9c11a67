#include "demo/night.h"

#include <sched.h>
#include <stdlib.h>

#include "base/clock.h"

#define PERIOD (AOM_SECOND / DEMO_RATE)
#define PATIENCE (10 * AOM_SECOND)

typedef struct observer {
    demo_night *night;
    demo_stage *stage;
    const demo_telescope *telescope;
    int64_t due;
} observer;

static int observe_frame(observer *self, aom_error *error)
{
    demo_night *night = self->night;
    rig_camera *camera = &self->stage->camera;
    float slopes[DEMO_SLOPES];
    demo_telescope_frame(self->telescope, night->frames, slopes);
    int64_t now = aom_now();
    self->due = self->due + PERIOD > now ? self->due + PERIOD : now;
    int code = rig_camera_pause(camera, self->due, error);
    if (code != 0)
        return code;

    rig_camera_send(camera, slopes);
    rig_answer answer;
    code = rig_camera_await(camera, PATIENCE, night->command[night->frames], &answer, error);
    if (code == 0)
        night->latency[night->frames++] = answer.seen - camera->sent;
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
    rig_path matrix = rig_scratch_file(&stage->scratch, DEMO_SECOND_MATRIX);
    rig_path log = rig_scratch_file(&stage->scratch, "ctl.log");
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
    int code = observe(&self, DEMO_FRAMES_EACH_SIDE, error);
    if (code == 0)
        code = observe_a_load(&self, error);
    if (code == 0)
        code = observe(&self, DEMO_FRAMES_EACH_SIDE, error);
    return code;
}
