/* The multiplier step by step, for the loop: write the input, begin, feed, await, collect.
 * The calls from begin to rest belong to the thread that multiplies, and are fit for its path. */
#ifndef AOM_MULTIPLIER_STAGES_H
#define AOM_MULTIPLIER_STAGES_H

#include <pthread.h>
#include <stdint.h>

#include <aomatmul/multiplier.h>

#include "base/clock.h"
#include "engine/remote/proxy.h"

/* How long a thread spins for its next frame before it takes frames to have stopped. */
#define AOM_SPIN_TIME (50 * AOM_MS)
/* How long after the last frame a device is told to rest. */
#define AOM_REST_TIME (100 * AOM_MS)

/* What a wait ends with if another rank has missed its deadline. */
#define AOM_RANK_LATE EINPROGRESS

typedef enum aom_stage {
    AOM_STAGE_OVER, /* multiplied, aborted or failed; also the state before any frame */
    AOM_STAGE_BEGUN,
    AOM_STAGE_TAKEN,
    AOM_STAGES = 4,
} aom_stage;

/* Zeros for a partition that has no share of the matrix. */
typedef struct aom_partition_times {
    int64_t begun, taken, multiplied;
} aom_partition_times;

/* aom_multiplier_create, where devices may be on the ranks that are attached to `shared`. `terms`
 * has an entry for each partition. */
int aom_multiplier_create_across(const aom_multiplier_config *config, const aom_remote_terms *terms,
                                 aom_multiplier **multiplier, aom_error *error);

/* aom_multiplier_prepare with every choice. Off the path. */
int aom_multiplier_store(aom_multiplier *multiplier, const aom_matrix_view *view,
                         const aom_storage *storage, aom_matrix **matrix, aom_error *error);

/* Where a frame's input goes. A column must not change between being fed and the frame's end. */
float *aom_matrix_input(const aom_matrix *matrix);
/* Whether a device gains from having the first columns a few microseconds before the last. */
bool aom_matrix_is_eager(const aom_matrix *matrix);

void aom_multiplier_begin(aom_multiplier *multiplier, const aom_matrix *matrix);
/* The first `columns` of the input are in place. */
void aom_multiplier_feed(aom_multiplier *multiplier, size_t columns);
/* Instead, all of them from pixels that the GPU reads in place. Until AOM_STAGE_TAKEN, those must
 * not change; after it, there are findings. */
void aom_multiplier_feed_raw(aom_multiplier *multiplier, const aom_raw *raw);
aom_findings aom_multiplier_findings(const aom_multiplier *multiplier);
/* Waits for every partition to reach AOM_STAGE_TAKEN or AOM_STAGE_OVER. After ETIMEDOUT, wait
 * again or abort. Any other failure has aborted the frame. AOM_RANK_LATE leaves `error` alone, and
 * concerns this frame only; the rest are a device's. */
int aom_multiplier_await(aom_multiplier *multiplier, aom_stage stage, int64_t deadline,
                         aom_error *error);
/* Puts the partitions' results together, adding partial sums in the order of the devices. */
void aom_multiplier_collect(const aom_multiplier *multiplier, float *y);
aom_partition_times aom_multiplier_times(const aom_multiplier *multiplier, size_t partition);
/* Does nothing between frames. */
void aom_multiplier_abort(aom_multiplier *multiplier);
/* Whether a wait may end with AOM_RANK_LATE. */
bool aom_multiplier_has_deadline(const aom_multiplier *multiplier);
/* Fails if a device is known to be lost, whether or not a frame has met that. */
int aom_multiplier_check(const aom_multiplier *multiplier, aom_error *error);
/* No frame has come for AOM_REST_TIME. */
void aom_multiplier_rest(aom_multiplier *multiplier);

typedef struct aom_partition_info {
    const char *device, *engine;
    const char *kernel; /* lives as long as the matrix; "" without one */
    size_t rows, columns;
    uint64_t lates; /* deadlines that its rank has missed */
    bool behind;    /* it has not met one since */
} aom_partition_info;

/* The one GPU on which every partition can read in place, or AOM_HOST. */
int aom_multiplier_reader(const aom_multiplier *multiplier);
size_t aom_multiplier_partitions(const aom_multiplier *multiplier);
/* `matrix` may be NULL. */
aom_partition_info aom_multiplier_describe(const aom_multiplier *multiplier,
                                           const aom_matrix *matrix, size_t partition);
/* The NUMA node for that partition's blocks and buffers. Before any matrix is prepared. */
void aom_multiplier_house(aom_multiplier *multiplier, size_t partition, int node);
/* For any partition but the first. */
pthread_t aom_multiplier_thread(const aom_multiplier *multiplier, size_t partition);

#endif
