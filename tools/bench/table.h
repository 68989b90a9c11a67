/* A report, for people. */
#ifndef BENCH_TABLE_H
#define BENCH_TABLE_H

#include <jansson.h>

void bench_table_print(const json_t *report);

#endif
