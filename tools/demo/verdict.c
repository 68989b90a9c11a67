#include "demo/verdict.h"

#include <math.h>

#include "rig/interrupt.h"
#include "rig/truth.h"

#define WORST_ERROR 1e-5
#define LEAST_FALL 1.5

static int judge_residual(const demo_night *night, demo_verdict *verdict, aom_error *error)
{
    const size_t settled = DEMO_FRAMES_EACH_SIDE * 9 / 10;
    verdict->open = demo_night_residual(night, 0, DEMO_OPEN_FRAMES);
    verdict->closed[0] = demo_night_residual(night, night->load_began - settled, night->load_began);
    verdict->closed[1] = demo_night_residual(night, night->frames - settled, night->frames);
    if (verdict->open > LEAST_FALL * verdict->closed[0] &&
        verdict->closed[0] > LEAST_FALL * verdict->closed[1])
        return 0;
    return aom_fail(error, ERANGE,
                    "the residual did not fall %g times with each matrix: %.0f nm in open loop, "
                    "then %.0f nm and %.0f nm",
                    LEAST_FALL, verdict->open, verdict->closed[0], verdict->closed[1]);
}

static int identify(const demo_night *night, const demo_telescope *telescope, size_t frame,
                    int *matrix, double *distance, aom_error *error)
{
    float slopes[DEMO_SLOPES];
    demo_night_frame(night, telescope, frame, slopes);
    double truth[DEMO_ACTUATORS], from[DEMO_MATRICES];
    for (int i = 0; i < DEMO_MATRICES; i++) {
        aom_matrix_view view = rig_matrix(telescope->matrix[i], DEMO_ACTUATORS, DEMO_SLOPES);
        rig_product(&view, slopes, telescope->reference, truth);
        for (size_t a = 0; a < DEMO_ACTUATORS; a++)
            truth[a] = DEMO_MULT * night->command[frame - 1][a] - DEMO_GAIN * truth[a];
        from[i] = rig_relative_error(night->command[frame], truth, DEMO_ACTUATORS);
    }
    if ((from[0] <= WORST_ERROR) == (from[1] <= WORST_ERROR))
        return aom_fail(error, ERANGE,
                        "the command for frame %zu is %.2g from the first matrix's result and "
                        "%.2g from the second's; exactly one should be within %g",
                        frame + 1, from[0], from[1], WORST_ERROR);
    *matrix = from[1] < from[0];
    *distance = from[*matrix];
    return rig_interrupt_check(error);
}

int demo_judge(const demo_night *night, const demo_telescope *telescope, demo_verdict *verdict,
               aom_error *error)
{
    *verdict = (demo_verdict){.switched = night->load_ended};
    int code = judge_residual(night, verdict, error);
    if (code != 0)
        return code;
    for (size_t frame = DEMO_OPEN_FRAMES; frame < night->frames; frame++) {
        int matrix = 0;
        double distance = 0;
        code = identify(night, telescope, frame, &matrix, &distance, error);
        if (code != 0)
            return code;
        if (matrix == 1 && frame < night->load_began)
            return aom_fail(error, EPROTO, "frame %zu got the second matrix before it was loaded",
                            frame + 1);
        if (matrix == 0 && frame >= verdict->switched)
            return aom_fail(error, EPROTO,
                            "frame %zu got the first matrix after the second had taken over",
                            frame + 1);
        if (matrix == 1 && frame < verdict->switched)
            verdict->switched = frame;
        verdict->error = fmax(verdict->error, distance);
    }
    return 0;
}
