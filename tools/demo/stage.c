#include "demo/stage.h"

#include <stdio.h>

#include "base/clock.h"
#include "rig/cores.h"

#define ATTACH_TIME (30 * AOM_SECOND)

static const aom_shape frame_shape = {3, {2, DEMO_SIDE, DEMO_SIDE}};

static int save(const demo_stage *stage, const char *name, const float *values,
                const aom_shape *shape, aom_error *error)
{
    aom_array array = {AOM_FLOAT32, *shape, (void *)values};
    return aom_array_save(rig_scratch_file(&stage->scratch, name).text, &array, error);
}

static int save_calibration(const demo_stage *stage, const demo_telescope *telescope,
                            aom_error *error)
{
    const aom_shape shape = {2, {DEMO_ACTUATORS, DEMO_SLOPES}};
    int code = save(stage, "ref.fits", telescope->reference, &frame_shape, error);
    if (code == 0)
        code = save(stage, "cm.fits", telescope->matrix[0], &shape, error);
    if (code == 0)
        code = save(stage, DEMO_SECOND_MATRIX, telescope->matrix[1], &shape, error);
    return code;
}

static void configure(demo_stage *stage, bool gpu)
{
    char waiting[32] = "wait = \"block\";";
    if (stage->pinned)
        snprintf(waiting, sizeof waiting, "cores = [%d];", stage->cores[0]);
    snprintf(stage->loop, sizeof stage->loop,
             "{\n"
             "      name = \"" DEMO_LOOP "\"; input = \"wfs\"; output = \"dm\"; "
             "create_output = true;\n"
             "      matrix = \"cm.fits\"; reference = \"ref.fits\"; devices = [\"%s\"]; %s\n"
             "      filter = { gain = %g; mult = %g; }; max_gap = 60.0;\n"
             "    }",
             gpu ? "cuda:0" : "cpu", waiting, DEMO_GAIN, DEMO_MULT);
}

int demo_stage_set(demo_stage *stage, const demo_telescope *telescope, bool gpu, aom_error *error)
{
    *stage = (demo_stage){0};
    stage->pinned = rig_cores_choose(stage->cores, 0, 2);
    configure(stage, gpu);
    const char *streams = stage->scratch.streams;
    int code = rig_scratch_create(&stage->scratch, 0, error);
    if (code == 0)
        code = save_calibration(stage, telescope, error);
    if (code == 0)
        code = rig_camera_create(&stage->camera, streams, "wfs", AOM_FLOAT32, &frame_shape, error);
    stage->camera.spin = stage->pinned;
    if (code == 0)
        code = rig_daemon_start(&stage->daemon, &stage->scratch, DEMO_LOOP, stage->loop, error);
    if (code == 0)
        code = rig_daemon_await_state(&stage->daemon, DEMO_LOOP, "open", ATTACH_TIME, error);
    if (code == 0)
        code = rig_camera_watch(&stage->camera, streams, "dm", error);
    if (code == 0)
        code = aom_stream_open(streams, DEMO_LOOP "_sync", &stage->sync, error);
    return code;
}

void demo_stage_strike(demo_stage *stage)
{
    rig_daemon_stop(&stage->daemon, NULL);
    aom_stream_close(stage->sync);
    rig_camera_close(&stage->camera);
    rig_scratch_remove(&stage->scratch);
}
