/* The inner loop of the simd engine, once for each instruction set. */
#ifndef AOM_ENGINE_CPU_KERNEL_H
#define AOM_ENGINE_CPU_KERNEL_H

#include <stddef.h>
#include <stdint.h>

/* Rows that share each load of x. */
#define AOM_KERNEL_ROWS 8
/* Columns summed by themselves before joining the total, which keeps rounding errors from growing
 * with the length of a row. */
#define AOM_KERNEL_RUN 2048

/* y[r] = row[r] . x. All inputs are aligned to a cache line, and `columns` fills whole lines. */
typedef void aom_kernel(const void *const row[AOM_KERNEL_ROWS], const float *x, size_t columns,
                        float y[AOM_KERNEL_ROWS]);

typedef struct aom_kernels {
    aom_kernel *f32, *f16;
} aom_kernels;

extern const aom_kernels aom_kernels_portable, aom_kernels_avx2, aom_kernels_avx512;

#endif
