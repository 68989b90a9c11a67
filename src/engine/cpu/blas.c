/* The CPU baseline: OpenBLAS sgemv, on the same aligned huge pages as the tuned engine.
 *
 * OpenBLAS is loaded on demand because loading it starts a thread pool. Partitions bring their own
 * threads, so it is told to use none. */
#include <cblas.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "engine/block.h"
#include "engine/cpu/cpu.h"
#include "engine/cpu/host_block.h"
#include "engine/cpu/lapack.h"
#include "engine/cpu/subnormals.h"

/* By columns, sgemv keeps a single running sum for each row, whose rounding error reaches 1e-5 on
 * the widest sensors. So it is given this many columns at a time. */
#define COLUMN_RUN 2048

typedef struct blas {
    aom_engine base;
    aom_axis layout;
    __typeof__(cblas_sgemv) *sgemv;
    const char *core;
} blas;

typedef struct blas_block {
    aom_host_block host;
    size_t stride; /* from one row to the next, or one column for AOM_AXIS_COLUMNS */
} blas_block;

static int reserve(aom_engine *engine, const aom_matrix_view *view, const aom_storage *storage,
                   aom_prepared **block, aom_error *error)
{
    (void)storage;
    const blas *self = (const blas *)engine;
    if (view->rows > INT_MAX / 2 || view->columns > INT_MAX / 2)
        return aom_fail(error, EINVAL, "a %zu x %zu matrix is too large for OpenBLAS", view->rows,
                        view->columns);
    aom_matrix_view lines = self->layout == AOM_AXIS_COLUMNS ? aom_block_transposed(view) : *view;
    size_t pitch = aom_host_pitch(lines.columns * sizeof(float));
    blas_block *made = aom_host_block_create(sizeof *made, view, lines.rows * pitch, error);
    if (!made)
        return ENOMEM;
    made->stride = pitch / sizeof(float);
    *block = &made->host.base;
    snprintf((*block)->kernel, sizeof(*block)->kernel, "OpenBLAS %s, by %s", self->core,
             aom_axis_names[self->layout]);
    return 0;
}

static void fill(aom_engine *engine, aom_prepared *prepared, size_t first_row,
                 const aom_matrix_view *stripe)
{
    const blas_block *block = (const blas_block *)prepared;
    bool by_rows = ((const blas *)engine)->layout == AOM_AXIS_ROWS;
    aom_matrix_view lines = by_rows ? *stripe : aom_block_transposed(stripe);
    aom_block_copy((float *)block->host.values + first_row * (by_rows ? block->stride : 1),
                   block->stride, &lines);
}

/* y = the product of `count` columns from `first` on. */
static void product(const blas *self, const aom_host_block *block, size_t first, size_t count,
                    float *y)
{
    bool by_rows = self->layout == AOM_AXIS_ROWS;
    size_t stride = ((const blas_block *)block)->stride;
    /* Cleared here, not by beta = 0: some releases multiply by it, and a NaN would stay forever. */
    memset(y, 0, block->base.rows * sizeof *y);
    self->sgemv(by_rows ? CblasRowMajor : CblasColMajor, CblasNoTrans, (int)block->base.rows,
                (int)count, 1, (const float *)block->values + first * (by_rows ? 1 : stride),
                (int)stride, block->base.inbox + first, 1, 1, y, 1);
}

static aom_poll multiply(aom_engine *engine, int64_t deadline)
{
    (void)deadline;
    const blas *self = (const blas *)engine;
    const aom_host_block *block = (const aom_host_block *)engine->current;
    size_t columns = block->base.columns;
    size_t run = self->layout == AOM_AXIS_ROWS ? columns : aom_min_size(COLUMN_RUN, columns);

    unsigned mode = aom_subnormals_flush();
    product(self, block, 0, run, block->base.result);
    for (size_t first = run; first < columns; first += run) {
        product(self, block, first, aom_min_size(run, columns - first), block->spare);
        for (size_t r = 0; r < block->base.rows; r++)
            block->base.result[r] += block->spare[r];
    }
    aom_subnormals_restore(mode);
    return AOM_POLL_DONE;
}

static void destroy(aom_engine *engine)
{
    free(engine);
}

static const aom_engine_ops ops = {
    .kind = AOM_ENGINE_BLAS,
    .prepare = aom_engine_reserve_and_fill,
    .reserve = reserve,
    .fill = fill,
    .retire = aom_host_block_retire,
    .poll = multiply,
    .destroy = destroy,
};

int aom_blas_create(aom_axis layout, aom_engine **engine, aom_error *error)
{
    void *library = dlopen("libopenblas.so.0", RTLD_NOW);
    if (!library)
        return aom_fail(error, ENOENT, "engine \"blas\" needs OpenBLAS (package libopenblas0): %s",
                        dlerror());
    __typeof__(cblas_sgemv) *sgemv = dlsym(library, "cblas_sgemv");
    void (*set_threads)(int) = dlsym(library, "openblas_set_num_threads");
    char *(*core_name)(void) = dlsym(library, "openblas_get_corename");
    if (!sgemv || !set_threads || !core_name)
        return aom_fail(error, ENOENT, "libopenblas.so.0 lacks its C interface");
    set_threads(1);

    blas *self = malloc(sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    *self = (blas){.base.ops = &ops,
                   .layout = layout == AOM_AXIS_AUTO ? AOM_AXIS_ROWS : layout,
                   .sgemv = sgemv,
                   .core = core_name()};
    *engine = &self->base;
    return 0;
}

const char *aom_blas_avx2_core(void)
{
#if defined(__x86_64__)
    if (__builtin_cpu_is("amd"))
        return "Zen";
#endif
    return "Haswell";
}

void aom_blas_tune_environment(void)
{
    setenv("OPENBLAS_NUM_THREADS", "1", 0);
    aom_lapack_choose_kernels();
}
