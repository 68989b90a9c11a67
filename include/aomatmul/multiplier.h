/* y = A x, with A split into partitions over CPU threads and GPUs. */
#ifndef AOMATMUL_MULTIPLIER_H
#define AOMATMUL_MULTIPLIER_H

#include <stdbool.h>
#include <stddef.h>

#include "array.h"
#include "error.h"

#define AOM_MAX_PARTITIONS 64
#define AOM_LEAST_WEIGHT 1e-6
#define AOM_MOST_WEIGHT 1e6

/* The GPUs of a process. Multipliers that may run at the same time on one card must be given the
 * same aom_devices, which divides the card among them and must outlive them. */
typedef struct aom_devices aom_devices;

AOM_API int aom_devices_create(aom_devices **devices, aom_error *error);
AOM_API void aom_devices_destroy(aom_devices *devices);
/* How many GPUs can be used. With none, `why` (which may be NULL) tells the reason. */
AOM_API int aom_devices_gpu_count(aom_devices *devices, aom_error *why);

typedef enum aom_engine_kind {
    AOM_ENGINE_AUTO, /* simd on a CPU, resident on a GPU */
    AOM_ENGINE_SIMD,
    AOM_ENGINE_BLAS,
    AOM_ENGINE_RESIDENT,
    AOM_ENGINE_CUBLAS,
    AOM_ENGINE_MILK, /* our model of milk's GPU design, not milk's code; only for comparison */
} aom_engine_kind;

/* For a split, what each partition gets a share of. For a layout, what lies contiguous. */
typedef enum aom_axis {
    AOM_AXIS_AUTO,
    AOM_AXIS_ROWS,
    AOM_AXIS_COLUMNS,
} aom_axis;

typedef enum aom_isa {
    AOM_ISA_AUTO, /* the widest that the processor has */
    AOM_ISA_PORTABLE,
    AOM_ISA_AVX2,
    AOM_ISA_AVX512,
    AOM_ISA_NEON,
} aom_isa;

/* How a matrix is stored. Sums are float32 or better either way. */
typedef enum aom_precision {
    AOM_PRECISION_F32,
    AOM_PRECISION_F16, /* with a scale for each row; simd and resident only */
} aom_precision;

/* All zeros means one CPU partition with the defaults. */
typedef struct aom_multiplier_config {
    const char *const *devices; /* "cpu" or "cuda:N", one for each partition */
    size_t partitions;
    aom_engine_kind engine;
    aom_axis split;
    aom_axis layout;     /* of blas and cublas */
    aom_isa isa;         /* of simd */
    bool block;          /* partition threads sleep between frames instead of spinning */
    aom_devices *shared; /* NULL: the multiplier has the GPUs it names to itself */
} aom_multiplier_config;

typedef struct aom_multiplier aom_multiplier;
/* A matrix in the form, and on the devices, in which its multiplier uses it. */
typedef struct aom_matrix aom_matrix;

/* Starts a thread for each partition but the first, which runs on the thread that multiplies. */
AOM_API int aom_multiplier_create(const aom_multiplier_config *config, aom_multiplier **multiplier,
                                  aom_error *error);
/* Retire its matrices first. Accepts NULL. */
AOM_API void aom_multiplier_destroy(aom_multiplier *multiplier);

/* Matrices prepared from now on are shared out in proportion to these, one for each partition, from
 * 1e-6 to 1e6. At first they are equal. With a column split, the result's bits depend on them. */
AOM_API int aom_multiplier_weigh(aom_multiplier *multiplier, const double *weights, size_t count,
                                 aom_error *error);

/* Copies a matrix of any shape. One thread may prepare and retire while another multiplies. */
AOM_API int aom_multiplier_prepare(aom_multiplier *multiplier, const aom_matrix_view *view,
                                   aom_matrix **matrix, aom_error *error);
/* The same, stored at that precision. */
AOM_API int aom_multiplier_prepare_as(aom_multiplier *multiplier, const aom_matrix_view *view,
                                      aom_precision precision, aom_matrix **matrix,
                                      aom_error *error);
/* How far the stored weights are from those given, as a relative L2 distance. */
AOM_API double aom_matrix_storage_error(const aom_matrix *matrix);
/* No multiplication may be using the matrix. Accepts NULL. */
AOM_API void aom_multiplier_retire(aom_multiplier *multiplier, aom_matrix *matrix);

/* One thread at a time. With the same configuration and hardware, the same x gives the same bits.
 * A failure leaves y untouched, and is final for this multiplier. */
AOM_API int aom_multiplier_apply(aom_multiplier *multiplier, const aom_matrix *matrix,
                                 const float *x, float *y, aom_error *error);

#endif
