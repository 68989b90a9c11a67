/* The whole path on a GPU, against its float64 model. */
#include "support/trial.h"

int main(void)
{
    static const backend resident = {"resident", "cuda:0"}, cublas = {"cublas", "cuda:0"};
    const struct CMUnitTest tests[] = {
        scene_test_with(all_stages_agree_on_any_partitions, resident),
        scene_test_with(all_stages_agree_on_any_partitions, cublas),
        scene_test_with(large_projections_agree_on_any_partitions, resident),
        scene_test_with(large_projections_agree_on_any_partitions, cublas),
        scene_test_with(sliced_readouts_agree, resident),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
