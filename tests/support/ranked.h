/* Tests on real ranks, which mpirun starts on this host. */
#ifndef TESTS_SUPPORT_RANKED_H
#define TESTS_SUPPORT_RANKED_H

#include <aomatmul/ranks.h>

#include "rig/ranks.h"
#include "support/computing.h"

/* Skips the test if there is no MPI. */
void ranked_require(void);

/* The whole of a main() for tests of the library. The program starts itself under mpirun, once for
 * each number of ranks, transport and choice of devices, and there every rank runs all the tests.
 * The first failure ends the lot. */
#define ranked_main(argv, tests) ranked_run(argv, tests, COUNT(tests))
int ranked_run(char **argv, const struct CMUnitTest *tests, size_t count);

/* The rest is for those tests. */

aom_party *ranked_party(void);
int ranked_rank(void);
bool ranked_is_last(void);
/* This rank's, such as "cuda:0". */
const char *ranked_devices(void);
/* Attached to the party, and on this rank's devices unless the options name others. */
aom_compute *ranked_open(aom_compute_options options);

/* Every rank must have this code, and a message that names the last rank and holds `part`. */
#define assert_last_blamed(call, code, part) check_last_blamed(call, code, &error, part, __LINE__)
void check_last_blamed(int found, int code, const aom_error *error, const char *part, int line);

/* A progress function that cancels on the last rank, when the count at `context` has run out. */
bool ranked_cancel_last(void *context, const char *stage, aom_progress progress);

#endif
