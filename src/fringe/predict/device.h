/* What a prediction asks of the CUDA module. */
#ifndef AOM_FRINGE_PREDICT_DEVICE_H
#define AOM_FRINGE_PREDICT_DEVICE_H

#include "fringe/predict/terms.h"
#include "recon/gpus.h"

/* The most of a part, whose stations' phasors a block of threads keeps in shared memory. */
enum {
    AOM_GPU_PART_STATIONS = 128,
    AOM_GPU_PART_LINKS = 1024
};

/* Consecutive parts of a plan, for one GPU. Their stations and links are consecutive too. */
typedef struct aom_predict_share {
    const aom_part *parts;
    size_t part_count, station_count, link_count;
    const aom_taper *tapers; /* for each station, at 1 Hz; NULL if no antenna has a Gaussian beam */
    const double *frequencies;
    size_t channels;
    bool mixed;
} aom_predict_share;

typedef struct aom_predict_gpu aom_predict_gpu;

typedef struct aom_predict_gpu_ops {
    /* The share's arrays last only for the call. Close it even if this fails. */
    int (*open)(aom_workspace *, const aom_predict_share *, aom_predict_gpu **, aom_error *);
    void (*close)(aom_predict_gpu *);
    /* Waits for the last chunk, and starts this one, which it copies. */
    int (*add)(aom_predict_gpu *, const aom_emitters *, aom_error *);
    /* The sums of some links, as [link][channel][I, Q, U, V]. They last until the next call. */
    int (*fetch)(aom_predict_gpu *, size_t first, size_t count, const aom_complex **, aom_error *);
} aom_predict_gpu_ops;

#define AOM_PREDICT_SYMBOL "aom_cuda_predict"

#endif
