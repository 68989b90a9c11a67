/* Watching a loop that someone else runs, through a read-only mapping of its sync stream. */
#ifndef BENCH_ATTACH_H
#define BENCH_ATTACH_H

#include <jansson.h>

#include "bench/options.h"

/* The caller gives the report to json_decref. */
int bench_attach(const bench_options *options, json_t **report, aom_error *error);

#endif
