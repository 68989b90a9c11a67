/* Contenders take turns, so that whatever drifts during a run hits them all alike. */
#ifndef BENCH_ROUNDS_H
#define BENCH_ROUNDS_H

#include "bench/contest.h"

/* Settles the rate, the frames and the rounds, and fills the tallies and swaps. The daemons must be
 * running already, with streams in `directory`, or they would inherit the bench's core. */
int bench_rounds_play(bench_contest *contest, const char *directory, aom_error *error);

#endif
