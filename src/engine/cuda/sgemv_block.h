/* A block of the matrix as cuBLAS takes it. */
#ifndef AOM_ENGINE_CUDA_SGEMV_BLOCK_H
#define AOM_ENGINE_CUDA_SGEMV_BLOCK_H

#include <cublas_v2.h>

#include "engine/cuda/card.h"

/* All zeros may be released. The inbox and the result are pinned. */
typedef struct aom_sgemv_block {
    aom_prepared base;
    aom_axis layout; /* never auto */
    size_t stride;
    aom_pinned *pinned;
    void *memory;
    float *matrix, *x, *y;
} aom_sgemv_block;

/* 0, or an error that says what was being done. */
int aom_cublas_check(cublasStatus_t status, const char *doing, aom_error *error);

/* Release the block even after a failure. */
int aom_sgemv_place(aom_sgemv_block *block, aom_card *card, const aom_matrix_view *view,
                    aom_axis layout, aom_error *error);
void aom_sgemv_release(aom_sgemv_block *block, aom_card *card);
/* Queues y = matrix x on the handle's stream. */
cublasStatus_t aom_sgemv_launch(const aom_sgemv_block *block, cublasHandle_t handle);

#endif
