/* Offline work, on the CPU or a GPU. A test's state is the list of devices, such as "cuda:0". */
#ifndef TESTS_SUPPORT_COMPUTING_H
#define TESTS_SUPPORT_COMPUTING_H

#include <aomatmul/compute.h>

#include "support/testing.h"

#define computing_test(test, devices) cmocka_unit_test_prestate(test, (void *)(devices))

/* Skips the test if a GPU is named and there is none. For aom_compute_destroy. */
aom_compute *computing_open(const char *devices);
aom_compute *computing_open_with(const aom_compute_options *options);

/* Runs the tests on the CPU, and again on a GPU, where without one they are skipped. Each starts
 * with that device as its state. */
#define computing_run_on_each(tests) computing_run_tests(tests, COUNT(tests))
int computing_run_tests(const struct CMUnitTest *tests, size_t count);
/* The device of that run; outside one, "cpu". */
const char *computing_device(void);

#endif
