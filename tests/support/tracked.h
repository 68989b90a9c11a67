/* A tracker on a combiner. Every call fails the test instead of returning an error. */
#ifndef TESTS_SUPPORT_TRACKED_H
#define TESTS_SUPPORT_TRACKED_H

#include <math.h>

#include "support/combiner.h"
#include "support/testing.h"

#define assert_near(value, truth, tolerance)                                                       \
    (fabs((value) - (truth)) <= (tolerance)                                                        \
         ? (void)0                                                                                 \
         : fail_because("%s:%d: %g is not %g", __FILE__, __LINE__, (double)(value),                \
                        (double)(truth)))

static inline aom_tracker *tracker_for(aom_tracking tracking)
{
    aom_error error;
    aom_tracker *tracker = NULL;
    assert_ok(aom_tracker_create(&tracking, &tracker, &error));
    return tracker;
}

/* The worst, in wavelengths. */
static inline double error_of(const combiner *self, const double *pistons)
{
    double worst = 0;
    for (size_t a = 0; a < self->apertures; a++) {
        assert_true(isfinite(pistons[a]));
        worst = fmax(worst, fabs(pistons[a] - combiner_truth(self, a)) / self->wavelength);
    }
    return worst;
}

/* The last of so many frames, none of which may be a jump. */
static inline const aom_track_result *track_calmly(aom_tracker *tracker, combiner *self, int frames)
{
    for (;;) {
        const aom_track_result *result = aom_track(tracker, combiner_expose(self));
        assert_false(result->jumped);
        if (--frames <= 0)
            return result;
    }
}

#endif
