/* For testing the programs that start a daemon of their own: the bench and the demo. */
#ifndef TESTS_SUPPORT_RIGGED_H
#define TESTS_SUPPORT_RIGGED_H

#include "support/testing.h"

#include "base/clock.h"
#include "rig/process.h"

#define RIGGED_PATIENCE (120 * AOM_SECOND)

/* Fails, showing what the program said, unless it exits with this status. */
rig_output rigged_run(const char *const *argv, int status);

/* Copies `program` into `directory`, beside an aomatmuld that runs the real one with these keys
 * added to its loop. Returns the copy. */
test_path rigged_with_keys(const char *directory, const char *program, const char *keys);

/* A program that is under way, with $TMPDIR in `directory`. */
typedef struct rigged {
    rig_process process;
    pid_t pid, daemon;
    test_path log, files;
} rigged;

/* Returns once the daemon has published in the stream `output`. */
rigged rigged_start(const char *directory, const char *const *argv, const char *output);
/* Waits for its end, which must have this status and leave no daemon, stream or file. */
void rigged_finish(rigged *run, int status);

#endif
