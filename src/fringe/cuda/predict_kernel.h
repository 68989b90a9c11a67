/* The sum over emitters, on a GPU. Every pointer here is to its memory. */
#ifndef AOM_FRINGE_CUDA_PREDICT_KERNEL_H
#define AOM_FRINGE_CUDA_PREDICT_KERNEL_H

#include <cuda_runtime_api.h>

#include "fringe/predict/device.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct aom_gpu_emitter {
    aom_emitter place;       /* but for its `component` */
    aom_component component; /* a shapelet's terms are in order of n1 */
    int y_orders;            /* the highest n2, and one */
} aom_gpu_emitter;

typedef struct aom_gpu_rows {
    aom_part *parts;
    aom_station *stations; /* of all parts, as are the tapers and the links */
    aom_taper *tapers;     /* may be NULL */
    aom_link *links;
    double *frequencies;
    aom_complex *sums; /* [link][channel][I, Q, U, V] */
    size_t part_count, channels;
    bool mixed;
} aom_gpu_rows;

/* Adds emitters of one shape to the sums. */
cudaError_t aom_launch_terms(const aom_gpu_rows *rows, const aom_gpu_emitter *emitters,
                             unsigned count, aom_component_shape shape, bool polarised,
                             cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
