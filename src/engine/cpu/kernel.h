/* The inner loop of the simd engine, once for each instruction set. */
#ifndef AOM_ENGINE_CPU_KERNEL_H
#define AOM_ENGINE_CPU_KERNEL_H

#include <stddef.h>
#include <stdint.h>

#define AOM_LINE_BYTES ((size_t)64)
/* Rows that share each load of x. */
#define AOM_KERNEL_ROWS 8
/* Columns summed by themselves before joining the total, which keeps rounding errors from growing
 * with the length of a row. */
#define AOM_KERNEL_RUN 2048

/* The rows of one call, each a whole number of aligned cache lines. */
typedef struct aom_panel {
    const char *row[AOM_KERNEL_ROWS];
    size_t lines;   /* in a row */
    size_t step;    /* bytes from one of them to the next */
    ptrdiff_t next; /* bytes to the panel that will be multiplied after this one */
} aom_panel;

/* y[r] = row[r] . x, where x is aligned to a cache line. */
typedef void aom_kernel(const aom_panel *panel, const float *x, float y[AOM_KERNEL_ROWS]);

/* Each by aom_precision. Both add in the same order, so they give the same bits. */
typedef struct aom_kernels {
    aom_kernel *cached[2];
    aom_kernel *streamed[2]; /* prefetches, and needs a step of one line */
} aom_kernels;

extern const aom_kernels aom_kernels_portable, aom_kernels_avx2, aom_kernels_avx512,
    aom_kernels_neon;

#endif
