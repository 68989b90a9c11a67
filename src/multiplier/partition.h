/* One engine and the thread that drives it.
 *
 * The owner (the thread that multiplies) gives orders; the driver carries them out and reports
 * its progress. For partition 0 they are the same thread, which drives it while it waits. */
#ifndef AOM_MULTIPLIER_PARTITION_H
#define AOM_MULTIPLIER_PARTITION_H

#include <pthread.h>

#include "base/beacon.h"
#include "engine/engine.h"
#include "multiplier/stages.h"

typedef struct aom_partition {
    /* Written by the owner. `prepared` and `input` change only between frames, before `ordered`. */
    _Alignas(AOM_CACHE_LINE) aom_beacon bell;
    _Atomic uint32_t ordered; /* the frame's number, in steps of AOM_STAGES */
    _Atomic size_t available; /* columns of `input` that are in place */
    atomic_bool cancelled, quitting;
    aom_prepared *prepared;
    const float *input;
    const aom_raw *raw; /* `own_raw` or NULL, set before `available` */
    aom_raw own_raw;

    /* Fixed once it is open. */
    aom_engine *engine;
    char device[16];
    bool block; /* sleep at once instead of spinning */
    bool threaded;
    pthread_t thread;

    /* Written by the driver. `times` may be read once `progress` shows that the frame is over. */
    _Alignas(AOM_CACHE_LINE) aom_beacon progress; /* the frame's number plus its aom_stage */
    aom_partition_times times;
    bool late; /* likewise */
    _Atomic uint64_t lates;
    atomic_bool behind; /* it has been late, and has not been through a frame since */
    unsigned naps;
} aom_partition;

/* Takes over the engine, even if it fails. `partition` starts as zeros. */
int aom_partition_open(aom_partition *partition, aom_engine *engine, bool threaded, bool block,
                       aom_error *error);
void aom_partition_close(aom_partition *partition);

void aom_partition_begin(aom_partition *partition, aom_prepared *prepared, const float *input);
/* The first `columns` of the input are in place. */
void aom_partition_supply(aom_partition *partition, size_t columns);
/* 0, ETIMEDOUT, EIO if the engine has failed, or AOM_RANK_LATE. */
int aom_partition_await(aom_partition *partition, aom_stage stage, int64_t deadline);
/* Returns once the frame is over. */
void aom_partition_abort(aom_partition *partition);

#endif
