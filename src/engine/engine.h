/* One device's way to multiply one block of a matrix.
 *
 * The calls from prepare to retire run off the frame's path, one at a time, while another thread
 * may be in begin, feed, take, poll, abort or rest. Those six neither allocate nor lock, as far as
 * a vendor's library allows. A back end embeds the two structures below and exports only a
 * constructor. */
#ifndef AOM_ENGINE_ENGINE_H
#define AOM_ENGINE_ENGINE_H

#include <stdint.h>

#include <aomatmul/multiplier.h>

#include "base/error.h"
#include "engine/half_rows.h"
#include "engine/raw.h"

#define AOM_HOST (-1)

/* How a block is to be kept. */
typedef struct aom_storage {
    aom_precision precision;
    size_t slices; /* about how many pieces its columns will be fed in, over time; 0 for one */
} aom_storage;

/* Columns. A kernel reads whole lines of float16, and must not reach the next tile's input. */
#define AOM_TILE_STEP ((size_t)32)

/* The runs of a block's columns that are worked on as they come. The last takes all the rest. */
typedef struct aom_tiling {
    size_t count, width;
} aom_tiling;

static inline aom_tiling aom_tiling_of(const aom_storage *storage, size_t columns)
{
    size_t most = columns / AOM_TILE_STEP, count = storage->slices < most ? storage->slices : most;
    count = count > 0 ? count : 1;
    /* Rounded down, so that only the last tile waits for the last slice. */
    return (aom_tiling){count, columns / count / AOM_TILE_STEP * AOM_TILE_STEP};
}

/* A block is filled in stripes of a multiple of so many rows, and a last one of any. */
#define AOM_STRIPE_STEP ((size_t)16)

/* A block that is ready for use, with the buffers that its shape needs. */
typedef struct aom_prepared {
    size_t rows, columns;
    float *inbox;          /* where the engine wants the input; feeding from here saves a copy */
    float *result;         /* `rows` values, from AOM_POLL_DONE until the next begin */
    char kernel[64];       /* for status: which code multiplies it */
    aom_rounding rounding; /* zeros for float32 */
    bool eager;            /* the first columns cross a bus while the last are still being fed */
} aom_prepared;

/* Part of a frame's input. Each column of the block is fed exactly once, in order. */
typedef struct aom_columns {
    size_t first, count;
    const float *values; /* of column `first` on; must not change until AOM_POLL_TAKEN */
    const aom_raw *raw;  /* or NULL; with it, all columns come at once, from its pixels */
} aom_columns;

typedef enum aom_poll {
    AOM_POLL_NOT_YET,
    AOM_POLL_TAKEN, /* the engine has all of the input; answered once, before DONE */
    AOM_POLL_DONE,
    AOM_POLL_FAILED, /* for good; `failure` says why */
    AOM_POLL_LATE,   /* another rank has missed its deadline; abort, and try the next frame */
} aom_poll;

typedef struct aom_engine aom_engine;

/* A CPU engine does its work inside poll, whatever the deadline. NULL means nothing to do. */
typedef struct aom_engine_ops {
    aom_engine_kind kind;
    bool has_f16;
    bool has_deadline; /* it will answer LATE, so nobody else need time it */
    int (*prepare)(aom_engine *, const aom_matrix_view *block, const aom_storage *, aom_prepared **,
                   aom_error *);
    /* `prepare` in steps, for a block that is never whole in memory. `shape` has no data. */
    int (*reserve)(aom_engine *, const aom_matrix_view *shape, const aom_storage *, aom_prepared **,
                   aom_error *);
    void (*fill)(aom_engine *, aom_prepared *, size_t first_row, const aom_matrix_view *stripe);
    void (*retire)(aom_engine *, aom_prepared *);
    void (*begin)(aom_engine *);
    /* These columns are now in the inbox. */
    void (*feed)(aom_engine *, size_t first, size_t count);
    /* For an engine that can read in place: waits until it has, and fills in `findings`. */
    aom_poll (*take)(aom_engine *, int64_t deadline);
    /* Called once all columns have been fed; never answers TAKEN. */
    aom_poll (*poll)(aom_engine *, int64_t deadline);
    /* On return the device no longer uses this frame's block. */
    void (*abort)(aom_engine *);
    /* Frames have stopped: leave nothing spinning. */
    void (*rest)(aom_engine *);
    /* Any thread may ask. */
    bool (*is_lost)(const aom_engine *);
    void (*destroy)(aom_engine *);
} aom_engine_ops;

struct aom_engine {
    const aom_engine_ops *ops;
    aom_prepared *current; /* from begin until the frame is done or aborted */
    size_t fed;
    const aom_raw *raw; /* of this frame */
    aom_findings findings;
    bool taken;
    aom_error failure;
};

typedef struct aom_engine_config {
    aom_engine_kind kind; /* AUTO picks the tuned engine for the device */
    int device;           /* AOM_HOST or a GPU's number */
    aom_axis layout;
    aom_isa isa;
} aom_engine_config;

extern const char *const aom_engine_names[];
extern const char *const aom_axis_names[];
extern const char *const aom_isa_names[];
extern const char *const aom_precision_names[];

static inline bool aom_engine_needs_gpu(aom_engine_kind kind)
{
    return kind == AOM_ENGINE_RESIDENT || kind == AOM_ENGINE_CUBLAS || kind == AOM_ENGINE_MILK;
}

/* They store float32 only. */
static inline bool aom_engine_is_baseline(aom_engine_kind kind)
{
    return kind == AOM_ENGINE_BLAS || kind == AOM_ENGINE_CUBLAS || kind == AOM_ENGINE_MILK;
}

/* "cpu" or "cuda:N". Also checks that an engine of that kind runs on such a device. */
int aom_device_parse(const char *name, aom_engine_kind kind, int *device, aom_error *error);
/* The same, or either behind "rankN:". Without that, `rank` is 0. */
int aom_device_locate(const char *name, aom_engine_kind kind, int *rank, int *device,
                      aom_error *error);
int aom_engine_create(aom_devices *devices, const aom_engine_config *config, aom_engine **engine,
                      aom_error *error);
/* Sets the variables that OpenBLAS and CUDA read as they load, unless the user has. It changes the
 * environment, so a program calls it before starting any thread. */
void aom_engine_tune_environment(void);

/* The `prepare` of an engine that has `reserve` and `fill`. */
int aom_engine_reserve_and_fill(aom_engine *engine, const aom_matrix_view *block,
                                const aom_storage *storage, aom_prepared **prepared,
                                aom_error *error);

void aom_engine_begin(aom_engine *engine, aom_prepared *block);
void aom_engine_feed(aom_engine *engine, const aom_columns *columns);
aom_poll aom_engine_poll(aom_engine *engine, int64_t deadline);
void aom_engine_abort(aom_engine *engine);
void aom_engine_rest(aom_engine *engine);

static inline bool aom_engine_is_fed(const aom_engine *engine)
{
    return engine->fed == engine->current->columns;
}

#endif
