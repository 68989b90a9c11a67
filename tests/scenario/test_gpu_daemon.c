/* The daemon on a GPU: real matrices, live changes and stopping. */
#include "support/daemon_checks.h"

int main(void)
{
    static const backend resident = {"resident", "cuda:0"}, cublas = {"cublas", "cuda:0"};
    const struct CMUnitTest tests[] = {
        REAL_DATA_CHECKS(resident),
        REAL_DATA_CHECKS(cublas),
        scene_test_with(matrices_are_loaded_under_frames, resident),
        scene_test_with(matrices_are_loaded_under_frames, cublas),
        scene_test_with(a_thousand_swaps_mix_nothing, resident),
        scene_test_with(a_thousand_swaps_mix_nothing, cublas),
        scene_test_with(sigterm_stops_it_under_frames, resident),
        scene_test_with(sigterm_stops_it_under_frames, cublas),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
