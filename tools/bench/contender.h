/* One engine in the contest: its own daemon, its own streams, and what was measured of it. */
#ifndef BENCH_CONTENDER_H
#define BENCH_CONTENDER_H

#include "bench/echo.h"
#include "bench/recorder.h"
#include "bench/rest.h"
#include "bench/swaps.h"
#include "bench/tally.h"
#include "rig/camera.h"
#include "rig/daemon.h"

/* The caller sets the fields down to `echoes`, and zeroes the rest. */
typedef struct bench_contender {
    aom_engine_kind engine;
    aom_axis layout;
    bool baseline; /* a float32 engine to compare with, which runs once in each layout */
    bool modal;
    bool ranked;   /* under mpirun; any other has all partitions in one process */
    bool echoes;   /* no daemon and no product: the host's own share */
    char name[32]; /* of its loop, and the stem of its files and streams */
    rig_daemon daemon;
    bench_echo *echo;
    bench_recorder *recorder;
    bench_recorded recorded;
    rig_camera camera;
    bench_tally tally;
    bench_swaps swaps;
    bench_rest rest;
    json_t *status;  /* the loop's own account, once it has finished */
    json_t *workers; /* as bench_workers_measure gives them */
} bench_contender;

/* Returns once it is ready for frames. Destroy it even after a failure. */
int bench_contender_start(bench_contender *contender, const bench_options *options,
                          const bench_workload *workload, const bench_placement *placement,
                          const rig_scratch *scratch, aom_error *error);
/* Fails, with the daemon's reason, unless the loop is still closed. Refreshes `status`. */
int bench_contender_check(bench_contender *contender, aom_error *error);
/* Repeats the daemon's warnings, since what the host refused bears on the figures. */
void bench_contender_relay_warnings(const bench_contender *contender);
/* Checks it a last time, and stops the recording and the daemon. */
int bench_contender_finish(bench_contender *contender, aom_error *error);
void bench_contender_destroy(bench_contender *contender);

#endif
