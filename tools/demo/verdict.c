#include "demo/verdict.h"

#include <math.h>

#include "rig/interrupt.h"
#include "rig/truth.h"

#define WORST_ERROR 1e-5

static int identify(const demo_night *night, const demo_telescope *telescope, size_t frame,
                    int *matrix, double *distance, aom_error *error)
{
    float slopes[DEMO_SLOPES];
    demo_telescope_frame(telescope, frame, slopes);
    double truth[DEMO_ACTUATORS], from[DEMO_MATRICES];
    for (int i = 0; i < DEMO_MATRICES; i++) {
        aom_matrix_view view = rig_matrix(telescope->matrix[i], DEMO_ACTUATORS, DEMO_SLOPES);
        rig_product(&view, slopes, telescope->reference, truth);
        from[i] = rig_relative_error(night->command[frame], truth, DEMO_ACTUATORS);
    }
    if ((from[0] <= WORST_ERROR) == (from[1] <= WORST_ERROR))
        return aom_fail(error, ERANGE,
                        "the command for frame %zu is %.2g from the first matrix's product and "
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
    for (size_t frame = 0; frame < night->frames; frame++) {
        int matrix = 0;
        double distance = 0;
        int code = identify(night, telescope, frame, &matrix, &distance, error);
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
