/* A report as a plot: the share of frames that took at least so long, on logarithmic axes. */
#ifndef BENCH_SVG_H
#define BENCH_SVG_H

#include <jansson.h>

#include "base/error.h"

/* Fails unless the file could be written. Leaves it as it was. */
int bench_svg_check(const char *path, aom_error *error);
int bench_svg_save(const char *path, const json_t *report, aom_error *error);

#endif
