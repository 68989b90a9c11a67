/* What an engine that stores float16 must do besides. Each check's state is a `subject`. */
#ifndef TESTS_SUPPORT_HALF_CHECKS_H
#define TESTS_SUPPORT_HALF_CHECKS_H

#include "support/engine_checks.h"

void rows_of_any_magnitude_keep_their_precision(void **state);
void a_weight_that_is_not_finite_spoils_its_row(void **state);
void every_float16_is_read_exactly(void **state);
void real_matrices_stay_within_a_thousandth(void **state);

#define HALF_CHECKS(subject)                                                                       \
    subject_test(rows_of_any_magnitude_keep_their_precision, subject),                             \
        subject_test(a_weight_that_is_not_finite_spoils_its_row, subject),                         \
        subject_test(every_float16_is_read_exactly, subject),                                      \
        subject_test(real_matrices_stay_within_a_thousandth, subject)

#endif
