/* The command line. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

#include "engine/engine.h"
#include "rig/hardware.h"

typedef enum bench_wait {
    BENCH_WAIT_AUTO,
    BENCH_WAIT_SPIN,
    BENCH_WAIT_BLOCK,
} bench_wait;

extern const char *const bench_wait_names[];

enum {
    BENCH_MOST_SIZES = 32
};

typedef struct bench_size {
    size_t rows, columns;
    const char *preset; /* NULL for a size given in numbers */
} bench_size;

typedef struct bench_options {
    bench_size sizes[BENCH_MOST_SIZES];
    size_t size_count;
    size_t modes;                      /* of a whole modal loop; 0 for the plain product */
    const char *attach, *socket, *svg; /* each NULL unless given */
    int devices[AOM_MAX_PARTITIONS];   /* AOM_HOST, or a GPU's number */
    int ranks[AOM_MAX_PARTITIONS];     /* of each of those */
    size_t partitions;
    int cores[AOM_MAX_PARTITIONS + 1]; /* the partitions', then perhaps the bench's own */
    size_t cores_given;
    size_t frames;             /* 0: as many as a few seconds hold */
    size_t swaps;              /* 0 for none */
    size_t slices, readout_us; /* of a camera that announces its pixels; 0 slices for none */
    double rate;               /* 0: each frame as soon as the last is answered */
    int engine, split, isa, precision, wait; /* each an index into its array of names */
    bool size_given, rate_given, sweep;
    bool compare, milk, jitter, record, rest, tcp, json, csv, help, version;
} bench_options;

/* Any failure is wrong usage. Unless `help`, `version` or `attach` is set,
 * there is at least one device and one size. */
int bench_options_parse(int argc, char **argv, bench_options *options, aom_error *error);

/* How many mpirun is to start; 1 if it is not needed. */
int bench_rank_count(const bench_options *options);
/* The partitions that are not on rank 0. */
size_t bench_remote_count(const bench_options *options);
/* As a configuration has it. */
rig_name bench_device_name(int rank, int device);

/* A machine that has nothing wider has it for neither engine. */
static inline bool bench_models_avx2(const bench_options *options)
{
    return options->compare && options->isa == AOM_ISA_AVX2;
}

#endif
