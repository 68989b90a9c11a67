/* A report, for spreadsheets. */
#ifndef BENCH_CSV_H
#define BENCH_CSV_H

#include <jansson.h>

void bench_csv_print(const json_t *report);

#endif
