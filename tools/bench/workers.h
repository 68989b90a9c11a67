/* What the other ranks of a contender have cost. */
#ifndef BENCH_WORKERS_H
#define BENCH_WORKERS_H

#include "rig/daemon.h"

/* An array with each worker's `rank`, `block_mb`, `peak_mb` and, with `rest`, `cpu_percent`.
 * `status` is the loop's. */
int bench_workers_measure(const rig_daemon *daemon, const json_t *status, bool rest,
                          json_t **workers, aom_error *error);

#endif
