/* What the host alone costs: a thread in the daemon's place that copies each frame in, and a
 * command out, through the same kind of streams and with the same waits. */
#ifndef BENCH_ECHO_H
#define BENCH_ECHO_H

#include "bench/placement.h"

typedef struct bench_echo bench_echo;

/* Opens NAME_wfs, and creates NAME_dm with `rows` values. */
int bench_echo_start(const char *directory, const char *name, size_t rows,
                     const bench_placement *placement, bench_echo **echo, aom_error *error);
/* Accepts NULL. */
void bench_echo_stop(bench_echo *echo);

#endif
