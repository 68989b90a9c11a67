/* Ranks whose engines are on a GPU. The processes take turns on the one card. */
#include "support/trial.h"

int main(void)
{
    static const ranked resident = {{"resident", "cuda:0"}, {2, false}},
                        resident_by_tcp = {{"resident", "cuda:0"}, {3, true}},
                        cublas = {{"cublas", "cuda:0"}, {3, false}};
    const struct CMUnitTest tests[] = {
        ranked_test(commands_have_the_bits_of_one_host, resident),
        ranked_test(commands_have_the_bits_of_one_host, cublas),
        ranked_test(specula_matches_float64, resident),
        ranked_test(matrices_are_loaded_under_frames, resident),
        ranked_test(matrices_are_loaded_under_frames, resident_by_tcp),
        ranked_test(matrices_are_loaded_under_frames, cublas),
        ranked_test(large_projections_agree_on_any_partitions, cublas),
        ranked_test(sliced_readouts_agree, resident),
        ranked_test(sigterm_stops_it_under_frames, resident),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
