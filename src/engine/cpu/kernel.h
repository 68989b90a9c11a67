/* The inner loop of the simd engine, once for each instruction set. */
#ifndef AOM_ENGINE_CPU_KERNEL_H
#define AOM_ENGINE_CPU_KERNEL_H

#include <stddef.h>

/* Rows that share each load of x. */
#define AOM_KERNEL_ROWS 8
/* Columns summed by themselves before joining the total, which keeps rounding errors from growing
 * with the length of a row. */
#define AOM_KERNEL_RUN 2048

/* y[r] = row[r] . x. All inputs are aligned to a cache line, and `columns` fills whole lines. */
typedef void aom_kernel(const float *const row[AOM_KERNEL_ROWS], const float *x, size_t columns,
                        float y[AOM_KERNEL_ROWS]);

aom_kernel aom_kernel_portable, aom_kernel_avx2, aom_kernel_avx512;

#endif
