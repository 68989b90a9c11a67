/* The values of options that are more than a word. Errors do not name the option. */
#ifndef BENCH_VALUES_H
#define BENCH_VALUES_H

#include "bench/options.h"

int bench_parse_size(const char *text, bench_options *options, aom_error *error);
int bench_parse_sizes(const char *text, bench_options *options, aom_error *error);
int bench_parse_modes(const char *text, bench_options *options, aom_error *error);
int bench_parse_devices(const char *text, bench_options *options, aom_error *error);
int bench_parse_cores(const char *text, bench_options *options, aom_error *error);
int bench_parse_frames(const char *text, bench_options *options, aom_error *error);
int bench_parse_slices(const char *text, bench_options *options, aom_error *error);
int bench_parse_readout(const char *text, bench_options *options, aom_error *error);
int bench_parse_swaps(const char *text, bench_options *options, aom_error *error);
int bench_parse_rate(const char *text, bench_options *options, aom_error *error);

#endif
