/* The tuned CPU engine. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "engine/block.h"
#include "engine/cpu/cpu.h"
#include "engine/cpu/panels.h"
#include "engine/cpu/subnormals.h"

typedef struct simd {
    aom_engine base;
    aom_isa isa;
    const aom_kernels *kernels;
    size_t cache_bytes;
    bool backwards;
    size_t tiles_done;
} simd;

/* A block is one tile of columns or, for a camera's readout, one for each slice. */
typedef struct tiled {
    aom_prepared base; /* with one tile, its buffers are that tile's */
    size_t count, width;
    aom_prepared *tile[];
} tiled;

#if defined(__x86_64__)
#include <cpuid.h>

/* clang's __builtin_cpu_supports does not know it. */
static bool has_f16c(void)
{
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
}
#endif

/* NULL if this processor cannot run it. */
static const aom_kernels *kernels_for(aom_isa isa)
{
#if defined(__x86_64__)
    if (isa == AOM_ISA_AVX512 && __builtin_cpu_supports("avx512f"))
        return &aom_kernels_avx512;
    if (isa == AOM_ISA_AVX2 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        has_f16c())
        return &aom_kernels_avx2;
#elif defined(__aarch64__)
    if (isa == AOM_ISA_NEON)
        return &aom_kernels_neon;
#endif
    return isa == AOM_ISA_PORTABLE ? &aom_kernels_portable : NULL;
}

bool aom_isa_is_present(aom_isa isa)
{
    return kernels_for(isa) != NULL;
}

static void retire(aom_engine *engine, aom_prepared *prepared)
{
    tiled *block = (tiled *)prepared;
    for (size_t i = 0; i < block->count && block->tile[i]; i++)
        aom_host_block_retire(engine, block->tile[i]);
    if (block->count > 1)
        free(block->base.inbox);
    free(block);
}

static int reserve_tiles(const simd *self, aom_precision precision, tiled *block, aom_error *error)
{
    size_t columns = block->base.columns;
    for (size_t i = 0; i < block->count; i++) {
        aom_matrix_view shape = {.rows = block->base.rows,
                                 .columns = i + 1 < block->count ? block->width
                                                                 : columns - i * block->width};
        int code = aom_panels_create(&shape, precision, self->cache_bytes / block->count,
                                     &block->tile[i], error);
        if (code != 0)
            return code;
    }
    block->base.result = block->tile[0]->result;
    block->base.inbox = block->count == 1
                            ? block->tile[0]->inbox
                            : aom_lines_alloc(aom_round_up(columns, AOM_TILE_STEP), sizeof(float));
    return block->base.inbox ? 0 : aom_fail_memory(error);
}

static int reserve(aom_engine *engine, const aom_matrix_view *shape, const aom_storage *storage,
                   aom_prepared **prepared, aom_error *error)
{
    const simd *self = (const simd *)engine;
    aom_tiling tiling = aom_tiling_of(storage, shape->columns);
    tiled *block = calloc(1, sizeof *block + tiling.count * sizeof *block->tile);
    if (!block)
        return aom_fail_memory(error);
    block->base.rows = shape->rows;
    block->base.columns = shape->columns;
    block->count = tiling.count;
    block->width = tiling.width;
    snprintf(block->base.kernel, sizeof block->base.kernel, "%s", aom_isa_names[self->isa]);
    int code = reserve_tiles(self, storage->precision, block, error);
    if (code == 0)
        *prepared = &block->base;
    else
        retire(engine, &block->base);
    return code;
}

static void fill(aom_engine *engine, aom_prepared *prepared, size_t first_row,
                 const aom_matrix_view *stripe)
{
    (void)engine;
    const tiled *block = (const tiled *)prepared;
    prepared->rounding = (aom_rounding){0};
    for (size_t i = 0; i < block->count; i++) {
        aom_prepared *tile = block->tile[i];
        aom_matrix_view part =
            aom_block_of(stripe, 0, stripe->rows, i * block->width, tile->columns);
        aom_panels_fill(tile, first_row, &part);
        prepared->rounding.error += tile->rounding.error;
        prepared->rounding.size += tile->rounding.size;
    }
}

static void multiply(const simd *self, const aom_prepared *tile, const float *x)
{
    const aom_panels *block = (const aom_panels *)tile;
    float *y = tile->result;
    size_t rows = tile->rows, all = aom_round_up(rows, AOM_KERNEL_ROWS);
    aom_kernel *kernel =
        (block->cached ? self->kernels->cached : self->kernels->streamed)[block->precision];
    ptrdiff_t next = (self->backwards ? -1 : 1) * (ptrdiff_t)(AOM_KERNEL_ROWS * block->pitch);

    unsigned mode = aom_subnormals_flush();
    for (size_t done = AOM_KERNEL_ROWS; done <= all; done += AOM_KERNEL_ROWS) {
        size_t first = self->backwards ? all - done : done - AOM_KERNEL_ROWS;
        aom_panel panel = aom_panels_at(block, first);
        panel.next = done < all ? next : 0;
        kernel(&panel, x, y + first);
    }
    for (size_t r = 0; block->scales && r < rows; r++)
        y[r] *= block->scales[r];
    aom_subnormals_restore(mode);
}

static void multiply_next_tile(simd *self)
{
    const tiled *block = (const tiled *)self->base.current;
    size_t index = self->tiles_done++;
    multiply(self, block->tile[index], block->base.inbox + index * block->width);
    for (size_t r = 0; index > 0 && r < block->base.rows; r++)
        block->base.result[r] += block->tile[index]->result[r];
}

static void begin(aom_engine *engine)
{
    simd *self = (simd *)engine;
    /* Each frame starts with the rows that the one before left in the caches. */
    self->backwards = !self->backwards;
    self->tiles_done = 0;
}

/* One tile at most, so that a caller who is behind goes back to copying the camera's pixels. */
static void feed(aom_engine *engine, size_t first, size_t count)
{
    (void)first, (void)count;
    simd *self = (simd *)engine;
    const tiled *block = (const tiled *)engine->current;
    size_t next = self->tiles_done + 1;
    if (next < block->count && next * block->width <= engine->fed && !aom_engine_is_fed(engine))
        multiply_next_tile(self);
}

static aom_poll finish(aom_engine *engine, int64_t deadline)
{
    (void)deadline;
    simd *self = (simd *)engine;
    while (self->tiles_done < ((const tiled *)engine->current)->count)
        multiply_next_tile(self);
    return AOM_POLL_DONE;
}

static void destroy(aom_engine *engine)
{
    free(engine);
}

static const aom_engine_ops ops = {
    .kind = AOM_ENGINE_SIMD,
    .has_f16 = true,
    .prepare = aom_engine_reserve_and_fill,
    .reserve = reserve,
    .fill = fill,
    .retire = retire,
    .begin = begin,
    .feed = feed,
    .poll = finish,
    .destroy = destroy,
};

size_t aom_simd_cache_bytes(void)
{
    long bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
    return bytes > 0 ? (size_t)bytes : (size_t)1 << 20;
}

int aom_simd_create(aom_isa isa, size_t cache_bytes, aom_engine **engine, aom_error *error)
{
    if (isa == AOM_ISA_AUTO)
        for (isa = AOM_ISA_NEON; !aom_isa_is_present(isa);)
            isa--;
    if (!aom_isa_is_present(isa))
        return aom_fail(error, ENOTSUP, "this processor has no %s", aom_isa_names[isa]);
    simd *self = malloc(sizeof *self);
    if (!self)
        return aom_fail_memory(error);
    *self = (simd){
        .base.ops = &ops, .isa = isa, .kernels = kernels_for(isa), .cache_bytes = cache_bytes};
    *engine = &self->base;
    return 0;
}
