/* Small telescopes for tests of covariances and reconstructors. */
#ifndef TESTS_SUPPORT_TELESCOPES_H
#define TESTS_SUPPORT_TELESCOPES_H

#include <aomatmul/covariance.h>

#include "support/testing.h"

/* A disc with so many subapertures of 0.5 m across and actuators at their corners, under r0 = 0.15
 * m and L0 = 25 m. */
aom_telescope telescope_round(int subapertures);
/* The same with every subaperture valid, and the phase known at their corners with equal weights.
 */
aom_telescope telescope_square(int subapertures);
/* Obstructed, with two layers, two unlike sensors, two targets and a mirror above the ground. */
aom_telescope telescope_wide(void);

#define on_both(test) computing_test(test, "cpu"), computing_test(test, "cuda:0")

#define MAX_SPOTS 128

typedef struct spot {
    double at[2], pitch;
    double light; /* the phase points' add up to 1 */
    int sensor, axis;
} spot;

/* The valid elements, in the default order. */
typedef struct telescope_spots {
    size_t slopes, actuators, points;
    spot slope[MAX_SPOTS], actuator[MAX_SPOTS], point[MAX_SPOTS];
} telescope_spots;

telescope_spots telescope_list(const aom_telescope *telescope);
aom_covariance telescope_covariance(aom_compute *compute, const aom_telescope *telescope,
                                    aom_covariance_kind kind, aom_covariance_options options);
/* Of float32 or float64. */
double entry_of(const aom_array *matrix, size_t row, size_t column);

#define assert_about(found, truth, slack) check_about(found, truth, slack, __FILE__, __LINE__)
void check_about(double found, double truth, double slack, const char *file, int line);

#endif
