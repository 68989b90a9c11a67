/* A report, for people. */
#ifndef BENCH_TABLE_H
#define BENCH_TABLE_H

#include <jansson.h>

void bench_table_print(json_t *report);

#endif
