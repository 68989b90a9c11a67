/* What every engine must do, on any device. Each check's state is a `subject`. */
#ifndef TESTS_SUPPORT_ENGINE_CHECKS_H
#define TESTS_SUPPORT_ENGINE_CHECKS_H

#include "support/subject.h"
#include "support/testing.h"

void awkward_shapes_match_float64(void **state);
void spinning_threads_match_float64(void **state);
void same_input_gives_same_bits(void **state);
void partial_sums_are_added_in_device_order(void **state);
void slices_give_the_bits_of_a_whole_frame(void **state);
void tiles_start_as_they_are_fed(void **state);
void an_aborted_frame_leaves_no_trace(void **state);
void a_nan_frame_leaves_no_trace(void **state);
void subnormals_do_no_harm(void **state);
void prepared_matrices_take_turns(void **state);
void matrices_are_swapped_under_frames(void **state);

#define subject_test(test, subject)                                                                \
    ((struct CMUnitTest){                                                                          \
        .name = #subject ": " #test, .test_func = (test), .initial_state = &(subject)})

#define ENGINE_CHECKS(subject)                                                                     \
    subject_test(awkward_shapes_match_float64, subject),                                           \
        subject_test(spinning_threads_match_float64, subject),                                     \
        subject_test(same_input_gives_same_bits, subject),                                         \
        subject_test(partial_sums_are_added_in_device_order, subject),                             \
        subject_test(slices_give_the_bits_of_a_whole_frame, subject),                              \
        subject_test(tiles_start_as_they_are_fed, subject),                                        \
        subject_test(an_aborted_frame_leaves_no_trace, subject),                                   \
        subject_test(a_nan_frame_leaves_no_trace, subject),                                        \
        subject_test(subnormals_do_no_harm, subject),                                              \
        subject_test(prepared_matrices_take_turns, subject),                                       \
        subject_test(matrices_are_swapped_under_frames, subject)

#endif
