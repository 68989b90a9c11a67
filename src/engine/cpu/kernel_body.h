/* Included by each instruction set's file after it has defined `vector`, KERNELS, load_halves(),
 * multiply_add() and add_lanes(). */
#include <stdbool.h>
#include <string.h>

#include "base/cloned.h"
#include "base/memory.h"
#include "engine/cpu/kernel.h"

#define LANES (sizeof(vector) / sizeof(float))
/* How far each row is prefetched. Less leaves a Xeon waiting for memory; more slows an EPYC. */
#define F32_LINES_AHEAD 6
#define F16_LINES_AHEAD 8

static inline vector load(const float *from)
{
    vector loaded;
    memcpy(&loaded, __builtin_assume_aligned(from, sizeof loaded), sizeof loaded);
    return loaded;
}

/* An initialiser would become a string instruction, and keep the vectors in memory. */
AOM_INLINED void clear(vector sums[AOM_KERNEL_ROWS])
{
#pragma GCC unroll 8
    for (int r = 0; r < AOM_KERNEL_ROWS; r++)
        sums[r] = (vector){0};
}

AOM_INLINED size_t line_columns(bool half)
{
    return AOM_LINE_BYTES / (half ? sizeof(uint16_t) : sizeof(float));
}

AOM_INLINED void add_line(const aom_panel *panel, size_t offset, const float *x, bool half,
                          vector sum[AOM_KERNEL_ROWS])
{
    /* Unrolled further, AVX2 gets slower. */
#pragma GCC unroll 2
    for (size_t c = 0; c < line_columns(half); c += LANES) {
        vector input = load(x + c);
#pragma GCC unroll 8
        for (int r = 0; r < AOM_KERNEL_ROWS; r++) {
            const void *line = panel->row[r] + offset;
            vector weights =
                half ? load_halves((const uint16_t *)line + c) : load((const float *)line + c);
            sum[r] = multiply_add(weights, input, sum[r]);
        }
    }
}

/* The processor's own prefetcher starts afresh at each page and each panel. This one goes on. */
AOM_INLINED void prefetch(const aom_panel *panel, size_t line, size_t ahead)
{
    size_t wanted = line + aom_min_size(ahead, panel->lines);
    ptrdiff_t offset = wanted < panel->lines
                           ? (ptrdiff_t)(wanted * AOM_LINE_BYTES)
                           : panel->next + (ptrdiff_t)((wanted - panel->lines) * AOM_LINE_BYTES);
#pragma GCC unroll 8
    for (int r = 0; r < AOM_KERNEL_ROWS; r++)
        __builtin_prefetch(panel->row[r] + offset);
}

AOM_INLINED void multiply(const aom_panel *panel, const float *x, float *y, bool half,
                          bool streamed)
{
    size_t run = AOM_KERNEL_RUN / line_columns(half),
           step = streamed ? AOM_LINE_BYTES : panel->step;
    vector total[AOM_KERNEL_ROWS];
    clear(total);
    for (size_t start = 0; start < panel->lines; start += run) {
        size_t end = aom_min_size(start + run, panel->lines);
        vector sum[AOM_KERNEL_ROWS];
        clear(sum);
        for (size_t line = start; line < end; line++) {
            if (streamed)
                prefetch(panel, line, half ? F16_LINES_AHEAD : F32_LINES_AHEAD);
            add_line(panel, line * step, x + line * line_columns(half), half, sum);
        }
#pragma GCC unroll 8
        for (int r = 0; r < AOM_KERNEL_ROWS; r++)
            total[r] += sum[r];
    }
    add_lanes(total, y);
}

static void cached_f32(const aom_panel *panel, const float *x, float y[AOM_KERNEL_ROWS])
{
    multiply(panel, x, y, false, false);
}

static void cached_f16(const aom_panel *panel, const float *x, float y[AOM_KERNEL_ROWS])
{
    multiply(panel, x, y, true, false);
}

static void streamed_f32(const aom_panel *panel, const float *x, float y[AOM_KERNEL_ROWS])
{
    multiply(panel, x, y, false, true);
}

static void streamed_f16(const aom_panel *panel, const float *x, float y[AOM_KERNEL_ROWS])
{
    multiply(panel, x, y, true, true);
}

const aom_kernels KERNELS = {{cached_f32, cached_f16}, {streamed_f32, streamed_f16}};
